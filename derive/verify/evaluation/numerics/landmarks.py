"""Where a Python function of one variable vanishes or turns, as far as a geometric grid shows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from derive.verify.evaluation.arithmetic import Arithmetic, Inconclusive
from derive.verify.evaluation.points import NoValue, Number

Function = Callable[[Number], Number]
Sample = tuple[Number, Number]  # a place, and the value there
MOST_STEPS = 400
MOST_TURNS = 4
_OFFSETS = [
    Fraction(text)
    for text in "1e-30 1e-9 1e-4 .01 .1 .3 .6 1 1.5 2 3 4 6 9 14 22 40 100 300 1e3 1e4 1e6 1e9 1e15 1e30".split()
]
_SHARES = [
    *_OFFSETS[:4],
    *(Fraction(step, 12) for step in range(1, 12)),
    *(1 - each for each in _OFFSETS[3::-1]),
]


def grid(start: Number, end: Number, numbers: Arithmetic) -> list[Number]:
    """Rising places inside an interval, which crowd towards its finite ends and towards 0."""
    open_start, open_end = map(numbers.is_infinite, (start, end))
    if open_start and open_end:
        return [*(-each for each in _OFFSETS[:2:-1]), Fraction(0), *_OFFSETS[3:]]
    if open_start:
        return [numbers.subtract(end, each) for each in reversed(_OFFSETS)]
    if open_end:
        return [numbers.add(start, each) for each in _OFFSETS]
    width = numbers.subtract(end, start)
    return [numbers.add(start, numbers.multiply(width, share)) for share in _SHARES]


def sampled(function: Function, places: list[Number], numbers: Arithmetic) -> list[Sample]:
    samples = []
    for place in places:
        with suppress(NoValue, Inconclusive):
            samples.append((place, numbers.rounded(function(place))))
    return samples


def root(function: Function, start: Number, end: Number, numbers: Arithmetic) -> Number:
    """The one zero of a monotone function."""
    with numbers.finer(10):
        samples = sampled(function, grid(start, end, numbers), numbers)
        noise = numbers.context.mpf(10) ** -numbers.digits
        rises = ((after - before, before) for (_, before), (_, after) in pairwise(samples))
        steps = {rise > 0 for rise, before in rises if abs(rise) > noise * abs(before)}
        if len(steps) != 1:
            raise Inconclusive("a function has no inverse, since it is not monotone")
        if len(found := list(zeros(function, samples, numbers))) != 1:
            raise Inconclusive("no single point was found where a function takes the value to be inverted")
        scale = min(abs(value) for _, value in samples if value)
        if abs(numbers.rounded(function(found[0]))) > scale * noise**0.25:
            raise Inconclusive("a function jumps over the value to be inverted")
        return found[0]


def zeros(function: Function, samples: list[Sample], numbers: Arithmetic) -> Iterator[Number]:
    """Where the sign changes. A zero that is a short fraction comes as one."""
    yield from (place for place, value in samples if not value)
    for left, right in pairwise(samples):
        if left[1] * right[1] < 0:
            with suppress(NoValue):
                yield tidied(_crossing(function, left, right, numbers), numbers.digits, numbers)


def _crossing(function: Function, left: Sample, right: Sample, numbers: Arithmetic) -> Number:
    """Ridders's method, which keeps the zero bracketed and doubles the digits at each step."""
    context = numbers.context
    (low, at_low), (high, at_high) = ((numbers.rounded(place), value) for place, value in (left, right))
    last = context.inf
    for _ in range(MOST_STEPS):
        middle = (low + high) / 2
        at_middle = numbers.rounded(function(middle))
        shift = (middle - low) * at_middle / context.sqrt(at_middle**2 - at_low * at_high)
        place = middle + shift * context.sign(at_low)
        value = numbers.rounded(function(place))
        tolerance = abs(place) * context.eps * 1000
        is_still = abs(place - last) <= tolerance and abs(value) <= abs(at_middle) * context.sqrt(context.eps)
        if not value or is_still or high - low <= tolerance:
            return place
        last = place
        known = sorted([(low, at_low), (middle, at_middle), (place, value), (high, at_high)])
        (low, at_low), (high, at_high) = next(
            pair for pair in pairwise(known) if (pair[0][1] < 0) != (pair[1][1] < 0)
        )
    raise Inconclusive("a zero of a function cannot be found precisely")


def crossings(function: Function, start: Number, end: Number, numbers: Arithmetic) -> list[Number]:
    """The zeros in an interval. That of a linear function is exact, and costs three evaluations."""
    places = grid(start, end, numbers)
    with suppress(NoValue, Inconclusive):
        first, second, third = places[1], places[len(places) // 2], places[-3]
        values = [function(place) for place in (first, second, third)]
        rates = [
            numbers.multiply(
                numbers.subtract(value, values[1]),
                numbers.power(numbers.subtract(place, second), Fraction(-1)),
            )
            for place, value in ((first, values[0]), (third, values[2]))
        ]
        if rates[0] and abs(numbers.subtract(*rates)) * 10**numbers.digits <= abs(rates[0]):
            zero = numbers.subtract(
                second, numbers.multiply(values[1], numbers.power(rates[0], Fraction(-1)))
            )
            return [zero] if numbers.rounded(start) <= numbers.rounded(zero) <= numbers.rounded(end) else []
    samples = sampled(function, places, numbers)
    with suppress(NoValue, Inconclusive):
        samples = _with_dips(function, samples, numbers)
    isolated = [each for before, each in pairwise([(0, 1), *samples]) if each[1] or before[1]]
    return list(zeros(function, isolated, numbers))


def _with_dips(function: Function, samples: list[Sample], numbers: Arithmetic) -> list[Sample]:
    """Add the places where the function comes nearest to 0, since two zeros may lie between two samples."""
    dips = []
    for side in (1, -1):
        signed = [(place, side * value) for place, value in samples]
        for bracket in (each for each in _valleys(signed) if each[1][1] > 0):
            place = _bottom(lambda at, side=side: side * numbers.rounded(function(at)), bracket, numbers)  # type: ignore[misc]
            dips.append((place, numbers.rounded(function(place))))
    return sorted([*samples, *dips], key=lambda sample: numbers.rounded(sample[0]))


def closest(function: Function, samples: list[Sample], numbers: Arithmetic) -> Iterator[tuple[Number, bool]]:
    """The places where a function comes nearest to 0, each with whether it seems to get there."""
    context = numbers.context
    clear = [each for each in samples if abs(each[1]) > 1e-12]
    for left, right in pairwise(clear):
        if left[1] * right[1] < 0:
            place = tidied(_crossing(function, left, right, numbers), numbers.digits, numbers)
            yield place, abs(numbers.rounded(function(place))) < 1e-12
            yield from ((each[0], False) for each in (left, right))
    side = context.sign(clear[0][1]) if clear else 0
    for bracket in _valleys([(place, side * value) for place, value in clear]):
        place = _bottom(lambda at: side * numbers.rounded(function(at)), bracket, numbers)
        rim = min(bracket[0][1], bracket[2][1])
        yield place, abs(numbers.rounded(function(place))) < rim / 10 ** (numbers.digits - 5)


class Peak(NamedTuple):
    place: Fraction
    width: Fraction

    def is_like(self, other: Peak) -> bool:
        return abs(self.place - other.place) <= 4 * self.width and other.width <= 8 * self.width

    def breaks(self) -> list[Fraction]:
        return [self.place + side * 16 * self.width for side in (-1, 0, 1)]


def peaks(function: Function, start: Number, end: Number, numbers: Arithmetic) -> Iterator[Peak]:
    """The peaks that are narrow for their distance from the ends, or from 0 on the whole line."""
    context = numbers.context

    def depth(place: Number) -> Number:
        return -context.log(abs(numbers.rounded(function(place))))

    anchors = [numbers.rounded(each) for each in (start, end) if not numbers.is_infinite(each)] or [0]
    with numbers.finer(30):  # at the far end of the grid, rounding would make a peak of a slope
        samples = sampled(depth, grid(start, end, numbers), numbers)
    for bracket in _valleys(samples):
        if max(bracket[0][1], bracket[2][1]) - bracket[1][1] < 2 or context.isinf(bracket[1][1]):
            continue
        top = numbers.rounded(_bottom(depth, bracket, numbers, flat=0.01))
        least, distance = depth(top), min(abs(top - anchor) for anchor in anchors)
        width = wide = distance / 6
        while width > distance / 10**20 and min(depth(top - width), depth(top + width)) > least + 2:
            width /= 3
        if width < wide:
            unit = Fraction(2) ** context.mag(width)
            yield Peak(round(exactly(top) / unit * 8) * unit / 8, unit)


def _valleys(samples: list[Sample]) -> list[tuple[Sample, Sample, Sample]]:
    triples = zip(samples, samples[1:], samples[2:], strict=False)
    return [each for each in triples if each[0][1] > each[1][1] <= each[2][1]][:MOST_TURNS]


def _bottom(function: Function, bracket: tuple[Sample, ...], numbers: Arithmetic, flat: float = 0) -> Number:
    """Where a valley is lowest, by parabolas and golden sections in turn, or a place within `flat` of that."""
    (left, at_left), (middle, value), (right, at_right) = ((numbers.rounded(x), y) for x, y in bracket)
    tolerance = (right - left) * numbers.context.sqrt(numbers.context.eps)
    for step in range(MOST_STEPS):
        if right - left <= 4 * tolerance or max(at_left, at_right) - value <= flat:
            break
        longer = max(right - middle, left - middle, key=abs)
        one, other = (middle - left) * (value - at_right), (middle - right) * (value - at_left)
        shift = (
            ((middle - right) * other - (middle - left) * one) / (2 * (one - other)) if one != other else 0
        )
        if step % 3 == 2 or not left < middle + shift < right:
            shift = longer * 0.382
        place = middle + (shift if abs(shift) >= tolerance else tolerance * numbers.context.sign(longer))
        if (found := function(place)) < value:
            if place > middle:
                left, at_left = middle, value
            else:
                right, at_right = middle, value
            middle, value = place, found
        elif place > middle:
            right, at_right = place, found
        else:
            left, at_left = place, found
    return Fraction(0) if abs(middle) <= 1000 * tolerance else tidied(middle, numbers.digits // 2, numbers)


def exactly(value: Number) -> Fraction:
    mantissa, exponent = abs(value).man_exp
    return (1 if value > 0 else -1) * int(mantissa) * Fraction(2) ** int(exponent)


def tidied(place: Number, digits: int, numbers: Arithmetic) -> Number:
    """The short fraction that agrees with a rounded number to so many digits, if there is one."""
    if type(place) is Fraction or not place or abs(numbers.context.mag(place)) > 200:
        return place
    exact = exactly(place)
    short = exact.limit_denominator(10 ** (digits // 3))
    return short if abs(short - exact) * 10**digits <= abs(exact) else place
