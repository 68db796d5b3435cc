"""A task's sides and facts as terms, under each reading that is asked for."""

from __future__ import annotations

from functools import cached_property

from derive.proofreading.context import Fact, Task
from derive.proofreading.judge import declarations
from derive.proofreading.judge.rewriting import Rule
from derive.proofreading.terms import Choice, Habits, Reading, Side, Term, is_name, objective, reading_of
from derive.proofreading.terms.term import ZERO
from derive.proofreading.worlds import Declared

Flipped = frozenset[Choice]
FIRST: Flipped = frozenset()
_KNOWN_LETTERS = {"B", "Gamma", "Phi", "sigma"}  # known functions, unless the document defines them


class Meanings:
    def __init__(self, task: Task) -> None:
        self.task = task
        self._read: dict[tuple[str, Flipped], tuple[Term, Reading]] = {}
        self._rules: dict[Flipped, list[Rule]] = {}

    @cached_property
    def habits(self) -> Habits:
        task = self.task
        defined = {each.left.node.word for each in task.facts if each.kind == "definition" and each.left.node}
        said = task.said | (defined | task.functions) & _KNOWN_LETTERS
        return Habits.of([each.node for each in task.sides if each.node], task.functions, said)

    @cached_property
    def declared(self) -> Declared:
        return declarations.declared(self.task, self.term)

    @cached_property
    def head(self) -> Term:
        """What the chain is about."""
        return self.term(self.task.sides[0]) if self.task.sides[0].node else ZERO

    def term(self, side: Side) -> Term:
        return self.read(side)[0]

    def read(self, side: Side, flipped: Flipped = FIRST, fact: Fact | None = None) -> tuple[Term, Reading]:
        first = self._read.get((side.text, FIRST))
        if fact and first and flipped.isdisjoint(first[1].offered):
            return first
        if (key := (side.text, flipped)) not in self._read:
            assert side.node is not None
            habits = self.habits
            if fact and fact.left.node and fact.right.node:
                habits = Habits.of([fact.left.node, fact.right.node], self.task.functions, habits.said)
            reading = reading_of(habits, flipped)
            self._read[key] = reading.term(side.node), reading
        return self._read[key]

    def rules(self, flipped: Flipped = FIRST) -> list[Rule]:
        if flipped not in self._rules:
            facts = ((place, each) for place, each in enumerate(self.task.facts) if each.sign == "=")
            self._rules[flipped] = [self._rule(each, place, flipped) for place, each in facts]
        return self._rules[flipped]

    def _rule(self, fact: Fact, place: int, flipped: Flipped) -> Rule:
        left, right = (self.read(each, flipped, fact)[0] for each in (fact.left, fact.right))
        if left is not objective(left) and is_name(objective(left)):
            left, right = objective(left), objective(right)
        return Rule(left, right, fact, place)
