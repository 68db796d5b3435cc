"""Dummy coding: how columns of numbers and of categories become the features of a fit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numeric._arrays import Array, Data
from numeric._text import listed, shown, suggestion
from numeric.inputs import as_table, read_vector
from numeric.spelling import label_key

_LARGEST_MATRIX = 1 << 28  # entries


@dataclass(frozen=True)
class Variable:
    """A column of numbers, or one of categories, whose first level is the reference and gets no feature."""

    name: str
    levels: tuple[str, ...] | None = None

    @property
    def features(self) -> list[str]:
        return [self.name] if self.levels is None else [f"{self.name}={level}" for level in self.levels[1:]]

    def place(self, value: object) -> int:
        """The value's place among the levels, in any letter case; −1 if it is not one."""
        return self._places.get(label_key(str(value)), -1)

    def unseen(self, value: object) -> str:
        advice = suggestion(str(value), self.levels or ())
        return f"{shown(value)} is not a level that the fit was made on: {advice}"

    @cached_property
    def _places(self) -> dict[str, int]:
        return {label_key(level): place for place, level in enumerate(self.levels or ())}


@dataclass(frozen=True)
class Coding:
    variables: tuple[Variable, ...]

    def __post_init__(self) -> None:
        for names in ([each.name for each in self.variables], self.features):
            if repeated := [name for name, count in Counter(names).items() if count > 1]:
                raise ValueError(f"two features would be called {shown(repeated[0])}")

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(name for variable in self.variables for name in variable.features)

    @property
    def categorical(self) -> list[Variable]:
        return [each for each in self.variables if each.levels]

    def matrix(self, columns: Iterable[Array], count: int) -> Array:
        """From each variable's numbers, or from the places of its levels, in `count` rows."""
        width = len(self.features)
        if count * width > _LARGEST_MATRIX:
            raise ValueError(
                f"{count:,} rows of {width:,} features are more than the limit of {_LARGEST_MATRIX:,} numbers"
            )
        matrix, start = np.empty((count, width)), 0
        for variable, values in zip(self.variables, columns, strict=True):
            size, column = len(variable.features), values[:, None]
            matrix[:, start : start + size] = column == np.arange(1, size + 1) if variable.levels else column
            start += size
        return matrix

    def apply(self, X: Data) -> Data:
        """The features of a DataFrame or a dict of raw columns. Anything else is taken to be coded already."""
        X = as_table(X)
        if not (isinstance(X, Mapping) or hasattr(X, "columns")):
            return X
        keys = {str(key): key for key in (X if isinstance(X, Mapping) else X.columns)}
        if missing := [each.name for each in self.variables if each.name not in keys]:
            if keys.keys() >= set(self.features):
                return X
            raise ValueError(f"X lacks {listed(missing)}, which the fit was made on")
        columns = {each.name: _read_column(each, X[keys[each.name]]) for each in self.variables}
        if len(lengths := set(map(len, columns.values()))) > 1:
            sizes = ", ".join(f"{shown(name)} has {len(column)}" for name, column in columns.items())
            raise ValueError(f"X needs columns of one length: {sizes}")
        return self.matrix(columns.values(), lengths.pop())


def _read_column(variable: Variable, values: Data) -> Array:
    name = f"column {shown(variable.name)}"
    if variable.levels is None:
        return read_vector(values, name)
    cells = np.asarray(values, dtype=object)
    if cells.ndim != 1:
        raise ValueError(f"{name} must have one value a row, but its shape is {cells.shape}")
    known: dict[str, int] = {}
    places = np.empty(len(cells), dtype=int)
    for row, cell in enumerate(cells):
        if cell is None:  # it must not pass for a level that is called None
            raise ValueError(f"{name} has None (a missing value) at row {row}")
        if (key := repr(cell)) not in known:
            known[key] = variable.place(cell)
        if known[key] < 0:
            raise ValueError(f"{name} at row {row}: {variable.unseen(cell)}")
        places[row] = known[key]
    return places
