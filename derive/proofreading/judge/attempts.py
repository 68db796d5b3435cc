"""Going through the trials of a link until one holds."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import islice

from derive.proofreading.context import Link
from derive.proofreading.judge import exact
from derive.proofreading.judge.agreement import ORDERS, State
from derive.proofreading.judge.comparison import SUPPOSITIONS
from derive.proofreading.judge.meanings import Meanings
from derive.proofreading.judge.trial import Trial
from derive.proofreading.judge.trials import Trials
from derive.proofreading.terms import Side, is_name, is_numeric
from derive.proofreading.terms.term import ZERO
from derive.proofreading.worlds import Budget, Exhausted

WORK = 40_000  # evaluations of a node, to confirm a link, and as many again to mend it
_EQUALITIES = ("=", "approx", "propto")


@dataclass
class Attempt:
    holding: Trial | None = None
    unsure: Trial | None = None
    failing: list[Trial] = field(default_factory=list)
    is_complete: bool = True
    is_repeated: bool = False  # whether the document has said the same before
    budget: Budget = field(default_factory=lambda: Budget(WORK))

    def renew(self) -> None:
        self.budget.left = WORK


def attempted(meanings: Meanings, left: Side, right: Side, link: Link) -> Attempt | None:
    """None, if there is nothing to try."""
    if not left.node or not right.node or not _is_worth_trying(meanings, left, link):
        return None
    attempt = Attempt()
    trials = Trials(meanings, left, right, link, attempt.budget)
    try:
        for trial in trials:
            state = "fails" if trial.lone_letters else _state(trial)
            if state == "holds":
                attempt.holding = trial
                return attempt
            if state == "unsure":
                attempt.unsure = attempt.unsure or trial
            elif state == "fails" and not trial.guess and not trial.is_converse:
                attempt.failing.append(trial)
        likely = islice((each for each in attempt.failing if not each.lone_letters), 2)
        attempt.unsure = attempt.unsure or next((each for each in likely if each.comparison.excuse), None)
    except Exhausted:
        attempt.is_complete = False
    attempt.is_repeated = trials.is_repeated
    return attempt


def _is_worth_trying(meanings: Meanings, side: Side, link: Link) -> bool:
    task, left = meanings.task, meanings.term(side)
    if "restricts" in task.cues or link.sign not in (*_EQUALITIES, *ORDERS):
        return False
    if link.role == "claim" or link.sign in ORDERS:
        return link.role == "claim"
    is_new = "supposes" in task.cues or ("defines" in task.cues and not task.cues & {"display", "concludes"})
    is_new &= task.cues.isdisjoint(("row", "implied"))
    may_be_known = task.facts or left.text.startswith((";", "|"))  # as a named density is
    return not is_name(left) or (bool(may_be_known) and not is_new)


def _state(trial: Trial) -> State:
    comparison = trial.comparison
    left, right, setting = comparison.left, comparison.right, comparison.setting
    if comparison.sign in ORDERS:
        # What a world makes up has a range of its own: a density may exceed 1, and a function may be negative.
        is_bounded = "probability" in setting.kinds and not (left.letters and right.letters)
        if is_bounded or setting.kinds & {"call", "opaque", "integral", "extreme"}:
            return "undefined"
    result = comparison.result
    if result.state != "holds":
        return result.state
    if any(each.about in ("base", "reach") and each.guess for each in trial.readings[0].flipped):
        return "unsure"  # a convention is not ours to choose, and a factor n is often forgotten
    if setting.has("lim") and not all(
        any(each.text == "lim" for each in side.walk()) for side in (left, right)
    ):
        return "undefined"  # a world does not take the limit
    is_guessed = trial.guess or result.supposing == SUPPOSITIONS["chain rule"]
    is_guessed = is_guessed or (right is ZERO and "derivative" in left.kinds and not trial.is_near)
    if is_guessed and right.kind == "number" and not is_numeric(left):
        return "unsure"  # much is 0 or 1 under some guess
    is_free = not (comparison.settle or result.supposing or setting.declared.ranges or setting.has_matrices)
    is_exact = comparison.sign == "=" and is_free and not setting.has_decimals
    return "unsure" if is_exact and exact.are_equal(left, right) is False else "holds"
