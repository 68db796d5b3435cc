"""Lifts the loss of one row, in its scores, to the loss of a table, in the coefficients.

With scores z = Wφ, the chain rule gives the gradient Σᵢ ℓ′(zᵢ) φᵢ and the Hessian Σᵢ ℓ″(zᵢ) φᵢφᵢᵀ.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from numeric._arrays import EPSILON, Array, Matrix, dense
from numeric.design import Design
from numeric.likelihood import Likelihood
from numeric.penalty import Penalty


@dataclass(frozen=True)
class Layout:
    """Which coefficient matrices W, with a row for each score, a solver may try: W = basis @ V.

    A solver's point is the `free` entries of V; the others are 0. The basis has orthonormal columns.
    """

    basis: Array
    free: Array

    @classmethod
    def unconstrained(cls, count: int, width: int) -> Layout:
        return cls(np.eye(count), np.ones((count, width), dtype=bool))

    @property
    def size(self) -> int:
        return int(self.free.sum())

    def expand(self, point: Array) -> Array:
        reduced = np.zeros(self.free.shape)
        reduced[self.free] = point
        return self.basis @ reduced

    def reduce(self, matrix: Array) -> Array:
        """The transpose of `expand`."""
        return (self.basis.T @ matrix)[self.free]


@dataclass(frozen=True)
class Objective:
    """Σᵢ weightᵢ · lossᵢ + penalty. Derivatives leave out the penalty's term in |w|, which is `l1_rates`."""

    likelihood: Likelihood
    design: Design
    outcomes: Array
    weights: Array
    penalty: Penalty
    layout: Layout
    spreads: Array | None = None  # if given, the penalty acts on each slope times its column's spread

    @property
    def size(self) -> int:
        return self.layout.size

    @cached_property
    def penalty_scales(self) -> Array:
        """For each covered column, how many of the solver's units make one of the penalty's."""
        scales = self.design.units.scales.copy()
        if self.spreads is not None:
            scales[int(self.design.units.intercept) :] /= self.spreads
        return scales[self.covered]

    def coefficients(self, point: Array) -> Array:
        """The coefficients in the user's units, with a row for each score."""
        return self.design.units.to_original(self.layout.expand(point))

    @property
    def row_count(self) -> int:
        return len(self.outcomes)

    def estimated_from(self, rows: Array) -> Objective:
        """The objective in which these rows, with larger weights, stand for all of them."""
        design = replace(self.design, X=self.design.X[rows])
        weights = self.weights[rows] * (self.row_count / len(rows))
        return replace(self, design=design, outcomes=self.outcomes[rows], weights=weights)

    def apart_from_decay(self) -> tuple[Objective, Array]:
        """The objective without its Gaussian prior, and that prior's deviation for each entry of a point."""
        deviations = np.full(self.layout.free.shape, np.inf)
        if self.penalty.l2:
            deviations[:, self.covered] = self.penalty.deviation * self.penalty_scales
        return replace(self, penalty=replace(self.penalty, l2=0.0)), deviations[self.layout.free]

    def value(self, point: Array) -> float:
        total = sum(losses.sum() for _, losses in self._weighted(self.likelihood.loss, point))
        return float(total) + self.penalty.value(self._penalised(point))

    def gradient(self, point: Array) -> Array:
        total = self._of_penalty(self.penalty.slope, point, order=1)
        for rows, slopes in self._weighted(self.likelihood.slope, point):
            total += slopes @ rows
        return self.layout.reduce(total)

    def hessian(self, point: Array, among: Array | None = None) -> Array:
        """The second derivatives in all the entries of the point, or in those listed in `among`."""
        basis = self.layout.basis
        groups, columns = (each if among is None else each[among] for each in np.nonzero(self.layout.free))
        members = [np.flatnonzero(groups == group) for group in range(basis.shape[1])]
        total = np.zeros((len(columns), len(columns)))
        for rows, curvatures in self._weighted(self.likelihood.curvature, point):
            reduced = self._in_basis(curvatures)
            parts = [rows if len(each) == rows.shape[1] else rows[:, columns[each]] for each in members]
            for first, second in combinations_with_replacement(range(len(members)), 2):
                product = parts[first].T @ (parts[second] * reduced[first, second][:, None])
                total[np.ix_(members[first], members[second])] += dense(product)
        total = np.triu(total) + np.triu(total, 1).T
        if not self.penalty.is_absent:
            prior = self._of_penalty(self.penalty.curvature, point, order=2)
            left, right = np.nonzero(columns[:, None] == columns)
            terms = basis[:, groups[left]] * prior[:, columns[left]] * basis[:, groups[right]]
            total[left, right] += terms.sum(axis=0)
        return total

    def hessian_operator(self, point: Array) -> tuple[Callable[[Array], Array], Array]:
        """The product of the Hessian with a vector, and its diagonal, without forming the matrix."""
        basis = self.layout.basis
        prior = self._of_penalty(self.penalty.curvature, point, order=2)
        curvatures, diagonal = [], (basis**2).T @ prior
        for rows, curvature in self._weighted(self.likelihood.curvature, point):
            curvatures.append(curvature)
            diagonal += np.einsum("aai->ai", self._in_basis(curvature)) @ (rows * rows)

        def times(vector: Array) -> Array:
            direction = self.layout.expand(vector)
            total = prior * direction
            for (_, rows), curvature in zip(self.design.blocks(), curvatures, strict=True):
                total += np.einsum("rsi,si->ri", curvature, direction @ rows.T) @ rows
            return self.layout.reduce(total)

        return times, diagonal[self.layout.free]

    def gradient_rounding(self, point: Array) -> Array:
        """The likely size of the rounding error in each entry of the gradient."""
        total = np.zeros(self.layout.free.shape)
        unit = self.weights.max()  # squares of very large or very small weights would leave the range
        for rows, slopes in self._weighted(self.likelihood.slope, point):
            total += ((self.layout.basis**2).T @ (slopes / unit) ** 2) @ (rows * rows)
        return EPSILON * unit * np.sqrt(total[self.layout.free])

    def score_change(self, point: Array, step: Array) -> float:
        """The most that a step changes any score, relative to that score or to 1."""
        before, change = self.layout.expand(point), self.layout.expand(step)
        ratios = (
            change @ rows.T / np.maximum(np.abs(before @ rows.T), 1) for _, rows in self.design.blocks()
        )
        return max(float(np.abs(each).max()) for each in ratios)

    @cached_property
    def l1_rates(self) -> Array:
        """The factor of each entry's absolute value in the objective."""
        rates = np.zeros(self.layout.free.shape)
        rates[:, self.covered] = self.penalty.l1 / self.penalty_scales
        return rates[self.layout.free]

    @property
    def covered(self) -> slice:
        """The columns that the penalty applies to. Centring leaves their coefficients as they are."""
        return slice(int(self.design.units.intercept and not self.penalty.covers_intercept), None)

    def _weighted(
        self, kernel: Callable[[Array, Array], Array], point: Array
    ) -> Iterator[tuple[Matrix, Array]]:
        coefficients = self.layout.expand(point)
        for place, rows in self.design.blocks():
            yield rows, kernel(coefficients @ rows.T, self.outcomes[place]) * self.weights[place]

    def _in_basis(self, curvatures: Array) -> Array:
        basis = self.layout.basis
        return curvatures if len(basis) == 1 else basis.T @ np.tensordot(basis.T, curvatures, axes=1)

    def _penalised(self, point: Array) -> Array:
        return self.layout.expand(point)[:, self.covered] / self.penalty_scales

    def _of_penalty(self, derivative: Callable[[Array], Array], point: Array, order: int) -> Array:
        total = np.zeros((self.likelihood.count, self.design.width))
        inverse_scales = 1 / self.penalty_scales
        if self.penalty.l2 or self.penalty.model:
            total[:, self.covered] = derivative(self._penalised(point)) * inverse_scales**order
        return total
