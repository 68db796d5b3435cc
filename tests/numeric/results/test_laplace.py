import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

import derive
import numeric
from tests.numeric.reference import HOURS, PASSED, QUESTIONS, probabilities, sample, table, w, y, z

PRIOR = {"prior_sd": 2, "penalize_intercept": True}
NORMAL = sympy.exp(-((y - z) ** 2) / 2) / sympy.sqrt(2 * sympy.pi)


def softmax_hessian(X, fit):
    rows, chances = np.c_[np.ones(len(X)), X], probabilities(X, table(fit))
    return sum(
        np.kron(np.diag(p) - np.outer(p, p), np.outer(row, row)) for p, row in zip(chances, rows, strict=True)
    )


def test_the_covariance_is_the_inverse_hessian():
    fit = numeric.fit_logistic(HOURS, PASSED, l2=0.5)
    rows, variances = np.c_[np.ones(20), HOURS], fit.predict_proba(HOURS).prod(axis=1)
    posterior = fit.posterior("laplace")
    assert_allclose(posterior.covariance, np.linalg.inv(rows.T * variances @ rows + np.diag([0, 0.5])))
    assert_allclose(posterior.mean, table(fit)[0])
    assert_allclose(fit.std_errors**2, np.diag(posterior.covariance))


@pytest.mark.parametrize("reference", [None, 1])
def test_softmax_covariance_and_evidence(reference):
    X, labels = sample(classes=3)
    X = X * [1, 30, 0.1] + 1
    fit = numeric.fit_softmax(X, labels, reference=reference, **PRIOR)
    free = np.repeat(np.arange(3) != reference, 4)
    hessian = (softmax_hessian(X, fit) + np.eye(12) / 4)[np.ix_(free, free)]
    posterior = fit.posterior("laplace")
    assert_allclose(posterior.covariance[np.ix_(free, free)], np.linalg.inv(hessian), rtol=1e-6, atol=1e-12)
    peak = fit.log_likelihood + stats.norm(0, 2).logpdf(table(fit).ravel()[free]).sum()
    assert posterior.log_evidence == pytest.approx(peak - np.linalg.slogdet(hessian / (2 * np.pi))[1] / 2)


def test_softmax_without_a_prior_sums_to_zero():
    X, labels = sample(classes=3)
    fit = numeric.fit_softmax(X, labels)
    assert_allclose(
        fit.posterior("laplace").covariance, np.linalg.pinv(softmax_hessian(X, fit), 1e-10), atol=1e-9
    )


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (derive.Model(NORMAL), PRIOR),
        (
            derive.Model(
                NORMAL, prior=sympy.exp(-(w**2) / 8) / sympy.sqrt(8 * sympy.pi), penalize_intercept=True
            ),
            {},
        ),
    ],
    ids=["prior_sd", "the model's own prior"],
)
def test_the_evidence_of_a_linear_gaussian_model_is_exact(model, options):
    rows = np.c_[np.ones(20), HOURS]
    expected = stats.multivariate_normal(cov=np.eye(20) + 4 * rows @ rows.T).logpdf(QUESTIONS)
    fit = numeric.fit_model(model, HOURS, QUESTIONS, **options)
    assert fit.posterior("laplace").log_evidence == pytest.approx(expected, rel=1e-9)


def test_the_evidence_is_near_the_integral():
    grid = np.stack(np.meshgrid(*[np.linspace(-10, 10, 201)] * 2), axis=-1)
    margins = grid @ (np.c_[np.ones(20), HOURS].T * (2 * np.array(PASSED) - 1))
    joint = special.log_expit(margins).sum(axis=-1) + stats.norm(0, 2).logpdf(grid).sum(axis=-1)
    found = numeric.fit_logistic(HOURS, PASSED, **PRIOR).posterior("laplace").log_evidence
    assert found == pytest.approx(special.logsumexp(joint) + np.log(0.01), abs=0.05)


@pytest.mark.parametrize("hours", [0, 2.7, 6, 100, -1e4])
def test_the_predictive_probability_averages_over_the_posterior(hours):
    fit = numeric.fit_logistic(HOURS, PASSED)
    posterior, row = fit.posterior("laplace"), np.array([1, hours])
    score = stats.norm(row @ posterior.mean, np.sqrt(row @ posterior.covariance @ row))
    # σ(z) is the chance that a logistic variable lies below z.
    expected, _ = integrate.quad(lambda t: special.expit(t) * special.expit(-t) * score.sf(t), -40, 40)
    assert_allclose(posterior.predict_proba([hours]), [[1 - expected, expected]], rtol=1e-6)
    assert abs(expected - 0.5) < abs(fit.predict_proba([hours])[0, 1] - 0.5)


def test_the_softmax_predictive_agrees_with_draws():
    X, labels = sample(rows=30, classes=3)
    posterior = numeric.fit_softmax(X, labels, l2=0.1).posterior("laplace")
    draws, rows = posterior.sample(100_000), np.c_[np.ones(3), 3 * X[:3]]
    assert_allclose(
        np.cov(draws.reshape(-1, 12).T), posterior.covariance, atol=0.01 * posterior.covariance.max()
    )
    expected = special.softmax(draws @ rows.T, axis=1).mean(axis=0).T
    assert_allclose(posterior.predict_proba(3 * X[:3]), expected, atol=4e-3)


@pytest.mark.parametrize(
    ("options", "message"), [({}, "needs a prior"), ({"l2": 1}, "penalize_intercept"), ({"l1": 1}, "kink")]
)
def test_no_evidence_without_a_smooth_proper_prior(options, message):
    with pytest.raises(ValueError, match=message):
        _ = numeric.fit_logistic(HOURS, PASSED, **options).posterior("laplace").log_evidence


def test_softmax_intercepts_sum_to_0_in_the_posterior_too():
    X, y = sample(classes=3)
    draws = numeric.fit_softmax(X + 100, y, l2=1).posterior("laplace").sample(5)
    assert_allclose(draws[:, :, 0].sum(axis=1), 0, atol=1e-9)
