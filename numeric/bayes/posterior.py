"""The posterior of one continuous or integer parameter, from any likelihood and prior."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from numeric import course
from numeric._arrays import Array, Data
from numeric.bayes.distribution import Distribution, read_place
from numeric.bayes.landscape import DivergentError, LogFunction, Span
from numeric.bayes.quadrature import Integral
from numeric.errors import ImpossibleEvidenceError


class Posterior(Distribution):
    """The posterior of θ, between `lower` and `upper`, by numerical integration.

    `log_likelihood(θ)` is that of all the data; or, if independent observations are given as `data`,
    `log_likelihood(x, θ)` is that of one. `log_prior(θ)` need not be normalised, and is flat by default.
    They are called with one number at a time, which is an int if the parameter is an `integer`.
    """

    def __init__(
        self,
        log_likelihood: Callable[..., float],
        log_prior: Callable[[float], float] | None = None,
        *,
        data: Iterable[Hashable] | None = None,
        lower: float = -math.inf,
        upper: float = math.inf,
        integer: bool = False,
    ) -> None:
        self.integer = bool(integer)
        self._span = _read_span(lower, upper, self.integer)
        self._log_likelihood = log_likelihood if data is None else _of_all(log_likelihood, Counter(data))
        self._log_prior = log_prior or _flat
        self._failure: Exception | None = None
        try:
            self._whole = Integral(self._log_joint, self._span)
        except DivergentError:
            raise DivergentError(
                "the posterior is improper: likelihood times prior has no finite integral, or one that "
                "converges too slowly to compute. Use a proper prior, or narrower bounds"
            ) from None
        if self._whole.log_value == -math.inf:
            cause = f" (computing it raised {self._failure!r})" if self._failure else ""
            raise ImpossibleEvidenceError(
                f"likelihood times prior is 0 or undefined wherever it was tried{cause}. Either the data are "
                "impossible, or what they allow is too narrow to find: then bring lower and upper closer"
            ) from self._failure

    @cached_property
    def prior(self) -> Posterior:
        """The prior, normalised. So `prior.predictive(...)` is the prior predictive."""
        try:
            span = self._span
            return Posterior(_flat, self._log_prior, lower=span.lower, upper=span.upper, integer=span.integer)
        except DivergentError:
            raise ValueError(
                "the prior is improper, so there is no evidence and no prior predictive"
            ) from None

    @property
    def log_evidence(self) -> float:
        return self._whole.log_value - self.prior._whole.log_value

    @cached_property
    def mode(self) -> float:
        landscape = self._whole.landscape
        peak = landscape.peaks[0]
        if self.integer:
            return int(peak)
        nearness = 1e-10 * (self.quantile(0.75) - self.quantile(0.25))
        return next(
            (end for end in (self._span.lower, self._span.upper) if abs(end - peak) <= nearness), peak
        )

    @cached_property
    def mean(self) -> float:
        centre = self.quantile(0.5)
        below, above = (
            self._average(lambda value: abs(value - centre), "mean", self._side(centre, above))
            for above in (False, True)
        )
        return centre + above - below

    @cached_property
    def std(self) -> float:
        mean = self.mean
        return math.sqrt(self._average(lambda value: (value - mean) ** 2, "variance", self._span))

    def predictive(self, density: Callable[[float], float]) -> float:
        """The probability, or density, of a new observation, which would be `density(θ)` under θ."""

        def checked(value: float) -> float:
            if (result := self._call(density, value)) < 0 and self._log_joint(value) > -math.inf:
                raise ValueError(f"the density of the new observation is negative at {value:.6g}")
            return result

        return self._average(checked, "predictive density", self._span)

    def log_density(self, values: Data) -> Array:
        def at(value: float) -> float:
            is_allowed = self._span.lower <= value <= self._span.upper and value == self._span.snap(value)
            return self._log_joint(value, self._whole.log_value) if is_allowed else -math.inf

        with np.errstate(all="ignore"):
            return np.vectorize(at, otypes=[float])(values)[()]

    def __repr__(self) -> str:
        return f"<Posterior: mode {self.mode:.6g}>"

    def _tail(self, value: float, above: bool) -> float:
        return min(self._average(lambda _: 1.0, "tail", self._side(value, above)), 1.0)

    def _cut(self, share: float, above: bool) -> float:
        value = self._whole.quantile(share, above)
        return int(value) if self.integer else value

    def _side(self, value: float, above: bool) -> Span:
        span, cut = self._span, float(np.floor(value)) if self.integer else value
        return (
            replace(span, lower=max(cut + self.integer, span.lower))
            if above
            else replace(span, upper=min(cut, span.upper))
        )

    def _average(self, function: Callable[[float], float], name: str, span: Span) -> float:
        """∫ function · posterior over a span, for a function that is not negative."""
        if span.lower > span.upper or (
            span.lower == span.upper and not (self.integer and math.isfinite(span.lower))
        ):
            return 0.0

        def log_product(value: float) -> float:
            log_density = self._log_joint(value, self._whole.log_value)
            factor = function(value) if log_density > -math.inf else 1.0
            return log_density + math.log(factor) if factor else -math.inf

        try:
            return math.exp(Integral(log_product, span, self._whole.landscape.peaks).log_value)
        except DivergentError:
            raise ValueError(f"this distribution has no finite {name}: its tail is too heavy") from None

    def _log_joint(self, value: float, log_evidence: float = 0.0) -> float:
        if (log_prior := self._call(self._log_prior, value)) == -math.inf:
            return log_prior
        return course.log_posterior(self._call(self._log_likelihood, value), log_prior, log_evidence)

    def _call(self, function: LogFunction, value: float) -> float:
        """A user's function, which the search takes to places where it may overflow or be undefined."""
        try:
            with np.errstate(all="ignore"):
                result = function(int(value) if self.integer else value)
        except (ArithmeticError, ValueError) as failure:
            self._failure = self._failure or failure
            return math.nan
        if np.ndim(result):
            raise TypeError("the likelihood and the prior must return one number: sum over the observations")
        return float(result)


def _flat(value: float) -> float:
    return 0.0


def _of_all(log_density: Callable[..., float], counts: Counter[Hashable]) -> LogFunction:
    return lambda value: math.fsum(count * log_density(each, value) for each, count in counts.items())


def _read_span(lower: float, upper: float, integer: bool) -> Span:
    lower, upper = read_place(lower, "lower"), read_place(upper, "upper")
    span = Span(float(np.ceil(lower)), float(np.floor(upper)), True) if integer else Span(lower, upper)
    if not (span.lower < span.upper or (integer and span.lower == span.upper and math.isfinite(lower))):
        raise ValueError(f"no value of the parameter lies between lower={lower:g} and upper={upper:g}")
    return span
