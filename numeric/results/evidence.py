"""What the objective leaves out of likelihood times prior, and the evidence needs."""

from __future__ import annotations

import math

import numpy as np

from numeric.bayes.posterior import Posterior
from numeric.objective.layout import Layout
from numeric.objective.penalty import Penalty
from numeric.results.state import Record
from numeric.support import course


def log_factor(fit: Record, layout: Layout) -> float:
    """ln of the factor that makes exp(−objective) the joint density of the outcomes and the free coefficients."""
    state, penalty, width = fit.state, fit.state.penalty, layout.free.shape[1]
    if penalty.is_jeffreys:
        raise ValueError("the evidence needs the integral of Jeffreys' prior, which is not known")
    if len(penalty.unpenalised(width, state.has_intercept)):
        raise ValueError(
            "the evidence needs a prior on every coefficient: fit with prior_sd and penalize_intercept=True"
        )
    normals = list(
        zip(penalty.means_of(width), penalty.deviations_of(width, state.has_intercept), strict=True)
    )
    constants = {each: _log_constant(penalty, *each) for each in set(normals)}
    by_column = np.array([constants[each] for each in normals])
    if state.spreads is not None:
        by_column[int(state.has_intercept) :] += np.log(state.spreads)
    held_at_zero = (state.reference is not None) * width * _own_loss(penalty, 0.0)
    return state.log_orders + held_at_zero + float(by_column[layout.entries()[1]].sum())


def _log_constant(penalty: Penalty, mean: float, deviation: float) -> float:
    """ln of the factor that makes one coefficient's prior a density."""
    peak = float(course.gaussian_log_density(0, deviation)) if math.isfinite(deviation) else 0.0
    if penalty.is_gaussian:
        return peak

    def log_prior(value: float) -> float:
        normal = (
            course.gaussian_log_density(value - mean, deviation) - peak if math.isfinite(deviation) else 0
        )
        return float(normal) - _own_loss(penalty, value)

    return -Posterior(log_prior)._whole.log_value


def _own_loss(penalty: Penalty, value: float) -> float:
    return float(kernels.loss(value, **penalty.constants)) if (kernels := penalty.own_kernels) else 0.0
