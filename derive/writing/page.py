"""The frame that the book, the errata and the examples share. A page needs no network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from pathlib import Path

from derive.files.outputs import HTML, Kind, write
from derive.notation import as_mathml
from derive.writing.languages import file_name, translate

_PAGES = {"index": "Formulas", "errata": "Errata", "examples": "Examples"}
_ASSETS = ("book.css", "book.js", "stix-two-math.woff2", "stix-two-math-license.txt")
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


def prose(text: str) -> str:
    """Text as inline HTML, with what stands between dollar signs typeset."""
    parts = text.split("$")
    return "".join(as_mathml(part) if place % 2 else escape(part) for place, part in enumerate(parts))


def maths(latex: str) -> str:
    """A displayed formula, which scrolls sideways where the screen is too narrow for it."""
    return f'<div class="maths">{as_mathml(latex, block=True)}</div>'


def write_page(
    out: Path, stem: str, language: str, title: str, sections: Sequence[Section], introduction: str = ""
) -> Path:
    """Write a page and what it needs into a folder. The introduction is HTML."""
    body = "\n".join(
        f'<section id="{escape(each.anchor)}">\n<h2>{prose(each.title)}</h2>\n{each.html}\n</section>'
        for each in sections
    )
    path = out / page_name(stem, language)
    write(
        path,
        f"""<!doctype html>
<html lang="{language}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="assets/book.css">
<script src="assets/book.js" defer></script>
</head>
<body>
{_BRAND}{_navigation(stem, language)}</header>
<nav class="contents">{_contents(sections, language)}</nav>
<main>
<h1>{escape(title)}</h1>
{introduction}
{body}
</main>
</body>
</html>
""",
        _PAGE,
    )
    for asset in _ASSETS:
        content = (files(__package__) / "assets" / asset).read_bytes()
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
