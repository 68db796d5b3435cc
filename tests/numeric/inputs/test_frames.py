"""pandas, polars, pyarrow and dicts are read alike, and coded as `numeric fit` codes a file."""

import datetime
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

import numeric
from numeric.cli import main
from numeric.estimators import LogisticClassifier

_generator = np.random.default_rng(0)
DOSE, Y = _generator.normal(size=60), _generator.integers(0, 2, 60)
WARD, SITE = np.arange(60) % 3 + 1, np.array(["north", "south", "east", "south"] * 15)
RAW = {"dose": DOSE.tolist(), "site": SITE.tolist()}
CODED = np.c_[DOSE, SITE == "north", SITE == "south"]
LIBRARIES = pytest.mark.parametrize(
    "frame",
    [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, pa.record_batch],
    ids=lambda each: each.__name__,
)


@LIBRARIES
def test_text_is_coded(frame):
    fit, expected = numeric.fit_logistic(frame(RAW), Y), numeric.fit_logistic(CODED, Y)
    assert fit.features == ("dose", "site=north", "site=south")
    assert_allclose(fit.coef, expected.coef)
    new = frame({"other": [1, 2], "site": ["SOUTH", "east"], "dose": [0.5, 1.0]})
    assert_allclose(fit.scores(new), expected.scores([[0.5, 0, 1], [1, 0, 0]]))
    assert fit.certify(frame(RAW), Y)


def test_a_frame_and_a_file_give_the_same_fit(tmp_path):
    frame = pd.DataFrame(RAW | {"share": [f"{each}%" for each in range(60)]})
    frame.assign(y=Y).to_csv(tmp_path / "t.csv", index=False)
    result = CliRunner().invoke(
        main, ["fit", str(tmp_path / "t.csv"), "--target", "y", "--all-features", "--json"]
    )
    fit, found = numeric.fit_logistic(frame, Y), json.loads(result.stdout)
    assert (list(fit.features), fit.coef.tolist()) == (found["features"], found["coef"])


_DICTIONARY = pa.DictionaryArray.from_arrays(pa.array(4 - WARD), pa.array([9, 3, 2, 1]))
CATEGORICALS = {
    "pandas": pd.DataFrame({"ward": pd.Categorical(WARD, [9, 3, 2, 1])}),
    "ordered": pd.Series(pd.Categorical(WARD, [3, 2, 1], ordered=True), name="ward"),
    "in a dict": {"ward": pd.Categorical(WARD, [3, 2, 1])},
    "pandas on arrow": pa.table({"ward": _DICTIONARY}).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame({"ward": pl.Series(WARD.astype(str), dtype=pl.Enum(["9", "3", "2", "1"]))}),
    "pyarrow": pa.table({"ward": _DICTIONARY}),
    "an arrow array": {"ward": _DICTIONARY},
}


@pytest.mark.parametrize("name", CATEGORICALS)
def test_a_categoricals_first_level_that_occurs_is_the_reference(name):
    fit, expected = (
        numeric.fit_logistic(CATEGORICALS[name], Y),
        numeric.fit_logistic(np.c_[WARD == 2, WARD == 1], Y),
    )
    assert fit.features == ("ward=2", "ward=1")
    assert_allclose(fit.coef, expected.coef)
    assert_allclose(fit.scores({"ward": [1, 3.0]}), expected.scores([[0, 1], [0, 0]]))


def test_a_categorical_without_an_order_is_sorted():
    column = pl.Series("ward", (WARD * 5).astype(str)[::-1], dtype=pl.Categorical)
    assert numeric.fit_logistic(column, Y).features == ("ward=10", "ward=15")


def test_a_categorical_keeps_levels_that_text_would_lose(tmp_path):
    genes = pd.DataFrame({"gene": pd.Categorical(["AA", "Aa", "aa", "NA"] * 15)})
    fit = numeric.fit_logistic(genes, Y)
    fit.save(tmp_path / "fit.json")
    shares = [Y[start::4].mean() for start in range(4)]
    for each in (fit, numeric.load_fit(tmp_path / "fit.json"), pickle.loads(pickle.dumps(fit))):
        assert_allclose(each.predict_proba({"gene": ["AA", "Aa", "aa", "NA"]})[:, 1], shares)
    with pytest.raises(ValueError, match="'aA' is not a level"):
        fit.predict({"gene": ["aA"]})


@LIBRARIES
@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1.5, None] * 30, "(?=.*column 'x').*missing value.* row 1"),
        ([1, None] * 30, "(?=.*column 'x').*missing value.* row 1"),
        ([True, None] * 30, "(?=.*column 'x').*missing value.* row 1"),
        (["a", "b", None] * 20, "column 'x' has .*missing value.* row 2"),
        (["a", "b", "NA"] * 20, "column 'x' at row 2: 'NA' marks a missing value"),
        (["1", "2", "l"] * 20, "column 'x' at row 2: 'l' is not a finite number"),
        ([f"id{row}" for row in range(60)], "like names or identifiers"),
        (["2024-01-05", "2024-02-05"] * 30, "has dates"),
        ([datetime.date(2024, 1, 1 + row % 9) for row in range(60)], "column 'x'.*number"),
        ([datetime.datetime(2024, 1, 1 + row % 9) for row in range(60)], "column 'x'.*number"),
        ([datetime.timedelta(row) for row in range(60)], "column 'x'.*number"),
    ],
)
def test_what_is_refused_is_refused_everywhere(frame, cells, message):
    with pytest.raises(ValueError, match=message):
        numeric.fit_logistic(frame({"dose": DOSE.tolist(), "x": cells}), Y)


@pytest.mark.parametrize(
    "column",
    [
        lambda cells: pa.array(cells).dictionary_encode(),
        lambda cells: pa.chunked_array([pa.array(cells).dictionary_encode()]),
        lambda cells: pa.table({"y": pa.array(cells).dictionary_encode()}),
        lambda cells: pl.Series(cells, dtype=pl.Categorical),
        pd.Categorical,
    ],
)
def test_a_null_label_is_no_class(column):
    labels = column(["a", "b", None] * 20)
    for fit in (numeric.fit_softmax, LogisticClassifier().fit):
        with pytest.raises(ValueError, match=r"missing .* row 2"):
            fit(DOSE[:, None], labels)


def test_a_mark_of_a_missing_cell_is_no_class():
    with pytest.raises(ValueError, match="'#N/A' at row 2, which marks a missing label"):
        numeric.fit_softmax(DOSE, ["a", "b", "#N/A"] * 20)


@pytest.mark.parametrize(
    "frame", [pd.DataFrame([[1, 2]], columns=["a", "a"]), pa.table([[1], [2]], names=["a", "a"])]
)
def test_a_repeated_name(frame):
    with pytest.raises(ValueError, match="several columns called 'a'"):
        numeric.fit_logistic(frame, [0])


def test_everything_that_takes_a_table_codes_it():
    few = {name: cells[:2] for name, cells in RAW.items()}
    assert_allclose(numeric.lasso_path(RAW, Y, [1]).coefs, numeric.lasso_path(CODED, Y, [1]).coefs)
    chosen = numeric.choose_penalty(RAW, Y, "l2", [1, 9], validation=(few, Y[:2]), measure="loss")
    expected = numeric.choose_penalty(CODED, Y, "l2", [1, 9], validation=(CODED[:2], Y[:2]), measure="loss")
    assert_allclose(chosen.errors, expected.errors)
    assert_allclose(chosen.fit.scores(few), expected.fit.scores(CODED[:2]))
    assert_allclose(numeric.standardize(few, like=RAW)["site=north"], numeric.standardize(CODED)[:2, 1])
    frame = pd.DataFrame({"ward": pd.Categorical(WARD)})
    estimator = LogisticClassifier().fit(frame, Y)
    assert estimator.result_.features == ("ward=2", "ward=3")
    assert_array_equal(estimator.predict_proba(frame), estimator.result_.predict_proba(frame))


def test_a_subclass_of_an_estimator_may_have_parameters_of_its_own():
    class Cautious(LogisticClassifier):
        def __init__(self, l2=1.0, threshold=0.9):
            super().__init__(l2)
            self.threshold = threshold

    assert_array_equal(Cautious(3).fit(CODED, Y).coef_, LogisticClassifier(3).fit(CODED, Y).coef_)


def test_a_row_of_totals_in_a_frame():
    frame = pd.DataFrame({"dose": [*abs(DOSE), abs(DOSE).sum()], "site": [*SITE, "Total"]})
    with pytest.raises(ValueError, match="row 60 looks like a row of totals"):
        numeric.fit_logistic(frame, [*Y, 1], l2=1)
    assert "site=north" in numeric.fit_logistic(frame.astype({"site": "category"}), [*Y, 1], l2=1).features


def test_rarer_columns():
    with pytest.raises(ValueError, match="may be a decimal one"):
        numeric.fit_logistic({"price": ["1.250", "950,5"] * 30}, Y)
    assert (
        numeric.fit_logistic(pl.Series("ward", WARD, dtype=pl.Int128), Y).coef
        == numeric.fit_logistic(WARD, Y).coef
    )
    days = pd.to_datetime(["2020-02-01", "2020-01-01"])
    fit = numeric.fit_logistic({"day": pd.Categorical(days.as_unit("ns")[WARD % 2], days.as_unit("ns"))}, Y)
    assert fit.features == ("day=2020-01-01",)
    assert_array_equal(
        fit.scores({"day": days.as_unit("us")}), fit.scores({"day": ["2020-02-01", "2020-01-01"]})
    )
    assert_array_equal(
        LogisticClassifier().fit(RAW, Y).predict(RAW), LogisticClassifier().fit(CODED, Y).predict(CODED)
    )
