"""Plain capitals that must be matrices, or probably are, though no shape is declared."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from derive.reading.symbols.facts import pieces
from derive.reading.symbols.names import stem
from derive.reading.syntax import Node

DEFINITE = ("succ", "succeq", "prec", "preceq")
_OF_MATRICES = ("^-1", "^t", "^-T", r"^-\top")


def terms(node: Node) -> Iterator[Node]:
    """The capitals that are added or multiplied in a node, also inside its brackets."""
    if name := stem(node):
        yield from [node] * (name.is_capital and not name.is_word)
    elif node.base.kind == "brackets" and node.base.text in ("((", "[[", "{"):
        yield from terms(node.base.parts[0])
    elif node.kind in ("sum", "term", "relation"):
        for part in node.parts:
            yield from terms(part)


def ordered(nodes: Sequence[Node]) -> Iterator[Node]:
    """Those on either side of ≻."""
    for node in nodes:
        if node.kind == "relation" and any(mark.text in DEFINITE for mark in node.parts[1::2]):
            yield from terms(node)


def inverted(nodes: Sequence[Node]) -> Iterator[Node]:
    """Those with a script such as −1, which a number may have too."""
    for node in nodes:
        if any(script.spelling in _OF_MATRICES for script in node.scripts):
            yield from terms(node)


def numbers(nodes: Sequence[Node]) -> Iterator[Node]:
    """The names that stand where only a number would: under a fraction's bar or a root, or as an exponent."""
    for node in nodes:
        places = {"fraction": node.parts[1:], "root": node.parts, "binomial": node.parts}.get(node.kind, ())
        if node.kind == "script" and node.text == "^" and node.spelling not in ("^T", "^-T"):
            places = node.parts
        elif node.kind == "term":
            places = tuple(
                after for mark, after in zip(node.parts, node.parts[1:], strict=False) if mark.text == "/"
            )
        for place in places:
            if not any(
                each.text in ("det", "tr", r"\partial", "d", "||", "||||", r"\top", "T", "-")
                for each in place.walk()
            ):
                yield from pieces(place)
