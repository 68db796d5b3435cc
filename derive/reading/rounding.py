"""Relations between rounded numbers."""

from __future__ import annotations

import re
from dataclasses import replace
from fractions import Fraction

from sympy import Basic, Expr, Rational

from derive.algebra.operators import Near
from derive.reading.expressions import conditions
from derive.reading.expressions.arithmetic import elementary, numbers
from derive.reading.symbols.names import letters
from derive.reading.symbols.scope import Scope
from derive.reading.symbols.tensors import Tensor
from derive.reading.syntax import Node

MOST_DIGITS = 12  # a longer decimal after = is meant exactly
LARGEST_SHARE = Fraction(1, 20)  # of a round number such as 1000, by which it may be off and still pass
NEARLY_ZERO = Fraction(1, 100)
_ALMOST = 1 - Fraction(1, 10**9)  # the digits that are cut off are worth less than a whole unit
# A written number, its likeliest value, and how far off that may be.
Margins = list[tuple[Node, Fraction, Fraction]]


def equal(left: Node, right: Node, scope: Scope) -> Tensor | None:
    """An equation whose author may have meant ≈."""
    if endless := [each for side in (left, right) for each in side.walk() if numbers.goes_on(each)]:
        may_be_irrational = any(
            each.kind in ("name", "root") for side in (left, right) for each in side.walk()
        )
        if all(map(numbers.repeats, endless)) and not scope.choose.excuse(
            "period", "the digits shown do not repeat", passes=may_be_irrational
        ):
            return None
        return _near(left, right, _margins(endless, scope), scope)
    inexact = ((each, side) for side in (left, right) for each in _inexact(side, scope))
    found = [each for each, side in inexact if _has_decimals(each) or _is_percentage(side)]
    if not found or any(len(each.text) > MOST_DIGITS for each in found):
        return None
    is_meant = scope.choose.excuse("rounded", "= stands for ≈")
    return _near(left, right, _margins(found, scope), scope) if is_meant else None


def margin_of(side: Node, scope: Scope) -> Expr | None:
    """How far off a lone decimal may be, under the excuse that it is rounded."""
    if _has_decimals(side) and scope.choose.excuse("rounded", "= stands for ≈"):
        return Rational(numbers.unit(side, scope) / 2)
    return None


def approximately(left: Node, right: Node, scope: Scope) -> Tensor:
    own, other = _inexact(right, scope), _inexact(left, scope)
    if own and other and left.kind == right.kind == "number":
        found = [max(*own, *other, key=lambda each: numbers.unit(each, scope))]
    else:
        found = own or other
    if not found:
        scope.caveats.doubt("nothing says how close ≈ means, since neither side is a rounded number")
        return conditions.compare(scope.value(left), "=", scope.value(right), scope)
    if not own and left.kind == "number" and not letters(right):
        scope.caveats.doubt("the rough value may be the fraction, and nothing says how close it is")
    found += [
        each for side in (left, right) for each in side.walk() if numbers.goes_on(each) and each not in found
    ]
    scope.caveats.note("≈ means right to the digits shown")
    percentages = [side.items("sum")[-1].base for side in (left, right) if _is_percentage(side)]
    margins = [
        (each, centre, _for_zeros(each, margin, each in percentages, scope))
        for each, centre, margin in _margins(found, scope)
    ]
    relation = _near(left, right, margins, scope)
    if not relation.axes and any(not str(name).startswith("P(") for name in relation.entry.free_symbols):
        scope.caveats.doubt("≈ is checked only between numbers")
    return relation


def _margins(found: list[Node], scope: Scope) -> Margins:
    """Half a unit in the last place of each number, around it if it is rounded, and above it if it is cut off."""
    margins = []
    for each in found:
        shown, half = numbers.shown(each, scope), numbers.unit(each, scope) / 2
        if numbers.goes_on(each):
            way = "the digit before the dots is rounded"
            is_cut = not scope.choose.excuse("dots", way)
        else:
            way = "the last digit is cut off rather than rounded"
            is_cut = scope.choose.excuse("cut", way)
        if not is_cut:
            margins.append((each, shown, half))
        elif numbers.goes_on(each) or len(found) == 1:
            margins.append((each, shown + half, half * _ALMOST))
        else:  # some may be cut off, and others rounded
            margins.append((each, shown, 2 * half))
    return margins


def _for_zeros(number: Node, margin: Fraction, is_percentage: bool, scope: Scope) -> Fraction:
    """The zeros of 1000 need not be digits shown. But 1400 ≈ 1000 and 0.4 ≈ 0 are too rough to pass."""
    if not (
        number.text.replace(",", "").isdigit() and number.text[-1] == "0" and numbers.unit(number, scope) == 1
    ):
        return margin
    shown = numbers.shown(number, scope)
    rough = margin * 10 ** (len(str(shown)) - len(str(shown).rstrip("0") or "0"))
    close = min(rough, max(margin, shown * LARGEST_SHARE)) if shown else NEARLY_ZERO
    close = margin if is_percentage else close
    way = f"{number.text} is only a rough value: write more digits"
    return rough if close < rough and scope.choose.excuse("rough", way) else close


def _near(left: Node, right: Node, margins: Margins, scope: Scope) -> Tensor:
    """The sides differ by no more than the margins of their numbers can explain."""

    def sides(moved: Node | None) -> list[Tensor]:
        exact = {
            id(each): replace(each, text=str(centre + margin * (each is moved)))
            for each, centre, margin in margins
        }
        return [scope.value(side.with_parts(exact)) for side in (left, right)]

    centres = sides(None)
    conditions.compare(centres[0], "=", centres[1], scope)

    def near(first: Expr, second: Expr, *others: Expr) -> Basic:
        shifts = (elementary.absolute(each - (first, second)[place % 2]) for place, each in enumerate(others))
        return Near(first, second, sum(shifts))

    return scope.shapes.elementwise(near, [*centres, *(side for each, *_ in margins for side in sides(each))])


def _inexact(side: Node, scope: Scope) -> list[Node]:
    """A number that stands alone or before a power of ten; in a longer expression, the decimals with many digits."""
    if letters(side) or any(numbers.has_euler(each, scope) for each in side.walk()):
        return []
    decimals = [node for node in side.walk() if _has_decimals(node)]
    first, *others = side.items("sum")[-1].items("term")
    is_alone = len(side.operands("sum")) == 1 and all(
        each.text in (".", "*") or (each.base.text == "10" and each.script("^")) for each in others
    )
    if is_alone and first.base.kind == "number" and all(each.text in ("%", "°") for each in first.scripts):
        return [first.base] * ("/" not in first.base.text)
    if any(node.kind in ("table", "list") for node in side.walk()):
        return decimals
    return [node for node in decimals if len(re.sub(r"[eE].*|\D", "", node.text).lstrip("0")) > 2]


def _has_decimals(node: Node) -> bool:
    return node.kind == "number" and bool(re.search(r"[.,]|[eE]-", node.text))


def _is_percentage(side: Node) -> bool:
    return Node("mark", "%") in side.items("sum")[-1].scripts
