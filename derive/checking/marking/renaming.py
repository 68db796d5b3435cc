"""Writing a formula in other letters."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from derive.checking.slips.edits import Change, Written
from derive.notation.names import letter
from derive.reading.errors import Unreadable
from derive.reading.symbols.facts import calls
from derive.reading.symbols.names import is_small_latin, stem
from derive.reading.syntax import Node, parse

_TRANSPOSE = Node("script", "^", (Node("name", "T"),))


def as_latex(name: str) -> str:
    """A name may be written as in Python: `theta`, `theta_hat`, `beta_0`, `lam`."""
    name = name.strip()
    return letter({"lam": "lambda"}.get(name, name).rstrip("_")) if re.fullmatch(r"\w+", name) else name


def renamed(written: Written, names: Mapping[str, str]) -> str:
    """All at once, so that two letters may change places. A letter keeps its accents, its weight and its indices."""
    if not names:
        return written.text
    rules = [_rule(old, new) for old, new in names.items()]
    rules.sort(key=lambda rule: -len(list(rule[0].walk())))  # x̄ or x₀ before x
    root = written.parse(written.text)
    densities = {id(head) for head, bracket in calls(root) if head.word in ("p", "P") and _has_bar(bracket)}

    def changes(node: Node) -> Iterator[Change]:
        if node == _TRANSPOSE or id(node) in densities:
            return
        for old, new in rules:
            if last := _last_of(old, node):
                is_bold = node.word.startswith("bold ") and not parse(new).word.startswith("bold ")
                yield _spaced(
                    written.text, node.start, last.end, rf"\boldsymbol{{{new}}}" if is_bold else new
                )
                for script in node.scripts[len(old.scripts) :]:
                    yield from changes(script)
                return
        for part in node.parts:
            yield from changes(part)

    return written.edited(list(changes(root)))


def _has_bar(bracket: Node) -> bool:
    return bracket.base.parts[0].kind == "condition"


def _rule(old: str, new: str) -> tuple[Node, str]:
    try:
        source, target = parse(as_latex(old)), parse(text := as_latex(new))
    except Unreadable as error:
        raise ValueError(f"in names, {old!r}: {new!r} cannot be read: {error}") from None
    if stem(source) is None:
        raise ValueError(f"in names, {old!r} is not a letter")
    index = source.script("_")
    if index and source.scripts == target.scripts and all(map(is_small_latin, index.operands("term"))):
        return source.base, text[: target.base.end]  # tᵢ for yᵢ holds at every index
    if stem(target) is None:
        return source, f"({text})"
    return source, f"{{{text}}}" if target.scripts else text


def _last_of(old: Node, node: Node) -> Node | None:
    """Where a name ends, if a node begins with it. A plain letter stands for the bold one too."""
    if old.scripts:
        is_same = node.base == old.base and node.scripts[: len(old.scripts)] == old.scripts
        return node.scripts[len(old.scripts) - 1] if is_same else None
    return node if node in (old, Node("name", f"bold {old.text}")) else None


def _spaced(text: str, start: int, end: int, new: str) -> Change:
    """Letters must not run together into a word."""
    before, after = (" " * each.isalpha() for each in (text[start - 1 : start], text[end : end + 1]))
    return start, end, before + new + after
