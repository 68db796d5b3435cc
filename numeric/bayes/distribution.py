"""What every posterior of one parameter offers."""

from __future__ import annotations

import math
import numbers
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from numeric.errors import ConvergenceError
from numeric.support.arguments import read_level
from numeric.support.arrays import Array, Data
from numeric.support.display import Grid
from numeric.support.wording import shown


class Distribution(ABC):
    integer = False

    @property
    @abstractmethod
    def log_evidence(self) -> float:
        """ln of the probability, or density, that the prior gave to the data."""

    @property
    @abstractmethod
    def mean(self) -> float: ...

    @property
    @abstractmethod
    def std(self) -> float: ...

    @property
    @abstractmethod
    def mode(self) -> float:
        """The most probable value: the MAP estimate."""

    @abstractmethod
    def log_density(self, values: Data) -> Array: ...

    @abstractmethod
    def _tail(self, value: float, above: bool) -> float: ...

    @abstractmethod
    def _cut(self, share: float, above: bool) -> float: ...

    @property
    def evidence(self) -> float:
        """This underflows to 0 with a lot of data, where `log_evidence` does not."""
        return math.exp(self.log_evidence)

    def density(self, values: Data) -> Array:
        """The density at each value, or the probability of each integer."""
        return np.exp(self.log_density(values))

    def probability_at_most(self, value: float) -> float:
        """P(θ ≤ value). Each tail is computed by itself, so a tiny one keeps its digits."""
        return self._tail(read_place(value, "value"), above=False)

    def probability_above(self, value: float) -> float:
        """P(θ > value)."""
        return self._tail(read_place(value, "value"), above=True)

    def quantile(self, share: float) -> float:
        """The least value v with P(θ ≤ v) ≥ share."""
        share = read_level(share, "share")
        return self._cut(share, above=False) if share <= 0.5 else self._cut(1 - share, above=True)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The credible interval that leaves out as much on each side."""
        outside = (1 - read_level(level)) / 2
        return self._cut(outside, above=False), self._cut(outside, above=True)

    def _repr_html_(self) -> str:
        figures = {
            "mode": lambda: f"{self.mode:.6g}",
            "mean": lambda: f"{self.mean:.6g}",
            "std": lambda: f"{self.std:.6g}",
            "95% interval": lambda: "{:.6g} to {:.6g}".format(*self.interval()),
        }
        return Grid(
            list(figures), [[_if_any(each) for each in figures.values()]], repr(self), labels=0
        ).html()


def read_place(value: object, name: str) -> float:
    if not isinstance(value, numbers.Real) or math.isnan(value):
        raise ValueError(f"{name} must be a number, not {shown(value)}")
    return float(value)


def _if_any(figure: Callable[[], str]) -> str:
    try:
        return figure()
    except (ValueError, ConvergenceError):
        return "none"
