"""Double-exponential quadrature that either reaches the working precision or says that it cannot.

mpmath's own rounds its nodes near an end, and so loses most digits on a Beta kernel with a pole there.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import count, pairwise

from mpmath import MPContext

from derive.verify.evaluation.arithmetic import Arithmetic, Inconclusive
from derive.verify.evaluation.numerics.landmarks import Function
from derive.verify.evaluation.points import Number

MOST_HALVINGS = 8
NEAREST_REACH, FARTHEST_REACH, HEAVY_REACH = 3, 11, 7
MOST_EXTRA_DIGITS = 5000


class Divergent(Inconclusive):
    """The integrand does not fall off, so the integral has no value that quadrature could find."""

    def __str__(self) -> str:
        return "an integral does not converge numerically"


class _HeavyTail(Divergent):
    """The integrand falls like a power, and needs one more change of variable."""


def integral(
    function: Function, start: Number, end: Number, numbers: Arithmetic, breaks: Sequence[Number] = ()
) -> Number:
    """`breaks` are the places where the function is not smooth, or has a narrow peak."""
    low, high = numbers.rounded(start), numbers.rounded(end)
    if low >= high:
        return numbers.context.zero if low == high else -integral(function, end, start, numbers, breaks)
    if breaks and numbers.is_infinite(start) and numbers.is_infinite(end):
        breaks = [*breaks, numbers.add()]  # what lies around 0 needed no break only while nodes crowded there
    places = [start]
    for place in [
        *sorted((each for each in breaks if low < numbers.rounded(each) < high), key=numbers.rounded),
        end,
    ]:
        if place is end or (_are_apart(places[-1], place, numbers) and _are_apart(place, end, numbers)):
            places.append(place)
    try:
        pieces = [_piece(function, *ends, numbers) for ends in pairwise(places)]
        return sum(piece.refined(sum(each.mass * each.step for each in pieces)) for piece in pieces)
    except Inconclusive:
        if not low < 0 < high or not all(places):
            raise
    # 0 is the usual place for a kink.
    return integral(function, start, end, numbers, [*breaks, numbers.add()])


def _are_apart(first: Number, second: Number, numbers: Arithmetic) -> bool:
    """One kink may have been found twice, with different rounding."""
    first, second = numbers.rounded(first), numbers.rounded(second)
    return bool((second - first) * 10**numbers.digits > min(abs(first), abs(second)))


def _piece(function: Function, start: Number, end: Number, numbers: Arithmetic) -> _Trapezoids:
    line, context = _on_the_line(function, start, end, numbers), numbers.context
    try:
        return _Trapezoids(line, numbers, FARTHEST_REACH)
    except _HeavyTail:
        if numbers.is_infinite(start) == numbers.is_infinite(end):
            return _Trapezoids(lambda u: context.cosh(u) * line(context.sinh(u)), numbers, HEAVY_REACH)
        # Towards the finite end of a half-line the nodes crowd enough already.
        return _Trapezoids(lambda u: (1 + context.exp(u)) * line(u + context.expm1(u)), numbers, HEAVY_REACH)


def _on_the_line(function: Function, start: Number, end: Number, numbers: Arithmetic) -> Function:
    """The integrand after a change of variable that sends the ends to infinity, where it falls off fast."""
    context = numbers.context
    open_start, open_end = (context.isinf(numbers.rounded(each)) for each in (start, end))

    # Once for all nodes: the ends of an inner integral may be so close that their gap is mostly rounding.
    width = None if open_start or open_end else numbers.rounded(numbers.subtract(end, start))

    def near(anchor: Number, offset: Number) -> Number:
        """The function's value a tiny way from an end, with enough digits to tell the two apart."""
        extra = max(0, (context.mag(numbers.rounded(anchor)) - context.mag(offset)) // 3) if anchor else 0
        if extra > MOST_EXTRA_DIGITS or abs(context.mag(offset)) > 10**6:
            raise Divergent
        with numbers.spared(extra):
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
        offset = width * odds / (1 + odds)
        weight = context.pi * cosh * offset / (1 + odds)
        return weight * (near(start, offset) if u < 0 else near(end, -offset))

    return whole_line if open_start and open_end else half_line if open_start or open_end else interval


@lru_cache(maxsize=20_000)
def _hyperbolic(u: Number, context: MPContext, precision: int) -> tuple[Number, Number]:
    """Every integral asks at the same nodes. The precision is only part of the cache's key."""
    return context.sinh(u), context.cosh(u)


class _Trapezoids:
    """The trapezoid rule on the whole line: first with a long step, as far out as the integrand matters."""

    def __init__(self, integrand: Function, numbers: Arithmetic, farthest: int) -> None:
        self.integrand, self.context = integrand, numbers.context
        self.negligible = self.context.mpf(10) ** -(numbers.digits + 3)
        self.step = self.context.mpf(1) / 2
        self.total = integrand(self.context.zero)
        self.mass = abs(self.total)
        self.right, self.left = self._reach(1, farthest), self._reach(-1, farthest)

    def _reach(self, side: int, farthest: int) -> int:
        for place in count(1):
            term, before = self.integrand(side * place * self.step), self.mass
            self.total, self.mass = self.total + term, self.mass + abs(term)
            if (
                place * self.step > NEAREST_REACH
                and self.context.mag(term) > self.context.mag(before) + 1000 > 0
            ):
                raise Divergent
            if abs(term) <= self.mass * self.negligible and place * self.step >= NEAREST_REACH:
                break
            if place * self.step >= farthest:
                raise _HeavyTail
        return place

    def refined(self, whole_mass: Number) -> Number:
        """Halve the step until the error is negligible beside the whole integral, of which this is a piece."""
        for _ in range(MOST_HALVINGS):
            self.step, self.right, self.left = self.step / 2, 2 * self.right, 2 * self.left
            terms = [self.integrand(place * self.step) for place in range(1 - self.left, self.right, 2)]
            added = self.context.fsum(terms)
            change, self.total = abs(added - self.total), self.total + added
            self.mass += self.context.fsum(terms, absolute=True)
            # Each halving about doubles the digits, so the change is the error of the sum before it.
            is_precise = change <= self.mass * self.negligible**0.65 and self.step < 0.1
            if is_precise or max(change, self.mass / 10**6) * self.step < whole_mass * self.negligible:
                return self.total * self.step
        raise Inconclusive("an integral cannot be computed precisely enough")
