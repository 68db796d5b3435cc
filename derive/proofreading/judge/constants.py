"""What is only known up to a constant or a remainder: ∝, "+ const" and O(ε²)."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from derive.proofreading.terms.term import Term, add, substituted, symbol

_WORD = re.compile(r"const.*|cste?|cst", re.IGNORECASE)
_LETTER = re.compile(r"[cCK]'*")
_ORDERS = ("O", "o", "cal O")


def is_remainder(term: Term) -> bool:
    """It is not the same thing each time that it is written."""
    if term.kind in ("call", "multiply") and term.parts[0].name in _ORDERS:
        return len(term.parts) == 2
    return term.kind == "symbol" and bool(_WORD.fullmatch(term.text))


@lru_cache(maxsize=2000)
def without_remainders(term: Term) -> Term:
    if not any(_WORD.fullmatch(each) or each in _ORDERS for each in term.letters):
        return term
    if term.kind == "add":
        return add([without_remainders(each) for each in term.parts if not is_remainder(each)])
    return term.with_parts(map(without_remainders, term.parts))


def ends_in_letter(side: Term) -> bool:
    """In "+ C"."""
    return side.kind == "add" and bool(_LETTER.fullmatch(side.parts[-1].name))


def ends_in_constant(left: Term, right: Term) -> bool:
    last = (each.parts[-1].name for each in (left, right) if each.kind == "add")
    shared = left.letters & right.letters
    return any(_WORD.fullmatch(each) or (_LETTER.fullmatch(each) and each not in shared) for each in last)


def variables_of(head: Term) -> list[Term]:
    """Those of a density or a function: what stands before its bar or its semicolon."""
    call = next((each for each in head.walk() if each.kind in ("probability", "call")), None)
    if call is None:
        return []
    count = len(call.text) - len(call.text.lstrip(",")) + 1 if call.text else len(call.parts)
    own = call.parts[:1] if call.kind == "probability" else call.parts[1 : 1 + count]
    return [each for part in own for each in part.walk() if each.kind in ("symbol", "index")]


def with_labels_apart(side: Term, variables: Sequence[Term]) -> Term:
    """μ₀ stays still while μ varies."""
    names = {each.name for each in variables} - {each.name for each in variables if each.parts}
    members = (each for each in side.walk() if each.kind == "index" and each.name in names)
    apart = {
        each: each.with_part(0, symbol(f"{each.name}_")) for each in members if each.letters <= side.letters
    }
    return substituted(side, apart)
