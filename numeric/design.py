"""The matrix Φ of rows (1, x), in units that keep the arithmetic accurate."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from numeric._arrays import Array, Matrix, dense, is_sparse

_BLOCK_ENTRIES = 1 << 18
_KEPT_ENTRIES = 1 << 22  # a larger dense X is converted block by block on each pass, to spare memory
_SAMPLE_ROWS = 1001
_EXPONENT_RANGE = (-1000, 1023)


@dataclass(frozen=True)
class Units:
    """A column of Φ is (x − centre) / scale. The maps act on the last axis, with the intercept first."""

    intercept: bool
    centres: Array
    scales: Array  # for each column of Φ, so 1 for the intercept

    def to_original(self, coefficients: Array) -> Array:
        original = coefficients / self.scales
        if self.intercept:
            original[..., 0] -= original[..., 1:] @ self.centres
        return original

    def rows(self, X: Matrix) -> Matrix:
        """The rows of Φ for these rows of X. Sparse rows stay sparse."""
        if is_sparse(X):
            return self._sparse_rows(X)
        rows = np.ones((len(X), len(self.scales)), dtype=np.promote_types(X.dtype, float))
        np.subtract(X, self.centres, out=rows[:, int(self.intercept) :])
        rows /= self.scales
        return rows

    def _sparse_rows(self, X: Matrix) -> Matrix:
        from scipy import sparse

        ones = sparse.csr_array(np.ones((X.shape[0], 1)))
        centred = X - ones @ sparse.csr_array(self.centres[None, :])
        rows = sparse.hstack([ones, centred], format="csr") if self.intercept else centred
        rows.data /= self.scales[rows.indices]
        return rows


@dataclass(frozen=True)
class Design:
    """Φ, a block of rows at a time."""

    X: Matrix
    units: Units
    row_cost: int = 1  # how many numbers the caller works out for each row of a block

    @classmethod
    def plain(cls, X: Matrix, intercept: bool, row_cost: int = 1) -> Design:
        """In the user's own units."""
        return cls(X, Units(intercept, np.zeros(X.shape[1]), np.ones(X.shape[1] + intercept)), row_cost)

    def conditioned(self, centre: bool, least_scale: float = 0.0) -> Design:
        """With every entry within ±2, and the columns centred if an intercept is free to make up for it.

        The scales are powers of two, which divide exactly. The centres are medians: one outlier cannot drag
        them away from the other rows, and a column that is mostly zeros keeps its zeros.
        """
        centres = _medians(self.X) if centre else self.units.centres
        highest, lowest = (dense(end).astype(float).ravel() for end in (self.X.max(0), self.X.min(0)))
        half_reach = np.maximum(highest / 2 - centres / 2, centres / 2 - lowest / 2)
        _, exponents = np.frexp(np.maximum(half_reach, least_scale))
        scales = np.ldexp(1.0, np.clip(exponents, *_EXPONENT_RANGE))
        intercept = self.units.intercept
        return replace(self, units=Units(intercept, centres, np.r_[[1.0] * intercept, scales]))

    @property
    def width(self) -> int:
        return len(self.units.scales)

    def blocks(self) -> Iterator[tuple[slice, Matrix]]:
        is_kept = is_sparse(self.X) or self.X.size <= _KEPT_ENTRIES
        return iter(self._kept_blocks) if is_kept else self._fresh_blocks()

    @cached_property
    def _kept_blocks(self) -> list[tuple[slice, Matrix]]:
        return list(self._fresh_blocks())

    def _fresh_blocks(self) -> Iterator[tuple[slice, Matrix]]:
        count = self.X.shape[0]
        entries = self.row_cost if is_sparse(self.X) else max(self.row_cost, min(self.width, 256))
        height = max(1, _BLOCK_ENTRIES // entries)
        for start in range(0, count, height):
            rows = slice(start, start + height)
            yield rows, self.units.rows(self.X[rows])


def _medians(X: Matrix) -> Array:
    """A middle value of each column, among evenly spread rows."""
    sample = X[:: 1 + X.shape[0] // _SAMPLE_ROWS]
    count = sample.shape[0]
    filled = np.flatnonzero(2 * (sample != 0).sum(axis=0) >= count)
    medians = np.zeros(X.shape[1])
    medians[filled] = np.partition(dense(sample[:, filled]), count // 2, axis=0)[count // 2]
    return medians
