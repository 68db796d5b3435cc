"""Recognising probabilities, means and events, and the sides of a bar, from how they are written."""

from __future__ import annotations

from collections.abc import Iterator

from derive.reading.errors import Unreadable
from derive.reading.symbols import facts
from derive.reading.symbols.facts import EXPECTATIONS, WITH_DENSITY, arguments
from derive.reading.symbols.names import stem
from derive.reading.symbols.operators import as_derivative
from derive.reading.symbols.scope import Scope
from derive.reading.syntax import Node, first_place, joined

EVERYTHING, NOTHING = "Omega", r"\emptyset"
_COMPLEMENTS = ("^c", "^C", r"^\complement", "'")


def complement(node: Node) -> Node | None:
    """The event that a node negates, if it does."""
    if node == Node("name", "test -"):
        return Node("name", "test +")
    if node.scripts and node.scripts[-1].spelling in ("^-", "_-") and is_event(node):  # a test is T⁺ or T⁻
        return node.with_part(node.scripts[-1].parts[0], Node("name", "mark +"))
    if node.kind == "term" and node.parts[0].word == r"\neg":
        return joined("term", node.parts[1:])
    is_marked = node.scripts and node.scripts[-1].spelling in _COMPLEMENTS
    if is_marked and (node.base.kind == "brackets" or is_event(node)):
        return joined("piece", node.parts[:-1])
    is_barred = node.base.kind == "accent" and node.base.text == "bar"
    if is_barred and (node.base.parts[0].kind != "name" or is_event(node)):
        return joined("piece", [node.base.parts[0], *node.scripts])
    return None


def is_event(node: Node) -> bool:
    name = stem(node)
    return name is not None and (name.is_capital or name.is_word or name.letter.startswith("test "))


def title(event: Node) -> str:
    """With its font, since 𝒜 is not A."""
    return " ".join([*event.word.removeprefix("test ").split(" ")[:-1], event.spelling])


def atoms(node: Node) -> Iterator[Node]:
    """The smallest parts of an event: names, and relations such as X = x."""
    node = node.bare
    if inner := complement(node):
        yield from atoms(inner)
    elif node.kind in ("join", "list", "condition") or (
        node.kind == "term" and all(map(is_event, node.parts))
    ):
        for part in node.operands(node.kind):
            yield from atoms(part)
    elif node.kind == "brackets" and node.text == "setset":
        yield from atoms(node.parts[0])
    elif node.word not in (EVERYTHING, NOTHING):
        yield node


def conjuncts(node: Node) -> list[Node]:
    node = node if node.kind == "brackets" and node.parts[0].kind == "list" else node.bare
    is_meet = node.kind == "list" or (
        node.kind == "join" and all(each.text == "and" for each in node.parts[1::2])
    )
    return [each for part in node.operands(node.kind) for each in conjuncts(part)] if is_meet else [node]


def _written_out(node: Node, scope: Scope) -> Node:
    """With the definitions of events, such as C := A ∩ B, in place of their names."""
    for name, body in reversed(scope.survey.facts.events):
        for each in [each for each in node.walk() if each == name]:
            node = node.with_part(each, Node("brackets", "((", (body,)))
    return node.bare if node.kind == "brackets" and node.parts[0].kind != "list" else node


def sides(head: Node, bracket: Node, scope: Scope) -> tuple[list[Node], list[Node]]:
    """What stands before the bar, and what is given. French authors write the given under the P."""
    found = [(mark, _written_out(node, scope)) for mark, node in arguments(bracket)]
    bar = first_place(mark == "|" for mark, _ in found)
    nodes, below = [node for _, node in found], head.script("_")
    return nodes[:bar], nodes[bar:] + ([] if below is None or _is_label(below, bracket) else [below])


def _is_label(below: Node, bracket: Node) -> bool:
    """Whether a subscript only repeats the variables, in their order, as in p_{Y|X}(y | x)."""
    named, written = (
        [each.word.removeprefix("bold ").lower() for each in node.walk() if each.kind == "name"]
        for node in (below, bracket)
    )
    if not named or not set(named) <= set(written) or all(map(is_event, atoms(bracket.base.parts[0]))):
        return False
    if below.kind == "relation":
        return False
    remaining = iter(written)
    is_in_order = named[0] == written[0] and all(each in remaining for each in named)
    if not is_in_order and not stem(below):
        raise Unreadable(f"the subscript {below.spelling} does not follow the order of {bracket.spelling}")
    return is_in_order


def labels(below: Node) -> list[tuple[str, Node]]:
    """Each factor of a subscript, with the mark before it. XY is taken for X, Y."""
    return [
        ("," if place else mark, each)
        for mark, node in arguments(Node("brackets", "((", (below,)))
        for place, each in enumerate(node.items("relation")[0].items("term"))
    ]


def check_label(head: Node, bracket: Node) -> None:
    """A subscript may be left out only if the bracket says as much: not that of p_{2X}(x), or of p_{X|Y}(x, y)."""
    below = head.script("_")
    if below is None or not _is_label(below, bracket):
        return
    named = labels(below)
    written = [(mark, node.items("relation")[0]) for mark, node in arguments(bracket)]
    if len(named) > len(written) or not all(
        mark == other and (own.kind == "name" or own.spelling.lower() == value.spelling.lower())
        for (mark, own), (other, value) in zip(named, written, strict=False)
    ):
        raise Unreadable(f"the subscript {below.spelling} does not name the variables of {bracket.spelling}")


def is_probability(head: Node, bracket: Node, scope: Scope) -> bool:
    """p(x) is a density, and p(1 − p) is a product."""
    name = stem(head)
    is_plain = head.word in WITH_DENSITY and not head.script("^")
    if name is None or name.marks or not is_plain or (name.bold and name in scope.survey.variables):
        return False
    content = bracket.base.parts[0]
    if head.word in ("p", "P") and content.kind not in ("condition", "list", "relation", "join"):
        lawful = [left.operands("condition")[0] for left, _ in scope.survey.facts.distributions]
        is_one_name = all(stem(each) and (each in lawful or not each.script("^")) for each in atoms(content))
        return is_one_name and (head.word == "P" or name not in scope.survey.variables)
    return True


def is_expectation(head: Node, bracket: Node, scope: Scope) -> bool:
    name = stem(head)
    if name is None or name.marks or head.word not in EXPECTATIONS or name in scope.survey.functions:
        return False
    return len(head.word) > 1 or name not in scope.survey.variables or bracket.base.text == "[["


def refuse_prime(head: Node) -> None:
    if any(each.text == "'" for each in head.scripts):
        raise Unreadable(f"{head.spelling} may be a derivative, or belong to another law")


def has_question(node: Node, scope: Scope) -> bool:
    found = (call for each in (node, *scope.survey.facts.bodies_under(node)) for call in facts.calls(each))
    return any(is_expectation(*call, scope) or is_probability(*call, scope) for call in found)


def is_any_event(event: Node) -> bool:
    return event.word in tuple("ABCDE")


def is_differentiated(scope: Scope) -> bool:
    """A law on finitely many outcomes has no slope in its parameters."""
    return any(
        node.word in (r"\nabla", r"\partial", "lim") or (node.kind == "fraction" and as_derivative(node))
        for node in scope.survey.nodes
    )
