"""Assertions for pytest. Each passes on `proved` or `tested`, and returns the verdict; `unchecked` fails too."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from textwrap import indent

from sympy import Basic

from derive import formulas
from derive.blackboard.formula import Formula
from derive.checking import check
from derive.checking.claims import SECONDS, Given, as_list
from derive.checking.gradients import check_gradient
from derive.checking.gradients.layouts import Function, Parameter
from derive.checking.marking import mark
from derive.checking.marking.lines import followed
from derive.verdict import Verdict

__all__ = ["assert_gradient", "assert_holds", "assert_matches", "assert_steps"]
__tracebackhide__ = True  # pytest then points at the user's own line
# A misspelt name is an error, and not LaTeX.
_FORMULA_NAME = re.compile(r"[A-Za-z]{2,}\.\w*|[a-z]{5,}(_[a-z]{2,})*")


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

    A line is an expression, which must equal the last one; or it goes on with a sign, as in `\\le x` or `\\propto x`;
    or it is a whole claim. An equation is solved in lines that begin with `\\iff` or `\\implies`.
    """
    lines, givens = [steps] if isinstance(steps, str) else list(steps), as_list(given)
    verdicts = []
    for number, claim, verdict in followed(lines, givens, budget):
        verdicts.append(_required(verdict, f"line {number} of {len(lines)}", step=[claim], given=givens))
    return _required(Verdict.of_steps(verdicts), "the derivation")


def assert_gradient(loss: Function, gradient: Function, at: Parameter, args: object = ()) -> Verdict:
    """`gradient(at, *args)` is the gradient of `loss` there, or its Jacobian. See `derive.check_gradient`."""
    return _required(check_gradient(loss, gradient, at, args), "the gradient")


def assert_matches(
    written: str | Function,
    name: str | Formula,
    given: Given | Iterable[Given] = (),
    *,
    names: Mapping[str, str] | None = None,
    rtol: float | None = None,
    budget: float = SECONDS,
) -> Verdict:
    """An answer, in LaTeX or as a numpy function, has the value of a reference, and does not just restate the question.

    The reference is the name of a formula of the course, any `Formula`, or LaTeX. The answer is in its letters, or
    `names` maps the answer's letters or parameters to them, or `given` defines them. A function may be off by `rtol`
    of the value's size, which is 1e-5 unless it is given. LaTeX must be exact unless it is given.
    """
    if isinstance(written, Formula) or (isinstance(written, str) and written in formulas.names()):
        written, name = name, written  # type: ignore[assignment]
    stated = formulas.formula(name) if isinstance(name, str) and _FORMULA_NAME.fullmatch(name) else name
    verdict = mark(written, stated, as_list(given), names or {}, rtol, budget)
    shown = written if isinstance(written, str) else getattr(written, "__name__", written)
    if isinstance(stated, str):
        return _required(verdict, "the match", yours=[shown], reference=[stated])
    label = "course" if isinstance(name, str) else "reference"
    subject = f"the match with {stated.name or 'the formula'}"
    return _required(verdict, subject, yours=[shown], **{label: [" ".join(stated.latex().split())]})


def _required(verdict: Verdict, subject: str, **details: Sequence[object]) -> Verdict:
    if not verdict:
        shown = "".join(f"\n{label}: {each}" for label, values in details.items() for each in values)
        raise AssertionError(f"{subject} is {verdict}{indent(shown, '  ')}")
    return verdict
