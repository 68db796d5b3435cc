"""Marking answers as a teacher would: right ones in several forms, wrong ones, and the question given back."""

import numpy as np
import pytest
import sympy

import derive
from derive import notation
from derive.testing import assert_matches

BETA = r"\theta \mid x \sim \mathrm{Beta}(a + k, b + n - k)"
COUNTS = ["a > 0", "b > 0", r"n \in \mathbb{N}", r"k \in \mathbb{N}", r"k \le n"]
RIDGE = r"\nabla J = 2 X^\top (X \mathbf{w} - \mathbf{y}) + 2 \lambda \mathbf{w}"
SHAPES = [r"X \in \mathbb{R}^{n \times d}", r"\lambda > 0"]
MEAN = r"\hat\mu = \frac{1}{n} \sum_{i=1}^n x_i"


def expit(z):
    return 1 / (1 + np.exp(-z))


def entropy(p, y, guard=0.0):
    return -np.sum(y * np.log(p + guard) + (1 - y) * np.log(1 - p + guard))


def outcome(written, reference, **options):
    try:
        assert_matches(written, reference, budget=120, **options)
    except AssertionError as error:
        said = str(error)
        return "restates" if "only restates" in said else "unknown" if "names=" in said else said
    return "passes"


RIGHT = [
    (r"X^\top(\mathbf p - \mathbf y)", "logistic.gradient", {}),
    (r"\Phi^\top(\sigma(\Phi\boldsymbol\beta) - \mathbf y)", "logistic.gradient", {}),
    (r"X^T(\sigma(X\beta) - y)", "logistic.gradient", {}),
    (r"\mathbf{X}^\top(p - y)", "logistic.gradient", {}),
    (r"\sum_i (p_i - y_i) \mathbf{x}_i", "logistic.gradient", {}),
    (r"\sum_i (p_i - y_i) \phi_{ij}", "logistic.gradient", {}),
    (r"\sum_m (\sigma(w^\top x_m) - t_m) x_m", "logistic.gradient", {"names": {"w": "beta", "t": "y"}}),
    (r"X^\top \mathrm{diag}(\mathbf p \odot (1 - \mathbf p)) X", "logistic.hessian", {}),
    (r"X^\top D X", "logistic.hessian", {"given": r"D := \mathrm{diag}(\mathbf p \odot (1 - \mathbf p))"}),
    (r"\beta - \eta X^\top(p - y)", "logistic.descent_step", {}),
    (r"-\sum_i y_i \ln p_i + (1 - y_i) \ln(1 - p_i)", "logistic.loss", {}),
    (r"(P - Y)^\top X", "softmax.gradient", {}),
    (r"(P - Y)^\top X + W / \lambda^2", "map.gradient", {}),
    (r"-\sum_i \sum_k Y_{ik} \ln P_{ik}", "softmax.loss", {}),
    (r"\mathrm{Beta}(a+S, b+n-S)", "beta.posterior", {}),
    (r"q \mid x \sim \text{Beta}(S + a, n - S + b)", "beta.posterior", {}),
    (r"p(q \mid x) \propto q^{a+S-1} (1-q)^{b+n-S-1}", "beta.posterior", {}),
    (r"\mathrm{Beta}(b+k, a+n-k)", "beta.posterior", {"names": {"a": "b", "b": "a", "k": "S"}}),
    (
        r"\frac{\alpha + N_1}{\alpha + \beta + N}",
        "beta.predictive",
        {"names": {"alpha": "a", r"\beta": "b", "N_1": "S", "N": "n"}},
    ),
    ("k/n", "bernoulli.mle", {"names": {"k": "S"}}),
    (r"\bar x", "bernoulli.mle", {}),
    (r"S/n = \hat q", "bernoulli.mle", {}),
    (
        r"\frac{1}{\hat\theta (1 - \hat\theta)}",
        r"\frac{1}{\hat q} + \frac{1}{1 - \hat q}",
        {"names": {"theta": "q"}},
    ),
    (r"P(A|B) = \frac{P(B|A) P(A)}{P(B)}", "bayes.rule", {"names": {"A": "H", "B": "E"}}),
    (r"\sigma(z)", "logistic.probability", {}),
    (r"\mathrm{Beta}(k + a, b - k + n)", BETA, {"given": COUNTS}),
    (r"\theta^k \theta^a / 2", r"p(\theta) \propto \theta^{a + k}", {"given": r"\theta > 0"}),
    (r"2 (X^\top X + \lambda I) \mathbf{w} - 2 X^\top \mathbf{y}", RIDGE, {"given": SHAPES}),
    ("(a+b)^2", "a^2 + 2ab + b^2", {}),
    (r"\sum_i (P_{ik} - Y_{ik}) \phi_i", "softmax.gradient", {}),
    (r"\delta_{kr} P_k - P_k P_r", "softmax.jacobian", {}),
    ("4 < 2x", "x > 2", {}),
    ("N(1, 4)", r"\mathcal{N}(1, 2^2)", {}),
    (r"\hat q = \frac{1}{n} \sum_i x_i = S/n", "bernoulli.mle", {}),
    (r"x = \pm 2", r"x = 2 \text{ or } x = -2", {}),
    (lambda X, Y, P: (P - Y).T @ X, "softmax.gradient", {}),
    ("0.333", "1/3", {"rtol": 0.01}),
    (lambda X, y, beta: entropy(expit(X @ beta), y, 1e-8), "logistic.loss", {}),
    (lambda X, y, beta: entropy(expit(X @ beta), y, 1e-7), "logistic.loss", {}),
    (lambda p, y: entropy(np.clip(p, 1e-7, 1 - 1e-7).astype(np.float32), y), "logistic.loss", {}),
    (lambda p, y: entropy(p, y, 1e-4), "logistic.loss", {"rtol": 1e-2}),
    (lambda x, t, w: x.T @ (expit(x @ w) - t), "logistic.gradient", {"names": {"x": "X", "t": "y"}}),
    (lambda a, b, c: a * b / c, "bayes.rule", {"names": {"a": "P(E|H)", "b": "P(H)", "c": "P(E)"}}),
    (lambda data: data.mean(), MEAN, {"names": {"data": "x"}}),
    (lambda X, y, w, lam: 2 * X.T @ (X @ w - y) + 2 * lam * w, RIDGE, {"given": SHAPES}),
    (lambda S, n: S / n, r"\frac{S}{n}", {"given": r"S := \sum_{i=1}^n x_i"}),
]


@pytest.mark.parametrize(("written", "reference", "options"), RIGHT)
def test_a_right_answer_passes(written, reference, options, no_search):
    assert outcome(written, reference, **options) == "passes"


@pytest.mark.parametrize(
    ("written", "reference", "options"),
    [
        (r"X^\top(\mathbf y - \mathbf p)", "logistic.gradient", {}),
        (r"X(\mathbf p - \mathbf y)", "logistic.gradient", {}),
        (r"\frac{1}{n} X^\top(p - y)", "logistic.gradient", {}),
        (r"(Y - P)^\top X", "softmax.gradient", {}),
        (r"\mathrm{Beta}(a+S, b+n)", "beta.posterior", {}),
        (r"\mathrm{Beta}(a+k, b+n)", BETA, {"given": COUNTS}),
        ("k/(n+1)", "bernoulli.mle", {"names": {"k": "S"}}),
        (r"\beta_0 = 1/s", "logistic.location_scale", {}),
        (r"\frac{P(E|H) P(E)}{P(H)}", "bayes.rule", {}),
        (r"\hat q = 0.5 = S/n", "bernoulli.mle", {}),
        ("1 = S/n", "bernoulli.mle", {}),
        ("x < 2", "x > 2", {}),
        ("x = 2", r"x = 2 \text{ or } x = -2", {}),
        ("0.32", "1/3", {"rtol": 0.01}),
        (lambda p, y: entropy(p, y) / len(y), "logistic.loss", {}),
        (lambda p, y, beta: entropy(p, y) + 1e-3 * beta @ beta, "logistic.loss", {}),
        (lambda p, y: entropy(p, y, 1e-8), "logistic.loss", {"rtol": 1e-12}),
        (lambda x: x.sum() / (len(x) - 1), MEAN, {}),
        (lambda X, y, w: 2 * X.T @ (X @ w - y), RIDGE, {"given": SHAPES}),
    ],
)
def test_a_wrong_answer_is_refuted(written, reference, options, no_search):
    assert " is refuted: " in outcome(written, reference, **options)


@pytest.mark.parametrize(
    ("written", "reference"),
    [
        ("J + 0", "logistic.loss"),
        (r"L(q) \mathrm{Beta}(q \mid a, b) / p(\mathbf{x})", "beta.posterior"),
        (r"-\ln L", "logistic.loss"),
        (r"\sum_i \ell_i", "logistic.loss"),
        (r"\nabla J", "logistic.gradient"),
        (r"\frac{\partial J}{\partial \beta}", "logistic.gradient"),
        (r"\arg\max_q L(q)", "bernoulli.mle"),
        (r"1 - P(\bar H \mid E)", "bayes.rule"),
        (r"1 \cdot P_E(H)", "bayes.rule"),
        (r"\int_0^1 L(q) \mathrm{Beta}(q \mid a, b) dq", "beta.evidence"),
        ("(b + a)^2", "(a + b)^2 = a^2 + 2ab + b^2"),
        (r"2 \hat\mu - \hat\mu", MEAN),
        ("(x^2)'", r"\frac{d}{dx} x^2 = 2x"),
        (lambda J: J, "logistic.loss"),
    ],
)
def test_the_question_is_no_answer(written, reference):
    assert outcome(written, reference) == "restates"


@pytest.mark.parametrize("name", derive.names())
def test_the_left_side_of_a_formula_restates_it(name):
    line = derive.formula(name).results[0]
    assert outcome(notation.sides(line.claim, line.givens)[0], name) == "restates"


@pytest.mark.parametrize(
    ("written", "reference", "letter"),
    [
        ("k/n", "bernoulli.mle", "k"),
        (r"\frac{P(B|A) P(A)}{P(B)}", "bayes.rule", "B"),
        (r"\sum_i (p_i - t_i) \boldsymbol\phi_i", "logistic.gradient", "t_i"),
        (r"X^\top W X", "logistic.hessian", "W"),
        ("x^2", "y^2", "x"),
    ],
)
def test_an_unknown_letter_is_no_refutation(written, reference, letter, no_search):
    with pytest.raises(AssertionError, match=f"unchecked: the reference has no letter {letter}.*names="):
        assert_matches(written, reference, budget=120)


def test_any_formula_is_a_reference(no_search):
    x = sympy.Symbol("x", positive=True)
    rate, y, z = sympy.Symbol("lambda", positive=True), sympy.Symbol("y"), sympy.Symbol("z")
    estimate = derive.estimate(rate * sympy.exp(-rate * x), rate)
    assert outcome(r"1 / \bar x", estimate) == outcome(lambda x: 1 / x.mean(), estimate) == "passes"
    assert outcome(r"\hat\lambda", estimate) == "restates"
    assert "refuted" in outcome(r"\bar x", estimate)
    poisson = derive.Model(sympy.exp(y * z - sympy.exp(z)) / sympy.factorial(y), support=sympy.Naturals0)
    assert outcome(r"X^\top (\exp(X \beta) - y)", poisson.gradient()) == "passes"
    assert outcome(lambda X, y, w: X.T @ (np.exp(X @ w) - y), poisson.gradient()) == "passes"


def test_a_large_guard_is_neither_passed_nor_refuted():
    assert " is unchecked: " in outcome(lambda p, y: entropy(p, y, 1e-5), "logistic.loss")


def test_a_small_difference_is_shown():
    said = outcome(lambda p, y: entropy(p, y, 1e-8), "logistic.loss", rtol=1e-12)
    left, right = said.split("the left side is ")[1].splitlines()[0].split(", the right side is ")
    assert left != right


def test_bad_arguments():
    with pytest.raises(KeyError, match=r"did you mean logistic\.gradient"):
        assert_matches("x", "logistic.gradiant")
    with pytest.raises(ValueError, match="is not a letter"):
        assert_matches("x", "y", names={"2 + 2": "y"})
    with pytest.raises(AssertionError, match="unchecked: column"):
        assert_matches(r"\frac{S", "bernoulli.mle")
