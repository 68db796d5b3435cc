"""Coordinates in which a prior can still settle columns that are nearly linear functions of others.

Where a weak prior alone tells such columns apart, its pull is smaller than the rounding error of the data's.
Replacing each of them by what the others leave unexplained takes the data's error out of that direction.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
from scipy import sparse

from numeric._arrays import Array, Matrix, is_sparse
from numeric.dependence import TANGLED, gram_of, relations
from numeric.design import Design
from numeric.objective import Objective
from numeric.penalty import Penalty
from numeric.solvers.iteration import Local
from numeric.solvers.newton import balance
from numeric.units import Units

_GRID = 2.0**-26  # multiples are rounded to this, so that an exact relation leaves exactly 0
_SLICE = 2.0**-20  # few enough bits that products with the multiples, and their sums, are exact
_SLICES = 5


@dataclass(frozen=True)
class Untangled:
    """The smooth part of an objective as a function of u, where its own point is `change @ u`."""

    data: Objective  # with more columns: what each tangled entry of u does to each score
    prior: Objective
    sources: Array  # the entry of u that each entry of the data's point repeats
    changes: tuple[Array, ...] = ()

    @classmethod
    def of(cls, objective: Objective, outside: Array | None = None) -> Untangled:
        """Entries that are `outside` are explained by the rest as far as they can be, and explain none."""
        prior = replace(
            objective,
            design=replace(objective.design, X=objective.design.X[:0]),
            penalty=replace(objective.penalty, l1=0.0),
            outcomes=np.empty(0),
            weights=np.empty(0),
        )
        whole = cls(replace(objective, penalty=Penalty(), spreads=None), prior, np.arange(objective.size))
        outside = np.zeros(objective.size, dtype=bool) if outside is None else outside
        # The second round removes what the rounding of the first one's multiples has left.
        return whole._further(outside)._further(outside)

    @cached_property
    def change(self) -> Array:
        return reduce(np.matmul, self.changes)

    def slopes(self, gradient: Array) -> Array:
        """In u. One change is made at a time, so that slopes which tie leave exactly 0."""
        return reduce(np.matmul, self.changes, gradient)

    @property
    def l1_rates(self) -> Array:
        return self.prior.l1_rates

    def value(self, point: Array) -> float:
        return self.data.value(point[self.sources]) + self.prior.value(self.change @ point)

    def at(self, point: Array, with_hessian: bool = False) -> Local:
        data, prior = self.data.at(point[self.sources]), self.prior.at(self.change @ point)
        gradient = self._gathering @ data.gradient + self.slopes(prior.gradient)
        return Local(point, data.value + prior.value, gradient, self.hessian(point) if with_hessian else None)

    def hessian(self, point: Array, among: Array | None = None) -> Array:
        total = self._gathering @ self.data.hessian(point[self.sources]) @ self._gathering.T
        total += self.change.T @ self.prior.hessian(self.change @ point) @ self.change
        return total if among is None else total[np.ix_(among, among)]

    def gradient_rounding(self, point: Array) -> Array:
        return self._gathering @ self.data.gradient_rounding(point[self.sources])

    def score_change(self, point: Array, step: Array) -> float:
        return self.data.score_change(point[self.sources], step[self.sources])

    @cached_property
    def _gathering(self) -> Matrix:
        return sparse.eye_array(self.prior.size, format="csr")[:, self.sources]

    def _further(self, outside: Array) -> Untangled:
        design, layout = self.data.design, self.data.layout
        (groups, columns), count = layout.entries(), len(layout.free)
        floats = self.data.likelihood.model.is_shift_invariant and count == len(layout.basis)
        coupling = np.eye(count) - floats / count
        gram = coupling[np.ix_(groups, groups)] * gram_of(design)[np.ix_(columns, columns)]
        places = np.zeros(self.prior.size, dtype=int)
        places[self.sources] = columns
        order = np.lexsort([places, outside])  # the intercepts first, and what is already a residual last
        change, tangled = _untangling(self._gathering @ gram @ self._gathering.T, order, outside)

        directions = np.zeros((len(tangled), *layout.free.shape))
        directions[:, layout.free] = change[np.ix_(self.sources, tangled)].T
        if floats:  # what all the classes share changes no probability
            directions = directions - directions[:, :1]
        moved, scores = np.nonzero(directions.any(axis=2))
        sources = np.full((count, design.width + len(moved)), -1)
        sources[groups, columns] = np.where(np.isin(self.sources, tangled), -1, self.sources)
        sources[scores, design.width + np.arange(len(moved))] = tangled[moved]
        widened = _widened(design, directions[moved, scores].T)
        data = replace(self.data, design=widened, layout=replace(layout, free=sources >= 0))
        return Untangled(data, self.prior, sources[sources >= 0], (*self.changes, change))


def _untangling(gram: Array, order: Array, outside: Array) -> tuple[Array, Array]:
    """The change of coordinates, and the entries that it replaces."""
    balanced, scales = balance(gram[np.ix_(order, order)])
    change, tangled = np.eye(len(gram)), []
    for place, multiples in relations(balanced, np.where(outside[order], np.inf, TANGLED)):
        ratios = scales[place] / scales
        grid = np.ldexp(_GRID, np.frexp(ratios)[1])
        change[order, order[place]] -= np.round(multiples * ratios / grid) * grid
        tangled.append(order[place])
    return change, np.array(tangled, dtype=int)


def _widened(design: Design, mixing: Array) -> Design:
    """With the columns Φ @ mixing after its own."""
    units, first = design.units, int(design.units.intercept)
    X = design.X if design.columns is None else design.X[:, design.columns]
    used = np.flatnonzero(mixing[first:].any(axis=1))
    added = _exact_product(X[:, used], units.among(used), mixing[np.r_[:first, first + used]])
    parts = [units.rows(X), added]
    return Design.plain(
        sparse.hstack(parts, "csr") if is_sparse(X) else np.hstack(parts), False, design.row_cost
    )


def _exact_product(X: Matrix, units: Units, mixing: Array) -> Matrix:
    """Φ @ mixing, with no digits lost where terms cancel: Ozaki's splitting, with the centring made exact too."""
    X, first = X.astype(float), int(units.intercept)
    values, grids = (X.data, X.indices) if is_sparse(X) else (X, slice(None))
    centres, factor, total = units.centres, sparse.csr_array(mixing), 0
    for level in range(1, _SLICES + 1):
        grid, piece, centre = units.scales[first:] * _SLICE**level, X.copy(), centres
        if level < _SLICES:
            rounded, centre = _rounded(values, grid[grids]), _rounded(centres, grid)
            (piece.data if is_sparse(X) else piece)[...] = rounded
            values -= rounded
        skipped = first * (level > 1)  # the intercept's column is all in the first slice
        total = total + replace(units, centres=centre).rows(piece)[:, skipped:] @ factor[skipped:]
        centres = centres - centre
    return total


def _rounded(values: Array, grid: Array) -> Array:
    grid = np.maximum(grid, np.finfo(float).tiny)
    return np.round(values / grid) * grid
