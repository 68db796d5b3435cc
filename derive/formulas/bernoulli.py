"""Estimating the bias of a coin.

Each of $n$ throws gives $x_i = 1$ with probability $q$, and $x_i = 0$ otherwise. This is the smallest problem
in which the whole method of maximum likelihood can be seen at work.
"""

from __future__ import annotations

from sympy import Interval, Product, Sum, Symbol, log

from derive.algebra.binding import substitute, write_out
from derive.algebra.givens import Givens, declare, define
from derive.algebra.operators import derivative
from derive.blackboard.derivation import Derivation, start
from derive.blackboard.letters import ROWS, array, function, i, n, real, rows
from derive.formulas.registry import formula

q, S, L, ell, q_hat = map(real, ("q", "S", "L", "ell", "q_hat"))
x, throw, information = array("x"), Symbol("x", integer=True), function("I")
density = q**throw * (1 - q) ** (1 - throw)

COIN = Givens(
    ROWS,
    define(S, Sum(x[i], rows), meaning="the number of successes"),
    declare(q, Interval.open(0, 1), meaning="the probability of a success"),
    declare(x[i], {0, 1}, meaning="the result of a throw"),
    define(L, Product(substitute(density, {throw: x[i]}), rows), latex="L(q)", meaning="the likelihood"),
)


@formula("bernoulli.likelihood")
def likelihood() -> Derivation:
    """The likelihood.

    It depends on the throws only through the number $S$ of successes, and not on their order.
    """
    product = start(L, COIN, "The observations are independent, so their probabilities multiply.")
    return product.worked_out("Powers of the same base multiply by adding their exponents.").in_terms_of(S)


@formula("bernoulli.loss")
def loss() -> Derivation:
    """The loss.

    The logarithm is increasing, so the greatest likelihood is the least loss.
    """
    return likelihood().negative_log(ell, latex=r"\ell(q)", meaning="the negative log-likelihood")


@formula("bernoulli.gradient")
def gradient() -> Derivation:
    """The slope of the loss.

    Successes pull $q$ up, and failures pull it down.
    """
    return loss().differentiate(q)


@formula("bernoulli.hessian")
def hessian() -> Derivation:
    """The curvature of the loss.

    It is positive everywhere, so the loss is strictly convex.
    """
    return gradient().differentiate(q).sign("Neither count is negative, and they are not both 0.")


@formula("bernoulli.mle")
def mle() -> Derivation:
    """The maximum-likelihood estimate.

    The likeliest bias is the observed frequency. If every throw gives the same result, the loss keeps falling
    towards an end of the interval, and has no minimum inside it.
    """
    stationary = gradient().assuming(S > 0, n > S).factor().solve_for(q)
    curvature = hessian().sign("The second-order condition holds.")
    return stationary.then(curvature).is_minimum_of(
        ell, q_hat, latex=r"\hat{q}", meaning="the estimate of the bias"
    )


@formula("bernoulli.fisher")
def fisher() -> Derivation:
    """Fisher information.

    It is the expected curvature of the loss of one throw. A throw says most when the coin is very biased.
    """
    expected = Sum(density * derivative(-log(density), q, q), (throw, 0, 1))
    givens = COIN.plus(define(information(q), expected, meaning="the Fisher information of one throw"))
    average = start(information(q), givens, "Average the curvature over the two results of a throw.")
    return average.becomes(write_out(average.value), "Write out the sum.").carry_out().factor()
