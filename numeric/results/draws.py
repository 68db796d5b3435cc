"""The exact posterior of a fit's coefficients, as draws from it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from numeric.errors import ConvergenceError
from numeric.objective.problem import offsets_of
from numeric.results.state import Record, losses_at, matrix_of, offset_for
from numeric.results.summary import Summary, summarise_posterior
from numeric.support.arguments import read_count, read_level
from numeric.support.arrays import Array, Data, read_only

_SCORES_AT_ONCE = 1 << 16
_DRAWS_AT_ONCE = 1 << 10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Draws:
    """From `fit.sample()`. Arrays are laid out like the fit's `std_errors`, with the intercept first."""

    method: ClassVar[str] = "draws"
    fit: Record
    chains: Array  # (chains, draws in each, …)
    ess: Array  # how many independent draws would give as good a mean
    r_hat: Array
    divergences: int
    # ln of the evidence and its error; or what finds them, until they are asked for; or, once pickled, why not.
    integral: tuple[float, float] | Callable[[Draws], tuple[float, float]] | str

    def __post_init__(self) -> None:
        for each in (self.chains, self.ess, self.r_hat):  # a copy would double the memory
            each.flags.writeable = False

    @cached_property
    def mean(self) -> Array:
        return read_only(self._pooled.mean(axis=0))

    @cached_property
    def std(self) -> Array:
        return read_only(np.hypot.reduce(self._pooled - self.mean) / np.sqrt(len(self._pooled) - 1))

    @cached_property
    def covariance(self) -> Array:
        """Of `mean.ravel()`."""
        return read_only(np.atleast_2d(np.cov(self._pooled.reshape(-1, self.mean.size), rowvar=False)))

    def interval(self, level: float = 0.95) -> Array:
        """The credible interval that leaves out as much on each side. The last axis holds its two ends."""
        tail = (1 - read_level(level)) / 2
        return np.moveaxis(np.quantile(self._pooled, [tail, 1 - tail], axis=0), 0, -1)

    @property
    def log_evidence(self) -> float:
        """ln ∫ likelihood · prior."""
        return self._evidence()[0]

    @property
    def log_evidence_error(self) -> float:
        """Its standard error."""
        return self._evidence()[1]

    def sample(self, count: int, seed: int = 0) -> Array:
        """Some of the draws, at random: (count, *mean.shape). None comes twice until all have come."""
        order = np.random.default_rng(read_count(seed, "seed", least=0)).permutation(len(self._pooled))
        return self._pooled[np.resize(order, read_count(count, "count"))]

    def predict_proba(self, X: Data, offset: Data = None) -> Array:
        """Each class's probability, averaged over the draws."""
        fit, likelihood = self.fit, self.fit.state.likelihood
        matrix, offset = matrix_of(fit, X), offset_for(fit, X, offset)
        height, first = matrix.shape[0], int(fit.state.has_intercept)
        offsets = None if offset is None else offsets_of(likelihood, fit.classes, offset, height)
        totals = np.zeros((height, losses_at(fit, np.zeros((1, likelihood.count))).shape[1]))
        draws = self._pooled.reshape(len(self._pooled), likelihood.count, -1)
        rows = max(1, _SCORES_AT_ONCE // _DRAWS_AT_ONCE // likelihood.count)
        for part in np.array_split(draws, -(-len(draws) // _DRAWS_AT_ONCE)):
            coefficients = part.swapaxes(0, 1).reshape(-1, part.shape[2])
            intercepts, slopes = coefficients[:, :first].sum(axis=1), coefficients[:, first:].T.copy()
            for start in range(0, height, rows):
                place = slice(start, start + rows)
                scores = (matrix[place] @ slopes + intercepts).reshape(-1, likelihood.count, len(part))
                scores = scores.swapaxes(0, 1) + (0 if offsets is None else offsets[:, place, None])
                chances = np.exp(-likelihood.class_losses(scores.reshape(likelihood.count, -1)))
                totals[place] += np.ones(len(part)) @ chances.reshape(-1, len(part), totals.shape[1])
        return totals / len(draws)

    def summary(self, level: float = 0.95) -> Summary:
        ends, penalty, count = self.interval(level), self.fit.state.penalty, len(self._pooled)
        prior = ", under a flat prior" * penalty.is_absent + ", under Jeffreys' prior" * penalty.is_jeffreys
        notes = [
            f"The exact posterior{prior}: {count} draws in {len(self.chains)} chains, {self.divergences} divergences."
        ]
        with suppress(ValueError, ConvergenceError):
            notes.append(f"Log evidence {self.log_evidence:.3f} ± {self.log_evidence_error:.3f}.")
        return summarise_posterior(
            self.fit, self.mean, self.std, ends, level, notes, ess=self.ess, r_hat=self.r_hat
        )

    def __repr__(self) -> str:
        return f"<Draws: {len(self._pooled)} from the posterior of {self.fit!r}>"

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    @property
    def _pooled(self) -> Array:
        return self.chains.reshape(-1, *self.chains.shape[2:])

    def _evidence(self) -> tuple[float, float]:
        if isinstance(found := self.integral, str):
            raise ValueError(found)
        if callable(found):
            vars(self)["integral"] = found = found(self)
        return found


def stored_integral(draws: Draws) -> tuple[float, float] | str:
    """For a pickle, which holds no data to find it from."""
    try:
        return draws.log_evidence, draws.log_evidence_error
    except (ValueError, ConvergenceError) as error:
        return str(error)
