"""Saved fits, and `numeric predict`."""

import csv
import io
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import numeric
from numeric.cli import main
from numeric.tables.athletes import ATHLETES
from tests.numeric.reference import HOURS, POISSON, QUESTIONS

# Files that version 1 of the format wrote. They must load for ever, so never write them again.
SAVED = Path(__file__).parents[1] / "saved"
LOGISTIC, SOFTMAX = SAVED / "logistic_v1.json", SAVED / "softmax_v1.json"

X = np.random.default_rng(0).normal(size=(60, 7))
TWO, THREE = np.arange(60) % 2, np.arange(60) % 3
FITS = {
    "integers": lambda: numeric.fit_logistic(X, TWO),
    "booleans, no intercept": lambda: numeric.fit_logistic(X, TWO == 1, intercept=False),
    "floats, lasso": lambda: numeric.fit_logistic(X, TWO * 1.0, l1=1),
    "mixed numbers": lambda: numeric.fit_logistic(X, np.array([1, 2.5], dtype=object)[TWO]),
    "huge integers": lambda: numeric.fit_logistic(X, np.array([-1, 2**63 + 1], dtype=object)[TWO]),
    "descent": lambda: numeric.fit_logistic(X, TWO, solver=numeric.Descent(3)),
    "pickled": lambda: pickle.loads(pickle.dumps(numeric.fit_logistic(X, TWO))),
    "names": lambda: numeric.fit_softmax(
        dict(zip("abcdefé", X.T, strict=True)), np.array(["1", "=", "é"])[THREE]
    ),
    "reference": lambda: numeric.fit_softmax(X, THREE, reference=1, intercept=False),
    "softmax of two": lambda: numeric.fit_softmax(X, TWO, prior_sd=2, penalize_intercept=True),
    "standardised": lambda: numeric.choose_penalty(X, THREE, "l2", [1.0], folds=2).fit,
    "products": lambda: numeric.fit_logistic(X, TWO, interactions=["x0:x1:x2"], positive=0),
    "trials": lambda: numeric.fit_logistic(X, THREE, trials=2, class_weight={1: 2}),
    "priors": lambda: numeric.fit_softmax(X, THREE, prior_sd={"x1": 2, "x3": 1}, prior_mean=1, reference=0),
    "Firth": lambda: numeric.fit_logistic(X, TWO, prior="jeffreys"),
}


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def predict(content, *options, model=LOGISTIC):
    Path("new.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return invoke("predict", model, "new.csv", *options)


def rows(result):
    return list(csv.reader(io.StringIO(result.stdout_bytes.decode(), newline="")))


@pytest.mark.parametrize("name", FITS)
def test_a_loaded_fit_is_the_same(name):
    fit = FITS[name]()
    fit.save("fit.json")
    loaded = numeric.load_fit("fit.json")
    for some in (X, X[:1], np.asfortranarray(X)):
        assert_array_equal(loaded.predict_proba(some), fit.predict_proba(some))
    assert repr(loaded.predict(X).tolist()) == repr(fit.predict(X).tolist())
    assert (loaded.summary(), loaded._repr_html_(), repr(loaded)) == (
        fit.summary(),
        fit._repr_html_(),
        repr(fit),
    )
    pickle.loads(pickle.dumps(loaded)).save("again.json")
    assert Path("again.json").read_bytes() == Path("fit.json").read_bytes()


def test_version_1_of_a_logistic_fit():
    fit, saved = numeric.load_fit(LOGISTIC), json.loads(LOGISTIC.read_text())
    coef = dict(zip(saved["features"], saved["coef"], strict=True))
    scores = saved["intercept"] + coef["lbm"] * np.array([50, 70]) + [0, coef["sport=Tennis"]]
    new = {"sport": ["B_Ball", " tennis"], "unused": [None, None], "lbm": [50, 70]}
    for table in (new, pd.DataFrame(new).astype({"sport": "category"})):
        assert_allclose(fit.predict_proba(table)[:, 1], special.expit(scores), rtol=1e-12)
    assert fit.predict(new).tolist() == ["f", "m"]
    assert "standardised" in fit.summary()
    assert "Reference level: sport=B_Ball" in fit.summary()


def test_a_fit_is_version_1_unless_it_needs_more():
    for name, version in {
        "integers": 1,
        "reference": 1,
        "products": 2,
        "trials": 2,
        "priors": 2,
        "Firth": 2,
    }.items():
        FITS[name]().save("fit.json")
        assert json.loads(Path("fit.json").read_text())["version"] == version


def test_version_2_of_counts_with_an_offset_and_products():
    fit, saved = (
        numeric.load_fit(SAVED / "counts_v2.json"),
        json.loads((SAVED / "counts_v2.json").read_text()),
    )
    assert fit.features == ("sex=m", "dose:sex=f", "dose:sex=m")
    new, rows = {"dose": [2, 3], "sex": ["f", "m"], "known": [0.5, 0]}, np.array([[1, 0, 2, 0], [1, 1, 0, 3]])
    scores = rows @ [saved["intercept"], *saved["coef"]] + [0.5, 0]
    errors = np.linalg.norm(rows @ np.transpose(saved["covariance_factor"]), axis=1)
    assert_allclose(fit.predict_proba(new)[:, 1], special.expit(scores))
    assert_allclose(fit.predict_interval(new)[:, 0], special.expit(scores - 1.959963985 * errors))
    assert_allclose([fit.deviance, fit.aic, fit.bic], [5.2077076938, 43.3181086952, 45.2577352943])  # R's


def test_version_2_of_priors():
    athletes = pd.DataFrame(numeric.load_athletes())
    firth, softmax = (numeric.load_fit(SAVED / f"{name}_v2.json") for name in ("firth", "priors"))
    assert firth.predict(athletes.iloc[[0, -1]]).tolist() == ["f", "m"]
    assert "'f' against 'm'" in firth.summary()
    assert firth.certify(athletes, athletes.sex)
    assert softmax.certify(athletes, athletes.sport)


@pytest.mark.parametrize(
    "change",
    [
        {"terms": [["dose", "sex"], ["sex"]]},
        {"terms": [["age"]]},
        {"terms": [["sex"]]},
        {"terms": []},
        {"positive": True},
        {"offset": ["a", "b"]},
        {"trials": 3},
        {"prior": "flat"},
        {"prior_sd": [1, 0, None, 1]},
        {"prior_mean": [0]},
        {"class_weights": [1]},
        {"covariance_factor": [[1]]},
        {"digests": {"rows": 1}},
    ],
)
def test_a_damaged_file_of_version_2(change):
    Path("fit.json").write_text(json.dumps(json.loads((SAVED / "counts_v2.json").read_text()) | change))
    with pytest.raises(ValueError, match="damaged"):
        numeric.load_fit("fit.json")


def test_a_series_is_coded_like_a_column():
    Path("one.csv").write_text("group,won\n" + "a,0\na,0\na,1\nb,0\nb,1\nb,1\n")
    assert (
        invoke("fit", "one.csv", "--target", "won", "--features", "group", "--save", "fit.json").exit_code
        == 0
    )
    chances = numeric.load_fit("fit.json").predict_proba(pd.Series(["b", "a"], name="group"))
    assert_allclose(chances[:, 1], [2 / 3, 1 / 3])


def test_version_1_of_a_softmax_fit():
    fit, saved = numeric.load_fit(SOFTMAX), json.loads(SOFTMAX.read_text())
    assert_allclose(
        fit.predict_proba([[1, -2]])[0], special.softmax(np.dot(saved["coef"], [1, -2])), rtol=1e-12
    )
    assert (fit.classes.tolist(), fit.features) == ([0, 1, 2], ("x0", "x1"))
    assert "each class against 1" in fit.summary()


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (
            {"lbm": [1, 2], "sport": ["Row", "Tenis"]},
            "column 'sport' at row 1: 'Tenis' .* did you mean 'Tennis'",
        ),
        ({"lbm": [1], "sport": [None]}, "missing value"),
        ({"lbm": [np.nan], "sport": ["Row"]}, "column 'lbm' has NaN"),
        ({"lbm": [1, 2], "sport": ["Row"]}, "one length"),
        ({"lbm": [1]}, "lacks 'sport'"),
    ],
)
def test_raw_columns_that_are_refused(new, message):
    with pytest.raises(ValueError, match=message):
        numeric.load_fit(LOGISTIC).predict(new)


def test_costly_standard_errors_are_saved_only_if_they_are_at_hand(monkeypatch):
    monkeypatch.setattr("numeric.results.saving._CHEAP_ERRORS", 0)
    fit = FITS["integers"]()
    fit.save("fit.json")
    assert "No standard errors: they were not saved" in numeric.load_fit("fit.json").summary()
    errors = fit.std_errors
    fit.save("fit.json")
    assert_array_equal(numeric.load_fit("fit.json").std_errors, errors)
    with pytest.raises(ValueError, match="no posterior"):
        numeric.load_fit("fit.json").posterior()


def test_what_cannot_be_saved_leaves_the_old_file():
    Path("fit.json").write_text("old")
    with pytest.raises(ValueError, match="only logistic and softmax"):
        numeric.fit_model(POISSON, HOURS, QUESTIONS).save("fit.json")
    for labels in (TWO.astype("datetime64[ns]"), TWO.astype(bytes), [(each,) for each in TWO]):
        with pytest.raises(ValueError, match="a label of type"):
            numeric.fit_logistic(X, labels).save("fit.json")
    assert Path("fit.json").read_text() == "old"


@pytest.mark.parametrize("path", [LOGISTIC, SOFTMAX], ids=lambda path: path.stem)
def test_every_entry_is_checked(path):
    saved = json.loads(path.read_text())
    for key in saved:
        others = {name: value for name, value in saved.items() if name != key}
        for wrong in ("1", [], [[1]], {}, [None] * 10, ["1"] * 10, float("nan"), float("inf"), 10**400, ...):
            Path("fit.json").write_text(json.dumps(others if wrong is ... else others | {key: wrong}))
            with pytest.raises(ValueError, match=f"'{key}'|not a saved fit|newer|'features'"):
                numeric.load_fit("fit.json")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:300], "not valid JSON at line"),
        (lambda text: "", "not valid JSON"),
        (lambda text: "[" * 100_000, "not valid JSON"),
        (lambda text: "[1]", "not a saved fit"),
        (lambda text: text.replace('"version": 1', '"version": 3'), "version 3, which is newer"),
        (lambda text: text.replace('"l1"', '"l2"'), "'l2' twice"),
        (lambda text: text.replace('["f", "m"]', '["m", "f"]'), "sorted order"),
        (lambda text: text.replace('"Field", "Gym"', '"Gym", "Field"'), "'features' must be"),
        (lambda text: text.replace('"coef": [', '"coef": [1, '), "'coef' must be 10 finite numbers"),
    ],
)
def test_a_damaged_file_is_named(damage, message):
    Path("fit.json").write_text(damage(LOGISTIC.read_text()))
    result = predict("lbm,sport\n50,Row\n", model="fit.json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "fit.json: " in result.stderr
    assert message in result.stderr


def test_too_large_a_file_is_refused(monkeypatch):
    monkeypatch.setattr("numeric.results.saving._LARGEST_FILE", 100)
    with pytest.raises(ValueError, match="larger than the limit"):
        numeric.load_fit(LOGISTIC)


def test_from_a_table_to_its_predictions():
    invoke("fit", ATHLETES, "--target", "sport", "--features", "ht,sex", "--l2", 1, "--save", "fit.json")
    athletes = numeric.load_athletes()
    coded = np.c_[athletes["ht"], athletes["sex"] == "m"]
    expected = numeric.fit_softmax(coded, athletes["sport"], l2=1)
    header, *body = rows(invoke("predict", "fit.json", ATHLETES))
    assert header[:3] == ["predicted", "P(B_Ball)", "P(Field)"]
    assert [row[0] for row in body] == expected.predict(coded).tolist()
    assert_array_equal(np.array(body)[:, 1:].astype(float), expected.predict_proba(coded))


@pytest.mark.parametrize(
    "content",
    [
        "sport,age,LBM\nrow,,50.5\nTennis,x,70\n",
        "New members\n\nlbm;sport\n50,5;Row\n\n70;Tennis\n".encode("utf-16"),
    ],
)
def test_columns_are_matched_by_name(content):
    assert predict(content).stdout == predict("lbm,sport\n50.5,Row\n70,Tennis\n").stdout != ""


def test_a_table_of_one_column():
    fit = numeric.fit_logistic({"x": X[:, 0]}, TWO)
    fit.save("fit.json")
    found = rows(predict("x\n0,5\n2\n", model="fit.json"))[1:]
    assert [float(row[2]) for row in found] == fit.predict_proba([0.5, 2])[:, 1].tolist()


def test_rows_with_a_missing_cell_keep_their_place():
    found = rows(predict("who,lbm,sport\nA,,Row\nB,70,Row\n", "--allow-missing", "--keep", "who"))
    assert (found[1], found[2][:2]) == (["A", "", "", ""], ["B", "m"])


@pytest.mark.parametrize(
    ("labels", "written"),
    [
        (["+1", "=A1"], ["'+1", "'=A1"]),
        (["-A1", "@x"], ["'-A1", "'@x"]),
        (["\tx", '\r"y,'], ["'\tx", "'\r\"y,"]),
        (["-1+1", "a;=A1"], ["'-1+1", "a;=A1"]),
        ([-2.5, -1e-9], ["-2.5", "-1e-09"]),
    ],
)
def test_labels_stay_text_for_a_spreadsheet(labels, written):
    numeric.fit_logistic({"x": [0, 1]}, labels, l2=1).save("fit.json")
    header, *body = rows(predict("x,=id\n0,=B2\n1,-3\n", "--keep", "=id", model="fit.json"))
    assert header == ["'=id", "predicted", *(f"P({label})" for label in labels)]
    assert [row[:2] for row in body] == [["'=B2", written[0]], ["-3", written[1]]]


def test_predictions_go_to_a_file():
    table = "lbm,sport\n50,Row\n"
    assert predict(table, "--out", "out.csv").stdout == ""
    assert Path("out.csv").read_text() == predict(table).stdout


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("lbm,sport\n50,Row\n60,Golf\n", [], "line 3, column 'sport': 'Golf' is not a level"),
        (
            "lbm,sport\n50,Row\n,Row\n",
            [],
            "line 3, column 'lbm': the cell is empty. Fill it in, or pass --allow",
        ),
        ("lbm,sports\n50,Row\n", [], "no column 'sport': did you mean 'sports'?"),
        ("lbm;sport\n50,125;Row\n", [], "--decimal"),
        ("lbm,sport\n50,Row\n", ["--out", "new.csv"], "--out would overwrite the table"),
        ("lbm,sport\n50,Row\n", ["--out", "out.xlsx"], "writes CSV"),
    ],
)
def test_unusable_tables_are_named(content, options, message):
    result = predict(content, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_one_column_does_not_stand_for_two():
    numeric.fit_logistic({"a": X[:, 0], "A": X[:, 1]}, TWO).save("fit.json")
    assert "needs both 'a' and 'A'" in predict("a,b\n1,2\n", model="fit.json").stderr


def test_unnamed_columns_are_never_matched_by_position():
    assert "must call them 'x0' and 'x1'" in predict("a,b\n1,2\n", model=SOFTMAX).stderr
