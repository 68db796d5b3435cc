"""Unfolding defined names, and stepping inside a sum or an integral."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import sympy
from sympy import Basic, Expr, Indexed, Symbol

from derive.algebra.binding import fresh_symbol, substitute
from derive.algebra.domains import REALS, Domain, integers
from derive.algebra.givens import Declaration, Givens, arguments, free_names, head
from derive.algebra.matrices import whole
from derive.algebra.operators import (
    BINDERS,
    CONTINUOUS_BINDERS,
    Every,
    Inverse,
    InverseEntry,
    Slope,
    Unsupported,
    rebuild,
    split_binder,
)


@lru_cache(maxsize=50_000)
def value_of(name: Expr, givens: Givens) -> Expr:
    """What a defined name stands for, at its own indices or arguments."""
    declaration = givens.declaration(name)
    assert declaration is not None
    parameters = arguments(declaration.name)
    value = declaration.value
    for parameter in parameters:
        value = expose(value, parameter, givens)
    return substitute(value, dict(zip(parameters, arguments(name), strict=True)))


def unfold(expression: Basic, givens: Givens, wanted: Callable[[Expr], bool] = lambda name: True) -> Basic:
    """Replace the wanted names by their definitions, again and again.

    A name is an abbreviation: with ℓ defined as q², the sum of ℓ over q is the sum of q². A name that is
    itself summed over or differentiated by is a variable there, and stays.
    """
    if not any(map(givens.is_defined, free_names(expression))):
        return expression
    if givens.is_defined(expression) and wanted(expression):
        return unfold(value_of(expression, givens), givens, wanted)
    if isinstance(expression, Indexed):
        return expression.base[tuple(unfold(index, givens, wanted) for index in expression.indices)]
    if isinstance(expression, InverseEntry):
        return expression
    if isinstance(expression, BINDERS):
        body, variable, *ends = split_binder(expression)
        body = unfold(body, givens, lambda name: name != variable and wanted(name))
        return expression.func(body, (variable, *(unfold(end, givens, wanted) for end in ends)))
    if isinstance(expression, sympy.Derivative | Slope):
        held = {head(name) for part in expression.args[1:] for name in part.atoms(Symbol, Indexed)}
        function = unfold(expression.args[0], givens, lambda name: head(name) not in held and wanted(name))
        return rebuild(expression, [function, *expression.args[1:]])
    return rebuild(expression, [unfold(part, givens, wanted) for part in expression.args])


def spelled(expression: Basic, givens: Givens, wanted: Callable[[Expr], bool] = lambda name: True) -> Basic:
    """Unfold the wanted names, also those of inverted matrices."""
    expression = unfold(expression, givens, wanted)
    inverted = (each.args[0] for each in expression.atoms(InverseEntry))
    return expression.xreplace(
        {
            InverseEntry(name): Inverse(spelled(whole(name, givens), givens, wanted), *name.indices)
            for name in inverted
            if givens.is_defined(name) and wanted(name)
        }
    )


def everywhere(condition: Basic, name: Expr, givens: Givens) -> Basic:
    """A condition on a general entry, said of every entry."""
    if isinstance(name, Indexed):
        for index, axis in zip(name.indices, givens.shape(name), strict=True):
            condition = Every(condition, (index, axis.lower, axis.upper))
    return condition


def is_built(name: Expr, givens: Givens) -> bool:
    """Whether its definition only makes any value of some kind, as BBᵀ does, out of names that nobody sees."""
    declaration = givens.declaration(name)
    parts = free_names(declaration.value) if declaration and declaration.value is not None else ()
    return any(str(head(each)).startswith("_") and not givens.is_defined(each) for each in parts)


def unabbreviated(expression: Basic, givens: Givens) -> Basic:
    return unfold(expression, givens, lambda name: not is_built(name, givens))


def written_out(expression: Basic, givens: Givens) -> Basic:
    """In the names that a user has given values to."""
    return spelled(expression, givens, lambda name: not is_built(name, givens))


def expose(expression: Basic, variable: Basic, givens: Givens) -> Basic:
    """Unfold just the names that hide a variable, so that all dependence on it is in plain sight."""
    if variable not in givens.dependencies(expression):
        return expression
    exposed = unfold(expression, givens, lambda name: variable in givens.hidden_dependencies(name))
    for name in free_names(exposed):
        if variable in givens.hidden_dependencies(name):
            raise Unsupported(f"cannot follow how {name} depends on {variable}")
    return exposed


@dataclass(frozen=True)
class Inside:
    """The body of a sum or integral, with its variable renamed apart and its range among the givens."""

    body: Basic
    variable: Symbol
    lower: Expr
    upper: Expr
    givens: Givens

    @property
    def limits(self) -> tuple[Symbol, Expr, Expr]:
        return (self.variable, self.lower, self.upper)

    @property
    def is_finite(self) -> bool:
        return not (self.lower.is_infinite or self.upper.is_infinite)


@lru_cache(maxsize=50_000)
def enter(binder: Basic, givens: Givens, apart_from: Basic = sympy.S.Zero) -> Inside:
    body, variable, lower, upper = split_binder(binder)
    body = expose(body, variable, givens)
    continuous = isinstance(binder, CONTINUOUS_BINDERS)
    taken = sympy.Tuple(binder, body, apart_from).atoms(Symbol)
    renamed = fresh_symbol(
        Symbol("", integer=not continuous), lambda symbol: symbol in taken or bool(givens.declaration(symbol))
    )
    domain = _between(lower, upper) if continuous else integers(lower, upper)
    inner = givens.plus(Declaration(renamed, domain))
    return Inside(substitute(body, {variable: renamed}), renamed, lower, upper, inner)


def _between(start: Expr, end: Expr) -> Domain:
    """The open interval that an integral or a limit crosses; all reals if its direction is not plain."""
    interval = replace(REALS, lower_open=True, upper_open=True)
    if start is -sympy.oo or end is sympy.oo or (end - start).is_extended_positive:
        return replace(interval, lower=start, upper=end)
    if start is sympy.oo or end is -sympy.oo or (start - end).is_extended_positive:
        return replace(interval, lower=end, upper=start)
    return REALS
