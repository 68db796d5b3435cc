"""What is left to judge, once a document has been read. A task is plain data, so that any process can take it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from derive.proofreading.knowledge import Mention, Setting

# How far the document commits itself to a link.
#   step:       it follows another in a chain, or its left side is a derivative.
#   identity:   it opens a chain, and may be an equation that holds only for some values.
#   restated:   its left side was defined before, and may now be defined anew.
#   assumption: a definition, an update or a condition. Only its shapes and free indices can be wrong.
Role = Literal["step", "identity", "restated", "assumption"]


@dataclass(frozen=True)
class Link:
    left: str
    sign: str
    right: str
    role: Role
    mention: Mention  # at the sign
    is_doubtful: bool = False  # whether the prose suggests that it is no claim
    is_concluded: bool = False  # whether the prose suggests that it is one
    is_inline: bool = False
    may_drop_constants: bool = False
    is_fresh: bool = True  # whether what it restates was said in the same section

    @property
    def text(self) -> str:
        return f"{self.left} {self.sign} {self.right}"


@dataclass(frozen=True)
class Task:
    """A chain, whose first side is `first`."""

    first: str
    links: tuple[Link, ...]
    about: frozenset[str]
    settings: tuple[Setting, ...]
    section: int
    words: frozenset[str]
    rounded: frozenset[str]  # the decimals that were results before, and so may not be exact
