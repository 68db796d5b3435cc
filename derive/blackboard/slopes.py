"""Derivatives, gradients and Hessians of any expression, in the names that its author has defined."""

from __future__ import annotations

from collections.abc import Sequence

import sympy
from sympy import Expr

from derive.algebra.givens import Givens, head
from derive.algebra.primitives import sigmoid
from derive.algebra.rewriting import arrange, rewrites, tidying
from derive.blackboard.derivation import Derivation, consider, start


def stated(function: Expr, givens: Givens) -> Derivation:
    """A name begins with its definition."""
    return start(function, givens) if givens.is_defined(function) else consider(function, givens)


def differentiated(
    function: Expr, variables: Sequence[Expr], givens: Givens, names: Sequence[Expr] = ()
) -> Derivation:
    """`names` are the abbreviations that the result may use."""
    lines = stated(function, givens)
    if any(isinstance(each.args[0], sympy.Mul | sympy.Product) for each in lines.value.atoms(sympy.log)):
        apart = arrange.with_fewer_signs(rewrites.split_logarithms(lines.value, givens))
        lines = lines.becomes(
            apart, "The logarithm of a product is a sum, and that of a quotient a difference."
        )
    moving = {head(each) for each in variables}
    used = [
        each
        for each in names
        if moving & givens.dependencies(each) and head(each) in givens.dependencies(lines.value)
    ]
    lines = lines.expand(*used) if used else lines
    is_sigmoid = isinstance(lines.value, sigmoid)
    if is_sigmoid:  # its own slope is not taken from the table
        lines = lines.expand_functions()
    for variable in variables:
        lines = lines.differentiate(variable, by_pieces=True)
        if is_sigmoid:
            value = tidying.with_complements(tidying.as_sigmoids(lines.value))
            lines = lines.becomes(value, "Recognise the sigmoid, and 1 less the sigmoid.")
        raw, lines = lines, lines.tidy()
    routes = (each.folded(*names).tidy() for each in (lines, raw))
    return min(routes, key=lambda each: arrange.size(each.value)) if names else lines
