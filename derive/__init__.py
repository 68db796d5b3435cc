"""Formulas of Bayesian inference and logistic classification, derived from their models and proved."""

from derive.algebra.givens import Givens, declare, define
from derive.algebra.operators import Unsupported
from derive.algebra.primitives import normal_cdf, sigmoid, softplus
from derive.blackboard.estimate import estimate
from derive.blackboard.formula import Formula, Step
from derive.blackboard.model import Model
from derive.checking import check, check_gradient
from derive.formulas import formula, names
from derive.verify import Counterexample, Verdict

__all__ = [
    "Counterexample",
    "Formula",
    "Givens",
    "Model",
    "Step",
    "Unsupported",
    "Verdict",
    "check",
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
