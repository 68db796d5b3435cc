"""Keeping the domain of what is written, where SymPy simplifies it away: √x √x becomes x, and x/x becomes 1."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache

import sympy
from sympy import Basic, Expr, S
from sympy.core.function import AppliedUndef

from derive.algebra.operators import BINDERS
from derive.reading.errors import Unreadable
from derive.reading.symbols.scope import Scope
from derive.reading.symbols.tensors import Tensor

Need = tuple[Expr, str]  # a quantity, and how it must compare with 0


def kept(result: Tensor, operands: Iterable[Tensor], scope: Scope) -> Tensor:
    """The result of an operation. What only its operands needed in order to be real is assumed."""
    needed = frozenset().union(*(_needs(each.entry) for each in operands if not each.axes))
    for quantity, sign in sorted(needed - _needs(result.entry), key=sympy.default_sort_key):
        if quantity.is_number and not sympy.Rel(quantity, 0, sign):
            raise Unreadable("a root or a logarithm of a negative number is not real")
        if not _is_sure(quantity, sign):
            scope.granted.assume(sympy.Rel(quantity, 0, sign, evaluate=False))
    return result


def of_condition(condition: Basic) -> Basic:
    """Where every quantity in it is real."""
    sides = (side for each in condition.atoms(sympy.Rel) for side in each.args)
    needed = sorted(frozenset().union(*map(_needs, sides)), key=sympy.default_sort_key)
    return sympy.And(
        *(sympy.Rel(each, 0, sign, evaluate=False) for each, sign in needed if not _is_sure(each, sign))
    )


@lru_cache(maxsize=10_000)
def _needs(expression: Basic) -> frozenset[Need]:
    is_plain = expression.is_Add or expression.is_Mul or expression.is_Pow or expression.is_Function
    parts = expression.args if is_plain and not expression.is_Piecewise else ()
    return frozenset(_own_needs(expression)).union(*map(_needs, parts))


def _own_needs(expression: Basic) -> Iterator[Need]:
    if expression is S.ImaginaryUnit:
        yield S.NegativeOne, ">="
    elif isinstance(expression, sympy.log):
        yield from ((expression.args[0], sign) for sign in (">=", "!="))
    elif isinstance(expression, sympy.asin | sympy.acos | sympy.atanh):
        yield 1 - expression.args[0] ** 2, ">="
    elif isinstance(expression, sympy.acosh):
        yield expression.args[0] - 1, ">="
    elif expression.is_Pow:
        if expression.exp.is_Rational and expression.exp.q % 2 == 0:
            yield expression.base, ">="
        if expression.exp.is_negative:
            yield expression.base, "!="


def _is_sure(quantity: Expr, sign: str) -> bool:
    if sign == "!=":  # no point that is tried lands on the zero of a sum or of an unknown function
        return bool(quantity.is_number or quantity.is_nonzero or quantity.has(AppliedUndef, *BINDERS))
    return bool((quantity.function if isinstance(quantity, sympy.Sum) else quantity).is_nonnegative)
