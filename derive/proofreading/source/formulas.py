"""One formula, from its opening to its closing, as text with its macros written out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from derive.proofreading.source.expansion import OVERLAY, Expander
from derive.proofreading.source.macros import SECTIONS
from derive.proofreading.source.passages import Expanded
from derive.proofreading.source.scanner import MARK, Token, Unfinished
from derive.reading.errors import BadSyntax
from derive.reading.syntax import vocabulary as known
from derive.reading.syntax.tokens import LONGEST

CLOSINGS = {"$": "$", "$$": "$", r"\(": r"\)", r"\[": r"\]"}
INLINE = ("$", r"\(", r"\begin{math}")
_ARITY = dict.fromkeys([*known.STYLES, *known.ACCENTS, r"\sqrt", "^", "_"], 1) | dict.fromkeys(
    known.FRACTIONS, 2
)
_GROUPING = {"{": 1, r"\begingroup": 1, "}": -1, r"\endgroup": -1}
_COLOURS = (r"\color", r"\textcolor", r"\colorbox")  # beamer lets them name slides
_NEVER_INSIDE = frozenset([*SECTIONS, r"\[", r"\item"])
_SPACES = dict.fromkeys(map(ord, "\t\r\n\f\xa0"), " ")
_SLIDES = re.compile(r"(\d{1,4})?(-)?(\d{1,4})?")


def whole(expander: Expander) -> Expanded | BadSyntax:
    """All of an expander's text, as a formula."""
    if len(expander.text) > 10 * LONGEST:  # a long list of definitions may still come to little
        return _too_long(expander.offset)
    tokens, _ = _tokens(expander, "")
    return _assembled(expander, tokens, expander.offset + len(expander.text))


def opened_by(opening: Token, expander: Expander) -> tuple[Expanded | BadSyntax, int]:
    """The formula that has just begun, and where it ends."""
    tokens, last = _tokens(expander, opening.text)
    end = last.end if last else len(expander.text)
    if last is None or last.text != _closing(opening.text):
        expander.put_back([last] if last else [])
        return expander.problem or BadSyntax(f"this {opening.text} is never closed", opening.start), end
    if opening.text == "$$":
        end += expander.skip("$") and not last.depth
    if opening.text in CLOSINGS:
        return _assembled(expander, tokens, last.start), end
    return _assembled(expander, [opening, *tokens, last], end), end


def _closing(opening: str) -> str:
    return CLOSINGS.get(opening) or opening.replace("begin", "end", 1)


def _tokens(expander: Expander, opening: str) -> tuple[list[Token], Token | None]:
    """Those of the formula, and the one that closed it or showed that it is never closed."""
    macros, closing, found = expander.macros, _closing(opening), list[Token]()
    outer, environments = macros.level, list[str]()
    owed = [0]  # in each open group, how many arguments the last command still takes
    macros.level += 1
    expander.is_maths, expander.problem = True, None
    while token := expander.next(is_argument=owed[-1] > 0):
        text = token.text
        if text == closing and (len(owed) == 1 if text == "$" else environments[-1:] != [text]):
            break
        if text.startswith(r"\begin{"):
            environments.append(_closing(text))
        elif text.startswith(r"\end{") and environments:
            environments.pop()
        elif text in _COLOURS and expander.peek() == "<":
            with suppress(Unfinished):
                expander.optional("<", ">")
        elif opening and (
            text.startswith(r"\end{") or text in _NEVER_INSIDE or (opening in INLINE and token.is_paragraph)
        ):
            break
        if owed[-1] and not text.isspace():
            owed[-1] = max(owed[-1] - (1 if text[0] == "\\" else len(text.replace(" ", ""))), 0)
        if text in _ARITY:
            owed[-1] = _ARITY[text]
        elif _GROUPING.get(text) == 1:
            owed.append(0)
            macros.level += 1
        elif text in _GROUPING and len(owed) > 1:
            owed.pop()
            macros.leave_to(macros.level - 1)
        if text not in (r"\begingroup", r"\endgroup"):
            found.append(token)
    expander.is_maths = False
    macros.leave_to(outer)
    return found, token


def _assembled(expander: Expander, tokens: Sequence[Token], end: int) -> Expanded | BadSyntax:
    if expander.problem:
        return expander.problem
    pieces, offsets, is_after_command = [], list[int](), False
    for text, start, stop, depth in _on_last_slide(tokens):
        if is_after_command and text[0].isalpha():
            pieces.append(" ")
            offsets.append(start)
        pieces.append(text)
        offsets += [start] * len(text) if depth or stop - start != len(text) else range(start, stop)
        is_after_command = text[0] == "\\" and text[-1].isalpha()
        if len(offsets) > LONGEST:
            return _too_long(offsets[0])
    return Expanded("".join(pieces).translate(_SPACES), [*offsets, end])


def _too_long(offset: int) -> BadSyntax:
    return BadSyntax(f"it is longer than {LONGEST:,} characters", offset)


def _on_last_slide(tokens: Sequence[Token]) -> Iterator[Token]:
    """Beamer's \\only<1>{a}\\only<2>{b} are alternatives, and not a product."""
    overlays = " ".join(token.text for token in tokens if token.text[0] == MARK)
    last, shown = max(map(int, re.findall(r"(?<!\d)\d{1,4}", overlays)), default=1), [True]
    for token in tokens:
        if token.text[0] != MARK:
            if shown[-1]:
                yield token
        elif token.text == OVERLAY:
            shown[1:] = shown[1:-1]
        elif token.text.startswith(OVERLAY):
            shown.append(shown[-1] and _is_shown(token.text.removeprefix(OVERLAY), last))


def _is_shown(slides: str, slide: int) -> bool:
    ranges = [_SLIDES.fullmatch(each.strip()) for each in slides.lstrip("!").split(",")]
    is_named = any(
        not each or int(each[1] or 0) <= slide <= int(each[3] or (slide if each[2] else each[1] or 0))
        for each in ranges
    )
    return is_named != slides.startswith("!")
