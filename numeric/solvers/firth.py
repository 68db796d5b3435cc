"""The lowest minimum under Jeffreys' prior.

The prior rewards a far row for having a score near 0, where it adds most to the information. So there can be a
minimum for each set of far rows that are held there, and the one nearest to the origin can be far from the best.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from numeric.objective.jeffreys import JeffreysObjective
from numeric.solvers.iteration import Solution, minimise
from numeric.solvers.newton import corrected_step, newton_step
from numeric.support.arrays import Array, dense, inverse_root

_MOST_STEPS = 100
_MOST_ROUNDS = 20
_MOST_ROWS = 8  # of each kind, in a round
_HELD = 0.3  # a row with this leverage may be what keeps the point where it is
_HOPE = 1.5  # a move is tried unless it is expected to lose more than this


def minima(objective: JeffreysObjective) -> list[Solution]:
    """Lowest first. They are sought from the origin and from likelier points, and then around the lowest so far."""
    found: list[Solution] = []
    starts = [objective.origin, *_likelier(objective)]
    with np.errstate(all="ignore"):
        for _ in range(_MOST_ROUNDS):
            before = found[:1]
            for each in (minimise(objective, corrected_step, start, _MOST_STEPS) for start in starts):
                if not any(_is_same(each, other) for other in found):
                    found.append(each)
            found.sort(key=lambda each: np.nan_to_num(each.history[-1], nan=np.inf))
            best = found[0]
            if (before and best is before[0]) or not best.converged or best.hessian is None:
                break
            starts = list(neighbours(objective, best.point, inverse_root(best.hessian)))
    return found


def _is_same(new: Solution, old: Solution) -> bool:
    return old.converged and abs(new.history[-1] - old.history[-1]) <= 1e-9 * (1 + abs(old.history[-1]))


def _likelier(objective: JeffreysObjective) -> Iterator[Array]:
    """Newton's steps on the data alone, which go on for ever if the classes are separated."""
    point = objective.origin
    for steps in (5, 3, 4):
        found = minimise(objective.data, newton_step, point, steps, with_hessian=True)
        yield (point := found.point)
        if found.converged:
            return


def neighbours(objective: JeffreysObjective, point: Array, root: Array) -> Iterator[Array]:
    """Where holding or freeing one row leads, by the move that costs least under the covariance rootᵀroot."""
    scores, variances = map(np.concatenate, zip(*objective.variances(point, root), strict=True))
    likelihood, outcomes = objective.likelihood, objective.outcomes
    curvatures, most = (
        likelihood.curvatures(each[None], outcomes, objective.weights).diagonal[0]
        for each in (scores, 0 * scores)
    )
    leverages = np.minimum(curvatures * variances, 1 - 1e-9)
    hopes = np.log1p((most - curvatures) * variances) / 2 - scores**2 / variances / 2
    hopes[(curvatures > most / 2) | (most * variances < 1)] = -np.inf
    own_side = -np.sign(likelihood.slope(scores[None], outcomes)[0])
    freed = 1.5 * own_side * np.sqrt(variances / (1 - leverages))
    # If no other row says anything of a score, its one minimum is where it is.
    is_alone = leverages > 1 - 1e-6
    for merits, moves in ((hopes + _HOPE, -scores), (np.where(is_alone, 0, leverages - _HELD), freed)):
        for row in np.argsort(-merits)[: min(_MOST_ROWS, np.count_nonzero(merits > 0))]:
            features = dense(objective.design.units.rows(objective.design.X[row : row + 1]))[0]
            yield point + moves[row] / variances[row] * (root @ features @ root)
