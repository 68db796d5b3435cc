"""Where a quantity is 0, as one variable moves: the edges of an event, and the solutions of a condition."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import sympy
from sympy import Abs, Basic, Expr, Mul, S, exp, log

from derive.algebra.primitives import Primitive
from derive.verify.evaluation.joint.parts import (
    Holds,
    Over,
    Total,
    Variable,
    Weight,
    holds,
    put,
    variables_in,
)

MOST_BRANCHES = 32


class Unsolved(Exception):
    """The zeros cannot be written down."""


class Zero(NamedTuple):
    place: Expr
    exists: Expr  # 1 where it is real, and lies on its branch
    gap: Expr  # the quantity on that branch


def zeros(gap: Expr, variable: Variable) -> list[Zero]:
    return [
        Zero(place, put(guard * exists, {variable: place}), branch)
        for branch, guard in _branches(gap, variable, MOST_BRANCHES)
        if variable in variables_in(branch)
        for place, exists in _inverted(branch, S.Zero, variable)
    ]


def cases(part: Expr) -> list[tuple[Expr, Expr]]:
    """The values of something that has a kink or a jump, each with where it applies. No two overlap."""
    if isinstance(part, Holds):
        return [(S.One, part), (S.Zero, holds(part.args[1], part.operator, part.args[2], is_denied=True))]
    inner = part.args[0]
    if isinstance(part, Abs):
        return [(inner, holds(inner, ">=")), (-inner, holds(inner, "<"))]
    if isinstance(part, sympy.sign):
        return [(S.One, holds(inner, ">")), (S.Zero, holds(inner, "==")), (-S.One, holds(inner, "<"))]
    beats = ">" if isinstance(part, sympy.Max) else "<"
    return [
        (
            own,
            Mul(*(holds(own, beats + "=" * (other >= place), each) for other, each in enumerate(part.args))),
        )
        for place, own in enumerate(part.args)
    ]


KINKED = (Abs, sympy.sign, sympy.Max, sympy.Min, Holds)


def _branches(gap: Expr, variable: Variable, most: int) -> Iterator[tuple[Expr, Expr]]:
    kinks = (each for each in sympy.preorder_traversal(gap) if isinstance(each, KINKED))
    kink = next((each for each in kinks if variable in variables_in(each)), None)
    if kink is None:
        yield gap, S.One
        return
    if len(found := cases(kink)) > most or not variables_in(kink) <= variables_in(gap):
        raise Unsolved
    for value, guard in found:
        for branch, other in _branches(put(gap, {kink: value}), variable, most // len(found)):
            yield branch, guard * other


def _inverted(side: Expr, target: Expr, variable: Variable) -> list[tuple[Expr, Expr]]:
    """Undo one operation after another, and what is left as a polynomial."""
    if side == variable:
        return [(target, S.One)]
    moving = [part for part in side.args if variable in variables_in(part)]
    if isinstance(side, Primitive):
        return _inverted(side.definition(), target, variable)
    if side.is_Mul and target == 0:
        return [found for part in moving for found in _inverted(part, target, variable)]
    if len(moving) != 1:
        return _of_polynomial(side - target, variable)
    return [
        (place, guard * other)
        for value, guard in _undone(side, moving[0], target)
        if not value.has(S.ComplexInfinity, S.NaN, S.ImaginaryUnit) and guard != 0
        for place, other in _inverted(moving[0], value, variable)
    ]


def _undone(side: Expr, inner: Expr, target: Expr) -> list[tuple[Expr, Expr]]:
    if side.is_Add or side.is_Mul:
        rest = side.func(*(part for part in side.args if part != inner))
        return [(target - rest if side.is_Add else target / rest, S.One)]
    if isinstance(side, log):
        return [(exp(target), S.One)]
    if isinstance(side, exp) or (side.is_Pow and inner == side.exp):
        return [(log(target) / log(side.base), holds(target, ">"))]
    if not side.is_Pow:
        raise Unsolved
    if side.exp == -1:
        return [(1 / target, S.One)]
    size = Abs(target, evaluate=target.is_Rational) ** (1 / side.exp)
    if side.exp.is_odd:
        return [(sympy.sign(target, evaluate=target.is_Rational) * size, S.One)]
    if side.exp.is_even:
        return [(size, holds(target, ">=")), (-size, holds(target, ">"))]
    return [(size, holds(target, ">="))]


def _of_polynomial(gap: Expr, variable: Variable) -> list[tuple[Expr, Expr]]:
    numerator = gap.as_numer_denom()[0]
    if not numerator.is_polynomial(variable):
        raise Unsolved
    coefficients = sympy.Poly(numerator, variable).all_coeffs()
    if len(coefficients) < 3:
        return [(-coefficients[1] / coefficients[0], S.One)] if coefficients[1:] else []
    if len(coefficients) > 3:
        raise Unsolved
    a, b, c = coefficients
    spread = b**2 - 4 * a * c
    pair = ((1, holds(spread, ">=")), (-1, holds(spread, ">")))
    return [((-b + side * sympy.sqrt(spread)) / (2 * a), guard) for side, guard in pair if guard != 0]


# What a quadrature must know


class Chart(NamedTuple):
    edges: list[Expr]
    peaks: list[Expr]
    is_complete: bool


def chart(body: Expr, variable: Variable) -> Chart:
    """Where the body may jump or bend, and where a density in it is highest."""
    edges: dict[Expr, None] = {}
    peaks: dict[Expr, None] = {}
    is_complete, outer = True, variables_in(body)
    for gap, kind in dict.fromkeys(_switches(body, variable)):
        if variable in variables_in(gap) and variables_in(gap) <= outer:
            try:
                (peaks if kind == "peak" else edges).update(
                    dict.fromkeys(each.place for each in zeros(gap, variable))
                )
            except Unsolved:
                is_complete &= kind != "jump"
    return Chart(list(edges), list(peaks), is_complete)


def _switches(part: Basic, variable: Variable) -> Iterator[tuple[Expr, str]]:
    if variable not in variables_in(part):
        return
    if isinstance(part, Holds):
        yield part.gap, "jump"
    elif isinstance(part, sympy.floor | sympy.ceiling):
        yield part, "jump"
    elif isinstance(part, Abs | sympy.sign | log) or (
        part.is_Pow and not (part.exp.is_Integer and part.exp > 0)
    ):
        yield part.args[0], "bend"
    elif isinstance(part, sympy.Max | sympy.Min):
        yield from ((first - second, "bend") for first, second in combinations(part.args, 2))
    elif isinstance(part, Over):
        marks = [*part.edges, *_ends(part.weight)]
        yield from ((first - second, "bend") for first, second in combinations(marks, 2))
    elif isinstance(part, Weight) and not isinstance(part, Total):
        yield from ((part.value - end, "jump") for end in _ends(part))
        yield part.value - part.distribution.family.bulk(*part.distribution.parameters)[0], "peak"
    for each in part.args:
        yield from _switches(each, variable)


def _ends(weight: Weight) -> list[Expr]:
    return [end for end in (weight.support.lower, weight.support.upper) if not end.is_infinite]
