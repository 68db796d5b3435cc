"""Whether chains can be trusted: the bulk effective size and the split R-hat of Vehtari and others (2021)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from numeric.support.arrays import Array

_MOST_R_HAT, _LEAST_ESS = 1.01, 1000


def diagnose(quantities: Sequence[Array]) -> tuple[Array, Array]:
    """The effective size and R-hat of each, from its (chains, draws)."""
    from arviz_stats.base import array_stats  # late, since it needs scipy

    found = []
    for each in quantities:
        bulk, spread = _normal_scores(each), _normal_scores(np.abs(each - np.median(each)))
        r_hat = np.maximum(*(array_stats.rhat(scores, method="split") for scores in (bulk, spread)))
        found.append((array_stats.ess(bulk, method="mean"), r_hat))
    ess, r_hat = np.array(found).T
    return ess, r_hat


def find_fault(ess: Array, r_hat: Array, divergences: int, names: Sequence[str]) -> str | None:
    worst, fewest = int(r_hat.argmax()), int(ess.argmin())
    if divergences:
        return f"{divergences} of their paths diverged"
    if not r_hat[worst] <= _MOST_R_HAT:
        return f"they disagree about {names[worst]} (R-hat is {r_hat[worst]:.3f}, above {_MOST_R_HAT})"
    if not ess[fewest] >= _LEAST_ESS:
        return f"their draws of {names[fewest]} are worth {ess[fewest]:.0f} independent ones, under {_LEAST_ESS:,}"
    return None


def _normal_scores(values: Array) -> Array:
    """Of the ranks. ArviZ's own ranking gives the same, but takes as long as the chains of a small fit do."""
    from scipy.special import ndtri

    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = counts.cumsum() - (counts - 1) / 2
    return ndtri((ranks - 3 / 8) / (values.size + 1 / 4))[places].reshape(values.shape)
