"""Naming a slip: the first small edit after which the claim holds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Literal

from derive.checking import omissions, readings
from derive.checking.budget import Budget
from derive.checking.edits import Edit, Editor, Written
from derive.reading.claims import Statement, split
from derive.reading.errors import Unreadable
from derive.reading.symbols.names import letters
from derive.reading.symbols.scope import Choices
from derive.verify import Verdict
from derive.verify.trials import try_out
from derive.verify.verdict import Slip

Depth = Literal["index", "plain", "all"]  # which edits are tried
MOST_OF_A_KIND = 50
LONGEST = 1500  # in characters, of a step that is searched


def named(
    verdict: Verdict,
    statement: Statement,
    taken: readings.Taken,
    written: Written,
    budget: Budget,
    depth: Depth = "all",
) -> Verdict:
    step = statement.step
    own = replace(written, text=" ".join(written.of(part) for part in (step.left, step.sign, step.right)))
    original = _restated(statement, own.text, own) if len(own.text) <= LONGEST else None
    if original is None:
        return verdict
    tried = {own.edited([])}
    for slip, edit in _edits(verdict, own, original, taken, depth):
        if (text := own.edited(edit)) not in tried and _holds(_restated(statement, text, own), taken, budget):
            return replace(verdict, slip=verdict.slip or slip, hint=text)
        tried.add(text)
    return verdict


def _edits(
    verdict: Verdict, written: Written, statement: Statement, taken: readings.Taken, depth: Depth
) -> Iterator[tuple[Slip | None, Edit]]:
    """The right side is tried before the left, and plain slips before far-fetched ones."""
    left, sign, right = statement.step.left, statement.step.sign, statement.step.right
    editors = Editor(written, right, sign, left), Editor(written, left, sign, right)

    def of_kind(slip: Slip | None, *kinds: Iterator[Edit]) -> Iterator[tuple[Slip | None, Edit]]:
        return ((slip, edit) for edits in kinds for edit in islice(edits, MOST_OF_A_KIND))

    if verdict.slip == "shape":
        for editor in editors:
            yield from of_kind(
                "shape", editor.transposes(), editor.swaps(), editor.names(False), editor.spare_factors()
            )
        return
    if depth == "index":
        yield from of_kind("index", *(editor.indices() for editor in editors))
        return
    omitted = []
    for editor in editors:
        yield from of_kind("sign", editor.signs())
        yield from of_kind("index", editor.indices(), editor.names(True))
        yield from of_kind("bracket", editor.brackets())
        yield from of_kind("factor", editor.spare_factors())
        yield from of_kind("term", editor.spare_terms())
        yield from of_kind("swap", editor.inversions(), editor.chances())
        omitted.append(
            omissions.Omissions(editor, statement, taken, lambda text: _restated(statement, text, written))
        )
        yield from omitted[-1].plain()
        yield from omitted[-1].indexed()
        yield from of_kind("bracket", editor.powers())
        yield from of_kind("swap", editor.swaps())
        yield from of_kind(
            None, editor.functions(), editor.transposes() if statement.survey.ranks else iter(())
        )
        if depth == "plain":
            continue
        yield from of_kind("swap", editor.names(False))
        yield from of_kind(
            "factor",
            editor.lost_powers(
                ["2", *sorted(each for each in statement.survey.size_letters if len(each) == 1)]
            ),
        )
        yield from omitted[-1].compound()
        if verdict.counterexample and not letters(editor.side):
            exact = verdict.counterexample.left if editor.side is right else verdict.counterexample.right
            yield from (
                (None, [editor.put(editor.side, each)])
                for each in omissions.values(exact, written.of(editor.side))
            )
    for each in omitted if depth == "all" else ():
        yield from each.blind()


def _restated(statement: Statement, text: str, written: Written) -> Statement | None:
    try:
        steps, _ = split(written.parse(text))
    except Unreadable:
        return None
    first = statement.step.first
    return (
        statement.about(steps[0] if first == statement.step.left else replace(steps[0], first=first))
        if len(steps) == 1
        else None
    )


def _holds(statement: Statement | None, taken: readings.Taken, budget: Budget) -> bool:
    if statement is None or statement.step.left == statement.step.right:
        return False
    try:
        goal = omissions.integrated(statement.read(Choices(taken)))
        trials = try_out(goal.relation, goal.givens, 2, 10, patience=15)
    except Exception:  # an edit may make nonsense of any kind, which must not end the search
        return False
    return (
        trials.passed == 2
        and not trials.is_vacuous(goal.relation)
        and bool(readings.under(statement, taken, budget).verdict)
    )
