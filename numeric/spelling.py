"""When two pieces of text are the same name."""

from __future__ import annotations

import re
import unicodedata


def tidy(text: str) -> str:
    """Without the differences that a reader cannot see."""
    visible = re.sub("[\u200b\u200e\u200f\u2060\ufeff]", "", text)
    return " ".join(unicodedata.normalize("NFC", visible).split())


def folded(text: str) -> str:
    """For comparing. The joiners go only here, since they shape Persian words and emoji."""
    return tidy(re.sub("[\u200c\u200d]", "", text)).casefold()
