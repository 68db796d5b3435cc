"""What a row may have beside its features and its label: trials, an offset, and a weight for its class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from numeric.errors import ProportionsError, Remedy
from numeric.inputs.arrays import read_labels, read_matrix, read_vector, read_weights
from numeric.inputs.frames import named_columns
from numeric.support.arguments import read_amount
from numeric.support.arrays import Array, Data
from numeric.support.spelling import label_key
from numeric.support.wording import listed, shown


@dataclass(frozen=True)
class Rows:
    """The rows that count. One of successes out of trials is two here: its failures, and its successes."""

    labels: Array
    weights: Array
    sources: Array | slice  # the row of X that each stands for
    groups: Array | None = None  # with trials: the failures, the successes and the weight of each row of X


def read_rows(y: Data, weights: Data, trials: Data, count: int) -> Rows:
    row_weights = read_weights(weights, count)
    if trials is None:
        sources = slice(None) if weights is None or row_weights.all() else np.flatnonzero(row_weights)
        return Rows(read_labels(y, count), row_weights[sources], sources)
    totals = read_vector(np.full(count, trials) if np.ndim(trials) == 0 else trials, "trials", count)
    successes = read_vector(y, "y", count)
    if fault := count_fault(successes, totals):
        raise ValueError(f"at row {fault[0]}, {fault[1]}")
    counts = np.stack([totals.round() - successes.round(), successes.round()])
    sources, labels = np.nonzero(weighted := counts.T * row_weights[:, None])
    if len(absent := np.setdiff1d([0, 1], labels)):
        raise ValueError(
            f"no row has any {('failures', 'successes')[absent[-1]]}, and both outcomes are needed"
        )
    return Rows(
        labels, weighted[sources, labels], sources, np.vstack([counts, row_weights * counts.any(axis=0)])
    )


def count_fault(successes: Array, trials: Array) -> tuple[int, str] | None:
    """The first row that cannot be so many successes out of so many trials, and why."""
    hint = ": multiply a proportion by its trials" * are_proportions(successes)
    both = np.array([successes, trials])
    is_whole = np.isclose(both, both.round(), rtol=1e-12, atol=0)  # as is 0.07 * 100
    faults = {
        "the trials, {1:.12g}, are not a whole number of 0 or more": (trials < 0) | ~is_whole[1],
        "the successes, {0:.12g}, are not a whole number of 0 or more" + hint: (successes < 0) | ~is_whole[0],
        "there are more successes, {0:.12g}, than trials, {1:.12g}": successes.round() > trials.round(),
    }
    for text, rows in faults.items():
        if rows.any():
            return (row := int(rows.argmax())), text.format(successes[row], trials[row])
    return None


def are_proportions(values: Array) -> bool:
    return values.dtype.kind == "f" and bool(np.all((values >= 0) & (values <= 1)) and np.any(values % 1))


def refuse_proportions(values: Array, name: str) -> None:
    if are_proportions(values):
        example = values[values % 1 != 0][0]
        raise ProportionsError(
            f"{name} holds proportions, such as {example:g}, and not classes: ", remedy=Remedy.TRIALS
        )


def read_offsets(offset: Data, rows: int, scores: int | None, classes: Sequence[object] = ()) -> Array:
    """With a row for each of the `scores`, which are None if there is just one. A number serves every row."""
    if np.ndim(offset) == 0 and named_columns(offset) is None:
        return np.full((scores or 1, rows), read_vector([offset], "offset")[0])
    if scores is None:
        return read_vector(offset, "offset", rows)[None]
    if (columns := named_columns(offset)) is not None:
        names = in_class_order(list(columns), classes)
        offset = np.column_stack(
            [read_vector(columns[name], f"offset {shown(name)}", rows) for name in names]
        )
    if np.shape(offset) != (rows, scores):
        wanted = f"a column for each of the {scores} {'classes' if len(classes) else 'scores'}"
        raise ValueError(f"offset needs {rows} rows and {wanted}, but its shape is {np.shape(offset)}")
    return np.ascontiguousarray(read_matrix(offset, name="offset").matrix.T, dtype=float)


def in_class_order(names: Sequence[str], classes: Sequence[object]) -> list[str]:
    """The columns of an offset go by their names if those are the classes, and by position if none is."""
    labels = list(map(str, classes))
    if set(labels) == set(names):
        return labels
    by_key, keys = {label_key(name): name for name in names}, list(map(label_key, labels))
    if sorted(by_key) == sorted(keys):
        return [by_key[key] for key in keys]
    if by_key.keys() & keys:
        raise ValueError(
            f"the offset's columns are {listed(names)}, but the classes are {listed(classes)}: "
            "name them all after the classes, or none"
        )
    return list(names)


def read_class_weights(class_weight: Data, classes: Array, places: Array, weights: Array) -> Array:
    """For each class. Balanced ones give every class the same total, and keep the sum of all the weights."""
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(places, weights, len(classes))
        return totals.mean() / totals
    if not hasattr(class_weight, "items"):
        raise ValueError(f"class_weight must be 'balanced' or a dict by class, not {shown(class_weight)}")
    found = np.ones(len(classes))
    for label, weight in class_weight.items():
        place = find_class(label, classes, "class_weight's")
        found[place] = read_amount(weight, f"the weight of the class {shown(label)}", positive=True)
    return found


def find_class(label: object, classes: Array, role: str) -> int:
    for place, each in enumerate(classes.tolist()):
        if each == label:
            return place
    raise ValueError(f"{role} {shown(label)} is not a class: the classes are {listed(classes)}")
