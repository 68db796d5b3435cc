"""Bayesian inference and logistic classification in numbers, computed from the formulas of `derive`."""

from importlib import import_module as _import_module
from types import ModuleType as _ModuleType

from numeric.bayes.beliefs import Beliefs
from numeric.bayes.beta import BetaPosterior
from numeric.bayes.events import ContingencyTable, bayes_rule, screening, total_probability
from numeric.bayes.laplace import LaplacePosterior
from numeric.bayes.posterior import Posterior
from numeric.certificate import Certificate
from numeric.data import load_athletes
from numeric.errors import CollinearityError, ConvergenceError, ImpossibleEvidenceError, SeparationError
from numeric.fit import fit_logistic, fit_model, fit_softmax
from numeric.path import LassoPath, lasso_path
from numeric.result import Fit
from numeric.saving import load_fit
from numeric.scaling import standardize
from numeric.selection import PenaltyChoice, choose_penalty
from numeric.solvers.descent import Descent

__all__ = [
    "Beliefs",
    "BetaPosterior",
    "Certificate",
    "CollinearityError",
    "ContingencyTable",
    "ConvergenceError",
    "Descent",
    "Fit",
    "ImpossibleEvidenceError",
    "LaplacePosterior",
    "LassoPath",
    "PenaltyChoice",
    "Posterior",
    "SeparationError",
    "bayes_rule",
    "choose_penalty",
    "fit_logistic",
    "fit_model",
    "fit_softmax",
    "lasso_path",
    "load_athletes",
    "load_fit",
    "screening",
    "standardize",
    "total_probability",
]


def __getattr__(name: str) -> _ModuleType:
    """These are imported on first use, since matplotlib and scikit-learn take longer to load than a fit to run."""
    if name not in ("plots", "estimators"):
        raise AttributeError(f"module 'numeric' has no attribute {name!r}")
    return _import_module(f"numeric.{name}")
