"""Finding where a positive function of one number has its mass, whatever its place and scale."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from numeric.errors import ConvergenceError
from numeric.support.arrays import Array

LogFunction = Callable[[float], float]  # NaN where it cannot be computed

_LOG_STEP = 0.1
_FIRST_REACH = 280  # steps each way from a distance of 1: from 1e-12 to 1e12
_STRIDE = 20
_NEAREST, _FARTHEST, _FARTHEST_INTEGER = 1e-300, 1e80, 2.0**53
_NEGLIGIBLE = math.log(1e-10)
_TOLERABLE = math.log(1e-7)
_ROUGH = 1000  # peaks; more are noise
_VAST = 1e300
_MOST_PEAKS = 300  # that are climbed; the others are edges all the same


class DivergentError(ValueError):
    """The integral is infinite, or converges too slowly to be told from one that is."""


@dataclass(frozen=True)
class Span:
    """An interval, or the integers in it, ends included."""

    lower: float
    upper: float
    integer: bool = False

    def holds(self, point: float) -> bool:
        """Whether a function may be evaluated here. A density need not be finite at the very ends."""
        return self.lower <= point <= self.upper if self.integer else self.lower < point < self.upper

    def snap(self, point: float) -> float:
        return float(round(point)) if self.integer else point


class Landscape:
    """The function on a grid that is geometric from each end and from 0, with each peak pinned down.

    It remembers every value. It also looks at the `probes`, and keeps the `edges` that another has found.
    """

    def __init__(
        self, log_function: LogFunction, span: Span, probes: Iterable[float] = (), edges: Iterable[float] = ()
    ) -> None:
        self._function, self.span = log_function, span
        self._heights: dict[float, float] = {}
        self._summits: set[float] = set()
        self.peaks: list[float] = []  # those that may hold mass
        self.edges: set[float] = set()  # between two of these, the function holds no surprise
        self.log_scale = -math.inf  # roughly, ln of the integral
        self.probe(probes)
        self._survey(edges)

    @property
    def top(self) -> float:
        """The highest point that has been seen."""
        return max(self._heights, key=self.height)

    def value(self, point: float) -> float:
        """NaN where it cannot be computed."""
        if point not in self._heights:
            self._heights[point] = self._function(point)
        return self._heights[point]

    def probe(self, points: Iterable[float]) -> None:
        """A round number may be the one point at which a formula has no value, so such a point is forgotten."""
        for point in filter(self.span.holds, map(self.span.snap, points)):
            is_new = point not in self._heights
            if not self.value(point) < math.inf and is_new and not self.span.integer:
                del self._heights[point]

    def height(self, point: float) -> float:
        return -math.inf if math.isnan(value := self.value(point)) else value

    def _survey(self, edges: Iterable[float]) -> None:
        span = self.span
        ends = [(end, side) for end, side in ((span.lower, 1), (span.upper, -1)) if math.isfinite(end)]
        rays = ends + ([(0.0, 1), (0.0, -1)] if span.lower < 0 < span.upper else [])
        self.edges.update(origin for origin, _ in rays)
        even = np.linspace(span.lower, span.upper, 257).tolist() if len(ends) == 2 else []
        for point in (*edges, *even):
            self._visit(span.snap(point), 0, is_edge=True)
        for ray in rays:
            for step in range(-_FIRST_REACH, _FIRST_REACH):
                self._step(*ray, step)
        self.pin_down_peaks()
        count = len(self._heights)
        directions = (1,) if span.integer else (-1, 1)  # mass can also pile up without limit at an origin
        remainders = [self._extend(*ray, direction) for direction in directions for ray in rays]
        if len(self._heights) > count:
            self.pin_down_peaks()
        if max(remainders) > self.log_scale + _TOLERABLE:
            raise DivergentError
        self._check_defined()

    def _visit(self, point: float, width: float, is_edge: bool) -> float:
        """ln of the mass that a stretch of this width would have at this point's height."""
        if not self.span.holds(point):
            return -math.inf
        mass = self.height(point) + math.log(max(width, self.span.integer, math.ulp(0)))
        self.log_scale = max(self.log_scale, mass)
        if is_edge:
            self.edges.add(point)
        return mass

    def _step(self, origin: float, side: int, step: int) -> float:
        distance = math.exp(step * _LOG_STEP)
        point = self.span.snap(origin + side * distance)
        return self._visit(point, min(distance, abs(point)) if origin else distance, is_edge=step % 10 == 0)

    def _extend(self, origin: float, side: int, direction: int) -> float:
        """Go on along a ray while there is mass there, or none anywhere. Returns ln of the last mass seen."""
        step = direction * _FIRST_REACH
        farthest = _FARTHEST_INTEGER if self.span.integer else _FARTHEST
        while True:
            mass, distance = self._step(origin, side, step), math.exp(step * _LOG_STEP)
            # While the mass rises, a peak or an endless plateau lies ahead, however little there is here.
            is_falling = mass <= self._step(origin, side, step - direction * _STRIDE)
            is_past = is_falling and (direction < 0 or distance > 1e6 * abs(origin))
            if (mass < self.log_scale + _NEGLIGIBLE and is_past) or not _NEAREST < distance < farthest:
                return mass
            for _ in range(_STRIDE):
                step += direction
                self._step(origin, side, step)

    def pin_down_peaks(self) -> bool:
        """Those among all the points seen so far. Returns whether one is new, and may hold mass."""
        points, is_new = sorted(self._heights), False
        heights = np.nan_to_num(
            list(map(self._heights.__getitem__, points)), nan=-_VAST, posinf=_VAST, neginf=-_VAST
        )
        unseen = (top for top in _tops(heights) if self._summits.isdisjoint(points[top]))
        tops = [top.start + int(heights[top].argmax()) for top in unseen]
        for rank, at in enumerate(sorted(tops, key=heights.__getitem__, reverse=True)):
            peak = points[at]
            bracket = points[max(at - 1, 0)], points[min(at + 1, len(points) - 1)]
            if len(self._summits) < _MOST_PEAKS or not rank:
                peak = self._climb(bracket[0], peak, bracket[1])
            self._summits.add(peak)
            self.edges.add(peak)
            width = max(bracket[1] - bracket[0], self.span.integer, math.ulp(0))
            if self.height(peak) + math.log(width) >= self.log_scale + 2 * _NEGLIGIBLE:
                self._fence(peak)
                self.peaks.append(peak)
                is_new = True
            if len(self.peaks) > _ROUGH and not self.span.integer:
                raise ConvergenceError(f"the density is too rough to integrate: it has over {_ROUGH} peaks")
        return is_new

    def _climb(self, left: float, peak: float, right: float) -> float:
        for _ in range(150):
            probe = self.span.snap((peak + (left if peak - left > right - peak else right)) / 2)
            if probe in (left, peak, right):
                break
            if self.height(probe) > self.height(peak):
                left, peak, right = (left, probe, peak) if probe < peak else (peak, probe, right)
            else:
                left, right = (probe, right) if probe < peak else (left, probe)
        return peak

    def _fence(self, peak: float) -> None:
        """Put edges round a peak, ever closer until they are on its top."""
        self._visit(peak, 0, is_edge=True)
        for side in (-1, 1):
            distance = max(abs(peak), 1)
            while (point := self.span.snap(peak + side * distance)) != peak and distance > _NEAREST:
                self._visit(point, min(distance, abs(point)), is_edge=True)
                if self.span.holds(point) and not self.height(point) < self.height(peak) - 0.1:
                    break
                distance /= 4

    def _check_defined(self) -> None:
        """Far out in a tail, a formula may overflow harmlessly. Beside real mass, it must not."""
        points = sorted(self._heights)
        for pair in pairwise(points):
            undefined = [point for point in pair if math.isnan(self._heights[point])]
            mass = max(map(self.height, pair)) + math.log(pair[1] - pair[0])
            if undefined and mass > self.log_scale + _NEGLIGIBLE:
                raise ValueError(
                    f"the density cannot be computed at {undefined[0]:.6g}, next to where it has mass: "
                    "set lower and upper, or return -inf where it is 0"
                )
        if self.log_scale == math.inf:
            raise ConvergenceError(f"the density is infinite at {self.top:.6g}")


def _tops(heights: Array) -> list[slice]:
    """The stretches that follow a rise and end in a fall. A change that rounding could make is neither."""
    padded = np.r_[-_VAST, np.maximum(heights, -_VAST), -_VAST]
    changes = np.diff(padded)
    steps = np.flatnonzero(np.abs(changes) > 1e-9 * (1 + np.abs(np.maximum(padded[1:], padded[:-1]))))
    turns = np.flatnonzero((changes[steps[:-1]] > 0) & (changes[steps[1:]] < 0))
    return list(map(slice, steps[turns].tolist(), steps[turns + 1].tolist()))
