"""Fitting: logistic regression, softmax regression, and any `derive.Model`.

The objective is always Σᵢ weightᵢ · lossᵢ + (l2/2)‖coef‖² + l1‖coef‖₁.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from numeric.fitting.building import fit_problem
from numeric.fitting.priors import read_penalty
from numeric.objective.outcomes import read_constants
from numeric.objective.problem import pose
from numeric.results.fit import Fit
from numeric.solvers.descent import Descent
from numeric.support import models
from numeric.support.arrays import Data

if TYPE_CHECKING:
    from derive import Model


def fit_logistic(
    X: Data,
    y: Data,
    l2: float = 0.0,
    l1: float = 0.0,
    prior_sd: Data = None,
    weights: Data = None,
    intercept: bool = True,
    penalize_intercept: bool = False,
    solver: str | Descent = "auto",
    *,
    interactions: Sequence[str] | None = None,
    positive: object = None,
    offset: Data = None,
    trials: Data = None,
    class_weight: str | Mapping[Any, float] | None = None,
    prior_mean: Data = 0,
    prior: str | None = None,
) -> Fit:
    """Fit the probability of the `positive` class, which by default is the second of the two in sorted order.

    X is an array, nested lists, a sparse matrix, a DataFrame or a dict of columns, and `interactions` adds products
    of them, such as "age:ward". A weight of 2 counts a row twice, and `class_weight` is "balanced" or a dict by
    class. With `trials`, y counts successes. An `offset` is added to each row's score.

    `prior_sd=s` means `l2=1/s**2`. It and `prior_mean` may also be arrays, or dicts by column. `prior="jeffreys"`
    gives Firth's estimate. A fit that has no optimum, or does not reach it, raises SeparationError,
    CollinearityError or ConvergenceError.
    """
    problem = pose(
        models.LOGISTIC,
        X,
        y,
        weights,
        intercept,
        any_labels=True,
        interactions=interactions,
        positive=positive,
        offset=offset,
        trials=trials,
        class_weight=class_weight,
    )
    return fit_problem(
        problem, read_penalty(problem, l2, l1, prior_sd, penalize_intercept, prior_mean, prior), solver
    )


def fit_softmax(
    X: Data,
    y: Data,
    l2: float = 0.0,
    l1: float = 0.0,
    prior_sd: Data = None,
    weights: Data = None,
    intercept: bool = True,
    penalize_intercept: bool = False,
    solver: str | Descent = "auto",
    reference: object = None,
    *,
    interactions: Sequence[str] | None = None,
    offset: Data = None,
    class_weight: str | Mapping[Any, float] | None = None,
    prior_mean: Data = 0,
) -> Fit:
    """Fit a row of coefficients for each class. The other arguments are those of `fit_logistic`.

    The row of the `reference` class is 0. Without one, whatever is unpenalised sums to 0 over the classes. An
    `offset` has a column for each class.
    """
    problem = pose(
        models.SOFTMAX,
        X,
        y,
        weights,
        intercept,
        reference,
        interactions=interactions,
        offset=offset,
        class_weight=class_weight,
    )
    return fit_problem(
        problem, read_penalty(problem, l2, l1, prior_sd, penalize_intercept, prior_mean), solver
    )


def fit_model(
    model: Model,
    X: Data,
    y: Data,
    l2: float = 0.0,
    l1: float = 0.0,
    prior_sd: Data = None,
    weights: Data = None,
    intercept: bool = True,
    penalize_intercept: bool | None = None,
    solver: str | Descent = "auto",
    reference: object = None,
    constants: Mapping[Any, float] | None = None,
    *,
    interactions: Sequence[str] | None = None,
    positive: object = None,
    offset: Data = None,
    trials: Data = None,
    class_weight: str | Mapping[Any, float] | None = None,
    prior_mean: Data = 0,
) -> Fit:
    """Fit a `derive.Model`. The other arguments are those of `fit_logistic` and `fit_softmax`.

    `constants` gives a value to each other symbol of the density and the prior. The model's own prior adds to
    any penalty given here, and by default the model says whether they cover the intercept. If the loss is not
    known to be convex, the result is the lowest minimum that was found from several starts.
    """
    from derive import Model

    if not isinstance(model, Model):
        raise TypeError(f"the first argument must be a derive.Model, not {type(model).__name__}")
    values = read_constants(model, constants or {})
    covers_intercept = model.penalize_intercept if penalize_intercept is None else penalize_intercept
    problem = pose(
        model,
        X,
        y,
        weights,
        intercept,
        reference,
        values,
        interactions=interactions,
        positive=positive,
        offset=offset,
        trials=trials,
        class_weight=class_weight,
    )
    penalty = read_penalty(problem, l2, l1, prior_sd, covers_intercept, prior_mean)
    return fit_problem(problem, penalty.with_prior_of(model, values), solver)
