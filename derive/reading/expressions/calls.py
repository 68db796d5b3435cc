"""What a name with brackets after it is: a function of some kind, or a factor, as in p(1 − p)."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import sympy
from sympy import Expr

from derive.algebra.operators import At, Maximum, Repeated, derivative
from derive.reading.errors import Unreadable
from derive.reading.expressions import brackets, conditions, series
from derive.reading.expressions.arithmetic import (
    definedness,
    elementary,
    logarithms,
    products,
    slopes,
)
from derive.reading.expressions.arithmetic.elementary import as_number
from derive.reading.expressions.arithmetic.scripts import scripted
from derive.reading.expressions.chance import distributions, expectation, probability
from derive.reading.expressions.chance.scope import ModelScope
from derive.reading.expressions.functions import (
    USUAL_FUNCTIONS,
    USUAL_VARIABLES,
    asks_inverse,
    call,
    definition_of,
    is_argument,
    is_function,
    primes,
)
from derive.reading.symbols.facts import EXPECTATIONS, WITH_DENSITY, arguments, calls, pieces
from derive.reading.symbols.names import Reference, letters, stem
from derive.reading.symbols.operators import is_prefix
from derive.reading.symbols.survey import MATRIX_FUNCTIONS
from derive.reading.symbols.tensors import Factor, Tensor
from derive.reading.syntax import Node, Parts, joined
from derive.reading.syntax import vocabulary as known

_CIRCULAR = ("sin", "cos", "tan", "cot", "sec", "csc")
_INDICATORS = ("bold 1", "bb I", "I", "bold I", "chi", "delta", "ind", "Ind")


def read(parts: Parts, scope: ModelScope) -> Factor | None:
    head, rest = parts[0], parts[1:]
    reference = scope.survey.reference(head)
    if reference is None:
        return _composed(head, rest, scope)
    is_called = rest and rest[0].base.kind == "brackets" and rest[0].base.text in ("((", "[[", "setset")
    bracket = rest[0] if is_called else None
    name = reference.name
    if head.word == "log":  # a given about it only settles its base
        return _usual(head, bracket, rest, scope)
    if bracket and definition_of(reference, bracket, scope) and not _is_product(reference, bracket, scope):
        if rest[1:] and rest[1].base.text == "((" and stem(bracket.base.parts[0]) in scope.stated.functions:
            raise Unreadable(f"{head.spelling}{bracket.spelling} may be a composition: write it as f(g(x))")
        return scripted(call(reference, bracket, scope), bracket.scripts, scope), rest[1:]
    if scope.knows(name, len(reference.indices)) and head.word not in (*WITH_DENSITY, "Gamma"):
        return _with_idle_arguments(reference, head, bracket, rest, scope)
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
    of_chance = (probability.read, expectation.read, distributions.density, distributions.divergence)
    readers = (_extreme, *of_chance, _customary, _unknown)
    value = next(filter(None, (reader(head, bracket, scope) for reader in readers)), None)
    return (scripted(value, bracket.scripts, scope), rest[1:]) if value else None


def _composed(head: Node, rest: Parts, scope: ModelScope) -> Factor | None:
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
        return scripted(scope.value(argument), rest[0].scripts, scope), rest[1:]
    if head.base.text != "((" or "circ" in marks or any(calls(head)):
        return None
    own, inside = (
        [each for each in pieces(side) if scope.reference(each).name in scope.stated.functions]
        for side in (head.base, argument)
    )
    if not own or inside or any(each.text == "'" for each in head.scripts) or not is_argument(rest[0], scope):
        return None
    called = {id(each): Node("brackets", "{", (joined("term", [each, argument]),)) for each in own}
    return scripted(scope.value(head.with_parts(called)), rest[0].scripts, scope), rest[1:]


def _is_product(reference: Reference, bracket: Node, scope: ModelScope) -> bool:
    """With p(x) defined, p(1 − p) is still a product."""
    return any(stem(each) == reference.name for each in pieces(bracket.base)) and all(
        stem(called) != reference.name for called, _ in calls(bracket.base)
    )


def _with_idle_arguments(
    reference: Reference, head: Node, bracket: Node | None, rest: Parts, scope: ModelScope
) -> Factor | None:
    """J(β), where J was defined without arguments, only says what J depends on."""
    definition = scope.stated.definitions.get((reference.name, len(reference.indices)))
    if bracket is None or definition is None or (reference.name, len(reference.indices)) in scope.bindings:
        return None
    inside = [each for _, each in arguments(bracket)]
    named, used = (each for each in inside if not each.is_dots), scope.mentions(definition.body)
    if all(
        stem(each) and not each.script("^") and scope.survey.letter(each).lower() in used for each in named
    ):
        return scripted(scope.constructs.piece(head, scope), bracket.scripts, scope), rest[1:]
    is_number = inside[0].kind == "number"
    if (head.word in USUAL_FUNCTIONS and (stem(inside[0]) or is_number)) or (
        is_number and USUAL_VARIABLES & letters(definition.body)
    ):
        scope.caveats.doubt(f"{reference.name} is defined without arguments, but is written with one")
    return None


def _indicator(head: Node, bracket: Node | None, rest: Parts, scope: ModelScope) -> Factor | None:
    below, powers = head.script("_"), [each for each in head.scripts if each.text != "_"]
    if below and (inner := below.parts[0] if below.kind == "brackets" else below).kind in (
        "relation",
        "join",
    ):
        return scripted(Tensor(conditions.indicator(inner, scope)), _powers(powers), scope), rest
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
    return scripted(Tensor(value), [*_powers(powers), *bracket.scripts], scope), rest[1:]


def _powers(scripts: Parts) -> Parts:
    """The scripts on the name of a function, which can only be powers of its value."""
    if unknown := [each for each in scripts if each.text != "^" or each.parts[0].kind != "number"]:
        raise Unreadable(f"the script {unknown[0].spelling} has no meaning there")
    return scripts


def _usual(head: Node, bracket: Node | None, rest: Parts, scope: ModelScope) -> Factor:
    word, power = head.word, head.script("^")
    if word == "exp" and power and len(head.scripts) == 1 and (not bracket or power.kind != "number"):
        return scripted(Tensor(sympy.E), head.scripts, scope), rest
    if word in elementary.INVERSES and asks_inverse(word, head.scripts, scope):
        return _usual(Node("name", elementary.INVERSES[word]), bracket, rest, scope)
    order, scripts = primes([each for each in head.scripts if word != "log" or each.text != "_"], scope)
    is_reciprocal = word in elementary.INVERSES and power and power.spelling == "-1"
    if any(each.text == "^" and each.parts[0].kind != "number" for each in scripts) and not is_reciprocal:
        raise Unreadable(f"{head.spelling} is not known")
    if word in elementary.OF_ARRAYS and order != 0:
        raise Unreadable(f"the derivative {head.spelling} is not known")
    is_diagonal = word == "diag" and not scripts
    if (
        is_diagonal
        and bracket
        and bracket.base.parts[0].kind != "list"
        and not scope.value(bracket.base).axes
    ):
        index, axis = series.implicit_index([bracket.base], scope), scope.shapes.axis()  # diag(pᵢ)
        with scope.valued(index, axis.symbol):
            matrix = elementary.diagonal(Tensor(scope.scalar(bracket.base), axis), scope)
        return scripted(matrix, [each for each in bracket.scripts if each.text != "_"], scope), rest[1:]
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
    return scripted(value, [*scripts, *after], scope), left


def _with_angles(word: str, argument: Expr, scope: ModelScope) -> Callable[[Expr], Expr]:
    """The function of that name. In sin 30 = ½ and arctan 1 = 45, the sign for degrees may be left out."""
    function, degree = elementary.FUNCTIONS[word], sympy.pi / 180
    takes_angle = word in _CIRCULAR and argument.is_Rational
    gives_angle = word.removeprefix("arc").removeprefix("a") in _CIRCULAR and word not in _CIRCULAR
    has_radians = any(each.word == "pi" or each.text == "°" for each in scope.survey.claim.walk())
    has_angle = (takes_angle or (gives_angle and argument.is_number)) and not has_radians
    if has_angle and scope.choose.excuse("degrees", "angles are in degrees: write ° after them"):
        return lambda value: function(value * degree) if takes_angle else function(value) / degree
    return function


def _derived(function: Callable[[Expr], Expr], order: Expr, scope: ModelScope, place: Expr) -> Expr:
    if order == 0:
        return function(place)
    step = scope.shapes.symbol("x", integer=False)
    if slopes.is_low(order):
        return At(derivative(function(step), *[step] * order), (step, place, place))
    return Repeated(function(step), (step, order, place))


def _argument(word: str, bracket: Node | None, rest: Parts, scope: ModelScope) -> tuple[Tensor, Parts, Parts]:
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
            is_outside = not scope.choose.excuse(key, inside)
        if is_outside:
            return scope.constructs.piece(bracket.base, scope), bracket.scripts, rest[1:]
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
    if is_short and len(left) > len(end):  # ln 2x is hardly x ln 2
        scope.choose.disallow(("short", rest[0].start), reaches[1])
    return value, [], left


def _extreme(head: Node, bracket: Node, scope: ModelScope) -> Tensor | None:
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


def _customary(head: Node, bracket: Node, scope: ModelScope) -> Tensor | None:
    inside = [each for _, each in arguments(bracket)]
    key = ("B" if head.word in ("Beta", "beta") else head.word, len(inside))
    order, scripts = primes(head.scripts, scope)
    is_inverse = key == ("Phi", 1) and [each.spelling for each in head.scripts] == ["^-1"]
    if (
        (head.scripts and not is_inverse and (scripts or len(inside) > 1))
        or any(mark == "|" for mark, _ in arguments(bracket))
        or key not in elementary.CUSTOMARY
        or (len(inside) == 1 and stem(head) in scope.survey.variables)
    ):
        return None
    meaning, function = elementary.CUSTOMARY[key]
    scope.caveats.note(f"{head.word} is {meaning}")
    if len(inside) == 1 and not (head.word == "Phi" and distributions.has_normal_law(scope)):
        scope.caveats.doubt(f"{head.word} has no definition, and was taken for {meaning}")
    if is_inverse:
        function = elementary.FUNCTIONS[elementary.INVERSES[head.word]]
    elif order != 0:
        function = partial(_derived, function, order, scope)
    return scope.shapes.elementwise(function, [scope.value(each) for each in inside])


def _layout(bracket: Node) -> str:
    """What stands around the arguments, if more than commas: H(X | Y) is not H(X, Y), nor H(X | Y = y)."""
    around = [
        mark + "".join(part.spelling for part in each.items("relation")[:-1])
        for mark, each in arguments(bracket)
    ]
    return "" if set(around) <= {"", ","} else "·".join(around)


def _unknown(head: Node, bracket: Node, scope: ModelScope) -> Tensor | None:
    """A function with no definition is any function. A letter that also stands alone is a factor."""
    reference, inside, survey = scope.reference(head), [each for _, each in arguments(bracket)], scope.survey
    name = stem(head) or reference.name
    own = [after.base.parts[0] for called, after in survey.calls if stem(called) == name]
    looks_called = any(
        (stem(each) and not each.script("^")) or each.kind in ("number", "list", "condition") for each in own
    )
    if reference.rest and head.word in USUAL_FUNCTIONS and name not in survey.variables and looks_called:
        scope.caveats.doubt(f"{name} may be a function, and has no definition")
        if reference.rest[0].spelling == "^-1" and not survey.rank(name):
            raise Unreadable(f"the function {name} has no definition")
    is_scripted = reference.rest and reference.rest[0].text != "'"
    if len(inside) == 1 and (
        is_scripted or scope.provider(reference.name, scope.indices(reference)) or survey.rank(name)
    ):
        return None
    is_factor = len(inside) == 1 and name in survey.variables
    if is_factor and not (stem(inside[0]) and head.word in (*USUAL_FUNCTIONS, "p", "q", "pi")):
        if stem(inside[0]) and not inside[0].script("^"):
            scope.caveats.doubt(f"{name} may be a function, and has no definition")
        return None
    is_operator = head.word in ("o", "cal O") or (
        name.is_capital and head.word not in survey.size_letters | set("CDKMNT")
    )
    if len(inside) == 1 and not (looks_called or name.is_word or head.word in USUAL_FUNCTIONS or is_operator):
        return None
    order = sympy.S(reference.name.marks.count("'"))
    function = scope.table.function(
        str(reference.name.without("'")), len(inside) + len(reference.indices), _layout(bracket)
    )
    scope.caveats.undefined[function] = f"the function {reference.name.without(chr(39))} has no definition"
    values = [scope.value(each.items("relation")[-1]) for each in inside]
    first, *others = [*(as_number(value, scope) for value in values), *scope.indices(reference)]
    entry = _derived(lambda place: function(place, *others), order, scope, first)
    return scripted(Tensor(entry), reference.rest, scope)
