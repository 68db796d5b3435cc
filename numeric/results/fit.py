"""A fitted model, as users see it."""

from __future__ import annotations

import os
from dataclasses import dataclass

import numpy as np

from numeric.objective.problem import Problem
from numeric.results.certificate import Certificate, certify
from numeric.results.deviance import aic_of, bic_of, deviance_of
from numeric.results.draws import Draws
from numeric.results.intervals import intervals_of, predicted_intervals
from numeric.results.laplace import LaplacePosterior
from numeric.results.posterior import DRAWS, posterior_of, sample_of, with_data
from numeric.results.saving import load_record, save_fit
from numeric.results.state import (
    Record,
    class_losses,
    errors_of,
    pose_again,
    problem_of,
    scores_of,
)
from numeric.results.summary import Summary, summarise
from numeric.support.arrays import Array, Data


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Record):
    """The coefficients that minimise an objective, and what follows from them."""

    @property
    def l1(self) -> float:
        return self.state.penalty.l1

    @property
    def l2(self) -> float:
        return self.state.penalty.l2

    @property
    def deviance(self) -> float:
        """Twice the log-likelihood that is lost against a model with a score of its own for each row."""
        return deviance_of(self)

    @property
    def aic(self) -> float:
        """Akaike's criterion. Lower is better. A fit with a penalty has none."""
        return aic_of(self)

    @property
    def bic(self) -> float:
        """Schwarz's criterion. Lower is better. A fit with a penalty has none."""
        return bic_of(self)

    def scores(self, X: Data, offset: Data = None) -> Array:
        """The linear score of each row: (rows,), or (rows, scores). A fit that had an offset needs one."""
        return scores_of(self, X, offset)

    def predict_proba(self, X: Data, offset: Data = None) -> Array:
        """The probability of each class, in the order of `classes`: (rows, classes)."""
        return np.exp(-class_losses(self, X, offset))

    def predict(self, X: Data, offset: Data = None) -> Array:
        """The likeliest class of each row, or the mean outcome if the outcome is not a class."""
        if self.classes is None:
            return self.state.likelihood.mean(np.atleast_2d(self.scores(X, offset).T))
        return self.classes[class_losses(self, X, offset).argmin(axis=1)]

    def predict_interval(self, X: Data, level: float = 0.95, offset: Data = None) -> Array:
        """For the probability of the modelled class, or for the mean outcome: (rows, 2).

        It is Wald's interval for the score, carried over to that scale.
        """
        return predicted_intervals(self, X, level, offset)

    @property
    def std_errors(self) -> Array:
        """From the inverse Hessian, intercept first, with a row for each score if there are several.

        Under a prior they are the standard deviations of the Laplace posterior.
        """
        return errors_of(self)

    def intervals(self, level: float = 0.95, method: str = "wald") -> Array:
        """By "wald" or "profile". They are laid out like `std_errors`, with a last axis for the two ends."""
        return intervals_of(self, level, method)

    def summary(self, level: float = 0.95, method: str = "wald") -> Summary:
        """The table of coefficients, with whichever errors, intervals and p-values are valid for this fit."""
        return summarise(self, level, {}, method)

    def posterior(self, method: str = "auto") -> LaplacePosterior | Draws:
        """Laplace's approximation where its probabilities are shown to be good to about 0.01, and otherwise draws.

        "laplace" and "draws" ask for one of the two. A pickled fit has no data, so it keeps the approximation.
        """
        return posterior_of(self, method)

    def sample(
        self,
        draws: int = DRAWS,
        seed: int = 0,
        *,
        X: Data = None,
        y: Data = None,
        weights: Data = None,
        offset: Data = None,
        trials: Data = None,
    ) -> Draws:
        """Draw from the exact posterior by Hamiltonian Monte Carlo, or raise ConvergenceError with the cause.

        `draws` counts all the chains together. A fit that was saved or pickled needs its data again.
        """
        problem = self._problem("sample", X, y, weights, offset, trials)
        return sample_of(self if X is None else with_data(self, problem), draws, seed)

    def certify(
        self,
        X: Data = None,
        y: Data = None,
        weights: Data = None,
        *,
        offset: Data = None,
        trials: Data = None,
    ) -> Certificate:
        """Check the optimality conditions in mpmath, from the derived formula and independently of the solver.

        The result is true if they hold. A fit that was saved or pickled needs its data again.
        """
        return certify(self._problem("certify", X, y, weights, offset, trials), self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a logistic or softmax fit as JSON, which `numeric.load_fit` and `numeric predict` read."""
        save_fit(self, path)

    def __repr__(self) -> str:
        state = "" if self.converged else ", not converged"
        size = f"{len(self.features)} feature{'s' * (len(self.features) != 1)}"
        return f"<Fit: {self.state.likelihood.model.name}, {size}, loss {self.loss:.6g}{state}>"

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def _problem(self, method: str, X: Data, y: Data, *others: Data) -> Problem:
        if X is not None and y is not None:
            return pose_again(self, X, y, *others)
        if self.state.problem is None or any(each is not None for each in (X, y, *others)):
            raise ValueError(
                f"{method} needs both X and y, unless the fit still has its data and gets neither"
            )
        return problem_of(self, method)


def load_fit(path: str | os.PathLike[str]) -> Fit:
    """Read what `fit.save` or `numeric fit --save` wrote. It predicts exactly as the original does.

    Nothing in the file is run. One that is damaged, foreign or from a newer version raises ValueError.
    """
    return Fit(**vars(load_record(path)))
