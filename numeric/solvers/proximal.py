"""The proximal Newton step: the minimum of the quadratic model plus the l1 penalty, with exact zeros."""

from __future__ import annotations

import numpy as np

from numeric.objective.objective import Local
from numeric.solvers.iteration import Objective, Proposal
from numeric.support import course
from numeric.support.arrays import EPSILON, SINGULAR, Array, balance, is_definite

SLACK = 1e-10  # a slope within this of its rate is a tie, and the coefficient stays 0
_ROUNDING = 4 * EPSILON
_LEAST_NEWCOMERS = 10
_LEAST_PIVOT = 1e-10
_FEW_KINKS = 4
_MOST_GUESSES = 15


def proximal_step(objective: Objective, here: Local) -> Proposal:
    """Only the entries that are not 0, and the zeros that most want to move, enter the Hessian."""
    point, gradient, rates = here.point, here.gradient, objective.l1_rates
    active = np.flatnonzero((point != 0) | (rates == 0))
    waiting = worst_violators(point, gradient, rates)
    room = max(_LEAST_NEWCOMERS, len(active))
    working = np.union1d(active, waiting[:room])
    step = np.zeros_like(point)
    model = QuadraticModel(objective.hessian(point, working))
    step[working], is_exact = model.step(point[working], gradient[working], rates[working])
    return Proposal(step, is_exact=is_exact and len(waiting) <= room)


class QuadraticModel:
    """A Hessian, rescaled to a unit diagonal and made convex."""

    def __init__(self, hessian: Array) -> None:
        self.hessian, self.scales = balance(hessian)
        self.is_finite = bool(np.isfinite(self.hessian).all())
        self.is_strict = self.is_finite and is_definite(self.hessian, _LEAST_PIVOT)
        identity = np.eye(len(hessian))
        self.is_convex = self.is_strict or is_definite(self.hessian + 1e-9 * identity)
        if self.is_finite and not self.is_convex:
            self.hessian -= 2 * np.linalg.eigvalsh(self.hessian)[0] * identity

    def step(self, point: Array, gradient: Array, rates: Array) -> tuple[Array, bool]:
        """Towards the model's minimum under the l1 penalty, and whether it gets there."""
        if not self.is_finite:
            return np.full_like(point, np.nan), False
        start = point * self.scales
        problem = (self.hessian, gradient / self.scales, rates / self.scales, start)
        target, is_solved = (self.is_strict and _guess_signs(*problem)) or _follow_faces(*problem)
        # An unpenalised entry without curvature has run off to where the loss underflows.
        is_held = bool(np.all((self.hessian.diagonal() > 0) | (rates > 0)))
        return np.where(
            target == 0, -point, (target - start) / self.scales
        ), is_solved and self.is_convex and is_held

    def learn(self, step: Array, gradient_change: Array) -> None:
        """BFGS's update."""
        step, change = step * self.scales, gradient_change / self.scales
        expected = self.hessian @ step
        if self.is_strict and 0 < step @ expected < 10 * (step @ change) < 100 * (step @ expected):
            self.hessian += np.outer(change, change / (step @ change)) - np.outer(
                expected, expected / (step @ expected)
            )


def violators(point: Array, gradient: Array, rates: Array) -> Array:
    """The penalised zeros whose slope outweighs their rate."""
    return ((point == 0) & (rates > 0) & (np.abs(gradient) > rates * (1 + SLACK))).nonzero()[0]


def worst_violators(point: Array, gradient: Array, rates: Array) -> Array:
    """The same, from the one that a gradient step would move furthest for its rate."""
    found = violators(point, gradient, rates)
    moves = np.abs(course.soft_threshold(-gradient[found] / rates[found], 1, 1)) if len(found) else found
    return found[np.argsort(-moves, kind="stable")]


def _guess_signs(hessian: Array, gradient: Array, rates: Array, start: Array) -> tuple[Array, bool] | None:
    """Solve with the signs fixed, and correct all the wrong ones at once. That is quick, but can go in circles."""
    signs = np.sign(start)
    entering, slopes = violators(start, gradient, rates), gradient
    for _ in range(_MOST_GUESSES):
        signs[entering] = -np.sign(slopes[entering])
        is_free = (signs != 0) | (rates == 0)
        point = start * is_free
        slopes = gradient + hessian @ (point - start) + rates * signs
        free = is_free.nonzero()[0]
        point[free] -= np.linalg.solve(hessian.take(free, axis=0).take(free, axis=1), slopes[free])
        slopes = gradient + hessian @ (point - start)
        entering, is_wrong = violators(point, slopes, rates), (point * signs < 0) & (rates > 0)
        if not (len(entering) or is_wrong.any()):
            return point, True
        signs[is_wrong] = 0
    return None


def _follow_faces(hessian: Array, gradient: Array, rates: Array, start: Array) -> tuple[Array, bool]:
    """An active-set method. With the signs fixed the model is quadratic, so one solve finds its minimum."""
    point, signs = start.copy(), np.sign(start)
    for _ in range(100 + 20 * len(start)):
        face = np.flatnonzero((signs != 0) | (rates == 0))
        slopes = gradient + hessian @ (point - start) + rates * signs
        # Ties that rounding breaks would send the signs round in circles.
        rounding = _ROUNDING * (np.abs(gradient) + np.abs(point - start).sum()).max(initial=0)
        move = _face_step(hessian[np.ix_(face, face)], slopes[face], SLACK * rates[face] + rounding)
        shrinking = (move * signs[face] < 0) & (rates[face] > 0)
        reach = np.where(shrinking, -point[face] / move, np.inf)
        fraction = reach.min(initial=1.0)
        if np.count_nonzero(reach < 1) > _FEW_KINKS:
            fraction = _past_kinks(hessian[np.ix_(face, face)], slopes[face], move, reach)
        point[face] += fraction * move
        stopped = face[reach <= fraction]
        point[stopped] = signs[stopped] = 0
        if len(stopped):
            continue
        slopes = gradient + hessian @ (point - start)
        entering = violators(point, slopes, rates + rounding * (rates > 0))
        if not len(entering):
            return point, True
        signs[entering] = -np.sign(slopes[entering])
    return point, False


def _past_kinks(hessian: Array, slopes: Array, move: Array, reach: Array) -> float:
    """The best of several kinks to go as far as, if the entries that reach 0 on the way stay there."""
    kinks = np.sort(reach[reach < 1])
    fractions = kinks[np.geomspace(1, len(kinks), 8).astype(int) - 1]
    moves = np.minimum(fractions[:, None], reach) * move
    return float(fractions[np.argmin(moves @ slopes + np.sum(moves @ hessian * moves, axis=1) / 2)])


def _face_step(hessian: Array, slopes: Array, ties: Array) -> Array:
    """Among dependent columns only the penalty slopes: unless it is level, follow it until an entry is 0."""
    if is_definite(hessian, _LEAST_PIVOT):
        return -np.linalg.solve(hessian, slopes)
    curvatures, directions = np.linalg.eigh(hessian)
    along = directions.T @ slopes
    floor = SINGULAR * max(curvatures[-1], 1)
    is_level = (curvatures < 100 * floor) & (np.abs(along) <= ties @ np.abs(directions))
    return -directions @ np.where(is_level, 0, along / np.maximum(curvatures, floor))
