"""Definite integrals, by matching the logarithm of the integrand against a table of known kernels."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from sympy import Abs, Add, Dummy, Expr, Integral, S, exp, gamma, log, oo, pi, sqrt

from derive.algebra import normal, signs
from derive.algebra.binding import substitute
from derive.algebra.definitions import Inside, enter
from derive.algebra.givens import Givens
from derive.algebra.rules import sums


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
HIGHEST_MOMENT = 8


def normal_integral(binder: Integral, givens: Givens) -> Expr:
    """Integrate term by term; a term that matches no kernel stays an integral."""
    inside = enter(binder, givens)
    if (inside.lower, inside.upper) == (-oo, oo) and any(
        each.has(inside.variable) for each in inside.body.atoms(Abs)
    ):
        halves = (inside.body, substitute(inside.body, {inside.variable: -inside.variable}))
        return Add(*(normal_integral(Integral(half, (inside.variable, 0, oo)), givens) for half in halves))
    if inside.lower not in (0, -oo, oo) and inside.upper is oo:
        shifted = substitute(inside.body, {inside.variable: inside.variable + inside.lower})
        if not (found := normal_integral(Integral(shifted, (inside.variable, 0, oo)), givens)).has(Integral):
            return found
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
    power = integrand.as_powers_dict().get(inside.variable, S.Zero)
    if inside.is_finite and power.is_Integer and power >= 0 and integrand == inside.variable**power:
        return (inside.upper ** (power + 1) - inside.lower ** (power + 1)) / (power + 1)
    for known in KNOWN_INTEGRALS:
        if (known.lower, known.upper) == (inside.lower, inside.upper):
            # Where t is a statistic and ln t is not, a factor t comes from differentiating in its coefficient.
            order = power if known is GAUSSIAN and power.is_Integer and 0 < power <= HIGHEST_MOMENT else 0
            found = exponents(known, integrand / inside.variable**order, inside.variable, inside.givens)
            if found and all(
                signs.is_positive(each, inside.givens) for each in known.must_be_positive(*found)
            ):
                u, v = Dummy(negative=True), Dummy(real=True)
                if order:
                    return known.value(u, v).diff(v, order).xreplace({u: found[0], v: found[1]})
                return known.value(*found)
    return None
