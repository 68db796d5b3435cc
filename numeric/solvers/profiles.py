"""How far one coefficient can go before the objective, at its least over the others, has risen by a given amount."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from numeric.errors import ConvergenceError
from numeric.objective.objective import Local, Objective
from numeric.solvers.iteration import Method, minimise
from numeric.support.arrays import EPSILON, Array

_MOST_STEPS = 100
_ACCURACY = 1e-6  # of the distance; the step that is this short is still taken, which squares its error
_ENDLESS = 1e8  # standard errors


def profile_end(
    objective: Objective, method: Method, best: Local, reading: Array, move: Array, rise: float
) -> float:
    """The distance from the optimum, in the coefficient `reading @ point`.

    `move` leads to where the quadratic model has that `rise`. The root of the true rise is nearly linear in the
    distance, so Newton's method on it takes a few steps. Bisection catches those that go astray.
    """
    others = np.linalg.qr(reading[:, None], mode="complete")[0][:, 1:]
    unit = float(reading @ move)
    inside, outside, distance = 0.0, math.inf, 1.0
    point, last, tangent = best.point, 0.0, move
    for _ in range(_MOST_STEPS):
        held = _Held(objective, point + (distance - last) * tangent, others)
        found = minimise(held, method, np.zeros(others.shape[1]), _MOST_STEPS, with_hessian=True)
        if not found.converged:
            distance = (last + distance) / 2
            continue
        here = objective.at(held.point_of(found.point))
        point, last, tangent = here.point, distance, (here.point - best.point) / distance
        height, slope = max(here.value - best.value, 0.0), float(here.gradient @ tangent)
        inside, outside = (distance, outside) if height < rise else (inside, distance)
        step = 2 * (math.sqrt(rise * height) - height) / slope if slope > 0 and height else math.inf
        if abs(step) <= _ACCURACY * distance or abs(height - rise) <= 8 * EPSILON * abs(best.value):
            return (distance + step) * unit
        if distance > _ENDLESS and height < rise:
            return math.inf * unit
        is_safe = inside < distance + step < min(outside, 3 * distance)
        distance = distance + step if is_safe else min((inside + outside) / 2, 3 * distance)
    raise ConvergenceError("the profile of the likelihood could not be followed to the end of an interval")


@dataclass(frozen=True)
class _Held:
    """An objective in the directions that leave one coefficient as it is."""

    objective: Objective
    base: Array
    directions: Array

    def point_of(self, moves: Array) -> Array:
        return self.base + self.directions @ moves

    @property
    def l1_rates(self) -> Array:
        return np.zeros(self.directions.shape[1])

    def at(self, point: Array, with_hessian: bool = False) -> Local:
        _, value, gradient, hessian = self.objective.at(self.point_of(point), with_hessian)
        return Local(
            point, value, gradient @ self.directions, None if hessian is None else self._within(hessian)
        )

    def hessian(self, point: Array, among: Array | None = None) -> Array:
        return self._within(self.objective.hessian(self.point_of(point)))

    def hessian_operator(self, point: Array) -> tuple[Callable[[Array], Array], Array]:
        times, diagonal = self.objective.hessian_operator(self.point_of(point))
        return lambda vector: times(self.directions @ vector) @ self.directions, diagonal @ self.directions**2

    def gradient_rounding(self, point: Array) -> Array:
        return self.objective.gradient_rounding(self.point_of(point)) @ np.abs(self.directions)

    def score_change(self, point: Array, step: Array) -> float:
        return self.objective.score_change(self.point_of(point), self.directions @ step)

    def _within(self, hessian: Array) -> Array:
        return self.directions.T @ hessian @ self.directions
