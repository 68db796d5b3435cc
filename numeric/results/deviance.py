"""How well a fit suits its rows: the deviance, and the criteria that charge for each coefficient."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from numeric.objective.likelihood import Likelihood, likeliest_scores
from numeric.objective.problem import Problem
from numeric.results.state import Record, coefficients_of, problem_of
from numeric.support.arrays import EPSILON, Array

_AT_ONCE = 1 << 13


def log_orders(problem: Problem) -> float:
    """The rows are fitted as single trials. Counts are likelier than those by a binomial coefficient."""
    if problem.groups is None:
        return 0.0
    from scipy.special import betaln

    failures, successes, weights = problem.groups
    return -float(weights @ (np.log1p(failures + successes) + betaln(failures + 1, successes + 1)))


def deviance_of(fit: Record) -> float:
    return max(2 * (saturated_of(fit) - fit.log_likelihood), 0.0)


def saturated_of(fit: Record) -> float:
    """The log-likelihood if each row had the score that suits it best."""
    state, likelihood = fit.state, fit.state.likelihood
    if state.saturated is not None:
        return state.saturated
    if state.trials is None and (likelihood.is_like_logistic or likelihood.model.scores == "classes"):
        return 0.0
    if likelihood.model.scores is not None:
        raise ValueError("a model with several scores for a measurement has no deviance: use log_likelihood")
    problem = problem_of(fit, "this model's deviance")
    if problem.groups is None:
        least = _least_losses(problem.outcomes[None], partial(_of_outcomes, likelihood)) @ problem.weights
    else:
        counts = problem.groups[:2] * (1 if problem.class_weights is None else problem.class_weights[:, None])
        least = _least_losses(counts, partial(_of_counts, likelihood)) @ problem.groups[2]
    state.saturated = state.log_orders - float(least)
    return state.saturated


def free_coefficients(fit: Record) -> int:
    """One class adds none, if only the differences between classes count."""
    count, width = np.atleast_2d(coefficients_of(fit)).shape
    return width * (
        count - (fit.state.reference is not None or fit.state.likelihood.model.is_shift_invariant)
    )


def require_maximum(fit: Record, need: str) -> None:
    if not fit.state.penalty.is_absent:
        raise ValueError(
            f"{need} is not valid under a prior or a penalty: it needs the likeliest coefficients"
        )
    if not fit.converged:
        raise ValueError(f"{need} is not valid here, since the descent stopped short of the optimum")


def require_digits(fit: Record, need: str, change: float = 1.0) -> None:
    """To see such a change in the deviance."""
    if EPSILON * abs(fit.loss) > 1e-4 * change:
        raise ValueError(
            f"{need} would be lost in the rounding of a loss of {fit.loss:.3g}: use Wald's intervals"
        )


def _require_likelihood(fit: Record, need: str) -> None:
    require_maximum(fit, need)
    if fit.state.trials is not None and fit.state.class_weights is not None:
        raise ValueError(
            f"{need} is not valid with both trials and class weights, since such counts have no likelihood"
        )


def aic_of(fit: Record) -> float:
    _require_likelihood(fit, "AIC")
    return 2 * free_coefficients(fit) - 2 * fit.log_likelihood


def bic_of(fit: Record) -> float:
    _require_likelihood(fit, "BIC")
    return math.log(fit.state.total_weight) * free_coefficients(fit) - 2 * fit.log_likelihood


def _of_outcomes(likelihood: Likelihood, rows: Array, scores: Array) -> Array:
    return likelihood.loss(scores, rows[0])


def _of_counts(likelihood: Likelihood, rows: Array, scores: Array) -> Array:
    return np.where(rows > 0, rows * likelihood.class_losses(scores).T, 0).sum(axis=0)


def _least_losses(rows: Array, loss: Callable[[Array, Array], Array]) -> Array:
    """Rows are the last axis, and those that are alike are searched once."""
    distinct, places = np.unique(rows, axis=1, return_inverse=True)
    found = []
    for part in np.split(distinct, range(_AT_ONCE, distinct.shape[1], _AT_ONCE), axis=1):
        scores, least = likeliest_scores(partial(loss, part), part[0])
        with np.errstate(all="ignore"):
            if np.any(np.isinf(scores) & (loss(part, np.sign(scores)[None] * 1e12) > least + 1e-6)):
                raise ValueError(
                    "some row's density has no maximum, so there is no deviance: use log_likelihood"
                )
        found.append(least)
    return np.concatenate(found)[places.ravel()]
