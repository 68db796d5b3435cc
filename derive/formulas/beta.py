"""A Beta prior for the coin.

A Beta density has the same shape in $q$ as the likelihood, so the posterior is a Beta density again, and every
integral is known. Its parameters $a$ and $b$ count like successes and failures seen beforehand; $a = b = 1$ is
the flat prior.
"""

from __future__ import annotations

import sympy
from sympy import Integral, oo

from derive.algebra.binding import substitute
from derive.algebra.domains import POSITIVE
from derive.algebra.givens import Givens, declare, define
from derive.algebra.operators import Approach
from derive.algebra.rewriting.arrange import simplify
from derive.blackboard.derivation import Derivation, start
from derive.blackboard.letters import function, n, real
from derive.formulas.bernoulli import COIN, L, S, fisher, information, likelihood, q, q_hat
from derive.formulas.registry import formula
from derive.probability import densities

a, b, evidence, posterior, success, mode, variance, objective = map(
    real, ("a", "b", "evidence", "posterior", "success", "q_MAP", "variance", "ell_MAP")
)
Beta, moment, unit = function("Beta"), real("second_moment"), (q, 0, 1)

BETA = Givens(
    *(declare(each, POSITIVE, meaning="a parameter of the prior") for each in (a, b)),
    COIN,
    define(
        Beta(q, a, b),
        q ** (a - 1) * (1 - q) ** (b - 1) / sympy.beta(a, b),
        latex=r"\mathrm{Beta}(#1 \mid #2, #3)",
        meaning="the Beta density",
    ),
    define(evidence, Integral(L * Beta(q, a, b), unit), latex=r"p(\mathbf{x})", meaning="the evidence"),
    define(
        posterior,
        L * Beta(q, a, b) / evidence,
        latex=r"p(q \mid \mathbf{x})",
        meaning="the posterior density",
    ),
)
KERNEL = "The integrand is a Beta kernel, whose integral is known."


@formula("beta.evidence")
def normaliser() -> Derivation:
    r"""The evidence.

    It is a ratio of two values of Euler's function $\mathrm{B}$.
    """
    average = start(evidence, BETA, "Average the likelihood over the prior.")
    return average.using(likelihood()).expand(Beta(q, a, b)).simplify(KERNEL)


@formula("beta.posterior")
def conjugate() -> Derivation:
    """The posterior.

    Updating only adds the successes to $a$ and the failures to $b$.
    """
    rule = start(posterior, BETA, "Bayes' rule.").using(likelihood(), normaliser())
    kernel = rule.expand(Beta(q, a, b)).simplify("Add the exponents.")
    law = densities.recognise(densities.factorised(kernel.value, q, BETA)[1], q, BETA)
    assert law is not None
    return kernel.becomes(Beta(q, *law.parameters), "Read the parameters from the exponents.")


@formula("beta.predictive")
def predictive() -> Derivation:
    """The next throw.

    Its chance of success is the posterior mean. With the flat prior this is Laplace's rule of succession.
    """
    givens = BETA.plus(
        define(success, Integral(q * posterior, unit), latex=r"P(\tilde{x} = 1 \mid \mathbf{x})")
    )
    average = start(success, givens, "Average the chance of a success over the posterior.")
    return average.using(conjugate()).expand(Beta(q, a, b)).simplify(KERNEL)


@formula("beta.map")
def most_probable() -> Derivation:
    """The most probable bias.

    When both parameters of the posterior exceed 1, its mode is inside the interval. With the flat prior it is
    the maximum-likelihood estimate.
    """
    updated = conjugate()
    loss = (
        updated.assuming(*(parameter > 1 for parameter in updated.value.args[1:]))
        .expand(Beta(q, a, b))
        .negative_log()
        .drop_constants(q, objective, latex=r"\ell_{\mathrm{MAP}}(q)", meaning="the MAP objective")
    )
    stationary = loss.adopted().differentiate(q).solve_for(q)
    return stationary.is_minimum_of(
        objective, mode, latex=r"\hat{q}_{\mathrm{MAP}}", meaning="the posterior mode"
    )


@formula("bernoulli.asymptotic")
def asymptotic() -> Derivation:
    r"""The prior washes out.

    Let $n$ grow while the frequency $\hat{q} = S/n$ stays fixed. Whatever $a$ and $b$ are, the posterior
    variance behaves like $1/(n I(\hat{q}))$. This is the variance in the Bernstein–von Mises theorem.
    """
    mean = predictive()
    second = define(moment, Integral(q**2 * posterior, unit), latex="m_2")
    square = start(moment, BETA.plus(second), "The variance needs the second moment of the posterior.").using(
        conjugate()
    )
    square = square.expand(Beta(q, a, b)).simplify(KERNEL)
    spread = define(variance, square.subject - mean.subject**2, latex=r"\mathrm{Var}(q \mid \mathbf{x})")
    moments = start(
        variance, mean.givens.plus(second, spread), "The second moment, less the square of the mean."
    )
    known = moments.using(square, mean).factor().adopted()
    frequency = declare(q_hat, sympy.Interval.open(0, 1), latex=r"\hat{q}", meaning="the observed frequency")
    limit = (
        known.given(frequency, define(S, n * q_hat))
        .about(Approach(n * variance, (n, 1, oo)))
        .expand(variance, S, reason="Put in the variance, with the successes a fixed share of the throws.")
        .simplify("Keep the highest powers of the number of throws.")
    )
    curvature = fisher().adopted()
    limit = limit.given(curvature.givens.declaration(information(q))).then(curvature)
    ratio = simplify(limit.value * substitute(curvature.value, {q: q_hat}), limit.givens)
    return limit.becomes(ratio / information(q_hat), "Recognise {}.", information(q_hat))
