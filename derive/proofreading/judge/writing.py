"""An edit as the author would type it, and a counterexample in the author's letters."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy

from derive.alphabet import GREEK
from derive.proofreading.context import tidy
from derive.proofreading.terms import Reading, Side, Term
from derive.proofreading.worlds import NO_VALUE, Point, Value

_COMMANDS = {"<=": r"\leq", ">=": r"\geq"}
_ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303", "dot": "\u0307"}


def relation(left: str, sign: str, right: str) -> str:
    command = rf"\{sign}" if sign.isalpha() else _COMMANDS.get(sign, sign)
    return tidy(f"{left} {command} {right}")


class Pen:
    """It keeps the author's own text for every part that is not new."""

    def __init__(self, sides: Sequence[Side], readings: Sequence[Reading]) -> None:
        self.texts: dict[Term, str] = {}
        for side, reading in zip(sides, readings, strict=True):
            for term, places in reading.spans.items():
                start, end = min(places, key=lambda each: each[1] - each[0])
                self.texts.setdefault(term, side.text[start:end])

    def written(self, term: Term) -> str:
        if term in self.texts and not (term.kind == "negate" and not self.texts[term].startswith("-")):
            return self.texts[term]
        inner = [self.written(each) for each in term.parts]
        if term.kind == "add":
            return " ".join(
                [inner[0], *(each if each.startswith("-") else f"+ {each}" for each in inner[1:])]
            )
        if term.kind in ("negate", "multiply"):
            factors = [self._grouped(each, ("add", "negate")) for each in term.parts]
            has_digits = any(each[:1].isdigit() for each in factors[1:])
            return "- " * (term.kind == "negate") + (r" \cdot " if has_digits else " ").join(factors)
        if term.kind in ("power", "transpose"):
            base = self._grouped(
                term.parts[0], ("add", "negate", "multiply", "divide", "power", "sum", "integral")
            )
            above = inner[1] if term.kind == "power" else r"\top"
            return f"{base}^{above}" if len(above) == 1 else f"{base}^{{{above}}}"
        return self._other(term, inner)

    def _other(self, term: Term, inner: list[str]) -> str:
        if term.kind in ("sum", "product") and len(inner) == 4:
            sign, body = r"\sum" if term.kind == "sum" else r"\prod", self._grouped(term.parts[1], ("add",))
            return f"{sign}_{{{inner[0]}={inner[2]}}}^{{{inner[3]}}} {body}"
        if term.kind == "probability":
            return rf"{term.text}({inner[0]} \mid {inner[1]})" if inner[1] else f"{term.text}({inner[0]})"
        forms = {
            "divide": lambda: rf"\frac{{{inner[0]}}}{{{inner[1]}}}",
            "index": lambda: f"{inner[0]}_{{{','.join(inner[1:])}}}",
            "call": lambda: f"{inner[0]}({', '.join(inner[1:])})",
            "apply": lambda: rf"\{term.text}({inner[0]})",
            "moment": lambda: rf"\mathbb{{E}}[{inner[2]}]",
            "symbol": lambda: "\\" * (term.text in GREEK) + term.text,
        }
        return forms.get(term.kind, lambda: ", ".join(inner) or term.text)()

    def _grouped(self, term: Term, kinds: Sequence[str]) -> str:
        return f"({self.written(term)})" if term.kind in kinds else self.written(term)

    def spliced(self, side: Side, reading: Reading, old: Term, new: Term) -> Iterator[str]:
        """The side with the edit at each place where it may belong. The caller finds which one holds."""
        text = self.written(new)
        for start, end in sorted(set(reading.spans.get(old, ())), key=lambda each: (each[1] - each[0], each)):
            before, after = side.text[:start], side.text[end:]
            stem, is_negative = before.rstrip(" \n&\\"), text.startswith("-")
            if is_negative and stem.endswith("+"):
                yield f"{stem[:-1]}{text}{after}"
            elif old.kind == "negate" and not is_negative and stem and stem[-1] not in "({[":
                yield f"{before}+ {text}{after}"
            if not re.search(r"[_^]\s*$", before) or len(text) == 1:
                yield before + " " * (before[-1:].isalpha() and text[:1].isalpha()) + text + after
            yield from (f"{before}{opening}{text}{closing}{after}" for opening, closing in ("{}", "()"))


def shown(value: Value, digits: int = 6) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"
    rows = [
        ", ".join(f"{each:.4g}" for each in row)
        for row in numpy.atleast_2d(value.T if 1 in value.shape else value)
    ]
    return f"[{rows[0]}]" if len(rows) == 1 else f"[[{'], ['.join(rows)}]]"


def values_shown(point: Point, left: Term, right: Term) -> list[str]:
    """With enough digits to tell them apart."""

    def value(term: Term, digits: int) -> str:
        try:
            return shown(point.value(term), digits)
        except NO_VALUE:
            return "undefined"

    digits = next((each for each in (6, 10) if value(left, each) != value(right, each)), 15)
    return [value(left, digits), value(right, digits)]


def name_shown(name: str) -> str:
    *styles, letter = name.split(" ")

    def greek(found: re.Match[str]) -> str:
        word = found[0].removeprefix("var").upper().replace("LAMBDA", "LAMDA")
        if found[0] not in GREEK or word == "ELL":
            return "ℓ" if word == "ELL" else found[0]
        return unicodedata.lookup(f"GREEK {'CAPITAL' if found[0][0].isupper() else 'SMALL'} LETTER {word}")

    letter = re.sub("[A-Za-z]+", greek, letter)
    return letter[:1] + "".join(_ACCENTS.get(each, "") for each in styles) + letter[1:]


def place_of(point: Point, pen: Pen) -> list[tuple[str, str]]:
    """The values of the letters, and of the functions, probabilities and moments that are unknown."""
    world, found = point.world, {}
    for (name, below), value in sorted(world.drawn.items(), key=repr):
        subscript = ",".join(name_shown(each) if isinstance(each, str) else f"{each:g}" for each in below)
        found[name_shown(name) + f"_{subscript}" * bool(below)] = shown(
            value + point.shifts.get((name, below), 0.0)
        )
    for term in world.setting.terms:
        is_unknown = term.kind in ("call", "opaque", "probability", "moment")
        if is_unknown and term in pen.texts and term.letters <= world.setting.letters:
            try:
                found[" ".join(pen.texts[term].split())] = shown(point.value(term))
            except NO_VALUE:
                continue
    return list(found.items())
