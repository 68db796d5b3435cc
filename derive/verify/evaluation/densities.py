"""An integral or a series against a density of the model. Term by term, its peaks and support could be missed."""

from __future__ import annotations

from functools import lru_cache

import sympy
from sympy import Basic, Expr, Mul, S, Symbol

from derive.probability.questions import (
    Chance,
    Density,
    Mean,
    Question,
    Random,
    level_above,
    random,
    variables,
)


@lru_cache(maxsize=1000)
def as_mean(body: Expr, variable: Symbol, start: Expr, end: Expr, *, is_series: bool = False) -> Expr | None:
    """∫ g(x) p(x, y | c) dx is p(y | c) times the mean of g(X) between the ends, given y and c."""
    factors = Mul.make_args(body)
    for factor in factors:
        density, power = factor.as_base_exp()
        if not isinstance(density, Density | Chance) or not (power.is_Integer and power > 0):
            continue
        rest = Mul(*(each for each in factors if each is not factor), density ** (power - 1))
        density = _above(density, rest, start, end)
        parts = sympy.And.make_args(density.subjects[0])
        own = next((each for each in parts if isinstance(each, sympy.Eq) and each.rhs == variable), None)
        others = [each for each in parts if each is not own]
        if own is None or sympy.Tuple(own.lhs, *others, *density.args[:2]).has(variable):
            continue
        is_continuous = _is_continuous(own.lhs, density)
        if is_series:
            if is_continuous or not _is_whole(own.lhs):
                continue
        elif not is_continuous or isinstance(density, Chance):
            continue
        rest = rest.xreplace({variable: own.lhs})
        quantity = _between(rest, own.lhs, start, end) - _between(rest, own.lhs, end, start)
        mean = Mean(density.args[0], sympy.And(density.condition, *others), quantity)
        return mean * (density.asking(density.func, sympy.And(*others)) if others else S.One)
    return None


def _above(question: Question, *inner: Basic) -> Question:
    """The same question, at a level where it can hold others."""
    level = level_above(question, *inner)
    own = variables(question, question.level)
    return question.xreplace({each: random(each.name, level, each.indices) for each in own})


def _is_continuous(quantity: Expr, question: Question) -> bool:
    laws = [
        law for law in question.laws if law.variable.name in {each.name for each in quantity.atoms(Random)}
    ]
    return any(not law.distribution.family.is_discrete for law in laws)


def _is_whole(quantity: Expr) -> bool:
    """Whether it is an integer wherever its variables are."""
    integers = {each: sympy.Dummy(integer=True) for each in quantity.atoms(Random)}
    return bool(quantity.xreplace(integers).is_integer)


def _between(quantity: Expr, value: Expr, start: Expr, end: Expr) -> Expr:
    """The quantity where a value lies from start to end, and elsewhere 0."""
    if start is S.Infinity or end is S.NegativeInfinity or (start - end).is_positive:
        return S.Zero
    pairs = [pair for pair in ((start, value), (value, end)) if not any(each.is_infinite for each in pair)]
    inside = sympy.And(*(sympy.Le(*pair, evaluate=False) for pair in pairs))
    return sympy.Piecewise((quantity, inside), (0, True))
