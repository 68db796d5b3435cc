"""Small pieces of the sentences that errors and labels are made of."""

from __future__ import annotations

import difflib
from collections.abc import Iterable

import numpy as np

_MARKS = {"en": str.maketrans("-", "−"), "fr": str.maketrans("-.,", "−,\u202f")}


def localised(number: str, language: str) -> str:
    """A number that Python has formatted, with a true minus sign and the language's own marks."""
    return number.translate(_MARKS[language])


def shown(value: object) -> str:
    """A value as Python writes it, cut short if it is long."""
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def listed(values: Iterable[object], most: int = 12) -> str:
    """'a', 'b' and 'c'."""
    every = list(values)
    words = [shown(value) for value in every[:most]]
    if len(every) > most:
        words.append(f"{len(every) - most} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def suggestion(name: str, known: Iterable[str]) -> str:
    """The likeliest meaning of a misspelt name, or else the choices."""
    folded = {each.casefold(): each for each in known}
    close = difflib.get_close_matches(name.casefold(), folded, n=1)
    return f"did you mean {shown(folded[close[0]])}?" if close else f"there are {listed(folded.values(), 20)}"
