"""From a table to the data of a fit: which columns are used, and whether as numbers or as categories."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from numeric.inputs.categories import as_categories, doubt, level_places
from numeric.inputs.cells import holds_numbers, missing_rows, read_classes, read_numbers
from numeric.inputs.coding import Coding, Features, Term, Variable
from numeric.inputs.columns import Column, Note, Table, TableError, describe
from numeric.inputs.features import factors_of
from numeric.inputs.rows import count_fault, in_class_order, refuse_proportions
from numeric.support.arrays import Array
from numeric.support.wording import listed, shown
from numeric.tables.stray_rows import refuse_headless, refuse_margins


@dataclass(frozen=True)
class Choice:
    """The columns that a user asks for."""

    target: str
    features: Sequence[str] | None = None  # by default, those that hold numbers
    categorical: Sequence[str] = ()
    with_text: bool = False  # whether the default takes in the columns of text too
    drop_missing: bool = False
    offset: Sequence[str] = ()
    trials: str | None = None  # the target then counts successes


@dataclass(frozen=True)
class Sample:
    features: Features
    labels: Array
    dropped: Array  # line numbers
    offset_names: tuple[str, ...] = ()
    offset: Array | None = None  # a column for each of those
    trials: Array | None = None


def read_sample(table: Table, choice: Choice, note: Note) -> Sample:
    refuse_headless(table, [choice.target])
    table = table.declaring(choice.categorical)
    outcome = table.find(choice.target)
    forced = [each for each in _named(table, choice.categorical, "--categorical") if each is not outcome]
    offsets = _named(table, choice.offset, "--offset")
    counts = [outcome, table.find(choice.trials)] if choice.trials else []
    if outcome in (*offsets, *counts[1:]):
        raise TableError(f"{shown(outcome.name)} is the target, so it cannot be the offset or the trials too")
    if choice.features is None:
        chosen = _default_columns(table, [outcome, *offsets, *counts], forced, choice.with_text, note)
        terms: list[Term] = [(each.name,) for each in chosen]
    else:
        chosen, terms = _requested_columns(table, outcome, forced, choice.features)
    is_text = {column.name: kind for column, kind in chosen.items()}
    incomplete, which = find_incomplete(
        table, [outcome, *chosen, *offsets, *counts] if choice.drop_missing else []
    )
    refuse_margins(
        table, [*(column for column in chosen if not chosen[column]), *offsets, *counts], incomplete
    )
    if incomplete.all():
        raise TableError(f"nothing would be left after dropping {which}")
    if len(dropped := table.lines[incomplete]):
        note(f"dropped {which}")
        table = table.take(~incomplete)
    outcome, columns = table.find(outcome.name), [table.find(name) for name in is_text]
    labels = None if counts else read_classes(outcome, note)
    if labels is not None and offsets[1:]:
        offsets = list(
            map(table.find, in_class_order([each.name for each in offsets], np.unique(labels).tolist()))
        )
    variables = (as_categories(each, note) if is_text[each.name] else Variable(each.name) for each in columns)
    others = [table.find(each.name) for each in (*offsets, *counts)]
    features, values = read_coded(table, columns, Coding.of(variables, terms), note, others)
    trials = None
    if labels is None:
        labels, trials = values[-2:]
        if fault := count_fault(labels, trials):
            raise TableError(f"{outcome.where(fault[0])}: {fault[1]}")
    else:
        _check_classes(outcome, labels, note)
    if choice.features is None:
        _note_counters(features, note)
    offset = np.column_stack(values[: len(offsets)]) if offsets else None
    return Sample(features, labels, dropped, tuple(each.name for each in offsets), offset, trials)


def read_coded(
    table: Table, columns: Sequence[Column], coding: Coding, note: Note, others: Sequence[Column] = ()
) -> tuple[Features, list[Array]]:
    """There is a column for each of the coding's variables. The `others` are read with them, as numbers."""
    pairs = list(zip(columns, coding.variables, strict=True))
    numeric = read_numbers(
        table, [*(column for column, variable in pairs if not variable.levels), *others], note
    )
    values = (
        level_places(column, variable) if variable.levels else next(numeric) for column, variable in pairs
    )
    return coding.features_of(values, len(table.lines)), list(numeric)


def find_incomplete(table: Table, columns: Iterable[Column]) -> tuple[Array, str]:
    """The rows that have a missing cell in these columns, and a phrase that says how many and which."""
    gaps = {column: rows for column in columns if (rows := missing_rows(column)).any()}
    incomplete = np.logical_or.reduce([np.zeros(len(table.lines), dtype=bool), *gaps.values()])
    lines = table.lines[incomplete]
    return incomplete, (
        f"{len(lines)} of {len(incomplete)} rows, for missing cells in {describe(gaps)}: "
        f"{table.unit}{'s' * (len(lines) > 1)} {listed(lines, 20)}"
    )


def _named(table: Table, names: Sequence[str], flag: str) -> list[Column]:
    columns = [table.find(name) for name in names]
    for column, count in Counter(columns).items():
        if count > 1:
            raise TableError(f"{flag} names {shown(column.name)} {count} times")
    return columns


def _requested_columns(
    table: Table, outcome: Column, forced: Sequence[Column], names: Sequence[str]
) -> tuple[dict[Column, bool], list[Term]]:
    """Each column, and whether it holds categories; and the terms that they make."""
    if list(names) == ["1"] and not table.has("1"):  # as in R, the intercept alone
        return dict.fromkeys(forced, True), [(each.name,) for each in forced]
    products = [factors_of(name, table.has) for name in names]
    alone = _named(table, [name for name, *others in products if not others], "--features")
    columns = list(dict.fromkeys([*alone, *(table.find(name) for each in products for name in each)]))
    if outcome in columns:
        raise TableError(f"{shown(outcome.name)} is the target, so it cannot be a feature too")
    if not columns:
        raise TableError("--features names no column")
    chosen = {each: each in forced or not holds_numbers(each) for each in [*columns, *forced]}
    for column in columns:
        if chosen[column] and column not in forced and (why := doubt(column)):
            advice = ". To code it as categories even so, name it in --categorical"
            raise TableError(f"column {shown(column.name)} {why}{advice * why.can_be_overruled}")
    terms = [tuple(table.find(name).name for name in each) for each in products]
    return chosen, terms + [(each.name,) for each in forced if each not in columns]


def _default_columns(
    table: Table, taken: Sequence[Column], forced: Sequence[Column], with_text: bool, note: Note
) -> dict[Column, bool]:
    chosen, left_out = {}, defaultdict(list)
    for column in (each for each in table.columns if each not in taken and each.name):
        if column in forced or holds_numbers(column):
            chosen[table.find(column.name)] = column in forced
        elif why := doubt(column):
            left_out[f"which {why}"].append(column)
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


def _check_classes(outcome: Column, labels: Array, note: Note) -> None:
    classes, sizes = np.unique(labels, return_counts=True)
    if len(classes) == 1:
        raise TableError(f"column {shown(outcome.name)} has only one class, {shown(classes[0])}")
    if len(classes) > 2:
        refuse_proportions(classes, f"column {shown(outcome.name)}")
    if len(classes) > max(20, len(labels) // 5) and np.median(sizes) < 5:
        raise TableError(
            f"column {shown(outcome.name)} has {len(classes)} different values in {len(labels)} rows: "
            "the target must hold classes, not measurements or names"
            + ". If it counts successes, name the column of trials in --trials"
            * (classes.dtype.kind == "i")
        )
    for value in classes[sizes == 1][:5]:
        row = int(np.argmax(labels == value))
        note(f"the class {shown(value)} occurs only on {outcome.where(row)}: check its spelling")


def _note_counters(features: Features, note: Note) -> None:
    for name, values in zip(features.names, features.matrix.T, strict=True):
        if len(values) >= 10 and values[1] - values[0] == 1 and np.all(np.diff(values) == 1):
            note(
                f"{shown(name)} only counts the rows: if it is no measurement, choose others with --features"
            )
