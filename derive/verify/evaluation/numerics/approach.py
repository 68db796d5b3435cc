"""The limit of a Python function, from its values along several sequences."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import partial

from derive.verify.evaluation.arithmetic import Arithmetic, Inconclusive
from derive.verify.evaluation.numerics.landmarks import Function
from derive.verify.evaluation.points import NoValue, Number

Sequence = Callable[[int], Number]  # a large number, for a count of digits
UNSETTLED = "a limit does not settle numerically"


def limit(function: Function, start: Number, end: Number, numbers: Arithmetic, may_oscillate: bool) -> Number:
    """The value that a function settles on as its argument goes from `start` towards `end`."""
    direction = 1 if numbers.rounded(end) > numbers.rounded(start) else -1

    def at(large: Number) -> Number:
        if numbers.is_infinite(end):
            return numbers.rounded(function(direction * large))
        return numbers.rounded(function(numbers.subtract(end, direction / large)))

    found = _along(at, partial(_shifted, Fraction(0)), numbers)
    if (found is None or numbers.is_infinite(found)) and (numbers.is_infinite(end) or not end):
        with suppress(NoValue, Inconclusive):
            found = _along(partial(_steady, at, numbers), partial(_tower, numbers), numbers)
    if found is None:
        raise Inconclusive(UNSETTLED)
    if may_oscillate:
        whole = [partial(_shifted, Fraction(shift)) for shift in (1, 2, 3)]
        if not all(_agree(found, _along(at, each, numbers), numbers) for each in whole):
            raise Inconclusive("a limit does not exist: it differs from one sequence to another")
        others: list[Sequence] = [
            partial(_shifted, Fraction(shift)) for shift in ("1/2", "3/2", "4142/10007")
        ]
        others += [partial(_quarter_turns, count, numbers) for count in range(4)]
        for sequence in others:
            with suppress(NoValue):  # (−1)ⁿ has a value only at integers
                if not _agree(found, _along(at, sequence, numbers), numbers):
                    raise Inconclusive("a limit exists along the integers, but not over the real numbers")
    return found


def _shifted(shift: Fraction, places: int) -> Number:
    return 10**places + shift


def _quarter_turns(count: int, numbers: Arithmetic, places: int) -> Number:
    return (4 * 10**places + count) * numbers.context.pi / 2


def _tower(numbers: Arithmetic, places: int) -> Number:
    """So large that even its logarithm has that many digits."""
    return numbers.context.ldexp(1, 10**places)


def _steady(at: Function, numbers: Arithmetic, large: Number) -> Number:
    """No precision can tell a tower from its successor, so the value must not turn on that."""
    with numbers.jittered():
        first, second = at(large), at(large)
    if abs(first - second) * 10 ** (2 * numbers.digits // 5) > max(1, abs(first)):
        raise Inconclusive(UNSETTLED)
    return first


def _along(at: Function, sequence: Sequence, numbers: Arithmetic) -> Number | None:
    context, values = numbers.context, []
    for places in (numbers.digits + 5, 2 * numbers.digits + 10):
        with numbers.finer(3 * places):
            values.append(at(sequence(places)))
    near, nearer = values
    tolerance = context.mpf(10) ** (-numbers.digits // 2)
    if abs(near) <= tolerance and abs(nearer) <= abs(near) / 1000:
        return context.zero
    if abs(nearer - near) <= abs(nearer) * tolerance:
        return nearer
    if max(abs(near), abs(nearer)) <= context.eps**3:  # rounding errors around an exact 0
        return context.zero
    if near * nearer > 0 and abs(nearer) > 1.9 * abs(near) > numbers.digits:
        return context.inf * context.sign(nearer)
    return None


def _agree(first: Number, second: Number | None, numbers: Arithmetic) -> bool:
    if second is None or numbers.is_infinite(first):
        return bool(first == second)
    return bool(abs(first - second) * 10 ** (numbers.digits // 2) <= abs(first))
