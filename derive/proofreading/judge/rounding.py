"""How far two sides may differ because their decimals are rounded."""

from __future__ import annotations

from decimal import Decimal

import numpy

from derive.proofreading.terms.term import Term, number, substituted
from derive.proofreading.worlds import Point, Value

MOST_DECIMALS = 40


def _decimals(side: Term) -> list[Term]:
    found = [each for each in side.walk() if each.kind == "number" and not each.text.isdigit()]
    return found + [
        each.parts[0] for each in side.walk() if each.text == "percent" and each.parts[0].text.isdigit()
    ]


def is_figure(side: Term) -> bool:
    """Whether it is only a number as a result is written: −0.25, 12 %, 3.1 × 10⁻⁴, or a list of such."""
    if side.kind in ("negate", "matrix") or side.text == "percent":
        return all(map(is_figure, side.parts))
    if side.kind == "multiply" and len(side.parts) == 2 and side.parts[1].kind == "power":
        return is_figure(side.parts[0]) and side.parts[1].parts[0].text == "10"
    return side.kind == "number"


def _digits(figure: Term) -> int:
    return len(Decimal(figure.text).as_tuple().digits)


def slacks(point: Point, left: Term, right: Term, is_approximate: bool) -> tuple[Value, Value]:
    """What the rounding of the results allows, and what that of all decimals does."""
    results: Value = 0.0
    everything: Value = 0.0
    has_results = bool(set(_decimals(right)) - {*left.walk()}) or (is_approximate and is_figure(right))
    for side, other in ((left, right), (right, left)):
        is_whole = is_figure(side)
        figures = (
            [each for each in side.walk() if each.kind == "number" and each.text != "10"]
            if is_whole and is_approximate
            else _decimals(side)
        )
        for figure in list(dict.fromkeys(figures))[:MOST_DECIMALS]:
            if _digits(figure) == 1 and not (
                is_whole and (is_approximate or figure.text[:3] == "0.0" or side.text == "percent")
            ):
                continue
            half = Decimal(5).scaleb(int(Decimal(figure.text).as_tuple().exponent) - 1)
            moved = substituted(side, {figure: number(Decimal(figure.text) + half)})
            change = numpy.abs(point.value(moved) - point.value(side))
            change = numpy.ravel(change) if numpy.ndim(change) else change
            everything = everything + change
            is_result = (side is right) == has_results and (figure not in other.walk() or is_whole)
            results = results + change * is_result
    return results, everything


def is_near(first: Value, second: Value, sides: tuple[Term, Term]) -> bool:
    """Whether a result is as near as rounding that is not shown could leave it: 1/3 = 0.3, or 1487 = 1500."""
    gap, size = (float(numpy.abs(each).max()) for each in (first - second, first))
    figure = next((each for each in sides[1].walk() if each.kind == "number"), None)
    if any(
        each.kind == "power" and each.parts[0].text == "10" for each in sides[1].items("multiply")
    ) and not _decimals(sides[1]):
        return gap < size / 20
    if figure is None or not is_figure(sides[1]):
        return gap < size / 300 and any(map(_decimals, sides))
    if not figure.text.isdigit():
        return gap < size / 300 or (
            _digits(figure) == 1 and gap <= 0.5 * 10.0 ** int(Decimal(figure.text).as_tuple().exponent)
        )
    unit = 10 ** (len(figure.text) - len(figure.text.rstrip("0")))
    is_whole = float(numpy.ravel(first)[0]).is_integer() and not _decimals(sides[0])
    return size >= 5 and ((gap < 1 and not is_whole) or (unit > 10 and gap <= min(unit / 2, size / 20)))


def is_cut_off(exact: Value, figure: Value, slack: Value) -> bool:
    """As 2/3 is in 0.66."""
    short = (numpy.abs(exact) - numpy.abs(figure)) * numpy.sign(exact * figure)
    return bool(numpy.all((numpy.abs(exact - figure) <= slack) | ((short > 0) & (short < 1.999 * slack))))
