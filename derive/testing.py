"""Assertions for pytest. Each passes on `proved` or `tested`, and returns the verdict; `unchecked` fails too."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from textwrap import indent
from typing import Any

from numpy.typing import ArrayLike
from sympy import Basic

from derive.algebra.operators import equation
from derive.checking import check, check_gradient, matching
from derive.checking.claims import SECONDS, Given, as_list
from derive.checking.matching import Function
from derive.formulas import formula, names
from derive.reading.errors import Unreadable
from derive.reading.syntax import parse, vocabulary
from derive.reading.syntax.tokens import split
from derive.verify import Verdict

__all__ = ["assert_gradient", "assert_holds", "assert_matches", "assert_steps"]
__tracebackhide__ = True  # pytest then points at the user's own line


def assert_holds(
    claim: str | Basic, given: Given | Iterable[Given] = (), *, budget: float = SECONDS
) -> Verdict:
    """The claim follows from the givens."""
    givens = as_list(given)
    return _required(check(claim, givens, budget=budget), "the claim", claim=[claim], given=givens)


def assert_steps(
    steps: Sequence[str | Basic], given: Given | Iterable[Given] = (), *, budget: float = SECONDS
) -> Verdict:
    """Each line follows from the one before it. A failure names the first that does not.

    A line is an expression, which must equal the last one; or it goes on with a sign, as in `\\le x`; or it is a
    whole claim.
    """
    lines, givens = [steps] if isinstance(steps, str) else list(steps), as_list(given)
    verdicts, last = [], None
    for number, line in enumerate(lines, 1):
        claim, last = _step(last, line)
        if claim is not None:
            subject = f"line {number} of {len(lines)}"
            verdicts.append(
                _required(check(claim, givens, budget=budget), subject, step=[claim], given=givens)
            )
    return _required(Verdict.of_steps(verdicts), "the derivation")


def _step(last: str | Basic | None, line: str | Basic) -> tuple[str | Basic | None, str | Basic]:
    """What a line claims, if anything, and the expression that it ends with."""
    if not isinstance(line, str):
        if getattr(line, "is_Relational", False):
            return line, line.rhs
        return None if last is None else equation(last, line), line
    line = line.strip().lstrip("& ")
    if last is not None and "".join(each.text for each in split(line)[:1]) in vocabulary.RELATIONS:
        line = f"{last} {line}"
    try:
        node = parse(line)
    except Unreadable:
        return line, line
    if node.kind in ("relation", "logic"):
        return line, line[node.parts[-2].end :].strip()
    return None if last is None else f"{last} = {line}", line


def assert_gradient(loss: Callable[[Any], Any], gradient: Callable[[Any], Any], at: ArrayLike) -> Verdict:
    """`gradient(at)` is the gradient of `loss` there."""
    return _required(check_gradient(loss, gradient, at), "the gradient")


def assert_matches(
    written: str | Function, name: str, given: Given | Iterable[Given] = (), *, budget: float = SECONDS
) -> Verdict:
    """A formula in LaTeX, or a numpy function, has the value of the course's formula of that name.

    LaTeX is read in the notation of the book, and `given` may define letters of your own. A function's parameters
    are named after the book's letters.
    """
    if isinstance(written, str) and written in names():
        written, name = name, written
    stated = formula(name)
    if callable(written):
        verdict = matching.with_function(written, stated)
    else:
        verdict = matching.with_latex(written, stated, as_list(given), budget)
    shown = written if isinstance(written, str) else getattr(written, "__name__", written)
    return _required(
        verdict, f"the match with {name}", yours=[shown], course=[" ".join(stated.latex().split())]
    )


def _required(verdict: Verdict, subject: str, **details: Sequence[object]) -> Verdict:
    if not verdict:
        shown = "".join(f"\n{label}: {each}" for label, values in details.items() for each in values)
        raise AssertionError(f"{subject} is {verdict}{indent(shown, '  ')}")
    return verdict
