"""Laplace's approximation: the posterior of a fit's coefficients as a normal law about the optimum."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from numeric.results.evidence import log_factor
from numeric.results.intervals import intervals_of
from numeric.results.state import (
    Record,
    coefficients_of,
    curvature_of,
    errors_of,
    losses_at,
    matrix_of,
    offset_for,
    scores_of,
)
from numeric.results.summary import Summary, summarise_posterior
from numeric.support import course
from numeric.support.arguments import read_count
from numeric.support.arrays import Array, Data, read_only

_NODES = 401
_REACH = 9  # standard deviations
_DRAWS = 1 << 13
_ROWS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class LaplacePosterior:
    """From `fit.posterior()`. Where the fit has no prior, the prior is flat."""

    method: ClassVar[str] = "laplace"
    fit: Record
    is_checked: bool = False  # whether its probabilities were shown to be those of the exact posterior

    @property
    def mean(self) -> Array:
        """Laid out like the fit's `std_errors`, with the intercept first."""
        return read_only(coefficients_of(self.fit))

    @property
    def std(self) -> Array:
        return errors_of(self.fit)

    def interval(self, level: float = 0.95) -> Array:
        """Laid out like `mean`, with a last axis for the two ends."""
        return intervals_of(self.fit, level, "wald")

    @cached_property
    def covariance(self) -> Array:
        """Of `mean.ravel()`."""
        modes = curvature_of(self.fit).original_modes.reshape(-1, self.mean.size)
        return read_only(modes.T @ modes)

    @cached_property
    def log_evidence(self) -> float:
        """ln ∫ likelihood · prior, by the course's `laplace.evidence`."""
        curvature = curvature_of(self.fit)
        least = self.fit.loss - log_factor(self.fit, curvature.layout)
        return float(course.laplace_log_evidence(least, curvature.log_determinant, curvature.layout.size))

    def sample(self, count: int, seed: int = 0) -> Array:
        """Draws of the coefficients: (count, *mean.shape)."""
        modes = curvature_of(self.fit).original_modes.reshape(-1, *self.mean.shape)
        normals = np.random.default_rng(seed).standard_normal((read_count(count, "count"), len(modes)))
        return self.mean + np.tensordot(normals, modes, axes=1)

    def predict_proba(self, X: Data, offset: Data = None) -> Array:
        """Each class's probability, averaged over the posterior: far from the data it is less sure."""
        fit, curvature = self.fit, curvature_of(self.fit)
        matrix = matrix_of(fit, X)
        scores = scores_of(fit, matrix, offset_for(fit, X, offset))
        probabilities = np.exp(-losses_at(fit, scores))
        average = self._by_quadrature if fit.state.likelihood.count == 1 else self._by_draws
        modes = curvature.modes.reshape(-1, curvature.modes.shape[-1])
        for start in range(0, len(probabilities), _ROWS_AT_ONCE):
            place = slice(start, start + _ROWS_AT_ONCE)
            spreads = (curvature.units.rows(matrix[place]) @ modes.T).reshape(-1, *curvature.modes.shape[:2])
            probabilities[place] = average(scores[place].reshape(len(spreads), -1), spreads)
        return probabilities

    def summary(self, level: float = 0.95) -> Summary:
        check = "checked: its probabilities are good to about 0.01" if self.is_checked else "not checked"
        notes = [f"Laplace's approximation, {check}."]
        return summarise_posterior(self.fit, self.mean, self.std, self.interval(level), level, notes)

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def _by_quadrature(self, centres: Array, spreads: Array) -> Array:
        """The trapezoid rule in asinh of the score, which resolves the sigmoid's rise under any normal."""
        deviations = np.maximum(np.linalg.norm(spreads, axis=1), 1e-9 * (1 + np.abs(centres)))
        ends = np.arcsinh(centres + _REACH * deviations * np.array([-1, 1]))
        nodes = np.linspace(ends[:, 0], ends[:, 1], _NODES, axis=1)
        scores = np.sinh(nodes)
        weights = np.exp(course.gaussian_log_density(scores - centres, deviations)) * np.cosh(nodes)
        chances = np.exp(-self.fit.state.likelihood.class_losses(scores[None]))
        return np.einsum("rn,rnc->rc", weights / weights.sum(axis=1, keepdims=True), chances)

    def _by_draws(self, centres: Array, spreads: Array) -> Array:
        """The same quasi-random draws of the scores for every row, widest direction first."""
        from scipy.stats.qmc import MultivariateNormalQMC

        normals = MultivariateNormalQMC(np.zeros(centres.shape[1]), seed=0).random(_DRAWS)
        averages = []
        for centre, spread in zip(centres, spreads, strict=True):
            _, widths, directions = np.linalg.svd(spread, full_matrices=False)
            scores = centre + normals[:, : len(widths)] * widths @ directions
            averages.append(np.exp(-self.fit.state.likelihood.class_losses(scores.T.copy())).mean(axis=0))
        return np.array(averages)
