"""The book as a web page."""

from __future__ import annotations

from html import escape
from pathlib import Path

from derive import notation
from derive.blackboard.formula import Formula, Step
from derive.formulas import formula
from derive.notation import maths, prose
from derive.verdict import Verdict
from derive.writing import contents
from derive.writing.contents import Chapter
from derive.writing.languages import file_name, translate
from derive.writing.page import Section, write_page

_CITATION = "\0"


def write_book(out: Path, language: str) -> Path:
    book = contents.chapters(language)
    sections = [_chapter(number, chapter, language) for number, chapter in enumerate(book, 1)]
    sections.append(Section("notation", translate("Notation", language), _notation(book, language)))
    others = ", ".join(
        f'<a href="{file_name(stem, language, suffix)}">{label}</a>'
        for stem, suffix, label in (("book", "md", "Markdown"), ("formulas", "tex", "LaTeX"))
    )
    introduction = [prose(translate(each, language)) for each in contents.INTRODUCTION]
    introduction.append(f"{translate('Other formats:', language)} {others}.")
    title = translate(contents.TITLE, language)
    return write_page(
        out, "index", language, title, sections, "".join(f"<p>{each}</p>" for each in introduction)
    )


def statement(latex: str, language: str, label: str = "", kind: str = "") -> str:
    """A formula in a box, with a button that copies its LaTeX. The label is HTML."""
    button = (
        f'<button type="button" data-latex="{escape(latex)}" data-done="{translate("Copied", language)}">'
        f"{translate('Copy LaTeX', language)}</button>"
    )
    return f'<div class="statement {kind}"><div>{label}{button}</div>{maths(latex)}</div>'


def badge(verdict: Verdict, language: str) -> str:
    return f'<span class="verdict {verdict.status}">{translate(verdict.status, language)}</span>'


def _chapter(number: int, chapter: Chapter, language: str) -> Section:
    parts = [f"<p>{prose(each)}</p>" for each in chapter.introduction]
    parts += [_formula(each, language) for each in chapter.formulas]
    entries = [(each.name, translate(each.title, language)) for each in chapter.formulas]
    return Section(chapter.topic, f"{number}. {chapter.title}", "\n".join(parts), entries)


def _formula(stated: Formula, language: str) -> str:
    where = ", ".join(f"${each}$" for each in contents.abbreviations(stated, language))
    lines = zip(stated.steps, notation.rows(stated.steps, language), strict=True)
    return f"""<article id="{stated.name}">
<header><h3>{prose(translate(stated.title, language))}</h3><code>{stated.name}</code>
{badge(stated.verify(), language)}</header>
<p>{prose(translate(stated.summary, language))}</p>
{statement(notation.display(stated.results, language), language)}
{f'<p class="where">{translate("where", language)} {prose(where)}.</p>' if where else ""}
<ol class="steps">
{"".join(_step(step, " ".join(sides), language) for step, sides in lines)}
</ol>
</article>"""


def _step(step: Step, latex: str, language: str) -> str:
    why, verdict = prose(contents.reason(step, language, lambda _: _CITATION)), step.verify()
    if source := step.phrase.source:
        title = prose(translate(formula(source).title, language))
        why = why.replace(_CITATION, f'<a href="#{source}" title="{title}"><code>{source}</code></a>')
    doubt = "" if verdict.status == "proved" else f'<p class="{verdict.status}">{escape(str(verdict))}</p>'
    return f"<li>{badge(verdict, language)}<p>{why}</p>{maths('{} ' + latex)}{doubt}</li>\n"


def _notation(book: list[Chapter], language: str) -> str:
    header = "".join(f"<th>{translate(each, language)}</th>" for each in ("Symbol", "Meaning", "Chapters"))
    rows = []
    for latex, meaning, numbers in contents.all_symbols(book, language):
        links = ", ".join(f'<a href="#{book[number - 1].topic}">{number}</a>' for number in numbers)
        rows.append(f"<tr><td>{prose(f'${latex}$')}</td><td>{prose(meaning)}</td><td>{links}</td></tr>\n")
    return f"<table><thead><tr>{header}</tr></thead><tbody>{''.join(rows)}</tbody></table>"
