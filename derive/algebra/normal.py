"""The normal form: a sum of monomials in atoms whose own arguments are in normal form.

Every rewrite is an identity wherever the input is defined. Equal expressions usually, but not always,
reach the same form, so a difference that does not vanish here proves nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from sympy import Expr, S

from derive.algebra.givens import Givens
from derive.algebra.operators import (
    InverseEntry,
    Unsupported,
)

# `rules/` enters them. Signs need the normal form, and the rules need signs, so this module imports neither.
RULES: list[tuple[type | tuple[type, ...], Callable[..., Expr]]] = []


@lru_cache(maxsize=100_000)
def normal_form(expression: Expr, givens: Givens) -> Expr:
    """Defined names stay as they are: unfold them first if their values matter."""
    if expression in (S.NaN, S.ComplexInfinity, S.ImaginaryUnit):
        raise Unsupported("an expression is undefined or not real")
    if expression.is_Atom or isinstance(expression, InverseEntry):
        return expression
    for kind, rule in RULES:
        if isinstance(expression, kind):
            return rule(expression, givens)
    raise Unsupported(f"no rule for {type(expression).__name__}")
