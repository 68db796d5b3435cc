"""Relations that are true or false at a point, and the sets that a value may lie in."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import sympy
from sympy import Basic, Expr, KroneckerDelta, S, oo

from derive.algebra.domains import REALS, Domain, as_domain, integers
from derive.algebra.operators import (
    Every,
)
from derive.reading.errors import Unreadable
from derive.reading.symbols import facts
from derive.reading.symbols.names import letters, stem
from derive.reading.symbols.scope import Scope
from derive.reading.symbols.survey import bound_by
from derive.reading.symbols.tensors import Span, Tensor
from derive.reading.syntax import Node, joined

COMPARISONS = {"=": "==", ":=": "==", "!=": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_NUMBER_SETS = {"bb R": REALS, "R": REALS, "bold R": REALS, "bb Z": integers(-oo), "bb N": integers(0)}


class Set(NamedTuple):
    domain: Domain
    axes: tuple[Span, ...] = ()
    excluded: tuple[Expr, ...] = ()
    structure: str = ""  # of a matrix: "symmetric", "succeq" or "succ"


def read(node: Node, scope: Scope) -> Basic:
    node = node.bare
    if node.kind == "join":
        marks = {mark.text for mark in node.parts if mark.kind == "mark"}
        if marks not in ({"and"}, {"or"}):
            raise Unreadable(f"the condition {node.spelling} needs brackets")
        join = sympy.Or if marks == {"or"} else sympy.And
        return join(*(read(part, scope) for part in node.operands("join")))
    found = list(facts.statements(node))
    if ranges := [each for word, each in found[1:] if word == "for"]:
        return _for_every(
            joined("list", [each for _, each in found if each not in ranges]), joined("list", ranges), scope
        )
    words = {word for word, _ in found[1:]}
    if words >= {"and", "or"} or words & {"if", "else"}:
        raise Unreadable(f"the condition {node.spelling} needs brackets")
    if any(word.startswith("text") or each.kind not in ("relation", "join") for word, each in found):
        raise Unreadable(f"the condition {node.spelling} cannot be read")
    parts = [
        read(each, scope)
        if each.kind == "join"
        else sympy.And(*(link(*step, scope) for step in facts.links(each)))
        for _, each in found
    ]
    return (sympy.Or if any(word == "or" for word, _ in found) else sympy.And)(*parts)


def _for_every(condition: Node, indices: Node, scope: Scope) -> Basic:
    sign = Node("piece", "", (Node("name", r"\sum"), Node("script", "_", (indices,))))
    variables = bound_by(sign)
    if not variables or not all(
        scope.survey.letter(each) in scope.survey.subscript_letters for each in variables
    ):
        raise Unreadable("inside an implication, “for all” is read only of an index")
    ranges = scope.constructs.ranges(sign, variables, scope)
    if ranges.weight != 1 or ranges.listed:
        raise Unreadable(f"the range {indices.spelling} cannot be read")
    with scope.bound(ranges.bindings):
        result = read(condition, scope)
    for limits in reversed(ranges.limits):
        result = Every(result, limits)
    return result


def link(left: Node, sign: str, right: Node, scope: Scope) -> Basic:
    if sign in ("in", "notin"):
        value = scope.value(left)
        inside = sympy.Or(
            *(everywhere(value.map(partial(membership, allowed=each))) for each in read_union(right, scope))
        )
        return inside if sign == "in" else sympy.Not(inside)
    signed = right.items("sum")
    if sign == "=" and signed[0].text == "+-" and len(signed) == 2:
        value = scope.scalar(signed[1])
        return sympy.Or(*(sympy.Eq(scope.scalar(left), side * value, evaluate=False) for side in (1, -1)))
    relation = compare(scope.value(left), sign, scope.value(right), scope)
    if sign == "!=" and relation.axes:
        squares = relation.map(lambda each: (each.lhs - each.rhs) ** 2)
        return sympy.Gt(scope.shapes.summed(squares), 0, evaluate=False)
    return _decided(everywhere(relation))


def _decided(relation: Basic) -> Basic:
    return relation.func(*relation.args) if relation.is_Relational and not relation.free_symbols else relation


def compare(left: Tensor, sign: str, right: Tensor, scope: Scope) -> Tensor:
    """A relation between the general entries of two sides of the same shape."""
    if sign not in COMPARISONS:
        raise Unreadable(f"the relation {sign} cannot be checked here")
    shapes = scope.shapes
    is_turned = len(left.axes) == len(right.axes) == 1 and bool(left.rows) != bool(right.rows)
    if is_turned and scope.has_free_layout:
        right = right.transposed
    for side, other in ((left, right), (right, left)):
        is_shaped = other.axes or (other.entry != 0 and sign in ("=", ":="))
        if side.axes and not shapes.alike(side, other) and is_shaped:
            raise shapes.mismatch("the left side is {}, and the right side is {}", left, right)
        if side.entry in shapes.spans and other.entry in shapes.spans:
            shapes.suggest(side.entry, shapes.spans[other.entry])
    return shapes.elementwise(
        lambda *sides: sympy.Rel(*sides, COMPARISONS[sign], evaluate=False), [left, right]
    )


def everywhere(relation: Tensor) -> Basic:
    result = relation.entry
    for axis in reversed(relation.axes):
        result = Every(result, axis.limits)
    return result


def indicator(node: Node, scope: Scope) -> Expr:
    def of(condition: Basic) -> Expr:
        if isinstance(condition, sympy.And):
            return sympy.Mul(*map(of, condition.args))
        if isinstance(condition, sympy.Eq | sympy.Ne):
            delta = KroneckerDelta(*condition.args)
            return delta if isinstance(condition, sympy.Eq) else 1 - delta
        return sympy.Piecewise((1, condition), (0, True))

    return of(read(node, scope))


def membership(value: Expr, allowed: Set) -> Basic:
    domain = allowed.domain
    if domain.values:
        return sympy.Or(
            *(sympy.Eq(value, each, evaluate=False) for each in domain.values if each not in allowed.excluded)
        )
    parts = [sympy.Ne(value, each, evaluate=False) for each in allowed.excluded]
    for low, high, strict in (
        (domain.lower, value, domain.lower_open),
        (value, domain.upper, domain.upper_open),
    ):
        if not (low.is_infinite or high.is_infinite):
            parts.append(sympy.Rel(low, high, "<" if strict else "<=", evaluate=False))
    if domain.integer:
        parts.append(sympy.Eq(sympy.floor(value), value, evaluate=False))
    return sympy.And(*parts)


def read_union(node: Node, scope: Scope) -> list[Set]:
    is_union = node.kind == "join" and all(mark.text == "or" for mark in node.parts[1::2])
    return [read_set(part, scope) for part in (node.parts[::2] if is_union else [node])]


def read_set(node: Node, scope: Scope) -> Set:
    if node.kind == "join" and node.parts[-2].text == "minus" and node.parts[-1].text == "setset":
        whole, holes = (
            read_set(joined("join", node.parts[:-2]), scope),
            node.parts[-1].parts[0].operands("list"),
        )
        if whole.axes:
            return _without_origin(whole, holes, scope)
        return whole._replace(excluded=(*whole.excluded, *map(scope.scalar, holes)))
    head = node.items("term")[0]
    if head.word in ("cal M", "M") and (sizes := head.script("_")):
        field = [each.bare.word for each in node.items("term")[1:]]
        if len(head.scripts) > 1 or field not in ([], ["bb R"], ["R"], ["bold R"]):
            raise Unreadable(f"the set {node.spelling} is not known")
        found = [each for part in sizes.operands("list") for each in part.operands("term")]
        return Set(REALS, _axes(found * (3 - len(found)), scope))
    scripts = {each: each.parts[0].word.startswith(("mark", r"\star")) for each in node.scripts if each.parts}
    marks = "".join(each.parts[0].spelling for each in node.scripts if scripts.get(each))
    sizes = next((each.parts[0] for each in scripts if not scripts[each] and each.spelling != "_0"), None)
    if node.word in ("bb S", "cal S", "S") and sizes:
        return Set(
            REALS, _axes([sizes] * 2, scope), structure={"": "symmetric", "+": "succeq"}.get(marks, "succ")
        )
    is_read = all(each.parts for each in node.scripts) and not (marks and node.base.kind == "brackets")
    if not is_read or (
        sizes and (sizes is node.script("_") or (sizes.text == "c" and node.base.kind == "brackets"))
    ):
        raise Unreadable(f"the set {node.spelling} is not known")
    axes = _axes(_factors(sizes), scope) if sizes else ()
    if node.word in _NUMBER_SETS:
        allowed = _signed(_NUMBER_SETS[node.word], marks)
        # Authors differ on whether 0 is positive, negative or natural.
        is_vague = marks in ("", "+", "-") and all(each.spelling != "_0" for each in node.scripts)
        if is_vague and 0 in (allowed.domain.lower, allowed.domain.upper):
            way = f"0 is not in the set {node.spelling}: mark it with a star"
            if scope.choose.excuse("without 0", way):
                allowed = _signed(_NUMBER_SETS[node.word], marks + "*")
        return allowed._replace(axes=axes)
    if node.base.kind == "brackets":
        return Set(_enclosed(node.base, scope), axes)
    raise Unreadable(f"the set {node.spelling} is not known")


def _without_origin(whole: Set, holes: list[Node], scope: Scope) -> Set:
    """A vector that is not 0 may still have entries that are."""
    if any(scope.value(hole).entry != 0 for hole in holes):
        raise Unreadable("only the origin can be taken out of a set of vectors")
    scope.caveats.is_provable = False  # only the vectors without any such entry are tried
    return whole._replace(excluded=(S.Zero,))


def _factors(size: Node) -> list[Node]:
    """The sizes on either side of the × of n × (d + 1)."""
    parts = size.items("term")
    cross = next((place for place, part in enumerate(parts) if part.text == "*"), None)
    return [size] if cross is None else [joined("term", parts[:cross]), joined("term", parts[cross + 1 :])]


def _axes(sizes: list[Node], scope: Scope) -> tuple[Span, ...]:
    if not 0 < len(sizes) <= 2:
        raise Unreadable("an array has at most two sizes")
    values = [scope.whole(size, "size") for size in sizes]
    values = values[:1] if values[1:] == [1] else values
    return tuple(span_of_size(value, scope) for value in values)


def _signed(domain: Domain, marks: str) -> Set:
    if bound := re.fullmatch(r"([<>]=?|!=)(-?\d+)", marks):
        sign, end = bound[1], int(bound[2])
        if sign == "!=":
            return Set(domain, excluded=(S(end),))
        if domain.integer and sign in ("<", ">"):
            sign, end = sign + "=", end + (1 if sign == ">" else -1)
        return Set(domain.narrowed(sign, S(end)) or domain)
    if re.search(r"[1-9<!]", marks):
        raise Unreadable(f"the marks {marks} of a set are not known together")
    strict = any(mark in marks for mark in ("*", "star", "++", ">")) or (domain.integer and "+" in marks)
    if "-" in marks:
        return _signed(replace(domain, lower=-oo), "<0" if strict else "<=0")
    if any(mark in marks for mark in ("+", ">", "ge")) or domain.lower == 0:
        return Set(
            replace(domain, lower=S(int(strict and domain.integer)), lower_open=strict and not domain.integer)
        )
    return Set(domain, excluded=(S.Zero,) if strict else ())


def _enclosed(node: Node, scope: Scope) -> Domain:
    items = node.parts[0].operands("list")
    if any(part.kind == "mark" and part.text not in (",", ";") for part in node.parts[0].items("list")):
        raise Unreadable(f"the set {node.spelling} is not known")
    if node.text == "setset":
        return _enumerated(items, scope)
    if len(items) == 1 and node.text in ("[[", "integersintegers") and letters(items[0]):
        return integers(1, scope.whole(items[0], "size"))
    if len(items) != 2 or not (node.text == "integersintegers" or set(node.text) <= set("([]")):
        raise Unreadable(f"the set {node.spelling} is not known")
    if node.text == "integersintegers":
        return integers(scope.whole(items[0], "count"), scope.whole(items[1], "size"))
    lower, upper = map(scope.scalar, items)
    return Domain(lower, upper, node.text[0] != "[" and lower != -oo, node.text[-1] != "[" and upper != oo)


def _enumerated(items: list[Node], scope: Scope) -> Domain:
    dots = next((place for place, item in enumerate(items) if item.is_dots), None)
    if dots is None:
        twofold = (item.items("sum")[-1] for item in items if item.items("sum")[0].text == "+-")
        values = [side * scope.scalar(each) for each in twofold for side in (1, -1)]
        values += [scope.scalar(item) for item in items if item.items("sum")[0].text != "+-"]
        if not all(value.is_number for value in values):
            raise Unreadable("a listed set must hold numbers")
        return as_domain(set(values))
    first = [scope.whole(item, "count") for item in items[:dots]]
    last = [scope.scalar(item) for item in items[dots + 1 :] if not item.is_dots]
    if not first or any(after - before != 1 for run in (first, last) for before, after in pairwise(run)):
        raise Unreadable("the pattern of the dots is not clear")
    return integers(first[0], oo if items[-1].is_dots else scope.whole(items[-1], "size"))


def span_of_size(size: Expr, scope: Scope) -> Span:
    """A vector of d + 1 entries counts from 0, unless the author counts it from 1."""
    stops_short = any(node.spelling == str(size - 1).replace(" ", "") for node in scope.survey.upper_limits)
    if stops_short and scope.survey.from_zero and scope.choose("from 0", "", "entries are counted from 0"):
        return S.Zero, size - 1
    counts_from_one = any(node.spelling.endswith("+1") for node in scope.survey.upper_limits)
    is_padded = size.is_Add and size.as_coeff_Add()[0] == 1 and not counts_from_one
    return (S.Zero, size - 1) if is_padded else (S.One, size)


def domain_of(variable: Node, scope: Scope) -> Domain:
    return scope.granted.domains.get(scope.symbol(variable), REALS)


def narrowed(domain: Domain, variable: Node, below: Node, scope: Scope) -> Domain:
    """An interval, with the ends that are written under an operator."""
    said = [each for side in below.operands("condition") for each in facts.statements(side)]
    for word, statement in said:
        if word not in ("", ",", ":", ";", "and") or not (statement.kind == "relation" or stem(statement)):
            raise Unreadable(f"the condition {below.spelling} cannot be read")
        for left, mark, right in facts.links(statement) if statement.kind == "relation" else ():
            if mark == "in" and left == variable and not (allowed := read_set(right, scope)).excluded:
                domain = allowed.domain
            elif mark in ("<", "<=", ">", ">=") and variable in (left, right):
                end = "lower" if (left == variable) == (mark[0] == ">") else "upper"
                value = scope.scalar(right if left == variable else left)
                narrower = value.is_number and domain.narrowed("<>"[end == "lower"] + mark[1:], value)
                domain = narrower or replace(domain, **{end: value, f"{end}_open": len(mark) == 1})
            else:
                raise Unreadable(f"the condition {below.spelling} cannot be read")
    return domain
