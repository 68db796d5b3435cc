"""Differentiation in index form, through sums of symbolic length and through definitions."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import sympy
from sympy import Basic, Expr, Indexed, KroneckerDelta, S, Sum, Symbol, log, sign
from sympy.core.function import AppliedUndef

from derive.algebra import matrices, signs
from derive.algebra.binding import substitute
from derive.algebra.definitions import enter, value_of
from derive.algebra.givens import Givens, head
from derive.algebra.operators import (
    At,
    Determinant,
    Inverse,
    InverseEntry,
    Slope,
    Unsupported,
    Vector,
    derivative,
    rebuild,
    split_binder,
)
from derive.algebra.primitives import Primitive, VectorPrimitive


def differentiate(expression: Expr, variable: Symbol | Indexed, givens: Givens, side: int = 0) -> Expr:
    """The derivative in a symbol or in one entry of an array, before any simplification.

    A defined name may be the variable: it is then moved on its own, as in ∂ℓ/∂z. `side` asks for the
    derivative from the right (1) or the left (−1), which differ at the kink of an absolute value.
    """
    return _Differentiation(variable, side).of(expression, givens)


def by_pieces(expression: Expr, variable: Symbol | Indexed, givens: Givens) -> Expr:
    """Also through cases, maxima and minima. It may be wrong where two pieces meet, so no proof rests on it."""
    return _Differentiation(variable, 0, is_piecewise=True).of(expression, givens)


def carry_out(expression: Basic, givens: Givens) -> Basic:
    """Carry out every derivative that is written in an expression."""
    if not expression.has(sympy.Derivative, Slope, At):
        return expression
    if isinstance(expression, At):
        body, variable, place, _ = split_binder(expression)
        return substitute(carry_out(body, givens), {variable: carry_out(place, givens)})
    if isinstance(expression, Slope):
        function, variable, side = expression.args
        return differentiate(carry_out(function, givens), variable, givens, int(side))
    if isinstance(expression, sympy.Derivative):
        result = carry_out(expression.expr, givens)
        for variable in expression.variables:
            result = differentiate(result, variable, givens)
        return result
    return rebuild(expression, [carry_out(part, givens) for part in expression.args])


def _with_content(slope: Expr) -> tuple[Expr, ...]:
    """2u − 2v as 2 and u − v, so that the 2 can cancel against another factor."""
    return slope.primitive() if slope.is_Add else (slope,)


class _Differentiation:
    def __init__(self, variable: Symbol | Indexed, side: int, is_piecewise: bool = False) -> None:
        if not isinstance(variable, Symbol | Indexed):
            raise Unsupported(f"cannot differentiate with respect to {variable}")
        self.variable = variable
        self.side, self.is_piecewise = side, is_piecewise

    def moves(self, expression: Basic, givens: Givens) -> bool:
        return head(self.variable) in givens.dependencies(expression)

    def of(self, expression: Expr, givens: Givens) -> Expr:
        if not self.moves(expression, givens):
            return S.Zero
        if expression == self.variable:
            return S.One
        if isinstance(expression, Indexed) and expression.base == head(self.variable):
            return sympy.Mul(*map(KroneckerDelta, expression.indices, self.variable.indices))
        if givens.is_defined(expression):
            return self.of(value_of(expression, givens), givens)
        for kind, rule in _RULES:
            if isinstance(expression, kind):
                return rule(self, expression, givens)
        raise Unsupported(f"cannot differentiate {expression} with respect to {self.variable}")

    def addition(self, expression: sympy.Add, givens: Givens) -> Expr:
        return sympy.Add(*(self.of(term, givens) for term in expression.args))

    def product(self, expression: sympy.Mul, givens: Givens) -> Expr:
        factors = expression.args
        slopes = enumerate(_with_content(self.of(factor, givens)) for factor in factors)
        return sympy.Add(*(sympy.Mul(*factors[:at], *slope, *factors[at + 1 :]) for at, slope in slopes))

    def power(self, expression: sympy.Pow, givens: Givens) -> Expr:
        base, exponent = expression.args
        through_base = sympy.Mul(exponent, base ** (exponent - 1), *_with_content(self.of(base, givens)))
        if not self.moves(exponent, givens):
            return through_base
        return through_base + expression * log(base) * self.of(exponent, givens)

    def summation(self, expression: Sum | sympy.Product, givens: Givens) -> Expr:
        inside = enter(expression, givens, apart_from=self.variable)
        if self.moves(sympy.Tuple(inside.lower, inside.upper), givens):
            raise Unsupported(f"the limits of {expression} depend on {self.variable}")
        if not inside.is_finite:
            raise Unsupported(f"cannot differentiate the infinite {expression} term by term")
        slope = self.of(inside.body, inside.givens)
        if slope == 0:
            return S.Zero
        if isinstance(expression, Sum):
            return Sum(slope, inside.limits)
        if 0 not in signs.signs(inside.body, inside.givens):
            return expression * Sum(slope / inside.body, inside.limits)
        # A factor that may be 0 cannot be divided out, so each term leaves its own factor out.
        other = enter(expression, inside.givens, apart_from=sympy.Tuple(self.variable, inside.variable))
        rest = other.body + KroneckerDelta(other.variable, inside.variable) * (1 - other.body)
        return Sum(slope * sympy.Product(rest, other.limits), inside.limits)

    def integral(self, expression: sympy.Integral, givens: Givens) -> Expr:
        """Through the ends only. Under the sign it would take a bound on the integrand."""
        body, variable, *ends = split_binder(expression)
        if self.moves(enter(expression, givens, apart_from=self.variable).body, givens) or body.has(
            sympy.Piecewise, sign, sympy.floor, sympy.ceiling, KroneckerDelta
        ):
            raise Unsupported(f"cannot differentiate under the integral {expression}")
        moving = [(side, end) for side, end in zip((-1, 1), ends, strict=True) if self.moves(end, givens)]
        return sympy.Add(
            *(side * substitute(body, {variable: end}) * self.of(end, givens) for side, end in moving)
        )

    def inverse(self, expression: Inverse | InverseEntry, givens: Givens) -> Expr:
        """From A A⁻¹ = I, the slope of A⁻¹ is −A⁻¹ A′ A⁻¹."""
        is_named = isinstance(expression, InverseEntry)
        matrix, row, column = (
            (matrices.whole(expression.args[0], givens), *expression.args[0].indices)
            if is_named
            else expression.args
        )
        inverse = partial(matrices.inverse_entry, matrix)
        return -self._over_entries(
            matrix, lambda first, second: inverse(row, first) * inverse(second, column), expression, givens
        )

    def determinant(self, expression: Determinant, givens: Givens) -> Expr:
        """Jacobi's formula, for a matrix that has an inverse."""
        (matrix,) = expression.args
        return expression * self._over_entries(
            matrix, lambda first, second: matrices.inverse_entry(matrix, second, first), expression, givens
        )

    def _over_entries(
        self, matrix: Vector, weight: Callable[[Expr, Expr], Expr], around: Expr, givens: Givens
    ) -> Expr:
        rows = enter(matrix, givens, apart_from=sympy.Tuple(around, self.variable))
        columns = enter(rows.body, rows.givens, apart_from=sympy.Tuple(around, self.variable))
        slope = self.of(columns.body, columns.givens)
        return Sum(weight(rows.variable, columns.variable) * slope, columns.limits, rows.limits)

    def absolute_value(self, expression: sympy.Abs, givens: Givens) -> Expr:
        """At a kink this is the mean of the slopes on both sides, which is the derivative of any sum that has one."""
        (inner,) = expression.args
        if not self.side and givens.reaches(inner, sympy.Abs):
            return sum(_Differentiation(self.variable, side).of(expression, givens) for side in (1, -1)) / 2
        slope = self.of(inner, givens)
        at_kink = 1 - sign(inner) ** 2
        return sign(inner) * slope + self.side * at_kink * abs(slope)

    def cases(self, expression: sympy.Piecewise, givens: Givens) -> Expr:
        if not self.is_piecewise and any(self.moves(condition, givens) for _, condition in expression.args):
            raise Unsupported(f"the cases of {expression} depend on {self.variable}")
        return sympy.Piecewise(*((self.of(value, givens), condition) for value, condition in expression.args))

    def extreme(self, expression: sympy.Max | sympy.Min, givens: Givens) -> Expr:
        if not self.is_piecewise or len(expression.args) > 2:
            raise Unsupported(f"cannot differentiate {expression} with respect to {self.variable}")
        other, own = sorted(expression.args, key=lambda each: self.moves(each, givens))
        wins = sympy.Rel(own, other, ">" if isinstance(expression, sympy.Max) else "<", evaluate=False)
        chosen = sympy.Piecewise((1, wins), (0, True))
        return chosen * self.of(own, givens) + (1 - chosen) * self.of(other, givens)

    def written_derivative(self, expression: Expr, givens: Givens) -> Expr:
        result = carry_out(expression, givens)
        if result == expression:
            return self.unknown_function(expression, givens, expression.expr)
        return self.of(result, givens)

    def unknown_function(self, expression: Expr, givens: Givens, call: Expr | None = None) -> Expr:
        moving = [part for part in (call or expression).args if self.moves(part, givens)]
        if moving != [self.variable] or not isinstance(self.variable, Symbol):
            raise Unsupported(f"cannot differentiate {expression}, which has no definition")
        return derivative(expression, self.variable)

    def primitive(self, expression: Primitive, givens: Givens) -> Expr:
        slope = expression.slope()
        if slope is None:
            return self.of(expression.definition(), givens)
        return slope * self.of(expression.args[0], givens)

    def vector_primitive(self, expression: VectorPrimitive, givens: Givens) -> Expr:
        inside = enter(expression.args[0], givens, apart_from=sympy.Tuple(expression, self.variable))
        return Sum(expression.partial(inside.variable) * self.of(inside.body, inside.givens), inside.limits)

    def function(self, expression: sympy.Function, givens: Givens) -> Expr:
        """The chain rule, with SymPy's table of the derivatives of elementary and special functions."""
        moving = ((place, part) for place, part in enumerate(expression.args, 1) if self.moves(part, givens))
        terms = [expression.fdiff(place) * self.of(part, givens) for place, part in moving]
        return sympy.Add(*terms)


_SMOOTH = (
    *(sympy.exp, log, sympy.sin, sympy.cos, sympy.tan, sympy.atan, sympy.sinh, sympy.cosh, sympy.tanh),
    *(sympy.erf, sympy.erfc, sympy.gamma, sympy.loggamma, sympy.factorial, sympy.beta, sympy.binomial),
    *(sympy.polygamma, sympy.asin, sympy.acos, sympy.asinh, sympy.acosh, sympy.atanh, sympy.erfinv),
)
_RULES = (
    (sympy.Add, _Differentiation.addition),
    (sympy.Mul, _Differentiation.product),
    (sympy.Pow, _Differentiation.power),
    ((Sum, sympy.Product), _Differentiation.summation),
    (sympy.Integral, _Differentiation.integral),
    ((Inverse, InverseEntry), _Differentiation.inverse),
    (Determinant, _Differentiation.determinant),
    (sympy.Abs, _Differentiation.absolute_value),
    (sympy.Piecewise, _Differentiation.cases),
    ((sympy.Max, sympy.Min), _Differentiation.extreme),
    ((sympy.Derivative, Slope, At), _Differentiation.written_derivative),
    (AppliedUndef, _Differentiation.unknown_function),
    (VectorPrimitive, _Differentiation.vector_primitive),
    (Primitive, _Differentiation.primitive),
    (_SMOOTH, _Differentiation.function),
)
