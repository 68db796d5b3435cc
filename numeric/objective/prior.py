"""A penalty as a function of the matrix W, in a solver's units: a smooth part, and a multiple of |w|."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numeric.objective.design import Design
from numeric.objective.layout import Layout
from numeric.objective.penalty import Penalty
from numeric.support import models
from numeric.support.arrays import Array


@dataclass(frozen=True)
class Prior:
    """Arrays have an entry for each column of the design."""

    penalty: Penalty
    design: Design
    layout: Layout
    spreads: Array | None  # if given, the penalty acts on each slope times the spread of its column of X

    @cached_property
    def covered(self) -> slice:
        """The columns that the penalty may apply to. Centring leaves their coefficients as they are."""
        return slice(int(self.design.units.intercept and not self.penalty.covers_intercept), None)

    @cached_property
    def scales(self) -> Array:
        """How many of the solver's units make one of the penalty's."""
        scales = self.design.units.scales
        return scales if self.spreads is None else scales / self._own(np.r_[[1] * self._first, self.spreads])

    @cached_property
    def deviations(self) -> Array:
        """Of the Gaussian prior; infinite where there is none."""
        return self._own(self.penalty.deviations_of(*self._columns)) * self.scales

    @cached_property
    def means(self) -> Array:
        means = self.penalty.means
        return np.zeros(self.design.width) if means is None else self._own(means) * self.scales

    @cached_property
    def unpenalised_slopes(self) -> Array:
        """Of all the columns of X."""
        columns = self.penalty.unpenalised(*self._columns)
        return columns[columns >= self._first] - self._first

    @cached_property
    def l1_rates(self) -> Array:
        rates = np.zeros(self.design.width)
        if self.penalty.l1 and (kernels := models.LASSO.prior_kernels):
            unit = kernels.jointly("loss")(np.ones(1), **{"lambda": self.penalty.l1})
            rates[self.covered] = unit[0] / self.scales[self.covered]
        return rates

    def expansion(self, coefficients: Array) -> tuple[float, Array, Array]:
        """The value, and the first two derivatives of the smooth part in each entry."""
        # A Gaussian prior's parabola is settled by its curvature, so its kernel need only run once.
        gaps = self._gaps(coefficients)
        slopes, curvatures = self._gaussian_curvatures * gaps, self._gaussian_curvatures
        value = float(np.vdot(slopes, gaps)) / 2
        if self.penalty.l1:
            value += float(np.abs(coefficients).sum(axis=0) @ self.l1_rates)
        if kernels := self.penalty.own_kernels:
            covered, scales, curvatures = self.covered, self.scales[self.covered], curvatures.copy()
            own = kernels.jointly("loss", "gradient", "hessian")
            with np.errstate(all="ignore"):
                losses, first, second = own(coefficients[:, covered] / scales, **self.penalty.constants)
            value += float(losses.sum())
            slopes[:, covered] += first / scales
            curvatures[:, covered] += second / scales / scales
        return value, slopes, curvatures

    def losses(self, stack: Array) -> Array:
        """The smooth part, for each W of a stack."""
        losses = self._gaussian_curvatures * self._gaps(stack) ** 2 / 2
        if self.penalty.model:
            losses[..., self.covered] += self._of_model("loss", stack)
        return losses.sum(axis=(1, 2))

    def slopes(self, stack: Array) -> Array:
        slopes = self._gaussian_curvatures * self._gaps(stack)
        if self.penalty.model:
            slopes[..., self.covered] += self._of_model("gradient", stack) / self.scales[self.covered]
        return slopes

    def _of_model(self, name: str, stack: Array) -> Array:
        kernels = self.penalty.own_kernels
        assert kernels is not None
        covered = stack[..., self.covered] / self.scales[self.covered]
        return kernels.jointly(name)(covered, **self.penalty.constants)[0]

    def _gaps(self, coefficients: Array) -> Array:
        return coefficients if self.penalty.means is None else coefficients - self._reachable_means

    @cached_property
    def _gaussian_curvatures(self) -> Array:
        curvatures = np.zeros((len(self.layout.basis), self.design.width))
        if self.penalty.has_gaussian and (kernels := models.MAP.prior_kernels):
            (standard,) = kernels.jointly("hessian")(np.zeros(1), **{"lambda": 1.0})
            curvatures += standard / self.deviations / self.deviations
        return curvatures

    @cached_property
    def _reachable_means(self) -> Array:
        """A reference class has no prior. A shift of all the classes is made once the solver is done."""
        return self.layout.expand(self.layout.reduce(np.tile(self.means, (len(self.layout.basis), 1))))

    @property
    def _first(self) -> int:
        return int(self.design.units.intercept)

    @property
    def _columns(self) -> tuple[int, bool]:
        return self.design.X.shape[1] + self._first, self.design.units.intercept

    def _own(self, values: Array) -> Array:
        """From one for the intercept and for each column of X."""
        first, columns = self._first, self.design.columns
        return values if columns is None else np.concatenate([values[:first], values[first + columns]])
