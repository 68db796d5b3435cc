"""The value of a sum of products, and where each factor ends."""

from __future__ import annotations

import operator

import sympy
from sympy import Add

from derive.reading.errors import ShapeMismatch, Unreadable
from derive.reading.expressions.arithmetic import definedness, dots, elementary, numbers, reach
from derive.reading.expressions.arithmetic.scripts import scripted
from derive.reading.symbols.names import Name, Reference
from derive.reading.symbols.operators import is_prefix
from derive.reading.symbols.scope import Definition, Scope
from derive.reading.symbols.tensors import Factor, Tensor
from derive.reading.syntax import Node, Parts
from derive.reading.syntax import vocabulary as known


def evaluate(node: Node, scope: Scope) -> Tensor:
    if node.kind in ("logic", "condition", "list", "relation", "join", "mark"):
        raise Unreadable(f"{node.spelling} is not a quantity")
    values = [
        product(parts, scope).map(operator.neg if negative else operator.pos)
        for negative, parts in reach.terms(node, scope)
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
    values = [run_value(run, scope) for run in runs]
    if len(values) == 1:
        return values[0]
    if any(run[0][0] == "circ" for run in runs) and not any(value.axes for value in values):
        raise Unreadable("∘ is read only between vectors or matrices: write a composition as f(g(x))")
    return scope.shapes.elementwise(sympy.Mul, values, "multiply entry by entry")


def run_value(run: list[tuple[str, Tensor]], scope: Scope) -> Tensor:
    """Of factors, each with the sign before it."""
    divisors = [value.map(lambda entry: 1 / entry) for sign, value in run if sign == "/"]
    return definedness.kept(_multiplied(run, scope), [value for _, value in run] + divisors, scope)


def _multiplied(run: list[tuple[str, Tensor]], scope: Scope) -> Tensor:
    shapes = scope.shapes
    if not run or run[0][0] == "/":
        raise Unreadable("an operator has nothing to act on")
    result = run[0][1]
    for place, (sign, value) in enumerate(run[1:], 1):
        if sign == "/":
            if len({shapes.root(axis.span) for axis in value.axes}) < len(value.axes):
                scope.caveats.minor_doubt("dividing by a square matrix may mean its inverse: write that")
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
            scope.caveats.minor += ["× between two vectors may be their cross product"] * (sign == "*")
            ways = (
                "two vectors side by side are _multiplied entry by entry",
                "two vectors side by side are a dot product",
            )
            result = shapes.elementwise(sympy.Mul, [result, value])
            result = Tensor(shapes.summed(result)) if scope.choose("vector product", *ways) else result
        else:
            raise shapes.mismatch("cannot multiply {} by {}", result, value)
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
    while parts and parts[0].kind != "mark" and not is_prefix(parts[0]):
        value, parts = factor(parts, scope)
        run.append(("", value))
    try:
        return run_value(run, scope), parts
    except ShapeMismatch:
        # Unreadable, if this way is chosen.
        return first, [Node("misfit", "a product of these shapes"), *parts]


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
        is_same = (found.base, found.scripts[: len(last.scripts)]) == (last.base, last.scripts)
        if list(parts[: len(before)]) == before and is_same and found.script("_") == last.script("_"):
            value = scope.written_out(Definition(Reference(Name(phrase.spelling)), None, body), [])
            return scripted(value, found.scripts[len(last.scripts) :], scope), parts[len(before) + 1 :]
    return scope.constructs.factor(parts, scope)
