"""The slope of a function of one number, with a bound on its error, from the function's values alone.

Steps climb from the last bits of the argument until the function stops looking like a polynomial. Climbing,
rather than descending, meets a fast oscillation before any step is long enough to alias it.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

EPSILON = sys.float_info.epsilon
SINGLE_EPSILON = 2.0**-23
# Irrational, so that no period or grid divides several steps.
RATIO = (3 + math.sqrt(13)) / 2
# An error bound, in units of the largest scatter seen.
SAFETY = 4.0
# A smooth function's scatter grows by RATIO**6 a rung at most.
LEAP = 10 * RATIO**6
FIRST_STEP_AT_ZERO = 1e-20
FARTHEST = 1e13
FIT_NODES = np.cos(np.pi * (np.arange(48) + 0.4) / 48)


@dataclass(frozen=True)
class Slope:
    """A derivative within `error`, measured with steps from `step` to RATIO**2 times that."""

    value: float = 0.0
    error: float = math.inf
    step: float = 0.0
    noise: float = 0.0
    curvature: float = 0.0
    kink: float = 0.0  # half the gap between the one-sided slopes
    reach: float = 0.0  # the longest step at which the function still looked smooth
    leap: float = 0.0  # a step at which it stopped doing so all at once, if any


class Line:
    """A function near `centre`. It is NaN where it is undefined, and is evaluated once at each point."""

    def __init__(self, function: Callable[[float], float], centre: float, height: float) -> None:
        self.function, self.centre, self.height = function, centre, height
        self.scale = max(abs(centre), 1.0)
        self.values = {centre: height}

    def __call__(self, offset: float) -> float:
        place = self.centre + offset
        if place not in self.values:
            value = self.function(place) if math.isfinite(place) else math.nan
            self.values[place] = value if math.isfinite(value) else math.nan
        return self.values[place]

    def exact(self, step: float) -> float:
        """The nearest step that can be added to the centre, and taken from it, without rounding."""
        return (abs(self.centre) + step) - abs(self.centre)

    def is_flat(self) -> bool:
        return all(value == self.height or math.isnan(value) for value in self.values.values())


@dataclass(frozen=True)
class _Window:
    slope: Slope
    scatter: float  # how far the values are from a polynomial of degree 4
    rise: float  # how far they are from the value at the centre


def _window(line: Line, step: float) -> _Window | None:
    """Richardson's extrapolation over three steps, or None if the function is undefined at one of them."""
    steps = [line.exact(step), line.exact(step * RATIO), line.exact(step * RATIO * RATIO)]
    rises = [(line(each) - line.height, line(-each) - line.height) for each in steps]
    odd, even = [(up - down) / 2 for up, down in rises], [(up + down) / 2 for up, down in rises]
    if not math.isfinite(sum(odd) + sum(even)):
        return None
    ratios = [each / steps[0] for each in steps]
    first, second, third = squares = [ratio * ratio for ratio in ratios]
    # The weights of a second divided difference in step**2, which vanishes on a smooth function.
    divided = [
        1 / ((first - second) * (first - third)),
        1 / ((second - first) * (second - third)),
        1 / ((third - first) * (third - second)),
    ]
    for_odd = [weight / ratio for weight, ratio in zip(divided, ratios, strict=True)]
    for_even = [weight / square for weight, square in zip(divided, squares, strict=True)]
    for_slope = [
        weight * first * second * third / square for weight, square in zip(for_odd, squares, strict=True)
    ]
    value = _dot(for_slope, odd) / steps[0]
    kink = abs(_dot(for_even, even) / _dot(for_even, ratios)) / steps[0]
    scatter = max(
        abs(_dot(for_odd, odd)) / math.hypot(*for_odd) * math.sqrt(2),
        abs(_dot(for_even, even)) / math.hypot(*for_even, sum(for_even)),
    )
    rounding = EPSILON * (abs(line.height) + abs(odd[0]) + abs(even[0]) + abs(line.centre * value)) / 2
    noise = max(scatter, rounding, math.ulp(0.0))
    curvature = abs(2 * even[0] / steps[0] / steps[0])
    slope = Slope(value, step=step, noise=noise, curvature=curvature, kink=kink)
    return _Window(slope, scatter, abs(odd[2]) + abs(even[2]))


def _dot(weights: list[float], values: list[float]) -> float:
    return weights[0] * values[0] + weights[1] * values[1] + weights[2] * values[2]


def _ladder(line: Line) -> Iterator[float]:
    """Steps from the finest up, hurrying past those that leave the value unchanged."""
    step = 2 * math.ulp(line.centre) if line.centre else FIRST_STEP_AT_ZERO
    while step < 1e-4 * line.scale:
        ahead = line.exact(step * RATIO**5)
        if not line(ahead) == line.height == line(-ahead):
            break
        step *= RATIO**3
    while step < FARTHEST * line.scale:
        yield step
        step *= RATIO


def measure(line: Line, noise: float = 0.0) -> Slope:
    """The best slope on the ladder. Whatever scatter the finer steps saw counts as noise for the coarser."""
    best, reach, leap = Slope(), 0.0, 0.0
    for step in _ladder(line):
        window = _window(line, step)
        if window is None:
            break
        if noise and not leap and window.scatter > LEAP * noise:
            leap = step * RATIO**2
        noise = max(noise, window.slope.noise)
        error = SAFETY * noise / step + window.slope.kink
        if error < best.error:
            best = replace(window.slope, error=error, noise=noise)
        elif error > 30 * best.error and window.scatter > 1e-4 * window.rise:
            break
        reach = step * RATIO**2
        if reach > line.scale and (error > best.error or error < 1e-7 * abs(best.value)):
            break
    return _modest(line, replace(best, reach=reach, leap=leap))


def _modest(line: Line, slope: Slope) -> Slope:
    """Very long steps cannot show that a slope is zero: any bounded function looks level from afar."""
    if abs(slope.value) > slope.error:
        return slope
    return replace(slope, error=max(slope.error, slope.noise / line.scale))


def sharpen(line: Line, slope: Slope) -> Slope:
    """Average noise away by fitting polynomials to many points, which allows longer steps too."""
    best = slope
    for rungs in (1, 2, 3, 4):
        fitted = _fit(line, slope, slope.step * RATIO**rungs)
        if fitted is None or abs(fitted.value - best.value) > fitted.error + best.error:
            break
        if fitted.error < best.error:
            best = fitted
    return _modest(line, best)


def _fit(line: Line, slope: Slope, width: float) -> Slope | None:
    offsets = (line.centre + width * FIT_NODES) - line.centre
    rises = np.array([line(float(offset)) - line.height for offset in offsets])
    if not np.isfinite(rises).all():
        return None
    powers = np.vander(offsets / width, 10, increasing=True)
    solver = np.linalg.pinv(powers)
    coefficients = solver @ rises
    scatter = math.hypot(*(rises - powers @ coefficients)) / math.sqrt(len(rises) - len(coefficients))
    # No node is at the centre, so a fit that misses it has stepped over some feature.
    if abs(coefficients[0]) > 2 * SAFETY * slope.noise or scatter > 2 * slope.noise:
        return None
    truncation = abs(coefficients[1] - np.linalg.pinv(powers[:, :8])[1] @ rises)
    error = 5 * max(scatter, slope.noise / 4) * np.linalg.norm(solver[1]) + truncation
    kink = slope.kink if has_kink(line, slope) else 0.0
    return replace(
        slope, value=float(coefficients[1] / width), error=float(error / width) + kink, step=width / RATIO**2
    )


def has_kink(line: Line, slope: Slope) -> bool:
    """Whether the one-sided slopes differ, and by as much at longer steps, which noise would not."""
    if not slope.kink > 0.02 * slope.error:
        return False
    windows = [_window(line, slope.step * RATIO**rungs) for rungs in (1, 2)]
    return all(window and 0.7 < window.slope.kink / slope.kink < 1.4 for window in windows)


def unsteadiness(line: Line, step: float) -> float:
    """A bound on how far the value at the centre is from a smooth curve through its neighbours."""
    steps = [each for each in (step, step / RATIO, step / RATIO**2) if each >= 2 * math.ulp(line.centre)]
    windows = [_window(line, each) for each in steps]
    return SAFETY * max((window.scatter if window else math.inf for window in windows), default=math.inf)


def jump(line: Line, slope: Slope, width: float) -> float:
    """The height of a discontinuity within `width` of the centre, or 0 if none is found.

    Rounding inside a function makes it a staircase, and on one tread it has a clean but wrong slope. Halve
    the interval towards its rougher half: a curve or a kink fades away, and a jump stays.
    """
    start, end = -width, width
    history: list[float] = []
    while end - start > 16 * math.ulp(abs(line.centre) + abs(start)) and len(history) < 80:
        middle = (start + end) / 2
        roughness, start, end = max(_roughness(line, start, middle), _roughness(line, middle, end))
        if roughness <= SAFETY * slope.noise:
            return 0.0
        history.append(roughness)
        if len(history) > 8 and end - start < slope.step * RATIO**2 and history[-9] < 8 * roughness:
            break
    return history[-1] / 2 if len(history) > 3 and history[-4] < 4 * history[-1] else 0.0


def _roughness(line: Line, start: float, end: float) -> tuple[float, float, float]:
    """The largest third difference on an interval, beyond the rounding of its values, and the interval."""
    middle = (start + end) / 2
    differences = values = [
        line(each) for each in (start, (start + middle) / 2, middle, (middle + end) / 2, end)
    ]
    if not math.isfinite(sum(values)):
        return 0.0, start, end
    for _ in range(3):
        differences = [after - before for before, after in pairwise(differences)]
    steepness = abs(values[-1] - values[0]) / (end - start)
    rounding = 8 * EPSILON * (max(map(abs, values)) + steepness * (abs(line.centre) + abs(middle)))
    roughness = max(map(abs, differences))
    return roughness if roughness > rounding else 0.0, start, end


def any_jump(line: Line, slope: Slope) -> float:
    """Search from near to far for rounding that the ladder did not see."""
    if line.is_flat():
        return SINGLE_EPSILON * abs(line.height)
    width = slope.step * RATIO**3
    while math.isfinite(line(width) + line(-width)):  # a pole at the edge of the domain would pass for a jump
        if (height := jump(line, slope, width)) or width > line.scale:
            return height
        width *= RATIO**3
    return 0.0
