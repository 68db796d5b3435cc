"""The solvers for large data, against Newton's method and against the conditions of optimality."""

import io
import pickle
import tracemalloc

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

import derive
import numeric
from tests.numeric.reference import POISSON, classifier, gradient, sample, table, y, z


@pytest.fixture(autouse=True)
def everything_is_large(monkeypatch):
    """Newton's method is never the first choice, so that modest tables reach the other solvers."""
    monkeypatch.setattr("numeric.fitting.dispatch._CHEAP_NEWTON_STEP", 0)


@pytest.fixture
def without_fallback(monkeypatch):
    def refuse(*_):
        raise AssertionError("Newton's method had to take over")

    return lambda: monkeypatch.setattr("numeric.fitting.dispatch.solve_exactly", refuse)


def changed(X, rows, column, values):
    X = X.copy()
    X[rows, column] = values
    return X


def rare(X, y):
    rows = [np.flatnonzero(y == each)[-1] for each in range(y.max() + 1)]
    return changed(changed(X, slice(None), 1, 0), rows, 1, 1)


FORMS = {
    "plain": lambda X, y: X,
    "correlated": lambda X, y: X + 5 * X[:, :1],
    "units": lambda X, y: X * np.geomspace(1e-5, 1e5, X.shape[1]),
    "timestamps": lambda X, y: changed(X, slice(None), 0, np.round(60 * X[:, 0]) + 1.7e9),
    "a rare column": rare,
    "sparse": lambda X, y: sparse.csr_array(X * (X > 0.5)),
    "single precision": lambda X, y: X.astype(np.float32),
}
PENALTIES = [{}, {"l2": 2.0}, {"l1": 20.0}, {"l1": 5.0, "l2": 50.0, "penalize_intercept": False}]


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("options", PENALTIES, ids=["none", "l2", "l1", "both"])
def test_they_agree_with_newtons_method(name, classes, options, without_fallback):
    X, y = sample(1, rows=6500, columns=6, classes=classes)
    X = FORMS[name](X, y)
    expected = classifier(classes)(X, y, solver="newton", **options)
    without_fallback()
    fit = classifier(classes)(X, y, **options)
    assert_allclose(table(fit), table(expected), rtol=1e-6, atol=1e-13)
    assert (fit.loss, fit.log_likelihood) == pytest.approx(
        (expected.loss, expected.log_likelihood), rel=1e-10
    )
    if not fit.l1:
        assert_allclose(fit.std_errors, expected.std_errors, rtol=1e-6)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda X: changed(X, 4321, 0, 1e9),
        lambda X: changed(X, 4321, 0, -1e13),
        lambda X: changed(X, 0, 0, 1e13),
        lambda X: changed(X, slice(None), 0, np.exp(5 * X[:, 0])),
        lambda X: changed(X, slice(None), 2, X[:, 0] + 1e-5 * X[:, 2]),
        lambda X: X * 1e60,
    ],
    ids=["outlier", "far outlier", "outlier in the first row", "heavy tails", "near twins", "huge"],
)
@pytest.mark.parametrize("options", PENALTIES[:3], ids=["none", "l2", "l1"])
@pytest.mark.parametrize("is_coarse", [False, True])
def test_what_a_sample_cannot_see_still_counts(spoil, options, is_coarse, monkeypatch):
    monkeypatch.setattr("numeric.objective.problem._CHEAP_PASS", 0 if is_coarse else 1e9)
    X, y = sample(2, rows=6500, columns=4)
    fit, expected = (numeric.fit_logistic(spoil(X), y, solver=each, **options) for each in ("auto", "newton"))
    assert fit.loss == pytest.approx(expected.loss, rel=1e-9)
    assert is_coarse or np.allclose(table(fit), table(expected), rtol=1e-6, atol=0)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("last_column", "error", "message"),
    [
        (lambda X, y: np.arange(len(y)) == 4321, numeric.SeparationError, "quasi-complete.* 'x20' predicts"),
        (lambda X, y: y, numeric.SeparationError, "^complete.* 'x20' predicts"),
        (
            lambda X, y: X[:, 3] - X[:, 4],
            numeric.CollinearityError,
            "'x20' is a linear function of 'x3' and 'x4'",
        ),
    ],
    ids=["one row", "a leak", "dependent"],
)
def test_a_fit_without_an_optimum_raises(classes, last_column, error, message):
    X, y = sample(rows=6500, columns=20, classes=classes)
    with pytest.raises(error, match=message):
        classifier(classes)(np.c_[X, last_column(X, y)], y)


def test_separation_by_many_columns_together():
    X, _ = sample(rows=2500, columns=45)
    with pytest.raises(numeric.SeparationError, match=r"^complete") as caught:
        numeric.fit_logistic(X, X.sum(axis=1) > 0)
    assert len(caught.value.columns) == 45


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("most_factored", [400, 3])
def test_a_path_meets_the_conditions_at_every_penalty(
    classes, form, most_factored, monkeypatch, without_fallback
):
    monkeypatch.setattr("numeric.solvers.reused_hessian._MOST_FACTORED", most_factored)
    monkeypatch.setattr("numeric.solvers.working_sets._LEAST_NEWCOMERS", 2)  # so that columns are missed
    without_fallback()
    X, y = sample(rows=400, columns=30, classes=classes)
    X = X + X[:, :1] + 1
    path = numeric.lasso_path(form(X), y, np.geomspace(60, 1, 9))
    for l1, intercept, coef in zip(path.l1s, path.intercepts, path.coefs, strict=True):
        coef = np.atleast_2d(coef)
        slopes = gradient(X, y, np.c_[np.atleast_1d(intercept), coef])[:, 1:]
        assert_allclose(slopes[coef != 0], -l1 * np.sign(coef[coef != 0]), atol=1e-5)
        assert np.abs(slopes).max() <= l1 + 1e-5


@settings(max_examples=8)
@given(st.integers(0, 999), st.integers(2, 3), st.sampled_from(PENALTIES))
def test_order_layout_and_weights_change_nothing(seed, classes, options):
    X, y = sample(seed, rows=4000, classes=classes)
    generator = np.random.default_rng(seed)
    counts, order = generator.integers(0, 4, len(y)), generator.permutation(len(y))
    other = np.asfortranarray(X[order])
    other.flags.writeable = False
    weighted = classifier(classes)(other, y[order], weights=counts[order], **options)
    repeated = classifier(classes)(X.repeat(counts, axis=0), y.repeat(counts), **options)
    assert_allclose(table(weighted), table(repeated), rtol=1e-7, atol=1e-12)


def test_a_tall_memory_mapped_table_needs_little_memory(tmp_path):
    X, y = sample(rows=150_000, columns=50)
    np.save(tmp_path / "X.npy", X)
    numeric.fit_logistic(X[:500], y[:500])  # the kernels are derived once
    tracemalloc.start()
    try:
        fit = numeric.fit_logistic(np.load(tmp_path / "X.npy", mmap_mode="r"), y)
        errors = fit.std_errors
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < X.nbytes / 4
    assert np.abs(gradient(X, y, table(fit)) * errors).max() < 1e-3  # the error, in standard errors


def test_standard_errors_wait_until_they_are_asked_for(monkeypatch):
    X, y = sample(rows=3000)
    expected = numeric.fit_logistic(X, y, solver="newton").std_errors
    copied = numeric.fit_logistic(X, y)
    for module in ("inputs.coding", "inputs.arrays"):
        monkeypatch.setattr(f"numeric.{module}.COPIED_ENTRIES", 0)
    pickled, linked = pickle.dumps(numeric.fit_logistic(X, y)), numeric.fit_logistic(X, y)
    assert len(pickled) < X.nbytes / 2
    X[:, 0] *= 2
    assert_allclose(copied.std_errors, expected)
    assert_allclose(pickle.loads(pickled).std_errors, expected)
    with pytest.raises(ValueError, match="X has been changed"):
        linked.summary()


def test_threads_change_no_digit_and_are_given_back(monkeypatch):
    monkeypatch.setattr("numeric.objective.design._SPARSE_BLOCK_ENTRIES", 500)
    X, y = sample(rows=2000, columns=10)
    X = sparse.csr_array(X * (X > 0))
    alone = numeric.fit_logistic(X, y, l2=1)
    with threadpool_limits(2):
        before = threadpool_info()
        assert_array_equal(table(numeric.fit_logistic(X, y, l2=1)), table(alone))
        assert threadpool_info() == before


def test_a_sparse_matrix_with_repeated_entries_is_left_as_it_is():
    X = sparse.csr_array(([1.0, 2, 1, 1, 2, 5], [0, 0, 0, 0, 0, 0], [0, 2, 3, 4, 5, 6]), shape=(5, 1))
    fit = numeric.fit_logistic(X, [0, 1, 0, 1, 1])
    assert X.nnz == 6
    assert_allclose(table(fit), table(numeric.fit_logistic([3, 1, 1, 2, 5], [0, 1, 0, 1, 1])))


def test_a_label_that_occurs_once_in_many_rows_is_a_class():
    y = np.arange(50_000) % 2 * 2
    y[1] = 1
    assert numeric.fit_softmax(np.empty((len(y), 0)), y).classes.tolist() == [0, 1, 2]


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("work", "words"),
    [
        (numeric.fit_logistic, ["Fitting", "step"]),
        (lambda X, y: numeric.fit_logistic(X, y).sample(), ["Sampling", "000 draws"]),
        (lambda X, y: numeric.lasso_path(X, y, [3, 2, 1]), ["Lasso path", "3 of 3 fits"]),
        (
            lambda X, y: numeric.choose_penalty(X, y, "l2", [1, 2], folds=2),
            ["Cross-validation", "4 of 4 fits"],
        ),
    ],
)
def test_progress_shows_only_in_a_terminal_and_only_if_the_work_lasts(work, words, monkeypatch):
    def shown(stream, patience):
        monkeypatch.setattr("numeric.support.progress._PATIENCE", patience)
        monkeypatch.setattr("sys.stderr", stream)
        work(*sample())
        return stream.getvalue()

    monkeypatch.setenv("TERM", "xterm")
    assert all(word in shown(Terminal(), 0) for word in words)
    assert shown(io.StringIO(), 0) == shown(Terminal(), 1e9) == ""


def misfits(X, y):
    """Two rows whose classes the other columns predict almost surely."""
    scores = X.sum(axis=1)
    return [np.where(y, scores, -99).argmax(), np.where(y, 99, scores).argmin()]


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (misfits, {}),
        *((lambda X, y: np.flatnonzero(y)[:3], each) for each in ({"l2": 1e-8}, {"l2": 0.01}, {"l1": 1e-5})),
    ],
)
def test_a_column_that_hardly_shows_in_the_loss_is_still_right(rows, options, monkeypatch):
    monkeypatch.setattr("numeric.objective.problem._CHEAP_PASS", 0)
    generator = np.random.default_rng(2)
    X = generator.normal(size=(30_000, 8))
    y = 0.9 * X.sum(axis=1) + generator.logistic(size=len(X)) > 0
    X = changed(np.c_[X, 0 * y], rows(X, y), -1, 1)
    fit, expected = (numeric.fit_logistic(X, y, solver=each, **options) for each in ("auto", "newton"))
    assert_allclose(fit.coef, expected.coef, rtol=2e-5)


@pytest.mark.parametrize(
    "change", [lambda column: column * 1.1, np.negative, lambda column: np.roll(column, 1)]
)
@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_a_change_to_a_column_that_hardly_counts_is_noticed(change, kind):
    X, y = sample(rows=110_000, columns=9)
    X = np.c_[X, 1e-6 * np.random.default_rng(1).normal(size=len(X))].astype(kind)
    fit = numeric.fit_logistic(X, y, l2=1)
    X[:, 9] = change(X[:, 9])
    for ask in (fit.certify, lambda: fit.std_errors):
        with pytest.raises(ValueError, match="has been changed"):
            ask()


def test_a_change_to_one_cell_in_single_precision_is_noticed():
    X, y = sample(rows=400_000)
    fit = numeric.fit_logistic(X := X.astype(np.float32), y)
    X[0, np.abs(fit.coef).argmax()] += 0.5
    with pytest.raises(ValueError, match="has been changed"):
        fit.posterior()


def counts(X):
    return np.random.default_rng(0).poisson(np.exp(X[:, :3] @ [0.5, -0.3, 0.2]))


@pytest.mark.parametrize("options", PENALTIES, ids=["none", "l2", "l1", "both"])
def test_a_model_of_ones_own_gets_them_if_its_curvature_changes_slowly(options, without_fallback):
    X, _ = sample(rows=6500, columns=6)
    expected = numeric.fit_model(POISSON, X, counts(X), solver="newton", **options)
    without_fallback()
    assert_allclose(table(numeric.fit_model(POISSON, X, counts(X), **options)), table(expected), atol=1e-7)


def test_a_name_earns_a_model_nothing(without_fallback):
    chance = derive.normal_cdf(z)
    named = derive.Model(chance**y * (1 - chance) ** (1 - y), support={0, 1}, name="logistic")
    without_fallback()
    with pytest.raises(AssertionError, match="take over"):
        numeric.fit_model(named, *sample(rows=500))


@pytest.mark.parametrize("options", PENALTIES, ids=["none", "l2", "l1", "both"])
def test_a_loss_below_zero_is_not_taken_for_a_small_gap(options):
    X, _ = sample(rows=3000, columns=6)
    lowered = derive.Model(sympy.exp(y * z - sympy.exp(z) + 50), support=sympy.Naturals0)
    fit, expected = (numeric.fit_model(model, X, counts(X), **options) for model in (lowered, POISSON))
    assert fit.loss < 0
    assert_allclose(table(fit), table(expected), atol=1e-7)


def test_counts_that_are_all_zero_in_a_group_are_named_as_separation():
    X, _ = sample(rows=6500, columns=6)
    outcomes = counts(X)
    X[:, 5] = np.isin(range(len(X)), np.flatnonzero(outcomes == 0)[:3])
    with pytest.raises(numeric.SeparationError) as caught:
        numeric.fit_model(POISSON, X, outcomes)
    assert caught.value.columns == ("x5",)
