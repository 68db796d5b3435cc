"""Writing a hint as a teacher would: with like terms and factors gathered, and no needless bracket or power."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from derive.checking.slips.edits import Change, Written, is_derivative
from derive.checking.slips.likeness import outline
from derive.reading.symbols.facts import EXPECTATIONS, PROBABILITIES
from derive.reading.symbols.names import stem
from derive.reading.symbols.operators import is_prefix
from derive.reading.symbols.survey import is_series
from derive.reading.syntax import Node

MOST_PASSES = 6


def tidied(hint: Written, original: str) -> Written:
    """Only what an edit has touched is rewritten, the innermost part first."""
    for _ in range(MOST_PASSES):
        changes = [
            change
            for node in hint.parse(hint.text).walk()
            for change in _improvements(node, hint)
            if _squeezed(hint.text[change[0] : change[1]]) not in _squeezed(original)
            or _is_bracket(hint, change)
            if _squeezed(hint.of(node)) not in _squeezed(original)
        ]
        if not changes:
            break
        hint = Written(hint.edited([min(changes, key=lambda each: each[1] - each[0])]), hint.parse)
    return Written(
        hint.text.replace(" }", "}").replace("( ", "(")
        if " }" not in original and "( " not in original
        else hint.text,
        hint.parse,
    )


def _is_bracket(hint: Written, change: Change) -> bool:
    return (
        hint.text[change[0] : change[1]].endswith((")", "]"))
        and change[2] in hint.text[change[0] : change[1]]
    )


def nesting(node: Node) -> int:
    """How many fractions stand directly inside another."""
    halves = (part for each in node.walk() if each.kind == "fraction" for part in each.parts)
    inside = (piece for part in halves for term in part.operands("sum") for piece in term.items("term"))
    return sum(piece.kind == "fraction" and not is_derivative(piece) for piece in inside)


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _improvements(node: Node, written: Written) -> Iterator[Change]:
    of = written.of
    for script in node.scripts:
        if script.text == "^" and script.parts[0] == Node("number", "1") and not is_prefix(node):
            yield script.start, script.end, ""
    for part in _needlessly_bracketed(node):
        yield part.start, part.end, of(part.parts[0])
    if node.kind in ("term", "fraction") and not is_derivative(node):
        product = _Product.of(node, written)
        if product.is_gathered:
            text = product.text()
            yield node.start, node.end, text if product.number > 0 else f"(-{text})"
    if node.kind == "sum" and (gathered := _gathered(node, written)):
        yield node.start, node.end, gathered


def _needlessly_bracketed(node: Node) -> Iterator[Node]:
    def is_round(part: Node) -> bool:
        return (
            part.kind == "brackets" and part.text == "((" and part.parts[0].kind not in ("list", "condition")
        )

    if node.kind in ("fraction", "root", "relation"):
        yield from filter(is_round, node.parts)
    if is_round(node) and node.parts[0].kind == "sum":
        yield from filter(is_round, node.parts[0].parts[:1])
    for before, part in zip((Node(""), *node.parts), node.parts, strict=False):
        if not is_round(part):
            continue
        inside = part.parts[0]
        if (
            node.kind == "sum"
            and before.text != "-"
            and (not before.text or inside.parts[:1] != (Node("mark", "-"),))
        ) or (node.kind == "term" and is_series(before) and inside.kind != "sum" and part is node.parts[-1]):
            yield part


@dataclass
class _Product:
    """A number, the powers of some factors, and what stands from the first operator on."""

    number: Fraction = Fraction(1)
    powers: dict[str, tuple[str, int]] = field(default_factory=dict)
    tail: str = ""
    is_gathered: bool = False  # whether it is simpler than it was written
    fractions: int = 0

    @classmethod
    def of(cls, term: Node, written: Written) -> _Product:
        product = cls()
        product._take(term, 1, written, is_outer=True)
        product.is_gathered |= product.fractions > 1
        return product

    def _take(self, node: Node, power: int, written: Written, is_outer: bool = False) -> None:
        if node.kind == "sum" and len(node.parts) == 2 and node.parts[0].text == "-":
            self.number, node = -self.number, node.parts[1]
        parts, own = list(node.items("term")), power
        operator = next(
            (place for place, part in enumerate(parts) if is_prefix(part) or is_derivative(part)), None
        )
        if operator is not None and is_outer:
            self.tail, parts = written.of(parts[operator], parts[-1]), parts[:operator]
        elif operator is not None or any("top" in part.spelling or "^T" in part.spelling for part in parts):
            self._factor(node, written.of(node), power)
            return
        while parts:
            part = parts.pop(0)
            if part.kind == "mark":
                own = -power if part.text == "/" else power
            elif part.kind == "number" and part.text.isdigit() and int(part.text):
                self._number(int(part.text), own, is_alone=node.kind != "term" or "/" in node.spelling)
            elif part.kind == "fraction" and not is_derivative(part):
                self.fractions += 1
                self._take(part.parts[0], own, written)
                self._take(part.parts[1], -own, written)
            elif (
                part.kind == "brackets"
                and part.text in ("((", "{")
                and part.parts[0].kind == "term"
                and own != power
            ):
                self.fractions += 1
                self._take(part.parts[0], own, written)
            elif parts and stem(part) and parts[0].base.kind == "brackets" and _is_call(part, parts[0]):
                bracket = parts.pop(0)
                self._factor(Node("term", "", (part, bracket)), written.of(part, bracket), own)
            else:
                self._factor(part, f"({written.of(part)})" if part.kind == "sum" else written.of(part), own)

    def _number(self, number: int, power: int, is_alone: bool) -> None:
        above, below = abs(self.number.numerator), self.number.denominator
        same, other = (above, below) if power > 0 else (below, above)
        self.is_gathered |= not is_alone if number == 1 else same > 1 or math.gcd(number, other) > 1
        self.number *= Fraction(number) ** power

    def _factor(self, node: Node, text: str, power: int) -> None:
        name = stem(node)
        is_matrix = name is not None and (name.bold or name.is_capital) and not node.script("_")
        exponent = node.script("^")
        if exponent and exponent.text.isdigit() and name and node.scripts[-1].text == "^" and not is_matrix:
            text = text[: node.scripts[-1].start - node.start]
            node, power = (
                Node("piece", "", node.parts[:-1]) if len(node.parts) > 2 else node.base,
                power * int(exponent.text),
            )
        key = outline(node) + f" {len(self.powers)}" * (is_matrix or (power > 0 and bool(name and name.bold)))
        self.is_gathered |= key in self.powers
        text, before = self.powers.get(key, (text, 0))
        self.powers[key] = text, before + power

    def key(self) -> tuple[object, ...]:
        return sorted((key, power) for key, (_, power) in self.powers.items() if power), _squeezed(self.tail)

    def text(self) -> str:
        """Without its sign."""
        above, below = (
            " ".join(
                [str(number)] * (number != 1)
                + [
                    text + f"^{{{abs(power)}}}" * (abs(power) > 1)
                    for text, power in self.powers.values()
                    if power * side > 0
                ]
            )
            for number, side in ((abs(self.number.numerator), 1), (self.number.denominator, -1))
        )
        front = rf"\frac{{{above or 1}}}{{{below}}}" if below else above
        return f"{front} {self.tail}".strip() or "1"


def _is_call(head: Node, bracket: Node) -> bool:
    return head.end >= bracket.start or head.word in (*PROBABILITIES, *EXPECTATIONS)


def _gathered(whole: Node, written: Written) -> str | None:
    """A sum with its like terms added and its double signs cancelled, if it has any."""
    terms: list[tuple[_Product, str]] = []  # each with its text, for as long as that stands
    is_simpler = False
    for before, term in zip((Node(""), *whole.parts), whole.parts, strict=False):
        if term.kind == "mark":
            if term.text == "+-":
                return None
            continue
        inner = term.bare if len(term.bare.operands("sum")) == 1 else term
        product = _Product.of(inner, written)
        is_signed = product.number < 0
        is_simpler |= is_signed and (before.text == "-" or inner is not term)
        product.number *= -1 if before.text == "-" else 1
        like = next((place for place, (each, _) in enumerate(terms) if each.key() == product.key()), None)
        if like is None:
            terms.append((product, "" if is_signed else written.of(term)))
        else:
            terms[like][0].number += product.number
            terms[like], is_simpler = (terms[like][0], ""), True
    is_constant = [not each.powers and not each.tail for each, _ in terms]
    # An operator such as Σ may reach over the terms after it, so they keep their order.
    if (is_simpler or any(is_constant[1:-1])) and not any(each.tail for each, _ in terms):
        is_simpler, first = True, terms[0][0]
        # As in n − k − 1, but 1 − p stays.
        terms.sort(key=lambda term: (not (term[0].powers or term[0] is first), term[0].number < 0))
    text = " ".join(f"{'+-'[each.number < 0]} {own or each.text()}" for each, own in terms if each.number)
    text = text.removeprefix("+ ") if text.startswith("+") else text.replace("- ", "-", 1)
    return (text or "0") if is_simpler else None
