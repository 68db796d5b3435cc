"""Reading a table of delimited text, as people and spreadsheets save them."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from numeric._text import listed, shown, suggestion

_LARGEST_FILE = 256 << 20
_SEPARATORS = "\t;,|"
_SAMPLE_LINES = 200
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

Row = tuple[int, list[str]]  # the line of the file on which it starts, and its cells


class TableError(ValueError):
    """The table cannot be used as it is. The message says where, and why."""


@dataclass(frozen=True)
class Column:
    name: str
    cells: Sequence[str]
    lines: Sequence[int]

    def error(self, row: int, problem: str) -> TableError:
        return TableError(f"line {self.lines[row]}, column {shown(self.name)}: {problem}")


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    separator: str

    def find(self, name: str) -> Column:
        """The column with this name, or failing that with this name in another letter case."""
        found = [each for each in self.columns if each.name == tidy(name)]
        found = found or [each for each in self.columns if folded(each.name) == folded(name)]
        if len(found) > 1:
            raise TableError(f"{len(found)} columns are called {shown(name)}: rename all but one")
        if not found:
            names = (each.name for each in self.columns if each.name)
            raise TableError(f"there is no column {shown(name)}: {suggestion(name, names)}")
        return found[0]


def read_table(path: Path, known_column: str) -> Table:
    """The separator and the header are those that make sense of a column that is known to be there."""
    text = _read_text(path)
    separator, start = max(
        (_layout(text, each, known_column) for each in _SEPARATORS), key=lambda each: each[0]
    )[1]
    (header_line, header), *body = islice(_rows(text, separator), start, None)
    if len(header) == 1:
        raise TableError(
            f"line {header_line}: found only one column, {shown(header[0])}. "
            "Cells must be separated by commas, semicolons, tabs or |"
        )
    body = [(line, cells) for line, cells in body if cells != header]  # as when two files were joined
    if not body:
        raise TableError(f"line {header_line}: there are no rows below the header")
    width = len(header)
    for line, cells in body:
        if any(cells[width:]) or any(header[len(cells) :]):
            advice = ": a cell that contains the separator must be in quotes" if len(cells) > width else ""
            raise TableError(
                f"line {line} has {len(cells)} cell{'s' * (len(cells) > 1)}, starting with "
                f"{shown(cells[0])}, but the header on line {header_line} has {width}{advice}"
            )
        cells[len(cells) :] = [""] * (width - len(cells))
    lines = [line for line, _ in body]
    columns = [
        Column(tidy(name), [cells[place] for _, cells in body], lines) for place, name in enumerate(header)
    ]
    return Table([each for each in columns if each.name or any(each.cells)], separator)


def tidy(text: str) -> str:
    """Without the differences that a reader cannot see."""
    visible = re.sub("[\u200b\u200e\u200f\u2060\ufeff]", "", text)
    return " ".join(unicodedata.normalize("NFC", visible).split())


def folded(text: str) -> str:
    """For comparing. The joiners go only here, since they shape Persian words and emoji."""
    return tidy(re.sub("[\u200c\u200d]", "", text)).casefold()


def _read_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    too_large = TableError(f"the file is larger than the limit of {_LARGEST_FILE >> 20} MB")
    if path.stat().st_size > _LARGEST_FILE:
        raise too_large
    with path.open("rb") as file:
        raw = file.read(_LARGEST_FILE + 1)  # a pipe has no size to ask for
    if len(raw) > _LARGEST_FILE:
        raise too_large
    if raw.startswith(_WORKBOOKS):
        raise TableError("this is a workbook or an archive: save the sheet as CSV")
    match = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise TableError("this is not text in UTF-8, UTF-16 or Windows-1252")
    if not re.search(r"\w", text := str(match)):
        raise TableError("the file is empty")
    return text


def _rows(text: str, separator: str) -> Iterator[Row]:
    """The rows that are not empty, without spaces round their cells."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise TableError(f"line {line}: {error}. Is a quotation mark left open?") from None


def _layout(text: str, separator: str, known_column: str) -> tuple[tuple[bool, bool, int], tuple[str, int]]:
    """How well a separator fits; and that separator, with the number of rows above the header."""
    try:
        rows = [cells for _, cells in islice(_rows(text, separator), _SAMPLE_LINES)]
    except TableError:
        return (False, False, 0), (separator, 0)
    ((usual_width, _),) = Counter(map(len, reversed(rows))).most_common(1)
    filled = [sum(map(bool, cells)) for cells in rows]
    naming = [
        at for at, cells in enumerate(rows) if filled[at] > 1 and folded(known_column) in map(folded, cells)
    ]
    # A title has fewer cells than a header, even when it mentions the column.
    usual_filled = sorted(filled)[len(filled) // 2]
    wide = [at for at in range(len(rows)) if filled[at] >= usual_filled - 1 and filled[at] > 1]
    start = next(iter([at for at in naming if at in wide] or naming or wide), 0)
    return (bool(naming), len(rows[start]) == usual_width > 1, len(rows[start])), (separator, start)


def describe(columns: Sequence[Column]) -> str:
    return listed((each.name for each in columns), most=30)
