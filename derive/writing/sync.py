"""Filling the marked places of a teacher's own Markdown or TeX with verified formulas."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from derive import notation
from derive.algebra.operators import BadQuestion, Unsupported
from derive.blackboard.formula import Formula
from derive.files import notebooks
from derive.files.documents import Document, refuse_link
from derive.files.outputs import AsRead, EditedError, write
from derive.finding import find
from derive.formulas import formula
from derive.writing import markdown, markers, tex
from derive.writing.markers import Request

_OTHER_COMMENTS = ("given", "skip")
_MARKERS = "`derive: formula NAME` or `derive: find GOAL`"
_RETRIES = 2
Goals = dict[tuple[int | None, int], tuple[str, list[str]]]  # by cell and line


class Unverified(Exception):
    """A formula that could not be derived or verified, and so is not written."""


@dataclass(frozen=True)
class Synced:
    count: int
    stale: list[tuple[str, str]]  # the place and the name of each formula that changed


@dataclass(frozen=True)
class _Place:
    opening: re.Match[str]
    closing: re.Match[str]
    formula: Formula
    request: Request


def sync(path: Path, language: str = "en", encoding: str | None = None, only_check: bool = False) -> Synced:
    """Bring a file up to date. If its author saves it meanwhile, the work starts again from what they saved."""
    for _ in range(_RETRIES):
        with suppress(EditedError):
            return _sync_once(path, language, encoding, only_check)
    return _sync_once(path, language, encoding, only_check)


def _sync_once(path: Path, language: str, encoding: str | None, only_check: bool) -> Synced:
    refuse_link(path)
    document, changed, stale = Document.read(path, encoding), {}, []
    goals = cache(lambda: _goals(path, encoding))
    places = [(part, list(_places(part, goals))) for part in notebooks.parts(document)]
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


def _goals(path: Path, encoding: str | None) -> Goals:
    """Each marker's words, and the givens of its section. A section with none takes the last that had some."""
    from derive.proofreading import source

    found: Goals = {}
    level, holding, last = -1, list[tuple[int, str]](), list[str]()
    for passage in source.Reader(encoding, [path]).read(path):
        if isinstance(passage, source.Heading) and passage.kind in ("section", "example"):
            level = passage.level
            holding = [each for each in holding if each[0] < level]
        elif isinstance(passage, source.Given):
            holding.append((level, passage.text))
            last = [text for _, text in holding]
        elif isinstance(passage, source.Goal) and passage.place.document.path.resolve() == path.resolve():
            found[passage.place.document.cell, passage.place.line] = (
                passage.text,
                [text for _, text in holding] or last,
            )
    return found


def _places(document: Document, goals: Callable[[], Goals]) -> Iterator[_Place]:
    comments = document.comments()
    for comment in comments:
        word, *rest = comment["words"].split(maxsplit=1) or [""]
        if (word := word.lower()) in _OTHER_COMMENTS:
            continue
        if word == "end":
            raise document.error(comment.start(), f"`derive: end` follows no {_MARKERS}")
        if word not in ("formula", "find"):
            raise document.error(comment.start(), f"expected {_MARKERS}, not {comment['words']!r}")
        words, givens = "".join(rest), list[str]()
        if word == "find":
            words, givens = goals().get((document.cell, document.line(comment.start())), (words, []))
        try:
            request = markers.read(words)
            stated = (_found(request, givens) if word == "find" else _named(request)).written(
                request.notation, request.form
            )
        except ValueError as error:
            placed = document.error(comment.start(), " ".join(str(error).replace("\n", ". ", 1).split()))
            is_underived = isinstance(error, Unsupported) and not isinstance(error, BadQuestion)
            raise (Unverified(str(placed)) if is_underived else placed) from None
        if (closing := next(comments, None)) is None:
            raise document.error(comment.start(), "this marker has no `derive: end`")
        if closing["words"].lower().split() != ["end"]:
            line = document.line(comment.start())
            raise document.error(closing.start(), f"expected `derive: end`, for the marker on line {line}")
        yield _Place(comment, closing, stated, request)


def _named(request: Request) -> Formula:
    if not request.subject:
        raise ValueError("`derive: formula` needs a name: `derive list` gives them")
    name, *others = [*request.subject.lower().split(), *["of"] * bool(request.of)]
    if others:
        raise ValueError(markers.unknown_option(others[0]))
    return formula(name)


def _found(request: Request, givens: list[str]) -> Formula:
    if not request.subject:
        raise ValueError("`derive: find` needs a goal, such as `posterior of \\theta`")
    try:
        return find(request.subject, givens, of=request.of)
    except BadQuestion as error:
        raise BadQuestion(
            f"{error}. In notes, write each given before the marker, as `derive: given …`"
            if not givens
            else error
        ) from None


def _filling(place: _Place, document: Document, language: str) -> str:
    """What goes between two markers, with the indentation and the line ends that the first one has."""
    language = place.request.language or language
    latex = notation.display(place.formula.results, language)
    ending = re.compile(r"\r\n|\r|\n").search(document.text, place.opening.end(), place.closing.start())
    if ending is None:
        if place.request.has_steps:
            raise document.error(place.closing.start(), "for steps, put `derive: end` on a line of its own")
        return markdown.inline(f"${notation.display(place.formula.results, language, math.inf)}$")
    writer = tex if document.is_tex else markdown
    body = writer.steps(place.formula, language) if place.request.has_steps else writer.block(latex)
    # Markdown needs empty lines around a displayed formula, and TeX would start a paragraph at them.
    lines = body.splitlines() if document.is_tex else ["", *body.splitlines(), ""]
    before = document.text[document.start_of_line(place.opening.start()) : place.opening.start()]
    lead = re.match(r"[ \t]*" if document.is_tex else r"(?:[ \t>]|(?:[-*+]|\d+[.)])(?= ))*", before)
    margin = re.sub(r"[^\t>]", " ", lead[0] if lead else "")
    return ending[0].join(["", *((margin + line).rstrip() for line in lines), margin])
