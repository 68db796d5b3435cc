"""Turning what a user passes into checked arrays. Every refusal says where the fault is."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from numeric.inputs.coding import Features
from numeric.inputs.fingerprints import COPIED_ENTRIES, fingerprint
from numeric.inputs.frames import as_array
from numeric.inputs.missing import is_surely_missing
from numeric.support.arrays import Array, Data, Matrix, is_sparse
from numeric.support.wording import listed, shown

_ROWS_AT_ONCE = 1 << 14


def read_matrix(X: Data, names: tuple[str, ...] | None = None, name: str = "X") -> Features:
    """Finite numbers, from an array, nested lists or a sparse matrix. A vector is one column."""
    matrix = _read_sparse(X) if is_sparse(X) else _as_numbers(X, name, names)
    matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    if matrix.ndim != 2:
        raise ValueError(f"X must be a table of rows and columns, but its shape is {matrix.shape}")
    # One pass serves both ends: a fingerprint is finite only if every entry is.
    found = fingerprint(matrix) if matrix.size > COPIED_ENTRIES else None
    if found is None or not np.isfinite(found).all():
        _check_finite(matrix, name, names)
    return Features(matrix, names, fingerprint=found)


def check_same_order(X: Data, **others: Data) -> None:
    """Rows are paired by position. pandas would pair the same index labels in another order differently."""
    is_by_column = isinstance(X, Mapping) and not is_sparse(X)  # a DOK matrix is a mapping of its entries
    columns = {f"column {shown(name)}": each for name, each in X.items()} if is_by_column else {"X": X}
    every = ((name, getattr(each, "index", None)) for name, each in (columns | others).items())
    indexes: list[tuple[str, Any]] = [(name, index) for name, index in every if hasattr(index, "equals")]
    for (first_name, first), (name, index) in pairwise(indexes):
        if not index.equals(first) and len(index) == len(first) and set(index) == set(first):
            raise ValueError(
                f"{first_name} and {name} have the same index in different orders: put them in one order, "
                "or pass .to_numpy() to pair their rows by position"
            )


def read_vector(values: Data, name: str, length: int | None = None) -> Array:
    """Finite floats, one for each row of X if its `length` is given."""
    vector = _one_dimensional(_as_numbers(values, name), name, length).astype(float)
    _check_finite(vector, name)
    return vector


def read_weights(weights: Data, length: int) -> Array:
    if weights is None:
        return np.ones(length)
    vector = read_vector(weights, "weights", length)
    if (vector < 0).any():
        row = int(np.argmax(vector < 0))
        raise ValueError(f"weights has a negative weight, {vector[row]:g}, at row {row}")
    if not vector.any():
        raise ValueError(
            "every weight is 0, and a row of zero weight is left out, so there is nothing to fit"
        )
    return vector


def read_cells(values: Data, name: str) -> Array:
    """A column of any type, with no cell missing."""
    cells, missing = _cells_and_gaps(values, name, None)
    if missing.any():
        row = int(np.argmax(missing))
        is_infinite = cells.dtype.kind == "f" and np.isinf(cells[row])
        kind = "infinity" if is_infinite else "NaN or None (a missing value)"
        raise ValueError(f"{name} has {kind} at row {row}")
    return cells


def read_labels(y: Data, length: int) -> Array:
    """One label a row, none of them missing. Labels keep their type."""
    labels, missing = _cells_and_gaps(y, "y", length)
    if missing.any():
        row = int(np.argmax(missing))
        raise ValueError(f"y has a missing or non-finite label (NaN, infinity or None) at row {row}")
    return labels


def _cells_and_gaps(values: Data, name: str, length: int | None) -> tuple[Array, Array]:
    values = as_array(values)
    if isinstance(values, Sequence) and not isinstance(values, str) and _would_be_coerced(values):
        values = np.fromiter(values, dtype=object, count=len(values))
    cells = _one_dimensional(np.asarray(values), name, length)
    missing = ~np.isfinite(cells) if cells.dtype.kind in "fcmM" else np.zeros(len(cells), dtype=bool)
    if cells.dtype.kind in "OT" and not all(type(cell) is str for cell in cells):
        missing[:] = [_is_missing(cell) for cell in cells]
    if np.ma.isMaskedArray(values):
        missing |= np.ma.getmaskarray(values).ravel()
    return cells, missing


def number_classes(labels: Array) -> tuple[Array, Array]:
    """The sorted classes, and each row's place among them."""
    try:
        # Sorting a few labels and looking the others up is quicker than sorting them all.
        classes = np.unique(labels[:: 1 + len(labels) // _ROWS_AT_ONCE])
        places = _places(labels, classes)
        if (unseen := classes.take(places) != labels).any():
            classes = np.union1d(classes, labels[unseen])
            places = _places(labels, classes)
    except TypeError:
        kinds = sorted({type(label).__name__ for label in labels})
        raise ValueError(f"the labels in y cannot be sorted: their types are {listed(kinds)}") from None
    for label in classes.tolist() if classes.dtype.kind in "OUT" else ():
        if isinstance(label, str) and is_surely_missing(label):
            row = int(np.argmax(labels == label))
            raise ValueError(f"y has {shown(label)} at row {row}, which marks a missing label")
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {shown(classes[0])}: a classifier needs at least two")
    return classes, places


def read_places(y: Data, length: int, classes: Array, name: str = "y") -> Array:
    """Each label's place among the classes of a fit."""
    labels = read_labels(y, length).tolist()
    places = {label: place for place, label in enumerate(classes.tolist())}
    if unknown := [label for label in labels if label not in places]:
        raise ValueError(f"{name} has the class {shown(unknown[0])}, but the classes are {listed(classes)}")
    return np.array([places[label] for label in labels], dtype=int)


def _places(labels: Array, classes: Array) -> Array:
    """Right for the labels that are among the classes."""
    if len(classes) == 2:
        return (labels == classes[1:]).astype(np.intp)
    return np.searchsorted(classes[:-1], labels)


def _read_sparse(X: Data) -> Matrix:
    from scipy.sparse import csr_array

    if X.dtype.kind not in "biuf":
        raise ValueError(f"X must hold real numbers, not {X.dtype}")
    matrix = csr_array(X, dtype=float)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def _as_numbers(values: Data, name: str, names: tuple[str, ...] | None = None) -> Array:
    """An array of real numbers. It keeps its dtype, so that a large X is not copied."""
    if np.ma.isMaskedArray(values := as_array(values)):
        values = np.ma.filled(values.astype(float if values.dtype.kind in "biuf" else object), np.nan)
    try:
        array = np.asarray(values)
    except ValueError:
        lengths = [np.size(row) for row in values]
        row = next((row for row, length in enumerate(lengths) if length != lengths[0]), 0)
        raise ValueError(
            f"the rows of {name} differ in length: row 0 has {lengths[0]} and row {row} has {lengths[row]}"
        ) from None
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind not in "OUST":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    converted = np.empty(array.shape)
    for place, value in np.ndenumerate(array):
        try:
            converted[place] = np.nan if _is_missing(value) else float(value)
        except (TypeError, ValueError, OverflowError):
            raise ValueError(f"{name} has {shown(value)}{_at(place, names)}, which is not a number") from None
    return converted


def _one_dimensional(array: Array, name: str, length: int | None) -> Array:
    array = array[:, 0] if array.shape[1:] == (1,) else array
    if array.ndim != 1:
        raise ValueError(f"{name} must have one value a row, but its shape is {array.shape}")
    if length is not None and len(array) != length:
        raise ValueError(f"the lengths differ: X has {length} rows but {name} has {len(array)}")
    return array


def _check_finite(values: Matrix, name: str, names: tuple[str, ...] | None = None) -> None:
    if (place := _first_non_finite(values)) is not None:
        kind = "NaN (a missing value)" if np.isnan(values[place]) else "infinity"
        raise ValueError(f"{name} has {kind}{_at(place, names)}: every value must be finite")


def _first_non_finite(values: Matrix) -> tuple[int, ...] | None:
    if is_sparse(values):
        found = _first_non_finite(values.data)
        return found and (
            int(np.searchsorted(values.indptr, found[0], "right")) - 1,
            values.indices[found[0]],
        )
    if values.dtype.kind != "f":
        return None
    for start in range(0, len(values), _ROWS_AT_ONCE):
        finite = np.isfinite(values[start : start + _ROWS_AT_ONCE])
        if not finite.all():
            row, *column = np.argwhere(~finite)[0]
            return (start + row, *column)
    return None


def _at(place: tuple[int, ...], names: tuple[str, ...] | None) -> str:
    words = [f" at row {row}" for row in place[:1]]
    words += [f", column {shown(names[column]) if names else column}" for column in place[1:2]]
    return "".join(words)


def _is_missing(value: object) -> bool:
    try:
        return value is None or bool(value != value) or value in (math.inf, -math.inf)
    except (TypeError, ValueError):  # pandas' NA is neither equal nor unequal to itself
        return True


def _would_be_coerced(labels: Sequence[Any]) -> bool:
    """numpy would turn [1, "a"] into text, and tuples into rows."""
    kinds = set(map(type, labels))
    return (
        any(issubclass(kind, tuple) for kind in kinds) or len({issubclass(kind, str) for kind in kinds}) > 1
    )
