"""The findings as one HTML file, which needs nothing else and runs no script."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from itertools import groupby

from math_core import LatexError

from derive.files.pages import ASSETS, FONT, framed
from derive.notation import maths
from derive.proofreading.report.findings import Finding
from derive.proofreading.report.output import counts, example_in_words, excerpt
from derive.proofreading.report.wording import worded

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; font-src data:"
_STYLE = """
.finding { --verdict: #9a6700; margin: 1rem 0; padding: 0.5rem 1rem; border-left: 4px solid var(--verdict); }
.finding.definition, .finding.given, .finding.condition { --verdict: #57606a; }
.finding.proved { --verdict: #1a7f37; }
.finding.tested { --verdict: #0969da; }
.finding.refuted { --verdict: #cf222e; background: #fff5f5; }
.finding.finding { color: inherit; }
.finding > p:first-child + .maths { color: var(--verdict); }
.finding.refuted .maths { --ground: #fff5f5; }
.finding p { margin: 0.25rem 0; font-size: 0.95rem; overflow-wrap: anywhere; }
.finding strong { color: var(--verdict); font-family: var(--sans); }
.finding small { color: var(--faint); font-family: var(--sans); }
h2 { overflow-wrap: anywhere; }
"""


def report(findings: Sequence[Finding], language: str = "en") -> str:
    font = f"data:font/woff2;base64,{b64encode((ASSETS / FONT).read_bytes()).decode()}"
    style = (ASSETS / "book.css").read_text(encoding="utf-8").replace(FONT, font) + _STYLE
    numbered = list(enumerate(findings, 1))
    links = [
        f'<li><a href="#claim-{number}">{escape(each.place)}</a></li>'
        for number, each in numbered
        if each.status == "refuted"
    ]
    sections = (
        f"<h2>{escape(file)}</h2>\n" + "\n".join(_finding(*each, language) for each in own)
        for file, own in groupby(numbered, lambda each: each[1].file)
    )
    head = f"""<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<style>{style}
main {{ margin: 0 auto; }}</style>"""
    title, refuted = worded("Proofreading report", language), worded("Refuted:", language)
    body = f"""<main>
<h1>{title}</h1>
<p>{counts(findings, language)}.</p>
{f"<p>{refuted}</p><ul>{''.join(links)}</ul>" if links else ""}
{"".join(sections)}
</main>"""
    return framed(title, head, body, language)


def _typeset(latex: str) -> str:
    try:
        return maths(latex)
    except LatexError:
        return f"<pre>{escape(latex)}</pre>"


def _finding(number: int, finding: Finding, language: str) -> str:
    def paragraph(template: str, *details: object) -> str:
        text = worded(template, language, *details)
        return f"<p>{escape(text[:1].upper() + text[1:])}</p>"

    verdict = finding.verdict
    places = {"cell {}": finding.cell, "line {}": finding.line, "column {}": finding.column}
    place = ", ".join(worded(label, language, each) for label, each in places.items() if each)
    slip = f" ({worded(verdict.slip, language)})" if verdict.slip else ""
    parts = [
        f"<p><strong>{worded(finding.status, language)}{slip}</strong> <small>{place}</small></p>",
        _typeset(finding.claim),
    ]
    if finding.why and finding.status != "proved":
        parts.append(paragraph("{}", finding.why))
    if verdict.counterexample:
        parts.append(paragraph("counterexample: {}", example_in_words(verdict.counterexample, language)))
    if verdict.hint:
        parts.append(paragraph("This holds:") + _typeset(verdict.hint))
    using = worded("Using", language)
    parts += [f"<p><small>{using}</small> <code>{escape(each)}</code></p>" for each in finding.used]
    if finding.status == "refuted":
        parts.append(f"<pre>{escape(chr(10).join(excerpt(finding)))}</pre>")
    return f'<div class="finding {finding.status}" id="claim-{number}">\n{"".join(parts)}\n</div>'
