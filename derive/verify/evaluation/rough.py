"""Comparing values of which some were computed in floats, and come with a bound on their error."""

from __future__ import annotations

from collections.abc import Callable
from random import Random

from derive.verify.evaluation.arithmetic import Arithmetic, Inconclusive
from derive.verify.evaluation.points import Number

SHAKES, SAFETY = 4, 10
FEWEST_DIGITS = 6  # to which two sides must be known before they count as equal
SMALLEST_GAP = 1e-9  # the same, beside an exact 0
CLOSE_LOOK = 50  # from these digits on, two constants that floats cannot tell apart are computed in full
_IN_FULL = -1
Sides = Callable[[], tuple[Number, Number]]


class Roughness:
    """An error's effect on a whole side is measured by moving each rough value within its bound."""

    def __init__(self, numbers: Arithmetic) -> None:
        self.numbers, self._digits = numbers, numbers.digits
        self.is_used = False
        self.has_free_values = False
        self.shake = 0  # part of the key of anything that is remembered
        self._random = Random(0)

    @property
    def is_unwanted(self) -> bool:
        """Whether more digits have been asked for, as a difference quotient does."""
        return self.shake == _IN_FULL or self.numbers.digits > self._digits

    def value(self, estimate: float, error: float) -> Number:
        self.is_used = True
        shift = self._random.choice([-1, 1]) * self._random.uniform(0.5, 1) if self.shake > 0 else 0
        return self.numbers.context.mpf(estimate) + shift * self.numbers.context.mpf(error)

    def sign(self, sides: Sides) -> int | None:
        """The sign of the gap between two sides; None if no rough value bears on it."""
        if not self.is_used or self.shake > 0:
            return None
        left, right = map(self.numbers.rounded, sides())
        gaps = [self._gap(sides, shake) for shake in range(1, SHAKES + 1)]
        if len(set(gaps)) == 1:
            return None
        with self.numbers.jittered():  # the other side may have lost its digits too, as Φ(13) − Φ(12) does
            gaps += [self._gap(sides, shake) for shake in (1, 2)]
        doubt = SAFETY * max(abs(gap - (left - right)) for gap in gaps)
        if abs(left - right) > doubt:
            return 1 if left > right else -1
        is_tie = doubt <= (max(abs(left), abs(right)) / 10**FEWEST_DIGITS if left and right else SMALLEST_GAP)
        wants_more = not is_tie or (self._digits >= CLOSE_LOOK and not self.has_free_values)
        if wants_more and not self.is_unwanted and (found := self._in_full(sides)) is not None:
            return found
        if not is_tie:
            raise Inconclusive("a probability or a mean cannot be computed precisely enough")
        return 0

    def _gap(self, sides: Sides, shake: int) -> Number:
        before, self.shake = self.shake, shake
        try:
            return self.numbers.rounded(self.numbers.subtract(*sides()))
        finally:
            self.shake = before

    def _in_full(self, sides: Sides) -> int | None:
        """The sign without floats, if there is a way to do without them."""
        self.is_used = False
        gap = self._gap(sides, _IN_FULL)
        if self.is_used:
            return None
        self.is_used = True
        if abs(gap) * 10**self._digits <= max(abs(self.numbers.rounded(side)) for side in sides()):
            return 0
        with self.numbers.finer(self._digits // 2):
            finer = self._gap(sides, _IN_FULL)
        if not finer or abs(finer - gap) > abs(finer) / 10**6:
            return 0 if abs(finer) < abs(gap) / 10**5 else None
        self.shake = _IN_FULL  # so that the gap is shown
        return 1 if finer > 0 else -1
