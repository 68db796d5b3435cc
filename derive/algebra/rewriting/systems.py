"""Linear systems in a vector, which is given by its general entry."""

from __future__ import annotations

from typing import NamedTuple

import sympy
from sympy import Add, Expr, Indexed, IndexedBase, Mul, S, Sum, Symbol

from derive.algebra.binding import substitute
from derive.algebra.calculus import differentiate
from derive.algebra.definitions import Inside, enter, expose, unfold, value_of
from derive.algebra.givens import Givens
from derive.algebra.normal import normal_form
from derive.algebra.operators import InverseEntry, Unsupported
from derive.algebra.polynomials import cancels
from derive.algebra.rewriting.rewrites import contract
from derive.algebra.rewriting.tidying import tidy


class System(NamedTuple):
    """Σₗ matrix[j, l] u[l] + constant[j], where j is the unknown's own index and l is that of `columns`."""

    matrix: Expr
    constant: Expr
    columns: Inside


def across(unknown: Indexed, givens: Givens, apart_from: Expr = S.Zero) -> Inside:
    """A second index for a vector."""
    (axis,) = givens.shape(unknown)
    return enter(Sum(unknown, (*unknown.indices, axis.lower, axis.upper)), givens, apart_from=apart_from)


def linear(expression: Expr, unknown: Indexed, givens: Givens) -> System:
    expression = expose(expression, unknown.base, givens)
    columns = across(unknown, givens, expression)
    matrix = tidy(differentiate(expression, columns.body, columns.givens), columns.givens)
    if unknown.base in givens.dependencies(matrix):
        raise Unsupported("the equations are not linear, so they have no solution in closed form")
    return System(matrix, tidy(at_zero(expression, unknown), givens), columns)


def at_zero(expression: Expr, unknown: Indexed) -> Expr:
    return without_zeros(substitute(expression, {unknown.base: lambda *_: S.Zero}))


def without_zeros(expression: Expr) -> Expr:
    return expression.replace(lambda part: isinstance(part, Sum) and part.function == 0, lambda _: S.Zero)


def scale_of(matrix: Expr, indices: tuple[Symbol, ...]) -> Expr:
    """The constant factor of a matrix's leading term, which is that of the data."""
    leading = max(Add.make_args(matrix), key=lambda term: (term.has(Sum), sympy.default_sort_key(term)))
    factors = Mul.make_args(leading)
    return Mul(*(each for each in factors if not each.has(*indices)))


def with_inverted(expression: Expr, unknown: Indexed, solution: Expr, givens: Givens) -> Expr:
    """A linear expression, in terms of the named matrix that its solution inverts."""
    for base in sorted({each.args[0].base for each in unfold(solution, givens).atoms(InverseEntry)}, key=str):
        matrix, constant, columns = linear(expression, unknown, givens)
        named = base[(*unknown.indices, columns.variable)]
        if givens.is_defined(named):
            written = value_of(named, columns.givens)
            scale = scale_of(matrix, named.indices) / scale_of(written, named.indices)
            if cancels(normal_form(matrix - scale * written, columns.givens)):
                return scale * Sum(named * columns.body, columns.limits) + constant
    return expression


def curvature(gradient: Expr, unknown: Indexed, direction: IndexedBase, givens: Givens) -> Expr:
    """The second derivative along a direction."""
    columns = across(unknown, givens, gradient)
    (row,) = unknown.indices
    hessian = contract(differentiate(gradient, columns.body, columns.givens), columns.givens)
    form = Sum(hessian * direction[columns.variable], columns.limits)
    return Sum(direction[row] * form, (row, *columns.limits[1:]))
