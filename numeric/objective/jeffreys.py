"""The logistic loss under Jeffreys' prior, which is the one penalty that depends on the rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from numeric.objective.objective import Local, Objective
from numeric.objective.penalty import Penalty
from numeric.support import course
from numeric.support.arrays import Array, Matrix, inverse_root

_NUDGE = 1e-5  # the most that a difference quotient moves a score


class JeffreysObjective(Objective):
    """The Hessian in its `Local` is that of the data alone: Fisher's information. Only products are the whole one's."""

    @np.errstate(all="ignore")
    def at(self, point: Array, with_hessian: bool = False) -> Local:
        _, value, gradient, information = self.data.at(point, with_hessian=True)
        assert information is not None
        try:
            root = inverse_root(information)
        except np.linalg.LinAlgError:
            return Local(point, math.inf, gradient * math.nan)
        for place, rows, scores in self.scored_blocks(point):
            gradient += (
                course.jeffreys_slope()(scores[0], _variances(rows, root)) * self.weights[place]
            ) @ rows
        log_determinant = 2 * (np.log(self.design.units.scales) - np.log(root.diagonal())).sum()
        return Local(point, value + course.jeffreys_penalty(log_determinant), gradient, information)

    @cached_property
    def data(self) -> Objective:
        rows = self.likelihood, self.design, self.outcomes, self.weights
        return Objective(*rows, Penalty(), self.layout, offsets=self.offsets)

    def variances(self, point: Array, root: Array) -> Iterator[tuple[Array, Array]]:
        """By block, the scores and their variances, given the `inverse_root` of the information."""
        return ((scores[0], _variances(rows, root)) for _, rows, scores in self.scored_blocks(point))

    def value(self, point: Array) -> float:
        return self.at(point).value

    def penalty_value(self, point: Array) -> float:
        return self.value(point) - self.data.value(point)

    def hessian(self, point: Array, among: Array | None = None) -> Array:
        times, _ = self.hessian_operator(point)
        whole = np.array([times(unit) for unit in np.eye(self.size)])
        chosen = slice(None) if among is None else among
        return ((whole + whole.T) / 2)[chosen][:, chosen]

    def hessian_operator(self, point: Array) -> tuple[Callable[[Array], Array], Array]:
        """By differences of the gradient, which only steer the steps. The gradient itself says where they end."""
        here = self.at(point)

        def times(vector: Array) -> Array:
            nudge = _NUDGE / (self.reach(vector)[0] or 1)
            return (self.at(point + nudge * vector).gradient - here.gradient) / nudge

        return times, here.gradient * math.nan if here.hessian is None else here.hessian.diagonal()


def _variances(rows: Matrix, root: Array) -> Array:
    whitened = rows @ root.T
    return np.einsum("ij,ij->i", whitened, whitened)
