"""The book, and single formulas, as Markdown that both CodiMD and GitHub display."""

from __future__ import annotations

import re
from collections.abc import Iterator

from derive import notation
from derive.blackboard.formula import Formula
from derive.writing import contents
from derive.writing.languages import translate


def book(language: str) -> str:
    return "\n\n".join(filter(None, _paragraphs(language))) + "\n"


def block(latex: str) -> str:
    return f"$$\n{latex}\n$$"


def inline(text: str) -> str:
    """Text with maths between dollar signs, in which Markdown finds no emphasis, cell border or tag."""

    def guarded(found: re.Match[str]) -> str:
        latex = re.sub(r"(?<=\W)_", " _ ", " ".join(found[0].split()))
        return latex.replace("|", r"\vert ").replace("<", r"\lt ").replace(" $", "$")

    return re.sub(r"\$[^$]+\$", guarded, text)


def steps(stated: Formula, language: str, verdicts: bool = False) -> str:
    """Each step after its reason. They are not a list, since GitHub shows no displayed maths inside one."""
    parts = []
    for number, step in enumerate(stated.steps, 1):
        why = inline(contents.reason(step, language, lambda name: f"`{name}`"))
        verdict = f" *({translate(step.verify().status, language)})*" if verdicts else ""
        parts += [f"**{number}.** {why}{verdict}", block(notation.display([step], language))]
    return "\n\n".join(parts)


def _paragraphs(language: str) -> Iterator[str]:
    chapters = contents.chapters(language)
    yield f"# {translate(contents.TITLE, language)}"
    yield from (translate(each, language) for each in contents.INTRODUCTION)
    yield "\n".join(f"{number}. [{each.title}](#{each.topic})" for number, each in enumerate(chapters, 1))
    for number, chapter in enumerate(chapters, 1):
        yield f'<a id="{chapter.topic}"></a>'
        yield f"## {number}. {chapter.title}"
        yield from map(inline, chapter.introduction)
        for stated in chapter.formulas:
            yield from _formula(stated, language)
    yield f"## {translate('Notation', language)}"
    rows = [[translate(each, language) for each in ("Symbol", "Meaning", "Chapters")], ["---"] * 3]
    rows += [
        [inline(f"${latex}$"), inline(meaning), ", ".join(map(str, numbers))]
        for latex, meaning, numbers in contents.all_symbols(chapters, language)
    ]
    yield "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _formula(stated: Formula, language: str) -> Iterator[str]:
    verdict = stated.verify()
    yield f"### {translate(stated.title, language)}"
    yield f"`{stated.name}`, {translate('proved', language) if verdict.status == 'proved' else verdict}."
    yield inline(translate(stated.summary, language))
    yield block(notation.display(stated.results, language))
    if where := contents.abbreviations(stated, language):
        yield inline(f"{translate('where', language)} {', '.join(f'${each}$' for each in where)}.")
    yield steps(stated, language, verdicts=True)
