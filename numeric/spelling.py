"""When two pieces of text are the same name."""

from __future__ import annotations

import re
import unicodedata

# The joiners go only in comparisons, since they shape Persian words and emoji.
_FOLDS = {0x200C: None, 0x200D: None} | {code + 0xFEE0: code for code in range(0x21, 0x7F)}


def tidy(text: str) -> str:
    """Without the differences that a reader cannot see."""
    visible = re.sub("[\u200b\u200e\u200f\u2060\ufeff]", "", text)
    return " ".join(unicodedata.normalize("NFC", visible).split())


def folded(text: str) -> str:
    """For comparing: without letter case, full-width forms or joiners."""
    return tidy(text.translate(_FOLDS)).casefold()
