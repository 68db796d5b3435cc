"""Centres and scales for the columns of X, in which the arithmetic stays accurate."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from numeric.support.arrays import Array, Matrix, dense, is_sparse

_SAMPLE_ROWS = 1001
_SORTED_ROWS = 256  # enough for a rough median, and numpy sorts so few much faster
_LOWEST_EXPONENT, _HIGHEST_EXPONENT = -1000, 1023
_FAR = 64.0  # a centre this many scales from 0 would cost digits if it were not taken from each entry


@dataclass(frozen=True)
class Units:
    """A column of Φ is (x − centre) / scale. The maps act on the last axis, with the intercept first."""

    intercept: bool
    centres: Array
    scales: Array  # for each column of Φ, so 1 for the intercept

    @classmethod
    def plain(cls, width: int, intercept: bool) -> Units:
        """The user's own."""
        return cls(intercept, np.zeros(width), np.ones(width + intercept))

    @classmethod
    def fitted(cls, X: Matrix, intercept: bool, centre: bool, least_scale: float = 0.0) -> Units:
        """With every entry within ±2, and the columns centred if an intercept is free to make up for it.

        The scales are powers of two, which divide exactly. The centres are medians: one outlier cannot drag
        them away from the other rows, and a column that is mostly zeros keeps its zeros.
        """
        if 0 < X.shape[0] < _SORTED_ROWS and not is_sparse(X):  # one sort then gives all three
            lowest, middle, highest = np.sort(X.T)[:, [0, len(X) // 2, -1]].T.astype(float)
            centres = middle if centre else np.zeros(X.shape[1])
        else:
            centres = _medians(some_rows(X, _SORTED_ROWS)) if centre else np.zeros(X.shape[1])
            highest, lowest = (dense(end).astype(float).ravel() for end in (X.max(0), X.min(0)))
        half_reach = np.maximum(highest / 2 - centres / 2, centres / 2 - lowest / 2)
        exponents = np.frexp(np.maximum(half_reach, least_scale * (half_reach > 0)))[1]
        scales = np.ones(len(centres) + intercept)
        scales[int(intercept) :] = np.ldexp(
            1.0, np.maximum(np.minimum(exponents, _HIGHEST_EXPONENT), _LOWEST_EXPONENT)
        )
        return cls(intercept, centres, scales)

    @property
    def is_mild(self) -> bool:
        """Whether converting the coefficients is as accurate as converting the rows."""
        scales = self.scales[int(self.intercept) :]
        return bool(np.all((np.abs(self.centres) <= _FAR * scales) & (np.abs(np.log2(scales)) < 200)))

    @property
    def suit_single_precision(self) -> bool:
        """Whether X can be rounded to it before it is converted."""
        scales = self.scales[int(self.intercept) :]
        return bool(np.all((np.abs(self.centres) <= 2 * scales) & (np.abs(np.log2(scales)) < 30)))

    def among(self, columns: Array) -> Units:
        """For these columns of X."""
        first = int(self.intercept)
        return Units(
            self.intercept, self.centres[columns], np.r_[self.scales[:first], self.scales[first + columns]]
        )

    def to_original(self, coefficients: Array) -> Array:
        original = coefficients / self.scales
        if self.intercept:
            original[..., 0] -= original[..., 1:] @ self.centres
        return original

    def from_original(self, original: Array) -> Array:
        coefficients = original * self.scales
        if self.intercept:
            coefficients[..., 0] += original[..., 1:] @ self.centres
        return coefficients

    def sums(self, of_weights: Array, of_columns: Array) -> Array:
        """Weighted sums of the columns of Φ, from the sums of the weights and those of the columns of X."""
        totals = of_weights[:, None]
        centred = of_columns - totals * self.centres
        return (np.hstack([totals, centred]) if self.intercept else centred) / self.scales

    def rows(self, X: Matrix, out: Array | None = None) -> Matrix:
        """The rows of Φ for these rows of X. Sparse rows stay sparse."""
        if is_sparse(X):
            return self._sparse_rows(X)
        rows = np.empty((len(X), len(self.scales)), np.promote_types(X.dtype, float)) if out is None else out
        rows[:, : int(self.intercept)] = 1
        np.subtract(X, self.centres, out=rows[:, int(self.intercept) :])
        rows *= (1 / self.scales).astype(rows.dtype)
        return rows

    def rough_rows(self) -> Callable[[Array, Array], object]:
        """Like `rows`, into single precision. Where it loses little, X is rounded first, which is quicker."""
        if not self.suit_single_precision:
            return self.rows
        first = int(self.intercept)
        centres, factors = (
            each.astype(np.float32) for each in (np.r_[[0] * first, self.centres], 1 / self.scales)
        )

        def convert(X: Array, out: Array) -> None:
            out[:, :first], out[:, first:] = 1, X
            out -= centres
            out *= factors

        return convert

    def _sparse_rows(self, X: Matrix) -> Matrix:
        from scipy import sparse

        ones = sparse.csr_array(np.ones((X.shape[0], 1)))
        centred = X - ones @ sparse.csr_array(self.centres[None, :])
        rows = sparse.hstack([ones, centred], format="csr") if self.intercept else centred
        rows.data /= self.scales[rows.indices]
        return rows


def some_rows(X: Matrix, most: int = _SAMPLE_ROWS) -> Matrix:
    """Evenly spread."""
    return X[:: 1 + X.shape[0] // most]


def telling_rows(X: Matrix) -> Matrix:
    """Some rows, or all if a column does not vary in those. In a wide sparse table that is the rule."""
    some = some_rows(X)
    if is_sparse(X) and X.shape[1] > _SAMPLE_ROWS:
        return some
    return X if (dense(some.max(0)) == dense(some.min(0))).any() else some


def _medians(X: Matrix) -> Array:
    """A middle value of each column; 0 for one that is mostly zeros."""
    count = X.shape[0]
    if not is_sparse(X):
        return np.sort(X, axis=0)[count // 2].astype(float)
    filled = np.flatnonzero(2 * np.bincount(X.indices, minlength=X.shape[1]) >= count)
    medians = np.zeros(X.shape[1])
    medians[filled] = _medians(X[:, filled].toarray())
    return medians
