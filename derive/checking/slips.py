"""Naming a slip: the first small edit after which the claim holds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from derive.algebra.operators import Unsupported
from derive.checking import omissions, readings
from derive.checking.budget import Budget
from derive.checking.edits import Edit, Editor, Written
from derive.reading.claims import Statement, split
from derive.reading.errors import ShapeMismatch, Unreadable
from derive.reading.names import letters
from derive.reading.scope import Choices
from derive.verify import Verdict
from derive.verify.trials import try_out
from derive.verify.verdict import Slip

MOST_OF_A_KIND = 80
LONGEST = 1500  # in characters, of a step that is searched


def named(verdict: Verdict, statement: Statement, taken: readings.Taken, written: Written, budget: Budget) -> Verdict:
    step = statement.step
    if step.right.end - step.left.start > LONGEST and step.left.end - step.left.start + step.right.end - step.right.start > LONGEST:
        return verdict
    own = replace(written, text=" ".join(written.of(part) for part in (step.left, step.sign, step.right)))
    original = _restated(statement, own.text, own)
    if original is None:
        return verdict
    editor = Editor(own, original.step.left, original.step.sign, original.step.right)
    tried = {own.edited([])}
    for slip, edit in _edits(verdict, editor, original, taken):
        if (text := own.edited(edit)) not in tried and _holds(_restated(statement, text, own), taken, budget):
            return replace(verdict, slip=verdict.slip or slip, hint=text)
        tried.add(text)
    return verdict


def _edits(verdict: Verdict, editor: Editor, statement: Statement, taken: readings.Taken) -> Iterator[tuple[Slip | None, Edit]]:
    kinds: list[tuple[Slip | None, Iterator[Edit]]] = [
        ("sign", editor.signs()),
        ("index", editor.indices()),
        ("bracket", editor.brackets()),
        ("factor", editor.spare_factors()),
        ("term", editor.spare_terms()),
    ]
    if verdict.slip == "shape":
        kinds = [("shape", editor.transposes()), ("shape", editor.swaps()), ("shape", editor.names()), *kinds]
    for slip, edits in kinds:
        yield from ((slip, edit) for edit in islice(edits, MOST_OF_A_KIND))
    if verdict.slip == "shape":
        return
    yield from (("swap", edit) for edit in islice(editor.swaps(), MOST_OF_A_KIND // 4))
    yield from omissions.edits(editor, statement, taken, lambda text: _restated(statement, text, editor.written))
    yield from (("swap", edit) for edit in islice(editor.swaps(), 2 * MOST_OF_A_KIND))
    if statement.survey.ranks:
        yield from (("swap", edit) for edit in islice(editor.transposes(), MOST_OF_A_KIND))
    yield from ((None, edit) for edit in islice(editor.names(), MOST_OF_A_KIND))
    if verdict.counterexample and not letters(right := statement.step.right):
        yield from ((None, [editor.put(right, value)]) for value in omissions.values(verdict.counterexample.left, editor.written.of(right)))


def _restated(statement: Statement, text: str, written: Written) -> Statement | None:
    try:
        steps, _ = split(written.parse(text))
    except Unreadable:
        return None
    first = statement.step.first
    return statement.about(steps[0] if first == statement.step.left else replace(steps[0], first=first)) if len(steps) == 1 else None


def _holds(statement: Statement | None, taken: readings.Taken, budget: Budget) -> bool:
    if statement is None or statement.step.left == statement.step.right:
        return False
    try:
        goal = statement.read(Choices(taken))
    except (Unreadable, ShapeMismatch, Unsupported, TypeError):  # an edit may make nonsense
        return False
    trials = try_out(goal.relation, goal.givens, 2, 15, patience=4)
    return trials.passed == 2 and bool(readings.under(statement, taken, budget).verdict)
