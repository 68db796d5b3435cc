import dataclasses
import pickle

import numpy as np
import pytest
from scipy import sparse

import derive
import numeric
from derive.kernels import numpy_forms
from tests.numeric.reference import HOURS, PASSED, POISSON, PROBIT, QUESTIONS, classifier, sample, y, z

OPTIONS = [
    {},
    {"l2": 2.0, "penalize_intercept": True},
    {"l1": 3.0},
    {"l1": 1.0, "l2": 1.0, "intercept": False},
    {"weights": np.arange(40) % 3},
]


@pytest.fixture(params=["precise", "double", "matrix-free"])
def yardstick(request, monkeypatch):
    if request.param != "precise":
        monkeypatch.setattr("numeric.results.certificate._PRECISE_HESSIAN", 0)
    if request.param == "matrix-free":
        monkeypatch.setattr("numeric.results.certificate.LARGEST_HESSIAN", 0)


@pytest.mark.parametrize("options", OPTIONS, ids=lambda each: "+".join(each))
@pytest.mark.parametrize("classes", [2, 3])
def test_it_passes_an_optimum_and_fails_its_neighbour(options, classes, yardstick):
    X, labels = sample(rows=40, columns=2, classes=classes)
    fit = classifier(classes)(X + 1, labels, **options)
    assert fit.certify()
    assert not dataclasses.replace(fit, coef=fit.coef * (1 + 1e-4)).certify()


def test_it_measures_the_error(yardstick):
    fit = numeric.fit_logistic(HOURS, PASSED)
    certificate = dataclasses.replace(fit, coef=fit.coef * (1 + 1e-5)).certify()
    assert certificate.error == pytest.approx(1e-5, rel=1e-2)
    assert repr(certificate).startswith("<Certificate: not optimal")


def test_a_zero_that_should_move_fails(yardstick):
    X, labels = sample()
    path = numeric.lasso_path(X, labels, [1])
    null, moved = (numeric.fit_logistic(X, labels, l1=share * path.l1_max) for share in (1.01, 0.99))
    assert null.certify()
    assert not dataclasses.replace(moved, coef=null.coef, intercept=null.intercept).certify()


def test_a_vanishing_gradient_is_not_enough():
    descent = numeric.fit_logistic([-2, -1, 1, 2], [0, 0, 1, 1], solver=numeric.Descent(1, step_size=30))
    assert descent.loss < 1e-30
    assert not descent.certify()


def test_it_owes_nothing_to_the_numpy_kernels(monkeypatch):
    monkeypatch.setitem(numpy_forms.FORMS, "sigmoid", lambda value: numpy_forms.sigmoid(value) + 1e-6)
    coin = derive.Model(derive.sigmoid(z) ** y * (1 - derive.sigmoid(z)) ** (1 - y), support={0, 1})
    assert not numeric.fit_model(coin, HOURS, PASSED).certify()


@pytest.mark.parametrize(("model", "outcomes"), [(POISSON, QUESTIONS), (PROBIT, PASSED)])
def test_models_of_your_own(model, outcomes):
    assert numeric.fit_model(model, HOURS, outcomes, l2=1).certify()


def test_a_fit_without_its_data_takes_them_again(tmp_path):
    X, labels = sample(rows=30, classes=3)
    fit = numeric.choose_penalty(sparse.csr_array(X * 7), labels, "l1", [1.0], folds=2).fit
    fit.save(tmp_path / "fit.json")
    for each in (pickle.loads(pickle.dumps(fit)), numeric.load_fit(tmp_path / "fit.json")):
        with pytest.raises(ValueError, match="needs both X and y"):
            each.certify()
        assert each.certify(X * 7, labels)
        assert not each.certify(X[1:] * 7, labels[1:])


@pytest.mark.parametrize("outlier", [1e12, 1e15])
def test_an_outlier_does_not_pin_two_classes_together(outlier):
    X, labels = sample(2, rows=40, classes=4)
    X[5, 0] = outlier
    fit = numeric.fit_softmax(X, labels, l2=0.5)
    assert fit.coef[:, 0] == pytest.approx([0.30096199, -0.70373851, 0.29339218, 0.10938435], abs=1e-8)
    assert fit.certify()


@pytest.mark.parametrize("classes", [3, 4])
@pytest.mark.parametrize("l2", [0, 1])
def test_a_weak_l1_still_settles_the_shift_of_all_classes(classes, l2):
    X, labels = sample(2, rows=30, classes=classes)
    assert numeric.fit_softmax(X * [1, 1e9, 1e20], labels, l1=0.3, l2=l2).certify()


def test_a_small_gap_does_not_excuse_a_wrong_coefficient_in_a_large_table(monkeypatch):
    monkeypatch.setattr("numeric.objective.problem._CHEAP_PASS", 0)
    X, labels = sample()
    fit = numeric.fit_logistic(np.c_[X, np.arange(80) == 1], labels, l2=1e-13)
    wrong = dataclasses.replace(fit, coef=fit.coef * [1, 1, 1, 2]).certify()
    assert fit.certify() and wrong.gap < 1e-8 and not wrong
