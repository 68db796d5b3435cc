"""A chain, link by link: each is confirmed, found to be a slip, or left as what it seemed to be."""

from __future__ import annotations

import gc
import logging
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy

from derive.proofreading.context import Link, Task
from derive.proofreading.judge import closure, densities, evidence, known, shapes, strays
from derive.proofreading.judge.attempts import Attempt, attempted
from derive.proofreading.judge.edits import ENOUGH
from derive.proofreading.judge.meanings import Meanings
from derive.proofreading.judge.mends import Mend, is_mended, mends
from derive.proofreading.judge.outcomes import Outcome, unchecked
from derive.proofreading.judge.rounding import is_figure
from derive.proofreading.judge.trial import UNKNOWN, Trial
from derive.proofreading.judge.weights import weight
from derive.proofreading.worlds import Exhausted

_LOG = logging.getLogger(__name__)
_MENDED = "one edit mends it"
_STEP = Link("=", "claim", is_opening=False)
_OPENING = Link("=", "claim", is_opening=True)


def judge(task: Task) -> list[Outcome]:
    thresholds = gc.get_threshold()
    # A world is many small objects that die together, and is not worth scanning before.
    gc.set_threshold(100_000)
    try:
        with numpy.errstate(all="ignore"):
            return _Chain(task).outcomes()
    except RecursionError:
        failure = unchecked("it is nested too deeply to work with")
    except Exception as error:  # a fault of ours, which must not cost the author the other findings
        _LOG.debug("the proofreader failed", exc_info=True)
        failure = unchecked("it could not be worked with ({})", f"{type(error).__name__}: {str(error)[:200]}")
    finally:
        gc.set_threshold(*thresholds)
    return [failure] * len(task.links)


class _Chain:
    def __init__(self, task: Task) -> None:
        self.task, self.meanings = task, Meanings(task)
        self.attempt = lru_cache(maxsize=2)(self._attempt)  # each holds on to its worlds
        self.blamed: set[int] = set()  # the sides that have had their alarm

    def _attempt(self, place: int) -> Attempt | None:
        return attempted(
            self.meanings, self.task.sides[place], self.task.sides[place + 1], self.task.links[place]
        )

    def outcomes(self) -> list[Outcome]:
        found = [self._outcome(place) for place in range(len(self.task.links))]
        for place, outcome in strays.faults(self.meanings):
            if found[place].status not in ("refuted", "proved", "tested"):
                found[place] = outcome
        if all(each.status != "refuted" for each in found) and (alarm := self._against_theorem()):
            found[-1] = alarm
        return found

    def _outcome(self, place: int) -> Outcome:
        task, attempt, link = self.task, self.attempt(place), self.task.links[place]
        if "other objects" in task.cues:
            why = "its sentence speaks of other things than real numbers and their matrices"
            return unchecked(why) if link.role == "claim" else Outcome(link.role)
        is_last = place + 1 == len(task.links)
        is_doubted = "denies" in task.cues or (is_last and bool(task.cues & {"qualified", "approximates"}))
        if attempt and attempt.holding and is_last and "qualified" in task.cues:
            why = "it holds without the words or marks beside it, which may change what it says"
            return unchecked(why) if link.role == "claim" else Outcome(link.role)
        if attempt and attempt.holding:
            slip = None if is_doubted else self._hidden_slip(attempt, place)
            return slip or evidence.confirmed(attempt.holding)
        if attempt and attempt.is_repeated:
            return Outcome("given" if link.role == "claim" else link.role)
        if place in self.blamed:
            if (bridge := self._bridge(place)) and bridge.holding:
                return evidence.confirmed(bridge.holding)  # it follows from the last sound side
            return (
                unchecked("it starts from a side that is refuted")
                if link.role == "claim"
                else Outcome(link.role)
            )
        if not is_doubted and (
            outcome := (attempt and self._alarm(attempt, place)) or self._otherwise(place)
        ):
            return outcome
        if link.role != "claim":
            return Outcome(link.role)
        return evidence.undecided(self.meanings, task.sides[place : place + 2], link.sign, attempt)

    def _otherwise(self, place: int) -> Outcome | None:
        """What does not come from comparing the two sides."""
        for verdict in (known.verdict, shapes.fault, densities.fault):
            if outcome := verdict(self.meanings, place):
                self.blamed |= {place + 1} if outcome.status == "refuted" else set()
                return outcome
        return None

    def _bridge(self, side: int) -> Attempt | None:
        """From the side before this one to the side after it."""
        sides, links = self.task.sides, self.task.links
        if 0 < side < len(links) and links[side - 1].sign == links[side].sign == "=":
            return attempted(self.meanings, sides[side - 1], sides[side + 1], _STEP)
        return None

    def _next(self, place: int) -> Attempt | None:
        """That of the next link, if it fails too."""
        after = self.attempt(place + 1) if place + 1 < len(self.task.links) else None
        return after if after and after.failing and not after.holding else None

    def _refuted(self, trial: Trial, place: int, reason: str, mend: Mend | None) -> Outcome:
        outcome = evidence.refuted(trial, self.task.sides[place : place + 2], reason, mend)
        self.blamed.add(place + (mend.side if mend else 1))
        return outcome

    def _alarm(self, attempt: Attempt, place: int) -> Outcome | None:
        failing, unsure = attempt.failing, attempt.unsure
        if (
            unsure
            and "always" in self.task.cues
            and unsure.comparison.screens
            and not unsure.comparison.settle
        ):
            # To hold for some values is not what it claims.
            failing = [unsure] if unsure.may_refute else failing
        elif not failing or (unsure and (not unsure.rules or (unsure.is_near and unsure.supposing))):
            return None
        closed, mend, evidence_of_mend = None, None, 0
        attempt.renew()
        with suppress(Exhausted):
            link = self.task.links[place]
            is_deduced = link.is_opening and any(each.premise for each in failing) and self._is_deduced()
            reasons = ((each, closure.reason(each, self.task, link, is_deduced)) for each in failing)
            closed = next((each for each in reasons if each[1]), None)
            mend, evidence_of_mend = self._best_mend(failing, place, closed is not None)
        attempt.renew()
        with suppress(Exhausted):
            if mend and (evidence_of_mend >= ENOUGH or closed):
                trial, reason = mend.trial, closed[1] if closed else _why_mended(mend)
            elif closed and attempt.is_complete:
                trial, reason = closed
            elif self._is_convicted(attempt, place):
                trial, reason = (
                    failing[0],
                    "the rows before and after agree with each other, and not with this one",
                )
            else:
                return None
            if all(each.comparison.fails_everywhere() for each in [trial, *failing[:3]]):
                return self._refuted(trial, place, reason, mend if evidence_of_mend or closed else None)
        return None

    def _is_deduced(self) -> bool:
        """Whether an arrow leads to it, or it goes on with rows of which the last followed from the one before."""
        task = self.task
        previous, earlier = (
            next((each for each in task.facts if mark in each.marks and each.sign == "="), None)
            for mark in ("previous", "earlier")
        )
        if "implied" in task.cues or not (previous and earlier and "follows" in task.cues):
            return "implied" in task.cues
        if all(is_figure(self.meanings.term(each.right)) for each in (previous, earlier)):
            return False  # a system may repeat an equation
        before = replace(task, sides=(previous.left, previous.right), links=(_OPENING,), facts=(earlier,))
        attempt = _Chain(before).attempt(0)
        return bool(attempt and attempt.holding and attempt.holding.premise)

    def _best_mend(self, failing: list[Trial], place: int, is_closed: bool) -> tuple[Mend | None, int]:
        """With its weight, which is the greater if it mends the next link too."""
        link, after = self.task.links[place], self._next(place)
        best, most = None, -1
        if link.sign in ("=", "propto") and not (is_closed and is_figure(failing[0].sides[1])):
            for mend in mends(failing, self.task, link, is_closed or after is not None):
                own = weight(mend)
                own += ENOUGH * bool(own and after and mend.side == 1 and _mends_next(mend, after))
                best, most = (mend, own) if own > most and (own or not _is_copy(mend)) else (best, most)
                if most >= ENOUGH:
                    break
        return best, max(most, 0)

    def _hidden_slip(self, attempt: Attempt, place: int) -> Outcome | None:
        """A step that is plain algebra but for one sign or factor, and that holds only since that term is 0."""
        trial, plain = attempt.holding, [each for each in attempt.failing[:1] if not each.rules]
        assert trial is not None
        if trial.comparison.result.supposing and not trial.rules:
            plain = [replace(trial, comparison=replace(trial.comparison.of(*trial.sides), said=frozenset()))]
        attempt.renew()
        with suppress(Exhausted):
            if plain and not self.task.links[place].is_opening and trial.comparison.has_idle_term():
                mend, own = self._best_mend(plain, place, False)
                if mend and own >= ENOUGH and mend.edit.kind in ("sign", "factor", "number"):
                    return self._refuted(mend.trial, place, _MENDED, mend)
        return None

    def _is_convicted(self, attempt: Attempt, place: int) -> bool:
        """Whether its neighbours agree without the right side, which brings in nothing that the prose could define."""
        after = self._next(place)
        if not after or after.unsure or not (attempt.is_complete and after.is_complete):
            return False
        before, middle, last = map(self.meanings.term, self.task.sides[place : place + 3])
        new = {*middle.walk()} - {*before.walk(), *last.walk()}
        if middle.size < 4 or any(each.kind in (*UNKNOWN, "symbol", "index", "derivative") for each in new):
            return False
        holding = bridge.holding if (bridge := self._bridge(place + 1)) else None
        return holding is not None and not holding.rules and not holding.guess and attempt.failing[0].fails

    def _against_theorem(self) -> Outcome | None:
        """A chain of a proof that ends one edit from what the theorem says of the same thing."""
        task = self.task
        is_plain = all(each.sign == "=" for each in task.links) and task.sides[0].node and task.sides[-1].node
        if (
            not is_plain
            or "proof" not in task.cues
            or task.cues & {"restricted", "supposes", "denies", "qualified"}
        ):
            return None
        own = (each.fact for each in self.meanings.rules() if each.left is self.meanings.head)
        stated = next((each for each in own if each.marks >= {"result", "near"}), None)
        if stated is None or "restricted" in stated.marks:
            return None
        # The other facts about it keep their places, but are no rules.
        facts = tuple(
            each if each.key != stated.key or each is stated else replace(each, sign="")
            for each in task.facts
        )
        sides = task.sides[0], task.sides[-1]
        ends = _Chain(
            replace(task, sides=sides, links=task.links[:1], facts=facts, cues=frozenset(("proof",)))
        )
        attempt = ends.attempt(0)
        if not attempt or attempt.holding or not (alarm := ends._alarm(attempt, 0)):
            return None
        return replace(alarm, reason="the proof ends one edit from what the theorem states")


def _why_mended(mend: Mend) -> str:
    """Of two statements that disagree, the earlier may be the wrong one."""
    is_restated = mend.link.is_opening and not mend.trial.premise and mend.trial.restates
    return "it is one edit from what was stated before" if is_restated else _MENDED


def _is_copy(mend: Mend) -> bool:
    return mend.edit.side is mend.other


def _mends_next(mend: Mend, after: Attempt) -> bool:
    after.renew()
    alike = sorted(
        (each for each in after.failing if each.sides[0] is mend.written), key=lambda each: each.lone_letters
    )
    is_copy = any(mend.edit.side is each.sides[1] for each in alike)
    return not is_copy and any(each.fails and is_mended(each, 0, mend.edit.side) for each in alike[:4])
