"""A user's own density."""

import subprocess
import sys

import pytest
import sympy
from sympy import IndexedBase, Sum, Symbol, exp, factorial, pi, sqrt, symbols

import derive
from derive.algebra import Unsupported, simplify
from derive.formulas import models

z, y, w, x, mu = symbols("z y w x mu", real=True)
rate, sigma, tau = symbols("lambda sigma tau", positive=True)
n, i = symbols("n i", integer=True)
total = Sum(IndexedBase("x", real=True)[i], (i, 1, n))
GAUSSIAN = exp(-((x - mu) ** 2) / (2 * sigma**2)) / (sqrt(2 * pi) * sigma)
MODELS = {
    "logistic": lambda: models.LOGISTIC,
    "softmax with a prior": lambda: models.MAP,
    "poisson": lambda: derive.Model(exp(y * z - exp(z)) / factorial(y), support=sympy.Naturals0),
    "probit": lambda: derive.Model(
        derive.normal_cdf(z) ** y * derive.normal_cdf(-z) ** (1 - y), support={0, 1}
    ),
    "ridge": lambda: derive.Model(exp(-((y - z) ** 2) / 2), prior=exp(-(w**2) / (2 * tau**2))),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_s_steps_and_kernels_are_proved(name):
    assert MODELS[name]().verify().status == "proved"


def test_the_poisson_gradient_reads_as_in_a_textbook():
    assert r"(e^{z_{i}} - y_{i}) \boldsymbol{\phi}_{i}" in MODELS["poisson"]().gradient().latex()


@pytest.mark.parametrize(
    ("density", "message"),
    [(exp(-(x**2)) * y, "which is the score"), (exp(-(z**2)), "which is the outcome"), (n * z * y, "name n")],
)
def test_an_unclear_density_is_refused(density, message):
    with pytest.raises(ValueError, match=message):
        derive.Model(density)


@pytest.mark.parametrize(
    ("density", "parameter", "options", "expected"),
    [
        (rate * exp(-rate * x), rate, {"support": sympy.Interval.open(0, sympy.oo)}, n / total),
        (rate**x * exp(-rate) / factorial(x), rate, {"support": sympy.Naturals0}, total / n),
        (GAUSSIAN, mu, {}, total / n),
        (GAUSSIAN, mu, {"prior": exp(-(mu**2) / (2 * tau**2))}, tau**2 * total / (sigma**2 + n * tau**2)),
    ],
)
def test_an_estimate_is_derived_and_proved(density, parameter, options, expected):
    estimate = derive.estimate(density, parameter, **options)
    assert simplify(estimate.expr - expected) == 0
    assert estimate.verify().status == "proved"


def test_an_estimate_with_no_closed_form_says_so():
    with pytest.raises(Unsupported, match="no single solution in closed form"):
        derive.estimate(1 / (1 + (x - Symbol("m", real=True)) ** 2), Symbol("m", real=True))


def test_derive_never_imports_numeric():
    program = "import sys, derive, derive.cli; derive.names(); sys.exit('numeric' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
