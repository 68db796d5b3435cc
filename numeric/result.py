"""A fitted model."""

from __future__ import annotations

import copy
import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from numeric._arrays import Array, Data, Frozen, Matrix, read_only
from numeric.coding import Coding, Variable
from numeric.curvature import Curvature
from numeric.errors import ConvergenceError
from numeric.features import read_matching
from numeric.likelihood import Likelihood
from numeric.penalty import Penalty
from numeric.solvers.newton import LARGE_HESSIAN

if TYPE_CHECKING:
    from derive import Model
    from numeric.bayes.laplace import LaplacePosterior
    from numeric.certificate import Certificate
    from numeric.problem import Problem
    from numeric.summary import Summary


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Frozen):
    """The coefficients that minimise an objective, and what follows from them."""

    intercept: Any  # a float, or an array with one for each score; 0 if none was fitted
    coef: Array  # (features,), or (scores, features)
    features: tuple[str, ...]
    classes: Array | None  # sorted; None if the outcome is a count or a measurement
    loss: float  # the objective, penalty included
    log_likelihood: float
    history: Array  # the objective at the start and after each step
    converged: bool  # false only for a descent that stopped short

    _likelihood: Likelihood
    _penalty: Penalty
    _curvature: Curvature | None = field(default=None)
    _has_intercept: bool
    _has_names: bool
    _is_log_odds: bool  # whether a score is the log-odds of one class against another
    _reference: int | None
    _total_weight: float
    _coding: Coding | None = None  # if some of the features stand for the levels of a column
    _spreads: Array | None = None  # the columns' deviations, if the penalty was on standardised ones
    _problem: Problem | None = None  # the data, unless the fit has been saved or pickled

    @property
    def l1(self) -> float:
        return self._penalty.l1

    @property
    def l2(self) -> float:
        return self._penalty.l2

    def scores(self, X: Data) -> Array:
        """The linear score of each row: (rows,), or (rows, scores)."""
        # The order of a sum depends on the layout in memory, which a saved fit does not keep.
        return self._matrix(X) @ np.ascontiguousarray(self.coef).T + self.intercept

    def predict_proba(self, X: Data) -> Array:
        """The probability of each class, in the order of `classes`: (rows, classes)."""
        return np.exp(-self._class_losses(X))

    def predict(self, X: Data) -> Array:
        """The likeliest class of each row, or the mean outcome if the outcome is not a class."""
        if self.classes is None:
            return self._likelihood.mean(np.atleast_2d(self.scores(X).T))
        return self.classes[self._class_losses(X).argmin(axis=1)]

    @cached_property
    def std_errors(self) -> Array:
        """From the inverse Hessian, intercept first, with a row for each score if there are several.

        Under a prior they are the standard deviations of the Laplace posterior.
        """
        return read_only(self._squeezed(np.hypot.reduce(np.abs(self._known_curvature().original_modes))))

    def summary(self, level: float = 0.95) -> Summary:
        """The table of coefficients, with whichever errors, intervals and p-values are valid for this fit."""
        from numeric.summary import summarise

        return summarise(self, level)

    def posterior(self) -> LaplacePosterior:
        """The normal approximation to the posterior of the coefficients."""
        from numeric.bayes.laplace import LaplacePosterior

        self._known_curvature()
        return LaplacePosterior(self)

    def certify(self, X: Data = None, y: Data = None, weights: Data = None) -> Certificate:
        """Check the optimality conditions in mpmath, from the derived formula and independently of the solver.

        The result is true if they hold. A fit that was saved or pickled needs its data again.
        """
        from numeric.certificate import certify
        from numeric.posing import pose_again

        if X is not None and y is not None:
            return certify(pose_again(self, X, y, weights), self)
        if self._problem is None or any(each is not None for each in (X, y, weights)):
            raise ValueError("certify needs both X and y, unless the fit still has its data and gets neither")
        self._problem.check_unchanged()
        return certify(self._problem, self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a logistic or softmax fit as JSON, which `numeric.load_fit` and `numeric predict` read."""
        from numeric.saving import save_fit

        save_fit(self, path)

    def __repr__(self) -> str:
        state = "" if self.converged else ", not converged"
        size = f"{len(self.features)} feature{'s' * (len(self.features) != 1)}"
        return f"<Fit: {self._likelihood.model.name}, {size}, loss {self.loss:.6g}{state}>"

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def __getstate__(self) -> dict[str, Any]:
        """Without the data, so with all that would have been computed from it."""
        likelihood, penalty, curvature = self._likelihood, self._penalty, None
        with suppress(ValueError, ConvergenceError):
            curvature = self._known_curvature()
        return vars(self) | {
            "_problem": None,
            "_curvature": curvature,
            "_likelihood": replace(likelihood, model=_underived(likelihood.model)),
            "_penalty": replace(penalty, model=penalty.model and _underived(penalty.model)),
        }

    @property
    def _coefficients(self) -> Array:
        """Laid out like `std_errors`."""
        intercepts = np.asarray(self.intercept)[..., None]
        return np.concatenate([intercepts, self.coef], axis=-1) if self._has_intercept else self.coef

    @property
    def _variables(self) -> tuple[Variable, ...]:
        """The columns that a table must have."""
        return self._coding.variables if self._coding else tuple(map(Variable, self.features))

    @property
    def _why_no_errors(self) -> str | None:
        if self.l1:
            return "an l1 penalty has a kink, so the Hessian does not describe its uncertainty"
        if not self.converged:
            return "the descent stopped short of the optimum"
        if self._curvature and not self._curvature.is_reliable:
            return "rounding would decide them, on dependent columns in such large units"
        size = np.atleast_2d(self._coefficients)[self.coef.ndim - 1 :].size  # one class adds nothing
        can_form = self._problem and (size <= LARGE_HESSIAN or self._penalty.is_absent)
        return (
            None
            if self._curvature or can_form
            else "the solver never formed the Hessian: pass solver='newton'"
        )

    def _known_curvature(self) -> Curvature:
        if self._curvature is None and self._problem and not self._why_no_errors:
            vars(self)["_curvature"] = self._problem.curvature_at(self)
        if self._curvature is None or not self._curvature.is_reliable:
            raise ValueError(f"this fit has no standard errors or posterior: {self._why_no_errors}")
        return self._curvature

    def _squeezed(self, by_score: Array) -> Array:
        return by_score[..., 0, :] if self.coef.ndim == 1 else by_score

    def _matrix(self, X: Data) -> Matrix:
        return read_matching(X, self.features, self._has_names, self._coding)

    def _class_losses(self, X: Data) -> Array:
        if self.classes is None:
            raise ValueError("this model's outcome is not a class: use predict(X) for its mean")
        return self._likelihood.class_losses(np.atleast_2d(self.scores(X).T))


def _underived(model: Model) -> Model:
    """A copy without the lambdified functions that it has cached, which cannot be pickled."""
    fresh = copy.copy(model)
    fresh.__dict__ = {name: value for name, value in vars(fresh).items() if not hasattr(type(model), name)}
    fresh._derivations = {}
    return fresh
