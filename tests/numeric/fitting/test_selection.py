import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import numeric
from numeric.fitting.selection import _folds
from numeric.objective.problem import pose_classifier
from tests.numeric.reference import classifier, sample

VALUES = [8, 2, 0.5]


def held_out(training, X, y, measure, **penalty):
    """Each row's measure under a fit that has seen the training rows alone, for its scaling too."""
    seen, labels = training
    mean, deviation = seen.mean(axis=0), seen.std(axis=0)
    fit = classifier(len(set(labels)))((seen - mean) / deviation, labels, **penalty)
    chances = fit.predict_proba((X - mean) / deviation)
    return -np.log(chances[range(len(y)), y]) if measure == "loss" else chances.argmax(axis=1) != y


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("penalty", ["l1", "l2"])
@pytest.mark.parametrize("measure", ["error", "loss"])
def test_a_validation_set_does_not_touch_the_scaling(classes, penalty, measure):
    X, y = sample(rows=120, classes=classes)
    X = X * [1, 100, 0.01] + 5
    X[80:] *= 1.5
    training, validation = (X[:80], y[:80]), (X[80:], y[80:])
    choice = numeric.choose_penalty(*training, penalty, VALUES, validation=validation, measure=measure)
    expected = np.array([held_out(training, *validation, measure, **{penalty: each}) for each in VALUES])
    assert_allclose(choice.errors, expected.mean(axis=1))
    assert_allclose(choice.std_errors, expected.std(axis=1, ddof=1) / np.sqrt(40))
    assert choice.best == VALUES[expected.mean(axis=1).argmin()]


def test_cross_validation_scales_each_training_part_by_itself():
    """With a fold for each row, the split does not depend on the shuffle."""
    X, y = sample(rows=14, columns=2)
    X[3] *= 20
    choice = numeric.choose_penalty(X, y, "l2", [2], folds=14, measure="loss")
    losses = [
        held_out((np.delete(X, row, 0), np.delete(y, row)), X[[row]], y[[row]], "loss", l2=2)
        for row in range(14)
    ]
    assert choice.errors[0] == pytest.approx(np.mean(losses))


def test_folds_are_stratified_and_hold_each_row_out_once():
    y = np.repeat([0, 1, 2], [40, 11, 5])
    splits = list(_folds(pose_classifier(np.arange(56), y), 5, seed=0))
    counts = np.array([np.bincount(split.places) for split in splits])
    assert np.ptp(counts, axis=0).tolist() == [0, 1, 0]
    assert sorted(np.concatenate([split.X[:, 0] for split in splits])) == list(range(56))
    assert not any(np.isin(split.X, split.training.features.matrix).any() for split in splits)


def test_the_seed_decides_the_folds():
    first, again, other = (
        numeric.choose_penalty(*sample(), values=[1], measure="loss", seed=seed).errors for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_final_fit_is_in_the_units_of_x(form):
    X, y = sample()
    X = X * [1, 100, 0.01] + 5
    choice = numeric.choose_penalty(form(X), y, "l2", VALUES)
    scaled = numeric.fit_logistic(numeric.standardize(X), y, l2=choice.best)
    assert_allclose(choice.fit.predict_proba(X), scaled.predict_proba(numeric.standardize(X)))
    assert_allclose(choice.fit.std_errors[1:], scaled.std_errors[1:] / X.std(axis=0))
    assert "standardised" in repr(choice) and "standardised" in choice._repr_html_()


def test_without_standardising_it_is_the_plain_fit():
    X, y = sample()
    choice = numeric.choose_penalty(10 * X, y, values=VALUES, standardize=False)
    assert_allclose(choice.fit.coef, numeric.fit_logistic(10 * X, y, l1=choice.best).coef)


def test_ties_go_to_the_stronger_penalty():
    X, y = np.r_[-10:0, 1:11], np.arange(20) >= 10
    assert (
        numeric.choose_penalty(X, y, values=[0.1, 0.5, 0.2], validation=([-9, 9], [False, True])).best == 0.5
    )


def test_standardize_like_the_training_rows():
    assert_allclose(numeric.standardize([[1e9, 7], [1e9 + 4, 7]]), [[-1, 0], [1, 0]])
    assert_array_equal(numeric.standardize({"b": [0], "a": [5]}, like={"a": [0, 2]})["a"], [4])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"penalty": "l3"}, "unknown penalty"),
        ({"measure": "auc"}, "unknown measure"),
        ({"folds": 1}, "at least 2"),
        ({"folds": 7}, "more than the 6 rows"),
        ({"y": list("aabbbc")}, "'c' has only one row"),
        ({"validation": ([1], ["z"])}, "validation set has the class 'z'"),
        ({"validation": ([], [])}, "no rows"),
        ({"validation": [1]}, "a pair"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        numeric.choose_penalty(**{"X": [1, 2, 3, 4, 5, 6], "y": list("aababb"), **changes})


@pytest.mark.parametrize("unit", [1e-4, 1e5])
def test_the_default_l2s_follow_the_units_of_raw_columns(unit):
    X, y = sample(rows=60, columns=2)
    plain, scaled = (
        numeric.choose_penalty(each, y, "l2", standardize=False, measure="loss", folds=2)
        for each in (X, X * unit)
    )
    assert_allclose(scaled.values, plain.values * unit**2)
    assert_allclose(scaled.errors, plain.errors)


def test_the_default_l1s_let_in_a_narrow_column_beside_a_wide_one():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(200, 2)) * [1, 1e5]
    y = 2 * X[:, 0] + generator.logistic(size=200) > 0
    choice = numeric.choose_penalty(X, y, "l1", standardize=False, measure="loss", folds=2)
    assert choice.values[0] == pytest.approx(np.abs(X.T @ (y - y.mean())).max())
    assert choice.fit.coef[0] > 1
