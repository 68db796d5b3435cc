"""A user's Markdown or TeX file: its text, its places, and the comments in it that are meant for us."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from derive.files.text import decode, not_text

LARGEST_FILE = 20_000_000
TEX_SUFFIXES = (".tex", ".ltx", ".rnw")
_MARKDOWN_COMMENT = re.compile(
    r"<!--\s*derive\s*:(?P<words>(?:(?!<!--|-->).)*)-->", re.IGNORECASE | re.DOTALL
)
_TEX_COMMENT = re.compile(r"%+[^\S\r\n]*derive[^\S\r\n]*:(?P<words>[^\r\n]*)", re.IGNORECASE)
# Within a line, or one of R's chunks. In these a dollar or a per cent sign is itself.
TEX_CODE = (
    r"\\(?:verb\*?|lstinline(?:\[[^\]\r\n]{0,200}\])?|mintinline(?:\[[^\]\r\n]{0,200}\])?\{\w+\})"
    r"(?:\{[^\r\n}]*\}?|(?P<mark>[^\w\s])[^\r\n]*?(?:(?P=mark)|(?=[\r\n])|\Z))"
    r"|\\(?:url|href|nolinkurl)\{[^{}\r\n]*\}"
    r"|<<[^\r\n]{0,500}?>>=[ \t]*[\r\n](?s:.*?)(?:(?<=[\r\n])[ \t]*@|\Z)"
)
CODE_SPAN = r"(?<![`\\])(?P<ticks>`++)(?:[^\r\n]|\r?\n(?![ \t\r]*\n)){1,2000}?(?<!`)(?P=ticks)(?!`)"
_TEX_PIECES = re.compile(
    r"(?P<code>\\begin\{(?P<name>[Vv]erbatim\*?|lstlisting|minted|comment)\}(?s:.*?)(?:\\end\{(?P=name)\}|\Z)"
    rf"|{TEX_CODE}|\\%)|\\.|%[^\r\n]*"
)


class BadDocument(ValueError):
    """A file that cannot be used. The message begins with its place."""


@dataclass(frozen=True)
class Document:
    path: Path
    text: str
    encoding: str = "utf-8"
    mark: bytes = b""  # of the byte order
    cell: int | None = None  # in a notebook, whose cells are documents of their own

    @classmethod
    def read(cls, path: Path, encoding: str | None = None) -> Document:
        try:
            with path.open("rb") as file:
                raw = file.read(LARGEST_FILE + 1)
            if len(raw) > LARGEST_FILE:
                raise ValueError(f"it is larger than {LARGEST_FILE // 10**6} MB")
            found = decode(raw, encoding)
            if "\0" in found.text:
                raise not_text(encoding)
        except (OSError, ValueError, LookupError) as error:
            raise BadDocument(f"{path}: {getattr(error, 'strerror', error)}") from None
        return cls(path, found.text, found.encoding, found.mark)

    def encode(self, text: str) -> bytes:
        try:
            return self.mark + text.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise BadDocument(
                f"{self.path}: {self.encoding} has no {text[error.start]!r}: save the file as UTF-8"
            ) from None

    @property
    def is_tex(self) -> bool:
        return self.path.suffix.lower() in TEX_SUFFIXES

    # Places

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer(r"\r\n|\r|\n", self.text)), len(self.text) + 1]

    def line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def start_of_line(self, offset: int) -> int:
        return self._line_starts[self.line(offset) - 1]

    def offset_of_line(self, line: int) -> int:
        return min(self._line_starts[min(line, len(self._line_starts)) - 1], len(self.text))

    def line_text(self, line: int) -> str:
        return self.text[self._line_starts[line - 1] : self._line_starts[line]].rstrip("\r\n")

    @property
    def name(self) -> str:
        return f"{self.path}:cell {self.cell}" if self.cell else str(self.path)

    def error(self, offset: int, message: str) -> BadDocument:
        column = offset - self.start_of_line(offset) + 1
        return BadDocument(f"{self.name}:{self.line(offset)}:{column}: {message}")

    # Code and comments

    @cached_property
    def _without_code(self) -> str:
        """The text with code and verbatim blanked, so that every offset stays."""
        if self.is_tex:
            return _TEX_PIECES.sub(lambda found: blank(found[0]) if found["code"] else found[0], self.text)
        from markdown_it import MarkdownIt

        parts, done = [], 0
        for token in MarkdownIt("commonmark").disable("inline").parse(self.text):
            if token.type in ("fence", "code_block") and token.map:
                start, end = (self._line_starts[line] for line in token.map)
                parts += [self.text[done:start], blank(self.text[start:end])]
                done = end
        return re.sub(CODE_SPAN, lambda found: blank(found[0]), "".join([*parts, self.text[done:]]))

    def comments(self) -> Iterator[re.Match[str]]:
        """The comments that begin with `derive:`. What follows is the group `words`."""
        return (_TEX_COMMENT if self.is_tex else _MARKDOWN_COMMENT).finditer(self._without_code)


def blank(text: str) -> str:
    return re.sub(r"[^\r\n]", " ", text)


def repository(folder: Path) -> Path | None:
    folder = Path(os.path.abspath(folder))
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def leaves_project(path: Path, folder: Path) -> bool:
    """Whether links lead out of the repository that holds the folder or, if none does, out of the folder."""
    return path.is_file() and not path.resolve().is_relative_to((repository(folder) or folder).resolve())


def refuse_link(path: Path) -> None:
    """A cloned repository can hold a link to any file of the user's."""
    if leaves_project(path, path.parent):
        raise BadDocument(
            f"{path}: it is a link out of the project: to read {path.resolve()}, name it itself"
        )
