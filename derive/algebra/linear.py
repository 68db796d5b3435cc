"""Whether linear inequalities can all hold, by Fourier–Motzkin elimination in exact fractions."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from sympy import Add, Expr, S

MOST_ROWS = 400


class Row(NamedTuple):
    """Σ coefficient × monomial ≥ 0, or > 0 if strict. The monomial 1 carries the constant."""

    coefficients: dict[Expr, Fraction]
    strict: bool


def row(expression: Expr, strict: bool = False) -> Row:
    terms = (term.as_coeff_Mul(rational=True) for term in Add.make_args(expression))
    return Row({unit: Fraction(number.p, number.q) for number, unit in terms if number != 0}, strict)


def may_hold(rows: Iterable[Row]) -> bool:
    """False only if the rows contradict one another, with each monomial taken as a variable of its own."""
    rows = list(rows)
    while len(rows) <= MOST_ROWS:
        unknowns = dict.fromkeys(unit for each in rows for unit in each.coefficients if unit is not S.One)
        if not unknowns:
            constants = [(each.coefficients.get(S.One, 0), each.strict) for each in rows]
            return all(value > 0 or (value == 0 and not strict) for value, strict in constants)
        splits = {unit: _split(rows, unit) for unit in unknowns}
        unit, (above, below, rest) = min(splits.items(), key=lambda item: len(item[1][0]) * len(item[1][1]))
        rows = rest + [_combine(upper, lower, unit) for upper in above for lower in below]
    return True


def _split(rows: list[Row], unit: Expr) -> tuple[list[Row], list[Row], list[Row]]:
    above = [each for each in rows if each.coefficients.get(unit, 0) > 0]
    below = [each for each in rows if each.coefficients.get(unit, 0) < 0]
    return above, below, [each for each in rows if unit not in each.coefficients]


def _combine(first: Row, second: Row, unit: Expr) -> Row:
    scale = -first.coefficients[unit] / second.coefficients[unit]
    total = dict(first.coefficients)
    for other, coefficient in second.coefficients.items():
        total[other] = total.get(other, 0) + scale * coefficient
    return Row({other: value for other, value in total.items() if value}, first.strict or second.strict)
