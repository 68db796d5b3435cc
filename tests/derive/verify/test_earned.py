"""Claims that fail only far out, at a kink or on a singular matrix, and true ones that are hard to evaluate."""

from fractions import Fraction

import pytest

from derive import check
from derive.checking import slips

WHOLE = r"n \in \mathbb{N}^*"
SIGMOID = r"\sigma(z) := \frac{1}{1+e^{-z}}"
TALL, SQUARE = r"X \in \mathbb{R}^{n \times d}", r"A \in \mathbb{R}^{d \times d}"
LINE = r"\int_{-\infty}^\infty"

FALSE = [
    (r"\arg\max_{x \in [-3,3]} (x^3 - 3x) = -1",),
    (r"\arg\max_{x \in [0,4.01]} (x^3 - 6x^2 + 9x) = 1",),
    (r"\arg\max_{x \in [0, 100]} x (x-50)^2 = 50/3",),
    (r"\arg\min_{x > 0} (3x^4 - 140x^3 + 2100x^2 - 12000x) = 5",),
    (r"n! \le 10^n",),
    (r"\min(x, 1000) = x",),
    (r"\max(x, -10^7) = x",),
    (r"\frac{1.96}{\sqrt n} > 0.05", WHOLE),
    (r"2^n < n^{10} + 1000", WHOLE),
    (r"\log x > x^{0.01}", "x > 3"),
    (r"\ln \ln x < 5", "x > 3"),
    (r"\sum_{i=1}^n \frac1i < 5",),
    (r"\sum_{i=1}^n \frac1i < 10",),
    (r"\sum_{i=1}^n \min(i, 200) = \frac{n(n+1)}{2}",),
    (r"\sum_{i=1}^n x_i \le 100", r"0 \le x_i \le 1"),
    (r"\log p > -50", "0 < p < 1"),
    (r"\log \frac{p}{1-p} < 40", "0 < p < 1"),
    (r"0.999^n > 0.01", WHOLE),
    (r"x y < 10^6", "0 < x", "x < y", "y < 2 x"),
    (r"|x - 37| > 0",),
    (r"x^2 - 74 x + 1369 > 0",),
    (r"x^2 - 1000 x + 250000 \ge 0.01",),
    (r"(x - y)^2 > 0",),
    (r"(3x - 7y - 50)^2 > 0",),
    (r"p (1-p) > 0", r"0 \le p \le 1"),
    (r"x^2 - 30 x + 221 \ne 0",),
    (r"X^\top X \succ 0", TALL),
    (r"A A^\top \succ 0", SQUARE),
    (r"\det(X^\top X) > 0", TALL),
    (r"\|X w\|^2 > 0", TALL, r"w \in \mathbb{R}^d", r"\|w\|^2 > 0"),
    (r"\frac{d}{dx}\left(\left| |x-2| + x - 2 \right| - |x-2|\right) = \operatorname{sign}(x-2)^2",),
    (
        r"\frac{d}{dx}\prod_{i=1}^n (x-i-20)"
        r" = \operatorname{sign}\left(\prod_{i=1}^n (x-i-20)\right)^2 \frac{d}{dx}\prod_{i=1}^n (x-i-20)",
    ),
    (r"\log(1 + e^{1000}) = 1000",),
    (r"\lim_{n \to \infty} \frac{1}{\log n} = 1",),
    (r"\lim_{x \to \infty} \frac{(\log x)^3}{x^{0.01}} = \infty",),
    (r"\sum_{k=0}^\infty \mathbb{1}[k \ge 60] 2^{-k} = 0",),
    (LINE + r" \left(e^{-x^2} + e^{-(x-70)^2}\right) dx = \sqrt{\pi}",),
    (r"\int_0^1 \min(a, 500) x \, dx = \frac a2",),
]
TRUE = [
    (r"\arg\max_{x \in [-3,1.9]} (x^3 - 3x) = -1",),
    (r"1 - \sigma(x) > 0", SIGMOID),
    (r"(1 - \tanh x)^2 > 0",),
    (r"e^x \log(1 + e^{-x}) \ge \frac12", "x > 0"),
    (r"\sigma(x) \ge \sigma(y) \iff x \ge y", SIGMOID),
    (r"1 - \Phi(x) \le \frac{e^{-x^2/2}}{x \sqrt{2\pi}}", "x > 0"),
    (r"1 - \Phi(30) > 0",),
    (r"\left(1 + \frac1n\right)^n < e", WHOLE),
    (r"\left(1 + \frac1n\right)^n \ge 2", WHOLE),
    (r"\prod_{j=0}^{n-1} (a + j) = \frac{\Gamma(a + n)}{\Gamma(a)}", "a > 0"),
    (r"\binom{2n}{n} \le 4^n", WHOLE),
    (r"\log x < \frac xe", "x > 0", r"\log x \ne 1"),
    (r"e^x > 1 + x", r"x \ne 0"),
    (r"\sum_{i=1}^n \frac{1}{i^2} < \frac{\pi^2}{6}",),
    (r"\sum_{i=1}^n \frac1i \le 1 + \log n",),
    (r"X^\top X + \lambda I \succ 0", TALL, r"\lambda > 0"),
    (r"\frac{d}{dx}\left(\left| |x-2| + x - 2 \right| - |x-2|\right) = 1",),
    (r"\lim_{n \to \infty} \frac{(-1)^n}{n} = 0",),
    (r"\lim_{n \to \infty} \frac{1}{\log n} = 0",),
    (r"\lim_{n \to \infty} \log \log n = \infty",),
    (r"\lim_{x \to \infty} \frac{\lfloor x \rfloor}{x} = 1",),
    (r"\lim_{x \to 0^+} x \sin\frac1x = 0",),
    (r"\lim_{x \to 0^+} \frac{1}{\log x} = 0",),
    (r"\lim_{n \to \infty} \left(1 + \frac xn\right)^n = e^x",),
    (r"\sum_{k=0}^\infty k \frac{500^k e^{-500}}{k!} = 500",),
    (r"\sum_{k=0}^\infty \mathbb{1}[k \ge 60] 2^{-k} = 2^{-59}",),
    (r"\sum_{k=0}^\infty \mathbb{1}[k = 777] k = 777",),
    (r"\sum_{n=1}^\infty \frac{\sin(n\pi/2)}{n} = \frac{\pi}{4}",),
    (r"\sum_{n=1}^\infty \frac{(-1)^{n+1}}{n} = \log 2",),
    (r"\sum_{n=1}^\infty \frac{1}{n^2} = \frac{\pi^2}{6}",),
    (r"\sum_{n=1}^\infty \frac{1}{n^{3/2}} > 2.612",),
    (r"\sum_{k=1}^\infty k \cdot 0.999^{k-1} = 10^6",),
    (r"\sum_{k=1}^\infty \frac{p^k}{k} = -\log(1-p)", "0 < p < 1"),
    (LINE + r" \left(e^{-x^2} + e^{-(x-70)^2}\right) dx = 2\sqrt{\pi}",),
    (r"\int_0^\infty x e^{-5000 (x-900)^2} dx = 9 \sqrt{2\pi}",),
    (r"\int_0^{10} \mathbb{1}[x^2 < 2] dx = \sqrt2",),
    (r"\int_0^{100} \mathbb{1}[(x-50)^2 < 1] dx = 2",),
    (r"\int_0^3 \frac{1}{\sqrt{|x-1|}} dx = 2 + 2\sqrt2",),
    (r"\int_0^4 \lfloor x \rfloor dx = 6",),
    (LINE + r" \frac{1}{1 + (x-300)^2} dx = \pi",),
]
NEVER_PASSED = [
    r"\lim_{n \to \infty} (-1)^n = 1",
    r"\lim_{x \to \infty} \cos(2 \pi x) = 1",
    r"\lim_{x \to \infty} (x - \lfloor x \rfloor) = 0",
    r"\lim_{x \to \infty} x (1 + \sin x) = \infty",
    r"\lim_{x \to 0^+} \sin\frac{\pi}{x} = 0",
    r"\sum_{n=0}^\infty (-1)^n = \frac12",
    r"\sum_{n=1}^\infty (-1)^{n+1} n = \frac14",
    r"\sum_{n=0}^\infty 2^n = -1",
    r"\sum_{n=1}^\infty \frac{1}{\sqrt n} \approx -1.46",
    r"\sum_{i=1}^n \frac1i < 30",
    r"\sin x < 1",
    r"x e^{-x} < \frac1e",
    r"(x^2 - 2)^2 > 0",
    LINE + r" \frac{x}{1+x^2} dx = 0",
    r"\int_0^2 \frac{1}{x-1} dx = 0",
    r"\int_0^3 \frac{1}{(x-1)^2} dx = -\frac32",
]


@pytest.fixture(autouse=True)
def no_search(monkeypatch):
    monkeypatch.setattr(slips, "named", lambda verdict, *_: verdict)


def checked(claim, *givens):
    return check(claim, givens, budget=120)


@pytest.mark.parametrize("case", FALSE, ids=lambda case: case[0])
def test_a_claim_that_fails_in_a_corner_is_refuted(case):
    assert (verdict := checked(*case)).status == "refuted", verdict


@pytest.mark.parametrize("case", TRUE, ids=lambda case: case[0])
def test_a_true_claim_survives_its_corners(case):
    assert (verdict := checked(*case)), verdict


@pytest.mark.parametrize("claim", NEVER_PASSED)
def test_what_has_no_value_or_no_margin_does_not_pass(claim):
    assert not checked(claim)


def test_a_limit_along_the_integers_alone_is_left_open():
    assert checked(r"\lim_{n \to \infty} \sin(\pi n) = 0").status == "unchecked"


def test_a_counterexample_shows_a_difference_that_its_digits_hide():
    found = checked(r"\log(1 + e^{300}) = 300").counterexample
    assert (found.left, found.right) == ("300 + 5.1482e-131", "300")


def test_a_counterexample_suits_its_letters():
    found = checked(r"n p (1 - p) + k \sigma \lambda = n p + k \sigma").counterexample
    n, k, p, sigma, rate = (Fraction(found[name]) for name in ("n", "k", "p", "sigma", "lambda"))
    assert n.denominator == k.denominator == 1
    assert 0 <= k <= n
    assert 0 < p < 1
    assert min(n, sigma, rate) > 0


def test_a_contact_is_named_only_where_the_sides_meet():
    assert "0.707107, y = " in check("xy < 1/2", "x^2 + y^2 = 1", budget=60).reason
