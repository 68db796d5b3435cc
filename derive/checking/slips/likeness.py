"""Whether two formulas are written alike, but for the order of their terms and brackets that only group."""

from __future__ import annotations

from derive.reading.syntax import Node


def outline(node: Node) -> str:
    """The same text for a + b and (b + a), and for ab and b · a."""
    node = node.bare
    if node.kind == "sum":
        signs = [before.text * (before.kind == "mark") for before in (Node(""), *node.parts)]
        signed = zip(signs, node.parts, strict=False)
        parts = sorted(sign.strip("+") + outline(part) for sign, part in signed if part.kind != "mark")
    elif node.kind == "term":
        parts = [outline(part) for part in node.parts if part.kind != "mark" or part.text not in ".*"]
        # Matrices do not commute, and a function stays before its argument.
        named = (part for part in node.parts if part.kind not in ("number", "mark"))
        commutes = all(
            len(each.word) == 1 and each.word.islower() and "top" not in each.spelling for each in named
        )
        parts = sorted(parts) if commutes and not any(part.text == "/" for part in node.parts) else parts
    else:
        parts = list(map(outline, node.parts))
    return f"{node.kind} {node.text}({', '.join(parts)})"
