"""A table of cells as text, and how to find it among the rows of a file."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress, groupby, islice
from pathlib import Path

import numpy as np

from numeric._arrays import Array
from numeric._text import listed, shown, suggestion
from numeric.spelling import folded, tidy

BOUNDARY = "\0"  # stands before each cell in a column's text, and in no cell
SAMPLE_ROWS = 200  # the header is among these
LONGEST_FOOTER = 10
_LARGEST_FILE = 256 << 20
_ROWS_AT_ONCE = 128  # few enough to stay in the processor's cache
_ARCHIVES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

Row = tuple[int, list[str]]  # the line of the file on which it starts, and its cells
Note = Callable[[str], None]  # tells the user of a choice that was made for them


class TableError(ValueError):
    """The table cannot be used as it is. The message says where, and why."""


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
    may_have_totals: bool = True


@dataclass(frozen=True, eq=False)
class Column:
    """The cells are kept as one string: it takes a tenth of a list's memory, and one pattern can scan it."""

    name: str
    place: int
    text: str
    lines: Array
    unit: str  # what `lines` counts: a "line" of text, a "row" of a sheet, or nothing for the rows of a frame
    stored: Array | None = None  # what a workbook holds as numbers, with NaN for its other cells
    levels: Sequence[str] = ()  # those that a fit has for it
    is_declared: bool = False  # whether the user has said that it holds categories
    is_exact: bool = False  # whether a categorical type has settled its levels and its nulls already

    def cells(self) -> list[str]:
        return self.text.split(BOUNDARY)[1:]

    def first(self, count: int) -> list[str]:
        return self.text.split(BOUNDARY, count + 1)[1 : count + 1]

    def last(self, count: int) -> list[str]:
        return self.text.rsplit(BOUNDARY, count)[1:]

    def every(self, step: int) -> list[str]:
        """Like `cells()[::step]`, without making a string of each of the others."""
        return re.findall(rf"\0([^\0]*+)(?:\0[^\0]*+){{0,{step - 1}}}", self.text)

    def distinct(self) -> tuple[list[str], Array]:
        """The different cells, in the order in which they appear, and each row's place among them."""
        cells = self.cells()
        places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
        return list(places), np.fromiter(map(places.__getitem__, cells), int, len(cells))

    def where(self, row: int) -> str:
        return f"{self.unit or 'row'} {self.lines[row]}"

    def error(self, row: int, problem: str) -> TableError:
        name, where = f"column {shown(self.name)}", self.where(row)
        return TableError(f"{where}, {name}: {problem}" if self.unit else f"{name} at {where}: {problem}")


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    separator: str | None  # None in a workbook
    decimal_mark: str | None  # if the user gave it
    header_line: int | None = None  # if it is in doubt that this is a header
    is_below_data: bool = False  # whether a row above the header is as full as it
    may_have_totals: bool = True

    @property
    def lines(self) -> Array:
        return self.columns[0].lines

    @property
    def unit(self) -> str:
        return self.columns[0].unit

    def find(self, name: str) -> Column:
        """The column with this name, or failing that with this name in another letter case."""
        alike = self._by_name.get(folded(name), [])
        found = [each for each in alike if each.name == tidy(name)] or alike
        if len(found) > 1:
            raise TableError(f"{len(found)} columns are called {shown(name)}: rename all but one")
        if not found:
            names = (each.name for each in self.columns if each.name)
            raise TableError(f"there is no column {shown(name)}: {suggestion(name, names)}")
        return found[0]

    def declaring(self, names: Iterable[str]) -> Table:
        """With these columns marked as categories."""
        chosen = {self.find(name) for name in names}
        return replace(self, columns=[replace(each, is_declared=each in chosen) for each in self.columns])

    def take(self, kept: Array) -> Table:
        """With only the rows where `kept` is true."""
        flags, lines = kept.tolist(), self.lines[kept]
        columns = [
            replace(
                each,
                text=joined(compress(each.cells(), flags)),
                lines=lines,
                stored=None if each.stored is None else each.stored[kept],
            )
            for each in self.columns
        ]
        return replace(self, columns=columns)

    @cached_property
    def _by_name(self) -> dict[str, list[Column]]:
        groups = defaultdict(list)
        for column in self.columns:
            groups[folded(column.name)].append(column)
        return groups


def read_table(path: Path, request: Request, note: Note) -> Table:
    """Delimited text or a workbook, whatever the file is called."""
    from numeric.delimited import read_delimited
    from numeric.workbooks import read_workbook

    too_large = TableError(f"the file is larger than the limit of {_LARGEST_FILE >> 20} MB")
    if path.stat().st_size > _LARGEST_FILE:
        raise too_large
    with path.open("rb") as file:
        raw = file.read(_LARGEST_FILE + 1)  # a pipe has no size to ask for
    if len(raw) > _LARGEST_FILE:
        raise too_large
    return (read_workbook if raw.startswith(_ARCHIVES) else read_delimited)(raw, request, note)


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
    """The table whose header is the row at `start`."""
    unit = "line" if separator else "row"
    *above, (header_line, header) = islice(rows, start + 1)
    if request.has_header is False:
        rows, header = chain([(header_line, header)], rows), [str(place + 1) for place in range(len(header))]
    if len(header) < request.least_width:
        advice = ". Cells must be separated by commas, semicolons, tabs or |" if separator else ""
        raise TableError(f"{unit} {header_line}: found only one column, {shown(header[0])}{advice}")
    if start:
        note(f"the header is on {unit} {header_line}, and what stands above it is not read")
    body, numbers, blocks = _body(rows, header_line, header, request.has_header is not False), [], []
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
    filled = [
        each
        for each in columns
        if (each.name and request.has_header is not False) or each.text.strip(BOUNDARY)
    ]
    is_below_data = any(sum(map(bool, cells)) >= sum(map(bool, header)) for _, cells in above)
    place = header_line if request.has_header is None else None
    return Table(
        filled or columns, separator, request.decimal_mark, place, is_below_data, request.may_have_totals
    )


def unskipped(rows: Iterator[Row], request: Request) -> Iterator[Row]:
    if not request.skipped:
        return rows
    return (row for row in rows if not any(row[0] in span for span in request.skipped))


def joined(cells: Iterable[str]) -> str:
    return BOUNDARY.join(("", *cells))


def describe(columns: Iterable[Column]) -> str:
    return listed((each.name for each in columns), most=30)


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
