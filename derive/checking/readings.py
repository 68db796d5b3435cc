"""Deciding one step under each plausible reading. It is refuted only if they all fail."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from derive.algebra.operators import Unsupported
from derive.checking import conventions
from derive.checking.budget import Budget
from derive.checking.goals import settle
from derive.reading.claims import Statement
from derive.reading.errors import ShapeMismatch, Unreadable
from derive.reading.symbols.choices import Choices
from derive.verdict import Verdict

MOST_READINGS = 40
Taken = Mapping[object, int]


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    choices: Choices
    has_failed: bool = False  # whether this reading is ruled out, even if it cannot be called wrong
    is_excused: bool = False  # whether it holds, but only in a way that the text does not allow


def decide(statement: Statement, budget: Budget) -> Outcome:
    outcomes: list[Outcome] = []
    waiting: list[Taken] = [{}]
    for taken in waiting:
        if len(outcomes) == MOST_READINGS // 4 and outcomes[0].verdict.status == "unchecked":
            break
        if len(outcomes) == MOST_READINGS:
            return Outcome(Verdict("unchecked", "it can be read in too many ways: add brackets"), Choices())
        outcomes.append(outcome := under(statement, taken, budget))
        if outcome.verdict or outcome.is_excused:
            return outcome
        for key, ways in outcome.choices.met.items():
            others = ({**taken, key: way} for way in range(1, len(ways)) if key not in taken)
            waiting += [each for each in others if each not in waiting]
    first = outcomes[0]
    if first.verdict.status != "refuted":
        return first
    open_readings = [each for each in outcomes if not each.has_failed]
    allowed = (each for each in outcomes if not each.choices.excuses & each.choices.taken.keys())
    with_values = [each for each in allowed if each.verdict.counterexample]
    return next(iter([*open_readings, *with_values, first]))


def under(statement: Statement, taken: Taken, budget: Budget) -> Outcome:
    """The verdict under one reading."""
    choices = Choices(taken, settled=dict(conventions.settled(tuple(statement.sources))))
    try:
        goal = statement.read(choices)
    except ShapeMismatch as mismatch:
        return Outcome(Verdict("refuted", str(mismatch), slip="shape"), choices, True)
    except (Unreadable, Unsupported) as error:
        return Outcome(Verdict("unchecked", str(error)), choices, True)
    verdict, has_failed = settle(goal, budget)
    if not verdict:
        return Outcome(verdict, choices, has_failed)
    ways = {key: options[taken.get(key, 0)] for key, options in choices.met.items()}
    if excuses := [way for key, way in ways.items() if key in choices.excuses and way]:
        return Outcome(Verdict("unchecked", excuses[0]), choices, is_excused=True)
    notes = "; ".join(dict.fromkeys(filter(None, [*ways.values(), *goal.notes])))
    return Outcome(replace(verdict, reason=verdict.reason + f" (reading: {notes})" * bool(notes)), choices)
