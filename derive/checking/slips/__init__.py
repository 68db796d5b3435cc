"""Naming a slip: the first small edit after which the claim holds. Others use `named`, `edits` and `likeness`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, takewhile

from derive.checking import readings
from derive.checking.budget import Budget
from derive.checking.slips import omissions, true_values
from derive.checking.slips.edits import Edit, Editor, Written
from derive.checking.slips.effort import Effort
from derive.checking.slips.likeness import outline
from derive.checking.slips.tidying import nesting, tidied
from derive.reading.claims import Statement, Step, split
from derive.reading.errors import Unreadable
from derive.reading.symbols.choices import Choices
from derive.reading.symbols.facts import EXPECTATIONS, PROBABILITIES, call_parts
from derive.reading.symbols.names import letters
from derive.reading.syntax import Node
from derive.verdict import Slip, Verdict
from derive.verify.trials import try_out

MOST_OF_A_KIND = 50
LONGEST = 1500  # in characters, of a step that is searched


def named(
    verdict: Verdict, statement: Statement, taken: readings.Taken, written: Written, budget: Budget
) -> Verdict:
    step = statement.step
    own = replace(written, text=" ".join(written.of(part) for part in (step.left, step.sign, step.right)))
    original = _restated(statement, own.text, own) if len(own.text) <= LONGEST else None
    if original is None:
        return verdict
    search = _Search(original, own, taken, budget)
    for slip, edit in search.edits(verdict):
        if (text := search.mended(own.edited(edit))) is None:
            continue
        if nesting(own.parse(text)) <= nesting(own.parse(own.text)):
            return replace(verdict, slip=verdict.slip or slip, hint=text)
    return verdict


class _Search:
    def __init__(self, statement: Statement, written: Written, taken: readings.Taken, budget: Budget) -> None:
        self.statement, self.written, self.taken, self.budget = statement, written, taken, budget
        self.tried = {written.edited([])}
        self.effort = Effort()

    def edits(self, verdict: Verdict) -> Iterator[tuple[Slip | None, Edit]]:
        """The right side is tried before the left, and plain slips before far-fetched ones."""
        left, sign, right = self.statement.step.left, self.statement.step.sign, self.statement.step.right
        editors = [Editor(self.written, right, sign, left), Editor(self.written, left, sign, right)]
        if verdict.slip == "shape":
            for editor in editors:
                yield from _of_kind(
                    "shape", editor.transposes(), editor.swaps(), editor.names(False), editor.spare_factors()
                )
            return
        self.effort.weigh(omissions.integrated(self.statement.read(Choices(self.taken))))
        is_equation = sign.text in ("=", "approx")
        is_plain = False  # whether only plain slips are sought
        if number := next((each for each in editors if true_values.is_bare(each.side) and is_equation), None):
            # The other side is the question. It is edited only if it has no one value, and is no plain question.
            yield from true_values.edits(verdict, number)
            has_values = verdict.counterexample and len(verdict.counterexample)
            editors = [each for each in editors if each is not number and has_values]
            if editors and _is_asked(editors[0].side):
                return
            is_plain = any(each.word == r"\int" for each in number.sides[1].walk())
        elif _is_asked(left):
            editors = editors[:1]
        for editor in editors:
            self.effort.renew()
            edits = self._edits_of(editor, verdict, is_plain or editor is not editors[0])
            yield from takewhile(lambda _: not self.effort.is_spent, edits)

    def _edits_of(
        self, editor: Editor, verdict: Verdict, is_plain: bool
    ) -> Iterator[tuple[Slip | None, Edit]]:
        survey = self.statement.survey
        yield from _of_kind("swap", editor.turns())
        yield from _of_kind("sign", editor.signs())
        yield from _of_kind("index", editor.indices(), editor.names(True))
        yield from _of_kind("bracket", editor.brackets())
        yield from _of_kind("factor", editor.spare_factors())
        yield from _of_kind("term", editor.spare_terms())
        yield from _of_kind("swap", editor.inversions(), editor.chances())
        omitted = omissions.Omissions(editor, self.statement, self.taken, self._restated, self.effort)
        yield from _of_kind("factor", editor.rescalings())
        yield from omitted.plain()
        yield from omitted.indexed()
        yield from _of_kind("term", editor.shifts())
        yield from _of_kind("bracket", editor.powers())
        yield from _of_kind("swap", editor.swaps())
        if not editor.is_bound:  # a logarithm makes many an inequality true, and idle
            yield from _of_kind(None, editor.functions(), editor.transposes() if survey.ranks else iter(()))
        if is_plain:
            return
        yield from _of_kind("swap", editor.names(False))
        sizes = sorted(each for each in survey.size_letters if len(each) == 1)
        yield from _of_kind("factor", editor.lost_powers(["2", *sizes]))
        yield from omitted.compound()
        if not letters(editor.side):
            yield from ((None, edit) for _, edit in true_values.edits(verdict, editor))
        yield from omitted.blind()

    def mended(self, text: str) -> str | None:
        """The edited step, tidied, if it holds."""
        if text in self.tried or not self.effort.spend():
            return None
        self.tried.add(text)
        if not self._seems_to_hold(text):
            return None
        try:
            neat = tidied(replace(self.written, text=text), self.written.text).text
        except Unreadable:
            neat = text
        if neat != text and self._seems_to_hold(neat):
            text = neat
        elif neat != text and (statement := self._restated(neat)) and self._is_idle(statement.step):
            return None
        statement = self._restated(text)
        return text if statement and readings.under(statement, self.taken, self.budget).verdict else None

    def _restated(self, text: str) -> Statement | None:
        return _restated(self.statement, text, self.written)

    def _is_idle(self, step: Step) -> bool:
        """Whether its sides are the same, or a factor was got rid of by an exponent of 0."""
        return outline(step.left) == outline(step.right) or _zeros(step.right) > _zeros(
            self.statement.step.right
        )

    def _seems_to_hold(self, text: str) -> bool:
        statement = self._restated(text)
        if statement is None or self._is_idle(statement.step):
            return False
        try:
            goal = omissions.integrated(statement.read(Choices(self.taken)))
            trials = try_out(goal.relation, goal.givens, 2, 10, patience=15)
        except Exception:  # an edit may make nonsense of any kind, which must not end the search
            return False
        is_copied = statement.step.left != self.statement.step.left and len(set(goal.relation.args)) == 1
        return trials.passed == 2 and not trials.is_vacuous(goal.relation) and not is_copied


def _of_kind(slip: Slip | None, *kinds: Iterator[Edit]) -> Iterator[tuple[Slip | None, Edit]]:
    return ((slip, edit) for edits in kinds for edit in islice(edits, MOST_OF_A_KIND))


def _is_asked(side: Node) -> bool:
    """Whether a side only poses a question, as a name, a call, a probability, a mean or a limit does."""
    first = side.items("term")[0]
    is_chance = first.word in (*PROBABILITIES, *EXPECTATIONS) and len(side.items("term")) == 2
    is_call = (parts := call_parts(side)) is not None and (parts[1] is None or not parts[1].scripts)
    return side.kind == "condition" or first.word == "lim" or is_chance or is_call


def _zeros(side: Node) -> int:
    return sum(node == Node("script", "^", (Node("number", "0"),)) for node in side.walk())


def _restated(statement: Statement, text: str, written: Written) -> Statement | None:
    try:
        steps, _ = split(written.parse(text))
    except Unreadable:
        return None
    first = statement.step.first
    if len(steps) != 1:
        return None
    return statement.about(steps[0] if first == statement.step.left else replace(steps[0], first=first))
