"""Formulas of Bayesian inference and logistic classification, derived from their models and proved."""

from importlib import import_module
from typing import TYPE_CHECKING

from derive.algebra.givens import Givens, declare, define
from derive.algebra.operators import Unsupported
from derive.algebra.primitives import normal_cdf, sigmoid, softplus
from derive.blackboard.estimate import estimate
from derive.blackboard.formula import Formula, Step
from derive.blackboard.model import Model
from derive.formulas import formula, names
from derive.verify import Counterexample, Verdict

if TYPE_CHECKING:
    from derive.checking import check, check_gradient
    from derive.proofreading import Finding, check_file

__all__ = [
    "Counterexample",
    "Finding",
    "Formula",
    "Givens",
    "Model",
    "Step",
    "Unsupported",
    "Verdict",
    "check",
    "check_file",
    "check_gradient",
    "declare",
    "define",
    "estimate",
    "formula",
    "names",
    "normal_cdf",
    "sigmoid",
    "softplus",
]
_LATE = dict.fromkeys(("check", "check_gradient"), "derive.checking")
_LATE |= dict.fromkeys(("Finding", "check_file"), "derive.proofreading")


def __getattr__(name: str) -> object:
    """The reader of LaTeX is imported on first use, since a fit does not need it."""
    if name not in _LATE:
        raise AttributeError(f"module 'derive' has no attribute {name!r}")
    return getattr(import_module(_LATE[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
