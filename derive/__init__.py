"""Formulas of Bayesian inference and logistic classification, derived from their models and proved."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from derive.algebra.givens import Givens, declare, define
    from derive.algebra.operators import Unsupported
    from derive.algebra.primitives import normal_cdf, sigmoid, softplus
    from derive.blackboard.estimate import estimate
    from derive.blackboard.formula import Formula, Step
    from derive.blackboard.model import Model
    from derive.checking import check
    from derive.checking.gradients import check_gradient
    from derive.finding import find
    from derive.formulas import formula, names
    from derive.proofreading.report.findings import Finding, check_file
    from derive.verdict import Counterexample, Verdict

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
    "find",
    "formula",
    "names",
    "normal_cdf",
    "sigmoid",
    "softplus",
]
_HOMES = {
    "algebra.givens": ("Givens", "declare", "define"),
    "algebra.operators": ("Unsupported",),
    "algebra.primitives": ("normal_cdf", "sigmoid", "softplus"),
    "blackboard.estimate": ("estimate",),
    "blackboard.formula": ("Formula", "Step"),
    "blackboard.model": ("Model",),
    "checking": ("check",),
    "checking.gradients": ("check_gradient",),
    "finding": ("find",),
    "formulas": ("formula", "names"),
    "proofreading.report.findings": ("Finding", "check_file"),
    "verdict": ("Counterexample", "Verdict"),
}


def __getattr__(name: str) -> object:
    """Each is imported on first use: a fit needs no reader of LaTeX, and reading a file needs no SymPy."""
    for home, own in _HOMES.items():
        if name in own:
            return globals().setdefault(name, getattr(import_module(f"derive.{home}"), name))
    raise AttributeError(f"module 'derive' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
