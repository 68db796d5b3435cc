r"""The words of a marker, such as `find posterior of \lambda steps fr form=matrix notation=\lambda:\theta`."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import pairwise

from derive.files.pages import LANGUAGES
from derive.notation.style import FORMS

LONGEST = 2000
_SWITCHES = ("steps", *LANGUAGES, *FORMS)
_WORD = re.compile(
    rf"(?<!\S)(?:--)?(?:({'|'.join(_SWITCHES)})(?!\S)|(of|form|notation)(?:\s*[=:]|(?=\s)|$))", re.IGNORECASE
)
_ARROW = re.compile(r":=|:|=|->|→|\\(?:to|mapsto|rightarrow)(?![A-Za-z])")


@dataclass(frozen=True)
class Request:
    subject: str  # a formula's name, or a goal
    of: tuple[str, ...]
    has_steps: bool
    language: str | None
    form: str | None
    notation: dict[str, str]


def read(words: str) -> Request:
    """What follows `formula` or `find`. It raises `ValueError`."""
    if len(words) > LONGEST:
        raise ValueError(f"this marker is longer than {LONGEST:,} characters")
    marks = [each for each in _WORD.finditer(words) if _depth(words[: each.start()]) == 0]
    ends = [*(each.start() for each in marks), len(words)]
    switches, values = set[str](), dict[str, list[str]]()
    for mark, end in zip(marks, ends[1:], strict=True):
        text = words[mark.end() : end].strip()
        if mark[1] and text:
            raise ValueError(unknown_option(text.split()[0]))
        switches |= {mark[1].lower()} if mark[1] else set()
        values.setdefault((mark[2] or "").lower(), []).append(text)
    form = next((each for each in FORMS if each in switches), "".join(values.get("form", ())).lower() or None)
    return Request(
        subject=words[: ends[0]].strip(),
        of=tuple(name.strip("$") for text in values.get("of", ()) for name in _listed(text)),
        has_steps="steps" in switches,
        language=next((each for each in LANGUAGES if each in switches), None),
        form=form,
        notation=notation(values.get("notation", [])),
    )


def unknown_option(word: str) -> str:
    return f"{word.lower().removeprefix('--')!r} is not an option: use steps, en, fr, form=… or notation=…"


def notation(texts: list[str]) -> dict[str, str]:
    r"""From lists such as \beta:\theta, \phi:x."""
    found = {}
    for text in (each.strip() for each in texts):
        is_braced = text.startswith("{") and all(_depth(text[:at]) for at in range(1, len(text)))
        inner = text[1:-1] if is_braced else text
        for pair in _listed(inner) or [""]:
            sides = [each.strip(' \t\r\n$"') for each in _ARROW.split(pair)]
            if len(sides) != 2 or not all(sides):
                raise ValueError(
                    rf"a notation is written as OLD:NEW, such as \beta:\theta, and {pair!r} is not"
                )
            found[sides[0]] = sides[1]
    return found


def _listed(text: str) -> list[str]:
    """Split at the commas outside braces and brackets."""
    cuts = [-1, *(at for at, each in enumerate(text) if each == "," and _depth(text[:at]) == 0), len(text)]
    return [part for start, end in pairwise(cuts) if (part := text[start + 1 : end].strip())]


def _depth(text: str) -> int:
    return text.count("{") + text.count("(") - text.count("}") - text.count(")")
