"""The book's languages. Its text is written in English, and a catalogue gives each sentence in the others."""

from __future__ import annotations

import tomllib
from functools import cache
from importlib.resources import files


def translate(text: str, language: str) -> str:
    return text if language == "en" or not text else catalogue(language)[text]


@cache
def catalogue(language: str) -> dict[str, str]:
    return tomllib.loads((files(__package__) / f"{language}.toml").read_text(encoding="utf-8"))


def file_name(stem: str, language: str, suffix: str) -> str:
    return f"{stem}.{suffix}" if language == "en" else f"{stem}.{language}.{suffix}"
