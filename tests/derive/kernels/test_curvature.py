"""The rate at which a loss's curvature can change: derived, proved, and borne out by numbers."""

import numpy as np
import pytest
import sympy
from scipy.linalg import eigh
from sympy import Naturals0, Sum, exp

import derive
from derive.formulas.models import LOGISTIC, SOFTMAX
from derive.verify import verify

y, z = sympy.symbols("y z")
T, scores, (k, K) = (
    sympy.Symbol("T", positive=True),
    sympy.IndexedBase("z"),
    sympy.symbols("k K", integer=True),
)


def coin(chance):
    return derive.Model(chance**y * (1 - chance) ** (1 - y), support={0, 1})


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (LOGISTIC, 1),
        (SOFTMAX, 1),
        (coin(1 / (1 + exp(-2 * z))), 2),
        (coin(derive.sigmoid(z / T)), 1 / T),
        (derive.Model(exp(y * z - exp(z)), support=Naturals0), 1),
        (derive.Model(exp(y * z) / (T + exp(z)) ** (y + T), support=Naturals0), 1),
        (derive.Model(exp(y * z - exp(z) - exp(-2 * z)), support=Naturals0), 2),
        (derive.Model(exp(scores[y] / T) / Sum(exp(scores[k] / T), (k, 1, K))), 1 / T),
    ],
)
def test_it_is_derived_and_its_claims_are_proved(model, expected):
    rate = model.kernels.curvature_rate
    assert rate.value == expected
    assert {verify(claim, model.kernels.givens).status for claim in rate.claims} == {"proved"}


@pytest.mark.parametrize(
    "model",
    [
        coin(derive.normal_cdf(z)),
        coin(1 - exp(-exp(z))),
        derive.Model(1 / (1 + (y - z) ** 2)),
        derive.Model(exp(-((y - z) ** 4))),
        derive.Model(exp(-abs(y - z) - exp(z))),
        derive.Model(exp(y * z - exp(z) + z**2), support=Naturals0),
        derive.Model(exp(scores[y] ** 3) / Sum(exp(scores[k] ** 3), (k, 1, K))),
        derive.Model(exp(-scores[2] - (y - scores[1]) ** 2 * exp(-2 * scores[2]))),
    ],
)
def test_a_loss_whose_curvature_vanishes_or_jumps_has_none(model):
    assert model.kernels.curvature_rate is None


def test_no_curvature_of_the_softmax_changes_faster_and_some_as_fast():
    generator, shares = np.random.default_rng(0), []
    for _ in range(300):
        start, move = 3 * generator.normal(size=4), generator.normal(size=4)
        before, after = (SOFTMAX.kernels.hessian(each, 1)[1:, 1:] for each in (start, start + move))
        shares.append(np.abs(np.log(eigh(after, before, eigvals_only=True))).max() / np.ptp(move))
    assert 0.95 < max(shares) <= 1 + 1e-9
