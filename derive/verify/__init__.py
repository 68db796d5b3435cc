"""Proving, testing and refuting a claim under explicit givens. Others use `verify`, or its stages below.

`prove` has the exact arguments. `trials` and `probes` choose points, at which `evaluation/` computes both sides.
"""

from __future__ import annotations

from functools import lru_cache

import sympy
from sympy.logic.boolalg import Boolean

from derive.algebra.definitions import value_of
from derive.algebra.domains import exact
from derive.algebra.givens import Givens, head
from derive.algebra.operators import (
    Inverse,
    Least,
    Minimiser,
    MultipleIntegral,
    Near,
    Proportional,
    Repeated,
    Root,
    equation,
)
from derive.probability.questions import Question
from derive.verdict import Verdict
from derive.verify import ladder
from derive.verify.evaluation.rough import FEWEST_DIGITS
from derive.verify.probes import Probes, with_usual_values
from derive.verify.prove import prove
from derive.verify.trials import Trials, hunt, try_out

__all__ = ["verify"]

DIGITS = 50
CROSS_CHECK_DIGITS = 20
# Points to pass, for a claim that is cheap to evaluate and for one that is costly.
POINTS_TO_TEST = (40, 6)
# An inequality may fail on a small part of its domain, so it takes this many times more.
FOR_INEQUALITIES = 3
POINTS_TO_CROSS_CHECK = (6, 2)
CLOSE_LOOK = (2, 300)  # points and digits, for a gap such as exp(−200)
MOST_FURTHER_DIGITS = 3000


def verify(claim: Boolean, givens: Givens | None = None) -> Verdict:
    """Decide a SymPy relation. A proof counts only if the claim also holds numerically, by separate code."""
    if not isinstance(claim, Boolean | bool) or isinstance(claim, sympy.Symbol):
        raise TypeError(
            f"a claim must be a SymPy relation, such as Eq(left, right, evaluate=False), not {claim!r}"
        )
    claim = exact(claim)
    givens = (givens or Givens()).with_sizes(claim)
    if isinstance(claim, Proportional):
        if givens.dependencies(claim.args[2]) & set(map(head, claim.args[3])):
            return Verdict("unchecked", "the factor between its sides is not constant")
        claim = claim.equation
    elif isinstance(claim, sympy.Eq) and claim.rhs.is_Matrix:
        claim = sympy.And(*map(equation, value_of(claim.lhs, givens), claim.rhs))
    return _verify(claim, givens)


@lru_cache(maxsize=4096)
def _verify(claim: Boolean, givens: Givens) -> Verdict:
    proved = prove(claim, givens)
    return conclude(claim, givens, proved, (cross_check if proved else test)(claim, givens))


def cross_check(claim: Boolean, givens: Givens) -> Trials:
    wanted = POINTS_TO_CROSS_CHECK[_is_costly(claim, givens)]
    trials = try_out(claim, givens, wanted, CROSS_CHECK_DIGITS)
    if trials.passed and not trials.counterexample:
        Probes(claim, givens, trials).at_kinks()
    with_usual_values(claim, givens, trials, CROSS_CHECK_DIGITS)
    return trials


def test(claim: Boolean, givens: Givens) -> Trials:
    trials = try_out(claim, givens, _points_to_test(claim, givens), DIGITS)
    if trials.passed and not trials.counterexample:
        Probes(claim, givens, trials).everywhere()
    if trials.passed and not trials.counterexample and not _is_costly(claim, givens):
        trials.counterexample = _close_look(claim, givens).counterexample or hunt(claim, givens)
    with_usual_values(claim, givens, trials, DIGITS)
    return trials


def _close_look(claim: Boolean, givens: Givens) -> Trials:
    """A constant c in an exponent may hide a gap of exp(−c)."""
    points, digits = CLOSE_LOOK
    if not givens.dependencies(claim) and not claim.has(sympy.gamma, sympy.factorial, sympy.beta):
        largest = max(ladder.constants(claim, givens), default=0)
        digits += int(largest) if largest <= MOST_FURTHER_DIGITS else 0
    return try_out(claim, givens, points, digits)


def _points_to_test(claim: Boolean, givens: Givens) -> int:
    is_equation = isinstance(claim, sympy.Eq | Near)
    return POINTS_TO_TEST[_is_costly(claim, givens)] * (1 if is_equation else FOR_INEQUALITIES)


def _is_costly(claim: Boolean, givens: Givens) -> bool:
    """An integral or a series costs a thousand evaluations, and an inverse dozens."""
    has_series = any(each.has(sympy.oo) for each in claim.atoms(sympy.Sum))
    is_iterative = any(
        givens.reaches(claim, kind) for kind in (sympy.Integral, MultipleIntegral, Minimiser, Root, Question)
    )
    return has_series or is_iterative or claim.has(Inverse, Least, Repeated)


def conclude(claim: Boolean, givens: Givens, proved: bool, trials: Trials) -> Verdict:
    wanted = _points_to_test(claim, givens)
    if trials.counterexample:
        return Verdict(
            "refuted", "the two sides differ at a point that meets the givens", trials.counterexample
        )
    if proved and trials.passed:
        how = "to the digits shown" if isinstance(claim, Near) else "exactly"
        return Verdict("proved", f"it follows from the givens {how}, wherever both sides are defined")
    if trials.passed and trials.is_vacuous(claim):
        return Verdict("unchecked", "no point was found where its premise holds")
    if trials.obstacle:
        return Verdict("unchecked", trials.obstacle)
    if trials.passed == wanted:
        where = f"held at {wanted} points" if givens.dependencies(claim) else "has no free value, and holds"
        digits = f"to at least {FEWEST_DIGITS}" if trials.is_rough else f"at {DIGITS}"
        return Verdict("tested", f"no proof was found, but it {where}, {digits} digits")
    return Verdict("unchecked", _obstacle(trials))


def _obstacle(trials: Trials) -> str:
    if trials.doubts:
        return trials.doubts.most_common(1)[0][0]
    found = "too few points were" if trials.passed else "no point was"
    if trials.gaps:
        return f"{found} found where both sides are defined: {trials.gaps.most_common(1)[0][0]}"
    return f"{found} found where the givens hold: they may contradict each other"
