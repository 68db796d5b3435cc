"""What a power, a transpose, an index or a factorial does to a value."""

from __future__ import annotations

from functools import reduce
from itertools import pairwise

import sympy
from sympy import S

from derive.reading.errors import Unreadable
from derive.reading.expressions.arithmetic import definedness, elementary
from derive.reading.symbols.names import subscript_parts
from derive.reading.symbols.scope import Scope
from derive.reading.symbols.tensors import Tensor
from derive.reading.syntax import Node, Parts


def scripted(value: Tensor, scripts: Parts, scope: Scope) -> Tensor:
    if any(first.text == second.text == "!" for first, second in pairwise(scripts)):
        raise Unreadable("a double factorial is not known")
    if not value.axes and [each.text for each in scripts if each.spelling[1:].isdigit()] == ["^", "^"]:
        scope.caveats.minor_doubt("a power of a power needs brackets")
    return reduce(lambda value, script: _script(value, script, scope), scripts, value)


def _script(value: Tensor, script: Node, scope: Scope) -> Tensor:
    if script.text == "!":
        scope.granted.needs_whole(value.entry, "count")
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
    letters = (each for each in scope.granted.domains.items() if isinstance(each[0], sympy.Symbol))
    unsigned = {
        name: sympy.Dummy(nonnegative=True) for name, domain in letters if domain.lower.is_nonnegative
    }
    if is_decimal or base.entry.xreplace(unsigned).is_nonnegative:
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
    is_norm = value.axes and exponent == 2 and scope.choose("square", *ways)
    return Tensor(scope.shapes.summed(result)) if is_norm else result
