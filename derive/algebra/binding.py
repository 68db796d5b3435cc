"""Substitution that never captures a bound index, and sums written out at concrete sizes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import count
from typing import TypeAlias

import sympy
from sympy import Basic, Expr, Indexed, IndexedBase, KroneckerDelta, Symbol

from derive.algebra.domains import exact
from derive.algebra.givens import free_names, head
from derive.algebra.operators import BINDERS, InertSum, Maximum, Slope, Unsupported, rebuild, split_binder

Replacement: TypeAlias = Expr | int | Callable[..., Expr]


def depends_on(expression: Basic, variable: Symbol) -> bool:
    return variable in free_names(expression)


def fresh_symbol(like: Symbol, taken: Callable[[Symbol], bool]) -> Symbol:
    """The first unused symbol of a fixed series, so that equal inputs give equal results."""
    kind = {"integer": True} if like.is_integer else {"real": True}
    return next(symbol for number in count(1) if not taken(symbol := Symbol(f"_t{number}", **kind)))


def substitute(expression: Basic, replacements: Mapping[Basic, Replacement]) -> Basic:
    """Replace symbols, single entries or whole arrays, all at once, renaming bound indices where needed.

    `{w[j]: 0}` changes that one entry, also where a sum reaches it under another index. `{w: lambda j: ...}`
    changes every entry.
    """
    rules = {
        old: _as_lambda(new, old, expression) if isinstance(old, IndexedBase) else exact(new)
        for old, new in replacements.items()
        if old is not new and not (isinstance(new, Basic) and old == new)
    }
    return _substitute(expression, rules)


def put_in(expression: Basic, values: Mapping[Expr, Expr]) -> Basic:
    """As `substitute`, but the value of a general entry such as w[j] is that of every entry."""

    def entries(name: Indexed, value: Expr) -> Replacement:
        return lambda *places: substitute(value, dict(zip(name.indices, places, strict=True)))

    rules = {head(old): entries(old, new) if isinstance(old, Indexed) else new for old, new in values.items()}
    return substitute(expression, rules)


def _as_lambda(function: Replacement, array: IndexedBase, expression: Basic) -> sympy.Lambda:
    if not callable(function):
        raise TypeError(f"the array {array} can only be replaced by a function of its indices")
    rank = max((len(entry.indices) for entry in expression.atoms(Indexed) if entry.base == array), default=0)
    indices = tuple(sympy.Dummy(integer=True) for _ in range(rank))
    return sympy.Lambda(indices, exact(function(*indices)) if rank else 0)


def _substitute(expression: Basic, rules: Mapping[Basic, Basic]) -> Basic:
    if isinstance(expression, Symbol):
        return rules.get(expression, expression)
    if isinstance(expression, Indexed):
        return _substitute_entry(expression, rules)
    if isinstance(expression, BINDERS):
        return _substitute_under(expression, rules)
    if isinstance(expression, sympy.Derivative | Slope):
        _check_variables(expression, rules)
    return rebuild(expression, [_substitute(part, rules) for part in expression.args])


def _substitute_entry(entry: Indexed, rules: Mapping[Basic, Basic]) -> Expr:
    indices = [_substitute(index, rules) for index in entry.indices]
    if entry.base in rules:
        function = rules[entry.base]
        return _substitute(function.expr, dict(zip(function.variables, indices, strict=True)))
    result = unchanged = entry.base[tuple(indices)]
    for old, new in rules.items():
        if isinstance(old, Indexed) and old.base == entry.base:
            targets = [_substitute(index, rules) for index in old.indices]
            result += sympy.Mul(*map(KroneckerDelta, indices, targets)) * (new - unchanged)
    return result


def _substitute_under(binder: Basic, rules: Mapping[Basic, Basic]) -> Basic:
    body, variable, lower, upper = split_binder(binder)
    inside = dict(rules)
    mentioned = set().union(*(each.free_symbols for pair in rules.items() for each in pair))
    if variable in rules and not any(depends_on(old, variable) for old in rules if isinstance(old, Indexed)):
        del inside[variable]
        mentioned = set().union(*(each.free_symbols for pair in inside.items() for each in pair))
    if variable in mentioned:
        renamed = fresh_symbol(variable, lambda symbol: symbol in mentioned or body.has(symbol))
        body, variable = _substitute(body, {variable: renamed}), renamed
    ends = (_substitute(lower, rules), _substitute(upper, rules))
    return binder.func(_substitute(body, inside), (variable, *ends))


def _check_variables(slope: Expr, rules: Mapping[Basic, Basic]) -> None:
    """In ∂f/∂x, x may be renamed but not given a value, and nothing that mentions x may be brought in."""
    variables = slope.variables if isinstance(slope, sympy.Derivative) else slope.args[1:2]
    present = slope.free_symbols
    for variable in variables:
        array = variable.base if isinstance(variable, Indexed) else None
        for old, new in rules.items():
            renaming = old == variable and isinstance(new, Symbol) and new not in present
            touches = old in (variable, array) or (isinstance(old, Indexed) and old.base == array)
            if not renaming and (touches or (slope.has(old) and new.has(array or variable))):
                raise Unsupported(f"carry out the derivative in {variable} before substituting for {old}")


def write_out(expression: Basic, sizes: Mapping[Symbol, int] | None = None) -> Basic:
    """Give the sizes their values, and write every sum, product and maximum of known length term by term."""
    expression = substitute(expression, sizes or {})
    if isinstance(expression, sympy.Sum | sympy.Product | Maximum):
        body, index, lower, upper = split_binder(expression)
        lower, upper = write_out(lower), write_out(upper)
        if not (upper - lower).is_Integer:
            return expression.func(write_out(body), (index, lower, upper))
        terms = [write_out(substitute(body, {index: lower + step})) for step in range(upper - lower + 1)]
        return JOIN[expression.func](*terms)
    if isinstance(expression, IndexedBase):
        return expression
    return rebuild(expression, [write_out(part) for part in expression.args])


JOIN = {InertSum: sympy.Add, sympy.Sum: sympy.Add, sympy.Product: sympy.Mul, Maximum: sympy.Max}
