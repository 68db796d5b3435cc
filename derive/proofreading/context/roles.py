"""What each relation of a chain is for, as far as its form and its sentence show, and what it lets us assume."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from derive.proofreading.context.tasks import Fact, Kind, Role
from derive.proofreading.terms import Chain, Side, Term, is_name, is_numeric, is_quantity, key_of, objective

EQUALITIES = ("=", "approx", "propto")
INEQUALITIES = ("<", "<=", ">", ">=")
_DEFINING = (":=", "=:", "gets")
_LONG_NAME = re.compile(r"[A-Z][a-z]?[A-Z]|\\Delta")
Terms = Sequence[Term | None]


def is_opening(chain: Chain, place: int) -> bool:
    return not place or chain.signs[place - 1] not in (*EQUALITIES, *INEQUALITIES, ":=", "wanted")


def role_of(chain: Chain, terms: Terms, place: int, cues: frozenset[str]) -> Role:
    sign, left, right = chain.signs[place], terms[place], terms[place + 1]
    opens = is_opening(chain, place)
    is_open = not chain.sides[place].text or not chain.sides[place + 1].text
    if is_open or sign == "wanted" or "restricts" in cues or "denies" in cues:
        return "condition"
    if sign in _DEFINING:
        return "definition"
    if sign in INEQUALITIES:
        return _of_inequality(chain, terms, place, cues)
    if sign not in EQUALITIES:
        return "condition" if "supposes" in cues or sign == "!=" else "given"
    if left and right and opens and "implied" not in cues and _is_long_name(chain.sides[place], left, right):
        return "given" if is_numeric(right) else "definition"
    if left and is_name(left) and (opens or is_name(terms[0] or left)):
        if opens and "implied" in cues and "sim" not in chain.signs:
            return "claim"
        return "given" if right and is_numeric(right) else "definition"
    if right and is_name(right) and opens and not (left and left.kind == "derivative"):
        return "definition" if left and not is_quantity(left) and not is_numeric(left) else "given"
    if left and right and is_numeric(left) and is_numeric(right):
        return "claim"
    is_set = right is not None and is_numeric(right)
    if (
        is_set
        and (right and right.text == "0")
        and (cues & {"solves", "optimum"} or (left and opens and not is_quantity(left)))
    ):
        return "condition"
    return _of_opening(left, right, cues) if opens else "claim"


def _is_long_name(side: Side, left: Term, right: Term) -> bool:
    """CV, Δx and Yᴸ read as products and powers, but are new names if the other side lacks one of their letters."""
    is_run = left.kind == "multiply" and _LONG_NAME.match(side.text)
    is_marked = left.kind == "power" and left.parts[0].name.isupper()
    names = {each.name for each in left.parts}
    return bool(is_run or is_marked) and all(names) and not names <= right.letters


def _of_opening(left: Term | None, right: Term | None, cues: frozenset[str]) -> Role:
    if left is None or left.kind == "derivative" or "always" in cues:
        return "claim"
    if is_quantity(left):
        is_worked_out = right is None or not right.kinds.isdisjoint(("probability", "moment"))
        is_claimed = "concludes" in cues or (is_worked_out and left.kind != "opaque")
        return "claim" if is_claimed and not cues & {"defines", "supposes"} else "given"
    if cues & {"solves", "supposes", "defines"} and not cues & {"concludes", "follows"}:
        return "condition"
    is_constraint = right is not None and is_numeric(right) and not cues & {"concludes", "follows", "chain"}
    return "condition" if is_constraint else "claim"


def _of_inequality(chain: Chain, terms: Terms, place: int, cues: frozenset[str]) -> Role:
    pair = terms[place : place + 2]
    if all(each and is_numeric(each) for each in pair):
        return "claim"
    is_bound = any(each and (is_name(each) or is_numeric(each)) for each in pair)
    if "always" in cues and not all(
        each and (is_name(each) or is_quantity(each) or is_numeric(each)) for each in pair
    ):
        return "claim"
    is_supposed = cues & {"solves", "supposes"} or ("defines" in cues and not is_bound)
    if is_supposed and "=" not in chain.signs:
        return "condition"
    return (
        "given"
        if is_bound
        else "claim"
        if "=" in chain.signs or cues & {"concludes", "display"}
        else "condition"
    )


def facts_of(chain: Chain, terms: Terms) -> Iterator[tuple[Fact, int, int]]:
    """Each with the places of its two sides in the chain. The likeliest to be of use comes last."""
    start = 0
    for end, sign in enumerate([*chain.signs, ""]):
        if sign in ("=", ":=", "=:", "wanted") or (
            sign == "approx" and is_numeric(terms[end + 1] or Term("opaque"))
        ):
            continue
        yield from _equalities(chain, terms, [at for at in range(start, end + 1) if terms[at]])
        start = end + 1
        if sign and (kind := _kind_of(sign, chain.sides[end + 1])):
            for first, second, turned in ((end, end + 1, sign), (end + 1, end, _TURNED.get(sign, ""))):
                term = terms[first]
                if turned and term and (is_name(term) or kind == "law") and chain.sides[second].node:
                    key = next((each.name for each in term.walk() if each.name), "")
                    yield Fact(kind, chain.sides[first], turned, chain.sides[second], key), first, second


_TURNED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def _kind_of(sign: str, right: Side) -> Kind | None:
    if (
        sign == "in"
        and right.node
        and right.node.word in ("bb R", "bb C", "R", "bold R")
        and right.node.script("^")
    ):
        return "shape" if not (right.node.script("^") or right.node).text.startswith("mark") else "range"
    return "law" if sign == "sim" else "range" if sign in ("in", *INEQUALITIES) else None


def _equalities(chain: Chain, terms: Terms, places: list[int]) -> Iterator[tuple[Fact, int, int]]:
    for first in places:
        left = terms[first]
        assert left is not None
        is_named = is_name(left) or is_quantity(left)
        if is_numeric(left) or not (is_named or first == places[0] or first in places[-2:-1]):
            continue
        others = [at for at in places if at != first and (at > first or is_named)]
        for second in dict.fromkeys([*others[:1], *others[-2:]]):
            right = terms[second]
            assert right is not None
            if left in right.walk() or (
                second < first and (is_name(right) or is_numeric(right) or len(places) > 4)
            ):
                continue  # an update, or what is said the other way round already
            if left.name.isupper() and right.kind == "symbol" and right.text.islower():
                continue  # the event X = x
            kind: Kind = "equation" if not is_named else "value" if is_numeric(right) else "definition"
            yield (
                Fact(
                    kind,
                    chain.sides[first],
                    "=",
                    chain.sides[second],
                    key_of(objective(left) if is_name(objective(left)) else left),
                ),
                first,
                second,
            )
