"""The damped iteration that Newton's method and its relatives share, and the rule that stops it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from numeric.objective.objective import Local
from numeric.support import progress
from numeric.support.arrays import EPSILON, Array

# A small gradient proves nothing, since it also vanishes on the way to an optimum at infinity. A small Newton
# step does: it estimates the error that is left, and taking it squares that error.
_SMALL_STEP = 1e-9
_SMALL_TWICE = 1e-7  # enough twice running, where rounding keeps the steps from shrinking further
_SMALL_SCORE_CHANGE = 3e-5  # an outlier's curvature can keep the steps short until its own score has moved on
_SMALL_GAIN = 1e-12
DRAFT_GAP = 1e-13  # single precision sees no further
_SUFFICIENT_DECREASE = 1e-4
_HALVINGS = 1100  # the whole range of a float


class Objective(Protocol):
    """A smooth function plus Σ l1_rates·|point|, in units where a change of 1 in an entry is a large one."""

    @property
    def l1_rates(self) -> Array: ...
    def at(self, point: Array, with_hessian: bool = False) -> Local: ...
    def gradient_rounding(self, point: Array) -> Array: ...
    def hessian(self, point: Array, among: Array | None = None) -> Array: ...
    def score_change(self, point: Array, step: Array) -> float: ...


class Proposal(NamedTuple):
    """A step towards the minimum of the local quadratic model."""

    step: Array
    is_exact: bool = True  # whether it reaches that minimum, so that its length estimates the error
    hessian: Array | None = None
    is_well_conditioned: bool = False  # whether that Hessian is known to be


@dataclass(frozen=True)
class Solution:
    point: Array
    history: list[float]  # the value at the start and after each step
    converged: bool
    hessian: Array | None = None
    change: Array | None = None  # if the Hessian is in other coordinates u: the point is change @ u
    is_well_conditioned: bool = False


@dataclass(frozen=True)
class Goal:
    """Gaps to the minimum, relative to it."""

    estimated: float  # what the last step is expected to leave
    bounded: float = math.inf  # what is certain even before that step
    length: float = math.inf  # of the last step, since a column of a few rows hardly shows in the gap


FINE = Goal(estimated=1e-24, bounded=1e-11, length=1e-6)
COARSE = Goal(estimated=1e-10, bounded=1e-8, length=2e-4)

Method = Callable[[Any, Local], Proposal]


def minimise(
    objective: Objective,
    method: Method,
    start: Array,
    most_steps: int,
    with_hessian: bool = False,
    stretches: bool = False,
) -> Solution:
    """Follow a method's proposals, shortened where they overshoot, until they are negligible.

    A loss that flattens out towards 0 is undershot by a quadratic model, the more so the larger the share of it
    that a step removes. With `stretches`, such steps are lengthened, which saves one or two.
    """
    with np.errstate(all="ignore"):  # a trial step may overflow; it is then refused
        here = objective.at(start, with_hessian)
        history, previous_length, idle_steps = [here.value], math.inf, 0
        rates = objective.l1_rates if np.count_nonzero(objective.l1_rates) else None
        for _ in range(most_steps):
            step, is_exact, hessian, is_well_conditioned = method(objective, here)
            slope = predicted_change(here, step, rates)
            if not math.isfinite(slope):
                break
            length = relative_length(step, here.point)
            is_flat = abs(slope) <= _SMALL_GAIN * max(abs(history[0]), abs(history[-1]))
            is_short = length <= _SMALL_STEP or max(length, previous_length) <= _SMALL_TWICE
            is_settled = is_short and (is_flat or length <= 4 * EPSILON) and is_exact
            if is_settled and objective.score_change(here.point, step) <= _SMALL_SCORE_CHANGE:
                history.append(here.value + slope / 2)
                return Solution(
                    here.point + step, history, math.isfinite(history[-1]), hessian, None, is_well_conditioned
                )
            idle_steps = idle_steps + 1 if is_flat and not is_exact else 0
            if stretches and is_exact and -slope > 0.02 * here.value > 0:
                stretch = 1 / (1 - min(-0.7 * slope / here.value, 0.6))
                step, slope = stretch * step, stretch * slope
            found = search(objective, here, step, slope, rates, with_hessian)
            if found is None or idle_steps > 10:
                break
            here, previous_length = found, length
            history.append(here.value)
    return Solution(here.point, history, converged=False)


def relative_length(step: Array, point: Array) -> float:
    return float((np.abs(step) / np.maximum(np.abs(point), 1.0)).max(initial=0.0))


def expected_gap(gaps: Sequence[float]) -> float:
    """What one more step will leave of the last of these gaps, if it does as well as the worst before it."""
    return gaps[-1] * max((new / old if new < old else 1.0 for old, new in pairwise(gaps)), default=1.0)


def predicted_change(here: Local, step: Array, rates: Array | None) -> float:
    """The change in the objective that its linear model predicts for the whole step."""
    slope = float(here.gradient @ step)
    if rates is None:
        return slope
    # Subtracting absolute values would lose the digits of a short step.
    signs = np.sign(here.point + step)
    return slope + float(rates @ (signs * step + (signs * here.point - np.abs(here.point))))


def search(
    objective: Objective,
    here: Local,
    step: Array,
    slope: float,
    rates: Array | None = None,
    with_hessian: bool = False,
    halvings: int = _HALVINGS,
) -> Local | None:
    """Halve the step until the objective falls. Only a whole step, the usual case, gets its Hessian at once."""
    progress.pulse()
    for count in range(halvings):
        fraction = 0.5**count
        trial = objective.at(here.point + fraction * step, with_hessian and not count)
        rise = trial.value - here.value
        if not math.isfinite(rise):
            continue
        if rise <= _SUFFICIENT_DECREASE * fraction * slope + 8 * EPSILON * abs(here.value):
            return trial
        # Near the optimum, rounding hides the fall in value, but the slope still shows it (Hager and Zhang).
        is_level = rise <= 1e-6 * abs(here.value)
        if is_level and slope + (trial.gradient - here.gradient) @ step <= -slope / 2:
            return trial
    return None
