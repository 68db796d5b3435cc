"""The posterior of one continuous or integer parameter, from any likelihood and prior."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from numeric.bayes.distribution import Distribution, read_place
from numeric.bayes.landscape import DivergentError, Landscape, LogFunction, Span
from numeric.bayes.peak_clues import clues
from numeric.bayes.quadrature import SUMMED_IN_FULL, Integral
from numeric.errors import ConvergenceError, ImpossibleEvidenceError
from numeric.support import course
from numeric.support.arrays import Array, Data

_GRID = 1 << 14  # points of a fine grid
_COARSEST_GRID = 1 << 8
_MOST_TERMS = 1 << 17  # observations times points, in one grid
_MOST_INTEGERS = 8  # times a grid: a range of no more is summed one by one
_NEIGHBOURS = 2048  # integers on each side of the mode, which show whether the density is smooth
_FAR_TAIL = 1e-3
_quietly = np.errstate(all="ignore")  # the search takes a user's functions to where they overflow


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
        counts = None if data is None else _counted(data)
        self._log_likelihood = log_likelihood if counts is None else _of_all(log_likelihood, counts)
        self._log_prior = log_prior or _flat
        self._failure: Exception | None = None
        self._number: Callable[[float], float] = int if self.integer else float
        self._averages: dict[str, float] = {}
        self._fineness = min(max(_MOST_TERMS // len(counts or [0]), _COARSEST_GRID), _GRID)
        try:
            self._survey(clues(list(counts or ()), log_likelihood, log_prior))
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
                "the prior is improper, or has mass beyond the reach of floating point, so its evidence "
                "and its predictive cannot be computed"
            ) from None

    @property
    def log_evidence(self) -> float:
        return self._whole.log_value - self.prior._whole.log_value

    @property
    def mode(self) -> float:
        peak = self._landscape.top
        if self.integer:
            return int(peak)
        nearness = 1e-10 * (self.quantile(0.75) - self.quantile(0.25))
        return next(
            (end for end in (self._span.lower, self._span.upper) if abs(end - peak) <= nearness), peak
        )

    @property
    def mean(self) -> float:
        def about_the_median() -> float:
            centre = self.quantile(0.5)
            below, above = (
                self._average(lambda value: abs(value - centre), "mean", self._side(centre, above))
                for above in (False, True)
            )
            return min(max(centre + above - below, self._span.lower), self._span.upper)

        return self._settled(about_the_median, "mean")

    @property
    def std(self) -> float:
        def variance() -> float:
            mean = self.mean
            return self._average(lambda value: (value - mean) ** 2, "variance", self._span)

        return math.sqrt(self._settled(variance, "variance"))

    @_quietly
    def predictive(self, density: Callable[[float], float]) -> float:
        """The probability, or density, of a new observation, which would be `density(θ)` under θ."""
        hints, highest = clues(density), 0.0

        def checked(value: float) -> float:
            nonlocal highest
            if (result := self._call(density, value)) < 0:
                raise ValueError(f"the density of the new observation is negative at {value:.6g}")
            highest = max(highest, result)
            return result

        probes = [*hints, *(self._grid if self.integer else []), *self._whole.grid(self._fineness // 4)]
        average = self._settled(lambda: self._average(checked, "predictive density", self._span, probes))
        is_seen = highest or any(self._call(density, self._span.snap(each)) > 0 for each in hints)
        if not (is_seen or self._is_enumerated):
            raise ConvergenceError(
                "the density of the new observation is 0 wherever it was tried: either the observation is "
                "impossible, or what allows it is too narrow to find"
            )
        return average

    def log_density(self, values: Data) -> Array:
        def at(value: float) -> float:
            is_allowed = self._span.lower <= value <= self._span.upper and value == self._span.snap(value)
            return self._log_joint(value) if is_allowed else -math.inf

        with np.errstate(all="ignore"):
            places = np.asarray(values, dtype=float)
            joint = np.vectorize(at, otypes=[float])(places)
            if (is_higher := joint > self._highest).any():
                self._landscape.probe(places[is_higher].tolist())
                self._learn()
            return course.log_posterior(joint, 0.0, self._whole.log_value)[()]

    def __repr__(self) -> str:
        return f"<Posterior: mode {self.mode:.6g}>"

    def _tail(self, value: float, above: bool) -> float:
        return min(self._settled(lambda: self._average(lambda _: 1.0, "tail", self._side(value, above))), 1.0)

    @_quietly
    def _cut(self, share: float, above: bool) -> float:
        """A far tail is integrated by itself, since it is below the error of the whole."""
        part, mass = self._whole, 1.0
        while share < _FAR_TAIL * mass:
            value = part.quantile(_FAR_TAIL, above)
            beyond = self._integral(
                lambda _: 1.0, "tail", self._side(value - (self.integer and not above), above)
            )
            if beyond is None or not share <= (rest := math.exp(beyond.log_value)) < mass / 2:
                break
            part, mass = beyond, rest
        else:
            value = part.quantile(share / mass, above)
        return int(value) if self.integer else value

    def _side(self, value: float, above: bool) -> Span:
        span, cut = self._span, float(np.floor(value)) if self.integer else value
        if above:
            return replace(span, lower=max(cut + self.integer, span.lower))
        return replace(span, upper=min(cut, span.upper))

    @_quietly
    def _survey(self, hints: list[float]) -> None:
        """Find the peaks: at the hints, on a grid over the range, and on another where the mass then lies."""
        edges = self._grid[::SUMMED_IN_FULL] if self.integer else []
        self._landscape = Landscape(self._log_joint, self._span, [*hints, *self._grid], edges)
        self._integrate()
        if self._whole.log_value > -math.inf and not self._is_enumerated:
            self._landscape.probe(self._whole.grid(self._fineness // (4 if self._grid else 1)))
            self._learn()
            if self.integer:
                self._enumerate_if_rough()

    def _enumerate_if_rough(self) -> None:
        """Between two integers a density may do anything, so one with several peaks is summed one by one."""
        landscape, top = self._landscape, self._landscape.top
        for reach in (min(_NEIGHBOURS, self._fineness), _MOST_INTEGERS * self._fineness // 2):
            near = list(filter(self._span.holds, (top + np.arange(-reach, reach + 1)).tolist()))
            landscape.probe(near)
            landscape.edges.update(near[::SUMMED_IN_FULL])
            self._learn()
            if len(landscape.peaks) < 3:
                return
        self._integrate()
        outside = [each for each in landscape.peaks if abs(each - top) > 0.9 * reach]
        if len(outside) > 5 and max(map(landscape.height, outside)) > self._whole.log_value - 25:
            raise ConvergenceError(
                f"the density is rough over more than {2 * reach:,} integers: that is too many to sum"
            )

    @property
    def _is_enumerated(self) -> bool:
        return self.integer and self._span.upper - self._span.lower <= _MOST_INTEGERS * self._fineness

    @cached_property
    def _grid(self) -> list[float]:
        """Even, between finite bounds. Among integers, also each one near a bound, or near 0."""
        lower, upper, count = self._span.lower, self._span.upper, self._fineness
        if self._is_enumerated:
            return np.arange(lower, upper + 1).tolist()
        parts: list[Array] = [np.linspace(lower, upper, count + 1)] if math.isfinite(upper - lower) else []
        origins = filter(math.isfinite, (lower, 0, upper)) if self.integer else ()
        parts += [origin + np.arange(-count // 4, count // 4) for origin in origins]
        return [each for part in parts for each in part.tolist() if self._span.holds(each)]

    def _integrate(self) -> None:
        self._whole = Integral(self._landscape)
        self._highest = (
            self._landscape.height(self._landscape.top) if self._whole.log_value > -math.inf else math.inf
        )

    def _learn(self) -> bool:
        """Take in any peak that has been met. Returns whether that has changed the posterior."""
        if not self._landscape.pin_down_peaks():
            return False
        before = self._whole.log_value
        self._integrate()
        if has_changed := abs(self._whole.log_value - before) > 1e-7 + 1e-14 * abs(before):
            self._averages.clear()
        return has_changed

    @_quietly
    def _settled(self, compute: Callable[[], float], name: str = "") -> float:
        """A summary that has met no new peak. One with a name is remembered."""
        while name not in self._averages:
            try:
                value = compute()
            except (ConvergenceError, OverflowError):
                if not self._learn():
                    raise
                continue
            if not self._learn():
                return self._averages.setdefault(name, value) if name else value
        return self._averages[name]

    def _average(
        self, function: Callable[[float], float], name: str, span: Span, probes: Iterable[float] = ()
    ) -> float:
        """∫ function · posterior over a span, for a function that is not negative."""
        integral = self._integral(function, name, span, probes)
        return math.exp(integral.log_value) if integral else 0.0

    def _integral(
        self, function: Callable[[float], float], name: str, span: Span, probes: Iterable[float] = ()
    ) -> Integral | None:
        if span.lower > span.upper or (
            span.lower == span.upper and not (self.integer and math.isfinite(span.lower))
        ):
            return None

        def log_product(value: float) -> float:
            log_density = course.log_posterior(self._landscape.value(value), 0.0, self._whole.log_value)
            factor = function(value) if log_density > -math.inf else 1.0
            return log_density + math.log(factor) if factor else -math.inf

        try:
            return Integral(Landscape(log_product, span, probes, sorted(self._landscape.edges)))
        except DivergentError:
            raise ValueError(f"this distribution has no finite {name}: its tail is too heavy") from None

    def _log_joint(self, value: float) -> float:
        if (log_prior := self._call(self._log_prior, value)) == -math.inf:
            return log_prior
        return course.log_posterior(self._call(self._log_likelihood, value), log_prior, 0.0)

    def _call(self, function: LogFunction, value: float) -> float:
        """A user's function, which the search takes to places where it may overflow or be undefined."""
        try:
            result = function(self._number(value))
            if isinstance(result, np.float32) and self._number is float:
                self._number = np.float64  # which, unlike a float, lifts the data to its own precision
                result = function(self._number(value))
        except (ArithmeticError, ValueError) as failure:
            self._failure = self._failure or failure
            return math.nan
        if not isinstance(result, float) and np.ndim(result):
            raise TypeError("the likelihood and the prior must return one number: sum over the observations")
        return float(result)


def _flat(value: float) -> float:
    return 0.0


def _counted(data: Iterable[Hashable]) -> Counter[Hashable]:
    """The rows of a table become tuples."""
    counts = Counter[Hashable](tuple(each) if isinstance(each, np.ndarray | list) else each for each in data)
    if any(isinstance(each, float | np.floating) and math.isnan(each) for each in counts):
        raise ValueError("data has NaN, a missing value: leave it out")
    return counts


def _of_all(log_density: Callable[..., float], counts: Counter[Hashable]) -> LogFunction:
    return lambda value: math.fsum(count * log_density(each, value) for each, count in counts.items())


def _read_span(lower: float, upper: float, integer: bool) -> Span:
    lower, upper = read_place(lower, "lower"), read_place(upper, "upper")
    span = Span(float(np.ceil(lower)), float(np.floor(upper)), True) if integer else Span(lower, upper)
    if not (span.lower < span.upper or (integer and span.lower == span.upper and math.isfinite(lower))):
        raise ValueError(f"no value of the parameter lies between lower={lower:g} and upper={upper:g}")
    return span
