"""Deciding one goal: a relation that has been read, with its givens and its doubts."""

from __future__ import annotations

from collections.abc import Container
from contextlib import suppress
from dataclasses import replace

import sympy
from sympy.core.function import AppliedUndef

from derive.algebra.givens import as_written
from derive.algebra.normal import normal_form
from derive.algebra.operators import Approach, ArgMin, Unsupported
from derive.checking.budget import Budget, OutOfTime
from derive.reading.claims import Goal
from derive.verdict import Counterexample, Verdict
from derive.verify import conclude, cross_check, test
from derive.verify.prove import prove

SHARE_FOR_PROOF = 0.4


def settle(goal: Goal, budget: Budget) -> tuple[Verdict, bool]:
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
    if verdict and trials.loses_domain:
        reason = "the givens allow a point where the left side is real and the right side is not"
        return Verdict("unchecked", f"{reason}, though it holds elsewhere: declare the domain"), False
    for claim in goal.same_solutions if verdict else ():
        if stray := test(claim, goal.givens).counterexample:
            reason = f"at {_readable(stray).place}, one side holds and the other has no value"
            return Verdict("unchecked", f"{reason}: leave that out, or declare the domain"), False
    return verdict, not trials.passed and not trials.may_have_value


def _unknowns_that_matter(goal: Goal, budget: Budget) -> list[str]:
    """An undefined name excuses nothing if it cancels."""
    left: Container[sympy.Basic] = goal.unknowns
    is_plain = isinstance(goal.relation, sympy.Eq) and not goal.relation.atoms(AppliedUndef)
    if goal.unknowns and not goal.doubts and is_plain:
        with suppress(Unsupported, OutOfTime):
            gap = budget.run(
                lambda: normal_form(goal.relation.lhs - goal.relation.rhs, goal.givens), SHARE_FOR_PROOF / 4
            )
            left = goal.givens.dependencies(gap)
    return [why for name, why in goal.unknowns.items() if name in left]


def _beyond_testing(goal: Goal) -> str | None:
    """The functions that stand in for an undefined one are smooth and vanish at infinity, which may be why it held."""
    called = goal.relation.atoms(AppliedUndef)
    unknown = sorted(as_written(call.func) for call in called if not goal.givens.is_defined(call))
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
        point.append((as_written(name) + bracket + indices, value))
    return replace(counterexample, point=tuple(point))
