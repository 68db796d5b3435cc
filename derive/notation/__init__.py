"""Writing expressions and claims: LaTeX in a teacher's notation, MathML, and plain text. Others use `__all__`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from html import escape
from typing import Protocol, TypeVar

from sympy import Basic, Expr, Symbol

from derive.algebra.definitions import spelled
from derive.algebra.givens import Givens
from derive.algebra.operators import Proportional, with_minima
from derive.algebra.rewriting.rewrites import name_indices
from derive.notation.breaking import PAGE, aligned
from derive.notation.matrices import MatrixPrinter, NoMatrixForm, free_indices
from derive.notation.names import marked, stem, whole
from derive.notation.printer import RELATIONS, Printer
from derive.notation.style import Style
from derive.notation.vectors import hidden_indices, in_reading_order

__all__ = [
    "Style",
    "as_mathml",
    "as_text",
    "display",
    "latex",
    "marked",
    "maths",
    "plain",
    "prose",
    "rows",
    "sides",
    "stem",
    "whole",
]

Text = TypeVar("Text")
USUAL = Style()


class Line(Protocol):
    @property
    def claim(self) -> Basic: ...

    @property
    def givens(self) -> Givens: ...

    @property
    def style(self) -> Style: ...


def as_mathml(latex: str, block: bool = False) -> str:
    from derive.notation import text

    return text.as_mathml(latex, block)


def as_text(latex: str) -> str:
    from derive.notation import text

    return text.as_text(latex)


def _written(
    expression: Basic, givens: Givens, language: str, style: Style, write: Callable[..., Text]
) -> Text:
    """In matrix form if that is asked for and the expression has one."""
    shown = spelled(expression, givens, lambda name: givens.declaration(name).notation.is_inline)  # type: ignore[union-attr]
    shown = in_reading_order(with_minima(name_indices(shown, givens) if shown != expression else shown))
    if style.form == "matrix":
        with suppress(NoMatrixForm):
            return write(MatrixPrinter(givens, language, _axes(free_indices(shown, givens)), style), shown)
    return write(Printer(givens, language, _axes(hidden_indices(shown, givens)), style), shown)


def _axes(indices: Sequence[Symbol]) -> dict[Symbol, int]:
    return {index: axis for axis, index in enumerate(indices)}


def latex(expression: Basic, givens: Givens, language: str = "en", style: Style = USUAL) -> str:
    return _written(expression, givens, language, style, Printer.__call__)


def plain(name: Expr, givens: Givens) -> str:
    """A name as text, for a message."""
    return as_text(whole(name, givens))


def sides(claim: Basic, givens: Givens, language: str = "en", style: Style = USUAL) -> tuple[str, str, str]:
    if len(claim.args) != 2 and not isinstance(claim, Proportional):
        return latex(claim, givens, language, style), "", ""
    return _written(claim, givens, language, style, Printer.sides)


def rows(lines: Sequence[Line], language: str = "en") -> list[tuple[str, str]]:
    """Each line as its left side and the rest. The left side is empty where a line goes on from the one before."""
    written = []
    for before, line in zip([None, *lines], lines, strict=False):
        left, sign, right = sides(claim := line.claim, line.givens, language, line.style)
        assumed = before.givens.constraints if before else ()
        is_chained = before and (before.claim.is_Equality or isinstance(before.claim, Proportional))
        if before and is_chained and (claim.is_Relational or isinstance(claim, Proportional)):
            is_exact = claim.is_Relational and isinstance(before.claim, Proportional)
            left = "" if claim.args[0] in before.claim.args[:2] and not is_exact else left
        conditions = line.givens.constraints if line.givens.constraints != assumed else ()
        printer = Printer(line.givens, language, style=line.style)
        written.append((left, f"{sign} {right}{_conditions(conditions, printer)}".strip()))
    return written


def display(lines: Sequence[Line], language: str = "en", room: float = PAGE) -> str:
    """Lines as one formula, aligned if there are several, and broken where they are too wide for a page."""
    written: list[tuple[str, str]] = []
    for left, rest in rows(lines, language):
        if written and not left and len(rest) < 12:
            written[-1] = (written[-1][0], f"{written[-1][1]} {rest}")
        else:
            written.append((left, rest))
    return aligned(written, room)


def _conditions(constraints: Sequence[Basic], printer: Printer) -> str:
    constraints = [with_minima(name_indices(each, printer.givens)) for each in constraints]
    written: list[str] = []
    for before, each in zip([None, *constraints], constraints, strict=False):
        are_orders = all(getattr(part, "rel_op", "") in ("<", "<=", ">", ">=") for part in (before, each))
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
