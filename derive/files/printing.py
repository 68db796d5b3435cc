"""Users' text, made safe to show."""

from __future__ import annotations

import unicodedata


def printable(text: str, kept: str = "") -> str:
    """With its control characters spelt out, but for those `kept`, so that they cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(each if each in kept or _is_harmless(each) else repr(each)[1:-1] for each in text)


def _is_harmless(character: str) -> bool:
    """Python does not count no-break spaces and joiners as printable, but ordinary writing has them."""
    return character.isprintable() or unicodedata.category(character) == "Zs" or character in "\u200c\u200d"
