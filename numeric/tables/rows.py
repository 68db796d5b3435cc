"""Finding the header and the table among the rows of a file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice

import numpy as np

from numeric.inputs.columns import BOUNDARY, LONGEST_FOOTER, Column, Note, Table, TableError, joined
from numeric.support.spelling import folded, tidy
from numeric.support.wording import shown

SAMPLE_ROWS = 200  # the header is among these
_ROWS_AT_ONCE = 128  # few enough to stay in the processor's cache

Row = tuple[int, list[str]]  # the line of the file on which it starts, and its cells


@dataclass(frozen=True)
class Request:
    """What is known of a table before it is read."""

    names: Sequence[str]  # of columns that it should have, by which its header is recognised
    least_width: int = 1
    sheet: str | None = None
    skipped: Sequence[range] = ()  # line numbers
    decimal_mark: str | None = None
    encoding: str | None = None
    has_header: bool | None = None  # if the user has said; without one, the columns are called 1, 2 and so on
    no_totals: bool = False


def find_header(rows: Sequence[list[str]], request: Request) -> tuple[int, int]:
    """The place of the header among a file's first rows, and how many of the expected names it has."""
    if request.has_header is False:
        return 0, 0
    names = set(map(folded, request.names))
    filled = [sum(map(bool, cells)) for cells in rows]
    counts = [
        len(names.intersection(map(folded, cells))) if size >= request.least_width else 0
        for cells, size in zip(rows, filled, strict=True)
    ]
    # A title has fewer cells than a header, even when it mentions a column.
    usual = sorted(filled)[len(filled) // 2]
    is_wide = [size >= max(usual - 1, min(usual, 2)) for size in filled]
    place = max(range(len(rows)), key=lambda at: (counts[at], is_wide[at], -at))
    return place, counts[place]


def assemble(rows: Iterator[Row], start: int, separator: str | None, request: Request, note: Note) -> Table:
    """The table whose header is at `start`, among the rows that are not skipped. Only text has a `separator`."""
    rows, unit = unskipped(rows, request), "line" if separator else "row"
    *above, (header_line, header) = islice(rows, start + 1)
    has_names = request.has_header is not False
    if not has_names:
        rows, header = chain([(header_line, header)], rows), [str(place + 1) for place in range(len(header))]
    if len(header) < request.least_width:
        advice = ". Cells must be separated by commas, semicolons, tabs or |" if separator else ""
        raise TableError(f"{unit} {header_line}: found only one column, {shown(header[0])}{advice}")
    if start:
        note(f"the header is on {unit} {header_line}, and what stands above it is not read")
    body, numbers, blocks = _body(rows, header_line, header, has_names), [], []
    while block := list(islice(body, _ROWS_AT_ONCE)):
        numbers.append(np.array([line for line, _ in block]))
        blocks.append([joined(cells) for cells in zip(*(cells for _, cells in block), strict=True)])
    if not blocks:
        raise TableError(f"{unit} {header_line}: there are no rows below the header")
    lines = np.concatenate(numbers)
    columns = [
        Column(tidy(name), place, "".join(block[place] for block in blocks), lines, unit)
        for place, name in enumerate(header)
    ]
    filled = [each for each in columns if (each.name and has_names) or each.text.strip(BOUNDARY)]
    is_below_data = any(sum(map(bool, cells)) >= sum(map(bool, header)) for _, cells in above)
    place = header_line if request.has_header is None else None
    return Table(
        filled or columns, separator, request.decimal_mark, place, is_below_data, not request.no_totals
    )


def unskipped(rows: Iterator[Row], request: Request) -> Iterator[Row]:
    if not request.skipped:
        return rows
    return (row for row in rows if not any(row[0] in span for span in request.skipped))


def how_to_skip(lines: Iterable[int]) -> str:
    """The option, with each run of lines as a range."""
    ordered = sorted(set(lines))
    runs = (
        [line for _, line in run] for _, run in groupby(enumerate(ordered), lambda each: each[1] - each[0])
    )
    return "--skip-rows " + ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def _body(rows: Iterator[Row], header_line: int, header: list[str], is_real: bool) -> Iterator[Row]:
    """The rows of data, all as wide as the header."""
    width, role = len(header), "the header on " * is_real
    # A row that equals a header of numbers, or of one word, may be data.
    may_recur = is_real and sum(bool(re.search(r"[^\W\d]", name)) for name in header) > 1
    for line, cells in rows:
        if len(cells) != width:
            if any(cells[width:]) or any(header[len(cells) :]):
                raise TableError(
                    f"line {line} has {len(cells)} cell{'s' * (len(cells) > 1)}, starting with "
                    f"{shown(cells[0])}, but {role}line {header_line} has {width}"
                    + _advice_on_width(line, cells, width, rows)
                )
            cells = (cells + [""] * width)[:width]
        if cells != header or not may_recur:  # as when two files were joined
            yield line, cells


def _advice_on_width(line: int, cells: list[str], width: int, rest: Iterator[Row]) -> str:
    below = list(islice(rest, LONGEST_FOOTER))
    if len(cells) > width == 1:
        return ". If that one is a title, leave it out with --skip-rows"
    if len(cells) > width:
        may_be_named = below and all(len(each) == width + 1 and each[0] != cells[0] for _, each in below)
        return ": a cell that contains the separator must be in quotes" + (
            ". If the first cell names the row, as in R's write.table, give that column a name in the header"
        ) * bool(may_be_named)
    is_footer = 0 < len(below) < LONGEST_FOOTER and all(len(each) < width for _, each in below)
    last = below[-1][0] if is_footer else line
    return f". If it is a note or a row of units, and not data, pass {how_to_skip(range(line, last + 1))}"
