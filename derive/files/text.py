"""Bytes into text, for documents and tables alike."""

from __future__ import annotations

import codecs
import logging
from dataclasses import dataclass

_USUAL = ["utf-8", "windows-1252"]

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # it warns even of an empty file


@dataclass(frozen=True)
class Decoded:
    text: str
    encoding: str
    mark: bytes  # of the byte order


def decode(raw: bytes, encoding: str | None = None) -> Decoded:
    """A byte-order mark outranks `encoding`. What the library could only guess at, or patch up, is refused."""
    from bs4 import UnicodeDammit

    offered = [encoding] if encoding else _USUAL
    found = UnicodeDammit(raw, user_encodings=offered)
    text, used = found.unicode_markup or "", found.original_encoding or offered[0]
    allowed = {codecs.lookup(each).name for each in (*offered, found.detector.sniffed_encoding) if each}
    if text and (found.contains_replacement_characters or codecs.lookup(used).name not in allowed):
        raise not_text(encoding)
    return Decoded(text, used, raw[: len(raw) - len(found.markup)])


def not_text(encoding: str | None) -> ValueError:
    if encoding:
        return ValueError(f"it is not text in {encoding}")
    return ValueError(
        "it is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark. "
        "If it is in another encoding, name that with --encoding"
    )
