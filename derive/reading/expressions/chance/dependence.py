"""What the givens say of the random variables besides their laws. Independence is only the default."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

from sympy import Basic, Product, Sum

from derive.probability.questions import Question, variables
from derive.reading.expressions.chance import chances
from derive.reading.expressions.chance.laws import Asking, Laws
from derive.reading.symbols.facts import calls, pieces
from derive.reading.symbols.names import letters, stem
from derive.reading.symbols.scope import Scope
from derive.reading.symbols.survey import is_series
from derive.reading.syntax import Node


def _is_factor(letter: Node, family: Node) -> bool:
    """Whether it stands in a law as a number, and not only as an index."""
    indices = [each.script("_") for each in pieces(family)]
    return sum(each == letter for each in family.walk()) > sum(
        each == letter for index in filter(None, indices) for each in index.walk()
    )


class Dependence:
    def __init__(self, scope: Scope, laws: Laws) -> None:
        self.scope, self.laws = scope, laws
        self.independent: list[set[str]] = []  # letters that are said to be
        self.families: list[set[str]] = []  # the same, where that is not said of some members only
        self.pairs: set[frozenset[str]] = set()  # single variables that are said to be, two at a time
        self.reason: str | None = None  # why the named laws may not make up the joint one

    def declare(self, independence: Node) -> None:
        """It must not go against the graph."""
        statement, *given = independence.operands("condition")
        sides = [self._letters(side) for side in statement.parts[::2]]
        self.independent.append(set().union(*sides))
        if not any((each.script("_") or each).kind == "number" for each in pieces(statement)):
            self.families.append(self.independent[-1])
        if len(sides) == 2 and all(map(stem, statement.parts[::2])):
            self.pairs.add(frozenset(side.spelling for side in statement.parts[::2]))
        known = {each.lower() for node in given for each in letters(node)}
        lawful = self.independent[-1] & self.laws.letters
        if given and lawful and known.isdisjoint(each.lower() for each in self._ancestors(lawful)):
            self.reason = f"the givens say {independence.spelling}, but their laws leave out that condition"
        for first, second in combinations(sides, 2):
            shared = (self._ancestors(first, known) & self._ancestors(second, known)) - (first & second)
            if shared & self.laws.letters:
                self.reason = f"the givens say {independence.spelling}, but their laws link them"

    @property
    def is_pairwise(self) -> bool:
        """Whoever says it of each pair of three variables does not say that the three are independent."""
        return any(first ^ second in self.pairs for first, second in combinations(self.pairs, 2))

    def notice(self, given: Node) -> None:
        """A given about the mean or the chance of several variables may make them dependent."""
        for call in calls(given):
            if chances.is_expectation(*call, self.scope) or chances.is_probability(*call, self.scope):
                self.notice_link(
                    call[1], f"the given {given.spelling} bears on how the variables are related"
                )

    def notice_names(self) -> None:
        """A σ with two variables under it, or a ρ that has no other part to play, tells how they are related."""
        survey = self.scope.survey
        used = [body for _, body in (*survey.facts.distributions, *survey.facts.definitions)]
        used += [left for left, _ in survey.facts.distributions] + [bracket for _, bracket in survey.calls]
        for piece in survey.pieces if self.laws.letters else ():
            is_joint = len(letters(piece.script("_") or Node("")) & self.laws.letters) > 1
            is_idle = piece.word == "rho" and not any("rho" in letters(each) for each in used)
            if is_idle or (is_joint and piece.word in ("rho", "sigma", "r", "c", "C")):
                self.reason = f"{piece.spelling} may say how the variables are related"

    def notice_laws(self) -> None:
        """Laws that are each of one variable may still show that it is tied to others."""
        laws = self.laws
        for own in laws.givens.values():
            for given in own:
                subject = self._letters(given.subject) & laws.letters
                others = {each for tag in laws.tags(given) for each in self._letters(tag)} & laws.letters
                # Beside a marginal law, a conditional one is a posterior only if it is given a descendant.
                if any(subject.isdisjoint(self._ancestors({each})) for each in others):
                    self.reason = f"{given.subject.spelling} has both a marginal and a conditional law"
                time = Node("name", "t")
                is_timed = given.subject.script("_") == time and not given.conditions
                if is_timed and _is_factor(time, given.family):
                    self.reason = f"{given.subject.spelling} may be a process, whose values are related"

    def notice_link(self, node: Node, reason: str) -> None:
        nodes = [node, *self.scope.survey.facts.bodies_under(node)]
        survey = self.scope.survey
        found = {each for each in survey.facts.pieces_under(node) if survey.letter(each) in self.laws.letters}
        distinct = {
            (reference.name, reference.indices): reference.name.letter
            for reference in map(self.scope.reference, found)
        }
        pairs = list(combinations(distinct.values(), 2))
        if any(is_series(each) or each.is_dots for one in nodes for each in one.walk()):
            pairs += [(letter, letter) for (_, indices), letter in distinct.items() if indices]
        for first, second in pairs:
            is_lineal = first != second and (
                first in self._ancestors({second}) or second in self._ancestors({first})
            )
            if not is_lineal and not any({first, second} <= each for each in self.families):
                self.reason = reason

    def _letters(self, node: Node) -> set[str]:
        survey = self.scope.survey
        return set(map(survey.letter, survey.facts.pieces_under(node)))

    def _ancestors(self, own: set[str], short_of: set[str] = frozenset()) -> set[str]:  # type: ignore[assignment]
        found = set(own)
        stated = [
            (self._letters(left), self._letters(right))
            for left, right in self.scope.survey.facts.distributions
        ]
        subjects = [
            self._letters(left.operands("condition")[0]) for left, _ in self.scope.survey.facts.distributions
        ]
        for _ in stated:
            for subject, (left, right) in zip(subjects, stated, strict=True):
                if subject & found & self.laws.letters:
                    found |= {each for each in (left - subject) | right if each.lower() not in short_of}
        return found

    def is_in_doubt(self, question: Question) -> bool:
        """Whether it needs more than one variable's own law."""
        own = set(variables(question, question.level)) - {
            law.variable for law in question.laws if law.is_general
        }
        inside = [each for part in question.args[1:] for each in part.atoms(Sum, Product)]
        if not self.reason:
            return self.is_pairwise and (len(own) > 2 or any(each.has(*own) for each in inside))
        return len(own) > 1 or any(each.has(*own) for each in inside)

    def is_settled(self, lawless: Basic | Node, asking: Asking) -> bool:
        """Whether the givens tell how something with no named law is related to the variables of a question."""
        own = (
            self._letters(lawless.items("relation")[0])
            if isinstance(lawless, Node)
            else {self.laws.letter(lawless)}
        )
        named = {self.laws.letter(each) for each in asking.found}
        is_parent = any(own <= self._ancestors({each}) - {each} for each in named)
        return is_parent or all(any(own | {each} <= group for group in self.independent) for each in named)

    def doubt(self, lawless: Sequence[Basic | Node]) -> str:
        if not lawless:
            reason = self.reason or "the variables are only said to be independent in pairs"
            return f"the joint law is not known, since {reason}"
        name = lawless[0].spelling if isinstance(lawless[0], Node) else self.scope.table[lawless[0]].label
        return f"nothing says how {name} is related to the variables that have a law"
