"""The second derivatives of some rows' losses in their scores, and their lift to the entries of W.

Scores are the first axes of every array, and rows the last.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from numeric.support.arrays import Array, Matrix, dense, is_sparse


@dataclass(frozen=True)
class Pairs:
    """One for each pair of scores."""

    values: Array

    @property
    def diagonal(self) -> Array:
        return np.einsum("rri->ri", self.values)

    def times(self, moves: Array) -> Array:
        return np.einsum("rsi,si->ri", self.values, moves)

    def between(self, parts: list[Matrix], members: list[slice]) -> Array:
        total = np.zeros((members[-1].stop,) * 2)
        for first, part in enumerate(parts):
            for second in range(first):
                product = dense(part.T @ (parts[second] * self.values[first, second][:, None]))
                total[members[first], members[second]] = product
        return total + total.T


@dataclass(frozen=True)
class Shares:
    """Of the form wᵣ(δᵣₛ − wₛ/Σw), as for softmax, which takes a number for each score and not for each pair."""

    diagonal: Array  # computed apart, since that difference would cancel
    weights: Array

    def times(self, moves: Array) -> Array:
        lags = moves - moves[self._leaders]  # likewise
        return self.weights * (lags - np.einsum("ri,ri->i", self.weights, lags) / self._totals)

    def between(self, parts: list[Matrix], members: list[slice]) -> Array:
        factors = self.weights / np.sqrt(self._totals)
        if is_sparse(parts[0]):
            from scipy import sparse

            scaled = sparse.hstack(
                [part * each[:, None] for part, each in zip(parts, factors, strict=True)]
            ).T
        else:
            scaled = np.empty((members[-1].stop, factors.shape[1]), factors.dtype)
            for part, each, own in zip(parts, factors, members, strict=True):
                np.multiply(part.T, each, out=scaled[own])
        return -dense(scaled @ scaled.T)

    @cached_property
    def _leaders(self) -> tuple[Array, Array]:
        return self.weights.argmax(axis=0), np.arange(self.weights.shape[1])

    @cached_property
    def _totals(self) -> Array:
        return np.maximum(self.weights.sum(axis=0), np.finfo(self.weights.dtype).tiny)


def lifted(rows: Matrix, curvatures: Pairs | Shares, groups: Array, columns: Array) -> Array:
    """These rows' part of the Hessian, in the entries of W that have these scores and columns, in order."""
    diagonal = curvatures.diagonal
    members = [slice(*each) for each in pairwise(np.searchsorted(groups, np.arange(len(diagonal) + 1)))]
    parts = [rows if len(columns[each]) == rows.shape[1] else rows[:, columns[each]] for each in members]
    if len(parts) == 1:
        return weighted_square(parts[0], diagonal[0])
    total = curvatures.between(parts, members)
    for part, own, weights in zip(parts, members, diagonal, strict=True):
        total[own, own] = weighted_square(part, weights)
    return total


def weighted_square(rows: Matrix, weights: Array) -> Array:
    """Σᵢ weightᵢ φᵢφᵢᵀ. A matrix times its own transpose takes half the work."""
    if rows.shape[1] < 24 or is_sparse(rows) or weights.min(initial=0) < 0:
        return dense(rows.T @ (rows * weights[:, None]))
    halves = rows * np.sqrt(weights)[:, None]
    return halves.T @ halves
