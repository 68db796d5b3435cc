"""Following a derivation line by line: a chain of relations, or an equation that is being solved."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from sympy import Basic

from derive.algebra.operators import equation
from derive.checking.claims import Given, check
from derive.checking.marking.references import argument
from derive.checking.slips.edits import Written
from derive.checking.slips.likeness import outline
from derive.reading.errors import Unreadable
from derive.reading.symbols.facts import WITH_DENSITY, Facts, calls, pieces, statements
from derive.reading.symbols.names import Name, stem
from derive.reading.syntax import Node, parse, vocabulary
from derive.reading.syntax.tokens import split
from derive.verdict import Verdict

Claim: TypeAlias = str | Basic
_ADVICE = r"if it is to be solved, rather than to hold at every value, begin the next line with \iff"
_OPPOSITES = {r"\pm": "+-", "±": "+-", r"\mp": "-+"}
_NOTHING = Node("")


@dataclass(frozen=True)
class _Line:
    """A line, as the sign that it begins with and the rest."""

    sign: str
    body: Claim
    node: Node = _NOTHING

    @property
    def is_consequence(self) -> bool:
        return self.sign in vocabulary.LOGIC

    @property
    def is_statement(self) -> bool:
        is_whole = self.node.kind in ("relation", "logic", "list", "join", "condition")
        return is_whole or bool(getattr(self.body, "is_Relational", False))

    @property
    def ends(self) -> tuple[Claim, Claim]:
        """Its first side and its last."""
        if not isinstance(self.body, str):
            return (self.body.lhs, self.body.rhs) if self.is_statement else (self.body, self.body)
        if self.node.kind not in ("relation", "logic"):
            return self.body, self.body
        return self.body[: self.node.parts[1].start].strip(), self.body[self.node.parts[-2].end :].strip()

    @property
    def signs(self) -> set[str]:
        inner = {mark.text for mark in self.node.items("relation")[1::2]}
        return inner | {vocabulary.RELATIONS.get(self.sign, "=")}


def _line(line: Claim) -> _Line:
    if not isinstance(line, str):
        return _Line("", line)
    line = line.strip().lstrip("& ")
    first = "".join(each.text for each in split(line)[:1])
    is_sign = first in vocabulary.RELATIONS | vocabulary.LOGIC
    sign = line[:2] if line[:2] in ("<=", ">=") else first if is_sign else ""
    body = line[len(sign) :].lstrip("& ")
    if sign in vocabulary.LOGIC:
        body = body.removeprefix(r"\quad").lstrip("& ")
    try:
        return _Line(sign, body, parse(body))
    except Unreadable:
        blank = Node("relation", "", (Node(""), Node("mark", "=", end=0), Node("")))
        return _Line(sign, body, Node("") if sign else blank)


def followed(
    steps: Sequence[Claim], givens: Sequence[Given], budget: float
) -> Iterator[tuple[int, Claim, Verdict]]:
    """The number of each line that claims something, its claim and its verdict."""
    lines, facts = list(map(_line, steps)), _facts(givens)
    if len(lines) > 1 and lines[0].is_statement and not lines[0].sign and lines[1].is_consequence:
        return _solving(lines, givens, budget)
    if _reaches_a_solution(lines, facts) and not check(lines[0].body, givens, budget=budget):
        return _solving(lines, givens, budget)
    return _chain(lines, givens, facts, budget)


def _facts(givens: Sequence[Given]) -> Facts:
    return Facts.of(node for each in givens if isinstance(each, str) and (node := _line(each).node))


# A chain


def _chain(
    lines: Sequence[_Line], givens: Sequence[Given], facts: Facts, budget: float
) -> Iterator[tuple[int, Claim, Verdict]]:
    first: Claim | None = None  # the side that all so far are proportional to, whose argument is the variable
    last: Claim | None = None
    claim: Claim | None = None
    for number, line in enumerate(lines, 1):
        start, end = line.ends
        if line.is_consequence and claim is not None:
            # What came before holds, so what follows from it must hold too.
            claim, first = line.body, start
        elif last is None and not line.sign and not line.is_statement:
            first = last = line.body
            continue
        elif last is None or (line.is_statement and not line.sign):
            claim = f"{line.sign} {line.body}" if line.sign else line.body
            if first is not None and start == last and line.node.parts[1:2] == (Node("mark", "propto"),):
                claim = f"{first} {str(line.body)[line.node.parts[1].start :]}"
            else:
                first = start
        elif not isinstance(line.body, str):
            claim = equation(last, line.body)
        else:
            is_proportional = vocabulary.RELATIONS.get(line.sign) == "propto" and first is not None
            claim = f"{first if is_proportional else last} {line.sign or '='} {line.body}"
        first, last = first if line.signs <= {"=", "propto"} else None, end
        verdict = check(claim, givens, budget=budget)
        if verdict.status == "unchecked" and number < len(lines) and (kernel := _as_definition(claim, facts)):
            givens = [*givens, kernel]
            facts.add(parse(kernel))
            continue
        is_unsolved = (
            line.is_statement and not line.sign and number == 1 and lines[1:] and lines[1].is_statement
        )
        if verdict.status == "refuted" and is_unsolved and not lines[1].sign and "propto" not in line.signs:
            verdict = replace(verdict, reason=f"{verdict.reason} ({_ADVICE})")
        yield number, claim, verdict


def _as_definition(claim: Claim, facts: Facts) -> str | None:
    """p(θ | x) ∝ θᵏ says what p is, if no given says anything of it or of any law."""
    line = _line(claim)
    if len(line.node.parts) != 3 or line.node.parts[1].text != "propto" or facts.distributions:
        return None
    left, _, right = line.node.parts
    heads = {stem(left.items("term")[0]), *map(Name, WITH_DENSITY)}
    is_known = any(stem(head) in heads for node in (right, *facts.nodes) for head, _ in calls(node))
    return None if is_known or not argument(left) else " := ".join(map(str, line.ends))


# An equation being solved


def _reaches_a_solution(lines: Sequence[_Line], facts: Facts) -> bool:
    """Without signs, only an end such as x = 2 tells an equation to be solved from an identity that is wrong."""
    whole = [line for line in lines if line.sign not in vocabulary.RELATIONS]
    if len(whole) < 2 or not all(isinstance(line.body, str) and line.is_statement for line in whole):
        return False
    if lines[1].sign or lines[0].node.kind != "relation" or len(lines[0].node.parts) != 3:
        return False
    unknown = _solved_for(parse(_solutions(whole[-1], lines[0])))
    defined = {stem(left) for left, _ in facts.definitions}
    is_free = unknown is not None and unknown not in defined and unknown != _solved_for(lines[0].node)
    return is_free and unknown in map(stem, pieces(lines[0].node)) and "propto" not in lines[0].signs


def _solved_for(node: Node) -> Name | None:
    """The letter that stands alone in each part of x = 2 or x = 3, or of 1 < x < 2."""
    found = set()
    for part in (each for _, statement in statements(node) for each in statement.operands("join")):
        sides, names = part.items("relation")[::2], [stem(each) for each in pieces(part)]
        stems = (stem(side) for side in sides if not side.script("^"))
        lone = [each for each in stems if each and names.count(each) == 1]
        found.add(lone[0] if lone and len(sides) > 1 else None)
    return found.pop() if len(found) == 1 else None


def _solutions(line: _Line, before: _Line) -> str:
    """x = 1 ± a, or x = 2, x = 3, or x₁ = 2, x₂ = 3, as one or the other."""
    text = str(line.body)
    if line.node.kind == "relation" and _OPPOSITES.keys() & {each.text for each in split(text)}:
        signs = [each for each in split(text) if each.text in _OPPOSITES]
        ways = ([(each.start, each.end, _OPPOSITES[each.text][way]) for each in signs] for way in (0, 1))
        return r" \text{ or } ".join(Written(text, parse).edited(edit) for edit in ways)
    parts = line.node.operands("list")
    if len(parts) < 2 or not all(each.kind == "relation" and each.parts[1].text == "=" for each in parts):
        return text
    unknowns, known = [each.parts[0] for each in parts], set(pieces(before.node))
    is_one_letter = not known & set(unknowns) and len({each.base for each in unknowns}) == 1
    is_numbered = is_one_letter and all(each.script("_") for each in unknowns)
    if not is_numbered and len(set(map(outline, unknowns))) > 1:
        return text
    name = Written(text, parse).of(unknowns[0].base if is_numbered else unknowns[0])
    return r" \text{ or } ".join(f"{name} {text[each.parts[1].start : each.end]}" for each in parts)


def _solving(
    lines: Sequence[_Line], givens: Sequence[Given], budget: float
) -> Iterator[tuple[int, Claim, Verdict]]:
    """The first line is what is to be solved, and claims nothing. A line with no sign must have the same solutions."""
    before, last = _solutions(lines[0], lines[0]), lines[0].ends[1]
    for number, line in enumerate(lines[1:], 2):
        if line.is_consequence or (line.is_statement and not line.sign):
            after = _solutions(line, lines[0])
            claim = " ".join([before, line.sign or r"\iff", after])
            verdict, before = _explained(check(claim, givens, budget=budget), before), after
        else:
            claim = f"{last} {line.sign or '='} {line.body}"
            verdict = check(claim, givens, budget=budget)
        last = line.ends[1]
        yield number, claim, verdict


def _explained(verdict: Verdict, before: str) -> Verdict:
    if verdict.status != "refuted" or not verdict.counterexample:
        return verdict
    is_lost = verdict.counterexample.left == "true"
    loss, gain = "it loses a solution of the line before", "it has a solution that the line before has not"
    reason = loss if is_lost else gain
    keeps_before = verdict.hint is not None and verdict.hint.startswith(" ".join(before.split()) + " ")
    verdict = replace(verdict, reason=reason)
    return verdict if keeps_before else replace(verdict, slip=None, hint=None)
