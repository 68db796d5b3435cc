"""Trying a claim that says where a function is least, by looking for a better place."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import sympy
from sympy import Basic, Expr, Indexed

from derive.algebra.definitions import everywhere, is_built, value_of
from derive.algebra.givens import Givens
from derive.algebra.operators import ArgMin, Minimiser, equation, split_binder
from derive.verify.evaluation import matrices
from derive.verify.evaluation.arithmetic import Arithmetic, Inconclusive
from derive.verify.evaluation.operations import Evaluation
from derive.verify.evaluation.points import Key, NoValue, Number
from derive.verify.settling import fits
from derive.verify.showing import shown, sides_apart

STEPS_ACROSS = 10
STEPS_AWAY = [Fraction(size) for size in ("1/100000", "1/20", "1", "10")]
DIRECTIONS = 3


def as_minimum(claim: Basic, givens: Givens) -> tuple[ArgMin | Minimiser, Expr] | None:
    """The two sides of a claim that says where a function is least."""
    if isinstance(claim, sympy.Eq):
        for side, other in (claim.args, claim.args[::-1]):
            while givens.is_defined(side):
                side = value_of(side, givens)
            if isinstance(side, ArgMin | Minimiser):
                return side, other
    return None


def better_than(minimum: ArgMin | Minimiser, candidate: Expr, evaluation: Evaluation) -> list[str] | None:
    """Look near and far for a place where the function is lower than at the candidate."""
    if isinstance(minimum, Minimiser):
        return _better_point(minimum, candidate, evaluation)
    body, variable, lower, upper = split_binder(minimum)
    numbers = evaluation.numbers
    claimed, start, end = (numbers.rounded(evaluation.value(each)) for each in (candidate, lower, upper))
    if claimed in (start, end):
        raise Inconclusive("the minimum is claimed at an end of the interval")
    if not start < claimed < end:
        return ["inside the interval", shown(evaluation.value(candidate), numbers)]
    function = evaluation.function_of(body, variable)
    shifts = [
        Fraction(size) for size in ("1/4", "1", "3", "20", "1/100", "1/100000", f"1/{10**numbers.digits}")
    ]
    far = [Fraction(10**power) for power in (2, 4, 8)]
    with numbers.finer(2 * numbers.digits):
        centre = evaluation.value(candidate)
        least = numbers.rounded(function(centre))
        noise = (1 + abs(least)) / 10 ** (numbers.digits - 10)
        rises = []
        around = [numbers.add(centre, side * shift) for shift in shifts + far for side in (1, -1)]
        for place in around + _across(start, claimed, end, numbers):
            is_needed = place in around and abs(numbers.rounded(place) - claimed) <= 50
            with suppress(NoValue, *[Inconclusive] * (not is_needed)):
                if start < numbers.rounded(place) < end:
                    rises.append(numbers.rounded(function(place)) - least)
            if rises and rises[-1] < -noise:
                better, claimed = sides_apart(place, centre, numbers)
                return [f"not that: {better} is better", claimed]
    if not any(rise > noise for rise in rises):
        raise NoValue("the function is flat")
    return None


def _across(start: Number, claimed: Number, end: Number, numbers: Arithmetic) -> list[Number]:
    """Places on both sides of a candidate, right up to the ends, where a local optimum is often beaten."""
    shares = [*(Fraction(step, STEPS_ACROSS) for step in range(1, STEPS_ACROSS)), 1 - Fraction(1, 10**6)]
    reaches = [
        side * 4 * (1 + abs(claimed)) if numbers.is_infinite(edge) else edge - claimed
        for side, edge in ((1, end), (-1, start))
    ]
    return [claimed + numbers.rounded(share) * reach for share in shares for reach in reaches]


def _better_point(minimum: Minimiser, candidate: Expr, evaluation: Evaluation) -> list[str] | None:
    function, unknown, condition = minimum.args
    numbers, keys = evaluation.numbers, [evaluation.key(unknown)]
    is_definite = is_built(unknown, evaluation.givens)
    with numbers.finer(numbers.digits):
        centre = {keys[0]: evaluation.value(candidate)}
        if isinstance(unknown, Indexed):
            centre, every = {}, everywhere(equation(unknown, candidate), unknown, evaluation.givens)
            for place, _ in evaluation.instances(every):
                with evaluation.binding(place):
                    centre[evaluation.key(unknown)] = evaluation.value(candidate)
            keys = list(centre)

        def height(point: dict[Key, Number]) -> Number | None:
            with evaluation.binding(point):
                is_allowed = fits(point, evaluation) and evaluation.holds(condition)
                is_allowed &= not is_definite or _is_definite(point, numbers)
                return numbers.rounded(evaluation.value(function)) if is_allowed else None

        if (least := height(centre)) is None:
            if is_definite:
                raise NoValue("the matrix is singular")
            return ["a point that is allowed", shown(centre[keys[0]], numbers)]
        noise, rises = (1 + abs(least)) / 10 ** (numbers.digits // 2), []
        for direction in _directions(centre, condition, evaluation):
            if is_definite:
                direction = {key: direction[key[0], tuple(sorted(key[1]))] for key in keys}
            for step in (side * size for size in STEPS_AWAY for side in (1, -1)):
                moved = {
                    key: numbers.add(centre[key], numbers.multiply(step, direction[key])) for key in keys
                }
                with suppress(NoValue):
                    if (found := height(moved)) is not None:
                        rises.append(found - least)
                if rises and rises[-1] < -noise:
                    return ["not that: another point is better", shown(centre[keys[0]], numbers)]
    if not any(rise > noise for rise in rises):
        raise NoValue("the function is flat")
    return None


def _directions(
    centre: dict[Key, Number], condition: Basic, evaluation: Evaluation
) -> Iterator[dict[Key, Number]]:
    """At random. Under a linear equation, the first entry makes up for what the others do to it."""
    numbers, first = evaluation.numbers, next(iter(centre))
    random = evaluation.point.random(first)

    def gap(direction: dict[Key, Number]) -> Number:
        with evaluation.binding(
            {key: numbers.add(centre[key], direction.get(key, Fraction(0))) for key in centre}
        ):
            return evaluation.value(condition.lhs - condition.rhs)

    for _ in range(min(DIRECTIONS, len(centre))):
        direction = {key: Fraction(random.choice([-1, 1]) * random.randint(1, 20), 13) for key in centre}
        if isinstance(condition, sympy.Eq):
            rate = numbers.power(gap({first: Fraction(1)}), Fraction(-1))
            direction[first] = numbers.subtract(direction[first], numbers.multiply(gap(direction), rate))
        yield direction


def _is_definite(entries: dict[Key, Number], numbers: Arithmetic) -> bool:
    """By its leading minors."""
    size = math.isqrt(len(entries))
    values = [entries[key] for key in sorted(entries, key=lambda key: key[1])]
    corners = (
        [values[row * size : row * size + count] for row in range(count)] for count in range(1, size + 1)
    )
    return all(matrices.inverted(each, numbers)[0] > 0 for each in corners)
