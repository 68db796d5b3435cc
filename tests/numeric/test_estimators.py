import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import numeric
from numeric.estimators import LogisticClassifier, SoftmaxClassifier
from tests.numeric.reference import sample, table


@pytest.mark.parametrize("estimator", [LogisticClassifier(), SoftmaxClassifier(l1=0.1)], ids=repr)
def test_scikit_learns_own_checks(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(each["status"] == "passed" for each in results) > 50


@pytest.mark.parametrize("classes", [2, 3])
def test_l2_is_the_inverse_of_c(classes):
    X, y = sample(classes=classes)
    ours = LogisticClassifier(l2=4).fit(X, y)
    theirs = LogisticRegression(C=0.25, solver="newton-cholesky", tol=1e-12).fit(X, y)
    assert_allclose(ours.coef_, theirs.coef_, rtol=1e-6)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-7)
    assert_allclose(ours.predict_log_proba(X), theirs.predict_log_proba(X), atol=1e-7)


def test_a_search_over_a_pipeline_keeps_the_names(athletes, measurements):
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), LogisticClassifier())
    search = GridSearchCV(pipeline, {"logisticclassifier__l1": [1, 1e4]}, cv=3, scoring="neg_log_loss")
    best = search.fit(pd.DataFrame(measurements), athletes["sex"]).best_estimator_[-1]
    assert best.l1 == 1
    assert best.result_.features == tuple(measurements)


@pytest.mark.parametrize(
    "fit", [numeric.fit_logistic, LogisticClassifier(l2=0).fit], ids=["function", "class"]
)
def test_errors_name_a_dataframes_columns(fit, athletes, measurements):
    frame = pd.DataFrame(measurements)
    with pytest.raises(numeric.SeparationError, match="'lbm'"):
        fit(frame, athletes["sex"])
    frame.loc[7, "hg"] = np.nan
    with pytest.raises(ValueError, match=r"NaN .* row 7, column 'hg'"):
        fit(frame, athletes["sex"])


def test_a_dataframe_of_mixed_types():
    X, y = sample()
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1] > 0, "c": pd.array(np.arange(80) % 5, dtype="Int64")})
    expected = numeric.fit_logistic(np.c_[X[:, 0], X[:, 1] > 0, np.arange(80) % 5], y)
    fit = numeric.fit_logistic(frame, pd.Series(y, dtype="category"))
    assert_allclose(table(fit), table(expected))
    assert_allclose(fit.scores(frame[["c", "a", "b"]]), fit.scores(frame))
    frame.loc[3, "c"] = pd.NA
    with pytest.raises(ValueError, match=r"column 'c' has NaN .* row 3"):
        numeric.fit_logistic(frame, y)


@pytest.mark.parametrize("function", [numeric.fit_logistic, numeric.lasso_path, numeric.choose_penalty])
def test_an_index_in_two_orders_is_refused(function):
    table = pd.DataFrame(numeric.load_athletes())
    reordered = table.sort_values("lbm")
    with pytest.raises(ValueError, match="X and y have the same index in different orders"):
        function(reordered[["lbm"]], table.sex)
    with pytest.raises(ValueError, match="y and weights have the same index"):
        function(table[["lbm"]], table.sex, weights=reordered.ht)
    with pytest.raises(ValueError, match="column 'lbm' and column 'ht' have the same index"):
        function({"lbm": table.lbm, "ht": reordered.ht}, table.sex)


def test_unrelated_indexes_are_paired_by_position():
    table = pd.DataFrame(numeric.load_athletes()).iloc[::-2]
    fit = numeric.fit_logistic(table[["lbm"]].reset_index(drop=True), table.sex)
    assert fit.coef == numeric.fit_logistic(table[["lbm"]], table.sex).coef


def test_a_series_keeps_its_name():
    table = pd.DataFrame(numeric.load_athletes())
    fit = numeric.fit_logistic(table.lbm, table.sex)
    assert fit.features == ("lbm",)
    assert (fit.scores(table.lbm) == fit.scores(table)).all()
    with pytest.raises(ValueError, match="X lacks 'lbm'"):
        fit.scores(table.ht)
