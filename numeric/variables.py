"""From a table to the data of a fit: which columns are used, and whether as numbers or as categories."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from numeric._arrays import Array
from numeric._text import listed, shown
from numeric.cells import (
    group_spellings,
    holds_numbers,
    is_missing,
    is_number,
    missing_rows,
    numbers,
    read_classes,
    read_numbers,
    read_spellings,
)
from numeric.coding import Coding, Variable
from numeric.inputs import Features
from numeric.margins import refuse_margins
from numeric.spelling import label_key, tidy
from numeric.tables import Column, Note, Table, TableError, describe

_USUAL_LEVELS = 50  # more are coded only on request
_MOST_LEVELS = 1000
_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}(?:[ T].*)?|\d{1,2}[- ][^\W\d]+\.?[- ]\d{2,4}|\d+:\d\d.*")


@dataclass(frozen=True)
class Choice:
    """The columns that a user asks for."""

    target: str
    features: Sequence[str] | None = None  # by default, those that hold numbers
    categorical: Sequence[str] = ()
    with_text: bool = False  # whether the default takes in the columns of text too
    drop_missing: bool = False


@dataclass(frozen=True)
class Sample:
    features: Features
    labels: Array
    coding: Coding
    dropped: Array  # line numbers


def read_sample(table: Table, choice: Choice, note: Note) -> Sample:
    outcome = table.find(choice.target)
    forced = _named(table, outcome, choice.categorical, "--categorical")
    if choice.features is None:
        chosen = _default_columns(table, outcome, forced, choice.with_text, note)
    else:
        chosen = _requested_columns(table, outcome, forced, choice.features)
    is_text = {column.name: kind for column, kind in chosen.items()}
    incomplete, which = find_incomplete(table, [outcome, *chosen] if choice.drop_missing else [])
    refuse_margins(table, [column for column in chosen if not chosen[column]], incomplete)
    if incomplete.all():
        raise TableError(f"nothing would be left after dropping {which}")
    if len(dropped := table.lines[incomplete]):
        note(f"dropped {which}")
        table = table.take(~incomplete)
    outcome, columns = table.find(outcome.name), [table.find(name) for name in is_text]
    labels = read_classes(outcome, note)
    coding = Coding(
        tuple(_categories(each, note) if is_text[each.name] else Variable(each.name) for each in columns)
    )
    features = read_coded(table, columns, coding)
    _check_classes(outcome, labels, note)
    if choice.features is None:
        _note_counters(features, note)
    return Sample(features, labels, coding, dropped)


def read_coded(table: Table, columns: Sequence[Column], coding: Coding) -> Features:
    """There is a column for each of the coding's variables."""
    pairs = list(zip(columns, coding.variables, strict=True))
    numeric = read_numbers(table, [column for column, variable in pairs if not variable.levels])
    values = (_places(column, variable) if variable.levels else next(numeric) for column, variable in pairs)
    return Features(coding.matrix(values, len(table.lines)), coding.features)


def find_incomplete(table: Table, columns: Sequence[Column]) -> tuple[Array, str]:
    """The rows that have a missing cell in these columns, and a phrase that says how many and which."""
    gaps = {column: rows for column in columns if (rows := missing_rows(column)).any()}
    incomplete = np.logical_or.reduce([np.zeros(len(table.lines), dtype=bool), *gaps.values()])
    lines = table.lines[incomplete]
    return incomplete, (
        f"{len(lines)} of {len(incomplete)} rows, for missing cells in {describe(gaps)}: "
        f"{table.unit}{'s' * (len(lines) > 1)} {listed(lines, 20)}"
    )


def _named(table: Table, outcome: Column, names: Sequence[str], flag: str) -> list[Column]:
    columns = [table.find(name) for name in names]
    if outcome in columns:
        raise TableError(f"{shown(outcome.name)} is the target, so it cannot be a feature too")
    for column, count in Counter(columns).items():
        if count > 1:
            raise TableError(f"{flag} names {shown(column.name)} {count} times")
    return columns


def _requested_columns(
    table: Table, outcome: Column, forced: Sequence[Column], names: Sequence[str]
) -> dict[Column, bool]:
    """Each column, and whether it holds categories."""
    columns = _named(table, outcome, names, "--features")
    if not columns:
        raise TableError("--features names no column")
    chosen = {each: each in forced or not holds_numbers(each) for each in [*columns, *forced]}
    for column in columns:
        if chosen[column] and column not in forced and (doubt := _doubt(column)):
            advice = ". To code it as categories even so, name it in --categorical"
            raise TableError(f"column {shown(column.name)} {doubt}{advice * doubt.startswith('has')}")
    return chosen


def _default_columns(
    table: Table, outcome: Column, forced: Sequence[Column], with_text: bool, note: Note
) -> dict[Column, bool]:
    chosen, left_out = {}, defaultdict(list)
    for column in (each for each in table.columns if each is not outcome and each.name):
        if column in forced or holds_numbers(column):
            chosen[table.find(column.name)] = column in forced
        elif doubt := _doubt(column):
            left_out[f"which {doubt}"].append(column)
        elif with_text:
            chosen[table.find(column.name)] = True
        else:
            left_out["for holding text: to code it, name it in --features or pass --all-features"].append(
                column
            )
    if chosen:
        note(f"using {describe(chosen)}")
    for reason, columns in left_out.items():
        note(f"left out {describe(columns)}, {reason}")
    if not all(column.name for column in table.columns):
        note("left out what has no name in the header")
    if not chosen:
        raise TableError(f"no column besides the target holds numbers{' or categories' * with_text}")
    return chosen


def _doubt(column: Column) -> str | None:
    """Why a column that is not one of numbers may not be one of categories either."""
    sizes = Counter(column.cells())
    spellings = [cell for cell in sizes if not is_missing(cell)]
    count = sum(sizes[cell] for cell in spellings)
    levels = list(dict.fromkeys(map(label_key, spellings[: 10 * _MOST_LEVELS])))
    if len(levels) < 2:
        return _one_level(spellings) if levels else "is empty"
    if all(_DATE.fullmatch(cell) for cell in spellings[1:20]):
        return f"has dates or times, such as {shown(spellings[1])}"
    if number := next(filter(is_number, spellings[:_MOST_LEVELS]), None):
        word = next((cell for cell in spellings if not is_number(cell)), number)
        places = [column.where(column.cells().index(cell)) for cell in (number, word)]
        return f"has both numbers and text: {shown(number)} on {places[0]}, {shown(word)} on {places[1]}"
    different = len(levels) + len(spellings[10 * _MOST_LEVELS :])
    if different == count or different > max(10, count // 2):
        return f"has {different} different values in {count} rows, like names or identifiers"
    if different > _USUAL_LEVELS:
        return f"has {different} levels, more than the usual limit of {_USUAL_LEVELS}"
    return None


def _one_level(spellings: Sequence[str]) -> str:
    if len(spellings) == 1:
        return f"is {shown(spellings[0])} in every row"
    return f"holds only {listed(spellings)}, which are read as one level: rename them if they differ"


def _categories(column: Column, note: Note) -> Variable:
    """The levels are sorted, so that the reference does not depend on the order of the rows."""
    name, (spellings, places) = shown(column.name), read_spellings(column)
    groups = group_spellings(spellings, places)
    if len(groups) == 1:
        raise TableError(f"column {name} {_one_level(spellings)}")
    if len(groups) > _MOST_LEVELS:
        raise TableError(f"column {name} has {len(groups)} levels, and the limit is {_MOST_LEVELS}")
    keys = sorted(groups)
    levels = tuple(tidy(groups[keys[at]][0]) for at in np.argsort(numbers(keys, "."), kind="stable"))
    for group in groups.values():
        if group[1:]:
            note(f"read {listed(group)} in column {name} as one level, {shown(tidy(group[0]))}")
    note(f"coded {name} as categories: {listed(levels[1:])} against {shown(levels[0])}")
    variable = Variable(column.name, levels)
    for row in _lone_rows(np.array([variable.place(cell) for cell in spellings])[places]):
        level = shown(spellings[places[row]])
        note(f"the level {level} of {name} occurs only on {column.where(row)}: check its spelling")
    return variable


def _places(column: Column, variable: Variable) -> Array:
    spellings, rows = read_spellings(column)
    places = np.array([variable.place(cell) for cell in spellings])[rows]
    if places.min() < 0:
        row = int(np.argmin(places))
        raise column.error(row, variable.unseen(spellings[rows[row]]))
    return places


def _check_classes(outcome: Column, labels: Array, note: Note) -> None:
    classes, sizes = np.unique(labels, return_counts=True)
    if len(classes) == 1:
        raise TableError(f"column {shown(outcome.name)} has only one class, {shown(classes[0])}")
    if len(classes) > max(20, len(labels) // 5) and np.median(sizes) < 5:
        raise TableError(
            f"column {shown(outcome.name)} has {len(classes)} different values in {len(labels)} rows: "
            "the target must hold classes, not measurements or names"
        )
    for value in classes[sizes == 1][:5]:
        row = int(np.argmax(labels == value))
        note(f"the class {shown(value)} occurs only on {outcome.where(row)}: check its spelling")


def _lone_rows(places: Array) -> Iterator[int]:
    """The first few rows whose level no other row has."""
    return islice(np.flatnonzero(np.bincount(places)[places] == 1).tolist(), 5)


def _note_counters(features: Features, note: Note) -> None:
    for name, values in zip(features.names, features.matrix.T, strict=True):
        if len(values) >= 10 and values[1] - values[0] == 1 and np.all(np.diff(values) == 1):
            note(
                f"{shown(name)} only counts the rows: if it is no measurement, choose others with --features"
            )
