"""The proximal Newton step: the minimum of the quadratic model plus the l1 penalty, with exact zeros."""

from __future__ import annotations

import numpy as np

from numeric._arrays import Array
from numeric.course import soft_threshold
from numeric.solvers.iteration import Objective, Proposal
from numeric.solvers.newton import SINGULAR, balance, is_definite

_SLACK = 1e-10  # a slope within this of its rate is a tie, and the coefficient stays 0
_LEAST_NEWCOMERS = 10


def proximal_step(objective: Objective, point: Array, gradient: Array) -> Proposal:
    """Only the entries that are not 0, and the zeros that most want to move, enter the Hessian."""
    rates = objective.l1_rates
    active = np.flatnonzero((point != 0) | (rates == 0))
    waiting = _violators(point, gradient, rates)
    room = max(_LEAST_NEWCOMERS, len(active))
    working = np.union1d(active, waiting[:room])
    hessian, scales = balance(objective.hessian(point, working))
    if not np.isfinite(hessian).all():
        return Proposal(np.full_like(point, np.nan))
    is_convex = is_definite(hessian + 1e-9 * np.eye(len(working)))
    if not is_convex:
        hessian = hessian - 2 * np.linalg.eigvalsh(hessian)[0] * np.eye(len(working))
    start = point[working] * scales
    target, is_solved = _minimise_model(hessian, gradient[working] / scales, rates[working] / scales, start)
    step = np.zeros_like(point)
    step[working] = np.where(target == 0, -point[working], (target - start) / scales)
    # An unpenalised entry without curvature has run off to where the loss underflows.
    is_held = bool(np.all((np.diag(hessian) > 0) | (rates[working] > 0)))
    return Proposal(step, is_exact=is_solved and is_convex and is_held and len(waiting) <= room)


def _violators(point: Array, gradient: Array, rates: Array) -> Array:
    """The penalised zeros whose slope outweighs their rate, the worst first."""
    excess = np.abs(soft_threshold(-gradient, rates * (1 + _SLACK), 1))
    found = np.flatnonzero((point == 0) & (rates > 0) & (excess > 0))
    return found[np.argsort(-excess[found], kind="stable")]


def _minimise_model(hessian: Array, gradient: Array, rates: Array, start: Array) -> tuple[Array, bool]:
    """An active-set method. With the signs fixed the model is quadratic, so one solve finds its minimum."""
    point, signs = start.copy(), np.sign(start)
    for _ in range(100 + 20 * len(start)):
        face = np.flatnonzero((signs != 0) | (rates == 0))
        slopes = gradient + hessian @ (point - start) + rates * signs
        move = _face_step(hessian[np.ix_(face, face)], slopes[face], rates[face])
        shrinking = (move * signs[face] < 0) & (rates[face] > 0)
        reach = np.where(shrinking, -point[face] / move, np.inf)
        fraction = reach.min(initial=1.0)
        point[face] += fraction * move
        stopped = face[reach <= fraction]
        point[stopped] = signs[stopped] = 0
        if len(stopped):
            continue
        slopes = gradient + hessian @ (point - start)
        entering = _violators(point, slopes, rates)
        if not len(entering):
            return point, True
        signs[entering] = -np.sign(slopes[entering])
    return point, False


def _face_step(hessian: Array, slopes: Array, rates: Array) -> Array:
    """Among dependent columns only the penalty slopes: unless it is level, follow it until an entry is 0."""
    if is_definite(hessian, least_pivot=1e-10):
        return -np.linalg.solve(hessian, slopes)
    curvatures, directions = np.linalg.eigh(hessian)
    along = directions.T @ slopes
    floor = SINGULAR * max(curvatures[-1], 1)
    is_level = (curvatures < 100 * floor) & (np.abs(along) <= _SLACK * (rates @ np.abs(directions)))
    return -directions @ np.where(is_level, 0, along / np.maximum(curvatures, floor))
