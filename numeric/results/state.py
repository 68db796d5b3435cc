"""The one record of a fit, and what follows from it. `Fit` adds the methods that users call."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numeric.errors import NoHessianError, Remedy
from numeric.inputs.arrays import check_same_order, read_places, read_vector
from numeric.inputs.coding import INTERCEPT, Coding, Features, Variable
from numeric.inputs.features import read_matching
from numeric.inputs.frames import named_columns
from numeric.inputs.rows import read_rows
from numeric.objective.likelihood import Likelihood
from numeric.objective.objective import Objective
from numeric.objective.outcomes import read_outcomes
from numeric.objective.penalty import Penalty
from numeric.objective.problem import Problem, offsets_of, on_rows
from numeric.results.curvature import Curvature
from numeric.solvers.newton import COSTLY_HESSIAN
from numeric.support.arrays import Array, Data, Frozen, Matrix, read_only
from numeric.support.wording import shown


@dataclass(eq=False, repr=False, kw_only=True)
class FitState:
    """What a fit knows besides the numbers that it shows. It is the package's own, and may change in any release."""

    likelihood: Likelihood
    penalty: Penalty
    has_intercept: bool
    has_names: bool
    reference: int | None
    total_weight: float
    coding: Coding | None = None  # if some of the features stand for levels, or for products
    offset_names: tuple[str, ...] | None = None  # None without an offset; empty unless it came from a table
    class_weights: Array | None = None
    trials: float | None = None  # how many there are in all the rows
    log_orders: float = 0.0  # what the orders in which the successes may come add to the log-likelihood
    spreads: Array | None = None  # the columns' deviations, if the penalty was on standardised ones
    curvature: Curvature | None = None  # this and the next four are filled in when they are first asked for
    errors: Array | None = None
    modes: Array | None = None  # for one score: the curvature's, in the user's units
    saturated: float | None = None  # the highest log-likelihood that any scores could give
    digests: dict[str, Any] | None = None  # of the data, by which `compare` knows a stored fit's rows
    is_loaded: bool = False  # from JSON, which holds no Hessian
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


def point_in(objective: Objective, fit: Record) -> Array:
    return objective.point_of(np.atleast_2d(coefficients_of(fit)))


def is_floating(fit: Record) -> bool:
    """See `Problem.is_floating`."""
    return fit.state.reference is None and fit.state.likelihood.model.is_shift_invariant


def terms_of(fit: Record) -> tuple[str, ...]:
    """The names of those coefficients."""
    return (INTERCEPT,) * fit.state.has_intercept + fit.features


def labels_of(fit: Record) -> dict[tuple[int, ...], tuple[str, ...]]:
    """By the place of each coefficient, its class or score if there are several, and its term. No reference class's."""
    terms = terms_of(fit)
    by_class = fit.classes is not None and fit.state.likelihood.model.scores == "classes"
    groups = np.asarray(fit.classes) if by_class else np.arange(1, fit.state.likelihood.count + 1)
    return {
        place: (*(str(groups[group]) for group in place[:-1]), terms[place[-1]])
        for place in np.ndindex(coefficients_of(fit).shape)
        if place[:-1] != (fit.state.reference,)
    }


def variables_of(fit: Record) -> tuple[Variable, ...]:
    """The columns that a table must have."""
    return fit.state.coding.variables if fit.state.coding else tuple(map(Variable, fit.features))


def matrix_of(fit: Record, X: Data) -> Matrix:
    return read_matching(X, fit.features, fit.state.has_names, fit.state.coding)


def offset_for(fit: Record, X: Data, offset: Data) -> Data:
    """The one that is given, or else the columns that the fit took it from."""
    if offset is not None or (names := fit.state.offset_names) is None:
        check_same_order(X, offset=offset)
        return offset
    if names and (columns := named_columns(X)) is not None and all(name in columns for name in names):
        return np.column_stack([read_vector(columns[name], f"column {shown(name)}") for name in names])
    raise ValueError("the fit was made with an offset: pass offset= for these rows too, or offset=0 for none")


def scores_of(fit: Record, X: Data, offset: Data = None) -> Array:
    # The order of a sum depends on the layout in memory, which a saved fit does not keep.
    scores = matrix_of(fit, X) @ np.ascontiguousarray(fit.coef).T + fit.intercept
    if (offset := offset_for(fit, X, offset)) is None:
        return scores
    return scores + offsets_of(fit.state.likelihood, fit.classes, offset, len(scores)).T.reshape(scores.shape)


def class_losses(fit: Record, X: Data, offset: Data = None) -> Array:
    return losses_at(fit, scores_of(fit, X, offset))


def losses_at(fit: Record, scores: Array) -> Array:
    if fit.classes is None:
        raise ValueError("this model's outcome is not a class: use fit.predict(X) for its mean")
    return fit.state.likelihood.class_losses(np.atleast_2d(scores.T))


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
    if state.curvature or (state.problem and (size <= COSTLY_HESSIAN or not state.penalty.is_curved)):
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


def modes_of(fit: Record) -> Array:
    """For a fit with one score: rows mₐ such that Σₐ mₐmₐᵀ is the covariance of the coefficients."""
    if fit.state.modes is None:
        errors_of(fit)
        if fit.state.is_loaded:
            raise ValueError(
                "the covariance of the coefficients was not saved with this fit: fit the data again"
            )
        fit.state.modes = np.ascontiguousarray(curvature_of(fit).original_modes[:, 0])
    return fit.state.modes


def problem_of(fit: Record, need: str) -> Problem:
    if fit.state.problem is None:
        raise ValueError(f"{need} needs the data, which a saved or pickled fit does not hold: fit them again")
    fit.state.problem.features.check_unchanged()
    return fit.state.problem


def pose_again(
    fit: Record, X: Data, y: Data, weights: Data, offset: Data = None, trials: Data = None
) -> Problem:
    """The problem of an existing fit, on these rows."""
    check_same_order(X, y=y, weights=weights, trials=trials)
    features, state = Features(matrix_of(fit, X), fit.features), fit.state
    if not (count := features.matrix.shape[0]):
        raise ValueError("X has no rows")
    if trials is None and state.trials is not None:
        raise ValueError("the fit was made on successes out of trials: pass trials= too")
    rows = read_rows(y, weights, trials, count)
    if trials is not None:
        values = read_outcomes(state.likelihood.model, rows, True)[1]
        values = values if state.likelihood.positive else 1 - values
    elif fit.classes is None:
        values = read_vector(y, "y", count)[rows.sources]
    else:
        values = read_places(labels := rows.labels[rows.sources], len(labels), fit.classes)
    options = state.has_intercept, state.reference, offset_for(fit, X, offset), state.class_weights
    problem = on_rows(state.likelihood, features, rows, values, fit.classes, *options)
    return replace(problem, spreads=state.spreads)
