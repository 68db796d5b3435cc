"""Probability as teachers write it: events in words, means without brackets, mixtures, chains and integrals."""

import pytest

from derive import check

pytestmark = pytest.mark.usefixtures("no_search")

NORMAL, FAR = r"X \sim N(\mu, \sigma^2)", r"X \sim N(900, 1)"
SQUARE = (r"X \sim U(0, 1)", r"Y \sim U(0, 1)")
STANDARD = (r"X \sim N(0, 1)", r"Y \sim N(0, 1)")
MIXTURE = r"X \sim \frac15 N(0, 1) + \frac45 N(20, 25)"
TABLE = ("P(X = 0) = 0.2", "P(X = 1) = 0.5", "P(X = 2) = 0.3")
WALK = (r"X_0 \sim N(0, 1)", r"X_{t+1} \mid X_t \sim N(X_t, 1)")
VARIANCE = (r"\sigma^2 \sim \mathrm{InvGamma}(3, 2)", r"X \mid \sigma^2 \sim N(0, \sigma^2)")
COIN = (r"\theta \sim \mathrm{Beta}(2, 3)", r"X \mid \theta \sim \mathrm{Bin}(10, \theta)")
OPPOSITE = r"P(A \cap B \mid C^c) = P(A \mid C^c) P(B \mid C^c)"

TRUE = [
    (r"P(X < 1/2 \text{ or } Y < 1/2) = 3/4", *SQUARE),
    (r"P(X < 1/2 \quad \text{and} \quad Y < 1/2) = 1/4", *SQUARE),
    (r"P(X < 1/4 \text{ given } X < 1/2) = 1/2", *SQUARE),
    (r"P(A \text{ or } B) = P(A) + P(B) - P(A \text{ and } B)",),
    (r"E(X - \mu)^2 = \sigma^2", NORMAL),
    (r"\mathrm{Var}(X) = E(X - E(X))^2",),
    (r"\mathbb{E} XY = 1/4", *SQUARE),
    (r"E|X - 1/2| = 1/4", *SQUARE),
    ("E[X] = 1.1", *TABLE),
    (OPPOSITE, r"A \perp B \mid C", r"A \perp B \mid C^c"),
    (r"\mathrm{Var}(X) = 84.2", MIXTURE),
    (r"E[X_1] = 0", *WALK),
    (r"E[x] = \mu_0", r"\mu \sim N(\mu_0, \tau^2)", r"x \mid \mu \sim N(\mu, 1)"),
    (r"E[\bar X] = \theta / 2", r"X_i \sim U(0, \theta)"),
    (r"E[\sigma^2 \mid X = 2] = 1.6", *VARIANCE),
    (r"p(\sigma^2) = 4 \sigma^{-8} e^{-2/\sigma^2}", *VARIANCE),
    (r"\int x p(x)\,dx = 900", FAR),
    (r"-\int p(x) \log p(x)\,dx = \frac12 \log(2 \pi e)", FAR),
    (r"\int_0^{1000} x f_X(x)\,dx = 3.5", r"X \sim U(2, 5)"),
    (r"\int \theta\, p(\theta \mid X = 7)\,d\theta = 3/5", *COIN),
    (r"\sum_{k=0}^\infty P(X + Y = k) = 1", r"X \sim U\{500, \dots, 503\}", r"Y \sim U\{7, \dots, 9\}"),
    (r"\int f_{X+Y}(s)\,ds = 1", FAR, r"Y \sim N(500, 1)"),
]
FALSE = [
    (r"P(A \text{ and } B) = P(A \mid B)",),
    ("E(X)^2 = E(X^2)", NORMAL),
    (r"E(X - \mu)^2 = \sigma", NORMAL),
    (r"E[e^{X/4}] = e^{\mu/4}", NORMAL),
    (r"E[s^X] = e^{\lambda s}", r"X \sim \mathrm{Poisson}(\lambda)"),
    (r"P(X > 1) = \Phi(1)", *STANDARD),
    (r"\mathrm{Var}(\mu + \sigma X) = \sigma", *STANDARD),
    ("E[X^2] = 1.21", *TABLE),
    (r"\mathrm{Var}(X) = 20.2", MIXTURE),
    (r"\int p(x)\,dx = 0", FAR),
    (r"E[\theta_1 \theta_2] = 1/18", r"\boldsymbol\theta \sim \mathrm{Dir}(1, 2, 3)"),
]
UNCLEAR = [
    (r"P(X < 1/4 \text{ if } X < 1/2) = 1/4", *SQUARE),
    (r"E[X; X > 1/2] = 3/8", *SQUARE),
    (r"E|X + Y| \le E|X| + E|Y| - |EX|",),
    (OPPOSITE, r"A \perp B \mid C"),
    (r"\mathrm{Var}(X + Y) = 2", *STANDARD, r"\rho_{XY} = 0.5"),
    (r"E[XY] = \rho", *STANDARD, r"\rho = 0.5"),
    (r"E[X] = \mu", r"X \sim N(3, 4)"),
    ("E[X] = 0.3", "P(X = 1) = 0.3"),
    (r"p(2x) = 2 e^{-4x}", r"X \sim \mathrm{Exp}(2)"),
    (r"\mathrm{Var}(X) = 13", r"X \sim 2 N(0, 1) + 3 N(0, 1)"),
    (r"E[X] = \sqrt{2/\pi}", r"X^2 \sim \chi^2_1"),
]


def verdict(row):
    return check(row[0], row[1:], budget=120)


@pytest.mark.parametrize("row", TRUE, ids=str)
def test_true(row):
    assert verdict(row)


@pytest.mark.parametrize("row", FALSE, ids=str)
def test_false(row):
    assert verdict(row).status == "refuted"


@pytest.mark.parametrize("row", UNCLEAR, ids=str)
def test_unclear(row):
    assert verdict(row).status == "unchecked"
