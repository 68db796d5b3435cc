"""Columns that are nearly linear functions of others, and coordinates in which a prior can still settle them.

Where a weak prior alone tells such columns apart, its pull is smaller than the rounding error of the data's.
Replacing each of them by what the others leave unexplained takes the data's error out of that direction.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from numeric._arrays import Array, dense
from numeric.design import Design
from numeric.objective import Objective
from numeric.penalty import Penalty
from numeric.solvers.iteration import Local
from numeric.solvers.newton import balance

_TANGLED = 1e-7
_GRID = 2.0**-26  # multiples are rounded to this, so that an exact relation leaves exactly 0


def relations(gram: Array, tolerance: float) -> Iterator[tuple[int, Array]]:
    """Each column that earlier ones explain but for a share `tolerance`, with its multiple of every column.

    The Gram matrix has a unit diagonal.
    """
    kept: list[int] = []
    inverse_factor = np.zeros_like(gram)  # of the Cholesky factor of the columns that are kept
    for column in range(len(gram)):
        inverse = inverse_factor[: len(kept), : len(kept)]
        projection = inverse @ gram[kept, column]
        multiples = np.zeros(len(gram))
        multiples[kept] = projection @ inverse
        unexplained = gram[column, column] - projection @ projection
        if unexplained > tolerance * (1 + multiples @ multiples):
            inverse_factor[len(kept), : len(kept) + 1] = np.r_[-multiples[kept], 1] / np.sqrt(unexplained)
            kept.append(column)
        else:
            yield column, multiples


@dataclass(frozen=True)
class Untangled:
    """An objective with a smooth penalty, as a function of u, where its own point is `change @ u`."""

    data: Objective
    prior: Objective
    change: Array

    @classmethod
    def of(cls, objective: Objective) -> Untangled | None:
        """None if no columns are tangled, or if a score lacks one that the others might be mixed with."""
        design = objective.design
        if (objective.layout.free != objective.layout.free[:, :1]).any():
            return None
        gram, scales = balance(np.asarray(sum(dense(rows.T @ rows) for _, rows in design.blocks())))
        mixing = np.eye(design.width)
        for column, multiples in relations(gram, _TANGLED):
            mixing[:, column] -= np.round(multiples * scales[column] / scales / _GRID) * _GRID
        if np.count_nonzero(mixing) == design.width:
            return None
        rows = design.units.rows(design.X.astype(np.longdouble)) @ sparse.csr_array(mixing)
        mixed = Design.plain(rows.astype(float), intercept=False, row_cost=design.row_cost)
        free = objective.layout.free.ravel()
        return cls(
            data=replace(objective, design=mixed, penalty=Penalty()),
            prior=replace(
                objective, design=replace(design, X=design.X[:0]), outcomes=np.empty(0), weights=np.empty(0)
            ),
            change=np.kron(np.eye(len(objective.layout.free)), mixing)[np.ix_(free, free)],
        )

    @property
    def l1_rates(self) -> Array:
        return self.data.l1_rates

    def value(self, point: Array) -> float:
        return self.data.value(point) + self.prior.value(self.change @ point)

    def at(self, point: Array, with_hessian: bool = False) -> Local:
        data, prior = self.data.at(point), self.prior.at(self.change @ point)
        gradient = data.gradient + prior.gradient @ self.change
        return Local(point, data.value + prior.value, gradient, self.hessian(point) if with_hessian else None)

    def hessian(self, point: Array, among: Array | None = None) -> Array:
        change = self.change if among is None else self.change[:, among]
        return self.data.hessian(point, among) + change.T @ self.prior.hessian(self.change @ point) @ change

    def gradient_rounding(self, point: Array) -> Array:
        return self.data.gradient_rounding(point)

    def score_change(self, point: Array, step: Array) -> float:
        return self.data.score_change(point, step)
