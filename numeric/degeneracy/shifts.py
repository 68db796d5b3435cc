"""Adding one number to every class's coefficient changes no probability, so only the penalty can settle it."""

from __future__ import annotations

import numpy as np

from numeric.objective.objective import Objective
from numeric.support.arrays import Array


def common_shifts(matrix: Array, objective: Objective) -> Array:
    """What to take from each column to make the penalty least, and the sum over the classes as near 0 as that allows.

    A solver cannot be left to find it, since a weak penalty's slope is lost in the rounding of the data's.
    """
    shifts, penalty, covered = matrix.mean(axis=0), objective.penalty, objective.prior.covered
    prior, scales = objective.prior, objective.design.units.scales
    shifts -= prior.means / scales
    if penalty.model:
        shifts[covered] = 0
    elif penalty.l1:
        # The best shift is at a kink, or between two kinks where the parabola levels out: Li and Osher's median.
        count, entries = len(matrix), matrix[:, covered]
        pulls = (1 - 2 * np.arange(count + 1) / count)[:, None]
        with np.errstate(all="ignore"):
            reaches = (prior.l1_rates * prior.deviations * (prior.deviations / scales))[covered]
            between = shifts[covered] + np.where(pulls == 0, 0, pulls * reaches)
        best = np.sort(np.vstack([entries, between]), axis=0)[count]
        is_rounding = np.abs(best) <= 1e-12 * np.abs(entries).max(axis=0)
        shifts[covered] = np.where(is_rounding & (entries == 0).any(axis=0), 0, best)  # zeros stay exact
    return shifts


def best_shifted(objective: Objective, point: Array) -> Array:
    """The same probabilities for the least l1 penalty."""
    layout, scales, covered = objective.layout, objective.design.units.scales, objective.prior.covered
    is_floating = objective.likelihood.model.is_shift_invariant and layout.free[:, covered].all()
    if objective.penalty.l1 and is_floating:
        matrix = layout.expand(point)
        matrix[:, covered] -= (common_shifts(matrix / scales, objective) * scales)[covered]
        return layout.reduce(matrix)
    return point
