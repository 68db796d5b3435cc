"""The passages of one reading, in order, each formula with the prose around it."""

from __future__ import annotations

import re

from derive.proofreading.source import formulas, headings
from derive.proofreading.source.expansion import Expander
from derive.proofreading.source.macros import Macros
from derive.proofreading.source.passages import Given, Goal, Heading, Maths, Passage, Place
from derive.proofreading.source.scanner import MATHJAX
from derive.reading.errors import BadSyntax

BEFORE, AFTER = 600, 200
_DIRECTION = re.compile(
    r"\s*(?:(?P<skip>skip)|(?P<find>find)|given)\b(?P<text>.*)", re.IGNORECASE | re.DOTALL
)


class Transcript:
    def __init__(self, macros: Macros) -> None:
        self.macros = macros
        self.passages: list[Passage] = []
        self.is_silent = False  # while a file is read only for its macros
        self.is_skipping = False  # the next formula
        self._last: Maths | None = None
        self._prose: list[str] = []  # since the last formula
        self._searched = 0  # how much of that has been searched for headings

    def prose(self, text: str) -> None:
        if not self.is_silent:
            self._prose.append(text)

    def add(self, passage: Passage | None) -> None:
        if self.is_silent or passage is None:
            return
        self._find_headings()
        if isinstance(passage, Maths):
            if isinstance(passage.source, tuple) and not passage.source.text.strip():
                return  # it held only definitions
            passage.before, passage.is_skipped = self._end_prose()[-BEFORE:], self.is_skipping
            self._last, self.is_skipping = passage, False
        self._append(passage)

    def section(self, level: int, title: str) -> None:
        """A proof under a heading of its own still belongs with its theorem."""
        kind = headings.titled(title)
        self.add(None if kind and kind.kind == "proof" else Heading(level))
        self.add(kind)

    def finished(self) -> list[Passage]:
        self._find_headings()
        self._end_prose()
        return self.passages

    def _append(self, passage: Passage) -> None:
        if not (isinstance(passage, Heading) and self.passages[-1:] == [passage]):
            self.passages.append(passage)

    def _find_headings(self) -> None:
        lead = "" if self._last and not self._searched else "\n"
        for heading in headings.run_in(lead + "".join(self._prose[self._searched :])):
            self._append(heading)
        self._searched = len(self._prose)

    def _end_prose(self) -> str:
        prose, self._prose, self._searched = "".join(self._prose).replace("\r\n", "\n"), [], 0
        if self._last:
            self._last.after = prose[:AFTER]
        return prose

    def direct(self, place: Place, words: str, is_ahead: bool = False) -> None:
        """A skip is about the formula that ends on its line, unless it `is_ahead` of one or there is none."""
        if self.is_silent or not (said := _DIRECTION.fullmatch(words)):
            return
        last, document = self._last, place.document
        if said["find"]:
            source = formulas.whole(
                Expander(said["text"].replace("$", " "), self.macros, offset=place.offset, pattern=MATHJAX)
            )
            self.add(Goal(place, said["text"] if isinstance(source, BadSyntax) else source.text))
        elif not said["skip"]:
            self.given(place, said["text"])
        elif (
            last
            and not is_ahead
            and last.place.document is document
            and document.line(last.end - 1) == place.line
        ):
            last.is_skipped = True
        else:
            self.is_skipping = True

    def given(self, place: Place, text: str) -> None:
        text = re.sub(r"^\\[(\[]|\\[)\]][.,]?$|\$[.,]$|\$", " ", text.strip()).strip()
        source = formulas.whole(Expander(text, self.macros, offset=place.offset, pattern=MATHJAX))
        if isinstance(source, BadSyntax):
            raise place.document.error(place.offset, f"this given cannot be read: {source}")
        self.add(Given(place, source.text))
