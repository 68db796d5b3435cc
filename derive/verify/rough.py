"""Comparing values of which some were computed in floats, and come with a bound on their error."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random

from derive.verify.arithmetic import Arithmetic, Inconclusive
from derive.verify.points import Number

SHAKES = 4
SAFETY = 10
FEWEST_DIGITS = 6  # to which two sides must be known before they count as equal
SMALLEST_GAP = 1e-9  # the same, beside an exact 0


@dataclass
class Roughness:
    """An error's effect on a whole side is measured by moving each rough value within its bound."""

    is_used: bool = False
    shake: int = 0  # part of the key of anything that is remembered

    def value(self, name: object, estimate: float, error: float, numbers: Arithmetic) -> Number:
        self.is_used = True
        random = Random(f"{self.shake} {name}")
        shift = random.choice([-1, 1]) * random.uniform(0.5, 1) if self.shake else 0
        return numbers.context.mpf(estimate) + shift * numbers.context.mpf(error)

    @contextmanager
    def _shaken(self, shake: int) -> Iterator[None]:
        self.shake = shake
        try:
            yield
        finally:
            self.shake = 0

    def sign(self, sides: Callable[[], tuple[Number, Number]], numbers: Arithmetic) -> int | None:
        """The sign of the gap between two sides; None if no rough value bears on it."""
        if not self.is_used or self.shake:
            return None
        left, right = map(numbers.rounded, sides())
        gaps = []
        for shake in range(1, SHAKES + 1):
            with self._shaken(shake):
                gaps.append(numbers.rounded(numbers.subtract(*sides())))
        doubt = SAFETY * max(abs(gap - (left - right)) for gap in gaps)
        if not doubt > 0:
            return None
        if abs(left - right) > doubt:
            return 1 if left > right else -1
        if doubt <= (max(abs(left), abs(right)) / 10**FEWEST_DIGITS if left and right else SMALLEST_GAP):
            return 0
        raise Inconclusive("a probability or a mean cannot be computed precisely enough")
