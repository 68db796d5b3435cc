from dataclasses import replace

import pytest
import sympy
from sympy import Ge, IndexedBase, Rational, Sum, log, sqrt, symbols

import derive
from derive import Givens, declare
from derive import verify as verification
from derive.algebra.operators import Repeated, Root, derivative, equation
from derive.algebra.primitives import normal_cdf
from derive.verify import verify

n, i = symbols("n i", integer=True)
a, b = symbols("a b", real=True)
x = IndexedBase("x", real=True)
tiny = Rational(1, 10**90)
total = Sum(x[i], (i, 1, n))


@pytest.mark.parametrize(
    ("claim", "givens", "status"),
    [
        (equation(Sum(2 * x[i] + 1, (i, 1, n)), 2 * total + n), (), "proved"),
        (equation(Sum(x[i] ** 2, (i, 1, n)), total), (declare(x[i], {0, 1}),), "proved"),
        (equation(Sum(x[i] ** 2, (i, 1, n)), total), (), "refuted"),
        (equation(Sum(x[i] ** 2, (i, 1, n)), total**2), (), "refuted"),
        (equation(sqrt(a**2), a), (), "refuted"),
        (equation(sqrt(a**2), a), (a > 0,), "proved"),
        (equation(a + Rational(1, 10**30), a), (), "refuted"),
        (equation(sympy.sin(2 * a), 2 * sympy.sin(a) * sympy.cos(a)), (), "tested"),
        (equation(derivative(sympy.asin(a), a), 1 / sqrt(1 - a**2)), (a > -1, a < 1), "proved"),
        (equation(derivative(sympy.acosh(a), a), 1 / sqrt(a**2 + 1)), (a > 1,), "refuted"),
        (equation(sympy.asin(a) + sympy.acos(a), sympy.pi / 2), (a >= -1, a <= 1), "tested"),
        (equation(sympy.atanh(a), 1), (a > 1,), "unchecked"),
        (equation(normal_cdf(sqrt(2) * sympy.erfinv(2 * tiny - 1)), tiny), (), "tested"),
        (equation(Root(sympy.exp(b) - a, (b, -sympy.oo, sympy.oo)), log(a)), (a > 0,), "tested"),
        (equation(Root(b**3 - a, (b, -sympy.oo, sympy.oo)), a), (), "refuted"),
        (equation(Root(b**2 - a, (b, -sympy.oo, sympy.oo)), sqrt(a)), (a > 0,), "unchecked"),
        (equation(Repeated(sympy.exp(2 * b), (b, n, a)), 2**n * sympy.exp(2 * a)), (n >= 0,), "tested"),
        (equation(Repeated(b**n, (b, n, a)), sympy.factorial(n)), (n >= 0,), "tested"),
        (equation(Repeated(b**n, (b, n, a)), n), (n >= 1,), "refuted"),
        (Ge(a**2, 0, evaluate=False), (), "proved"),
        (equation(a, b), (a > b, b > a), "unchecked"),
        (equation(log(a), 1), (a < 0,), "unchecked"),
    ],
)
def test_verdict(claim, givens, status):
    verdict = verify(claim, Givens(*givens))
    assert verdict.status == status
    assert bool(verdict) == (status in ("proved", "tested"))
    assert (verdict.counterexample is not None) == (status == "refuted")


@pytest.mark.parametrize(
    "name", ["bayes.rule", "bernoulli.gradient", "logistic.gradient", "softmax.gradient", "prior.gaussian"]
)
@pytest.mark.parametrize("slip", [lambda side: -side, lambda side: side * Rational(101, 100)])
def test_a_planted_wrong_step_is_refuted(name, slip):
    formula = derive.formula(name)
    first, right, *rest = formula.steps
    wrong = replace(right, claim=equation(right.claim.lhs, slip(right.claim.rhs)))
    verdict = replace(formula, steps=(first, wrong, *rest)).verify()
    assert verdict.status == "refuted"
    assert verdict.reason.startswith("step 2")
    assert verdict.counterexample.left != verdict.counterexample.right


def test_a_bug_in_the_prover_cannot_vouch_for_itself(monkeypatch):
    monkeypatch.setattr(verification, "prove", lambda *_: True)
    assert verify(equation(Sum(x[i] ** 3, (i, 1, n)), total**3)).status == "refuted"


def test_a_verdict_shows_its_text_as_text():
    html = derive.Verdict("unchecked", "<script>")._repr_html_()
    assert "unchecked" in html
    assert "<script>" not in html
