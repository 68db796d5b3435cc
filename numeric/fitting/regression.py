"""Fitting: logistic regression, softmax regression, and any `derive.Model`.

The objective is always Σᵢ weightᵢ · lossᵢ + (l2/2)‖coef‖² + l1‖coef‖₁.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from numeric.fitting.building import fit_problem
from numeric.objective.outcomes import read_constants
from numeric.objective.penalty import Penalty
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
    prior_sd: float | None = None,
    weights: Data = None,
    intercept: bool = True,
    penalize_intercept: bool = False,
    solver: str | Descent = "auto",
) -> Fit:
    """Fit the probability of the second of two sorted classes.

    X is an array, nested lists, a sparse matrix, a DataFrame or a dict of columns. `prior_sd=s` means
    `l2=1/s**2`. A weight of 2 counts a row twice. A fit that has no optimum, or does not reach it, raises
    SeparationError, CollinearityError or ConvergenceError.
    """
    penalty = Penalty.read(l2, l1, prior_sd, penalize_intercept)
    return fit_problem(pose(models.LOGISTIC, X, y, weights, intercept, any_labels=True), penalty, solver)


def fit_softmax(
    X: Data,
    y: Data,
    l2: float = 0.0,
    l1: float = 0.0,
    prior_sd: float | None = None,
    weights: Data = None,
    intercept: bool = True,
    penalize_intercept: bool = False,
    solver: str | Descent = "auto",
    reference: object = None,
) -> Fit:
    """Fit a row of coefficients for each class. The other arguments are those of `fit_logistic`.

    The row of the `reference` class is 0. Without one, whatever is unpenalised sums to 0 over the classes.
    """
    penalty = Penalty.read(l2, l1, prior_sd, penalize_intercept)
    return fit_problem(pose(models.SOFTMAX, X, y, weights, intercept, reference), penalty, solver)


def fit_model(
    model: Model,
    X: Data,
    y: Data,
    l2: float = 0.0,
    l1: float = 0.0,
    prior_sd: float | None = None,
    weights: Data = None,
    intercept: bool = True,
    penalize_intercept: bool | None = None,
    solver: str | Descent = "auto",
    reference: object = None,
    constants: Mapping[Any, float] | None = None,
) -> Fit:
    """Fit a `derive.Model`. The other arguments are those of `fit_softmax`.

    `constants` gives a value to each other symbol of the density and the prior. The model's own prior adds to
    any penalty given here, and by default the model says whether they cover the intercept. If the loss is not
    known to be convex, the result is the lowest minimum that was found from several starts.
    """
    from derive import Model

    if not isinstance(model, Model):
        raise TypeError(f"the first argument must be a derive.Model, not {type(model).__name__}")
    values = read_constants(model, constants or {})
    covers_intercept = model.penalize_intercept if penalize_intercept is None else penalize_intercept
    penalty = Penalty.read(l2, l1, prior_sd, covers_intercept).with_prior_of(model, values)
    return fit_problem(pose(model, X, y, weights, intercept, reference, values), penalty, solver)
