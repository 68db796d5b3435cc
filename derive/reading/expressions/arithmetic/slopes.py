"""The derivative of what has been read, as an inert operator."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import sympy
from sympy import Expr, Indexed, KroneckerDelta, S, Symbol

from derive.algebra.givens import head as head_of
from derive.algebra.operators import At, Repeated, derivative
from derive.reading.errors import Unreadable
from derive.reading.expressions.arithmetic import elementary
from derive.reading.symbols import facts
from derive.reading.symbols.names import Reference
from derive.reading.symbols.operators import (
    LOW_ORDERS,
)
from derive.reading.symbols.scope import Scope
from derive.reading.symbols.tensors import Axis, Tensor
from derive.reading.syntax import Node


def differentiate(operand: Callable[[], Tensor], variables: Sequence[Node], scope: Scope) -> Tensor:
    """Gradients are columns. A Jacobian has a row for each entry of the function."""
    result = _once(operand, variables, scope)
    entry, axes, is_row = result
    if len(axes) > 2:
        raise Unreadable("a derivative with more than two indices is not known: write its entries")
    if len(axes) == 2 and len(variables) == 1 and is_row is None:
        ways = (
            "a Jacobian has a row for each entry of the function",
            "a Jacobian has a row for each variable",
        )
        axes = axes[:: -1 if scope.choose("layout", *ways) else 1]
    return Tensor(entry, None, axes[0]) if is_row and len(axes) == 1 else Tensor(entry, *axes)


def is_low(order: Expr) -> bool:
    """Whether a derivative of this order is written out step by step."""
    return bool(order.is_Integer and 0 < order <= len(LOW_ORDERS))


def repeatedly(operand: Callable[[], Tensor], variable: Node, order: Expr, scope: Scope) -> Tensor:
    if is_low(order):
        return differentiate(operand, [variable] * order, scope)
    place, symbol = scope.scalar(variable), scope.shapes.symbol("x", integer=False)
    with scope.valued(variable, symbol):
        return operand().map(lambda entry: Repeated(entry, (symbol, order, place)))


def _once(
    operand: Callable[[], Tensor], variables: Sequence[Node], scope: Scope
) -> tuple[Expr, list[Axis], bool | None]:
    """The general entry, its axes, and whether it is a row; or None, if both function and variable have axes."""
    if not variables:
        value = operand()
        return value.entry, value.axes, bool(value.columns and not value.rows)
    node = variables[-1].bare
    inner_node = next(facts.pieces(node.items("term")[-1]), None)
    if inner_node is None:
        raise Unreadable(f"{node.spelling} is not a variable")
    reference = scope.reference(inner_node)
    is_row = [each.spelling for each in reference.rest] in (["^T"], [r"^\top"], ["'"])
    found: list[tuple[list[Axis], bool | None]] = []

    def inner() -> Expr:
        entry, axes, lies = _once(operand, variables[:-1], scope)
        found.append((axes, lies))
        return entry

    variable = scope.shapes.fresh(scope.look_up(reference.name, scope.indices(reference)))
    entry = slope(inner, reference, variable, scope)
    if node != inner_node or (reference.rest and not is_row):  # in σ² or in ln σ
        entry = elementary.divide(entry, slope(lambda: scope.scalar(node), reference, variable, scope))
    axes, lies = found[0]
    return entry, [*axes, *variable.axes], None if axes and variable.axes else bool(lies or is_row)


def slope(function: Callable[[], Expr], reference: Reference, variable: Tensor, scope: Scope) -> Expr:
    """A name that is defined or bound is moved on its own, by reading the function again with it displaced."""
    indices = scope.indices(reference)
    slot = scope.provider(reference.name, indices)
    if slot is None:
        if not isinstance(variable.entry, Symbol | Indexed):
            raise Unreadable(f"{reference.name} is not a variable here")
        if head_of(variable.entry) in scope.granted.roles:
            scope.granted.continuous.add(head_of(variable.entry))
        return derivative(function(), variable.entry)
    step, outer = scope.shapes.symbol("h", integer=False), scope.bindings
    place = [*indices, *(axis.symbol for axis in variable.axes)]

    def displaced(written: Sequence[Expr]) -> Tensor:
        inner, scope.bindings = scope.bindings, outer
        try:
            value = scope.shapes.fresh(scope.fetch(slot, written))
        finally:
            scope.bindings = inner
        own = [*written, *(axis.symbol for axis in value.axes)]
        return value.map(lambda entry: entry + step * sympy.Mul(*map(KroneckerDelta, own, place)))

    with scope.bound({slot: displaced}):
        return At(derivative(function(), step), (step, S.Zero, S.Zero))
