"""The exact argument: two sides are one ratio of polynomials, in atoms that stand for all else."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable
from fractions import Fraction
from functools import reduce

from derive.proofreading.terms.term import Term

MOST_WORK, HIGHEST_POWER = 4000, 200
Monomial = frozenset[tuple[Hashable, int]]
Polynomial = dict[Monomial, Fraction]
Ratio = tuple[Polynomial, Polynomial]
_UNIT: Polynomial = {frozenset(): Fraction(1)}


class _TooLong(Exception):
    pass


def are_equal(left: Term, right: Term) -> bool | None:
    """None if they differ in form, but hold atoms that may be related."""
    try:
        (first, below), (second, other) = _ratio(left), _ratio(right)
        if _times(first, other) == _times(second, below):
            return True
    except (_TooLong, ZeroDivisionError):
        return None
    atoms = {atom for each in (first, below, second, other) for monomial in each for atom, _ in monomial}
    return False if all(isinstance(each, Term) and each.kind == "symbol" for each in atoms) else None


def _plus(first: Polynomial, second: Polynomial, sign: int = 1) -> Polynomial:
    total = defaultdict(Fraction, first)
    for monomial, coefficient in second.items():
        total[monomial] += sign * coefficient
    return {monomial: each for monomial, each in total.items() if each}


def _times(first: Polynomial, second: Polynomial) -> Polynomial:
    if len(first) * len(second) > MOST_WORK:
        raise _TooLong
    total: Polynomial = defaultdict(Fraction)
    for one, coefficient in first.items():
        for other, factor in second.items():
            total[frozenset((Counter(dict(one)) + Counter(dict(other))).items())] += coefficient * factor
    if any(each.numerator.bit_length() + each.denominator.bit_length() > 20_000 for each in total.values()):
        raise _TooLong
    return {monomial: each for monomial, each in total.items() if each}


def _added(first: Ratio, second: Ratio) -> Ratio:
    if first[1] == second[1]:
        return _plus(first[0], second[0]), first[1]
    return _plus(_times(first[0], second[1]), _times(second[0], first[1])), _times(first[1], second[1])


def _multiplied(first: Ratio, second: Ratio) -> Ratio:
    above, below = _times(first[0], second[0]), _times(first[1], second[1])
    if not below:
        raise ZeroDivisionError
    constant = below.get(frozenset()) if len(below) == 1 else None
    return (
        ({monomial: each / constant for monomial, each in above.items()}, _UNIT)
        if constant
        else (above, below)
    )


def _ratio(term: Term) -> Ratio:
    if term.kind == "number":
        if len(term.text.lower().partition("e")[2]) > 4:
            raise _TooLong
        return _plus({}, {frozenset(): Fraction(term.text)}), _UNIT
    if term.kind in ("add", "multiply"):
        return reduce(_added if term.kind == "add" else _multiplied, map(_ratio, term.parts))
    if term.kind == "negate":
        above, below = _ratio(term.parts[0])
        return _plus({}, above, -1), below
    if term.kind == "divide":
        return _multiplied(_ratio(term.parts[0]), _ratio(term.parts[1])[::-1])
    if term.kind == "power" and (exponent := _whole(term.parts[1])) is not None:
        above, below = _ratio(term.parts[0])
        base = (above, below) if exponent >= 0 else (below, above)
        return reduce(_multiplied, [base] * abs(exponent), (_UNIT, _UNIT))
    if (
        term.kind == "derivative"
        and term.parts[0] is term.parts[2]
        and (found := _derivative(*term.parts[:2]))
    ):
        return found
    return {frozenset([(_atom(term), 1)]): Fraction(1)}, _UNIT


def _whole(exponent: Term) -> int | None:
    above, below = _ratio(exponent)
    value = above.get(frozenset(), Fraction(0))
    is_whole = below == _UNIT and set(above) <= {frozenset()} and value.denominator == 1
    return int(value) if is_whole and abs(value) <= HIGHEST_POWER else None


def _atom(term: Term) -> Hashable:
    if not term.parts:
        return term
    return (
        term.kind,
        term.text,
        *(tuple(frozenset(each.items()) for each in _ratio(part)) for part in term.parts),
    )


def _derivative(variable: Term, body: Term) -> Ratio | None:
    """Of a ratio of polynomials in that variable alone."""
    above, below = _ratio(body)
    if any(atom is not variable for each in (*above, *below) for atom, _ in each):
        return None

    def slope(polynomial: Polynomial) -> Polynomial:
        powers = ((order, each) for monomial, each in polynomial.items() for _, order in monomial)
        return {frozenset([(variable, order - 1)] * (order > 1)): order * each for order, each in powers}

    return _multiplied(
        (_plus(_times(slope(above), below), _times(above, slope(below)), -1), below), (_UNIT, below)
    )
