"""One way to read what is ambiguous, such as whether f(x+1) is a call or how far a sum reaches."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from derive.proofreading.terms.term import Term, symbol
from derive.reading.syntax import Node, Parts, joined, vocabulary

BIG = (r"\sum", r"\prod", r"\int")
DIFFERENTIALS = ("d", r"\partial")


class Unknown(Exception):
    """Notation that has no meaning for us. The smallest whole around it becomes opaque."""


class Choice(NamedTuple):
    about: str
    subject: Hashable = None
    guess: str = ""  # what the other reading supposes, if the notation alone does not allow it


@dataclass(frozen=True)
class Habits:
    """How the names of some formulas are used, which sets the first reading."""

    bare: frozenset[str] = frozenset()  # seen without brackets after them
    called: frozenset[str] = frozenset()
    heads: frozenset[str] = frozenset()  # called somewhere, though bare elsewhere
    variables: tuple[Node, ...] = ()  # of their integrals
    has_sums: bool = False
    has_matrices: bool = False
    said: frozenset[str] = frozenset()  # the topics of the prose

    @classmethod
    def of(
        cls, nodes: Iterable[Node], functions: Iterable[str] = (), said: frozenset[str] = frozenset()
    ) -> Habits:
        bare, called, variables, names = set[str](), set[str](), list[Node](), set[str]()
        has_matrices = False
        for root in nodes:
            heads = set()
            for node in root.walk():
                for first, second in pairwise(node.parts if node.kind == "term" else ()):
                    if is_bracketed(second):
                        heads.add(id(first.base))
                        called |= {name_of(first)} if second.base.parts[0].kind != "sum" else set()
                    variables += [second] * (first == Node("name", "d"))
                if node.kind in ("name", "accent") and id(node) not in heads:
                    bare.add(name_of(node))
                heads |= {id(node.parts[0])} if node.kind == "accent" else set()
                names.add(node.text)
                has_matrices = has_matrices or _adds_identity(node)
        has_matrices |= any(each in (r"\top", "det", "tr") or each.startswith("bold ") for each in names)
        return cls(
            frozenset(bare - {*functions}),
            frozenset(called - bare | {*functions}),
            frozenset(called),
            tuple(variables),
            not names.isdisjoint((r"\sum", r"\int")),
            has_matrices,
            said,
        )


def _adds_identity(node: Node) -> bool:
    """As in I − ηA."""
    if node.kind != "sum" or all(each != Node("name", "I") for each in node.parts):
        return False
    return any(each.word.isupper() and each.word != "I" for each in node.walk())


@dataclass
class Reading:
    """The first reading, but for the choices in `flipped`. It notes the choices that it meets."""

    habits: Habits
    dispatch: Callable[[Reading, Node], Term]
    flipped: frozenset[Choice] = frozenset()
    offered: dict[Choice, None] = field(default_factory=dict)
    spans: dict[Term, list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))

    def chooses(self, about: str, subject: Hashable = None, first: bool = False, guess: str = "") -> bool:
        choice = Choice(about, subject, guess)
        self.offered[choice] = None
        return first != (choice in self.flipped)

    def term(self, node: Node) -> Term:
        try:
            term = self.dispatch(self, node)
        except Unknown:
            term = opaque(node)
        return self.placed(term, [node])

    def run(self, parts: Parts) -> Term:
        if not parts:
            raise Unknown
        return self.term(joined("term", parts))

    def placed(self, term: Term, parts: Parts) -> Term:
        self.spans[term].append((parts[0].start, parts[-1].end))
        return term


def opaque(node: Node) -> Term:
    """Some function of the letters in it, which is the same wherever it is written alike."""
    letters: list[Term] = []

    def outline(part: Node) -> str:
        if part.kind == "name" and is_letter(part.text):
            letters.append(symbol(part.text))
            return "#"
        inner = ",".join(map(outline, part.parts))
        return inner if part.kind == "brackets" and part.text == "{" else f"{part.kind}{part.text}({inner})"

    return Term("opaque", outline(node), letters)


def is_letter(name: str) -> bool:
    plain = name.removeprefix("bold ")
    return len(plain) == 1 or plain in vocabulary.GREEK


def is_bracketed(node: Node) -> bool:
    return node.base.kind == "brackets" and node.base.text in ("((", "[[")


def name_of(node: Node) -> str:
    """The name under any scripts, with its accents."""
    base = node.base
    if base.kind == "accent":
        inner = name_of(base.parts[0]) if base.parts[0].kind != "piece" else ""
        return f"{base.text} {inner}" if inner else ""
    return base.text if base.kind == "name" else ""


def without(node: Node, marks: Sequence[str]) -> Node:
    return joined("piece", [node.base, *(each for each in node.scripts if each.text not in marks)])


def content(node: Node) -> Node:
    """What stands in a piece's brackets."""
    return node.base.parts[0]
