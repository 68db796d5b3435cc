"""What checking a claim comes to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Literal

MOST_SHOWN = 60
Status = Literal["proved", "tested", "refuted", "unchecked"]
Slip = Literal["sign", "factor", "index", "bracket", "term", "swap", "shape"]


@dataclass(frozen=True, eq=False)
class Counterexample(Mapping[str, str]):
    """A point that meets every given, as a mapping from names to values, and what the two sides are there."""

    point: tuple[tuple[str, str], ...]
    left: str
    right: str

    def __getitem__(self, name: str) -> str:
        return dict(self.point)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(dict(self.point))

    def __len__(self) -> int:
        return len(self.point)

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Counterexample) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    @property
    def place(self) -> str:
        """The point, in words."""
        place = ", ".join(f"{name} = {value}" for name, value in self.point[:MOST_SHOWN])
        if len(self.point) > MOST_SHOWN:
            place += f" and {len(self.point) - MOST_SHOWN} more values"
        return place

    def __str__(self) -> str:
        where = f"at {self.place}: " if self.point else ""
        return f"{where}the left side is {self.left}, the right side is {self.right}"


@dataclass(frozen=True)
class Verdict:
    """The outcome of a check. It is true only if the claim was proved or tested.

    - proved: an exact argument, valid at every size.
    - tested: no proof, but the claim held at many points and sizes, at 50 digits; in a document, in floats.
    - refuted: it fails at `counterexample`, or its sides cannot be equal in shape, or its form is wrong.
    - unchecked: `reason` says what stood in the way.
    """

    status: Status
    reason: str = ""
    counterexample: Counterexample | None = None
    slip: Slip | None = None
    hint: str | None = None

    def __bool__(self) -> bool:
        return self.status in ("proved", "tested")

    def __str__(self) -> str:
        lines = [f"{self.status}: {self.reason}" if self.reason else self.status]
        details = {"counterexample": self.counterexample, "slip": self.slip, "hint": self.hint}
        for label, detail in details.items():
            lines += [f"  {label}: {detail}"] if detail else []
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        colour = {"proved": "#1a7f37", "tested": "#0969da", "refuted": "#cf222e", "unchecked": "#9a6700"}
        details = escape(str(self).removeprefix(self.status)).replace("\n", "<br>")
        return f'<p><strong style="color:{colour[self.status]}">{self.status}</strong>{details}</p>'

    @staticmethod
    def of_steps(verdicts: Sequence[Verdict]) -> Verdict:
        """The weakest verdict of a derivation's steps, naming the first step that has it."""
        for status in ("refuted", "unchecked", "tested"):
            for number, verdict in enumerate(verdicts, 1):
                if verdict.status == status:
                    return replace(verdict, reason=f"step {number}: {verdict.reason}")
        if not verdicts:
            return Verdict("unchecked", "there is no step")
        return Verdict("proved", "every step is proved, and agrees with a separate numerical evaluation")
