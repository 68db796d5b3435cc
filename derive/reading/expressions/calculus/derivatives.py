"""Derivatives, in their usual spellings."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import takewhile

import sympy
from sympy import Expr, Indexed, KroneckerDelta, S, Symbol
from sympy.core.function import AppliedUndef

from derive.algebra.operators import At, Slope
from derive.reading.errors import Unreadable
from derive.reading.expressions import functions
from derive.reading.expressions.arithmetic import elementary, products
from derive.reading.expressions.arithmetic.scripts import scripted
from derive.reading.expressions.arithmetic.slopes import differentiate, repeatedly
from derive.reading.expressions.functions import is_set_off
from derive.reading.symbols import facts
from derive.reading.symbols.names import Name, letters, stem
from derive.reading.symbols.operators import (
    Written,
    as_derivative,
    is_prefix,
)
from derive.reading.symbols.scope import Scope
from derive.reading.symbols.tensors import Factor, Tensor
from derive.reading.syntax import Node, Parts, first_place, joined

_LOSSES = ("ell", "L", "J", "cal L")
_PRIME = Node("mark", "'")
_VALUED = "a number in brackets after a derivative may be where it is taken: define a function"


def read(parts: Parts, scope: Scope) -> Factor | None:
    head, rest = parts[0], parts[1:]
    is_valued = rest and rest[0].text == "((" and rest[0].parts[0].kind == "number"
    if head.base.text in ("((", "[[") and head.scripts[:1] == (_PRIME,) and (found := _primed(head, scope)):
        return found, rest
    if head.word == "y" and head.scripts[:1] == (_PRIME,) and not scope.knows(scope.reference(head).name):
        curve = scope.stated.definitions.get((Name("y"), 0))
        if curve and not curve.head.rest and not head.script("_"):
            scope.choose.used.add(curve.body)
            scope.caveats.doubts += [_VALUED] if is_valued else []
            if found := _primed(
                joined("piece", [Node("brackets", "((", (curve.body,)), *head.scripts]), scope
            ):
                return found, rest
    if written := as_derivative(head):
        value, left = _derivative(written, head, rest, scope)
        scope.caveats.doubts += [_VALUED] if is_valued and len(left) == len(rest) else []
        return value, left
    return None


def _derivative(written: Written, head: Node, rest: Parts, scope: Scope) -> Factor:
    after: list[Node] = list(head.scripts) if head.base.kind == "fraction" else []
    is_placed = not written.variables
    if written.operand is not None:
        operand: Parts = written.operand.items("term")
        has_bracket = rest and rest[0].base.text == "((" and len(operand) == 1
        may_be_called = has_bracket and functions.is_function(operand[0], scope)
        if may_be_called and functions.is_argument(rest[0], scope):
            is_placed = True
            operand, after, rest = [*operand, rest[0].base], [*rest[0].scripts], rest[1:]
    else:
        operand, rest = _operand(written, head, rest, scope)
        last = operand[-1]
        if head.word == r"\nabla" and last.scripts and last.scripts[-1].spelling in ("^T", r"^\top"):
            operand, after = [*operand[:-1], joined("piece", last.parts[:-1])], [last.scripts[-1]]
    if stated := _stated_slope(operand, written, scope):
        body, remaining = stated
        return scripted(differentiate(lambda: scope.value(body), remaining, scope), after, scope), rest
    variables = written.variables or functions.variables_of(operand, scope) * written.order
    for variable in dict.fromkeys(variables):
        is_total = Node("name", "d") in head.walk()
        check_untied(variable, joined("term", operand), scope, is_partial=not is_total, is_total=is_total)
    operand, place = functions.at_parameters(operand, variables, is_placed, scope)
    scope.has_free_layout |= head.base.kind == "fraction"
    with scope.bound(place):
        function = partial(_differentiable, operand, variables, scope)
        if written.times:
            result = repeatedly(function, variables[0], scope.whole(written.times, "count"), scope)
        else:
            result = differentiate(function, variables, scope)
    if len(result.axes) == 2:
        # Of a function of data one wants the Hessian, and its trace is the usual slip: xᵀx for xxᵀ.
        data = scope.mentions(joined("term", operand)).difference(*map(letters, variables))
        is_loss = any(map(scope.survey.rank_of_letter, data))
        result = _laid_out(result, head, variables, is_loss, scope)
    if written.side:
        result = result.map(lambda entry: _one_sided(entry, written.side))
    return scripted(result, after, scope), rest


def _laid_out(matrix: Tensor, head: Node, variables: Sequence[Node], is_loss: bool, scope: Scope) -> Tensor:
    """What else authors mean by a derivative that has two indices."""
    if head.word == r"\nabla" and head.script("^") and len(set(variables)) == 1:
        is_trace = not is_loss and scope.choose.excuse("laplacian", "∇² is the Laplacian")
        return elementary.trace(matrix, scope) if is_trace else matrix
    if len(variables) > 1 or head.word == r"\nabla" or scope.survey.rank(stem(variables[0]) or Name("")) != 2:
        return matrix
    way = scope.choose.convention(
        "matrix layout",
        "",
        "it holds only if a derivative by a matrix has the shape of its transpose",
        "it holds only if the entries of a symmetric matrix move in pairs",
    )
    if way < 2:
        return matrix.transposed if way else matrix
    same = KroneckerDelta(*(axis.symbol for axis in scope.shapes.square(matrix, "symmetry")))
    return scope.shapes.elementwise(lambda own, other: own + other * (1 - same), [matrix, matrix.transposed])


def check_untied(
    variable: Node, body: Node, scope: Scope, is_partial: bool = False, is_total: bool = False
) -> None:
    """After τ = 1/σ² or p + q = 1, one letter cannot move while the other stays.

    A partial derivative may leave a constraint aside, as with Lagrange's multipliers, but not a definition.
    A total derivative holds no letter of its variable's definition still.
    """
    survey, name = scope.survey, stem(variable)
    if name is None or survey.rank(name) or scope.reference(variable).indices or (name, 0) in scope.bindings:
        return

    def named(node: Node) -> set[Name]:
        own = (each for each in facts.pieces(node) if stem(each) in survey.variables)
        return {scope.reference(each).name for each in own if not is_prefix(each)}

    name = scope.reference(variable).name
    ties = [right for left, right in survey.facts.definitions if left.base == variable.base == left]
    relations = (each for each in survey.facts.constraints if each.kind == "relation")
    ties += [each for each in relations if each.parts[1].text == "=" and name in named(each)]
    through = scope.mentions(body, name.letter.lower()) - {name.letter.lower()}
    for tie in ties:
        others = named(tie) - {name, Name("e"), Name("pi")}
        held = [each for each in others if each in named(body) or each.letter.lower() in through]
        if held and tie.kind != "relation" and not _is_written(name, body, scope):
            scope.choose.disallow(("tied", name), f"what defines {name} stays as it moves")
        if held and len(held) == len(others) and tie.kind != "relation":
            scope.caveats.minor_doubt(f"{name} cannot move while all that defines it stays")
        other = min((each for each in held if not survey.rank(each)), key=str, default=None)
        is_only = len(others) == 1  # of several, any but one may be a constant
        is_only |= is_total and tie.kind != "relation"
        if other and (is_only or not is_partial):
            scope.caveats.minor_doubt(f"a given ties {other} to {name}: write one in terms of the other")
        if other and is_only and not (is_partial and tie.kind == "relation"):
            scope.choose.disallow(("tied", name), f"{other} stays as {name} moves, but a given ties them")


def _is_written(name: Name, body: Node, scope: Scope) -> bool:
    return any(scope.reference(each).name == name for each in scope.survey.facts.pieces_under(body))


def _primed(piece: Node, scope: Scope) -> Tensor | None:
    """(x² eˣ)′ is a derivative, if only one letter in it can be the variable."""
    names = [each.base for each in facts.pieces(piece.base) if not each.script("_")]
    variables = {each for each in names if each.word in functions.USUAL_VARIABLES}
    if len(variables) != 1 or any(scope.survey.rank(stem(each) or Name("")) for each in names):
        return None
    order = len(list(takewhile(_PRIME.__eq__, piece.scripts)))
    (variable,) = variables
    if letters(piece.base) & set("fghuvwy") - {variable.word}:
        scope.caveats.minor_doubt(
            f"nothing says which letters of {piece.base.spelling} depend on {variable.word}"
        )
    result = differentiate(partial(scope.value, piece.base), [variable] * order, scope)
    return scripted(result, piece.scripts[order:], scope)


def _stated_slope(operand: Parts, written: Written, scope: Scope) -> tuple[Node, Sequence[Node]] | None:
    """A given derivative of the same function, however it was spelt, and the variables that are left."""
    for phrase, body in scope.survey.facts.phrases:
        first, *others = phrase.items("term")
        known = as_derivative(first)
        own = known and (known.operand.items("term") if known.operand else others)
        if known and own and len(known.variables) == 1 and known.variables[0] in written.variables:
            is_same = list(own) == list(operand) or (
                own[0] == operand[0] and {len(own), len(operand)} == {1, 2}
            )
            remaining = list(written.variables)
            remaining.remove(known.variables[0])
            if is_same and not written.side and not written.times:
                scope.choose.used.add(body)
                return body, remaining
    return None


def _one_sided(slope: Expr, side: int) -> Expr:
    if isinstance(slope, At):
        return At(_one_sided(slope.function, side), *slope.limits)
    return Slope(slope.expr, slope.variables[0], S(side)) if isinstance(slope, sympy.Derivative) else slope


def _operand(written: Written, head: Node, rest: Parts, scope: Scope) -> tuple[Parts, Parts]:
    if not rest:
        raise Unreadable("a derivative has nothing to act on")
    if head.word == r"\nabla" and rest[0].kind == "mark" and rest[0].text in (".", "*"):
        raise Unreadable("a divergence or a curl is not known: write its partial derivatives")
    end = first_place(
        at and as_derivative(part) and not as_derivative(rest[at - 1]) for at, part in enumerate(rest)
    )
    end -= rest[end - 1].kind == "mark"
    first = len(rest) - len(products.factor(rest, scope)[1]) if end > 1 else 1
    moving = {letter.lower() for each in written.variables for letter in letters(each)}
    # The operand may stop short in a term of the product rule, but hardly in the question itself.
    sides = scope.survey.claim.parts[::2]
    is_rule = sides[0].items("term") != (head, *rest) and all(map(_has_derivative, sides))
    is_clear = not any(moving & scope.mentions(each) for each in rest[first:end]) or (
        is_set_off(rest, first, scope) and is_rule
    )
    way = "the derivative acts on the first factor after it"
    alone = head.word == r"\nabla" and (
        not head.script("_") or (functions.is_function(rest[0], scope) and (is_clear or is_rule))
    )
    if first < end and (alone or scope.choose.excuse(("operand", head.start), way, passes=is_clear)):
        end = first
    return rest[:end], rest[end:]


def _has_derivative(node: Node) -> bool:
    return any(each == _PRIME or each.word == r"\nabla" or as_derivative(each) for each in node.walk())


def _differentiable(operand: Parts, variables: Sequence[Node], scope: Scope) -> Tensor:
    """A letter with no definition may depend on the variable in a way that nobody has said."""
    value, node = products.product(operand, scope), joined("term", operand)
    bases = (variable.base if stem(variable) else variable for variable in variables)
    moving = {letter.lower() for each in bases for letter in letters(each)}
    is_name = len(operand) == 1 and stem(node) is not None
    is_free = (
        is_name
        and isinstance(value.entry, Symbol | Indexed)
        and not moving & {each.lower() for each in letters(node.base)}
        and not any(map(scope.table.is_bound, getattr(value.entry, "indices", ())))
    )
    if moving & scope.mentions(node) and not is_free:
        return value
    missing = f"{node.spelling} has no definition in terms of {variables[0].spelling}"
    if is_name and node.word in _LOSSES and not value.axes and value.entry.free_symbols:
        # A loss is a number, so its gradient has a shape, though no value.
        places = [
            elementary.as_number(scope.value(each.base if each.script("^") else each), scope)
            for each in dict.fromkeys(variables)
        ]
        function = scope.table.function(f"{node.base.spelling}()", len(places) + 1)
        scope.caveats.undefined[function] = missing
        return Tensor(function(*places, value.entry))
    if value.entry.free_symbols and (is_name or isinstance(value.entry, AppliedUndef)):
        raise Unreadable(missing)
    scope.caveats.doubt(f"nothing says how {node.spelling} depends on {variables[0].spelling}")
    return value
