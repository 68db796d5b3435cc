"""The damped iteration that Newton's method and its relatives share, and the rule that stops it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from numeric._arrays import EPSILON, Array

# A small gradient proves nothing, since it also vanishes on the way to an optimum at infinity. A small Newton
# step does: it estimates the error that is left, and taking it squares that error.
_SMALL_STEP = 1e-9
_SMALL_TWICE = 1e-7  # enough twice running, where rounding keeps the steps from shrinking further
_SMALL_SCORE_CHANGE = 3e-5  # an outlier's curvature can keep the steps short until its own score has moved on
_SMALL_GAIN = 1e-12
_SUFFICIENT_DECREASE = 1e-4
_HALVINGS = 1100  # the whole range of a float


class Objective(Protocol):
    """A smooth function plus Σ l1_rates·|point|, in units where a change of 1 in an entry is a large one."""

    @property
    def l1_rates(self) -> Array: ...
    def value(self, point: Array) -> float: ...
    def gradient(self, point: Array) -> Array: ...
    def gradient_rounding(self, point: Array) -> Array: ...
    def hessian(self, point: Array, among: Array | None = None) -> Array: ...
    def score_change(self, point: Array, step: Array) -> float: ...


@dataclass(frozen=True)
class Proposal:
    """A step towards the minimum of the local quadratic model."""

    step: Array
    is_exact: bool = True  # whether it reaches that minimum, so that its length estimates the error
    hessian: Array | None = None


@dataclass(frozen=True)
class Solution:
    point: Array
    history: list[float]  # the value at the start and after each step
    converged: bool
    hessian: Array | None = None
    change: Array | None = None  # if the Hessian is in other coordinates u: the point is change @ u


Method = Callable[[Any, Array, Array], Proposal]  # (objective, point, gradient)


def minimise(objective: Objective, method: Method, start: Array, most_steps: int) -> Solution:
    """Follow a method's proposals, shortened where they overshoot, until they are negligible."""
    with np.errstate(all="ignore"):  # a trial step may overflow; it is then refused
        point, history = start, [objective.value(start)]
        previous_length, idle_steps = np.inf, 0
        for _ in range(most_steps):
            gradient = objective.gradient(point)
            proposal = method(objective, point, gradient)
            step = proposal.step
            slope = _slope(objective, point, step, gradient)
            if not np.isfinite(slope):
                break
            length = relative_length(step, point)
            is_flat = abs(slope) <= _SMALL_GAIN * max(abs(history[0]), abs(history[-1]))
            is_short = length <= _SMALL_STEP or max(length, previous_length) <= _SMALL_TWICE
            is_settled = is_short and (is_flat or length <= 4 * EPSILON) and proposal.is_exact
            if is_settled and objective.score_change(point, step) <= _SMALL_SCORE_CHANGE:
                point = point + step
                history.append(objective.value(point))
                return Solution(point, history, bool(np.isfinite(history[-1])), proposal.hessian)
            idle_steps = idle_steps + 1 if is_flat and not proposal.is_exact else 0
            found = _search(objective, point, step, history[-1], slope)
            if found is None or idle_steps > 10:
                break
            point, previous_length = found[0], length
            history.append(found[1])
    return Solution(point, history, converged=False)


def relative_length(step: Array, point: Array) -> float:
    return float(np.max(np.abs(step) / np.maximum(np.abs(point), 1), initial=0))


def _slope(objective: Objective, point: Array, step: Array, gradient: Array) -> float:
    """The change in the objective that its linear model predicts for the whole step."""
    return float(gradient @ step + objective.l1_rates @ (np.abs(point + step) - np.abs(point)))


def _search(
    objective: Objective, point: Array, step: Array, value: float, slope: float
) -> tuple[Array, float] | None:
    """Halve the step until the objective falls."""
    for halvings in range(_HALVINGS):
        fraction = 0.5**halvings
        trial = point + fraction * step
        trial_value = objective.value(trial)
        if not np.isfinite(trial_value):
            continue
        rise = trial_value - value
        if rise <= _SUFFICIENT_DECREASE * fraction * slope + 8 * EPSILON * abs(value):
            return trial, trial_value
        # Near the optimum, rounding hides the fall in value, but the slope still shows it (Hager and Zhang).
        is_level = rise <= 1e-6 * abs(value)
        if is_level and _slope(objective, point, step, objective.gradient(trial)) <= -slope / 2:
            return trial, trial_value
    return None
