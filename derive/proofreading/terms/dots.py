"""x₁ + ⋯ + xₙ as a sum: the terms around the dots are one pattern at two values of a counter."""

from __future__ import annotations

from collections.abc import Sequence

from derive.proofreading.terms.reading import Unknown
from derive.proofreading.terms.term import Term, number, substituted, symbol

_COUNTER = symbol("counter")


def filled(kind: str, terms: Sequence[Term | None]) -> list[Term]:
    """None stands for the dots."""
    done: list[Term] = []
    for place, term in enumerate(terms):
        if term is None and (not done or None in (terms[place + 1 : place + 2] or [None])):
            raise Unknown
        if place and terms[place - 1] is None and term:
            done.append(_series(kind, done, term))
        elif term:
            done.append(term)
    return done


def _series(kind: str, before: list[Term], last: Term) -> Term:
    """It takes from `before` the terms that fit. There must be no doubt that they go up by 1."""
    ends: set[tuple[Term, Term]] = set()
    pattern = _pattern(before.pop(), last, ends)
    if len(ends) != 1 or (start := next(iter(ends))[0]).kind != "number" or not start.text.isdigit():
        raise Unknown
    first = int(start.text)
    while before and before[-1] is substituted(
        pattern, {_COUNTER: number(first - 1)}, frozenset((_COUNTER,))
    ):
        before.pop()
        first -= 1
    if (
        first > 1
        and first == int(start.text)
        and not any(_COUNTER in each.parts[1:] for each in pattern.walk())
    ):
        raise Unknown
    return Term(kind, "", (_COUNTER, pattern, number(first), ends.pop()[1]))


def _pattern(first: Term, last: Term, ends: set[tuple[Term, Term]]) -> Term:
    if first is last:
        return first
    if first.parts and (first.kind, first.text, len(first.parts)) == (last.kind, last.text, len(last.parts)):
        return first.with_parts([_pattern(*pair, ends) for pair in zip(first.parts, last.parts, strict=True)])
    ends.add((first, last))
    return _COUNTER
