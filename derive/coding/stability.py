"""Rewriting a formula so that floating point neither overflows nor cancels: large factors meet as logarithms."""

from __future__ import annotations

from collections.abc import Callable

import sympy
from sympy import Add, Basic, Expr, Integral, Mul, Product, S, Sum, exp, gamma, log, loggamma

from derive.algebra import signs
from derive.algebra.definitions import enter
from derive.algebra.givens import Givens
from derive.algebra.operators import Determinant, Vector
from derive.algebra.primitives import (
    log_normal_cdf,
    log_one_minus_exp,
    log_sum_exp,
    normal_cdf,
    sigmoid,
    softplus,
)
from derive.algebra.rewriting.rewrites import within
from derive.algebra.rewriting.tidying import as_sigmoids, linear_sum

HIGH_POWER = 20
_LARGE = (exp, gamma, sympy.factorial, sympy.binomial, sympy.beta, Product, Determinant)


class LogDeterminant(Expr):
    is_commutative = is_real = True


def stable(expression: Basic, givens: Givens) -> Basic:
    return _rewritten(
        as_sigmoids(as_sigmoids(expression).replace(lambda part: part.is_Mul, _without_infinities)), givens
    )


def _without_infinities(product: Mul) -> Expr:
    """Let each exponential meet the sigmoid that bounds it, and sinh meet cosh."""
    for factor in product.args:
        if (
            isinstance(factor, sympy.sinh)
            and product.as_powers_dict().get(below := sympy.cosh(factor.args[0]), 0) < 0
        ):
            return product / factor * below * sympy.tanh(factor.args[0])
        if (
            factor.is_Add
            and factor.has(exp)
            and any(isinstance(each.as_base_exp()[0], sigmoid) for each in product.args)
        ):
            return Add(*(product / factor * term for term in factor.args))
    return product


def _rewritten(expression: Basic, givens: Givens) -> Basic:
    if isinstance(expression, log):
        return _logarithm(expression.args[0], givens)
    if isinstance(expression, Add) and len(expression.args) == 2:
        for side in (1, -1):
            if isinstance(rest := 1 - side * expression, sigmoid | normal_cdf):
                return side * rest.func(-_rewritten(rest.args[0], givens))
    if isinstance(expression, Mul | Product):
        large, others = sympy.sift(
            Mul.make_args(expression), lambda each: _is_large(each, givens), binary=True
        )
        if len(large) > 1 or any(isinstance(each, Product) for each in large):
            return _rewritten(Mul(*others), givens) * exp(_logarithm(Mul(*large), givens), evaluate=False)
    if isinstance(expression, Integral):  # an inner integral that is constant is computed once
        factors = Mul.make_args(expression.function)
        constant = Mul(
            *(each for each in factors if each.has(Integral) and not each.has_free(*expression.variables))
        )
        if constant != 1:
            rest = Integral(expression.function / constant, *expression.limits)
            return _rewritten(constant, givens) * _rewritten(rest, givens)
    if isinstance(expression, exp):
        return exp(_rewritten(expression.exp, givens), evaluate=False)
    return within(expression, givens, _rewritten)


def _is_large(factor: Expr, givens: Givens) -> bool:
    """Whether it can leave the range of floats, and has a logarithm."""
    base, power = factor.as_base_exp()
    if _is_huge(factor):
        return bool(factor > 0)
    if isinstance(factor, exp) or (isinstance(base, Determinant) and not power.is_integer):
        return True
    is_wide = (
        isinstance(base, _LARGE)
        or not power.is_number
        or abs(power) > HIGH_POWER
        or (isinstance(base, Sum | Add) and base.has(exp, Product))
    )
    return is_wide and signs.is_not_negative(base, givens)


def _is_huge(number: Expr) -> bool:
    return bool(number.is_Rational and max(abs(number.p), number.q) > 2**53)


def _logarithm(argument: Expr, givens: Givens) -> Expr:
    def of(part: Expr) -> Expr:
        return _logarithm(part, givens)

    def plain(part: Expr) -> Expr:
        return _rewritten(part, givens)

    base, power = argument.as_base_exp()
    if isinstance(argument, exp):
        return plain(power)
    if _is_huge(argument):
        return log(argument).evalf(17)
    if argument.is_Mul:
        signed, others = sympy.sift(
            argument.args, lambda each: signs.is_not_negative(each, givens), binary=True
        )
        numbers, signed = sympy.sift(signed, lambda each: each.is_number, binary=True)
        if signed:
            huge, numbers = sympy.sift(numbers, _is_huge, binary=True)
            return Add(log(Mul(*numbers)), *map(of, huge + signed), of(Mul(*others)) if others else 0)
    elif power != 1 and (not power.is_integer or signs.is_not_negative(base, givens)):
        return Add(*(Mul(plain(power), each) for each in Add.make_args(of(base))))
    elif isinstance(argument, Product | Sum) and signs.is_not_negative(
        (inside := enter(argument, givens)).body, inside.givens
    ):
        if isinstance(argument, Product):
            return linear_sum(_logarithm(inside.body, inside.givens), inside.limits, givens)
        if inside.body.has(exp, Product):
            return log_sum_exp(Vector(_logarithm(inside.body, inside.givens), inside.limits))
    elif argument.is_Add and len(argument.args) == 2:
        first, second = sorted(argument.args, key=lambda each: each.has(exp, sigmoid, normal_cdf))
        if (other := plain(argument)) != argument and not other.is_Add:
            return of(other)
        if isinstance(-second, exp) and first == 1:
            return log_one_minus_exp(plain((-second).exp))
        if second.has(exp) and signs.is_positive(first, givens) and signs.is_not_negative(second, givens):
            return of(first) + softplus(of(second) - of(first))
    elif (known := _LOGARITHMS.get(argument.func)) is not None:
        return known(*map(plain, argument.args))
    return log(plain(argument)) if argument != 1 else S.Zero


def _log_gamma(place: Expr) -> Expr:
    return loggamma(place, evaluate=False)


_LOGARITHMS: dict[object, Callable[..., Expr]] = {
    gamma: _log_gamma,
    sympy.factorial: lambda count: _log_gamma(count + 1),
    sympy.binomial: lambda total, chosen: (
        _log_gamma(total + 1) - _log_gamma(chosen + 1) - _log_gamma(total - chosen + 1)
    ),
    sympy.beta: lambda first, second: _log_gamma(first) + _log_gamma(second) - _log_gamma(first + second),
    sigmoid: lambda score: -softplus(-score),
    normal_cdf: log_normal_cdf,
    sympy.cosh: lambda place: abs(place) + softplus(-2 * abs(place)) - log(2),
    Determinant: LogDeterminant,
}
