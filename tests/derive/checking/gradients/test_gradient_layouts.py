"""Gradients in several parts, with further arguments, and Jacobians."""

import numpy as np
import pytest

from derive import check_gradient

RANDOM = np.random.default_rng(0)
X, Y, W, B = RANDOM.normal(size=(5, 2)), RANDOM.normal(size=(5, 3)), RANDOM.normal(size=(2, 3)), 0.5


def loss(W, b, X, y):
    return np.sum((X @ W + b - y) ** 2) / 2


def gradient(W, b, X, y):
    return X.T @ (X @ W + b - y), np.sum(X @ W + b - y)


def by_keys(parts, X, y):
    return dict(zip("bW", gradient(parts["W"], parts["b"], X, y)[::-1], strict=True))


@pytest.mark.parametrize(
    ("function", "slopes", "at"),
    [
        (loss, gradient, {"b": B, "W": W}),
        (loss, gradient, (W, B)),
        (lambda parts, X, y: loss(**parts, X=X, y=y), by_keys, {"W": W, "b": B}),
        (lambda parts, X, y: loss(*parts, X, y), lambda parts, X, y: list(gradient(*parts, X, y)), [W, B]),
    ],
)
def test_parts_are_handed_over_as_the_function_takes_them(function, slopes, at):
    assert check_gradient(function, slopes, at, args=(X, Y)).status == "tested"


def test_a_wrong_part_is_named():
    def wrong(W, b, X, y):
        of_weights, of_bias = gradient(W, b, X, y)
        return of_weights * [[1, -1, 1], [1, 1, 1]], of_bias

    verdict = check_gradient(loss, wrong, (W, B), args=(X, Y))
    assert (verdict.slip, verdict.hint) == ("sign", "flip the sign of component W[0, 1]")
    verdict = check_gradient(
        loss, lambda W, b, X, y: (gradient(W, b, X, y)[0], 0.0), {"W": W, "b": B}, (X, Y)
    )
    assert "in component b " in verdict.reason
    verdict = check_gradient(loss, lambda W, b, X, y: {"W": W}, {"W": W, "b": B}, (X, Y))
    assert verdict.slip == "shape"


def test_no_array_of_the_caller_is_changed():
    def careless(parts, data):
        data *= 2
        parts["w"] *= data
        return parts["w"].sum()

    at, data = {"w": np.ones(2)}, np.array([1.0, 2.0])
    assert check_gradient(careless, lambda parts, data: {"w": 2 * data}, at, data).status == "tested"
    assert at["w"].tolist() == [1, 1]
    assert data.tolist() == [1, 2]


def test_jacobians_and_hessians():
    at = np.array([0.3, -0.7])
    assert (
        check_gradient(lambda w: np.sin(X @ w), lambda w: np.cos(X @ w)[:, None] * X, at).status == "tested"
    )
    assert check_gradient(lambda w: X @ w, lambda w: X.T, at).hint == "it may be transposed"
    assert check_gradient(lambda w: X[:2] @ w, lambda w: X[:2].T, at).hint == "transpose the Jacobian"
    verdict = check_gradient(lambda w: X.T @ X @ w + 0.1 * w, lambda w: X.T @ X, at)
    assert verdict.hint == "add 0.1 to components [0, 0], [1, 1]"
    assert check_gradient(lambda w: w**2, lambda w: 2 * w, at).status == "unchecked"


def test_a_hessian_in_blocks():
    def slopes(u, v):
        return 2 * u * v, u @ u

    def hessian(u, v):
        return (2 * v * np.eye(2), 2 * u), (2 * u, 0.0)

    assert check_gradient(slopes, hessian, (np.array([1.0, 2.0]), 3.0)).status == "tested"
