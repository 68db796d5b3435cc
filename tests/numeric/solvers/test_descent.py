import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numeric
from numeric import ConvergenceError, Descent
from tests.numeric.reference import HOURS, PASSED, POISSON, QUESTIONS, classifier, gradient, sample, table

PRIOR = {"prior_sd": 0.3, "penalize_intercept": True}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("penalize_intercept", [False, True])
def test_each_step_decays_the_weights_and_follows_the_gradient(classes, penalize_intercept):
    X, y = sample(classes=classes)
    step_size, deviation = 0.01, 0.5
    options = {"prior_sd": deviation, "penalize_intercept": penalize_intercept}
    fit = classifier(classes)(X, y, solver=Descent(3, step_size), **options)
    expected = np.zeros(table(fit).shape)
    decay = 1 - step_size / deviation**2 * np.array([penalize_intercept, 1, 1, 1])
    for _ in range(3):
        expected = decay * expected - step_size * gradient(X, y, expected)
    assert_allclose(table(fit), expected, rtol=1e-12)


def test_a_batch_carries_its_share_of_the_prior():
    """The rows are alike up to sign, so every batch of 2 out of 10 has the same gradient."""
    X, y = [1, -1] * 5, [1, 0] * 5
    fit = numeric.fit_logistic(X, y, l2=3, intercept=False, solver=Descent(4, 0.1, 2, decay=False))
    slope = 0
    for _ in range(4):
        slope = (1 - 0.1 * 3 * 2 / 10) * slope + 0.1 * 2 / (1 + np.exp(slope))
    assert fit.coef[0] == pytest.approx(slope, rel=1e-12)


def test_a_short_descent_returns_where_it_stands():
    fit = numeric.fit_logistic(HOURS, PASSED, solver=Descent(25))
    assert (fit.converged, len(fit.history)) == (False, 26)
    assert np.all(np.diff(fit.history) < 0)
    assert (
        fit.loss
        == fit.history[-1]
        == pytest.approx(-np.log(fit.predict_proba(HOURS)[range(20), PASSED]).sum())
    )
    assert "Not converged" in fit.summary()
    with pytest.raises(ValueError, match="stopped short"):
        _ = fit.std_errors


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("options", [{}, PRIOR, {"l1": 4, "l2": 1}])
def test_a_long_descent_converges_to_newtons_optimum(classes, options):
    X, y = sample(classes=classes)
    fit, best = (classifier(classes)(X, y, solver=each, **options) for each in (Descent(150), "auto"))
    assert fit.converged
    assert_allclose(table(fit), table(best), rtol=1e-6, atol=1e-9)
    assert_array_equal(fit.coef == 0, best.coef == 0)


@pytest.mark.parametrize(
    ("X", "y"), [([-2, -1, 1, 2], [0, 0, 1, 1]), (np.add(HOURS, 1e9), PASSED)], ids=["no optimum", "a valley"]
)
def test_a_loss_that_hardly_falls_is_not_convergence(X, y):
    assert not numeric.fit_logistic(X, y, solver=Descent(200)).converged


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("batch_size", [20, 32])  # the second leaves a short batch at the end of each pass
def test_mini_batches_come_within_a_ten_thousandth_of_the_optimum(classes, batch_size):
    X, y = sample(rows=200, classes=classes)
    solvers = (Descent(600, batch_size=batch_size), "newton")
    fit, best = (classifier(classes)(X, y, solver=each, **PRIOR) for each in solvers)
    assert 0 <= fit.loss / best.loss - 1 < 1e-4
    assert len(fit.history) == 601


def test_mini_batches_on_the_athletes(athletes, measurements):
    X, prior = numeric.standardize(measurements), {"prior_sd": 1, "penalize_intercept": True}
    solvers = (Descent(2000, batch_size=20), "newton")
    fit, best = (numeric.fit_logistic(X, athletes["sex"], solver=each, **prior) for each in solvers)
    assert 0 <= fit.loss / best.loss - 1 < 1e-4


def test_the_seed_decides_the_batches():
    first, again, other = (
        numeric.fit_logistic(HOURS, PASSED, solver=Descent(20, batch_size=5, seed=seed)).history
        for seed in (1, 1, 2)
    )
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("options", "symptom"),
    [
        ({"solver": Descent(300, 0.1)}, "bounces"),
        ({"solver": Descent(300, 100)}, "up to"),
        ({"solver": Descent(300, 50, 5)}, "up to"),
        ({"solver": Descent(300, 50), "l2": 1}, "not finite"),
    ],
)
def test_divergence_is_reported_with_a_step_size_that_works(options, symptom):
    with pytest.raises(ConvergenceError, match=f"diverges with a step size of .*{symptom}") as caught:
        numeric.fit_logistic(HOURS, PASSED, **options)
    advised = float(str(caught.value).partition("below ")[2].partition(",")[0])
    solver = Descent(300, advised, options["solver"].batch_size)
    fit = numeric.fit_logistic(HOURS, PASSED, **options | {"solver": solver})
    assert fit.loss < 0.7 * fit.history[0]


def test_the_default_step_shrinks_where_the_curvature_grows():
    fit = numeric.fit_model(POISSON, HOURS, QUESTIONS, solver=Descent(1000))
    assert fit.loss == pytest.approx(33.19369903, rel=1e-4)


@pytest.mark.parametrize(
    "settings",
    [{"steps": -1}, {"steps": 1.5}, {"step_size": 0}, {"batch_size": 0}, {"decay": 0.5}, {"seed": -1}],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=f"^{next(iter(settings))} must"):
        Descent(**settings)
