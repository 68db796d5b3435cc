"""The bias of a coin under a Beta prior, in closed form."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from numeric.bayes.beta_tails import LowerTail, Precise, context_for
from numeric.bayes.distribution import Distribution
from numeric.support import course
from numeric.support.arguments import read_amount, read_count
from numeric.support.arrays import EPSILON, Array, Data
from numeric.support.wording import shown

_MOST_IN_FLOATS = 1e5  # throws; the density's logarithm loses a digit for each digit of their number


@dataclass(frozen=True)
class BetaPosterior(Distribution):
    """The posterior of the chance of success, from a Beta(a, b) prior. The default prior is flat."""

    successes: int = 0
    failures: int = 0
    a: float = 1
    b: float = 1

    def __post_init__(self) -> None:
        for name in ("successes", "failures"):
            vars(self)[name] = read_count(getattr(self, name), name, least=0)
        for name in ("a", "b"):
            read_amount(getattr(self, name), name, positive=True)

    def update(self, throws: Iterable[int]) -> BetaPosterior:
        """The posterior after more throws, each 1 for a success or 0 for a failure."""
        counts = Counter(iter(throws))
        if others := [each for each in counts if each not in (0, 1)]:
            raise ValueError(f"a throw is 0 or 1, not {shown(others[0])}")
        return replace(self, successes=self.successes + counts[1], failures=self.failures + counts[0])

    @property
    def prior(self) -> BetaPosterior:
        return replace(self, successes=0, failures=0)

    @property
    def parameters(self) -> tuple[float, float]:
        """The posterior is the Beta distribution with these."""
        first, second = course.beta_parameters(*self._exact)
        return float(first), float(second)

    @property
    def log_evidence(self) -> float:
        """Of the throws in the order in which they came, so without a binomial coefficient."""
        return float(_log_evidence(*self._exact))

    @property
    def mean(self) -> float:
        return float(course.beta_predictive(*self._exact))

    @property
    def std(self) -> float:
        """The mean of q² is the chance of two successes running."""
        first, second = (course.beta_predictive(*each._exact) for each in (self, self.update([1])))
        return math.sqrt(first * second - first**2)

    @property
    def mode(self) -> float:
        first, second = self.parameters
        if first > 1 and second > 1:
            return float(course.beta_mode(*self._exact))
        if first == second or max(first, second) < 1:
            raise ValueError(f"Beta({first:g}, {second:g}) has no single mode")
        return float(first > second)

    def predictive(self, successes: int = 1, failures: int = 0) -> float:
        """The probability of these counts, in any order, in the next throws. By default: of one success."""
        future = BetaPosterior(successes, failures)
        successes, throws = future.successes, future.successes + future.failures
        context = context_for(throws, *(parameters := course.beta_parameters(*self._exact)))
        in_one_order = context.exp(_log_evidence(successes, throws, *parameters))
        return float(context.binomial(throws, successes) * in_one_order)

    def log_density(self, values: Data) -> Array:
        values, (first, second) = np.asarray(values, dtype=float), self.parameters
        # At an end whose exponent is 0 the formula has 0·ln 0, so it is taken just inside.
        inside = np.clip(values, 1e-300 * (first == 1), 1 - EPSILON / 2 * (second == 1))
        is_outside = (values < 0) | (values > 1)
        logs = np.array(course.beta_log_density(inside, first, second))
        if first + second > _MOST_IN_FLOATS:
            law, is_finite = self._lower_tail(), np.isfinite(logs)
            logs[is_finite] = [
                float(law.log_density(max(each, 1e-300), max(1 - each, 1e-300)))
                for each in values[is_finite].tolist()
            ]
        return np.where(is_outside, -np.inf, logs)[()]

    def distance_to_normal(self) -> float:
        """The total variation distance to the normal limit of the Bernstein–von Mises theorem."""
        if not (self.successes and self.failures):
            raise ValueError("the normal limit needs at least one success and one failure")
        if self.successes > self.failures:  # floats are finer near 0 than near 1
            return BetaPosterior(self.failures, self.successes, self.b, self.a).distance_to_normal()
        throws = self.successes + self.failures
        centre = course.bernoulli_mle(self.successes, throws)
        spread = (throws * course.bernoulli_information(centre)) ** -0.5
        lower = max(centre - 9 * spread, self.mean - 30 * self.std, 0)
        grid = np.linspace(lower, max(lower, min(centre + 9 * spread, self.mean + 30 * self.std, 1)), 20_001)
        lesser = np.minimum(self.log_density(grid), course.gaussian_log_density(grid - centre, spread))
        return max(float(1 - np.trapezoid(np.exp(lesser), grid)), 0.0)

    @property
    def _exact(self) -> tuple[int, int, Fraction, Fraction]:
        prior = Fraction(float(self.a)), Fraction(float(self.b))
        return self.successes, self.successes + self.failures, *prior

    def _lower_tail(self, is_mirrored: bool = False) -> LowerTail:
        return LowerTail(*course.beta_parameters(*self._exact)[:: -1 if is_mirrored else 1])

    def _tail(self, value: float, above: bool) -> float:
        if not 0 < value < 1:
            return float((value <= 0) == above)
        return self._lower_tail(above).at(value, above)

    def _cut(self, share: float, above: bool) -> float:
        log_odds = self._lower_tail(above).log_odds_at(share)
        return float(1 / (1 + log_odds.context.exp(log_odds if above else -log_odds)))


def _log_evidence(*coin: Fraction | int) -> Precise:
    context = context_for(*coin)
    return course.beta_log_evidence(context)(*map(context.convert, coin))
