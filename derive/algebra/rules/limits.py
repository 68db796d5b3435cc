"""Limits at infinity of ratios of polynomials in the variable, or in its exponential."""

from __future__ import annotations

from collections import defaultdict

from sympy import Add, Expr, Rational, S, exp

from derive.algebra import normal, signs
from derive.algebra.binding import depends_on
from derive.algebra.definitions import enter
from derive.algebra.givens import Givens
from derive.algebra.operators import Approach, Unsupported
from derive.algebra.polynomials import factorise, powers, raised
from derive.algebra.rules import sums

Growth = tuple[Rational, Rational]  # the a and b of exp(a·t)·tᵇ, which compare as tuples do


def normal_limit(binder: Approach, givens: Givens) -> Expr:
    inside = enter(binder, givens)
    if not inside.upper.is_infinite:
        raise Unsupported("only limits at infinity are known")
    direction = 1 if inside.upper is S.Infinity else -1
    limit, factors = factorise(normal.normal_form(inside.body, inside.givens))
    growth: Growth = (S.Zero, S.Zero)
    for factor, exponent in factors:
        if factor.is_Add and depends_on(factor, inside.variable) and not exponent.is_Integer:
            raise Unsupported(f"cannot take the limit of a root of {factor}")
        leading, rate = _leading(factor, inside.variable, direction)
        if exponent < 0 and leading != factor and 0 in signs.signs(leading, givens):
            raise Unsupported(f"the limit depends on whether {leading} is 0")
        limit *= raised(leading, exponent)
        growth = (growth[0] + exponent * rate[0], growth[1] + exponent * rate[1])
    if growth > (0, 0):
        raise Unsupported(f"{binder.function} has no finite limit")
    return normal.normal_form(limit, givens) if growth == (0, 0) else S.Zero


def _leading(polynomial: Expr, variable: Expr, direction: int) -> tuple[Expr, Growth]:
    """The coefficient of the term that grows fastest, and its growth."""
    coefficients: dict[Growth, Expr] = defaultdict(lambda: S.Zero)
    for term in Add.make_args(polynomial):
        fixed, moving = sums.split(term, variable)
        exponents = powers(moving)[1]
        if not exponents.keys() <= {variable, exp(variable)}:
            raise Unsupported(f"cannot take the limit of {moving}")
        degree = exponents.get(variable, S.Zero)
        coefficients[direction * exponents.get(exp(variable), S.Zero), degree] += fixed * direction**degree
    fastest = max(coefficients)
    return coefficients[fastest], fastest
