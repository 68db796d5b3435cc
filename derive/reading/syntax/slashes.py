"""The slash in P(x/y = 2), which may condition or divide."""

from __future__ import annotations

from derive.reading.syntax.tree import Node, joined

_SLASH = Node("mark", "/")
_LEVELS = ("list", "relation", "join", "sum", "term")


def doubtful(root: Node) -> list[Node]:
    """The conditions whose bar is such a slash."""
    return [node for node in root.walk() if node.kind == "condition" and node.parts[1:-1] == (_SLASH,)]


def as_ratios(root: Node) -> Node:
    """With each of them read as a division."""
    while found := doubtful(root):
        root = root.with_part(found[0], _spliced(found[0].parts[0], found[0].parts[1], found[0].parts[2]))
    return root


def _spliced(before: Node, slash: Node, after: Node, level: int = 0) -> Node:
    kind = _LEVELS[level]
    left, right = before.items(kind), after.items(kind)
    if kind == "term":
        return joined(kind, [*left, slash, *right])
    return joined(kind, [*left[:-1], _spliced(left[-1], slash, right[0], level + 1), *right[1:]])
