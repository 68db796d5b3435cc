"""Whether a column of text holds categories, and which levels. It is the same for a file and for a frame."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from numeric.inputs.cells import absence, group_spellings, is_number, numbers, read_spellings
from numeric.inputs.coding import Variable
from numeric.inputs.columns import Column, Note, TableError
from numeric.inputs.missing import is_mark, marks_in
from numeric.support.arrays import Array
from numeric.support.spelling import label_key, tidy
from numeric.support.wording import listed, shown

_USUAL_LEVELS = 50  # more are coded only on request
_MOST_LEVELS = 1000
_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}(?:[ T].*)?|\d{1,2}[- ][^\W\d]+\.?[- ]\d{2,4}|\d+:\d\d.*")


@dataclass(frozen=True)
class Doubt:
    text: str
    can_be_overruled: bool = True

    def __str__(self) -> str:
        return self.text


def doubt(column: Column) -> Doubt | None:
    """Why a column that is not one of numbers may not be one of categories either."""
    sizes, marks = Counter(column.cells()), marks_in(column)
    spellings = [cell for cell in sizes if cell not in marks]
    count = sum(sizes[cell] for cell in spellings)
    levels = list(dict.fromkeys(map(label_key, spellings[: 10 * _MOST_LEVELS])))
    if len(levels) < 2:
        empty = "is empty" if column.stored is None else "is empty, or its formulas have no values"
        return Doubt(_one_level(spellings) if levels else empty, can_be_overruled=False)
    if all(_DATE.fullmatch(cell) for cell in spellings[1:20]):
        return Doubt(f"has dates or times, such as {shown(spellings[1])}")
    if number := next(filter(is_number, spellings[:_MOST_LEVELS]), None):
        word = next((cell for cell in spellings if not is_number(cell)), number)
        first, second = (
            f"{shown(cell)} on {column.where(column.cells().index(cell))}" for cell in (number, word)
        )
        return Doubt(f"has both numbers and text: {first}, {second}")
    different = len(levels) + len(spellings[10 * _MOST_LEVELS :])
    if different == count or different > max(10, count // 2):
        return Doubt(f"has {different} different values in {count} rows, like names or identifiers")
    if different > _USUAL_LEVELS:
        return Doubt(f"has {different} levels, more than the usual limit of {_USUAL_LEVELS}")
    return None


def as_categories(column: Column, note: Note, order: Sequence[str] = ()) -> Variable:
    """The levels that occur, in the given `order` or else sorted, so that the order of the rows does not matter."""
    name, (spellings, places) = shown(column.name), read_spellings(column)
    groups = (
        {tidy(each): [each] for each in spellings} if column.is_exact else group_spellings(spellings, places)
    )
    if len(groups) < 2:
        raise TableError(f"column {name} {_one_level(spellings) if groups else 'is empty'}")
    if len(groups) > _MOST_LEVELS:
        raise TableError(f"column {name} has {len(groups)} levels, and the limit is {_MOST_LEVELS}")
    keys, ranks = (
        sorted(groups, key=lambda key: (label_key(key), key)),
        {tidy(each): at for at, each in enumerate(order)},
    )
    values = [ranks.get(key, np.inf) for key in keys] if ranks else numbers(keys, ".")
    variable = Variable(
        column.name, tuple(tidy(groups[keys[at]][0]) for at in np.argsort(values, kind="stable"))
    )
    reference, *others = variable.levels or ()
    for group in groups.values():
        if group[1:]:
            note(f"read {listed(group)} in column {name} as one level, {shown(tidy(group[0]))}")
    note(f"coded {name} as categories: {listed(others)} against {shown(reference)}")
    for cell in filter(is_mark, spellings):
        note(f"{shown(cell)} is a level of {name}: if it marks a missing value, empty those cells")
    for row in _lone_rows(np.array([variable.place(cell) for cell in spellings])[places]):
        level = shown(spellings[places[row]])
        note(f"the level {level} of {name} occurs only on {column.where(row)}: check its spelling")
    return variable


def level_places(column: Column, variable: Variable) -> Array:
    """Each row's place among the variable's levels."""
    spellings, rows = column.distinct()
    places = np.array([variable.place(cell) for cell in spellings], dtype=int)[rows]
    if places.min(initial=0) < 0:
        row = int(np.argmin(places))
        cell = spellings[rows[row]]
        raise absence(column, row, cell) if is_mark(cell) else column.error(row, variable.unseen(cell))
    return places


def _one_level(spellings: Sequence[str]) -> str:
    if len(spellings) == 1:
        return f"is {shown(spellings[0])} in every row"
    return f"holds only {listed(spellings)}, which are read as one level: rename them if they differ"


def _lone_rows(places: Array) -> Iterator[int]:
    """The first few rows whose level no other row has."""
    return islice(np.flatnonzero(np.bincount(places)[places] == 1).tolist(), 5)
