"""An integral against a density of the model. Quadrature alone would miss its peaks and the ends of its support."""

from __future__ import annotations

from functools import lru_cache

import sympy
from sympy import Basic, Expr, Mul, S, Symbol

from derive.probability.questions import Density, Mean, Question, Random, level_above, random, variables


@lru_cache(maxsize=1000)
def as_mean(body: Expr, variable: Symbol, start: Expr, end: Expr) -> Expr | None:
    """∫ g(x) p(x, y | c) dx is p(y | c) times the mean of g(X) between the ends, given y and c."""
    factors = Mul.make_args(body)
    for factor in factors:
        density, power = factor.as_base_exp()
        if not isinstance(density, Density) or not (power.is_Integer and power > 0):
            continue
        rest = Mul(*(each for each in factors if each is not factor), density ** (power - 1))
        density = _above(density, rest, start, end)
        parts = sympy.And.make_args(density.subjects[0])
        own = next((each for each in parts if isinstance(each, sympy.Eq) and each.rhs == variable), None)
        others = [each for each in parts if each is not own]
        if own is None or sympy.Tuple(own.lhs, *others, *density.args[:2]).has(variable):
            continue
        if not _is_continuous(own.lhs, density) or not _are_in_order(start, end):
            continue
        pairs = [
            pair for pair in ((start, own.lhs), (own.lhs, end)) if not any(each.is_infinite for each in pair)
        ]
        inside = sympy.And(*(sympy.Le(*pair, evaluate=False) for pair in pairs))
        quantity = sympy.Piecewise((rest.xreplace({variable: own.lhs}), inside), (0, True))
        mean = Mean(density.args[0], sympy.And(density.condition, *others), quantity)
        return mean * (density.asking(Density, sympy.And(*others)) if others else S.One)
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


def _are_in_order(start: Expr, end: Expr) -> bool:
    return start is S.NegativeInfinity or end is S.Infinity or bool((end - start).is_positive)
