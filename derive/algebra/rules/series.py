"""Sums, by matching the term against powers, the exponential series, and the geometric and binomial ones."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sympy import Dummy, Expr, Mul, S, bernoulli, exp, expand_mul, gamma, oo, powsimp

from derive.algebra import signs
from derive.algebra.binding import depends_on
from derive.algebra.givens import Givens
from derive.algebra.polynomials import monomial, powers, raised

HIGHEST_MOMENT = 8


@dataclass(frozen=True)
class KnownSeries:
    """Σ c(t) zᵗ, from t = 0 to its last term. The coefficient c may have a parameter a."""

    coefficient: Callable[[Expr, Expr], Expr]
    last: Callable[[Expr], Expr]
    must_be_positive: Callable[[Expr, Expr], tuple[Expr, ...]]
    value: Callable[..., Expr]


KNOWN_SERIES = (
    KnownSeries(lambda t, a: S.One, lambda a: oo, lambda z, a: (1 - z, 1 + z), lambda z, a: 1 / (1 - z)),
    KnownSeries(lambda t, a: 1 / gamma(t + 1), lambda a: oo, lambda z, a: (), lambda z, a: exp(z)),
    KnownSeries(
        lambda t, a: gamma(t + a) / gamma(t + 1),
        lambda a: oo,
        lambda z, a: (1 - z, 1 + z, a),
        lambda z, a: gamma(a) * (1 - z) ** -a,
    ),
    KnownSeries(
        lambda t, a: 1 / (gamma(t + 1) * gamma(a - t)),
        lambda a: a - 1,
        lambda z, a: (a, 1 + z),
        lambda z, a: (1 + z) ** (a - 1) / gamma(a),
    ),
)


def _parts(term: Expr, index: Expr) -> tuple[Expr, Expr, Expr] | None:
    """A monomial in normal form as c(t) zᵗ tᵐ: c, z and m."""
    exponents = powers(term)[1]
    order = exponents.pop(index, S.Zero)
    growth = [
        raised(atom, exponents.pop(atom))
        for atom in list(exponents)
        if isinstance(atom, exp) or (atom.is_Pow and atom.exp == index)
    ]
    ratio = Mul(*(each.base ** (each.exp / index) for each in growth))
    if depends_on(ratio, index) or not (order.is_Integer and 0 <= order <= HIGHEST_MOMENT):
        return None
    return monomial(exponents), ratio, order


def up_to(term: Expr, index: Expr, first: Expr, last: Expr, givens: Givens) -> Expr | None:
    """The finite sum of a power of the index, or of a geometric sequence times one."""
    if (parts := _parts(term, index)) is None or parts[0] != 1:
        return None
    _, ratio, order = parts
    if ratio == 1:
        return (bernoulli(order + 1, last + 1) - bernoulli(order + 1, first)) / (order + 1)
    if 0 in signs.signs(1 - ratio, givens) or not (first.is_nonnegative and first.is_Integer):
        return None
    return _moment(lambda z: (z**first - z ** (last + 1)) / (1 - z), ratio, order)


def _moment(value: Callable[[Expr], Expr], ratio: Expr, order: int) -> Expr:
    """A factor t comes from differentiating in z."""
    found = value(z := Dummy(real=True))
    for _ in range(order):
        found = z * found.diff(z)
    return powsimp(expand_mul(found), combine="exp").xreplace({z: ratio})


def look_up(term: Expr, index: Expr, last: Expr, givens: Givens) -> Expr | None:
    """The sum from 0 of a monomial in normal form."""
    if (parts := _parts(term, index)) is None:
        return None
    coefficient, ratio, order = parts
    options = [S.One, *(each.args[0].xreplace({index: S.Zero}) for each in coefficient.atoms(gamma))]
    for known in KNOWN_SERIES:
        for parameter in options:
            if (known.coefficient(index, parameter), known.last(parameter)) == (coefficient, last) and all(
                signs.is_positive(each, givens) for each in known.must_be_positive(ratio, parameter)
            ):
                return _moment(partial(known.value, a=parameter), ratio, order)
    return None
