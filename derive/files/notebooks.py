"""A notebook's Markdown cells, and the notebook with other text in them and every other byte as it was."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from derive.files.documents import BadDocument, Document

_PUNCTUATION = re.compile(r"[\s,:]*")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_DECODER = json.JSONDecoder()


def parts(document: Document) -> list[Document]:
    """The Markdown cells of a notebook. Any other document is its only part."""
    if document.path.suffix.lower() != ".ipynb":
        return [document]
    try:
        cells = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(document.text)["cells"]]
    except json.JSONDecodeError as error:
        raise document.error(error.pos, f"it is not a notebook: {error.msg}") from None
    except (KeyError, TypeError, ValueError, RecursionError):
        raise BadDocument(
            f"{document.path}: it is not a notebook of version 4, with a list of cells"
        ) from None
    numbered = enumerate(cells, 1)
    return [replace(document, text=text, cell=at) for at, (kind, text) in numbered if kind == "markdown"]


def with_parts(document: Document, texts: Mapping[int | None, str]) -> str:
    """The document's text with these parts, by their `cell`, in place of its own."""
    if None in texts:
        return texts[None]
    text, pieces, done = document.text, [], 0
    for number, cell in enumerate(_items(text, _member(text, text.index("{"), "cells").start), 1):
        if number in texts:
            source = _member(text, cell.start, "source")
            pieces += [text[done : source.start], _like(text[source], texts[number])]
            done = source.stop
    return "".join([*pieces, text[done:]])


def _items(text: str, opening: int) -> Iterator[slice]:
    """In valid JSON: where each value of an array stands, or each key and value of an object."""
    end = opening + 1
    while (gap := _PUNCTUATION.match(text, end)) and text[gap.end()] not in "]}":
        end = _DECODER.raw_decode(text, gap.end())[1]
        yield slice(gap.end(), end)


def _member(text: str, opening: int, name: str) -> slice:
    items = _items(text, opening)
    return {json.loads(text[key]): value for key, value in zip(items, items, strict=True)}[name]


def _like(old: str, source: str) -> str:
    """A source is a string or a list of lines. Lines that stay keep their spelling, and new ones the layout."""
    if not old.startswith("["):
        return json.dumps(source, ensure_ascii=old.isascii())
    items = list(_items(old, 0))
    known = {json.loads(old[each]): old[each] for each in items}
    lines = (known.get(line) or json.dumps(line, ensure_ascii=False) for line in _LINE.findall(source))
    opening, closing = old[: items[0].start], old[items[-1].stop :]
    between = old[items[0].stop : items[1].start] if items[1:] else f",{opening[1:]}"
    return opening + between.join(lines) + closing
