"""TeX as tokens, taken one at a time or an argument at a time. What a macro expands to is put back in front."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from derive.files.documents import TEX_CODE

MARK = "\0"  # begins a token of our own. No document holds it.
INLINE_CODE = r"`(?:r|\{\w+\}) [^`]{1,500}`|\{\{<[^<>]{1,200}>\}\}"
_COMMON = (
    r"|(?P<comment>%[^\r\n]*(?:\r?\n(?![ \t]*[\r\n]))?|\0+)"
    r"|\\(?:begin|end)\{[\w*]+\}|\\[A-Za-z@]+|\\.|#[#\d]|(?:\r\n?+|\n)(?:[ \t]*(?:\r\n?|\n))?|."
)
_RUN = r"[^\\{}$%#^_<`\[\]\r\n\0]{1,100}"  # plain characters go together, for speed
TEX = re.compile(
    rf"{_RUN}|%+[ \t]*(?i:derive)[ \t]*:(?P<direction>[^\r\n]*)"
    rf"|(?P<code>{TEX_CODE})|(?P<value>\\Sexpr\{{[^{{}}]{{0,500}}\}}){_COMMON}",
    re.DOTALL,
)
MATHJAX = re.compile(
    rf"{_RUN}|(?:%+|<!--)\s*(?i:derive)\s*:(?P<direction>[^\r\n]*?)(?:-->|(?=[\r\n])|\Z)"
    rf"|(?P<code><!--.*?(?:-->|\Z))|(?P<value>{INLINE_CODE})"
    rf"|(?P<percent>(?<=\d)%(?= *(?:[^\w\s%]|\Z))|(?<=\d )%(?= *(?:[,.;)]|\Z))){_COMMON}",
    re.DOTALL,
)
# What a program prints when the document is built is not known, so it is an unknown command.
_STAND_INS = {"value": r"\Sexpr", "percent": r"\%"}


class Token(NamedTuple):
    text: str
    start: int
    end: int
    depth: int = 0  # of the macros that it came through

    @property
    def is_paragraph(self) -> bool:
        return self.text[0] in "\r\n" and self.text not in ("\r", "\n", "\r\n")


class Unfinished(Exception):
    """An argument is missing, or is never closed."""


class Exhausted(Exception):
    """The macros have used up their allowance."""


@dataclass
class Allowance:
    """How many tokens may be read again. It grows with the text, so that time is linear."""

    limit: int = 250_000
    spent: int = 0


class Scanner:
    def __init__(
        self, text: str, allowance: Allowance, offset: int = 0, pattern: re.Pattern[str] = TEX
    ) -> None:
        self.text, self.allowance, self.offset, self.pattern = text, allowance, offset, pattern
        self.position = 0
        self.pending: list[Token] = []  # the next is the last

    def take(self) -> Token | None:
        if self.pending:
            return self.pending.pop()
        while found := self.pattern.match(self.text, self.position):
            start, self.position, kind = self.position, found.end(), found.lastgroup
            if kind not in ("comment", "code"):
                text = "%" + found[kind] if kind == "direction" else _STAND_INS[kind] if kind else found[0]
                return Token(text, self.offset + start, self.offset + self.position)
        return None

    def put_back(self, tokens: Sequence[Token]) -> None:
        self.pending += reversed(tokens)
        self.allowance.spent += len(tokens)
        if self.allowance.spent > self.allowance.limit:
            raise Exhausted

    def single(self) -> Token | None:
        """One command or one character."""
        token = self.take()
        if token is None or len(token.text) == 1 or token.text[0] in "\\#%\r\n\0":
            return token
        text, start, end, depth = token
        self.pending.append(Token(text[1:], start + (not depth), end, depth))
        return Token(text[0], start, end if depth else start + 1, depth)

    def peek(self) -> str:
        """What comes next in this paragraph, after any spaces."""
        taken = []
        while token := self.single():
            taken.append(token)
            if not token.text.isspace() or token.is_paragraph:
                break
        self.put_back(taken)
        return token.text if token else ""

    def word(self) -> Token:
        """The next command or character that is not a space."""
        while token := self.single():
            if not token.text.isspace():
                return token
        raise Unfinished

    def skip(self, text: str) -> bool:
        return self.peek() == text and bool(self.word())

    def argument(self) -> list[Token]:
        """A group without its braces, or one token."""
        if (ahead := self.peek()) in ("}", "$", r"\]", r"\)") or ahead.startswith(r"\end{"):
            raise Unfinished
        token = self.word()
        return self.until("}") if token.text == "{" else [token]

    def optional(self, opening: str = "[", closing: str = "]") -> list[Token] | None:
        return self.until(closing) if self.skip(opening) else None

    def until(self, *closing: str) -> list[Token]:
        """What comes before these tokens, where they stand outside braces. They are taken too."""
        taken, depth, size = list[Token](), 0, len(closing)
        take = self.take if closing in (("}",), ("]",)) else self.single
        while token := take():
            taken.append(token)
            if not depth and token.text == closing[-1] and texts(taken[-size:]) == closing:
                return taken[:-size]
            depth += (token.text == "{") - (token.text == "}")
            if depth < 0 or (token.is_paragraph and not depth and closing[0] in ("]", ">")):
                break
        self.put_back(taken)
        raise Unfinished

    def pass_over(self, closing: str) -> None:
        """Verbatim text, in which braces and comments mean nothing."""
        while self.pending:
            if self.pending.pop().text == closing:
                return
        found = self.text.find(closing, self.position)
        self.position = len(self.text) if found < 0 else found + len(closing)


def tokens_of(text: str) -> list[Token]:
    return list(iter(Scanner(text, Allowance()).take, None))


def texts(tokens: Sequence[Token]) -> tuple[str, ...]:
    return tuple(token.text for token in tokens)


def spelt(tokens: Sequence[Token] | None) -> str:
    return "".join(texts(tokens or ())).strip()
