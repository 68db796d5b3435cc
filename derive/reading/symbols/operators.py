"""Recognising derivatives, integrals and other operators, from how they are written."""

from __future__ import annotations

from dataclasses import dataclass, replace

from derive.reading.errors import Unreadable
from derive.reading.symbols.names import letters, stem
from derive.reading.symbols.survey import bound_by, is_series
from derive.reading.syntax import Node, Parts, joined
from derive.reading.syntax import vocabulary as known

SEARCHES = ("lim", "max", "min", "sup", "inf", "argmax", "argmin")
_DIFFERENTIALS = ("d", r"\partial")
LOW_ORDERS = ("1", "2", "3", "4")


@dataclass(frozen=True)
class Written:
    """A derivative as it is written."""

    variables: tuple[Node, ...]
    operand: Node | None = None  # if it stands in the numerator
    order: int = 1  # of a nabla that names no variable
    side: int = 0  # 1 for a derivative from the right, and −1 from the left
    times: Node | None = None  # an order that is too high to write out, or is a letter


def as_derivative(piece: Node) -> Written | None:
    if piece.word in (r"\nabla", r"\partial"):
        order, below = piece.script("^"), piece.script("_")
        count = int(order.text) if order and order.text in LOW_ORDERS else 1
        if order and order.spelling in ("+", "-") and below:
            return Written((below,), side=1 if order.spelling == "+" else -1)
        if any(each.text not in ("^", "_") for each in piece.scripts):
            return None
        if order and order.text not in LOW_ORDERS:
            is_repeated = piece.word == r"\partial" and below and stem(below)
            return Written((below,), times=order) if below and is_repeated else None
        named = [each for part in below.operands("list") for each in part.items("term")] if below else []
        return Written(tuple(named * count if len(named) == 1 else named), order=count)
    if (
        piece.base.kind != "fraction"
        or piece.base.parts[0].items("sum")[0].items("term")[0].word not in _DIFFERENTIALS
    ):
        return None
    above, below = piece.base.parts
    (mark, *operand), parts = above.bare.items("term"), below.items("term")
    if mark.base.kind == "brackets" or (
        mark.word == "d" and (parts[0].word not in _DIFFERENTIALS or len(parts) < 2)
    ):
        return None
    order = mark.script("^")
    variables = [part for part in parts if part.word not in _DIFFERENTIALS and part.kind != "mark"]
    if mark.script("_") or any(part.scripts for part in parts if part.word in _DIFFERENTIALS):
        raise Unreadable(f"the order of the derivative {piece.spelling} is not clear")
    if order and order.text not in LOW_ORDERS and [each.script("^") for each in variables] == [order]:
        variable = joined("piece", [part for part in variables[0].parts if part.text != "^"])
        return Written((variable,), joined("term", operand) if operand else None, times=order)
    if order is not None and order.text.isdigit() and len(variables) < int(order.text):
        variables = [each for part in variables for each in _repeated(part)]
    if len(variables) != (int(order.text) if order and order.text.isdigit() else 1) or (
        order and order.kind != "number"
    ):
        if len(variables) == 2 and variables[0].word in ("log", "ln") and not order:
            return Written((joined("term", variables),), joined("term", operand) if operand else None)
        raise Unreadable(f"the order of the derivative {piece.spelling} is not clear")
    return Written(tuple(variables), joined("term", operand) if operand else None)


def _repeated(variable: Node) -> list[Node]:
    """The x² of ∂x² as x, x."""
    power = next((each for each in reversed(variable.scripts) if each.text == "^"), None)
    if power is None or power.parts[0].text not in ("2", "3", "4"):
        return [variable]
    return [joined("piece", [part for part in variable.parts if part is not power])] * int(
        power.parts[0].text
    )


def split_at_differential(parts: Parts) -> tuple[Parts, Parts]:
    """What comes before the dx that closes an integral, and the rest from there on."""
    depth = 0
    for place, part in enumerate(parts[:-1]):
        depth += part.word == r"\int"
        if part == Node("name", "d") and stem(parts[place + 1].bare) and (depth := depth - 1) < 0:
            return parts[:place], parts[place:]
    for place, part in enumerate(parts):  # in a numerator
        if part.kind == "fraction" and not as_derivative(part):
            above, tail = split_at_differential(part.parts[0].items("term"))
            if len(tail) == 2:
                fraction = replace(
                    part, parts=(joined("term", above or [Node("number", "1")]), part.parts[1])
                )
                return [*parts[:place], fraction, *parts[place + 1 :]], tail
    return parts, []


def is_prefix(piece: Node) -> bool:
    return piece.word in known.PREFIXES | known.EXTREMES | {r"\int", r"\nabla", r"\partial"} or is_series(
        piece
    )


def free_letters(node: Node) -> set[str]:
    if node.kind == "series":
        return free_letters(node.parts[3]) - letters(node.parts[0])
    found: set[str] = set() if node.parts else letters(node)
    for part in reversed(node.parts):
        found |= free_letters(part)
        if node.kind == "term" and (is_series(part) or part.word in SEARCHES):
            found -= {letter for each in bound_by(part) for letter in letters(each)}
    return found
