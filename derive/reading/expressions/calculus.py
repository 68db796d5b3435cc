"""Derivatives, integrals, limits and extremes, in their usual spellings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations, takewhile

import sympy
from sympy import Expr, Indexed, KroneckerDelta, S, Symbol
from sympy.core.function import AppliedUndef

from derive.algebra.binding import substitute
from derive.algebra.domains import POSITIVE, REALS, UNIT, Domain
from derive.algebra.givens import head as head_of
from derive.algebra.operators import Approach, At, Least, Maximum, Repeated, Slope, derivative, equation
from derive.reading.errors import Unreadable
from derive.reading.expressions import calls, conditions, elementary, products, series
from derive.reading.expressions.chance import probability
from derive.reading.symbols import facts
from derive.reading.symbols.names import Name, Reference, Slot, letters, stem
from derive.reading.symbols.scope import Binding, Scope
from derive.reading.symbols.survey import bound_by
from derive.reading.symbols.tensors import Axis, Tensor
from derive.reading.syntax import Node, joined

Parts = Sequence[Node]
SEARCHES = ("lim", "max", "min", "sup", "inf", "argmax", "argmin")
_LOSSES = ("ell", "L", "J", "cal L")
_DIFFERENTIALS = ("d", r"\partial")
_APPROACHES = {"to": "", "falls to": "+", "rises to": "-"}
_CONSTANTS = ("C", "c", "K", "k")
_PRIME = Node("mark", "'")
_VALUED = "a number in brackets after a derivative may be where it is taken: define a function"
_LOW_ORDERS = ("1", "2", "3", "4")


@dataclass(frozen=True)
class Written:
    """A derivative as it is written."""

    variables: tuple[Node, ...]
    operand: Node | None = None  # if it stands in the numerator
    order: int = 1  # of a nabla that names no variable
    side: int = 0  # 1 for a derivative from the right, and −1 from the left
    times: Node | None = None  # an order that is too high to write out, or is a letter


def read(parts: Parts, scope: Scope) -> tuple[Tensor, Parts] | None:
    head, rest = parts[0], parts[1:]
    if bar := next((place for place, part in enumerate(parts) if part.word == r"\at"), 0):
        return evaluated(parts[:bar], parts[bar], scope), parts[bar + 1 :]
    if head.word in (r"\int", *SEARCHES) and head.script("_"):
        allowed = ("_", "^") if head.word in (r"\int", "max", "min") else ("_",)
        if any(each.text not in allowed for each in head.scripts):
            raise Unreadable(f"the scripts of {head.spelling} have no meaning there")
    if head.word == r"\int":
        return _integral(head, rest, scope)
    if head.word in SEARCHES and head.script("_"):
        return (_limit if head.word == "lim" else _extreme)(head, rest, scope), []
    is_valued = rest and rest[0].text == "((" and rest[0].parts[0].kind == "number"
    if head.base.text in ("((", "[[") and head.scripts[:1] == (_PRIME,) and (found := _primed(head, scope)):
        return found, rest
    if head.word == "y" and head.scripts[:1] == (_PRIME,) and not scope.knows(scope.reference(head).name):
        curve = scope.definitions.get((Name("y"), 0))
        if curve and not curve.head.rest and not head.script("_"):
            scope.choose.used.add(curve.body)
            scope.doubts += [_VALUED] if is_valued else []
            if found := _primed(
                joined("piece", [Node("brackets", "((", (curve.body,)), *head.scripts]), scope
            ):
                return found, rest
    if written := as_derivative(head):
        value, left = _derivative(written, head, rest, scope)
        scope.doubts += [_VALUED] if is_valued and len(left) == len(rest) else []
        return value, left
    return None


# Derivatives


def as_derivative(piece: Node) -> Written | None:
    if piece.word in (r"\nabla", r"\partial"):
        order, below = piece.script("^"), piece.script("_")
        count = int(order.text) if order and order.text in _LOW_ORDERS else 1
        if order and order.spelling in ("+", "-") and below:
            return Written((below,), side=1 if order.spelling == "+" else -1)
        if any(each.text not in ("^", "_") for each in piece.scripts):
            return None
        if order and order.text not in _LOW_ORDERS:
            is_repeated = piece.word == r"\partial" and below and stem(below)
            return Written((below,), times=order) if below and is_repeated else None
        named = [each for part in below.operands("list") for each in part.items("term")] if below else []
        return Written(tuple(named * count if len(named) == 1 else named), order=count)
    if (
        piece.base.kind != "fraction"
        or piece.base.parts[0].items("sum")[0].items("term")[0].word not in _DIFFERENTIALS
    ):
        return None
    above, below = piece.base.parts
    (mark, *operand), parts = above.bare.items("term"), below.items("term")
    if mark.base.kind == "brackets" or (
        mark.word == "d" and (parts[0].word not in _DIFFERENTIALS or len(parts) < 2)
    ):
        return None
    order = mark.script("^")
    variables = [part for part in parts if part.word not in _DIFFERENTIALS and part.kind != "mark"]
    if mark.script("_") or any(part.scripts for part in parts if part.word in _DIFFERENTIALS):
        raise Unreadable(f"the order of the derivative {piece.spelling} is not clear")
    if order and order.text not in _LOW_ORDERS and [each.script("^") for each in variables] == [order]:
        variable = joined("piece", [part for part in variables[0].parts if part.text != "^"])
        return Written((variable,), joined("term", operand) if operand else None, times=order)
    if order is not None and order.text.isdigit() and len(variables) < int(order.text):
        variables = [each for part in variables for each in _repeated(part)]
    if len(variables) != (int(order.text) if order and order.text.isdigit() else 1) or (
        order and order.kind != "number"
    ):
        if len(variables) == 2 and variables[0].word in ("log", "ln") and not order:
            return Written((joined("term", variables),), joined("term", operand) if operand else None)
        raise Unreadable(f"the order of the derivative {piece.spelling} is not clear")
    return Written(tuple(variables), joined("term", operand) if operand else None)


def _repeated(variable: Node) -> list[Node]:
    """The x² of ∂x² as x, x."""
    power = next((each for each in reversed(variable.scripts) if each.text == "^"), None)
    if power is None or power.parts[0].text not in ("2", "3", "4"):
        return [variable]
    return [joined("piece", [part for part in variable.parts if part is not power])] * int(
        power.parts[0].text
    )


def _derivative(written: Written, head: Node, rest: Parts, scope: Scope) -> tuple[Tensor, Parts]:
    after: list[Node] = list(head.scripts) if head.base.kind == "fraction" else []
    is_placed = not written.variables
    if written.operand is not None:
        operand: Parts = written.operand.items("term")
        may_be_called = (
            rest and rest[0].base.text == "((" and len(operand) == 1 and calls.is_function(operand[0], scope)
        )
        if may_be_called and calls.is_argument(rest[0], scope):
            is_placed = True
            operand, after, rest = [*operand, rest[0].base], [*rest[0].scripts], rest[1:]
    else:
        operand, rest = _operand(written, head, rest, scope)
        last = operand[-1]
        if head.word == r"\nabla" and last.scripts and last.scripts[-1].spelling in ("^T", r"^\top"):
            operand, after = [*operand[:-1], joined("piece", last.parts[:-1])], [last.scripts[-1]]
    if stated := _stated_slope(operand, written, scope):
        body, remaining = stated
        return products.scripted(
            differentiate(lambda: scope.value(body), remaining, scope), after, scope
        ), rest
    variables = written.variables or calls.variables_of(operand, scope) * written.order
    for variable in dict.fromkeys(variables):
        is_total = Node("name", "d") in head.walk()
        check_untied(variable, joined("term", operand), scope, is_partial=not is_total, is_total=is_total)
    operand, place = calls.at_parameters(operand, variables, is_placed, scope)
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
    return products.scripted(result, after, scope), rest


def _laid_out(matrix: Tensor, head: Node, variables: Sequence[Node], is_loss: bool, scope: Scope) -> Tensor:
    """What else authors mean by a derivative that has two indices."""
    if head.word == r"\nabla" and head.script("^") and len(set(variables)) == 1:
        is_trace = not is_loss and scope.choose.excuse("laplacian", "∇² is the Laplacian", scope.is_prose)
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
        return {scope.reference(each).name for each in own if not calls.is_prefix(each)}

    name = scope.reference(variable).name
    ties = [right for left, right in survey.facts.definitions if left.base == variable.base == left]
    ties += [
        each
        for each in survey.facts.constraints
        if each.kind == "relation" and each.parts[1].text == "=" and name in named(each)
    ]
    through = scope.mentions(body, name.letter.lower()) - {name.letter.lower()}
    for tie in ties:
        others = named(tie) - {name, Name("e"), Name("pi")}
        held = [each for each in others if each in named(body) or each.letter.lower() in through]
        if held and tie.kind != "relation" and not scope.is_prose and not _is_written(name, body, scope):
            scope.choose.disallow(("tied", name), f"what defines {name} stays as it moves")
        if held and len(held) == len(others) and tie.kind != "relation":
            scope.minor_doubts.append(f"{name} cannot move while all that defines it stays")
        other = min((each for each in held if not survey.rank(each)), key=str, default=None)
        is_only = len(others) == 1  # of several, any but one may be a constant
        is_only |= is_total and tie.kind != "relation"
        if other and (is_only or not is_partial):
            scope.minor_doubts.append(f"a given ties {other} to {name}: write one in terms of the other")
        if other and is_only and not scope.is_prose and not (is_partial and tie.kind == "relation"):
            scope.choose.disallow(("tied", name), f"{other} stays as {name} moves, but a given ties them")


def _is_written(name: Name, body: Node, scope: Scope) -> bool:
    nodes = (body, *scope.survey.facts.bodies_under(body))
    return any(scope.reference(each).name == name for node in nodes for each in facts.pieces(node))


def _primed(piece: Node, scope: Scope) -> Tensor | None:
    """(x² eˣ)′ is a derivative, if only one letter in it can be the variable."""
    names = [each.base for each in facts.pieces(piece.base) if not each.script("_")]
    variables = {each for each in names if each.word in calls.USUAL_VARIABLES}
    if len(variables) != 1 or any(scope.survey.rank(stem(each) or Name("")) for each in names):
        return None
    order = len(list(takewhile(_PRIME.__eq__, piece.scripts)))
    (variable,) = variables
    if letters(piece.base) & set("fghuvwy") - {variable.word}:
        scope.minor_doubts.append(
            f"nothing says which letters of {piece.base.spelling} depend on {variable.word}"
        )
    result = differentiate(partial(scope.value, piece.base), [variable] * order, scope)
    return products.scripted(result, piece.scripts[order:], scope)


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
    end = next(
        (
            place
            for place, part in enumerate(rest)
            if place and as_derivative(part) and not as_derivative(rest[place - 1])
        ),
        len(rest),
    )
    end -= rest[end - 1].kind == "mark"
    first = len(rest) - len(products.factor(rest, scope)[1]) if end > 1 else 1
    moving = {letter.lower() for each in written.variables for letter in letters(each)}
    # The operand may stop short in a term of the product rule, but hardly in the question itself.
    sides = scope.survey.claim.parts[::2]
    is_rule = sides[0].items("term") != (head, *rest) and all(map(_has_derivative, sides))
    is_clear = not any(moving & scope.mentions(each) for each in rest[first:end]) or (
        is_set_off(rest, first, scope) and (is_rule or scope.is_prose)
    )
    way = "the derivative acts on the first factor after it"
    alone = head.word == r"\nabla" and (
        not head.script("_") or (calls.is_function(rest[0], scope) and (is_clear or is_rule))
    )
    if first < end and (alone or scope.choose.excuse(("operand", head.start), way, passes=is_clear)):
        end = first
    return rest[:end], rest[end:]


def _has_derivative(node: Node) -> bool:
    return any(each == _PRIME or each.word == r"\nabla" or as_derivative(each) for each in node.walk())


def is_set_off(parts: Parts, end: int, scope: Scope) -> bool:
    """Whether anything shows that an operator may stop there. If not, stopping there is the usual slip."""
    after = joined("term", parts[end:])
    return bool(
        scope.is_prose
        or parts[end].kind == "mark"
        or parts[0].kind == "brackets"
        or any(
            each.word in ("p", "P", "pi") or calls.is_function(each, scope) for each, _ in facts.calls(after)
        )
    )


def _differentiable(operand: Parts, variables: Sequence[Node], scope: Scope) -> Tensor:
    """A letter with no definition may depend on the variable in a way that nobody has said."""
    value, node = products.product(operand, scope), joined("term", operand)
    moving = {
        each.lower()
        for variable in variables
        for each in letters(variable.base if stem(variable) else variable)
    }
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
            calls.as_number(scope.value(each.base if each.script("^") else each), scope)
            for each in dict.fromkeys(variables)
        ]
        function = scope.table.function(f"{node.base.spelling}()", len(places) + 1)
        scope.undefined[function] = missing
        return Tensor(function(*places, value.entry))
    if value.entry.free_symbols and (is_name or isinstance(value.entry, AppliedUndef)):
        raise Unreadable(missing)
    scope.doubts.append(f"nothing says how {node.spelling} depends on {variables[0].spelling}")
    return value


def differentiate(operand: Callable[[], Tensor], variables: Sequence[Node], scope: Scope) -> Tensor:
    """Gradients are columns. A Jacobian has a row for each entry of the function."""
    result = _once(operand, variables, scope)
    entry, axes, is_row = result
    if len(axes) > 2:
        raise Unreadable("a derivative with more than two indices is not known: write its entries")
    if len(axes) == 2 and len(variables) == 1 and is_row is None:
        ways = (
            "a Jacobian has a row for each entry of the function",
            "a Jacobian has a row for each variable",
        )
        axes = axes[:: -1 if scope.choose("layout", *ways) else 1]
    return Tensor(entry, None, axes[0]) if is_row and len(axes) == 1 else Tensor(entry, *axes)


def is_low(order: Expr) -> bool:
    """Whether a derivative of this order is written out step by step."""
    return bool(order.is_Integer and 0 < order <= len(_LOW_ORDERS))


def repeatedly(operand: Callable[[], Tensor], variable: Node, order: Expr, scope: Scope) -> Tensor:
    if is_low(order):
        return differentiate(operand, [variable] * order, scope)
    place, symbol = scope.scalar(variable), scope.shapes.symbol("x", integer=False)
    with scope.bound(scope.binding(variable, Tensor(symbol))):
        return operand().map(lambda entry: Repeated(entry, (symbol, order, place)))


def _once(
    operand: Callable[[], Tensor], variables: Sequence[Node], scope: Scope
) -> tuple[Expr, list[Axis], bool | None]:
    """The general entry, its axes, and whether it is a row; or None, if both function and variable have axes."""
    if not variables:
        value = operand()
        return value.entry, value.axes, bool(value.columns and not value.rows)
    node = variables[-1].bare
    inner_node = next(facts.pieces(node.items("term")[-1]), None)
    if inner_node is None:
        raise Unreadable(f"{node.spelling} is not a variable")
    reference = scope.reference(inner_node)
    is_row = [each.spelling for each in reference.rest] in (["^T"], [r"^\top"], ["'"])
    found: list[tuple[list[Axis], bool | None]] = []

    def inner() -> Expr:
        entry, axes, lies = _once(operand, variables[:-1], scope)
        found.append((axes, lies))
        return entry

    variable = scope.shapes.fresh(scope.look_up(reference.name, scope.indices(reference)))
    entry = slope(inner, reference, variable, scope)
    if node != inner_node or (reference.rest and not is_row):  # in σ² or in ln σ
        entry = elementary.divide(entry, slope(lambda: scope.scalar(node), reference, variable, scope))
    axes, lies = found[0]
    return entry, [*axes, *variable.axes], None if axes and variable.axes else bool(lies or is_row)


def slope(function: Callable[[], Expr], reference: Reference, variable: Tensor, scope: Scope) -> Expr:
    """A name that is defined or bound is moved on its own, by reading the function again with it displaced."""
    indices = scope.indices(reference)
    slot = scope.provider(reference.name, indices)
    if slot is None:
        if not isinstance(variable.entry, Symbol | Indexed):
            raise Unreadable(f"{reference.name} is not a variable here")
        if head_of(variable.entry) in scope.roles:
            scope.continuous.add(head_of(variable.entry))
        return derivative(function(), variable.entry)
    step, outer = scope.shapes.symbol("h", integer=False), scope.bindings
    place = [*indices, *(axis.symbol for axis in variable.axes)]

    def displaced(written: Sequence[Expr]) -> Tensor:
        inner, scope.bindings = scope.bindings, outer
        try:
            value = scope.shapes.fresh(scope.fetch(slot, written))
        finally:
            scope.bindings = inner
        own = [*written, *(axis.symbol for axis in value.axes)]
        return value.map(lambda entry: entry + step * sympy.Mul(*map(KroneckerDelta, own, place)))

    with scope.bound({slot: displaced}):
        return At(derivative(function(), step), (step, S.Zero, S.Zero))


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


# Integrals


def between(function: Node, ends: Node, scope: Scope) -> Tensor:
    """[F]ₐᵇ, in the variable that is written at an end or that the claim integrates over."""
    first, last = ends.script("_") or ends, ends.script("^") or ends
    integrands = (
        node.parts[place + 1 :]
        for node in scope.survey.nodes
        for place, part in enumerate(node.parts)
        if part.word == r"\int"
    )
    options = {tail[1] for parts in integrands if (tail := split_at_differential(parts)[1])}
    options = (
        {first.parts[0]}
        if first.kind == "relation"
        else {each for each in options if each.word in letters(function)}
    )
    if len(options) != 1:
        raise Unreadable(
            f"nothing says in which variable {function.spelling} is evaluated: write it at the lower end"
        )
    symbol = scope.shapes.symbol("x", integer=False)
    with scope.bound(scope.binding(options.pop(), Tensor(symbol))):
        value = scope.scalar(function)
    lower, upper = (scope.scalar(each.items("relation")[-1]) for each in (first, last))
    at = [
        Approach(value, (symbol, sympy.sign(end), end))
        if end.is_infinite
        else substitute(value, {symbol: end})
        for end in (lower, upper)
    ]
    return Tensor(at[1] - at[0])


def antiderivative(left: Node, right: Node, first: Node, scope: Scope) -> sympy.Eq | None:
    """With an integral without limits, here or in the chain's `first` side, sides are equal if their slopes are."""
    terms = [term for side in (first, left, right) for term in side.operands("sum")]
    variables = {found[1] for term in terms if (found := _indefinite(term.items("term")))}
    plain = [term for term in terms if r"\int" not in letters(term)]
    if len(variables) != 1 or any(
        term not in plain and not _indefinite(term.items("term")) for term in terms
    ):
        return None
    own = [*left.operands("sum"), *right.operands("sum")]
    if all(term in plain and term.word not in _CONSTANTS for term in own):
        return None
    (variable,) = variables
    heads = {head.word for term in plain for head, _ in facts.calls(term)}
    if not any(variable.word in letters(term) for term in plain) or heads & set(facts.EXPECTATIONS):
        return None

    def slope_of(side: Node) -> Expr:
        slopes = []
        for negative, parts in series.terms(side, scope):
            if found := _indefinite(parts):
                value = products.product(found[0], scope)
            else:
                value = differentiate(partial(products.product, parts, scope), [variable], scope)
            slopes.append(-value.entry if negative else value.entry)
        return sympy.Add(*slopes)

    scope.notes.append("an integral without limits is an antiderivative")
    return equation(slope_of(left), slope_of(right))


def _indefinite(parts: Parts) -> tuple[Parts, Node] | None:
    """The integrand and the variable of a constant times an integral without limits."""
    if Node("name", r"\int") not in parts:
        return None
    place = parts.index(Node("name", r"\int"))
    body, tail = split_at_differential(parts[place + 1 :])
    if len(tail) != 2 or any(
        tail[1].word in letters(each) or calls.is_prefix(each) or as_derivative(each)
        for each in parts[:place]
    ):
        return None
    factors = [
        Node("brackets", "{", (joined("term", each),))
        for each in (_unmarked(parts[:place]), _unmarked(body))
        if each
    ]
    return factors or [Node("number", "1")], tail[1]


def _unmarked(parts: Parts) -> Parts:
    return parts[:-1] if parts and parts[-1].text in (".", "*") else parts


def split_at_differential(parts: Parts) -> tuple[Parts, Parts]:
    """What comes before the dx that closes an integral, and the rest from there on."""
    depth = 0
    for place, part in enumerate(parts[:-1]):
        depth += part.word == r"\int"
        if part == Node("name", "d") and stem(parts[place + 1].bare) and (depth := depth - 1) < 0:
            return parts[:place], parts[place:]
    for place, part in enumerate(parts):  # in a numerator
        if part.kind == "fraction" and not as_derivative(part):
            above, tail = split_at_differential(part.parts[0].items("term"))
            if len(tail) == 2:
                fraction = replace(
                    part, parts=(joined("term", above or [Node("number", "1")]), part.parts[1])
                )
                return [*parts[:place], fraction, *parts[place + 1 :]], tail
    return parts, []


def _integral(sign: Node, parts: Parts, scope: Scope) -> tuple[Tensor, Parts]:
    body, tail = split_at_differential(parts)
    if not tail:
        raise Unreadable("an integral needs its differential, such as dx")
    variable, rest = tail[1].bare, tail[2:]
    body = _unmarked(body)
    body, rest = (body, rest) if body else (rest or [Node("number", "1")], [])
    if (
        not sign.script("^")
        and _is_whole_space(sign.script("_"), variable, scope)
        and (support := probability.support(variable, scope))
    ):
        axis, value = support
        scope.is_provable = False  # the law has finitely many outcomes, and a density has not
        with scope.bound(scope.binding(variable, Tensor(value))):
            return products.product(body, scope).map(lambda entry: sympy.Sum(entry, axis.limits)), rest
    if scope.look_up(scope.reference(variable).name, scope.indices(scope.reference(variable))).axes:
        raise Unreadable("an integral over a vector is not known")
    ends, symbol = _ends(sign, variable, scope), scope.shapes.symbol("x", integer=False)
    calls.check_covered(body, variable, ends, scope)
    check_untied(variable, joined("term", body), scope)
    with scope.bound(scope.binding(variable, Tensor(symbol))):
        return products.product(body, scope).map(lambda entry: sympy.Integral(entry, (symbol, *ends))), rest


def _is_whole_space(below: Node | None, variable: Node, scope: Scope) -> bool:
    """Whether a subscript only names where a variable lies, as Θ does for θ."""
    if below is None:
        return True
    if below.kind == "relation" and below.parts[1].text == "in":
        below = below.parts[2]
    own = scope.survey.letter(variable).lower()
    return below.word.removeprefix("cal ").lower() in (own, "omega") or below == Node("name", "bb R")


def _ends(sign: Node, variable: Node, scope: Scope) -> tuple[Expr, Expr]:
    below, above = sign.script("_"), sign.script("^")
    if below and above:
        is_named = below.parts[:2] == (variable, Node("mark", "="))
        return scope.scalar(below.parts[2] if is_named else below), scope.scalar(above)
    if above:
        raise Unreadable("an integral has an upper limit, but no lower one")
    if below is None or (_is_whole_space(below, variable, scope) and "bb R" not in letters(below)):
        support = probability.interval(variable, scope)
        if support is None and stem(variable) not in scope.survey.declared:
            scope.doubts.append(f"the integral over {variable.spelling} has no limits")
        domain = support or domain_of(variable, scope)
    elif below.kind == "relation":
        domain = _narrowed(REALS, variable, below, scope)
    else:
        domain = conditions.read_set(below, scope).domain
    if below and (domain.integer or domain.values):
        raise Unreadable(f"an integral over {below.spelling} is not known")
    return domain.lower, domain.upper


def _narrowed(domain: Domain, variable: Node, below: Node, scope: Scope) -> Domain:
    """An interval, with the ends that are written under an operator."""
    said = [each for side in below.operands("condition") for each in facts.statements(side)]
    for word, statement in said:
        if word not in ("", ",", ":", ";", "and") or not (statement.kind == "relation" or stem(statement)):
            raise Unreadable(f"the condition {below.spelling} cannot be read")
        for left, mark, right in facts.links(statement) if statement.kind == "relation" else ():
            if (
                mark == "in"
                and left == variable
                and not (allowed := conditions.read_set(right, scope)).excluded
            ):
                domain = allowed.domain
            elif mark in ("<", "<=", ">", ">=") and variable in (left, right):
                end = "lower" if (left == variable) == (mark[0] == ">") else "upper"
                value = scope.scalar(right if left == variable else left)
                narrower = value.is_number and domain.narrowed("<>"[end == "lower"] + mark[1:], value)
                domain = narrower or replace(domain, **{end: value, f"{end}_open": len(mark) == 1})
            else:
                raise Unreadable(f"the condition {below.spelling} cannot be read")
    return domain


def domain_of(variable: Node, scope: Scope) -> Domain:
    return scope.domains.get(Symbol(str(scope.reference(variable).name), real=True), REALS)


# Limits and extremes


def _held_in_limit(variable: Node, body: Node, scope: Scope) -> Iterator[str]:
    """After λ = np, a λ outside a limit in n stays as it is, so p must move."""
    survey = scope.survey
    outside = Counter(facts.pieces(survey.claim)) - Counter(facts.pieces(body))
    equations = [each.parts[::2] for each in survey.facts.constraints if Node("mark", "=") in each.parts]
    for sides in (*survey.facts.definitions, *equations):
        for held, tie in permutations(sides, 2):
            if held in outside and variable not in held.walk() and variable in facts.pieces(tie):
                yield f"a given ties {held.spelling} to {variable.spelling}: define the letter that moves with it"


def _limit(sign: Node, body: Parts, scope: Scope) -> Tensor:
    approach = sign.script("_")
    if approach is None or len(approach.items("relation")) != 3 or approach.parts[1].text not in _APPROACHES:
        raise Unreadable("under a limit, write where its variable goes")
    variable, _, target = approach.parts[:3]
    *others, last = target.items("sum")
    side = next(
        (each.parts[0].text[-1] for each in last.scripts if each.spelling in ("^+", "^-", "_+", "_-")), ""
    )
    end = scope.scalar(joined("sum", [*others, joined("piece", last.parts[:-1])]) if side else target)
    symbol, domain = scope.shapes.symbol("x", integer=False), domain_of(variable, scope)
    check_untied(variable, joined("term", [sign.base, *body]), scope)
    scope.minor_doubts += _held_in_limit(variable, joined("term", body), scope)
    with scope.bound(scope.binding(variable, Tensor(symbol))):
        value = products.product(body, scope)
    if end.is_infinite:
        return value.map(lambda entry: Approach(entry, (symbol, sympy.sign(end), end)))
    side = (
        side
        or _APPROACHES[approach.parts[1].text]
        or ("+" if end == domain.lower else "-" if end == domain.upper else "")
    )
    right, left = (Approach(value.entry, (symbol, end + step, end)) for step in (1, -1))
    if not side and (real := _real_sides(value.entry, symbol, end)):
        ways = (f"the limit is taken from the {'right' if each == '+' else 'left'}" for each in real)
        side = real[scope.choose(("side", sign.start), *ways)]
    if not side and right.has(sympy.Piecewise):
        # SymPy would move cases that stand in a condition out of their limit.
        return value.map(lambda _: right / KroneckerDelta(right, left))
    return value.map(
        lambda _: (
            {"+": right, "-": left}.get(side)
            or sympy.Piecewise((right, sympy.Eq(right, left, evaluate=False)))
        )
    )


def _real_sides(function: Expr, variable: Symbol, end: Expr) -> str:
    """The sides of a point on which a function may be real, if a root or a logarithm stops there."""
    needs = [each.args[0] for each in function.atoms(sympy.log, sympy.gamma)]
    needs += [each.base for each in function.atoms(sympy.Pow) if not each.exp.is_Integer]
    needs += [1 - each.args[0] ** 2 for each in function.atoms(sympy.asin, sympy.acos, sympy.atanh)]
    stopping = [
        each for each in needs if each.has(variable) and each.subs(variable, end) in (0, S.ComplexInfinity)
    ]
    beside = {
        side: [each.subs(variable, end + S(step) / 1000) for each in stopping]
        for side, step in (("+", 1), ("-", -1))
    }
    if all(each.is_nonnegative for values in beside.values() for each in values):
        return ""
    return "".join(side for side, values in beside.items() if not any(each.is_negative for each in values))


def searched(variable: Node, sign: Node, scope: Scope) -> Domain:
    """The interval over which an optimum is sought."""
    below = sign.script("_") or sign
    domain = _narrowed(
        POSITIVE if variable.script("^") else domain_of(variable, scope), variable, below, scope
    )
    if domain.integer or domain.values:
        raise Unreadable("an optimum over whole numbers is not known")
    if domain == REALS and below.kind != "relation":
        for guess, words in ((UNIT, "between 0 and 1"), (POSITIVE, "positive")):
            if scope.choose.excuse(words, f"{variable.spelling} is {words}", passes=scope.is_prose):
                return guess
    return domain


def _extreme(sign: Node, body: Parts, scope: Scope) -> Tensor:
    variables, below = bound_by(sign), sign.script("_") or sign
    if sign.word.startswith("arg") or not variables:
        raise Unreadable(f"{sign.word} over {below.spelling} is read only as a whole side of an equation")
    side = 1 if sign.word in ("max", "sup") else -1
    is_listed = any(node.text == "setset" for node in below.walk())
    if is_listed or all(
        scope.survey.letter(each) in scope.survey.subscript_letters or domain_of(each, scope).integer
        for each in variables
    ):
        ranges = series.read_ranges(sign, variables, scope)
        if ranges.weight != 1:
            raise Unreadable("a maximum under a condition is not known")
        has_range = below.kind == "relation" or any(domain_of(each, scope).integer for each in variables)
        subscripts = (each.script("_") for part in body for each in part.walk())
        if not has_range and not any(letters(each) & letters(below) for each in subscripts if each):
            scope.minor_doubts.append(f"the range of {below.spelling} is not clear: write it under the sign")
        with scope.bound(ranges.bindings):
            return products.product(body, scope).map(
                lambda entry: side * series.over(Maximum, side * entry, ranges)
            )
    if (
        sign.script("^")
        or len(variables) > 1
        or scope.value(variables[0]).axes
        or probability.support(variables[0], scope)
    ):
        raise Unreadable(f"the value of the {sign.word} over {below.spelling} cannot be computed")
    domain, symbol = searched(variables[0], sign, scope), scope.shapes.symbol("x", integer=False)
    with scope.bound(scope.binding(variables[0], Tensor(symbol))):
        value = products.product(body, scope)
    is_closed = not all(
        (domain.lower_open or domain.lower.is_infinite, domain.upper_open or domain.upper.is_infinite)
    )
    if is_closed and value.entry.has(sympy.Piecewise, sympy.sign, sympy.floor, sympy.ceiling, KroneckerDelta):
        raise Unreadable(
            f"the {sign.word} of a function that may jump at an end of its interval is not known"
        )
    return value.map(lambda entry: -side * Least(-side * entry, (symbol, domain.lower, domain.upper)))
