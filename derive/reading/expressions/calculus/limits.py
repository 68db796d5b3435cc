"""Limits, and the largest and least values of a function."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import permutations

import sympy
from sympy import Expr, KroneckerDelta, S, Symbol

from derive.algebra.domains import POSITIVE, REALS, UNIT, Domain
from derive.algebra.operators import Approach, Least, Maximum
from derive.reading.errors import Unreadable
from derive.reading.expressions import series
from derive.reading.expressions.arithmetic import products
from derive.reading.expressions.calculus.derivatives import check_untied
from derive.reading.expressions.chance import probability
from derive.reading.expressions.chance.scope import ModelScope
from derive.reading.expressions.conditions import domain_of, narrowed
from derive.reading.symbols import facts
from derive.reading.symbols.names import letters
from derive.reading.symbols.survey import bound_by
from derive.reading.symbols.tensors import Tensor
from derive.reading.syntax import Node, Parts, joined

_APPROACHES = {"to": "", "falls to": "+", "rises to": "-"}


def _held_in_limit(variable: Node, body: Node, scope: ModelScope) -> Iterator[str]:
    """After λ = np, a λ outside a limit in n stays as it is, so p must move."""
    survey = scope.survey
    outside = Counter(facts.pieces(survey.claim)) - Counter(facts.pieces(body))
    equations = [each.parts[::2] for each in survey.facts.constraints if Node("mark", "=") in each.parts]
    for sides in (*survey.facts.definitions, *equations):
        for held, tie in permutations(sides, 2):
            if held in outside and variable not in held.walk() and variable in facts.pieces(tie):
                yield f"a given ties {held.spelling} to {variable.spelling}: define the letter that moves with it"


def limit(sign: Node, body: Parts, scope: ModelScope) -> Tensor:
    approach = sign.script("_")
    if approach is None or len(approach.items("relation")) != 3 or approach.parts[1].text not in _APPROACHES:
        raise Unreadable("under a limit, write where its variable goes")
    variable, _, target = approach.parts[:3]
    *others, last = target.items("sum")
    side = next(
        (each.parts[0].text[-1] for each in last.scripts if each.spelling in ("^+", "^-", "_+", "_-")), ""
    )
    end = scope.scalar(joined("sum", [*others, joined("piece", last.parts[:-1])]) if side else target)
    symbol, domain = scope.shapes.symbol("x", integer=False), domain_of(variable, scope)
    check_untied(variable, joined("term", [sign.base, *body]), scope)
    scope.caveats.minor += _held_in_limit(variable, joined("term", body), scope)
    with scope.valued(variable, symbol):
        value = products.product(body, scope)
    if end.is_infinite:
        return value.map(lambda entry: Approach(entry, (symbol, sympy.sign(end), end)))
    inward = "+" if end == domain.lower else "-" if end == domain.upper else ""
    side = side or _APPROACHES[approach.parts[1].text] or inward
    right, left = (Approach(value.entry, (symbol, end + step, end)) for step in (1, -1))
    if not side and (real := _real_sides(value.entry, symbol, end)):
        ways = (f"the limit is taken from the {'right' if each == '+' else 'left'}" for each in real)
        side = real[scope.choose(("side", sign.start), *ways)]
    if not side and right.has(sympy.Piecewise):
        # SymPy would move cases that stand in a condition out of their limit.
        return value.map(lambda _: right / KroneckerDelta(right, left))
    one_sided = {"+": right, "-": left}.get(side)
    return value.map(lambda _: one_sided or sympy.Piecewise((right, sympy.Eq(right, left, evaluate=False))))


def _real_sides(function: Expr, variable: Symbol, end: Expr) -> str:
    """The sides of a point on which a function may be real, if a root or a logarithm stops there."""
    needs = [each.args[0] for each in function.atoms(sympy.log, sympy.gamma)]
    needs += [each.base for each in function.atoms(sympy.Pow) if not each.exp.is_Integer]
    needs += [1 - each.args[0] ** 2 for each in function.atoms(sympy.asin, sympy.acos, sympy.atanh)]
    stopping = [
        each for each in needs if each.has(variable) and each.subs(variable, end) in (0, S.ComplexInfinity)
    ]
    beside = {
        side: [each.subs(variable, end + S(step) / 1000) for each in stopping]
        for side, step in (("+", 1), ("-", -1))
    }
    if all(each.is_nonnegative for values in beside.values() for each in values):
        return ""
    return "".join(side for side, values in beside.items() if not any(each.is_negative for each in values))


def searched(variable: Node, sign: Node, scope: ModelScope) -> Domain:
    """The interval over which an optimum is sought."""
    below = sign.script("_") or sign
    domain = narrowed(
        POSITIVE if variable.script("^") else domain_of(variable, scope), variable, below, scope
    )
    if domain.integer or domain.values:
        raise Unreadable("an optimum over whole numbers is not known")
    if domain == REALS and below.kind != "relation":
        for guess, words in ((UNIT, "between 0 and 1"), (POSITIVE, "positive")):
            if scope.choose.excuse(words, f"{variable.spelling} is {words}"):
                return guess
    return domain


def extreme(sign: Node, body: Parts, scope: ModelScope) -> Tensor:
    variables, below = bound_by(sign), sign.script("_") or sign
    if sign.word.startswith("arg") or not variables:
        raise Unreadable(f"{sign.word} over {below.spelling} is read only as a whole side of an equation")
    side = 1 if sign.word in ("max", "sup") else -1
    is_listed = any(node.text == "setset" for node in below.walk())
    if is_listed or all(
        scope.survey.letter(each) in scope.survey.subscript_letters or domain_of(each, scope).integer
        for each in variables
    ):
        ranges = series.read_ranges(sign, variables, scope)
        if ranges.weight != 1:
            raise Unreadable("a maximum under a condition is not known")
        has_range = below.kind == "relation" or any(domain_of(each, scope).integer for each in variables)
        subscripts = (each.script("_") for part in body for each in part.walk())
        if not has_range and not any(letters(each) & letters(below) for each in subscripts if each):
            scope.caveats.minor_doubt(f"the range of {below.spelling} is not clear: write it under the sign")
        with scope.bound(ranges.bindings):
            return products.product(body, scope).map(
                lambda entry: side * series.over(Maximum, side * entry, ranges)
            )
    has_many = sign.script("^") or len(variables) > 1
    if has_many or scope.value(variables[0]).axes or probability.support(variables[0], scope):
        raise Unreadable(f"the value of the {sign.word} over {below.spelling} cannot be computed")
    domain, symbol = searched(variables[0], sign, scope), scope.shapes.symbol("x", integer=False)
    with scope.bound(scope.binding(variables[0], Tensor(symbol))):
        value = products.product(body, scope)
    is_closed = not all(
        (domain.lower_open or domain.lower.is_infinite, domain.upper_open or domain.upper.is_infinite)
    )
    if is_closed and value.entry.has(sympy.Piecewise, sympy.sign, sympy.floor, sympy.ceiling, KroneckerDelta):
        raise Unreadable(
            f"the {sign.word} of a function that may jump at an end of its interval is not known"
        )
    return value.map(lambda entry: -side * Least(-side * entry, (symbol, domain.lower, domain.upper)))
