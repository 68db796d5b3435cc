"""The values that a statistician expects of a letter. They choose among counterexamples, and prove nothing."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache

from derive.algebra.givens import as_written
from derive.verify.evaluation.points import Key, Number, Point, Slot


def _fractions(text: str) -> tuple[Fraction, ...]:
    return tuple(map(Fraction, text.split()))


SIZES, COUNTS = _fractions("2 3 4 5"), _fractions("1 2")
SHARES, SCALES = _fractions("1/3 1/4 2/3 1/5 3/4 1/2"), _fractions("2 3 1/2 3/2")
_USUAL = {
    **dict.fromkeys(("n", "N", "K"), SIZES),
    "k": COUNTS,
    **dict.fromkeys(("p", "q", "theta", "θ"), SHARES),
    **dict.fromkeys(("sigma", "σ", "lambda", "λ", "tau", "τ", "alpha", "α", "beta", "β", "nu", "ν"), SCALES),
}


@lru_cache(maxsize=1000)
def usual(name: Slot) -> tuple[Fraction, ...]:
    return _USUAL.get(re.split(r"[_']", as_written(name).lstrip("\\"))[0], ())


def customary(point: Point, names: list[Slot]) -> Point:
    """The same point, with a usual value for each of these letters that it does not yet pin."""
    pins: dict[Key | Slot, tuple[Fraction, ...]] = {
        name: tuple(point.random((name, ())).sample(usual(name), len(usual(name))))
        for name in names
        if usual(name)
    }
    return point.pinned({**pins, **point.pins})


def oddities(values: Mapping[Key, Number]) -> int:
    """How many of the values would surprise a reader."""
    sizes = [value for (name, _), value in values.items() if usual(name) is SIZES]

    def is_usual(kind: tuple[Fraction, ...], value: Number) -> bool:
        is_whole = isinstance(value, Fraction) and value.denominator == 1
        if kind is COUNTS:
            return is_whole and value >= 0 and all(value <= size for size in sizes)
        return value > 0 and (is_whole if kind is SIZES else kind is SCALES or value < 1)

    return sum(not is_usual(usual(name), value) for (name, _), value in values.items() if usual(name))
