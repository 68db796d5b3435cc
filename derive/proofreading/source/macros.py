"""An author's own commands: finding their definitions, and writing them out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from derive.reading.errors import BadSyntax
from derive.reading.syntax.tokens import DEEPEST, LONGEST, Raw, Stream, inside, spelt, split

_DEFINITION = re.compile(
    r"\\(?:(?:re)?newcommand|providecommand|DeclareRobustCommand)\*?\s*\{?\s*(?P<command>\\[A-Za-z]+|\\[^\s}])\s*\}?"
    r"\s*(?:\[(?P<count>\d)\])?\s*(?:\[(?P<default>[^\]]{0,200})\])?\s*"
    r"|\\[gex]?def\s*(?P<plain>\\[A-Za-z]+|\\\S)\s*(?P<parameters>(?:#\d)*)\s*(?=\{)"
    r"|\\DeclareMathOperator\*?\s*\{?\s*(?P<operator>\\[A-Za-z]+)\s*\}?\s*(?=\{)"
    r"|\\DeclarePairedDelimiter\s*\{?\s*(?P<pair>\\[A-Za-z]+)\s*\}?\s*"
    r"|\\let\s*(?P<alias>\\[A-Za-z]+)\s*=?\s*(?=\\)"
)
_PIECE = re.compile(r"\\[A-Za-z]+|\\.|[{}]|\S", re.DOTALL)
LONGEST_BODY = 5000


@dataclass(frozen=True)
class Macro:
    name: str
    body: str
    count: int = 0
    default: str | None = None  # of a first argument that is optional


class Expanded(NamedTuple):
    text: str
    offsets: Sequence[int]  # where each character stood, or the command that it came from


def definitions(text: str) -> Iterator[tuple[int, int, Macro]]:
    """Each definition, after its start and its end."""
    done = 0
    for found in _DEFINITION.finditer(text):
        body, end = _argument(text, found.end()) if found.start() >= done else ("", 0)
        if not end:
            continue
        count = int(found["count"] or 0) + len(found["parameters"] or "") // 2
        if found["operator"]:
            body = rf"\operatorname{{{body}}}"
        elif found["pair"]:
            closing, end = _argument(text, end)
            body, count = rf"\left{body} #1 \right{closing}", 1
        name = found["command"] or found["plain"] or found["operator"] or found["pair"] or found["alias"]
        yield found.start(), (done := max(end, found.end())), Macro(name, body, count, found["default"])


def _argument(text: str, start: int) -> tuple[str, int]:
    """A group without its braces, or one command, and where it ends; or 0, if it does not."""
    depth, first = 0, None
    for piece in _PIECE.finditer(text, start, start + LONGEST_BODY):
        first = first or piece
        depth += (piece[0] == "{") - (piece[0] == "}")
        if depth <= 0:
            return piece[0] if piece is first else text[first.end() : piece.start()], piece.end()
    return "", 0


def expand(text: str, offset: int, macros: Mapping[str, Macro]) -> Expanded:
    if len(text) > LONGEST:
        raise BadSyntax(f"it is longer than {LONGEST:,} characters", offset)
    characters, offsets = [], []
    last = ""
    for token in _Expansion(macros).of(split(text, offset), ()):
        piece = " " * (token.text[0].isalpha() and last[:1] == "\\" and last[-1].isalpha()) + token.text
        characters.append(piece)
        offsets += [token.start] * len(piece)
        last = token.text
    return Expanded("".join(characters), [*offsets, offset + len(text)])


class _Expansion:
    def __init__(self, macros: Mapping[str, Macro]) -> None:
        self.macros, self.work = macros, 0

    def of(self, raw: Sequence[Raw], around: tuple[str, ...]) -> list[Raw]:
        """`around` are the macros whose bodies are being written out."""
        stream, found = Stream(raw), list[Raw]()
        while stream.place < len(raw):
            token = raw[stream.place]
            stream.place += 1
            self.work += 1
            if self.work > 5 * LONGEST:
                raise BadSyntax(f"its macros expand to more than {LONGEST:,} characters", token.start)
            if (macro := self.macros.get(token.text)) is None:
                found.append(token)
                continue
            if macro.name in around or len(around) > DEEPEST:
                raise BadSyntax(f"the macro {macro.name} is recursive", token.start)
            body = self._filled(macro, token, stream, around)
            is_script = spelt(found[-1:]) in ("^", "_") and len(body) > 1
            found += [token._replace(text="{"), *body, token._replace(text="}")] if is_script else body
        return found

    def _filled(self, macro: Macro, use: Raw, stream: Stream, around: tuple[str, ...]) -> list[Raw]:
        def placed(text: str) -> list[Raw]:
            return [use._replace(text=each.text) for each in split(text)]

        if macro.count and stream.peek() == "*":
            stream.take()
        given = [] if macro.default is None else [stream.optional() or placed(macro.default)]
        given += [inside(self._next_argument(stream)) for _ in range(macro.count - len(given))]
        # Arguments are written out first, so that \vec{\vec{x}} is not taken for recursion.
        arguments = {f"#{number}": self.of(each, around) for number, each in enumerate(given, 1)}
        body = [each for token in placed(macro.body) for each in arguments.get(token.text, [token])]
        return self.of(body, (*around, macro.name))

    def _next_argument(self, stream: Stream) -> Sequence[Raw]:
        return stream.argument() if stream.peek() == "{" else [stream.take()]
