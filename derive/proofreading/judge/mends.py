"""The search for the edits that make a failing link hold."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from derive.proofreading.context import Link, Task
from derive.proofreading.judge import edits
from derive.proofreading.judge.comparison import SUPPOSITIONS
from derive.proofreading.judge.edits import Edit, Stock
from derive.proofreading.judge.rewriting import Rewriter, TooLarge
from derive.proofreading.judge.trial import UNKNOWN, Trial
from derive.proofreading.terms.term import BINDERS, ZERO, Term

MOST_TRIALS = 4  # that are searched


@dataclass
class Mend:
    task: Task
    link: Link
    trial: Trial
    side: int
    edit: Edit

    @property
    def written(self) -> Term:
        return self.trial.sides[self.side]

    @property
    def other(self) -> Term:
        return self.trial.sides[1 - self.side]

    @property
    def sides(self) -> list[Term]:
        """Mended, and with the definitions written out."""
        return _with(self.trial, self.side, self.edit.side)


def mends(trials: Sequence[Trial], task: Task, link: Link, with_weak: bool) -> Iterator[Mend]:
    """The likeliest first."""
    sure = (each for each in trials if each.may_refute)
    ranked = sorted(
        sure, key=lambda each: (each.lone_letters, bool(each.readings[0].flipped), not each.is_near)
    )
    chosen = list(
        islice((each for each in ranked if each.lone_letters <= with_weak and each.fails), MOST_TRIALS)
    )
    for maker in (edits.signs, edits.strong, edits.weak, edits.of_matrices):
        for trial in chosen:
            is_useless = trial.lone_letters and maker is not edits.weak
            if is_useless or (maker is edits.of_matrices and not _fails_for_matrices_alone(trial)):
                continue
            takes_any = maker is not edits.weak or with_weak or is_calculus(trial) or ends_proof(trial, task)
            for side, edit in _edits(trial, maker):
                if (takes_any or edit.kind == "letter kept elsewhere") and is_mended(trial, side, edit.side):
                    yield Mend(task, link, trial, side, edit)


def _edits(trial: Trial, maker: edits.Maker) -> Iterator[tuple[int, Edit]]:
    stock = Stock.of(*trial.sides, trial.comparison.left, trial.comparison.right)
    for side in (1, 0):
        for edit in edits.edits(trial.sides[side], stock, maker):
            is_kept = edit.kind == "letter" and _keeps_letter(edit, trial.sides[1 - side])
            yield side, edit._replace(kind="letter kept elsewhere") if is_kept else edit


def _keeps_letter(edit: Edit, other: Term) -> bool:
    """Were the two letters equal, the author would have changed every one."""
    if edit.old not in other.inner or edit.new not in other.inner or edit.old not in edit.side.inner:
        return False
    return not any(each.kind in BINDERS and each.parts[0] is edit.old for each in edit.side.walk())


def _fails_for_matrices_alone(trial: Trial) -> bool:
    return all(each.world.style.shapes for each in trial.comparison.screens)


def _with(trial: Trial, side: int, term: Term) -> list[Term]:
    sides = [trial.comparison.left, trial.comparison.right]
    sides[side] = trial.expanded(term)
    return sides


def is_mended(trial: Trial, side: int, term: Term) -> bool:
    """It is first tried where the link failed, since most values are known there."""
    comparison, setting = trial.comparison, trial.comparison.setting
    comparison.budget.spend(6 + len(term.parts) // 4)
    try:
        sides = _with(trial, side, term)
    except TooLarge:
        return False
    is_worked_out = len({sum(each.kind in ("integral", "sum") for each in side.walk()) for side in sides}) > 1
    screens = [each for each in comparison.screens if is_worked_out or not each.world.style.is_literal]
    if not any(comparison.state_at(each, *sides) == "holds" for each in screens[:3]):
        return False
    result = comparison.of(*sides).result
    if not result.supposing:
        return result.state == "holds"
    # A guess at what depends on what empties a derivative.
    is_empty = setting.dependent or any(map(_is_emptied_by_independence, setting.terms))
    is_usual = result.supposing == SUPPOSITIONS["symmetric"] and not _fails_for_matrices_alone(trial)
    return not is_empty and (result.state == "holds" or is_usual)


def _is_emptied_by_independence(term: Term) -> bool:
    if term.kind == "moment":
        condition, measure, first, *others = term.parts
        return bool(condition.parts) or measure is not ZERO or any(each is not first for each in others)
    return term.kind == "probability" and bool(term.parts[1].parts)


def with_fewest_rules(mend: Mend) -> Mend:
    """So that the alarm cites only the definitions that bear on it."""
    for rule in mend.trial.rules if not mend.trial.premise and len(mend.trial.rules) > 1 else ():
        trial = replace(mend.trial, rewrite=Rewriter([each for each in mend.trial.rules if each is not rule]))
        trial = replace(trial, comparison=trial.comparison.of(*map(trial.expanded, trial.sides)))
        if trial.fails and is_mended(trial, mend.side, mend.edit.side):
            mend = replace(mend, trial=trial)
    return mend


def ends_proof(trial: Trial, task: Task) -> bool:
    """Whether a theorem stated what its left side is."""
    is_stated = any("theorem" in each.fact.marks and each.left is trial.sides[0] for each in trial.rules)
    return is_stated and "proof" in task.cues and trial.is_near


def is_calculus(trial: Trial) -> bool:
    """Whether it works out a derivative of something explicit."""
    left, right, setting = trial.comparison.left, trial.comparison.right, trial.comparison.setting
    is_explicit = setting.kinds.isdisjoint(UNKNOWN) and not setting.dependent and not trial.premise
    return is_explicit and "derivative" in left.kinds - right.kinds and right.letters <= left.letters
