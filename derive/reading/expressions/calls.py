"""Functions: the author's own, the usual ones, and telling f(x) from p(1 − p)."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import sympy
from sympy import Expr

from derive.algebra.domains import REALS
from derive.algebra.operators import At, Maximum, Repeated, Root, derivative
from derive.reading.errors import ShapeMismatch, Unreadable
from derive.reading.expressions import (
    brackets,
    calculus,
    conditions,
    definedness,
    elementary,
    logarithms,
    products,
    series,
)
from derive.reading.expressions.chance import distributions, expectation, probability
from derive.reading.symbols.facts import EXPECTATIONS, PROBABILITIES, arguments, call_parts, calls, pieces
from derive.reading.symbols.names import Name, Reference, Slot, letters, stem
from derive.reading.symbols.scope import Binding, Definition, Scope
from derive.reading.symbols.survey import MATRIX_FUNCTIONS, is_only_subscripted, is_series
from derive.reading.symbols.tensors import Tensor
from derive.reading.syntax import Node, joined
from derive.reading.syntax import vocabulary as known

Parts = Sequence[Node]
_CIRCULAR = ("sin", "cos", "tan", "cot", "sec", "csc")
Factor = tuple[Tensor, Parts]
_USUAL_FUNCTIONS = frozenset([*"fghFGHJLQ", "ell", "sigma", "phi", "varphi", "Phi", "psi", "Omega", "cal L"])
USUAL_VARIABLES = frozenset(["x", "t", "z", "theta"])
_INDICATORS = ("bold 1", "bb I", "I", "bold I", "chi", "delta", "ind", "Ind")


def is_prefix(piece: Node) -> bool:
    return piece.word in known.PREFIXES | known.EXTREMES | {r"\int", r"\nabla", r"\partial"} or is_series(
        piece
    )


def is_function(piece: Node, scope: Scope) -> bool:
    found = scope.survey.reference(piece)
    return found is not None and (
        found.name in scope.functions or (piece.word in _USUAL_FUNCTIONS and not scope.knows(found.name))
    )


def read(parts: Parts, scope: Scope) -> Factor | None:
    head, rest = parts[0], parts[1:]
    reference = scope.survey.reference(head)
    if reference is None:
        return _composed(head, rest, scope)
    bracket = (
        rest[0]
        if rest and rest[0].base.kind == "brackets" and rest[0].base.text in ("((", "[[", "setset")
        else None
    )
    name = reference.name
    if head.word == "log":  # a given about it only settles its base
        return _usual(head, bracket, rest, scope)
    if bracket and definition_of(reference, bracket, scope) and not _is_product(reference, bracket, scope):
        if rest[1:] and rest[1].base.text == "((" and stem(bracket.base.parts[0]) in scope.functions:
            raise Unreadable(f"{head.spelling}{bracket.spelling} may be a composition: write it as f(g(x))")
        return products.scripted(call(reference, bracket, scope), bracket.scripts, scope), rest[1:]
    if scope.knows(name, len(reference.indices)) and head.word not in (*PROBABILITIES, "p", "Gamma"):
        return _with_idle_arguments(reference, head, bracket, rest, scope)
    if (
        scope.is_prose
        and bracket
        and head.word == "sigma"
        and name not in scope.survey.variables | scope.survey.functions
        and not scope.survey.rank(stem(bracket.base.parts[0]) or name)
    ):
        scope.notes.append("σ is the logistic function")
        return _usual(head.with_part(head.base, Node("name", "sigmoid")), bracket, rest, scope)
    if head.word in EXPECTATIONS and (reach := expectation.reach(head, bracket, rest, scope)):
        return reach
    if head.word in _INDICATORS and (found := _indicator(head, bracket, rest, scope)):
        return found
    if head.word in elementary.FUNCTIONS | elementary.OF_ARRAYS and (
        head.word != "Gamma" or (bracket and len(arguments(bracket)) == 1)
    ):
        return _usual(head, bracket, rest, scope)
    if bracket is None:
        return None
    readers = (
        _extreme,
        probability.read,
        expectation.read,
        distributions.density,
        distributions.divergence,
        _customary,
        _unknown,
    )
    value = next(filter(None, (reader(head, bracket, scope) for reader in readers)), None)
    return (products.scripted(value, bracket.scripts, scope), rest[1:]) if value else None


def is_argument(bracket: Node, scope: Scope) -> bool:
    """After a function that is written in several signs. Nobody brackets a lone letter or number to multiply by it."""
    inside = bracket.base.parts[0]
    is_lone = inside.kind in ("number", "list", "name")
    way = f"{bracket.base.spelling} is a factor"
    return not scope.choose.excuse(("argument", bracket.start), way, passes=scope.is_prose or not is_lone)


def _composed(head: Node, rest: Parts, scope: Scope) -> Factor | None:
    """(f ∘ g)(x) is f(g(x)), and (f + g)(x) is f(x) + g(x)."""
    if not rest or rest[0].base.text != "((":
        return None
    inner = head.bare.items("term")
    functions, marks, argument = inner[::2], {each.text for each in inner[1::2]}, rest[0].base
    if marks == {"circ"} and all(
        is_function(each, scope) or each.word in elementary.FUNCTIONS for each in functions
    ):
        for function in reversed(functions):
            argument = Node("brackets", "((", (joined("term", [function, argument]),))
        return products.scripted(scope.value(argument), rest[0].scripts, scope), rest[1:]
    if head.base.text != "((" or "circ" in marks or any(calls(head)):
        return None
    own, inside = (
        [each for each in pieces(side) if scope.reference(each).name in scope.functions]
        for side in (head.base, argument)
    )
    if not own or inside or any(each.text == "'" for each in head.scripts) or not is_argument(rest[0], scope):
        return None
    called = {id(each): Node("brackets", "{", (joined("term", [each, argument]),)) for each in own}
    return products.scripted(scope.value(_with_arguments(head, called)), rest[0].scripts, scope), rest[1:]


def _is_product(reference: Reference, bracket: Node, scope: Scope) -> bool:
    """With p(x) defined, p(1 − p) is still a product."""
    return any(stem(each) == reference.name for each in pieces(bracket.base)) and all(
        stem(called) != reference.name for called, _ in calls(bracket.base)
    )


def _with_idle_arguments(
    reference: Reference, head: Node, bracket: Node | None, rest: Parts, scope: Scope
) -> Factor | None:
    """J(β), where J was defined without arguments, only says what J depends on."""
    definition = scope.definitions.get((reference.name, len(reference.indices)))
    if bracket is None or definition is None or (reference.name, len(reference.indices)) in scope.bindings:
        return None
    inside = [each for _, each in arguments(bracket)]
    if all(
        each.is_dots
        or (
            stem(each)
            and not each.script("^")
            and scope.survey.letter(each).lower() in scope.mentions(definition.body)
        )
        for each in inside
    ):
        return products.scripted(products.piece(head, scope), bracket.scripts, scope), rest[1:]
    is_number = inside[0].kind == "number"
    if (head.word in _USUAL_FUNCTIONS and (stem(inside[0]) or is_number)) or (
        is_number and USUAL_VARIABLES & letters(definition.body)
    ):
        scope.doubts.append(f"{reference.name} is defined without arguments, but is written with one")
    return None


# The author's functions


def definition_of(
    reference: Reference, bracket: Node | None, scope: Scope, reverse: bool = False
) -> Definition | None:
    """The definition that fits a call best. Of several that fit alike, the first, or in reverse the last."""
    name, options = reference.name, scope.functions.get(reference.name, [])
    options = [each for each in options if len(each.head.indices) == len(reference.indices)] or options
    if bracket is None:
        return options[0] if len(options) == 1 else None
    actual = arguments(bracket)
    is_density = name.letter in (*PROBABILITIES, "p", "pi", "q", "f", "B") and (
        len(options) > 1
        or any(
            mark == "|"
            for each in (actual, *(arguments(one.bracket) for one in options if one.bracket))
            for mark, _ in each
        )
    )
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
        scope.minor_doubts.append(f"nothing says where {reference.name} is taken: write its argument")
    order, scripts = _primes(reference.rest, scope)
    if order == 0 and _is_inverse(reference.name, scripts, scope):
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
    if (moved or order != 0) and not scope.is_prose:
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
                calculus.repeatedly(partial(_body, definition, indices[:own], scope), formal[0], order, scope)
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
    return products.scripted(scope.shapes.pick(result, indices[own:]), scripts, scope)


def _check_unrivalled(definition: Definition, bracket: Node, scope: Scope) -> None:
    """After f(x) = x² and f(x) = x + 1, f(2) has no one value. Two spellings of one function are no rivals."""
    assert definition.bracket is not None
    name = definition.head.name
    others = [each for each in scope.functions[name] if each != definition]
    rivals = [
        each
        for each in others
        if each.head == definition.head and definition_of(each.head, bracket, scope, reverse=True) == each
    ]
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
        domain = calculus.domain_of(parameter, scope)
        own = sympy.Symbol(str(scope.reference(parameter).name), real=True)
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
        return [
            pair
            for sides in zip(formal.parts[::2], actual.parts[::2], strict=False)
            for pair in _parameters(*sides, scope)
        ]
    if actual.kind == "relation" and [each.text for each in actual.parts[1::2]] != ["="]:
        raise Unreadable(f"{actual.spelling} is not an argument of a function")
    formal, actual = formal.items("relation")[-1], actual.items("relation")[-1]
    own, other = scope.survey.reference(formal), scope.survey.reference(actual)
    if (
        own
        and other
        and own.name == other.name
        and own.rest == other.rest
        and len(own.indices) == len(other.indices)
        and all(map(stem, own.indices))
    ):
        return [pair for pair in zip(own.indices, other.indices, strict=True) if pair[0] != pair[1]]
    return [(formal, actual)]


def _body(definition: Definition, indices: Sequence[Expr], scope: Scope) -> Tensor:
    assert definition.bracket is not None
    if not (index := definition.bracket.script("_")):
        return scope.written_out(definition, indices)
    axis = scope.shapes.axis()  # softmax(z)ₖ := … defines a vector by its entries
    with scope.bound(scope.binding(index, Tensor(axis.symbol))):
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
        scope.doubts.append(f"{formal.parts[0].spelling} was taken to have two values")
    same = sympy.KroneckerDelta(scope.scalar(outcome), scope.scalar(formal.parts[2]))
    return chance.map(
        lambda entry: (
            sympy.Piecewise((entry, sympy.Eq(same, 1)), (1 - entry, True))
            if same.is_number
            else entry**same * (1 - entry) ** (1 - same)
        )
    )


def _primes(written: Parts, scope: Scope) -> tuple[Expr, list[Node]]:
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


def _is_inverse(name: object, scripts: Parts, scope: Scope) -> bool:
    way = f"{name} with the power −1 is a reciprocal, not an inverse function"
    return [each.spelling for each in scripts] == ["^-1"] and not scope.choose.excuse(
        ("reciprocal", name), way, passes=scope.is_prose
    )


def _inverse(reference: Reference, definition: Definition, place: Node, scope: Scope) -> Tensor:
    """f⁻¹(y) is the one x in the domain of f's parameter at which f is y."""
    assert definition.bracket is not None
    (_, parameter), *others = arguments(definition.bracket)
    if others or scope.value(parameter).axes:
        raise Unreadable(f"the inverse of {reference.name} is known only for a function of one number")
    symbol, domain = scope.shapes.symbol("x", integer=False), calculus.domain_of(parameter, scope)
    with scope.bound(scope.binding(parameter, Tensor(symbol))):
        body = _body(definition, scope.indices(reference), scope)
    if body.axes:
        raise Unreadable(
            f"the inverse of {reference.name} is known only for a function whose value is a number"
        )
    if place.bare == parameter and domain != REALS:
        scope.minor_doubts.append(
            f"{parameter.spelling} is both the argument and the value of {reference.name}"
        )
    return scope.value(place).map(
        lambda value: Root(body.entry - value, (symbol, domain.lower, domain.upper))
    )


def variables_of(operand: Parts, scope: Scope) -> tuple[Node, ...]:
    """What a nabla without a subscript differentiates by."""
    for piece in pieces(joined("term", operand)):
        definition = next(iter(scope.functions.get(scope.reference(piece).name, [])), None)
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
    moving = {
        scope.survey.letter(piece)
        for each in variables
        for piece in pieces(each.base if stem(each) else each)
    }
    formal, actual = ([each for _, each in arguments(one)] for one in (definition.bracket, operand[1]))
    moved = [
        (own, other)
        for own, other in zip(formal, actual, strict=True)
        if own != other and scope.survey.letter(own) in moving
    ]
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
    inside = _with_arguments(operand[1].base.parts[0], {id(other): own for own, other in moved})
    bracket = replace(operand[1].base, parts=(inside,))
    return [operand[0], joined("piece", [bracket, *operand[1].scripts])], bindings


def _with_arguments(node: Node, new: dict[int, Node]) -> Node:
    """By their places, since two arguments may be spelt alike."""
    return new.get(id(node)) or replace(node, parts=tuple(_with_arguments(each, new) for each in node.parts))


# The usual functions


def _indicator(head: Node, bracket: Node | None, rest: Parts, scope: Scope) -> Factor | None:
    below, powers = head.script("_"), [each for each in head.scripts if each.text != "_"]
    if below and (inner := below.parts[0] if below.kind == "brackets" else below).kind in (
        "relation",
        "join",
    ):
        return products.scripted(Tensor(conditions.indicator(inner, scope)), _powers(powers), scope), rest
    if bracket is None:
        return None
    content = bracket.base.parts[0]
    if content.items("list")[0].kind in ("relation", "join") and not below:
        value = conditions.indicator(content, scope)
    elif below and (below.base.kind == "brackets" or below.word.startswith("bb")):
        value = sympy.Piecewise(
            (1, conditions.membership(scope.scalar(content), conditions.read_set(below, scope))), (0, True)
        )
    elif head.word == "delta" and not below and len(pair := content.operands("list")) == 2:
        value = sympy.KroneckerDelta(*(scope.whole(each, "index") for each in pair))
    else:
        return None
    return products.scripted(Tensor(value), [*_powers(powers), *bracket.scripts], scope), rest[1:]


def _powers(scripts: Parts) -> Parts:
    """The scripts on the name of a function, which can only be powers of its value."""
    if unknown := [each for each in scripts if each.text != "^" or each.parts[0].kind != "number"]:
        raise Unreadable(f"the script {unknown[0].spelling} has no meaning there")
    return scripts


def _usual(head: Node, bracket: Node | None, rest: Parts, scope: Scope) -> Factor:
    word, power = head.word, head.script("^")
    if word == "exp" and power and len(head.scripts) == 1 and (not bracket or power.kind != "number"):
        return products.scripted(Tensor(sympy.E), head.scripts, scope), rest
    if word in elementary.INVERSES and _is_inverse(word, head.scripts, scope):
        return _usual(Node("name", elementary.INVERSES[word]), bracket, rest, scope)
    order, scripts = _primes([each for each in head.scripts if word != "log" or each.text != "_"], scope)
    is_reciprocal = word in elementary.INVERSES and power and power.spelling == "-1"
    if any(each.text == "^" and each.parts[0].kind != "number" for each in scripts) and not is_reciprocal:
        raise Unreadable(f"{head.spelling} is not known")
    if word in elementary.OF_ARRAYS and order != 0:
        raise Unreadable(f"the derivative {head.spelling} is not known")
    if (
        word == "diag"
        and bracket
        and not scripts
        and bracket.base.parts[0].kind != "list"
        and not scope.value(bracket.base).axes
    ):
        index, axis = series.implicit_index([bracket.base], scope), scope.shapes.axis()  # diag(pᵢ)
        with scope.bound(scope.binding(index, Tensor(axis.symbol))):
            matrix = elementary.diagonal(Tensor(scope.scalar(bracket.base), axis), scope)
        return products.scripted(matrix, [each for each in bracket.scripts if each.text != "_"], scope), rest[
            1:
        ]
    argument, after, left = _argument(word, bracket, rest, scope)
    if word in MATRIX_FUNCTIONS and not argument.axes and not argument.entry.has(sympy.Indexed, sympy.Sum):
        raise Unreadable(f"{word} needs a matrix: declare its argument as one")
    if word in elementary.OF_ARRAYS:
        value = elementary.OF_ARRAYS[word](argument, scope)
    else:
        function = partial(_derived, _with_angles(word, argument.entry, scope), order, scope)
        value = definedness.kept(elementary.entrywise(function, word, argument, scope), [argument], scope)
    if word == "log":
        scale = sympy.log(logarithms.base(head, scope))
        value = value.map(lambda entry: elementary.divide(entry, scale))
    return products.scripted(value, [*scripts, *after], scope), left


def _with_angles(word: str, argument: Expr, scope: Scope) -> Callable[[Expr], Expr]:
    """The function of that name. In sin 30 = ½ and arctan 1 = 45, the sign for degrees may be left out."""
    function, degree = elementary.FUNCTIONS[word], sympy.pi / 180
    takes_angle = word in _CIRCULAR and argument.is_Rational
    gives_angle = word.removeprefix("arc").removeprefix("a") in _CIRCULAR and word not in _CIRCULAR
    has_radians = any(each.word == "pi" or each.text == "°" for each in scope.survey.claim.walk())
    if (
        (takes_angle or (gives_angle and argument.is_number))
        and not has_radians
        and scope.choose.excuse("degrees", "angles are in degrees: write ° after them")
    ):
        return lambda value: function(value * degree) if takes_angle else function(value) / degree
    return function


def _derived(function: Callable[[Expr], Expr], order: Expr, scope: Scope, place: Expr) -> Expr:
    if order == 0:
        return function(place)
    step = scope.shapes.symbol("x", integer=False)
    if calculus.is_low(order):
        return At(derivative(function(step), *[step] * order), (step, place, place))
    return Repeated(function(step), (step, order, place))


def _argument(word: str, bracket: Node | None, rest: Parts, scope: Scope) -> tuple[Tensor, Parts, Parts]:
    """A function's argument, the scripts that act on its result, and what is left."""
    if bracket:
        inside, outside = (
            f"the power after {word}(…) is {each} the {word}" for each in ("inside", "outside")
        )
        key = ("power", bracket.start)
        if not (word in known.PREFIXES and bracket.script("^") and not bracket.script("_")):
            is_outside = True
        elif word in ("log", "ln"):
            is_outside = bool(scope.choose(key, inside, outside))
        else:
            is_outside = not scope.choose.excuse(key, inside, passes=scope.is_prose)
        if is_outside:
            return products.piece(bracket.base, scope), bracket.scripts, rest[1:]
    first, after = products.factor(rest, scope)
    whole, end = products.run_of_factors(first, after, scope)
    options = {len(end): (whole, end), len(after): (first, after)}
    is_short = not (
        any(each.base.kind != "name" for each in rest[len(rest) - len(after) : len(rest) - len(end)])
        or len(after) - len(end) > 2
    )
    if not is_short:
        options = dict(reversed(options.items()))  # only a short run, as in ln 2πσ², is likelier to be inside
    if len(end) > 1 and end[0].text == "/" and not is_prefix(end[1]):
        below, further = products.denominator(end[1:], scope)
        options[len(further)] = (
            scope.shapes.elementwise(elementary.divide, [whole, below], "divide"),
            further,
        )
    found = list(options.values())
    reaches = tuple(
        f"{word} acts on {joined('term', rest[: max(1, len(rest) - len(left))]).spelling}"
        for _, left in found
    )
    value, left = found[scope.choose(("argument", rest[0].start), *reaches) if len(found) > 1 else 0]
    if is_short and len(left) > len(end) and not scope.is_prose:  # ln 2x is hardly x ln 2
        scope.choose.disallow(("short", rest[0].start), reaches[1])
    return value, [], left


def _extreme(head: Node, bracket: Node, scope: Scope) -> Tensor | None:
    if head.word not in ("max", "min"):
        return None
    if head.scripts or any(mark == "|" for mark, _ in arguments(bracket) if ";" not in bracket.spelling):
        raise Unreadable(f"{head.spelling}{bracket.spelling} is not known")
    items, side = [each for _, each in arguments(bracket)], 1 if head.word == "max" else -1
    if len(items) > 1 and not any(each.is_dots for each in items):
        function = partial(sympy.Max if side > 0 else sympy.Min, evaluate=False)
        return scope.shapes.elementwise(function, [scope.value(each) for each in items])
    vector = scope.shapes.fresh(brackets.vector(items, scope))
    if len(vector.axes) != 1:
        raise Unreadable(f"{head.word} needs several numbers, or a vector")
    return Tensor(side * Maximum(side * vector.entry, vector.axes[0].limits))


def _customary(head: Node, bracket: Node, scope: Scope) -> Tensor | None:
    inside = [each for _, each in arguments(bracket)]
    key = ("B" if head.word in ("Beta", "beta") else head.word, len(inside))
    order, scripts = _primes(head.scripts, scope)
    is_inverse = key == ("Phi", 1) and [each.spelling for each in head.scripts] == ["^-1"]
    if (
        (head.scripts and not is_inverse and (scripts or len(inside) > 1))
        or any(mark == "|" for mark, _ in arguments(bracket))
        or key not in elementary.CUSTOMARY
        or (len(inside) == 1 and stem(head) in scope.survey.variables)
    ):
        return None
    meaning, function = elementary.CUSTOMARY[key]
    scope.notes.append(f"{head.word} is {meaning}")
    if len(inside) == 1 and not (head.word == "Phi" and distributions.has_normal_law(scope)):
        scope.doubts.append(f"{head.word} has no definition, and was taken for {meaning}")
    if is_inverse:
        function = elementary.FUNCTIONS[elementary.INVERSES[head.word]]
    elif order != 0:
        function = partial(_derived, function, order, scope)
    return scope.shapes.elementwise(function, [scope.value(each) for each in inside])


def as_number(value: Tensor, scope: Scope) -> Expr:
    """What an unknown function sees of a vector: a weighted sum, which moves with every entry."""
    if not value.axes:
        return value.entry
    weights = scope.table.array("_weights", len(value.axes))
    return scope.shapes.summed(
        value.map(lambda entry: entry * weights[tuple(axis.symbol for axis in value.axes)])
    )


def _layout(bracket: Node) -> str:
    """What stands around the arguments, if more than commas: H(X | Y) is not H(X, Y), nor H(X | Y = y)."""
    around = [
        mark + "".join(part.spelling for part in each.items("relation")[:-1])
        for mark, each in arguments(bracket)
    ]
    return "" if set(around) <= {"", ","} else "·".join(around)


def _unknown(head: Node, bracket: Node, scope: Scope) -> Tensor | None:
    """A function with no definition is any function. A letter that also stands alone is a factor."""
    reference, inside, survey = scope.reference(head), [each for _, each in arguments(bracket)], scope.survey
    name = stem(head) or reference.name
    own = [after.base.parts[0] for called, after in survey.calls if stem(called) == name]
    looks_called = any(
        (stem(each) and not each.script("^")) or each.kind in ("number", "list", "condition") for each in own
    )
    if reference.rest and head.word in _USUAL_FUNCTIONS and name not in survey.variables and looks_called:
        scope.doubts.append(f"{name} may be a function, and has no definition")
        if reference.rest[0].spelling == "^-1" and not survey.rank(name):
            raise Unreadable(f"the function {name} has no definition")
    if len(inside) == 1 and (
        (reference.rest and reference.rest[0].text != "'")
        or scope.provider(reference.name, scope.indices(reference))
        or survey.rank(name)
    ):
        return None
    if (
        len(inside) == 1
        and name in survey.variables
        and not (stem(inside[0]) and head.word in (*_USUAL_FUNCTIONS, "p", "q", "pi"))
    ):
        scope.doubts += (
            [f"{name} may be a function, and has no definition"]
            if stem(inside[0]) and not inside[0].script("^")
            else []
        )
        return None
    is_operator = head.word in ("o", "cal O") or (
        name.is_capital and head.word not in survey.size_letters | set("CDKMNT")
    )
    if len(inside) == 1 and not (
        looks_called or name.is_word or head.word in _USUAL_FUNCTIONS or is_operator
    ):
        return None
    order = sympy.S(reference.name.marks.count("'"))
    function = scope.table.function(
        str(reference.name.without("'")), len(inside) + len(reference.indices), _layout(bracket)
    )
    scope.undefined[function] = f"the function {reference.name.without(chr(39))} has no definition"
    values = [scope.value(each.items("relation")[-1]) for each in inside]
    first, *others = [*(as_number(value, scope) for value in values), *scope.indices(reference)]
    entry = _derived(lambda place: function(place, *others), order, scope, first)
    return products.scripted(Tensor(entry), reference.rest, scope)
