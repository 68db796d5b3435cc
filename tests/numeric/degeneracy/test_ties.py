"""Dependent columns, whose shares of a coefficient only the prior decides."""

import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import numeric
from numeric.solvers import proximal
from tests.numeric.reference import classifier, sample, table

# A third column, as multiples of the first two.
RELATIONS = {"twin": [1, 0], "negative": [-1, 0], "sum": [1, 1], "mean": [0.5, 0.5]}


def with_relation(X, name, unit):
    """Whole numbers, so that the relation is exact."""
    pair = np.round(64 * X[:, :2]) * unit
    return np.c_[pair, pair @ RELATIONS[name], X[:, 2:]]


@pytest.mark.parametrize("name", RELATIONS)
@pytest.mark.parametrize("classes", [2, 3, 4])
@pytest.mark.parametrize(("unit", "l2"), [(1, 1e-8), (1e5, 1), (1e8, 1)])
def test_an_elastic_net_has_one_optimum(name, classes, unit, l2):
    X, y = sample(1, rows=30, columns=2, classes=classes)
    assert classifier(classes)(with_relation(X, name, unit), y, l1=1, l2=l2).certify()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "options", [{}, {"reference": 1}, {"intercept": False}, {"weights": np.arange(60) % 3}]
)
@pytest.mark.parametrize("sign", [1, -1])
def test_twins_share_equally(form, options, sign):
    X, y = sample(rows=60, classes=4)
    X *= 1e9
    # Two equal halves of a coefficient cost the same in l1, and half as much in l2.
    whole = numeric.fit_softmax(X[:, :1], y, l1=0.3, l2=0.5, **options).coef
    halves = numeric.fit_softmax(form(X[:, :1] * [1, sign]), y, l1=0.3, l2=1, **options).coef
    assert_allclose(halves, whole * [0.5, 0.5 * sign], rtol=1e-6)


@pytest.mark.parametrize("l1", [0, 1])
@pytest.mark.parametrize("unit", [2, 1e6])
@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize(("columns", "classes"), [(150, 2), (40, 4)])
def test_larger_tables_share_as_newton_does(l1, unit, is_large, columns, classes, monkeypatch):
    monkeypatch.setattr("numeric.objective.problem.Problem.is_large", is_large)
    X, y = sample(rows=3000, columns=columns, classes=classes)
    X = with_relation(X, "mean", unit)
    found, exact = (classifier(classes)(X, y, l1=l1, l2=1, solver=each) for each in ("auto", "newton"))
    assert_allclose(table(found)[:, 1:4] * 64 * unit, table(exact)[:, 1:4] * 64 * unit, atol=1e-6)


def test_dependent_columns_that_look_constant_in_evenly_spread_rows():
    X, y = sample(rows=3000, columns=150)
    coef = numeric.fit_logistic(np.c_[1e6 * np.eye(3)[np.arange(3000) % 3], X], y, l2=1).coef[:3]
    assert abs(coef.sum()) < 1e-6 * abs(coef).max()  # the intercept takes what they have in common


@pytest.mark.parametrize("most_precise", [0, np.inf])
def test_any_of_a_plain_lassos_optima_is_certified(most_precise, monkeypatch):
    monkeypatch.setattr("numeric.results.certificate._PRECISE_HESSIAN", most_precise)
    X, y = sample(1, rows=40, columns=2)
    fit = numeric.fit_logistic(np.c_[X, X.mean(axis=1)], y, l1=1)
    assert fit.certify()
    assert not dataclasses.replace(fit, coef=fit.coef * [1, 1, 1 + 1e-4] + [0, 0, 1e-4]).certify()


def test_a_plain_lasso_on_opposite_columns_in_large_units():
    X, y = sample(rows=30)
    X *= [1e7, 1e10, 1e4]
    alone, both = (numeric.fit_logistic(each, y, l1=1e-3) for each in (X, np.c_[X, -X[:, 0]]))
    assert both.coef[0] - both.coef[-1] == pytest.approx(alone.coef[0], rel=1e-6)


def test_rounding_does_not_send_the_signs_round_in_circles(monkeypatch):
    follow_faces, solved = proximal._follow_faces, []

    def watched(*problem):
        point, is_solved = follow_faces(*problem)
        solved.append(is_solved)
        assert is_solved
        return point, is_solved

    monkeypatch.setattr(proximal, "_follow_faces", watched)
    X, y = sample(rows=5000, columns=40, classes=4)
    numeric.fit_softmax(X * 10.0 ** (np.arange(40) % 8), y, l1=1, l2=1)
    assert solved


def test_a_small_share_has_six_digits_too():
    X, y = sample(3, rows=60, columns=2)
    assert numeric.fit_logistic(np.c_[1e4 * X, 1.1e4 * X[:, 0]], y, l2=1).certify()


@pytest.mark.parametrize(("rows", "columns", "solver"), [(60, 3, "newton-cg"), (3000, 150, "auto")])
@pytest.mark.parametrize("classes", [2, 3])
def test_under_a_ridge_a_sum_has_the_sum_of_the_coefficients(rows, columns, solver, classes):
    X, y = sample(rows=rows, columns=columns, classes=classes)
    coef = np.atleast_2d(classifier(classes)(with_relation(X, "sum", 1e5), y, l2=1, solver=solver).coef)
    assert_allclose(coef[:, 2], coef[:, 0] + coef[:, 1], rtol=1e-6)


def test_a_pair_among_thousands_of_sparse_columns():
    generator = np.random.default_rng(0)
    x = np.round(1000 * generator.normal(size=8000))
    X = sparse.hstack([sparse.random_array((8000, 6000), density=1e-3, rng=generator), np.c_[x, 12 * x]])
    fit = numeric.fit_logistic(X, generator.logistic(size=8000) < x / 1000, l2=1)
    assert fit.coef[-1] / fit.coef[-2] == pytest.approx(12)


def test_a_pair_among_more_columns_than_rows(monkeypatch):
    monkeypatch.setattr("numeric.results.certificate.LARGEST_HESSIAN", 100)
    X, y = sample(rows=20, columns=1600)
    X[:, :2] = X[:, :1] * [1e11, 2e11]
    fit = numeric.fit_logistic(X, y, l2=1)
    assert fit.coef[1] / fit.coef[0] == pytest.approx(2)
    unfair = dataclasses.replace(fit, coef=np.r_[2.5 * fit.coef[0], 1.25 * fit.coef[0], fit.coef[2:]])
    assert fit.certify() and not unfair.certify()
    monkeypatch.setattr("numeric.degeneracy.ties.LARGEST_KNOT", 1)
    assert "could not be checked" in fit.certify().reason and not fit.certify()
    with pytest.raises(numeric.ConvergenceError, match="standardise the columns"):
        numeric.fit_logistic(X, y, l2=1)


def test_a_pair_that_the_gap_hardly_shows():
    generator = np.random.default_rng(1)
    x = generator.normal(size=20_000) / 8
    X = sparse.hstack([sparse.random_array((20_000, 3000), density=0.01, rng=generator), np.c_[x, 12 * x]])
    coef = numeric.fit_softmax(X, generator.integers(3, size=20_000), l2=0.01).coef[:, -2:]
    assert_allclose(coef[:, 0], coef[:, 1] / 12, atol=1e-3)


@pytest.mark.parametrize(("unit", "copies"), [(1e6, 1), (1e13, 1), (1e6, 1000)])
def test_classes_that_a_large_column_all_but_rules_out(unit, copies):
    fit = numeric.fit_softmax(([0] * 4 + [unit] * 4) * copies, [0, 1, 2, 3, 0, 0, 3, 0] * copies, l2=1)
    # The prior's pull on a class that never occurs there balances its chance.
    assert_allclose(4 * copies * unit * fit.predict_proba([unit])[0, 1:3], -fit.coef[1:3, 0], rtol=1e-5)
    assert_allclose(fit.std_errors[:, 0], np.sqrt(0.75 / copies), rtol=1e-4)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("unit", [1, 2.0**20, 2.0**40])
@pytest.mark.parametrize("multiples", [(3, 0), (1000, 0), (3, 7)])
def test_multiples_that_binary_fractions_cannot_hold(form, unit, multiples):
    X, y = sample(columns=2)
    X = np.round(X * 2**10) * unit
    coef = numeric.fit_logistic(form(np.c_[X, X @ multiples]), y, l2=1).coef
    assert coef[2] == pytest.approx(coef[:2] @ multiples, rel=1e-6, abs=1e-8 * sum(multiples) / X.max())


def test_what_floating_point_cannot_share_is_finished_in_mpmath_or_refused(monkeypatch):
    X, y = sample(columns=1)
    exact, rounded = (np.round(X * 2**10) * 2.0**80 * [1, multiple] for multiple in (3, 2.54))
    coef = numeric.fit_logistic(exact, y, l2=1).coef
    assert coef[1] / coef[0] == pytest.approx(3)
    with pytest.raises(numeric.ConvergenceError):
        numeric.fit_logistic(rounded, y, l2=1)
    monkeypatch.setattr("numeric.solvers.polishing._POLISHED_HESSIAN", 0)
    with pytest.raises(numeric.ConvergenceError):
        numeric.fit_logistic(exact, y, l2=1)


def test_standard_errors_that_rounding_would_decide_are_withheld():
    X, y = sample(columns=1)
    alone, tied = (np.round(8 * X + 3) * factors for factors in (1, [1, 10**4]))
    expected = numeric.fit_logistic(alone, y).std_errors[0]
    assert numeric.fit_logistic(tied * 1e6, y, l2=1).std_errors[0] == pytest.approx(expected)
    fit = numeric.fit_logistic(tied * 1e11, y, l2=1e-6)
    assert "rounding would decide them" in fit.summary()
