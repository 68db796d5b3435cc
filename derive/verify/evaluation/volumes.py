"""Integrals over all the entries of a vector, where the integrand is a Gaussian or a Dirichlet kernel.

The kernel is measured from the integrand's values, and confirmed at further points. No rule of the algebra is used.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import Any

from sympy import S

from derive.algebra.operators import MultipleIntegral
from derive.verify.evaluation.arithmetic import Inconclusive
from derive.verify.evaluation.points import NoValue, Number
from derive.verify.evaluation.valuation import Valuation

Height = Callable[[Sequence[Fraction]], Number]  # the logarithm of the integrand
LARGEST = 8
CONFIRMATIONS = 2


def integral(evaluation: Valuation, expression: MultipleIntegral) -> Number:
    function, vector, condition = expression.args
    keys, numbers = evaluation.entries(vector), evaluation.numbers
    if len(keys) > LARGEST:
        raise Inconclusive("an integral has too many variables")

    def height(place: Sequence[Fraction]) -> Number:
        with evaluation.binding(dict(zip(keys, place, strict=True))):
            if not (value := numbers.rounded(evaluation.value(function))) > 0:
                raise Inconclusive("an integrand over several variables is not positive")
            return numbers.context.log(value)

    with numbers.finer(numbers.digits):
        kernel = _gaussian if condition is S.true else _dirichlet
        fitted, logarithm = kernel(height, len(keys), numbers.context)
        random = evaluation.point.random(keys[0])
        for _ in range(CONFIRMATIONS):
            place = [Fraction(random.randint(1, 30), 11) for _ in keys]
            place = [each - Fraction(3, 2) if condition is S.true else each / sum(place) for each in place]
            if abs(fitted(place) - (found := height(place))) > (1 + abs(found)) / 10 ** (numbers.digits // 2):
                raise Inconclusive("an integrand over several variables is not a known kernel")
        return numbers.context.exp(logarithm)


def _gaussian(height: Height, size: int, context: Any) -> tuple[Height, Number]:
    """Differences give a quadratic exactly."""

    def at(*steps: int) -> Number:
        return height([Fraction(steps.count(place)) for place in range(size)])

    origin, near = at(), [at(place) for place in range(size)]
    precision = context.matrix(size)
    for row, column in combinations_with_replacement(range(size), 2):
        precision[row, column] = precision[column, row] = near[row] + near[column] - origin - at(row, column)
    slope = context.matrix([near[place] - origin + precision[place, place] / 2 for place in range(size)])
    try:
        root = context.cholesky(precision, tol=context.sqrt(context.eps))
    except ValueError:
        raise NoValue("an integral over several variables diverges") from None

    def fitted(place: Sequence[Fraction]) -> Number:
        point = context.matrix([context.convert(each) for each in place])
        return origin + (point.T * (slope - precision * point / 2))[0]

    top = origin + (slope.T * context.lu_solve(precision, slope))[0] / 2
    return fitted, top + sum(
        context.log(2 * context.pi / root[place, place] ** 2) for place in range(size)
    ) / 2


def _dirichlet(height: Height, size: int, context: Any) -> tuple[Height, Number]:
    """Doubling one entry shows its exponent."""
    origin = height([Fraction(1)] * size)
    doubled = (height([Fraction(1 + (place == own)) for place in range(size)]) for own in range(size))
    counts = [1 + (each - origin) / context.ln2 for each in doubled]
    if min(counts) <= context.sqrt(context.eps):
        raise NoValue("an integral over several variables diverges")

    def fitted(place: Sequence[Fraction]) -> Number:
        pairs = zip(counts, place, strict=True)
        return origin + sum((count - 1) * context.log(context.convert(each)) for count, each in pairs)

    return fitted, origin + sum(map(context.loggamma, counts)) - context.loggamma(sum(counts))
