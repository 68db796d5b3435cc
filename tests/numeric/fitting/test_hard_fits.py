"""Fits that are easy to get silently wrong. fits.jsonl is model-labelled, with mpmath's optima."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import numeric
from tests.numeric.reference import classifier, optimum, sample, table

CASES = [json.loads(line) for line in Path(__file__).with_name("fits.jsonl").read_text().splitlines()]
ERRORS = {
    "separation": (numeric.SeparationError, "separation"),
    "collinear": (numeric.CollinearityError, "collinear"),
    "one-class": (ValueError, "one class"),
    "negative-weight": (ValueError, "negative weight"),
    "non-finite": (ValueError, "NaN"),
    "shape": (ValueError, "12 rows but y has 11"),
}
seeded = settings(derandomize=True, deadline=None, max_examples=20, database=None)


def against_first_class(X, y, **options):
    if len(set(y)) == 2:
        return table(numeric.fit_logistic(X, y, **options))
    return table(numeric.fit_softmax(X, y, reference=0, **options))[1:]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
@pytest.mark.parametrize("softmax", [False, True])
def test_known_cases(case, softmax):
    fitter, extra = (numeric.fit_softmax, {"reference": 0}) if softmax else (numeric.fit_logistic, {})
    expected = case["expect"]
    if "error" in expected:
        kind, message = ERRORS[expected["error"]]
        with pytest.raises(kind, match=message):
            fitter(case["X"], case["y"], **case["options"], **extra)
    else:
        intercept, *coef = table(fitter(case["X"], case["y"], **case["options"], **extra))[-1]
        assert_allclose(coef, expected["coef"], rtol=1e-10, atol=0)
        # One intercept is 1e-13 beside scores of 30, and can be no more exact than those are.
        assert intercept == pytest.approx(expected["intercept"], rel=1e-10, abs=1e-15)


def with_outlier(X, columns, value):
    X = X.copy()
    X[5, :columns] = value
    return X


AWKWARD = {
    "units": lambda X: X * [1e-20, 1e9, 1e20],
    "timestamps": lambda X: np.round(X * 60) + np.array([1.7e9, 1.7e12, 0]),
    "nearly collinear": lambda X: np.c_[X[:, :2], X[:, 0] + 1e-5 * X[:, 2]],
    "powers of the year": lambda X: np.round(2000 + 8 * X[:, :1]) ** [1, 2, 3],
    "outlier": lambda X: with_outlier(X, 1, 1e15),
    "outlier on the other side": lambda X: with_outlier(X, 1, -1e15),
    "outlier in two columns": lambda X: with_outlier(X, 2, 1e12),
    "outlier in two columns on the other side": lambda X: with_outlier(X, 2, -1e11),
    "heavy tails": lambda X: np.exp(6 * X),
}


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("l2", [0, 0.5])
def test_awkward_columns(name, classes, l2):
    X, y = sample(2, rows=30, classes=classes)
    X = AWKWARD[name](X)
    found = against_first_class(X, y, l2=l2)
    assert_allclose(found, optimum(X, y, found, l2), rtol=1e-6)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("penalize_intercept", [False, True])
def test_a_weak_prior_settles_dependent_columns(classes, form, penalize_intercept):
    X, y = sample(rows=30, columns=2, classes=classes)
    X = np.round(1e6 * X) @ [[1, 0, 1, 1], [0, 1, 1, 0]]
    found = against_first_class(form(X), y, l2=0.01, penalize_intercept=penalize_intercept)
    assert_allclose(found, optimum(X, y, found, 0.01, penalize_intercept), rtol=1e-6)


def test_only_the_prior_limits_the_difference_of_equal_columns():
    X, y = sample(columns=1)
    errors = numeric.fit_logistic(1e9 * X[:, [0, 0]], y, prior_sd=3).std_errors
    assert_allclose(errors[1:], 3 / np.sqrt(2))


@pytest.mark.parametrize("l2", [1e-3, 1e-12, 1e-40])
def test_any_prior_cures_complete_separation(l2):
    X, y = np.array([[-3.0], [-2], [-1], [1.5], [2], [4]]), np.array([0, 0, 0, 1, 1, 1])
    found = against_first_class(X, y, l2=l2)
    assert_allclose(found, optimum(X, y, found, l2), rtol=1e-8)


@pytest.mark.parametrize("overlap", [1e-3, 1e-6, 1e-9])
def test_a_slight_overlap_is_not_separation(overlap):
    X, y = np.array([[-4], [-2], [-1], [overlap], [-2 * overlap], [1], [3]]), np.array([0, 0, 0, 0, 1, 1, 1])
    found = against_first_class(X, y)
    assert_allclose(found[:, 1], optimum(X, y, found)[:, 1], rtol=1e-6)


def test_the_athletes_are_separable(athletes, measurements):
    with pytest.raises(numeric.SeparationError, match=r"^complete separation.*prior_sd") as caught:
        numeric.fit_logistic(measurements, athletes["sex"])
    named = {name: measurements[name] for name in pickle.loads(pickle.dumps(caught.value)).columns}
    assert np.all(numeric.fit_logistic(named, athletes["sex"], l2=1e-9).predict(named) == athletes["sex"])


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("last_column", "columns"),
    [
        (lambda X, y: np.arange(len(y)) == 777, ("x3",)),
        (lambda X, y: 1.7e9 + (y == 1) * (X[:, 0] > 0), ("x3",)),
        (lambda X, y: 2 * X[:, 1] + (y == 1) * (X[:, 0] > 1), ("x1", "x3")),
    ],
    ids=["a dummy of one row", "with an offset", "along a combination"],
)
def test_quasi_separation_names_its_columns(classes, form, last_column, columns):
    X, y = sample(rows=1500, classes=classes)
    with pytest.raises(numeric.SeparationError, match="quasi-complete") as caught:
        against_first_class(form(np.c_[X, last_column(X, y)]), y)
    assert caught.value.columns == columns


def test_ties_on_the_boundary_are_separation():
    with pytest.raises(numeric.SeparationError, match="quasi-complete"):
        numeric.fit_logistic([0.1, 0.2, 0.3, 0.3, 0.4, 0.7], [0, 0, 0, 1, 1, 1])


def test_one_separable_class_among_three():
    with pytest.raises(numeric.SeparationError):
        numeric.fit_softmax([1, 2, 3, 4, 8, 9], list("ababcc"))


@pytest.mark.parametrize("fitter", [numeric.fit_logistic, numeric.fit_softmax])
@pytest.mark.parametrize(
    ("extra", "columns"),
    [
        (lambda X: 2.54 * X[:, 1] + 32, ("x1", "x3")),
        (lambda X: X[:, 0] - 1e6 * X[:, 2], ("x2", "x3")),
        (lambda X: np.full(len(X), 0.1), ("x3",)),
        (lambda X: np.zeros(len(X)), ("x3",)),
        (lambda X: np.c_[X[:, 0] > 0, X[:, 0] <= 0], ("x3", "x4")),
    ],
    ids=["other units", "combination", "constant", "zero", "a dummy for every level"],
)
def test_collinearity_names_its_columns(fitter, extra, columns):
    X, y = sample()
    with pytest.raises(numeric.CollinearityError) as caught:
        fitter(np.c_[X, extra(X)], y)
    assert set(columns) <= set(caught.value.columns) <= {*columns, "x0"}


def test_more_columns_than_rows():
    X, y = sample(rows=5, columns=9)
    with pytest.raises(numeric.CollinearityError, match="5 rows cannot determine 10"):
        numeric.fit_logistic(X, y)


def test_a_solver_that_runs_out_of_steps_raises(monkeypatch):
    monkeypatch.setattr("numeric.fitting.full_precision._USUAL_STEPS", 1)
    monkeypatch.setattr("numeric.fitting.full_precision._MOST_STEPS", 1)
    monkeypatch.setattr("numeric.degeneracy.ties._MOST_STEPS", 1)
    monkeypatch.setattr("numeric.solvers.polishing._MOST_STEPS", 1)
    for options in ({}, {"l2": 1}, {"l1": 1}):
        with pytest.raises(numeric.ConvergenceError):
            numeric.fit_logistic(*sample(), **options)


problems = st.builds(sample, st.integers(0, 999), classes=st.integers(2, 4))
penalties = st.sampled_from([{}, {"l2": 1.0}, {"l1": 1.0}, {"l1": 0.5, "l2": 2.0}])


def fitted(X, y, **options):
    return table((numeric.fit_logistic if y.max() == 1 else numeric.fit_softmax)(X, y, **options))


@seeded
@given(problems, st.lists(st.integers(-250, 250), min_size=3, max_size=3))
def test_a_change_of_units_only_rescales(problem, exponents):
    X, y = problem
    units = 10.0 ** np.array(exponents)
    assert_allclose(fitted(X * units, y) * np.r_[1, units], fitted(X, y), rtol=1e-8)


@seeded
@given(problems, penalties, st.integers(-(10**12), 10**12))
def test_an_offset_moves_only_the_intercept(problem, options, offset):
    X, y = np.round(8 * problem[0]), problem[1]
    assert_allclose(
        fitted(X + offset, y, **options)[:, 1:], fitted(X, y, **options)[:, 1:], rtol=1e-8, atol=1e-14
    )


@seeded
@given(problems, penalties, st.sampled_from([np.int8, np.float32, np.float64]), st.sampled_from("CF"))
def test_order_dtype_and_layout_change_nothing(problem, options, dtype, layout):
    X, y = np.round(25 * problem[0]).clip(-127, 127), problem[1]
    order = np.random.default_rng(0).permutation(len(y))
    other = np.array(X[order], dtype=dtype, order=layout)
    other.flags.writeable = False
    assert_allclose(fitted(other, y[order], **options), fitted(X, y, **options), rtol=1e-8, atol=1e-14)
    assert_array_equal(other, X[order])


@seeded
@given(problems, penalties, st.integers(0, 99))
def test_a_weight_is_a_number_of_copies(problem, options, seed):
    X, y = problem
    counts = np.r_[[1] * 4, np.random.default_rng(seed).integers(0, 4, len(y) - 4)]
    X = np.where(counts[:, None] == 0, 1e300, X)
    repeated = fitted(X.repeat(counts, axis=0), y.repeat(counts), **options)
    assert_allclose(fitted(X, y, weights=counts, **options), repeated, rtol=1e-8, atol=1e-14)


@pytest.mark.parametrize("weight", [1e-200, 1e200])
def test_the_scale_of_the_weights_changes_nothing(weight):
    X, y = sample()
    assert_allclose(fitted(X, y, weights=np.full(80, weight)), fitted(X, y))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("rows", [6, 60, 500])
def test_a_column_that_leaks_the_outcome_is_named_alone(classes, rows):
    y, noise = np.arange(rows) % classes, np.random.default_rng(0).uniform(1, 9, (2, rows))
    with pytest.raises(numeric.SeparationError) as caught:
        classifier(classes)({"a": noise[0], "leak": y, "b": noise[1]}, y)
    assert caught.value.columns == ("leak",)
