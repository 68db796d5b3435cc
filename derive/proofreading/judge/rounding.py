"""How far two sides may differ because their numbers are rounded, or are in other units."""

from __future__ import annotations

import math
from decimal import Decimal
from typing import Literal

import numpy

from derive.proofreading.terms.term import Term, number, substituted
from derive.proofreading.worlds import Point, Value

MOST_DECIMALS = 40
UNSHOWN = 1 / 300  # the error that a rounded step in the author's own working may leave
_UNITS = (7, 12, 24, 52, 60, 360, 365, 3600)  # of time, beside the powers of ten


def state(
    point: Point, left: Term, right: Term, values: tuple[Value, Value], is_approximate: bool
) -> Literal["holds", "unsure"] | None:
    """Of sides that are not equal. None, if no rounding explains it."""
    first, second = map(numpy.ravel, values)
    gap, (results, everything) = numpy.abs(first - second), _slacks(point, left, right, is_approximate)
    short = (numpy.abs(first) - numpy.abs(second)) * numpy.sign(first * second)
    is_cut_off = (short > 0) & (short < 1.999 * results) & is_figure(right)  # as 2/3 is in 0.66
    if numpy.all((gap <= results * 1.000001) | (gap <= 1e-13 * numpy.abs(first)) | is_cut_off):
        return "unsure" if left.letters and is_figure(right) else "holds"  # eˣ ≈ 1 rounds nothing
    has_letters = bool(point.world.setting.letters)
    is_loose = is_approximate and (has_letters or not is_figure(right) or not _decimals(right))
    is_near = not has_letters and _is_near(float(first[gap.argmax()]), float(gap.max()), left, right)
    return "unsure" if is_loose or is_near or numpy.all(gap <= everything + 1e-13) else None


def is_figure(side: Term) -> bool:
    """Whether it is only a number as a result is written: −0.25, 12 %, 3.1 × 10⁻⁴, or a list of such."""
    if side.kind in ("negate", "matrix") or side.text == "percent":
        return all(map(is_figure, side.parts))
    if side.kind == "multiply":
        return len(
            rest := [each for each in side.parts if each.text != "±" and not _is_power_of_ten(each)]
        ) == 1 and is_figure(rest[0])
    return side.kind == "number"


def _is_power_of_ten(term: Term) -> bool:
    return term.kind == "power" and term.parts[0].text == "10"


def _decimals(side: Term) -> list[Term]:
    found = [each for each in side.walk() if each.kind == "number" and not each.text.isdigit()]
    return found + [
        each.parts[0] for each in side.walk() if each.text == "percent" and each.parts[0].text.isdigit()
    ]


def _digits(figure: Term) -> int:
    return len(Decimal(figure.text).as_tuple().digits)


def _half_unit(figure: Term) -> Decimal:
    return Decimal(5).scaleb(int(Decimal(figure.text).as_tuple().exponent) - 1)


def _slacks(point: Point, left: Term, right: Term, is_approximate: bool) -> tuple[Value, Value]:
    """What the rounding of the results allows, and what that of all decimals does."""
    results: Value = 0.0
    everything: Value = 0.0
    for side, other in ((right, left), (left, right)):
        for figure in _rounded(side, is_approximate)[:MOST_DECIMALS]:
            if figure in other.walk() and point.world.setting.letters:
                continue  # it is only copied
            moved = substituted(side, {figure: number(Decimal(figure.text) + _half_unit(figure))})
            change = numpy.ravel(numpy.abs(point.value(moved) - point.value(side)))
            is_new = side is right and (is_figure(side) or figure not in other.walk())
            is_result = is_new or (is_figure(side) and not is_figure(other))
            is_tidy = _digits(figure) == 1 or (_digits(figure) == 2 and figure.text.endswith("5"))
            results = results + change * (is_result and (is_figure(side) or not is_tidy))
            everything = everything + change * (is_result or not is_tidy or figure.text.startswith("0.00"))
    return results, everything


def _rounded(side: Term, is_approximate: bool) -> list[Term]:
    """The numbers that may be. After an equals sign, 0.3 and 12 are meant exactly."""
    if is_figure(side) and is_approximate:
        exponents = {part for each in side.walk() if _is_power_of_ten(each) for part in each.walk()}
        return [each for each in side.walk() if each.kind == "number" and each not in exponents]
    is_small = side.text == "percent"
    return [
        each
        for each in dict.fromkeys(_decimals(side))
        if _digits(each) > 1 or is_small or each.text.startswith("0.0")
    ]


def _is_near(value: float, gap: float, left: Term, right: Term) -> bool:
    """As near as rounding that is not shown could leave it: 1/3 = 0.3, or 4461/3 = 1500."""
    size, figure = abs(value), next((each for each in right.walk() if each.kind == "number"), None)
    if any(map(_is_power_of_ten, right.items("multiply"))) and not _decimals(right):
        return gap < size / 20  # an order of magnitude
    if gap < size * 1e-7 and not float(value).is_integer():
        return True  # a remark on floats
    if figure is None or not is_figure(right):
        return gap < size * UNSHOWN and bool(_decimals(left) or _decimals(right))
    if not figure.text.isdigit():
        return gap < size * UNSHOWN or (_digits(figure) == 1 and gap <= _half_unit(figure))
    is_exact = not _decimals(left) and left.kinds.isdisjoint(("divide", "apply"))
    unit = 10 ** (len(figure.text) - len(figure.text.rstrip("0")))
    return not is_exact and gap < min(unit, size / (5 if unit == 1 and size >= 5 else 20))


def may_be_in_other_units(first: float, second: float, has_unit: bool) -> bool:
    """As 9/359 = 25.1 is, before "per 1000". Per cent and thousands may go without saying."""
    if not first or not second or (first > 0) != (second > 0):
        return False
    ratio = max(first / second, second / first)
    units = (*_UNITS, 10 ** max(round(math.log10(ratio)), 1)) if has_unit else (100, 1000, 10**6)
    return any(abs(ratio / each - 1) < 0.05 for each in units)
