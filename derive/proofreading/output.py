"""Findings as a linter prints them, and as JSON."""

from __future__ import annotations

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import click

from derive.files.printing import printable
from derive.proofreading.findings import USING, Finding

STATUSES = ("refuted", "unchecked", "tested", "proved")
_COLOURS = {"refuted": "red", "unchecked": "yellow"}
WIDTH = 110  # of the part of a long line that is shown


def as_json(findings: Sequence[Finding]) -> str:
    return json.dumps(list(map(_record, findings)), indent=2)


def _record(finding: Finding) -> dict[str, object]:
    verdict, found = finding.verdict, finding.verdict.counterexample
    record = {name: getattr(finding, name) for name in ("file", "line", "column", "cell", "claim", "status")}
    counterexample = {"point": dict(found), "left": found.left, "right": found.right} if found else None
    return record | {
        "slip": verdict.slip,
        "hint": verdict.hint,
        "counterexample": counterexample,
        "reason": verdict.reason,
    }


def counts(findings: Sequence[Finding]) -> str:
    found = Counter(finding.status for finding in findings)
    return f"{len(findings)} claim{'s' * (len(findings) != 1)}: " + ", ".join(
        f"{found[each]} {each}" for each in STATUSES
    )


def as_text(findings: Sequence[Finding]) -> str:
    """What is unchecked takes a line, and what is refuted comes last, where it is seen."""
    unchecked = [_heading(each) for each in findings if each.status == "unchecked"]
    refuted = [described(each) for each in findings if each.status == "refuted"]
    return "\n\n".join(filter(None, ["\n".join(unchecked), *refuted, counts(findings)]))


def _heading(finding: Finding) -> str:
    status = click.style(finding.status, fg=_COLOURS.get(finding.status), bold=True)
    return f"{_in_line(finding.place)}: {status}: {_in_line(finding.verdict.reason.partition(USING)[0])}"


def used(finding: Finding) -> list[str]:
    """The definitions that a verdict rests on, each with its line."""
    return re.findall(r"(.+?line \d+\))(?:; |$)", finding.verdict.reason.partition(USING)[2])


def excerpt(finding: Finding) -> list[str]:
    """The source line, or the part of it around the sign, and a caret."""
    start = max(finding.column - 1 - WIDTH // 2, 0) if len(finding.source_line) > WIDTH else 0
    before, after = (
        finding.source_line[start : finding.column - 1],
        finding.source_line[finding.column - 1 : start + WIDTH],
    )
    before = "…" * bool(start) + _in_line(before)
    width = sum(
        0 if unicodedata.category(each) in ("Mn", "Cf") else 1 + (unicodedata.east_asian_width(each) in "WF")
        for each in before
    )
    return [before + _in_line(after) + "…" * (start + WIDTH < len(finding.source_line)), " " * width + "^"]


def described(finding: Finding) -> str:
    verdict = finding.verdict
    details = [
        ("counterexample", verdict.counterexample),
        ("slip", verdict.slip),
        ("corrected", verdict.hint),
    ]
    details += [("using", each) for each in used(finding)]
    lines = [*excerpt(finding), *(f"{label}: {detail}" for label, detail in details if detail)]
    return "\n    ".join([_heading(finding), *map(_in_line, lines)])


def _in_line(text: str) -> str:
    return printable(re.sub(r"[\t\r\n]", " ", text))
