"""Changes of variable that may turn an integral into known ones. Each gives integrals that add up to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import sympy
from sympy import Abs, Add, Expr, Integral, S, exp, log, oo

from derive.algebra import normal, signs
from derive.algebra.binding import depends_on, substitute
from derive.algebra.definitions import Inside
from derive.algebra.rules.sums import split


def of(integrand: Expr, inside: Inside) -> Iterator[list[Integral]]:
    t, lower, upper = inside.limits

    def put(place: Expr, stretch: Expr, start: Expr, end: Expr) -> Integral:
        return Integral(substitute(integrand, {t: place}) * stretch, (t, start, end))

    def is_positive(expression: Expr) -> bool:
        return signs.is_positive(expression, inside.givens)

    shifts = list(_shifts(integrand, t))
    if (lower, upper) == (-oo, oo):
        for shift in dict.fromkeys([*shifts, S.Zero]):
            yield [put(side * t - shift, S.One, S.Zero, oo) for side in (1, -1)]
    elif lower is -oo and not upper.is_infinite:
        yield [put(-t, S.One, -upper, oo)]
    elif upper is oo and lower != 0 and not lower.is_infinite:
        yield [put(t + lower, S.One, S.Zero, oo)]
        if is_positive(lower):
            yield [put(lower / t, lower / t**2, S.Zero, S.One)]
    elif (lower, upper) == (0, oo):
        for power in _powers(integrand, inside):
            size = power if is_positive(power) else -power
            if is_positive(size):
                yield [put(t ** (1 / power), t ** (1 / power - 1) / size, S.Zero, oo)]
        if any(each.has(log(t) ** 2) for each in integrand.atoms(exp)):
            yield [put(exp(t), exp(t), -oo, oo)]
        for shift in filter(is_positive, shifts):
            yield [put(shift * t / (1 - t), shift / (1 - t) ** 2, S.Zero, S.One)]
    elif inside.is_finite:
        if (lower, upper) != (0, 1) and is_positive(upper - lower):
            yield [put(lower + (upper - lower) * t, upper - lower, S.Zero, S.One)]
        if integrand.has(exp) and not integrand.has(log):
            yield [put(t + end, S(side), S.Zero, oo) for side, end in ((1, lower), (-1, upper))]


def _brackets(integrand: Expr) -> list[Expr]:
    inner = [each.args[0] for each in integrand.atoms(log, Abs, sympy.sign)]
    return sorted({*inner, *(each.base for each in integrand.atoms(sympy.Pow))}, key=sympy.default_sort_key)


def _shifts(integrand: Expr, variable: Expr) -> Iterator[Expr]:
    """Each c for which what stands under a logarithm, a power or a bar is linear in t + c, or in its square."""
    for bracket in _brackets(integrand):
        terms: dict[Expr, Expr] = defaultdict(lambda: S.Zero)
        for fixed, moving in (split(term, variable) for term in Add.make_args(bracket)):
            terms[moving] += fixed
        if terms.keys() == {S.One, variable}:
            yield terms[S.One] / terms[variable]
        elif terms.keys() == {S.One, variable, variable**2}:
            yield terms[variable] / (2 * terms[variable**2])


def _powers(integrand: Expr, inside: Inside) -> Iterator[Expr]:
    """Each p but 1 for which tᵖ stands in an exponent or in a bracket."""
    variable = inside.variable
    places = [
        *(each.exp for each in integrand.atoms(exp)),
        *filter(lambda each: each.is_Add, _brackets(integrand)),
    ]
    found = {split(term, variable)[1] for place in places for term in Add.make_args(place)}
    for moving in sorted(found - {S.One, variable}, key=sympy.default_sort_key):
        if signs.is_positive(moving, inside.givens):
            power = normal.normal_form(log(moving) / log(variable), inside.givens)
            yield from [power] * (not depends_on(power, variable))
