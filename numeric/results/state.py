"""The one record of a fit, and what follows from it. `Fit` adds the methods that users call."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from numeric.errors import NoHessianError, Remedy
from numeric.inputs.arrays import check_same_order, read_labels, read_places, read_vector, read_weights
from numeric.inputs.coding import Coding, Features, Variable
from numeric.inputs.features import read_matching
from numeric.objective.likelihood import Likelihood
from numeric.objective.penalty import Penalty
from numeric.objective.problem import Problem
from numeric.results.curvature import Curvature
from numeric.solvers.newton import COSTLY_HESSIAN
from numeric.support.arrays import Array, Data, Frozen, Matrix, read_only


@dataclass(eq=False, repr=False, kw_only=True)
class FitState:
    """What a fit knows besides the numbers that it shows. It is the package's own, and may change in any release."""

    likelihood: Likelihood
    penalty: Penalty
    has_intercept: bool
    has_names: bool
    reference: int | None
    total_weight: float
    coding: Coding | None = None  # if some of the features stand for the levels of a column
    spreads: Array | None = None  # the columns' deviations, if the penalty was on standardised ones
    curvature: Curvature | None = None  # this and the errors are filled in when they are first asked for
    errors: Array | None = None
    is_loaded: bool = False  # from JSON, which may hold the errors but not the Hessian
    problem: Problem | None = None  # the data, unless the fit has been saved or pickled
    find_curvature: Callable[[Problem, Record], Curvature | None] | None = None  # it may take a solver


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Record(Frozen):
    intercept: Any  # a float, or an array with one for each score; 0 if none was fitted
    coef: Array  # (features,), or (scores, features)
    features: tuple[str, ...]
    classes: Array | None  # sorted; None if the outcome is a count or a measurement
    loss: float  # the objective, penalty included
    log_likelihood: float
    history: Array  # the objective at the start and after each step
    converged: bool  # false only for a descent that stopped short
    state: FitState


def coefficients_of(fit: Record) -> Array:
    """Laid out like the standard errors."""
    intercepts = np.asarray(fit.intercept)[..., None]
    return np.concatenate([intercepts, fit.coef], axis=-1) if fit.state.has_intercept else fit.coef


def variables_of(fit: Record) -> tuple[Variable, ...]:
    """The columns that a table must have."""
    return fit.state.coding.variables if fit.state.coding else tuple(map(Variable, fit.features))


def matrix_of(fit: Record, X: Data) -> Matrix:
    return read_matching(X, fit.features, fit.state.has_names, fit.state.coding)


def scores_of(fit: Record, X: Data) -> Array:
    # The order of a sum depends on the layout in memory, which a saved fit does not keep.
    return matrix_of(fit, X) @ np.ascontiguousarray(fit.coef).T + fit.intercept


def class_losses(fit: Record, X: Data) -> Array:
    if fit.classes is None:
        raise ValueError("this model's outcome is not a class: use predict(X) for its mean")
    return fit.state.likelihood.class_losses(np.atleast_2d(scores_of(fit, X).T))


def why_no_errors(fit: Record) -> NoHessianError | None:
    state = fit.state
    if state.errors is not None:
        return None
    if state.penalty.l1:
        return NoHessianError("an l1 penalty has a kink, so the Hessian does not describe its uncertainty")
    if not fit.converged:
        return NoHessianError("the descent stopped short of the optimum")
    if state.is_loaded:
        return NoHessianError("they were not saved with the fit")
    if state.curvature and not state.curvature.is_reliable:
        return NoHessianError("rounding would decide them, on dependent columns in such large units")
    size = np.atleast_2d(coefficients_of(fit))[fit.coef.ndim - 1 :].size  # one class adds nothing
    if state.curvature or (state.problem and (size <= COSTLY_HESSIAN or state.penalty.is_absent)):
        return None
    return NoHessianError("the solver never formed the Hessian", remedy=Remedy.NEWTON)


def curvature_of(fit: Record) -> Curvature:
    state = fit.state
    if state.is_loaded:
        raise ValueError("a loaded fit has no posterior, since its Hessian is not saved: fit the data again")
    if not state.curvature and state.problem and state.find_curvature and not why_no_errors(fit):
        state.curvature = state.find_curvature(state.problem, fit)
    if not (state.curvature and state.curvature.is_reliable):
        raise ValueError(f"this fit has no standard errors or posterior: {why_no_errors(fit)}")
    return state.curvature


def errors_of(fit: Record) -> Array:
    if fit.state.errors is None:
        if fit.state.is_loaded:
            raise ValueError(f"this fit has no standard errors: {why_no_errors(fit)}")
        errors = np.hypot.reduce(np.abs(curvature_of(fit).original_modes))
        fit.state.errors = errors.reshape(coefficients_of(fit).shape)
    return read_only(fit.state.errors)


def pose_again(fit: Record, X: Data, y: Data, weights: Data) -> Problem:
    """The problem of an existing fit, on these rows."""
    check_same_order(X, y=y, weights=weights)
    matrix, state = matrix_of(fit, X), fit.state
    count, row_weights = matrix.shape[0], read_weights(weights, matrix.shape[0])
    present = row_weights > 0
    if fit.classes is None:
        outcomes = read_vector(y, "y", count)[present]
    else:
        labels = read_labels(y, count)[present]
        outcomes = state.likelihood.class_outcomes[read_places(labels, len(labels), fit.classes)]
    features = Features(matrix if present.all() else matrix[present], fit.features)
    rows = features, outcomes, row_weights[present]
    return Problem(state.likelihood, *rows, fit.classes, state.has_intercept, state.reference, state.spreads)
