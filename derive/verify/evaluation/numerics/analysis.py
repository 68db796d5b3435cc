"""Derivatives and least values of Python functions, from their values alone."""

from __future__ import annotations

from fractions import Fraction
from itertools import pairwise

from derive.verify.evaluation.arithmetic import Arithmetic, Inconclusive
from derive.verify.evaluation.numerics.landmarks import Function
from derive.verify.evaluation.points import NoValue, Number

HIGHEST_ORDER = 16
LARGEST_PLACE = 400  # in digits


def slope(function: Function, at: Number, side: int, numbers: Arithmetic) -> Number:
    """A difference quotient of second order, with a step so small that it is right to all digits."""
    places = numbers.digits // 2 + 8
    magnitude = numbers.context.mag(numbers.rounded(at)) // 3 + 1 if at else 0
    if abs(magnitude) > LARGEST_PLACE:
        raise Inconclusive("a derivative is asked for too far out to compute")
    places, size = places + max(0, -magnitude), max(0, magnitude)  # a step must not cross 0
    step = Fraction(1, 10**places)
    with numbers.finer(places + size):
        shifts, weights = (
            ((-1, 0, 1), (-1, 0, 1)) if side == 0 else ((0, side, 2 * side), (-3 * side, 4 * side, -side))
        )
        values = [numbers.rounded(function(numbers.add(at, shift * step))) for shift in shifts]
        quotient = sum(weight * value for weight, value in zip(weights, values, strict=True)) * 10**places / 2
        bend = abs(values[0] - 2 * values[1] + values[2]) * 10**places
        if bend > (1 + abs(quotient) + abs(values[1])) / 10 ** (places // 2):
            raise NoValue("a function has no derivative there")
        return quotient


def repeated_slope(function: Function, at: Number, order: int, numbers: Arithmetic) -> Number:
    """A central difference of any order. A kink shows as a difference between the two sides."""
    if order > HIGHEST_ORDER:
        raise Inconclusive("a derivative is of too high an order to compute")
    places = numbers.digits // 2 + 8
    size = abs(numbers.context.mag(numbers.rounded(at))) // 3 + 1 if at else 0
    step = Fraction(1, 10 ** (places + size))
    with numbers.finer((places + 2 * size) * order):
        shifts = range(-order - 2, order + 3, 2)
        values = [numbers.rounded(function(numbers.add(at, shift * step))) for shift in shifts]
        for _ in range(order):
            values = [(later - earlier) * step.denominator / 2 for earlier, later in pairwise(values)]
        if order and abs(values[2] - values[0]) > (1 + abs(values[1])) / 10 ** (places // 2):
            raise NoValue("a function has no derivative there")
        return values[1]


def least(function: Function, start: Number, end: Number, numbers: Arithmetic) -> Number:
    """The least value of a function that falls and then rises, as far as a grid shows, by golden section."""
    context = numbers.context
    low, high = numbers.rounded(start), numbers.rounded(end)

    def at(place: Number) -> Number:
        """The function on the whole line, after a change of variable."""
        if context.isinf(low):
            return numbers.rounded(
                function(context.sinh(place) if context.isinf(high) else high - context.exp(place))
            )
        odds = context.exp(place)
        return numbers.rounded(
            function(low + odds if context.isinf(high) else (low + high * odds) / (1 + odds))
        )

    grid = [context.mpf(step) / 2 for step in range(-24, 25)]
    values = list(map(at, grid))
    best = values.index(min(values))
    rises = [later > earlier for earlier, later in pairwise(values)]
    if best in (0, len(grid) - 1) or any(rises[:best]) or not all(rises[best:]):
        raise Inconclusive("a function has no single optimum inside its interval")
    left, middle, right, value = *grid[best - 1 : best + 2], values[best]
    while right - left > 100 * context.eps:
        place = middle + max(right - middle, left - middle, key=abs) * 0.382
        if (found := at(place)) < value:
            left, right = (middle, right) if place > middle else (left, middle)
            middle, value = place, found
        else:
            left, right = (left, place) if place > middle else (place, right)
    return value
