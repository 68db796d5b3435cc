"""Newton's step: with the Hessian itself, or with conjugate gradients where it would be too large."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

import numpy as np

from numeric.objective.objective import Local
from numeric.solvers.iteration import Objective, Proposal, Solution, relative_length
from numeric.support.arrays import SINGULAR, Array, balance, inverse_root, is_definite

_WELL_CONDITIONED = 1e5
_EVEN = 1e-7
ACCURACY = 5e-7
COSTLY_HESSIAN = 1500  # coefficients; beyond this, products with the Hessian are cheaper than the matrix
_MOST_PRODUCTS = 5000


class MatrixFree(Protocol):
    def hessian_operator(self, point: Array) -> tuple[Callable[[Array], Array], Array]: ...


def newton_step(objective: Objective, here: Local) -> Proposal:
    point, _, gradient, hessian = here
    hessian = objective.hessian(point) if hessian is None else hessian
    balanced, scales = balance(hessian)
    if is_definite(balanced):
        return Proposal(-np.linalg.solve(balanced, gradient / scales) / scales, hessian=hessian)
    if not np.isfinite(balanced).all():
        return Proposal(np.full_like(point, np.nan))
    return Proposal(_shifted_step(balanced, gradient / scales) / scales, is_exact=False)


def convex_step(objective: Objective, here: Local) -> Proposal:
    """Newton's step for a few coefficients and a convex loss, where one inverse shows that nothing is amiss."""
    if (hessian := here.hessian) is None:
        return newton_step(objective, here)
    try:
        inverse = np.linalg.inv(hessian)
    except np.linalg.LinAlgError:
        return newton_step(objective, here)
    inflations = (inverse.diagonal() * hessian.diagonal()).tolist()
    if 0.5 < min(inflations) <= sum(inflations) < _WELL_CONDITIONED and _is_even(hessian):
        return Proposal(-(inverse @ here.gradient), True, hessian, is_well_conditioned=True)
    return newton_step(objective, here)


def conjugate_gradient_step(objective: MatrixFree, here: Local, loosest: float = 0.03) -> Proposal:
    """For a strictly convex objective. The system is solved more closely as the steps get shorter."""
    times, diagonal = objective.hessian_operator(here.point)
    return _conjugate_gradients(times, lambda residual: residual / diagonal, here, loosest)


def corrected_step(objective: MatrixFree, here: Local) -> Proposal:
    """Where the Hessian that comes with the gradient is only near the true one, which may not be definite."""
    if here.hessian is None or not is_definite(balance(here.hessian)[0]):
        return Proposal(np.full_like(here.point, np.nan))
    root, (times, _) = inverse_root(here.hessian), objective.hessian_operator(here.point)
    step, is_exact, *_ = _conjugate_gradients(
        times, lambda residual: root @ residual @ root, here, 0.03, 1e-4
    )
    return Proposal(step if step.any() else -(root @ here.gradient @ root), is_exact, here.hessian)


def _conjugate_gradients(
    times: Callable[[Array], Array],
    solve: Callable[[Array], Array],
    here: Local,
    loosest: float,
    tightest: float = 1e-8,
) -> Proposal:
    step, residual = np.zeros_like(here.point), -here.gradient
    direction = solve(residual)
    energy = first_energy = residual @ direction
    for _ in range(_MOST_PRODUCTS):
        tolerance = np.clip(relative_length(step, here.point), tightest, loosest)
        if energy <= tolerance**2 * first_energy:
            return Proposal(step)
        product = times(direction)
        distance = energy / (direction @ product)
        if not 0 < distance < np.inf:
            break
        step, residual = step + distance * direction, residual - distance * product
        previous, energy = energy, residual @ (solved := solve(residual))
        direction = solved + energy / previous * direction
    return Proposal(step, is_exact=False)


def is_accurate(objective: Objective, solution: Solution) -> bool:
    """Whether rounding in the gradient, magnified by the inverse Hessian, leaves six digits of the point."""
    if solution.hessian is None or solution.is_well_conditioned:
        return True
    balanced, scales = balance(solution.hessian)
    inverse = np.linalg.inv(balanced)
    magnification = np.abs(inverse).max(initial=0)
    if magnification < _WELL_CONDITIONED and _is_even(solution.hessian):
        return True
    errors = np.linalg.norm(inverse * (objective.gradient_rounding(solution.point) / scales), axis=1) / scales
    return bool(magnification < 1 / SINGULAR and relative_length(errors, solution.point) < ACCURACY)


def _is_even(hessian: Array) -> bool:
    """A tiny curvature may be what is left where large terms cancel, and its slope then has their rounding."""
    diagonal = hessian.diagonal().tolist()
    return min(diagonal, default=1) > _EVEN * max(diagonal, default=1)


def _shifted_step(balanced: Array, gradient: Array) -> Array:
    """Levenberg's shift makes the Hessian positive definite, so that the step leads downhill."""
    curvatures, directions = np.linalg.eigh(balanced)
    slopes = directions.T @ gradient
    distances = -slopes / (curvatures + max(-2 * curvatures[0], 0) + 100 * SINGULAR)
    if curvatures[0] < -1e-6 and abs(distances[0]) < 0.1:
        distances[0] = np.copysign(0.1, distances[0])  # on a ridge, the gradient shows no way down
    return directions @ distances
