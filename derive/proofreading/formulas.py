"""The statements in one formula of a document, even if part of it cannot be read."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from derive.proofreading import cues
from derive.proofreading.knowledge import Mention
from derive.proofreading.source.macros import Expanded
from derive.proofreading.source.passages import Maths, Place
from derive.reading.errors import BadSyntax
from derive.reading.syntax import Node, parse, vocabulary
from derive.reading.syntax.tokens import split

_LAYOUT = re.compile(
    r"\\(?:begin|end)\s*\{(?:equation|align|aligned|alignat|flalign|eqnarray|gather|gathered|multline|split|displaymath|math|dmath)\*?\}(?:\{\d\})?"
)
_NUMBERING = re.compile(
    r"(?:\\q?quad|\\hspace\*?\{[^}]*\}|\\hfill)[\s\\,;]*\((?:\d+(?:\.\d+)?[a-z]?|\*+|\\star|\\ast)\)"
)
_LEADING = re.compile(
    r"(?:[\s&{}]|\[-?[\d.]+ *[a-z]{2}\]|\\[,;! ]|\\q?quad|\\(?:tag|label|phantom)\{[^}]*\})*"
)
_CLUTTER = re.compile(r"\\(?:tag|label)\*?\{[^}]*\}|\\no(?:number|tag)\b")
_DEFINED_WORD = re.compile(r"\s*([A-Z]{2,5})\s*(?:\([^()=]{0,20}\))?\s*&?\s*:?=")
_GOING_ON = ("+", "-", r"\times", r"\cdot", r"\left.")
CONTINUED = r"\mathrm{continued}"
_CLAIMING = {
    spelling
    for spelling, sign in vocabulary.RELATIONS.items()
    if sign in ("=", "approx", "propto", "<", ">", "<=", ">=")
}


@dataclass(frozen=True)
class Parsed:
    """A formula, or one row of it. One that begins with a sign has `CONTINUED` put before it."""

    maths: Maths
    source: Expanded
    node: Node | BadSyntax

    def of(self, first: Node, last: Node | None = None) -> str:
        return tidy(self.source.text[first.start : (last or first).end])

    def place(self, node: Node | int) -> Place:
        start = node if isinstance(node, int) else node.start
        return Place(self.maths.place.document, self.source.offsets[min(start, len(self.source.text))])

    def mention(self, node: Node) -> Mention:
        return self.mention_at(self.of(node), node, node)

    def mention_at(self, text: str, node: Node, chain: Node) -> Mention:
        """`chain` is the first side of the chain that it belongs to."""
        found = mention(text, self.place(node))
        return replace(found, formula=(found.file, found.cell, self.place(chain).offset))

    @property
    def first_sign(self) -> int | None:
        """Where the first sign of a relation stands, outside all braces."""
        depth = 0
        for token in split(self.source.text):
            depth += (token.text in "{(") - (token.text in "})")
            if token.text in _CLAIMING and depth <= 0:
                return token.start
        return None


def mention(text: str, place: Place) -> Mention:
    return Mention(text, str(place.document.path), place.document.cell, place.line, place.offset)


def tidy(text: str) -> str:
    """On one line, without the marks of alignment."""
    text = _CLUTTER.sub("", text)
    return " ".join((text if r"\begin" in text else re.sub(r"\\\\(\[[^\]]*\])?|(?<!\\)&", " ", text)).split())


def words_defined(source: Expanded) -> set[str]:
    """RSS = … makes a name of a run of capitals, unless there are only two and it is not a number."""
    found = _DEFINED_WORD.match(_LAYOUT.sub("", source.text))
    is_count = found and source.text.partition("=")[2].strip().isdigit()
    return {found[1]} if found and (len(found[1]) > 2 or is_count or found[1] == "LL") else set()


def parts_of(maths: Maths, source: Expanded, words: frozenset[str]) -> Iterator[Parsed]:
    """Each run of rows that belong together; or, if it cannot be read, each of its rows."""
    text = source.text
    for pattern in (_LAYOUT, _NUMBERING):
        text = pattern.sub(lambda found: " " * len(found[0]), text)

    def part(start: int, end: int) -> Parsed:
        return _parsed(maths, Expanded(text[start:end], source.offsets[start : end + 1]), words)

    runs: list[list[tuple[int, int]]] = []
    for start, end in _rows(text):
        lead = _lead(text, start)
        goes_on = _has_sign_at(text, lead) or cues.EXPLAINS.match(
            re.sub(r"^\\\w+\{", "", text[lead : lead + 30])
        )
        runs += [] if runs and goes_on else [[]]
        runs[-1].append((start, end))
    for rows in runs:
        whole = part(rows[0][0], rows[-1][1])
        yield from (part(*row) for row in rows) if isinstance(whole.node, BadSyntax) else [whole]


def _rows(text: str) -> list[tuple[int, int]]:
    """A row without a relation belongs with its neighbour, and so does one that goes on with a term."""
    rows, depth, is_related = [(0, len(text))], 0, False
    for token in split(text):
        depth += (token.text in (r"\begin", "{")) - (token.text in (r"\end", "}"))
        is_related |= token.text in vocabulary.RELATIONS and depth <= 0
        if (
            token.text == "\\\\"
            and depth <= 0
            and is_related
            and not text.startswith(_GOING_ON, _lead(text, token.end))
            and not text[rows[-1][0] : token.start].rstrip("& ").endswith(_GOING_ON)
        ):
            rows[-1:], is_related = [(rows[-1][0], token.start), (token.end, len(text))], False
    return rows if is_related or len(rows) == 1 else [*rows[:-2], (rows[-2][0], len(text))]


def _lead(text: str, start: int = 0) -> int:
    found = _LEADING.match(text, start)
    return found.end() if found else start


def _has_sign_at(text: str, place: int) -> bool:
    first = "".join(each.text for each in split(text[place : place + 30])[:1])
    return first in _CLAIMING or first in vocabulary.LOGIC or first in (r"\overset", r"\stackrel")


def _parsed(maths: Maths, source: Expanded, words: frozenset[str]) -> Parsed:
    if _has_sign_at(source.text, _lead(source.text)):
        source = Expanded(
            f"{CONTINUED} {source.text}", [source.offsets[0]] * (len(CONTINUED) + 1) + list(source.offsets)
        )
    try:
        return Parsed(maths, source, parse(source.text, words))
    except BadSyntax as error:
        return Parsed(maths, source, error)
    except RecursionError:
        return Parsed(maths, source, BadSyntax("it is nested too deeply", 0))
