"""Dependent columns, whose shares of a coefficient only the prior decides."""

import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import numeric
from numeric.solvers import lasso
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
    monkeypatch.setattr("numeric.problem.Problem.is_large", is_large)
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
    monkeypatch.setattr("numeric.certificate._PRECISE_HESSIAN", most_precise)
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
    follow_faces, solved = lasso._follow_faces, []

    def watched(*problem):
        point, is_solved = follow_faces(*problem)
        solved.append(is_solved)
        assert is_solved
        return point, is_solved

    monkeypatch.setattr(lasso, "_follow_faces", watched)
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
