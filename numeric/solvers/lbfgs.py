"""Preconditioned L-BFGS, for a convex loss on more data than Newton's method can go through cheaply.

Samples and single precision bring the point close. Only all the rows, in double precision, can say that it has
arrived, and they say so with a bound on the gap to the minimum.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import nullcontext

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
                elif len(
                    objective.prior.unpenalised_slopes
                ):  # it is separated, so all the rows are, or nearly
                    return rough
        elif objective.design.can_be_drafted:
            draft = run.samples[objective.row_count] = objective.sketched()
            start = run.descend(draft, start, goal)[0]
        point, converged = run.descend(objective, start, goal)
    return Solution(point, run.history, converged)


class _Run:
    """What is learnt about the curvature, which a draft of the objective hands on to the objective itself."""

    def __init__(self, objective: Objective) -> None:
        self.objective, self.rungs = objective, ladder(objective)
        self.first_rung = self.rungs[0]
        self.history: list[float] = []
        self.pairs: deque[tuple[Array, Array, float]] = deque(maxlen=_MEMORY)
        self.samples: dict[int, Objective] = {}
        self.preconditioner: Preconditioner
        self.scale, self.value_when_made = 1.0, math.inf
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
        while len(self.history) < _MOST_STEPS and self.made <= _MOST_PRECONDITIONERS:
            step = self._direction(here.gradient)
            slope = float(here.gradient @ step)
            if not (-math.inf < slope <= 0 < here.value):
                break
            gaps.append(-slope / 2 / here.value)
            is_awkward = self.has_climbed or (not is_draft and len(gaps) > _USUAL_STEPS)
            if is_awkward and goal is COARSE and self.preconditioner.is_hessian:
                goal = FINE  # the gap says least about the coefficients here, and a true Hessian makes digits cheap
            length = relative_length(step, here.point) / goal.length
            missing = max(expected_gap(gaps[-3:]) / goal.estimated, length * length)
            if missing <= 1 and goal.bounded < math.inf:
                enough = here.value * goal.bounded
                missing = self._bound(here, enough) / enough
                if missing <= 1 and self._is_blind(here, goal):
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
                gaps = []
                continue
            if is_stuck:
                break
            if (found := search(objective, here, step, slope, halvings=_HALVINGS)) is None:
                if not self._renew(here, math.inf):
                    break
                gaps = []
                continue
            self._learn(found.point - here.point, found.gradient - here.gradient)
            here = found
            self.history.append(here.value)
        return here.point, False

    def _direction(self, gradient: Array) -> Array:
        """Nocedal's two loops."""
        residual, factors = gradient.copy(), []
        for step, change, curvature in reversed(self.pairs):
            factors.append(step @ residual / curvature)
            residual -= factors[-1] * change
        direction = self.scale * self.preconditioner.solve(residual)
        for (step, change, curvature), factor in zip(self.pairs, reversed(factors), strict=True):
            direction += (factor - change @ direction / curvature) * step
        return -direction

    def _learn(self, step: Array, change: Array) -> None:
        self.age, self.rung_age = self.age + 1, self.rung_age + 1
        if (curvature := float(step @ change)) > 0:
            self.pairs.append((step, change, curvature))
            # Halfway to the usual scale, which a few stiff directions make too small for all the others.
            self.scale = float(np.sqrt(curvature / (change @ self.preconditioner.solve(change))))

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

    def _bound(self, here: Local, enough: float) -> float:
        """The gap is at most gᵀB⁻¹g / 2, for any B that the Hessian exceeds: the prior's, or a sample's."""
        objective, bounds, solved = self.objective, [math.inf], self.preconditioner.solve(here.gradient)
        if objective.penalty.has_gaussian:
            prior = objective.prior_curvatures(here.point)
            gradient = objective.layout.expand(here.gradient)
            held = float(np.sum(gradient**2 / prior, where=prior > 0)) / 2
            if not len(objective.prior.unpenalised_slopes):  # an intercept has the data's curvature alone
                bounds.append(held + max(float(here.gradient @ solved), 0.0))
            elif not self.preconditioner.is_hessian:
                bounds.append(held + (held <= enough and _unpenalised_gap(objective, here)))
        if self.preconditioner.is_hessian and min(bounds) > enough:
            sample = self.sample(self.rungs[0].rows)
            drift, reach = sample.reach(here.point - self.preconditioner.point, solved)
            estimate, overweight = float(here.gradient @ solved) / 2, objective.row_count / sample.row_count
            bounds.append(objective.gap_bound(estimate, drift, reach, overweight))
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
        self.made, self.age, self.scale, self.value_when_made = self.made + 1, 0, 1.0, here.value
        if self.preconditioner.is_hessian:  # it knows more than they do
            self.pairs.clear()
        elif rung.make is whole and self.rungs[1:] and self.objective.design.precision is np.float64:
            del self.rungs[0]  # the sample has missed a rare column, or single precision is not enough
            self._precondition(here)


def _unpenalised_gap(objective: Objective, here: Local) -> float:
    """A bound on what the entries that have no prior can gain. There is none if they separate the outcomes."""
    free = np.flatnonzero(np.isinf(objective.prior.deviations)[objective.layout.entries()[1]])
    hessian, step = objective.hessian(here.point, free), np.zeros(objective.size)
    if not is_definite(balance(hessian)[0], _VALLEY):
        return math.inf
    step[free] = np.linalg.solve(hessian, here.gradient[free])
    return objective.gap_bound(float(here.gradient @ step) / 2, 0.0, objective.reach(step)[0])


def _steps_to_gain(factor: float, gaps: list[float]) -> float:
    """How many more steps would shrink the gap by this factor, at the recent rate."""
    if len(gaps) < 3:
        return 0.0
    recent = gaps[-1 - max(2, len(gaps) // 3) :]
    return math.log(factor) * (len(recent) - 1) / math.log(max(recent[0] / recent[-1], 1.001))
