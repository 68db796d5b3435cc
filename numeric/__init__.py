"""Bayesian inference and logistic classification in numbers, computed from the formulas of `derive`."""

from importlib import import_module as _import_module
from types import ModuleType as _ModuleType

from numeric.bayes.beliefs import Beliefs
from numeric.bayes.beta import BetaPosterior
from numeric.bayes.events import ContingencyTable, bayes_rule, screening, total_probability
from numeric.bayes.posterior import Posterior
from numeric.errors import CollinearityError, ConvergenceError, ImpossibleEvidenceError, SeparationError
from numeric.fitting.paths import LassoPath, lasso_path
from numeric.fitting.regression import fit_logistic, fit_model, fit_softmax
from numeric.fitting.selection import PenaltyChoice, choose_penalty
from numeric.objective.standardizing import standardize
from numeric.pickles import _unpickle as _unpickle
from numeric.results.certificate import Certificate
from numeric.results.comparison import Comparison, compare
from numeric.results.draws import Draws
from numeric.results.fit import Fit, load_fit
from numeric.results.laplace import LaplacePosterior
from numeric.solvers.descent import Descent
from numeric.tables.athletes import load_athletes

__all__ = [
    "Beliefs",
    "BetaPosterior",
    "Certificate",
    "CollinearityError",
    "Comparison",
    "ContingencyTable",
    "ConvergenceError",
    "Descent",
    "Draws",
    "Fit",
    "ImpossibleEvidenceError",
    "LaplacePosterior",
    "LassoPath",
    "PenaltyChoice",
    "Posterior",
    "SeparationError",
    "bayes_rule",
    "choose_penalty",
    "compare",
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
