"""Dummy coding: how columns of numbers and of categories become the features of a fit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from numeric.inputs.fingerprints import CHANGED, COPIED_ENTRIES, has_changed
from numeric.support.arrays import Array, Matrix
from numeric.support.spelling import label_key, tidy
from numeric.support.wording import shown, suggestion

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
        """The value's place among the levels, in any letter case unless that tells two apart; −1 if it is none."""
        exact, loose = self._lookups
        return exact.get(tidy(str(value)), loose.get(label_key(str(value)), -1))

    def unseen(self, value: object) -> str:
        advice = suggestion(str(value), self.levels or ())
        return f"{shown(value)} is not a level that the fit was made on: {advice}"

    @cached_property
    def _lookups(self) -> tuple[dict[str, int], dict[str, int]]:
        levels = self.levels or ()
        keys = list(map(label_key, levels))
        counts = Counter(keys)
        loose = {key: place for place, key in enumerate(keys) if counts[key] == 1}
        return {level: place for place, level in enumerate(levels)}, loose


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

    def features_of(self, columns: Iterable[Array], count: int) -> Features:
        """From each variable's numbers, or from the places of its levels, in `count` rows."""
        width = len(self.features)
        if self.categorical and count * width > _LARGEST_MATRIX:
            raise ValueError(
                f"{count:,} rows of {width:,} features are more than the limit of {_LARGEST_MATRIX:,} numbers"
            )
        matrix, start = np.empty((count, width)), 0
        for variable, values in zip(self.variables, columns, strict=True):
            size, column = len(variable.features), values[:, None]
            matrix[:, start : start + size] = column == np.arange(1, size + 1) if variable.levels else column
            start += size
        return Features(matrix, self.features, self if self.categorical else None)


@dataclass(frozen=True)
class Features:
    """A finite matrix, the names of its columns if it came with any, and its coding if some stand for levels."""

    matrix: Matrix
    given_names: tuple[str, ...] | None = None
    coding: Coding | None = None
    fingerprint: Array | None = None  # of a matrix that may be the user's own, and so may change

    @property
    def names(self) -> tuple[str, ...]:
        return self.given_names or _numbered(self.matrix.shape[1])

    def owned(self) -> Features:
        """A fit looks at X again when it is asked for more. A small one is copied, so that it cannot change."""
        return self if self.matrix.size > COPIED_ENTRIES else replace(self, matrix=self.matrix.copy())

    def check_unchanged(self) -> None:
        if self.fingerprint is not None and has_changed(self.matrix, self.fingerprint):
            raise ValueError(CHANGED)

    def take(self, rows: Array) -> Features:
        return replace(self, matrix=self.matrix[rows], fingerprint=None)


@lru_cache(maxsize=1)
def _numbered(count: int) -> tuple[str, ...]:
    return tuple(f"x{column}" for column in range(count))
