"""An analysis in a terminal: models, comparisons and intervals."""

import io
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from click.testing import CliRunner
from numpy.testing import assert_allclose

import numeric
from numeric.cli import main
from tests.numeric.reference import R, table

ATHLETES = pd.DataFrame(numeric.load_athletes())
SCHOOLS = sm.datasets.star98.load_pandas().data.eval("pupils = NABOVE + NBELOW").eval("known = PTRATIO / 50")
COUNTS = "fit schools.csv --target nabove --trials pupils --offset known"


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chosen = SCHOOLS[["NABOVE", "pupils", "known", "LOWINC", "PERASIAN"]]
    chosen.assign(share=chosen.NABOVE / chosen.pupils).to_csv(
        "schools.csv", index=False, sep=";", decimal=","
    )


def run(command, status=0):
    result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def test_the_manuals_commands():
    page = (Path(__file__).parents[3] / "docs" / "analysis.md").read_text()
    outputs = [run(command) for command in re.findall(r"(?m)^numeric (.*)", page)]
    assert "χ² = 13.732 on 1 degree of freedom" in outputs[3]
    assert "Firth" in outputs[-1]


def test_counts_are_fitted_compared_and_predicted_as_by_statsmodels():
    smaller, larger = (
        smf.glm(
            f"NABOVE + NBELOW ~ {each}", SCHOOLS, family=sm.families.Binomial(), offset=SCHOOLS.known
        ).fit(tol=1e-13)
        for each in ("LOWINC", "LOWINC * PERASIAN")
    )
    run(f"{COUNTS} --features lowinc --save smaller.json --plot fit.svg")
    fit = json.loads(
        run(f"{COUNTS} --features 'lowinc:perasian, lowinc,perasian' --level 0.9 --json --save larger.json")
    )
    assert_allclose(fit["intervals"], larger.conf_int(0.1), rtol=1e-6)
    assert_allclose([fit["deviance"], fit["aic"], fit["bic"]], [larger.deviance, larger.aic, larger.bic_llf])
    test = json.loads(run("compare smaller.json larger.json --json"))
    assert_allclose([test["statistic"], test["df"]], [smaller.deviance - larger.deviance, 2])
    assert "the other way round" in run("compare larger.json smaller.json", 2)
    predicted = pd.read_csv(io.StringIO(run("predict larger.json schools.csv --intervals")))
    theirs = larger.get_prediction(SCHOOLS, offset=SCHOOLS.known.to_numpy())
    assert_allclose(
        predicted[["P(1)", "P(1) lower", "P(1) upper"]], np.c_[theirs.predicted, theirs.conf_int()], 1e-6
    )


def test_without_its_main_effect_a_number_gets_a_slope_for_each_level():
    ATHLETES[ATHLETES.sport.isin(["B_Ball", "Row", "T_400m"])].to_csv("three.csv")
    fit = json.loads(run("fit three.csv --target sex --features sport,ferr:sport --intervals profile --json"))
    assert fit["features"][2:] == ["ferr:sport=B_Ball", "ferr:sport=Row", "ferr:sport=T_400m"]
    assert_allclose([fit["intercept"], *fit["coef"]], R["slopes.coef"], rtol=1e-6)
    assert_allclose(np.ravel(fit["intervals"]), R["slopes.profile"], rtol=1e-6)


def test_priors_and_classes_are_named_in_any_letter_case():
    options = "--positive F --class-weight M=2 --prior-sd SPORT=2,sport=gym=0.5,lbm=inf --prior-mean Sport=1"
    fit = json.loads(run(f"fit ais.csv --target sex --features lbm,sport {options} --json"))
    priors = {"prior_sd": {"sport": 2, "sport=Gym": 0.5}, "prior_mean": {"sport": 1}}
    expected = numeric.fit_logistic(
        ATHLETES[["lbm", "sport"]], ATHLETES.sex, positive="f", class_weight={"m": 2}, **priors
    )
    assert_allclose([fit["intercept"], *fit["coef"]], table(expected)[0])
    assert (fit["positive"], fit["aic"]) == ("f", None)


def test_a_name_may_have_a_colon_and_the_offset_is_no_feature():
    ATHLETES[["sex", "ferr", "ht"]].assign(known=ATHLETES.lbm / 9).rename(columns={"ht": "h:t"}).to_csv(
        "a.csv", index=False
    )
    assert json.loads(run("fit a.csv --target sex --offset known --json"))["features"] == ["ferr", "h:t"]
    assert json.loads(run("fit a.csv --target sex --features h:t,ferr:h:t --json"))["features"] == [
        "h:t",
        "ferr:h:t",
    ]


def test_the_offsets_of_classes_go_by_name_and_a_model_may_have_no_features():
    rows = ATHLETES[ATHLETES.sport.isin(["Gym", "Row", "Swim"])].eval(
        "row = wcc / 9\ngym = rcc / 9\nswim = hg / 9"
    )
    rows.to_csv("three.csv")
    fit = json.loads(run("fit three.csv --target sport --features 1 --offset swim,gym,row --json"))
    expected = numeric.fit_softmax(rows[[]], rows.sport, offset=rows[["gym", "row", "swim"]].to_numpy())
    assert_allclose(fit["intercept"], expected.intercept)


def test_an_offset_that_was_passed_as_numbers_must_be_named():
    fit = numeric.fit_logistic(ATHLETES[["ferr"]], ATHLETES.sex, offset=ATHLETES.wcc)
    fit.save("fit.json")
    assert "--offset" in run("predict fit.json ais.csv", 2)
    predicted = pd.read_csv(io.StringIO(run("predict fit.json ais.csv --offset wcc")))
    assert_allclose(predicted[["P(f)", "P(m)"]], fit.predict_proba(ATHLETES, ATHLETES.wcc))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("schools.csv --target share --features lowinc", "proportions, such as .* --trials"),
        (
            "schools.csv --target pupils --trials nabove",
            "line 2: there are more successes, 807, than trials, 452",
        ),
        ("schools.csv --target nabove --trials nabove", "is the target"),
        ("schools.csv --target nabove --trials pupils --l1 cv", "cannot go with --trials"),
        ("ais.csv --target sex --features lbm,sport", "--prior jeffreys"),
        ("ais.csv --target sex --features lbm:sex", "is the target"),
        ("ais.csv --target sex --features lbm:spot", "did you mean 'sport'"),
        ("ais.csv --target sex --features lbm --positive x", "'x' is not a class"),
        ("ais.csv --target sex --features lbm --l2 1 --intervals profile", "not valid under a prior"),
        ("ais.csv --target sex --prior jeffreys --l1 1", "--prior cannot go with --l1"),
        ("ais.csv --target sex --prior-sd 0,5", "it must be like"),
        ("ais.csv --target sex --class-weight 2", "it must be like"),
        ("ais.csv --target sport --features lbm --prior jeffreys", "two classes"),
        ("ais.csv --target sport --features lbm --offset ht", "each of the 10 classes"),
    ],
)
def test_what_cannot_be_fitted_is_named(command, message):
    assert re.search(message, run(f"fit {command}", 2))


def test_the_posterior_is_that_of_the_library():
    command = "fit ais.csv --target sex --features ferr,lbm --prior-sd 1 --posterior --seed 3 --level 0.9"
    draws = numeric.fit_logistic(ATHLETES[["ferr", "lbm"]], ATHLETES.sex, prior_sd=1).sample(seed=3)
    found = json.loads(run(f"{command} --json"))["posterior"]
    assert_allclose(found["intervals"], draws.interval(0.9), rtol=0.05)
    assert re.search(r"term +mean +std +5% +95% +ESS +R-hat\n.*\nferr +0\.02", run(command))
    assert "cannot go with --l1" in run("fit ais.csv --target sex --posterior --l1 1", 2)
    assert "cannot go with --intervals" in run(f"{command} --intervals profile", 2)
