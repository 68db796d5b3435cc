"""Exercises of a first course. The derived code is run against an answer that comes by another route."""

import inspect
from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

import derive

random = np.random.default_rng(0)
X, y, w, r = random.normal(size=(7, 3)), random.normal(size=7), random.normal(size=3), random.random(7)
k, times, labels = np.array([3, 0, 2, 5, 1]), random.random(6) + 0.5, np.array([1, 3, 3, 2, 3, 1])
coins, alpha, simplex = np.array([1, 0, 0, 1, 1, 1, 0]), np.array([1.0, 2, 3]), np.array([0.2, 0.3, 0.5])
square = np.array([[2, 0.5, 0], [-0.3, 1, 0.2], [0.4, 0, 1.5]])

ROWS = r"X \in \mathbb{R}^{n \times d}"
COUNTS = [r"k_i \sim \mathrm{Poisson}(\lambda)", r"\lambda \sim \mathrm{Gamma}(a, b)"]
COINS = [r"x_i \sim \mathrm{Bernoulli}(\theta)", r"\theta \sim \mathrm{Beta}(a, b)"]
NORMAL = [r"x_i \sim N(\mu, v)", r"\mu \sim N(m, s)"]
CLASSES = r"c_i \sim \mathrm{Cat}(\boldsymbol\pi)"
REGRESSION = [ROWS, r"y_i \sim N(\mathbf{w}^\top \mathbf{x}_i, v)", r"\mathbf{w} \sim N(0, s I)"]
LOGISTIC = [ROWS, r"J := \sum_{i=1}^n \log(1 + e^{-y_i \mathbf{w}^\top \mathbf{x}_i})"]


def answer(formula, **values):
    exec(formula.code(name="answer"), namespace := {})
    assert set(values) >= {
        name
        for name, each in inspect.signature(namespace["answer"]).parameters.items()
        if each.default is each.empty
    }
    return namespace["answer"](**values)


def total(function, low=0, high=np.inf):
    return integrate.quad(function, low, high, epsabs=0)[0]


def counts_joint(rate):
    return stats.poisson.pmf(k, rate).prod() * stats.gamma.pdf(rate, 2, scale=1 / 3)


def normal_joint(mean):
    return stats.norm.pdf(y, mean, 2**0.5).prod() * stats.norm.pdf(mean, 1, 3**0.5)


def regression_posterior():
    spread = np.linalg.inv(X.T @ X / 2 + np.eye(3) / 3)
    return stats.multivariate_normal.pdf(w, spread @ X.T @ y / 2, spread)


def logistic_gradient(at):
    return optimize.approx_fprime(at, lambda each: np.logaddexp(0, -y * (X @ each)).sum())


def gaussian_loss(entries):
    matrix = entries.reshape(3, 3)
    return np.log(np.linalg.det(matrix)) + w @ np.linalg.solve(matrix, w)


EXERCISES = {
    "gradient": (r"\nabla_{\mathbf{w}} J", (), LOGISTIC, {"X": X, "y": y, "w": w}, logistic_gradient(w)),
    "Hessian": (
        r"\nabla^2_{\mathbf{w}} J",
        (),
        LOGISTIC,
        {"X": X, "y": y, "w": w},
        X.T * y**2 * stats.logistic.pdf(y * (X @ w)) @ X,
    ),
    "ridge": (
        r"\arg\min_w \|Xw - y\|^2 + \lambda \|w\|^2",
        (),
        [ROWS, r"\lambda > 0"],
        {"X": X, "y": y, "lam": 4},
        np.linalg.lstsq(np.vstack([X, 2 * np.eye(3)]), np.r_[y, 0, 0, 0])[0],
    ),
    "weighted least squares": (
        r"\arg\min_{\mathbf{w}} \sum_{i=1}^n r_i (y_i - \mathbf{w}^\top \mathbf{x}_i)^2",
        (),
        [ROWS, "r_i > 0"],
        {"X": X, "y": y, "r": r},
        np.linalg.lstsq(X * r[:, None] ** 0.5, y * r**0.5)[0],
    ),
    "likelihood": ("likelihood", r"\lambda", COUNTS[0], {"k": k, "lam": 2}, stats.poisson.pmf(k, 2).prod()),
    "two estimates": ("mle", [r"\mu", "v"], NORMAL[0], {"x": y}, (y.mean(), y.var())),
    "estimate at a bound": ("mle", "t", r"x_i \sim \mathrm{Uniform}(0, t)", {"x": times}, times.max()),
    "under a constraint": ("mle", r"\boldsymbol\pi", CLASSES, {"c": labels, "K": 3}, [2 / 6, 1 / 6, 3 / 6]),
    "MAP": ("map", r"\theta", COINS, {"x": coins, "a": 2, "b": 3}, 5 / 10),
    "posterior": (
        "posterior",
        r"\lambda",
        COUNTS,
        {"k": k, "a": 2, "b": 3, "lam": 1.5},
        counts_joint(1.5) / total(counts_joint),
    ),
    "evidence": ("evidence", r"\lambda", COUNTS, {"k": k, "a": 2, "b": 3}, total(counts_joint)),
    "predictive": (
        "predictive",
        r"\lambda",
        COUNTS,
        {"k": k, "a": 2, "b": 3, "k_new": 4},
        total(lambda rate: stats.poisson.pmf(4, rate) * counts_joint(rate)) / total(counts_joint),
    ),
    "completing the square": (
        "posterior",
        r"\mu",
        NORMAL,
        {"x": y, "v": 2, "m": 1, "s": 3, "mu": 0.3},
        normal_joint(0.3) / total(normal_joint, -20, 20),
    ),
    "Dirichlet": (
        "posterior",
        r"\boldsymbol\pi",
        [CLASSES, r"\boldsymbol\pi \sim \mathrm{Dir}(\boldsymbol\alpha)"],
        {"c": labels, "alpha": alpha, "pi": simplex},
        stats.dirichlet.pdf(simplex, np.add(alpha, [2, 1, 3])),
    ),
    "regression": (
        "posterior",
        r"\mathbf{w}",
        REGRESSION,
        {"X": X, "y": y, "v": 2, "s": 3, "w": w},
        regression_posterior(),
    ),
    "a level integrated out": (
        "posterior",
        r"\theta",
        [r"y_i \sim N(\theta, 1)", r"\theta \sim N(\mu, 1)", r"\mu \sim N(0, 1)"],
        {"y": y, "theta": 0.2},
        stats.norm.pdf(0.2, y.sum() / 7.5, 7.5**-0.5),
    ),
    "observed totals": (
        "posterior",
        r"\lambda",
        [COUNTS[0], r"\lambda \sim \mathrm{Gamma}(2, 1)", "n = 111", r"\sum_{i=1}^n k_i = 217"],
        {"lam": 2},
        stats.gamma.pdf(2, 219, scale=1 / 112),
    ),
    "a density written out": (
        "fisher",
        "b",
        [r"p(x_i \mid b) := \frac{1}{2b} e^{-|x_i|/b}", "b > 0"],
        {"b": 2},
        1 / 4,
    ),
    "a slope that jumps": ("fisher", "m", r"x_i \sim \mathrm{Laplace}(m, b)", {"b": 2}, 1 / 4),
    "variance": (
        r"\mathrm{Var}(X)",
        (),
        r"X \sim \mathrm{Beta}(a, b)",
        {"a": 2, "b": 3},
        stats.beta.var(2, 3),
    ),
    "integral": (
        r"\int_a^\infty x e^{-x^2/2} dx",
        (),
        [],
        {"a": 0.7},
        total(lambda x: x * np.exp(-(x**2) / 2), 0.7),
    ),
    "geometric sum": (
        r"\sum_{k=0}^n k q^k",
        (),
        "0 < q < 1",
        {"n": 6, "q": 0.3},
        sum(k * 0.3**k for k in range(7)),
    ),
    "an entry of a Dirichlet vector": (
        r"\mathrm{Var}(\pi_2)",
        (),
        r"\boldsymbol\pi \sim \mathrm{Dir}(\boldsymbol\alpha)",
        {"alpha": alpha},
        stats.dirichlet.var(alpha)[1],
    ),
    "one unknown put into another": (
        "mle",
        ["a", "b"],
        r"y_i \sim N(a + b x_i, 1)",
        {"x": r, "y": y},
        np.polyfit(r, y, 1)[::-1],
    ),
    "inverse and determinant": (
        r"\nabla_A (\log \det A + \mathbf{w}^\top A^{-1} \mathbf{w})",
        (),
        r"A \in \mathbb{R}^{d \times d}",
        {"A": square, "w": w},
        optimize.approx_fprime(square.ravel(), gaussian_loss).reshape(3, 3),
    ),
    "finite sum": (r"\sum_{k=1}^n k^2", (), [], {"n": 6}, 91),
}


@pytest.mark.parametrize("name", EXERCISES)
def test_exercise(name):
    goal, of, given, values, expected = EXERCISES[name]
    formula = derive.find(goal, given, of=of, budget=120)
    assert formula.verify()
    np.testing.assert_allclose(answer(formula, **values), expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("integral", "integrand", "ends"),
    [
        (r"\int_{-\infty}^\infty x^2 e^{-|x - a|}", lambda x: x**2 * np.exp(-abs(x - 3)), (-60, 3, 60)),
        (r"\int_{-\infty}^a x e^x", lambda x: x * np.exp(x), (-np.inf, 3)),
        (r"\int_a^\infty x^{-3} \log x", lambda x: np.log(x) / x**3, (3, np.inf)),
        (r"\int_0^\infty x e^{-x^a}", lambda x: x * np.exp(-(x**3)), (0, np.inf)),
        (r"\int_0^\infty e^{-a (\log x)^2}", lambda x: np.exp(-3 * np.log(x) ** 2), (0, np.inf)),
        (r"\int_0^\infty \frac{x}{(a + x)^4}", lambda x: x / (3 + x) ** 4, (0, np.inf)),
        (r"\int_0^a x \sqrt{a - x}", lambda x: x * np.sqrt(3 - x), (0, 3)),
        (r"\int_0^a x e^{-x}", lambda x: x * np.exp(-x), (0, 3)),
    ],
)
def test_each_change_of_variable(integral, integrand, ends):
    expected = sum(total(integrand, *each) for each in pairwise(ends))
    assert answer(derive.find(f"{integral} dx", "a > 0"), a=3) == pytest.approx(expected)


def test_jeffreys_prior_is_known_up_to_a_constant():
    prior = derive.find("jeffreys", COINS[0], of=r"\theta")
    ratio = answer(prior, theta=0.1) / answer(prior, theta=0.6)
    assert ratio == pytest.approx(stats.beta.pdf(0.1, 0.5, 0.5) / stats.beta.pdf(0.6, 0.5, 0.5))


def test_code_does_not_overflow():
    many = np.random.default_rng(1).poisson(40, 5000)
    posterior = derive.find("posterior", COUNTS, of=r"\lambda")
    expected = stats.gamma.pdf(40, 2 + many.sum(), scale=1 / 5003)
    assert answer(posterior, k=many, a=2, b=3, lam=40) == pytest.approx(expected, rel=1e-8)
    gradient = derive.find(r"\nabla_{\mathbf{w}} J", LOGISTIC)
    expected = -X.T @ (y * special.expit(-y * (X @ w) * 1e4))
    np.testing.assert_allclose(answer(gradient, X=X, y=y, w=w * 1e4), expected)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("ridge", {"y": y[:1]}, "the shapes must be"),
        ("under a constraint", {"c": labels - 1}, "this formula needs"),
        ("estimate at a bound", {"x": -times}, "this formula needs"),
        ("MAP", {"x": 0 * coins, "a": 0.5}, "this formula needs"),
    ],
)
def test_code_refuses_what_the_formula_does_not_cover(name, change, message):
    goal, of, given, values, _ = EXERCISES[name]
    with pytest.raises(ValueError, match=message):
        answer(derive.find(goal, given, of=of), **values | change)
