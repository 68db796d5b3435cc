"""Sums from 0, by matching the term against the exponential series and the binomial ones."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from sympy import Add, Dummy, Expr, Mul, S, exp, gamma, oo

from derive.algebra import signs
from derive.algebra.binding import depends_on
from derive.algebra.givens import Givens
from derive.algebra.polynomials import powers

HIGHEST_MOMENT = 8


@dataclass(frozen=True)
class KnownSeries:
    """Σ c(t) zᵗ for z > 0, from t = 0 to its last term. The coefficient c may have a parameter a."""

    coefficient: Callable[[Expr, Expr], Expr]
    last: Callable[[Expr], Expr]
    must_be_positive: Callable[[Expr, Expr], tuple[Expr, ...]]
    value: Callable[[Expr, Expr], Expr]


KNOWN_SERIES = (
    KnownSeries(lambda t, a: S.One, lambda a: oo, lambda z, a: (1 - z,), lambda z, a: 1 / (1 - z)),
    KnownSeries(lambda t, a: 1 / gamma(t + 1), lambda a: oo, lambda z, a: (), lambda z, a: exp(z)),
    KnownSeries(
        lambda t, a: gamma(t + a) / gamma(t + 1),
        lambda a: oo,
        lambda z, a: (1 - z, a),
        lambda z, a: gamma(a) * (1 - z) ** -a,
    ),
    KnownSeries(
        lambda t, a: 1 / (gamma(t + 1) * gamma(a - t)),
        lambda a: a - 1,
        lambda z, a: (a,),
        lambda z, a: (1 + z) ** (a - 1) / gamma(a),
    ),
)


def look_up(term: Expr, index: Expr, last: Expr, givens: Givens) -> Expr | None:
    """The sum of a monomial in normal form. A factor t comes from differentiating in z."""
    exponents = powers(term)[1]
    order = exponents.pop(index, S.Zero)
    growth = {atom: power for atom, power in exponents.items() if isinstance(atom, exp)}
    rate = Add(*(atom.exp * power / index for atom, power in growth.items()))
    coefficient = Mul(*(atom**power for atom, power in exponents.items() if atom not in growth))
    if depends_on(rate, index) or not (order.is_Integer and 0 <= order <= HIGHEST_MOMENT):
        return None
    options = [S.One, *(each.args[0].xreplace({index: S.Zero}) for each in coefficient.atoms(gamma))]
    ratio, z = exp(rate), Dummy(positive=True)
    for known in KNOWN_SERIES:
        for parameter in options:
            if (known.coefficient(index, parameter), known.last(parameter)) == (coefficient, last) and all(
                signs.is_positive(each, givens) for each in known.must_be_positive(ratio, parameter)
            ):
                value = known.value(z, parameter)
                for _ in range(order):
                    value = z * value.diff(z)
                return value.xreplace({z: ratio})
    return None
