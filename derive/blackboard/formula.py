"""A finished formula: its statement, the steps that lead to it, and their verification."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import sympy
from sympy import Basic
from sympy.logic.boolalg import Boolean

from derive import notation
from derive.algebra.definitions import unfold
from derive.algebra.givens import Givens
from derive.algebra.primitives import without_primitives
from derive.algebra.rewriting.rewrites import name_indices
from derive.verdict import Verdict


@dataclass(frozen=True)
class Phrase:
    """An English sentence, whose `{}` stand for pieces of maths. The book translates the template."""

    template: str
    subjects: tuple[Basic, ...] = ()
    source: str | None = None  # the formula that the sentence cites as `{source}`


@dataclass(frozen=True, repr=False)
class Step:
    """One line of a derivation. It is a claim of its own, to be verified from the givens alone."""

    claim: Boolean
    givens: Givens
    phrase: Phrase

    @property
    def reason(self) -> str:
        """Why the line follows, with maths between dollar signs."""
        pieces = (f"${notation.latex(subject, self.givens)}$" for subject in self.phrase.subjects)
        return self.phrase.template.format(*pieces, source=self.phrase.source)

    def latex(self) -> str:
        return notation.display([self])

    def verify(self) -> Verdict:
        from derive.verify import verify  # late: a fit verifies nothing

        return verify(self.claim, self.givens)

    def __repr__(self) -> str:
        return f"Step({notation.as_text(self.latex())})"

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"


@dataclass(frozen=True, kw_only=True, repr=False)
class Formula:
    """A result, and the steps that derive it."""

    steps: tuple[Step, ...] = ()
    results: tuple[Step, ...] = ()  # the lines that the formula states
    remarks: tuple[Step, ...] = field(default=())  # those of them that are consequences or other forms
    name: str = ""
    title: str = ""
    summary: str = ""

    @cached_property
    def expr(self) -> Basic:
        """The result in SymPy, with every abbreviation written out; a tuple if there are several."""
        found = [_written_out(line) for line in self.results if line not in self.remarks]
        return found[0] if len(found) == 1 else sympy.Tuple(*found)

    def latex(self) -> str:
        """The statement, to go between dollar signs."""
        return notation.display(self.results)

    def verify(self) -> Verdict:
        """Check every step, each on its own, and return the weakest verdict."""
        return Verdict.of_steps([step.verify() for step in self.steps])

    def __repr__(self) -> str:
        return f"Formula({self.name}: {notation.as_text(self.latex())})"

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"

    def _repr_markdown_(self) -> str:
        lines = [
            f"{number}. {step.reason}\n\n   $${step.latex()}$$" for number, step in enumerate(self.steps, 1)
        ]
        return "\n\n".join([f"**{self.title or self.name}**", f"$${self.latex()}$$", *lines])


def _written_out(line: Step) -> Basic:
    result = line.claim.rhs if isinstance(line.claim, sympy.Eq) else line.claim
    return name_indices(without_primitives(unfold(result, line.givens)), line.givens, like=line.claim)
