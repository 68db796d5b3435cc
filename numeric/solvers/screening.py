"""The lasso on large data. Fits run on the few columns that seem to matter, and one pass checks several of them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from numeric._arrays import Array
from numeric.objective import Objective
from numeric.penalty import Penalty
from numeric.solvers.iteration import (
    DRAFT_GAP,
    Goal,
    Local,
    Solution,
    expected_gap,
    gap_bound,
    predicted_change,
    search,
)
from numeric.solvers.lasso import QuadraticModel, violators, worst_violators
from numeric.solvers.orthants import IterativeModel

_BATCH = 6
_LEAST_NEWCOMERS = 60
_NEARLY = 0.8  # a zero whose slope is expected to reach this share of its rate is worth a place
_MOST_FACTORED = 400
_MOST_STEPS = 100
_MOST_ROUNDS = 50
_PATIENT_ROUNDS = 8  # after these, no column leaves the working set, which ends any cycle
_ROUGH_GAP = 1e-4  # enough while columns are known to be missing
_SLOW = 0.05  # a step that leaves more of the gap than this calls for a new Hessian


class _Candidate(NamedTuple):
    solution: Solution
    gradient: Array  # of the data's loss, in all the entries
    bound: float  # on the relative gap, if no column is missing


def follow_path(
    objective: Objective, penalties: Sequence[Penalty], start: Local, goal: Goal
) -> Iterator[Solution]:
    """A solution for each penalty, strongest first. From one that does not converge, none does."""
    point, gradient, unit_rates = start.point, start.gradient, objective.l1_rates / objective.penalty.l1
    trend, last_l1, last_gradient = np.zeros_like(point), 0.0, gradient  # how the gradient moves with l1
    working, done, rounds = np.arange(0), 0, 0
    draft = _draft(objective) if len(penalties) >= _BATCH else objective
    history: list[float] = []
    while done < len(penalties) and rounds < _MOST_ROUNDS:
        active = np.flatnonzero((point != 0) | (unit_rates == 0))
        room = max(_LEAST_NEWCOMERS, len(active))
        needed = worst_violators(point, gradient, unit_rates * penalties[done].l1)
        is_rough = len(needed) > room
        batch = penalties[done : done + (1 if is_rough else _BATCH)]
        # A slope may keep to its trend, or to its share of l1: each misses some of the columns that will enter.
        shrunk = gradient * (1.1 * batch[-1].l1 / batch[0].l1)
        expected = np.maximum(np.abs(gradient + trend * (batch[-1].l1 - last_l1)), np.abs(shrunk))
        likely = worst_violators(point, expected, unit_rates * batch[-1].l1 * _NEARLY)
        kept = working if rounds > _PATIENT_ROUNDS else active
        working, rounds = np.unique(np.r_[kept, active, needed[:room], likely[:room]]), rounds + 1
        with np.errstate(all="ignore"):
            found = _solve_within(
                objective, draft, working, batch, point, _ROUGH_GAP if is_rough else goal.estimated
            )
        if not found and draft is objective:
            break
        if not (found and (is_rough or found[0].bound <= goal.bounded or not rounds > 1)):
            draft = objective
        for penalty, (solution, gradient, bound) in zip(batch, found, strict=False):
            point, history = solution.point, history + solution.history
            missing = np.setdiff1d(violators(point, gradient, unit_rates * penalty.l1), working)
            if is_rough or len(missing) or not bound <= goal.bounded:
                break
            yield Solution(point, history, converged=True)
            if last_l1 > penalty.l1:
                trend = (gradient - last_gradient) / (penalty.l1 - last_l1)
            last_l1, last_gradient, done, rounds, history = penalty.l1, gradient, done + 1, 0, []
    yield from [Solution(point, history, converged=False)] * (len(penalties) - done)


def _draft(objective: Objective) -> Objective:
    """A copy in single precision, from which columns are quick to take."""
    if not objective.design.can_be_drafted:
        return objective
    draft = objective.sketched()
    return replace(draft, design=replace(draft.design, by_columns=True))


def _solve_within(
    objective: Objective,
    draft: Objective,
    working: Array,
    penalties: Sequence[Penalty],
    start: Array,
    gap: float,
) -> list[_Candidate]:
    """The optimum over the `working` entries for each penalty, up to one that does not converge."""
    part, places = draft.restricted(working)
    gap = gap if draft is objective else max(gap, DRAFT_GAP)
    parts = [part.under(penalty) for penalty in penalties]
    solver = _ReusedHessian(parts[0], np.searchsorted(places, working), start[places])
    solutions = []
    for each in parts:
        if not (solution := solver.minimise(each, gap)).converged:
            break
        solutions.append((solution, solver.model, solver.anchor))
    if not solutions:
        return []
    points = np.zeros((len(solutions), len(start)))
    points[:, places] = [solution.point for solution, *_ in solutions]
    checked = objective.data_at_each(points)
    # The pass that looks for missing columns also pays for one more step, whose length tells the gap.
    ends, moves = [], []
    for each, (solution, model, anchor), data in zip(parts, solutions, checked, strict=False):
        here = each.with_penalty(Local(solution.point, data.value, data.gradient[places]))
        step, change, is_exact = solver.step(each, model, here)
        point = np.zeros_like(start)
        point[places] = here.point + step
        history = [*solution.history, here.value, here.value + change]
        ends.append((Solution(point, history, True), -change / here.value if is_exact else math.inf))
        moves += [here.point - anchor, step]
    reaches = part.reach(*moves).reshape(-1, 2)
    return [
        _Candidate(solution, data.gradient, gap_bound(estimate, *reach))
        for (solution, estimate), data, reach in zip(ends, checked, reaches, strict=True)
    ]


class _ReusedHessian:
    """Proximal Newton steps that keep a Hessian, with BFGS's corrections, for as long as it serves."""

    def __init__(self, objective: Objective, working: Array, start: Array) -> None:
        self.objective, self.working, self.here = objective, working, objective.at(start)
        self._renew()

    def minimise(self, objective: Objective, gap: float) -> Solution:
        """Until the next step is expected to leave this gap. The objective differs from the last in l1 alone."""
        rates, here = objective.l1_rates, self.here
        self.here = here._replace(value=here.value + (rates - self.objective.l1_rates) @ np.abs(here.point))
        self.objective, history = objective, [self.here.value]
        gaps: list[float] = []
        for _ in range(_MOST_STEPS):
            here = self.here
            step, change, is_exact = self.step(objective, self.model, here)
            remaining = -change / here.value
            if not math.isfinite(remaining):
                break
            gaps.append(remaining)
            if expected_gap(gaps[-2:]) <= gap and is_exact:
                return Solution(here.point + step, history, converged=True)
            if gaps[1:] and remaining >= _SLOW * gaps[-2]:
                gaps.clear()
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
