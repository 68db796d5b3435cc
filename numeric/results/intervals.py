"""Intervals for a fit's coefficients, and for what it predicts."""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

from numeric.objective.design import Design
from numeric.objective.jeffreys import JeffreysObjective
from numeric.results.deviance import require_digits, require_maximum
from numeric.results.state import (
    Record,
    coefficients_of,
    errors_of,
    matrix_of,
    modes_of,
    offset_for,
    point_in,
    problem_of,
    scores_of,
)
from numeric.solvers.firth import minima
from numeric.solvers.iteration import minimise
from numeric.solvers.newton import corrected_step, newton_step
from numeric.solvers.profiles import Profile
from numeric.support import progress
from numeric.support.arguments import read_level
from numeric.support.arrays import Array, Data, dense, inverse_root
from numeric.support.wording import shown

_SIDES = np.array([-1.0, 1.0])


def intervals_of(fit: Record, level: float, method: str) -> Array:
    if method not in ("wald", "profile"):
        raise ValueError(f"unknown method {shown(method)}: there are 'wald' and 'profile'")
    reach = _reach(level)
    distances = errors_of(fit)[..., None] * reach * _SIDES if method == "wald" else _profiled(fit, reach)
    return coefficients_of(fit)[..., None] + distances


def predicted_intervals(fit: Record, X: Data, level: float, offset: Data) -> Array:
    likelihood, reach = fit.state.likelihood, _reach(level)
    if likelihood.model.scores is not None or (fit.classes is not None and len(fit.classes) != 2):
        raise ValueError(
            "an interval is made on the scale of one score, so it needs a fit such as fit_logistic's"
        )
    modes, matrix = modes_of(fit), matrix_of(fit, X)
    blocks = Design.plain(matrix, fit.state.has_intercept).blocks(tall=True)
    errors = np.concatenate([np.linalg.norm(dense(rows @ modes.T), axis=1) for _, rows in blocks])
    scores = scores_of(fit, matrix, offset_for(fit, X, offset))
    ends = scores[None, :, None] + errors[:, None] * reach * _SIDES
    if fit.classes is None:
        return np.sort(likelihood.mean(ends), axis=1)
    return np.sort(likelihood.positive_chances(ends), axis=1)


def _reach(level: float) -> float:
    """In standard errors."""
    return -NormalDist().inv_cdf((1 - read_level(level)) / 2)


def _profiled(fit: Record, reach: float) -> Array:
    """Firth's estimate has those of its penalised likelihood, which unlike Wald's suit separated data."""
    penalty = fit.state.penalty
    if not penalty.is_jeffreys:
        require_maximum(fit, "a profile interval")
    require_digits(fit, "a profile interval", reach**2)
    objective = problem_of(fit, "a profile interval").objective(penalty)
    method = corrected_step if penalty.is_jeffreys else newton_step
    readings = objective.coefficients(np.eye(objective.size)).reshape(objective.size, -1).T
    distances = np.zeros((len(readings), 2))
    with progress.Task("Profile intervals", len(readings)), np.errstate(all="ignore"):
        start = point_in(objective, fit)
        best = objective.at(minimise(objective, method, start, 5, with_hessian=True).point, with_hessian=True)
        assert best.hessian is not None
        root, rise = inverse_root(best.hessian), reach**2 / 2
        others = minima(objective)[1:] if isinstance(objective, JeffreysObjective) else []
        valleys = [each.point for each in others if each.history[-1] < best.value + 2 * rise]
        for ends, reading in zip(distances, readings, strict=True):
            whitened = root @ reading
            if (error := np.hypot.reduce(whitened, initial=0)) > 0:  # a reference class has none
                move = whitened / error @ root * reach
                ends[:] = [
                    Profile(objective, method, best, reading, side * move, rise, valleys).end()
                    for side in _SIDES
                ]
            progress.advance()
    return distances.reshape(*coefficients_of(fit).shape, 2)
