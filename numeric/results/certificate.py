"""Checking a fit's optimality in mpmath, from the derived formulas and without the solver's kernels."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from numeric.degeneracy.ties import Untangled
from numeric.errors import ConvergenceError
from numeric.objective.layout import Layout
from numeric.objective.objective import Local, Objective
from numeric.objective.precise import LARGEST_PRECISE_HESSIAN, context_of, derivatives, precise_step
from numeric.objective.problem import Problem
from numeric.results.state import (
    Record,
    coefficients_of,
)
from numeric.solvers.iteration import COARSE
from numeric.solvers.newton import conjugate_gradient_step
from numeric.solvers.preconditioners import LARGEST_HESSIAN
from numeric.solvers.proximal import SLACK
from numeric.support import progress
from numeric.support.arrays import Array, balance

_PRECISE_HESSIAN = 2e6  # multiplications
_COEFFICIENT_ERROR = 1e-6
_LARGE_ERROR = 1e-3  # of a coefficient, or of the scores that it moves, in a fit of a large table
_NEGLIGIBLE = 1e-3  # a coefficient that moves no score by this much is judged as if it did
_TIE = 1e-9

# (slopes, which entries may move) → the step, the objective's fall, and the gradient's change
_Newton = Callable[[Array, Array], tuple[Array, float, Array]]


@dataclass(frozen=True, repr=False)
class Certificate:
    """From `fit.certify()`. It is true if the fit is at the optimum, and `reason` says how nearly."""

    holds: bool
    error: float  # the largest relative error in a coefficient
    gap: float  # how far the objective is above its minimum, relative to it
    reason: str

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        return f"<Certificate: {self.reason}>"


def certify(problem: Problem, fit: Record) -> Certificate:
    """A small gradient proves nothing, so it is judged by the Newton step that it calls for."""
    coefficients, objective = np.atleast_2d(coefficients_of(fit)), problem.objective(fit.state.penalty)
    size, units = coefficients.size, objective.design.units
    is_small = size <= LARGEST_PRECISE_HESSIAN and objective.row_count * size**2 <= _PRECISE_HESSIAN
    is_small &= not objective.penalty.is_jeffreys  # whose own Hessian is only known in floats
    context = context_of(objective)
    with progress.Task("Certifying"), np.errstate(all="ignore"):
        try:
            gradient, hessian, rates = derivatives(objective, coefficients, is_small, context)
        except ZeroDivisionError:
            return Certificate(False, math.nan, math.nan, "the formula has no value at these coefficients")
        damping = _tie_damping(objective, coefficients, rates.astype(float))
        newton: _Newton = (
            partial(precise_step, context, hessian + np.diag(damping.ravel()))
            if is_small
            else partial(_rough_step, objective, coefficients, damping)
        )
        try:
            step, gain = _step(newton, coefficients, gradient, rates, problem.reference)
        except ValueError:
            return Certificate(
                False, math.nan, math.nan, "not a minimum: the objective curves downwards here"
            )
        except ConvergenceError as cause:
            return Certificate(False, math.nan, math.nan, f"it could not be checked: {cause}")
    floors = np.ones(coefficients.shape) / units.scales
    floors[:, : int(units.intercept)] += np.abs(coefficients[:, int(units.intercept) :] * units.centres).sum()
    error = float(np.max(np.abs(step) / np.maximum(np.abs(coefficients), _NEGLIGIBLE * floors)))
    gap = abs(gain) / max(abs(fit.loss), 1e-300)
    is_near = gap <= COARSE.bounded and np.all(
        np.abs(step) <= _LARGE_ERROR * np.maximum(np.abs(coefficients), floors)
    )
    holds = error <= _COEFFICIENT_ERROR or bool(problem.is_large and is_near)
    figures = f"the worst coefficient is off by about {error:.1g} of its size, and the objective by {gap:.1g}"
    verdict = "optimal" if objective.is_convex else "a local minimum, of a loss that may have others"
    return Certificate(holds, error, gap, f"{verdict if holds else 'not optimal'}: {figures}")


def _tie_damping(objective: Objective, coefficients: Array, rates: Array) -> Array:
    """A plain lasso on dependent columns has many optima, and the last bits of X tilt the floor between them.

    This curvature keeps a slope that is within a tie of its rate from calling for a step along that floor.
    """
    sizes = np.maximum(np.abs(coefficients), 1 / objective.design.units.scales)
    return (not objective.penalty.is_curved) * SLACK * rates / (_COEFFICIENT_ERROR * sizes)


def _step(
    newton: _Newton, coefficients: Array, gradient: Array, rates: Array, reference: int | None
) -> tuple[Array, float]:
    """The Newton step, and the fall in the objective that it promises.

    A zero under the l1 penalty moves only if its slope outweighs its rate once the others have moved. Before
    that, their rounding errors alone can make it do so.
    """
    can_move = (np.arange(len(coefficients)) != reference)[:, None]
    signs = np.sign(coefficients)
    is_free = can_move & ((signs != 0) | (rates == 0))
    step, gain, change = newton(gradient + rates * signs, is_free)
    if (entering := can_move & ~is_free & (np.abs(gradient + change) > rates * (1 + _TIE))).any():
        signs[entering] = -np.sign((gradient + change)[entering])
        step, gain, _ = newton(gradient + rates * signs, is_free | entering)
    return step, gain


def _rough_step(
    objective: Objective, coefficients: Array, damping: Array, slopes: Array, is_free: Array
) -> tuple[Array, float, Array]:
    """With the Hessian in double precision, which is enough for a yardstick once tied columns are untangled."""
    units, first = objective.design.units, int(objective.design.units.intercept)
    face = replace(objective, layout=Layout(np.eye(len(coefficients)), is_free))
    point, gradient = units.from_original(coefficients), units.sums(slopes[:, 0], slopes[:, first:])[is_free]
    step = _newton_step(face, point[is_free], gradient, (damping / units.scales / units.scales)[is_free])
    change = np.zeros(point.shape)
    if objective.penalty.l1:
        times, _ = replace(objective, layout=Layout.unconstrained(*point.shape)).hessian_operator(
            point.ravel()
        )
        change = times(face.layout.expand(step).ravel()).reshape(point.shape) * units.scales
        change[:, first:] += change[:, :1] * units.centres
    return face.coefficients(step), -float(step @ gradient) / 2, change


def _newton_step(face: Objective, point: Array, gradient: Array, damping: Array) -> Array:
    untangled = Untangled.of(face, point) if face.penalty.is_curved else None
    seen = untangled or face
    if untangled:
        if not untangled.is_fine_enough:
            raise ConvergenceError("the dependent columns are in too large units")
        point, gradient = untangled.coordinates(point), untangled.slopes(gradient)
    gradient = gradient.astype(float)
    if len(gradient) > LARGEST_HESSIAN:
        step, is_exact, *_ = conjugate_gradient_step(seen, Local(point, 0.0, gradient), loosest=1e-8)
        if not is_exact:
            raise ConvergenceError("conjugate gradients did not find Newton's step")
    else:
        balanced, scales = balance(seen.hessian(point) + np.diag(damping))
        balanced += 1e-13 * np.eye(len(gradient))
        np.linalg.cholesky(balanced)
        step = -np.linalg.solve(balanced, gradient / scales) / scales
    return untangled.change @ step if untangled else step
