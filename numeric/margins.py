"""Recognising rows at a table's edges that are not data: units under the header, totals and notes below."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from numeric._arrays import Array
from numeric._text import shown
from numeric.cells import MARK_NAMES, is_missing, is_number, numbers
from numeric.tables import BOUNDARY, LONGEST_FOOTER, Column, Table, TableError, how_to_skip

_TOTALS = re.compile(
    r"(?i)(?:grand |sub-?|sous-)?(?:totals?|totaux|sums?|somme|means?|averages?|moyennes?)\b"
)


def refuse_margins(table: Table, numeric: Sequence[Column], excused: Array) -> None:
    """Name such a row for what it is, with the option that leaves it out.

    `numeric` are the columns of numbers in use, and `excused` marks the rows that will be left out anyway.
    """
    lines = table.lines
    if not excused[0] and (column := _units(table, numeric)):
        raise column.error(
            0,
            f"{shown(column.first(1)[0])} is not a number, and the {table.unit} looks like a row of units. "
            f"If so, pass {how_to_skip(lines[0], lines[0])}",
        )
    tail = list(zip(*(column.last(LONGEST_FOOTER) for column in table.columns), strict=True))
    for at, cells in enumerate(tail):
        row = len(lines) - len(tail) + at
        ends_table = all(_is_note(each) or any(map(_TOTALS.match, each)) for each in tail[at:])
        if excused[row]:
            continue
        if label := _totals_label(table, numeric, row, cells):
            kind = "a row of totals"
        elif ends_table and _is_note(cells) and not _is_note(tail[0]):
            kind, label = "a note", cells[0]
        else:
            continue
        raise TableError(
            f"{table.unit} {lines[row]} looks like {kind}, {shown(label)}, and not data. "
            f"If so, pass {how_to_skip(lines[row], lines[-1 if ends_table else row])}"
        )


def _units(table: Table, numeric: Sequence[Column]) -> Column | None:
    """A column that shows it. One word in the first row may be a typing error, if the rest is like data."""
    firsts = {column: column.first(1)[0] for column in table.columns}
    worded = [column for column in numeric if _is_word(firsts[column])]
    if not worded or len(table.lines) == 1:
        return None
    if len(worded) > max(1, len(numeric) // 2):
        return worded[0]
    is_like_data = any(
        is_number(cell) or (cell and f"{BOUNDARY}{cell}{BOUNDARY}" in column.text[1:] + BOUNDARY)
        for column, cell in firsts.items()
    )
    return None if is_like_data else worded[0]


def _totals_label(table: Table, numeric: Sequence[Column], row: int, cells: Sequence[str]) -> str | None:
    """Such a word may be a name or a class, so it must be alone in its column and the numbers must agree."""
    labels = (
        cell
        for column, cell in zip(table.columns, cells, strict=True)
        if _TOTALS.match(cell) and column.cells().count(cell) == 1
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


def _is_word(cell: str) -> bool:
    return not (is_missing(cell) or is_number(cell) or cell[0].isdigit())


def _is_note(cells: Sequence[str]) -> bool:
    """Text in the first cell, and nothing in the two or more others."""
    return len(cells) > 2 and not any(cells[1:]) and not is_number(cells[0])
