"""The value of a sum of products: where each factor ends, and what its scripts do."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import reduce
from itertools import pairwise

import sympy
from sympy import Add, KroneckerDelta, S

from derive.reading.errors import ShapeMismatch, Unreadable
from derive.reading.expressions import (
    brackets,
    calculus,
    calls,
    definedness,
    dots,
    elementary,
    numbers,
    series,
)
from derive.reading.symbols.names import ACCENTS, Name, Reference, is_small_latin, subscript_parts
from derive.reading.symbols.scope import Definition, Scope
from derive.reading.symbols.survey import is_series
from derive.reading.symbols.tensors import Tensor
from derive.reading.syntax import Node
from derive.reading.syntax import vocabulary as known

Parts = Sequence[Node]
Factor = tuple[Tensor, Parts]  # a value, and the parts that are left after it


def evaluate(node: Node, scope: Scope) -> Tensor:
    if node.kind in ("logic", "condition", "list", "relation", "join", "mark"):
        raise Unreadable(f"{node.spelling} is not a quantity")
    values = [
        product(parts, scope).map(operator.neg if negative else operator.pos)
        for negative, parts in series.terms(node, scope)
    ]
    if len(values) == 1:
        return values[0]
    return definedness.kept(scope.shapes.elementwise(Add, values, "add"), values, scope)


def product(parts: Parts, scope: Scope) -> Tensor:
    if not parts:
        raise Unreadable("an operator has nothing to act on")
    runs: list[list[tuple[str, Tensor]]] = [[]]  # what stands between ⊙ signs
    parts = dots.multiplied(parts, scope)
    while parts:
        sign = parts[0].text if parts[0].kind == "mark" and parts[0].text not in known.SIGNS.values() else ""
        value, parts = (denominator if sign == "/" else factor)(parts[bool(sign) :], scope)
        runs += [[]] if sign in ("odot", "circ") else []
        runs[-1].append((sign, value))
    values = [definedness.kept(_multiplied(run, scope), _factors(run), scope) for run in runs]
    if len(values) == 1:
        return values[0]
    if any(run[0][0] == "circ" for run in runs) and not any(value.axes for value in values):
        raise Unreadable("∘ is read only between vectors or matrices: write a composition as f(g(x))")
    return scope.shapes.elementwise(sympy.Mul, values, "multiply entry by entry")


def _factors(run: list[tuple[str, Tensor]]) -> list[Tensor]:
    values = [value for _, value in run]
    return values + [value.map(lambda entry: 1 / entry) for sign, value in run if sign == "/"]


def _multiplied(run: list[tuple[str, Tensor]], scope: Scope) -> Tensor:
    shapes = scope.shapes
    if not run or run[0][0] == "/":
        raise Unreadable("an operator has nothing to act on")
    result = run[0][1]
    for place, (sign, value) in enumerate(run[1:], 1):
        if sign == "/":
            if len({shapes.root(axis.span) for axis in value.axes}) < len(value.axes):
                scope.minor_doubts.append("dividing by a square matrix may mean its inverse: write that")
            result = shapes.elementwise(elementary.divide, [result, value], "divide")
        elif sign == "otimes" and [len(result.axes), len(value.axes)] != [1, 1]:
            raise Unreadable("⊗ is read only between two vectors")
        elif sign == "otimes" or (sign == "." and result.rows and not result.columns and value.rows):
            pair = (result, value.transposed) if sign == "otimes" else (result.transposed, value)
            result = shapes.multiply(*pair)
        elif shapes.fits(result, value):
            result = shapes.multiply(result, value)
        elif (
            value.columns
            and not value.rows
            and not (later := _multiplied([("", value), *run[place + 1 :]], scope)).axes
        ):
            return shapes.multiply(result, later)  # A xᵀy
        elif shapes.alike(result, value):
            scope.minor_doubts += ["× between two vectors may be their cross product"] * (sign == "*")
            ways = (
                "two vectors side by side are multiplied entry by entry",
                "two vectors side by side are a dot product",
            )
            result = shapes.elementwise(sympy.Mul, [result, value])
            result = Tensor(shapes.summed(result)) if scope.choose("vector product", *ways) else result
        else:
            raise ShapeMismatch(
                f"cannot multiply {shapes.describe(result)} by {shapes.describe(value)}",
                "multiply",
                (result.form, value.form),
            )
    return result


def denominator(parts: Parts, scope: Scope) -> Factor:
    first, rest = factor(parts, scope)
    whole, after = run_of_factors(first, rest, scope)
    below = "".join(each.spelling for each in parts[: len(parts) - len(after)])
    if len(after) == len(rest) or scope.choose(
        ("slash", parts[0].start), f"all of {below} divides", f"only the first factor of {below} divides"
    ):
        return first, rest
    return whole, after


def run_of_factors(first: Tensor, parts: Parts, scope: Scope) -> Factor:
    """Go on multiplying for as long as factors stand side by side, up to a function or an operator."""
    run = [("", first)]
    while parts and parts[0].kind != "mark" and not calls.is_prefix(parts[0]):
        value, parts = factor(parts, scope)
        run.append(("", value))
    try:
        return definedness.kept(_multiplied(run, scope), _factors(run), scope), parts
    except ShapeMismatch:
        return first, [
            Node("misfit", "a product of these shapes"),
            *parts,
        ]  # unreadable, if this way is chosen


def factor(parts: Parts, scope: Scope) -> Factor:
    if not parts:
        raise Unreadable("an operator has nothing to act on")
    head, rest = parts[0], parts[1:]
    if head.kind == "mark" and head.text in ("+-", "-+"):
        raise Unreadable("± stands for two claims: write them apart")
    if (mixed := numbers.mixed(parts, scope)) is not None:
        return scripted(Tensor(sympy.Rational(mixed)), rest[0].scripts, scope), rest[1:]
    if head.kind == "mark" and head.text in ("+", "-"):
        value, rest = factor(rest, scope)
        return value.map(operator.neg if head.text == "-" else operator.pos), rest
    if head.word == "nothing" and (head.script("^") or head).spelling in ("t", "T", r"\top"):
        value, rest = factor(rest, scope)
        return value.transposed, rest
    for phrase, body in scope.survey.facts.phrases:
        *before, last = phrase.items("term")
        found = parts[len(before)] if len(parts) > len(before) else head
        if (
            list(parts[: len(before)]) == before
            and (found.base, found.scripts[: len(last.scripts)]) == (last.base, last.scripts)
            and found.script("_") == last.script("_")
        ):
            value = scope.written_out(Definition(Reference(Name(phrase.spelling)), None, body), [])
            return scripted(value, found.scripts[len(last.scripts) :], scope), parts[len(before) + 1 :]
    if head.kind == "series":
        return dots.total(head, scope), rest
    if is_series(head):
        return series.read(head, rest, scope)
    return calculus.read(parts, scope) or calls.read(parts, scope) or (piece(head, scope), rest)


def piece(node: Node, scope: Scope) -> Tensor:
    if reference := scope.survey.reference(node):
        return named(reference, node, scope)
    if node.base.kind == "brackets":
        return brackets.read(node, scope)
    return scripted(_atom(node.base, scope), node.scripts, scope)


def _atom(node: Node, scope: Scope) -> Tensor:
    if node.kind == "number":
        return Tensor(sympy.Rational(numbers.value(node, scope)))
    if node.kind == "fraction":
        run = list(zip(("", "/"), map(scope.value, node.parts), strict=True))
        return definedness.kept(_multiplied(run, scope), _factors(run), scope)
    if node.kind == "binomial":
        if any(each.kind == "table" and each.text not in known.CASES for each in scope.survey.nodes):
            scope.doubts.append("beside a matrix, a binomial coefficient may be a column: write it as one")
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
    raise Unreadable(
        "the pattern of the dots is not clear"
        if node.is_dots
        else f"{node.text or node.kind} has no meaning here"
    )


def named(reference: Reference, node: Node, scope: Scope) -> Tensor:
    name, rest = reference.name, reference.rest
    if (
        name in scope.functions
        and not scope.knows(name, len(reference.indices))
        and name.letter not in ("p", "P")
    ):
        return calls.call(reference, None, scope)
    if not scope.knows(name, len(reference.indices)) and (constant := _constant(reference, node, scope)):
        return scripted(constant, rest[name.letter in ("C", "A") :], scope)
    if (entry := scope.survey.as_entry(reference)) and scope.choose(
        ("raised entry", name.letter), "", f"a superscript on {name.letter} picks an entry"
    ):
        return named(entry, node, scope)
    if (
        rest
        and scope.survey.may_be_raised_index(reference)
        and (
            scope.survey.rank(name) == 1
            or scope.choose(
                "raised",
                "a superscript that is summed over is a power",
                "a superscript that is summed over is an index",
            )
        )
    ):
        return named(scope.survey.with_raised_index(reference), node, scope)
    if len(reference.indices) == 2 == scope.survey.rank(name) and rest and node.scripts[0] is rest[0]:
        way = f"{node.spelling} is an entry of the power of {name}"
        if rest[0].text == "^" and scope.choose(("power first", node.start), "", way):
            return scripted(scope.look_up(name, []), node.scripts, scope)
    value, slot = scope.look_up(name, scope.indices(reference)), (name, len(reference.indices))
    is_square_given = slot in scope.definitions and scope.definitions[slot].head.rest
    if is_square_given and rest and rest[0].spelling == "^2":  # the root of σ² := v was never written
        return scripted(power(value, S(2), scope), rest[1:], scope)
    is_even = bool(rest) and rest[0].spelling in ("^-2", "^4", "^-4", "^6")
    if is_square_given and not (is_even or scope.is_prose or scope.survey.facts.is_unsigned(name)):
        scope.minor_doubts.append(f"only the square of {name} is given: declare its sign")
        scope.choose.disallow(("root", name), f"{name} is the positive root: declare its sign")
    return scripted(value, rest, scope)


def _constant(reference: Reference, node: Node, scope: Scope) -> Tensor | None:
    """What a letter stands for by custom, unless the author has given it another meaning."""
    name, survey, below = reference.name, scope.survey, node.script("_")
    if name == Name("e") and not below and (reference.rest or not survey.is_variable("e")):
        return Tensor(S.Exp1)
    if (
        name.letter in ("C", "A")
        and below
        and reference.rest
        and (above := node.script("^"))
        and _may_count(node, scope)
    ):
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
        and (name.bold or any(map(survey.rank, survey.names)) or (survey.capitals and not scope.is_prose))
    ):
        return scope.shapes.identity(
            brackets.span_of_size(scope.whole(below, "size"), scope) if below else None
        )
    if name.letter in ("0", "1"):
        if below and below.word not in survey.size_letters and not is_small_latin(below):
            scope.doubts.append(f"the subscript of {node.spelling} was taken for a size")
        return Tensor(S.One, scope.shapes.axis()) if name.letter == "1" else Tensor(S.Zero)
    if name == Name("e", bold=True) and len(reference.indices) == 1:
        axis, (index,) = scope.shapes.axis(), scope.indices(reference)
        scope.shapes.suggest(index, axis.span)
        scope.doubts.append("a bold e with an index was taken for a basis vector")
        return Tensor(KroneckerDelta(axis.symbol, index), axis)
    return None


def _may_count(node: Node, scope: Scope) -> bool:
    """Whether Cₙᵏ is a binomial coefficient, as French authors write it."""
    own = [piece for piece in scope.survey.pieces if piece.word == node.word]
    if not all(
        piece.script("_") and piece.script("^") and not scope.survey.is_transposed(piece) for piece in own
    ) or scope.survey.rank_of_letter(node.word):
        return False
    return not scope.choose(
        ("counts", node.word),
        f"{node.word} with two scripts counts choices",
        f"{node.word} with two scripts is a power",
    )


def scripted(value: Tensor, scripts: Parts, scope: Scope) -> Tensor:
    if any(first.text == second.text == "!" for first, second in pairwise(scripts)):
        raise Unreadable("a double factorial is not known")
    if not value.axes and [each.text for each in scripts if each.spelling[1:].isdigit()] == ["^", "^"]:
        scope.minor_doubts.append("a power of a power needs brackets")
    return reduce(lambda value, script: _script(value, script, scope), scripts, value)


def _script(value: Tensor, script: Node, scope: Scope) -> Tensor:
    if script.text == "!":
        scope.needs_whole(value.entry, "count")
        return value.map(elementary.factorial)
    if script.text == "°":
        return value.map(lambda entry: entry * S.Pi / 180)
    if script.text == "%":
        return value.map(lambda entry: entry / 100)
    if script.text == "'" and value.axes:
        return value.transposed
    if script.text == "_":
        indices = [scope.whole(each, "index") for each in _entry_indices(script.parts[0], len(value.axes))]
        if 0 < len(indices) <= len(value.axes):
            return scope.shapes.pick(value, indices)
    if script.text != "^":
        raise Unreadable(f"the script {script.spelling} has no meaning there")
    (exponent,) = script.parts
    if exponent.spelling in (r"-\top", "-T") and len(value.axes) == 2:
        return elementary.inverse(value, scope).transposed
    if exponent.spelling == r"\top" or (exponent.spelling in ("T", "t") and value.axes):
        return value.transposed
    if exponent.spelling == "T" and value.entry is not S.Exp1 and not scope.survey.t_is_a_variable:
        return value
    raised = scope.value(exponent)
    if raised.axes and value.entry is S.Exp1:
        return elementary.entrywise(elementary.exponential, "exp", raised, scope)
    if raised.axes:
        return scope.shapes.elementwise(elementary.power, [value, raised])
    if _is_odd_root(value, raised.entry, exponent, scope):
        return definedness.kept(Tensor(elementary.real_power(value.entry, raised.entry)), [value], scope)
    return definedness.kept(power(value, raised.entry, scope), [value, raised], scope)


def _is_odd_root(base: Tensor, exponent: sympy.Expr, written: Node, scope: Scope) -> bool:
    """Whether a power such as ⅓ is taken of negative numbers too. A decimal exponent names no root."""
    if base.axes or not exponent.is_Rational or exponent.is_Integer or exponent.q % 2 == 0:
        return False
    is_decimal = any(each.kind == "number" and not each.text.isdigit() for each in written.walk())
    unsigned = {
        name: sympy.Dummy(nonnegative=True)
        for name, domain in scope.domains.items()
        if isinstance(name, sympy.Symbol) and domain.lower.is_nonnegative
    }
    if is_decimal or scope.is_prose or base.entry.xreplace(unsigned).is_nonnegative:
        return False
    return not scope.choose.excuse(
        "odd root", f"the base of the power {exponent} is not negative: declare it"
    )


def _entry_indices(subscript: Node, rank: int) -> list[Node]:
    """The i and j of (AB)ᵢⱼ."""
    runs = subscript_parts(subscript)
    if rank == 2 and subscript.kind == "number" and len(subscript.text) == 2:
        return [Node("number", digit) for digit in subscript.text]
    return [piece for run in runs for piece in run]


def power(value: Tensor, exponent: sympy.Expr, scope: Scope) -> Tensor:
    if len(value.axes) == 2:
        if not exponent.is_Integer or not 0 < abs(exponent) <= 6:
            raise Unreadable(f"the power {exponent} of a matrix is not known")
        return reduce(
            scope.shapes.multiply,
            [value if exponent > 0 else elementary.inverse(value, scope)] * abs(exponent),
        )
    result = value.map(lambda entry: elementary.power(entry, exponent))
    ways = ("a vector is squared entry by entry", "the square of a vector is its squared norm")
    return (
        Tensor(scope.shapes.summed(result))
        if value.axes and exponent == 2 and scope.choose("square", *ways)
        else result
    )
