"""Trying a claim at seeded points that meet its givens."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count, islice

import sympy
from sympy import Basic, Expr, IndexedBase

from derive.algebra.definitions import value_of
from derive.algebra.givens import Givens
from derive.algebra.operators import ArgMin, Iff, equation, split_binder
from derive.verify.arithmetic import Inconclusive
from derive.verify.evaluate import Evaluation
from derive.verify.points import Key, NoValue, Number, Point, Style, label
from derive.verify.verdict import Counterexample

_OPENING: tuple[tuple[Style, int | None], ...] = (
    ("plain", 2),
    ("generic", 3),
    ("generic", None),
    ("plain", 1),
)
_ROUND: tuple[Style, ...] = ("plain", "generic", "edge", "wide", "generic")
ATTEMPTS_PER_POINT = 25
MOST_SECANTS = 20


@dataclass
class Trials:
    """What trying a claim has shown."""

    passed: int = 0
    counterexample: Counterexample | None = None
    doubts: Counter[str] = field(default_factory=Counter)  # why points could not be judged
    gaps: Counter[str] = field(default_factory=Counter)  # why points had no value


def try_out(claim: Basic, givens: Givens, wanted: int, digits: int) -> Trials:
    """Go on until the claim has held at `wanted` points, or failed at one."""
    trials = Trials()
    tame = givens.reaches(claim, sympy.Integral)  # a quadrature could step over a very narrow peak
    boundaries = [None, *_boundaries(claim)]
    for number, point in enumerate(islice(_points(tame), wanted * ATTEMPTS_PER_POINT)):
        try:
            boundary = (
                boundaries[trials.passed % len(boundaries)]
                if number < wanted * ATTEMPTS_PER_POINT / 2
                else None
            )
            if not _admit(point, givens, digits, boundary):
                continue
            trials.counterexample = _failure(claim, Evaluation(givens, point, digits))
        except NoValue as gap:
            trials.gaps[str(gap)] += 1
        except Inconclusive as doubt:
            trials.doubts[str(doubt)] += 1
        else:
            trials.passed += trials.counterexample is None
        if trials.counterexample or trials.passed == wanted or trials.doubts.total() > wanted + 4:
            break
    return trials


def _points(tame: bool) -> Iterator[Point]:
    for seed in count():
        style, size = _OPENING[seed] if seed < len(_OPENING) else (_ROUND[seed % len(_ROUND)], None)
        yield Point(seed, "generic" if tame and style == "wide" else style, size)


def _boundaries(claim: Basic) -> list[sympy.Eq]:
    """Where a side of an equivalence or implication changes its truth. Chance would never land there."""
    if not isinstance(claim, Iff | sympy.Implies):
        return []
    relations = [part for side in claim.args for part in sympy.And.make_args(side) if part.is_Relational]
    return [equation(relation.lhs, relation.rhs) for relation in reversed(relations)]


def _admit(point: Point, givens: Givens, digits: int, boundary: sympy.Eq | None) -> bool:
    """Move the point onto the equations among the givens, and say whether it then meets them all."""
    settled: set[Key] = set()
    conditions = (*givens.constraints, *([boundary] if boundary is not None else []))
    for condition in conditions:
        if isinstance(condition, sympy.Eq):
            settled |= _settle(condition, givens, point, digits, settled)
    evaluation = Evaluation(givens, point, digits)
    if not all(evaluation.holds(condition) for condition in conditions):
        return False
    return all(_in_domain(evaluation, key) for key in list(point.values)) if settled else True


def _in_domain(evaluation: Evaluation, key: Key) -> bool:
    return evaluation.lies_in(evaluation.point.values[key], evaluation.givens.domain(_name(key)))


def _name(key: Key) -> Expr:
    name = key[0].head
    return name[tuple(map(int, key[1]))] if isinstance(name, IndexedBase) else name


def _settle(condition: sympy.Eq, givens: Givens, point: Point, digits: int, settled: set[Key]) -> set[Key]:
    """Change one value, or scale several together, so that an equation holds. Return the names in it."""
    evaluation = Evaluation(givens, point, digits)
    if evaluation.holds(condition):
        return set(evaluation.read)
    movable = [key for key in evaluation.read if not givens.domain(_name(key)).integer]
    movable.sort(key=lambda key: (key in settled, bool(key[1])))
    groups = [[key] for key in movable[:12]] + ([movable] if len(movable) > 1 else [])
    # First look for a value in which the equation is linear: that root is exact, and costs three evaluations.
    attempts = [(group, 2) for group in groups] + [
        (group, MOST_SECANTS) for group in groups[:2] + groups[2:][-1:]
    ]
    for group, secants in attempts:
        with evaluation.numbers.finer(digits + 10):
            moved = _root(condition, evaluation, group, secants)
        if moved and all(
            evaluation.lies_in(value, givens.domain(_name(key))) for key, value in moved.items()
        ):
            point.values |= moved
            break
    return set(evaluation.read)


def _root(
    condition: sympy.Eq, evaluation: Evaluation, group: list[Key], secants: int
) -> dict[Key, Number] | None:
    """The secant method, which is exact in its first step on a linear equation."""
    numbers, values = evaluation.numbers, evaluation.point.values

    def moved(amount: Number) -> dict[Key, Number]:
        scales = [Fraction(1) if len(group) == 1 else values[key] for key in group]
        return {
            key: numbers.add(values[key], numbers.multiply(amount, scale))
            for key, scale in zip(group, scales, strict=True)
        }

    def gap(amount: Number) -> Number:
        with evaluation.binding(moved(amount)):
            return numbers.subtract(evaluation.value(condition.lhs), evaluation.value(condition.rhs))

    try:
        last, place = Fraction(0), Fraction(1, 64)
        last_gap = gap(last)
        for attempt in range(secants):
            here = gap(place)
            if abs(numbers.rounded(here)) * 10 ** (numbers.digits - 5) <= 1:
                return moved(place)
            rate = numbers.multiply(
                numbers.subtract(place, last), numbers.power(numbers.subtract(here, last_gap), Fraction(-1))
            )
            last, last_gap, place = place, here, numbers.subtract(place, numbers.multiply(here, rate))
            place = numbers.rounded(place) if attempt else place
            if abs(place) > 10**6:
                break
    except (NoValue, Inconclusive):
        pass
    return None


def _failure(claim: Basic, evaluation: Evaluation) -> Counterexample | None:
    for condition in evaluation.givens.constraints:
        evaluation.holds(condition)  # so that the values which they read are shown too
    evaluation.guessed_tie = False
    if isinstance(claim, sympy.And):
        return next(filter(None, (_failure(part, evaluation) for part in claim.args)), None)
    if minimum := as_minimum(claim, evaluation.givens):
        sides = _better_than(*minimum, evaluation)
    elif evaluation.holds(claim):
        sides = None
    elif evaluation.guessed_tie and not isinstance(claim, sympy.Eq):
        raise Inconclusive("it turns on whether two rounded numbers are equal")
    elif claim.is_Relational:
        sides = [
            _shown(evaluation.value(side), evaluation, evaluation.value(other))
            for side, other in (claim.args, claim.args[::-1])
        ]
    else:
        sides = [str(evaluation.holds(side)).lower() for side in (*claim.args, claim, claim)[:2]]
    if sides is None:
        return None
    keys = sorted(evaluation.read, key=lambda key: (bool(key[1]), str(key[0]), key[1]))
    point = tuple((label(key), _shown(evaluation.point.values[key], evaluation)) for key in keys)
    return Counterexample(point, *sides)


def as_minimum(claim: Basic, givens: Givens) -> tuple[ArgMin, Expr] | None:
    """The two sides of a claim that says where a function is least."""
    if isinstance(claim, sympy.Eq):
        for side, other in (claim.args, claim.args[::-1]):
            while givens.is_defined(side):
                side = value_of(side, givens)
            if isinstance(side, ArgMin):
                return side, other
    return None


def _better_than(minimum: ArgMin, candidate: Expr, evaluation: Evaluation) -> list[str] | None:
    """Look near and far for a place where the function is lower than at the candidate."""
    body, variable, lower, upper = split_binder(minimum)
    numbers = evaluation.numbers
    claimed, start, end = (numbers.rounded(evaluation.value(each)) for each in (candidate, lower, upper))
    if claimed in (start, end):
        raise Inconclusive("the minimum is claimed at an end of the interval")
    if not start < claimed < end:
        return ["inside the interval", _shown(evaluation.value(candidate), evaluation)]
    function = evaluation.function_of(body, variable)
    shifts = [
        Fraction(size) for size in ("1/4", "1", "3", "20", "1/100", "1/100000", f"1/{10**numbers.digits}")
    ]
    with numbers.finer(2 * numbers.digits):
        centre = evaluation.value(candidate)
        least = numbers.rounded(function(centre))
        noise = (1 + abs(least)) / 10 ** (numbers.digits - 10)
        for place in (numbers.add(centre, side * shift) for shift in shifts for side in (1, -1)):
            if start < numbers.rounded(place) < end and least - numbers.rounded(function(place)) > noise:
                shown = _shown(place, evaluation, centre)
                return [f"not that: the function is lower at {shown}", _shown(centre, evaluation, place)]
    return None


def _shown(value: Number, evaluation: Evaluation, apart_from: Number = Fraction(0)) -> str:
    """A short fraction as it is; otherwise enough digits to tell it from the other side."""
    if isinstance(value, Fraction) and max(abs(value.numerator), value.denominator) < 10**6:
        return str(value)
    context, rounded = evaluation.numbers.context, evaluation.numbers.rounded
    for digits in (6, 12, 24, 48, 96):
        if context.nstr(rounded(value), digits) != context.nstr(rounded(apart_from), digits):
            break
    return str(context.nstr(rounded(value), digits)).removesuffix(".0")
