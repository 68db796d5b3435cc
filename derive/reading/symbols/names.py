"""Names, and telling the scripts that belong to a name from those that index it or act on it."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from derive.alphabet import GREEK
from derive.reading.syntax import Node

RAISED = "^()"  # marks x^{(i)}, whose first index counts vectors rather than entries
ACCENTS = ("_hat", "_bar", "_tilde", "_dot")
LABELS = frozenset("new old opt max min post ML MLE MAP MV MM OLS LS".split())


@dataclass(frozen=True)
class Name:
    letter: str
    bold: bool = False
    marks: tuple[str, ...] = ()  # accents, primes and labels

    def __str__(self) -> str:
        return self.letter.replace(" ", "_") + "".join(self.marks).replace(RAISED, "")

    def without(self, mark: str) -> Name:
        return replace(self, marks=tuple(each for each in self.marks if each != mark))

    def kin(self) -> list[Name]:
        """Itself, then with only its accents, and then bare."""
        kept = (self.marks, ACCENTS, (RAISED,), ())
        return [replace(self, marks=tuple(mark for mark in self.marks if mark in each)) for each in kept]

    @property
    def plain(self) -> Name:
        return replace(self, bold=False)

    @property
    def emboldened(self) -> Name:
        return replace(self, bold=True)

    @property
    def is_capital(self) -> bool:
        return self.letter.split()[-1][0].isupper()

    @property
    def is_word(self) -> bool:
        return len(self.letter.split()[-1]) > 1 and self.letter not in GREEK

    @property
    def other_case(self) -> Name:
        return replace(self, letter=self.letter[0].swapcase() + self.letter[1:])


class Reference(NamedTuple):
    name: Name
    indices: tuple[Node, ...] = ()
    rest: tuple[Node, ...] = ()  # the scripts that act on it, such as a power


Slot = tuple[Name, int]  # a name, and how many indices it is written with


def stem(node: Node) -> Name | None:
    """The name under a piece's scripts, with its accents."""
    base = node.base
    if base.kind == "accent":
        inner = stem(base.parts[0]) if base.parts[0].kind != "piece" else None
        return inner and replace(inner, marks=(*inner.marks, f"_{base.text}"))
    if base.kind != "name" or base.text.startswith(("\\", "mark", "nothing")):
        return None
    return Name(base.text.removeprefix("bold "), base.text.startswith("bold "))


def letters(node: Node) -> set[str]:
    return {each.text.removeprefix("bold ") for each in node.walk() if each.kind == "name"}


def is_small_latin(node: Node) -> bool:
    return node.base.kind == "name" and bool(re.fullmatch("[a-z#]|ell", node.word))


def subscript_parts(subscript: Node) -> list[list[Node]]:
    """What stands between the commas of a subscript, each as its run of pieces."""
    if Node("mark", ":") in subscript.items("list"):  # x₁:ₙ is neither x₁ₙ nor an entry
        return [[subscript]]
    runs = [list(part.items("term")) for part in subscript.operands("list")]
    return [
        run if all(piece.kind != "mark" for piece in run) else [Node("term", "", tuple(run))] for run in runs
    ]


def superscript_label(content: Node) -> str | None:
    text = content.bare.spelling
    if text in (r"\star", r"\dagger") or content.word.startswith("mark"):
        return "^" + text.replace(r"\star", "*")
    name = stem(content.bare)
    return f"^{text}" if text in LABELS or (name and name.is_word and content.bare.kind == "name") else None


def superscript_index(content: Node) -> Node | None:
    """The i of x^{(i)}, or the t + 1 of θ^{(t+1)}."""
    if content.kind != "brackets" or content.text != "((":
        return None
    first, *others = content.parts[0].items("sum")
    shifted = len(others) == 2 and others[1].kind == "number"
    fits = (first.kind == "name" and is_small_latin(first)) or (first.kind == "number" and not others)
    return content.parts[0] if fits and (shifted or not others) else None
