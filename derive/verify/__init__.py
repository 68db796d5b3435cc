"""Proving, testing and refuting a claim under explicit givens."""

from __future__ import annotations

from functools import lru_cache

import sympy
from sympy.logic.boolalg import Boolean

from derive.algebra.domains import exact
from derive.algebra.givens import Givens
from derive.verify.prove import prove
from derive.verify.trials import Trials, try_out
from derive.verify.verdict import Counterexample, Verdict

__all__ = ["Counterexample", "Verdict", "verify"]

DIGITS = 50
CROSS_CHECK_DIGITS = 20
# Points to pass, without and with an integral, which costs a thousand evaluations.
POINTS_TO_TEST = (40, 8)
POINTS_TO_CROSS_CHECK = (6, 2)


def verify(claim: Boolean, givens: Givens | None = None) -> Verdict:
    """Decide a SymPy relation. A proof counts only if the claim also holds numerically, by separate code."""
    if not isinstance(claim, Boolean | bool) or isinstance(claim, sympy.Symbol):
        raise TypeError(
            f"a claim must be a SymPy relation, such as Eq(left, right, evaluate=False), not {claim!r}"
        )
    claim = exact(claim)
    return _verify(claim, (givens or Givens()).with_sizes(claim))


@lru_cache(maxsize=4096)
def _verify(claim: Boolean, givens: Givens) -> Verdict:
    proved = prove(claim, givens)
    wanted = (POINTS_TO_CROSS_CHECK if proved else POINTS_TO_TEST)[givens.reaches(claim, sympy.Integral)]
    trials = try_out(claim, givens, wanted, CROSS_CHECK_DIGITS if proved else DIGITS)
    if trials.counterexample:
        return Verdict(
            "refuted", "the two sides differ at a point that meets the givens", trials.counterexample
        )
    if proved and trials.passed:
        return Verdict("proved", "it follows from the givens exactly, wherever both sides are defined")
    if trials.passed == wanted:
        return Verdict("tested", f"no proof was found, but it held at {wanted} points, at {DIGITS} digits")
    return Verdict("unchecked", _obstacle(trials))


def _obstacle(trials: Trials) -> str:
    if trials.doubts:
        return trials.doubts.most_common(1)[0][0]
    found = "too few points were" if trials.passed else "no point was"
    if trials.gaps:
        return f"{found} found where both sides are defined: {trials.gaps.most_common(1)[0][0]}"
    return f"{found} found where the givens hold: they may contradict each other"
