"""Taking a letter of which nothing is said for a value in the support of a law."""

from __future__ import annotations

from dataclasses import replace

import sympy
from sympy import Expr, Indexed

from derive.algebra.domains import REALS, Domain
from derive.algebra.givens import head, is_general
from derive.reading.symbols.facts import EXPECTATIONS, WITH_DENSITY, calls
from derive.reading.symbols.names import letters
from derive.reading.symbols.scope import Scope


def is_unsaid(value: Expr, scope: Scope) -> bool:
    """Whether it is a letter of which no given speaks, other than a law."""
    said = {str(name) for name in scope.survey.facts.constrained}
    return is_plain(value, scope) and scope.table[value].label not in said


def is_open(value: Expr, scope: Scope) -> bool:
    """Whether it is such a letter, and has no domain yet."""
    return is_unsaid(value, scope) and not is_declared(value, scope)


def is_bounded_by_claim(value: Expr, scope: Scope) -> bool:
    """Whether the claim itself says where a letter lies, by cases or with an indicator."""
    claim, letter = scope.survey.claim, scope.laws.letter(value)
    questions = (bracket for own, bracket in calls(claim) if own.word in (*WITH_DENSITY, *EXPECTATIONS))
    asked = {id(each) for bracket in questions for each in bracket.walk()}
    inner = [
        each for one in claim.walk() if one.kind in ("brackets", "script", "table") for each in one.walk()
    ]
    relations = (each for each in inner if id(each) not in asked and each.kind == "relation")
    if any(each.parts[1].text[0] in "<>i" and letter in letters(each) for each in relations):
        return True
    sets = filter(None, (own.script("_") for own, bracket in calls(claim) if letter in letters(bracket)))
    return any(each.kind == "brackets" or each.word.startswith("bb ") for each in sets)


def may_confine(value: Expr, support: Domain | None, scope: Scope) -> bool:
    """A claim that states a support answers for it, except at the very ends of that of a density."""
    if not is_unsaid(value, scope) or not is_bounded_by_claim(value, scope):
        return True
    for end in (support.lower, support.upper) if support and not support.integer else ():
        if not end.is_infinite and not _moves(end, scope) and end != value:
            scope.granted.assume(sympy.Ne(value, end))
    if scope.laws.has_linked_supports():
        scope.caveats.minor_doubt("it may fail only at an end of the support")
    return scope.choose.excuse("support", f"{scope.table[value].label} lies in the support")


def confine(value: Expr, support: Domain, scope: Scope, *, is_guess: bool = True) -> bool:
    """Take a letter of which nothing is declared for a value in the support. Say whether a domain is enough."""
    if value in support.lower.free_symbols | support.upper.free_symbols:  # the n of Bin(n, p)
        return True
    ends = {"lower": -sympy.oo, "upper": sympy.oo}
    is_sized_later = scope.shapes.is_unknown((support.lower, support.upper))
    sides = (key for key in ends if _moves(getattr(support, key), scope) and not is_sized_later)
    moving = {key: _furthest(getattr(support, key), key, ends[key], scope) for key in sides}
    if (support := replace(support, **moving)) != REALS:
        scope.granted.domains[head(value)] = support
        scope.caveats.notes += [f"{scope.table[value].label} lies in the support"] * is_guess
    return not moving


def _furthest(end: Expr, side: str, otherwise: Expr, scope: Scope) -> Expr:
    """An end that is itself random goes no further than its own support."""
    own = scope.laws.support(end) if scope.laws.names_in(end) == [end] else None
    return otherwise if own is None or _moves(getattr(own, side), scope) else getattr(own, side)


def _moves(end: Expr, scope: Scope) -> bool:
    return end.has(Indexed) or bool(scope.laws.names_in(end)) or scope.table.has_bound(end)


def is_plain(value: Expr, scope: Scope) -> bool:
    """Whether it is a free name, or stands for every entry of one."""
    return is_general(value) and not scope.table.is_bound(value)


def is_declared(value: Expr, scope: Scope) -> bool:
    return head(value) in scope.granted.domains
