"""The likelihood-ratio test, on fits that have their data and on stored ones."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import numeric
from tests.numeric.reference import PROBIT

ATHLETES = pd.DataFrame(numeric.load_athletes()).assign(male=lambda rows: (rows.sex == "m") * 1)


def fit(columns, rows=ATHLETES, **options):
    return numeric.fit_logistic(rows[columns.split()], rows.sex, **options)


@pytest.fixture(params=["as it is", "saved", "pickled"])
def kept(request, tmp_path):
    def saved(each):
        each.save(tmp_path / "fit.json")
        return numeric.load_fit(tmp_path / "fit.json")

    return {"saved": saved, "pickled": lambda each: pickle.loads(pickle.dumps(each))}.get(
        request.param, lambda each: each
    )


def test_it_is_statsmodels(kept):
    test = numeric.compare(kept(fit("lbm")), fit("ferr lbm", interactions=["ferr:lbm"], positive="f"))
    smaller, larger = (
        smf.logit(f"male ~ {each}", ATHLETES).fit(disp=False) for each in ("lbm", "ferr * lbm")
    )
    statistic = 2 * (larger.llf - smaller.llf)
    assert_allclose(
        [test.statistic, test.df, test.p_value], [statistic, 2, np.exp(-statistic / 2)], rtol=1e-8
    )
    assert pickle.loads(pickle.dumps(test)) == test


def test_nesting_is_of_the_columns_and_not_of_their_names():
    larger, total = fit("ferr lbm"), ATHLETES.assign(total=1e6 + 2 * ATHLETES.lbm + ATHLETES.ferr / 7)
    assert numeric.compare(fit("total", total), larger).df == 1
    held = numeric.compare(
        fit("ferr", offset=larger.intervals(method="profile")[2, 1] * ATHLETES.lbm), larger
    )
    assert_allclose(held.p_value, 0.05)


SHUFFLED = ATHLETES.assign(lbm=np.roll(ATHLETES.lbm, 1))
NUDGED = ATHLETES.assign(lbm=ATHLETES.lbm + 0.01 * (np.arange(202) == 7))


@pytest.mark.parametrize(
    ("smaller", "message"),
    [
        (lambda: fit("ht"), "not nested.*: the second lacks the first's 'ht'"),
        (lambda: fit("lbm", SHUFFLED), "not nested"),
        (lambda: fit("lbm", NUDGED), "not nested"),
        (lambda: fit("lbm", offset=ATHLETES.ht / 50), "lacks the first's 'offset'"),
        (lambda: fit("lbm", ATHLETES[1:]), "not on the same rows: they have 201 and 202"),
        (lambda: fit("lbm", ATHLETES[::-1]), "not on the same rows"),
        (lambda: fit("lbm", weights=np.arange(202) % 2 + 0.5), "not on the same rows"),
        (lambda: fit("lbm ferr ht"), "the other way round"),
        (lambda: fit("lbm ferr"), "nothing to test"),
        (lambda: fit("lbm", class_weight="balanced"), "class weights"),
        (lambda: numeric.fit_softmax(ATHLETES[["lbm"]], ATHLETES.sex), "their models differ"),
    ],
)
def test_it_refuses(smaller, message, kept):
    with pytest.raises(ValueError, match=message):
        numeric.compare(kept(smaller()), fit("ferr lbm"))


def test_a_model_of_ones_own_is_known_again_after_pickling():
    smaller, larger = (
        numeric.fit_model(PROBIT, ATHLETES[each], ATHLETES.male) for each in (["lbm"], ["lbm", "ht"])
    )
    assert numeric.compare(pickle.loads(pickle.dumps(smaller)), larger) == numeric.compare(smaller, larger)
    with pytest.raises(ValueError, match="their models differ"):
        numeric.compare(fit("lbm"), larger)


def test_an_outlier_hides_no_difference_and_rounding_makes_none():
    far = ATHLETES.copy()
    far.loc[0, ["lbm", "ht"]] = 1e10
    with pytest.raises(ValueError, match="not nested"):
        numeric.compare(fit("ht", far), fit("lbm ferr", far))
    offsets = np.log(ATHLETES.ht / 10), np.log(ATHLETES.ht * 0.1)
    assert numeric.compare(fit("lbm", offset=offsets[0]), fit("lbm ferr", offset=offsets[1])).df == 1
