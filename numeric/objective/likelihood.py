"""A model's kernels, with their constants filled in and one calling convention for every kind of score."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np

from numeric.support.arrays import Array, read_only

if TYPE_CHECKING:
    from derive import Model


@lru_cache(maxsize=32)
def support_values(model: Model) -> Array:
    """The outcomes, if they are finitely many."""
    return read_only(np.array(model.support.values, dtype=float))


@dataclass(frozen=True)
class Likelihood:
    """The loss of each row, and its derivatives in the row's scores.

    Scores have the shape (count, rows); a scalar score is the case of a count of 1. Rows are the last axis of
    every result.
    """

    model: Model
    count: int = 1
    constants: Mapping[str, float] = field(default_factory=dict)

    def loss(self, scores: Array, outcomes: Array | float) -> Array:
        return self.model.kernels.loss(self._laid_out(scores), outcomes, **self.constants)

    def slope(self, scores: Array, outcomes: Array | float) -> Array:
        slopes = self.model.kernels.gradient(self._laid_out(scores), outcomes, **self.constants)
        return slopes.T.reshape(scores.shape)

    def jointly(self, *names: str) -> Callable[[Array, Array], list[Array]]:
        """Any of "loss", "gradient", "hessian" and "diagonal" at once. A scalar score's keep the scores' shape."""
        return partial(self.model.kernels.jointly(*names), **self.constants)

    def class_losses(self, scores: Array) -> Array:
        """−ln P of each class in each row, for an outcome with finitely many values."""
        return np.stack([self.loss(scores, outcome) for outcome in self.class_outcomes], axis=-1)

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
        return support_values(self.model)

    def _laid_out(self, scores: Array) -> Array:
        return scores[0] if self.model.scores is None else scores.T
