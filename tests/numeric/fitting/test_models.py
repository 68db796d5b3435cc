"""A user's own models. The Poisson and probit values are those of statsmodels."""

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose

import derive
import numeric
from tests.numeric.reference import HOURS, PASSED, POISSON, PROBIT, QUESTIONS, table, w, y, z

sigma = sympy.Symbol("sigma", positive=True)
NORMAL = derive.Model(sympy.exp(-((y - z) ** 2) / (2 * sigma**2)) / (sigma * sympy.sqrt(2 * sympy.pi)))


def test_poisson():
    fit = numeric.fit_model(POISSON, HOURS, QUESTIONS)
    assert_allclose(table(fit), [[-0.665942579793, 0.59898918398]], rtol=1e-10)
    assert_allclose(fit.std_errors, [0.364911390587, 0.08656995591], rtol=1e-8)
    assert fit.log_likelihood == pytest.approx(-33.19369903395072, rel=1e-12)
    assert_allclose(fit.predict([3]), [3.098831088471], rtol=1e-10)
    with pytest.raises(ValueError, match="not a class"):
        fit.predict_proba([3])


@pytest.mark.parametrize("labels", [(0, 1), ("fail", "pass")])
def test_probit(labels):
    fit = numeric.fit_model(PROBIT, HOURS, [labels[each] for each in PASSED])
    assert_allclose(table(fit), [[-2.472774507566, 0.912686163127]], rtol=1e-10)
    assert_allclose(fit.std_errors, [0.983581631605, 0.350910798551], rtol=1e-8)
    assert fit.log_likelihood == pytest.approx(-7.897735522810952, rel=1e-12)
    assert fit.predict_proba([3])[0, 1] == pytest.approx(0.604604648379, rel=1e-10)
    assert fit.predict([0, 9]).tolist() == list(labels)
    assert "odds_ratio" not in fit.summary().columns


@pytest.mark.parametrize("unit", [1, 1e-12, 1e12])
def test_a_normal_density_gives_least_squares(unit):
    fit = numeric.fit_model(NORMAL, HOURS, unit * np.array(QUESTIONS), constants={sigma: 2})
    line, covariance = np.polyfit(HOURS, QUESTIONS, 1, cov="unscaled")
    assert_allclose(table(fit)[0], unit * line[::-1])
    assert_allclose(fit.std_errors, 2 * np.sqrt(np.diag(covariance))[::-1])


def test_huge_counts_move_only_the_intercept():
    fit = numeric.fit_model(POISSON, HOURS, 10**9 * np.array(QUESTIONS))
    assert_allclose(table(fit), [[-0.665942579793 + np.log(1e9), 0.59898918398]], rtol=1e-9)


@pytest.mark.parametrize(
    ("prior", "penalty"),
    [(sympy.exp(-2 * abs(w)), {"l1": 2}), (sympy.exp(-sympy.pi * w**2), {"l2": 2 * np.pi})],
)
def test_a_models_own_prior_is_a_penalty(prior, penalty):
    model = derive.Model(
        sympy.exp(y * z - sympy.exp(z)) / sympy.factorial(y), support=sympy.Naturals0, prior=prior
    )
    expected = numeric.fit_model(POISSON, HOURS, QUESTIONS, **penalty)
    assert_allclose(table(numeric.fit_model(model, HOURS, QUESTIONS)), table(expected))


@pytest.mark.parametrize(("model", "outcomes"), [(POISSON, [0, 0, 2, 3]), (PROBIT, [0, 0, 1, 1])])
def test_separation_is_found_in_any_model(model, outcomes):
    with pytest.raises(numeric.SeparationError, match="'x0'"):
        numeric.fit_model(model, [0, 0, 1, 1], outcomes)


@pytest.mark.parametrize(
    ("model", "outcomes", "constants", "message"),
    [
        (POISSON, [0, 1, -1], {}, "-1 at row 2, but outcomes must be whole and at least 0"),
        (POISSON, [0, 1.5, 1], {}, "1.5 at row 1"),
        (PROBIT, [0, 1, 2], {}, "among 0 and 1"),
        (NORMAL, [0, 1, 3], {}, "needs a value for sigma"),
        (NORMAL, [0, 1, 3], {"sigma": -1}, "above 0"),
        (NORMAL, [0, 1, 3], {"sigma": 1, "tau": 1}, "no constant 'tau'"),
    ],
)
def test_what_the_model_does_not_allow_is_named(model, outcomes, constants, message):
    with pytest.raises(ValueError, match=message):
        numeric.fit_model(model, [1, 2, 3], outcomes, constants=constants)


def test_text_is_not_a_model():
    with pytest.raises(TypeError, match=r"derive\.Model, not str"):
        numeric.fit_model("exp(y*z)", HOURS, PASSED)


CAUCHY = derive.Model(1 / (sympy.pi * (1 + (y - z) ** 2)))


def test_a_loss_that_is_not_convex_is_started_from_several_places():
    fit = numeric.fit_model(CAUCHY, [-1, 1] * 3, [0, 0, 20, 20, 20, 20])
    grid = np.linspace(-5, 25, 300_001)
    lowest = 6 * np.log(np.pi) + np.min(2 * np.log1p(grid**2) + 4 * np.log1p((grid - 20) ** 2))
    assert fit.loss == pytest.approx(lowest)
    assert fit.certify() and "local minimum" in fit.certify().reason


@pytest.mark.parametrize("unit", [1, 1e6])
def test_a_robust_fit_finds_the_line_of_the_majority(unit):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(200, 3))
    outcomes = np.where(np.arange(200) < 120, X @ [30, -20, 50] + 400, 0) * unit + generator.normal(size=200)
    assert_allclose(table(numeric.fit_model(CAUCHY, X, outcomes))[0] / unit, [400, 30, -20, 50], atol=0.5)


@pytest.mark.parametrize(("model", "outcomes"), [(POISSON, QUESTIONS), (PROBIT, PASSED)])
def test_a_loss_that_is_shown_to_be_convex_has_an_optimum(model, outcomes):
    assert numeric.fit_model(model, HOURS, outcomes).certify().reason.startswith("optimal")
