"""What brackets enclose: a group, an absolute value, a norm, an indicator, a vector, a matrix or cases."""

from __future__ import annotations

import re
from collections.abc import Sequence

import sympy
from sympy import Expr, KroneckerDelta, S

from derive.algebra.binding import substitute
from derive.algebra.operators import Approach, Maximum
from derive.reading.errors import ShapeMismatch, Unreadable
from derive.reading.expressions import conditions
from derive.reading.expressions.arithmetic import dots, elementary, products
from derive.reading.expressions.arithmetic.scripts import scripted
from derive.reading.expressions.conditions import span_of_size
from derive.reading.symbols.names import Slot, letters
from derive.reading.symbols.operators import (
    split_at_differential,
)
from derive.reading.symbols.scope import Binding, Scope
from derive.reading.symbols.tensors import Axis, Tensor
from derive.reading.syntax import Node, Parts, joined
from derive.reading.syntax import vocabulary as known

_GROUPS = ("((", "[[", "setset", "{")
_TRANSPOSES = ("^T", r"^\top", "'")


def read(node: Node, scope: Scope) -> Tensor:
    shape, (content,), scripts = node.base.text, node.base.parts, list(node.scripts)
    if shape == "||||":
        kind = node.script("_")
        return scripted(
            _norm(scope.value(content), kind, scope), [each for each in scripts if each.text != "_"], scope
        )
    above = node.script("^") if shape in ("[[", ".|") and node.script("_") else None
    has_ends = above and not above.spelling.endswith(("T", "top", "-1"))
    if has_ends and any(each.word == r"\int" for each in scope.survey.nodes):
        return between(content, node, scope)
    if shape == ".|":
        return evaluated([Node("brackets", "{", (content,))], node, scope)
    if shape in _GROUPS and content.kind in ("relation", "join"):
        value = Tensor(conditions.indicator(content, scope))
    elif any(part.kind == "mark" and part.text not in (",", ";") for part in content.items("list")):
        raise Unreadable(f"{content.spelling} is not a quantity")
    elif shape == "||" and content.text == "setset":
        raise Unreadable("the size of a set is not known")
    elif (
        shape == "(("
        and (decimal := _as_decimal(content))
        and scope.choose.excuse("decimal", f"{content.spelling} is a decimal: write {{,}}")
    ):
        value = scope.value(decimal)
    elif shape in _GROUPS:
        is_idle = shape in ("[[", "setset") and content.kind in ("name", "number") and not scripts
        if is_idle and all(bracket.base is not node for _, bracket in scope.survey.calls):
            scope.caveats.minor_doubt(
                f"the brackets around {content.spelling} may take its whole or fractional part"
            )
        if content.kind == "list" and (
            len({part.text for part in content.parts if part.kind == "mark"}) > 1
            or all(each.bare.kind == "list" or each.text == "[[" for each in content.operands("list"))
        ):
            raise Unreadable("a matrix is read only from an environment such as pmatrix")
        value = vector(content.operands("list"), scope) if content.kind == "list" else scope.value(content)
        is_transposed = any(each.spelling in _TRANSPOSES for each in scripts)
        if is_transposed and not value.axes and not letters(content):
            scope.caveats.doubt("the entries of a vector need commas between them")
        if content.kind == "list" and (
            is_transposed or scope.choose("lists", "", "a list in brackets is a row")
        ):
            value = value.transposed  # (a, b) is usually a column, and so is (a, b)ᵀ
        if scripts and scripts[0].spelling in ("_+", "^+"):
            value, scripts = value.map(elementary.FUNCTIONS["relu"]), scripts[1:]
    elif shape == "||":
        value = _magnitude(scope.value(content), scope)
    elif (
        shape == "angleangle"
        and len(pair := content.operands("list") if content.kind == "list" else content.operands("condition"))
        == 2
    ):
        value = Tensor(
            scope.shapes.summed(scope.shapes.elementwise(sympy.Mul, [scope.value(each) for each in pair]))
        )
    elif shape in ("floorfloor", "ceilingceiling"):
        value = scope.value(content).map(sympy.floor if shape == "floorfloor" else sympy.ceiling)
    else:
        raise Unreadable(f"the brackets around {content.spelling} do not match, or have no meaning here")
    return scripted(value, scripts, scope)


def _as_decimal(content: Node) -> Node | None:
    """The number that the pair 0,5 may be."""
    if not re.fullmatch(r"-?\d+,\d+", content.spelling) or content.kind != "list":
        return None
    first, _, part = content.parts
    *sign, whole = first.items("sum")
    number = Node("number", f"{whole.text}.{part.text}")
    return joined("sum", [*sign, number]) if whole.end + 1 == part.start else None


def _magnitude(value: Tensor, scope: Scope) -> Tensor:
    if len(value.axes) == 2:
        return elementary.determinant(value, scope)
    if value.axes and not scope.choose("bars", "bars around a vector are its norm", "bars act on each entry"):
        return _norm(value, None, scope)
    return value.map(elementary.absolute)


def _norm(value: Tensor, kind: Node | None, scope: Scope) -> Tensor:
    shapes = scope.shapes
    if len(value.axes) == 2 and (kind is None or kind.spelling not in ("F", "Fro", "fro")):
        how = "that of Frobenius" if kind is None or kind.spelling == "2" else "taken over its entries"
        scope.caveats.note(f"the norm of a matrix is {how}")
        scope.caveats.minor_doubt("a matrix has several norms, and this one was read entry by entry")
    if kind is None or kind.spelling in ("2", "F", "Fro", "fro"):
        return Tensor(sympy.sqrt(shapes.summed(value.map(lambda entry: entry**2))))
    sizes = shapes.fresh(value).map(elementary.absolute)
    if kind.spelling == r"\infty" and len(sizes.axes) == 1:
        return Tensor(Maximum(sizes.entry, sizes.axes[0].limits))
    order = scope.value(kind)
    if order.axes:
        return shapes.multiply(shapes.multiply(value.transposed, order), value).map(sympy.sqrt)
    if order.entry in (0, S.Infinity):
        raise Unreadable(f"the norm {kind.spelling} is not known here")
    return Tensor(
        shapes.summed(sizes.map(lambda size: elementary.power(size, order.entry))) ** (1 / order.entry)
    )


def vector(items: Sequence[Node], scope: Scope) -> Tensor:
    """A column of numbers, of runs written with dots, and of other columns."""
    shown = {item for item in items if not item.is_dots}
    if len(shown) == 1 and any(item.is_dots for item in items):  # (1, …, 1)
        return Tensor(scope.scalar(shown.pop()), scope.shapes.axis())
    blocks = []
    for item in dots.listed(items, scope):
        blocks.append(dots.run(item, scope) if item.kind == "series" else scope.value(item))
    if len(blocks) == 1:
        return blocks[0]
    if any(len(block.axes) == 2 for block in blocks):
        raise Unreadable("a matrix in blocks is not known")
    spans = [scope.shapes.root(block.axes[0].span) if block.axes else (S.One, S.One) for block in blocks]
    unknown = [span for span in spans if scope.shapes.is_unknown(span)]
    axis = scope.shapes.axis()
    if len(unknown) == 1:  # its length is what the others leave
        taken = sum(last - first + 1 for first, last in spans if (first, last) != unknown[0])
        left = axis.span[1] - axis.span[0] + 1 - taken
        scope.shapes.unify(unknown[0], (S.One, left))
        spans = list(map(scope.shapes.root, spans))
    size = sympy.Add(*(last - first + 1 for first, last in spans))
    if len(unknown) != 1:
        scope.shapes.unify(axis.span, span_of_size(size, scope))
        axis = axis._replace(span=scope.shapes.root(axis.span))
    cases, places, start = [], [], axis.span[0]
    for block, (first, last) in zip(blocks, spans, strict=True):
        cases.append((block.at(axis.symbol - start + first), axis.symbol <= start + last - first))
        places.append(S.Zero if block.axes else KroneckerDelta(axis.symbol, start))
        start += last - first + 1
    if places.count(0) < 2:  # deltas are easier to prove with than cases
        weights = [
            1 - sum(places) if block.axes else place for block, place in zip(blocks, places, strict=True)
        ]
        return Tensor(sum(weight * entry for weight, (entry, _) in zip(weights, cases, strict=True)), axis)
    return Tensor(sympy.Piecewise(*cases[:-1], (cases[-1][0], True)), axis)


def _listed(entries: Sequence[Expr], axis: Axis) -> Expr:
    return sympy.Add(*(KroneckerDelta(axis.symbol, place) * each for place, each in enumerate(entries, 1)))


def table(node: Node, scope: Scope) -> Tensor:
    if node.text in known.CASES:
        return _cases(node, scope)
    rows = [row.parts for row in node.parts]
    if not rows or len({len(row) for row in rows}) > 1:
        raise Unreadable("the rows of a matrix differ in length")
    if len(rows[0]) == 1:
        return vector([row[0] for row in rows], scope)
    if len(rows) == 1:
        return vector(rows[0], scope).transposed
    down, across = (scope.shapes.axis((S.One, S(count))) for count in (len(rows), len(rows[0])))
    matrix = Tensor(
        _listed([_listed([scope.scalar(cell) for cell in row], across) for row in rows], down), down, across
    )
    return elementary.determinant(matrix, scope) if node.text == "vmatrix" else matrix


def _cases(node: Node, scope: Scope) -> Tensor:
    values, tests = [], []
    for row in node.parts:
        first, *others = [part for cell in row.parts for part in cell.items("list")]
        said = [part for part in others if part.text not in (",", ":", ";", "if", "for")]
        if not said or [part.text for part in said] == ["else"]:
            if row is not node.parts[-1]:
                raise Unreadable("a case has no condition")
            tests.append(sympy.true)
        else:
            tests.append(conditions.read(Node("list", "", tuple(others)), scope))
        with scope.granted.only_where(tests[-1], unless=tests[:-1]):
            values.append(scope.value(first))
    if not values:
        raise Unreadable("there is no case")
    if len({len(value.axes) for value in values if value.entry != 0}) > 1:
        raise ShapeMismatch("the cases differ in shape")
    if tests[-1] is not sympy.true:  # SymPy cannot nest cases that may leave a point out
        values, tests = [*values, Tensor(S.NaN)], [*tests, sympy.true]
    return scope.shapes.elementwise(
        lambda *entries: sympy.Piecewise(*zip(entries, tests, strict=True)), values, "choose between"
    )


def evaluated(parts: Parts, bar: Node, scope: Scope) -> Tensor:
    place = bar.script("_")
    if place and bar.script("^"):
        return between(joined("term", parts), bar, scope)
    if place is None or any(
        [mark.text for mark in each.items("relation")[1::2]] != ["="] for each in place.operands("list")
    ):
        raise Unreadable("under a bar, write where the expression is evaluated, as in x = 0")
    bindings: dict[Slot, Binding] = {}
    for each in place.operands("list"):
        bindings |= scope.binding(each.parts[0], scope.value(each.parts[2]))
    with scope.bound(bindings):
        return products.product(parts, scope)


def between(function: Node, ends: Node, scope: Scope) -> Tensor:
    """[F]ₐᵇ, in the variable that is written at an end or that the claim integrates over."""
    first, last = ends.script("_") or ends, ends.script("^") or ends
    placed = ((node, place, part) for node in scope.survey.nodes for place, part in enumerate(node.parts))
    integrands = (node.parts[place + 1 :] for node, place, part in placed if part.word == r"\int")
    options = {tail[1] for parts in integrands if (tail := split_at_differential(parts)[1])}
    options = {each for each in options if each.word in letters(function)}
    options = {first.parts[0]} if first.kind == "relation" else options
    if len(options) != 1:
        raise Unreadable(
            f"nothing says in which variable {function.spelling} is evaluated: write it at the lower end"
        )
    symbol = scope.shapes.symbol("x", integer=False)
    with scope.valued(options.pop(), symbol):
        value = scope.scalar(function)
    lower, upper = (scope.scalar(each.items("relation")[-1]) for each in (first, last))
    at = [
        Approach(value, (symbol, sympy.sign(end), end))
        if end.is_infinite
        else substitute(value, {symbol: end})
        for end in (lower, upper)
    ]
    return Tensor(at[1] - at[0])
