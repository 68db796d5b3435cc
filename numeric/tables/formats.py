"""Which reader a file goes to, by its content.

A reader gives its rows, as text, to `rows.assemble`, and refuses a `sheet` if it has none. If its format holds numbers
as such, it also puts them in `Column.stored`, so that no decimal mark is in doubt.
"""

from __future__ import annotations

from pathlib import Path

from numeric.inputs.columns import Note, Table, TableError
from numeric.tables.delimited import read_delimited
from numeric.tables.rows import Request
from numeric.tables.workbooks import read_workbook

_LARGEST_FILE = 256 << 20
_ARCHIVES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: Path, request: Request, note: Note) -> Table:
    """Delimited text or a workbook, whatever the file is called."""
    too_large = TableError(f"the file is larger than the limit of {_LARGEST_FILE >> 20} MB")
    if path.stat().st_size > _LARGEST_FILE:
        raise too_large
    with path.open("rb") as file:
        raw = file.read(_LARGEST_FILE + 1)  # a pipe has no size to ask for
    if len(raw) > _LARGEST_FILE:
        raise too_large
    return (read_workbook if raw.startswith(_ARCHIVES) else read_delimited)(raw, request, note)
