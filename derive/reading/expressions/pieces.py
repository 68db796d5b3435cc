"""The value of one piece: a name, a number, a fraction or brackets, with its scripts."""

from __future__ import annotations

import sympy
from sympy import KroneckerDelta, S

from derive.reading.errors import Unreadable
from derive.reading.expressions import brackets, conditions, functions
from derive.reading.expressions.arithmetic import elementary, numbers
from derive.reading.expressions.arithmetic.dots import UNCLEAR
from derive.reading.expressions.arithmetic.products import run_value
from derive.reading.expressions.arithmetic.scripts import power, scripted
from derive.reading.expressions.chance.scope import ModelScope
from derive.reading.symbols.names import ACCENTS, Name, Reference, is_small_latin
from derive.reading.symbols.tensors import Tensor
from derive.reading.syntax import Node
from derive.reading.syntax import vocabulary as known


def piece(node: Node, scope: ModelScope) -> Tensor:
    if reference := scope.survey.reference(node):
        return named(reference, node, scope)
    if node.base.kind == "brackets":
        return brackets.read(node, scope)
    return scripted(_atom(node.base, scope), node.scripts, scope)


def _atom(node: Node, scope: ModelScope) -> Tensor:
    if node.kind == "number":
        return Tensor(sympy.Rational(numbers.value(node, scope)))
    if node.kind == "fraction":
        return run_value(list(zip(("", "/"), map(scope.value, node.parts), strict=True)), scope)
    if node.kind == "binomial":
        if any(each.kind == "table" and each.text not in known.CASES for each in scope.survey.nodes):
            scope.caveats.doubt("beside a matrix, a binomial coefficient may be a column: write it as one")
        return Tensor(elementary.binomial(*(scope.whole(each, "count") for each in node.parts)))
    if node.kind == "root":
        value, degree = scope.value(node.parts[0]), scope.scalar(node.parts[1])
        if len(value.axes) == 2:
            raise Unreadable("the root of a matrix is not known")
        return value.map(lambda entry: elementary.root(entry, degree))
    if node.kind == "table":
        return brackets.table(node, scope)
    if node.text == r"\infty":
        return Tensor(S.Infinity)
    if node.kind == "accent":
        name = Name(f"({node.parts[0].spelling})", marks=(f"_{node.text}",))
        return scope.free(name, [])
    raise Unreadable(UNCLEAR if node.is_dots else f"{node.text or node.kind} has no meaning here")


def named(reference: Reference, node: Node, scope: ModelScope) -> Tensor:
    name, rest = reference.name, reference.rest
    is_function = name in scope.stated.functions and name.letter not in ("p", "P")
    if is_function and not scope.knows(name, len(reference.indices)):
        return functions.call(reference, None, scope)
    if not scope.knows(name, len(reference.indices)) and (constant := _constant(reference, node, scope)):
        return scripted(constant, rest[name.letter in ("C", "A") :], scope)
    if (entry := scope.survey.as_entry(reference)) and scope.choose(
        ("raised entry", name.letter), "", f"a superscript on {name.letter} picks an entry"
    ):
        return named(entry, node, scope)
    ways = (f"a superscript that is summed over is {each}" for each in ("a power", "an index"))
    may_be_index = rest and scope.survey.may_be_raised_index(reference)
    if may_be_index and (scope.survey.rank(name) == 1 or scope.choose("raised", *ways)):
        return named(scope.survey.with_raised_index(reference), node, scope)
    if len(reference.indices) == 2 == scope.survey.rank(name) and rest and node.scripts[0] is rest[0]:
        way = f"{node.spelling} is an entry of the power of {name}"
        if rest[0].text == "^" and scope.choose(("power first", node.start), "", way):
            return scripted(scope.look_up(name, []), node.scripts, scope)
    value, slot = scope.look_up(name, scope.indices(reference)), (name, len(reference.indices))
    is_square_given = slot in scope.stated.definitions and scope.stated.definitions[slot].head.rest
    if is_square_given and rest and rest[0].spelling == "^2":  # the root of σ² := v was never written
        return scripted(power(value, S(2), scope), rest[1:], scope)
    is_even = bool(rest) and rest[0].spelling in ("^-2", "^4", "^-4", "^6")
    if is_square_given and not (is_even or scope.survey.facts.is_unsigned(name)):
        scope.caveats.minor_doubt(f"only the square of {name} is given: declare its sign")
        scope.choose.disallow(("root", name), f"{name} is the positive root: declare its sign")
    return scripted(value, rest, scope)


def _constant(reference: Reference, node: Node, scope: ModelScope) -> Tensor | None:
    """What a letter stands for by custom, unless the author has given it another meaning."""
    name, survey, below = reference.name, scope.survey, node.script("_")
    if name == Name("e") and not below and (reference.rest or not survey.is_variable("e")):
        return Tensor(S.Exp1)
    above = node.script("^") if name.letter in ("C", "A") and reference.rest else None
    if below and above and _may_count(node, scope):
        total, chosen = scope.whole(below, "count"), scope.whole(above, "count")
        return Tensor(
            elementary.binomial(total, chosen) * (elementary.factorial(chosen) if name.letter == "A" else 1)
        )
    if name == Name("pi") and not below and not survey.is_variable("pi"):
        return Tensor(S.Pi)
    if name == Name("delta") and len(reference.indices) == 2:
        first, second = scope.indices(reference)
        if second in scope.shapes.spans:
            scope.shapes.suggest(first, scope.shapes.spans[second])
        return Tensor(KroneckerDelta(first, second))
    if (
        name.letter in ("I", "Id")
        and len(reference.indices) < 2
        and all(mark[0] == "_" and mark not in ACCENTS for mark in name.marks)
        and (name.bold or any(map(survey.rank, survey.names)) or survey.capitals)
    ):
        return scope.shapes.identity(
            conditions.span_of_size(scope.whole(below, "size"), scope) if below else None
        )
    if name.letter in ("0", "1"):
        if below and below.word not in survey.size_letters and not is_small_latin(below):
            scope.caveats.doubt(f"the subscript of {node.spelling} was taken for a size")
        return Tensor(S.One, scope.shapes.axis()) if name.letter == "1" else Tensor(S.Zero)
    if name == Name("e", bold=True) and len(reference.indices) == 1:
        axis, (index,) = scope.shapes.axis(), scope.indices(reference)
        scope.shapes.suggest(index, axis.span)
        scope.caveats.doubt("a bold e with an index was taken for a basis vector")
        return Tensor(KroneckerDelta(axis.symbol, index), axis)
    return None


def _may_count(node: Node, scope: ModelScope) -> bool:
    """Whether Cₙᵏ is a binomial coefficient, as French authors write it."""
    own = [piece for piece in scope.survey.pieces if piece.word == node.word]
    if not all(
        piece.script("_") and piece.script("^") and not scope.survey.is_transposed(piece) for piece in own
    ) or scope.survey.rank_of_letter(node.word):
        return False
    ways = (f"{node.word} with two scripts {each}" for each in ("counts choices", "is a power"))
    return not scope.choose(("counts", node.word), *ways)
