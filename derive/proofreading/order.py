"""The order in which formulas are read, which is not always that of the page."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from derive.proofreading import cues
from derive.proofreading.source.passages import Maths, Passage

MOST_EXPLAINING = 12


def explanations_first(passages: list[Passage]) -> Iterator[Passage]:
    """A definition just after a formula, as in "where p = σ(z)", applies to it."""
    place = 0
    while place < len(passages):
        first, end = passages[place], place + 1
        while (
            isinstance(first, Maths)
            and end < min(len(passages), place + MOST_EXPLAINING)
            and isinstance(later := passages[end], Maths)
        ):
            if later.place.document is not first.place.document or (
                not (cues.EXPLAINS.match(later.before) or cues.RESTRICTS.fullmatch(later.before))
                if end == place + 1
                else later.starts_sentence or (later.is_display and len(later.before.split()) > 2)
            ):
                break
            end += 1
        explaining = [each for each in passages[place + 1 : end] if isinstance(each, Maths)]
        if isinstance(first, Maths) and explaining and (first.is_display or not explaining[0].is_display):
            yield from (
                replace(
                    each,
                    starts_sentence=first.starts_sentence and each is explaining[0],
                    sentence="if" if cues.RESTRICTS.match(explaining[0].before) else "let",
                )
                for each in explaining
            )
            yield replace(first, starts_sentence=False)
        else:
            yield first
            end = place + 1
        place = end
