"""Marking an answer in LaTeX against a reference."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from derive.checking.claims import check
from derive.checking.marking.lettering import Fitted, fitted, free_pieces
from derive.checking.marking.references import (
    Reference,
    Sides,
    argument,
    free_indices,
    is_index,
    matrices,
    sides_of,
)
from derive.checking.marking.renaming import renamed
from derive.checking.marking.restating import restated
from derive.checking.slips.edits import Written
from derive.checking.slips.likeness import outline
from derive.reading.symbols.facts import EXPECTATIONS, WITH_DENSITY, Facts, call_parts
from derive.reading.symbols.names import letters, stem
from derive.reading.syntax import Node
from derive.verdict import Verdict

Parse = Callable[[str], Node]
_ORDERS = ("<", "<=", ">", ">=", "!=")


def with_latex(
    answer: Written, references: Sequence[Reference], givens: Sequence[str], rtol: float | None, budget: float
) -> Verdict:
    """Of several results one must match: that which the answer's left side names, if it names one."""
    parse = answer.parse
    sides = sides_of(answer, references[0].sides.kind in ("iff", "implies"))
    for reference in references:
        if _alike(sides.result, reference.sides.question, parse) and sides.question and sides.kind == "=":
            sides = replace(sides, question=sides.result, result=sides.question)  # S/n = q̂
    named = [each for each in references if _alike(sides.question, each.sides.question, parse)]
    verdicts = []
    for reference in named or references:
        marking = _Marking(reference, givens, parse, rtol, budget)
        verdicts.append(marking.verdict(sides))
        if verdicts[-1]:
            working = (marking.verdict(Sides("", "=", each)) for each in _working(answer, reference))
            return next((each for each in working if each.status == "refuted"), verdicts[-1])
    return next((each for each in verdicts if each.status == "unchecked"), verdicts[0])


def _working(answer: Written, reference: Reference) -> Iterator[str]:
    """The sides of a chain of equalities before its last. A first side with letters only names the answer."""
    parts = answer.parse(answer.text).items("relation")
    if reference.sides.kind == "=" and all(sign.text == "=" for sign in parts[1::2]):
        yield from (answer.of(side) for side in parts[:-1:2] if side is not parts[0] or not letters(side))


def _alike(first: str, second: str, parse: Parse) -> bool:
    return bool(first and second) and outline(parse(first)) == outline(parse(second))


def as_restatement(answer: str, reference: Reference, givens: Sequence[str], parse: Parse) -> Verdict | None:
    if not reference.sides.question:
        return None
    facts = facts_of(givens, parse)
    question, result = parse(reference.sides.question), parse(reference.sides.result)
    how = restated(parse(answer), question, result, facts.definitions)
    return Verdict("unchecked", f"the answer only restates the question: {how}") if how else None


def facts_of(givens: Sequence[str], parse: Parse) -> Facts:
    return Facts.of(map(parse, givens))


class _Marking:
    def __init__(
        self, reference: Reference, givens: Sequence[str], parse: Parse, rtol: float | None, budget: float
    ) -> None:
        self.reference, self.parse, self.rtol, self.budget = reference, parse, rtol, budget
        self.givens = [*givens, *reference.givens]
        self.question = parse(reference.sides.question) if reference.sides.question else Node("")

    def verdict(self, answer: Sides) -> Verdict:
        stated = self.reference.sides
        if (stated.kind in _ORDERS or answer.kind in _ORDERS) and answer.question and stated.kind != "iff":
            if stated.kind not in _ORDERS:
                return Verdict(
                    "unchecked", f"the answer has the sign {answer.sign}, where a value is asked for"
                )
            if stated.kind != answer.kind or not _alike(answer.question, stated.question, self.parse):
                return self._as_conditions(answer)
        if (failure := as_restatement(answer.result, self.reference, self.givens, self.parse)) is not None:
            return failure
        own = fitted(Written(self._reindexed(answer.result), self.parse), self.reference, self.givens)
        verdict = self._compared(replace(answer, result=own.text), own)
        if not verdict and own.unknown:
            unknown = list(dict.fromkeys(own.unknown))
            return Verdict(
                "unchecked",
                f"the reference has no letter {' or '.join(unknown)}: say what it stands for with "
                f"names={{{unknown[0]!r}: …}}, or define it in `given`",
            )
        if verdict.slip == "shape" and own.guessed and not verdict.hint:
            return Verdict(
                "unchecked",
                f"{own.guessed[0]} is an array in the reference, and then {verdict.reason}: "
                "if it stands for something else, say what with names=",
            )
        return verdict

    def _as_conditions(self, answer: Sides) -> Verdict:
        """Two inequalities that are laid out differently must have the same solutions."""
        stated, written = (
            f"{each.question} {each.sign} {each.result}" for each in (self.reference.sides, answer)
        )
        if check(stated, self.givens, budget=self.budget):  # any true statement would be equivalent to it
            return Verdict(
                "unchecked",
                f"the answer should begin {self.reference.sides.question} {self.reference.sides.sign}",
            )
        condition = Reference(Sides("", r"\iff", stated, "iff"))
        return _Marking(condition, self.givens, self.parse, None, self.budget).verdict(
            Sides("", "=", written)
        )

    def _reindexed(self, written: str) -> str:
        """The row that the question calls r may be called k in the answer."""
        line = self.reference.line
        if line is None or not line.claim.is_Relational:
            return written
        used, asked = {each.word for each in free_pieces(self.parse(written))}, letters(self.question)
        shown = [each for each in free_indices(line) if str(each) in asked]
        if len(shown) != 1 or str(shown[0]) in used:
            return written
        alike = (each.name for each in line.givens if each.domain == line.givens.domain(shown[0]))
        peers = {str(each) for each in alike if is_index(each, line.givens)}
        if len(others := peers & used - asked) != 1:
            return written
        own, other = str(shown[0]), others.pop()
        return renamed(Written(written, self.parse), {own: other, other: own})

    def _compared(self, answer: Sides, own: Fitted) -> Verdict:
        stated, givens = self.reference.sides, [*self.givens, *own.givens]
        result, written = (self._density(each, answer) for each in (stated, answer))
        is_density = self.question.items("term")[0].word in (*WITH_DENSITY, "pi", "f")
        if stated.kind == "propto" or (answer.kind == "propto" and (is_density or stated.kind == "sim")):
            name = rf"\mathrm{{reference}}({self._variable(answer)})"
            return self._check(name, r"\propto", written, [*givens, f"{name} := {result}"])
        if stated.kind in ("iff", "implies"):
            return self._check(result, r"\iff", written, givens)
        sign = r"\approx" if "approx" in (stated.kind, answer.kind) else "="
        verdict = self._check(result, sign, written, givens)
        for layout, more in self._layouts(result, written) if verdict.slip == "shape" and not verdict else ():
            other = self._check(layout, sign, written, [*givens, *more])
            if other or other.counterexample:
                return other
        return verdict

    def _check(self, result: str, sign: str, written: str, givens: Sequence[str]) -> Verdict:
        """A hint is kept only if it mends the answer, and is then given with the question on its left."""
        verdict = check(f"{result} {sign} {written}", givens, budget=self.budget)
        if not verdict and self.rtol is not None and sign in ("=", r"\approx"):
            gap, size = rf"\left| {written} - \left( {result} \right) \right|", rf"\left| {result} \right|"
            near = check(rf"{gap} \le {self.rtol:.30f} {size}", givens, budget=self.budget)
            verdict = near or verdict
        start = " ".join(f"{result} {sign} ".split())
        if verdict.hint and not verdict.hint.startswith(start):
            return replace(verdict, hint=None, slip="shape" if verdict.slip == "shape" else None)
        return replace(verdict, hint=verdict.hint and verdict.hint.removeprefix(start).strip())

    def _variable(self, answer: Sides) -> str:
        """What a density is a function of."""
        for sides in (self.reference.sides, answer):
            if sides.question:
                node = self.parse(sides.question)
                if variable := argument(node) or (sides.kind == "sim" and node):
                    return sides.question[variable.start : variable.end]
        return r"\xi"

    def _density(self, sides: Sides, answer: Sides) -> str:
        """Beta(a, b) as Beta(q | a, b)."""
        head, *rest = self.parse(sides.result).items("term")
        name = stem(head)
        if name is None or len(rest) != 1 or rest[0].kind != "brackets":
            return sides.result
        (inside,) = rest[0].parts
        is_family = name.letter in ("Gamma", "N") and inside.kind == "list"
        is_word = name.is_word or name.letter.startswith("cal ") or is_family
        is_named = name.is_capital and is_word and head.word not in EXPECTATIONS
        has_bar = inside.kind == "condition" or any(part.text == ";" for part in inside.items("list"))
        if has_bar or not (is_named or "sim" in (sides.kind, self.reference.sides.kind)):
            return sides.result
        heads = (call_parts(left) for left, _ in facts_of(self.givens, self.parse).definitions)
        if any(
            parts and stem(parts[0]) == name and parts[1] and parts[1].base.parts[0].kind != "condition"
            for parts in heads
        ):
            return sides.result  # a function of the author's own
        return rf"{sides.result[: inside.start]}{self._variable(answer)} \mid {sides.result[inside.start :]}"

    def _layouts(self, result: str, written: str) -> Iterator[tuple[str, list[str]]]:
        """The result in other shapes: one entry of it, all its rows at once, or a gradient as a row."""
        line, whole = self.reference.line, rf"\left( {result} \right)"
        if line is not None and line.claim.is_Relational:
            indices, used = free_indices(line), letters(self.parse(written))
            hidden = [each for each in indices if str(each) not in letters(self.question)]
            shown = [each for each in indices if each not in hidden]
            ranging = (each for each in line.givens if hidden and is_index(each.name, line.givens))
            axes = {str(each.name) for each in ranging if each.domain == line.givens.domain(hidden[0])}
            if hidden and len(entry := sorted(axes & used)[: len(hidden)]) == len(hidden):
                yield f"{whole}_{{{''.join(entry)}}}", []
            if len(shown) == 1 and len(hidden) < 2 and str(shown[0]) not in used:
                name = r"\Xi" if hidden else r"\boldsymbol{\xi}"
                row = rf"\boldsymbol{{\xi}}_{shown[0]}" if hidden else rf"\xi_{shown[0]}"
                yield name, [f"{row} := {result}", rf"{name} \in {matrices([*shown, *hidden], line.givens)}"]
        if letters(self.question) & {r"\nabla", r"\partial"}:
            yield rf"{whole}^\top", []
