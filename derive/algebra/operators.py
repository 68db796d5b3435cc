"""Operators that SymPy lacks, or evaluates too eagerly. They are inert: the algebra gives them meaning."""

from __future__ import annotations

from functools import lru_cache

import sympy
from sympy import Basic, Expr, Symbol, Tuple
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.logic.boolalg import Boolean


class Unsupported(ValueError):
    """The algebra cannot carry out an operation. The message says on what."""


class BadQuestion(Unsupported):
    """A question that cannot be read, or that leaves out what its goal needs."""


class Binder(Expr):
    """Like `Sum(function, (variable, lower, upper))`, it binds a variable over a range."""

    is_commutative = True

    def __new__(cls, function: Basic, limits: tuple[Symbol, Expr | int, Expr | int]) -> Binder:
        return Expr.__new__(cls, sympy.sympify(function, strict=True), Tuple(*limits))

    @property
    def function(self) -> Basic:
        return self.args[0]

    @property
    def limits(self) -> tuple[Tuple]:
        return (self.args[1],)

    @property
    def free_symbols(self) -> set[Basic]:
        variable, *ends = self.args[1]
        return (self.function.free_symbols - {variable}).union(*(end.free_symbols for end in ends))


class Maximum(Binder):
    """The largest value over a range of integers."""


class Minimum(Binder):
    """The least value over a range of integers. It is only for showing: the algebra has minus a maximum."""


class ArgMin(Binder):
    """The one point of an open interval where a function is least."""


class Least(Binder):
    """The least value of a function on an open interval."""


class Approach(Binder):
    """The limit as the variable crosses its range, from the first end towards the second."""


class At(Binder):
    """`At(derivative, (variable, place, place))`: a derivative, with its variable then put to a value."""


class Root(Binder):
    """The one point of an open interval where a function is 0, as in the value of an inverse function."""


class Repeated(Binder):
    """`Repeated(function, (variable, order, place))`: the derivative of a symbolic order, at a place."""


class Vector(Binder):
    """All values over a range of integers. A vector of vectors is a matrix, row by row."""


class Determinant(Expr):
    """`Determinant(matrix)`, of a `Vector` of vectors."""

    is_commutative = is_real = True


class Inverse(Expr):
    """`Inverse(matrix, row, column)`: one entry of the inverse of a `Vector` of vectors."""

    is_commutative = True


class Slope(Expr):
    """`Slope(function, variable, side)`: the derivative from the right (side 1) or from the left (side −1)."""

    is_commutative = True


class InverseEntry(Expr):
    """`InverseEntry(A[j, l])`: entry j, l of the inverse of the square matrix A."""

    is_commutative = True


class Minimiser(Expr):
    """`Minimiser(function, unknown, condition)`: where a function is least, among the points that meet a condition.

    If the unknown is an entry such as w[j], the whole array moves, and this is that entry of the best one.
    """

    is_commutative = True


class MultipleIntegral(Expr):
    """`MultipleIntegral(function, vector, condition)`: over all values of the entries of a `Vector` of names.

    Under the condition that they add up to 1, it is over all entries but one.
    """

    is_commutative = True


class Proportional(Boolean):
    """`Proportional(left, right, factor, variables)`: left is factor times right, and the factor is constant."""

    @property
    def equation(self) -> sympy.Eq:
        return equation(self.args[0], self.args[2] * self.args[1])


class Iff(Boolean):
    """An equivalence that keeps its sides in the order in which they were written."""


class InertIntegral(sympy.Integral):
    """SymPy runs a quadrature whenever it sorts an integral of numbers, or wants its sign. This one it leaves alone."""

    is_number = False


class InertSum(sympy.Sum):
    is_number = False


class Near(Boolean):
    """`Near(left, right, tolerance)`: the two sides differ by no more than the tolerance."""

    @property
    def bound(self) -> Boolean:
        left, right, tolerance = self.args
        return sympy.Le(sympy.Abs(left - right, evaluate=False), tolerance, evaluate=False)


class Every(Boolean):
    """`Every(inequality, (index, lower, upper))`: it holds over the whole range."""

    function = Binder.function
    limits = Binder.limits
    free_symbols = Binder.free_symbols

    def __new__(cls, inequality: Boolean, limits: tuple[Symbol, Expr | int, Expr | int]) -> Every:
        return Basic.__new__(cls, inequality, Tuple(*limits))


BINDERS = (sympy.Sum, sympy.Product, sympy.Integral, Binder, Every)
CONTINUOUS_BINDERS = (sympy.Integral, ArgMin, Least, Approach, At, Root, Repeated)


def equation(left: Expr, right: Expr) -> sympy.Eq:
    """An equation that SymPy does not try to decide."""
    return sympy.Eq(left, right, evaluate=False)


def derivative(function: Expr, *variables: Expr) -> sympy.Derivative:
    """A derivative that is not yet carried out."""
    return sympy.Derivative(function, *variables, evaluate=False)


def split_binder(binder: Basic) -> tuple[Basic, Symbol, Expr, Expr]:
    """The body, variable and ends of the outermost binding; SymPy keeps nested sums in one object."""
    *inner, outer = binder.limits
    if len(outer) != 3:
        raise Unsupported(f"{binder} needs both of its limits")
    return (binder.func(binder.function, *inner) if inner else binder.function, *outer)


def rebuild(expression: Basic, parts: list[Basic] | tuple[Basic, ...]) -> Basic:
    """The same operation on new arguments, leaving relations and derivatives unevaluated."""
    if tuple(parts) == expression.args:
        return expression
    return _rebuilt(expression, tuple(parts))


@lru_cache(maxsize=20_000)
def _rebuilt(expression: Basic, parts: tuple[Basic, ...]) -> Basic:
    if isinstance(expression, ExprCondPair):
        # Piecewise would divide the sides of an undecided 0 = 0 by 0, and take the condition as false.
        decided = {each: each.func(*each.args) for each in parts[1].atoms(sympy.Rel) if not each.free_symbols}
        return ExprCondPair(parts[0], parts[1].xreplace(decided))
    if isinstance(expression, sympy.Rel | sympy.Derivative | sympy.Implies):
        return expression.func(*parts, evaluate=False)
    if isinstance(expression, sympy.Max | sympy.Min) and any(part.has(*BINDERS) for part in parts):
        return expression.func(*parts, evaluate=False)  # SymPy would try to compute a sum with no free letter
    return expression.func(*parts)


def with_minima(expression: Basic) -> Basic:
    """Write −max(−u) as min u."""
    return expression.replace(
        lambda part: isinstance(part, Maximum) and part.function.could_extract_minus_sign(),
        lambda part: -Minimum(-part.function, *part.limits),
    )
