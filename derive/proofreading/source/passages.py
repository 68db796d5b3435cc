"""What a document holds: formulas, headings, the author's givens, and inputs that could not be read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from derive.files.documents import Document
from derive.reading.errors import BadSyntax


@dataclass(frozen=True)
class Place:
    document: Document
    offset: int

    @property
    def line(self) -> int:
        return self.document.line(self.offset)

    def described(self, problem: str) -> str:
        return f"at line {self.line}, column {self.offset - self.document.start_of_line(self.offset) + 1}, {problem}"


class Expanded(NamedTuple):
    text: str
    offsets: Sequence[int]  # where each character stood, or the macro that it came from; then the end


@dataclass
class Maths:
    place: Place
    end: int
    source: Expanded | BadSyntax
    is_display: bool
    before: str = ""  # the end of the prose since the last formula
    after: str = ""  # the start of the prose up to the next one
    is_skipped: bool = False


@dataclass(frozen=True)
class Heading:
    level: int
    kind: str = "section"  # or "example", "theorem", "proof"


@dataclass(frozen=True)
class Given:
    place: Place
    text: str


@dataclass(frozen=True)
class Goal:
    """The words of a marker for `derive sync`, with their macros written out."""

    place: Place
    text: str


@dataclass(frozen=True)
class Missing:
    place: Place
    command: str  # as it is written
    is_outside: bool  # of the project


Passage = Maths | Heading | Given | Goal | Missing
