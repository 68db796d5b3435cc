"""Slips that need no meaning: a bracket that is never closed, or an operator with nothing after it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from derive.proofreading.context import Formula
from derive.proofreading.judge.outcomes import Outcome
from derive.proofreading.terms import partners
from derive.reading.syntax.tokens import Token, split

_ROUND_OR_SQUARE = ("(", "[", "]")
_MINUS_FOR_EQUALS = re.compile(r"\\(?:sum|prod)(?:\\limits)?\s*_\s*\{\s*[a-z]\s*(?P<sign>-)\s*[01]\s*\}\s*\^")
_WORDS = re.compile(r"^[^\\]*[^\W\d_]{3,},? [^\W\d_]{2,}")
_INTERVAL = re.compile(r"[\[\]][^\[\]]{1,80}[,;][^\[\]]{1,80}\[|\][^\[\]]{1,80}[,;][^\[\]]{1,80}\]")


def faults(formulas: Sequence[Formula], number: int) -> Iterator[tuple[int, Outcome]]:
    """Those of one formula, each after its offset."""
    formula = formulas[number]
    text, maths = formula.text, formula.maths
    # A bracket may go on in a formula that touches this one.
    neighbours = "".join(
        formulas[other].text
        for other, gap in ((number - 1, maths.before), (number + 1, maths.after))
        if 0 <= other < len(formulas)
        and len(gap.split()) < 3
        and formulas[other].maths.is_display == maths.is_display
    )
    if formula.problem:
        braces = [each.text for each in split(text)] if len(text) < 5000 else []
        is_whole = maths.is_display and "\n\n" not in text and "{tabular}" not in text
        if is_whole and braces.count("{") > braces.count("}"):
            yield formula.problem.offset, Outcome("refuted", "this bracket is never closed", slip="bracket")
        return
    tokens = formula.tokens
    is_prose = not maths.is_display and (
        _WORDS.search(text) or not re.search(r"[\\_^=|]", text)
    )  # between two prices
    if not is_prose and (stray := _unmatched(tokens, text)):
        around = neighbours if maths.is_display else f"{maths.before[-200:]}{neighbours}{maths.after}"
        surplus = sum(map(around.count, "([")) - sum(map(around.count, ")]"))
        if surplus >= 0 if stray.kind == "OPEN" else surplus <= 0:
            reason = (
                "this bracket is never closed" if stray.kind == "OPEN" else "this bracket is never opened"
            )
            yield stray.start, Outcome("refuted", reason, slip="bracket")
    if found := _MINUS_FOR_EQUALS.search(text):
        yield (
            found.start("sign"),
            Outcome("refuted", "this minus sign stands where a sum's first value is set", slip="sign"),
        )
    if sign := _dangling(tokens):
        yield sign.start, Outcome("refuted", "nothing follows this sign", slip="term")


def _dangling(tokens: list[Token]) -> Token | None:
    """Only the first, since it is often copied from row to row."""
    solid = [each for each in tokens if each.kind not in ("GAP", "CELL")]
    for before, token, after, last in zip(
        solid, solid[1:], solid[2:], [*solid[3:], *solid[-1:]], strict=False
    ):
        is_binary = (
            token.kind == "SIGN"
            and before.kind in ("NAME", "NUMBER", "CLOSE", "END")
            and not before.text.startswith("test")
        )
        if is_binary and after.kind == "ROW" and (last.kind, last.text) == ("RELATION", "="):
            return token
        if (
            is_binary
            and token.text == after.text == "+"
            and token.end < after.start
            and last.text != r"\infty"
        ):
            return token
        if (
            (before.kind, before.text, token.text) == ("OPERATOR", ".", "+")
            and before.end < token.start
            and token.end < after.start
        ):
            return before
    return None


def _unmatched(tokens: list[Token], text: str) -> Token | None:
    """A bracket may close in another row, or outside its braces, so only the count shows a fault."""
    brackets = [
        (at, each)
        for at, each in enumerate(tokens)
        if each.kind in ("OPEN", "CLOSE") and each.text in _ROUND_OR_SQUARE
    ]
    surplus = sum(1 if each.kind == "OPEN" else -1 for _, each in brackets)
    is_one_sided = any(each.kind in ("OPEN", "CLOSE") and each.text == "." for each in tokens)
    has_table = any(each.kind in ("ENTER", "ROW") for each in tokens)
    is_even = sum(map(text.count, "([")) == sum(map(text.count, ")]"))  # with those in its remarks
    if not surplus or is_even or (is_one_sided and has_table) or _INTERVAL.search(text):
        return None
    ends = partners(tokens)
    matched = {*ends, *ends.values()}
    strays = [
        (at, each) for at, each in brackets if at not in matched and (each.kind == "OPEN") == (surplus > 0)
    ]
    return next(
        (each for at, each in strays if each.kind == "OPEN" or not _may_stand_alone(tokens, at)), None
    )


def _may_stand_alone(tokens: list[Token], place: int) -> bool:
    """As in the item "a)", and in F(x)] with its limits."""
    is_evaluated = tokens[place].text == "[" and [each.kind for each in tokens[place + 1 : place + 2]] == [
        "SCRIPT"
    ]
    return is_evaluated or place < 2 or tokens[place - 2].kind == "ROW"
