"""Reading a sheet of an xlsx workbook."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from numeric.inputs.columns import BOUNDARY, Note, Table, TableError
from numeric.support.spelling import folded
from numeric.support.wording import listed, shown, suggestion
from numeric.tables.rows import SAMPLE_ROWS, Request, Row, assemble, find_header, unskipped

_LARGEST_UNPACKED = 256 << 20
_MOST_CELLS = 20_000_000
_WIDEST = 1 << 14  # columns of a sheet
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]{1,9})([0-9]{1,20})["'][^<>]*(?<!/)>""")
_STALE = re.compile(rb"""\bfullCalcOnLoad=["'](?:1|true)["']""")
_VALUED_CELL = re.compile(
    rb"""(?P<start><(?:\w+:)?c\s[^<>]*?\br=["'](?P<letters>[A-Z]+)(?P<row>[0-9]+)["'][^<>]*+>\s*"""
    rb"""(?P<formula><(?:\w+:)?f\b(?:[^<>]*?\bref=["'][A-Z0-9]+:(?P<last>[A-Z]+)(?P<end>[0-9]+))?"""
    rb"""[^<>]*+(?:(?<=/)>|>[^<]*+<[^<>]*+>))?)\s*<(?:\w+:)?v>(?P<value>[^<]*+)<[^<>]*+>"""
)
_UNREADABLE = (
    "this is not an xlsx workbook, or it is damaged or has a password: save the sheet as CSV or xlsx"
)

Sheet = list[list[Any]]  # from the cell A1 on


def read_workbook(raw: bytes, request: Request, note: Note) -> Table:
    """The sheet that was asked for, or else the one that has the expected columns."""
    sheets = _read_sheets(raw, request.sheet)
    firsts = ((name, islice(unskipped(_rows(sheet), request), SAMPLE_ROWS)) for name, sheet in sheets.items())
    samples = {name: sample for name, own in firsts if (sample := [cells for _, cells in own])}
    if not samples:
        raise TableError(f"the {'workbook' if request.sheet is None else 'sheet'} is empty")
    name = _choose_sheet(samples, request)
    if len(sheets) > 1:
        note(f"reading the sheet {shown(name)}")
    sheet, (start, _) = sheets[name], find_header(samples[name], request)
    table = assemble(_rows(sheet), start, None, request, note)
    rows = [sheet[line - 1] for line in table.lines]
    columns = [
        replace(column, stored=np.array([_as_number(row[column.place]) for row in rows]))
        for column in table.columns
    ]
    return replace(table, columns=columns)


def _read_sheets(raw: bytes, wanted: str | None) -> dict[str, Sheet]:
    """The wanted sheet, or all that are visible."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        _check_size(raw)
        book = CalamineWorkbook.from_filelike(_without_placeholders(raw))
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        if wanted is None:
            names = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        elif not (names := [each.name for each in sheets if folded(each.name) == folded(wanted)]):
            raise TableError(f"there is no sheet {shown(wanted)}: {suggestion(wanted, book.sheet_names)}")
        loaded = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        return {each.name: each.to_python(skip_empty_area=False) for each in loaded}
    except (TableError, KeyboardInterrupt):
        raise
    except BaseException:  # zipfile raises many kinds of error, and a panic in calamine is no Exception
        raise TableError(_UNREADABLE) from None


def _check_size(raw: bytes) -> None:
    """calamine fills the whole rectangle out to a sheet's last cell, and aborts if memory runs out."""
    from zipfile import ZipFile

    with ZipFile(io.BytesIO(raw)) as archive:
        if sum(member.file_size for member in archive.infolist()) > _LARGEST_UNPACKED:
            raise TableError(
                f"the workbook unpacks to more than the limit of {_LARGEST_UNPACKED >> 20} MB: "
                "save the sheet as CSV"
            )
        if "xl/workbook.xml" not in archive.namelist():
            raise TableError(_UNREADABLE)
        area = 0
        for member in archive.infolist():
            with archive.open(member) as file:
                area += _area(file.read(member.file_size))  # fails its checksum if the size is a lie
    if area > _MOST_CELLS:
        raise TableError(
            f"the sheets span {area:,} cells, and the limit is {_MOST_CELLS:,}: "
            "delete any stray cells far from the table, or save the sheet as CSV"
        )


def _without_placeholders(raw: bytes) -> io.BytesIO:
    """A program that cannot compute formulas stores 0 for each, and asks the spreadsheet to compute on loading."""
    from zipfile import ZipFile

    with ZipFile(io.BytesIO(raw)) as archive:
        if not _STALE.search(archive.read("xl/workbook.xml")):
            return io.BytesIO(raw)
        with ZipFile(mended := io.BytesIO(), "w") as copy:
            for name in dict.fromkeys(archive.namelist()):
                copy.writestr(name, _without_zeros(archive.read(name)))
    mended.seek(0)
    return mended


def _without_zeros(xml: bytes) -> bytes:
    """Those of formulas, with the cells that they fill. Any other result shows that a column has been computed."""
    if not re.search(rb"<(?:\w+:)?f\b", xml):
        return xml
    ends: dict[int, int] = {}  # by column, the last row that a formula has filled so far
    computed, places = set(), set()
    for cell in _VALUED_CELL.finditer(xml):
        column = _column_number(cell["letters"])
        if cell["formula"]:
            filled = range(column, min(_column_number(cell["last"] or cell["letters"]), _WIDEST) + 1)
            ends |= dict.fromkeys(filled, int((b'"array"' in cell["formula"] and cell["end"]) or cell["row"]))
        if int(cell["row"]) <= ends.get(column, 0):
            places.add(cell.start())
            computed |= set() if cell["value"] in (b"0", b"") else {cell["letters"]}
    return _VALUED_CELL.sub(
        lambda cell: cell["start"] if cell.start() in places and cell["letters"] not in computed else cell[0],
        xml,
    )


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**power for power, code in enumerate(letters[::-1]))


def _area(xml: bytes) -> int:
    letters, height = set(), 0
    for cell in _FILLED_CELL.finditer(xml):
        letters.add(cell[1].upper())
        height = max(height, int(cell[2]))
    return height * max(map(_column_number, letters), default=0)


def _choose_sheet(samples: dict[str, list[list[str]]], request: Request) -> str:
    merits = {name: _merit(rows, request) for name, rows in samples.items()}
    best = max(merits.values())
    names = [name for name, merit in merits.items() if merit == best]
    if len(names) == 1:
        return names[0]
    if request.has_header is False:
        raise TableError(f"there are the sheets {listed(names)}: choose one with --sheet")
    if best[0]:
        raise TableError(
            f"the sheets {listed(names)} have {listed(request.names, 3)}: choose one with --sheet"
        )
    cells = (cell for rows in samples.values() for cell in rows[find_header(rows, request)[0]] if cell)
    raise TableError(
        f"no sheet has a column {shown(request.names[0])}: {suggestion(request.names[0], cells)}"
    )


def _merit(rows: list[list[str]], request: Request) -> tuple[int, bool]:
    """A sheet that describes the columns names them too, but below a header of its own."""
    start, named = find_header(rows, request)
    widths = [sum(map(bool, cells)) for cells in rows[: start + 1]]
    return named, named > 0 and max(widths[:-1], default=0) < widths[-1]


def _rows(sheet: Sheet) -> Iterator[Row]:
    for number, values in enumerate(sheet, 1):
        if any(cells := list(map(_as_text, values))):
            yield number, cells


def _as_text(value: object) -> str:
    """As a spreadsheet would write it in a CSV file. calamine gives an error, such as #DIV/0!, as empty."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value).replace(BOUNDARY, "\ufffd").strip()


def _as_number(value: object) -> float:
    return float(value) if isinstance(value, int | float) else math.nan
