"""The author's own functions: which definition a call means, and its value."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import sympy
from sympy import Expr

from derive.algebra.domains import REALS
from derive.algebra.operators import Root
from derive.reading.errors import ShapeMismatch, Unreadable
from derive.reading.expressions import conditions
from derive.reading.expressions.arithmetic import (
    slopes,
)
from derive.reading.expressions.arithmetic.scripts import scripted
from derive.reading.symbols import facts
from derive.reading.symbols.facts import WITH_DENSITY, arguments, call_parts, calls, pieces
from derive.reading.symbols.names import Name, Reference, Slot, letters, stem
from derive.reading.symbols.scope import Binding, Definition, Scope
from derive.reading.symbols.survey import is_only_subscripted
from derive.reading.symbols.tensors import Tensor
from derive.reading.syntax import Node, Parts, joined

USUAL_FUNCTIONS = frozenset([*"fghFGHJLQ", "ell", "sigma", "phi", "varphi", "Phi", "psi", "Omega", "cal L"])
USUAL_VARIABLES = frozenset(["x", "t", "z", "theta"])


def is_function(piece: Node, scope: Scope) -> bool:
    found = scope.survey.reference(piece)
    return found is not None and (
        found.name in scope.stated.functions
        or (piece.word in USUAL_FUNCTIONS and not scope.knows(found.name))
    )


def is_argument(bracket: Node, scope: Scope) -> bool:
    """After a function that is written in several signs. Nobody brackets a lone letter or number to multiply by it."""
    inside = bracket.base.parts[0]
    is_lone = inside.kind in ("number", "list", "name")
    way = f"{bracket.base.spelling} is a factor"
    return not scope.choose.excuse(("argument", bracket.start), way, passes=not is_lone)


def definition_of(
    reference: Reference, bracket: Node | None, scope: Scope, reverse: bool = False
) -> Definition | None:
    """The definition that fits a call best. Of several that fit alike, the first, or in reverse the last."""
    name, options = reference.name, scope.stated.functions.get(reference.name, [])
    options = [each for each in options if len(each.head.indices) == len(reference.indices)] or options
    if bracket is None:
        return options[0] if len(options) == 1 else None
    actual = arguments(bracket)
    lists = (actual, *(arguments(one.bracket) for one in options if one.bracket))
    has_bar = any(mark == "|" for each in lists for mark, _ in each)
    is_density = name.letter in (*WITH_DENSITY, "pi", "q", "f", "B") and (len(options) > 1 or has_bar)
    scored = []
    for option in reversed(options) if reverse else options:
        formal = arguments(option.bracket) if option.bracket else []
        if len(formal) == len(actual) and (
            not is_density or [mark for mark, _ in formal] == [mark for mark, _ in actual]
        ):
            scores = [_likeness(one, other) for (_, one), (_, other) in zip(formal, actual, strict=True)]
            is_alone = len(options) == 1 and name.letter == "f"
            if not is_density or is_alone or min(scores) > 0:
                scored.append((sum(scores), option))
    return max(scored, key=lambda pair: pair[0])[1] if scored else None


def _likeness(formal: Node, actual: Node) -> int:
    """A density is known by the letters of its arguments: p(x | θ) is not p(θ | x)."""
    if formal == actual or (formal.kind == actual.kind == "relation" and formal.parts[2] == actual.parts[2]):
        return 3
    first, second = (stem(each.items("relation")[0]) for each in (formal, actual))
    if first is None or second is None:
        return 1
    return 2 * (
        first.letter.lower() == second.letter.lower() and first.bold == second.bold and not first.is_word
    )


def call(reference: Reference, bracket: Node | None, scope: Scope) -> Tensor:
    """Without a bracket, a function is taken at its own parameters."""
    definition = definition_of(reference, bracket, scope)
    if definition is None or definition.bracket is None:
        raise Unreadable(f"{reference.name} needs its arguments")
    formal = [each for _, each in arguments(definition.bracket)]
    actual = [each for _, each in arguments(bracket)] if bracket else formal
    if bracket is None and _may_be_elsewhere(reference.name, definition.bracket, formal, scope):
        scope.caveats.minor_doubt(f"nothing says where {reference.name} is taken: write its argument")
    order, scripts = primes(reference.rest, scope)
    if order == 0 and asks_inverse(reference.name, scripts, scope):
        return _inverse(reference, definition, actual[0], scope)
    if bracket and len(formal) == 1 and [each.spelling for each in scripts] == ["^2"] and order == 0:
        way = f"{reference.name} with the power 2 is {reference.name} applied twice"
        if reference.name.letter in ("f", "g", "T") and scope.choose.excuse(("twice", reference.name), way):
            once = reference._replace(rest=())
            with scope.bound(scope.binding(formal[0], call(once, bracket, scope))):
                return call(once, None, scope)
    moved = [pair for pair in zip(formal, actual, strict=True) if pair[0] != pair[1]]
    flipped = next(
        (pair for pair in moved if pair[0].kind == "relation" and pair[0].parts[2].kind == "number"), None
    )
    moved = [
        pair for one, other in moved if (one, other) != flipped for pair in _parameters(one, other, scope)
    ]
    values = [scope.value(other) for _, other in moved]
    for place, (parameter, other) in enumerate(moved):
        _check_covered(definition, parameter, values[place].entry, scope)
        if values[place].entry == 0 and stem(parameter) and (own_value := scope.value(parameter)).axes:
            values[place] = own_value.map(lambda _: sympy.S.Zero)
        elif not values[place].axes and is_only_subscripted(parameter, definition.body):
            raise Unreadable(f"{reference.name} takes a vector: declare {other.spelling} as one")
    if moved or order != 0:
        _check_unrivalled(definition, bracket or definition.bracket, scope)
    indices = scope.indices(reference)
    own = len(definition.head.indices)

    def body(*given: Tensor) -> Tensor:
        bindings: dict[Slot, Binding] = {}
        for (parameter, _), value in zip(moved, given, strict=True):
            with scope.bound({slot: each for slot, each in bindings.items() if slot[1]}):
                bindings |= scope.binding(parameter, value)
        with scope.bound(bindings):
            return (
                slopes.repeatedly(partial(_body, definition, indices[:own], scope), formal[0], order, scope)
                if order != 0
                else _body(definition, indices[:own], scope)
            )

    is_scalar = all(
        not scope.survey.rank(stem(one) or Name("")) or not (stem(one) or Name("")).bold for one, _ in moved
    )
    if is_scalar and any(value.axes for value in values) and not _takes_vectors(definition, moved, scope):
        result = scope.shapes.elementwise(lambda *entries: _scalar(body(*map(Tensor, entries))), values)
    else:
        result = body(*values)
    if flipped:
        result = _other_outcome(result, *flipped, scope)
    if len(indices) < own or len(indices) - own > len(result.axes):
        raise Unreadable(f"{reference.name} is defined with another number of indices")
    return scripted(scope.shapes.pick(result, indices[own:]), scripts, scope)


def _check_unrivalled(definition: Definition, bracket: Node, scope: Scope) -> None:
    """After f(x) = x² and f(x) = x + 1, f(2) has no one value. Two spellings of one function are no rivals."""
    assert definition.bracket is not None
    name = definition.head.name
    others = [each for each in scope.stated.functions[name] if each != definition]
    namesakes = (each for each in others if each.head == definition.head)
    rivals = [each for each in namesakes if definition_of(each.head, bracket, scope, reverse=True) == each]
    for left, sign, right in (
        each.parts for each in scope.survey.facts.constraints if each.kind == "relation"
    ):
        head, own = call_parts(left) or (left, None)
        is_restated = own == definition.bracket and scope.survey.reference(head) == definition.head
        if is_restated and sign.text == "=" and letters(right) & letters(definition.bracket):
            rivals += [Definition(definition.head, own, right)] if right != definition.body else []
    for rival in rivals:
        assert rival.bracket is not None
        pairs = zip(arguments(rival.bracket), arguments(definition.bracket), strict=True)
        bindings: dict[Slot, Binding] = {}
        for (_, parameter), (_, other) in pairs:
            bindings |= scope.binding(parameter, scope.value(other)) if parameter != other else {}
        with scope.bound(bindings):
            entry = scope.written_out(rival, []).entry
        if sympy.cancel(sympy.together(entry - scope.written_out(definition, []).entry)) != 0:
            raise Unreadable(f"{name} has two definitions")


def _may_be_elsewhere(name: Name, own: Node, formal: Parts, scope: Scope) -> bool:
    """Beside σ(wᵀx), or under ∫ dt, a bare σ is hardly σ(z)."""
    written = letters(scope.survey.claim)
    if any(letters(each) & written or (stem(each), 0) in scope.bindings for each in formal):
        return False
    brackets = {bracket.base for head, bracket in scope.survey.calls if stem(head) == name}
    return r"\int" in written or bool(brackets - {own.base})


def _check_covered(definition: Definition, parameter: Node, value: Expr, scope: Scope) -> None:
    """A given such as f(x) = 2x, 0 ≤ x ≤ 1 says nothing of f at other numbers."""
    givens = (
        each for each in scope.survey.facts.nodes if any(node is definition.body for node in each.walk())
    )
    if stem(parameter) and any(each.kind == "list" for each in givens):
        domain = conditions.domain_of(parameter, scope)
        own = scope.symbol(parameter)
        reached = [value.subs(own, end) for end in (domain.lower, domain.upper)]
        gaps = [
            gap for each in reached if each.is_number for gap in (each - domain.lower, domain.upper - each)
        ]
        if any(gap.is_extended_negative for gap in gaps):
            raise Unreadable(
                f"the definition of {definition.head.name} does not reach {value}: write it with cases"
            )


def check_covered(body: Parts, variable: Node, ends: Sequence[Expr], scope: Scope) -> None:
    """The same, for the functions of a variable that goes from one end to another."""
    for head, bracket in calls(joined("term", body)):
        definition = definition_of(scope.reference(head), bracket, scope)
        if definition and definition.bracket and bracket.base.parts[0] == variable:
            for end in ends:
                _check_covered(definition, definition.bracket.base.parts[0], end, scope)


def _parameters(formal: Node, actual: Node, scope: Scope) -> list[tuple[Node, Node]]:
    """What a call puts in place of what. From f(xᵢ), f(xⱼ) only changes the index."""
    if formal.kind == actual.kind == "relation" and formal.parts[1].text == "to":
        ends = zip(formal.parts[::2], actual.parts[::2], strict=False)
        return [pair for sides in ends for pair in _parameters(*sides, scope)]
    if actual.kind == "relation" and [each.text for each in actual.parts[1::2]] != ["="]:
        raise Unreadable(f"{actual.spelling} is not an argument of a function")
    formal, actual = formal.items("relation")[-1], actual.items("relation")[-1]
    own, other = scope.survey.reference(formal), scope.survey.reference(actual)
    is_same = own and other and own.name == other.name and own.rest == other.rest
    if own and other and is_same and len(own.indices) == len(other.indices) and all(map(stem, own.indices)):
        return [pair for pair in zip(own.indices, other.indices, strict=True) if pair[0] != pair[1]]
    return [(formal, actual)]


def _body(definition: Definition, indices: Sequence[Expr], scope: Scope) -> Tensor:
    assert definition.bracket is not None
    if not (index := definition.bracket.script("_")):
        return scope.written_out(definition, indices)
    axis = scope.shapes.axis()  # softmax(z)ₖ := … defines a vector by its entries
    with scope.valued(index, axis.symbol):
        return Tensor(_scalar(scope.written_out(definition, indices)), axis)


def _scalar(value: Tensor) -> Expr:
    if value.axes:
        raise ShapeMismatch("a function of a number gives a vector, so it cannot act on each entry")
    return value.entry


def _takes_vectors(definition: Definition, moved: list[tuple[Node, Node]], scope: Scope) -> bool:
    """Whether the body treats a plain parameter as a vector: indexes it, or has vectors of its own."""
    own = {scope.survey.letter(parameter) for parameter, _ in moved}
    for piece in pieces(definition.body):
        found = scope.reference(piece)
        if found.name.letter in own:
            if found.indices or scope.survey.is_transposed(piece):
                return True
        elif scope.survey.rank(found.name) or (
            found.name in scope.survey.defined - scope.survey.functions and own & scope.mentions(piece)
        ):
            return True
    return any(node.text == "||||" for node in definition.body.walk())


def _other_outcome(chance: Tensor, formal: Node, actual: Node, scope: Scope) -> Tensor:
    """From P(y = 1 | x), the probability of either of two outcomes."""
    outcome = actual.items("relation")[-1]
    if scope.survey.letter(formal.parts[0]).lower() not in scope.survey.two_valued:
        scope.caveats.doubt(f"{formal.parts[0].spelling} was taken to have two values")
    same = sympy.KroneckerDelta(scope.scalar(outcome), scope.scalar(formal.parts[2]))
    if same.is_number:
        return chance.map(lambda entry: sympy.Piecewise((entry, sympy.Eq(same, 1)), (1 - entry, True)))
    return chance.map(lambda entry: entry**same * (1 - entry) ** (1 - same))


def primes(written: Parts, scope: Scope) -> tuple[Expr, list[Node]]:
    """The order of f″ or f⁽ⁿ⁾, and the other scripts."""
    order, scripts = sympy.S.Zero, []
    for script in written:
        if script.text == "'":
            order += 1
        elif script.text == "^" and script.parts[0].text == "((":
            order += scope.whole(script.parts[0], "count")
        else:
            scripts.append(script)
    return order, scripts


def asks_inverse(name: object, scripts: Parts, scope: Scope) -> bool:
    way = f"{name} with the power −1 is a reciprocal, not an inverse function"
    return [each.spelling for each in scripts] == ["^-1"] and not scope.choose.excuse(
        ("reciprocal", name), way
    )


def _inverse(reference: Reference, definition: Definition, place: Node, scope: Scope) -> Tensor:
    """f⁻¹(y) is the one x in the domain of f's parameter at which f is y."""
    assert definition.bracket is not None
    (_, parameter), *others = arguments(definition.bracket)
    if others or scope.value(parameter).axes:
        raise Unreadable(f"the inverse of {reference.name} is known only for a function of one number")
    symbol, domain = scope.shapes.symbol("x", integer=False), conditions.domain_of(parameter, scope)
    with scope.valued(parameter, symbol):
        body = _body(definition, scope.indices(reference), scope)
    if body.axes:
        raise Unreadable(
            f"the inverse of {reference.name} is known only for a function whose value is a number"
        )
    if place.bare == parameter and domain != REALS:
        scope.caveats.minor_doubt(
            f"{parameter.spelling} is both the argument and the value of {reference.name}"
        )
    return scope.value(place).map(
        lambda value: Root(body.entry - value, (symbol, domain.lower, domain.upper))
    )


def variables_of(operand: Parts, scope: Scope) -> tuple[Node, ...]:
    """What a nabla without a subscript differentiates by."""
    for piece in pieces(joined("term", operand)):
        definition = next(iter(scope.stated.functions.get(scope.reference(piece).name, [])), None)
        if definition and definition.bracket:
            before_bar = [each for _, each in arguments(definition.bracket)][
                : 1
                + [mark for mark, _ in arguments(definition.bracket)[1:]].count(",")
                * all(mark != "|" for mark, _ in arguments(definition.bracket))
            ]
            if len(before_bar) == 1:
                return (before_bar[0],)
    bracket = operand[-1]
    if len(operand) == 2 and bracket.base.kind == "brackets" and stem(bracket.base.parts[0]):
        return bracket.base.parts
    raise Unreadable("write the variable of the gradient under the nabla")


def at_parameters(
    operand: Parts, variables: Sequence[Node], is_placed: bool, scope: Scope
) -> tuple[Parts, dict[Slot, Binding]]:
    """∇f(a) differentiates f in its own parameter, and then puts a there. d/dx f(2x) does not."""
    found = scope.survey.reference(operand[0])
    if len(operand) != 2 or found is None or operand[1].base.kind != "brackets":
        return operand, {}
    definition = definition_of(found, operand[1], scope)
    if definition is None or definition.bracket is None:
        return operand, {}
    bases = (each.base if stem(each) else each for each in variables)
    moving = {scope.survey.letter(piece) for each in bases for piece in pieces(each)}
    formal, actual = ([each for _, each in arguments(one)] for one in (definition.bracket, operand[1]))
    pairs = zip(formal, actual, strict=True)
    moved = [(own, other) for own, other in pairs if own != other and scope.survey.letter(own) in moving]
    if not is_placed and moved:
        is_renamed = all(  # as θ₀ or θ̂ for θ
            (named := scope.survey.reference(other))
            and not named.rest
            and named.name.letter == scope.survey.letter(own)
            for own, other in moved
        )
        is_moving = moving & {letter for each in actual for letter in letters(each)}
        ways = (f"the derivative is taken at {operand[1].spelling}", f"{operand[1].spelling} is constant")
        if (is_moving and not is_renamed) or (
            not is_moving and scope.choose(("place", operand[1].start), *ways)
        ):
            return operand, {}
    if is_placed and any(
        own != other and moving & letters(other) for own, other in zip(formal, actual, strict=True)
    ):
        moved = [pair for pair in zip(formal, actual, strict=True) if stem(pair[0])]
    bindings: dict[Slot, Binding] = {}
    for own, other in moved:
        bindings |= scope.binding(own, scope.value(other))
    inside = operand[1].base.parts[0].with_parts({id(other): own for own, other in moved})
    bracket = replace(operand[1].base, parts=(inside,))
    return [operand[0], joined("piece", [bracket, *operand[1].scripts])], bindings


def is_set_off(parts: Parts, end: int, scope: Scope) -> bool:
    """Whether anything shows that an operator may stop there. If not, stopping there is the usual slip."""
    after = joined("term", parts[end:])
    if parts[end].kind == "mark" or parts[0].kind == "brackets":
        return True
    return any(each.word in ("p", "P", "pi") or is_function(each, scope) for each, _ in facts.calls(after))
