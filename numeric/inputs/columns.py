"""Columns of cells as text, whether they come from a file or from a frame."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from numeric.support.arrays import Array
from numeric.support.spelling import folded, tidy
from numeric.support.wording import listed, shown, suggestion

BOUNDARY = "\0"  # stands before each cell in a column's text, and in no cell
LONGEST_FOOTER = 10
Note = Callable[[str], None]  # tells the user of a choice that was made for them


class TableError(ValueError):
    """The table cannot be used as it is. The message says where, and why."""


@dataclass(frozen=True, eq=False)
class Column:
    """The cells are kept as one string: it takes a tenth of a list's memory, and one pattern can scan it."""

    name: str
    place: int
    text: str
    lines: Array
    unit: str  # what `lines` counts: a "line" of text, a "row" of a sheet, or nothing for the rows of a frame
    stored: Array | None = None  # what the file holds as numbers, with NaN for its other cells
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

    def has(self, name: str) -> bool:
        return folded(name) in self._by_name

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


def joined(cells: Iterable[str]) -> str:
    return BOUNDARY.join(("", *cells))


def describe(columns: Iterable[Column]) -> str:
    return listed((each.name for each in columns), most=30)
