"""Coordinates in which a density is nearly the standard normal one."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numeric.support.arrays import Array

_LEAST_VARIANCE = 1e-4  # chains that have not moved must not flatten the frame


@dataclass(frozen=True)
class Frame:
    """A solver's point is centre + place @ root. The maps act on the last axis."""

    centre: Array
    root: Array

    def points(self, places: Array) -> Array:
        return self.centre + places @ self.root

    def places(self, points: Array) -> Array:
        return (points - self.centre) @ self._inverse

    @cached_property
    def deviations(self) -> Array:
        """Of each entry of a point."""
        return np.hypot.reduce(np.abs(self.root))

    @cached_property
    def log_volume(self) -> float:
        return float(np.linalg.slogdet(self.root)[1])

    def refitted(self, places: Array) -> tuple[Frame, float]:
        """To (chains, draws, size); and the largest change of a mean or of a log deviation.

        Half of the chains choose the axes, and the others measure them: the same draws would find a spread that is
        only noise. A change that is within its own noise is not made.
        """
        means = places.mean(axis=1)
        mean, covariance, change = means.mean(axis=0), np.zeros(self.root.shape), 0.0
        for choosing, measuring in ((places[::2], places[1::2]), (places[1::2], places[::2])):
            axes = np.linalg.eigh(sum((each - mean).T @ (each - mean) for each in choosing))[1]
            by_chain = np.array([(((each - mean) @ axes) ** 2).mean(axis=0) for each in measuring])
            variances = np.maximum(by_chain.mean(axis=0), _LEAST_VARIANCE)
            logarithms = _beyond_noise(np.log(variances), by_chain / variances)
            covariance += axes * np.exp(logarithms) @ axes.T / 2
            change = max(change, np.abs(logarithms).max() / 2)
        shift = _beyond_noise(mean, means)
        frame = Frame(self.points(shift), np.linalg.cholesky(covariance).T @ self.root)
        return frame, max(change, np.abs(shift).max())

    @cached_property
    def _inverse(self) -> Array:
        return np.linalg.inv(self.root)


def _beyond_noise(estimates: Array, by_chain: Array) -> Array:
    """Breiman's garrotte: 0 within two standard errors, and nearly the estimate far beyond them."""
    noise = 4 * by_chain.var(axis=0, ddof=1).mean() / len(by_chain)
    return estimates * (1 - noise / np.maximum(estimates**2, max(noise, 1e-300)))
