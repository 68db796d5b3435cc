"""How far a sum or another operator reaches among the terms after it."""

from __future__ import annotations

from derive.reading.errors import Unreadable
from derive.reading.expressions.arithmetic import dots, numbers
from derive.reading.expressions.arithmetic.dots import Term
from derive.reading.symbols.operators import (
    SEARCHES,
    as_derivative,
    free_letters,
    split_at_differential,
)
from derive.reading.symbols.scope import Scope
from derive.reading.symbols.survey import bound_by, is_series
from derive.reading.syntax import Node, Parts, joined


def terms(node: Node, scope: Scope) -> list[Term]:
    """The terms of a sum. An operator takes in the later terms that still use its variable."""
    found: list[Term] = []
    negative = False
    for part in (each for term in node.items("sum") for each in numbers.as_terms(term, scope)):
        if part.text in ("+-", "-+") and part.kind == "mark":
            raise Unreadable("± stands for two claims: write them apart")
        if part.kind == "mark":
            negative ^= part.text == "-"
        elif found and is_series(found[-1][1][-1]):  # Σ −x
            found[-1] = (found[-1][0], [*found[-1][1], *[Node("mark", "-")] * negative, *part.items("term")])
            negative = False
        else:
            found.append((negative, part.items("term")))
            negative = False
    found = dots.summed(found, scope)
    for place in reversed(range(len(found) - 1)):
        found[place:] = _widened(found[place:], scope)
    return found


def _widened(found: list[Term], scope: Scope) -> list[Term]:
    (negative, parts), *later = found
    for place, operator in enumerate(parts):
        variables, customary = _variables(operator, parts[place + 1 :], scope)
        using = [number for number, (_, each) in enumerate(later, 1) if _uses(each, variables, operator)]
        if using and (body := parts[place + 1 :]):
            name = "the sum" if is_series(operator) else "the operator"
            ways = (f"{name} also covers the terms after its first", f"{name} covers only its first term")
            if scope.choose(("reach", operator.start), *ways[:: 1 if customary else -1]) == customary:
                break
            covered = [joined("term", body)]
            for subtracted, each in later[: using[-1]]:
                covered += [Node("mark", "+-"[subtracted]), joined("term", each)]
            tail: Parts = []
            if operator.word == r"\int":
                inner, tail = split_at_differential(covered[-1].items("term"))
                covered[-1] = joined("term", inner or [Node("number", "1")])
            group = Node("brackets", "{", (joined("sum", covered),))
            return [(negative, [*parts[: place + 1], group, *tail]), *later[using[-1] :]]
        if variables or operator.word in ("log", "ln"):
            break
    return found


def _variables(operator: Node, body: Parts, scope: Scope) -> tuple[set[str], bool]:
    """What an operator binds, and whether the custom is to read it as far as that is used."""
    if operator.word == r"\int":
        return (set() if split_at_differential(body)[1] else {"d"}), True
    is_enclosed = len(body) == 1 and body[0].kind == "brackets"
    if is_series(operator) or operator.word in SEARCHES:
        bound = bound_by(operator)
        is_free = any(scope.knows(scope.reference(each).name) for each in bound) and is_series(operator)
        return {scope.survey.letter(each) for each in bound}, not is_free and not (
            is_enclosed and not is_series(operator)
        )
    if not is_enclosed and (slope := as_derivative(operator)) and slope.operand is None:
        return {scope.survey.letter(each) for each in slope.variables}, False
    return set(), False


def _uses(parts: Parts, variables: set[str], operator: Node) -> bool:
    if not variables:
        return False
    if operator.word == r"\int":
        return bool(split_at_differential(parts)[1]) and all(each.word != r"\int" for each in parts)
    if not is_series(operator) and any(each.word in SEARCHES or as_derivative(each) for each in parts):
        return False
    return bool(free_letters(joined("term", parts)) & variables)
