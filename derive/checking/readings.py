"""Deciding one step under each plausible reading. It is refuted only if they all fail."""

from __future__ import annotations

from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy
from sympy.core.function import AppliedUndef

from derive.algebra.normal import normal_form
from derive.algebra.operators import Approach, ArgMin, Unsupported
from derive.checking.budget import Budget, OutOfTime
from derive.reading.claims import Goal, Statement
from derive.reading.errors import ShapeMismatch, Unreadable
from derive.reading.scope import Choices
from derive.verify import Counterexample, Verdict, conclude, cross_check, test
from derive.verify.prove import prove
from derive.verify.quadrature import DIVERGES

MOST_READINGS = 40
SHARE_FOR_PROOF = 0.4
Taken = Mapping[object, int]


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    choices: Choices
    has_failed: bool = False  # whether this reading is ruled out, even if it cannot be called wrong
    literal: Outcome | None = None  # that of the text as it stands, if only an excuse makes it hold


def decide(statement: Statement, budget: Budget, is_brief: bool = False) -> Outcome:
    """A brief look changes one reading at a time."""
    outcomes: list[Outcome] = []
    waiting: list[Taken] = [{}]
    for taken in waiting:
        if len(outcomes) == MOST_READINGS // 4 and outcomes[0].verdict.status == "unchecked":
            break
        if len(outcomes) == MOST_READINGS:
            return Outcome(Verdict("unchecked", "it can be read in too many ways: add brackets"), Choices())
        outcomes.append(outcome := under(statement, taken, budget))
        if outcome.verdict:
            return outcome
        excused = [
            outcome.choices.met[key][way] for key, way in taken.items() if key in outcome.choices.excuses
        ]
        if not outcome.has_failed and outcome.verdict.reason in excused:
            return replace(outcome, literal=outcomes[0])
        for key, ways in outcome.choices.met.items():
            others = (
                {**taken, key: way}
                for way in range(1, len(ways))
                if key not in taken and not (is_brief and taken)
            )
            waiting += [each for each in others if each not in waiting]
    first = outcomes[0]
    if first.verdict.status != "refuted":
        return first
    open_readings = [each for each in outcomes if not each.has_failed]
    with_values = [
        each
        for each in outcomes
        if each.verdict.counterexample and not each.choices.excuses & each.choices.taken.keys()
    ]
    return next(iter([*open_readings, *with_values, first]))


def under(statement: Statement, taken: Taken, budget: Budget) -> Outcome:
    """The verdict under one reading."""
    choices = Choices(taken)
    try:
        goal = statement.read(choices)
    except ShapeMismatch as mismatch:
        return Outcome(Verdict("refuted", str(mismatch), slip="shape"), choices, True)
    except (Unreadable, Unsupported) as error:
        return Outcome(Verdict("unchecked", str(error)), choices, True)
    verdict, has_failed = settle(goal, budget, statement.is_prose)
    if not verdict:
        return Outcome(verdict, choices, has_failed)
    ways = {key: options[taken.get(key, 0)] for key, options in choices.met.items()}
    if excuses := [way for key, way in ways.items() if key in choices.excuses and way]:
        return Outcome(Verdict("unchecked", excuses[0]), choices)
    notes = "; ".join(dict.fromkeys(filter(None, [*ways.values(), *goal.notes])))
    return Outcome(replace(verdict, reason=verdict.reason + f" (reading: {notes})" * bool(notes)), choices)


def settle(goal: Goal, budget: Budget, is_prose: bool = False) -> tuple[Verdict, bool]:
    """The verdict, and whether the goal is ruled out. A few points come first, since they refute quickly."""
    trials, proved = cross_check(goal.relation, goal.givens), False
    if trials.passed and not trials.counterexample:
        proved = goal.is_provable and _proves(goal, budget)
        if not proved and (why := _beyond_testing(goal)):
            return Verdict("unchecked", why), False
        trials = trials if proved else test(goal.relation, goal.givens)
    verdict = conclude(goal.relation, goal.givens, proved, trials)
    if verdict.counterexample:
        verdict = replace(verdict, counterexample=_readable(verdict.counterexample))
        doubts = [*_unknowns_that_matter(goal, budget), *goal.doubts]
        return Verdict("unchecked", doubts[0]) if doubts else verdict, True
    if verdict and trials.loses_domain and not is_prose:
        reason = "the givens allow a point where the left side is real and the right side is not"
        return Verdict("unchecked", f"{reason}, though it holds elsewhere: declare the domain"), False
    return verdict, not trials.passed and trials.doubts.keys() <= {DIVERGES}


def _unknowns_that_matter(goal: Goal, budget: Budget) -> list[str]:
    """An undefined name excuses nothing if it cancels."""
    left: Container[sympy.Basic] = goal.unknowns
    if (
        goal.unknowns
        and not goal.doubts
        and isinstance(goal.relation, sympy.Eq)
        and not goal.relation.atoms(AppliedUndef)
    ):
        with suppress(Unsupported, OutOfTime):
            gap = budget.run(
                lambda: normal_form(goal.relation.lhs - goal.relation.rhs, goal.givens), SHARE_FOR_PROOF / 4
            )
            left = goal.givens.dependencies(gap)
    return [why for name, why in goal.unknowns.items() if name in left]


def _beyond_testing(goal: Goal) -> str | None:
    """The functions that stand in for an undefined one are smooth and vanish at infinity, which may be why it held."""
    unknown = sorted(
        str(call.func).split("#")[0]
        for call in goal.relation.atoms(AppliedUndef)
        if not goal.givens.is_defined(call)
    )
    is_identity = isinstance(goal.relation, sympy.Eq) and not goal.relation.has(
        Approach, sympy.Integral, ArgMin
    )
    return f"the function {unknown[0]} has no definition" if unknown and not is_identity else None


def _proves(goal: Goal, budget: Budget) -> bool:
    try:
        return budget.run(lambda: prove(goal.relation, goal.givens), SHARE_FOR_PROOF)
    except OutOfTime:
        return False


def _readable(counterexample: Counterexample) -> Counterexample:
    """Without the marks that keep an array apart from a number of the same letter."""
    point = []
    for label, value in counterexample.point:
        name, bracket, indices = label.rpartition("[") if label.endswith("]") else (label, "", "")
        point.append((name.split("#")[0] + bracket + indices, value))
    return replace(counterexample, point=tuple(point))
