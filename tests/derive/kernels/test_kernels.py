import mpmath
import numpy as np
import pytest
import sympy

from derive.formulas.models import LOGISTIC, SOFTMAX
from derive.kernels import ArrayFunction

SCORES = [side * size for size in (0, 1e-300, 1e-9, 0.3, 2, 17, 36.5, 40, 300, 700) for side in (1, -1)]
HUGE = [side * size for size in (710, 800, 1e5, 1e155, 1e300) for side in (1, -1)]


def assert_within_ulps(found, exact):
    assert abs(found - float(exact)) <= 4 * np.spacing(abs(float(exact)))


@pytest.mark.parametrize("outcome", [0, 1])
@pytest.mark.parametrize("score", SCORES)
def test_the_logistic_kernels_are_right_to_a_few_ulps(score, outcome):
    kernels = LOGISTIC.kernels
    with mpmath.workdps(700):
        z = mpmath.mpf(score)
        p = 1 / (1 + mpmath.exp(-z))
        exact = (-mpmath.log(p if outcome else 1 - p), p - outcome, p * (1 - p))
    for function, value in zip((kernels.loss, kernels.gradient, kernels.hessian), exact, strict=True):
        assert_within_ulps(function(score, outcome), value)


@pytest.mark.parametrize("scores", [(0, 0, 0), (40, 0, -3), (-40, 0, 0.5), (300, 299, -300), (2, -1, 0.25)])
@pytest.mark.parametrize("outcome", [1, 2, 3])
def test_the_softmax_kernels_are_right_to_a_few_ulps(scores, outcome):
    kernels = SOFTMAX.kernels
    with mpmath.workdps(700):
        p = [mpmath.exp(each) / sum(map(mpmath.exp, scores)) for each in scores]
        assert_within_ulps(kernels.loss(scores, outcome), -mpmath.log(p[outcome - 1]))
        for row in range(3):
            assert_within_ulps(kernels.gradient(scores, outcome)[row], p[row] - (row + 1 == outcome))
            for column in range(3):
                exact = p[row] * ((row == column) - p[column])
                assert_within_ulps(kernels.hessian(scores, outcome)[row, column], exact)


def test_the_loss_at_a_margin_of_40_is_not_0():
    assert LOGISTIC.kernels.loss(40, 1) == pytest.approx(4.248354255291589e-18, rel=1e-15, abs=0)


def test_the_kernels_are_finite_and_silent_at_huge_scores():
    pairs = np.array([[first, second, 0] for first in HUGE for second in HUGE])
    with np.errstate(all="raise"):
        for model, scores, outcomes in ((LOGISTIC, HUGE, (0, 1)), (SOFTMAX, pairs, (1, 2, 3))):
            for function in (model.kernels.loss, model.kernels.gradient, model.kernels.hessian):
                assert all(np.isfinite(function(scores, outcome)).all() for outcome in outcomes)


def test_lambdify_s_traps_are_avoided():
    e, pi = sympy.symbols("e pi")
    assert ArrayFunction(e * sympy.E + pi * sympy.pi, (e, pi))(2, 3) == pytest.approx(2 * np.e + 3 * np.pi)
    assert ArrayFunction(sympy.S.One, (e,))(np.zeros(4)).shape == (4,)
