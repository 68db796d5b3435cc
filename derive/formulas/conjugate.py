r"""Conjugate pairs.

A prior is conjugate to a likelihood when their product has the prior's own kernel. Every posterior here is found in
the same way: multiply, keep what depends on the parameter, and recognise the family.
"""

from __future__ import annotations

from derive.blackboard.derivation import Derivation
from derive.formulas.registry import formula, found

COUNTS = (r"k_i \sim \mathrm{Poisson}(\theta)", r"\theta \sim \mathrm{Gamma}(a, b)")
MEASUREMENTS = r"x_i \sim \mathcal{N}(\mu, \sigma^2)"
CLASSES = (r"x_i \sim \mathrm{Cat}(\boldsymbol\pi)", r"\boldsymbol\pi \sim \mathrm{Dir}(\boldsymbol\alpha)")


@formula("poisson.posterior")
def poisson() -> Derivation:
    r"""A rate, from counts.

    The counts are Poisson with rate $\theta$, whose prior is Gamma with shape $a$ and rate $b$. The prior weighs as
    much as $a$ events seen in $b$ periods.
    """
    return found("posterior", *COUNTS, of=r"\theta")


@formula("poisson.evidence")
def poisson_evidence() -> Derivation:
    """The evidence of the counts.

    It is the constant that was set aside on the way to the posterior.
    """
    return found("evidence", *COUNTS, of=r"\theta")


@formula("poisson.predictive")
def poisson_predictive() -> Derivation:
    """The next count.

    It is negative binomial, which is wider than Poisson because the rate is still uncertain.
    """
    return found("predictive", *COUNTS, of=r"\theta")


@formula("exponential.posterior")
def exponential() -> Derivation:
    """A rate, from waiting times.

    With the same prior, the number of events and the time that has passed are added in the same places.
    """
    return found("posterior", r"t_i \sim \mathrm{Exp}(\theta)", COUNTS[1], of=r"\theta")


@formula("normal.mean_posterior")
def normal_mean() -> Derivation:
    r"""A normal mean.

    The noise $\sigma$ is known, and the prior is normal about $\mu_0$ with deviation $\tau$. Precisions add, and the
    new mean weighs the data and the prior by theirs.
    """
    return found("posterior", MEASUREMENTS, r"\mu \sim \mathcal{N}(\mu_0, \tau^2)", of=r"\mu")


@formula("normal.variance_posterior")
def normal_variance() -> Derivation:
    """A normal variance.

    Now the mean is known, and the prior of the variance is inverse Gamma with shape $a$ and scale $b$.
    """
    return found("posterior", MEASUREMENTS, r"\sigma^2 \sim \mathrm{InvGamma}(a, b)", of=r"\sigma^2")


@formula("dirichlet.posterior")
def dirichlet() -> Derivation:
    """The chances of several classes.

    The Dirichlet prior is the Beta prior for $K$ classes. Each class's count is added to its own parameter.
    """
    return found("posterior", *CLASSES, of=r"\boldsymbol\pi")
