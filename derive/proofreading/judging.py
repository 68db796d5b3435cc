"""Judging a chain. An alarm needs more than a counterexample, since notes leave much unsaid."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import sympy

from derive.algebra.operators import Iff, Near, Unsupported
from derive.checking import readings, slips
from derive.checking.budget import Budget, OutOfTime
from derive.checking.claims import SECONDS, guarded
from derive.checking.slips.edits import Written
from derive.proofreading import excuses
from derive.proofreading.forms import (
    has_densities,
    is_computation,
    is_derivative,
    is_update,
    spelt,
    stray_index,
    subjects,
)
from derive.proofreading.knowledge import Fact, Mention, Setting, narrowed
from derive.proofreading.tasks import Link, Task
from derive.reading.claims import Goal, Source, Statement, Step, split
from derive.reading.errors import ShapeMismatch, Unreadable
from derive.reading.symbols.choices import Choices
from derive.reading.symbols.facts import PROBABILITIES, pieces
from derive.reading.symbols.names import letters, stem
from derive.reading.syntax import Node, parse
from derive.verify import Verdict

_NO_CLAIM = Verdict("unchecked", "no claim")
# A link is looked at in several settings, each time as a claim of its own, and then searched for its slip.
SECONDS_FOR_A_LINK = 3 * SECONDS
SHARE_FOR_A_FIRST_LOOK, SHARE_FOR_A_SECOND_LOOK, SHARE_FOR_THE_SLIP = 1 / 3, 1 / 10, 1 / 2
MOST_LEFT_OUT = 6
_ADVICE = "declare it with `derive: given`"


@dataclass(frozen=True)
class Judgement:
    mention: Mention
    verdict: Verdict
    uses: tuple[Mention, ...] = ()


def judge(task: Task) -> list[Judgement]:
    found, sound = [], None  # the last side before a link that failed
    for link in task.links:
        trial = _Trial(task, link, sound)
        verdict = guarded(trial.verdict, SECONDS_FOR_A_LINK)
        is_silent = (
            verdict is _NO_CLAIM
            or (
                link.role in ("assumption", "restated")
                and verdict.status == "unchecked"
                and not link.is_concluded
            )
            or (link.role == "assumption" and verdict.status != "refuted")
        )
        found += [
            Judgement(
                link.mention,
                verdict,
                tuple(fact.mention for fact in trial.uses if verdict.status != "unchecked"),
            )
        ] * (not is_silent)
        sound = (sound or link.left) if trial.has_failed or (sound and not trial.has_recovered) else None
    return found


@lru_cache(maxsize=1000)
def is_determined(side: Node, sources: tuple[Source, ...]) -> bool:
    """Whether the givens leave a side only one value."""

    def work(budget: Budget, found: list[Verdict]) -> Verdict:
        goal = Statement(
            Step(side, Node("mark", "="), Node("number", "0"), side), sources, is_prose=True
        ).read(Choices())
        return Verdict(
            "tested" if excuses.is_constant(goal.relation.lhs, goal) and not goal.unknowns else "unchecked"
        )

    return bool(guarded(work, SECONDS))


@lru_cache(maxsize=1000)
def is_usable(source: Source) -> bool:
    """Whether a condition says something that the checker understands."""

    def work(budget: Budget, found: list[Verdict]) -> Verdict:
        zero = Node("number", "0")
        goal = Statement(Step(zero, Node("mark", "="), zero, zero), [source], is_prose=True).read(Choices())
        return Verdict("unchecked" if goal.doubts else "tested")

    return bool(guarded(work, SECONDS))


@dataclass
class _Attempt:
    setting: Setting
    statement: Statement
    outcome: readings.Outcome


class _Trial:
    def __init__(self, task: Task, link: Link, sound: str | None) -> None:
        self.task, self.link, self.sound = task, link, sound
        self.uses: tuple[Fact, ...] = ()
        self.has_failed = self.has_recovered = False

    def parse(self, text: str) -> Node:
        return parse(text, self.task.words)

    def statement(self, link: Link, setting: Setting) -> Statement:
        steps, _ = split(self.parse(link.text))
        if len(steps) != 1:
            raise Unreadable("it cannot be read as one step")
        step = steps[0] if steps[0].is_logic else replace(steps[0], first=self.parse(self.task.first))
        return Statement(step, [fact.source for fact in setting], is_prose=True, rounded=self.task.rounded)

    def _without_unknown(self, setting: Setting) -> Setting:
        """What an equation is solved for is free in it, whatever it stood for before."""
        conclusion = self.parse(self.link.text).items("logic")[-1]
        if self.parse(self.link.text).kind != "logic":
            return setting
        unknown = (
            subjects(conclusion.parts[0])
            if conclusion.kind == "relation" and stem(conclusion.parts[0])
            else frozenset()
        )
        return tuple(
            fact
            for fact in setting
            if fact.kind != "constraint"
            and (fact.about != unknown or fact.kind == "condition" or "arg" in fact.mention.text)
        )

    def attempts(self, link: Link, budget: Budget) -> Iterator[_Attempt]:
        made: list[_Attempt] = []
        about = spelt(self.parse(link.text)) | (
            spelt(self.parse(self.task.first)) if "propto" in link.sign else frozenset()
        )
        settings = list(
            dict.fromkeys(narrowed(self._without_unknown(each), about) for each in self.task.settings)
        )
        for setting in settings:
            is_excuse = any(fact.kind == "constraint" for fact in setting)
            if is_excuse and not any(each.outcome.verdict.status == "refuted" for each in made):
                continue
            # Leaving out what was not used changes nothing.
            sources = {fact.source for fact in setting}
            left_out = ({fact for fact in each.setting if fact.source not in sources} for each in made)
            if any(
                sources <= {fact.source for fact in each.setting}
                and not any(fact in _used(each) or has_densities(fact.source[1]) for fact in gone)
                for each, gone in zip(made, left_out, strict=True)
            ):
                continue
            statement = self.statement(link, setting)
            made.append(_Attempt(setting, statement, _look(statement, budget, is_second=bool(made))))
            yield made[-1]
            if len(made) == 1 and made[0].outcome.verdict.status == "refuted":
                # A letter may have been defined for another purpose, such as a model of the data or a solution.
                definitions = [
                    fact for fact in _used(made[0]) if fact.kind == "definition" and not fact.is_pinned
                ]
                settings += [
                    tuple(fact for fact in setting if fact is not each)
                    for each in definitions[-MOST_LEFT_OUT:]
                ]

    def verdict(self, budget: Budget, found: list[Verdict]) -> Verdict:
        if self.link.role == "assumption":
            return self._well_formed()
        failed: list[_Attempt] = []
        for attempt in self.attempts(self.link, budget):
            if attempt.outcome.verdict:
                return self._passed(attempt, bool(failed))
            failed.append(attempt)
        refuted = [each for each in failed if each.outcome.verdict.status == "refuted"]
        self.has_failed = bool(refuted)
        if not refuted:
            return self._or_wrong_index(failed, budget)
        if self.link.may_drop_constants and self._holds_up_to_a_constant(refuted[0].setting, budget):
            self.has_failed = False
            return Verdict("unchecked", r"it holds only up to a constant: write + \text{const} or \propto")
        for attempt in self.attempts(replace(self.link, left=self.sound), budget) if self.sound else ():
            if verdict := attempt.outcome.verdict:
                self.has_failed, self.has_recovered = False, True
                return replace(
                    self._passed(attempt, False),
                    reason=f"against the last sound expression, {verdict.reason}",
                )
        if refuted[0].outcome.verdict.slip != "shape" and excuses.find_piece(_goal(refuted[0])):
            return Verdict("unchecked", "it holds only on one side of a kink: say which with `derive: given`")
        # If the definitions in force cannot tell, leaving some of them out proves nothing.
        refuted = [each for each in refuted if each is failed[0] or not _is_thinner(each, failed[0])]
        if any(
            each.outcome.verdict.slip != "shape"
            and not _is_thinner(each, failed[0])
            and not _has_values(each)
            and not _is_unusable(each)
            for each in failed
        ):
            refuted = [
                each for each in refuted if each.outcome.verdict.slip != "shape" or not _has_values(each)
            ]
        verdicts = []
        for attempt in refuted[:2]:
            self.uses = _used(attempt)
            verdicts.append(self._alarm(attempt, budget, found))
            if verdicts[-1].status == "refuted":
                return verdicts[-1]
        self.uses = ()
        unchecked = [each.outcome.verdict for each in failed if each.outcome.verdict.status == "unchecked"]
        return _with_advice(
            [
                *verdicts,
                *unchecked,
                Verdict("unchecked", "it disagrees with values that may belong to another case"),
            ][0]
        )

    def _holds_up_to_a_constant(self, setting: Setting, budget: Budget) -> bool:
        looser = (
            replace(self.link, right=self.link.right + r" + \text{const}"),
            replace(self.link, sign=r"\propto"),
        )
        return any(
            not _look(self.statement(each, setting), budget, is_second=True).has_failed for each in looser
        )

    def _or_wrong_index(self, failed: Sequence[_Attempt], budget: Budget) -> Verdict:
        """Independence would hide any wrong index, and is no excuse for one."""
        for attempt in failed:
            if (literal := attempt.outcome.literal) and literal.verdict.status == "refuted":
                verdict = slips.named(
                    literal.verdict,
                    attempt.statement,
                    {},
                    Written(self.link.text, self.parse),
                    budget,
                    "index",
                )
                if verdict.hint:
                    self.has_failed, self.uses = True, _used(attempt)
                    return verdict
                break
        return _with_advice(failed[0].outcome.verdict)

    def _passed(self, attempt: _Attempt, is_second_best: bool) -> Verdict:
        self.uses = _used(attempt) if is_second_best else ()
        return attempt.outcome.verdict

    # Whether a failure is an alarm

    def _alarm(self, attempt: _Attempt, budget: Budget, found: list[Verdict]) -> Verdict:
        link, verdict, statement = self.link, attempt.outcome.verdict, attempt.statement
        if verdict.slip == "shape":
            may_rename = (
                link.role != "step"
                and (mismatch := _mismatch(attempt)) is not None
                and mismatch.operation == "compare"
                and not (link.role == "restated" and link.is_concluded and link.is_fresh)
            )
            return (
                _NO_CLAIM
                if may_rename or _counts_dots(attempt)
                else self._with_slip(attempt, budget, found, is_sure=True)
            )
        goal = _goal(attempt)
        relation = goal.relation
        if isinstance(relation, Iff | sympy.Implies):
            sides = [excuses.quantities(side, goal) for side in relation.args]
            return self._if_named(attempt, goal, sides, budget, found)
        if not isinstance(relation, sympy.Eq | Near):
            if link.is_inline and link.role != "step":
                return _NO_CLAIM  # a condition
            is_numeric = not goal.givens.dependencies(relation) and link.role == "step"
            return (
                self._with_slip(attempt, budget, found, is_sure=True)
                if is_numeric
                else Verdict(
                    "unchecked",
                    "it does not hold for every value, and may be a condition: "
                    "if it is a claim, declare the domains with `derive: given`",
                )
            )
        is_constant = [excuses.is_constant(side, goal) for side in relation.args[:2]]
        if (
            is_constant[0]
            and is_derivative(statement.step.left)
            and verdict.counterexample
            and verdict.counterexample.left == "0"
        ):
            return Verdict(
                "unchecked", f"no formula says how the function depends on this variable: {_ADVICE}"
            )
        if all(is_constant) and statement.step.sign.text != "propto":
            is_repeated = any(
                fact.kind == "result" and fact.source[1].parts[0] == statement.step.left
                for fact in _used(attempt)
            )
            is_sure = (link.role == "step" and not is_repeated) or (
                link.role == "identity"
                and not link.is_doubtful
                and self._is_fresh(attempt)
                and is_computation(statement.step)
            )
            return (
                self._with_slip(attempt, budget, found, is_sure=True)
                if is_sure
                else Verdict(
                    "unchecked",
                    "it disagrees with values that were given before, and may belong to another case",
                )
            )
        if statement.step.right.text == "0" or statement.step.left.text == "0":
            return _NO_CLAIM  # an equation to be solved
        if (
            not letters(statement.step.right)
            or not letters(statement.step.left)
            or (is_constant[1] and not is_constant[0] and _has_values(attempt))
        ):
            return Verdict(
                "unchecked",
                "it holds only for some values, which the formulas do not give: declare them with `derive: given`",
            )
        return self._if_named(
            attempt, goal, [excuses.quantities(side, goal) for side in relation.args[:2]], budget, found
        )

    def _is_fresh(self, attempt: _Attempt) -> bool:
        return all(
            fact.section == self.task.section or fact.is_pinned or fact.kind == "condition"
            for fact in _used(attempt)
        )

    def _if_named(
        self, attempt: _Attempt, goal: Goal, sides: Sequence[set[str]], budget: Budget, found: list[Verdict]
    ) -> Verdict:
        """Between letters, a failure is an alarm if nothing unsaid could explain it, and a small edit does."""
        link, (left, right) = self.link, sides
        if link.role == "restated" and (not link.is_fresh or (link.is_doubtful and not link.is_concluded)):
            return _NO_CLAIM
        if new := sorted(right - left):
            return Verdict(
                "unchecked", f"no formula says how {new[0]} is related to the left side: {_ADVICE}"
            )
        if excuse := excuses.find(goal):
            # Two weights that are exchanged are right when they are equal, which excuses nothing.
            may_be_swap = left == right and " + " in excuse
            if may_be_swap and (verdict := self._with_slip(attempt, budget, found, False)).slip == "swap":
                return verdict
            return Verdict("unchecked", f"it holds if {excuse}, which no formula says: {_ADVICE}")
        is_sure = (
            link.role == "step"
            and left == right
            and self._is_fresh(attempt)
            and not attempt.statement.step.is_logic
        )
        verdict = self._with_slip(attempt, budget, found, is_sure)
        is_scaled = (
            link.role == "restated"
            and (link.is_doubtful or not link.is_concluded)
            and excuses.is_rescaled(goal)
        )
        is_equation = (
            link.role == "identity"
            and link.is_doubtful
            and not attempt.statement.step.is_logic
            and verdict.slip not in ("index", "bracket")
        )
        if is_sure or (
            verdict.hint
            and not is_scaled
            and not is_equation
            and not excuses.is_disjoint_union(attempt.statement.step, verdict)
        ):
            return verdict
        return Verdict(
            "unchecked",
            "it does not hold for every value, and may be an equation or a new definition: "
            f"if a relation between its letters is meant, {_ADVICE}",
        )

    def _with_slip(self, attempt: _Attempt, budget: Budget, found: list[Verdict], is_sure: bool) -> Verdict:
        found += [attempt.outcome.verdict] * is_sure
        written = Written(self.link.text, self.parse)
        verdict, taken = attempt.outcome.verdict, attempt.outcome.choices.taken
        depth: slips.Depth = "all" if self.link.role == "step" or is_sure else "plain"
        try:
            return budget.run(
                lambda: slips.named(verdict, attempt.statement, taken, written, budget, depth),
                SHARE_FOR_THE_SLIP,
            )
        except OutOfTime:
            return verdict

    # What is no claim

    def _well_formed(self) -> Verdict:
        """Shapes must fit in some way of taking the document, and an index on the left may not become another."""
        step = self.statement(self.link, ()).step
        if index := stray_index(step.left, step.right):
            return Verdict(
                "refuted",
                f"the left side has the index {index[0]}, and the right side has {index[1]} instead",
                slip="index",
            )
        mismatches = []
        for setting in (*self.task.settings, *[()] * is_update(step.left, step.right)):
            statement, choices = self.statement(self.link, setting), Choices()
            try:
                statement.read(choices)
            except ShapeMismatch as mismatch:
                mismatches.append(
                    _Attempt(
                        setting,
                        statement,
                        readings.Outcome(Verdict("refuted", str(mismatch), slip="shape"), choices),
                    )
                )
            except Unreadable:
                continue
            else:
                if setting or not mismatches:
                    return _NO_CLAIM
        mismatches = [each for each in mismatches if not _counts_dots(each)]
        self.uses = _used(mismatches[0]) if mismatches else ()
        return mismatches[0].outcome.verdict if mismatches else _NO_CLAIM


def _look(statement: Statement, budget: Budget, is_second: bool) -> readings.Outcome:
    try:
        share = SHARE_FOR_A_SECOND_LOOK if is_second else SHARE_FOR_A_FIRST_LOOK
        return budget.run(lambda: readings.decide(statement, budget, is_brief=is_second), share)
    except OutOfTime:
        return readings.Outcome(Verdict("unchecked", "it was not decided within its budget"), Choices())


def _goal(attempt: _Attempt) -> Goal:
    return attempt.statement.read(Choices(attempt.outcome.choices.taken))


def _counts_dots(attempt: _Attempt) -> bool:
    """Whether two lengths differ, and one was read off a list with dots, where authors are loose."""
    is_listed = any(
        node.is_dots for fact in _used(attempt) if fact.kind != "condition" for node in fact.source[1].walk()
    )
    mismatch = _mismatch(attempt) if is_listed else None
    return mismatch is not None and "matrix" not in mismatch.forms and bool(mismatch.forms - {"scalar"})


def _mismatch(attempt: _Attempt) -> ShapeMismatch | None:
    try:
        _goal(attempt)
    except ShapeMismatch as mismatch:
        return mismatch
    except (Unreadable, Unsupported):
        pass
    return None


def _is_unusable(attempt: _Attempt) -> bool:
    """Whether the formula has no value in this setting."""
    try:
        _goal(attempt)
    except (ShapeMismatch, Unreadable, Unsupported):
        return True
    return False


def _has_values(attempt: _Attempt) -> bool:
    return any(fact.kind in ("value", "chance") for fact in attempt.setting)


def _is_thinner(attempt: _Attempt, fullest: _Attempt) -> bool:
    return not {fact.key for fact in _used(fullest) if fact.kind == "definition"} <= {
        fact.key for fact in attempt.setting
    }


def _used(attempt: _Attempt) -> tuple[Fact, ...]:
    """The definitions that were written out, and the other facts about the letters that then occur."""
    step, bodies = attempt.statement.step, attempt.outcome.choices.used
    reached = {stem(piece) for node in (step.left, step.right, *bodies) for piece in pieces(node)}

    def is_used(fact: Fact) -> bool:
        given = fact.source[1]
        if fact.kind in ("definition", "value", "result"):
            return any(node in bodies for node in given.walk())
        subject = given.parts[0] if fact.kind == "condition" and given.parts else given
        return any(
            stem(piece) in reached
            for piece in ([subject] if stem(subject) else pieces(subject))
            if piece.word not in (*PROBABILITIES, "p")
        )

    return tuple(filter(is_used, attempt.setting))


def _with_advice(verdict: Verdict) -> Verdict:
    return (
        replace(verdict, reason=f"{verdict.reason}: define it with `derive: given`")
        if verdict.reason.endswith("has no definition")
        else verdict
    )
