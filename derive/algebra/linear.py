"""Whether linear inequalities can all hold, by Fourier–Motzkin elimination in exact integers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from math import gcd, lcm
from typing import NamedTuple

from sympy import Add, Expr, S

MOST_ROWS = 400
CONSTANT = 0


class Row(NamedTuple):
    """Σ coefficient × monomial ≥ 0, or > 0 if strict. The monomial 1 carries the constant."""

    coefficients: dict[Expr, int]
    strict: bool


Numbered = tuple[frozenset[tuple[int, int]], bool]  # a row whose monomials are replaced by numbers


def row(expression: Expr, strict: bool = False) -> Row:
    terms = [term.as_coeff_Mul(rational=True) for term in Add.make_args(expression) if term != 0]
    scale = lcm(*(number.q for number, _ in terms))
    return Row({_shared(unit): number.p * scale // number.q for number, unit in terms}, strict)


@lru_cache(maxsize=20_000)
def _shared(unit: Expr) -> Expr:
    """One copy of equal monomials, since a dictionary compares copies slowly."""
    return unit


def may_hold(rows: Iterable[Row]) -> bool:
    """False only if the rows contradict one another, with each monomial taken as a variable of its own."""
    numbers = {S.One: CONSTANT}
    system = {
        (frozenset((numbers.setdefault(unit, len(numbers)), value) for unit, value in terms.items()), strict)
        for terms, strict in rows
    }
    return _is_feasible(frozenset(system))


@lru_cache(maxsize=20_000)
def _is_feasible(rows: frozenset[Numbered]) -> bool:
    system = set(rows)
    while len(system) <= MOST_ROWS:
        counts = Counter(
            (unit, value > 0) for terms, _ in system for unit, value in terms if unit != CONSTANT
        )
        if not counts:
            return all(dict(terms).get(CONSTANT, 0) >= strict for terms, strict in system)
        _, unit = min((counts[unit, True] * counts[unit, False], unit) for unit, _ in counts)
        sides: dict[int, list[Numbered]] = {-1: [], 0: [], 1: []}
        for each in system:
            value = dict(each[0]).get(unit, 0)
            sides[(value > 0) - (value < 0)].append(each)
        system = {*sides[0], *(_combine(upper, lower, unit) for upper in sides[1] for lower in sides[-1])}
    return True


def _combine(upper: Numbered, lower: Numbered, unit: int) -> Numbered:
    first, second = dict(upper[0]), dict(lower[0])
    total = {
        other: first[unit] * second.get(other, 0) - second[unit] * first.get(other, 0)
        for other in first | second
    }
    divisor = gcd(*total.values())
    terms = frozenset((other, value // divisor) for other, value in total.items() if value)
    return terms, upper[1] or lower[1]
