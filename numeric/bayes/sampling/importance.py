"""Draws from Student's t, weighted by the target: for its integral, and to check Laplace's approximation."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from numeric.bayes.sampling.target import Target
from numeric.errors import ConvergenceError
from numeric.support import course, progress
from numeric.support.arrays import Array

_BATCH = 256
_MOST_BATCHES = 32
_TOLERANCE = 0.01
_MOST_MISPLACED = 0.2  # the total variation distance; beyond it, some mass may lie where no draw falls
_MOST_ERROR = 0.25  # of the log evidence; a larger estimate of it would not be reliable itself


def is_nearly_normal(target: Target, probabilities: Callable[[Array], Array]) -> bool:
    """Whether these functions of the points are shown to average the same under Laplace's law as under the target.

    The same draws are weighted by each density in turn, so most of the noise cancels in the difference.
    """
    if len(target.peaks) > 1:
        return False
    generator, batches = np.random.default_rng(0), []
    for count in range(1, _MOST_BATCHES + 1):
        places = _student(generator, _BATCH, target.size)
        points, proposal = target.laplace.points(places), _log_student(places)
        normal = course.gaussian_log_density(places, 1).sum(axis=1)
        batches.append((-target.stacks.losses(points) - proposal, normal - proposal, probabilities(points)))
        if count & (count - 1):  # it is judged each time that the draws have doubled
            continue
        *logarithms, values = map(np.concatenate, zip(*batches, strict=True))
        exact, laplace = (np.exp(course.log_beliefs(each)) for each in logarithms)
        shares = exact[:, None] * (values - exact @ values) - laplace[:, None] * (values - laplace @ values)
        gaps, errors = np.abs((exact - laplace) @ values), np.linalg.norm(shares, axis=0)
        if not np.abs(exact - laplace).sum() / 2 < _MOST_MISPLACED or (gaps - 3 * errors).max() > _TOLERANCE:
            return False
        if (gaps + 3 * errors).max() < _TOLERANCE:
            return True
    return bool((gaps + errors).max() < _TOLERANCE)


def log_integral(target: Target, points: Array, seed: int) -> tuple[float, float]:
    """ln ∫ exp(−objective) and its standard error, from the chains' points: (chains, draws, size).

    Student's law is fitted to the first halves of the chains. Its draws and the second halves then meet in Meng and
    Wong's bridge (1996), whose weights are bounded, where plain importance weights may have no variance.
    """
    first, second = np.array_split(points, 2, axis=1)
    frame = target.laplace
    for _ in range(2):  # the second fit measures the axes against their own spreads
        frame, _ = frame.refitted(frame.places(first))

    def log_weights(places: Array) -> Array:
        progress.pulse()
        return frame.log_volume - target.stacks.losses(frame.points(places)) - _log_student(places)

    generator = np.random.default_rng([seed, 1])
    of_chains = np.array([log_weights(frame.places(each)) for each in second])
    fresh = np.concatenate([log_weights(_student(generator, 2 * len(each), target.size)) for each in points])
    estimate, log_ratio = float(np.median(of_chains)), math.log(of_chains.size / fresh.size)
    for _ in range(100):
        above = 1 / (1 + np.exp(estimate - fresh - log_ratio))
        below = (1 / (1 + np.exp(of_chains + log_ratio - estimate))).mean(axis=1)
        estimate += float(np.log(above.mean() / below.mean())) - log_ratio
    error = math.sqrt(sum(each.var(ddof=1) / each.mean() ** 2 / each.size for each in (above, below)))
    if not error < _MOST_ERROR:
        raise ConvergenceError(
            "the posterior is too far from normal for these draws to give its evidence: take more"
        )
    return estimate, error


def _freedom(size: int) -> int:
    """It grows with the size, or the draws' distances from the centre would be far more varied than the target's."""
    return size + 4


def _student(generator: np.random.Generator, count: int, size: int) -> Array:
    scales = np.sqrt(_freedom(size) / generator.chisquare(_freedom(size), (count, 1)))
    return scales * generator.standard_normal((count, size))


def _log_student(places: Array) -> Array:
    size = places.shape[-1]
    freedom, power = _freedom(size), (_freedom(size) + size) / 2
    constant = math.lgamma(power) - math.lgamma(freedom / 2) - size * math.log(freedom * math.pi) / 2
    return constant - power * np.log1p(np.vecdot(places, places) / freedom)
