"""The lasso on large data. Fits run on the few columns that seem to matter, and one pass checks several of them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from numeric.objective.objective import Local, Objective
from numeric.objective.penalty import Penalty
from numeric.solvers.iteration import COARSE, DRAFT_GAP, Goal, Solution, relative_length
from numeric.solvers.proximal import violators, worst_violators
from numeric.solvers.reused_hessian import ReusedHessian
from numeric.support.arrays import Array, is_sparse

_BATCH = 6
_LEAST_NEWCOMERS = 60
_NEARLY = 0.75  # a zero whose slope is expected to reach this share of its rate is worth a place
_LAST_GAIN = 10  # the step after the check shrinks the gap by more than this
_MOST_ROUNDS = 50
_PATIENT_ROUNDS = 8  # after these, no column leaves the working set, which ends any cycle
_ROUGH = Goal(1e-4)  # enough while columns are known to be missing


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
            found = _solve_within(objective, draft, working, batch, point, _ROUGH if is_rough else goal)
        if not found and draft is objective:
            break
        if not found or (rounds > 1 and not is_rough and not found[0].bound <= goal.bounded):
            draft = objective  # single precision is not enough for these columns
        outside_rates = unit_rates.copy()
        outside_rates[working] = 0
        for penalty, (solution, gradient, bound) in zip(batch, found, strict=False):
            point, history = solution.point, history + solution.history
            missing = violators(point, gradient, outside_rates * penalty.l1)
            if is_rough or len(missing) or not bound <= goal.bounded:
                break
            yield Solution(point, history, converged=True)
            if last_l1 > penalty.l1:
                trend = (gradient - last_gradient) / (penalty.l1 - last_l1)
            last_l1, last_gradient, done, rounds, history = penalty.l1, gradient, done + 1, 0, []
    yield from [Solution(point, history, converged=False)] * (len(penalties) - done)


def _draft(objective: Objective) -> Objective:
    """A copy in single precision, from which columns are quick to take."""
    if is_sparse(objective.design.X) or not objective.design.can_be_drafted:
        return objective
    draft = objective.sketched()
    return replace(draft, design=replace(draft.design, by_columns=True))


def _solve_within(
    objective: Objective,
    draft: Objective,
    working: Array,
    penalties: Sequence[Penalty],
    start: Array,
    goal: Goal,
) -> list[_Candidate]:
    """The optimum over the `working` entries for each penalty, up to one that does not converge."""
    part, places = draft.restricted(working)
    aim = replace(goal, estimated=_LAST_GAIN * goal.estimated)
    if draft is not objective:
        aim = replace(aim, estimated=max(aim.estimated, DRAFT_GAP), length=max(aim.length, COARSE.length))
    parts = [part.under(penalty) for penalty in penalties]
    solver = ReusedHessian(parts[0], np.searchsorted(places, working), start[places])
    solutions = []
    for each in parts:
        if not (solution := solver.minimise(each, aim)).converged:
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
        is_settled = is_exact and here.value > 0 and relative_length(step, here.point) <= aim.length
        point = np.zeros_like(start)
        point[places] = here.point + step
        history = [*solution.history, here.value, here.value + change]
        ends.append((Solution(point, history, True), -change / here.value if is_settled else math.inf))
        moves += [here.point - anchor, step]
    reaches = part.reach(*moves).reshape(-1, 2)
    return [
        _Candidate(solution, data.gradient, objective.gap_bound(estimate, *reach))
        for (solution, estimate), data, reach in zip(ends, checked, reaches, strict=True)
    ]
