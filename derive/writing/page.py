"""A page of the book, the errata or the examples, with its contents. It needs no network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from derive.files.outputs import HTML, Kind, write
from derive.files.pages import ASSETS, FONT, framed
from derive.notation import prose
from derive.writing.languages import file_name, translate

_PAGES = {"index": "Formulas", "errata": "Errata", "examples": "Examples"}
_ASSETS = ("book.css", "book.js", FONT, "stix-two-math-license.txt")
_HEAD = """<link rel="icon" href="data:,">
<link rel="stylesheet" href="assets/book.css">
<script src="assets/book.js" defer></script>"""
_BRAND = "<header><span>bayes-derive</span>"
_PAGE = Kind("a page of the book", HTML.pattern + b".*?" + _BRAND.encode())


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    html: str
    entries: Sequence[tuple[str, str]] = ()  # the anchors and titles within it, for the table of contents


def page_name(stem: str, language: str) -> str:
    return file_name(stem, language, "html")


def write_page(
    out: Path, stem: str, language: str, title: str, sections: Sequence[Section], introduction: str = ""
) -> Path:
    """Write a page and what it needs into a folder. The introduction is HTML."""
    body = "\n".join(
        f'<section id="{escape(each.anchor)}">\n<h2>{prose(each.title)}</h2>\n{each.html}\n</section>'
        for each in sections
    )
    page = f"""{_BRAND}{_navigation(stem, language)}</header>
<nav class="contents">{_contents(sections, language)}</nav>
<main>
<h1>{escape(title)}</h1>
{introduction}
{body}
</main>"""
    write(path := out / page_name(stem, language), framed(title, _HEAD, page, language), _PAGE)
    for asset in _ASSETS:
        content = (ASSETS / asset).read_bytes()
        write(out / "assets" / asset, content, Kind.like(content))
    return path


def _navigation(current: str, language: str) -> str:
    links = (
        f'<a href="{page_name(stem, language)}"{" aria-current=page" if stem == current else ""}>'
        f"{translate(title, language)}</a>"
        for stem, title in _PAGES.items()
    )
    return f"<nav>{''.join(links)}</nav>"


def _contents(sections: Sequence[Section], language: str) -> str:
    def item(anchor: str, title: str, entries: Sequence[tuple[str, str]] = ()) -> str:
        within = f"<ol>{''.join(item(*each) for each in entries)}</ol>" if entries else ""
        return f'<li><a href="#{escape(anchor)}">{prose(title)}</a>{within}</li>'

    items = "\n".join(item(each.anchor, each.title, each.entries) for each in sections)
    return f"<details open><summary>{translate('Contents', language)}</summary><ol>{items}</ol></details>"
