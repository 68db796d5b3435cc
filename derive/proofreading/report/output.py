"""Findings as a linter prints them, and as JSON."""

from __future__ import annotations

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from textwrap import shorten

import click

from derive.files.printing import printable
from derive.proofreading.judge.outcomes import ROLES
from derive.proofreading.report.findings import Finding
from derive.proofreading.report.wording import number_of, worded
from derive.verdict import Counterexample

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


def counts(findings: Sequence[Finding], language: str = "en") -> str:
    found = Counter(finding.status for finding in findings)

    def counted(kinds: Sequence[str]) -> str:
        return ", ".join(number_of(found[each], each, language) for each in kinds)

    found["claim"] = sum(found[each] for each in STATUSES)
    line = worded("{}: {}", language, counted(["claim"]), counted(STATUSES))
    return f"{line}; {counted(ROLES)}" if any(found[each] for each in ROLES) else line


def as_text(findings: Sequence[Finding], language: str = "en", is_all: bool = False) -> str:
    """What is unchecked takes a line, and what is refuted comes last, where it is seen."""
    listed = (
        each for each in findings if each.status == "unchecked" or (is_all and each.status != "refuted")
    )
    lines = [_heading(each, language, is_all) for each in listed]
    refuted = [described(each, language) for each in findings if each.status == "refuted"]
    return "\n\n".join(filter(None, ["\n".join(lines), *refuted, counts(findings, language)]))


def _heading(finding: Finding, language: str, with_claim: bool = False) -> str:
    status = click.style(worded(finding.status, language), fg=_COLOURS.get(finding.status), bold=True)
    claim = shorten(finding.claim, 60, placeholder=" …") * with_claim
    return ": ".join(filter(None, [_in_line(finding.place), status, _in_line(claim), _in_line(finding.why)]))


def example_in_words(example: Counterexample, language: str) -> str:
    sides = worded("the left side is {}, the right side is {}", language, example.left, example.right)
    return worded("at {}: {}", language, example.place, sides) if example.point else sides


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


def described(finding: Finding, language: str = "en") -> str:
    verdict = finding.verdict
    details = [
        ("counterexample: {}", verdict.counterexample and example_in_words(verdict.counterexample, language)),
        ("slip: {}", verdict.slip),
        ("corrected: {}", verdict.hint),
        *(("using: {}", each) for each in finding.used),
    ]
    lines = [*excerpt(finding), *(worded(label, language, detail) for label, detail in details if detail)]
    return "\n    ".join([_heading(finding, language), *map(_in_line, lines)])


def _in_line(text: str) -> str:
    return printable(re.sub(r"[\t\r\n]", " ", text))
