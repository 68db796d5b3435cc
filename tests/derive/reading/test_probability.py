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
SHIFTED, WAIT = r"X \sim N(\theta, 1)", r"X \sim \mathrm{Exp}(\lambda)"
CHILD = (r"X \sim N(0, 1)", r"Y \mid X \sim N(X, 1)")
GROUPS = (r"X_1, \dots, X_n \sim N(0, 1)", r"Y_1, \dots, Y_m \sim N(0, 1)")
TOSSES = (r"\theta \sim \mathrm{Beta}(2, 3)", r"X_i \mid \theta \sim \mathrm{Bern}(\theta)")
OWN = r"X_i \sim N(\theta_i, 1)"
SPIKE = (r"B \sim \mathrm{Bernoulli}(0.3)", r"X \sim \mathrm{Exp}(1)", "Y := BX")
COUNT = r"X \sim \mathrm{Poisson}(2)"
NESTED = (r"X \sim U(0, 1)", r"Y \mid X \sim U(0, X)")
PAIRWISE = (r"X, Y, Z \sim \mathrm{Bernoulli}(1/2)", r"X \perp Y", r"Y \perp Z", r"X \perp Z")

TRUE = [
    (r"\mathrm{Var}(X + Y + Z) = 3/4", *PAIRWISE),
    (r"f_Y(y) = -\log y", *NESTED),
    (r"p(y \mid x) = 1/x", *NESTED),
    (r"p(X \mid y) \propto 1/X", *NESTED),
    (r"f_Y(y) = -\log(1 - y)", r"X \sim U(0, 1)", r"Y \mid X = x \sim U(x, 1)"),
    ("F_{XY}(0.5, 0.2) = 0.1", *SQUARE),
    ("P(X = n) = p^n", r"X \sim \mathrm{Bin}(n, p)"),
    ("P(X < 3) = 0.75", r"X \sim 0.5 U(0, 1) + 0.5 U(2, 4)"),
    (r"f_X(x) = \lambda e^{-\lambda x} \mathbb{1}_{x > 0}", WAIT),
    (r"P(B = 1 \mid Y = 0) = 0", *SPIKE),
    (r"P(B = 1 \mid Y = 2) = 1", *SPIKE),
    (r"P(X < 0 \mid X + |X| = 0) = 1", *STANDARD),
    ("P(XY = 0) = e^{-2}", COUNT, r"Y \sim N(0, 1)"),
    ("P(p_1 + p_2 + p_3 = 1) = 1", r"(p_1, p_2, p_3) \sim \mathrm{Dir}(1, 2, 3)"),
    ("E[Y] = 1", r"X \sim U(0, 2)", r"Y \mid X \le 1 \sim N(0, 1)", r"Y \mid X \ge 1 \sim N(2, 1)"),
    ("E[X_5] = 0", r"X_i \sim N(0, 1) \text{ for } i \le 5"),
    ("E[X] = 0", r"X \sim N(0, 1) \text{ (prior)}"),
    ("E[X_5] = 0", r"X_1, X_2, \dots \sim N(0, 1)"),
    (r"E[\sum_i X_i^2] = 3", r"X_1, X_2, X_3 \sim N(0, 1)"),
    (r"\mathrm{Var}(\bar X - \bar Y) = 1/n + 1/m", *GROUPS),
    (r"E[\sum_i X_i^2] = 10", r"X_1, \dots, X_{10} \sim N(0, 1)"),
    (r"E[\theta \mid x_{1:2}] = (2 + x_1 + x_2)/7", *TOSSES),
    (r"E[X_i \mid \theta_i] = \theta_i", OWN),
    (r"E[X \mid H_1] = 1", r"X \mid H_0 \sim N(0, 1)", r"X \mid H_1 \sim N(1, 1)"),
    (r"E[E[X \mid \mathcal{F}]] = E[X]",),
    (r"e^{-\lambda X} \sim U(0, 1)", WAIT),
    (r"E_\theta[X] = 10 \theta", *COIN),
    (r"P(X > 1/\lambda) = e^{-1}", WAIT),
    (r"P(X/Y < 1) = 1/2", *SQUARE),
    (r"P(X > 0.5/X > 0.2) = 5/8", *SQUARE),
    (r"P(y = 0/x) = 1 - P(y = 1/x)",),
    (r"P(B) = \sum_i P(B \mid A_i) P(A_i)",),
    (r"P(X > 3 \mid \theta = 3) = 1/2", SHIFTED),
    ("E[X] = 1", SHIFTED, r"P(\theta = 0) = 0.5", r"P(\theta = 2) = 0.5"),
    (r"E_X[E[Y \mid X]] = 0", *CHILD),
    (r"E_\theta[P(X = 0 \mid \theta)] = P(X = 0)", *COIN),
    (r"P(2 < X < 2.001) = \Phi(2.001) - \Phi(2)", *STANDARD),
    (r"P(12 < X < 13) = \Phi(13) - \Phi(12)", *STANDARD),
    (r"P(X > 1000000.01) = 1 - \Phi(1)", r"X \sim N(1000000, 0.0001)"),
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
    ("f_Y(y) = 1", *NESTED),
    ("F_{XY}(0.5, 0.2) = 0.5", *SQUARE),
    (r"P(B = 1 \mid Y = 0) = 0.3", *SPIKE),
    (r"P(\text{heavy rain}) = P(\text{light rain})",),
    (r"P(\mathcal{A}) = P(A)",),
    ("P(A) + P(B) = 1",),
    ("P(H) = P(T)",),
    (r"P(X > 1/\lambda) = e^{-\lambda}", WAIT),
    (r"P(X > 0 \mid \theta = 0) = P(X > 0 \mid \theta = 1)", SHIFTED),
    (r"E[\theta \mid x] = E[\theta]",),
    (r"E[X \mid Y] = E[X \mid Y^2]",),
    (r"\mathrm{Var}(X - X') = 0",),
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
    ("E[XYZ] = 1/8", *PAIRWISE),
    ("P(X + Y + Z = 3) = 0", *PAIRWISE),
    ("E[XY] = 0", *STANDARD, r"X \perp Y \mid Z"),
    (r"E[\theta \mid X_{1:3} = (1, 0, 1)] = 1/2", *TOSSES),
    (r"P(X_{1:2} \ne 1) = 2/5", *TOSSES),
    (r"P(\max(X_{1:2}) = 1) = 1/5", *TOSSES),
    (r"f_X(x) = \mathbb{1}_{[0, 2]}(x)", *SQUARE),
    (r"f_X(x) = \begin{cases} 1 & x \le 1 \\ 0 & x > 1 \end{cases}", *SQUARE),
    (r"p(y \mid X = 0.5) = 2 \cdot \mathbb{1}_{y > 0}", *NESTED),
    ("f_X(x, y) = 1", *SQUARE),
    (r"f_X(x) = \mathbb{1}_{\mathbb{R}_+}(x)", *SQUARE),
    ("E[X] = 1/p", r"X \sim \mathrm{Geom}(p)", r"X \in \{0, 1, 2, \dots\}"),
    ("p_Y(0) = 1", *SPIKE),
    (r"P(\log(XY) = \log X + \log Y) = 0", *SQUARE),
    (r"E[Y \mid X \ge 2] = 6", COUNT, r"Y \mid X \le 2 \sim N(5, 1)", r"Y \mid X \ge 2 \sim N(6, 1)"),
    ("E[Y] = 3", COUNT, r"Y \mid X = 1 \sim N(3, 1)"),
    ("E[Y] = 0", COUNT, r"Y \mid X = x_0 \sim N(0, 1)"),
    (r"\mathrm{Var}(\hat\alpha + \hat\beta x) = \mathrm{Var}(\hat\alpha)",),
    (r"\mathrm{Var}(x + y) = 1", r"x \sim N(0, 1)"),
    ("E[X_1] = 0", r"X_{t+1} \sim N(0, 1) \text{ for } t \ge 1"),
    (r"P(A \cap B) = P(A) P(B)", r"A \perp B \text{ given } C"),
    (r"E[X] = 1/\theta", r"X \sim \mathrm{Exp}(\theta) \text{ with mean } \theta"),
    (r"E[X] = 2", r"X \sim \mathrm{InvGamma}(3, 2) \text{ (mean)}"),
    ("E[X_7] = 0", r"X_i \sim N(0, 1) \text{ for } i \le 5"),
    ("E[X_1] = 0", r"X_i \sim N(0, 1), i \ge 2"),
    (r"E[\sum_{i=1}^{10} X_i] = 0", r"X_i \sim N(0, 1) \text{ for } i = 1, \dots, 5"),
    ("E[X_1 X_2] = 0", r"X_1, X_2 \sim N(0, 1) \text{ (dependent)}"),
    ("E[X] = 0", r"X \sim N(0, 1) \quad (\text{truncated at zero})"),
    (r"P(X = 1 \text{ (twice)}) = P(X = 1)",),
    (r"\mathrm{Var}(X + E) = \mathrm{Var}(X)",),
    (r"\mathrm{Var}(x + y) = \mathrm{Var}(x)",),
    (r"P(\text{heads}) = 1/2",),
    ("P(HH) = P(H)",),
    (r"P(\text{no rain}) = 1 - P(\text{rain})",),
    (r"\mathrm{Var}(\bar X - \bar Y) = 2/n", *GROUPS),
    (r"\mathrm{Var}(X + T) = \mathrm{Var}(X)",),
    ("E[X] = 0", r"X \sim N(0, 1) \text{ truncated to } [0, \infty)"),
    ("E[X_{11}] = 0", r"X_1, \dots, X_{10} \sim N(0, 1)"),
    (r"p(\sigma^2 \mid x) = p(\sigma \mid x)",),
    ("P(X = 1/p) = p", r"X \sim \mathrm{Geom}(p)"),
    (r"E_\mu[X] = \theta", SHIFTED),
    (r"P(X > z_\alpha) = \alpha", *STANDARD),
    ("P(H) + P(T) = 1",),
    (r"P(D) = P(D \mid M) P(M) + P(D \mid F) P(F)",),
    ("E[CX] = C E[X]",),
    ("P(X, Y < 1/2) = 1/2", *SQUARE),
    (r"p(x_1 \mid \theta_2) = p(x_1 \mid \theta_1)", OWN),
    (r"p(D \mid \theta > 0) = p(D \mid \theta < 0)",),
    (r"P(z_i = k \mid x_i) = P(z_j = k \mid x_i)",),
    ("p_{X_1}(x) = p_{X_2}(x)",),
    ("p_{2X}(x) = p_X(x)",),
    ("E_{p_1(x)}[x] = E_{p_2(x)}[x]",),
    ("E_{X_1}[X_1 X_2] = E_{X_2}[X_1 X_2]", *TOSSES),
    (r"E[X \mid H_1] = 0", r"X \mid H_0 \sim N(0, 1)"),
    (r"E[\theta] = x", r"\theta \mid x \sim N(x, 1)"),
    ("E[X_2] = 0", r"X_1, X_3, \dots, X_9 \sim N(0, 1)"),
    ("P(X > 1/Y) = P(X > 1, Y)/P(Y)",),
    (r"p(x \mid \theta_0) = p(x \mid \theta)", SHIFTED, r"\theta_0 := 2"),
    ("P(X = 0) + P(X = 1) = 1",),
    ("P(A_1) + P(A_2) = 1",),
    (r"\sum_i P(A_i) = 1",),
    ("P(S) = 1",),
    ("E[I_A] = P(A)",),
    ("E_1[X] = E_2[X]",),
    (r"E_\theta[X] = E_\mu[X]",),
    ("p_1(x) = p_2(x)",),
    (r"p_{X \mid Y}(x \mid y) = p_{Y \mid X}(x \mid y)",),
    (r"\mathrm{Var}(X) = E[X^2] - \mu^2",),
    (r"\mathrm{Var}(X) = npq", r"X \sim \mathrm{Bin}(n, p)"),
    (r"p(x \mid \theta_1) = p(x \mid \theta_0)", SHIFTED),
    (r"E_{\theta_0}[X] = \theta", SHIFTED),
    ("p'(x) = p(x)", SHIFTED),
    ("P(a < X < b) = b - a", *SQUARE),
    (r"E_{p(x)}[p(y \mid x)] = p(y)", *CHILD),
    ("E[XY] = 0", *STANDARD, r"Y \mid X \sim N(X/2, 3/4)"),
    (r"\mathrm{Var}(B_2 - B_1) = 3", r"B_t \sim N(0, t)"),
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


def test_notes_name_only_what_was_assumed():
    dice = verdict(("P(X_1 + X_2 = 7) = 1/6", r"X_i \sim U\{1, \dots, 6\}")).reason
    assert "independent" in dice
    assert "support" not in dice
    assert "independent" not in verdict((r"E[\theta \mid X = 7] = 3/5", *COIN)).reason
