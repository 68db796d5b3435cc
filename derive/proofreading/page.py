"""The findings as one HTML file, which needs nothing else and runs no script."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from itertools import groupby

from math_core import LatexError

from derive.files.pages import ASSETS, FONT, framed
from derive.notation import maths
from derive.proofreading.findings import USING, Finding
from derive.proofreading.output import counts, excerpt, used

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; font-src data:"
_STYLE = """
.finding { --verdict: #9a6700; margin: 1rem 0; padding: 0.5rem 1rem; border-left: 4px solid var(--verdict); }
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


def report(findings: Sequence[Finding]) -> str:
    font = f"data:font/woff2;base64,{b64encode((ASSETS / FONT).read_bytes()).decode()}"
    style = (ASSETS / "book.css").read_text(encoding="utf-8").replace(FONT, font) + _STYLE
    numbered = list(enumerate(findings, 1))
    links = [
        f'<li><a href="#claim-{number}">{escape(each.place)}</a></li>'
        for number, each in numbered
        if each.status == "refuted"
    ]
    sections = (
        f"<h2>{escape(file)}</h2>\n" + "\n".join(_finding(*each) for each in own)
        for file, own in groupby(numbered, lambda each: each[1].file)
    )
    head = f"""<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<style>{style}
main {{ margin: 0 auto; }}</style>"""
    body = f"""<main>
<h1>Proofreading report</h1>
<p>{counts(findings)}.</p>
{f"<p>Refuted:</p><ul>{''.join(links)}</ul>" if links else ""}
{"".join(sections)}
</main>"""
    return framed("Proofreading report", head, body)


def _typeset(latex: str) -> str:
    try:
        return maths(latex)
    except LatexError:
        return f"<pre>{escape(latex)}</pre>"


def _finding(number: int, finding: Finding) -> str:
    verdict = finding.verdict
    place = f"{f'cell {finding.cell}, ' if finding.cell else ''}line {finding.line}, column {finding.column}"
    slip = f" ({verdict.slip})" if verdict.slip else ""
    parts = [
        f"<p><strong>{verdict.status}{slip}</strong> <small>{place}</small></p>",
        _typeset(finding.claim),
    ]
    if not verdict or "(reading:" in verdict.reason:
        parts.append(f"<p>{escape(verdict.reason.partition(USING)[0])}</p>")
    if verdict.counterexample:
        parts.append(f"<p>Counterexample: {escape(str(verdict.counterexample))}</p>")
    if verdict.hint:
        parts.append(f"<p>This holds:</p>{_typeset(verdict.hint)}")
    parts += [f"<p><small>Using</small> <code>{escape(each)}</code></p>" for each in used(finding)]
    if verdict.status == "refuted":
        parts.append(f"<pre>{escape(chr(10).join(excerpt(finding)))}</pre>")
    return f'<div class="finding {verdict.status}" id="claim-{number}">\n{"".join(parts)}\n</div>'
