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


def label_key(text: str) -> str:
    """For comparing labels. A column of codes with a gap is often saved as 1.0, 2.0; but 1.10 is not 1.1."""
    return re.sub(r"^(-?[0-9]+)[.,]00?$", r"\1", folded(text))
