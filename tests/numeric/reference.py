"""Answers that owe nothing to the package, and the data that several test files share."""

from pathlib import Path

import mpmath
import numpy as np
import sympy

import derive
import numeric

HOURS = [0.5, 0.75, 1, 1.25, 1.5, 1.75, 1.75, 2, 2.25, 2.5, 2.75, 3, 3.25, 3.5, 4, 4.25, 4.5, 4.75, 5, 5.5]
PASSED = [0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 1, 1, 1, 1, 1]
QUESTIONS = [0, 1, 0, 2, 1, 0, 3, 1, 2, 4, 2, 5, 3, 4, 7, 5, 9, 6, 11, 14]  # made-up counts

_LINES = map(str.split, (Path(__file__).parent / "fitting" / "from_r.txt").read_text().splitlines())
R = {name: np.array(values, dtype=float) for name, *values in _LINES}  # see from_r.R

z, y, w = sympy.symbols("z y w")
POISSON = derive.Model(sympy.exp(y * z - sympy.exp(z)) / sympy.factorial(y), support=sympy.Naturals0)
PROBIT = derive.Model(derive.normal_cdf(z) ** y * (1 - derive.normal_cdf(z)) ** (1 - y), support={0, 1})


def sample(seed=0, rows=80, columns=3, classes=2):
    """Classes that overlap well, each of them present."""
    generator = np.random.default_rng(seed)
    X = generator.standard_normal((rows, columns))
    scores = X @ generator.standard_normal((columns, classes)) / np.sqrt(2 * columns)
    labels = np.argmax(scores + generator.gumbel(size=scores.shape), axis=1)
    labels[:classes] = range(classes)
    return X, labels


def classifier(classes):
    return numeric.fit_logistic if classes == 2 else numeric.fit_softmax


def table(fit):
    """Intercepts and slopes, with a row for each score."""
    return np.column_stack([np.atleast_1d(fit.intercept), np.atleast_2d(fit.coef)])


def probabilities(X, coefficients):
    scores = coefficients[:, 0] + X @ coefficients[:, 1:].T
    if len(coefficients) == 1:
        scores = np.column_stack([np.zeros(len(X)), scores])
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def gradient(X, labels, coefficients):
    """Of the unpenalised loss, for labels from 0."""
    residuals = probabilities(X, coefficients) - np.eye(max(len(coefficients), 2))[labels]
    return residuals.T[-len(coefficients) :] @ np.column_stack([np.ones(len(X)), X])


def optimum(X, labels, start, l2=0.0, penalize_intercept=False):
    """Newton's method at 120 digits, from a row for each class but class 0, whose coefficients are 0."""
    with mpmath.workdps(120):
        exact = np.vectorize(lambda value: mpmath.mpf(float(value)), otypes=[object])
        rows, point = exact(np.column_stack([np.ones(len(X)), X])), exact(start)
        count, width = point.shape
        ridge = np.tile(np.r_[l2 * penalize_intercept, np.full(width - 1, l2)], count)
        for _ in range(30):
            odds = np.vectorize(mpmath.exp)(rows @ point.T)
            chances = odds / (1 + odds.sum(axis=1, keepdims=True))
            slope = ((chances - np.eye(count + 1)[labels][:, 1:]).T @ rows).ravel() + ridge * point.ravel()
            blocks = [
                [(rows.T * (chances[:, r] * (int(r == s) - chances[:, s]))) @ rows for s in range(count)]
                for r in range(count)
            ]
            step = mpmath.lu_solve(
                mpmath.matrix((np.block(blocks) + np.diag(ridge)).tolist()), slope.tolist()
            )
            step = np.array(step.tolist()).reshape(point.shape)
            point = point - step
            if np.all(abs(step) <= 1e-12 * abs(point) + 1e-60):
                return point.astype(float)
    raise AssertionError("there is no optimum near the fit")
