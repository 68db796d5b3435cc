"""Interactions, offsets, trials, class weights and priors, against R, statsmodels and scikit-learn."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse, special
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression

import numeric
from numeric.estimators import LogisticClassifier
from numeric.inputs.coding import Coding, Variable
from tests.numeric.reference import (
    HOURS,
    PASSED,
    POISSON,
    PROBIT,
    R,
    classifier,
    probabilities,
    sample,
    table,
)

ATHLETES = pd.DataFrame(numeric.load_athletes())
THREE = ATHLETES[ATHLETES.sport.isin(["B_Ball", "Row", "T_400m"])].assign(
    high=lambda rows: np.where(rows.wcc > 7, "yes", "no")
)
SPORTS = (
    ATHLETES.assign(male=ATHLETES.sex == "m")
    .groupby("sport")
    .agg(male=("male", "sum"), trials=("male", "size"), ht=("ht", "mean"))
)
AS_IN_R = {
    "plain": (ATHLETES[["ferr", "lbm"]], ATHLETES.sex, {}),
    "offset": (ATHLETES[["ferr"]], ATHLETES.sex, {"offset": ATHLETES.lbm / 4}),
    "crossed": (THREE[["ferr", "high", "sport"]], THREE.sex, {"interactions": ["high:sport"]}),
    "trials": (SPORTS[["ht"]], SPORTS.male, {"trials": SPORTS.trials}),
}


def assert_six_digits(found, expected):
    assert_allclose(np.ravel(found), np.ravel(expected), rtol=1e-6, atol=1e-9)


def assert_like(fit, theirs):
    assert_six_digits(table(fit), theirs.params)
    assert_six_digits(fit.std_errors, theirs.bse)
    assert_six_digits(fit.intervals(0.9), theirs.conf_int(0.1))
    assert_six_digits(
        [fit.log_likelihood, fit.deviance, fit.aic, fit.bic],
        [theirs.llf, theirs.deviance, theirs.aic, theirs.bic_llf],
    )


@pytest.mark.parametrize("name", AS_IN_R)
def test_a_fit_is_rs(name):
    X, y, options = AS_IN_R[name]
    fit = numeric.fit_logistic(X, y, **options)
    assert_six_digits(table(fit), R[f"{name}.coef"])
    assert_six_digits(fit.std_errors, R[f"{name}.std_errors"])
    assert_six_digits([fit.deviance, fit.aic, fit.bic], R[f"{name}.criteria"])
    assert_six_digits(fit.intervals(method="profile"), R[f"{name}.profile"])
    assert fit.certify()


def test_firths_estimate_is_rs_on_separated_data():
    X, y = ATHLETES[["lbm", "sport"]], ATHLETES.sex
    with pytest.raises(numeric.SeparationError, match='prior="jeffreys"'):
        numeric.fit_logistic(X, y)
    fit = numeric.fit_logistic(X, y, prior="jeffreys")
    assert_six_digits(table(fit), R["firth.coef"])
    assert_six_digits(fit.std_errors, R["firth.std_errors"])
    assert_six_digits(fit.loss, R["firth.loss"])
    assert_six_digits(fit.intervals(method="profile"), R["firth.profile"])
    assert fit.certify()
    assert not fit.certify(X.assign(lbm=X.lbm + 0.01), y)
    assert "p" not in fit.summary().columns


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_firths_estimate_adds_a_half_to_each_cell_of_a_table(form):
    X, options = form([[0.0], [1]]), {"trials": [10, 4], "offset": [1, 1], "weights": [1, 2]}
    fit = numeric.fit_logistic(X, [0, 3], prior="jeffreys", **options)
    assert_allclose(fit.predict_proba(X, offset=1)[:, 1], [0.5 / 11, 6.5 / 9], rtol=1e-9)
    assert fit.certify()


@pytest.mark.parametrize("far", [30, 300, 3e4])
def test_firths_estimate_is_the_best_of_the_minima_that_a_far_row_makes(far):
    x, y = np.r_[np.array(HOURS) - 2.7, far], np.r_[PASSED, 1]
    slopes = np.r_[-np.geomspace(1e-6, 9, 4000), np.geomspace(1e-6, 9, 4000)]
    scores = slopes[:, None] * x
    information = special.expit(scores) * special.expit(-scores) @ x**2
    losses = (np.logaddexp(0, scores) - y * scores).sum(axis=1) - np.log(information) / 2
    fit = numeric.fit_logistic(x, y, intercept=False, prior="jeffreys")
    assert_allclose(fit.coef, slopes[losses.argmin()], rtol=0.01)


def test_counts_with_weights_an_offset_and_an_interaction_are_statsmodels():
    schools = sm.datasets.star98.load_pandas().data
    X, successes, trials = schools[["LOWINC", "PERASIAN"]], schools.NABOVE, schools.NABOVE + schools.NBELOW
    offset, weights = schools.PTRATIO / 50, 1 + np.arange(len(X)) % 3
    fit = numeric.fit_logistic(
        X, successes, trials=trials, offset=offset, weights=weights, interactions=["LOWINC:PERASIAN"]
    )
    formula, family = "NABOVE + NBELOW ~ LOWINC * PERASIAN", sm.families.Binomial()
    theirs = smf.glm(formula, schools, family=family, offset=offset, freq_weights=weights).fit(tol=1e-13)
    assert_like(fit, theirs)
    predicted = theirs.get_prediction(schools, offset=offset.to_numpy()).conf_int(alpha=0.2)
    assert_six_digits(fit.predict_interval(X, 0.8, offset=offset), predicted)


def test_a_poisson_rate_is_statsmodels():
    states = sm.datasets.cpunish.load_pandas().data
    X, offset = states[["PERPOVERTY", "SOUTH"]], np.log(states.INCOME)
    fit = numeric.fit_model(POISSON, X, states.EXECUTIONS - 1, offset=offset, interactions="PERPOVERTY:SOUTH")
    theirs = smf.glm(
        "I(EXECUTIONS - 1) ~ PERPOVERTY * SOUTH", states, family=sm.families.Poisson(), offset=offset
    )
    assert_like(fit, theirs := theirs.fit(tol=1e-13))
    predicted = theirs.get_prediction(states, offset=offset.to_numpy())
    assert_six_digits(fit.predict(X, offset), predicted.predicted)
    assert_six_digits(fit.predict_interval(X, offset=offset), predicted.conf_int())
    assert fit.certify()
    assert pickle.loads(pickle.dumps(fit)).deviance == fit.deviance


def test_probit_takes_trials():
    fit = numeric.fit_model(PROBIT, SPORTS[["ht"]], SPORTS.male, trials=SPORTS.trials)
    family = sm.families.Binomial(sm.families.links.Probit())
    theirs = smf.glm("male + I(trials - male) ~ ht", SPORTS, family=family).fit(tol=1e-14)
    assert_six_digits([*table(fit)[0], fit.deviance, fit.aic], [*theirs.params, theirs.deviance, theirs.aic])


def test_softmax_with_an_interaction_is_statsmodels():
    voters = sm.datasets.anes96.load_pandas().data
    fit = numeric.fit_softmax(voters[["age", "educ"]], voters.PID, reference=0, interactions=["age:educ"])
    theirs = smf.mnlogit("PID ~ age * educ", voters).fit(disp=False, tol=1e-12)
    assert_six_digits(table(fit)[1:], theirs.params.T)
    assert_six_digits(fit.std_errors[1:], theirs.bse.T)
    assert_six_digits([fit.aic, fit.bic, fit.deviance], [theirs.aic, theirs.bic, -2 * theirs.llf])
    test = numeric.compare(numeric.fit_softmax(np.empty((len(voters), 0)), voters.PID), fit)
    assert test.df == 18
    assert_allclose([test.statistic, test.p_value], [theirs.llr, theirs.llr_pvalue], rtol=1e-5)


@pytest.mark.parametrize(("classes", "rows"), [(2, 80), (3, 80), (2, 60_000), (3, 30_000)])
@pytest.mark.parametrize("penalty", [{}, {"l2": 2}, {"l1": 2}])
def test_an_offset_of_known_coefficients_moves_them_as_a_prior_mean_does(classes, rows, penalty):
    """By every solver. The constant is far from 0, and the intercept must make up for it."""
    X, y = sample(1, rows, 6, classes)
    count = 1 if classes == 2 else classes
    known = np.random.default_rng(0).normal(size=(count, 7)) * np.r_[40, [0.3 * (not penalty)] * 6]
    known -= known.mean(axis=0) * (count > 1)
    offset = (known[:, 0] + X @ known[:, 1:].T).squeeze()
    plain, fit = (classifier(classes)(X, y, offset=each, **penalty) for each in (None, offset))
    assert_allclose(table(fit) + known, table(plain), atol=1e-7)
    assert_allclose(fit.predict_proba(X, offset), plain.predict_proba(X), atol=1e-7)
    assert rows > 100 or fit.certify()


def test_the_offsets_of_classes_are_matched_by_name():
    X, y = sample(classes=3)
    offset = pd.DataFrame(X, columns=[0, 1, 2])
    fits = (numeric.fit_softmax(X[:, 0] ** 2, y, offset=each) for each in (X, offset[[2, 0, 1]]))
    assert_array_equal(*map(table, fits))
    with pytest.raises(ValueError, match="all after the classes, or none"):
        numeric.fit_softmax(X, y + 1, offset=offset)


def test_the_positive_class_turns_the_signs_and_no_probability():
    X, y, options = AS_IN_R["offset"]
    usual = numeric.fit_logistic(X, y, **options)
    fit = numeric.fit_logistic(X, y, positive="f", offset=(turned := -options["offset"]))
    assert_allclose(table(fit), -table(usual))
    assert_allclose(fit.predict_proba(X, turned), usual.predict_proba(X, -turned))
    assert_allclose(
        fit.predict_interval(X, offset=turned), 1 - usual.predict_interval(X, offset=-turned)[:, ::-1]
    )
    assert (fit.predict(X, turned) == usual.predict(X, -turned)).all()
    assert "'f' against 'm'" in fit.summary()
    assert fit.certify(X, y, offset=turned)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 3, 1: 0.5}])
@pytest.mark.parametrize("classes", [2, 3])
def test_class_weights_are_scikit_learns(class_weight, classes):
    (X, y), weights = sample(classes=classes), 1 + np.arange(80) % 3
    ours = LogisticClassifier(class_weight=class_weight).fit(X, y, weights)
    theirs = LogisticRegression(class_weight=class_weight, solver="newton-cholesky", tol=1e-12).fit(
        X, y, weights
    )
    assert_six_digits(ours.coef_, theirs.coef_)
    assert ours.result_.certify(X, y, weights)


@pytest.mark.parametrize(("classes", "rows"), [(2, 80), (3, 80), (2, 60_000)])
@pytest.mark.parametrize("l1", [0, 1.5])
def test_each_coefficient_has_its_own_prior(classes, rows, l1):
    X, y = sample(2, rows, 4, classes)
    means, deviations = np.array([0, 2, -1, 0, 0.5]), np.array([np.inf, 0.1, 3, np.inf, 1e-3])
    fit = classifier(classes)(X, y, l1=l1, prior_sd=deviations[1:], prior_mean=means[1:])
    rows_of, found = np.c_[np.ones(rows), X], table(fit)
    chances = probabilities(X, found)
    slopes = (chances - np.eye(classes)[y]).T[-len(found) :] @ rows_of + (found - means) / deviations**2
    rates = l1 * np.r_[0, 1, 1, 1, 1]
    assert np.all(np.abs(slopes + rates * np.sign(found)) <= 1e-7 * rows + rates * (found == 0))
    prior = (((found - means) / deviations) ** 2).sum() / 2 + (rates * np.abs(found)).sum()
    assert_allclose(fit.loss, prior - np.log(chances[np.arange(rows), y]).sum(), rtol=1e-10)
    assert rows > 100 or fit.certify()
    if classes == 2 and not l1:
        hessian = rows_of.T * chances.prod(axis=1) @ rows_of + np.diag(deviations**-2.0)
        assert_six_digits(fit.std_errors, np.sqrt(np.linalg.inv(hessian).diagonal()))


def test_a_descent_decays_towards_the_priors_mean():
    options = {"prior_sd": [0.3, np.inf, 1], "prior_mean": [1, 0, -1]}
    assert numeric.fit_logistic(*sample(), solver=numeric.Descent(300), **options).converged


def test_a_prior_is_given_by_column_by_term_or_by_feature():
    X, y, options = AS_IN_R["crossed"]
    by_name = {"sport=Row": 3, "sport": 2, "high:sport": 0.5, "(intercept)": 9}
    fits = (
        numeric.fit_logistic(X, y, **options, **each)
        for each in (
            {"prior_sd": pd.Series(by_name), "prior_mean": {"sport": 1}},
            {
                "prior_sd": [9, math.inf, math.inf, 3, 2, 0.5, 0.5],
                "prior_mean": [0, 0, 0, 1, 1, 0, 0],
                "penalize_intercept": True,
            },
        )
    )
    assert_array_equal(*map(table, fits))


def test_the_evidence_of_counts_under_such_a_prior():
    fit = numeric.fit_logistic([[1.0]], [600], trials=1000, intercept=False, prior_sd=[0.5], prior_mean=1)
    scores = np.linspace(-1, 2, 3001)
    log_density = 600 * scores - 1000 * np.logaddexp(0, scores) - 2 * (scores - 1) ** 2
    constant = math.log(math.comb(1000, 600) / math.sqrt(math.pi / 2) / 1000)
    assert_allclose(fit.posterior().log_evidence, special.logsumexp(log_density) + constant, atol=1e-3)


@pytest.mark.parametrize(("rows", "width"), [(80, 4), (6000, 300)])
def test_columns_without_a_prior_can_still_be_separated_or_collinear(rows, width):
    X, y = sample(0, rows, width)
    deviations = np.r_[np.inf, np.inf, np.ones(width - 2)]
    X[:, 1] = (np.arange(rows) < 9) & (y == 1)
    with pytest.raises(numeric.SeparationError) as caught:
        numeric.fit_logistic(X, y, prior_sd=deviations)
    assert caught.value.columns == ("x1",)
    X[:, 1] = 2 * X[:, 0]
    with pytest.raises(numeric.CollinearityError) as caught:
        numeric.fit_logistic(X, y, prior_sd=deviations)
    assert caught.value.columns == ("x0", "x1")


@pytest.mark.parametrize(
    "terms", ["a+x:a", "x:a", "a+a:b", "a+b+a:b:c", "x+a+b+c+a:b+a:c+b:c+a:b:c", "x+x:a:b", "a:b", "a:b+b:c"]
)
def test_terms_span_what_a_formula_does(terms):
    random = np.random.default_rng(0)
    columns = {"x": random.normal(size=300)} | {name: random.integers(3, size=300) for name in "abc"}
    variables = [Variable("x"), *(Variable(name, ("0", "1", "2")) for name in "abc")]
    coding = Coding.of(variables, [tuple(each.split(":")) for each in terms.split("+")])
    ours = np.c_[np.ones(300), coding.features_of(columns.values(), 300).matrix]
    theirs = smf.ols(f"x ~ {terms}", pd.DataFrame(columns).astype(dict.fromkeys("abc", str))).exog
    assert (
        ours.shape[1]
        == np.linalg.matrix_rank(ours)
        == theirs.shape[1]
        == np.linalg.matrix_rank(np.c_[ours, theirs])
    )


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, pd.DataFrame])
def test_columns_without_names_have_products_too(form):
    X, y = sample()
    X = np.round(40 * X).astype(np.int8)
    prefix = "" if form is pd.DataFrame else "x"
    fit = numeric.fit_logistic(
        form(X), y, interactions=[f"{prefix}0:{prefix}2", (f"{prefix}1", f"{prefix}1")]
    )
    wide = np.c_[X, X[:, :2] * X[:, :0:-1].astype(float)]
    assert_allclose(fit.predict_proba(form(X)), numeric.fit_logistic(wide, y).predict_proba(wide))


def test_a_profile_is_where_the_deviance_has_risen_for_softmax_too():
    X, y = sample(rows=40, columns=1, classes=3)
    for reference in (None, 1):
        fit = numeric.fit_softmax(X + 50, y, reference=reference)
        end = fit.intervals(0.9, "profile")[2, 0, 1]

        def loss(free, end=end, reference=reference):
            others = (
                [[-end - free[1], free[2]], [free[1], -free[0] - free[2]]]
                if reference is None
                else [free[1:], [0, 0]]
            )
            return -np.log(probabilities(X + 50, np.array([*others, [end, free[0]]]))[np.arange(40), y]).sum()

        least = optimize.minimize(
            loss, np.zeros(3), method="Nelder-Mead", tol=1e-9, options={"maxiter": 9000}
        ).fun
        assert_allclose(2 * (least - fit.loss), special.chdtri(1, 0.1), rtol=1e-6)
    assert not fit.intervals(method="profile")[1].any()


X2 = {"age": HOURS, "ward": ["a", "a", "b", "b"] * 5}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": np.array(HOURS) / 6}, "proportions, such as 0.0833333, .* trials="),
        ({"y": [0, 1, 2, 3] * 5}, "trials= if y counts successes"),
        ({"y": [0.5] * 20, "trials": 4}, "row 0, the successes, 0.5, .* multiply a proportion"),
        ({"y": [1, 5] * 10, "trials": 4}, "row 1, there are more successes, 5, than trials, 4"),
        ({"trials": [1, -1] * 10}, "row 1, the trials, -1,"),
        ({"y": [0] * 20, "trials": 3}, "no row has any successes"),
        ({"trials": 2, "positive": 0}, "no class to choose"),
        ({"positive": "1"}, "the positive class '1' is not a class"),
        ({"offset": [0, np.nan] * 10}, "offset has NaN .* at row 1"),
        ({"offset": [0, 1]}, "20 rows but offset has 2"),
        ({"interactions": ["age:wrd"]}, "no column 'wrd', for 'age:wrd': did you mean 'ward'"),
        ({"interactions": ["age*ward"]}, "as in 'age:ward'"),
        ({"interactions": ["age"]}, "two or more names"),
        ({"interactions": ["age:ward", "ward:age"]}, "given twice"),
        ({"interactions": ["ward:ward"]}, "by themselves"),
        ({"class_weight": {2: 1}}, "2 is not a class"),
        ({"class_weight": {1: -1}}, "above 0"),
        ({"class_weight": "auto"}, "'balanced' or a dict"),
        ({"prior_sd": {"ag": 1}}, "did you mean 'age'"),
        ({"prior_sd": [1, 0]}, "the prior_sd of 'ward=b' must be above 0"),
        ({"prior_sd": [1, 1, 1]}, "must have 2 numbers"),
        ({"prior_sd": {"age": 1}, "penalize_intercept": True}, r"as '\(intercept\)'"),
        ({"prior_mean": 1}, "'age' has a prior_mean but no prior"),
        ({"prior_sd": 1, "prior_mean": [np.inf, 0]}, "must be finite"),
        ({"prior": "firth"}, "there is 'jeffreys'"),
        ({"prior": "jeffreys", "l2": 1}, "no other prior"),
        ({"prior": "jeffreys", "solver": numeric.Descent()}, "cannot go with a Descent"),
        ({"prior": "jeffreys", "X": {"a": HOURS, "b": HOURS}}, "'b' is a linear function of 'a'"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        numeric.fit_logistic(**{"X": X2, "y": PASSED} | options)


def test_a_fit_with_an_offset_does_not_predict_without_one():
    fit = numeric.fit_logistic(X2, PASSED, offset=HOURS)
    for predict in (
        fit.scores,
        fit.predict,
        fit.predict_proba,
        fit.predict_interval,
        fit.posterior().predict_proba,
    ):
        with pytest.raises(ValueError, match="offset=0"):
            predict(X2)
        assert np.any(predict(X2, offset=0) != predict(X2, offset=HOURS))


@pytest.mark.parametrize(
    "options",
    [{"l2": 1}, {"l1": 1}, {"prior_sd": {"age": 1}}, {"prior": "jeffreys"}, {"solver": numeric.Descent(3)}],
)
def test_what_a_penalty_makes_invalid_is_refused(options):
    fit, plain = numeric.fit_logistic(X2, PASSED, **options), numeric.fit_logistic(HOURS, PASSED)
    asked = [lambda: fit.aic, lambda: fit.bic, lambda: numeric.compare(plain, fit)]
    asked += [lambda: fit.intervals(method="profile")] * ("prior" not in options)
    asked += [fit.intervals, lambda: fit.predict_interval(X2)] * bool({"l1", "solver"} & options.keys())
    for ask in asked:
        with pytest.raises(ValueError, match=r"not valid|no standard errors"):
            ask()
    assert fit.deviance == -2 * fit.log_likelihood
    assert "AIC" not in fit.summary()


def test_without_an_intercept_the_first_factor_keeps_its_levels(tmp_path):
    X, y, options = AS_IN_R["crossed"]
    fit, usual = (numeric.fit_logistic(X, y, intercept=each, **options) for each in (False, True))
    assert fit.features[:4] == ("ferr", "high=no", "high=yes", "sport=Row")
    assert_allclose(fit.predict_proba(X), usual.predict_proba(X))
    levels = numeric.fit_logistic(X[["sport"]], y, intercept=False)
    levels.save(tmp_path / "fit.json")
    assert_allclose(special.expit(levels.coef), (y == "m").groupby(X.sport).mean())
    assert_array_equal(numeric.load_fit(tmp_path / "fit.json").predict_proba(X), levels.predict_proba(X))


def test_a_frame_of_no_columns_is_the_intercept_alone():
    assert_allclose(
        numeric.fit_logistic(ATHLETES[[]], ATHLETES.sex).predict_proba(ATHLETES[[]])[:, 1], 102 / 202
    )


def test_counts_may_be_whole_but_for_rounding():
    assert_allclose(
        numeric.fit_logistic([0, 1], [0.07 * 100, 0.29 * 100], trials=100).intercept, math.log(7 / 93)
    )


def test_firths_profile_reaches_the_end_of_its_longest_valley():
    """logistf's end, which a profile that keeps to the first valley misses by a fifth."""
    X, species = load_iris(return_X_y=True)
    fit = numeric.fit_logistic(X, species == 0, prior="jeffreys")
    assert fit.intervals(method="profile")[1, 0] < -16.59


def test_what_rounding_or_class_weights_would_falsify_is_refused():
    with pytest.raises(ValueError, match="lost in the rounding"):
        numeric.fit_logistic([0, 1], [1e13, 2e13], trials=4e13).intervals(method="profile")
    with pytest.raises(ValueError, match="both trials and class weights"):
        _ = numeric.fit_logistic([0, 1], [1, 2], trials=4, class_weight={1: 3}).aic
