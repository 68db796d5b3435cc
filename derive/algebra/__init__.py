"""Calculus on sums of symbolic length, under explicit givens. Others may use any module.

Expressions are made of `operators` and `primitives`, and are handled under `givens` and their `domains`. `binding` and
`definitions` substitute, and `calculus` differentiates. `normal` gives the normal form, by the table in `rules/`, and
`signs` decides inequalities. `rewriting/` turns results into what a person would write.
"""

from __future__ import annotations

from sympy import Expr, Indexed, Symbol

from derive.algebra import calculus
from derive.algebra import rules as rules  # it fills the table of the normal form
from derive.algebra.binding import substitute, write_out
from derive.algebra.givens import Givens, declare, define
from derive.algebra.operators import Unsupported
from derive.algebra.rewriting import arrange, rewrites, solving

__all__ = [
    "Givens",
    "Unsupported",
    "declare",
    "define",
    "differentiate",
    "simplify",
    "solve",
    "substitute",
    "write_out",
]


def differentiate(expression: Expr, variable: Symbol | Indexed, givens: Givens | None = None) -> Expr:
    """The derivative in a symbol or in one entry of an array. A delta goes only if its index is in range."""
    givens = (givens or Givens()).with_sizes(expression)
    slope = rewrites.contract(calculus.differentiate(expression, variable, givens), givens)
    return rewrites.name_indices(slope, givens, like=expression * variable)


def simplify(expression: Expr, givens: Givens | None = None) -> Expr:
    """A short expression that is equal to this one wherever the givens hold and this one is defined."""
    return arrange.simplify(expression, (givens or Givens()).with_sizes(expression))


def solve(expression: Expr, unknown: Symbol | Indexed, givens: Givens | None = None) -> Expr:
    """The one value of the unknown at which an expression can vanish; `Unsupported` if there is not just one."""
    return solving.solve(expression, unknown, (givens or Givens()).with_sizes(expression))
