"""Where to start a fit. A loss that is not known to be convex is tried from several places."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from numeric.errors import ConvergenceError
from numeric.objective.jeffreys import JeffreysObjective
from numeric.objective.likelihood import likeliest_scores
from numeric.objective.objective import Objective
from numeric.solvers.firth import minima
from numeric.solvers.iteration import Method, Solution, minimise
from numeric.solvers.newton import newton_step
from numeric.support.arrays import Array, dense

_SAMPLE_ROWS = 2000
_SUBSETS = 300
_WORK = 3e8  # multiplications, for the subsets together
_BEST, _RANDOM = 8, 6  # starts of each kind that are followed to their end
_MOST_STEPS = 200
_SURE = 3.0  # the score of a row that would like an infinite one


def starting_point(objective: Objective) -> Array:
    """The origin, unless the model needs other scores, as one whose score is a positive rate does."""
    if objective.likelihood.is_like_logistic:
        return objective.origin
    matrix = np.zeros((objective.likelihood.count, objective.design.width))
    ladder = np.arange(1.0, len(matrix) + 1)
    for intercepts in (0, 1, 0.5, -1, ladder, -ladder):
        matrix[:, 0] = intercepts
        point = objective.origin + objective.layout.reduce(matrix)
        with np.errstate(all="ignore"):
            if np.isfinite(objective.value(point)):
                return point
    raise ConvergenceError(
        "found no coefficients to start from at which every row has a positive density: "
        "check the outcomes, or write the density so that any real score is allowed"
    )


def best_start(objective: Objective, method: Method, usual: Array) -> Array:
    """The one that leads lowest, even if that is to no minimum: the fit then says so. The `usual` one wins a tie."""
    best, lowest = usual, np.inf
    with np.errstate(all="ignore"):
        for start in (usual, *_others(objective, usual)):
            if np.isfinite(objective.value(start)):
                found = minimise(objective, method, start, _MOST_STEPS)
                if (value := found.history[-1]) + 1e-10 * abs(value) < lowest:
                    best, lowest = start, value
    return best


def other_minima(objective: Objective, optimum: Array) -> list[Solution]:
    """Those that the same search finds, or the optimum's mirror image leads to. Some may be the optimum itself."""
    if isinstance(objective, JeffreysObjective):
        found = minima(objective)
    else:
        starts = (objective.origin, -optimum, *_others(objective, objective.origin))
        valid = (each for each in starts if np.isfinite(objective.value(each)))
        found = [minimise(objective, newton_step, each, _MOST_STEPS, with_hessian=True) for each in valid]
    return [each for each in found if each.converged]


def _others(objective: Objective, usual: Array) -> list[Array]:
    generator = np.random.default_rng(0)
    count = objective.row_count
    sample = objective.estimated_from(
        np.sort(generator.choice(count, min(count, _SAMPLE_ROWS), replace=False))
    )
    scattered = [usual + generator.normal(size=len(usual)) * 2.0**power for power in range(_RANDOM)]
    valued = {f"{sample.value(each):.6g}": each for each in _through_rows(sample, generator)}
    ranked = sorted((value for value in valued if np.isfinite(float(value))), key=float)
    return [*(valued[each] for each in ranked[:_BEST]), *scattered]


def _through_rows(sample: Objective, generator: np.random.Generator) -> Iterator[Array]:
    """Coefficients that give all the rows, or a few at random, the scores that they like best.

    Each minimum of a robust loss suits one group of rows, and some of the draws fall within that group.
    """
    height, width = sample.row_count, sample.design.width
    if sample.likelihood.count > 1 or height * width**2 > 10 * _WORK:
        return
    rows, outcomes = dense(sample.design.units.rows(sample.design.X)), sample.outcomes
    best, _ = likeliest_scores(lambda scores: sample.likelihood.loss(scores, outcomes), outcomes)
    wanted = np.nan_to_num(best, posinf=_SURE, neginf=-_SURE) - (
        0 if sample.offsets is None else sample.offsets[0]
    )
    draws = int(min(_SUBSETS, _WORK / width**3)) * (height > width)
    for chosen in (
        np.arange(height),
        *(generator.choice(height, width, replace=False) for _ in range(draws)),
    ):
        yield np.linalg.lstsq(rows[chosen], wanted[chosen])[0]
