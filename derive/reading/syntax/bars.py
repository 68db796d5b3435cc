"""Whether two bars in a row are one sign, as in ||x||, or two, as in ||x| − |y|| and |x||y|."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from derive.reading.syntax.tokens import Token

MOST_BARS = 24
Role = tuple[int, int, str]  # a bar's place, how many tokens it takes, and its kind


def paired(
    tokens: list[Token], levels: list[list[int]], ends_operand: Callable[[Token], bool]
) -> list[Token]:
    """`levels` has the places of the bars that stand directly inside each pair of brackets."""
    kept: dict[int, Token] = dict(enumerate(tokens))
    for places in levels:
        doubles = {place for place in places if place + 1 in places and _touch(*tokens[place : place + 2])}
        if not doubles:
            continue
        roles = _nested(tokens, places, doubles, ends_operand) if len(places) <= MOST_BARS else None
        for place, width, kind in roles or [(place, 2, "BAR") for place in sorted(doubles)]:
            if place in kept:
                kept[place] = replace(tokens[place], kind=kind)
                if width == 2:
                    kept[place] = replace(kept[place], text="||", end=kept.pop(place + 1).end)
    return list(kept.values())


def _touch(first: Token, second: Token) -> bool:
    return first.text == second.text == "|" and first.start + 1 == first.end == second.start


def _nested(
    tokens: list[Token], places: list[int], doubles: set[int], ends_operand: Callable[[Token], bool]
) -> tuple[Role, ...] | None:
    """A way in which every bar opens or closes, with norms before absolute values."""

    @cache
    def search(number: int, opened: tuple[str, ...], has_closed: bool) -> tuple[Role, ...] | None:
        if number == len(places):
            return None if opened else ()
        place = places[number]
        may_close = has_closed if place - 1 in places else ends_operand(tokens[place - 1])
        for width in (2, 1) if place in doubles else (1,):
            shape = tokens[place].text * width
            ways = [("CLOSE", opened[:-1])] * (may_close and opened[-1:] == (shape,))
            if [each.kind for each in tokens[place + width :][:1]] not in (["SCRIPT"], ["RELATION"]):
                ways.append(("OPEN", (*opened, shape)))
            for kind, still_open in ways:
                if (
                    len(still_open) < 6
                    and (rest := search(number + width, still_open, kind == "CLOSE")) is not None
                ):
                    return ((place, width, kind), *rest)
        return None

    return search(0, (), False)
