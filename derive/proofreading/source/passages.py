"""A document as what it holds from top to bottom: formulas, headings and the author's directions to us."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from derive.files import notebooks
from derive.files.documents import TEX_SUFFIXES, BadDocument, Document, blank, leaves_project, refuse_link
from derive.proofreading.source import macros, markup
from derive.proofreading.source.macros import Expanded, Macro
from derive.reading.errors import BadSyntax

SUFFIXES = (".md", ".markdown", ".qmd", ".rmd", ".myst", ".ipynb", *TEX_SUFFIXES)
MOST_INPUTS = 1000
_INPUT = re.compile(r"\\(?:input|include|subfile)\s*\{([^{}]+)\}|\\input +([\w./-]+)")
_DIRECTION = re.compile(r"\s*(skip|given)\b\s*(.*?)\s*", re.IGNORECASE | re.DOTALL)
_SENTENCE_END = re.compile(r"[.!?]\s|\n\s*\n|\n\s*(?:[-*•]|\\item)\s")
LONGEST_CUE = 300


@dataclass(frozen=True)
class Place:
    document: Document
    offset: int

    @property
    def line(self) -> int:
        return self.document.line(self.offset)

    def described(self, problem: str) -> str:
        return f"at line {self.line}, column {self.offset - self.document.start_of_line(self.offset) + 1}, {problem}"


@dataclass
class Maths:
    place: Place
    end: int
    source: Expanded | BadSyntax
    is_display: bool
    before: str = ""  # the prose since the last formula
    sentence: str = ""  # the prose of the sentence that leads to it
    starts_sentence: bool = True
    is_skipped: bool = False
    after: str = ""  # the prose that follows


@dataclass(frozen=True)
class Heading:
    level: int


@dataclass(frozen=True)
class Given:
    place: Place
    text: str


Passage = Maths | Heading | Given


def files_in(
    paths: Sequence[Path], encoding: str | None = None, note: Callable[[str], None] = lambda text: None
) -> list[Path]:
    """The files, with each folder replaced by its documents. One that another inputs is read only there."""
    found: list[Path] = []
    for path in paths:
        if path.is_dir():
            inner = list(_documents_in(path, note))
            if not inner:
                raise BadDocument(f"{path}: it holds no Markdown, TeX or notebook")
            included = {target for each in inner for target in _inputs_of(each, encoding)}
            found += [each for each in inner if each.resolve() not in included] or inner[:1]
        else:
            refuse_link(path)
            found.append(path)
    return list(dict.fromkeys(found))


def _documents_in(folder: Path, note: Callable[[str], None]) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if is_hidden or path.suffix.lower() not in SUFFIXES or not path.is_file():
            continue
        if leaves_project(path, folder):
            note(f"{path} is not read: it is a link out of the project")
        else:
            yield path


def _inputs_of(path: Path, encoding: str | None) -> list[Path]:
    if path.suffix.lower() not in TEX_SUFFIXES:
        return []
    try:
        text = markup.visible(Document.read(path, encoding))[1]
    except BadDocument:
        return []  # it is reported when it is read in its turn
    return [_target(found, path.parent) for found in _INPUT.finditer(text)]


def _target(found: re.Match[str], folder: Path) -> Path:
    path = folder / (found[1] or found[2]).strip()
    return Path(os.path.realpath(path if path.suffix.lower() in (*TEX_SUFFIXES, ".sty") else f"{path}.tex"))


@dataclass
class Reader:
    """Macros stay defined from one file or cell to the next."""

    encoding: str | None = None
    macros: dict[str, Macro] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # what was not read
    documents: dict[tuple[str, int | None], Document] = field(default_factory=dict)
    _open: list[Path] = field(default_factory=list)
    _inputs: int = 0

    def read(self, path: Path) -> Iterator[Passage]:
        document = Document.read(path, self.encoding)
        self._open.append(path)
        for each in notebooks.parts(document):
            yield from self._passages(each)
        self._open.pop()

    def givens(self, document: Document) -> Iterator[Given]:
        """A file of givens has macros, and one formula on each line."""
        text = self._without_definitions(
            re.sub(r"(?m)(?<!\\)%.*|^\s*#(?!\d).*", lambda found: blank(found[0]), document.text), define=True
        )
        for found in re.finditer(r"[^\s][^\r\n]*", text):
            if not re.match(r"\\(usepackage|documentclass)", found[0]):
                yield self._given(Place(document, found.start()), found[0])

    def _given(self, place: Place, text: str) -> Given:
        text = re.sub(r"^\s*(\$+|\\[(\[])|(\$+|\\[)\]])[\s.,]*$", "", text).replace("$", " ")
        try:
            return Given(place, macros.expand(text, place.offset, self.macros).text)
        except BadSyntax as error:
            raise place.document.error(place.offset, f"this given cannot be read: {error}") from None

    def _without_definitions(self, text: str, define: bool = False) -> str:
        parts, done = [], 0
        for start, end, macro in macros.definitions(text):
            parts += [text[done:start], blank(text[start:end])]
            done = end
            self.macros |= {macro.name: macro} if define else {}
        return "".join([*parts, text[done:]])

    def _passages(self, document: Document) -> Iterator[Passage]:
        self.documents[str(document.path), document.cell] = document
        marked, text = markup.visible(document)
        events: list[tuple[int, object]] = [(start, macro) for start, _, macro in macros.definitions(text)]
        text = self._without_definitions(text)
        spans = list(markup.formulas(text, document.is_tex))
        prose = "".join(
            text[start:end] + blank(text[end:after]).replace(" ", "\0")
            for start, end, after in _gaps(spans, len(text))
        )
        directions = [
            (found.start(), said)
            for found in marked.comments()
            if (said := _DIRECTION.fullmatch(found["words"]))
        ]
        skipped = _skipped(
            spans, [place for place, said in directions if said[1].lower() == "skip"], document
        )
        # A macro or a given inside a formula comes before it.
        events += [(span.end - 1, span) for span in spans]
        events += [(place, said[2]) for place, said in directions if said[1].lower() == "given"]
        events += [(place, Heading(level)) for place, level in markup.headings(prose, document.is_tex)]
        events += [(found.start(), found) for found in _INPUT.finditer(prose)] if document.is_tex else []
        last, sentence = 0, ""
        for place, event in sorted(events, key=lambda each: each[0]):
            if isinstance(event, Macro):
                self.macros[event.name] = event
            elif isinstance(event, str):
                yield self._given(Place(document, place), event)
            elif isinstance(event, re.Match):
                yield from self._input(event, document)
            elif isinstance(event, Heading):
                yield event
            elif isinstance(event, markup.Span):
                before = text[last : event.start]
                *ended, rest = _SENTENCE_END.split(before[-4 * LONGEST_CUE :].rstrip())
                sentence = ((sentence if not ended and last else "") + " " + rest)[-LONGEST_CUE:]
                source = self._source(text, event)
                yield Maths(
                    Place(document, event.start),
                    event.end,
                    source,
                    event.is_display,
                    before[:LONGEST_CUE],
                    sentence,
                    bool(ended),
                    event in skipped,
                    text[event.end : event.end + LONGEST_CUE // 2],
                )
                last = event.end
                sentence *= not text[event.inner_start : event.inner_end].rstrip().endswith(".")

    def _source(self, text: str, span: markup.Span) -> Expanded | BadSyntax:
        try:
            return macros.expand(text[span.inner_start : span.inner_end], span.inner_start, self.macros)
        except BadSyntax as error:
            return error

    def _input(self, found: re.Match[str], document: Document) -> Iterator[Passage]:
        folder = self._open[0].parent
        target = _target(found, folder)
        target = target if target.exists() else _target(found, document.path.parent)
        self._inputs += 1
        if target in [each.resolve() for each in self._open]:
            raise document.error(
                found.start(), f"the inputs are circular: {target.name} is already being read"
            )
        if self._inputs > MOST_INPUTS or len(self._open) > 50:
            raise document.error(
                found.start(), f"there are more than {MOST_INPUTS} inputs, or they nest more than 50 deep"
            )
        if target.is_relative_to(folder.resolve()) and target.is_file():
            yield from self.read(folder / target.relative_to(folder.resolve()))
        else:
            why = (
                "it is missing"
                if target.is_relative_to(folder.resolve())
                else "it is outside the document's folder"
            )
            self.notes.append(str(document.error(found.start(), f"{found[0]} is not read: {why}")))


def _gaps(spans: Sequence[markup.Span], length: int) -> Iterator[tuple[int, int, int]]:
    """Each stretch of prose, and the end of the formula after it."""
    starts = [0, *(span.end for span in spans)]
    return zip(starts, [*(span.start for span in spans), length], [*starts[1:], length], strict=True)


def _skipped(spans: Sequence[markup.Span], places: Sequence[int], document: Document) -> set[markup.Span]:
    """A direction to skip is about the formula that it is in or that ends on its line, or else the next one."""
    found, ends = set[markup.Span](), [span.end for span in spans]
    for place in places:
        number = bisect_right(ends, place)
        is_inside = number < len(spans) and spans[number].start <= place
        is_before = (
            number < len(spans)
            and document.line(spans[number].start) == document.line(place)
            and not re.search(r"\w", document.text[place : spans[number].start].partition("-->")[2])
        )
        trails = (
            number > 0
            and document.line(ends[number - 1] - 1) == document.line(place)
            and not (is_inside or is_before)
        )
        found.update(spans[number - trails : number - trails + 1])
    return found
