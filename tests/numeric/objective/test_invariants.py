"""One list of invariants, run on every model: the derivation, finite differences and the objective agree."""

from functools import cache

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import derive
import numeric
from derive.algebra import substitute, write_out
from derive.blackboard.letters import K, d, j, l, n, r, s
from derive.formulas.models import DEVIATION, GAUSSIAN, LOGISTIC, MAP, SOFTMAX
from numeric.fitting.priors import read_penalty
from numeric.objective.design import Design
from numeric.objective.likelihood import Likelihood
from numeric.objective.objective import Layout, Objective
from numeric.objective.penalty import Penalty
from numeric.objective.precise import context_of, derivatives
from numeric.objective.problem import pose
from tests.numeric.reference import HOURS, PASSED, POISSON, PROBIT, table, w, y, z

COIN = derive.sigmoid(z) ** y * (1 - derive.sigmoid(z)) ** (1 - y)
# Each model, with the largest score at which it is tried.
MODELS = {
    "logistic": (LOGISTIC, 600),
    "softmax": (SOFTMAX, 300),
    "poisson": (POISSON, 300),
    "probit": (PROBIT, 30),
    "softmax, Gaussian prior": (MAP, 300),
    "logistic, Gaussian prior": (derive.Model(COIN, support={0, 1}, prior=GAUSSIAN, given=DEVIATION), 600),
    "logistic, Cauchy prior": (derive.Model(COIN, support={0, 1}, prior=1 / (sympy.pi * (1 + w**2))), 600),
}
SIZES = [(1, 1, 2), (3, 1, 3), (2, 2, 2)]  # rows, features, classes
CONSTANTS = {"lambda": 1.5}
DIGITS = 400  # enough for the formulas as they are written, which cancel badly in the tails


@cache
def written_out(name, sizes):
    """The symbolic loss, gradient and Hessian, with their sums written out at these sizes."""
    model, (rows, features, classes) = MODELS[name][0], sizes
    count = classes if model.scores else 1
    entries = [(group + 1, column) for group in range(count) for column in range(features + 1)]
    loss, gradient, hessian = (
        write_out(each().expr, {n: rows, d: features, K: classes})
        for each in (model.loss, model.gradient, model.hessian)
    )
    return (
        loss,
        [substitute(gradient, {r: group, j: column}) for group, column in entries],
        [substitute(hessian, {r: a, j: b, s: c, l: e}) for a, b in entries for c, e in entries],
    )


@cache
def in_mpmath(name, sizes, outcomes):
    functions = []
    for expressions in written_out(name, sizes):
        whole = sympy.Tuple(*np.atleast_1d(expressions))
        whole = whole.xreplace(
            {
                each: outcomes[each.indices[0] - 1]
                for each in whole.atoms(sympy.Indexed)
                if str(each.base) == "y"
            }
        )
        names = sorted(whole.atoms(sympy.Indexed), key=str)
        plain = {each: sympy.Dummy() for each in names}
        whole = whole.xreplace(plain)
        whole = whole.xreplace(
            {each: sympy.Rational(3, 2) for each in whole.free_symbols if str(each) == "lambda"}
        )
        functions.append((names, sympy.lambdify(list(plain.values()), list(whole), "mpmath", cse=True)))
    return functions


class Case:
    def __init__(self, name, sizes, seed, column_scale, reach):
        (model, largest), (rows, features, classes) = MODELS[name], sizes
        generator, count = np.random.default_rng(seed), classes if model.scores else 1
        outcomes = (
            (np.arange(rows) + seed % 2) % classes + 1 if model.scores else (np.arange(rows) + seed) % 2
        )
        outcomes = outcomes * (7 if model is POISSON else 1)
        X = generator.standard_normal((rows, features)) * column_scale
        self.rows = np.c_[np.ones(rows), X]
        matrix = generator.standard_normal((count, features + 1)) / np.r_[1, [column_scale] * features]
        self.matrix = matrix * largest**reach / np.abs(self.rows @ matrix.T).max()
        self.point = self.matrix.ravel()
        self.functions = in_mpmath(name, sizes, tuple(map(sympy.Integer, outcomes)))
        self.objective = Objective(
            Likelihood(model, count),
            Design.plain(X, intercept=True),
            outcomes.astype(float),
            np.ones(rows),
            Penalty(covers_intercept=model.penalize_intercept).with_prior_of(model, CONSTANTS),
            Layout.unconstrained(count, features + 1),
        )

    def symbolic(self, order, point):
        matrix = np.reshape(point, self.matrix.shape)

        def value(entry):
            *group, column = map(int, entry.indices)
            source = self.rows if str(entry.base) == "phi" else matrix
            return mpmath.mpf(source[group[0] - 1 if group else 0, column])

        names, function = self.functions[order]
        return np.array(function(*map(value, names)), dtype=object)

    def differences(self, order):
        """Of the symbolic derivative of this order, at so many digits that they are exact to rounding."""
        step = mpmath.mpf(10) ** -40
        moves = np.eye(len(self.point), dtype=int) * step
        changes = [
            self.symbolic(order, self.point + move) - self.symbolic(order, self.point - move)
            for move in moves
        ]
        return np.ravel(changes) / (2 * step)


def assert_agree(found, expected):
    found, expected = (np.ravel(each).astype(float) for each in (found, expected))
    assert_allclose(
        found, expected, rtol=1e-9, atol=1e-250 + 1e-15 * np.abs(expected).max()
    )  # rows may cancel


def value_is_the_derived_loss(case):
    """A prior's constant is left out. It is what the origin has beyond classes that are all as likely."""
    origin = 0 * case.point
    has_prior = case.objective.penalty.model is not None
    at_random = len(case.rows) * mpmath.log(max(len(case.matrix), 2))
    constant = case.symbolic(0, origin) - at_random if has_prior else 0
    assert_agree(case.objective.value(case.point), case.symbolic(0, case.point) - constant)


def gradient_is_the_derived_one(case):
    assert_agree(case.objective.gradient(case.point), case.symbolic(1, case.point))


def gradient_is_the_slope_of_the_loss(case):
    assert_agree(case.objective.gradient(case.point), case.differences(0))


def hessian_is_the_derived_one(case):
    assert_agree(case.objective.hessian(case.point), case.symbolic(2, case.point))


def hessian_is_the_slope_of_the_gradient(case):
    assert_agree(case.objective.hessian(case.point), case.differences(1))


def parts_of_the_hessian_agree_with_the_whole(case):
    hessian, among = case.objective.hessian(case.point), np.arange(1, len(case.point), 2)
    times, diagonal = case.objective.hessian_operator(case.point)
    assert_agree([times(unit) for unit in np.eye(len(hessian))], hessian)
    assert_agree(diagonal, np.diag(hessian))
    assert_agree(case.objective.hessian(case.point, among), hessian[np.ix_(among, among)])


INVARIANTS = [
    value_is_the_derived_loss,
    gradient_is_the_derived_one,
    gradient_is_the_slope_of_the_loss,
    hessian_is_the_derived_one,
    hessian_is_the_slope_of_the_gradient,
    parts_of_the_hessian_agree_with_the_whole,
]


@pytest.mark.parametrize("name", MODELS)
@settings(derandomize=True, deadline=None, max_examples=15, database=None)
@given(
    sizes=st.sampled_from(SIZES),
    seed=st.integers(0, 999),
    column_scale=st.sampled_from([1, 1e-6, 1e6]),
    reach=st.sampled_from([-0.5, 0, 0.5, 1]),
)
def test_invariants(name, sizes, seed, column_scale, reach):
    with mpmath.workdps(DIGITS):
        case = Case(name, sizes, seed, column_scale, reach)
        for invariant in INVARIANTS:
            invariant(case)


OPTIONS = {
    "offset": (LOGISTIC, {"offset": [0.5, -30, 2]}, {}),
    "offsets of classes": (SOFTMAX, {"offset": [[0.5, 0], [-30, 1], [2, 7]]}, {}),
    "trials": (LOGISTIC, {"trials": [3, 1, 7]}, {}),
    "class weights, the first class": (LOGISTIC, {"class_weight": {0: 3}, "positive": 0}, {}),
    "own priors": (LOGISTIC, {}, {"prior_sd": [0.5, np.inf], "prior_mean": [2, 0]}),
    "Jeffreys": (LOGISTIC, {"offset": [0.5, -1, 2], "trials": [3, 1, 7]}, {"prior": "jeffreys"}),
}


def by_definition(name, X, labels, point):
    """The objective with one of those options, typed in for mpmath."""
    model, options, prior = OPTIONS[name]
    rows, matrix = np.c_[np.ones(3), X], np.reshape(point, (-1, 3))
    scores = rows @ matrix.T + np.reshape(options.get("offset", [0] * 3), (3, -1))
    if model is LOGISTIC:
        scores = np.c_[0 * scores, scores][:, :: -1 if "positive" in options else 1]
    odds = np.vectorize(mpmath.exp)(scores)
    chances, trials = odds / odds.sum(axis=1, keepdims=True), np.array(options.get("trials", [1] * 3))
    counts = np.c_[(trials - labels) * options.get("class_weight", [1])[0], labels]
    total = -(counts * np.vectorize(mpmath.log)(chances)).sum()
    if "prior" in prior:
        information = rows.T * (trials * chances.prod(axis=1)) @ rows
        return total - mpmath.log(mpmath.det(mpmath.matrix(information.tolist()))) / 2
    return total + bool(prior) * (point[1] - 2) ** 2 / 2 / 0.5**2


@pytest.mark.parametrize("name", OPTIONS)
@pytest.mark.parametrize(("seed", "column_scale"), [(0, 1), (1, 1e-6), (2, 1e6)])
def test_invariants_of_options(name, seed, column_scale):
    """The objective, the derived formulas in mpmath, and differences of the definition."""
    (model, options, prior), generator, labels = (
        OPTIONS[name],
        np.random.default_rng(seed),
        np.array([1, 0, 1]),
    )
    X = generator.standard_normal((3, 2)) * column_scale
    problem = pose(model, X, labels, None, True, **options)
    objective = problem.plain_objective(read_penalty(problem, 0, 0, **prior))
    matrix = generator.standard_normal(objective.layout.free.shape) / [1, column_scale, column_scale]
    point, orders = matrix.ravel(), np.eye(matrix.size, dtype=int)
    with mpmath.workdps(60):

        def slope(order):
            exact = [mpmath.mpf(each) for each in point]
            return float(
                mpmath.diff(lambda *each: by_definition(name, X, labels, each), exact, order.tolist())
            )

        value, gradient = slope(0 * orders[0]), list(map(slope, orders))
        hessian = np.array([[slope(first + second) for first in orders] for second in orders])
    assert_agree(objective.value(point), value)
    assert_agree(objective.gradient(point), gradient)
    assert_agree(derivatives(objective, matrix, False, context_of(objective))[0], gradient)
    scales = np.sqrt(np.abs(np.outer(hessian.diagonal(), hessian.diagonal())))
    # Under Jeffreys' prior it is itself a difference quotient.
    assert_allclose(
        objective.hessian(point) / scales, hessian / scales, atol=1e-4 if "prior" in prior else 1e-9
    )


def test_the_solver_follows_the_model(monkeypatch):
    """With σ(2z) put in the place of the logistic model, every coefficient halves."""
    before = numeric.fit_logistic(HOURS, PASSED)
    monkeypatch.setattr("derive.formulas.models.LOGISTIC", derive.Model(COIN.subs(z, 2 * z), support={0, 1}))
    after = numeric.fit_logistic(HOURS, PASSED)
    assert_allclose(table(after), table(before) / 2)
    assert_allclose(after.std_errors, before.std_errors / 2)


def test_the_penalty_follows_the_prior(monkeypatch):
    expected = numeric.fit_logistic(HOURS, PASSED, l2=4)
    narrower = derive.Model(
        COIN,
        support={0, 1},
        prior=2 * substitute(GAUSSIAN, {sympy.Symbol("w", real=True): 2 * w}),
        given=DEVIATION,
    )
    monkeypatch.setattr("derive.formulas.models.MAP", narrower)
    assert_allclose(table(numeric.fit_logistic(HOURS, PASSED, l2=1)), table(expected))
