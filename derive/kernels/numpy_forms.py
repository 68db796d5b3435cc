"""How floating point evaluates each primitive without overflow or cancellation."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def _special(name: str) -> Callable[..., Array]:
    def call(*values: Array) -> Array:
        import scipy.special  # late, since the logistic and softmax models never need it

        return getattr(scipy.special, name)(*values)

    return call


def sigmoid(z: Array) -> Array:
    return 1.0 / (1.0 + np.exp(-z))


def softplus(z: Array) -> Array:
    tail = np.exp(-np.abs(z))
    # Single precision only serves estimates, and on most processors its log is five times quicker than its log1p.
    return np.maximum(z, 0.0) + (np.log(1 + tail) if tail.dtype == np.float32 else np.log1p(tail))


def log_one_minus_exp(z: Array) -> Array:
    return np.where(z > -np.log(2), np.log(-np.expm1(z)), np.log1p(-np.exp(z)))


def normal_hazard(z: Array) -> Array:
    return np.sqrt(2 / np.pi) / _special("erfcx")(z / np.sqrt(2))


def normal_excess(z: Array) -> Array:
    """Beyond 4 the subtraction would cancel, and Laplace's continued fraction converges quickly."""
    far = np.maximum(z, 4.0)
    fraction = 0 * far
    for level in range(48, 0, -1):
        fraction = level / (far + fraction)
    return np.where(z > 4, fraction, normal_hazard(z) - z)


class Shares:
    """Log-sum-exp and its relatives along the first axis, which share their exponentials."""

    def __init__(self, values: Array) -> None:
        self.top = values.max(axis=0)
        self.shifted = values - self.top
        # The rounding error of that subtraction (Knuth's two-sum) would be magnified by exp.
        taken = self.shifted - values
        error = (values - (self.shifted - taken)) - (self.top + taken)
        self.weights = np.exp(self.shifted) * (1 + np.fmin(np.fmax(error, -1), 1))
        # Summing the others apart from the largest keeps a total of 1 + 1e-20 from becoming 1.
        self.leads = self.shifted == 0
        self.others = (self.weights - self.leads).sum(axis=0) + (self.leads.sum(axis=0) - 1)

    @cached_property
    def log_total(self) -> Array:
        return self.top + np.log1p(self.others)

    def logarithm(self, position: Array) -> Array:
        return entry(self.shifted, position) - np.log1p(self.others)

    @cached_property
    def share(self) -> Array:
        return self.weights / (1 + self.others)

    @cached_property
    def complement(self) -> Array:
        return np.where(self.leads, self.others / (1 + self.others), 1 - self.share)

    def gap(self, position: Array, other: Array) -> Array:
        """δ − softmax[position], where δ says whether the two positions are the same."""
        same = np.asarray(position) == np.asarray(other)
        return np.where(same, entry(self.complement, position), -entry(self.share, position))


class RoughShares(Shares):
    """Single precision only serves estimates, which need no care for the last digits of a tail."""

    def __init__(self, values: Array) -> None:
        self.top = values.max(axis=0)
        self.shifted = values - self.top
        self.weights = np.exp(self.shifted)
        self.others = self.weights.sum(axis=0) - 1

    def gap(self, position: Array, other: Array) -> Array:
        same = np.asarray(position, dtype=np.float32) == np.asarray(other, dtype=np.float32)
        return same - entry(self.share, position)


def _shares(values: Array, index: Array) -> Shares:
    kind = RoughShares if getattr(values, "dtype", None) == np.float32 else Shares
    return kind(
        values if np.shape(values)[:-1] == index.shape[:-1] else np.broadcast_arrays(values, index)[0]
    )


class Axis(np.ndarray):
    """The positions 1…K of a class index, laid along an axis of its own. The last axis is the rows'."""


def axis(count: int, depth: int) -> Array:
    return np.arange(1, count + 1).reshape(count, *[1] * (depth + 1)).view(Axis)


def entry(vector: Array, position: Array) -> Array:
    """`vector[position]` in each row; a whole axis is only a reshaped view."""
    if isinstance(position, Axis):
        return vector.reshape(*position.shape[:-1], vector.shape[-1])
    return vector[np.asarray(position, dtype=np.intp) - 1, np.arange(vector.shape[-1])]


def total(terms: Array, index: Array) -> Array:
    return np.broadcast_arrays(terms, index)[0].sum(axis=-index.ndim, keepdims=True)


FORMS: dict[str, Callable[..., Any]] = {
    "sigmoid": sigmoid,
    "softplus": softplus,
    "log_one_minus_exp": log_one_minus_exp,
    "normal_cdf": _special("ndtr"),
    "log_normal_cdf": _special("log_ndtr"),
    "normal_hazard": normal_hazard,
    "normal_excess": normal_excess,
    "log_sum_exp": lambda shares: shares.log_total,
    "log_softmax": lambda shares, position: shares.logarithm(position),
    "softmax": lambda shares, position: entry(shares.share, position),
    "softmax_gap": lambda shares, position, other: shares.gap(position, other),
    "KroneckerDelta": lambda first, second: np.equal(first, second).astype(float),
    "loggamma": _special("gammaln"),
    **{name: _special(name) for name in ("gamma", "polygamma", "erf", "erfc", "beta")},
    "factorial": lambda count: _special("gamma")(count + 1),
    "binomial": _special("binom"),
    # What index notation becomes.
    "Vector": _shares,
    "axis": axis,
    "entry": entry,
    "position": np.asarray,
    "total": total,
}
