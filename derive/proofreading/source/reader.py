"""Reading a document in its project: from its root file, through its inputs, and each file once."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from derive.files import notebooks
from derive.files.documents import BadDocument, Document, blank, refuse_link
from derive.proofreading.source import markdown, settings, tex
from derive.proofreading.source.definitions import DEFINERS
from derive.proofreading.source.expansion import fresh_macros
from derive.proofreading.source.passages import Missing, Passage, Place
from derive.proofreading.source.project import (
    SUFFIXES,
    Project,
    Request,
    documents_in,
    looks_like_root,
    root_of,
)
from derive.proofreading.source.transcript import Transcript

MOST_INPUTS, DEEPEST_INPUT = 1000, 50
_PACKAGES = (".sty", ".cls")


def files_in(
    paths: Sequence[Path], encoding: str | None = None, note: Callable[[str], None] = lambda text: None
) -> list[Path]:
    """The files, with each folder replaced by its documents. One that another includes is read only there."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.is_dir():
            refuse_link(path)
        if not (inner := list(documents_in(path, note)) if path.is_dir() else [path]):
            raise BadDocument(f"{path}: it holds no Markdown, TeX or notebook")
        for each in inner:
            found.setdefault(_real(each), each)
    reader, included = Reader(encoding, paths), set[Path]()
    # Roots go first, so that their chapters need not be asked.
    for real in sorted(found, key=lambda each: not looks_like_root(found[each])) if len(found) > 1 else ():
        if real not in included:
            included |= reader.included_by(found[real])
    return [path for real, path in found.items() if real not in included]


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


class Reader:
    """One for each run. Where there is no repository, a project ends at the folder among `named` that holds it."""

    def __init__(self, encoding: str | None = None, named: Sequence[Path] = ()) -> None:
        self.encoding, self.named = encoding, named
        self.documents: dict[tuple[str, int | None], Document] = {}  # those that passages come from
        self.owners: dict[Path, Path] = {}  # each included file, and the document that it is reported with
        self._projects: dict[Path, Project] = {}

    def read(self, path: Path, givens: Sequence[Path | Document] = ()) -> Iterator[Passage]:
        document = Document.read(path, self.encoding)
        for reading in self._readings(document, is_reported=True):
            for each in givens:
                reading.givens(Document.read(each, self.encoding) if isinstance(each, Path) else each)
            if reading.run():
                yield from reading.transcript.finished()
                return

    def included_by(self, path: Path) -> set[Path]:
        """The real paths of the files that would be reported with this one."""
        included = set[Path]()
        with suppress(BadDocument):  # it is reported when it is read in its turn
            for reading in self._readings(Document.read(path, self.encoding), is_reported=False):
                included = reading.included
                if reading.run():
                    break
        return included

    def _readings(self, document: Document, is_reported: bool) -> Iterator[_Reading]:
        """From each file that may be its root, and then by itself."""
        root = root_of(document.path, self.named)
        project = self._projects.setdefault(root, Project(root))
        roots = []
        for path in project.roots_of(document):
            with suppress(BadDocument):
                roots.append(Document.read(path, self.encoding))
                yield _Reading(self, project, roots[-1], document, is_reported)
        if roots and document.is_tex:
            yield _Reading(self, project, roots[0], document, is_reported, is_appended=True)
        yield _Reading(self, project, document, document, is_reported)


class _Finished(Exception):
    """The wanted document has been read, so the rest of its root does not matter."""


@dataclass
class _Reading:
    reader: Reader
    project: Project
    root: Document
    wanted: Document
    is_reported: bool
    is_appended: bool = (
        False  # to a root that names it but does not read it, as when its line is commented out
    )

    def __post_init__(self) -> None:
        self.transcript = Transcript(fresh_macros(is_scoped=self.root.is_tex))
        self.included: set[Path] = set()
        self._goal = _real(self.wanted.path)
        self._open: list[Path] = []
        self._folders = [self.root.path.parent]  # that inputs start from
        self._packages: set[Path] = set()
        self._inputs, self._is_reached = 0, False

    def givens(self, document: Document) -> None:
        """A file of givens has macros, and one formula on each line."""
        self.reader.documents[str(document.path), None] = document
        text = re.sub(r"(?m)(?<!\\)%.*|^[ \t]*#(?!\d).*", lambda found: blank(found[0]), document.text)
        walk, parts, done = tex.Walk(replace(document, text=text), self.transcript, self._follow), [], 0
        for found in re.finditer(r"\\[A-Za-z]+", text):
            if found[0] in DEFINERS and found.start() >= done:
                end = walk.obey_at(found.start())
                parts += [text[done : found.start()], blank(text[found.start() : end])]
                done = end
        for found in re.finditer(r"\S[^\r\n]*", "".join([*parts, text[done:]])):
            if not re.match(r"\\(usepackage|documentclass|makeat)", found[0]):
                self.transcript.given(Place(document, found.start()), found[0])

    def run(self) -> bool:
        """Whether the root leads to the wanted document."""
        self.transcript.is_silent = True
        try:
            if not self.root.is_tex:
                self._for_macros(settings.around(self.root, self.project))
            self._file(self.root, self.root.is_tex)
            if self.is_appended:
                self._file(self.wanted, is_tex=True)
        except _Finished:
            pass
        except BadDocument:
            if self._is_reached or self.root is self.wanted:
                raise
        return self._is_reached

    def _for_macros(self, documents: Iterable[Document]) -> None:
        """What these include is not reported here, so it does not count as included."""
        was_silent, self.transcript.is_silent = self.transcript.is_silent, True
        included, self.included = self.included, set()
        for document in documents:
            self._folders.append(document.path.parent)
            self._walk(document, document.path.suffix.lower() not in SUFFIXES or document.is_tex)
            self._folders.pop()
        self.transcript.is_silent, self.included = was_silent, included

    def _file(self, document: Document, is_tex: bool) -> None:
        real, was_silent = _real(document.path), self.transcript.is_silent
        if real == self._goal:
            document, self._is_reached = self.wanted, True
            self.transcript.is_silent = not self.is_reported
        elif self._is_reached:
            is_first = real not in self.included
            if self.is_reported and not was_silent:
                is_first &= self.reader.owners.setdefault(real, self._goal) == self._goal
            self.included.add(real)
            self.transcript.is_silent |= not is_first
        self._open.append(real)
        if not is_tex:
            self._for_macros(settings.in_front_matter(document, self.project))
        for part in notebooks.parts(document):
            self._walk(part, is_tex)
        if real == self._goal:
            raise _Finished
        self._open.pop()
        self.transcript.is_silent = was_silent

    def _walk(self, document: Document, is_tex: bool) -> None:
        if not self.transcript.is_silent:
            self.reader.documents[str(document.path), document.cell] = document
        self.transcript.macros.allowance.limit += 5 * len(document.text)
        (tex if is_tex else markdown).Walk(document, self.transcript, self._follow).run()
        self.transcript.prose("\n\n" if document.cell else "\n")
        self.transcript.is_skipping = False

    def _follow(self, place: Place, request: Request) -> bool:
        candidates = self._candidates(place.document, request)
        path = next(filter(self.project.has, candidates), None)
        if path is None and request.is_required:
            self.transcript.add(Missing(place, request.command, not self.project.holds(candidates[0])))
        if path is None or not request.is_read:
            return path is not None
        real, is_package = _real(path), path.suffix in _PACKAGES
        if real in self._packages:
            return True
        self._inputs += 1
        if real in self._open:
            raise place.document.error(
                place.offset, f"the inputs are circular: {path.name} is already being read"
            )
        if self._inputs > MOST_INPUTS or len(self._open) + len(self._folders) > 2 * DEEPEST_INPUT:
            raise place.document.error(
                place.offset,
                f"there are more than {MOST_INPUTS} inputs, or they nest more than {DEEPEST_INPUT} deep",
            )
        if is_package or not (request.is_tex or path.suffix.lower() in SUFFIXES):
            self._packages.add(real)
            self._for_macros([self._document(path)] if is_package else settings.in_file(path, self.project))
        else:
            document = self._document(path)
            is_moved = request.folder is not None or request.command.startswith(r"\subfile")
            self._folders.append(path.parent if is_moved else self._folders[-1])
            self._file(document, request.is_tex or document.is_tex)
            self._folders.pop()
        return True

    def _document(self, path: Path) -> Document:
        return Document.read(path, self.reader.encoding)

    def _candidates(self, document: Document, request: Request) -> list[Path]:
        """Tools differ in where they start: at the root file, at the including file, or at a folder above."""
        name = os.path.join(request.folder or "", request.name)
        folders = [self._folders[-1], self._folders[0], document.path.parent]
        above = self.project.folders_above(self.root.path)
        if request.suffixes != ("",):
            folders += above[-1:]
        elif name.startswith("/"):
            name, folders = name.lstrip("/"), above or folders
        else:
            folders += above
        return [
            Path(os.path.normpath(folder / (name + suffix)))
            for folder in dict.fromkeys(folders)
            for suffix in request.suffixes
        ]
