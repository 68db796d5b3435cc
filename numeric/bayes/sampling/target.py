"""The density exp(−objective), with what chains would not find by themselves: its other peaks."""

from __future__ import annotations

import math
from contextlib import suppress
from functools import cached_property

import numpy as np

from numeric.bayes.sampling.frames import Frame
from numeric.objective.objective import Objective
from numeric.objective.stacks import HEIGHT, Stacks
from numeric.solvers.starts import other_minima
from numeric.support.arrays import Array, inverse_root

LEAST_MASS = 1e-4  # of a peak that counts, against the highest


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
                    if log_mass > math.log(LEAST_MASS):
                        peaks.append(peak)
        return peaks

    @property
    def seems_convex(self) -> bool:
        objective, penalty = self.objective, self.objective.penalty
        is_prior_plain = not (penalty.model or penalty.is_jeffreys)
        return objective.is_convex or (
            is_prior_plain and objective.likelihood.seems_convex(objective.outcomes)
        )

    def uncertain_rows(self, count: int) -> Array:
        """Different rows whose scores vary most under Laplace's law, and as many whose probabilities do."""
        likelihood, generator = self.objective.likelihood, np.random.default_rng(0)
        stack = self.objective.layout.expand(
            self.laplace.points(generator.standard_normal((2 * HEIGHT, self.size)))
        )
        of_scores, of_chances = [], [np.empty(0)]
        for _, _, scores in self.stacks.scored(stack):
            of_scores.append(scores.var(axis=1).sum(axis=0))
            if len(likelihood.class_outcomes):
                chances = np.exp(-likelihood.class_losses(scores.reshape(len(scores), -1)))
                of_chances.append(chances.reshape(*scores.shape[1:], -1).var(axis=0).sum(axis=1))
        variances = (np.concatenate(each).astype(np.float32) for each in (of_scores, of_chances))
        return np.union1d(*(np.unique(each, return_index=True)[1][-count:] for each in variances))
