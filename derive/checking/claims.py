"""`check`: from the text of a claim to its verdict."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

import sympy
from sympy.logic.boolalg import Boolean

from derive.algebra.givens import Fact, Givens
from derive.checking import readings, slips, sympy_claims
from derive.checking.budget import Budget, OutOfTime
from derive.checking.slips.edits import Written
from derive.notation import latex
from derive.reading.claims import Statement, split
from derive.reading.errors import BadSyntax, Unreadable
from derive.reading.syntax import Node, parse
from derive.verdict import Verdict

SECONDS = 5.0
Given: TypeAlias = str | Fact
_DEFINED_WORD = re.compile(
    r"\s*(?:([A-Za-z]{2,})\s*(?:[_(][^=]{0,80})?:=|([A-Z]{3,}|[A-Z]{2}(?=\s*=\s*[1-9][0-9]))\s*(?:[_(][^=]{0,80})?=)"
)
_LOG = logging.getLogger(__name__)


def check(claim: str | Boolean, given: Given | Iterable[Given] = (), *, budget: float = SECONDS) -> Verdict:
    """Prove, test or refute a formula, written in LaTeX or as a SymPy relation.

    `given` holds definitions, domains, shapes and constraints. After `budget` seconds the verdict is `unchecked`.
    """
    givens = as_list(given)
    if not budget > 0:
        raise ValueError(f"the budget must be a positive number of seconds, not {budget!r}")
    texts = [each for each in givens if isinstance(each, str)]
    facts = Givens(*(each for each in givens if not isinstance(each, str)))
    if isinstance(claim, str):
        return guarded(
            lambda clock, found: _check_text(claim, [*texts, *sympy_claims.written(facts)], clock, found),
            budget,
        )
    if not isinstance(claim, Boolean | bool) or isinstance(claim, sympy.Symbol):
        raise TypeError(
            f"a claim must be LaTeX, or a SymPy relation such as Eq(left, right, evaluate=False), not {claim!r}"
        )
    return guarded(lambda clock, found: _check_relation(claim, facts, texts, clock, found), budget)


def decide(claim: str, givens: Sequence[str], budget: float) -> Verdict:
    """As `check`, without the search for the slip, which takes most of the time of a refutation."""
    return guarded(lambda clock, found: _check_text(claim, givens, clock, found, seeks_slip=False), budget)


def as_list(given: Given | Iterable[Given]) -> list[Given]:
    return [given] if isinstance(given, str | Givens) or not isinstance(given, Iterable) else list(given)


def defined_words(givens: Iterable[str]) -> frozenset[str]:
    """The runs of letters that a given makes one name, such as MSE."""
    return frozenset(word[1] or word[2] for each in givens if (word := _DEFINED_WORD.match(each)))


def guarded(work: Callable[[Budget, list[Verdict]], Verdict], seconds: float) -> Verdict:
    """The work's verdict; or, if it is cut short, the last one that it had put in the list."""
    budget, found = Budget(seconds), list[Verdict]()
    try:
        return budget.run(lambda: work(budget, found), share=0.97)
    except OutOfTime:
        reason = f"it was not decided within its budget of {seconds:g} s"
    except Unreadable as error:
        reason = str(error)
    except RecursionError:
        reason = "it is nested too deeply to work with"
    except Exception as error:  # a fault of ours: what is refused on purpose has a type of its own
        _LOG.debug("the checker failed", exc_info=True)
        reason = f"it could not be worked with ({type(error).__name__}: {str(error)[:200]})"
    return found[-1] if found else Verdict("unchecked", reason)


def _check_text(
    claim: str, givens: Sequence[str], budget: Budget, found: list[Verdict], seeks_slip: bool = True
) -> Verdict:
    words = defined_words(givens)
    written = Written(claim, lambda text: parse(text, words))
    steps, beside = split(parsed(claim, words, ""))
    numbered = ((number, text) for number, text in enumerate(givens, 1) if text.strip())
    sources = [(text, parsed(text, words, f"given {number}, ")) for number, text in numbered]
    verdicts = []
    for number, step in enumerate(steps, 1):
        prefix = f"step {number}: " * (len(steps) > 1)
        statement = Statement(step, [*sources, *((claim, each) for each in beside)])
        outcome = readings.decide(statement, budget)
        verdicts.append(outcome.verdict)
        if outcome.verdict.status == "refuted":
            found.append(verdict := replace(outcome.verdict, reason=prefix + outcome.verdict.reason))
            return (
                slips.named(verdict, statement, outcome.choices.taken, written, budget)
                if seeks_slip
                else verdict
            )
    if len(verdicts) == 1 or any(each.status != "proved" for each in verdicts):
        return verdicts[0] if len(verdicts) == 1 else Verdict.of_steps(verdicts)
    return max(verdicts, key=lambda each: len(each.reason))


def _check_relation(
    claim: Boolean, facts: Givens, texts: Sequence[str], budget: Budget, found: list[Verdict]
) -> Verdict:
    """Its LaTeX is read only to join it with givens in LaTeX, or to name the slip."""
    claim = sympy_claims.prepared(claim, facts)
    if not texts:
        found.append(verdict := sympy_claims.decide(claim, facts, budget))
        if verdict.status != "refuted":
            return verdict
    printed = _check_text(
        latex(claim, facts), [*texts, *sympy_claims.written(facts, claim)], budget, found if texts else []
    )
    return (
        printed if texts else replace(verdict, slip=printed.slip if printed.hint else None, hint=printed.hint)
    )


def parsed(text: str, words: frozenset[str], place: str) -> Node:
    try:
        return parse(text, words)
    except BadSyntax as error:
        line, column = text.count("\n", 0, error.offset) + 1, error.offset - text.rfind("\n", 0, error.offset)
        raise Unreadable(f"{place}{f'line {line}, ' * (line > 1)}column {column}: {error}") from None
