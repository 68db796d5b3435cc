"""The right side of an implication, as people write the solutions of its left side."""

from __future__ import annotations

import sympy
from sympy import Basic, Rational, Symbol

from derive.algebra.givens import free_names
from derive.reading.expressions import conditions
from derive.reading.expressions.arithmetic import elementary, numbers
from derive.reading.symbols.scope import Scope
from derive.reading.syntax import Node

_PARAMETERS = frozenset("kmnCcK")  # as in x = kπ and y = Ceˣ


def read(node: Node, premise: Basic, scope: Scope) -> Basic:
    condition = _rounded(_listed(conditions.read(node, scope), scope), node, scope)
    known = {scope.table[name].label for name in free_names(premise)}
    for relation in condition.atoms(sympy.Eq):
        for label in sorted({scope.table[name].label for name in free_names(relation)} - known):
            if label in _PARAMETERS or any(label.startswith(f"{each}_") for each in known):
                scope.caveats.minor_doubt(f"only one side has {label}, so it may be meant for some {label}")
    return condition


def _listed(condition: Basic, scope: Scope) -> Basic:
    """x = 2, x = 3 are alternatives, since they cannot both hold."""
    parts = list(condition.args) if isinstance(condition, sympy.And) else []
    if not all(each.is_Relational for each in parts) or len({each.lhs for each in parts}) != 1:
        return condition
    if not isinstance(parts[0].lhs, Symbol) or not all(each.rhs.is_number for each in parts):
        return condition
    if not sympy.Intersection(*(each.as_set() for each in parts)).is_empty:
        return condition
    scope.caveats.note("the solutions listed are alternatives")
    return sympy.Or(*parts)


def _rounded(condition: Basic, node: Node, scope: Scope) -> Basic:
    """x = 0.33 may stand for x ≈ 0.33."""
    decimals = (each for each in node.walk() if each.kind == "number" and "." in each.text)
    margins = {
        Rational(numbers.shown(each, scope)): Rational(numbers.unit(each, scope) / 2) for each in decimals
    }
    near = {
        each: sympy.Le(elementary.absolute(each.lhs - each.rhs), margins[abs(each.rhs)], evaluate=False)
        for each in condition.atoms(sympy.Eq)
        if each.rhs.is_Rational and abs(each.rhs) in margins
    }
    is_meant = near and scope.choose.excuse("rounded", "= stands for ≈")
    return condition.xreplace(near) if is_meant else condition
