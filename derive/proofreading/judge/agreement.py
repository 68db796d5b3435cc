"""Whether two sides agree at one point, given the errors of floats and of the author's rounding."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy

from derive.proofreading.judge import rounding
from derive.proofreading.terms.term import ZERO, Term
from derive.proofreading.worlds import NO_VALUE, Point, Undefined, Value, alike

State = Literal["holds", "unsure", "fails", "undefined"]
ORDERS = {"<": -1, "<=": -1, ">": 1, ">=": 1}  # the sign of the left side less the right


@dataclass(frozen=True)
class Agreement:
    sign: str  # also "shifted", for equal up to a constant
    varying: frozenset[str]  # in which a constant is constant
    is_solved: bool  # whether the point is a root, and so not exact

    def at(self, point: Point, left: Term, right: Term) -> State:
        try:
            return self._state(point, left, right, *alike(*self._values(point, left, right)))
        except NO_VALUE:
            return "undefined"

    def _values(self, point: Point, left: Term, right: Term) -> tuple[Value, Value]:
        first, second = point.value(left), point.value(right)
        if self.sign in ("propto", "shifted"):
            twin = point.world.twin(self.varying)
            one, other = twin.value(left), twin.value(right)
            if numpy.abs(first - one).max() <= 1e-12 * numpy.abs(first).max():
                raise Undefined
            return (first / one, second / other) if self.sign == "propto" else (first - one, second - other)
        may_turn = not point.world.setting.kinds.isdisjoint(
            ("derivative", "matrix")
        )  # a row may equal a column
        is_turned = may_turn and 1 in numpy.shape(first) and numpy.shape(first) == numpy.shape(second)[::-1]
        return first, second.T if is_turned else second

    def _state(self, point: Point, left: Term, right: Term, first: Value, second: Value) -> State:
        style, setting = point.world.style, point.world.setting
        gap, scale = _size(first - second), max(_size(first), _size(second))
        if not math.isfinite(gap) or (scale < 1e-7 and style.supposed & {"constants", "chain rule"}):
            return "undefined"  # a guess that makes both sides 0 shows nothing
        is_rough = style.is_literal or style.shapes or self.is_solved or "derivative" in setting.kinds
        scale = scale if scale >= 1e-5 else max(scale, _size_of_terms(point, left, right))
        tolerance = scale * (2e-6 if is_rough else 1e-11 if setting.letters else 1e-14)
        if not scale and setting.letters:
            return "undefined"
        if self.sign in ORDERS:
            return self._order(point, first - second, tolerance)
        if gap <= tolerance:
            return "holds"
        if self.sign in ("=", "approx") and (
            setting.has_decimals or self.sign == "approx" or not setting.letters
        ):
            return rounding.state(point, left, right, (first, second), self.sign == "approx") or _far(
                gap, tolerance
            )
        return _far(gap, tolerance)

    def _order(self, point: Point, difference: Value, tolerance: float) -> State:
        if not isinstance(difference, float):
            return "undefined"
        if abs(difference) > tolerance:
            return "holds" if difference * ORDERS[self.sign] > 0 else "fails"
        if "=" in self.sign:
            return "holds"
        is_special = point.world.spread in ("zero", "one") and not difference
        return "fails" if is_special else "undefined" if point.world.setting.letters else "unsure"


def _far(gap: float, tolerance: float) -> State:
    return "fails" if gap > 100 * tolerance else "unsure"


def _size(value: Value) -> float:
    return abs(value) if isinstance(value, float) else float(numpy.abs(value).max())


def _size_of_terms(point: Point, left: Term, right: Term) -> float:
    """Where they cancel, the error of a sum is that of its terms."""
    terms = [part for side in (left, right) if side.kind == "add" for part in side.parts]
    return max((_size(point.value(each)) for each in terms), default=1e-2 * (ZERO in (left, right)))
