"""The Hessian at an optimum, and the normal distribution of the coefficients that it stands for."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numeric.objective.layout import Layout
from numeric.objective.objective import Objective
from numeric.objective.units import Units
from numeric.solvers.iteration import Solution
from numeric.support.arrays import EPSILON, Array, balance, inverse_root


@dataclass(frozen=True)
class Curvature:
    """Kept in the solver's units, where it is well conditioned. Nothing is inverted until it is asked for."""

    hessian: Array
    change: Array | None  # from the Hessian's coordinates to the solver's; its determinant is 1
    layout: Layout
    units: Units
    shift_deviations: Array  # by column, of a shift common to all classes, which only the prior sees
    shift_intercepts: Array | float = 0.0  # what each such shift adds to a centred intercept

    @classmethod
    def of(cls, objective: Objective, solution: Solution, sums_to_zero: bool) -> Curvature | None:
        if solution.hessian is None:
            return None
        units, deviations = objective.design.units, np.zeros(objective.design.width)
        if sums_to_zero and objective.penalty.is_gaussian:
            deviations = np.nan_to_num(objective.prior.deviations, posinf=0)
        intercepts = np.concatenate([[0], units.centres]) / units.scales if units.intercept else 0.0
        return cls(solution.hessian, solution.change, objective.layout, units, deviations, intercepts)

    @cached_property
    def modes(self) -> Array:
        """Matrices Mₐ such that Σₐ uₐMₐ, for standard normal uₐ, is the error in the solver's units."""
        factor = inverse_root(self.hessian)
        factor = factor if self.change is None else factor @ self.change.T
        count = len(self.layout.basis)
        shifts = np.diag(self.shift_deviations)[self.shift_deviations > 0, None, :] / np.sqrt(count)
        shifts[:, :, :1] += (shifts * self.shift_intercepts).sum(axis=2, keepdims=True)
        return np.concatenate([self.layout.expand(factor), shifts.repeat(count, axis=1)])

    @property
    def is_reliable(self) -> bool:
        """Along a tie only the prior bounds the error. That mode's own rounding must not swamp the others."""
        if self.change is None:
            return True
        sizes = np.abs(self.modes).max(axis=(1, 2))
        return bool(EPSILON * sizes.max() < 0.01 * sizes.min())

    @property
    def original_modes(self) -> Array:
        modes, first_class = self.units.to_original(self.modes), self.layout.free[0]
        if first_class.any() and not first_class[0]:  # the solver held one intercept at 0; the fit's sum to 0
            modes[..., 0] -= modes[..., 0].mean(axis=1, keepdims=True)
        return modes

    @property
    def log_determinant(self) -> float:
        """Of the Hessian in the user's units. Centring is a shear, which leaves it unchanged."""
        balanced, scales = balance(self.hessian)
        units = np.broadcast_to(self.units.scales, self.layout.free.shape)[self.layout.free]
        return float(np.linalg.slogdet(balanced)[1] + 2 * np.log(scales).sum() + 2 * np.log(units).sum())
