"""The files around a document. The project ends at the repository's root, and nothing outside it is read."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from derive.files.documents import TEX_SUFFIXES, Document, leaves_project, repository

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MARKDOWN_SUFFIXES = (".md", ".markdown", ".qmd", ".rmd", ".myst")
SUFFIXES = (*MARKDOWN_SUFFIXES, ".ipynb", *TEX_SUFFIXES)
LARGEST_NEIGHBOUR, MOST_NEIGHBOURS, MOST_ROOTS = 1_000_000, 2000, 8
_CLASS = re.compile(r"^[ \t]*\\documentclass(?![^{]{0,200}\{subfiles\})", re.MULTILINE)
_NAMED_ROOT = re.compile(
    r"%[ \t]*!\s*tex root *= *([^\r\n]*\w)|\\documentclass\[([^\]]+)\]\{subfiles\}", re.IGNORECASE
)
_INCLUDING = re.compile(r"(?:include\b|include_relative|\\input|child *=|--8<--)[^\r\n]{0,300}")


class Request(NamedTuple):
    """One file asks for another."""

    name: str
    command: str
    suffixes: tuple[str, ...] = ("",)
    is_required: bool = True
    is_read: bool = True
    is_tex: bool = False
    folder: str | None = None  # of \import, which the file's own inputs start from


class Project:
    def __init__(self, root: Path) -> None:
        self.root, self._real_root = root, Path(os.path.realpath(root))
        self._mentions: dict[Path, dict[Path, str]] = {}

    def holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self._real_root)

    def has(self, path: Path) -> bool:
        return os.path.isfile(path) and self.holds(path)

    def folders_above(self, path: Path) -> list[Path]:
        """From the file's own up to the root, relative if its path is."""
        above = [each for each in Path(os.path.abspath(path)).parents if each.is_relative_to(self.root)]
        return above if path.is_absolute() else [Path(os.path.relpath(each)) for each in above]

    def roots_of(self, document: Document) -> list[Path]:
        """The files that may include this one, directly or not, the likeliest first."""
        path = document.path
        if document.is_tex and _CLASS.search(document.text):
            return []
        above, mentions = self.folders_above(path), dict[Path, str]()
        for folder in (*above, *(inner for each in above for inner in _entries(each) if inner.is_dir())):
            if len(mentions) < MOST_NEIGHBOURS:
                mentions |= self._mentions_in(folder)
        mentions = {each: text for each, text in mentions.items() if _is_tex(each) == document.is_tex}
        distances, reached = {path: 0}, [path]
        for each in reached:
            name = re.compile(rf"{re.escape(each.stem)}(?:\.\w+)?(?:[}}\"']|\s*$|\s+[>%\\])", re.MULTILINE)
            for other, text in mentions.items():
                if other not in distances and len(reached) < 50 and each.stem in text and name.search(text):
                    distances[other] = distances[each] + 1
                    reached.append(other)
        found = sorted(reached[1:], key=lambda each: (not _CLASS.search(mentions[each]), -distances[each]))
        if said := _NAMED_ROOT.search(document.text, 0, 2000):
            named = Path(os.path.normpath(path.parent / (said[1] or said[2])))
            found[:0] = filter(self.has, [named, Path(f"{named}.tex")])
        return found[:MOST_ROOTS]

    def _mentions_in(self, folder: Path) -> dict[Path, str]:
        """For each document, the text in which it could name another. TeX may do so through any macro."""
        if folder not in self._mentions:
            found = self._mentions[folder] = {}
            for path in _entries(folder) if self.holds(folder) else ():
                suffix = path.suffix.lower()
                if suffix in (*TEX_SUFFIXES, *MARKDOWN_SUFFIXES) and (
                    not path.is_symlink() or self.holds(path)
                ):
                    text = _glance(path)
                    found[path] = text if suffix in TEX_SUFFIXES else "\n".join(_INCLUDING.findall(text))
        return self._mentions[folder]


def root_of(path: Path, named: Sequence[Path]) -> Path:
    folder = Path(os.path.abspath(path)).parent
    around = [each for each in map(Path, map(os.path.abspath, named)) if folder.is_relative_to(each)]
    return repository(folder) or min([folder, *around], key=lambda each: len(each.parts))


def looks_like_root(path: Path) -> bool:
    return _is_tex(path) and bool(_CLASS.search(_glance(path)))


def _is_tex(path: Path) -> bool:
    return path.suffix.lower() in TEX_SUFFIXES


def _entries(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in sorted(os.listdir(folder)) if not name.startswith(".")]
    except OSError:
        return []


def _glance(path: Path) -> str:
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            return file.read(LARGEST_NEIGHBOUR).decode(errors="replace").replace("\0", "").lstrip("\ufeff")
    except OSError:
        return ""


def documents_in(folder: Path, note: Callable[[str], None]) -> Iterator[Path]:
    """Those that are neither hidden nor ignored by git."""
    absolute = Path(os.path.abspath(folder))
    root = repository(folder) or absolute
    rules = [
        rule for each in reversed(absolute.parents) if each.is_relative_to(root) for rule in _rules(each)
    ]
    # What is ignored as a whole, and is named all the same, is wanted.
    stack = [(folder, [] if _is_ignored(absolute, rules) else rules)]
    while stack:
        path, rules = stack.pop()
        if path is not folder and _is_ignored(Path(os.path.abspath(path)), rules):
            continue
        if path is folder or (path.is_dir() and not path.is_symlink()):
            inner = [*rules, *_rules(Path(os.path.abspath(path)))]
            stack += [
                (each, inner)
                for each in reversed(_entries(path))
                if each.suffix.lower() in SUFFIXES or each.is_dir()
            ]
        elif leaves_project(path, folder):
            note(f"{path} is not read: it is a link out of the project")
        elif path.is_file():
            yield path


def _rules(folder: Path) -> list[tuple[Path, GitIgnoreSpec]]:
    file = folder / ".gitignore"
    if file.is_symlink() or not (text := _glance(file)):
        return []
    from pathspec import GitIgnoreSpec

    def is_pattern(line: str) -> bool:
        try:
            return bool(GitIgnoreSpec.from_lines([line]))
        except (ValueError, re.error):
            return False  # git passes over it too

    return [(folder, GitIgnoreSpec.from_lines(filter(is_pattern, text.splitlines())))]


def _is_ignored(path: Path, rules: Sequence[tuple[Path, GitIgnoreSpec]]) -> bool:
    """The nearest file that says anything decides."""
    end = "/" * path.is_dir()
    said = (
        rule.check_file(path.relative_to(folder).as_posix() + end).include for folder, rule in reversed(rules)
    )
    return next((each for each in said if each is not None), False)
