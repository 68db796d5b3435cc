"""What is left to judge once a document has been read. A task is plain data with no place in it, so that any
process can take it, and its verdicts can be kept when the lines around it move."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from derive.proofreading.terms import Side

Role = Literal["definition", "given", "condition", "claim"]
Kind = Literal["definition", "value", "equation", "shape", "range", "law"]


@dataclass(frozen=True)
class Fact:
    kind: Kind
    left: Side
    sign: str
    right: Side
    key: str  # under which it is looked up
    # given: the author told us. near: in this section. previous: just before. theorem: stated, and now being proved.
    marks: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Link:
    sign: str
    role: Role  # what it is, unless it turns out to hold or to be a slip
    is_opening: bool  # whether no equality comes before it


@dataclass(frozen=True)
class Task:
    """A chain, with what the document says of the names in it, nearest first."""

    sides: tuple[Side, ...]
    links: tuple[Link, ...]
    facts: tuple[Fact, ...]
    cues: frozenset[str]  # of its sentence and its layout
    said: frozenset[str]  # the topics of the prose so far
    functions: frozenset[str]  # the names that were defined with arguments

    @property
    def fingerprint(self) -> str:
        facts = [
            (each.kind, each.left.text, each.sign, each.right.text, sorted(each.marks)) for each in self.facts
        ]
        sets = map(sorted, (self.cues, self.said, self.functions))
        return repr(([each.text for each in self.sides], self.links, facts, *sets))
