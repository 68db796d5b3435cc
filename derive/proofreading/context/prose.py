"""The prose so far: the sentence that a formula stands in, and the topics that the document has raised."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from derive.proofreading.context import cues
from derive.proofreading.source import Heading, Maths

_PRIMES = re.compile(r"[A-Z]\}*(?:'|\^\{?\\prime\}?)\s*(?:\\\w+\{?\s*)?[A-Z]")  # X'X
_ONE_MINUS_PI = re.compile(r"1\s*-\s*\\pi\s*[)}]")
_INDEPENDENT = re.compile(r"(?<!\\not)\\perp|iid|i\.i\.d|(?<!not )ind[eé]pend")
_FULL_STOP = re.compile(r"\.[\s}]*(\\end\{\w+\*?\}\s*)*$")
_NEW = {"defines", "lets", "supposes"}


@dataclass
class Prose:
    section: int = 0
    sentence: int = 0
    said: set[str] = field(default_factory=set)
    _words: str = ""  # of the sentence so far
    _part: str = "section"
    _explains: bool = False

    def enter(self, heading: Heading) -> None:
        """A theorem and its proof stay in their section. An example is a section of its own."""
        ends_part = heading.kind == "section" and heading.level == 9
        if heading.kind == "example" or (
            heading.kind == "section" and (not ends_part or self._part == "example")
        ):
            self.section += 1
            self.said -= cues.SECTION.keys()
        self._part, self._words = heading.kind, ""
        self.sentence += 1

    def hear(self, words: str, formula: str) -> None:
        self.said = cues.with_topics(self.said, words)
        patterns = {"pi": _ONE_MINUS_PI, "primes": _PRIMES, "independent": _INDEPENDENT}
        self.said |= {name for name, pattern in patterns.items() if pattern.search(formula)}

    def cues_of(self, maths: Maths, text: str, follows_formula: bool) -> set[str]:
        words, is_fresh = cues.last_sentence(maths.before)
        self.sentence += is_fresh
        self._words = (words if is_fresh else f"{self._words} {words}")[-300:]
        self.hear(f"{maths.before} {maths.after}", text)
        is_still_explaining = self._explains and not is_fresh and len(words) < 80
        self._explains = bool(cues.EXPLAINS.match(maths.before)) or is_still_explaining
        found, last = cues.of_sentence(self._words), cues.of_sentence(words)
        found -= _NEW - last if "concludes" in last else set()  # the words nearest to it prevail
        found -= {"concludes"} - last if last & _NEW else set()
        has_ended = bool(_FULL_STOP.search(text[-60:]))
        found |= set() if has_ended else cues.of_rest(maths.after)
        self._words *= not has_ended
        is_tail = follows_formula and not is_fresh and len(words) < 16 and not maths.is_display
        flags = {
            "display": maths.is_display,
            "explains": self._explains,
            "follows": maths.is_display and not re.search(r"\w", maths.before),
            "restricts": is_tail and cues.RESTRICTS.match(maths.before),
            "denies": "quiz" in self.said,
            self._part: True,
        }
        return found | {name for name, is_set in flags.items() if is_set}
