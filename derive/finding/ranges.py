"""Turning the givens that bound a variable, such as 0 < x < θ, into the ends of its domain."""

from __future__ import annotations

from dataclasses import replace

import sympy
from sympy import Basic, Expr, Indexed, Symbol

from derive.algebra import signs
from derive.algebra.binding import substitute
from derive.algebra.definitions import enter
from derive.algebra.domains import REALS, Domain
from derive.algebra.givens import Givens, arguments, head
from derive.algebra.operators import Every


def unquantified(constraint: Basic) -> Basic:
    while isinstance(constraint, Every):
        constraint = constraint.function
    return constraint


def with_bounds(variable: Expr, givens: Givens) -> Givens:
    """A constraint that becomes an end is a constraint no longer."""
    own, kept = givens.declared(variable), []
    domain = own.domain
    for constraint in givens.constraints:
        bound = _bound(unquantified(constraint), own.name, givens)
        if bound is None:
            kept.append(constraint)
        else:
            domain = narrowed(domain, bound, givens.unconstrained())
    return givens.unconstrained().plus(replace(own, domain=domain)).assuming(*kept)


def _bound(relation: Basic, variable: Expr, givens: Givens) -> Domain | None:
    if getattr(relation, "rel_op", "") not in ("<", "<=", ">", ">="):
        return None
    for name, other, end in ((relation.gts, relation.lts, "lower"), (relation.lts, relation.gts, "upper")):
        is_own = isinstance(name, Symbol | Indexed) and head(name) == head(variable)
        if is_own and all(each.is_Symbol for each in arguments(name)) and not other.has(head(variable)):
            place = substitute(other, dict(zip(arguments(name), arguments(variable), strict=True)))
            return replace(REALS, **{end: place, f"{end}_open": len(relation.rel_op) == 1})
    return None


def narrowed(domain: Domain, other: Domain, givens: Givens) -> Domain:
    """What two intervals share."""
    for end, side, extreme in (("lower", 1, sympy.Max), ("upper", -1, sympy.Min)):
        own, new, is_open = getattr(domain, end), getattr(other, end), getattr(other, f"{end}_open")
        if new.is_infinite:
            continue
        if domain.integer and is_open and signs.is_integer(new, givens):
            new, is_open = new + side, False
        if own == new:
            is_open |= getattr(domain, f"{end}_open")
        elif not own.is_infinite and signs.is_not_negative(side * (own - new), givens):
            continue
        elif not own.is_infinite and not signs.is_not_negative(side * (new - own), givens):
            new = extreme(own, new, evaluate=False)
        domain = replace(domain, **{end: new, f"{end}_open": is_open})
    return domain


def without_known(givens: Givens) -> Givens:
    """Without the constraints that the domains imply."""
    plain = givens.unconstrained()
    return plain.assuming(*(each for each in givens.constraints if not _holds(each, plain)))


def _holds(constraint: Basic, givens: Givens) -> bool:
    while isinstance(constraint, Every):
        inside = enter(constraint, givens)
        constraint, givens = inside.body, inside.givens
    return signs.decide(constraint, givens) is True
