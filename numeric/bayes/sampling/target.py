"""The density exp(−objective), and what chains would not find by themselves: its other peaks, and its far tails."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from numeric.bayes.sampling.frames import Frame
from numeric.errors import ConvergenceError
from numeric.objective.objective import Objective
from numeric.objective.stacks import Stacks
from numeric.solvers.starts import other_minima
from numeric.support.arrays import EPSILON, Array, inverse_root
from numeric.support.wording import listed

_LEAST_MASS = 1e-4  # of a peak that counts, against the highest
_FAR, _FARTHER = 1e20, 1e23  # in Laplace's standard deviations
_RAYS = 32
_COARSEST = 0.01  # rounding, in the log density or in standard deviations


class Target:
    """`laplace` is the frame of the normal approximation at the optimum. Warnings are the caller's."""

    def __init__(self, objective: Objective, laplace: Frame) -> None:
        self.stacks = Stacks.of(objective)
        self.objective, self.laplace, self.size = objective, laplace, objective.size
        self.least = float(self.stacks.losses(laplace.centre[None])[0])

    @cached_property
    def peaks(self) -> list[Frame]:
        """The optimum first, and then any other minimum that is found to hold some of the mass."""
        peaks = [self.laplace]
        for found in () if self.objective.is_convex else other_minima(self.objective, self.laplace.centre):
            if all(np.linalg.norm(each.places(found.point)) > 0.1 for each in peaks):
                hessian = self.objective.hessian(found.point) if found.hessian is None else found.hessian
                with suppress(np.linalg.LinAlgError):  # a saddle
                    peak = Frame(found.point, inverse_root(hessian))
                    log_mass = peak.log_volume - self.laplace.log_volume + self.least - found.history[-1]
                    if log_mass > math.log(_LEAST_MASS):
                        peaks.append(peak)
        return peaks

    def check(self, terms: Sequence[str]) -> None:
        """Raise if no chains could be right. `terms` names the columns."""
        deviations = np.hypot.reduce(np.abs(self.laplace.root))
        if EPSILON * max(abs(self.least), np.abs(self.laplace.centre / deviations).max()) > _COARSEST:
            raise ConvergenceError(
                "the posterior is so narrow, or the loss so large, that rounding hides its shape"
            )
        self._check_tails(terms)

    def _check_tails(self, terms: Sequence[str]) -> None:
        """A convex loss with a minimum rises at least linearly. Any other is followed far out, along some rays.

        A ray that moves m coefficients stands for a volume that grows like rᵐ. So the density must fall faster than
        r⁻ᵐ to have an integral, and than r⁻ᵐ⁻² to have a variance.
        """
        if self.objective.is_convex or not len(rays := self._rays()):
            return
        far, farther = (self.stacks.losses(self.laplace.centre + each * rays) for each in (_FAR, _FARTHER))
        moved = np.count_nonzero(rays, axis=1)
        spare = np.where(farther == np.inf, np.inf, farther - far) / math.log(_FARTHER / _FAR) - moved
        matters = (moved + 2) * math.log(_FARTHER) + self.least - farther > math.log(_LEAST_MASS)

        def blamed(among: Array) -> str:
            columns = self.objective.layout.entries()[1][rays[among.argmax()] != 0]
            return listed([terms[each] for each in np.unique(columns)])

        if (is_endless := spare < 0.01).any():
            raise ValueError(
                f"the posterior is improper: its density does not die away along {blamed(is_endless)}. "
                "Give every coefficient a proper prior, the intercept too"
            )
        if (is_heavy := (spare < 2.01) & matters).any():
            raise ConvergenceError(
                f"the posterior's tail along {blamed(is_heavy)} is too heavy to have a variance, "
                "so no number of draws would settle down. Take a prior with lighter tails"
            )

    def _rays(self) -> Array:
        """Among the coefficients that no Gaussian prior holds: each alone, the optimum's own way, and at random."""
        is_open = np.isinf(self.objective.prior.deviations)[self.objective.layout.entries()[1]]
        scattered = np.random.default_rng(0).standard_normal((_RAYS, self.size)) @ self.laplace.root
        rays = np.vstack([np.eye(self.size), self.laplace.centre, scattered]) * is_open
        parts = np.abs(rays) / np.hypot.reduce(np.abs(self.laplace.root))
        rays[parts < 1e-6 * parts.max(axis=1, keepdims=True)] = 0  # or rounding would count as a move
        rays = rays[rays.any(axis=1)]
        rays /= np.linalg.norm(np.linalg.solve(self.laplace.root.T, rays.T), axis=0)[:, None]
        return np.vstack([rays, -rays])
