"""Integrals and antiderivatives, in their usual spellings."""

from __future__ import annotations

from functools import partial

import sympy
from sympy import Expr

from derive.algebra.domains import REALS
from derive.algebra.operators import equation
from derive.reading.errors import Unreadable
from derive.reading.expressions import conditions, functions
from derive.reading.expressions.arithmetic import products, reach
from derive.reading.expressions.arithmetic.slopes import differentiate
from derive.reading.expressions.calculus.derivatives import check_untied
from derive.reading.expressions.chance import probability
from derive.reading.expressions.chance.scope import ModelScope
from derive.reading.expressions.conditions import domain_of, narrowed
from derive.reading.symbols import facts
from derive.reading.symbols.names import letters, stem
from derive.reading.symbols.operators import (
    as_derivative,
    is_prefix,
    split_at_differential,
)
from derive.reading.symbols.tensors import Factor
from derive.reading.syntax import Node, Parts, joined

_CONSTANTS = ("C", "c", "K", "k")


def antiderivative(left: Node, right: Node, first: Node, scope: ModelScope) -> sympy.Eq | None:
    """With an integral without limits, here or in the chain's `first` side, sides are equal if their slopes are."""
    terms = [term for side in (first, left, right) for term in side.operands("sum")]
    variables = {found[1] for term in terms if (found := _indefinite(term.items("term")))}
    plain = [term for term in terms if r"\int" not in letters(term)]
    if len(variables) != 1 or any(
        term not in plain and not _indefinite(term.items("term")) for term in terms
    ):
        return None
    own = [*left.operands("sum"), *right.operands("sum")]
    if all(term in plain and term.word not in _CONSTANTS for term in own):
        return None
    (variable,) = variables
    heads = {head.word for term in plain for head, _ in facts.calls(term)}
    if not any(variable.word in letters(term) for term in plain) or heads & set(facts.EXPECTATIONS):
        return None

    def slope_of(side: Node) -> Expr:
        slopes = []
        for negative, parts in reach.terms(side, scope):
            if found := _indefinite(parts):
                value = products.product(found[0], scope)
            else:
                value = differentiate(partial(products.product, parts, scope), [variable], scope)
            slopes.append(-value.entry if negative else value.entry)
        return sympy.Add(*slopes)

    scope.caveats.note("an integral without limits is an antiderivative")
    return equation(slope_of(left), slope_of(right))


def _indefinite(parts: Parts) -> tuple[Parts, Node] | None:
    """The integrand and the variable of a constant times an integral without limits."""
    if Node("name", r"\int") not in parts:
        return None
    place = parts.index(Node("name", r"\int"))
    body, tail = split_at_differential(parts[place + 1 :])
    if len(tail) != 2 or any(
        tail[1].word in letters(each) or is_prefix(each) or as_derivative(each) for each in parts[:place]
    ):
        return None
    runs = filter(None, (_unmarked(parts[:place]), _unmarked(body)))
    factors = [Node("brackets", "{", (joined("term", each),)) for each in runs]
    return factors or [Node("number", "1")], tail[1]


def _unmarked(parts: Parts) -> Parts:
    return parts[:-1] if parts and parts[-1].text in (".", "*") else parts


def integral(sign: Node, parts: Parts, scope: ModelScope) -> Factor:
    body, tail = split_at_differential(parts)
    if not tail:
        raise Unreadable("an integral needs its differential, such as dx")
    variable, rest = tail[1].bare, tail[2:]
    body = _unmarked(body)
    body, rest = (body, rest) if body else (rest or [Node("number", "1")], [])
    is_whole = not sign.script("^") and _is_whole_space(sign.script("_"), variable, scope)
    if is_whole and (support := probability.support(variable, scope)):
        axis, value = support
        scope.caveats.is_provable = False  # the law has finitely many outcomes, and a density has not
        with scope.valued(variable, value):
            return products.product(body, scope).map(lambda entry: sympy.Sum(entry, axis.limits)), rest
    if scope.look_up(scope.reference(variable).name, scope.indices(scope.reference(variable))).axes:
        raise Unreadable("an integral over a vector is not known")
    ends, symbol = _ends(sign, variable, scope), scope.shapes.symbol("x", integer=False)
    functions.check_covered(body, variable, ends, scope)
    check_untied(variable, joined("term", body), scope)
    with scope.valued(variable, symbol):
        return products.product(body, scope).map(lambda entry: sympy.Integral(entry, (symbol, *ends))), rest


def _is_whole_space(below: Node | None, variable: Node, scope: ModelScope) -> bool:
    """Whether a subscript only names where a variable lies, as Θ does for θ."""
    if below is None:
        return True
    if below.kind == "relation" and below.parts[1].text == "in":
        below = below.parts[2]
    own = scope.survey.letter(variable).lower()
    return below.word.removeprefix("cal ").lower() in (own, "omega") or below == Node("name", "bb R")


def _ends(sign: Node, variable: Node, scope: ModelScope) -> tuple[Expr, Expr]:
    below, above = sign.script("_"), sign.script("^")
    if below and above:
        is_named = below.parts[:2] == (variable, Node("mark", "="))
        return scope.scalar(below.parts[2] if is_named else below), scope.scalar(above)
    if above:
        raise Unreadable("an integral has an upper limit, but no lower one")
    if below is None or (_is_whole_space(below, variable, scope) and "bb R" not in letters(below)):
        support = probability.interval(variable, scope)
        if support is None and stem(variable) not in scope.survey.declared:
            scope.caveats.doubt(f"the integral over {variable.spelling} has no limits")
        domain = support or domain_of(variable, scope)
    elif below.kind == "relation":
        domain = narrowed(REALS, variable, below, scope)
    else:
        domain = conditions.read_set(below, scope).domain
    if below and (domain.integer or domain.values):
        raise Unreadable(f"an integral over {below.spelling} is not known")
    return domain.lower, domain.upper
