"""Which posterior a fit gives by default."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import numeric
from tests.numeric.reference import HOURS, PASSED, POISSON, QUESTIONS, classifier, sample


def separated():
    return numeric.fit_logistic([-2, -1, 1, 2], [0, 0, 1, 1], prior_sd=100, intercept=False)


def test_separated_rows_get_draws():
    fit = separated()
    assert fit.posterior().method == "draws"
    assert fit.posterior().predict_proba([2])[0, 1] == pytest.approx(0.999, abs=5e-4)
    assert fit.posterior("laplace").predict_proba([2])[0, 1] == pytest.approx(0.592, abs=5e-4)


@pytest.mark.parametrize(("rows", "columns", "classes"), [(300, 1, 2), (3000, 10, 2), (1500, 2, 3)])
def test_many_rows_keep_the_approximation(rows, columns, classes):
    X, labels = sample(0, rows, columns, classes)
    fit = classifier(classes)(X, labels)
    posterior = fit.posterior()
    assert posterior.method == "laplace" and "good to about 0.01" in posterior.summary()
    assert_allclose(posterior.predict_proba(X[:20]), fit.posterior("draws").predict_proba(X[:20]), atol=0.01)


@pytest.mark.parametrize("rows", [10, 30, 60, 100, 200, 400])
def test_the_approximation_is_kept_only_where_a_grid_agrees(rows):
    generator = np.random.default_rng(rows)
    x = generator.normal(size=rows)
    signs = np.where(generator.random(rows) < special.expit(3 * x), 1, -1)
    slopes, new = np.linspace(-5, 50, 5000)[:, None], np.linspace(-3, 3, 25)
    weights = special.softmax(special.log_expit(slopes * x * signs).sum(axis=1) - slopes[:, 0] ** 2 / 200)
    posterior = numeric.fit_logistic(x, signs, prior_sd=10, intercept=False).posterior()
    assert_allclose(posterior.predict_proba(new)[:, 1], weights @ special.expit(slopes * new), atol=0.011)


def test_one_rare_level_among_many_rows_is_noticed():
    X, labels = sample(rows=2000)
    is_rare = np.isin(np.arange(2000), np.flatnonzero(labels)[500:503])
    assert numeric.fit_logistic(np.c_[X, is_rare], labels, prior_sd=5).posterior().method == "draws"


@pytest.mark.parametrize("rare", ["a", "z"])
def test_so_is_a_rare_level_though_it_is_the_reference(rare):
    levels = ["b"] * 1000 + ["c"] * 1000 + [rare] * 6
    posterior = numeric.fit_logistic({"g": levels}, [0, 1] * 1000 + [1, 0, 0, 0, 0, 0]).posterior()
    assert posterior.predict_proba({"g": [rare]})[0, 1] == pytest.approx(1 / 6, abs=0.015)


@pytest.mark.parametrize(("scale", "method"), [(1, "draws"), (1000, "laplace")])
def test_an_outcome_that_is_not_a_class_is_judged_by_its_coefficients(scale, method):
    fit = numeric.fit_model(POISSON, HOURS[:8], scale * np.array(QUESTIONS[:8]))
    assert fit.posterior().method == method


@pytest.mark.parametrize("classes", [2, 3])
def test_both_have_the_same_members(classes):
    X, labels = sample(rows=30, columns=2, classes=classes)
    fit = classifier(classes)(X, labels, prior_sd=2, penalize_intercept=True)

    def members(each):
        values = each.mean, each.std, each.covariance, each.interval(), each.sample(3), each.predict_proba(X)
        return list(map(np.shape, (*values, each.log_evidence, each.summary().columns["upper"])))

    laplace, draws = fit.posterior("laplace"), fit.posterior("draws")
    assert members(laplace) == members(draws)
    assert {name for name in dir(laplace) if name[0] != "_"} - {"is_checked"} <= set(dir(draws))


def test_a_pickled_fit_keeps_its_approximation_and_says_so():
    posterior = pickle.loads(pickle.dumps(separated())).posterior()
    assert posterior.method == "laplace" and "not checked" in posterior._repr_html_()


def test_an_unknown_method_is_refused():
    with pytest.raises(ValueError, match="unknown method 'exact'"):
        numeric.fit_logistic(HOURS, PASSED).posterior("exact")
