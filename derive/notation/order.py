"""The order in which a teacher writes terms and factors."""

from __future__ import annotations

import sympy
from sympy import Basic, Expr, Symbol
from sympy.core.function import AppliedUndef

from derive.algebra.givens import NAME_TYPES, Givens, head
from derive.algebra.operators import BINDERS, Inverse, InverseEntry, Slope
from derive.algebra.rewriting.arrange import size

(NUMBER, NAME, BRACKET, DELTA, EXPONENTIAL, FUNCTION, DERIVATIVE, VECTOR, BINDER) = range(9)


def rank(expression: Basic, givens: Givens) -> int:
    """The place among the givens of an expression's name, or of the earliest name that it depends on."""
    base = expression.base if expression.is_Pow else expression
    heads = {head(base)} if isinstance(base, NAME_TYPES) else givens.dependencies(expression)
    return next((place for place, each in enumerate(givens) if head(each.name) in heads), 10**6)


def kind(factor: Expr, givens: Givens) -> int:
    base = factor.base if factor.is_Pow else factor
    declaration = givens.declaration(base)
    if factor.is_number and not isinstance(base, sympy.Function):
        return NUMBER
    if isinstance(base, InverseEntry | Inverse) or (
        declaration and (declaration.notation.vector or declaration.notation.matrix)
    ):
        return VECTOR
    kinds = (
        ((Symbol, sympy.Indexed), NAME),
        (sympy.Add, BRACKET),
        (sympy.KroneckerDelta, DELTA),
        (sympy.exp, EXPONENTIAL),
        ((sympy.Derivative, Slope), DERIVATIVE),
        (BINDERS, BINDER),
    )
    return next((found for classes, found in kinds if isinstance(base, classes)), FUNCTION)


def factors(parts: list[Expr], givens: Givens) -> list[Expr]:
    def key(factor: Expr) -> tuple[object, ...]:
        if factor.is_Add and isinstance(1 - factor, sympy.Function) and 1 - factor in parts:
            return *key(1 - factor), "its complement"
        last = isinstance(factor, sympy.log | sympy.Max | sympy.Min)
        named = isinstance(factor, AppliedUndef) or kind(factor, givens) in (NAME, VECTOR)
        place = rank(factor, givens) if named else 0
        return kind(factor, givens), last, place, sympy.default_sort_key(factor)

    return sorted(parts, key=key)


def terms(total: sympy.Add, givens: Givens) -> list[Expr]:
    """Positive terms first; then names, sums and the rest; and 1 + eᶻ, but n + 1."""

    def key(term: Expr) -> tuple[object, ...]:
        negative, plain = (True, -term) if term.could_extract_minus_sign() else (False, term)
        if plain.is_number:
            return negative, -1 if total.has(sympy.exp) else 3
        place = 0 if isinstance(plain, (*NAME_TYPES, sympy.Derivative)) else 1 if plain.has(*BINDERS) else 2
        order = (size(plain), rank(plain, givens))
        return negative, place, *(order if place == 2 else order[::-1]), sympy.default_sort_key(plain)

    return sorted(total.args, key=key)
