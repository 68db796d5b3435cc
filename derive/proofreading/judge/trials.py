"""The trials of a link, the likeliest first: with no context, with definitions, and from an earlier equation."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations, islice

from derive.proofreading.context import Link
from derive.proofreading.judge import constants, declarations, equations
from derive.proofreading.judge.comparison import Comparison
from derive.proofreading.judge.meanings import FIRST, Flipped, Meanings
from derive.proofreading.judge.rewriting import Rewriter, Rule, TooLarge, contexts
from derive.proofreading.judge.trial import Trial
from derive.proofreading.terms import Choice, Reading, Side, Term, is_name
from derive.proofreading.terms.term import EITHER_SIGN, ONE, ZERO, negate, substituted
from derive.proofreading.worlds import Budget

MOST_CHOICES, MOST_PAIRS = 10, 10
Pair = tuple[Term, Term]


@dataclass
class Trials:
    meanings: Meanings
    left: Side
    right: Side
    link: Link
    budget: Budget
    is_repeated: bool = False
    _seen: set[object] = field(default_factory=set)
    _offered: dict[Choice, None] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Trial]:
        for flipped in self._readings():
            (left, one), (right, other) = (
                self.meanings.read(each, flipped) for each in (self.left, self.right)
            )
            self._offered |= one.offered | other.offered
            self.budget.spend(left.size + right.size)
            rules = self._rules(left, right, flipped) if len(flipped) < 2 else []
            moving = self._moving(left, rules)
            with suppress(TooLarge):
                for context in contexts(rules, left, right, bool(flipped)):
                    if set(context) >= moving:
                        yield from self._rewritten((left, right), (one, other), Rewriter(context))
                for premise in self._premises((left, right), flipped):
                    yield from self._following((left, right), (one, other), premise, rules)

    def _readings(self) -> Iterator[Flipped]:
        """The choices are known only once the first reading has been tried."""
        yield FIRST
        choices = sorted(self._offered, key=lambda each: bool(each.guess))[:MOST_CHOICES]
        yield from (frozenset((each,)) for each in choices)
        usual = [each for each in self._offered if each.about not in ("base", "constant")]
        yield from map(frozenset, islice(combinations(usual, 2), MOST_PAIRS))

    def _rules(self, left: Term, right: Term, flipped: Flipped) -> list[Rule]:
        def is_usable(rule: Rule) -> bool:
            if rule.fact.marks & {"previous", "earlier"} or (
                rule.left.kind == "derivative" and rule.right is ZERO
            ):
                return False
            return not self._is_being_proved(rule) or (self.link.is_opening and rule.left is left)

        rules = list(filter(is_usable, self.meanings.rules(flipped)))
        rules = declarations.conventions(left, right, rules) + rules
        repeated = [each for each in rules if self._repeats(each, left, right)]
        self.is_repeated |= bool(repeated)
        return [each for each in rules if each not in repeated]

    def _repeats(self, rule: Rule, left: Term, right: Term) -> bool:
        """To say a thing twice, if in other letters, does not confirm it."""
        if not self.link.is_opening or (self.link.role == "claim" and "given" in rule.fact.marks):
            return False
        is_renamed = left.size == rule.left.size and rule.applied(left, frozenset()) is right
        is_retyped = (rule.fact.left.node, rule.fact.right.node) == (self.left.node, self.right.node)
        return (
            is_renamed
            or is_retyped
            or {rule.left.spelling, rule.right.spelling} == {left.spelling, right.spelling}
        )

    def _is_being_proved(self, rule: Rule) -> bool:
        return "result" in rule.fact.marks and "proof" in self.meanings.task.cues

    def _comparison(self, sides: Pair, sign: str) -> Comparison:
        return Comparison(*sides, sign, self.meanings.declared, self.meanings.task.said, self.budget)

    def _is_new(self, key: object) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def _rewritten(
        self, written: Pair, readings: tuple[Reading, Reading], rewrite: Rewriter
    ) -> Iterator[Trial]:
        left, right = map(rewrite, written)
        if not self._is_new((left, right)):
            return
        self.budget.spend(left.size + right.size)
        for rule in (each for each in rewrite.used if each.place >= 0 and not readings[0].flipped):
            self._offered |= self.meanings.read(rule.fact.right)[1].offered
        if (
            EITHER_SIGN in left.walk()
            and right.kind == "add"
            and len(right.parts) == 2
            and not right.letters
            and EITHER_SIGN not in right.walk()
        ):
            right = Term("matrix", "2", (right.parts[0], negate(right.parts[1])))  # from 8 to 12
        if EITHER_SIGN in left.walk() and right.kind == "matrix":  # an interval
            left = Term(
                "matrix", "2", (substituted(left, {EITHER_SIGN: each}) for each in (negate(ONE), ONE))
            )
        sides = constants.without_remainders(left), constants.without_remainders(right)
        if self.link.sign != "propto":
            yield Trial(written, readings, rewrite, self._comparison(sides, self.link.sign))
        variables = constants.variables_of(self.meanings.head)
        for sign in self._loose_signs(left, right) if variables else ():
            first, second = (constants.with_labels_apart(each, variables) for each in sides)
            comparison = self._comparison((first, second), sign)
            comparison.varying = frozenset(each.name for each in variables)
            yield Trial(written, readings, rewrite, comparison, variables=variables)

    def _moving(self, left: Term, rules: list[Rule]) -> set[Rule]:
        """The rules that must be used: after y = x², the y of d(xy)/dx is no constant."""
        if left.kind != "derivative" or any(each in self.left.text for each in (r"\partial", r"\nabla", "∂")):
            return set()
        variable, body, _ = left.parts
        nearest = {each.left: each for each in reversed(rules) if "near" in each.fact.marks}.values()
        letters = (each for each in nearest if each.left.kind == "symbol" and each.left in body.inner)
        return {each for each in letters if variable in each.right.inner and variable in body.inner}

    def _loose_signs(self, left: Term, right: Term) -> list[str]:
        if self.link.sign == "propto":  # between logarithms, it is written for a constant that is added
            is_logarithm = any(each.text in ("log", "ell") for each in self.meanings.head.walk())
            return ["propto", *["shifted"] * is_logarithm]
        has_constant = constants.ends_in_constant(left, right) or "drops constants" in self.meanings.task.cues
        return ["shifted"] * (self.link.sign == "=" and has_constant)

    def _premises(self, sides: Pair, flipped: Flipped) -> Iterator[Rule]:
        explains = self.link.role == "definition" and "explains" in self.meanings.task.cues
        may_follow = self.link.sign == "=" and len(flipped) < 2 and not explains
        for rule in self.meanings.rules(flipped) if may_follow else ():
            is_recent = not rule.fact.marks.isdisjoint(("previous", "earlier", "cited"))
            is_stated = rule.fact.kind == "equation" and (is_recent or "given" in rule.fact.marks)
            if self._is_being_proved(rule) or (rule.left.name and "derivative" in sides[0].kinds):
                continue
            if is_recent and self.link.is_opening:
                yield from (Rule(each, ZERO, rule.fact, rule.place) for each in self._slopes(rule, sides))
            if is_stated or (is_recent and self.link.is_opening and rule.left is not sides[0]):
                yield rule

    def _slopes(self, rule: Rule, sides: Pair) -> list[Term]:
        """The derivatives that are 0, if the link gives an optimum of what the rule defines."""
        left, is_said = sides[0], "optimum" in self.meanings.task.cues
        if rule.left.kind == "derivative":
            is_optimum = is_said or ZERO in sides or left.name.startswith("hat ") or "^*" in left.name
            return [rule.right] * (is_optimum and rule.right is not ZERO)
        if not (is_said and is_name(left) and rule.left.kind in ("call", "apply", "symbol")):
            return []
        unknowns = [*equations.as_unknowns(sides, rule.right.letters).values()]
        unknowns = unknowns or [left] * (left.text in rule.right.letters)
        return [Term("derivative", "", (each, rule.right, each)) for each in unknowns]

    def _following(
        self, written: Pair, readings: tuple[Reading, Reading], premise: Rule, rules: list[Rule]
    ) -> Iterator[Trial]:
        definitions = [each for each in rules if each.fact.kind == "definition"]
        others = [each for each in definitions if each.left not in (premise.left, written[0])]
        for context in ([], others) if others and not readings[0].flipped else ([],):
            rewrite = Rewriter(context)
            given = rewrite(premise.left), rewrite(premise.right)
            names = equations.as_unknowns(written, given[0].letters | given[1].letters)
            left, right = (rewrite(equations.renamed(each, names)) for each in written)
            if self._is_new((left, right, given)) and {left.spelling, right.spelling} != {
                each.spelling for each in given
            }:
                for comparison, is_converse in self._solved(
                    (left, right), given, "given" in premise.fact.marks
                ):
                    yield Trial(written, readings, rewrite, comparison, premise, names, is_converse)

    def _solved(self, own: Pair, given: Pair, is_told: bool) -> Iterator[tuple[Comparison, bool]]:
        """Where the premise is solved; and conversely, since the link may pick another root than we do."""
        ours, theirs = equations.unknowns(own), equations.unknowns(given)
        shared = [each for each in ours if each in theirs]
        is_alike = shared == ours and self.link.is_opening
        if not (is_alike or is_told or len(shared) == len(theirs)):
            return
        for is_converse in (False, True)[: 1 + is_alike]:
            solved, tested = (own, given) if is_converse else (given, own)
            if is_converse and self._comparison(tested, "=").result.state != "fails":
                return  # anything solves an identity
            for unknown in shared[: 1 if is_converse and is_name(own[0]) else 2]:
                comparison = self._comparison(tested, "=")
                comparison.premise, comparison.settle = solved, equations.solver(solved, unknown)
                yield comparison, is_converse
                if comparison.result.state != "undefined":
                    break
