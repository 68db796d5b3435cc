"""Marking an answer against a reference, each in any form. Others use `mark` and `lines.followed`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from derive.algebra.givens import Givens
from derive.algebra.operators import Unsupported
from derive.blackboard.formula import Formula
from derive.checking import sympy_claims
from derive.checking.claims import Given, defined_words, parsed
from derive.checking.marking.code_matching import Function, with_function
from derive.checking.marking.matching import with_latex
from derive.checking.marking.references import Reference, of_formula, sides_of
from derive.checking.marking.renaming import renamed
from derive.checking.slips.edits import Written
from derive.reading.errors import ShapeMismatch, Unreadable
from derive.verdict import Verdict


def mark(
    answer: str | Function,
    stated: str | Formula,
    given: Sequence[Given],
    names: Mapping[str, str],
    rtol: float | None,
    budget: float,
) -> Verdict:
    if not (isinstance(answer, str) or callable(answer)):
        raise TypeError(f"an answer must be LaTeX or a function, not {answer!r}")
    if not isinstance(stated, str | Formula):
        raise TypeError(f"a reference must be the name of a formula, a Formula or LaTeX, not {stated!r}")
    if rtol is not None and not 0 <= rtol < 1:
        raise ValueError(f"rtol must be at least 0 and below 1, not {rtol!r}")
    texts = [each for each in given if isinstance(each, str) and each.strip()]
    facts = sympy_claims.written(Givens(*(each for each in given if not isinstance(each, str))))
    words = defined_words(texts)
    words |= {name for name in names if name.isalpha() and name.isupper()}
    parse = partial(parsed, words=words, place="")
    try:
        for number, text in enumerate(texts, 1):
            parsed(text, words, f"given {number}, ")
        if isinstance(stated, str):
            parsed(stated, words, "the reference, ")
            references = [Reference(sides_of(Written(stated, parse)))]
        elif not (references := of_formula(stated)):
            return Verdict("unchecked", "the formula states no result")
        if callable(answer):
            return with_function(answer, references, [*texts, *facts], parse, names, rtol)
        if isinstance(stated, Formula):  # it has its own givens, so these are the answer's
            texts = [renamed(Written(text, parse), names) for text in texts]
        written = Written(renamed(Written(answer, parse), names), parse)
        return with_latex(written, references, [*texts, *facts], rtol, budget)
    except (Unreadable, ShapeMismatch, Unsupported) as error:
        return Verdict("unchecked", str(error))
