"""The macros in the settings of Quarto, bookdown, Jekyll, MkDocs, Sphinx, MyST and MathJax. No settings are run."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from derive.files.documents import BadDocument, Document
from derive.proofreading.source.blocks import FRONT_MATTER
from derive.proofreading.source.project import Project

LARGEST = 200_000
_FILES = """_quarto.y*ml _metadata.y*ml _output.yml _config.yml myst.yml mkdocs.yml conf.py
_includes/*.html _includes/*/*.html _layouts/*.html _static/*[jJ]ax*.js assets/js/*[jJ]ax*.js""".split()
_WORTH_READING = re.compile(
    r"[mM]acros|\\def|command|Operator|include|header|_body|javascript|preamble|math *:"
)
_TABLES = ("macros", "Macros", "math")
_SOURCES = re.compile(
    r"header-includes|include-in-header|include-before(-body)?|in_header|before_body|preamble|extra_javascript"
    r"|metadata-files|mathjax\w*"
)
_STRING = r"""r?(?:"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')|String\.raw`[^`]*+`"""
_TABLE = re.compile(r"[mM]acros[\"']?\]?\s*[:=]\s*\{")
_ENTRY = re.compile(
    rf"(?:[\s,]|//.*|#.*|/\*(?s:.){{0,500}}?\*/)*+(\w+|{_STRING})\s*:\s*"
    rf"(?:({_STRING})|[\[(]\s*({_STRING})\s*(?:,\s*(\d)\s*)?(?:,\s*({_STRING})\s*)?,?\s*[\])])"
)


def around(document: Document, project: Project) -> Iterator[Document]:
    """What to read for its macros before a Markdown document, the nearest last."""
    for folder in reversed(project.folders_above(document.path)):
        for path in (path for pattern in _FILES for path in sorted(folder.glob(pattern))):
            yield from in_file(path, project)
    index = document.path.with_name("index.Rmd")
    if document.path.suffix.lower() == ".rmd" and index != document.path:
        is_book = any(project.has(index.with_name(name)) for name in ("_bookdown.yml", "_output.yml"))
        for first in _read(index, project) if is_book else ():
            yield from in_front_matter(first, project)
            yield first


def in_front_matter(document: Document, project: Project) -> Iterator[Document]:
    if found := FRONT_MATTER.match(document.text):
        yield from _in_yaml(replace(document, text=found[1]), project, ())


def in_file(path: Path, project: Project, seen: tuple[Path, ...] = ()) -> Iterator[Document]:
    for document in _read(path, project) if path not in seen and len(seen) < 3 else ():
        if path.suffix in (".yml", ".yaml"):
            yield from _in_yaml(document, project, (*seen, path))
        else:
            yield _as_tex(document, document.text)


def _read(path: Path, project: Project) -> list[Document]:
    """Settings that cannot be read only leave their macros unknown."""
    try:
        return [Document.read(path)] if project.has(path) and path.stat().st_size <= LARGEST else []
    except BadDocument:
        return []


def _in_yaml(document: Document, project: Project, seen: tuple[Path, ...]) -> Iterator[Document]:
    if len(document.text) > LARGEST or not _WORTH_READING.search(document.text):
        return
    import yaml

    try:
        stack, visited = (
            [("", yaml.load(document.text, yaml.BaseLoader), False)],
            set(),
        )  # it builds only strings
    except (yaml.YAMLError, RecursionError):
        return
    while stack:
        key, value, is_source = stack.pop()
        is_source = is_source or bool(_SOURCES.fullmatch(key))
        if id(value) in visited:  # aliases may repeat a part without end
            continue
        visited.add(id(value))
        if isinstance(value, dict) and key in _TABLES:
            yield _as_tex(document, "".join(_definition(*entry) for entry in value.items()))
        elif isinstance(value, dict):
            stack += [(name, each, is_source) for name, each in reversed(value.items())]
        elif isinstance(value, list):
            stack += [("", each, is_source) for each in reversed(value)]
        elif isinstance(value, str) and is_source and re.fullmatch(r"[\w./ -]{1,200}", value):
            for folder in (document.path.parent, document.path.parent / "docs"):
                yield from in_file(folder / value, project, seen)
        elif isinstance(value, str) and is_source:
            yield _as_tex(document, value)


def _as_tex(document: Document, text: str) -> Document:
    """TeX as it is, after the tables of macros that it holds if it is JavaScript or Python."""
    definitions, position = [], 0
    while table := _TABLE.search(text, position):
        position = table.end()
        while entry := _ENTRY.match(text, position):
            name, *value = (_unquoted(each) for each in entry.groups() if each)
            definitions.append(_definition(name, value))
            position = entry.end()
    return Document(document.path.with_suffix(".sty"), "".join(definitions) + text)


def _unquoted(literal: str) -> str:
    if literal[-1] not in "\"'`":
        return literal
    content = literal[literal.index(literal[-1]) + 1 : -1]
    return re.sub(r"\\([\\\"'])", r"\1", content) if literal[0] in "\"'" else content


def _definition(name: str, value: object) -> str:
    """MathJax gives a body, a count and a default. KaTeX and MyST give a body, whose arguments are counted."""
    parts: list[Any] = (
        value if isinstance(value, list) else [value.get("macro") if isinstance(value, dict) else value]
    )
    if not parts or not all(isinstance(each, str) for each in parts):
        return ""
    body, *signature = parts
    options = "".join(f"[{each}]" for each in signature or [max(re.findall(r"#(\d)", body), default=0)])
    return "\\newcommand{\\" + name.lstrip("\\") + f"}}{options}{{{body}}}\n"
