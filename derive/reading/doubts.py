"""Names that read as free variables, but by which an author usually means something more."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from derive.reading.names import ACCENTS, LABELS, RAISED, Name, letters, stem
from derive.reading.survey import Survey
from derive.reading.syntax import Node


def about_name(name: Name, survey: Survey, random: set[str]) -> str | None:
    """Why a claim that fails for some value of this name may still be right."""
    if accent := next((mark[1:] for mark in name.marks if mark in ACCENTS), None):
        return f"{name.letter.split()[-1]} with a {accent} has no definition"
    labels = [mark for mark in name.marks if mark != RAISED]
    is_special = any(
        mark[0] == "^" or mark[1:] in LABELS or not re.fullmatch(r"'|_[\w ]+", mark) or set(mark[1:]) & random
        for mark in labels
    )
    is_derived = "'" in labels and name.without("'") in survey.defined
    is_quoted = bool(labels) and any(
        not letters(side) for side in survey.claim.parts[::2]
    )  # beside a plain number
    is_set = name.letter.startswith(("cal ", "bb "))
    return (
        f"{name} has no definition"
        if name.is_word or is_special or is_derived or is_quoted or is_set
        else None
    )


def about_letters(survey: Survey) -> Iterator[str]:
    """Letters that may be operators or constants."""
    known = {name.letter for name in survey.declared | survey.defined} | survey.size_letters
    pairs = [pair for node in survey.claim.walk() if node.kind == "term" for pair in pairwise(node.parts)]
    for letter in {"Delta", "D"} - known:
        own = Node("name", letter)
        if 0 < sum(first == own and bool(stem(second)) for first, second in pairs) == survey.nodes.count(own):
            yield f"{letter} may be an operator, and has no definition"
    exponents = [power for node in survey.claim.walk() if node.word == "e" and (power := node.script("^"))]
    if "i" not in known | survey.subscript_letters and any("i" in letters(each) for each in exponents):
        yield "i may be the imaginary unit, and only real numbers are known"
