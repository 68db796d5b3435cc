"""Reading delimited text, as people and spreadsheets save it."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from derive.files.text import decode, not_text
from numeric.inputs.columns import BOUNDARY, Note, Table, TableError
from numeric.support.wording import shown
from numeric.tables.rows import SAMPLE_ROWS, Request, Row, assemble, find_header, unskipped

_SEPARATORS = "\t;,|"


def read_delimited(raw: bytes, request: Request, note: Note) -> Table:
    """The separator and the header are those that make sense of the columns that are known to be there."""
    if request.sheet is not None:
        raise TableError("--sheet is for workbooks, and this file is text")
    content = _as_utf8(raw, request.encoding)
    layouts = {each: _layout(content, each, request) for each in _SEPARATORS}
    separator = max(layouts, key=lambda each: layouts[each][0])
    if next(unskipped(_rows(content, separator), request), None) is None:
        raise TableError(f"the file is empty{' but for the rows that are skipped' * bool(request.skipped)}")
    table = assemble(_rows(content, separator), layouts[separator][1], separator, request, note)
    _note_swallowed_rows(table, separator, note)
    return table


def _as_utf8(raw: bytes, encoding: str | None) -> bytes:
    """Bytes, since a stream over a string takes four times the memory."""
    text = decode(raw, encoding).text
    if 4 * text.count("\0") > len(text):
        raise not_text(encoding)
    if not re.search(r"\w", text):
        raise TableError("the file is empty")
    return text.replace(BOUNDARY, "\ufffd").encode(errors="replace")


def _rows(content: bytes, separator: str) -> Iterator[Row]:
    """The rows that are not empty, without spaces round their cells."""
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    # The added line comes out as an empty row, unless it is inside quotation marks.
    reader = csv.reader(chain(lines, ["\n"]), delimiter=separator, skipinitialspace=True)
    line, ahead = 1, None
    try:
        for row in reader:
            if ahead:
                yield ahead
            cells = list(map(str.strip, row))
            ahead = (line, cells) if any(cells) else None
            line = reader.line_num + 1
    except csv.Error as error:
        if ahead:
            yield ahead
        raise TableError(f"line {line}: {error}. Is a quotation mark left open?") from None
    if ahead:
        raise TableError(f"line {ahead[0]}: a quotation mark is opened and never closed")


def _layout(content: bytes, separator: str, request: Request) -> tuple[tuple[int, bool, int], int]:
    """How well a separator fits, and the number of rows above the header."""
    rows = []
    with suppress(TableError):  # it is raised again if this separator is chosen
        for _, cells in islice(unskipped(_rows(content, separator), request), SAMPLE_ROWS):
            rows.append(cells)
    if not rows:
        return (0, False, 0), 0
    ((usual_width, _),) = Counter(map(len, reversed(rows))).most_common(1)
    start, named = find_header(rows, request)
    width = len(rows[start])
    if request.has_header is False:  # the first separator that fits, since commas may be decimal ones
        return (0, usual_width > 1, 0), 0
    return (named, width == usual_width >= (1 if named else 2), width), start


def _note_swallowed_rows(table: Table, separator: str, note: Note) -> None:
    """Two stray quotation marks, such as ditto marks, make one cell of all the rows between them."""
    whole_row = re.compile(rf"[\r\n](?:[^\0\r\n{separator}]*+[{separator}]){{{len(table.columns) - 1}}}")
    for column in table.columns:
        if ("\n" in column.text or "\r" in column.text) and (found := whole_row.search(column.text)):
            row = column.text.count(BOUNDARY, 0, found.start()) - 1
            note(
                f"{column.where(row)}, column {shown(column.name)}: a cell in quotes runs over several lines "
                "that look like rows. If they are, remove the quotation marks"
            )
