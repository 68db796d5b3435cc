"""A finished formula: its statement, the steps that lead to it, and their verification."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import sympy
from sympy import Basic, Indexed, Symbol
from sympy.logic.boolalg import Boolean

from derive import notation
from derive.algebra.definitions import written_out
from derive.algebra.givens import Givens
from derive.algebra.operators import Proportional
from derive.algebra.primitives import without_primitives
from derive.algebra.rewriting.rewrites import name_indices
from derive.notation import display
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
    style: notation.Style = notation.USUAL
    is_introduction: bool = False  # of a name, without which a result cannot be read

    def subjects(self, language: str = "en") -> list[str]:
        """The pieces of maths in its reason, between dollar signs."""
        named = (name_indices(each, self.givens) for each in self.phrase.subjects)
        return [f"${notation.latex(each, self.givens, language, self.style)}$" for each in named]

    @property
    def reason(self) -> str:
        """Why the line follows, with maths between dollar signs."""
        return self.phrase.template.format(*self.subjects(), source=self.phrase.source)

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

    def latex(self, notation: Mapping[str, str] | None = None, form: str | None = None) -> str:
        """The statement, to go between dollar signs. The arguments are those of `written`."""
        return display(self.written(notation, form).results)

    def written(self, notation: Mapping[str, str] | None = None, form: str | None = None) -> Self:
        """The same formula and steps in other letters, or in the form "matrix" or "index"."""
        if not notation and form is None:
            return self
        style = self.steps[0].style.plus(notation, form)
        _check_apart(self.steps, style)
        lines = {each: tuple(replace(line, style=style) for line in getattr(self, each)) for each in _LINES}
        return replace(self, **lines)  # type: ignore[arg-type]

    def code(self, name: str | None = None) -> str:
        """The source of a module with one numpy function that computes the result."""
        from derive import coding  # late: a fit writes no code

        stated = [line for line in self.results if line not in self.remarks]
        shown = [line for line in self.results if line in stated or line.is_introduction]
        return coding.module(stated, display(shown, room=math.inf), name, self.name)

    def verify(self) -> Verdict:
        """Check every step, each on its own, and return the weakest verdict."""
        return Verdict.of_steps([step.verify() for step in self.steps])

    def __repr__(self) -> str:
        return f"Formula({self.name}: {notation.as_text(display(self.results, room=math.inf))})"

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"

    def _repr_markdown_(self) -> str:
        lines = [
            f"{number}. {step.reason}\n\n   $${step.latex()}$$" for number, step in enumerate(self.steps, 1)
        ]
        return "\n\n".join([f"**{self.title or self.name}**", f"$${self.latex()}$$", *lines])


_LINES = ("steps", "results", "remarks")


def _written_out(line: Step) -> Basic:
    result = line.claim.args[1] if isinstance(line.claim, sympy.Eq | Proportional) else line.claim
    return name_indices(without_primitives(written_out(result, line.givens)), line.givens, like=line.claim)


def _check_apart(steps: Sequence[Step], style: notation.Style) -> None:
    """A formula in which two things share a letter says something else."""
    for step in steps:
        names = step.claim.atoms(Symbol, Indexed) - {each.base.label for each in step.claim.atoms(Indexed)}
        seen: dict[str, str] = {}
        for name in sorted(names, key=str):
            old = notation.stem(name, step.givens)
            new = (style.for_matrices if getattr(name, "rank", 0) == 2 else style).renamed(old)
            if seen.setdefault(re.sub(r"[{}\s]", "", new), old) != old:
                other = seen[re.sub(r"[{}\s]", "", new)]
                raise ValueError(
                    f"{other} and {old} would both be written {new}: give one of them another letter"
                )
