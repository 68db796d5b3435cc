"""A model's kernels, with their constants filled in and one calling convention for every kind of score."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np

from numeric.objective.hessians import Pairs, Shares
from numeric.support.arrays import Array, read_only

if TYPE_CHECKING:
    from derive import Model

_LADDER = np.r_[-np.geomspace(1e15, 1e-6, 64), np.geomspace(1e-6, 1e15, 64)]
_MODERATE = _LADDER[np.abs(_LADDER) < 20]  # no formula overflows here


@lru_cache(maxsize=32)
def support_values(model: Model) -> Array:
    """The outcomes, if they are finitely many."""
    return read_only(np.array(model.support.values, dtype=float))


def likeliest_scores(loss: Callable[[Array], Array], guesses: Array) -> tuple[Array, Array]:
    """The score at which each of several losses is least, or ±∞ if it falls for ever; and that loss.

    It is the best of a guess and a wide ladder, and then of ever closer neighbours.
    """

    def losses(scores: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.nan_to_num([loss(each[None]) for each in scores], nan=np.inf)

    places, scores = np.arange(len(guesses)), np.vstack([guesses, _LADDER[:, None] + 0 * guesses])
    first = losses(scores)
    best = scores[first.argmin(axis=0), places]
    for round_ in range(40):
        scores = best * (1 + np.array([0, -1, -0.5, 0.5, 1])[:, None] / 2**round_)
        best = scores[losses(scores).argmin(axis=0), places]
    low, high = (first[end] <= first.min(axis=0) + 1e-9 for end in (1, -1))
    return np.select([low & high, low, high], [0, -np.inf, np.inf], best), losses(best[None])[0]


@dataclass(frozen=True)
class Likelihood:
    """The loss of each row, and its derivatives in the row's scores.

    Scores have the shape (count, rows); a scalar score is the case of a count of 1. Rows are the last axis of
    every result.
    """

    model: Model
    count: int = 1
    constants: Mapping[str, float] = field(default_factory=dict)
    is_reversed: bool = False  # whether it is the first of two sorted classes that is modelled

    def loss(self, scores: Array, outcomes: Array | float) -> Array:
        return self.model.kernels.loss(self._laid_out(scores), outcomes, **self.constants)

    def slope(self, scores: Array, outcomes: Array | float) -> Array:
        slopes = self.model.kernels.gradient(self._laid_out(scores), outcomes, **self.constants)
        return slopes.T.reshape(scores.shape)

    def jointly(self, *names: str) -> Callable[[Array, Array], list[Array]]:
        """See `Kernels.jointly`. A scalar score's results keep the scores' shape."""
        return partial(self.model.kernels.jointly(*names), **self.constants)

    def curvatures(self, scores: Array, outcomes: Array, weights: Array) -> Pairs | Shares:
        """Of the weighted losses."""
        if self.has_shares:
            return Shares(*(each * weights for each in self.jointly("diagonal", "weights")(scores, outcomes)))
        (values,) = self.jointly("hessian")(scores, outcomes)
        return Pairs(values.reshape(self.count, self.count, -1) * weights)

    @property
    def has_shares(self) -> bool:
        return self.count > 1 and self.curvature_rate is not None

    @property
    def row_cost(self) -> int:
        """How many numbers those take for each row."""
        return self.count if self.has_shares else self.count**2

    def class_losses(self, scores: Array) -> Array:
        """−ln P of each class in each row, for an outcome with finitely many values."""
        if self.model.scores == "classes":  # the classes share their work
            with np.errstate(all="ignore"):
                scores = np.ascontiguousarray(scores, dtype=float)
                return np.ascontiguousarray(self.jointly("losses")(scores, np.ones(1))[0].T)
        return np.stack([self.loss(scores, outcome) for outcome in self.class_outcomes], axis=-1)

    def positive_chances(self, scores: Array) -> Array:
        """The probability of the modelled class, among two."""
        return np.exp(-self.class_losses(scores)[..., self.positive])

    def telling_outcomes(self, seen: Array) -> Array:
        """Those at which to test a row's scores; none unless the model forbids some, as it may a negative rate.

        The density of a row's own outcome may not show that: a count of 0 has one at any rate.
        """
        if self.curvature_rate is not None:
            return np.empty(0)
        outcomes = self.class_outcomes if len(self.class_outcomes) else np.unique([seen.min(), seen.max()])
        moderate = np.random.default_rng(0).choice(_MODERATE, (self.count, 256))
        return outcomes if self.forbids(moderate, outcomes).any() else np.empty(0)

    def forbids(self, scores: Array, outcomes: Array) -> Array:
        """For each row, whether one of these outcomes has no density."""
        return np.any([np.isnan(self.loss(scores, outcome)) for outcome in outcomes], axis=0)

    def seems_convex(self, seen: Array) -> bool:
        """Whether a scalar score's curvature is never found negative. That is no proof."""
        if self.model.scores is not None:
            return False
        outcomes = np.quantile(seen, np.linspace(0, 1, 9), method="nearest")[:, None]
        return not (self.model.kernels.hessian(_MODERATE, outcomes, **self.constants) < -1e-9).any()

    def mean(self, scores: Array) -> Array:
        if self.model.mean is None:
            raise ValueError("no formula for this model's mean outcome was found: use scores(X)")
        return self.model.mean(self._laid_out(scores), **self.constants)

    @cached_property
    def curvature_rate(self) -> float | None:
        """See `derive.kernels.curvature`. A loss that has one is convex."""
        if (rate := self.model.kernels.curvature_rate) is None:
            return None
        return float(
            rate.value.xreplace({each: self.constants[str(each)] for each in rate.value.free_symbols})
        )

    @cached_property
    def is_like_logistic(self) -> bool:
        """A classifier with such a rate: its loss levels out towards 0 on one side, and its slope on the other."""
        return bool(len(self.class_outcomes) and self.curvature_rate)

    @property
    def class_outcomes(self) -> Array:
        """The number that stands for each class in the density; none if the outcome is not a class."""
        if self.model.scores == "classes":
            return np.arange(1.0, self.count + 1)
        return support_values(self.model)[:: -1 if self.is_reversed else 1]

    @property
    def positive(self) -> int:
        """The place of the modelled class, among two."""
        return int(not self.is_reversed)

    def _laid_out(self, scores: Array) -> Array:
        return scores[0] if self.model.scores is None else scores.T
