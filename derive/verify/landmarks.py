"""Where a Python function of one variable vanishes or turns, as far as a geometric grid shows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise

from derive.verify.arithmetic import Arithmetic, Inconclusive
from derive.verify.points import NoValue, Number

Function = Callable[[Number], Number]
Sample = tuple[Number, Number]  # a place, and the value there
MOST_STEPS = 400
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
        steps = {
            after > before
            for (_, before), (_, after) in pairwise(samples)
            if abs(after - before) > noise * abs(before)
        }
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


def tidied(place: Number, digits: int, numbers: Arithmetic) -> Number:
    """The short fraction that agrees with a rounded number to so many digits, if there is one."""
    if type(place) is Fraction or not place or abs(numbers.context.mag(place)) > 200:
        return place
    mantissa, exponent = abs(place).man_exp
    exact = (1 if place > 0 else -1) * int(mantissa) * Fraction(2) ** int(exponent)
    short = exact.limit_denominator(10 ** (digits // 3))
    return short if abs(short - exact) * 10**digits <= abs(exact) else place
