"""The tree of a formula, before any symbol has a meaning."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.resources import files
from itertools import pairwise, takewhile
from operator import not_
from typing import Any

import lark

from derive.reading.errors import BadSyntax
from derive.reading.syntax.punctuation import punctuate
from derive.reading.syntax.tokens import LONGEST, Raw, Token, scan, split
from derive.reading.syntax.vocabulary import EXTREMES, PREFIXES

_OPERATORS = EXTREMES | PREFIXES | {r"\sum", r"\prod", r"\int", r"\partial", r"\nabla", r"\at"}


Parts = Sequence["Node"]


@dataclass(frozen=True)
class Node:
    """Two nodes are equal if they are written alike, wherever they stand.

    In a logic, condition, list, relation, join, sum or term, the signs stand among the parts as nodes.
    """

    kind: str
    text: str = ""
    parts: tuple[Node, ...] = ()
    start: int = field(default=0, compare=False)
    end: int = field(default=0, compare=False)

    @cached_property
    def _hash(self) -> int:
        return hash((self.kind, self.text, self.parts))

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Node, (self.kind, self.text, self.parts, self.start, self.end)

    def walk(self) -> Iterator[Node]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.parts)

    def with_parts(self, new: Mapping[int, Node]) -> Node:
        """By the `id` of each part, since two may be spelt alike."""
        return new.get(id(self)) or replace(self, parts=tuple(part.with_parts(new) for part in self.parts))

    def with_part(self, old: Node, new: Node) -> Node:
        """With one occurrence of a node replaced, at any depth."""
        return self.with_parts({id(old): new})

    def items(self, kind: str) -> tuple[Node, ...]:
        """The parts, if this is a node of that kind; otherwise itself alone."""
        return self.parts if self.kind == kind else (self,)

    def operands(self, kind: str) -> list[Node]:
        return [part for part in self.items(kind) if part.kind != "mark"]

    @property
    def base(self) -> Node:
        return self.parts[0] if self.kind == "piece" else self

    @property
    def scripts(self) -> tuple[Node, ...]:
        return self.parts[1:] if self.kind == "piece" else ()

    @property
    def word(self) -> str:
        """The name under any scripts."""
        return self.base.text if self.base.kind == "name" else ""

    @property
    def is_dots(self) -> bool:
        return self.word == r"\dots"

    def script(self, mark: str) -> Node | None:
        return next((each.parts[0] for each in self.scripts if each.text == mark), None)

    @property
    def bare(self) -> Node:
        """Without brackets that only group."""
        node = self
        while node.kind == "brackets" and node.text in ("((", "[[", "{"):
            node = node.parts[0]
        return node

    @cached_property
    def spelling(self) -> str:
        """A short text for labels and messages."""
        inner = [part.spelling for part in self.parts]
        if self.kind == "brackets":
            return "".join(inner) if self.text == "{" else f"({inner[0]})"
        if self.kind == "fraction":
            return "/".join(inner)
        return (
            f"{inner[0]}_{self.text}" if self.kind == "accent" else self.text.split(" ")[-1] + "".join(inner)
        )


def joined(kind: str, parts: Sequence[Node]) -> Node:
    return parts[0] if len(parts) == 1 else Node(kind, "", tuple(parts), parts[0].start, parts[-1].end)


def parse(text: str, words: frozenset[str] = frozenset()) -> Node:
    if len(text) > LONGEST:
        raise BadSyntax(f"it is longer than {LONGEST:,} characters", LONGEST)
    return parse_raw(split(text), words)


def parse_raw(raw: Sequence[Raw], words: frozenset[str] = frozenset()) -> Node:
    return parse_tokens(scan(raw, words), raw[0].start if raw else 0)


def parse_tokens(tokens: list[Token], start: int) -> Node:
    if not (tokens := punctuate(tokens)):
        raise BadSyntax("there is no formula", start)
    try:
        return _parser().parse(tokens)
    except lark.UnexpectedToken as error:
        if error.token.type == "$END":
            raise BadSyntax("something is missing at the end", tokens[-1].end) from None
        raise BadSyntax("something is missing or misplaced here", error.token.start_pos or 0) from None


class _Lexer(lark.lexer.Lexer):
    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, tokens: list[Token]) -> Iterator[lark.Token]:  # type: ignore[override]
        return (lark.Token(each.kind, each.text, each.start, end_pos=each.end) for each in tokens)


class _Builder(lark.Transformer):
    def __default__(self, kind: str, children: list[Any], meta: object) -> Node | lark.Tree:
        if kind.startswith("_"):
            return lark.Tree(kind, children)
        parts = tuple(map(_node, children))
        return Node(str(kind), "", parts, *((parts[0].start, parts[-1].end) if parts else ()))

    def term(self, children: list[Any]) -> Node:
        parts: list[Node] = []
        groups = map(_node, children)  # braces around a product are not seen, and change nothing
        runs = (group.parts[0].parts if _is_braced_product(group) else [group] for group in groups)
        for part in (each for run in runs for each in run):
            if parts and parts[-1] == Node("name", "arg") and part.word in ("max", "min"):
                name = replace(part.base, text=f"arg{part.word}", start=parts.pop().start)
                part = joined("piece", [name, *part.scripts])
            parts.append(part)
        parts = _with_slashed_derivatives(parts)
        return replace(joined("term", parts), start=_node(children[0]).start, end=_node(children[-1]).end)

    def relation(self, children: list[Any]) -> Node:
        """In a > 0 ∧ b > 0 the sign joins the two relations, not 0 and b."""
        parts = list(map(_node, children))
        for place, part in enumerate(parts[2:-1], 2):
            if part.kind == "join" and len(part.parts) == 3:
                before, mark, after = part.parts
                rest = self.relation([after, *parts[place + 1 :]])
                return joined(
                    "join", [joined("relation", [*parts[:place], before]), mark, *rest.items("join")]
                )
        return joined("relation", parts)

    def piece(self, children: list[Any]) -> Node:
        base, *scripts = map(_node, children)
        marks = [each.text for each in (*base.scripts, *scripts) if each.kind == "script"]
        if base.word in _OPERATORS and len(set(marks)) < len(marks):
            raise BadSyntax("this operator has two subscripts, or two superscripts", scripts[-1].start)
        return Node("piece", "", (base.base, *base.scripts, *scripts), base.start, scripts[-1].end)

    def script(self, children: list[Any]) -> Node:
        mark, content = children
        return Node("script", str(mark), content.parts, mark.start_pos, content.end)

    def braces(self, children: list[Any]) -> Node:
        opening, content, closing = map(_node, children)
        while content.kind == "brackets" and content.text == "{":
            content = content.parts[0]
        return Node("brackets", "{", (content,), opening.start, closing.end)

    def group(self, children: list[Any]) -> Node:
        whole = self.braces(children)
        (content,) = whole.parts
        is_one_piece = content.kind not in ("logic", "condition", "list", "relation", "join", "sum", "term")
        return replace(content, start=whole.start, end=whole.end) if is_one_piece else whole

    def brackets(self, children: list[Any]) -> Node:
        opening, content, closing = map(_node, children)
        if content.kind == "brackets" and content.text == opening.text + closing.text == "((":
            content = content.parts[0]
        elif (
            content.text == opening.text + closing.text == "[["
            and len(content.parts[0].operands("list")) == 2
        ):
            return Node("brackets", "integersintegers", content.parts, opening.start, closing.end)
        return Node("brackets", opening.text + closing.text, (content,), opening.start, closing.end)

    def accent(self, children: list[Any]) -> Node:
        mark, argument = map(_node, children)
        (content,) = argument.parts
        if content.kind == "piece" and all(each.text == "_" for each in content.scripts):
            accented = Node("accent", mark.text, (content.base,), mark.start, argument.end)
            return Node("piece", "", (accented, *content.scripts), mark.start, argument.end)
        return Node("accent", mark.text, (content,), mark.start, argument.end)

    def fraction(self, children: list[Any]) -> Node:
        mark, above, below = map(_node, children)
        return Node(mark.text, "", above.parts + below.parts, mark.start, below.end)

    def over(self, children: list[Any]) -> Node:
        above, mark, below = map(_node, children)
        return Node(mark.text, "", (above, below), above.start, below.end)

    def root(self, children: list[Any]) -> Node:
        mark, degree, content = map(_node, children)
        return Node("root", "", content.parts + degree.parts, mark.start, content.end)

    def table(self, children: list[Any]) -> Node:
        opening, *parts, closing = map(_node, children)
        cells = [tuple(cell for cell in row.parts if cell.text != "&") for row in parts]
        rows = tuple(Node("row", "", row, row[0].start, row[-1].end) for row in cells if row)
        return Node("table", opening.text, rows, opening.start, closing.end)


def _with_slashed_derivatives(parts: list[Node]) -> list[Node]:
    """∂f/∂x and dy/dx, as fractions."""
    for slash, (mark, after) in enumerate(pairwise(parts[:-1])):
        is_differential = after in (Node("name", "d"), Node("name", r"\partial"))
        if mark.text != "/" or not is_differential or parts[slash + 2].kind == "mark":
            continue
        start = next((place for place in reversed(range(slash)) if parts[place].word == after.text), None)
        if start is not None and not any(part.kind == "mark" for part in parts[start:slash]):
            end = slash + 3
            while parts[start].scripts and parts[end : end + 1] == [after] and end + 2 <= len(parts):
                end += 2
            halves = joined("term", parts[start:slash]), joined("term", parts[slash + 1 : end])
            fraction = Node("fraction", "", halves, parts[start].start, parts[end - 1].end)
            return _with_slashed_derivatives([*parts[:start], fraction, *parts[end:]])
    return parts


def _is_braced_product(node: Node) -> bool:
    is_braced = node.kind == "brackets" and node.text == "{" and node.parts[0].kind == "term"
    parts = node.parts[0].parts if is_braced else ()
    return bool(parts) and all(
        part.kind != "mark" and part.word not in (r"\sum", r"\prod", r"\int") for part in parts
    )


def _node(child: Node | lark.Token) -> Node:
    if isinstance(child, Node):
        return child
    kind = child.type.lower() if child.type in ("NAME", "NUMBER") else "mark"
    return Node(kind, str(child), (), child.start_pos or 0, child.end_pos or 0)


class _Parser:
    def __init__(self) -> None:
        grammar = (files(__package__) / "latex.lark").read_text(encoding="utf-8")
        self._lark = lark.Lark(grammar, parser="lalr", lexer=_Lexer, transformer=_Builder())

    def parse(self, tokens: list[Token]) -> Node:
        return _node(self._lark.parse(tokens))  # type: ignore[arg-type]


_parser = cache(_Parser)


def first_place(flags: Iterable[object]) -> int:
    """Of the first that is true, or else their number."""
    return sum(1 for _ in takewhile(not_, flags))
