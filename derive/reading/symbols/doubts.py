"""Names that read as free variables, but by which an author usually means something more."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from derive.reading.symbols.choices import Choices
from derive.reading.symbols.facts import EXPECTATIONS, WITH_DENSITY, calls, pieces
from derive.reading.symbols.names import ACCENTS, LABELS, RAISED, Name, letters, stem
from derive.reading.symbols.remarks import Caveats
from derive.reading.symbols.survey import Survey
from derive.reading.syntax import Node


def about_name(name: Name, survey: Survey, random: set[str]) -> str | None:
    """Why a claim that fails for some value of this name may still be right."""
    if accent := next((mark[1:] for mark in name.marks if mark in ACCENTS), None):
        return f"{name.letter.split()[-1]} with a {accent} has no definition"
    labels = [mark for mark in name.marks if mark != RAISED]
    is_special = any(
        mark[0] == "^" or mark[1:] in LABELS or not re.fullmatch(r"'|_[\w ]+", mark) or set(mark[1:]) & random
        for mark in labels
    )
    if name == Name("i") and "i" not in survey.subscript_letters | survey.size_letters:
        return "i may be the imaginary unit, and only real numbers are known"
    if name == Name("d") and _is_always_prefix(Node("name", "d"), survey):
        return "d may be a differential, which is read only in a derivative or an integral"
    if _needs_unrolling(name.letter, survey):
        return f"{name.letter} is given by a recurrence, which is not unrolled"
    is_derived = (bool(labels) and name.kin()[-1] in survey.functions) or (
        "'" in labels and (name.without("'") in survey.defined or _has_derivative(survey))
    )
    # Beside a plain number.
    is_quoted = bool(labels) and any(not letters(side) for side in survey.claim.parts[::2])
    is_set = name.letter.startswith(("cal ", "bb "))
    is_doubtful = name.is_word or is_special or is_derived or is_quoted or is_set
    return f"{name} has no definition" if is_doubtful else None


def is_unbolded(name: Name, survey: Survey) -> bool:
    """Beside rows 𝐱ᵢ or a matrix X, and with no vector 𝐱 to be an entry of, xᵢ may be a row too."""
    bold = [piece for piece in survey.pieces if stem(piece) == name.emboldened]
    has_matrix = not name.is_capital and name.letter == "x" and survey.rank(name.other_case) == 2
    return (bool(bold) or has_matrix) and not survey.rank(name) and all(piece.script("_") for piece in bold)


def about_letters(survey: Survey) -> Iterator[str]:
    """Letters that may be operators or constants, and digits that may belong together."""
    known = {name.letter for name in survey.declared | survey.defined} | survey.size_letters
    for letter in {"Delta", "D"} - known:
        if _is_always_prefix(Node("name", letter), survey):
            yield f"{letter} may be an operator, and has no definition"
    yield from _about_amounts(survey.claim, known)
    pairs = _neighbours(survey.claim.walk())
    after = [second for first, second in pairs if first == Node("name", "E")]
    for first, second in _neighbours(survey.nodes):
        last = first.scripts[-1].parts[-1] if first.scripts and first.scripts[-1].parts else first
        if last.kind == second.kind == "number" and (last is first or last.end == second.start):
            yield f"{last.text} and {second.text} stand side by side: write a sign, a comma or braces"
    for first, second in pairs:
        places = second.base.parts[0].operands("list") if second.base.text in ("((", "[[") else []
        is_place = all(each.word in survey.index_letters or each.text.isdigit() for each in places)
        if 0 < len(places) <= survey.rank(stem(first) or Name("")) and is_place:
            yield f"{second.spelling} may pick an entry of {first.spelling}: write a subscript"
    slots = {(each.name, len(each.indices)) for each in map(survey.reference, survey.pieces) if each}
    for name, count in sorted(slots, key=str):
        is_matrix = name.bold and name.is_capital and name.letter not in known
        if is_matrix and not count and (name.plain, 1) in slots:
            yield f"{name} may be a vector, since its plain letter takes one index: declare its shape"
    if "E" not in known and not survey.facts.distributions and any(map(_may_be_averaged, after)):
        yield "E may be a mean: write it with brackets"


def _about_amounts(claim: Node, known: set[str]) -> Iterator[str]:
    """Outside mathematics, 1.5k is 1500, and 100 + 10 % is 110."""
    own = letters(claim)
    if len(own) == 1 and own <= set("kKMBG") - known and not all(map(letters, claim.parts[::2])):
        yield f"{min(own)} may stand for a power of ten"
    for terms in (node.items("sum") for node in claim.walk() if node.kind == "sum"):
        if terms[0].text.isdigit() and int(terms[0].text) > 1 and Node("mark", "%") in terms[-1].scripts:
            yield f"{terms[-1].spelling} may be a share of {terms[0].text}: write a product"


def _neighbours(nodes: Iterable[Node]) -> list[tuple[Node, Node]]:
    """The pieces that stand side by side in a product."""
    return [pair for node in nodes if node.kind == "term" for pair in pairwise(node.parts)]


def _is_always_prefix(letter: Node, survey: Survey) -> bool:
    pairs = _neighbours(survey.claim.walk())
    after = [second for first, second in pairs if first == letter and (stem(second) or second.text == "((")]
    return any(map(stem, after)) and len(after) == survey.nodes.count(letter)


def _needs_unrolling(letter: str, survey: Survey) -> bool:
    """Whether aₙ₊₁ = f(aₙ) has a start, or the claim speaks of other members than those two."""

    def members(*nodes: Node) -> set[Node]:
        own = (each for node in nodes for each in pieces(node) if survey.letter(each) == letter)
        return {below for each in own if (below := each.script("_"))}

    definitions = [each for each in survey.facts.definitions if survey.letter(each[0]) == letter]
    return any(
        members(right)
        and any(each.kind == "sum" for each in members(left, right))
        and (len(definitions) > 1 or not members(survey.claim) <= members(left, right))
        for left, right in definitions
    )


def _has_derivative(survey: Survey) -> bool:
    below = (node.parts[1].items("term") for node in survey.claim.walk() if node.kind == "fraction")
    return any(len(each) > 1 and each[0].word in ("d", r"\partial") for each in below)


def _may_be_averaged(node: Node) -> bool:
    return node.base.text not in ("((", "[[", "setset") and not {"X", "Y", "Z"}.isdisjoint(letters(node))


def about_parameters(left: Node, right: Node, survey: Survey) -> Iterator[str]:
    """Beside X ∼ N(3, 4), a μ that comes from nowhere is the 3. One that is on both sides is any number."""
    laws = survey.facts.distributions
    has_mean = any(head.word in EXPECTATIONS for head, _ in survey.calls)
    usual = {"mu", "sigma"} if laws or has_mean else set()
    usual |= {"q"} if any("p" in letters(family) for _, family in laws) else set()
    if any(not letters(family.items("term")[-1]) for _, family in laws):
        usual |= {"lambda", "alpha", "beta", "n", "p"}
    usual -= survey.size_letters.union(*map(letters, survey.facts.nodes))
    usual &= {name.letter for name in survey.variables if name}
    first, second = (letters(side) & usual for side in (left, right))
    if not first & second:
        yield from (
            f"{each} may stand for a parameter of a law: define it" for each in sorted(first | second)
        )


def about_laws(left: Node, right: Node, survey: Survey, is_open: bool) -> Iterator[str]:
    """A relation between any law at all and a formula in other terms says what the law is.

    `is_open` says whether some variable has any number of outcomes.
    """
    yield from about_parameters(left, right, survey)
    heads = (*WITH_DENSITY, *EXPECTATIONS)
    is_general = [
        any(head.word in heads and stem(head) not in survey.functions for head, _ in calls(side))
        for side in (left, right)
    ]
    other = right if is_general[0] else left
    defines = any(head.word in heads for _, body in survey.facts.definitions for head, _ in calls(body))
    is_free = is_open and not any(
        head.word in heads for each in survey.facts.constraints for head, _ in calls(each)
    )
    if sum(is_general) == 1 and is_free and letters(other) and not defines:
        yield "no distribution is given for its random variables"


def about_shapes(survey: Survey, choices: Choices, caveats: Caveats) -> Iterator[str]:
    """Why shapes that do not fit may only have been misunderstood."""
    written = {stem(piece) for node in (survey.claim, *choices.used) for piece in pieces(node)} - {None}
    yield from caveats.doubts
    # A density is surely a number.
    yield from (why for name, why in caveats.undefined.items() if "(" not in str(name))
    yield from (f"the shape of {name} is not declared" for name, _ in survey.guessed if name in written)
    if survey.facts.distributions or any(head.word in EXPECTATIONS for head, _ in survey.calls):
        for name in sorted(survey.names & written - survey.declared - survey.defined, key=str):
            if name.bold and name.letter in ("X", "Y", "Z"):
                yield f"{name} may be a random vector: declare its shape"
    if not choices.taken.get("capitals"):
        yield from (f"the shape of {name} is not declared" for name, _ in survey.capitals if name in written)
