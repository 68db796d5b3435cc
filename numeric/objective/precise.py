"""An objective's gradient and Newton's step in mpmath, from the derived formulas and without the kernels."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from numeric.objective.objective import Objective
from numeric.support import course, models, progress
from numeric.support.arrays import Array, Matrix, is_sparse

if TYPE_CHECKING:
    from mpmath import MPContext

_DIGITS = 60
LARGEST_PRECISE_HESSIAN = 50
_MOST_EXTRA_DIGITS = 1000


def context_of(objective: Objective) -> MPContext:
    """With enough digits to see the prior beside the data, whatever the units of the columns."""

    from derive.kernels.precise import own_context

    deviations = objective.prior.deviations / objective.prior.scales
    widest = max(deviations[np.isfinite(deviations)], default=1)
    sizes = 2 * (math.log10(objective.design.units.scales.max()) + math.log10(widest))
    return own_context(_DIGITS + 10 * max(round(sizes / 10), 0))


def derivatives(
    objective: Objective, coefficients: Array, with_hessian: bool, context: MPContext
) -> tuple[Array, Array, Array]:
    """In the user's units: the smooth part's gradient, perhaps its Hessian, and the factor of each |w|."""
    exact = as_precise(coefficients, context)
    if objective.penalty.is_jeffreys:
        gradient, information = _of_data(objective, exact, True, context)
        return gradient + _of_jeffreys(objective, exact, information, context), information, 0 * exact[0]
    gradient, hessian = _of_data(objective, exact, with_hessian, context)
    gradient, curvatures, rates = _with_penalty(objective, exact, gradient, context)
    return gradient, hessian + np.diag(curvatures.ravel()) if with_hessian else hessian, rates


def as_precise(values: Array, context: MPContext) -> Array:
    return np.frompyfunc(context.mpf, 1, 1)(values.astype(float))


def _of_data(
    objective: Objective, coefficients: Array, with_hessian: bool, context: MPContext
) -> tuple[Array, Array]:
    """The chain rule, a row at a time. The Hessian is in the flattened coefficients."""
    from derive.blackboard.model import row_derivative

    likelihood, (count, width) = objective.likelihood, coefficients.shape
    slope = row_derivative(likelihood.model, 1, likelihood.constants, context)
    curvature = with_hessian and row_derivative(likelihood.model, 2, likelihood.constants, context)
    gradient = np.zeros((count, width), dtype=object)
    hessian = np.zeros((count * width * with_hessian,) * 2, dtype=object)
    for columns, row, scores, outcome, weight in _scored_rows(objective, coefficients, context):
        # The formulas are as the book writes them, with differences such as 1 − p that cancel in a tail.
        with context.extradps(int(min(max(map(abs, scores)) ** 2 / 4, _MOST_EXTRA_DIGITS))):
            slopes = [weight * slope(scores, outcome, place) for place in range(count)]
            if curvature:
                second = [[curvature(scores, outcome, r, s) for s in range(count)] for r in range(count)]
        gradient[:, columns] += np.outer(slopes, row)
        if curvature:
            places = (width * np.arange(count)[:, None] + columns).ravel()
            hessian[np.ix_(places, places)] += np.kron(second, np.outer(row * weight, row))
    return gradient, hessian


def _of_jeffreys(objective: Objective, coefficients: Array, information: Array, context: MPContext) -> Array:
    """The gradient of the penalty."""
    scales = np.array([context.sqrt(each) for each in information.diagonal()])
    scales = np.outer(scales, scales)
    inverse = np.array(context.inverse(context.matrix((information / scales).tolist())).tolist()) / scales
    gradient, slope = 0 * coefficients, course.jeffreys_slope(context)
    for columns, row, (score,), _, weight in _scored_rows(objective, coefficients, context):
        variance = context.fdot(row, [context.fdot(each, row) for each in inverse[np.ix_(columns, columns)]])
        gradient[0, columns] += row * (weight * slope(score, variance))
    return gradient


def _scored_rows(
    objective: Objective, coefficients: Array, context: MPContext
) -> Iterator[tuple[Array, Array, list[Any], Any, Any]]:
    """Each row as `_rows` gives it, with its scores, its outcome and its weight."""
    for place, (columns, row) in enumerate(
        _rows(objective.design.X, objective.design.units.intercept, context)
    ):
        scores = [context.fdot(each[columns], row) for each in coefficients]
        if objective.offsets is not None:
            scores = list(scores + as_precise(objective.offsets[:, place], context))
        outcome, weight = objective.outcomes[place], context.mpf(objective.weights[place])
        yield columns, row, scores, int(outcome) if outcome.is_integer() else context.mpf(outcome), weight
        progress.pulse()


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
        yield columns, as_precise(values, context)


def _with_penalty(
    objective: Objective, coefficients: Array, gradient: Array, context: MPContext
) -> tuple[Array, Array, Array]:
    """The gradient with the smooth priors', their curvatures, and the factor of each |w|."""
    from derive.kernels.precise import in_mpmath

    penalty, prior = objective.penalty, objective.prior
    spreads, covered = objective.design.units.scales / prior.scales, np.zeros(coefficients.shape[1])
    covered[prior.covered] = 1
    # Each is a function of (coefficient − centre) · factor.
    parts = [(penalty.own_kernels, penalty.constants, 0 * covered, spreads * covered)]
    if penalty.has_gaussian:
        factors = objective.design.units.scales / prior.deviations
        parts.append(
            (models.MAP.prior_kernels, {"lambda": 1}, prior.means / objective.design.units.scales, factors)
        )
    curvatures = 0 * coefficients
    for kernels, constants, centres, factors in parts:
        if kernels:
            first, second = (
                np.vectorize(
                    in_mpmath(each.expression, kernels.arguments, constants, context), otypes=[object]
                )
                for each in (kernels.gradient, kernels.hessian)
            )
            factors = as_precise(factors, context)
            argument = (coefficients - as_precise(centres, context)) * factors
            gradient, curvatures = (
                gradient + first(argument) * factors,
                curvatures + second(argument) * factors**2,
            )
    return gradient, curvatures, as_precise(spreads * covered, context) * penalty.l1


def precise_step(
    context: MPContext, hessian: Array, slopes: Array, is_free: Array
) -> tuple[Array, float, Array]:
    step, free = 0 * slopes, is_free.ravel()
    if free.any():
        scales = np.array([context.sqrt(abs(each)) or 1 for each in hessian.diagonal()[free]])
        balanced = context.matrix((hessian[np.ix_(free, free)] / np.outer(scales, scales)).tolist())
        # For a direction that is level.
        balanced += context.eye(len(scales)) * context.mpf(10) ** (15 - context.dps)
        step[is_free] = (
            -np.array(list(context.cholesky_solve(balanced, list(slopes[is_free] / scales)))) / scales
        )
    return step.astype(float), -float(np.sum(step * slopes)) / 2, (hessian @ step.ravel()).reshape(step.shape)
