"""Proximal Newton's method on a working set, without a new Hessian at every step."""

from __future__ import annotations

import math

import numpy as np

from numeric.objective.objective import Local, Objective
from numeric.solvers.iteration import Goal, Solution, expected_gap, predicted_change, relative_length, search
from numeric.solvers.orthants import IterativeModel
from numeric.solvers.proximal import QuadraticModel
from numeric.support.arrays import EPSILON, Array

_MOST_FACTORED = 1200
_MOST_STEPS = 100
_MOST_STALLS = 5  # new Hessians for a gap that the value cannot show: such steps only follow rounding errors
_SLOW = 0.05  # a step that leaves more of the gap than this calls for a new Hessian


class ReusedHessian:
    """Proximal Newton steps that keep a Hessian, with BFGS's corrections, for as long as it serves."""

    def __init__(self, objective: Objective, working: Array, start: Array) -> None:
        self.objective, self.working, self.here = objective, working, objective.at(start)
        self._renew()

    def minimise(self, objective: Objective, goal: Goal) -> Solution:
        """Until the next step is expected to reach the goal. The objective differs from the last in l1 alone."""
        rates, here = objective.l1_rates, self.here
        self.here = here._replace(value=here.value + (rates - self.objective.l1_rates) @ np.abs(here.point))
        self.objective, history = objective, [self.here.value]
        gaps: list[float] = []
        lengths: list[float] = []
        stalls = 0
        for _ in range(_MOST_STEPS):
            here = self.here
            step, change, is_exact = self.step(objective, self.model, here)
            remaining = -change / here.value
            if not (
                math.isfinite(remaining) and here.value > 0
            ):  # only then does a relative gap mean anything
                break
            gaps.append(remaining)
            lengths.append(relative_length(step, here.point))
            is_near = expected_gap(gaps[-2:]) <= goal.estimated
            if is_exact and is_near and expected_gap(lengths[-2:]) <= goal.length / 2:
                return Solution(here.point + step, history, converged=True)
            if gaps[1:] and remaining >= _SLOW * gaps[-2]:
                if (stalls := stalls + (remaining < EPSILON)) > _MOST_STALLS:
                    break
                gaps, lengths = [], []
                self._renew()
                continue
            if (found := search(objective, here, step, 2 * change, rates, halvings=30)) is None:
                break
            self.model.learn(
                (found.point - here.point)[self.working], (found.gradient - here.gradient)[self.working]
            )
            self.here = found
            history.append(found.value)
        return Solution(self.here.point, history, converged=False)

    def step(
        self, objective: Objective, model: QuadraticModel | IterativeModel, here: Local
    ) -> tuple[Array, float, bool]:
        """The model's step, about how much it changes the value, and whether it reaches the model's minimum."""
        step, rates, working = np.zeros(objective.size), objective.l1_rates, self.working
        step[working], is_exact = model.step(here.point[working], here.gradient[working], rates[working])
        return step, predicted_change(here, step, rates) / 2, is_exact

    def _renew(self) -> None:
        self.anchor = self.here.point
        objective, working = self.objective, self.working
        self.model: QuadraticModel | IterativeModel
        if len(working) <= _MOST_FACTORED:
            self.model = QuadraticModel(
                objective.hessian(self.anchor, None if len(working) == objective.size else working)
            )
            return
        times, diagonal = objective.hessian_operator(self.anchor)

        def times_within(vector: Array) -> Array:
            whole = np.zeros(objective.size)
            whole[working] = vector
            return times(whole)[working]

        self.model = IterativeModel(times_within, diagonal[working])
