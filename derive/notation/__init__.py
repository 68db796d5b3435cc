"""Writing expressions and claims: LaTeX in a teacher's notation, MathML, and plain text. Others use `__all__`."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from typing import Protocol

from sympy import Basic

from derive.algebra.givens import Givens
from derive.notation.names import environment
from derive.notation.printer import RELATIONS, Printer
from derive.notation.vectors import hidden_indices

__all__ = ["as_mathml", "as_text", "display", "latex", "maths", "prose", "rows", "sides"]


class Line(Protocol):
    @property
    def claim(self) -> Basic: ...

    @property
    def givens(self) -> Givens: ...


def as_mathml(latex: str, block: bool = False) -> str:
    from derive.notation import text

    return text.as_mathml(latex, block)


def as_text(latex: str) -> str:
    from derive.notation import text

    return text.as_text(latex)


def _printer(expression: Basic, givens: Givens, language: str) -> Printer:
    return Printer(
        givens, language, {index: axis for axis, index in enumerate(hidden_indices(expression, givens))}
    )


def latex(expression: Basic, givens: Givens, language: str = "en") -> str:
    return _printer(expression, givens, language)(expression)


def sides(claim: Basic, givens: Givens) -> tuple[str, str, str]:
    return _printer(claim, givens, "en").sides(claim)


def rows(lines: Sequence[Line], language: str = "en") -> list[tuple[str, str]]:
    """Each line as its left side and the rest. The left side is empty where a line goes on from the one before."""
    written = []
    for before, line in zip([None, *lines], lines, strict=False):
        printer, claim = _printer(line.claim, line.givens, language), line.claim
        left, sign, right = printer.sides(claim) if len(claim.args) == 2 else (printer(claim), "", "")
        assumed = before.givens.constraints if before else ()
        if before and claim.is_Relational and before.claim.is_Equality and claim.lhs in before.claim.args:
            left = ""
        conditions = line.givens.constraints if line.givens.constraints != assumed else ()
        written.append((left, f"{sign} {right}{_conditions(conditions, line.givens)}".strip()))
    return written


def display(lines: Sequence[Line], language: str = "en") -> str:
    """Lines as one formula, aligned if there are several."""
    written: list[tuple[str, str]] = []
    for left, rest in rows(lines, language):
        if written and not left and len(rest) < 12:
            written[-1] = (written[-1][0], f"{written[-1][1]} {rest}")
        else:
            written.append((left, rest))
    if len(written) == 1:
        return " ".join(written[0]).strip()
    return environment("aligned", [f"{left} &{rest}".strip() for left, rest in written])


def _conditions(constraints: Sequence[Basic], givens: Givens) -> str:
    printer = Printer(givens)
    written: list[str] = []
    for before, each in zip([None, *constraints], constraints, strict=False):
        are_orders = before is not None and {before.rel_op, each.rel_op} <= {"<", "<=", ">", ">="}
        if before is not None and are_orders and before.gts == each.lts:
            low, high = (RELATIONS[part.rel_op.replace(">", "<")] for part in (before, each))
            written[-1] = f"{printer(before.lts)} {low} {printer(each.lts)} {high} {printer(each.gts)}"
        else:
            written.append(printer(each))
    return r" \qquad (" + r",\ ".join(written) + ")" if written else ""


def prose(text: str) -> str:
    """Text as inline HTML, with what stands between dollar signs typeset."""
    parts = text.split("$")
    return "".join(as_mathml(part) if place % 2 else escape(part) for place, part in enumerate(parts))


def maths(latex: str) -> str:
    """A displayed formula, which scrolls sideways where the screen is too narrow for it."""
    return f'<div class="maths">{as_mathml(latex, block=True)}</div>'
