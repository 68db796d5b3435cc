"""The English and French words that begin an example, a theorem or a proof."""

from __future__ import annotations

import re
from collections.abc import Iterator

from derive.proofreading.source.passages import Heading

LEVEL = 9
END, FRAME = Heading(LEVEL), Heading(6)
_WORDS = (
    r"(?P<example>(?:(?:another|a second|second|worked|numerical|un autre|autre|deuxième) )?"
    r"(?:ex[ae]mple|exerci[sc]e|probl[eè]me?|solution|corrigé|application numérique)s?)"
    r"|(?P<theorem>th[eé]or[eè]me?|lemm[ae]|proposition|coroll?a(?:ry|ire))"
    r"|(?P<proof>proof|preuve|démonstration)"
)
_TITLE = re.compile(rf"[\W\d_]*(?:{_WORDS})(?![^\W\d_])", re.IGNORECASE)
_SHORT_NAMES = {
    **dict.fromkeys("ex exa exm exmp exr exo exer sol soln answer question".split(), "example"),
    **dict.fromkeys("thm theo lem prop prp cor coro claim".split(), "theorem"),
    **dict.fromkeys("pf prf demo".split(), "proof"),
}
_RUN_IN = re.compile(rf"(?=[ACDELNPSTUW])(?<![^\W_])(?i:{_WORDS})(?![^\W\d_])(?P<stop>[ \d.]{{0,9}}[:.(])?")
_LEAD = re.compile(
    r"(?:\n|[.!?] )(?:[\s>+-]|\* |\d+\. |\\[a-z]+\b)*+(?P<emphasis>[*_=]{1,3}|\{(?:\\\w+[ {]*)*|<\w+>)?\Z"
)


def titled(title: str) -> Heading | None:
    found = _TITLE.match(title)
    return Heading(LEVEL, found.lastgroup) if found and found.lastgroup else None


def named(name: str) -> Heading | None:
    """Of an environment or a directive, such as `exampleblock`, `prf:lemma` or `thm`."""
    name = name.lower().removeprefix("prf:").removeprefix("my").removesuffix("*")
    if re.fullmatch(r"(vb)?frame\d?", name):
        return FRAME
    found = re.match(_WORDS, name)
    kind = found.lastgroup if found else _SHORT_NAMES.get(name)
    return Heading(LEVEL, kind) if kind else None


def run_in(prose: str) -> Iterator[Heading]:
    """Such a word begins a line or a sentence, and is emphasised or ends in a stop, as in **Proof** or Example 2:."""
    for found in _RUN_IN.finditer(prose):
        lead = _LEAD.search(prose, max(found.start() - 60, 0), found.start())
        if lead and (lead["emphasis"] or found["stop"] or " " in found[0].strip()):
            yield Heading(LEVEL, next(kind for kind in ("example", "theorem", "proof") if found[kind]))
