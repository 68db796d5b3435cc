"""A sum over one index, seen as a product of vectors and matrices. Matrix notation and generated code share it."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from sympy import Add, Expr, Mul, S, Sum, Symbol

from derive.algebra.binding import depends_on
from derive.algebra.operators import split_binder


class Contraction(NamedTuple):
    """outside × Σₜ weight(t) × side(a, t) × side(b, t), with at most two sides."""

    outside: Expr
    weight: Expr
    sides: dict[Symbol, Expr]


def contraction(total: Sum, indices: Collection[Symbol]) -> Contraction | None:
    """`indices` are the others that run. None if a factor ties the summed index to two of them."""
    body, index, _, _ = split_binder(total)
    outside, weight, sides = S.One, S.One, dict[Symbol, Expr]()
    for factor in Mul.make_args(drawn_out(body)):
        others = [each for each in indices if depends_on(factor, each)]
        if not depends_on(factor, index):
            outside *= factor
        elif not others:
            weight *= factor
        elif len(others) == 1:
            sides[others[0]] = sides.get(others[0], S.One) * factor
        else:
            return None
    return Contraction(outside, weight, sides) if len(sides) <= 2 else None


def drawn_out(body: Expr) -> Expr:
    """An inner sum, with the factors that do not move taken out of it."""
    if not isinstance(body, Sum):
        return body
    inner, *limits = split_binder(body)
    factors = Mul.make_args(drawn_out(inner))
    moving = Mul(*(each for each in factors if depends_on(each, limits[0])))
    return Mul(*(each for each in factors if not depends_on(each, limits[0]))) * Sum(moving, tuple(limits))


def term_by_term(total: Sum, indices: Collection[Symbol]) -> Expr | None:
    """The sum of several, if a bracket is what ties three indices together."""
    body, *limits = split_binder(total)
    for factor in Mul.make_args(body):
        if factor.is_Add and sum(depends_on(factor, each) for each in indices) > 1:
            return Add(*(Sum(body / factor * term, tuple(limits)) for term in factor.args))
    return None
