"""Reading delimited text, as people and spreadsheets save it."""

from __future__ import annotations

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from numeric._text import shown
from numeric.tables import (
    BOUNDARY,
    SAMPLE_ROWS,
    Note,
    Request,
    Row,
    Table,
    TableError,
    assemble,
    find_header,
    unskipped,
)

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = "\t;,|"


def read_delimited(raw: bytes, request: Request, note: Note) -> Table:
    """The separator and the header are those that make sense of the columns that are known to be there."""
    if request.sheet is not None:
        raise TableError("--sheet is for workbooks, and this file is text")
    content = _as_utf8(raw)
    layouts = {each: _layout(content, each, request) for each in _SEPARATORS}
    separator = max(layouts, key=lambda each: layouts[each][0])
    if next(unskipped(_rows(content, separator), request), None) is None:
        raise TableError(f"the file is empty{' but for the rows that are skipped' * bool(request.skipped)}")
    rows = unskipped(_rows(content, separator), request)
    table = assemble(rows, layouts[separator][1], separator, request, note)
    _note_swallowed_rows(table, separator, note)
    return table


def _as_utf8(raw: bytes) -> bytes:
    """Bytes, since a stream over a string takes four times the memory."""
    from charset_normalizer import from_bytes

    # Whichever decodes it, in our order: scoring tables as prose refuses "°C" and garbles "✓".
    matches = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    match = min(matches, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if match is None or 4 * (text := str(match)).count("\0") > len(text):
        raise TableError("this is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark")
    if not re.search(r"\w", text):
        raise TableError("the file is empty")
    return text.replace(BOUNDARY, "\ufffd").encode()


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
