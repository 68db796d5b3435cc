"""Recognising rows at a table's edges that are not data: units under the header, totals and notes below."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from numeric._text import shown
from numeric.cells import MARK_NAMES, is_missing, is_number, numbers
from numeric.tables import BOUNDARY, LONGEST_FOOTER, Column, Table, TableError, how_to_skip

_TOTALS = re.compile(
    r"(?i)(?:grand |sub-?|sous-)?(?:totals?|totaux|sums?|somme|means?|averages?|moyennes?)\b"
)


def refuse_margins(table: Table, numeric: Sequence[Column]) -> None:
    """Such a row is named for what it is, with the option that leaves it out. `numeric` are columns in use."""
    lines = table.lines
    if column := _units(table, numeric):
        raise column.error(
            0,
            f"{shown(column.first(1)[0])} is not a number, and the {table.unit} looks like a row of units. "
            f"If so, pass {how_to_skip(lines[0], lines[0])}",
        )
    tail = list(zip(*(column.last(LONGEST_FOOTER) for column in table.columns), strict=True))
    above = len(lines) - len(tail)
    for at, cells in enumerate(tail):
        if label := _totals_label(table, numeric, above + at, cells):
            kind = "a row of totals"
        elif above + at and all(_is_note(each) for each in tail[at:]) and not _is_note(tail[0]):
            kind, label = "a note", "".join(cells)
        else:
            continue
        raise TableError(
            f"{table.unit} {lines[above + at]} looks like {kind}, {shown(label)}, and not data. "
            f"If so, pass {how_to_skip(lines[above + at], lines[-1])}"
        )


def _units(table: Table, numeric: Sequence[Column]) -> Column | None:
    """A column that shows it, if the first row has no number and shares no label with the other rows."""
    worded = [column for column in numeric if not is_missing(column.first(1)[0])]
    if not worded or len(table.lines) == 1:
        return None
    for column in table.columns:
        (cell,) = column.first(1)
        if is_number(cell) or (cell and f"{BOUNDARY}{cell}{BOUNDARY}" in column.text[1:] + BOUNDARY):
            return None
    return next((column for column in worded if not column.first(1)[0][0].isdigit()), None)


def _totals_label(table: Table, numeric: Sequence[Column], row: int, cells: Sequence[str]) -> str | None:
    """Such a word may be a name or a class, so it must be new to its column and the numbers must agree."""
    labels = (
        cell
        for column, cell in zip(table.columns, cells, strict=True)
        if _TOTALS.match(cell) and cell not in column.cells()[:row]
    )
    if row < 2 or (label := next(labels, None)) is None:
        return None
    verdicts = [verdict for column in numeric if (verdict := _sums_up(column, row)) is not None]
    return label if 2 * sum(verdicts) > len(verdicts) or (numeric and not verdicts) else None


def _sums_up(column: Column, row: int) -> bool | None:
    """Whether the cell is the sum or the mean of those above, to its last digit. None if it is no number."""
    cells = column.cells()[: row + 1]
    values = max((numbers(cells, mark) for mark in MARK_NAMES), key=lambda each: np.isfinite(each).sum())
    above, value = values[:-1][np.isfinite(values[:-1])], values[-1]
    if not (np.isfinite(value) and len(above)):
        return None
    decimals = re.search(r"[.,]([0-9]*)", cells[-1])
    rounding = 0.5 * 10.0 ** -len(decimals[1] if decimals else "")
    return bool(np.isclose([above.sum(), above.mean()], value, rtol=1e-9, atol=rounding).any())


def _is_note(cells: Sequence[str]) -> bool:
    """Text in the first cell, and nothing in the two or more others."""
    return len(cells) > 2 and not any(cells[1:]) and not is_number(cells[0])
