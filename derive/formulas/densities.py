r"""A continuous parameter.

The models now form a continuum, indexed by a parameter $\theta$, so sums become integrals. The likelihood and
the prior are left arbitrary: the results hold for any densities. The prior may have hyper-parameters $\alpha$.
"""

from __future__ import annotations

from sympy import Integral, Interval, Product, oo

from derive.algebra.binding import substitute
from derive.algebra.domains import POSITIVE
from derive.algebra.givens import Givens, declare, define
from derive.algebra.operators import Approach, derivative
from derive.blackboard.derivation import Derivation, consider, start
from derive.blackboard.letters import ROWS, array, function, i, real, rows
from derive.formulas.models import DEVIATION, GAUSSIAN, lam, w
from derive.formulas.registry import formula

theta, observed, evidence, predictive, forecast, together = map(
    real, ("theta", "x", "evidence", "prior_predictive", "posterior_predictive", "together")
)
likelihood, prior, joint, posterior, new, density = map(
    function, ("likelihood", "prior", "joint", "posterior", "new", "p")
)
x, loss, objective = array("x"), real("ell"), real("ell_MAP")
everywhere, NOT_NEGATIVE = (theta, -oo, oo), Interval(0, oo)

DENSITIES = Givens(
    declare(theta, meaning="the parameter"),
    declare(
        new(theta), NOT_NEGATIVE, latex=r"p(\tilde{x} \mid #1)", meaning="the density of a new observation"
    ),
    declare(
        likelihood(theta), POSITIVE, latex=r"p(\mathbf{x} \mid #1)", meaning="the likelihood of the data"
    ),
    declare(prior(theta), NOT_NEGATIVE, latex=r"p(#1 \mid \alpha)", meaning="the prior density"),
    define(joint(theta), likelihood(theta) * prior(theta), latex=r"p(\mathbf{x}, #1 \mid \alpha)"),
    define(
        evidence,
        Integral(joint(theta), everywhere),
        latex=r"p(\mathbf{x} \mid \alpha)",
        meaning="the evidence",
    ),
    define(
        posterior(theta),
        joint(theta) / evidence,
        latex=r"p(#1 \mid \mathbf{x}, \alpha)",
        meaning="the posterior density",
    ),
)
INDEPENDENT = DENSITIES.plus(
    ROWS,
    declare(x[i], meaning="one observation"),
    declare(density(observed, theta), POSITIVE, latex=r"p(#1 \mid #2)"),
    define(likelihood(theta), Product(density(x[i], theta), rows), latex=r"p(\mathbf{x} \mid #1)"),
    declare(prior(theta), POSITIVE, latex=r"p(#1 \mid \alpha)"),
)
MARGINALISE = "Integrate the parameter out of the joint density."
JOINT = "The joint density is likelihood times prior."


@formula("bayes.evidence")
def marginal_likelihood() -> Derivation:
    """The evidence.

    It is the likelihood averaged over the prior: how well the model as a whole predicted the data.
    """
    return start(evidence, DENSITIES, MARGINALISE).expand(joint(theta), reason=JOINT)


@formula("bayes.posterior")
def posterior_density() -> Derivation:
    """The posterior.

    Bayes' rule for densities. The evidence is just the constant that makes the posterior integrate to 1.
    """
    rule = start(posterior(theta), DENSITIES, "The definition of a conditional density.")
    total = (
        consider(Integral(posterior(theta), everywhere), DENSITIES)
        .expand(posterior(theta))
        .expand(evidence)
        .simplify("The denominator is a constant, equal to the integral of the numerator.")
    )
    return rule.expand(joint(theta), reason=JOINT).remark(total)


@formula("bayes.prior_predictive")
def prior_predictive() -> Derivation:
    r"""Predicting before any data.

    The density of a new observation $\tilde{x}$ is what each value of the parameter predicts, averaged over
    the prior.
    """
    givens = DENSITIES.plus(
        define(joint(theta), new(theta) * prior(theta), latex=r"p(\tilde{x}, #1 \mid \alpha)"),
        define(predictive, Integral(joint(theta), everywhere), latex=r"p(\tilde{x} \mid \alpha)"),
    )
    return start(predictive, givens, MARGINALISE).expand(joint(theta), reason=JOINT)


@formula("bayes.posterior_predictive")
def posterior_predictive() -> Derivation:
    """Predicting after the data.

    The same average, now over the posterior. It carries the uncertainty that remains about the parameter.
    """
    givens = DENSITIES.plus(
        define(
            together,
            Integral(new(theta) * joint(theta), everywhere),
            latex=r"p(\tilde{x}, \mathbf{x} \mid \alpha)",
        ),
        define(forecast, together / evidence, latex=r"p(\tilde{x} \mid \mathbf{x}, \alpha)"),
    )
    return (
        start(forecast, givens, "The definition of a conditional density.")
        .expand(together, reason="Given the parameter, the new observation is independent of the data.")
        .in_terms_of(posterior(theta))
    )


@formula("mle.objective")
def mle_objective() -> Derivation:
    """Maximum likelihood.

    The likeliest parameter minimises the negative log-likelihood. For independent observations it is a sum,
    which is easier to differentiate than a product, and does not underflow.
    """
    product = start(
        likelihood(theta), INDEPENDENT, "The observations are independent, so their probabilities multiply."
    )
    return product.negative_log(loss, latex=r"\ell(\theta)", meaning="the negative log-likelihood")


@formula("map.objective")
def map_objective() -> Derivation:
    """Maximum a posteriori.

    The mode of the posterior minimises the same sum, plus a penalty from the prior. The evidence, the one
    hard integral, is not needed.
    """
    return (
        posterior_density()
        .given(INDEPENDENT)
        .expand(
            likelihood(theta), reason="The observations are independent, so their probabilities multiply."
        )
        .negative_log()
        .drop_constants(theta, objective, latex=r"\ell_{\mathrm{MAP}}(\theta)", meaning="the MAP objective")
    )


@formula("mle.flat_prior")
def flat_prior() -> Derivation:
    r"""Maximum likelihood as a flat prior.

    Take a Gaussian prior of standard deviation $\lambda$. As it widens, the slope of the MAP objective tends to
    that of the negative log-likelihood.
    """
    gaussian = define(prior(theta), substitute(GAUSSIAN, {w: theta}), latex=r"p(#1 \mid \alpha)")
    penalised, plain = map_objective(), mle_objective()
    # The evidence has cancelled, so the objective is defined by what is left.
    slope = (
        penalised.adopted()
        .given(plain.givens.declaration(loss), DEVIATION, gaussian)
        .becomes(penalised.value - plain.value + loss, "The sum is the negative log-likelihood.")
        .expand(prior(theta), reason="Take a Gaussian prior.")
    )
    penalty = consider(slope.value - loss, slope.givens).differentiate(theta).simplify()
    slope = slope.about(derivative(objective, theta)).becomes(
        derivative(loss, theta) + penalty.value, "Differentiate with respect to {}.", theta
    )
    limit = slope.about(Approach(slope.subject, (lam, 1, oo)))
    vanishing = consider(Approach(penalty.value, (lam, 1, oo)), slope.givens).simplify()
    return limit.becomes(
        derivative(loss, theta) + vanishing.value, "The prior's term vanishes as the prior widens."
    )
