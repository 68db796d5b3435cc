"""Reading a table's cells as numbers and as labels. What could mean two things is refused, not guessed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from numeric._arrays import Array
from numeric._text import listed, shown
from numeric.tables import Column, Table, folded, tidy

_MISSING = frozenset({"", "na", "n/a", "nan", "null", "#n/a", "?", "."})
_TRUTHS = {"true": 1.0, "false": 0.0, "vrai": 1.0, "faux": 0.0}
_NAMES = {".": "point", ",": "comma"}
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{other} '’][0-9]{{3}})+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
        r"(?:[eE][+-]?[0-9]+)?"
    )
    for mark, other in (".,", ",.")
}


def number(cell: str, mark: str) -> float | None:
    """The cell's value if `mark` is the decimal mark, or None if it is not a number then."""
    text = cell if cell.isascii() else tidy(cell).replace("−", "-")
    if not _NUMBERS[mark].fullmatch(text):
        return _TRUTHS.get(text.casefold())
    return float(re.sub(f"[^0-9eE+{mark}-]", "", text).replace(",", "."))


def holds_numbers(column: Column) -> bool:
    """Whether many of its cells are numbers, perhaps with a unit. A few typing errors do not make it text."""
    cells = [
        cell for cell in column.cells[:: 1 + len(column.cells) // 1000] if cell.casefold() not in _MISSING
    ]
    bare = (re.sub(r"^[$€£'\s]+|(?<=\d)\s*[%$€£]$|(?<=\d)\s+\w+$", "", cell) for cell in cells)
    return 4 * sum(any(number(cell, mark) is not None for mark in _NAMES) for cell in bare) > len(cells)


def read_numbers(table: Table, columns: Sequence[Column]) -> dict[str, Array]:
    """Each column has one decimal mark. Where its cells leave that open, like 1,250, the others decide."""
    readings = [{mark: _reading(column, mark) for mark in _NAMES} for column in columns]
    marks = [_own_marks(column, reading) for column, reading in zip(columns, readings, strict=True)]
    settled = {each[0] for each in marks if len(each) == 1}
    if not settled and any(len(each) > 1 for each in marks):
        settled = _marks_elsewhere(table)
    values = {}
    for column, reading, possible in zip(columns, readings, marks, strict=True):
        if len(possible) > 1 and len(settled) != 1:
            row = int(np.argmax(reading["."] != reading[","]))
            raise column.error(
                row,
                f"{shown(column.cells[row])} could mean {reading['.'][row]:g} or {reading[','][row]:g}. "
                "Save the numbers without thousands separators, or with another number of decimals",
            )
        values[column.name] = reading[next(iter(settled if len(possible) > 1 else possible), ".")]
    return values


def read_classes(column: Column) -> tuple[Array, list[str]]:
    """The labels, as numbers if they all are, and notes on the spellings that were taken for one class."""
    for row, cell in enumerate(column.cells):
        if cell.casefold() in _MISSING:
            raise column.error(row, _absence(cell))
    spellings = Counter(column.cells)
    for mark in _NAMES:
        values = {cell: number(cell, mark) for cell in spellings if cell.casefold() not in _TRUTHS}
        if len(values) == len(spellings) and all(
            each is not None and abs(each) < 2**53 for each in values.values()
        ):
            labels = np.array([values[cell] for cell in column.cells], dtype=float)
            return (labels.astype(int) if np.all(labels == labels.round()) else labels), []
    groups: dict[str, list[str]] = {}
    for cell, _ in spellings.most_common():
        groups.setdefault(folded(cell), []).append(cell)
    # Whichever spelling is commonest, the classes must sort the same, since their order sets the signs.
    names = {key: tidy(group[0]) for key, group in groups.items()}
    if sorted(names, key=names.__getitem__) != sorted(names) and len(names) < len(spellings):
        names = {key: key for key in names}
    notes = [
        f"read {listed(group)} as one class, {shown(names[key])}"
        for key, group in groups.items()
        if group[1:]
    ]
    chosen = {cell: names[key] for key, group in groups.items() for cell in group}
    return np.array([chosen[cell] for cell in column.cells]), notes


def _reading(column: Column, mark: str) -> Array:
    """NaN where a cell is not a number."""
    values = {cell: number(cell, mark) for cell in set(column.cells)}
    return np.array([values[cell] for cell in column.cells], dtype=float)


def _own_marks(column: Column, readings: dict[str, Array]) -> list[str]:
    """The decimal marks with which the whole column can be read; none if the mark makes no difference."""
    failures = {mark: ~np.isfinite(values) for mark, values in readings.items()}
    if possible := [mark for mark, failed in failures.items() if not failed.any()]:
        return [] if np.array_equal(readings["."], readings[","]) else possible
    mark = min(failures, key=lambda mark: failures[mark].sum())
    row = int(np.argmax(failures[mark]))
    cell = column.cells[row]
    if cell.casefold() in _MISSING:
        raise column.error(row, _absence(cell))
    if not all(failed[row] for failed in failures.values()):
        raise column.error(
            row, f"{shown(cell)} does not have the decimal {_NAMES[mark]} of the rest of the column"
        )
    advice = (
        "" if holds_numbers(column) else ". Features must be numbers: code a category as columns of 0 and 1"
    )
    raise column.error(row, f"{shown(cell)} is not a finite number{advice}")


def _marks_elsewhere(table: Table) -> set[str]:
    """The decimal marks that any cell of the table needs. Between commas, an unquoted 1.250 has a point."""
    cells = {cell for column in table.columns for cell in column.cells[:1000]}
    readable = ([mark for mark in _NAMES if number(cell, mark) is not None] for cell in cells)
    needed = {marks[0] for marks in readable if len(marks) == 1}
    is_plain = table.separator == "," and not any("," in cell for cell in cells)
    return needed or ({"."} if is_plain else set())


def _absence(cell: str) -> str:
    what = f"{shown(cell)} marks a missing value" if cell else "the cell is empty"
    return f"{what}. Fill it in, or delete the row"
