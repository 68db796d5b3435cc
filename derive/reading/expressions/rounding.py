"""Relations between rounded numbers."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import replace
from fractions import Fraction

from sympy import Basic, Expr

from derive.algebra.operators import Near
from derive.reading.expressions import conditions, elementary
from derive.reading.symbols.names import letters
from derive.reading.symbols.scope import Scope
from derive.reading.symbols.tensors import Tensor
from derive.reading.syntax import Node

MOST_DIGITS = 12  # a longer decimal after = is meant exactly


def equal(left: Node, right: Node, scope: Scope, earlier: Container[str]) -> Tensor | None:
    """An equation whose author may have meant ≈. `earlier` are the numbers that came out of a rounding."""
    numbers = [each for side in (left, right) for each in _inexact(side, scope, earlier) if _decimals(each)]
    if not numbers or any(len(each.text) > MOST_DIGITS for each in numbers):
        return None
    is_meant = scope.choose.excuse("rounded", "= stands for ≈", passes=scope.is_prose)
    return _near(left, right, numbers, scope) if is_meant else None


def approximately(left: Node, right: Node, scope: Scope, earlier: Container[str]) -> Tensor:
    own, other = _inexact(right, scope, earlier), _inexact(left, scope, earlier)
    numbers = own + [each for each in other if _decimals(each)] if scope.is_prose else own or other
    if not numbers:
        scope.doubts.append("nothing says how close ≈ means, since neither side is a rounded number")
        return conditions.compare(scope.value(left), "=", scope.value(right), scope)
    sides = [scope.value(left), scope.value(right)]
    if any(
        not str(name).startswith("P(") for side in sides if not side.axes for name in side.entry.free_symbols
    ):
        scope.doubts.append("≈ is checked only between numbers")
    scope.notes.append("≈ means right to the digits shown")
    return _near(left, right, numbers, scope)


def _near(left: Node, right: Node, numbers: list[Node], scope: Scope) -> Tensor:
    """The sides differ by no more than half a unit in the last place of each number can explain."""
    is_cut = scope.choose.excuse(
        "cut", "the last digit is cut off rather than rounded", passes=scope.is_prose
    )
    sides = [scope.value(left), scope.value(right)]
    conditions.compare(sides[0], "=", sides[1], scope)
    moved = [
        scope.value(side.with_part(each, _bumped(each, 1 + is_cut)))
        for each in numbers
        for side in (left, right)
    ]

    def near(first: Expr, second: Expr, *others: Expr) -> Basic:
        shifts = (elementary.absolute(each - (first, second)[place % 2]) for place, each in enumerate(others))
        return Near(first, second, sum(shifts))

    return scope.shapes.elementwise(near, [*sides, *moved])


def _inexact(side: Node, scope: Scope, earlier: Container[str]) -> list[Node]:
    """A number that stands alone or before a power of ten; in a longer expression, the decimals with many digits."""
    if letters(side) and not scope.is_prose:
        return []
    decimals = [node for node in side.walk() if _decimals(node)]
    first, *others = side.items("sum")[-1].items("term")
    is_alone = len(side.operands("sum")) == 1 and all(
        each.kind == "mark" or each.base.text == "10" for each in others
    )
    if is_alone and first.base.kind == "number" and not first.script("^"):
        return [first.base]
    if not letters(side) and any(node.kind in ("table", "list") for node in side.walk()):
        return decimals
    return [
        node
        for node in decimals
        if node.text in earlier or len(node.text.replace(",", "").replace(".", "").lstrip("0")) > 2
    ]


def _decimals(node: Node) -> int:
    return len(node.text.replace(",", ".").partition(".")[2]) if node.kind == "number" else 0


def _bumped(number: Node, halves: int) -> Node:
    zeros = 0 if _decimals(number) else len(number.text) - len(number.text.rstrip("0") or "0")
    value = Fraction(number.text.replace(",", ".")) + halves * Fraction(10) ** (zeros - _decimals(number)) / 2
    return replace(number, text=str(value))
