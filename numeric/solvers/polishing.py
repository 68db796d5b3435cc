"""Newton's method in mpmath, where floating point cannot finish a small fit."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from numeric.objective.objective import Objective
from numeric.objective.precise import (
    LARGEST_PRECISE_HESSIAN,
    as_precise,
    context_of,
    derivatives,
    precise_step,
)
from numeric.solvers.iteration import Solution, relative_length
from numeric.solvers.newton import ACCURACY
from numeric.support.arrays import Array, dense

if TYPE_CHECKING:
    from mpmath import MPContext

_POLISHED_HESSIAN = 3e5  # multiplications
_MOST_STEPS = 60
_FAR = 0.25  # of a score's size; its curvature is no guide beyond that


def polish(objective: Objective, near: Solution) -> Solution | None:
    """The last resort of a small convex fit in which rounding hides the pull of a weak prior.

    That happens where a softmax model all but rules out some classes: their chances are lost beside the others'.
    """
    design, shape = objective.design, (objective.likelihood.count, objective.design.width)
    if shape[0] * shape[1] > LARGEST_PRECISE_HESSIAN:
        return None
    offsets = () if objective.offsets is None else objective.offsets
    keys = np.column_stack([dense(design.X), objective.outcomes, *offsets])
    _, rows, places = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    if len(rows) * (shape[0] * shape[1]) ** 2 > _POLISHED_HESSIAN:
        return None
    merged = objective.on_rows(
        replace(design, X=design.X[rows]), rows, np.bincount(places.ravel(), objective.weights)
    )
    point, is_free = near.point, np.abs(objective.layout.basis) @ objective.layout.free > 0
    context = context_of(objective)
    for _ in range(_MOST_STEPS):
        gradient, hessian, _ = derivatives(merged, objective.coefficients(point), True, context)
        step = objective.point_of(precise_step(context, hessian, gradient, is_free)[0])
        point = point + step * min(1, _FAR / max(merged.score_change(point, step), _FAR))
        if not objective.can_be_scored(point):
            return None
        if relative_length(step, point) < ACCURACY / 100:
            return Solution(
                point, [*near.history, objective.value(point)], True, *_factored(objective, hessian, context)
            )
    return None


def _factored(objective: Objective, hessian: Array, context: MPContext) -> tuple[Array, Array]:
    """The Hessian in coordinates where it is diagonal, so that floats can hold it; and the change from those."""
    to_user = as_precise(
        np.array([objective.coefficients(each).ravel() for each in np.eye(objective.size)]), context
    )
    lower = context.cholesky(context.matrix((to_user @ hessian @ to_user.T).tolist()), tol=0)
    pivots = [lower[place, place] for place in range(objective.size)]
    change = context.inverse(lower * context.diag([1 / each for each in pivots])).T
    return np.diag(np.array(pivots, dtype=float) ** 2), np.array(change.tolist(), dtype=float)
