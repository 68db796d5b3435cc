"""The report's sentences are written in English, and a catalogue gives each in French."""

from __future__ import annotations

import tomllib
from functools import cache
from importlib.resources import files


def worded(template: str, language: str, *details: object) -> str:
    """A detail is translated too, if it is one of our phrases and not the author's text."""
    known = catalogue(language) if language != "en" else {}
    return known.get(template, template).format(*(known.get(str(each), each) for each in details))


def number_of(count: int, word: str, language: str) -> str:
    """French adjectives agree with their noun, and 0 takes the singular."""
    if language == "en":
        return f"{count} {word}{'s' * (count != 1 and not word.endswith('ed'))}"
    french = worded(word, language)
    return f"{count} {french}{'s' * (count > 1 and not french.endswith('s'))}"


@cache
def catalogue(language: str) -> dict[str, str]:
    return tomllib.loads((files(__package__) / f"{language}.toml").read_text(encoding="utf-8"))
