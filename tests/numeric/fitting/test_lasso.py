import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import numeric
from tests.numeric.reference import classifier, gradient, probabilities, sample, table


def assert_optimal(X, y, coefficients, l1, l2=0.0):
    """The subgradient conditions, which for a convex objective prove the minimum."""
    slopes, coef = gradient(X, y, coefficients), coefficients[:, 1:]
    pulls = slopes[:, 1:] + l2 * coef
    assert_allclose(slopes[:, 0], 0, atol=1e-8)
    assert_allclose(pulls[coef != 0], -l1 * np.sign(coef[coef != 0]), atol=1e-8)
    assert np.all(np.abs(pulls) <= l1 + 1e-8)


def test_the_athletes(athletes, measurements):
    X, is_woman = numeric.standardize(measurements), athletes["sex"] == "f"
    fit = numeric.fit_logistic(X, is_woman, l1=20)
    kept = {name: coef for name, coef in zip(fit.features, fit.coef, strict=True) if coef != 0}
    assert kept == pytest.approx({"hg": -0.46124134, "pcBfat": 0.78875085, "lbm": -1.00321729}, abs=1e-8)
    assert fit.intercept == pytest.approx(-0.0215022, abs=1e-7)
    assert numeric.lasso_path(X, is_woman, [20]).l1_max == pytest.approx(76.53752139, abs=1e-8)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    seed=st.integers(0, 999),
    classes=st.integers(2, 4),
    columns=st.sampled_from([1, 6, 45]),
    l1=st.sampled_from([0.01, 1, 5]),
    l2=st.sampled_from([0, 0.5]),
    has_twin=st.booleans(),
)
def test_lasso_and_elastic_net_are_optimal(seed, classes, columns, l1, l2, has_twin):
    X, y = sample(seed, 30, columns, classes)
    X = np.c_[X + 2, X[:, : int(has_twin)]]
    fit = classifier(classes)(X, y, l1=l1, l2=l2)
    assert_optimal(X, y, table(fit), l1, l2)
    penalty = l1 * np.abs(fit.coef).sum() + l2 / 2 * np.sum(fit.coef**2)
    assert fit.loss == pytest.approx(penalty - np.log(probabilities(X, table(fit))[range(30), y]).sum())


def test_a_penalised_intercept_can_be_zero_too():
    assert_array_equal(table(numeric.fit_logistic(*sample(), l1=100, penalize_intercept=True)), 0)


def test_a_reference_class_stays_at_zero():
    X, y = sample(classes=3)
    coefficients = table(numeric.fit_softmax(X, y, l1=2, reference=1))
    assert_array_equal(coefficients[1], 0)
    pulls, coef = gradient(X, y, coefficients)[[0, 2], 1:], coefficients[[0, 2], 1:]
    assert_allclose(pulls[coef != 0], -2 * np.sign(coef[coef != 0]))
    assert np.all(np.abs(pulls) <= 2 + 1e-9)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("l2", [0, 2])
def test_the_default_path_starts_where_the_first_slope_is_about_to_move(classes, l2):
    X, y = sample(columns=5, classes=classes)
    path = numeric.lasso_path(X, y, l2=l2)
    assert (len(path.l1s), path.l1s[0]) == (50, path.l1_max)
    assert not path.coefs[0].any()
    assert classifier(classes)(X, y, l1=path.l1_max * (1 - 1e-6), l2=l2).coef.any()
    for l1, intercept, coef in zip(path.l1s, path.intercepts, path.coefs, strict=True):
        assert_optimal(X, y, np.c_[np.atleast_1d(intercept), np.atleast_2d(coef)], l1, l2)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_path_keeps_the_order_that_it_is_given(classes):
    X, y = sample(classes=classes)
    l1s, weights = [1, 8, 0, 3, 1], 1 + np.arange(80) % 3
    path = numeric.lasso_path(X, y, l1s, weights=weights)
    fits = [classifier(classes)(X, y, l1=l1, weights=weights) for l1 in l1s]
    assert_array_equal(path.l1s, l1s)
    assert_allclose(path.coefs, [fit.coef for fit in fits], rtol=1e-8)
    assert_allclose(path.intercepts, [fit.intercept for fit in fits], rtol=1e-8)
    assert_allclose(path.losses, [fit.loss for fit in fits])


def test_a_path_displays_its_features_as_text():
    X, y = sample(columns=1)
    html = numeric.lasso_path({"<dose>": X[:, 0]}, y)._repr_html_()
    assert "none" in html and "&lt;dose&gt;" in html


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*sample(), [1, -1]), "no negative"),
        ((*sample(), []), "at least one"),
        (([0, 0, 1, 1], [0, 1, 0, 1]), "no column is related"),
        ((np.empty((4, 0)), [0, 1, 0, 1]), "no columns"),
    ],
)
def test_a_path_that_cannot_be_drawn_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        numeric.lasso_path(*arguments)
