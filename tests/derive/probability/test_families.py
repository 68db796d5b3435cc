"""Each family's density, support and moments, held to scipy.stats under each of its conventions."""

import numpy as np
import pytest
import sympy
from scipy import stats

from derive import check
from derive.probability import families
from derive.testing import assert_steps

pytestmark = pytest.mark.usefixtures("no_search")

LAWS = {
    r"\mathcal{N}(1, 9)": stats.norm(1, 3),
    r"\mathcal{N}(1, \text{sd} = 9)": stats.norm(1, 9),
    r"\mathcal{N}(1, \text{precision} = 4)": stats.norm(1, 0.5),
    r"\mathrm{Laplace}(1, 3)": stats.laplace(1, 3),
    r"t(7)": stats.t(7),
    r"U(2, 5)": stats.uniform(2, 3),
    r"\mathrm{Beta}(2.5, 4)": stats.beta(2.5, 4),
    r"\mathrm{Gamma}(3, 2)": stats.gamma(3, scale=0.5),
    r"\mathrm{Gamma}(3, \text{scale} = 2)": stats.gamma(3, scale=2),
    r"\mathrm{InvGamma}(6, 2)": stats.invgamma(6, scale=2),
    r"\mathrm{InvGamma}(6, \text{rate} = 2)": stats.invgamma(6, scale=0.5),
    r"\mathrm{Exp}(4)": stats.expon(scale=0.25),
    r"\mathrm{Exp}(\text{scale} = 4)": stats.expon(scale=4),
    r"\mathrm{LogNormal}(0.5, 0.25)": stats.lognorm(0.5, scale=np.exp(0.5)),
    r"\mathrm{LogNormal}(0.5, \text{sd} = 0.25)": stats.lognorm(0.25, scale=np.exp(0.5)),
    r"\chi^2(5)": stats.chi2(5),
    r"\mathrm{Bernoulli}(0.3)": stats.bernoulli(0.3),
    r"\mathrm{Bin}(7, 0.3)": stats.binom(7, 0.3),
    r"\mathrm{Poisson}(2.5)": stats.poisson(2.5),
    r"\mathrm{Geom}(0.3)": stats.geom(0.3),
    r"\mathrm{Geom}_0(0.3)": stats.geom(0.3, loc=-1),
    r"\mathrm{NB}(3, 0.4)": stats.nbinom(3, 0.4),
    r"\mathrm{NB}_{\text{trials}}(3, 0.4)": stats.nbinom(3, 0.4, loc=3),
    r"\mathrm{NB}_{\text{successes}}(3, 0.4)": stats.nbinom(3, 0.6),
    r"U\{2, \dots, 7\}": stats.randint(2, 8),
    r"\mathrm{Cat}(0.2, 0.5, 0.3)": stats.rv_discrete(values=([1, 2, 3], [0.2, 0.5, 0.3])),
    r"\mathrm{Cat}_0(0.2, 0.5, 0.3)": stats.rv_discrete(values=([0, 1, 2], [0.2, 0.5, 0.3])),
}


def assert_value(quantity, value, *given):
    """To seven decimals, and not a thousandth off."""
    right, wrong = (rf"{quantity} \approx {each:.7f}" for each in (value, value + 0.001))
    assert check(right, given, budget=120), right
    assert check(wrong, given, budget=120).status == "refuted", wrong


@pytest.mark.parametrize("written", LAWS)
def test_moments(written):
    law, given = LAWS[written], rf"X \sim {written}"
    assert_value("E[X]", law.mean(), given)
    assert_value(r"\mathrm{Var}(X)", law.var(), given)
    assert_value("E[X^3]", law.moment(3), given)


@pytest.mark.parametrize("written", LAWS)
def test_density_and_support(written):
    law, given = LAWS[written], rf"X \sim {written}"
    is_discrete = hasattr(law, "pmf")
    quantity, density = ("P(X = {:g})", law.pmf) if is_discrete else ("f_X({:g})", law.pdf)
    for place in np.round(law.ppf([0.2, 0.9]), 2):
        assert_value(quantity.format(place), density(place), given)
        assert_value(rf"P(X \le {place:g})", law.cdf(place), given)
    (first, last), step = law.support(), 1 if is_discrete else 0.01
    for place in filter(np.isfinite, [first - step, last + step, *[first + 0.5] * is_discrete]):
        assert check(quantity.format(place) + " = 0", given, budget=120), place
    for place in filter(np.isfinite, [first, last] if is_discrete else []):
        assert check(quantity.format(place) + " > 0", given, budget=120), place


def test_dirichlet():
    law, given = stats.dirichlet([2, 3, 4.5]), r"\boldsymbol\theta \sim \mathrm{Dir}(2, 3, 4.5)"
    assert_value(r"E[\theta_2]", law.mean()[1], given)
    assert_value(r"\mathrm{Var}(\theta_3)", law.var()[2], given)
    assert_value(r"\mathrm{Cov}(\theta_1, \theta_3)", law.cov()[0, 2], given)
    assert_value(r"P(\theta_1 < 0.2)", stats.beta(2, 7.5).cdf(0.2), given)
    assert check(r"P(\theta_1 + \theta_2 > 1) = 0", given, budget=120)
    place, index = sympy.IndexedBase("x"), sympy.Symbol("k", integer=True)
    counts = sympy.IndexedBase("a")
    vectors = (families.Vector(each[index], (index, 1, 3)) for each in (place, counts))
    values = {place[1]: 0.2, place[2]: 0.3, place[3]: 0.5, counts[1]: 2, counts[2]: 3, counts[3]: 4.5}
    density = families.DIRICHLET.density(*vectors).doit().subs(values)
    assert float(density) == pytest.approx(law.pdf([0.2, 0.3, 0.5]))


@pytest.mark.parametrize(
    ("family", "parameters", "law"),
    [
        (families.PARETO, (3, 2), stats.pareto(3, scale=2)),
        (families.LOMAX, (3, 2), stats.lomax(3, scale=2)),
        (families.SCALED_STUDENT, (5, 1, 9), stats.t(5, 1, 3)),
        (families.BETA_BINOMIAL, (7, 2, 3), stats.betabinom(7, 2, 3)),
    ],
)
def test_a_family_that_is_only_recognised(family, parameters, law):
    own = families.Distribution(family, tuple(map(sympy.S, parameters)))
    assert float(own.formula(sympy.S(4))) == pytest.approx((law.pmf if family.is_discrete else law.pdf)(4))
    assert (float(own.support.lower), float(own.support.upper)) == law.support()


def test_every_convention_is_held():
    assert len(LAWS) + 1 == sum(len(name.conventions) for name in families.NAMES)


@pytest.mark.parametrize(
    ("given", "right", "other"),
    [
        ([r"X \sim \mathrm{Gamma}(3, 2)"], "3/2", "6"),
        ([r"X \sim \mathrm{Gamma}(3, \text{scale} = 2)"], "6", "3/2"),
        ([r"X \sim \mathrm{Gamma}(3, 2)", r"\mathrm{Var}(X) = 12"], "6", "3/2"),
        ([r"X \sim \mathrm{Exp}(4)"], "1/4", "4"),
        ([r"X \sim \mathrm{Geom}(1/4)"], "4", "3"),
    ],
)
def test_a_derivation_has_one_convention(given, right, other):
    assert assert_steps([f"E[X] = {right}", f"2 E[X] = 2 ({right})"], given, budget=120)
    with pytest.raises(AssertionError, match="line 2 of 2"):
        assert_steps([f"E[X] = {right}", f"E[X] = {other}"], given, budget=120)


@pytest.mark.parametrize("claim", ["E[X] = 0", "E[XY] = 0", "E[Z/Y] = 0", r"\mathrm{Cov}(X, Y) = 0"])
def test_a_mean_that_does_not_exist_is_not_0_by_symmetry(claim):
    assert not check(claim, [r"X \sim t(1)", r"Y \sim N(0, 1)", r"Z \sim N(0, 1)"], budget=120)


def test_a_size_may_be_given_by_cases():
    cases = [r"X \mid Z = 0 \sim \mathrm{Bin}(4, 0.8)", r"X \mid Z = 1 \sim \mathrm{Bin}(6, 0.3)"]
    assert_value("E[X]", 0.7 * 3.2 + 0.3 * 1.8, r"Z \sim \mathrm{Bernoulli}(0.3)", *cases)


def test_rounding_near_the_end_of_a_support_refutes_nothing():
    given = [r"q \sim \mathrm{Beta}(5, 4)", r"X_i \mid q \sim \mathrm{Ber}(q)", r"S := \sum_{i=1}^{10} X_i"]
    assert check(r"q \mid S = 3 \sim \mathrm{Beta}(8, 11)", given, budget=120)


def test_a_far_peak_does_not_hide_the_one_at_0():
    assert check(r"\int_{-\infty}^\infty (e^{-x^2} + 6e^{-(x-80)^2}) dx = 7\sqrt{\pi}", budget=120)
