"""What a plan is made of: sums and integrals against densities, with conditions as factors of 0 or 1."""

from __future__ import annotations

from functools import cache

import sympy
from sympy import Basic, Expr, S, Tuple
from sympy.core.symbol import Str

from derive.algebra.domains import REALS, Domain
from derive.probability.families import FAMILIES, INTEGERS, Distribution, Family
from derive.probability.questions import Inert

_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


class Variable(sympy.Symbol):
    """One random number, with no index left."""


class Holds(Inert):
    """`Holds(operator, left, right)`: 1 where the relation holds, and 0 elsewhere."""

    @property
    def operator(self) -> str:
        return self.args[0].name

    @property
    def gap(self) -> Expr:
        return self.args[1] - self.args[2]


class Delta(Inert):
    """`Delta(gap)`: it picks out where the gap is 0, by mass or by density."""


class Held(Inert):
    """`Held(question)`: one that is planned only when its sizes have their values."""


class Ratio(Inert):
    """`Ratio(part, whole)`: it has no value where the whole is 0, also if the two would cancel."""


UNDEFINED = Ratio(S.Zero, S.Zero)


class Weight(Inert):
    """`Weight(value, family, *parameters)`: the density there."""

    @property
    def value(self) -> Expr:
        return self.args[0]

    @property
    def distribution(self) -> Distribution:
        return Distribution(FAMILIES[self.args[1].name], self.args[2:])

    @property
    def is_discrete(self) -> bool:
        return self.distribution.family.is_discrete

    @property
    def support(self) -> Domain:
        return self.distribution.support


class Total(Weight):
    """`Total(value, is_discrete, *parts)`: the density of a sum of independent terms.

    Each part is a count of like terms, and the `Over` that gives the mean of one of them.
    """

    @property
    def is_discrete(self) -> bool:
        return bool(self.args[1])

    @property
    def parts(self) -> list[tuple[int, Over]]:
        return [(int(count), part) for count, part in self.args[2:]]

    @property
    def support(self) -> Domain:
        return INTEGERS if self.is_discrete else REALS


class Over(Inert):
    """`Over(body, weight, edges, peaks, is_charted)`: the sum or integral of the body against the weight.

    The body is smooth between its edges, if it is charted, and may change quickly near its peaks.
    """

    @property
    def body(self) -> Expr:
        return self.args[0]

    @property
    def weight(self) -> Weight:
        return self.args[1]

    @property
    def variable(self) -> Variable:
        return self.weight.value

    @property
    def edges(self) -> tuple[Expr, ...]:
        return self.args[2].args

    @property
    def peaks(self) -> tuple[Expr, ...]:
        return self.args[3].args

    @property
    def is_charted(self) -> bool:
        return bool(self.args[4])

    # As a binder

    @property
    def function(self) -> Basic:
        return Tuple(*self.args[:2])

    @property
    def limits(self) -> tuple[tuple[Variable]]:
        return ((self.variable,),)

    @property
    def free_symbols(self) -> set[Basic]:
        return self.function.free_symbols - {self.variable}


def weight(value: Expr, family: Family, *parameters: Expr) -> Weight:
    return Weight(value, Str(family.name), *parameters)


def holds(left: Expr, operator: str, right: Expr = S.Zero, is_denied: bool = False) -> Expr:
    operator = _OPPOSITES[operator] if is_denied else operator
    if (gap := left - right).is_Rational:
        return S(int(bool(sympy.Rel(gap, 0, operator))))
    return Holds(Str(operator), left, right)


@sympy.cacheit
def variables_in(expression: Basic) -> frozenset[Variable]:
    """Those that are not bound inside it."""
    if isinstance(expression, Variable):
        return frozenset([expression])
    found = frozenset().union(*map(variables_in, expression.args))
    return found - {expression.variable} if isinstance(expression, Over) else found


def put(expression: Basic, values: dict[Basic, Basic]) -> Basic:
    """Replace parts. SymPy is not let loose on absolute values and extremes, which it is slow over."""
    if expression in values:
        return values[expression]
    if not variables_in(expression):
        return expression
    return remade(expression, [put(part, values) for part in expression.args])


def remade(expression: Basic, parts: list[Basic]) -> Basic:
    if tuple(parts) == expression.args:
        return expression
    if isinstance(expression, Holds):
        return holds(parts[1], expression.operator, parts[2])
    is_slow = isinstance(expression, sympy.Max | sympy.Min | sympy.Abs | sympy.sign)
    if isinstance(expression, sympy.Rel | sympy.Derivative) or (
        is_slow and not all(part.is_Rational for part in parts)
    ):
        return expression.func(*parts, evaluate=False)
    return expression.func(*parts)


@cache
def generic(family: Family, count: int) -> tuple[Expr, sympy.Symbol, tuple[sympy.Symbol, ...]]:
    """A family's formula in letters of its own, with those letters."""
    variable, *parameters = sympy.symbols(f"_argument:{count + 1}", real=True)
    return family.density(variable, *parameters), variable, tuple(parameters)
