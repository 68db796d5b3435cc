"""The probabilities that Laplace's approximation must get right, to be kept."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from numeric.bayes.sampling.target import Target
from numeric.support.arrays import Array, dense

_ROWS = 96  # of each kind
_BEYOND = 2.0  # how far a probe may lie past two rows, in distances between them


def probabilities_to_check(target: Target) -> Callable[[Array], Array]:
    """At each point: those of the classes at some rows, or else whether each coefficient is below some marks."""
    objective, likelihood = target.objective, target.objective.likelihood
    if not len(likelihood.class_outcomes):
        deviations = np.hypot.reduce(np.abs(objective.coefficients(target.laplace.root)))
        marks = objective.coefficients(target.laplace.centre) + np.multiply.outer([-1, 0, 1], deviations)
        return lambda points: (objective.coefficients(points)[:, None] < marks).reshape(len(points), -1)
    rows, offsets = _probes(target)

    def of(points: Array) -> Array:
        scores = (objective.layout.expand(points) @ rows.T + offsets).swapaxes(0, 1)
        chances = np.exp(-likelihood.class_losses(scores.reshape(likelihood.count, -1)))
        return chances[:, int(chances.shape[1] == 2) :].reshape(len(points), -1)

    return of


def _probes(target: Target) -> tuple[Array, Array | float]:
    """Rows of Φ and their offsets: usual rows, uncertain ones, and points on lines through two."""
    objective, X, generator = target.objective, target.objective.design.X, np.random.default_rng(0)
    count = max(_ROWS // max(objective.likelihood.count - 1, 1), 8)
    usual = generator.choice(X.shape[0], min(count, X.shape[0]), replace=False)
    chosen = np.union1d(usual, target.uncertain_rows(max(count // 2, 16)))
    first, second = np.eye(len(chosen))[generator.integers(len(chosen), size=(2, count))]
    shares = generator.uniform(-_BEYOND, 1 + _BEYOND, (count, 1))
    mixtures = np.vstack([np.eye(len(chosen)), first + shares * (second - first)])
    offsets = 0.0 if objective.offsets is None else objective.offsets[:, chosen] @ mixtures.T
    return mixtures @ dense(objective.design.units.rows(X[chosen])), offsets
