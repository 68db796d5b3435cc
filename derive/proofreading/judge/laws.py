"""The density of a named law, as a rule for each of its conventions. They come from the one table of families."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from derive.proofreading.terms.term import Term, add, apply, divide, multiply, number, power, symbol

_FUNCTIONS = {"exp": "exp", "gamma": "gamma", "factorial": "factorial", "binomial": "binomial", "Abs": "abs"}
_NAMED = re.compile(r"(?:cal )?N|Gamma|[A-Za-z-]{3,}")


def spelt_out(side: Term, other: Term) -> Iterator[tuple[Term, Term]]:
    """N(x; μ, σ²) and its formula, if the other side of the step may spell it out."""
    is_raised = any(
        each.text == "exp" or (each.kind == "power" and each.parts[1].letters) for each in other.walk()
    )
    logged = [each.parts[0] for each in side.walk() if each.text == "log" and each.kind == "apply"]
    for call in side.walk() if is_raised else logged:
        is_density = call.kind == "call" and (call.text.startswith((";", "|")) or call.name.startswith("d"))
        if (
            is_density
            and _NAMED.fullmatch(call.name)
            and call.name not in other.letters
            and call.parts[0].kind == "symbol"
        ):
            letters = _letters(len(call.parts) - 1)
            yield from (
                (call.with_parts((call.parts[0], *letters)), each)
                for each in _densities(call.name, len(letters))
            )


def _letters(count: int) -> list[Term]:
    return [symbol(f"argument {place}") for place in range(count)]


@cache
def _densities(written: str, count: int) -> list[Term]:
    import sympy

    from derive.probability.families import NAMES

    word = written.removeprefix("cal ").replace("-", "")
    word = word if len(word) == 1 else word.lower()
    value, *parameters = (sympy.Symbol(each.text) for each in _letters(count))
    names = [
        each
        for each in NAMES
        if {word, word.removeprefix("d")} & {*each.spellings.split()} and len(each.labels) == count - 1
    ]
    is_scalar = names and names[0].title not in ("Dir", "Cat")
    return [_term(each.law(*parameters).formula(value)) for each in names[0].conventions] if is_scalar else []


def _term(expression: Any) -> Term:
    parts = [_term(each) for each in expression.args]
    if expression.is_Rational:
        return (
            number(expression.p) if expression.q == 1 else divide(number(expression.p), number(expression.q))
        )
    if not parts:
        return symbol(expression.name) if expression.is_Symbol else Term("constant", str(expression))
    if expression.is_Add or expression.is_Mul:
        return add(parts) if expression.is_Add else multiply(parts)
    return power(*parts) if expression.is_Pow else apply(_FUNCTIONS[type(expression).__name__], *parts)
