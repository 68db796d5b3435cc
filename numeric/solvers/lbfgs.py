"""Preconditioned L-BFGS, for a convex loss on more data than Newton's method can go through cheaply.

Samples and single precision bring the point close. Only all the rows, in double precision, can say that it has
arrived, and they say so with a bound on the gap to the minimum.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from numeric.objective.dependence import entangled
from numeric.objective.objective import Local, Objective
from numeric.objective.penalty import Penalty
from numeric.solvers.iteration import (
    COARSE,
    DRAFT_GAP,
    FINE,
    Goal,
    Solution,
    expected_gap,
    relative_length,
    search,
)
from numeric.solvers.preconditioners import (
    SAMPLE_SHARE,
    Preconditioner,
    ladder,
    whole,
)
from numeric.support import threads
from numeric.support.arrays import Array, balance, is_definite, is_sparse

_MEMORY = 10
_USUAL_STEPS = 4
_MOST_STEPS = 3000
_MOST_PRECONDITIONERS = 15
_STALLED = 40  # steps without a smaller gradient
_MANY_ROWS = 40  # for each coefficient: a sample this large has an optimum near that of all the rows
_LEAST_GAP = 1e-28  # double precision sees no further
_LONG_WAY = 5  # times the goal's length
_VALLEY = 1e-5  # the share of a column that the others leave unexplained
_HALVINGS = 12
_FAR = 0.8  # once the value is below this share of what it was, the curvature is not what it was either


def minimise_each(objective: Objective, penalties: Sequence[Penalty], goal: Goal) -> Iterator[Solution]:
    start, is_warm = objective.origin, False
    for penalty in penalties:
        yield (solution := minimise_large(objective.under(penalty), start, goal, is_warm))
        if solution.converged:
            start, is_warm = solution.point, True


def minimise_large(objective: Objective, start: Array, goal: Goal, is_warm: bool = False) -> Solution:
    """An unconverged solution means that Newton's method must look closer."""
    with np.errstate(all="ignore"), threads.borrowed if is_sparse(objective.design.X) else nullcontext():
        run = _Run(objective)
        rows = objective.row_count // SAMPLE_SHARE
        if rows >= max(_MANY_ROWS * objective.size, 1000):
            if not is_warm:
                noise = objective.size * SAMPLE_SHARE / objective.row_count  # the gap of the sample's optimum
                rough = minimise_large(run.sample(rows), start, Goal(noise))
                if rough.converged:
                    start = rough.point
                elif len(objective.prior.unpenalised_slopes):
                    # The sample is separated, so all the rows are, or nearly.
                    return rough
        elif objective.design.can_be_drafted:
            draft = run.samples[objective.row_count] = objective.sketched()
            start = run.descend(draft, start, goal)[0]
        point, converged = run.descend(objective, start, goal)
    return Solution(point, run.history, converged)


class _Pair(NamedTuple):
    step: Array
    change: Array  # of the gradient
    solved: Array  # that change, through the preconditioner
    curvature: float


class _Run:
    """What is learnt about the curvature, which a draft of the objective hands on to the objective itself."""

    def __init__(self, objective: Objective) -> None:
        self.objective, self.rungs = objective, ladder(objective)
        self.first_rung = self.rungs[0]
        self.history: list[float] = []
        self.pairs: deque[_Pair] = deque(maxlen=_MEMORY)
        self.samples: dict[int, Objective] = {}
        self.preconditioner: Preconditioner
        self.scale, self.value_when_made = 1.0, math.inf
        self.rate = 1.0  # the share of the gap that recent steps have left, at worst
        self.drift = 0.0  # how far the scores were last seen to be from those of the preconditioner
        self.made = self.age = self.rung_age = 0  # preconditioners; steps since the last, and on its rung

    @property
    def has_climbed(self) -> bool:
        return self.rungs[0] is not self.first_rung

    def sample(self, rows: int) -> Objective:
        """One row from each of so many stretches, which neither sorted nor periodic data can mislead."""
        if rows not in self.samples:
            height = self.objective.row_count
            ends = np.arange(rows + 1) * height // rows
            if rows < height:
                self.samples[rows] = self.objective.sketched(
                    np.random.default_rng(0).integers(ends[:-1], ends[1:])
                )
            else:
                self.samples[rows] = self.objective
        return self.samples[rows]

    def descend(self, objective: Objective, start: Array, goal: Goal) -> tuple[Array, bool]:
        here = objective.at(start)
        self.history.append(here.value)
        if not self.made:
            self._precondition(here)
        is_draft = objective.design.precision is np.float32
        gaps: list[float] = []
        solved = self.preconditioner.solve(here.gradient)
        while len(self.history) < _MOST_STEPS and self.made <= _MOST_PRECONDITIONERS:
            step = self._direction(here.gradient, solved)
            slope = float(here.gradient @ step)
            if not (-math.inf < slope <= 0 < here.value):
                break
            gaps.append(-slope / 2 / here.value)
            is_awkward = self.has_climbed or (not is_draft and len(gaps) > _USUAL_STEPS)
            if is_awkward and goal is COARSE and self.preconditioner.is_hessian:
                goal = FINE  # the gap says least about the coefficients here, and a true Hessian makes digits cheap
            length = relative_length(step, here.point) / goal.length
            if gaps[1:] and gaps[-1]:
                self.rate = expected_gap(gaps[-3:]) / gaps[-1]
            # A draft may stop a step short, since the objective itself takes one more.
            slack = min(2 * self.rate, 1.0) if is_draft and objective is not self.objective else 1.0
            missing = max(gaps[-1] * self.rate / goal.estimated, length * length) * slack
            if missing <= 1 and goal.bounded < math.inf:
                enough = here.value * goal.bounded / (slack or 1)
                missing = self._bound(here, solved, enough, is_draft) / enough
                if missing <= 1 and not is_draft and self._is_blind(here, goal):
                    if goal is COARSE:
                        goal, gaps = FINE, gaps[:-1]
                        continue
                    missing = math.inf
            if missing <= 1:
                self.history.append(here.value + slope / 2)
                return here.point + step, True
            idle = len(gaps) - 1 - int(np.argmin(gaps))
            if is_draft and gaps[-1] < DRAFT_GAP * (1e4 if idle > 2 else 1):
                break
            is_stuck = missing == math.inf or idle > _STALLED or gaps[-1] < _LEAST_GAP
            if self._renew(here, math.inf if is_stuck else _steps_to_gain(missing, gaps)):
                gaps, solved = [], self.preconditioner.solve(here.gradient)
                continue
            if is_stuck:
                break
            if (found := search(objective, here, step, slope, halvings=_HALVINGS)) is None:
                if not self._renew(here, math.inf):
                    break
                gaps, solved = [], self.preconditioner.solve(here.gradient)
                continue
            before, solved = solved, self.preconditioner.solve(found.gradient)
            self._learn(found.point - here.point, found.gradient - here.gradient, solved - before)
            here = found
            self.history.append(here.value)
        return here.point, False

    def _direction(self, gradient: Array, solved: Array) -> Array:
        """Nocedal's two loops. The preconditioner is linear, so what it has already solved is all that they need."""
        residual, direction, factors = gradient.copy(), solved.copy(), []
        for pair in reversed(self.pairs):
            factors.append(pair.step @ residual / pair.curvature)
            residual -= factors[-1] * pair.change
            direction -= factors[-1] * pair.solved
        direction *= self.scale
        for pair, factor in zip(self.pairs, reversed(factors), strict=True):
            direction += (factor - pair.change @ direction / pair.curvature) * pair.step
        return -direction

    def _learn(self, step: Array, change: Array, solved: Array) -> None:
        self.age, self.rung_age = self.age + 1, self.rung_age + 1
        if (curvature := float(step @ change)) > 0 and change @ solved > 0:
            self.pairs.append(_Pair(step, change, solved, curvature))
            # Halfway to the usual scale, which a few stiff directions make too small for all the others.
            self.scale = float(np.sqrt(curvature / (change @ solved)))

    def _is_blind(self, here: Local, goal: Goal) -> bool:
        """Whether a short step could hide a long way along a valley, between columns that depend on each other.

        Only the prior curves there, so the way left is the gradient over the prior's curvature.
        """
        if self.preconditioner.is_hessian:
            return False
        objective = self.objective
        slopes, prior = np.abs(objective.layout.expand(here.gradient)), objective.prior_curvatures(here.point)
        suspects = np.flatnonzero((slopes >= _LONG_WAY * goal.length * prior).any(axis=0))
        return bool(len(entangled(objective.design, suspects, _VALLEY)))

    def _bound(self, here: Local, solved: Array, enough: float, is_draft: bool) -> float:
        """The gap is at most gᵀB⁻¹g / 2, for any B that the Hessian exceeds: the prior's, or a sample's."""
        objective, bounds = self.objective, [math.inf]
        if objective.penalty.has_gaussian:
            prior = objective.prior_curvatures(here.point)
            gradient = objective.layout.expand(here.gradient)
            held = float(np.sum(gradient**2 / prior, where=prior > 0)) / 2
            free = len(objective.prior.unpenalised_slopes)
            if not free or is_draft:  # an intercept has the data's curvature alone
                bounds.append(held + max(float(here.gradient @ solved), 0.0))
            elif not self.preconditioner.is_hessian or SAMPLE_SHARE * free < objective.design.width:
                rows = self.sample(objective.row_count)
                bounds.append(held + (held <= enough and _unpenalised_gap(rows, here)))
        if self.preconditioner.is_hessian and min(bounds) > enough:
            sample = self.sample(self.rungs[0].rows)
            estimate, overweight = float(here.gradient @ solved) / 2, objective.row_count / sample.row_count
            # Beside another bound, this one is not worth a pass if it would fail even with the last drift.
            if (
                min(bounds) == math.inf
                or objective.gap_bound(estimate, self.drift, 0.0, overweight) <= enough
            ):
                self.drift, reach = sample.reach(here.point - self.preconditioner.point, solved)
                bounds.append(objective.gap_bound(estimate, self.drift, reach, overweight))
        return min(bounds)

    def _renew(self, here: Local, remaining: float) -> bool:
        """Buy a new preconditioner if the old one has cost as much in steps, and would cost more still."""
        cost, is_stuck = self.rungs[0].cost, remaining == math.inf
        has_moved_far = here.value < _FAR * self.value_when_made
        patience = max(cost, 3) * (1 if has_moved_far else 6)
        is_due = self.age >= patience and remaining > 3 * cost + 2
        if not (is_due or is_stuck):
            return False
        can_climb = len(self.rungs) > 1 and (is_stuck or self.rungs[1].cost < min(self.rung_age, remaining))
        is_stale = self.sample(self.rungs[0].rows).reach(here.point - self.preconditioner.point)[0] > 1
        if can_climb and not (is_stale and (self.preconditioner.is_hessian if is_stuck else has_moved_far)):
            del self.rungs[0]
            self.rung_age = 0
        elif not is_stale:
            self.age = 0
            return False
        self._precondition(here)
        return True

    def _precondition(self, here: Local) -> None:
        rung = self.rungs[0]
        self.preconditioner = rung.make(self.sample(rung.rows), here.point)
        self.made, self.age, self.value_when_made = self.made + 1, 0, here.value
        self.rate, self.drift = 1.0, 0.0
        solve, is_hessian = self.preconditioner.solve, self.preconditioner.is_hessian
        kept = () if is_hessian else self.pairs  # a Hessian knows more than they do
        self.pairs = deque((each._replace(solved=solve(each.change)) for each in kept), _MEMORY)
        self.scale = 0.5 if self.pairs else 1.0  # a whole step then tends to overshoot
        is_double = self.objective.design.precision is np.float64
        if rung.make is whole and not is_hessian and self.rungs[1:] and is_double:
            del self.rungs[0]  # the sample has missed a rare column, or single precision is not enough
            self._precondition(here)


def _unpenalised_gap(objective: Objective, here: Local) -> float:
    """A bound on what the entries that have no prior can gain. There is none if they separate the outcomes."""
    free = np.flatnonzero(objective.lacks_gaussian)
    scores = np.hstack(list(objective.design.scores(objective.layout.expand(here.point))))
    part, places = objective.restricted(free, always=True)
    part = replace(part, offsets=objective.with_offsets(scores, slice(None)))
    among, step = np.searchsorted(places, free), np.zeros(part.size)
    hessian = part.hessian(step, among)
    if not is_definite(balance(hessian)[0], _VALLEY):
        return math.inf
    step[among] = np.linalg.solve(hessian, here.gradient[free])
    return objective.gap_bound(float(here.gradient[places] @ step) / 2, 0.0, part.reach(step)[0])


def _steps_to_gain(factor: float, gaps: list[float]) -> float:
    """How many more steps would shrink the gap by this factor, at the recent rate."""
    if len(gaps) < 3:
        return 0.0
    recent = gaps[-1 - max(2, len(gaps) // 3) :]
    return math.log(factor) * (len(recent) - 1) / math.log(max(recent[0] / recent[-1], 1.001))
