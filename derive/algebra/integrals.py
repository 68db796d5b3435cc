"""Definite integrals, by matching the logarithm of the integrand against a table of known kernels."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from sympy import Add, Expr, Integral, S, exp, gamma, log, oo, pi, sqrt

from derive.algebra import normal, signs, sums
from derive.algebra.definitions import Inside, enter
from derive.algebra.givens import Givens


@dataclass(frozen=True)
class KnownIntegral:
    """∫ exp(u·f(t) + v·g(t)) dt between two ends, where `statistics` gives f and g."""

    lower: Expr
    upper: Expr
    statistics: Callable[[Expr], tuple[Expr, Expr]]
    must_be_positive: Callable[[Expr, Expr], tuple[Expr, ...]]
    value: Callable[[Expr, Expr], Expr]


BETA = KnownIntegral(
    lower=S.Zero,
    upper=S.One,
    statistics=lambda t: (log(t), log(1 - t)),
    must_be_positive=lambda u, v: (u + 1, v + 1),
    value=lambda u, v: gamma(u + 1) * gamma(v + 1) / gamma(u + v + 2),
)
GAMMA = KnownIntegral(
    lower=S.Zero,
    upper=oo,
    statistics=lambda t: (log(t), t),
    must_be_positive=lambda u, v: (u + 1, -v),
    value=lambda u, v: gamma(u + 1) / (-v) ** (u + 1),
)
GAUSSIAN = KnownIntegral(
    lower=-oo,
    upper=oo,
    statistics=lambda t: (t**2, t),
    must_be_positive=lambda u, v: (-u,),
    value=lambda u, v: sqrt(-pi / u) * exp(-(v**2) / (4 * u)),
)
KNOWN_INTEGRALS = (BETA, GAMMA, GAUSSIAN)


def normal_integral(binder: Integral, givens: Givens) -> Expr:
    """Integrate term by term; a term that matches no kernel stays an integral."""
    inside = enter(binder, givens)
    total = []
    for term in Add.make_args(normal.normal_form(inside.body, inside.givens)):
        fixed, moving = sums.split(term, inside.variable)
        value = _look_up(moving, inside) if term != 0 else S.Zero
        if value is None:
            total.append(fixed * sums.close(Integral, moving, inside.limits))
        else:
            total.append(normal.normal_form(fixed * value, givens))
    return Add(*total)


def exponents(known: KnownIntegral, integrand: Expr, variable: Expr, givens: Givens) -> list[Expr] | None:
    """The u and v for which the integrand is a constant times the known kernel, if there are any."""
    if not signs.is_positive(integrand, givens):
        return None
    found = dict.fromkeys([*known.statistics(variable), S.One], S.Zero)
    for term in Add.make_args(normal.normal_form(log(integrand), givens)):
        fixed, moving = sums.split(term, variable)
        if moving not in found:
            return None
        found[moving] += fixed
    return list(found.values())[:2]


def _look_up(integrand: Expr, inside: Inside) -> Expr | None:
    for known in KNOWN_INTEGRALS:
        if (known.lower, known.upper) == (inside.lower, inside.upper):
            found = exponents(known, integrand, inside.variable, inside.givens)
            if found and all(
                signs.is_positive(each, inside.givens) for each in known.must_be_positive(*found)
            ):
                return known.value(*found)
    return None
