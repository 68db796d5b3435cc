"""The errata as a web page: what was printed, why it cannot be, and what is right."""

from __future__ import annotations

import re
from html import escape
from pathlib import Path

import sympy

from derive import notation
from derive.algebra.givens import Givens, head
from derive.formulas.errata import Claim, Erratum, Mismatch, errata
from derive.notation import prose
from derive.verdict import Counterexample
from derive.writing.languages import translate
from derive.writing.page import Section, page_name, write_page
from derive.writing.web import badge, statement

_INTRODUCTION = (
    "The course follows two lectures: J.-O. Lachaud's “Inférence bayésienne et classification dans les réseaux” "
    "(2023), and the online chapter “Passez de la régression linéaire à la régression logistique”.",
    "Their slips are given here in the book's notation. Each counterexample and each shape is computed when "
    "the page is built, and each correction is verified.",
)
_LECTURES = {1: "The first lecture", 2: "The second lecture"}


def write_errata(out: Path, language: str) -> Path:
    sections = []
    for lecture, title in _LECTURES.items():
        found = {number: each for number, each in enumerate(errata(), 1) if each.lecture == lecture}
        html = "\n".join(_erratum(number, each, language) for number, each in found.items())
        entries = [(f"slip-{number}", translate(each.title, language)) for number, each in found.items()]
        sections.append(Section(f"lecture-{lecture}", translate(title, language), html, entries))
    introduction = "".join(f"<p>{prose(translate(each, language))}</p>" for each in _INTRODUCTION)
    return write_page(out, "errata", language, translate("Errata", language), sections, introduction)


def _erratum(number: int, erratum: Erratum, language: str) -> str:
    printed, right = erratum.printed, erratum.right
    verdict = "" if erratum.ambiguous else badge(printed.verify(), language)
    link = f'<a href="{page_name("index", language)}#{erratum.source}"><code>{erratum.source}</code></a>'
    before = f"{translate('As printed', language)} {verdict}"
    after = f"{translate('Corrected', language)} {badge(right.verify(), language)} {link}"
    return f"""<article id="slip-{number}">
<header><h3>{number}. {prose(translate(erratum.title, language))}</h3></header>
<p>{prose(translate(erratum.explanation, language))}</p>
{statement(erratum.ambiguous or printed.latex(language), language, before, "wrong")}
<p>{_evidence(printed, language)}</p>
{statement(right.latex(language), language, after)}
</article>"""


def _evidence(printed: Claim | Mismatch, language: str) -> str:
    if isinstance(printed, Mismatch):
        sizes = {
            term: r" \times ".join(_size(each) for each in shape) for term, shape in printed.shapes().items()
        }
        pieces = [f"${part}$" for pair in sizes.items() for part in pair]
        return prose(translate("The shape of {} is {}, but that of {} is {}.", language).format(*pieces))
    verdict = printed.verify()
    if verdict.counterexample is None:
        return "" if verdict else escape(str(verdict))
    return prose(_counterexample(verdict.counterexample, printed.givens, language))


def _size(size: sympy.Expr) -> str:
    written = notation.latex(size, Givens())
    return f"({written})" if size.is_Add else written


def _counterexample(found: Counterexample, givens: Givens, language: str) -> str:
    place = ", ".join(
        f"${_name(label, givens)} = {_number(value, language)}$" for label, value in found.items()
    )
    sides = (f"${_number(each, language)}$" for each in (found.left, found.right))
    if not place:
        return translate("The left side is {}, but the right side is {}.", language).format(*sides)
    return translate("At {}, the left side is {}, but the right side is {}.", language).format(place, *sides)


def _name(label: str, givens: Givens) -> str:
    """A label of a counterexample, such as `x[1]`, in the book's notation."""
    stem, _, indices = label.removesuffix("]").partition("[")
    name = {str(head(each.name)): head(each.name) for each in givens}[stem]
    return notation.latex(name[tuple(map(int, indices.split(",")))] if indices else name, givens)


def _number(text: str, language: str) -> str:
    text = re.sub(r"e\+?(-?\d+)$", r" \\times 10^{\1}", text)
    return "{" + (text.replace(".", "{,}") if language == "fr" else text) + "}"
