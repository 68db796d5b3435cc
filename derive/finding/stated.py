"""Picking out the givens that state a law, by the way that they are written."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from derive.algebra.operators import BadQuestion
from derive.reading.expressions.chance import distributions
from derive.reading.symbols.facts import WITH_DENSITY, Facts, arguments, call_parts, calls
from derive.reading.symbols.names import letters, stem
from derive.reading.syntax import Node, joined

_DENSITIES = (*WITH_DENSITY, "f", "g", "pi", "q")
_INDICES = frozenset("ijklmnt")
_MULTINOMIAL = ("mult", "multi", "multinomial", "multinom", "multinomiale")


@dataclass(frozen=True)
class Stated:
    subject: Node
    body: Node  # a family with its parameters, or a density
    is_written: bool = False
    is_normalised: bool = True
    alias: Node | None = None  # the X of P(X = k)


def indices(laws: Sequence[Stated]) -> set[str]:
    """A usual letter under a variable that has a law counts its copies, as the n of xₙ does."""
    below = (each.subject.script("_") for each in laws)
    return {letter for each in below if each for letter in letters(each) if letter in _INDICES}


def summaries(facts: Facts, laws: Sequence[Stated]) -> list[Node]:
    """Take out what was observed of a sample, such as n = 10 or Σxᵢ = 7: each side in turn."""
    used = {letter for each in laws for letter in letters(each.body)}
    sizes = [
        pair
        for pair in facts.definitions
        if pair[0].text in ("n", "N") and pair[0].text not in used and pair[1].kind == "number"
    ]
    sums = [
        each
        for each in facts.constraints
        if each.kind == "relation" and each.parts[1].text == "=" and each.parts[2].kind == "number"
        if each.parts[0].items("term")[0].word == r"\sum" and not letters(each.parts[0]) & used - _INDICES
    ]
    facts.definitions = [each for each in facts.definitions if each not in sizes]
    facts.constraints = [each for each in facts.constraints if each not in sums]
    return [side for pair in (*sizes, *(each.parts[::2] for each in sums)) for side in pair]


def multinomial(family: Node) -> list[Node]:
    """The number of trials and the chances, if it is that law."""
    first, *rest = family.items("term")
    found = rest[0].parts[0].operands("list") if len(rest) == 1 and rest[0].kind == "brackets" else []
    return found if first.word.lower() in _MULTINOMIAL and len(found) == 2 else []


def separated(givens: Sequence[Node]) -> tuple[Facts, list[Stated]]:
    """The laws, and the facts without the densities that are written out."""
    facts = Facts.of(_with_observed_values(givens))
    laws = [_named(left, right) for left, right in facts.distributions]
    for left, right in list(facts.definitions):
        others = (body for _, body in facts.definitions if body is not right)
        is_helper = left.items("term")[0].word != "p" and any(
            own.word == left.items("term")[0].word for body in others for own, _ in calls(body)
        )
        is_called = any(own == left.items("term")[0] for each in laws for own, _ in calls(each.body))
        if (
            not is_helper
            and not (is_called and left.items("term")[0].word != "p")
            and (law := _written(left, right))
        ):
            facts.definitions.remove((left, right))
            laws.append(law)
    for each in [
        each for each in facts.constraints if each.kind == "relation" and each.parts[1].text == "propto"
    ]:
        if (variables := _arguments(each.parts[0])) and all(map(stem, variables)):
            facts.constraints.remove(each)
            # Only the product of the priors is used, so one variable may carry the whole of it.
            laws += [
                Stated(own, each.parts[2] if own is variables[-1] else Node("number", "1"), True, False)
                for own in variables
            ]
    laws = [_with_noise(each, facts) for each in laws]
    subjects = [(stem(each.subject), each.subject.script("_")) for each in laws]
    if twice := next((law for law, own in zip(laws, subjects, strict=True) if subjects.count(own) > 1), None):
        raise BadQuestion(f"the givens have two laws for {twice.subject.base.spelling}")
    return facts, laws


def _named(left: Node, right: Node) -> Stated:
    subject, *bar = left.operands("condition")
    for each in (each for side in bar for each in side.operands("list") if each.kind == "relation"):
        variable, sign, value = each.parts[:3]
        if sign.text != "=" or value.kind != "name":
            raise BadQuestion(
                f"a law under the condition {each.spelling} is not read: write it with that variable in it"
            )
        right = _with(right, value, variable)
    return Stated(subject, right)


def _with(node: Node, old: Node, new: Node) -> Node:
    return node.with_parts({id(each): new for each in node.walk() if each == old})


def _arguments(left: Node) -> list[Node]:
    """Those of a density, up to any bar."""
    name, bracket = call_parts(left) or (left, None)
    found = arguments(bracket) if bracket and name.word in _DENSITIES else []
    return [each for _, each in takewhile(lambda pair: pair[0] != "|", found)]


def _first_argument(left: Node) -> Node | None:
    """In f(x, θ), the others are parameters."""
    found = _arguments(left)
    if len(found) > 1 and left.items("term")[0].word in WITH_DENSITY:
        raise BadQuestion(
            f"{left.spelling} is the density of several variables: give each its own, as in p(a | b) and p(b)"
        )
    return found[0] if found else None


def _written(left: Node, right: Node) -> Stated | None:
    if (subject := _first_argument(left)) is None:
        return None
    if subject.kind != "relation":
        return Stated(subject, right, is_written=True) if stem(subject) else None
    variable, _, value = subject.parts[:3]
    if value == Node("number", "1"):
        return Stated(
            variable, Node("term", "", (Node("name", "Bernoulli"), Node("brackets", "((", (right,))))
        )
    return Stated(value, right, is_written=True, alias=variable) if stem(value) else None


def _with_observed_values(givens: Sequence[Node]) -> list[Node]:
    """After P(Xᵢ = k) := …, the letter k is Xᵢ."""
    for given in givens:
        subject = (
            _first_argument(given.items("relation")[0])
            if given.kind == "relation" and given.parts[1].text != "propto"
            else None
        )
        if (
            subject
            and subject.kind == "relation"
            and subject.parts[0].scripts
            and subject.parts[2].kind == "name"
        ):
            return [_with(each, subject.parts[2], subject.parts[0]) for each in givens]
    return list(givens)


def _with_noise(law: Stated, facts: Facts) -> Stated:
    """y = f + ε, with noise ε about 0, is a law of y about f."""
    found = None if law.is_written else distributions.written(law.body)
    if (
        found is None
        or found.names[0].title not in ("Normal", "Laplace")
        or found.parameters[0].spelling != "0"
    ):
        return law
    for left, right in facts.definitions:
        *mean, last = right.items("sum")
        is_noise = stem(last) == stem(law.subject) and last.word.removeprefix("bold ") in (
            "epsilon",
            "varepsilon",
            "e",
            "eta",
            "xi",
        )
        if is_noise and len(mean) > 1 and mean[-1].text == "+" and stem(left):
            facts.definitions.remove((left, right))
            return Stated(left, law.body.with_part(found.parameters[0], joined("sum", mean[:-1])))
    return law
