"""Double-exponential quadrature that either reaches the working precision or says that it cannot.

mpmath's own rounds its nodes near an end, and so loses most digits on a Beta kernel with a pole there.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import count

from mpmath import MPContext

from derive.verify.analysis import Function
from derive.verify.arithmetic import Arithmetic, Inconclusive
from derive.verify.points import Number

DIVERGES = "an integral does not converge numerically"
MOST_HALVINGS = 8
NEAREST_REACH, FARTHEST_REACH, HEAVY_REACH = 3, 11, 7
MOST_EXTRA_DIGITS = 5000


def integral(
    function: Function, start: Number, end: Number, numbers: Arithmetic, breaks: Sequence[Number] = ()
) -> Number:
    """`breaks` are the places where the function is not smooth."""
    low, high = numbers.rounded(start), numbers.rounded(end)
    if low >= high:
        return numbers.context.zero if low == high else -integral(function, end, start, numbers, breaks)
    for place in breaks:
        if low < numbers.rounded(place) < high:
            return integral(function, start, place, numbers, breaks) + integral(
                function, place, end, numbers, breaks
            )
    try:
        line = _on_the_line(function, start, end, numbers)
        try:
            return _trapezoid(line, numbers)
        except _HeavyTail:
            context = numbers.context
            return _trapezoid(lambda u: context.cosh(u) * line(context.sinh(u)), numbers, HEAVY_REACH)
    except Inconclusive:
        if not low < 0 < high:
            raise
    return integral(function, start, end, numbers, [numbers.add()])  # 0 is the usual place for a kink


class _HeavyTail(Inconclusive):
    """The integrand falls like a power, and needs one more change of variable."""


def _on_the_line(function: Function, start: Number, end: Number, numbers: Arithmetic) -> Function:
    """The integrand after a change of variable that sends the ends to infinity, where it falls off fast."""
    context = numbers.context
    open_start, open_end = (context.isinf(numbers.rounded(each)) for each in (start, end))

    def near(anchor: Number, offset: Number) -> Number:
        """The function's value a tiny way from an end, with enough digits to tell the two apart."""
        extra = max(0, (context.mag(numbers.rounded(anchor)) - context.mag(offset)) // 3) if anchor else 0
        if extra > MOST_EXTRA_DIGITS or abs(context.mag(offset)) > 10**6:
            raise Inconclusive(DIVERGES)
        with context.extradps(extra):
            return numbers.rounded(function(numbers.rounded(anchor) + offset))

    def whole_line(u: Number) -> Number:
        sinh, cosh = _hyperbolic(u, context, context.prec)
        return cosh * numbers.rounded(function(sinh))

    def half_line(u: Number) -> Number:
        offset = context.exp(u - context.exp(-u))
        return offset * (1 + context.exp(-u)) * (near(end, -offset) if open_start else near(start, offset))

    def interval(u: Number) -> Number:
        sinh, cosh = _hyperbolic(u, context, context.prec)
        odds = context.exp(-context.pi * abs(sinh))
        offset = numbers.rounded(numbers.subtract(end, start)) * odds / (1 + odds)
        weight = context.pi * cosh * offset / (1 + odds)
        return weight * (near(start, offset) if u < 0 else near(end, -offset))

    return whole_line if open_start and open_end else half_line if open_start or open_end else interval


@lru_cache(maxsize=20_000)
def _hyperbolic(u: Number, context: MPContext, precision: int) -> tuple[Number, Number]:
    """Every integral asks at the same nodes. The precision is only part of the cache's key."""
    return context.sinh(u), context.cosh(u)


def _trapezoid(
    integrand: Callable[[Number], Number], numbers: Arithmetic, farthest: int = FARTHEST_REACH
) -> Number:
    context = numbers.context
    negligible = context.mpf(10) ** -(numbers.digits + 3)
    step = context.mpf(1) / 2
    total = integrand(context.zero)
    mass = abs(total)
    reaches = []
    for side in (1, -1):
        for place in count(1):
            term = integrand(side * place * step)
            before, total, mass = mass, total + term, mass + abs(term)
            if place * step > NEAREST_REACH and context.mag(term) > context.mag(before) + 1000 > 0:
                raise Inconclusive(DIVERGES)
            if abs(term) <= mass * negligible and place * step >= NEAREST_REACH:
                reaches.append(place)
                break
            if place * step >= farthest:
                raise _HeavyTail(DIVERGES)
    right, left = reaches
    for _ in range(MOST_HALVINGS):
        step, right, left = step / 2, 2 * right, 2 * left
        terms = [integrand(place * step) for place in range(1 - left, right, 2)]
        added = context.fsum(terms)
        change, total, mass = added - total, total + added, mass + context.fsum(terms, absolute=True)
        # Each halving about doubles the digits, so the change is the error of the sum before it.
        if abs(change) <= mass * negligible**0.65 and step < 0.1:
            return total * step
    raise Inconclusive(DIVERGES)
