"""Rewriting logarithms into the primitives that floating point evaluates well."""

from __future__ import annotations

import sympy
from sympy import Add, Basic, Expr, Indexed, Mul, S, Sum, Symbol, erf, exp, gamma, log

from derive.algebra import primitives, signs
from derive.algebra.binding import depends_on, substitute
from derive.algebra.definitions import enter, unfold
from derive.algebra.givens import Givens, free_names
from derive.algebra.normal import normal_form
from derive.algebra.operators import Vector
from derive.algebra.polynomials import multiply
from derive.algebra.primitives import Primitive, log_softmax, log_sum_exp, softplus
from derive.algebra.rewriting.rewrites import contract, split_logarithms, within

_OVERFLOWING: tuple[type, ...] = (exp, Primitive, erf, sympy.erfc, sympy.tanh, sympy.cosh)
_OVERFLOWING += (gamma, sympy.factorial, sympy.binomial, sympy.beta)


def stabilise(expression: Expr, givens: Givens) -> Expr:
    """An equal expression, without defined names, whose logarithms neither overflow nor cancel."""
    expression = split_logarithms(unfold(expression, givens), givens)
    if expression.has(sympy.KroneckerDelta):
        expression = contract(expression, givens)
    folded = _fold(expression, givens)
    terms = [multiply(Mul.make_args(term)) if term.has(Primitive) else term for term in Add.make_args(folded)]
    expression = Add(*terms)
    for large in sorted(expression.atoms(softplus, log_sum_exp), key=sympy.default_sort_key):
        expression = _absorb(expression, large, givens)
    return expression


def by_outcome(loss: Expr, score: Symbol, outcome: Symbol, givens: Givens) -> Expr:
    """The stable loss of an outcome with a few values, in which no huge term is multiplied by 0."""
    values = givens.domain(outcome).values
    losses = [stabilise(substitute(unfold(loss, givens), {outcome: value}), givens) for value in values]
    if len(values) == 2 and substitute(losses[0], {score: -score}) == losses[1]:
        side = (sum(values) - 2 * outcome) / (values[1] - values[0])
        return substitute(losses[0], {score: side * score})
    cases = [(each, sympy.Eq(outcome, value)) for each, value in zip(losses, values, strict=True)]
    return sympy.Piecewise(*cases[:-1], (losses[-1], True))


def _fold(expression: Basic, givens: Givens) -> Basic:
    if isinstance(expression, log) and expression.has(*_OVERFLOWING):
        return _stable_log(expression.args[0], givens)
    return within(expression, givens, _fold)


def _stable_log(argument: Expr, givens: Givens) -> Expr:
    return _fold_atoms(normal_form(log(argument), givens), givens)


def _fold_atoms(polynomial: Basic, givens: Givens) -> Basic:
    folded = _folded_logarithm(polynomial.args[0], givens) if isinstance(polynomial, log) else None
    return within(polynomial, givens, _fold_atoms) if folded is None else folded


def _folded_logarithm(argument: Expr, givens: Givens) -> Expr | None:
    if isinstance(argument, gamma):
        return sympy.loggamma(argument.args[0])
    if isinstance(argument, Sum) and argument.has(exp):
        inside = enter(argument, givens)
        if signs.is_positive(inside.body, inside.givens) and signs.is_not_negative(
            inside.upper - inside.lower, givens
        ):
            return log_sum_exp(Vector(_stable_log(inside.body, inside.givens), inside.limits))
    for side, probability in ((1, argument), (-1, 1 - argument)):
        if isinstance(probability, primitives.normal_cdf):
            return primitives.log_normal_cdf(side * probability.args[0])
    if argument.is_Add and argument.has(exp):
        moving, fixed = (
            Add(*terms) for terms in sympy.sift(argument.args, lambda term: term.has(exp), binary=True)
        )
        first, second = argument.args[:2] if fixed == 0 and len(argument.args) == 2 else (fixed, moving)
        first, second = (first, second) if signs.is_positive(first, givens) else (second, first)
        for side, primitive in ((1, softplus), (-1, primitives.log_one_minus_exp)):
            if all(signs.is_positive(part, givens) for part in (first, side * second)):
                base, other = (_stable_log(part, givens) for part in (first, side * second))
                return base + primitive(other - base)
    return None


def _absorb(expression: Expr, large: Expr, givens: Givens) -> Expr:
    """Take in the linear term that would cancel a large softplus or log-sum-exp."""
    weight = expression.coeff(large)
    rest = expression - multiply([weight, large])
    if weight == 0 or rest.has(large):
        return expression
    if isinstance(large, log_sum_exp):
        positions = {
            index for name in free_names(rest) if isinstance(name, Indexed) for index in name.indices
        }
        for position in sorted(positions, key=sympy.default_sort_key):
            remainder = rest + multiply([weight, large.entry(position)])
            if sympy.count_ops(remainder) < sympy.count_ops(rest) or remainder == 0:
                return remainder - weight * log_softmax(large.args[0], position)
        return expression
    (argument,) = large.args
    for symbol in sorted(argument.atoms(Symbol), key=str):
        share = -rest.coeff(symbol) / argument.coeff(symbol) if argument.coeff(symbol) != 0 else S.Zero
        is_constant = share != 0 and not depends_on(share, symbol)
        if is_constant and not signs.is_positive(-share * (weight - share), givens):
            return rest + multiply([share, argument]) + (weight - share) * large + share * softplus(-argument)
    return expression
