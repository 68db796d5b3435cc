import numpy as np
import pytest
import sympy

from derive.testing import assert_gradient, assert_holds, assert_matches, assert_steps

SIGMOID = r"\sigma(z) := \frac{1}{1+e^{-z}}"


def expit(z):
    return 1 / (1 + np.exp(-z))


def test_a_failure_shows_the_claim_the_counterexample_and_the_hint():
    assert assert_holds(r"\sigma(-z) = 1 - \sigma(z)", SIGMOID).status == "proved"
    with pytest.raises(
        AssertionError, match=r"(?s)refuted.*at z = .*slip: sign.*1 - \\sigma\(z\).*claim: .*given: "
    ):
        assert_holds(r"\sigma(-z) = 1 + \sigma(z)", [SIGMOID])


def test_unchecked_fails_with_its_reason():
    with pytest.raises(AssertionError, match="unchecked: the function sigma has no definition"):
        assert_holds(r"\sigma(-z) = 1 - \sigma(z)")


def test_steps_point_at_the_first_wrong_one():
    assert assert_steps(["(a+b)^2", "(a+b)(a+b)", "= a^2 + 2ab + b^2", r"&\geq 0"])
    with pytest.raises(AssertionError, match=r"line 3 of 4 is refuted"):
        assert_steps(["(a+b)^2", "(a+b)(a+b)", "a^2 + ab + b^2", "a^2 + 3ab + b^2"])
    x = sympy.Symbol("x")
    with pytest.raises(AssertionError, match="line 2 of 2"):
        assert_steps([(x + 1) ** 2, x**2 + 1])
    with pytest.raises(AssertionError, match="there is no step"):
        assert_steps(["x + 1"])


def test_gradient():
    assert assert_gradient(lambda x: x @ x, lambda x: 2 * x, [1.0, 2.0])
    with pytest.raises(AssertionError, match="factor"):
        assert_gradient(lambda x: x @ x, lambda x: x, [1.0, 2.0])


@pytest.mark.parametrize(
    ("written", "name", "given"),
    [
        (r"-\sum_i (y_i - p_i) \boldsymbol{\phi}_i", "logistic.gradient", []),
        (
            r"\nabla J = \sum_i (\sigma(z_i) - y_i) \mathbf{x}_i",
            "logistic.gradient",
            [r"\mathbf{x}_i := \boldsymbol{\phi}_i"],
        ),
        (r"\frac{1}{n} \sum_{i=1}^n x_i", "bernoulli.mle", []),
        (r"\frac{P(E|H) P(H)}{P(E)}", "bayes.rule", []),
        (r"2z > 0", "logistic.decision", []),
    ],
)
def test_a_formula_matches(written, name, given):
    assert assert_matches(written, name, given)


def test_a_wrong_formula_does_not():
    with pytest.raises(AssertionError, match=r"(?s)slip: sign.*course: "):
        assert_matches(r"\sum_i (y_i - p_i) \boldsymbol{\phi}_i", "logistic.gradient")


def softmax_gradient(X, y, W):
    chances = np.exp(X @ W.T)
    chances /= chances.sum(axis=1, keepdims=True)
    return (chances - np.eye(len(W))[y]).T @ X


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (lambda X, y, beta: X.T @ (expit(X @ beta) - y), "logistic.gradient"),
        (lambda X, y, w: np.sum(np.logaddexp(0, z := w[0] + X @ w[1:]) - y * z), "logistic.loss"),
        (lambda phi, p: phi.T * (p * (1 - p)) @ phi, "logistic.hessian"),
        (softmax_gradient, "softmax.gradient"),
        (lambda x: x.mean(), "bernoulli.mle"),
        (lambda a, b, S, n: (a + S) / (a + b + n), "beta.predictive"),
        (lambda v, eta, lam: np.sign(v) * max(abs(v) - eta * lam, 0), "lasso.soft_threshold"),
    ],
)
def test_a_function_matches(function, name):
    assert assert_matches(function, name).status == "tested"


@pytest.mark.parametrize(
    ("function", "name", "message"),
    [
        (lambda X, y, beta: X.T @ (y - expit(X @ beta)), "logistic.gradient", "slip: sign"),
        (lambda X, y, beta: X.T @ (expit(X @ beta) - y) / len(y), "logistic.gradient", "slip: factor"),
        (lambda X, y, W: softmax_gradient(X, y, W).T, "softmax.gradient", "slip: shape"),
        (lambda data: data.mean(), "bernoulli.mle", "unchecked: the parameter data is not one of"),
    ],
)
def test_a_wrong_function_does_not(function, name, message):
    with pytest.raises(AssertionError, match=message):
        assert_matches(function, name)


KERNEL = r"p(\theta \mid x) \propto \theta^k (1-\theta)^{n-k} \theta^{a-1} (1-\theta)^{b-1}"


@pytest.mark.parametrize(
    "lines",
    [
        ["2x+1=5", r"\iff 2x=4", r"\iff x=2"],
        ["2x+1=5", "2x=4", r"x = \frac{4}{2}", "= 2"],
        ["x^2 = 4", r"\Leftrightarrow x = 2 \text{ or } x = -2", r"\iff x = \pm 2"],
        ["x^2 - 2x - 1 = 0", "(x-1)^2 = 2", r"x = 1 \pm \sqrt{2}"],
        ["x^2 - 5x + 6 = 0", "x_1 = 2, x_2 = 3"],
        ["x = 2", r"\implies x^2 = 4"],
        ["3 - 2x < 7", "-2x < 4", "x > -2"],
        [
            KERNEL,
            r"= \theta^{k+a-1} (1-\theta)^{n-k} (1-\theta)^{b-1}",
            r"\propto n \theta^{k+a-1} (1-\theta)^{n-k+b-1}",
        ],
        [r"f(t) \propto e^{-(t-m)^2}", r"\propto e^{-t^2 + 2tm}"],
    ],
)
def test_steps_solve_and_follow_proportions(lines):
    assert assert_steps(lines, r"0 < \theta < 1", budget=120)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["2x+1=5", r"\iff 2x=6", r"\iff x=3"], "line 2 of 3 is refuted"),
        (["x^2 = 4", r"\Rightarrow x = 2"], "line 2 of 2 is refuted: it loses a solution"),
        (["x^2 = 3x", "x = 3"], "line 2 of 2 is refuted: it loses a solution"),
        (["x^3 - 6x^2 + 11x = 6", r"\iff x = 1 \text{ or } x = 2"], "line 2 of 2 is refuted: it loses"),
        (["x^2 = 400", r"\iff x = 20"], "line 2 of 2 is refuted: it loses"),
        ([r"\sqrt{x} = x - 2", r"\iff x = (x-2)^2"], "line 2 of 2 is refuted: it has a solution"),
        (["3 - 2x < 7", "-2x < 4", "x < -2"], "line 3 of 3 is refuted"),
        (
            ["(a+b)^2 = a^2 + b^2", "(a+b)^2 - b^2 = a^2"],
            r"line 1 of 2 is refuted.*begin the next line with \\iff",
        ),
        (["y = (x+1)^2", "y = x^2 + 2x + 1"], "line 1 of 2 is refuted"),
        (["(a+b)^2 = (a+b)(a+b)", "= a^2 + b^2", r"\implies 2ab = 0"], "line 2 of 3 is refuted"),
        ([KERNEL, r"\propto \theta^{k+a-1} (1-\theta)^{n+b-1}"], "line 2 of 2 is refuted"),
        (
            [r"f(t) \propto e^{-(t-m)^2}", r"\propto e^{-t^2 + 2tm}", r"\propto e^{2tm}"],
            "line 3 of 3 is refuted",
        ),
        ([r"f(t) \propto 2 t^2", r"= t^2"], "line 2 of 2 is refuted"),
    ],
)
def test_steps_name_the_first_wrong_line(lines, message):
    with pytest.raises(AssertionError, match=message):
        assert_steps(lines, r"0 < \theta < 1", budget=120)


def test_the_normal_equations_are_not_refuted_at_a_singular_matrix():
    lines = [r"X^\top X w = X^\top y", r"\iff w = (X^\top X)^{-1} X^\top y"]
    shapes = [r"X \in \mathbb{R}^{n \times d}", r"w \in \mathbb{R}^d", r"y \in \mathbb{R}^n"]
    assert assert_steps(lines, shapes, budget=120)
