"""The ways in which a link might be meant: each reading of it, with each set of definitions or an earlier equation."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import combinations, islice

from derive.proofreading.context import Fact, Task
from derive.proofreading.judge import declarations, equations
from derive.proofreading.judge.comparison import Comparison
from derive.proofreading.judge.rewriting import Rewriter, Rule, TooLarge, contexts
from derive.proofreading.terms import (
    Choice,
    Habits,
    Reading,
    Side,
    Term,
    is_name,
    objective,
    reading_of,
)
from derive.proofreading.terms.term import BINDERS, ZERO, add, substituted
from derive.proofreading.worlds import Budget, Declared, plain

MOST_CHOICES, MOST_PAIRS = 10, 10
_VANISHING = ("derivative", "integral", "moment", "probability", "extreme")
_CONSTANT = re.compile(r"(?i:const.*|cste?|cst)|[cCK]'*")


@lru_cache(maxsize=2000)
def _occurrences(term: Term) -> Counter[str]:
    """In a limit, a derivative or a law a letter may vanish by itself, and so counts twice."""
    found = Counter([plain(term.text).lower()] * (term.kind == "symbol"))
    for place, part in enumerate(term.parts):
        may_vanish = term.kind in _VANISHING or (term.kind in BINDERS and place != 1)
        found.update({name: count * (1 + may_vanish) for name, count in _occurrences(part).items()})
    return found


def _is_remainder(term: Term) -> bool:
    """O(ε²), or "const", which is not the same thing each time that it is written."""
    if term.kind in ("call", "multiply") and term.parts[0].name in ("O", "o", "cal O", "O_p", "o_p"):
        return len(term.parts) == 2
    return term.kind == "symbol" and len(term.text) > 2 and bool(_CONSTANT.fullmatch(term.text))


@lru_cache(maxsize=2000)
def without_remainders(term: Term) -> Term:
    parts = [each for each in term.parts if term.kind != "add" or not _is_remainder(each)]
    return (
        term.with_parts(map(without_remainders, parts))
        if term.kind != "add"
        else add([*map(without_remainders, parts)])
    )


def _with_labels_apart(sides: tuple[Term, Term], variables: list[Term]) -> tuple[Term, Term]:
    """μ₀ stays still while μ varies."""
    names = {each.name for each in variables} - {each.name for each in variables if each.parts}
    members = (each for side in sides for each in side.walk() if each.kind == "index" and each.name in names)
    apart = {
        each: each.with_part(0, Term("symbol", f"{each.name}_"))
        for each in members
        if each.letters <= sides[0].letters | sides[1].letters
    }
    return substituted(sides[0], apart), substituted(sides[1], apart)


@dataclass
class Trial:
    sides: tuple[Term, Term]  # as they are written
    readings: tuple[Reading, Reading]
    rewrite: Rewriter
    comparison: Comparison
    premise: Rule | None = None  # an equation that it is to follow from
    names: dict[Term, Term] = field(default_factory=dict)  # that stand for the premise's unknowns
    is_converse: bool = False
    variables: list[Term] = field(default_factory=list)  # of a density that is known up to a constant

    def __post_init__(self) -> None:
        self.rules = [*self.rewrite.used, *filter(None, [self.premise])]

    def expanded(self, side: Term) -> Term:
        term = without_remainders(self.rewrite(equations.renamed(side, self.names)))
        return _with_labels_apart((term, term), self.variables)[0] if self.comparison.varying else term

    @property
    def guess(self) -> str:
        return min((each.guess for each in self.readings[0].flipped if each.guess), default="")

    @property
    def supposing(self) -> str:
        """Of a trial that holds, or nearly."""
        comparison = self.comparison
        result = comparison.result if comparison.result.state != "fails" else comparison.excuse
        return self.guess or (result.supposing if result else "")

    @property
    def uses(self) -> list[int]:
        return sorted({each.place for each in self.rules if each.place >= 0}, reverse=True)

    @cached_property
    def lone_letters(self) -> int:
        """A letter that occurs once in the whole step cannot cancel, so the step fails without being tried."""
        sides = self.comparison.left, self.comparison.right
        if self.premise or self.comparison.sign != "=" or ZERO in sides:
            return 0
        names = [{plain(each).lower() for each in side.letters} for side in sides]
        counts = _occurrences(sides[0]) + _occurrences(sides[1]) if names[0] != names[1] else Counter()
        return sum(counts[each] == 1 for each in names[0] ^ names[1])

    @property
    def has_remainder(self) -> bool:
        return any(_is_remainder(each) for side in self.sides for each in self.rewrite(side).walk())

    @property
    def fails(self) -> bool:
        return self.comparison.result.state == "fails"

    @property
    def is_near(self) -> bool:
        return all("near" in each.fact.marks for each in self.rules)


@dataclass
class Trials:
    task: Task

    def __post_init__(self) -> None:
        self._read: dict[tuple[str, frozenset[Choice]], tuple[Term, Reading]] = {}
        self._rules: dict[frozenset[Choice], list[Rule]] = {}

    @cached_property
    def habits(self) -> Habits:
        task = self.task
        defined = {each.left.node.word for each in task.facts if each.kind == "definition" and each.left.node}
        said = task.said | (defined | task.functions) & {"B", "Gamma", "Phi", "sigma"}
        return Habits.of([each.node for each in task.sides if each.node], task.functions, said)

    @cached_property
    def declared(self) -> Declared:
        return declarations.declared(self.task.facts, lambda side: self.read(side)[0])

    def read(
        self, side: Side, flipped: frozenset[Choice] = frozenset(), fact: Fact | None = None
    ) -> tuple[Term, Reading]:
        if (
            (first := self._read.get((side.text, frozenset())))
            and flipped.isdisjoint(first[1].offered)
            and fact
        ):
            return first
        if (key := (side.text, flipped)) not in self._read:
            assert side.node is not None
            habits = self.habits
            if fact and fact.left.node and fact.right.node:
                habits = Habits.of([fact.left.node, fact.right.node], self.task.functions, habits.said)
            reading = reading_of(habits, flipped)
            self._read[key] = reading.term(side.node), reading
        return self._read[key]

    def rules(self, flipped: frozenset[Choice]) -> list[Rule]:
        if flipped not in self._rules:
            facts = ((place, each) for place, each in enumerate(self.task.facts) if each.sign == "=")
            self._rules[flipped] = [self._rule(each, place, flipped) for place, each in facts]
        return self._rules[flipped]

    def _rule(self, fact: Fact, place: int, flipped: frozenset[Choice]) -> Rule:
        left, right = (self.read(each, flipped, fact)[0] for each in (fact.left, fact.right))
        if left is not objective(left) and is_name(objective(left)):
            left, right = objective(left), objective(right)
        return Rule(left, right, fact, place)

    def of(self, left: Side, right: Side, sign: str, budget: Budget, is_opening: bool) -> Iterator[Trial]:
        seen: set[tuple[object, ...]] = set()
        offered: dict[Choice, None] = {}
        for flipped in self._readings(offered):
            (first, one), (second, other) = self.read(left, flipped), self.read(right, flipped)
            offered |= one.offered | other.offered
            budget.spend(first.size + second.size)
            rules = [each for each in self.rules(flipped) if not each.fact.marks & {"previous", "earlier"}]
            rules = [each for each in rules if not (each.left.kind == "derivative" and each.right is ZERO)]
            if "proof" in self.task.cues:  # what is being proved may be restated, and not used
                rules = [
                    each
                    for each in rules
                    if "result" not in each.fact.marks or (is_opening and each.left is first)
                ]
            rules += declarations.conventions(first, second, rules)
            try:
                for context in contexts(rules if len(flipped) < 2 else [], first, second, bool(flipped)):
                    rewrite = Rewriter(context)
                    sides = rewrite(first), rewrite(second)
                    if sides not in seen:
                        seen.add(sides)
                        budget.spend(sides[0].size + sides[1].size)
                        for rule in rewrite.used if not flipped else ():
                            offered |= self.read(rule.fact.right)[1].offered if rule.place >= 0 else {}
                        for comparison in self._comparisons(sides, sign, budget):
                            yield Trial(
                                (first, second),
                                (one, other),
                                rewrite,
                                comparison,
                                variables=self._variables(),
                            )
                if sign == "=" and len(flipped) < 2:
                    yield from self._following((first, second), (one, other), rules, budget, is_opening, seen)
            except TooLarge:
                continue

    def _readings(self, offered: dict[Choice, None]) -> Iterator[frozenset[Choice]]:
        yield frozenset()
        choices = sorted(offered, key=lambda each: bool(each.guess))[:MOST_CHOICES]
        yield from (frozenset((each,)) for each in choices)
        yield from map(
            frozenset,
            islice(
                combinations([each for each in offered if each.about not in ("base", "constant")], 2),
                MOST_PAIRS,
            ),
        )

    def _comparisons(self, sides: tuple[Term, Term], sign: str, budget: Budget) -> Iterator[Comparison]:
        if any(each.text == "±" for each in sides[0].walk()) and sides[1].kind == "matrix":  # an interval
            either = Term("constant", "±")
            ends = (substituted(sides[0], {either: Term("number", each)}) for each in ("-1", "1"))
            sides = Term("matrix", "2", ends), sides[1]
        last = [each.parts[-1] for each in sides if each.kind == "add"]
        has_constant = any(
            _CONSTANT.fullmatch(each.name)
            and (len(each.name) > 2 or each.letters.isdisjoint(sides[0].letters & sides[1].letters))
            for each in last
        )
        sides = without_remainders(sides[0]), without_remainders(sides[1])
        if sign != "propto":
            yield Comparison(*sides, sign, self.declared, self.task.said, budget)
        is_shifted = sign == "=" and (has_constant or "drops constants" in self.task.cues)
        if (sign == "propto" or is_shifted) and (variables := self._variables()):
            varying = frozenset(each.name for each in variables)
            sides = _with_labels_apart(sides, variables)
            for each in ["shifted"] if is_shifted else ["propto", *["shifted"] * self._is_logarithm]:
                yield Comparison(*sides, each, self.declared, self.task.said, budget, varying)

    @cached_property
    def _head(self) -> Term:
        return self.read(self.task.sides[0])[0] if self.task.sides[0].node else ZERO

    @property
    def _is_logarithm(self) -> bool:
        return any(each.text in ("log", "ell") for each in self._head.walk())

    def _variables(self) -> list[Term]:
        """The variables of the density or the function that the chain is about."""
        head = next((each for each in self._head.walk() if each.kind in ("probability", "call")), None)
        if head is None:
            return []
        own = (
            head.parts[:1]
            if head.kind == "probability"
            else head.parts[1 : 2 + len(re.match(",*", head.text or ",,,,")[0])]
        )  # type: ignore[index]
        return [each for part in own for each in part.walk() if each.kind in ("symbol", "index")]

    def _following(
        self,
        sides: tuple[Term, Term],
        readings: tuple[Reading, Reading],
        rules: list[Rule],
        budget: Budget,
        is_opening: bool,
        seen: set[tuple[object, ...]],
    ) -> Iterator[Trial]:
        for premise in self._premises(sides, readings[0].flipped, is_opening):
            others = [
                each
                for each in rules
                if each.fact.kind == "definition"
                and each.left is not premise.left
                and each.left is not sides[0]
            ]
            for context in ([], others) if others and not readings[0].flipped else ([],):
                rewrite = Rewriter(context)
                given = rewrite(premise.left), rewrite(premise.right)
                names = equations.as_unknowns(sides, given[0].letters | given[1].letters)
                own = rewrite(equations.renamed(sides[0], names)), rewrite(equations.renamed(sides[1], names))
                if (own, given) in seen or {each.spelling for each in own} == {
                    each.spelling for each in given
                }:
                    continue
                seen.add((own, given))
                ours, theirs = equations.unknowns(own), equations.unknowns(given)
                is_alike = all(each in theirs for each in ours) and is_opening
                if not is_alike and not (
                    "given" in premise.fact.marks or all(each in ours for each in theirs)
                ):
                    continue
                for is_converse in (False, True)[: 1 + is_alike]:
                    solved, tested = (own, given) if is_converse else (given, own)
                    for unknown in [each for each in ours if each in theirs][
                        : 1 if is_converse and is_name(own[0]) else 2
                    ]:
                        settle = equations.solver(solved, unknown)
                        comparison = Comparison(
                            *tested, "=", self.declared, self.task.said, budget, premise=solved, settle=settle
                        )
                        if (
                            is_converse
                            and Comparison(*tested, "=", self.declared, self.task.said, budget).result.state
                            != "fails"
                        ):
                            break
                        yield Trial(sides, readings, rewrite, comparison, premise, names, is_converse)
                        if comparison.result.state != "undefined":
                            break

    def _premises(
        self, sides: tuple[Term, Term], flipped: frozenset[Choice], is_opening: bool
    ) -> Iterator[Rule]:
        is_optimum = (
            "optimum" in self.task.cues
            or ZERO in sides
            or sides[0].name.startswith("hat ")
            or "^*" in sides[0].name
        )
        for rule in self.rules(flipped):
            marks = rule.fact.marks
            if "result" in marks and "proof" in self.task.cues:
                continue
            is_recent = bool(marks & {"previous", "earlier", "cited"})
            if (
                is_recent
                and is_opening
                and is_optimum
                and rule.left.kind == "derivative"
                and rule.right is not ZERO
            ):
                yield Rule(rule.right, ZERO, rule.fact, rule.place)
            elif (
                is_recent
                and is_opening
                and "optimum" in self.task.cues
                and rule.left.kind in ("call", "apply", "symbol")
                and is_name(sides[0])
            ):
                for unknown in equations.as_unknowns(sides, rule.right.letters).values() or [sides[0]] * (
                    sides[0].text in rule.right.letters
                ):
                    yield Rule(
                        Term("derivative", "", (unknown, rule.right, unknown)), ZERO, rule.fact, rule.place
                    )
            if (is_recent and is_opening and rule.left is not sides[0]) or (
                rule.fact.kind == "equation" and ("given" in marks or is_recent)
            ):
                yield rule
