"""Where a slope crosses 0 from below, and under what conditions it does so inside the unknown's domain."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import sympy
from sympy import Add, Basic, Expr, Symbol, sqrt

from derive.algebra import signs
from derive.algebra.givens import Givens
from derive.algebra.normal import normal_form
from derive.algebra.operators import Unsupported
from derive.algebra.rewriting import arrange, solving
from derive.algebra.rewriting.tidying import Held, collected, held, tidy


class Crossing(NamedTuple):
    value: Expr
    conditions: list[Basic]
    is_only: bool  # whether the slope is negative all the way below it, and positive above, wherever it lies


def _held(expression: Expr, unknown: Symbol, givens: Givens) -> Held:
    terms = collected(expression, unknown, givens)
    gathered = Add(*(statistic * tidy(each, givens) for statistic, each in terms.items()))
    return held(gathered, givens, lambda part: unknown not in givens.dependencies(part))


def zero(expression: Expr, unknown: Symbol, givens: Givens) -> Expr:
    """As `solving.solve`, but the sums that the unknown is not in stay as they are written."""
    whole = _held(expression, unknown, givens)
    try:
        return tidy(whole.released(solving.solve(whole.value, unknown, whole.givens)), givens)
    except Unsupported:
        raise Unsupported("the equation has no single solution in closed form") from None


def crossing(slope: Expr, unknown: Symbol, givens: Givens) -> Crossing:
    whole, domain = _held(slope, unknown, givens), givens.domain(unknown)
    core = sympy.expand_mul(signs.sign_core(normal_form(whole.value, whole.givens), whole.givens))
    polynomial = sympy.Poly(core, unknown) if core.is_polynomial(unknown) else None
    try:
        value = zero(slope, unknown, givens)
    except Unsupported:
        if polynomial is None or polynomial.degree() != 2:
            raise
        second, first, constant = polynomial.all_coeffs()
        spread = arrange.simplify(first**2 - 4 * second * constant, whole.givens)
        value = whole.released((sqrt(spread) - first) / (2 * second))
    ends = ((domain.lower, -1), (domain.upper, 1))
    if polynomial is None:
        positive = [each.args[0] for each in value.atoms(sympy.log) if each.args[0].free_symbols]
        positive += [side * (end - value) for end, side in ends if not end.is_infinite]
    else:
        positive = [
            whole.released(
                side ** (polynomial.degree() + 1) * polynomial.LC()
                if end.is_infinite
                else side * core.xreplace({unknown: end})
            )
            for end, side in ends
        ]
    is_line = polynomial is not None and polynomial.degree() == 1
    is_only = is_line and signs.is_positive(whole.released(polynomial.LC()), givens)  # type: ignore[union-attr]
    return Crossing(value, list(needed(positive, givens)), is_only)


def needed(positive: list[Expr], givens: Givens) -> Iterator[Basic]:
    """That each is positive, in few signs, unless the givens already say so."""
    for each in positive:
        whole = held(each, givens)
        core = signs.sign_core(normal_form(whole.value, whole.givens), whole.givens)
        condition = sympy.Gt(whole.released(arrange.simplify(core, whole.givens)), 0, evaluate=False)
        if (holds := signs.decide(condition, givens)) is False:
            raise Unsupported(
                "the slope has no root of the right kind, so any optimum is at an end of the domain"
            )
        if holds is None:
            givens = givens.assuming(condition)
            yield condition
