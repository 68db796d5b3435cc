"""A chain, link by link: each is confirmed, found to be a slip, or left as what it seemed to be."""

from __future__ import annotations

import logging
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy

from derive.proofreading.context import Task, tidy
from derive.proofreading.judge import alarms, densities, exact, known, shapes, strays, writing
from derive.proofreading.judge.alarms import Mend
from derive.proofreading.judge.comparison import SUPPOSITIONS
from derive.proofreading.judge.edits import ENOUGH, KINDS
from derive.proofreading.judge.outcomes import Outcome, unchecked
from derive.proofreading.judge.rounding import is_figure
from derive.proofreading.judge.trials import Trial, Trials
from derive.proofreading.terms import Side, Term, is_name, is_numeric, reading_of, side_of
from derive.proofreading.worlds import NO_VALUE, Budget, Exhausted

# Evaluations of a node: about a second's worth for each.
WORK_TO_CONFIRM, WORK_TO_MEND = 40_000, 40_000
_JUDGED = ("=", "approx", "propto", "<", "<=", ">", ">=")
_SIGNS = {"approx": r"\approx", "propto": r"\propto", "<=": r"\leq", ">=": r"\geq"}
FAILED = "it could not be worked with ({})"
_LOG = logging.getLogger(__name__)
_DECLARE = "nothing says what {} is: if it matters, add the comment `derive: given {} = …`"


@dataclass
class Attempt:
    """What became of the trials of one link."""

    holding: Trial | None = None
    unsure: Trial | None = None
    failing: list[Trial] = field(default_factory=list)
    is_complete: bool = True
    budget: Budget = field(default_factory=lambda: Budget(WORK_TO_CONFIRM))


def judge(task: Task) -> list[Outcome]:
    try:
        with numpy.errstate(all="ignore"):
            return _Chain(task).outcomes()
    except RecursionError:
        return [unchecked("it is nested too deeply to work with") for _ in task.links]
    except Exception as error:  # a fault of ours, which must not cost the author the other findings
        _LOG.debug("the proofreader failed", exc_info=True)
        return [unchecked(FAILED, f"{type(error).__name__}: {str(error)[:200]}") for _ in task.links]


class _Chain:
    def __init__(self, task: Task) -> None:
        self.task, self.trials = task, Trials(task)
        self.attempts = [self._first_attempt(place) for place in range(len(task.links))]
        self.blamed: set[int] = set()  # the sides that have had their alarm

    def outcomes(self) -> list[Outcome]:
        found = [self._outcome(place) for place in range(len(self.task.links))]
        for place, outcome in strays.faults(self.task, self.trials):
            if found[place].status not in ("refuted", "proved", "tested"):
                found[place] = outcome
        if all(each.status != "refuted" for each in found) and (alarm := self._against_theorem()):
            found[-1] = alarm
        return found

    def _against_theorem(self) -> Outcome | None:
        """A chain of a proof that ends one edit from what the theorem says of the same thing."""
        task, last = self.task, len(self.task.links) - 1
        is_plain = all(each.sign == "=" for each in task.links) and task.sides[0].node and task.sides[-1].node
        if (
            not is_plain
            or "proof" not in task.cues
            or task.cues & {"restricted", "supposes", "denies", "qualified"}
        ):
            return None
        stated = [
            each.fact
            for each in self.trials.rules(frozenset())
            if "result" in each.fact.marks and each.left is self._term(0)
        ]
        if not stated or "restricted" in stated[0].marks or "near" not in stated[0].marks:
            return None
        others = tuple(
            each if each.key != stated[0].key or each is stated[0] else replace(each, sign="")
            for each in task.facts
        )
        ends = replace(
            task,
            sides=(task.sides[0], task.sides[-1]),
            links=task.links[:1],
            facts=others,
            cues=frozenset(("proof",)),
        )
        chain = _Chain(ends)
        attempt = chain.attempts[0]
        alarm = chain._alarm(attempt, 0) if attempt and not attempt.holding else None
        if alarm and self.attempts[last] and self.attempts[last].holding:  # type: ignore[union-attr]
            alarm.hint = None  # the slip may be in the theorem
        return alarm and replace(
            alarm, reason="the proof ends one edit from what the theorem states", details=[]
        )

    def _term(self, place: int) -> Term:
        return self.trials.read(self.task.sides[place])[0]

    def _first_attempt(self, place: int) -> Attempt | None:
        link, (left, right) = self.task.links[place], self.task.sides[place : place + 2]
        if link.sign not in _JUDGED or not left.node or not right.node or "restricts" in self.task.cues:
            return None
        first, second = self._term(place), self._term(place + 1)
        if link.sign not in _JUDGED[:3]:
            is_blind = any(not each.kinds.isdisjoint(("call", "opaque")) for each in (first, second))
            return (
                None
                if link.role != "claim" or (is_blind and not self.task.facts)
                else self._attempt(left, right, link.sign, False)
            )
        if link.role != "claim" and (
            (is_name(first) and not self.task.facts and not first.text.startswith((";", "|")))
            or ("supposes" in self.task.cues and is_name(first))
        ):
            return None
        return self._attempt(left, right, link.sign, link.is_opening)

    def _attempt(self, left: Side, right: Side, sign: str, is_opening: bool) -> Attempt:
        attempt = Attempt()
        try:
            for trial in self.trials.of(left, right, sign, attempt.budget, is_opening):
                state = "fails" if trial.lone_letters else self._state(trial)
                if state == "holds":
                    attempt.holding = trial
                    break
                if state == "unsure":
                    attempt.unsure = attempt.unsure or trial
                elif state == "fails" and not trial.guess and not trial.is_converse:
                    attempt.failing.append(trial)
            likely = (each for each in attempt.failing if not each.lone_letters and not attempt.holding)
            attempt.unsure = attempt.unsure or next(
                (each for each in islice(likely, 2) if each.comparison.excuse), None
            )
        except Exhausted:
            attempt.is_complete = False
        return attempt

    def _state(self, trial: Trial) -> str:
        comparison = trial.comparison
        kinds = comparison.setting.kinds
        if comparison.sign not in (*_JUDGED[:3], "shifted") and (
            not kinds.isdisjoint(("call", "opaque", "integral", "extreme"))
            or ("probability" in kinds and not (comparison.left.letters and comparison.right.letters))
        ):
            return "undefined"  # what is made up for these has a range of its own
        state = comparison.result.state
        if state == "holds" and any(
            each.about == "base" and each.guess for each in trial.readings[0].flipped
        ):
            return "unsure"
        is_guessed = trial.guess or comparison.result.supposing == SUPPOSITIONS["chain rule"]
        if (
            state == "holds"
            and is_guessed
            and comparison.right.kind == "number"
            and not is_numeric(comparison.left)
        ):
            return "unsure"  # much is 0 or 1 under some guess
        is_exact = comparison.sign == "=" and not comparison.settle and not comparison.setting.declared.ranges
        if (
            state == "holds"
            and is_exact
            and not any(
                each.kind == "number" and not each.text.isdigit() for each in comparison.setting.terms
            )
        ):
            return (
                "unsure"
                if not comparison.result.supposing
                and not comparison.setting.has_matrices
                and exact.are_equal(comparison.left, comparison.right) is False
                else state
            )
        return state

    def _outcome(self, place: int) -> Outcome:
        attempt, link = self.attempts[place], self.task.links[place]
        if attempt and attempt.holding:
            return self._hidden_slip(attempt, place) or self._confirmed(attempt.holding, place)
        if place in self.blamed and (attempt := self._bridge(place)) and attempt.holding:
            return self._confirmed(attempt.holding, place)  # it follows from the last sound side
        attempt = self.attempts[place]
        is_doubted = "denies" in self.task.cues or (
            "qualified" in self.task.cues and place + 1 == len(self.attempts)
        )
        if attempt and not is_doubted and place not in self.blamed and (alarm := self._alarm(attempt, place)):
            return alarm
        if (
            not is_doubted
            and place not in self.blamed
            and (
                outcome := known.verdict(self.task, self.trials, place)
                or shapes.fault(self.task, self.trials, place)
                or self._not_a_density(place)
            )
        ):
            self.blamed |= {place + 1} if outcome.status == "refuted" else set()
            return outcome
        return Outcome(link.role) if link.role != "claim" else self._unchecked(attempt, place)

    def _hidden_slip(self, attempt: Attempt, place: int) -> Outcome | None:
        """A step that is plain algebra but for one sign or factor, and that holds only since that term is 0."""
        trial, plain = attempt.holding, [each for each in attempt.failing[:1] if not each.rules]
        if trial and trial.comparison.result.supposing and not trial.rules:
            plain = [replace(trial, comparison=replace(trial.comparison.of(*trial.sides), said=frozenset()))]
        if trial and plain and not self.task.links[place].is_opening and trial.comparison.has_idle_term():
            attempt.budget.left = WORK_TO_MEND
            with suppress(Exhausted):
                mend = self._best_mend(plain, place, False)
                if mend and mend.weight >= ENOUGH and mend.edit.kind in ("sign", "factor", "number"):
                    self.blamed.add(place + mend.side)
                    return self._refuted(mend.trial, place, "one edit mends it", mend)
        return None

    def _bridge(self, place: int) -> Attempt | None:
        """From the side before a doubtful one to the side after it."""
        sides, links = self.task.sides, self.task.links
        if not (0 < place < len(links) and links[place - 1].sign == links[place].sign == "="):
            return None
        return (
            self._attempt(sides[place - 1], sides[place + 1], "=", False)
            if sides[place - 1].node and sides[place + 1].node
            else None
        )

    def _confirmed(self, trial: Trial, place: int) -> Outcome:
        comparison, role = trial.comparison, self.task.links[place].role
        is_repeated = (
            self.task.links[place].is_opening
            and len(trial.rules) == 1
            and {trial.rules[0].left, trial.rules[0].right} == {*trial.sides}
        )
        if is_repeated and (role != "claim" or "given" not in trial.rules[0].fact.marks):
            return Outcome("given" if role == "claim" else role)
        if trial.premise:
            reason = (
                "it solves the earlier equation"
                if trial.is_converse
                else "it follows from the earlier equation"
            )
            return Outcome("tested", reason, uses=trial.uses)
        if supposing := trial.supposing:
            return Outcome("tested", "it holds if {}", [supposing], trial.uses)
        if trial.has_remainder:
            return Outcome(
                "tested", "the sides agree but for their constants and remainders", uses=trial.uses
            )
        is_plain = comparison.sign == "=" and not comparison.setting.has_matrices
        if is_plain and exact.are_equal(comparison.left, comparison.right):
            return Outcome("proved", "the two sides have one normal form", uses=trial.uses)
        reasons = {
            "propto": "the ratio of the sides is constant",
            "shifted": "the sides differ by a constant",
        }
        usual = (
            "it holds at every point that was tried"
            if comparison.setting.letters
            else "it holds to the digits that are shown"
        )
        return Outcome("tested", reasons.get(comparison.sign, usual), uses=trial.uses)

    def _alarm(self, attempt: Attempt, place: int) -> Outcome | None:
        attempt.budget.left = WORK_TO_MEND
        unsure = attempt.unsure
        is_universal = (
            "always" in self.task.cues
            and unsure
            and unsure.comparison.screens
            and not unsure.comparison.settle
        )
        failing = [unsure] if is_universal and unsure else attempt.failing
        if (
            unsure and not is_universal and (not unsure.rules or (unsure.is_near and unsure.supposing))
        ) or not failing:
            return None
        best = closed = None
        with suppress(Exhausted):
            closed = next(
                (
                    (each, why)
                    for each in failing
                    if (why := alarms.leaves_nothing_open(each, self.task, place))
                ),
                None,
            )
            best = self._best_mend(failing, place, closed is not None)
        attempt.budget.left = WORK_TO_MEND
        with suppress(Exhausted):
            trial = best.trial if best else closed[0] if closed else None
            if (
                trial
                and not is_universal
                and not all(each.comparison.fails_everywhere() for each in [trial, *failing[:3]])
            ):
                return None
            if best and (best.weight >= ENOUGH or closed):
                self.blamed.add(place + best.side)
                return self._refuted(
                    best.trial, place, "one edit mends it" if not closed else closed[1], best
                )
            if closed and attempt.is_complete:
                self.blamed.add(place + 1)
                return self._refuted(closed[0], place, closed[1], None)
            if (trial := self._convicted(attempt, place)) is not None:
                self.blamed.add(place + 1)
                return self._refuted(
                    trial,
                    place,
                    "the rows before and after this one agree with each other, and not with it",
                    best,
                )
        return None

    def _best_mend(self, failing: list[Trial], place: int, is_closed: bool) -> Mend | None:
        after = self.attempts[place + 1] if place + 1 < len(self.attempts) else None
        is_between = bool(after and not after.holding and after.failing)
        if self.task.links[place].sign not in ("=", "propto") or (
            is_closed and is_figure(failing[0].sides[1])
        ):
            return None
        best = None
        for mend in alarms.mends(failing, self.task, place, is_between or is_closed):
            if is_between and after and mend.side == 1 and mend.weight and self._mends_next(mend, after):
                mend.weight += ENOUGH
            if not best or mend.weight > best.weight:
                best = mend
            if best.weight >= ENOUGH:
                break
        return best

    def _mends_next(self, mend: Mend, after: Attempt) -> bool:
        after.budget.left = WORK_TO_MEND
        alike = [each for each in after.failing if each.sides[0] is mend.trial.sides[1]]
        alike.sort(key=lambda each: each.lone_letters)
        is_copy = mend.edit.side in (mend.trial.sides[0], *(each.sides[1] for each in alike))
        return not is_copy and any(
            each.fails and alarms.is_mended(each, 0, mend.edit.side) for each in alike[:4]
        )

    def _convicted(self, attempt: Attempt, place: int) -> Trial | None:
        """A side that its two neighbours agree without, and that brings in nothing that the prose could define."""
        after = self.attempts[place + 1] if place + 1 < len(self.attempts) else None
        if (
            not after
            or after.holding
            or after.unsure
            or not after.failing
            or not (attempt.is_complete and after.is_complete)
        ):
            return None
        middle, around = self._term(place + 1), [self._term(place), self._term(place + 2)]
        seen = {each for side in around for each in side.walk()}
        is_new = (
            each not in seen
            for each in middle.walk()
            if each.kind in ("call", "opaque", "probability", "moment", "derivative", "index", "extreme")
        )
        if middle.letters - around[0].letters - around[1].letters or any(is_new) or middle.size < 4:
            return None
        bridge = self._bridge(place + 1)
        is_sound = bridge and bridge.holding and not bridge.holding.rules and not bridge.holding.guess
        return (
            attempt.failing[0]
            if is_sound
            and attempt.failing[0].fails
            and all(each.comparison.fails_everywhere() for each in attempt.failing[:3])
            else None
        )

    def _not_a_density(self, place: int) -> Outcome | None:
        link, sides = self.task.links[place], list(self.task.sides[place : place + 2])
        if link.sign not in ("=", ":=") or not link.is_opening or not all(each.node for each in sides):
            return None
        (left, _), (right, reading) = map(self.trials.read, sides)
        if "drops constants" in self.task.cues or not (variable := densities.variable_of(left, right)):
            return None
        with suppress(Exhausted):
            if edit := densities.mend(right, variable, Budget(WORK_TO_MEND)):
                pen = writing.Pen([(sides[1], reading.spans)])
                texts = pen.spliced(sides[1], reading.spans, edit.old, edit.new)
                nodes = ((text, side_of(text).node) for text in texts)
                text = next(
                    (
                        text
                        for text, node in nodes
                        if node and reading_of(reading.habits).term(node).spelling == edit.side.spelling
                    ),
                    None,
                )
                hint = text and tidy(f"{sides[0].text} = {text}")
                return Outcome(
                    "refuted",
                    "this density does not add up to 1, and one edit mends it",
                    slip=KINDS[edit.kind][1],
                    hint=hint,
                )
        return None

    def _pen(self, trial: Trial, place: int) -> writing.Pen:
        pairs = zip(self.task.sides[place : place + 2], trial.readings, strict=True)
        return writing.Pen([(side, reading.spans) for side, reading in pairs])

    def _refuted(self, trial: Trial, place: int, reason: str, mend: Mend | None) -> Outcome:
        comparison, pen = trial.comparison, self._pen(trial, place)
        outcome = Outcome("refuted", reason, uses=trial.uses)
        world = comparison.screens[-1].world
        points = []
        for seed in range(3) if world.spread == "unit" else ():
            with suppress(*NO_VALUE):
                points.append(comparison.point(world.style, world.kept["shapes"], seed, "round"))
        failing = (
            each for each in points if comparison.state_at(each, comparison.left, comparison.right) == "fails"
        )
        point = next(failing, comparison.screens[-1])
        outcome.values = [writing.value_shown(point, each) for each in (comparison.left, comparison.right)]
        outcome.point = writing.place_of(point, pen)
        sides = self.task.sides[place : place + 2]
        if mend:
            outcome.slip, outcome.hint = KINDS[mend.edit.kind][1], self._hint(mend, place, pen)
        elif (
            is_figure(trial.sides[1])
            and not comparison.setting.letters
            and comparison.sign in ("=", "approx")
        ):
            is_exact = outcome.values[0].lstrip("-").isdigit()
            outcome.hint = tidy(
                f"{sides[0].text} {'=' if is_exact else _SIGNS['approx']} {outcome.values[0]}"
            )
        return outcome

    def _hint(self, mend: Mend, place: int, pen: writing.Pen) -> str | None:
        """It is read again, so that what is shown is what holds."""
        trial, sides = mend.trial, list(self.task.sides[place : place + 2])
        reading, sign = trial.readings[mend.side], self.task.links[place].sign
        for text in pen.spliced(sides[mend.side], reading.spans, mend.edit.old, mend.edit.new):
            side = side_of(text)
            if side.node and alarms.is_mended(
                trial, mend.side, reading_of(reading.habits, reading.flipped).term(side.node)
            ):
                sides[mend.side] = side
                return tidy(f"{sides[0].text} {_SIGNS.get(sign, sign)} {sides[1].text}")
        return None

    def _unchecked(self, attempt: Attempt | None, place: int) -> Outcome:
        sides = self.task.sides[place : place + 2]
        if problem := next((each.problem for each in sides if not each.node), ""):
            return unchecked("a side cannot be read: {}", problem)
        if place in self.blamed:
            return unchecked("it starts from a side that is refuted")
        if attempt and attempt.unsure and (why := attempt.unsure.supposing):
            return unchecked("it holds if {}: say so in the text, or in a comment `derive: given …`", why)
        if self.task.links[place].sign == "approx":
            return unchecked("how close the sides should be is not said")
        if attempt and not attempt.is_complete:
            return unchecked("it takes more work than a step is allowed")
        pairs = [self.trials.read(each) for each in sides]
        pen = writing.Pen([(side, reading.spans) for side, (_, reading) in zip(sides, pairs, strict=True)])
        if name := self._unexplained(pairs[0][0], pairs[1][0], pen):
            return unchecked(_DECLARE, name, name)
        return unchecked("it is no identity: if it rests on a fact, add that as a comment `derive: given …`")

    def _unexplained(self, left: Term, right: Term, pen: writing.Pen) -> str:
        """The one thing to declare: what only one side has, and no fact is about."""
        defined = {each.left.name or each.left for each in self.trials.rules(frozenset())}
        for side, other in ((left, right), (right, left)):
            for term in side.walk():
                is_lone = term.name not in other.letters if term.name else term not in other.walk()
                is_free = (
                    term.kind in ("call", "opaque", "symbol", "index", "probability", "moment")
                    and term.letters <= side.letters
                )
                if (
                    is_lone
                    and is_free
                    and (term.name or term) not in defined
                    and 0 < len(pen.written(term)) < 60
                ):
                    return tidy(pen.written(term))
        return ""
