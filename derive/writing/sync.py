"""Filling the marked places of a teacher's own Markdown or TeX with verified formulas."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from derive import notation
from derive.blackboard.formula import Formula
from derive.files import notebooks
from derive.files.documents import Document, refuse_link
from derive.files.outputs import AsRead, EditedError, write
from derive.files.pages import LANGUAGES
from derive.formulas import UnknownFormula, formula
from derive.writing import markdown, tex

_OTHER_COMMENTS = ("given", "skip")
_RETRIES = 2


class Unverified(Exception):
    """A formula that did not pass its own verification, and so is not written."""


@dataclass(frozen=True)
class Synced:
    count: int
    stale: list[tuple[str, str]]  # the place and the name of each formula that changed


@dataclass(frozen=True)
class _Place:
    opening: re.Match[str]
    closing: re.Match[str]
    formula: Formula
    options: frozenset[str]


def sync(path: Path, language: str = "en", encoding: str | None = None, only_check: bool = False) -> Synced:
    """Bring a file up to date. If its author saves it meanwhile, the work starts again from what they saved."""
    for _ in range(_RETRIES):
        with suppress(EditedError):
            return _sync_once(path, language, encoding, only_check)
    return _sync_once(path, language, encoding, only_check)


def _sync_once(path: Path, language: str, encoding: str | None, only_check: bool) -> Synced:
    refuse_link(path)
    document, changed, stale = Document.read(path, encoding), {}, []
    places = [(part, list(_places(part))) for part in notebooks.parts(document)]
    for part, own in places:
        pieces, done = [], 0
        for place in own:
            if not (verdict := place.formula.verify()):
                raise Unverified(f"{place.formula.name} is {verdict}")
            start, end = place.opening.end(), place.closing.start()
            filling = _filling(place, part, language)
            if filling != part.text[start:end]:
                stale.append((f"{part.name}:{part.line(start)}", place.formula.name))
            pieces += [part.text[done:start], filling]
            done = end
        if (text := "".join([*pieces, part.text[done:]])) != part.text:
            changed[part.cell] = text
    if changed and not only_check:
        content = document.encode(notebooks.with_parts(document, changed))
        write(path, content, AsRead(document.encode(document.text)))
    return Synced(sum(len(own) for _, own in places), stale)


def _places(document: Document) -> Iterator[_Place]:
    opened: tuple[re.Match[str], Formula, frozenset[str]] | None = None
    for comment in document.comments():
        word, *rest = comment["words"].lower().split() or [""]
        if word == "formula" and opened is None:
            opened = (comment, *_request(rest, comment, document))
        elif word == "end" and opened is not None and not rest:
            yield _Place(opened[0], comment, *opened[1:])
            opened = None
        elif opened is not None:
            line = document.line(opened[0].start())
            raise document.error(comment.start(), f"expected `derive: end`, for the marker on line {line}")
        elif word == "end":
            raise document.error(comment.start(), "`derive: end` follows no `derive: formula NAME`")
        elif word not in _OTHER_COMMENTS:
            raise document.error(
                comment.start(), f"expected `derive: formula NAME`, not {comment['words']!r}"
            )
    if opened is not None:
        raise document.error(opened[0].start(), "this marker has no `derive: end`")


def _request(words: list[str], comment: re.Match[str], document: Document) -> tuple[Formula, frozenset[str]]:
    if not words:
        raise document.error(comment.start(), "`derive: formula` needs a name: `derive list` gives them")
    options = frozenset(word.removeprefix("--") for word in words[1:])
    if unknown := sorted(options - {"steps", *LANGUAGES}):
        raise document.error(comment.start(), f"{unknown[0]!r} is not an option: use steps, en or fr")
    try:
        return formula(words[0]), options
    except UnknownFormula as error:
        raise document.error(comment.start(), str(error)) from None


def _filling(place: _Place, document: Document, language: str) -> str:
    """What goes between two markers, with the indentation and the line ends that the first one has."""
    language = next((each for each in LANGUAGES if each in place.options), language)
    latex = notation.display(place.formula.results, language)
    ending = re.compile(r"\r\n|\r|\n").search(document.text, place.opening.end(), place.closing.start())
    if ending is None:
        if "steps" in place.options:
            raise document.error(place.closing.start(), "for steps, put `derive: end` on a line of its own")
        return markdown.inline(f"${latex}$")
    writer = tex if document.is_tex else markdown
    body = writer.steps(place.formula, language) if "steps" in place.options else writer.block(latex)
    # Markdown needs empty lines around a displayed formula, and TeX would start a paragraph at them.
    lines = body.splitlines() if document.is_tex else ["", *body.splitlines(), ""]
    before = document.text[document.start_of_line(place.opening.start()) : place.opening.start()]
    lead = re.match(r"[ \t]*" if document.is_tex else r"(?:[ \t>]|(?:[-*+]|\d+[.)])(?= ))*", before)
    margin = re.sub(r"[^\t>]", " ", lead[0] if lead else "")
    return ending[0].join(["", *((margin + line).rstrip() for line in lines), margin])
