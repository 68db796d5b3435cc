"""Turning what a user passes into checked arrays. Every refusal says where the fault is."""

from __future__ import annotations

import math
import numbers
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from numeric._arrays import Array, Data, Matrix, is_sparse
from numeric._text import listed, shown

_ROWS_AT_ONCE = 1 << 14


@dataclass(frozen=True)
class Features:
    """A finite matrix, and the names of its columns if it came with any."""

    matrix: Matrix
    given_names: tuple[str, ...] | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return self.given_names or _numbered(self.matrix.shape[1])

    def take(self, rows: Array) -> Features:
        return replace(self, matrix=self.matrix[rows])


def read_features(X: Data, names: tuple[str, ...] | None = None) -> Features:
    """An array, nested lists, a sparse matrix, a DataFrame or a dict of columns. A vector is one column."""
    if isinstance(X, Features):
        return X
    if is_sparse(X := as_table(X)):
        matrix = _read_sparse(X)
    elif isinstance(X, Mapping):
        names, matrix = tuple(map(str, X)), _read_columns(X)
    else:
        names = tuple(map(str, X.columns)) if hasattr(X, "columns") else names
        matrix = _as_numbers(X, "X", names)
        matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    if matrix.ndim != 2:
        raise ValueError(f"X must be a table of rows and columns, but its shape is {matrix.shape}")
    if repeated := [name for name, count in Counter(names or ()).items() if count > 1]:
        raise ValueError(f"X has several columns called {shown(repeated[0])}")
    _check_finite(matrix, "X", names)
    return Features(matrix, names)


def read_matching(X: Data, names: tuple[str, ...], by_name: bool) -> Matrix:
    """The columns that a fit was made on: by name if both sides have names, and otherwise by position."""
    X = as_table(X)
    if by_name and (isinstance(X, Mapping) or hasattr(X, "columns")):
        keys = {str(key): key for key in (X if isinstance(X, Mapping) else X.columns)}
        if missing := [name for name in names if name not in keys]:
            raise ValueError(f"X lacks {listed(missing)}, which the fit was made on")
        if isinstance(X, Mapping) or tuple(map(str, X.columns)) != names:
            X = {name: X[keys[name]] for name in names}
    matrix = read_features(X).matrix
    if matrix.shape[1] != len(names):
        raise ValueError(
            f"the fit was made on {len(names)} columns, but X has {matrix.shape[1]} "
            "(a single row is written [[...]])"
        )
    return matrix


def check_same_order(X: Data, **others: Data) -> None:
    """Rows are paired by position. pandas would pair the same index labels in another order differently."""
    is_by_column = isinstance(X, Mapping) and not is_sparse(X)  # a DOK matrix is a mapping of its entries
    columns = {f"column {shown(name)}": each for name, each in X.items()} if is_by_column else {"X": X}
    indexes = [
        (name, each.index)
        for name, each in (columns | others).items()
        if hasattr(getattr(each, "index", None), "equals")
    ]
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


def read_labels(y: Data, length: int) -> Array:
    """One label a row, none of them missing. Labels keep their type."""
    if isinstance(y, Sequence) and not isinstance(y, str) and _would_be_coerced(y):
        y = np.fromiter(y, dtype=object, count=len(y))
    labels = _one_dimensional(np.asarray(y), "y", length)
    if labels.dtype == object:
        missing = np.zeros(length, dtype=bool)
        if not all(type(label) is str for label in labels):
            missing[:] = [_is_missing(label) for label in labels]
    else:
        missing = ~np.isfinite(labels) if labels.dtype.kind in "fcmM" else np.zeros(length, dtype=bool)
    if np.ma.isMaskedArray(y):
        missing |= np.ma.getmaskarray(y).ravel()
    if missing.any():
        row = int(np.argmax(missing))
        raise ValueError(f"y has a missing or non-finite label (NaN, infinity or None) at row {row}")
    return labels


def number_classes(labels: Array) -> tuple[Array, Array]:
    """The sorted classes, and each row's place among them."""
    try:
        # Sorting a few labels and looking the others up is quicker than sorting them all.
        classes = np.unique(labels[:: 1 + len(labels) // _ROWS_AT_ONCE])
        places = _places(labels, classes)
        if (unseen := classes[places] != labels).any():
            classes = np.union1d(classes, labels[unseen])
            places = _places(labels, classes)
    except TypeError:
        kinds = sorted({type(label).__name__ for label in labels})
        raise ValueError(f"the labels in y cannot be sorted: their types are {listed(kinds)}") from None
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


def read_amount(value: object, name: str, *, positive: bool = False) -> float:
    """A finite number that is not negative."""
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < math.inf or (positive and value == 0):
        bound = "above 0" if positive else "that is not negative"
        raise ValueError(f"{name} must be a finite number {bound}, not {shown(value)}")
    return float(value)


def read_count(value: object, name: str, least: int = 1) -> int:
    if not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"{name} must be a whole number, at least {least}, not {shown(value)}")
    return int(value)


def read_flag(value: object, name: str) -> bool:
    """Any text but the empty one would count as true, "no" included."""
    if isinstance(value, str):
        raise ValueError(f"{name} must be True or False, not {shown(value)}")
    return bool(value)


def read_level(level: object, name: str = "level") -> float:
    if not isinstance(level, numbers.Real) or not 0 < float(level) < 1:
        raise ValueError(f"{name} must lie between 0 and 1, such as 0.95, not {shown(level)}")
    return float(level)


@lru_cache(maxsize=1)
def _numbered(count: int) -> tuple[str, ...]:
    return tuple(f"x{column}" for column in range(count))


def as_table(X: Data) -> Data:
    """A Series with a name is a DataFrame of one column."""
    name = getattr(X, "name", None)
    return X.to_frame() if isinstance(name, str) and name and hasattr(X, "to_frame") else X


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


def _read_columns(columns: Mapping[Any, Any]) -> Array:
    vectors = {name: read_vector(column, f"column {shown(name)}") for name, column in columns.items()}
    if len({len(vector) for vector in vectors.values()}) != 1:
        lengths = ", ".join(f"{shown(name)} has {len(vector)}" for name, vector in vectors.items())
        raise ValueError(f"X needs columns of one length: {lengths or 'it has none'}")
    return np.column_stack(list(vectors.values()))


def _as_numbers(values: Data, name: str, names: tuple[str, ...] | None = None) -> Array:
    """An array of real numbers. It keeps its dtype, so that a large X is not copied."""
    if np.ma.isMaskedArray(values):
        values = np.ma.filled(values.astype(float), np.nan)
    dtypes = getattr(values, "dtypes", ()) if hasattr(values, "columns") else ()
    kinds = {getattr(each, "kind", "O") for each in dtypes}
    if len(kinds) > 1 and kinds <= set("biuf"):  # pandas would make an object of each cell
        with suppress(TypeError, ValueError):
            return np.asarray(values, dtype=float)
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
    if values.dtype.kind != "f" or _has_finite_norm(values):
        return None
    for start in range(0, len(values), _ROWS_AT_ONCE):
        finite = np.isfinite(values[start : start + _ROWS_AT_ONCE])
        if not finite.all():
            row, *column = np.argwhere(~finite)[0]
            return (start + row, *column)
    return None


def _has_finite_norm(values: Array) -> bool:
    """One product, where that needs no copy, is the quickest look at every entry."""
    if not (values.flags.forc and values.dtype in (np.float32, np.float64)):
        return False
    flat = values.ravel("K")
    with np.errstate(all="ignore"):
        return math.isfinite(flat @ flat)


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
