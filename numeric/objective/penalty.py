"""The negative logarithm of a prior on each coefficient: a smooth part, and a multiple of |w|.

A new penalty is a model's prior, brought in by `with_prior_of`, and not a new field. Without a `model`, the solvers
take the penalty to be convex and to consist of `l1` and `l2`.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from numeric.support import models
from numeric.support.arguments import read_amount, read_flag
from numeric.support.arrays import Array

if TYPE_CHECKING:
    from derive import Model
    from derive.kernels import ArrayFunction, Kernels


@dataclass(frozen=True)
class Penalty:
    """Gaussian and Laplace priors of strengths `l2` and `l1`, times the prior of a `model` if it has one."""

    l2: float = 0.0
    l1: float = 0.0
    covers_intercept: bool = False
    model: Model | None = None
    constants: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def read(cls, l2: float, l1: float, prior_sd: float | None, covers_intercept: bool) -> Penalty:
        l2 = read_amount(l2, "l2")
        if prior_sd is not None:
            if l2:
                raise ValueError("give l2 or prior_sd, not both: prior_sd=s means l2=1/s**2")
            precision = 1 / read_amount(prior_sd, "prior_sd", positive=True)
            l2 = read_amount(precision * precision, "1/prior_sd**2")
        return cls(l2, read_amount(l1, "l1"), read_flag(covers_intercept, "penalize_intercept"))

    def with_prior_of(self, model: Model, constants: Mapping[str, float]) -> Penalty:
        """Bring in a model's own prior. Its term in |w| joins `l1`, since it has no Hessian."""
        if model.prior_kernels is None:
            return self
        smooth, rate = _split(model.prior_kernels)
        l1 = self.l1 + read_amount(float(rate(**constants)), "the rate of the model's Laplace prior")
        return replace(self, l1=l1, model=model if smooth else None, constants=constants)

    @property
    def is_smooth(self) -> bool:
        return not self.l1

    @property
    def is_absent(self) -> bool:
        return not (self.l2 or self.l1 or self.model)

    @property
    def is_gaussian(self) -> bool:
        return bool(self.l2) and not (self.l1 or self.model)

    @property
    def deviation(self) -> float:
        """The standard deviation of the Gaussian prior."""
        return 1 / math.sqrt(self.l2)

    def value(self, coefficients: Array) -> float:
        """The whole penalty."""
        with np.errstate(all="ignore"):
            return self.expansion(np.atleast_1d(np.asarray(coefficients, dtype=float)))[0]

    def expansion(self, coefficients: Array) -> tuple[float, Any, Any]:
        """The whole penalty, and the first two derivatives of its smooth part in each coefficient."""
        value = 0.0
        slopes: Any = 0.0
        curvatures: Any = 0.0
        for kernels, constants in self.smooth_priors:
            losses, first, second = kernels.jointly("loss", "gradient", "hessian")(coefficients, **constants)
            value, slopes, curvatures = value + losses.sum(), slopes + first, curvatures + second
        if self.l1 and models.LASSO.prior_kernels:
            value += models.LASSO.prior_kernels.loss(coefficients, **{"lambda": self.l1}).sum()
        return float(value), slopes, curvatures

    @property
    def smooth_priors(self) -> list[tuple[Kernels, Mapping[str, float]]]:
        """The kernels of each part but the one in |w|, with their constants."""
        gaussian = [(models.MAP.prior_kernels, {"lambda": self.deviation})] if self.l2 else []
        own = [(_split(self.model.prior_kernels)[0], self.constants)] if self.model else []
        return [(kernels, constants) for kernels, constants in (*gaussian, *own) if kernels]


@lru_cache(maxsize=32)
def _split(prior: Kernels) -> tuple[Kernels | None, ArrayFunction]:
    """The kernels of a prior's smooth terms, and the factor of its term in |w|."""
    import sympy

    from derive.kernels import ArrayFunction

    (coefficient,) = prior.arguments
    loss = sympy.expand_mul(prior.loss.expression)
    rate = loss.coeff(abs(coefficient))
    smooth = sympy.expand_mul(loss - rate * abs(coefficient))
    kinks = smooth.atoms(sympy.Abs, sympy.sign, sympy.Max, sympy.Min)
    if rate.has(coefficient) or any(kink.has(coefficient) for kink in kinks):
        raise ValueError(f"cannot fit the penalty {loss}: it must be smooth but for a multiple of |w|")
    return replace(prior, expression=smooth) if smooth != 0 else None, ArrayFunction(rate, ())
