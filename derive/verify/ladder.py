"""Values that reach past every constant of a claim, on a geometric ladder."""

from __future__ import annotations

import math
from collections.abc import Iterable
from fractions import Fraction

import sympy
from sympy import Basic

from derive.algebra.givens import Givens
from derive.verify.evaluation.arithmetic import Arithmetic
from derive.verify.evaluation.numerics.landmarks import exactly
from derive.verify.evaluation.points import Number

MOST_CONSTANTS = 5
LARGEST_POWER = 1000  # of ten
_RUNGS = [
    *map(Fraction, (3, 5, 7, 10, 15, 30, 100, 300)),
    *(Fraction(10) ** k for k in (3, 4, 6, 9, 15, 30, 100, 1000)),
]
_SHORT = [Fraction(12), Fraction(200)]


def constants(claim: Basic, givens: Givens) -> list[Fraction]:
    """The sizes of the numbers in a claim and its givens, as numbers above 1, the largest first."""
    ends = [end for each in givens for end in (each.domain.lower, each.domain.upper)]
    sizes = {
        abs(Fraction(each.p, each.q))
        for each in sympy.Tuple(claim, *givens.constraints, *ends).atoms(sympy.Rational)
    }
    found = {max(size, 1 / size) for size in sizes if size not in (0, 1)}
    found |= {1 / (size - 1) for size in found if size < Fraction(11, 10)}  # 0.999 is far in its own way
    return sorted((size for size in found if size > 2), reverse=True)[:MOST_CONSTANTS]


def offsets(sizes: list[Fraction], is_short: bool) -> list[Fraction]:
    """Rising distances above 1. A threshold is often a constant, its square or its exponential."""
    wholes = [math.ceil(size) for size in sizes]
    if is_short:
        return sorted({*_SHORT, *(Fraction(2 * whole) for whole in wholes[:1] if whole > 6)})
    past = [each for whole in wholes for each in (whole, whole + 1, 2 * whole, 10 * whole**2)]
    past += [10 ** (whole + 1) for whole in wholes if whole < LARGEST_POWER]
    return sorted({*_RUNGS, *map(Fraction, past)})


def scales(sizes: list[Fraction]) -> list[Fraction]:
    large = sorted({10, 1000, 10**9, *(10 * math.ceil(size) for size in sizes[:1])})
    return [each for size in large for each in (Fraction(size), Fraction(1, size))]


def ladders(
    lower: Number, upper: Number, is_whole: bool, distances: list[Fraction], numbers: Arithmetic
) -> list[list[Fraction]]:
    """Values in an interval, in one list for each way out: to an infinity, to a finite end, and to 0."""
    low, high = (None if numbers.is_infinite(end) else fraction(end, numbers) for end in (lower, upper))
    width = Fraction(1) if low is None or high is None else min(Fraction(1), high - low)
    ways: list[Iterable[Fraction]] = []
    for side, end, other in ((1, high, low), (-1, low, high)):
        start: Fraction = other if other is not None and side * other > 0 else Fraction(0)
        if end is None or side * end > 10:
            ways.append([start + side * each for each in distances])
        if not is_whole and end is not None:
            ways.append([end - side * width / each for each in distances])
        if not is_whole and (low is None or low < 0) and (high is None or high > 0):
            ways.append([side / each for each in distances])
    kept = ((n for n in way if (low is None or low < n) and (high is None or n < high)) for way in ways)
    inside = [[Fraction(round(rung)) if is_whole else rung for rung in way] for way in kept]
    return [way for way in inside if way]


def thinned(rungs: list[Fraction], room: int) -> list[Fraction]:
    """At most so many, evenly spread, and the last among them."""
    return rungs[:: -math.ceil(len(rungs) / room)][::-1]


def fraction(value: Number, numbers: Arithmetic) -> Fraction:
    return value if type(value) is Fraction else exactly(numbers.context.mpf(value))
