"""What takes knowledge that no world has: the named laws, probabilities with values, limits. `derive.check` has it.

It is slow to load and to run, so it is asked only where the facts at hand settle the matter.
"""

from __future__ import annotations

import re
import time
from fractions import Fraction

from derive.proofreading.context import Fact, Task, tidy
from derive.proofreading.judge import writing
from derive.proofreading.judge.meanings import Meanings
from derive.proofreading.judge.outcomes import Outcome
from derive.proofreading.terms import Term, is_numeric

SECONDS = 12.0  # a backstop: what it decides, it decides in a tenth of that


def verdict(meanings: Meanings, place: int) -> Outcome | None:
    task = meanings.task
    link, sides = task.links[place], task.sides[place : place + 2]
    if (
        link.sign not in ("=", "approx", "sim")
        or link.role == "condition"
        or not all(each.node for each in sides)
    ):
        return None
    if link.role != "claim" and task.cues & {"defines", "supposes", "explains"}:
        return None
    left, right = (meanings.term(each) for each in sides)
    near = [
        (at, each)
        for at, each in enumerate(task.facts)
        if "recent" in each.marks and not each.marks & {"previous", "earlier", "ahead"}
    ]
    needed = _posterior(task, near) if link.sign == "sim" else _needed(left, right, near, meanings)
    if needed is None:
        return None
    from derive.checking.claims import check, decide

    claim = writing.relation(sides[0].text, link.sign, sides[1].text)
    start = time.monotonic()
    givens = [_text(task.facts[at]) for at in needed]
    found = decide(claim, givens, SECONDS)
    if found.status == "unchecked":
        is_in_time = time.monotonic() - start < SECONDS * 0.9
        return None if is_in_time else Outcome("unchecked", "it was not decided in time", is_lasting=False)
    if (
        found.status == "refuted"
        and link.sign == "approx"
        and any(task.facts[at].kind == "law" for at in needed)
    ):
        return None  # another law may stand in for it
    if found.status == "refuted" and found.counterexample and link.sign != "sim":
        # It is refuted wherever the givens leave it open, which is no slip.
        values = found.counterexample.left, found.counterexample.right
        is_figure = is_numeric(right) or "probability" in right.kinds
        claims = [
            rf"{side.text} \approx {value}"
            for side, value, term in zip(sides, values, (left, right), strict=True)
            if term.kinds & {"probability", "moment"}
        ]
        if _is_rounding(values, givens):
            return None
        if is_figure and not all(decide(tidy(each), givens, SECONDS) for each in claims):
            return None
    if found.status == "refuted" and "probability" not in right.kinds:  # or else the mend is the other side
        mended = check(claim, givens, budget=SECONDS)
        found = mended if mended.status == "refuted" else found
    is_lasting = time.monotonic() - start < SECONDS / 2
    reason = (
        "it does not follow from what is given"
        if found.status == "refuted"
        else "it follows from what is given"
    )
    outcome = Outcome(
        found.status, reason, [], needed, slip=found.slip, hint=found.hint, is_lasting=is_lasting
    )
    if example := found.counterexample:
        outcome.point, outcome.values = list(example.point), [example.left, example.right]
    return outcome


def _is_rounding(values: tuple[str, str], givens: list[str]) -> bool:
    """Givens of two digits or more may have been rounded."""
    try:
        first, second = map(Fraction, values)
    except ValueError:
        return False
    return abs(first - second) < abs(first) / 20 and any(
        re.search(r"[.,]\}?0*[1-9]\d", each) for each in givens
    )


def _text(fact: Fact) -> str:
    return writing.relation(fact.left.text, fact.sign, fact.right.text)


def _posterior(task: Task, near: list[tuple[int, Fact]]) -> list[int] | None:
    """θ | x ∼ …, after a law for θ and a law for x that has θ in it."""
    node = task.sides[0].node
    if node is None or node.kind != "condition" or len(task.links) > 1:
        return None
    unknown, data = (
        each.items("list")[0].items("relation")[0].word for each in (node.parts[0], node.parts[-1])
    )
    laws = [(at, each) for at, each in near if each.kind == "law" and each.left.node and each.right.node]
    priors = [at for at, each in laws if each.left.node and each.left.node.word == unknown]
    models = [
        at
        for at, each in laws
        if each.key.lower() == data.lower()
        and each.right.node
        and any(part.text == unknown for part in each.right.node.walk())
    ]
    return (
        [priors[0], models[0], *(at for at, each in near if each.kind == "value" and each.key != unknown)]
        if priors and models
        else None
    )


def _needed(left: Term, right: Term, near: list[tuple[int, Fact]], meanings: Meanings) -> list[int] | None:
    kinds = left.kinds | right.kinds
    if kinds & {"opaque", "call"}:
        return None
    terms = {
        at: (meanings.term(each.left), meanings.term(each.right))
        for at, each in near
        if each.left.node and each.right.node
    }
    if not kinds & {"moment", "probability"}:
        is_limit = left.text == "lim" and "extreme" not in right.kinds
        is_primitive = (
            left.kind == "integral"
            and len(left.parts) == 2
            and "integral" not in right.kinds
            and left.parts[0].text in right.letters
        )
        return (
            []
            if (is_limit or is_primitive) and len(left.parts[1].letters) == 1 and "index" not in kinds
            else None
        )
    laws = [at for at, each in near if each.kind == "law" and at in terms and terms[at][0].name]
    is_updated = any(each.kind == "law" and at not in laws and each.key in left.letters for at, each in near)
    if not is_updated and (
        found := _of_laws(left, right, laws, terms)
    ):  # a posterior's bar is often left out
        return found + [
            at for at, each in near if each.kind == "value" and at in terms and terms[at][0].kind == "symbol"
        ]
    values = [
        at for at, each in near if each.kind == "value" and at in terms and terms[at][0].kind == "probability"
    ]
    wanted = [each for side in (left, right) for each in side.walk() if each.kind == "probability"]
    if (
        "moment" in kinds
        or len(values) < 2
        or (any(terms[at][0] is left for at in values) and is_numeric(right))
    ):
        return None
    known = {_event(each) for at in values for each in terms[at][0].walk() if each.kind == "takes"}
    is_covered = all(_event(each) in known for term in wanted for each in term.walk() if each.kind == "takes")
    return values if is_covered and _letters_outside(left) | _letters_outside(right) == set() else None


def _event(item: Term) -> tuple[str, tuple[Term, ...]]:
    return item.text, item.parts[1:]


def _letters_outside(term: Term) -> set[str]:
    if term.kind in ("probability", "moment"):
        return set()
    return (
        {term.text}
        if term.kind == "symbol"
        else {each for part in term.parts for each in _letters_outside(part)}
    )


def _of_laws(left: Term, right: Term, laws: list[int], terms: dict[int, tuple[Term, Term]]) -> list[int]:
    """The laws of the variables, if one side is about them alone and the other about their parameters."""
    if right.kinds & {"moment", "probability", "sum", "integral"} or left.kinds & {"sum", "integral"}:
        return []
    names = {each.name for each in left.walk() if each.name} | {
        each.text.upper() for each in left.walk() if each.kind == "takes" and each.text.isalpha()
    }
    own = list({terms[at][0].name: at for at in reversed(laws) if terms[at][0].name in names}.values())
    known = {name for at in own for each in terms[at] for name in each.letters}
    values = {name for each in left.walk() if each.kind == "takes" for name in each.parts[0].letters}
    is_named = all(terms[at][1].kind in ("call", "multiply") for at in own)
    is_closed = left.letters - values <= known and right.letters <= known | values
    stated = {each for at in own for each in terms[at][1].walk()}
    is_closed &= all(each in stated or each.name in values for each in right.walk() if each.kind == "index")
    return own if is_named and is_closed and not any("bold" in each for each in known) else []
