"""Right gradients are never refuted, and wrong ones never pass. Run this file to print the full sweep."""

import math
import sys
from collections import Counter

import numpy as np
import pytest

from derive import check_gradient

POINT = np.array([0.3, -1.2, 0.8, 2.1])


def wavy(x):
    return np.sum(np.sin(x) + x**3 / 7)


def wavy_gradient(x):
    return np.cos(x) + 3 * x**2 / 7


def spoiled(gradient, index, factor=1.01):
    def wrong(x):
        value = np.array(gradient(x), dtype=float)
        value.flat[index] *= factor
        return value

    return wrong


# Each family gives a loss, its gradient and a point, and computes in the precision of its argument.


def logistic(random, size):
    rows = random.normal(size=(random.integers(5, 60), size)).astype(np.float32)
    labels = random.integers(0, 2, len(rows)).astype(np.float32)
    return (
        lambda x: np.sum(np.log(1 + np.exp(rows @ x)) - labels * (rows @ x)),
        lambda x: rows.T @ (1 / (1 + np.exp(-rows @ x)) - labels),
        random.normal(size=size) * random.choice([0, 1e-9, 1, 1, 3]),
    )


def squares(random, size):
    rows = random.normal(size=(size + 4, size)).astype(np.float32)
    targets = random.normal(size=size + 4).astype(np.float32)
    return (
        lambda x: np.sum((rows @ x - targets) ** 2),
        lambda x: 2 * rows.T @ (rows @ x - targets),
        random.normal(size=size),
    )


def waves(random, size, fastest=1):
    rates = (10 ** random.uniform(0, fastest, size)).astype(np.float32)
    return lambda x: np.sum(np.sin(rates * x)), lambda x: rates * np.cos(rates * x), random.normal(size=size)


def log_sum_exp(random, size):
    return (
        lambda x: np.log(np.sum(np.exp(x))) - x[0] / 2,
        lambda x: np.exp(x) / np.sum(np.exp(x)) - (np.arange(size) == 0) / 2,
        random.normal(size=size) * random.choice([1, 1, 8]),
    )


def network(random, size):
    inner, outer = random.normal(size=(6, size)).astype(np.float32), random.normal(size=6).astype(np.float32)
    return (
        lambda x: outer @ np.tanh(inner @ x),
        lambda x: inner.T @ (outer / np.cosh(inner @ x) ** 2),
        random.normal(size=size),
    )


def hinge(random, size):
    rows = random.normal(size=(20, size)).astype(np.float32)
    return (
        lambda x: np.sum(np.maximum(0, 1 - rows @ x)) + np.sum(np.abs(x)),
        lambda x: np.sign(x) - rows[rows @ x < 1].sum(axis=0),
        random.normal(size=size),
    )


def smooth(random, size):
    families = (logistic, squares, waves, log_sum_exp, network, hinge)
    return families[random.integers(len(families))](random, size)


def scaled(random, size):
    loss, gradient, at = smooth(random, size)
    factor = 10.0 ** random.choice([-12, 12, random.uniform(-30, 30)])
    return lambda x: factor * loss(x), lambda x: factor * gradient(x), at


def offset(random, size):
    loss, gradient, at = smooth(random, size)
    restore = random.choice([0, 0, 1e7])
    return lambda x: (loss(x) + 1e7) - restore, gradient, at


def oscillating(random, size):
    rate = random.choice([10 ** random.uniform(2, 9), 2 * np.pi * 2.0 ** random.integers(5, 25), 2e6 * np.pi])
    loss, gradient, at = smooth(random, size)
    height = random.choice([1, 1 / rate]) if rate < 1e8 else 1
    return (
        lambda x: loss(x) + height * np.sum(np.sin(rate * x)),
        lambda x: gradient(x) + height * rate * np.cos(rate * x),
        at,
    )


def single(random, size):
    loss, gradient, at = smooth(random, size)
    return lambda x: loss(x.astype(np.float32)), lambda x: gradient(x.astype(np.float32)), at


def mixed_precision(random, size):
    loss, gradient, at = smooth(random, size)
    if random.random() < 0.3:
        return loss, lambda x: gradient(x.astype(np.float32)), at
    return (
        lambda x: float(loss(x.astype(np.float32))) + np.sum(np.sqrt(1 + x**2)),
        lambda x: gradient(x) + x / np.sqrt(1 + x**2),
        at,
    )


def mixed_scales(random, size):
    loss, gradient, at = smooth(random, size)
    units = 10 ** random.uniform(-9, 9, size)
    return lambda x: loss(x / units), lambda x: gradient(x / units) / units, at * units


def near_edge(random, size):
    counts, log = random.uniform(1, 9, size), random.choice([np.log, np.vectorize(math.log)])
    at = 10 ** random.uniform(random.choice([-12, -100]), -1, size)
    return (
        lambda x: -np.sum(counts * log(x) + log(1 - x)),
        lambda x: 1 / (1 - x) - counts / x,
        np.where((at > 1e-11) & (random.random(size) < 0.3), 1 - at, at),
    )


def stationary(random, size):
    loss, gradient, at = (logistic, squares, waves, network)[random.integers(4)](random, size)
    tilt = gradient(at)
    return lambda x: loss(x) - tilt @ x, lambda x: gradient(x) - tilt, at


def drowned(random, size):
    loss, gradient, at = random.choice([smooth, oscillating, single])(random, size)
    level = 10 ** random.uniform(3, 18)
    return lambda x: loss(x) + type(loss(x))(level), gradient, at


KINDS = [smooth, scaled, offset, oscillating, single, mixed_precision, mixed_scales, near_edge, stationary]


def trial(kind, seed):
    """The verdicts on a right gradient, and on one that is 1 % off in a component that is not negligible."""
    random = np.random.default_rng([seed, *kind.__name__.encode()])
    loss, gradient, at = kind(random, int(random.integers(1, 6)))
    sizes = np.abs(gradient(at + 0.01 * (kind is stationary)))
    index = random.choice(np.flatnonzero(sizes >= 1e-3 * math.hypot(*sizes)))
    wrong = spoiled(gradient, index, random.choice([0.99, 1.01]))
    return check_gradient(loss, gradient, at), check_gradient(loss, wrong, at) if sizes.any() else None, index


def sweep(kind, seeds):
    counts = Counter()
    for seed in seeds:
        right, wrong, index = trial(kind, seed)
        counts["right", right.status] += 1
        if wrong is not None:
            counts["wrong", wrong.status] += 1
            if wrong.status == "refuted":
                counts["slip", wrong.slip] += 1
                counts["misplaced"] += wrong.counterexample["component"] != f"[{index}]"
    return counts


@pytest.mark.parametrize("kind", [*KINDS, drowned], ids=lambda kind: kind.__name__)
def test_sweep(kind):
    counts = sweep(kind, range(20))
    assert counts["right", "refuted"] == counts["wrong", "tested"] == counts["misplaced"] == 0
    assert counts["slip", "factor"] + counts["slip", None] == counts["wrong", "refuted"]
    if kind is not drowned:
        # In single precision, rounding often hides 1 %, and the honest verdict is unchecked.
        assert min(counts["right", "tested"], counts["wrong", "refuted"]) >= (14 if kind is single else 17)


@pytest.mark.parametrize(
    ("wrong", "slip", "component"),
    [
        (spoiled(wavy_gradient, 2, -1), "sign", "[2]"),
        (spoiled(wavy_gradient, 1, 2), "factor", "[1]"),
        (lambda x: wavy_gradient(x) - 0.1 * x, "term", "[3]"),
        (lambda x: wavy_gradient(x)[[1, 0, 2, 3]], "swap", "[0]"),
    ],
)
def test_names_the_component_and_the_slip(wrong, slip, component):
    verdict = check_gradient(wavy, wrong, POINT)
    assert (verdict.status, verdict.slip, verdict.counterexample["component"]) == ("refuted", slip, component)


def test_takes_any_shape_and_leaves_the_array_alone():
    def careless(x):
        value = wavy(x)
        x *= 0
        return value

    at = POINT.reshape(2, 2).copy()
    assert check_gradient(careless, wavy_gradient, at)
    assert np.array_equal(at.ravel(), POINT)
    assert check_gradient(wavy, lambda x: wavy_gradient(x).T, at).slip == "index"
    assert check_gradient(wavy, lambda x: wavy_gradient(x).ravel(), at).slip == "shape"
    assert check_gradient(math.sin, math.cos, 0.3)


def test_a_kink_is_unchecked():
    verdict = check_gradient(lambda x: np.abs(x).sum(), np.sign, [0.0, 1.0])
    assert verdict.status == "unchecked"
    assert "kink" in verdict.reason


if __name__ == "__main__":
    for each in [*KINDS, drowned]:
        print(each.__name__, dict(sorted(sweep(each, range(*map(int, sys.argv[1:]))).items(), key=str)))
