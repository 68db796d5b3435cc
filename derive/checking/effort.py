"""A limit on the search for a slip, counted in tries, so that a hint does not depend on the machine."""

from __future__ import annotations

import sympy

from derive.algebra.operators import Inverse, InverseEntry, Least
from derive.probability.questions import Question
from derive.reading.claims import Goal

TRIES = 240
COSTLY = 6  # what one try counts for, if it takes a quadrature, a series, an inverse or a law
_COSTLY_KINDS = (sympy.Integral, Inverse, InverseEntry, Least)


class Effort:
    def __init__(self, tries: int = TRIES, weight: int = 1) -> None:
        self.left, self.weight = tries, weight

    def renewed(self) -> Effort:
        """For the left side, where a slip is less likely."""
        return Effort(TRIES // 3, self.weight)

    def weigh(self, goal: Goal) -> None:
        relation = goal.relation
        has_series = any(each.has(sympy.oo) for each in relation.atoms(sympy.Sum))
        if has_series or any(goal.givens.reaches(relation, kind) for kind in _COSTLY_KINDS):
            self.weight = COSTLY
        elif relation.has(Question):  # the side that asks is evaluated only once at each point
            self.weight = COSTLY // 3

    def spend(self, tries: int = 1) -> bool:
        """Whether there was anything left."""
        was_spent, self.left = self.is_spent, self.left - tries * self.weight
        return not was_spent

    @property
    def is_spent(self) -> bool:
        return self.left <= 0
