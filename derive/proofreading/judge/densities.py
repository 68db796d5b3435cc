"""A density that does not add up to 1, and is one edit from one that does. No table of laws is needed for that."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from derive.proofreading.judge import edits, writing
from derive.proofreading.judge.attempts import WORK
from derive.proofreading.judge.comparison import Comparison
from derive.proofreading.judge.edits import KINDS, Edit, Stock
from derive.proofreading.judge.meanings import Meanings
from derive.proofreading.judge.outcomes import Outcome
from derive.proofreading.judge.trial import ALGEBRA
from derive.proofreading.terms import reading_of, side_of
from derive.proofreading.terms.term import INFINITY, ONE, ZERO, Term, negate, substituted, symbol
from derive.proofreading.worlds import Budget, Declared, Exhausted, Style

LARGEST = 70  # nodes
_DENSITIES = ("f", "g", "q", "pi", "phi", "varphi", "N", "cal N")
_VARIABLE = symbol("variable")


def fault(meanings: Meanings, place: int) -> Outcome | None:
    task = meanings.task
    link, sides = task.links[place], task.sides[place : place + 2]
    if link.sign not in ("=", ":=") or not link.is_opening or not all(each.node for each in sides):
        return None
    (left, _), (right, reading) = map(meanings.read, sides)
    if "drops constants" in task.cues or not (variable := _variable_of(left, right)):
        return None
    with suppress(Exhausted):
        if edit := _mend(right, variable, Budget(3 * WORK)):
            edited = map(
                side_of, writing.Pen(sides[1:], [reading]).spliced(sides[1], reading, edit.old, edit.new)
            )
            terms = ((each.text, reading_of(reading.habits).term(each.node)) for each in edited if each.node)
            text = next((text for text, term in terms if term.spelling == edit.side.spelling), None)
            reason = "this density does not add up to 1, and one edit mends it"
            hint = text and writing.relation(sides[0].text, "=", text)
            return Outcome("refuted", reason, slip=KINDS[edit.kind][1], hint=hint)
    return None


def _variable_of(left: Term, right: Term) -> Term | None:
    """Of p(x) = …, or N(x; μ, σ²) = …, if the right side looks like a usual law."""
    if left.kind == "probability" and left.parts[0].kind == "takes" and left.parts[0].text.isalpha():
        variable = left.parts[0].parts[0]
    elif (
        left.kind == "call"
        and left.text.startswith((";", "|"))
        and (left.name in _DENSITIES or re.fullmatch("[A-Z][A-Za-z-]{2,}", left.name))
    ):
        variable = left.parts[1]
    else:
        return None
    is_explicit = right.kinds <= ALGEBRA
    is_product = (
        right.kind in ("multiply", "divide")
        and right.size < LARGEST
        and not any("bold" in each for each in right.letters)
    )
    is_law = (
        any(each.kind == "power" or each.text == "exp" for each in right.walk()) and len(right.letters) > 1
    )
    return (
        variable
        if is_explicit and is_product and is_law and variable.name and variable in right.walk()
        else None
    )


def _totals(density: Term, variable: Term) -> list[Term]:
    """Over each support that its form allows."""
    body = substituted(density, {variable: _VARIABLE})
    counts = [
        each for each in body.walk() if each.text in ("factorial", "binomial") and _VARIABLE in each.walk()
    ]
    if tops := [each.parts[0] for each in counts if each.text == "binomial" and each.parts[1] is _VARIABLE]:
        return [Term("sum", "", (_VARIABLE, body, ZERO, tops[0]))]
    sums = [Term("sum", "", (_VARIABLE, body, each, INFINITY)) for each in (ZERO, ONE)]
    is_discrete = any(each.kind == "power" and _VARIABLE in each.parts[1].walk() for each in body.walk())
    ends: tuple[tuple[Term, Term], ...] = (
        (negate(INFINITY), INFINITY),
        (ZERO, INFINITY),
        (ZERO, ONE),
        (ONE, INFINITY),
        (negate(INFINITY), ZERO),
    )
    letters = [each for each in body.walk() if each.kind in ("symbol", "index") and each is not _VARIABLE][:4]
    ends += tuple(pair for each in letters for pair in ((each, INFINITY), (ZERO, each)))
    return (
        sums
        if counts
        else [*sums, Term("sum", "", (_VARIABLE, body, ZERO, ONE))]
        if is_discrete
        else [Term("integral", "", (_VARIABLE, body, *each)) for each in ends]
    )


def _is_normalised(density: Term, variable: Term, comparisons: list[Comparison]) -> bool:
    for total, comparison in zip(_totals(density, variable), comparisons, strict=False):
        states = (comparison.state_at(each, total, ONE) for each in comparison.screens)
        if all(state == "holds" for state in states):
            return True
    return False


def _mend(density: Term, variable: Term, budget: Budget) -> Edit | None:
    comparisons = [
        Comparison(each, ONE, "=", Declared(), frozenset(), budget) for each in _totals(density, variable)
    ]
    for each in comparisons:
        each.screens = [each.point(Style(is_literal=True), None, seed, "unit") for seed in (0, 1)]
    if _is_normalised(density, variable, comparisons):
        return None
    return next(
        (each for each in _candidates(density) if _is_normalised(each.side, variable, comparisons[:3])), None
    )


def _candidates(density: Term) -> Iterator[Edit]:
    """A constant factor is left alone, since the support may be other than those that are tried."""
    stock = Stock.of(density)
    others = (
        each
        for each in edits.edits(density, stock, edits.strong)
        if each.kind in ("exponent", "inverse") and each.old is not density
    )
    # A negative base may give a sum of 1, but not a density.
    signs = edits.edits(density, stock, edits.signs)
    return chain(
        (each for each in signs if not _raises(each.side, each.new)),
        (each for each in others if each.old.kind != "number" and each.old.letters),
    )


def _raises(side: Term, base: Term) -> bool:
    return any(each.kind == "power" and each.parts[0] is base for each in side.walk())
