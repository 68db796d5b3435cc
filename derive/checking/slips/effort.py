"""A limit on the search for a slip, counted in tries, so that a hint does not depend on the machine."""

from __future__ import annotations

import sympy

from derive.algebra.operators import Inverse, InverseEntry, Least
from derive.probability.questions import Question
from derive.reading.claims import Goal

TRIES = 240  # for each side
# What one try counts for. The side that asks under a law is evaluated only once at each point.
_WEIGHTS = {sympy.Integral: 6, Least: 6, Inverse: 2, InverseEntry: 2, Question: 2}


class Effort:
    def __init__(self) -> None:
        self.left, self.weight = TRIES, 1

    def weigh(self, goal: Goal) -> None:
        relation = goal.relation
        weights = [weight for kind, weight in _WEIGHTS.items() if goal.givens.reaches(relation, kind)]
        weights += [_WEIGHTS[sympy.Integral] for each in relation.atoms(sympy.Sum) if each.has(sympy.oo)]
        self.weight = max(weights, default=1) * len(sympy.And.make_args(relation))

    def renew(self) -> None:
        self.left = TRIES

    def spend(self, tries: int = 1) -> bool:
        """Whether there was anything left."""
        was_spent, self.left = self.is_spent, self.left - tries * self.weight
        return not was_spent

    @property
    def is_spent(self) -> bool:
        return self.left <= 0
