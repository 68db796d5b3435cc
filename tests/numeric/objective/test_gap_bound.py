"""The bound that stops a large fit is never below the true gap, and is nearly reached."""

import numpy as np
import pytest
import sympy

import derive
import numeric
from derive.formulas.models import LOGISTIC, SOFTMAX
from numeric.objective.penalty import Penalty
from numeric.objective.problem import pose
from tests.numeric.reference import POISSON, PROBIT, y, z

STEEP = derive.Model(sympy.exp(3 * y * z - sympy.exp(3 * z)), support=sympy.Naturals0)


def shares_of_the_bound(model, outcomes, width):
    """True gaps over their bounds, near the optimum, each with the Hessian of another point."""
    generator = np.random.default_rng(0)
    X, labels = generator.normal(size=(40, width)), np.arange(40) % outcomes
    objective = pose(model, X, labels, None, True).objective(Penalty())
    fit = numeric.fit_model(model, X, labels)
    best = objective.point_of(np.column_stack([np.atleast_1d(fit.intercept), np.atleast_2d(fit.coef)]))
    shares = []
    for _ in range(300):
        away, further = 10 ** generator.uniform(-3, 0, size=(2, 1)) * generator.normal(size=(2, len(best)))
        here, there = objective.at(best + away), objective.at(best + away + further, with_hessian=True)
        step = np.linalg.solve(there.hessian, here.gradient)
        bound = objective.gap_bound(here.gradient @ step / 2, *objective.reach(further, step))
        shares.append((here.value - fit.loss) / bound)
    return np.array(shares)


@pytest.mark.parametrize("width", [0, 3])
@pytest.mark.parametrize(("model", "outcomes"), [(LOGISTIC, 2), (SOFTMAX, 3), (POISSON, 4), (STEEP, 4)])
def test_it_holds_and_is_tight(model, outcomes, width):
    assert 0.95 < shares_of_the_bound(model, outcomes, width).max() <= 1


def test_a_model_without_a_rate_gets_no_bound():
    assert not shares_of_the_bound(PROBIT, 2, 3).any()
