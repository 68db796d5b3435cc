"""A formula as plain text."""

from __future__ import annotations

import math
import textwrap

from derive import notation
from derive.blackboard.formula import Formula
from derive.writing import contents
from derive.writing.languages import translate

WIDTH = 100


def show(stated: Formula, language: str) -> str:
    parts = [
        f"{stated.name}: {translate(stated.title, language)}" if stated.title else "",
        _prose(translate(stated.summary, language)),
    ]
    parts.append(
        textwrap.indent(notation.as_text(notation.display(stated.results, language, math.inf)), "    ")
    )
    if where := contents.abbreviations(stated, language):
        parts.append(_prose(f"{translate('where', language)} {', '.join(f'${each}$' for each in where)}."))
    lines = zip(stated.steps, notation.rows(stated.steps, language), strict=True)
    for number, (step, sides) in enumerate(lines, 1):
        why = _prose(f"{number}. {contents.reason(step, language)}")
        parts.append(f"{why}\n{textwrap.indent(notation.as_text(' '.join(sides)), '      ')}")
    return "\n\n".join(filter(None, parts))


def _prose(text: str) -> str:
    parts = (notation.as_text(part) if place % 2 else part for place, part in enumerate(text.split("$")))
    return textwrap.fill("".join(parts), WIDTH)
