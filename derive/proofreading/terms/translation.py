"""From the layout of a side to what it says: one table of constructs. What has no entry is opaque."""

from __future__ import annotations

from collections.abc import Callable

from derive.proofreading.terms import dots, operators, products, scripts
from derive.proofreading.terms.reading import Choice, Habits, Reading, Unknown, name_of, opaque
from derive.proofreading.terms.term import (
    EITHER_SIGN,
    ONE,
    TWO,
    Term,
    add,
    apply,
    divide,
    multiply,
    number,
    power,
    symbol,
)
from derive.reading.syntax import Node, Parts, joined, vocabulary

_AWAITING = (r"\sum", r"\prod", "exp", *vocabulary.EXTREMES)
_ENCLOSED = {"||": "abs", "||||": "norm", "floorfloor": "floor", "ceilingceiling": "ceiling"}


def reading_of(habits: Habits, flipped: frozenset[Choice] = frozenset()) -> Reading:
    return Reading(habits, _dispatch, flipped)


def _dispatch(reading: Reading, node: Node) -> Term:
    if node.kind not in _CONSTRUCTS:
        raise Unknown
    return _CONSTRUCTS[node.kind](reading, node)


def _sum(reading: Reading, node: Node) -> Term:
    if (wider := _with_signed_operand(node.parts) or operators.with_reach(reading, node.parts)) is not None:
        return reading.term(wider)
    terms: list[Term | None] = []
    signs: list[Node] = []
    for part in node.parts:
        if part.kind == "mark":
            signs.append(part)
            continue
        term = None if part.is_dots else _signed(reading.term(part), signs)
        terms.append(term and reading.placed(term, [*(signs if term.kind == "negate" else ()), part]))
        signs = []
    return add(dots.filled("sum", terms))


def _with_signed_operand(parts: Parts) -> Node | None:
    """In Σ −xᵢ and exp −x, the sign belongs to the operand."""
    for place, (term, sign, operand) in enumerate(zip(parts, parts[1:], parts[2:], strict=False)):
        run = term.items("term")
        if sign.text == "-" and run[-1].word in _AWAITING and not (run[-1].word == "exp" and run[-1].scripts):
            whole = joined("term", [*run, joined("sum", [sign, operand])])
            return joined("sum", [*parts[:place], whole, *parts[place + 3 :]])
    return None


def _signed(term: Term, signs: Parts) -> Term:
    for sign in signs:
        term = multiply([EITHER_SIGN, term]) if len(sign.text) == 2 else term
        term = Term("negate", "", (term,)) if sign.text[0] == "-" else term
    return term


def _number(reading: Reading, node: Node) -> Term:
    text = node.text
    if "," in text:
        text = text.replace(",", "." if reading.chooses("decimal comma", first=True) else "")
    if "e" in text and reading.chooses("Euler's number"):
        factor, shift = text.split("e")
        return add([multiply([number(factor), Term("constant", "e")]), number(shift.lstrip("+"))])
    return divide(*map(number, text.split("/"))) if "/" in text else number(text.rstrip("."))


def _name(reading: Reading, node: Node) -> Term:
    name = name_of(node)
    if name in scripts.CONSTANTS and (name not in ("e", "pi", "I") or _is_constant(reading, name)):
        return scripts.CONSTANTS[name]
    if not name or name in products.RESERVED:
        raise Unknown
    is_also_bold = f"bold {name}" in reading.habits.bare
    return symbol(
        f"bold {name}"
        if is_also_bold and reading.chooses("bold", name, guess="bold makes no difference")
        else name
    )


def _is_constant(reading: Reading, name: str) -> bool:
    habits = reading.habits
    return reading.chooses(
        "constant", name, first=habits.has_matrices if name == "I" else name not in habits.said
    )


def _brackets(reading: Reading, node: Node) -> Term:
    (inner,) = node.parts
    entries = inner.operands("list")
    if node.text in _ENCLOSED:
        return apply(_ENCLOSED[node.text], reading.term(inner))
    if node.text == "angleangle" and len(entries) == 2:
        return apply("inner", *map(reading.term, entries))
    if node.text not in ("((", "[[", "{", "setset", "([", "[(", ".|") or inner.kind in (
        "relation",
        "condition",
    ):
        raise Unknown
    if len(entries) == 1:
        return reading.term(inner)
    if node.text not in ("((", "[[") or any(each.is_dots or each.kind == "relation" for each in entries):
        raise Unknown
    return Term("matrix", str(len(entries)), map(reading.term, entries))


def _fraction(reading: Reading, node: Node) -> Term:
    return operators.derivative(reading, node) or divide(*map(reading.term, node.parts))


def _root(reading: Reading, node: Node) -> Term:
    inner, degree = map(reading.term, node.parts)
    return apply("sqrt", inner) if degree is TWO else power(inner, divide(ONE, degree))


def _table(reading: Reading, node: Node) -> Term:
    rows = [row.parts for row in node.parts]
    if "cases" in node.text:
        return add([_case(reading, row) for row in rows])
    if len({*map(len, rows)}) != 1 or any(cell.is_dots for row in rows for cell in row):
        raise Unknown
    matrix = Term("matrix", str(len(rows[0])), (reading.term(cell) for row in rows for cell in row))
    return apply("det", matrix) if node.text == "vmatrix" else matrix


def _case(reading: Reading, row: Parts) -> Term:
    """A value, times an unknown indicator."""
    value, *rest = (part for cell in row for part in cell.items("list"))
    indicator = opaque(Node("case", "", tuple(each for each in rest if each.text not in (",", ";"))))
    return multiply([reading.term(value), indicator])


_CONSTRUCTS: dict[str, Callable[[Reading, Node], Term]] = {
    "sum": _sum,
    "term": lambda reading, node: products.product(reading, node.parts),
    "piece": scripts.piece,
    "number": _number,
    "name": _name,
    "accent": _name,
    "brackets": _brackets,
    "fraction": _fraction,
    "binomial": lambda reading, node: apply("binomial", *map(reading.term, node.parts)),
    "root": _root,
    "table": _table,
}
