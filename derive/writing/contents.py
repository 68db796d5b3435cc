"""What the book says, whatever the format: chapters, reasons, and the meaning of each symbol."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import sympy
from sympy import Basic

from derive import notation
from derive.algebra.givens import Declaration, Givens, free_names, head
from derive.algebra.operators import equation
from derive.algebra.rewriting.rewrites import name_indices
from derive.blackboard.formula import Formula, Step
from derive.formulas import TOPICS, formula, names_in
from derive.formulas.registry import paragraphs
from derive.writing.languages import translate

TITLE = "Bayesian inference and logistic classification"
INTRODUCTION = (
    "Every formula here is computed from its model, for any number of observations, features and classes. "
    "Each step is then checked on its own, by code that does not know which rule made it.",
    "A step marked “proved” has an exact symbolic proof, and also agrees with a separate numerical evaluation. "
    "It holds wherever both of its sides are defined. A step marked “tested” has no proof, but held at many "
    "points, at 50 digits.",
)


@dataclass(frozen=True)
class Chapter:
    topic: str
    title: str
    introduction: Sequence[str]
    formulas: Sequence[Formula]


def chapters(language: str) -> list[Chapter]:
    found = []
    for topic in TOPICS:
        module = importlib.import_module(f"derive.formulas.{topic}")
        title, *introduction = (translate(each, language) for each in paragraphs(module))
        found.append(Chapter(topic, title, introduction, [formula(name) for name in names_in(topic)]))
    return found


def reason(step: Step, language: str, cite: Callable[[str], str] = str) -> str:
    """Why a step follows, with maths between dollar signs. `cite` writes the name of a formula."""
    source = step.phrase.source and cite(step.phrase.source)
    return translate(step.phrase.template, language).format(*step.subjects(language), source=source)


def abbreviations(stated: Formula, language: str) -> list[str]:
    """The definitions without which the statement cannot be read, as LaTeX."""
    subjects = {head(name) for line in stated.results for name in _subject(line.claim)}
    found: dict[Basic, str] = {}
    for line in stated.results:
        waiting = [line.claim]
        for expression in waiting:
            for name in sorted(free_names(expression), key=str):
                each = line.givens.declaration(name)
                if each and _is_abbreviation(each) and head(name) not in subjects | found.keys():
                    found[head(name)] = _definition(each, line.givens, language)
                    waiting.append(each.value)
    return list(found.values())


def _subject(claim: Basic) -> Iterable[Basic]:
    return free_names(claim.lhs) if isinstance(claim, sympy.Eq) else ()


def _is_abbreviation(declaration: Declaration) -> bool:
    """A name with a notation of its own, such as P(T|M), speaks for itself."""
    written = declaration.notation
    return declaration.value is not None and bool(written.meaning) and not written.latex


def _definition(declaration: Declaration, givens: Givens, language: str) -> str:
    claim = equation(declaration.name, declaration.value)
    return notation.latex(name_indices(claim, givens), givens, language)


def symbols(formulas: Sequence[Formula], language: str) -> list[tuple[str, str]]:
    """Each symbol that some formulas use, as LaTeX, with its meaning."""
    found: dict[tuple[str, str], None] = {}
    for step in (step for each in formulas for step in each.steps):
        shown = set(map(head, free_names(step.claim)))
        for each in step.givens:
            if each.notation.meaning and head(each.name) in shown:
                written = notation.latex(each.name, step.givens, language)
                found[written, translate(each.notation.meaning, language)] = None
    return list(found)


def all_symbols(book: Sequence[Chapter], language: str) -> list[tuple[str, str, list[int]]]:
    """Each symbol and meaning, with the numbers of the chapters that use it so."""
    found: dict[tuple[str, str], list[int]] = {}
    for number, chapter in enumerate(book, 1):
        for entry in symbols(chapter.formulas, language):
            found.setdefault(entry, []).append(number)
    return [(*entry, numbers) for entry, numbers in found.items()]
