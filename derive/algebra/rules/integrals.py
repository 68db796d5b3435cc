"""Definite integrals, by matching the logarithm of the integrand against a table of known kernels."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from sympy import Add, Dummy, Expr, Integral, Mul, S, exp, gamma, log, oo, pi, sqrt

from derive.algebra import normal, signs
from derive.algebra.definitions import Inside, enter, expose
from derive.algebra.givens import Givens, head
from derive.algebra.operators import MultipleIntegral, split_binder
from derive.algebra.primitives import Normalised
from derive.algebra.rules import substitutions, sums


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


MOST_CHANGES = 3  # of variable, one after the other


def normal_integral(binder: Integral, givens: Givens) -> Expr:
    """Integrate term by term; a term that matches no kernel stays an integral."""
    if (constant := _without_density(binder, givens)) is not None:
        return normal.normal_form(constant, givens)
    inside = enter(binder, givens)
    total = []
    for term in Add.make_args(normal.normal_form(inside.body, inside.givens)):
        fixed, moving = sums.split(term, inside.variable)
        value = _value(moving, inside, givens, MOST_CHANGES) if term != 0 else S.Zero
        if value is None:
            total.append(fixed * sums.close(Integral, moving, inside.limits))
        else:
            total.append(normal.normal_form(fixed * value, givens))
    return Add(*total)


def normal_multiple_integral(integral: MultipleIntegral, givens: Givens) -> Expr:
    constant = _without_density(integral, givens)
    return integral if constant is None else normal.normal_form(constant, givens)


def without_densities(expression: Expr, givens: Givens) -> Expr:
    found = {each: _without_density(each, givens) for each in expression.atoms(Integral, MultipleIntegral)}
    return expression.xreplace({each: constant for each, constant in found.items() if constant is not None})


def _without_density(integral: Integral | MultipleIntegral, givens: Givens) -> Expr | None:
    """The constant c, if the integrand is c times a density."""
    if not givens.reaches(integral, Normalised):
        return None
    if isinstance(integral, Integral):
        body, variable, *ends = split_binder(integral)
    else:
        body, variable, ends = integral.args[0], head(integral.args[1].function), []
    for factor in Mul.make_args(body := expose(body, variable, givens)):
        is_density = isinstance(factor, Normalised) and factor.is_over(variable, *ends)
        if is_density and variable not in givens.dependencies(body / factor):
            return body / factor
    return None


def _value(integrand: Expr, inside: Inside, givens: Givens, changes: int) -> Expr | None:
    if (found := _look_up(integrand, inside)) is not None or not changes:
        return found
    for pieces in substitutions.of(integrand, inside):
        values = []
        for piece in pieces:
            own = enter(piece, givens, apart_from=integrand)
            for term in Add.make_args(normal.normal_form(own.body, own.givens)):
                fixed, moving = sums.split(term, own.variable)
                if (found := _value(moving, own, givens, changes - 1)) is None:
                    break
                values.append(fixed * found)
            if found is None:
                break
        else:
            return Add(*values)
    return None


def exponents(known: KnownIntegral, integrand: Expr, variable: Expr, givens: Givens) -> list[Expr] | None:
    """The u and v for which the integrand is the known kernel, if there are any."""
    if not signs.is_positive(integrand, givens):
        return None
    found = dict.fromkeys([*known.statistics(variable), S.One], S.Zero)
    for term in Add.make_args(normal.normal_form(log(integrand), givens)):
        fixed, moving = sums.split(term, variable)
        if moving not in found:
            return None
        found[moving] += fixed
    return list(found.values())[:2] if found[S.One] == 0 else None


def _look_up(integrand: Expr, inside: Inside) -> Expr | None:
    factors = integrand.as_powers_dict()
    power = factors.get(inside.variable, S.Zero)
    if inside.is_finite and power.is_Integer and power >= 0 and integrand == inside.variable**power:
        return (inside.upper ** (power + 1) - inside.lower ** (power + 1)) / (power + 1)
    for known in KNOWN_INTEGRALS:
        if (known.lower, known.upper) != (inside.lower, inside.upper):
            continue
        # A factor that is one of the statistics comes from differentiating in its coefficient.
        first, second = known.statistics(inside.variable)
        orders = [
            power
            if (isinstance(each, log) or known is GAUSSIAN) and power in range(HIGHEST_MOMENT + 1)
            else 0
            for each in (first, second)
            for power in [factors.get(each, S.Zero)]
        ]
        kernel = integrand / (first ** orders[0] * second ** orders[1])
        found = exponents(known, kernel, inside.variable, inside.givens)
        if found and all(signs.is_positive(each, inside.givens) for each in known.must_be_positive(*found)):
            if not any(orders):
                return known.value(*found)
            u, v = Dummy(real=True), Dummy(real=True)
            return known.value(u, v).diff((u, orders[0]), (v, orders[1])).xreplace({u: found[0], v: found[1]})
    return None
