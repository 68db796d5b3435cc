"""How far one coefficient can go before the objective, at its least over the others, has risen by a given amount."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numeric.errors import ConvergenceError
from numeric.objective.jeffreys import JeffreysObjective
from numeric.objective.objective import Local, Objective
from numeric.solvers.firth import neighbours
from numeric.solvers.iteration import Method, minimise
from numeric.support.arrays import EPSILON, Array, inverse_root

_MOST_STEPS = 100
_ACCURACY = 1e-6  # of the distance; the step that is this short is still taken, which squares its error
_ENDLESS = 1e8
_CLIFF = 1e-3


@dataclass(frozen=True)
class Profile:
    """Along one coefficient, to one side. A distance of 1 is where the quadratic model has the `rise`."""

    objective: Objective
    method: Method
    best: Local
    reading: Array  # the coefficient is this times the point
    move: Array  # to a distance of 1
    rise: float
    valleys: Sequence[Array] = ()  # the other minima that are nearly as low

    def end(self) -> float:
        """How far the coefficient has moved there. Under Jeffreys' prior, another valley may lead further."""
        end = self._follow(self.best)
        while end is not None and (further := next(self._further(end), None)):
            end = self._follow(further)
        if end is None:
            return math.copysign(math.inf, self.reading @ self.move)
        return float(self.reading @ (end - self.best.point))

    def _follow(self, inner: Local) -> Array | None:
        """The root of the rise is nearly linear in the distance, so Newton's method on it takes a few steps."""
        here, outside = inner, math.inf
        distance = 1.0 if inner is self.best else self._distance(inner.point)
        for _ in range(_MOST_STEPS):
            last, tangent = self._distance(here.point), self._tangent(here)
            if (found := self._least(here.point + (distance - last) * tangent)) is None:
                distance = (last + distance) / 2
                continue
            here, tangent = found, self._tangent(found)
            height, slope = max(here.value - self.best.value, 0.0), float(here.gradient @ tangent)
            step = 2 * (math.sqrt(self.rise * height) - height) / slope if slope > 0 and height else math.inf
            if abs(step) <= _ACCURACY * distance or abs(height - self.rise) <= 8 * EPSILON * abs(here.value):
                return here.point + step * tangent
            inner, outside = (here, outside) if height < self.rise else (inner, distance)
            if (inside := self._distance(inner.point)) > _ENDLESS:
                return None
            farthest = min(outside, (3 if self.objective.is_convex else 1.5) * distance)
            if inside < distance + step < farthest:
                distance += step
            elif outside - inside > _CLIFF * distance:
                distance = min((inside + outside) / 2, farthest)
            else:  # the point outside was in a higher valley
                distance, outside = outside, math.inf
            here = here if self.objective.is_convex else inner
        raise ConvergenceError(
            "the profile of the likelihood could not be followed to the end of an interval"
        )

    def _further(self, end: Array) -> Iterator[Local]:
        """Points that are at least as far as this end, and still lower."""
        if not isinstance(self.objective, JeffreysObjective):
            return
        starts = [*self.valleys, 2 * end, 2 * end - self.best.point, self.best.point]
        with suppress(np.linalg.LinAlgError):
            if (information := self.objective.at(end).hessian) is not None:
                held = inverse_root(self._others.T @ information @ self._others) @ self._others.T
                for root in (held, inverse_root(information)):
                    starts += neighbours(self.objective, end, root)
        for start in starts:
            found = self._least(start + max(self._distance(end) - self._distance(start), 0.0) * self.move)
            if found and found.value - self.best.value < (1 - _CLIFF) * self.rise:
                yield found

    def _least(self, start: Array) -> Local | None:
        """With the coefficient as it is at the start."""
        held = _Held(self.objective, start, self._others)
        found = minimise(held, self.method, np.zeros(len(start) - 1), _MOST_STEPS, with_hessian=True)
        return self.objective.at(held.point_of(found.point)) if found.converged else None

    def _tangent(self, here: Local) -> Array:
        """The way on along the valley, for each unit of distance: by a Hessian if there is one, or else straight on."""
        way = (
            here.point - self.best.point
            if here.hessian is None
            else np.linalg.solve(here.hessian, self.reading)
        )
        return way * (self.reading @ self.move) / (self.reading @ way)

    def _distance(self, point: Array) -> float:
        return float(self.reading @ (point - self.best.point) / (self.reading @ self.move))

    @cached_property
    def _others(self) -> Array:
        return np.linalg.qr(self.reading[:, None], mode="complete")[0][:, 1:]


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
