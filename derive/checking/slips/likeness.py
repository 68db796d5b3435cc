"""Whether two formulas are written alike, but for the order of their terms and brackets that only group."""

from __future__ import annotations

from derive.reading.syntax import Node


def outline(node: Node) -> str:
    """The same text for a + b and (b + a), and for ab and b · a."""
    node = node.bare
    if node.kind == "sum":
        signs = [before.text * (before.kind == "mark") for before in (Node(""), *node.parts)]
        parts = sorted(
            sign.strip("+") + outline(part)
            for sign, part in zip(signs, node.parts, strict=False)
            if part.kind != "mark"
        )
    elif node.kind == "term":
        parts = [outline(part) for part in node.parts if part.kind != "mark" or part.text not in ".*"]
        # Matrices do not commute, and a function stays before its argument.
        commutes = all(
            part.kind in ("number", "mark")
            or (len(part.word) == 1 and part.word.islower() and "top" not in part.spelling)
            for part in node.parts
        )
        parts = sorted(parts) if commutes and not any(part.text == "/" for part in node.parts) else parts
    else:
        parts = list(map(outline, node.parts))
    return f"{node.kind} {node.text}({', '.join(parts)})"
