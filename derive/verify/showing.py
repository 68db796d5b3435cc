"""Numbers as a counterexample prints them: short, but never so short that a difference is hidden."""

from __future__ import annotations

from fractions import Fraction

from derive.verify.evaluation.arithmetic import Arithmetic
from derive.verify.evaluation.points import Number

LONGEST_TERM = 10**6
LARGEST_MAGNITUDE = 10**9  # in bits; beyond it, even the exponent is too long to print


def shown(value: Number, numbers: Arithmetic) -> str:
    """A short fraction as it is, one just beside a short fraction as their sum, and else six digits."""
    if isinstance(value, Fraction) and not _is_short(value):
        if (value * 1000).denominator == 1 and abs(value) < 10**9:
            return _decimal(value, 12, numbers)
        near = value.limit_denominator(100)
        if near != value and abs(value - near) * 10**5 < abs(near) < 10**9:
            return _beside(str(near), value - near, numbers)
    return _rounded(value, 6, numbers)


def sides_apart(left: Number, right: Number, numbers: Arithmetic) -> list[str]:
    """Both sides, with twelve digits if it takes them, and then one as the other plus the difference."""
    if numbers.is_infinite(left) or numbers.is_infinite(right) or not (gap := numbers.subtract(left, right)):
        return [shown(left, numbers), shown(right, numbers)]
    for digits in (6, 12):
        if len({_decimal(side, digits, numbers) for side in (left, right)}) > 1:
            return [_rounded(side, digits, numbers) for side in (left, right)]
    if _is_short(left):
        return [str(left), _beside(str(left), -gap, numbers)]
    return [_beside(base := _rounded(right, 6, numbers), gap, numbers), base]


def _is_short(value: Number) -> bool:
    return isinstance(value, Fraction) and max(abs(value.numerator), value.denominator) < LONGEST_TERM


def _beside(base: str, gap: Number, numbers: Arithmetic) -> str:
    return f"{base} {'+' if gap > 0 else '-'} {_decimal(abs(gap), 6, numbers)}"


def _rounded(value: Number, digits: int, numbers: Arithmetic) -> str:
    if not _is_short(value):
        return _decimal(value, digits, numbers)
    is_decimal = value.denominator > 50 and value.denominator % 5 == 0 == 10**6 % value.denominator
    return _decimal(value, 12, numbers) if is_decimal else str(value)


def _decimal(value: Number, digits: int, numbers: Arithmetic) -> str:
    context, value = numbers.context, numbers.rounded(value)
    if value and LARGEST_MAGNITUDE < abs(context.mag(value)) < context.inf:
        return f"{'-' * (value < 0)}10^({_decimal(context.log10(abs(value)), digits, numbers)})"
    return str(context.nstr(value, digits)).replace(".0e", "e").removesuffix(".0")
