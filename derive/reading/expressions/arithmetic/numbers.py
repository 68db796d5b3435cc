"""The value of a written number, and the unit of its last digit."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from derive.reading.errors import Unreadable
from derive.reading.symbols.scope import Scope
from derive.reading.syntax import Node, joined, numerals

_PERIODIC = re.compile(r"(\d*)\.(\d*?)(?:(\d)\3{2,}|(\d{2,}?)\4+)\.\.\.")


def value(node: Node, scope: Scope) -> Fraction:
    if periodic := _PERIODIC.fullmatch(node.text):
        return numerals.repeating(periodic[1], periodic[2], periodic[3] or periodic[4])
    if goes_on(node):
        raise Unreadable(f"the digits after {node.text} are not known, so it is read only beside = or ≈")
    return shown(node, scope)


def shown(node: Node, scope: Scope) -> Fraction:
    """The value of the digits that are written."""
    return Fraction(_digits(node, scope))


def unit(node: Node, scope: Scope) -> Fraction:
    return Fraction(10) ** int(Decimal(_digits(node, scope)).as_tuple().exponent)


def goes_on(node: Node) -> bool:
    return node.kind == "number" and node.text.endswith("...")


def repeats(node: Node) -> bool:
    return bool(_PERIODIC.fullmatch(node.text))


def _digits(node: Node, scope: Scope) -> str:
    text = node.text.removesuffix("...")
    if "," not in text:
        return text
    marks = {".": f"the comma of {text} is decimal", "": f"the comma of {text} marks thousands"}
    is_round = any(each.kind == "number" and each.text.endswith(",000") for each in scope.survey.nodes)
    order = sorted(marks, reverse=not is_round)
    return text.replace(",", order[scope.choose("comma", *(marks[mark] for mark in order))])


def has_euler(node: Node, scope: Scope) -> bool:
    """Whether 2e-1 is taken as 2e − 1."""
    if node.kind != "number" or "e" not in node.text:
        return False
    ways = (f"{node.text} has a power of ten", f"the e of {node.text} is Euler's number")
    return bool(scope.choose("exponent", *ways))


def as_terms(term: Node, scope: Scope) -> list[Node]:
    """A term; or, if it holds 2e − 1, the two terms with their sign."""
    parts = term.items("term")
    for place, part in enumerate(parts):
        if has_euler(part.base, scope):
            factor, _, added = part.base.text.partition("e")
            first = joined("term", [*parts[:place], replace(part.base, text=factor), Node("name", "e")])
            second = joined("piece", [replace(part.base, text=added[1:]), *part.scripts])
            remainder = joined("term", [second, *parts[place + 1 :]])
            return [first, Node("mark", added[0]), *as_terms(remainder, scope)]
    return [term]


def mixed(parts: Sequence[Node], scope: Scope) -> Fraction | None:
    """The value of 3¼, if the parts begin with a whole number and a proper fraction."""
    has_fraction = len(parts) > 1 and parts[1].base.kind == "fraction"
    if not has_fraction or any(each.text != "%" for each in parts[1].scripts):
        return None
    written = [parts[0], *parts[1].base.parts]
    if not all(each.kind == "number" and each.text.isdigit() for each in written):
        return None
    whole, above, below = (int(each.text) for each in written)
    if not 0 < above < below:
        return None
    product = f"{whole} multiplies {above}/{below}"
    if parts[2:] and parts[2].kind != "mark":  # as in 2 ½ x, where a product is the likelier
        is_product = not scope.choose("factor", product, f"{whole} {above}/{below} is a mixed number")
    else:
        is_product = scope.choose.excuse("mixed", f"{product}: write a dot between them")
    return None if is_product else whole + Fraction(above, below)
