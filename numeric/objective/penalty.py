"""What a user asks for as a prior on the coefficients. `prior` puts it in a solver's units."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from numeric.support.arguments import read_amount
from numeric.support.arrays import Array

if TYPE_CHECKING:
    from derive import Model
    from derive.kernels import ArrayFunction, Kernels


LEAST_DEVIATION = 1e-150  # its precision is still within range


@dataclass(frozen=True)
class Penalty:
    """Gaussian and Laplace priors of strengths `l2` and `l1`, times the prior of a `model` if it has one.

    Or else Jeffreys' prior, which goes with no other. The arrays have an entry for each column of Φ.
    """

    l2: float = 0.0
    l1: float = 0.0
    covers_intercept: bool = False
    model: Model | None = None
    constants: Mapping[str, float] = field(default_factory=dict)
    deviations: Array | None = None  # in place of `l2`, if they differ; infinite where there is no prior
    means: Array | None = None  # of the Gaussian prior, unless all are 0
    is_jeffreys: bool = False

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
        return not (self.is_by_coefficient or self.is_jeffreys)

    @property
    def is_by_coefficient(self) -> bool:
        """Whether it has a term for each coefficient, which can settle what the data leave open."""
        return self.is_curved or not self.is_smooth

    @property
    def has_gaussian(self) -> bool:
        return bool(self.l2) or self.deviations is not None

    @property
    def is_gaussian(self) -> bool:
        return self.has_gaussian and not (self.l1 or self.model)

    @property
    def is_curved(self) -> bool:
        """Whether it has a second derivative of its own in each coefficient."""
        return self.has_gaussian or self.model is not None

    @property
    def own_kernels(self) -> Kernels | None:
        """Of the smooth part of the model's prior."""
        return _split(self.model.prior_kernels)[0] if self.model else None

    def deviations_of(self, width: int, intercept: bool) -> Array:
        """Of the Gaussian prior, for each column of Φ."""
        if self.deviations is not None:
            return self.deviations
        deviations = np.full(width, 1 / math.sqrt(self.l2) if self.l2 else math.inf)
        deviations[: intercept and not self.covers_intercept] = math.inf
        return deviations

    def means_of(self, width: int) -> Array:
        return np.zeros(width) if self.means is None else self.means

    def unpenalised(self, width: int, intercept: bool) -> Array:
        """The columns of Φ whose coefficients only the data can keep finite, and tell apart."""
        if self.l1 or self.l2 or self.model:
            return np.arange(intercept and not self.covers_intercept)
        return np.flatnonzero(np.isinf(self.deviations_of(width, intercept)))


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
