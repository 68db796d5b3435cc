"""The role of a formula's first link, such as a step or a definition, in the light of what is known."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from derive.proofreading import cues, forms
from derive.proofreading.forms import spelt
from derive.proofreading.formulas import Parsed
from derive.proofreading.judging import is_determined
from derive.proofreading.knowledge import Fact, Knowledge
from derive.proofreading.tasks import Role
from derive.reading.symbols.names import stem
from derive.reading.syntax import Node

EQUAL = ("=", ":=")


@dataclass
class Roles:
    knowledge: Knowledge
    # What has been given a number, each with the values that it came from.
    computed: dict[object, frozenset[Fact]] = field(default_factory=dict)
    sentence_values: list[Fact] = field(default_factory=list)

    def opening(
        self, parsed: Parsed, sides: Sequence[Node], marks: Sequence[Node], word: str, is_supposed: bool
    ) -> Role | None:
        """The role of a chain's first link."""
        left, right, sign = sides[0], sides[1], marks[0].text
        key = forms.key(left)
        if sign == "gets" or (sign in EQUAL and forms.is_update(left, right)):
            return "assumption"
        if sign not in (*EQUAL, "approx"):
            return None if word == "solved" else "identity"
        if forms.is_alias(left, right):
            return None
        if forms.is_derivative(left):
            return None if forms.is_number(right) and self._is_another_case(parsed, left) else "step"
        if forms.is_primed(left) and any(
            fact and fact.source[1].parts[0].kind == "term"
            for fact in [self.knowledge.find("definition", forms.key(left.base), forms.subjects(left))]
        ):
            return "step"
        if word == "solved" and key is None:
            return None
        if key is None and not forms.is_chance(left):
            return "identity"
        if sign == ":=" or (word in ("where", "solved") and key):
            return "assumption"
        if (
            forms.is_number(sides[-1])
            and not is_supposed
            and (forms.has_chance(right) or not self._is_another_case(parsed, left))
            and self._is_determined(parsed, left)
        ):
            return "step"
        if key is None:
            return "identity" if forms.has_chance(right) else None
        if forms.is_number(right) or sign == "approx":
            return None
        if self.is_an_entry(left):
            return "identity"
        if forms.is_chance(right):
            return None
        if forms.is_density_identity(left, right) or self._is_circular(left, right):
            return "identity"
        known = [
            self.knowledge.find("definition", key, forms.subjects(left), is_pinned)
            for is_pinned in (False, True)
        ]
        return "restated" if any(known) else "assumption"

    def is_an_entry(self, left: Node) -> bool:
        return self.knowledge.find("definition", forms.general_key(left), forms.subjects(left)) is not None

    def values_for(self, side: Node) -> frozenset[Fact]:
        return frozenset(
            fact for fact in self.knowledge.settings(spelt(side))[0] if fact.kind in ("value", "chance")
        )

    def _is_another_case(self, parsed: Parsed, left: Node) -> bool:
        """Whether a number for this side may come from something other than the values in force.

        So it is if the side was given a value, or was computed from the same values before, or is being solved for.
        So it is too if the sentence gives a value that the side's formula does not have.
        """
        key, values = forms.key(left) or left, self.values_for(left)
        was_given = any(self.knowledge.find(kind, key, spelt(left)) for kind in ("value", "chance"))
        was_computed = values in (self.computed.get(key), self.computed.get(forms.subjects(left)))
        is_unexplained = any(
            fact.mention not in {each.mention for each in values} and fact.key != key
            for fact in self.sentence_values
        )
        is_solved = (
            stem(left) is not None and cues.SOLVES.search(parsed.maths.sentence) and not forms.is_marked(left)
        )
        return bool(
            was_given or was_computed or (is_unexplained and not parsed.maths.is_display) or is_solved
        )

    def _is_determined(self, parsed: Parsed, side: Node) -> bool:
        setting = self.knowledge.settings(spelt(side))[0]
        return any(fact.kind != "condition" for fact in setting) and is_determined(
            side, tuple(fact.source for fact in setting)
        )

    def is_computed(self, parsed: Parsed, side: Node) -> bool:
        return not self._is_another_case(parsed, side) and self._is_determined(parsed, side)

    def _is_circular(self, left: Node, right: Node) -> bool:
        """With p = σ(z), z = ln(p/(1 − p)) cannot define z."""
        key = forms.key(left)
        definitions = self.knowledge.reached(
            spelt(right), lambda fact: fact if fact.kind == "definition" and fact.key != key else None
        )
        return forms.leads_back(left, right, [fact.source[1] for fact in definitions])
