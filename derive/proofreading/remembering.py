"""What a formula adds to what is known: a definition, a value, a result or a constraint."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from derive.proofreading import forms
from derive.proofreading.forms import spelt
from derive.proofreading.formulas import Parsed
from derive.proofreading.knowledge import Fact, Kind
from derive.proofreading.roles import EQUAL, Roles
from derive.proofreading.tasks import Role
from derive.reading.symbols.facts import relation
from derive.reading.symbols.names import letters
from derive.reading.syntax import Node


def added_by(
    roles: Roles,
    parsed: Parsed,
    sides: Sequence[Node],
    marks: Sequence[Node],
    role: Role | None,
    word: str,
    is_supposed: bool,
) -> list[Fact]:
    """What a chain adds to what is known."""
    left, sign = sides[0], marks[0].text
    if marks[-1].text == "=:" and (key := forms.key(sides[-1])):
        return [fact_of("definition", key, parsed, sides[-1], sides[-2])]
    equal = [side for side, _ in zip(sides[1:], forms.leading(marks, (*EQUAL, "approx")), strict=False)]
    if (
        not equal
        or left.word == "continued"
        or forms.is_update(left, sides[1])
        or forms.is_alias(left, equal[-1])
        or forms.is_noisy(equal[0])
    ):
        return []
    key, explicit = forms.key(left), next((side for side in equal if forms.is_explicit(side)), equal[0])
    is_number = not letters(equal[-1])
    if forms.is_derivative(left) and equal[-1].text == "0":
        found = [fact_of("constraint", left, parsed, left, equal[-1], sign="=")]
        if len(equal) > 1:
            found.append(fact_of("result", left, parsed, left, equal[-2], sign="stands"))
        return found
    if key and left.kind != "term" and forms.is_chance(equal[0]) and role != "step":  # p = P(M)
        return [fact_of("chance", equal[0], parsed, equal[0], equal[-1] if is_number else left, sign="=")] + [
            fact_of("value", key, parsed, left, equal[-1])
        ] * is_number
    if roles.is_an_entry(left):
        return [fact_of("result", key, parsed, left, equal[-1])] * is_number
    if role == "step":
        return [
            fact_of(
                "result",
                key or left,
                parsed,
                left,
                equal[-1],
                sign=":=" if key and left.kind != "term" and not forms.is_primed(left) else "stands",
            )
        ]
    if key is None and forms.is_chance(left) and (is_number or not forms.has_chance(equal[0])):
        return [
            replace(
                fact_of("chance", left, parsed, left, equal[-1 if is_number else 0], sign="="),
                is_supposed=is_supposed,
            )
        ]
    if key is None or role == "identity":
        return (
            [fact_of("constraint", left, parsed, left, equal[0], sign="=")]
            if sign == "=" and len(equal) == 1 and not forms.has_densities(left)
            else []
        )
    if word == "solved" and letters(equal[0]) and not forms.is_marked(left):
        return [fact_of("constraint", left, parsed, left, equal[0], sign="=")]
    if forms.is_number(equal[0]) or word == "solved" or is_supposed:
        is_passing = is_supposed or forms.is_general(left)
        return (
            [replace(fact_of("value", key, parsed, left, equal[0]), is_supposed=is_passing)]
            if left.kind != "term"
            else []
        )
    fact = fact_of("definition", key, parsed, left, explicit)
    last = next(side for side in reversed(equal) if letters(side))
    found = [replace(fact, last=(parsed.source.text, relation(left, ":=", last)))]
    return found + [fact_of("result", key, parsed, left, equal[-1])] * (is_number and left.kind != "term")


def fact_of(kind: Kind, key: object, parsed: Parsed, left: Node, right: Node, sign: str = ":=") -> Fact:
    about = (
        forms.subjects(left)
        if kind in ("definition", "value")
        else forms.uncertain(left)
        if kind == "chance"
        else spelt(left)
    )
    text = f"{parsed.of(left)} = {parsed.of(right) if right.end else '…'}"
    return Fact(
        kind,
        key,
        about,
        (parsed.source.text, relation(left, sign, right)),
        parsed.mention_at(text, left, left),
    )
