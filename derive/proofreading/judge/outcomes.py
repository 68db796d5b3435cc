"""What judging a link comes to, as plain data. Its words are templates, which the report fills and translates."""

from __future__ import annotations

from dataclasses import dataclass, field

from derive.verdict import Slip

ROLES = ("definition", "given", "condition")  # of what is no claim


@dataclass
class Outcome:
    status: str  # a verdict, or the role of what is no claim
    reason: str = ""
    details: list[str] = field(default_factory=list)  # for the blanks in the reason
    uses: list[int] = field(default_factory=list)  # the places of facts in the task
    point: list[tuple[str, str]] = field(default_factory=list)
    values: list[str] = field(default_factory=list)  # of the two sides there
    slip: Slip | None = None
    hint: str | None = None
    is_lasting: bool = True  # false if the clock had a part in it


def unchecked(reason: str, *details: str) -> Outcome:
    return Outcome("unchecked", reason, list(details))
