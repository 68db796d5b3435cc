"""The named laws: how authors write each, and what it is in scipy.stats under the checker's default conventions."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from math import comb

import numpy as np
from scipy import stats


@dataclass(frozen=True)
class Family:
    spellings: str  # separated by spaces
    law: Callable | None  # from the parameters, which may be arrays, to a frozen law of scipy
    masses: Callable | None = None  # from the parameters to each outcome's exact probability, if they are few


def _binomial(n, p):
    return {k: comb(int(n), k) * p**k * (1 - p) ** (n - k) for k in range(int(n) + 1)}


FAMILIES = {
    "Normal": Family(
        r"\mathcal{N} \mathcal{N} N", lambda mean, variance: stats.norm(mean, np.sqrt(variance))
    ),
    "Beta": Family(r"\mathrm{Beta} \operatorname{Beta} \text{Beta}", stats.beta),
    "Gamma": Family(
        r"\mathrm{Gamma} \text{Gamma} \mathrm{Ga}", lambda a, rate: stats.gamma(a, scale=1 / rate)
    ),
    "InvGamma": Family(
        r"\mathrm{InvGamma} \text{Inv-Gamma} \mathrm{IG}", lambda a, b: stats.invgamma(a, scale=b)
    ),
    "Exp": Family(r"\mathrm{Exp} \text{Exponential} \mathcal{E}", lambda rate: stats.expon(scale=1 / rate)),
    "Laplace": Family(r"\mathrm{Laplace} \operatorname{Laplace}", stats.laplace),
    "Uniform": Family(r"\mathcal{U} \mathrm{Unif} \text{Uniform} U", lambda a, b: stats.uniform(a, b - a)),
    "Chi": Family(r"\chi^2 \chi^2_{#}", stats.chi2),
    "Student": Family(r"t_{#} t \mathrm{Student}", stats.t),
    "Poisson": Family(r"\mathrm{Poisson} \text{Pois} \mathcal{P}", stats.poisson),
    "Geom": Family(r"\mathrm{Geom} \text{Geometric}", stats.geom),
    "NB": Family(r"\mathrm{NB} \mathrm{NegBin}", stats.nbinom),
    "Bernoulli": Family(
        r"\mathrm{Bernoulli} \text{Bern} \mathrm{Ber}", stats.bernoulli, lambda p: {0: 1 - p, 1: p}
    ),
    "Bin": Family(r"\mathrm{Bin} \text{Binomial} \operatorname{Binom}", stats.binom, _binomial),
    "Die": Family(
        r"\mathcal{U}\{#\} \mathrm{Unif}(\{#\}) \mathrm{DiscreteUniform}",
        lambda a, b: stats.randint(a, b + 1),
        lambda a, b: dict.fromkeys(range(int(a), int(b) + 1), Fraction(1, b - a + 1)),
    ),
    "Cat": Family(r"\mathrm{Cat} \text{Categorical}", None, lambda *shares: dict(enumerate(shares, 1))),
    "Dirichlet": Family(r"\mathrm{Dir} \text{Dirichlet}", None),
}
