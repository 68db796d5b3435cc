"""Recognising rows that are not what they stand for: data as the header; units, totals and notes as data."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from numeric.inputs.cells import holds_numbers, is_number, likeliest_numbers
from numeric.inputs.columns import BOUNDARY, LONGEST_FOOTER, Column, Table, TableError
from numeric.inputs.missing import is_mark
from numeric.inputs.totals import totals
from numeric.support.arrays import Array
from numeric.support.spelling import folded
from numeric.support.wording import shown
from numeric.tables.rows import SAMPLE_ROWS, how_to_skip


def refuse_headless(table: Table, names: Iterable[str]) -> None:
    """Taking a row of data for the header would lose it. `names` are those of the columns that are needed."""
    header, needed = [each.name for each in table.columns if each.name], set(map(folded, names))
    is_from_pandas = header == list(map(str, range(len(header)))) and not table.is_below_data
    if table.header_line is None or is_from_pandas:
        return
    verdicts = {each: _is_like_its_cells(each, folded(each.name) in needed) for each in table.columns}
    # A column called treatment may hold treatment and control, so it takes a number, or every column, to tell.
    alike = [each for each, verdict in verdicts.items() if verdict]
    if False not in verdicts.values() and (any(map(holds_numbers, alike)) or len(alike) == len(verdicts) > 1):
        raise TableError(
            f"{table.unit} {table.header_line} looks like data, and not like the names of the columns. "
            "If the file has no header, pass --no-header: the columns are then called 1, 2 and so on. "
            "If it has one, pass --header"
        )


def _is_like_its_cells(column: Column, is_needed: bool) -> bool | None:
    """Whether the name could be one of them. None if that tells nothing."""
    if is_mark(column.name):
        return None
    if not holds_numbers(column):
        recurs = f"{BOUNDARY}{column.name}{BOUNDARY}" in column.text + BOUNDARY
        return recurs or (False if is_needed else None)
    name, *values = likeliest_numbers([column.name, *column.first(SAMPLE_ROWS)])
    if not np.isfinite(name):
        return False
    low, high = (extreme(filter(np.isfinite, values), default=name) for extreme in (min, max))
    is_in_range = bool(2 * low - high <= name <= 2 * high - low)  # a year or a wavelength is far off
    return is_in_range or not is_needed


def refuse_margins(table: Table, numeric: Sequence[Column], excused: Array) -> None:
    """Name such a row for what it is, with the option that leaves it out.

    `numeric` are the columns of numbers in use, and `excused` marks the rows that will be left out anyway.
    """
    lines = table.lines
    if not excused[0] and (column := _units(table, numeric)):
        problem = (
            f"{shown(column.first(1)[0])} is not a number, and the {table.unit} looks like a row of units"
        )
        raise column.error(0, f"{problem}. If so, pass {how_to_skip([lines[0]])}")
    summed = (
        totals(table, numeric or list(filter(holds_numbers, table.columns))) if table.may_have_totals else {}
    )
    found = {
        row: f"a row of totals, {shown(label) if label else 'with the sums of the others'}"
        for row, label in summed.items()
    }
    tail = list(zip(*(column.last(LONGEST_FOOTER) for column in table.columns), strict=True))
    footer = []
    for row, cells in zip(range(len(lines) - 1, -1, -1), reversed(tail), strict=False):
        if _is_note(cells) and not _is_note(tail[0]):
            found.setdefault(row, f"a note, {shown(cells[0])}")
        elif row not in found:
            break
        footer.append(row)
    if rows := sorted(row for row in found if not excused[row]):
        skipped = lines[list(found)].tolist()
        if footer:
            skipped += range(lines[footer[-1]], lines[-1] + 1)
        raise TableError(
            f"{table.unit} {lines[rows[0]]} looks like {found[rows[0]]}. "
            + "If it is data, pass --no-totals. " * (rows[0] in summed)
            + f"To leave it out, pass {how_to_skip(skipped)}"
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


def _is_word(cell: str) -> bool:
    return not (
        is_mark(cell) or is_number(cell) or cell[0].isdigit() or np.isfinite(likeliest_numbers([cell])[0])
    )


def _is_note(cells: Sequence[str]) -> bool:
    """Text in the first cell, and nothing in the two or more others."""
    return len(cells) > 2 and not any(cells[1:]) and not is_number(cells[0])
