"""Checking a fit's optimality in mpmath, from the derived formulas and without the solver's kernels."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from mpmath import MPContext

from numeric import progress
from numeric._arrays import Array, Matrix, is_sparse
from numeric.layout import Layout
from numeric.objective import Objective
from numeric.problem import Problem
from numeric.solvers.iteration import COARSE, Local
from numeric.solvers.lasso import SLACK
from numeric.solvers.newton import balance, conjugate_gradient_step
from numeric.solvers.preconditioners import LARGEST_HESSIAN

if TYPE_CHECKING:
    from numeric.result import Fit

_DIGITS = 60
_MOST_EXTRA_DIGITS = 1000
_PRECISE_HESSIAN = 2e6  # multiplications
_LARGEST_PRECISE_HESSIAN = 50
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


def certify(problem: Problem, fit: Fit) -> Certificate:
    """A small gradient proves nothing, so it is judged by the Newton step that it calls for."""
    from derive.kernels.precise import own_context

    coefficients, objective = np.atleast_2d(fit._coefficients), problem.objective(fit._penalty)
    size, units = coefficients.size, objective.design.units
    is_small = size <= _LARGEST_PRECISE_HESSIAN and objective.row_count * size**2 <= _PRECISE_HESSIAN
    context = own_context(_DIGITS)
    with progress.Task("Certifying"), np.errstate(all="ignore"):
        try:
            gradient, hessian = _of_data(problem, _precise(coefficients, context), is_small, context)
        except ZeroDivisionError:
            return Certificate(False, math.nan, math.nan, "the formula has no value at these coefficients")
        gradient, curvatures, rates = _with_penalty(
            objective, _precise(coefficients, context), gradient, context
        )
        damping = _tie_damping(objective, coefficients, rates.astype(float))
        newton: _Newton = (
            partial(_precise_step, context, hessian + np.diag((curvatures + damping).ravel()))
            if is_small
            else partial(_rough_step, objective, coefficients, damping)
        )
        try:
            step, gain = _step(newton, coefficients, gradient, rates, problem.reference)
        except ValueError:
            return Certificate(
                False, math.nan, math.nan, "not a minimum: the objective curves downwards here"
            )
    floors = np.ones(coefficients.shape) / units.scales
    floors[:, : int(units.intercept)] += np.abs(coefficients[:, int(units.intercept) :] * units.centres).sum()
    error = float(np.max(np.abs(step) / np.maximum(np.abs(coefficients), _NEGLIGIBLE * floors)))
    gap = abs(gain) / max(abs(fit.loss), 1e-300)
    is_near = gap <= COARSE.bounded and np.all(
        np.abs(step) <= _LARGE_ERROR * np.maximum(np.abs(coefficients), floors)
    )
    holds = error <= _COEFFICIENT_ERROR or bool(problem.is_large and is_near)
    figures = f"the worst coefficient is off by about {error:.1g} of its size, and the objective by {gap:.1g}"
    return Certificate(holds, error, gap, f"{'optimal' if holds else 'not optimal'}: {figures}")


def _precise(values: Array, context: MPContext) -> Array:
    return np.frompyfunc(context.mpf, 1, 1)(values.astype(float))


def _of_data(
    problem: Problem, coefficients: Array, with_hessian: bool, context: MPContext
) -> tuple[Array, Array]:
    """The chain rule, a row at a time. The Hessian is in the flattened coefficients."""
    likelihood, (count, width) = problem.likelihood, coefficients.shape
    slope = likelihood.model._in_mpmath(1, likelihood.constants, context)
    curvature = with_hessian and likelihood.model._in_mpmath(2, likelihood.constants, context)
    gradient = np.zeros((count, width), dtype=object)
    hessian = np.zeros((count * width * with_hessian,) * 2, dtype=object)
    rows = _rows(problem.features.matrix, problem.intercept, context)
    for (columns, row), outcome, weight in zip(rows, problem.outcomes, problem.weights, strict=True):
        scores = [context.fdot(each[columns], row) for each in coefficients]
        outcome, weight = int(outcome) if outcome.is_integer() else context.mpf(outcome), context.mpf(weight)
        # The formulas are as the book writes them, with differences such as 1 − p that cancel in a tail.
        with context.extradps(int(min(max(map(abs, scores)) ** 2 / 4, _MOST_EXTRA_DIGITS))):
            slopes = [weight * slope(scores, outcome, place) for place in range(count)]
            if curvature:
                second = [[curvature(scores, outcome, r, s) for s in range(count)] for r in range(count)]
        gradient[:, columns] += np.outer(slopes, row)
        if curvature:
            places = (width * np.arange(count)[:, None] + columns).ravel()
            hessian[np.ix_(places, places)] += np.kron(second, np.outer(row * weight, row))
        progress.pulse()
    return gradient, hessian


def _rows(X: Matrix, intercept: bool, context: MPContext) -> Iterator[tuple[Array, Array]]:
    """The places and the values of each row's entries that are not 0, the intercept's among them."""
    for row in range(X.shape[0]):
        if is_sparse(X):
            entries = slice(*X.indptr[row : row + 2])
            columns, values = X.indices[entries], X.data[entries]
        else:
            values = X[row, columns := np.flatnonzero(X[row])]
        if intercept:
            columns, values = np.r_[0, columns + 1], np.r_[1, values]
        yield columns, _precise(values, context)


def _with_penalty(
    objective: Objective, coefficients: Array, gradient: Array, context: MPContext
) -> tuple[Array, Array, Array]:
    """The gradient with the smooth priors', their curvatures, and the factor of each |w|."""
    from derive.kernels.precise import in_mpmath

    penalty, spreads = objective.penalty, np.zeros(coefficients.shape[1])
    spreads[objective.covered] = objective.design.units.scales[objective.covered] / objective.penalty_scales
    spreads, curvatures = _precise(spreads, context), 0 * coefficients
    for kernels, constants in penalty.smooth_priors:
        first, second = (
            np.vectorize(in_mpmath(each.expression, kernels.arguments, constants, context), otypes=[object])
            for each in (kernels.gradient, kernels.hessian)
        )
        gradient = gradient + first(coefficients * spreads) * spreads
        curvatures = curvatures + second(coefficients * spreads) * spreads**2
    return gradient, curvatures, spreads * penalty.l1


def _tie_damping(objective: Objective, coefficients: Array, rates: Array) -> Array:
    """A plain lasso on dependent columns has many optima, and the last bits of X tilt the floor between them.

    This curvature keeps a slope that is within a tie of its rate from calling for a step along that floor.
    """
    sizes = np.maximum(np.abs(coefficients), 1 / objective.design.units.scales)
    return (not objective.penalty.smooth_priors) * SLACK * rates / (_COEFFICIENT_ERROR * sizes)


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


def _precise_step(
    context: MPContext, hessian: Array, slopes: Array, is_free: Array
) -> tuple[Array, float, Array]:
    step, free = 0 * slopes, is_free.ravel()
    if free.any():
        scales = np.array([context.sqrt(abs(each)) or 1 for each in hessian.diagonal()[free]])
        balanced = context.matrix((hessian[np.ix_(free, free)] / np.outer(scales, scales)).tolist())
        balanced += context.eye(len(scales)) * context.mpf(10) ** (
            15 - _DIGITS
        )  # for a direction that is level
        step[is_free] = (
            -np.array(list(context.cholesky_solve(balanced, list(slopes[is_free] / scales)))) / scales
        )
    return step.astype(float), -float(np.sum(step * slopes)) / 2, (hessian @ step.ravel()).reshape(step.shape)


def _rough_step(
    objective: Objective, coefficients: Array, damping: Array, slopes: Array, is_free: Array
) -> tuple[Array, float, Array]:
    """With the Hessian in double precision, which is enough for a yardstick."""
    units, first = objective.design.units, int(objective.design.units.intercept)
    gradient = units.sums(slopes[:, 0], slopes[:, first:]).astype(float)[is_free]
    face = replace(objective, layout=Layout(np.eye(len(coefficients)), is_free))
    point = units.from_original(coefficients)
    if len(gradient) > LARGEST_HESSIAN:
        step = conjugate_gradient_step(face, Local(point[is_free], 0.0, gradient)).step
    else:
        added = np.diag((damping / units.scales / units.scales)[is_free])
        balanced, scales = balance(face.hessian(point[is_free]) + added)
        balanced += 1e-13 * np.eye(len(gradient))
        np.linalg.cholesky(balanced)
        step = -np.linalg.solve(balanced, gradient / scales) / scales
    change = np.zeros(point.shape)
    if objective.penalty.l1:
        times, _ = replace(objective, layout=Layout.unconstrained(*point.shape)).hessian_operator(
            point.ravel()
        )
        change = times(face.layout.expand(step).ravel()).reshape(point.shape) * units.scales
        change[:, first:] += change[:, :1] * units.centres
    return face.coefficients(step), -float(step @ gradient) / 2, change
