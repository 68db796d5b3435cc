"""An objective's gradient and Newton's step in mpmath, from the derived formulas and without the kernels."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from numeric.objective.objective import Objective
from numeric.support import progress
from numeric.support.arrays import Array, Matrix, is_sparse

if TYPE_CHECKING:
    from mpmath import MPContext

_DIGITS = 60
LARGEST_PRECISE_HESSIAN = 50
_MOST_EXTRA_DIGITS = 1000


def context_of(objective: Objective) -> MPContext:
    """With enough digits to see the prior beside the data, whatever the units of the columns."""

    from derive.kernels.precise import own_context

    sizes = 2 * math.log10(objective.design.units.scales.max()) - math.log10(objective.penalty.l2 or 1)
    return own_context(_DIGITS + 10 * max(round(sizes / 10), 0))


def derivatives(
    objective: Objective, coefficients: Array, with_hessian: bool, context: MPContext
) -> tuple[Array, Array, Array]:
    """In the user's units: the smooth part's gradient, perhaps its Hessian, and the factor of each |w|."""
    exact = as_precise(coefficients, context)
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
    rows = _rows(objective.design.X, objective.design.units.intercept, context)
    for (columns, row), outcome, weight in zip(rows, objective.outcomes, objective.weights, strict=True):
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
        yield columns, as_precise(values, context)


def _with_penalty(
    objective: Objective, coefficients: Array, gradient: Array, context: MPContext
) -> tuple[Array, Array, Array]:
    """The gradient with the smooth priors', their curvatures, and the factor of each |w|."""
    from derive.kernels.precise import in_mpmath

    penalty, spreads = objective.penalty, np.zeros(coefficients.shape[1])
    spreads[objective.covered] = objective.design.units.scales[objective.covered] / objective.penalty_scales
    spreads, curvatures = as_precise(spreads, context), 0 * coefficients
    for kernels, constants in penalty.smooth_priors:
        first, second = (
            np.vectorize(in_mpmath(each.expression, kernels.arguments, constants, context), otypes=[object])
            for each in (kernels.gradient, kernels.hessian)
        )
        gradient = gradient + first(coefficients * spreads) * spreads
        curvatures = curvatures + second(coefficients * spreads) * spreads**2
    return gradient, curvatures, spreads * penalty.l1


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
