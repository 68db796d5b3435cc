"""How a fit shares a coefficient among dependent columns.

The data, and an l1 penalty too, can be level in that choice. Only the smooth prior is left to make it, and on
columns in large units its pull is lost in the rounding of theirs.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from numeric import progress
from numeric._arrays import EPSILON, Array
from numeric.dependence import are_tangled
from numeric.objective import Objective
from numeric.solvers.iteration import Local, Solution, relative_length
from numeric.solvers.lasso import SLACK
from numeric.solvers.newton import ACCURACY, balance, newton_step

_NEARLY = 0.999  # a zero whose slope is this share of its rate may be tied
_MARGIN = 100  # on estimates of rounding errors
_DRIFT = 20  # an iterative solver adds such an error at each of its steps
_DAMPING = 1e-12
_FEW = 300  # so few columns are quicker to compare than to narrow down by their slopes
_LARGEST_FACE = 1500
_MOST_STEPS = 30  # beyond those that stop at a kink


def may_be_tied(objective: Objective, point: Array, accuracy: float = ACCURACY) -> bool:
    """Whether columns that matter at this optimum are dependent, and the prior's hold on them is weak."""
    if not objective.penalty.smooth_priors or np.count_nonzero(point) > _LARGEST_FACE:
        return False
    noise = _MARGIN * (_DRIFT * _rounding(objective) + SLACK * objective.l1_rates)
    loose = np.flatnonzero(noise > accuracy * _holds(objective, point))
    if not objective.layout.entries(loose)[1].any():
        return False
    if len(loose) <= _FEW and not are_tangled(_among(objective, loose).design):
        return False
    entries = _in_play(objective, point)
    loose = np.intersect1d(loose, entries)
    return bool(len(loose) and len(entries) <= _LARGEST_FACE) and are_tangled(_among(objective, loose).design)


def settle_ties(objective: Objective, near: Solution) -> Solution | None:
    """From a point that is near the optimum in its scores: Newton's steps in untangled coordinates, each with
    the signs held. None if they do not arrive."""
    point, rates = near.point.copy(), objective.l1_rates
    signs = np.sign(point) * (rates > 0)
    with np.errstate(all="ignore"):
        for _ in range(_MOST_STEPS + 2 * np.count_nonzero(point)):
            progress.pulse()
            entries = np.union1d(_in_play(objective, point), np.flatnonzero(signs))
            if len(entries) > _LARGEST_FACE:
                return None
            if (found := _step(_among(objective, entries), point[entries], signs[entries])) is None:
                return None
            step, entering = np.zeros((2, len(point)))
            step[entries], entering[entries], error = found
            reach = np.where(step * signs < 0, -point / step, np.inf)
            fraction = reach.min(initial=1.0)
            point += fraction * step
            if (stopped := reach <= fraction).any():
                point[stopped] = signs[stopped] = 0
            elif relative_length(step, point) <= ACCURACY / _MARGIN:
                if not error < ACCURACY:
                    return None
                if not entering.any():
                    return Solution(point, [*near.history, objective.value(point)], converged=True)
                signs += entering
    return None


def _step(objective: Objective, point: Array, signs: Array) -> tuple[Array, Array, float] | None:
    """Newton's step with these signs, the sign that each zero should take after it, and its rounding error."""
    from numeric.untangling import Untangled  # late, since it needs scipy

    rates, l1 = objective.l1_rates, objective.penalty.l1
    is_free = (signs != 0) | (rates == 0)
    untangled = Untangled.of(objective, outside=~is_free)
    start = np.linalg.solve(untangled.change, point) * is_free

    def pulls(signs: Array) -> Array:
        """The l1 penalty's slopes. Its strength comes in last, since products with it would be rounded."""
        return l1 * untangled.slopes(signs * (rates / (l1 or 1)))

    gradient, hessian = untangled.at(start).gradient, untangled.hessian(start)
    if not objective.penalty.smooth_priors:
        hessian += np.diag(_DAMPING * rates)  # any of a plain lasso's tied optima will do
    face = Local(start[is_free], 0.0, (gradient + pulls(signs))[is_free], hessian[np.ix_(is_free, is_free)])
    proposal = newton_step(untangled, face)
    if not (proposal.is_exact and np.isfinite(proposal.step).all()):
        return None
    slopes = gradient + hessian[:, is_free] @ proposal.step
    noise = untangled.gradient_rounding(start)
    entering = np.zeros(len(point))
    for sign in (1, -1):
        cost = sign * pulls(np.where(is_free, signs, sign))
        entering[~is_free & (-sign * slopes - cost > _MARGIN * noise + SLACK * np.abs(cost))] = sign
    change, (balanced, scales) = untangled.change[:, is_free], balance(hessian[np.ix_(is_free, is_free)])
    errors = np.linalg.norm(change / scales @ np.linalg.inv(balanced) * (noise[is_free] / scales), axis=1)
    return change @ proposal.step, entering, relative_length(errors, point)


def _in_play(objective: Objective, point: Array) -> Array:
    """The entries that are not 0, or might not stay so."""
    gradient, rates = objective.gradient(point), objective.l1_rates
    is_free = (point != 0) | (rates == 0)
    unsettled = np.abs(gradient + rates * np.sign(point))[is_free].max(initial=0)
    slopes = np.abs(gradient) + _MARGIN * (unsettled + _rounding(objective))
    return np.flatnonzero(is_free | (slopes >= _NEARLY * rates))


def _holds(objective: Objective, point: Array) -> Array:
    """The prior's curvature in each entry."""
    return ((objective.layout.basis**2).T @ objective.prior_curvatures(point))[objective.layout.free]


def _rounding(objective: Objective) -> float:
    """Of the data's gradient, roughly, and without a pass through the rows."""
    return EPSILON * objective.weights.max() * objective.row_count**0.5


def _among(objective: Objective, entries: Array) -> Objective:
    """With every other entry held at 0."""
    part, places = objective.restricted(entries, always=True)
    free = part.layout.free.copy()
    free[part.layout.free] = np.isin(places, entries)
    return replace(part, layout=replace(part.layout, free=free))
