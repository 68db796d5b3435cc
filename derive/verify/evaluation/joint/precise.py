"""The parts of a plan, in fractions or in mpmath."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import count, pairwise

import sympy
from sympy import Expr, Mul

from derive.algebra.domains import Domain
from derive.verify.evaluation.arithmetic import SIGNS, Inconclusive
from derive.verify.evaluation.joint.parts import Held, Holds, Over, Ratio, Total, Weight, generic
from derive.verify.evaluation.numerics import quadrature
from derive.verify.evaluation.points import NoValue, Number
from derive.verify.evaluation.valuation import Valuation

MOST_TERMS, MOST_NESTED_TERMS = 1500, 25
NEGLIGIBLE_TERMS = 8  # in a row, past the bulk and every edge, that end a series
Function = Callable[[Number], Number]


class TooLong(Inconclusive):
    def __init__(self) -> None:
        super().__init__("a sum is too long to write out")


def is_finite(node: Over) -> bool:
    supports = (each.weight.support for each in node.atoms(Over))
    return all(each.integer and not each.upper.is_infinite for each in supports)


def is_within_reach(node: Over) -> bool:
    if node.has(Total, Held):
        return False
    return len(node.variable.name) <= (3 if is_finite(node) else 1)  # its name tells how deep it nests


def holds(evaluation: Valuation, node: Holds) -> Fraction:
    """Rounded numbers are compared as they are: a quadrature may come as near to an edge as it likes."""
    left, right = map(evaluation.value, node.args[1:])
    gap = left - right if type(left) is type(right) else evaluation.numbers.subtract(left, right)
    if gap and not isinstance(gap, Fraction) and node.operator in ("==", "!="):
        gap = evaluation.compare(*node.args[1:])
    return Fraction(((gap > 0) - (gap < 0)) in SIGNS[node.operator])


def ratio(evaluation: Valuation, node: Ratio) -> Number:
    if not (whole := product(evaluation, node.args[1])):
        raise NoValue("what is conditioned on has no probability")
    numbers = evaluation.numbers
    return numbers.multiply(product(evaluation, node.args[0]), numbers.power(whole, Fraction(-1)))


def product(evaluation: Valuation, body: Expr) -> Number:
    """Where a condition fails or a density is 0, the other factors need no value."""
    if body.is_Add:
        return evaluation.numbers.add(*(product(evaluation, term) for term in body.args))
    values = []
    for factor in _guards_first(body):
        values.append(product(evaluation, factor) if factor.is_Add else evaluation.value(factor))
        if not values[-1] and isinstance(factor, Holds | Weight):
            return Fraction(0)
    return evaluation.numbers.multiply(*values)


@sympy.cacheit
def _guards_first(body: Expr) -> list[Expr]:
    return sorted(
        Mul.make_args(body), key=lambda each: (not isinstance(each, Holds), not isinstance(each, Weight))
    )


def weight(evaluation: Valuation, node: Weight) -> Number:
    return _density(evaluation, node)(evaluation.value(node.value))


def _density(evaluation: Valuation, node: Weight) -> Function:
    family, parameters = node.distribution.family, node.distribution.parameters
    formula, variable, symbols = generic(family, len(parameters))
    values = [product(evaluation, each) for each in parameters]
    support, numbers = node.support, evaluation.numbers
    width = numbers.subtract(*map(evaluation.value, (support.upper, support.lower)))
    pairs = zip(values, family.domains(len(values)), strict=True)
    if width < 0 or not (width or support.integer) or not all(evaluation.lies_in(*pair) for pair in pairs):
        raise NoValue(f"a parameter of {family.name} lies outside its range")
    closed = Domain(support.lower, support.upper, integer=support.integer)
    known = {evaluation.key(symbol): each for symbol, each in zip(symbols, values, strict=True)}
    key = evaluation.key(variable)

    def at(place: Number) -> Number:
        if not evaluation.lies_in(place, closed):
            return Fraction(0)
        with evaluation.binding(known | {key: place}):
            return evaluation.value(formula)

    return at


def over(evaluation: Valuation, node: Over) -> Number:
    density, key = _density(evaluation, node.weight), evaluation.key(node.variable)

    def term(place: Number) -> Number:
        if not (own := density(place)):
            return own
        with evaluation.binding({key: place}):
            return evaluation.numbers.multiply(own, product(evaluation, node.body))

    first, last = (evaluation.value(end) for end in (node.weight.support.lower, node.weight.support.upper))
    if node.weight.is_discrete and isinstance(last, Fraction):
        if last - first > (MOST_NESTED_TERMS if node.body.has(Over) else MOST_TERMS):
            raise TooLong
        return evaluation.numbers.add(*(term(Fraction(place)) for place in range(int(first), int(last) + 1)))
    if not node.is_charted:
        raise Inconclusive("the edges of an event cannot be found")
    distribution = node.weight.distribution
    centre, spread = (
        evaluation.numbers.rounded(evaluation.value(each))
        for each in distribution.family.bulk(*distribution.parameters)
    )
    marks = [centre]
    for mark in (*node.edges, *node.peaks):
        with suppress(NoValue):
            marks.append(evaluation.numbers.rounded(evaluation.value(mark)))
    if node.weight.is_discrete:
        return _series(term, int(first), math.ceil(max(marks) + spread), evaluation)
    return _integral(term, first, last, marks, spread, evaluation)


def _series(term: Function, first: int, past: int, evaluation: Valuation) -> Number:
    numbers, terms, largest = evaluation.numbers, [], 0
    if past - first > MOST_TERMS:
        raise TooLong
    for place in count(first):
        terms.append(numbers.rounded(term(Fraction(place))))
        largest = max(largest, abs(terms[-1]))
        small = largest * numbers.context.eps
        if place > past + NEGLIGIBLE_TERMS and all(abs(each) <= small for each in terms[-NEGLIGIBLE_TERMS:]):
            break
        if len(terms) > MOST_TERMS:
            raise TooLong
    return numbers.context.fsum(terms)


def _integral(
    term: Function, first: Number, last: Number, marks: list[Number], spread: Number, evaluation: Valuation
) -> Number:
    """Piece by piece. One without end is measured in units of the spread."""
    numbers = evaluation.numbers
    low, high = numbers.rounded(first), numbers.rounded(last)
    ends = [first, *sorted({mark for mark in marks if low < mark < high}), last]

    def beyond(anchor: Number, step: Number, place: Number) -> Number:
        return term(numbers.context.fadd(anchor, step * place, exact=abs(place) > 1e-300))

    def piece(start: Number, end: Number) -> Number:
        for anchor, other in ((start, end), (end, start)):
            if numbers.is_infinite(other):
                tail = partial(beyond, numbers.rounded(anchor), spread * numbers.context.sign(other))
                return spread * quadrature.integral(tail, Fraction(0), numbers.context.inf, numbers)
        return quadrature.integral(term, start, end, numbers)

    return numbers.context.fsum(piece(start, end) for start, end in pairwise(ends))
