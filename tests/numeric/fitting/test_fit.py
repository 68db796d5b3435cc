import dataclasses
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import numeric
from tests.numeric.reference import HOURS, PASSED, gradient, probabilities, sample, table


def test_newton_by_name_takes_the_textbook_steps():
    rows, point, losses = np.c_[np.ones(len(HOURS)), HOURS], np.zeros(2), []
    for _ in range(4):
        chances = 1 / (1 + np.exp(-rows @ point))
        losses.append(-np.log(np.where(PASSED, chances, 1 - chances)).sum())
        point -= np.linalg.solve(rows.T * chances * (1 - chances) @ rows, (chances - PASSED) @ rows)
    assert_allclose(numeric.fit_logistic(HOURS, PASSED, solver="newton").history[:4], losses)


def test_revision_hours():
    fit = numeric.fit_logistic(HOURS, PASSED)
    assert_allclose(table(fit), [[-4.07771343, 1.50464543]], atol=1e-8, rtol=0)
    assert_allclose(fit.std_errors, [1.76099431, 0.62872085], atol=1e-8, rtol=0)
    assert fit.loss == pytest.approx(8.029878464, abs=1e-9)
    assert fit.log_likelihood == -fit.loss
    assert fit.history[0] == pytest.approx(20 * np.log(2))
    assert fit.history[-1] == fit.loss
    assert np.all(np.diff(fit.history) < 1e-13)


def test_revision_hours_with_the_other_last_student():
    fit = numeric.fit_logistic([*HOURS[:-1], 5.75], PASSED)
    assert_allclose(table(fit), [[-4.06839524, 1.50038762]], atol=1e-8, rtol=0)


def test_athletes(athletes):
    X = {name: athletes[name] for name in ("ferr", "lbm")}
    fit = numeric.fit_logistic(X, athletes["sex"] == "f")
    assert_allclose(table(fit), [[21.8453668796, -0.0235792802, -0.3188731838]], atol=1e-9, rtol=0)
    assert_allclose(fit.std_errors, [3.2532566, 0.0076843783, 0.0487417218], rtol=2e-8)
    assert fit.loss == pytest.approx(46.41495145, abs=1e-8)
    assert np.sum(fit.predict(athletes) != (athletes["sex"] == "f")) == 16


def test_three_sports(athletes):
    kept = np.isin(athletes["sport"], ["T_400m", "T_Sprnt", "Tennis"])
    X = {name: athletes[name][kept] for name in ("bmi", "ssf")}
    fit = numeric.fit_softmax(X, athletes["sport"][kept], reference="T_400m")
    expected = [
        [0, 0, 0],
        [-16.6585324873, 0.7901163972, -0.0306322503],
        [-2.1401317801, -0.1650358114, 0.0920042871],
    ]
    assert_allclose(table(fit), expected, atol=1e-9, rtol=0)
    assert fit.loss == pytest.approx(39.45829386, abs=1e-8)
    assert_array_equal(fit.std_errors[0], 0)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("penalize_intercept", [False, True])
@pytest.mark.parametrize("l2", [0, 2.5])
def test_softmax_is_stationary_and_sums_to_zero(classes, penalize_intercept, l2):
    X, y = sample(classes=classes)
    fit = numeric.fit_softmax(X + 3, y, l2=l2, penalize_intercept=penalize_intercept)
    penalised = table(fit) * [penalize_intercept, 1, 1, 1]
    assert_allclose(gradient(X + 3, y, table(fit)) + l2 * penalised, 0, atol=1e-10)
    assert_allclose(table(fit).sum(axis=0), 0, atol=1e-12)
    chances = probabilities(X + 3, table(fit))
    assert_allclose(fit.predict_proba(X + 3), chances, rtol=1e-12)
    assert fit.loss == pytest.approx(-np.log(chances[range(80), y]).sum() + l2 / 2 * np.sum(penalised**2))


def test_softmax_of_two_classes_is_logistic():
    X, y = sample()
    binary, softmax = numeric.fit_logistic(X, y, l2=1), numeric.fit_softmax(X, y, l2=1, reference=0)
    assert_allclose(table(softmax)[1:], table(binary))
    assert_allclose(softmax.std_errors[1], binary.std_errors)


def test_prior_sd_is_an_l2_penalty():
    assert_allclose(
        *(table(numeric.fit_logistic(HOURS, PASSED, **each)) for each in ({"l2": 4}, {"prior_sd": 0.5}))
    )


def test_without_intercept():
    X, y = sample()
    fit = numeric.fit_logistic(X + 1, y, intercept=False)
    assert fit.intercept == 0
    assert fit.std_errors.shape == (3,)
    assert_allclose(gradient(X + 1, y, table(fit))[:, 1:], 0, atol=1e-11)


def test_intercept_alone():
    assert numeric.fit_logistic(np.empty((4, 0)), [0, 1, 1, 1]).intercept == pytest.approx(np.log(3))


@pytest.mark.parametrize("labels", [("no", "yes"), (-1, 1), (False, True), (0.5, 7.0), ((0, "a"), (1, "b"))])
def test_any_sortable_labels(labels):
    fit = numeric.fit_logistic(HOURS, [labels[each] for each in PASSED])
    assert fit.classes.tolist() == list(labels)
    assert fit.predict([0, 9]).tolist() == list(labels)
    assert fit.coef[0] == pytest.approx(1.50464543)


def test_probabilities_keep_their_tails():
    fit = numeric.fit_logistic(HOURS, PASSED)
    assert_allclose(fit.predict_proba([100])[0], [np.exp(-fit.scores([100])[0]), 1], rtol=1e-12)
    assert_array_equal(fit.predict_proba([-1e300, 1e300]), np.eye(2))


def test_columns_are_matched_by_name():
    X, y = sample()
    fit = numeric.fit_logistic(dict(zip("abc", X.T, strict=True)), y)
    assert_array_equal(
        fit.scores({"c": X[:, 2], "other": ["text"] * 80, "a": X[:, 0], "b": X[:, 1]}), fit.scores(X)
    )
    with pytest.raises(ValueError, match="lacks 'b' and 'c'"):
        fit.scores({"a": X[:, 0]})
    with pytest.raises(ValueError, match="3 columns, but X has 2"):
        fit.scores(X[:, :2])


@pytest.mark.parametrize("fitter", [numeric.fit_logistic, numeric.fit_softmax])
def test_a_result_is_frozen_and_picklable(fitter):
    X, y = sample()
    fit = fitter(X, y)
    expected, errors = fit.predict_proba(X), fit.std_errors
    for each in (fit, pickle.loads(pickle.dumps(fit))):
        assert not any(
            array.flags.writeable for array in (each.coef, each.classes, each.history, each.std_errors)
        )
        assert_array_equal(each.predict_proba(X), expected)
        assert_array_equal(each.std_errors, errors)
        assert each.summary() == fit.summary()
        with pytest.raises(dataclasses.FrozenInstanceError):
            each.loss = 0


def test_standard_errors_do_not_depend_on_what_becomes_of_the_data():
    X, y = sample()
    expected, fit = numeric.fit_logistic(X, y).std_errors, numeric.fit_logistic(X, y)
    X[:] = 0
    assert_array_equal(fit.std_errors, expected)


@pytest.mark.parametrize("options", [{}, {"l2": 1}, {"l1": 2}, {"l2": 1, "solver": "newton-cg"}])
@pytest.mark.parametrize("classes", [2, 3])
def test_sparse_and_blocked_fits_equal_the_dense_one(monkeypatch, options, classes):
    X, y = sample(classes=classes)
    X = np.column_stack([X * (X > 0.3), 1e9 + np.arange(80)])
    fitter = numeric.fit_logistic if classes == 2 else numeric.fit_softmax
    expected = fitter(X, y, **{**options, "solver": "newton"})
    monkeypatch.setattr("numeric.objective.design._BLOCK_ENTRIES", 63)
    monkeypatch.setattr("numeric.objective.design._KEPT_ENTRIES", 0)
    for form in (X, sparse.csr_matrix(X), sparse.coo_array(X)):
        fit = fitter(form, y, **options)
        assert_allclose(table(fit), table(expected), rtol=1e-8)
        assert_allclose(fit.predict_proba(form), expected.predict_proba(X), rtol=1e-5)


@pytest.mark.parametrize("options", [{"l2": 1.0}, {"l1": 1.0}])
def test_a_sparse_matrix_too_large_to_be_dense(options):
    generator = np.random.default_rng(0)
    rows, columns = 20_000, 500_000  # 80 GB if it were dense
    places = np.repeat(np.arange(rows), 3), generator.integers([20, columns, columns], size=(rows, 3)).ravel()
    X = sparse.csr_array((np.full(3 * rows, 0.3), places), shape=(rows, columns))
    y = generator.logistic(size=rows) < X[:, :10].sum(axis=1)
    fit = numeric.fit_logistic(X, y, **options)
    slopes = X.T @ (fit.predict_proba(X)[:, 1] - y) + fit.l2 * fit.coef
    assert_allclose((slopes + fit.l1 * np.sign(fit.coef))[fit.coef != 0], 0, atol=1e-9)
    assert np.all(np.abs(slopes) <= fit.l1 + 1e-9)
    with pytest.raises(ValueError, match="no standard errors"):
        _ = fit.std_errors


def test_summary_matches_statsmodels():
    columns = numeric.fit_logistic(HOURS, PASSED).summary().columns
    assert_allclose(columns["z"], [-2.31557444, 2.39318521], rtol=1e-7)
    assert_allclose(columns["p"], [0.02058152, 0.01670281], rtol=1e-6)
    assert_allclose(columns["lower"], [-7.52919886, 0.27237521], rtol=1e-7)
    assert_allclose(columns["upper"], [-0.62622800, 2.73691565], rtol=1e-7)
    assert columns["odds_ratio"][1] == pytest.approx(np.exp(1.50464543))


def test_summary_leaves_out_what_a_penalty_makes_invalid():
    assert not {"z", "p"} & numeric.fit_logistic(HOURS, PASSED, l2=1).summary().columns.keys()
    assert numeric.fit_logistic(HOURS, PASSED, l1=1).summary().columns.keys() == {"coef", "odds_ratio"}
    assert "odds_ratio" not in numeric.fit_softmax(HOURS, PASSED).summary().columns


def test_names_stay_text_when_displayed():
    fit = numeric.fit_logistic({"<script>\x1b[2J": HOURS}, [["<a>", "<b>"][each] for each in PASSED])
    assert "&lt;script&gt;" in fit._repr_html_()
    assert "<b>" not in fit._repr_html_()
    assert "\x1b" not in fit.summary()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": [1, np.inf, 3, 4]}, "infinity at row 1"),
        ({"X": {"a": [1, 2, None, 4]}}, "column 'a' has NaN .* row 2"),
        ({"X": sparse.csr_array([[0, 1], [0, 0], [1, np.nan], [0, 2]])}, "NaN .* row 2, column 1"),
        ({"X": np.ma.masked_equal([1, 2, 3, 4], 4)}, "NaN .* row 3"),
        ({"X": [[1], [2], ["three"], [4]]}, "'three' at row 2, column 0"),
        ({"X": [[1], [2, 2], [3], [4]]}, "row 1 has 2"),
        ({"X": [1j, 2, 3, 4]}, "real numbers"),
        ({"X": np.ones((4, 1, 1))}, "shape"),
        ({"X": [], "y": []}, "no rows"),
        ({"y": [0, 1, 0]}, "4 rows but y has 3"),
        ({"y": [0, 1, np.nan, 1]}, "missing .* row 2"),
        ({"y": ["a", "b", None, "a"]}, "missing .* row 2"),
        ({"y": ["a", "b", np.nan, "a"]}, "missing .* row 2"),
        ({"y": [0, "0", 0, "0"]}, "cannot be sorted"),
        ({"y": [0, 1, 2, 1]}, "use fit_softmax"),
        ({"weights": [1, 0, 1, 0]}, "only one class"),
        ({"weights": [0, 0, 0, 0]}, "every weight is 0"),
        ({"l2": -1}, "l2 must be"),
        ({"intercept": "no"}, "intercept must be True or False, not 'no'"),
        ({"penalize_intercept": "False"}, "penalize_intercept must be True or False"),
        ({"l1": np.nan}, "l1 must be"),
        ({"prior_sd": 0}, "prior_sd must be"),
        ({"prior_sd": 1, "l2": 1}, "not both"),
        ({"solver": "magic"}, "unknown solver"),
        ({"solver": "newton-cg"}, "needs l2"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        numeric.fit_logistic(**{"X": [1, 2, 3, 4], "y": [0, 1, 0, 1], **changes})


def test_an_unknown_reference_is_named():
    with pytest.raises(ValueError, match="reference 'c' is not a class: the classes are 0 and 1"):
        numeric.fit_softmax(HOURS, PASSED, reference="c")


def test_too_large_a_problem_is_refused():
    with pytest.raises(ValueError, match="the limit is 5000"):
        numeric.fit_logistic(sparse.eye_array(7000, 6000), np.arange(7000) % 2)
    with pytest.raises(ValueError, match="the limit is 500"):
        numeric.fit_softmax(np.arange(1000), np.arange(1000), l2=1)


def test_fitting_neither_verifies_nor_imports_heavy_libraries():
    program = """
import sys
calls = set()
import numeric, derive.formulas.models
sys.setprofile(lambda frame, event, _: calls.add(frame.f_code.co_name))
numeric.fit_logistic([1, 2, 3, 4], [0, 1, 0, 1], l1=0.1).summary()
numeric.fit_softmax([1, 2, 3, 4], [0, 1, 0, 1], l2=1).summary()
sys.setprofile(None)
assert "convex_step" in calls and "verify" not in calls
assert not {"scipy", "matplotlib", "click"} & set(sys.modules)
"""
    root = Path(numeric.__file__).parent.parent
    finished = subprocess.run([sys.executable, "-c", program], cwd=root, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
