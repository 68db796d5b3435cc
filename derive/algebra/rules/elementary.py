"""The normal form of powers, logarithms and the other functions of a few numbers."""

from __future__ import annotations

from collections.abc import Callable

import sympy
from sympy import Add, Expr, Indexed, KroneckerDelta, Mul, Rational, S, exp, gamma, log

from derive.algebra import signs
from derive.algebra.calculus import carry_out
from derive.algebra.givens import Givens
from derive.algebra.normal import normal_form
from derive.algebra.operators import (
    Unsupported,
    rebuild,
)
from derive.algebra.polynomials import factorise, multiply, raised
from derive.algebra.primitives import Primitive, normal_cdf

LARGEST_EXPONENT = 4096
IN_SIMPLER_TERMS: dict[type, Callable[..., Expr]] = {
    sympy.factorial: lambda u: gamma(u + 1),
    sympy.loggamma: lambda u: log(gamma(u)),
    sympy.beta: lambda u, v: gamma(u) * gamma(v) / gamma(u + v),
    sympy.erf: lambda u: 2 * normal_cdf(sympy.sqrt(2) * u) - 1,
    sympy.erfc: lambda u: 1 - sympy.erf(u),
    sympy.sinh: lambda u: (exp(u) - exp(-u)) / 2,
    sympy.cosh: lambda u: (exp(u) + exp(-u)) / 2,
    sympy.tanh: lambda u: sympy.sinh(u) / sympy.cosh(u),
}


def normal_addition(expression: Add, givens: Givens) -> Expr:
    return Add(*(normal_form(term, givens) for term in expression.args))


def normal_product(expression: Mul, givens: Givens) -> Expr:
    return multiply(normal_form(factor, givens) for factor in expression.args)


def oriented_factors(expression: Expr, givens: Givens) -> tuple[Rational, list[tuple[Expr, Rational]]]:
    """The factors of an expression, each turned so that it is positive if its sign is known."""
    coefficient, factors = factorise(normal_form(expression, givens))
    oriented = []
    for factor, exponent in factors:
        if exponent.is_Integer and signs.signs(factor, givens) == signs.NEGATIVE:
            factor, coefficient = -factor, coefficient * (-1) ** exponent
        oriented.append((factor, exponent))
    return coefficient, oriented


def _positive_part(expression: Expr, givens: Givens) -> tuple[list[tuple[Expr, Rational]], Expr]:
    """The factors that are known to be positive, numbers as their primes, and the product of the others."""
    coefficient, factors = oriented_factors(expression, givens)
    if coefficient == 0:
        return [], S.Zero
    primes = sympy.factorrat(abs(coefficient), limit=1000)
    positive = [(S(prime), S(exponent)) for prime, exponent in primes.items()]
    rest = sympy.sign(coefficient)
    for factor, exponent in factors:
        if factor.is_Rational and factor > 0:  # the base of a root
            positive += [(S(p), count * exponent) for p, count in sympy.factorrat(factor, limit=1000).items()]
        elif signs.is_positive(factor, givens):
            positive.append((factor, exponent))
        else:
            rest *= raised(factor, exponent)
    return positive, rest


def normal_power(expression: sympy.Pow, givens: Givens) -> Expr:
    base, exponent = expression.base, normal_form(expression.exp, givens)
    if exponent.is_Rational and abs(exponent) > LARGEST_EXPONENT:
        raise Unsupported(f"the power {exponent} is too large to multiply out")
    if isinstance(base, sympy.sign) and exponent.is_Integer and 0 not in signs.signs(base, givens):
        return normal_form(base, givens) ** (exponent % 2)
    if exponent.is_Integer and exponent >= 0:
        return multiply([normal_form(base, givens) ** exponent])
    if exponent.is_Integer:
        coefficient, factors = oriented_factors(base, givens)
        if coefficient == 0:
            raise Unsupported("a denominator is 0")
        return multiply([coefficient**exponent, *(raised(each, power * exponent) for each, power in factors)])
    positive, rest = _positive_part(base, givens)
    logarithm = Add(*(power * _logarithm_of(each) for each, power in positive))
    return multiply([_exponential_of(multiply([exponent, logarithm])), rest**exponent])


def normal_exponential(expression: exp, givens: Givens) -> Expr:
    return _exponential_of(normal_form(expression.exp, givens))


def _exponential_of(polynomial: Expr) -> Expr:
    # SymPy itself turns exp(c·ln a) into a power of a.
    return multiply(exp(term) for term in Add.make_args(polynomial))


def normal_logarithm(expression: log, givens: Givens) -> Expr:
    positive, rest = _positive_part(expression.args[0], givens)
    if rest.is_Rational and rest <= 0:
        raise Unsupported(f"{expression} is the logarithm of something that is not positive")
    return Add(log(rest), *(power * _logarithm_of(factor) for factor, power in positive))


def _logarithm_of(factor: Expr) -> Expr:
    return factor.exp if isinstance(factor, exp) else log(factor)


def normal_magnitude(expression: sympy.Abs | sympy.sign, givens: Givens) -> Expr:
    """|u| and sign(u), factor by factor."""
    coefficient, factors = oriented_factors(expression.args[0], givens)
    is_sign = isinstance(expression, sympy.sign)
    parts = [expression.func(coefficient)]
    for factor, exponent in factors:
        found = signs.signs(factor, givens)
        if is_sign:
            settled = S(min(found)) if len(found) == 1 else sympy.sign(factor)
            parts.append(settled ** (1 if exponent.q > 1 or exponent.is_odd else 2))
        elif found <= signs.NOT_NEGATIVE or exponent.q > 1:
            parts.append(raised(factor, exponent))
        else:
            parts.append((abs(factor) if 1 in found else -factor) ** exponent)
    return multiply(parts)


def normal_delta(expression: KroneckerDelta, givens: Givens) -> Expr:
    first, second = (normal_form(index, givens) for index in expression.args)
    equal = signs.decide(sympy.Eq(first, second, evaluate=False), givens)
    return KroneckerDelta(first, second) if equal is None else S(int(equal))


def normal_gamma(expression: gamma, givens: Givens) -> Expr:
    """Γ(u + 1) = uΓ(u) brings the constant in the argument into [0, 1), as far as that avoids the poles."""
    argument = normal_form(expression.args[0], givens)
    constant = argument.as_coeff_Add(rational=True)[0]
    if abs(constant) > 64:
        return gamma(argument, evaluate=False)
    if constant < 0 and not argument.is_Integer:
        return normal_form(gamma(argument + 1) / argument, givens)
    if constant >= 1 and signs.is_positive(argument - 1, givens):
        return normal_form((argument - 1) * gamma(argument - 1), givens)
    return gamma(argument)


def normal_phi(expression: normal_cdf, givens: Givens) -> Expr:
    argument = normal_form(expression.args[0], givens)
    if argument == 0:
        return S.Half
    return 1 - normal_cdf(-argument) if argument.could_extract_minus_sign() else normal_cdf(argument)


def normal_cases(expression: sympy.Piecewise, givens: Givens) -> Expr:
    branches = []
    for value, condition in expression.args:
        holds = signs.decide(condition, givens)
        if holds is not False:
            branches.append((normal_form(value, givens), holds or condition))
        if holds:
            break
    if not branches:
        raise Unsupported(f"no case of {expression} applies")
    return sympy.Piecewise(*branches)


def normal_derivative(expression: Expr, givens: Givens) -> Expr:
    result = carry_out(expression, givens)
    return result if result == expression else normal_form(result, givens)


def normal_entry(entry: Indexed, givens: Givens) -> Expr:
    return entry.base[tuple(normal_form(index, givens) for index in entry.indices)]


def normal_opaque(expression: Expr, givens: Givens) -> Expr:
    return rebuild(expression, [normal_form(part, givens) for part in expression.args])


def normal_rewritten(expression: Expr, givens: Givens) -> Expr:
    if isinstance(expression, Primitive):
        return normal_form(expression.definition(), givens)
    return normal_form(IN_SIMPLER_TERMS[expression.func](*expression.args), givens)


def normal_binomial(expression: sympy.binomial, givens: Givens) -> Expr:
    total, chosen = expression.args
    if all(signs.is_positive(part + 1, givens) for part in (total, chosen, total - chosen)):
        return normal_form(gamma(total + 1) / (gamma(chosen + 1) * gamma(total - chosen + 1)), givens)
    return normal_opaque(expression, givens)


def normal_extreme(expression: sympy.Max | sympy.Min, givens: Givens) -> Expr:
    first, rest = expression.args[0], expression.func(*expression.args[1:])
    direction = 1 if isinstance(expression, sympy.Max) else -1
    return normal_form((first + rest + direction * abs(first - rest)) / 2, givens)
