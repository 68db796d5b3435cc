"""The value of an expression at a point, with every sum written out.

This shares no rule with the algebra: derivatives are difference quotients and integrals are quadratures, so a
mistake in a rule cannot vouch for itself.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

import sympy
from sympy import Basic, Expr, Indexed, S, Symbol
from sympy.core.function import AppliedUndef

from derive.algebra.matrices import whole
from derive.algebra.operators import (
    Approach,
    At,
    Determinant,
    Inverse,
    InverseEntry,
    Least,
    Maximum,
    MultipleIntegral,
    Repeated,
    Root,
    Slope,
    Vector,
)
from derive.algebra.primitives import Primitive, normal_cdf
from derive.verify.evaluation import densities, irregularities, joint, matrices, volumes
from derive.verify.evaluation.arithmetic import Imprecise, Inconclusive
from derive.verify.evaluation.numerics import analysis, approach, landmarks, quadrature, series
from derive.verify.evaluation.points import NoValue, Number
from derive.verify.evaluation.valuation import Rule, Valuation, split

LARGEST_MATRIX = 30
_definition = sympy.cacheit(lambda primitive: primitive.definition())
_whole = lru_cache(maxsize=1000)(whole)
_fraction = lru_cache(maxsize=1000)(Fraction)


class Evaluation(Valuation):
    """With a rule for each operation."""

    @staticmethod
    def rule_for(kind: type) -> tuple[Rule, bool]:
        return _rule_for(kind)

    def _rational(self, number: sympy.Rational) -> Number:
        return _fraction(number.p, number.q)

    def _addition(self, expression: Expr) -> Number:
        return self.numbers.add(*map(self.value, expression.args))

    def _product(self, expression: Expr) -> Number:
        return self.numbers.multiply(*map(self.value, expression.args))

    def _power(self, expression: Expr) -> Number:
        return self.numbers.power(*map(self.value, expression.args))

    def _constant(self, expression: Expr) -> Number:
        context = self.numbers.context
        known = {
            S.Pi: context.pi,
            S.Exp1: context.e,
            S.Infinity: context.inf,
            S.NegativeInfinity: -context.inf,
        }
        if expression not in (known := known | {S.EulerGamma: context.euler}):
            raise NoValue("a value is not a real number")
        return +known[expression]

    def _elementary(self, expression: Expr) -> Number:
        return self.numbers.call(type(expression).__name__, *map(self.value, expression.args))

    def _special(self, expression: Expr) -> Number:
        return self._elementary(expression)

    def _primitive(self, expression: Primitive) -> Number:
        if isinstance(expression, normal_cdf):  # 1 + erf would lose the lower tail
            place = self.value(expression.args[0])
            return self.numbers.call("ncdf", place) if place else Fraction(1, 2)
        return self.value(_definition(expression))

    def _piecewise_linear(self, expression: Expr) -> Number:
        if isinstance(expression, sympy.Abs):
            return abs(self.value(expression.args[0]))
        if isinstance(expression, sympy.sign):
            return Fraction(self.compare(expression.args[0], S.Zero))
        if isinstance(expression, sympy.KroneckerDelta):
            return Fraction(self.compare(*expression.args[:2]) == 0)
        values = [self.value(part) for part in expression.args]
        if isinstance(expression, sympy.Max | sympy.Min):
            return self._extreme(values, max if isinstance(expression, sympy.Max) else min)
        rounding = math.floor if isinstance(expression, sympy.floor) else math.ceil
        if isinstance(values[0], Fraction):
            return Fraction(rounding(values[0]))
        doubt = max(1, abs(values[0])) / 10**self.numbers.digits
        if not abs(values[0] - self.numbers.context.nint(values[0])) > doubt:
            raise Imprecise("a rounded number cannot be rounded to an integer reliably")
        return Fraction(rounding(landmarks.exactly(values[0])))

    def _extreme(self, values: list[Number], choose: Callable[..., Number]) -> Number:
        """An exact value that only just beats a rounded one is no longer exact."""
        if all(type(each) is Fraction for each in values):
            return choose(values)
        best = choose(values, key=self.numbers.rounded)
        rounded = self.numbers.rounded(best)
        rivals = [abs(each - rounded) for each in values if type(each) is not Fraction]
        return rounded if min(rivals) * 10**self.numbers.digits <= max(1, abs(rounded)) else best

    def _cases(self, expression: sympy.Piecewise) -> Number:
        for value, condition in expression.args:
            if self.holds(condition):
                return self.value(value)
        is_limit = isinstance(expression.args[0].expr, Approach)
        raise NoValue("the limits from the left and the right differ" if is_limit else "no case applies")

    def _over_range(self, expression: Expr) -> Number:
        body, index, lower, upper = split(expression)
        term = self.function_of(body, index)
        is_sum = isinstance(expression, sympy.Sum)
        is_endless = upper is S.Infinity and not lower.is_infinite
        if is_endless and isinstance(expression, sympy.Sum | sympy.Product):
            first = self._range(lower, lower)[0]
            if is_sum and (mean := self._as_mean(body, index, lower, upper, is_series=True)) is not None:
                return mean
            breaks = irregularities.breaks(self, body, index, first, self.numbers.context.inf)
            return (series.total if is_sum else series.product)(term, first, self.numbers, breaks)
        terms = [term(place) for place in self._range(lower, upper)]
        if isinstance(expression, Maximum):
            if not terms:
                raise NoValue("a maximum over nothing")
            return self._extreme(terms, max)
        return (self.numbers.add if is_sum else self.numbers.multiply)(*terms)

    def _as_mean(self, body: Expr, variable: Symbol, *ends: Expr, is_series: bool = False) -> Number | None:
        """None if it may be worked out term by term, or by quadrature."""
        if (mean := densities.as_mean(body, variable, *ends, is_series=is_series)) is not None:
            with suppress(Inconclusive):
                return self.value(mean)
        irregularities.check_charted(body, variable)
        return None

    def _over_interval(self, expression: Expr) -> Number:
        body, variable, start, end = split(expression)
        parts = (self.function_of(body, variable), self.value(start), self.value(end), self.numbers)
        if isinstance(expression, Approach):
            return approach.limit(*parts, irregularities.may_oscillate(body, self.givens))
        if isinstance(expression, Root):
            return landmarks.root(*parts)
        if isinstance(expression, Least):
            return analysis.least(*parts)
        if (mean := self._as_mean(body, variable, start, end)) is not None:
            return mean
        return quadrature.integral(*parts, breaks=irregularities.breaks(self, body, variable, *parts[1:3]))

    def _derivative(self, expression: Expr) -> Number:
        if isinstance(expression, Slope):
            return self._slope(expression.args[0], expression.args[1:2], int(expression.args[2]))
        return self._slope(expression.expr, expression.variables, 0)

    def _slope(self, function: Expr, variables: tuple[Expr, ...], side: int) -> Number:
        if not variables:
            return self.value(function)
        key = self.key(variables[-1])

        def at(place: Number) -> Number:
            with self.binding({key: place}):
                return self._slope(function, variables[:-1], side)

        return analysis.slope(at, self.value(variables[-1]), side, self.numbers)

    def _repeated(self, expression: Repeated) -> Number:
        body, variable, order, place = split(expression)
        times = self.value(order)
        if not (isinstance(times, Fraction) and times.denominator == 1 and times >= 0):
            raise NoValue("the order of a derivative is not a whole number")
        function = self.function_of(body, variable)
        return analysis.repeated_slope(function, self.value(place), int(times), self.numbers)

    def _at(self, expression: At) -> Number:
        body, variable, place, _ = split(expression)
        return self.function_of(body, variable)(self.value(place))

    def _reduced(self, matrix: Vector) -> tuple[Number, list[list[Number]] | None]:
        """The determinant of a vector of vectors, and its inverse if it has one."""

        def compute() -> tuple[Number, list[list[Number]] | None]:
            row, down, *ends = split(matrix)
            entry, across, _, _ = split(row)
            places, rows = self._range(*ends), []
            if len(places) > LARGEST_MATRIX:
                raise Inconclusive("a matrix is too large to write out")
            for place in places:
                with self.binding({self.key(down): place}):
                    rows.append(list(map(self.function_of(entry, across), places)))
            return matrices.inverted(rows, self.numbers)

        return self._remembered(matrix, matrix, compute)

    def _determinant(self, expression: Determinant) -> Number:
        return self._reduced(expression.args[0])[0]

    def _inverse(self, expression: Inverse | InverseEntry) -> Number:
        matrix, *indices = expression.args
        if isinstance(expression, InverseEntry):
            matrix, indices = _whole(matrix, self.givens), matrix.indices
        if (inverse := self._reduced(matrix)[1]) is None:
            raise NoValue("a matrix has no inverse")
        row, column = (self.value(index - split(matrix)[2]) for index in indices)
        if not (0 <= row < len(inverse) and 0 <= column < len(inverse)):
            raise NoValue("an index lies outside its matrix")
        return inverse[int(row)][int(column)]

    def _unknown(self, expression: Basic) -> Number:
        raise Inconclusive(f"{type(expression).__name__} cannot be evaluated here")


_ELEMENTARY = (
    *(sympy.exp, sympy.log, sympy.sin, sympy.cos, sympy.tan, sympy.sinh, sympy.cosh, sympy.tanh),
    *(sympy.asin, sympy.acos, sympy.atan, sympy.asinh, sympy.acosh, sympy.atanh),
)
_SPECIAL = (sympy.erf, sympy.erfc, sympy.erfinv, sympy.gamma, sympy.loggamma, sympy.polygamma, sympy.beta)
_RULES: tuple[tuple[Any, Rule], ...] = (
    ((Symbol, Indexed, AppliedUndef), Evaluation._name),
    (sympy.Rational, Evaluation._rational),
    (sympy.Add, Evaluation._addition),
    (sympy.Mul, Evaluation._product),
    (sympy.Pow, Evaluation._power),
    (sympy.Atom, Evaluation._constant),
    (_ELEMENTARY, Evaluation._elementary),
    ((*_SPECIAL, sympy.factorial, sympy.binomial), Evaluation._special),
    (Primitive, Evaluation._primitive),
    (
        (sympy.Abs, sympy.sign, sympy.KroneckerDelta, sympy.Max, sympy.Min, sympy.floor, sympy.ceiling),
        Evaluation._piecewise_linear,
    ),
    (sympy.Piecewise, Evaluation._cases),
    ((sympy.Sum, sympy.Product, Maximum), Evaluation._over_range),
    ((sympy.Integral, Approach, Least, Root), Evaluation._over_interval),
    ((sympy.Derivative, Slope), Evaluation._derivative),
    (MultipleIntegral, volumes.integral),
    (Repeated, Evaluation._repeated),
    (At, Evaluation._at),
    (joint.KINDS, joint.value),
    (Determinant, Evaluation._determinant),
    ((Inverse, InverseEntry), Evaluation._inverse),
)
_COSTLY = (
    Evaluation._special,
    Evaluation._over_range,
    Evaluation._over_interval,
    Evaluation._derivative,
    Evaluation._repeated,
    volumes.integral,
    joint.value,
)


@cache
def _rule_for(kind: type) -> tuple[Rule, bool]:
    rule = next((rule for kinds, rule in _RULES if issubclass(kind, kinds)), Evaluation._unknown)
    return rule, rule in _COSTLY
