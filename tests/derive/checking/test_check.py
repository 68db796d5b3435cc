import json
from pathlib import Path

import pytest
import sympy
from sympy import Eq, IndexedBase, Sum

import derive
from derive import check
from tests.derive import book_claims

PATIENT = {"budget": 120}  # so that no verdict depends on the machine's load
CASES = {
    f"{path.stem}-{case['id']}": case
    for path in sorted((Path(__file__).parents[1] / "claims").glob("*.jsonl"))
    for case in map(json.loads, path.read_text(encoding="utf-8").splitlines())
}
# The benchmark runs them all. Here are the course's, every fourth of the others, and those that are easy to misread.
DELICATE = """logit-inverse-implication mathtype-sigmoid-curvature poisson-regression-hessian-shape kl-two-normals
    factory-defect evidence-supports-both-ways softmax-shift-arrow kl-to-standard-normal gamma-expected-log
    maximised-coin-likelihood grouped-binomial-intercept ridge-argmin-averaged triangular-density-cases
    tirage-sans-remise variance-of-a-difference gamma-shape-score constant-out-of-product laplace-log-evidence
    hessian-inner-for-outer mvn-log-density deux-machines union-of-three""".split()
OUT_OF_REACH = ["probit-gaussian-convolution", "newton-model-minimum"]
UNDECIDED = pytest.mark.xfail(strict=True, raises=AssertionError, reason="the checker leaves it unchecked")
CHOSEN = [
    pytest.param(name, marks=[UNDECIDED] * (case["id"] in OUT_OF_REACH))
    for place, (name, case) in enumerate(CASES.items())
    if name.startswith("course") or place % 4 == 0 or case["id"] in DELICATE + OUT_OF_REACH
]
SIGMOID = r"\sigma(z) := \frac{1}{1+e^{-z}}"
MATRIX = [r"A \in \mathbb{R}^{d \times d}", r"x \in \mathbb{R}^d"]


@pytest.mark.parametrize("name", CHOSEN)
def test_labelled_claims(name, no_search):
    case = CASES[name]
    patience = {} if case["id"] in OUT_OF_REACH else PATIENT  # one of them would use up any budget
    verdict = check(case["claim"], case["given"], **patience)
    assert verdict.status in (("proved", "tested") if case["truth"] else ("refuted",)), verdict


# The reader knows no integral over a vector, and these rest on one.
OVER_VECTORS = ("dirichlet.posterior", "linear.posterior", "laplace.posterior", "laplace.evidence")
EARLIER_LINES = {
    "lasso.optimality": 0,
    "linear.least_squares": 3,
    "linear.ridge": 3,
    "logistic.reweighted": 4,
}


@pytest.mark.parametrize("name", [name for name in derive.names() if name not in OVER_VECTORS])
def test_the_book_reads_back(name, no_search):
    line = derive.formula(name).steps[EARLIER_LINES.get(name, -1)]
    claim, givens = book_claims.printed(line)
    assert check(claim, givens, **PATIENT)
    for wrong in book_claims.mutations(line)[1:2]:
        assert check(wrong, givens, **PATIENT).status == "refuted", wrong


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        (r"\sum_i (x_i - \mu) = \sum_i x_i - n\mu", []),
        (r"\left(\sum_{i=1}^n x_i\right)^2 = \sum_{i=1}^n x_i^2 + 2\sum_{1 \le i<j \le n} x_i x_j", []),
        (r"\sum_{i: y_i = 1} x_i = \sum_{i=1}^n y_i x_i", [r"y_i \in \{0,1\}"]),
        (r"1 + 2 + \dots + n = \frac{n(n+1)}{2}", []),
        (r"\ln \Pi_{i=1}^n a_i = \sum_{i=1}^n \ln a_i", ["a_i > 0"]),
        (r"\lim_{p \to 0^+} p \log p = 0", []),
        (r"\int_0^1 x^2\,dx = \left[\frac{x^3}{3}\right]_0^1 = \frac13", []),
        (r"\int x e^x dx = (x-1)e^x + C", []),
        (r"\max_x (2x - x^2) = 1", []),
        (r"\partial^2 f/\partial x\partial y = 2x", ["f := x^2 y"]),
        (r"\frac{d}{dx} \log f(x) = \frac{f'(x)}{f(x)}", []),
        (r"\frac{\partial}{\partial A} \log\det A = A^{-T}", MATRIX),
        (
            r"\frac{\partial}{\partial W} (xWv) = x^T v^T",
            [r"x \in \mathbb{R}^{1\times d}", r"W \in \mathbb{R}^{d\times k}", r"v\in\mathbb{R}^k"],
        ),
        (r"\nabla_x x^TAx = 2Ax", [*MATRIX, r"A \text{ is symmetric}"]),
        (r"X^TX \succeq 0", [r"X \in \mathbb{R}^{n\times d}"]),
        (r"\mathrm{Var}(X) = E[\mathrm{Var}(X|Y)] + \mathrm{Var}(E[X|Y])", []),
        (
            r"\mathrm{Var}(\bar X) = \frac{\sigma^2}{n}",
            [r"X_i \sim \mathcal N(\mu,\sigma^2)", r"\bar X := \frac1n \sum_{i=1}^n X_i"],
        ),
        (r"P(X > t) = e^{-\lambda t}", [r"X \sim \mathrm{Exp}(\lambda)", "t > 0"]),
        (r"p(\theta \mid \mathcal{D}) \propto p(\mathcal{D} \mid \theta)\, p(\theta)", []),
        (r"P(A \cup B) = 0.6", ["P(A) = 0.3", "P(B) = 0.4", r"P(A\cap B) = 0.1"]),
        (r"P(A \cup B) = P(A) + P(B)", [r"A \cap B = \emptyset"]),
        (
            r"\mathbb{P}(y=0/x) = \frac{1}{1+\exp^{wx}}",
            [r"\mathbb{P}(y=1/x) := \frac{\exp^{wx}}{1+\exp^{wx}}"],
        ),
        (r"\frac{k}{p} - \frac{n-k}{1-p} = 0 \implies \hat p = \frac kn", ["0<p<1", "0 < k < n"]),
        (r"\begin{aligned} (a+b)^2 &= (a+b)(a+b) \\ &= a^2+2ab+b^2 \geq 0 \end{aligned}", []),
        ("σ(−z) = 1 − σ(z)", ["σ(z) = 1/(1+e^{−z})"]),
        (r"2.5e-3 \times 1000 = 2,5", []),
    ],
)
def test_notations(claim, given):
    assert check(claim, given, **PATIENT)


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        (r"\left(\sum_{i=1}^n x_i\right)^2 = \sum_{i=1}^n x_i^2", []),
        (r"\sqrt{x^2} = x", []),
        (r"|x| = x", []),
        (r"\nabla_x x^T A x = 2Ax", MATRIX),
        (r"e^x + 10^{-30} = e^x", []),
        (r"\log(1+e^{200}) = 200", []),
        (r"\pi = 3.14159265358979323846264338327950288", []),
        (r"x^2 - 5.3x + 7.02 \geq 0", []),
        (r"x^2 = 4 \implies x = 2", []),
        (r"P(A \cap B) < P(A)", []),
        (r"\mathrm{Var}(X+Y) = \mathrm{Var}(X) + \mathrm{Var}(Y)", []),
    ],
)
def test_traps_are_refuted(claim, given, no_search):
    assert check(claim, given, **PATIENT).status == "refuted"


@pytest.mark.parametrize(
    ("claim", "given", "reason"),
    [
        (r"\log(x^2) = 2\log x", [], "declare the domain"),
        (r"\sigma(-z) = 1 - \sigma(z)", [], "sigma has no definition"),
        (r"\lim_{z \to \infty} f(z) = 0", [], "f has no definition"),
        (r"\sum_{i=1}^n (x_i - \bar x) = 0", [], "x with a bar has no definition"),
        (r"\hat\theta = k/n", [], "theta with a hat has no definition"),
        ("u' = 2x", ["u := x^2"], "u' has no definition"),
        (r"e^{i\pi} = -1", [], "imaginary"),
        ("1 + 1 = 2", ["x > 0", "x < 0"], "contradict"),
        ("x = 1", ["x > 2", "x^2 < 1"], "contradict"),
        (r"\frac13 = 0.333", [], "stands for ≈"),
        (r"p(\tilde x|x) = \int p(\tilde x|\theta)p(\theta|x)d\theta", [], "independent"),
        ("x = 1", [r"x \text{ is prime}"], "prime"),
    ],
)
def test_doubt_is_unchecked(claim, given, reason):
    verdict = check(claim, given, **PATIENT)
    assert verdict.status == "unchecked"
    assert reason in verdict.reason


def test_a_claim_that_passes_says_which_reading_it_took():
    verdict = check(r"\sum_{i=1}^n a_i + b_i = \sum_{i=1}^n (a_i + b_i)")
    assert verdict.status == "proved"
    assert "the sum also covers the terms after its first" in verdict.reason
    assert "only the first factor" in check("1/2x = 0.5x").reason
    assert "all of 2x divides" in check(r"1/2x = \frac{1}{2x}").reason


def test_a_counterexample_is_small_and_meets_the_givens():
    found = check(r"\sum_{i=1}^n x_i^2 = \sum_{i=1}^n x_i", ["x_i > 1"]).counterexample
    values = [sympy.Rational(found[f"x[{index}]"]) for index in (1, 2)]
    assert found["n"] == "2"
    assert min(values) > 1
    assert (found.left, found.right) == (str(sum(each**2 for each in values)), str(sum(values)))


@pytest.mark.parametrize(
    ("claim", "given", "slip", "right"),
    [
        (r"\sigma(-z) = 1 + \sigma(z)", [SIGMOID], "sign", r"1 - \sigma(z)"),
        (r"\frac{d}{dx} e^{ax} = e^x", [], None, None),
        (r"\frac{d}{dx} e^{ax} = e^{ax}", [], "factor", "a e^{ax}"),
        (r"(Ax)_i = \sum_j A_{ji} x_j", MATRIX, "index", r"\sum_j A_{ij} x_j"),
        ("2a + 2b = 2a + b", [], "bracket", "2(a + b)"),
        (r"P(A \cup B) = P(A) + P(B)", [], "term", r"P(A) + P(B) - P(A \cap B)"),
        (r"P(A|B) = \frac{P(B|A) P(B)}{P(A)}", [], "swap", r"\frac{P(B|A) P(A)}{P(B)}"),
        (
            r"\nabla_x (b^T A x) = A b",
            [r"A \in \mathbb{R}^{n \times d}", r"x \in \mathbb{R}^d", r"b \in \mathbb{R}^n"],
            "shape",
            r"A^\top b",
        ),
        (r"\frac{2}{3} \approx 0{,}65", [], None, "0{,}67"),
    ],
)
def test_the_slip_is_named_and_the_hint_holds(claim, given, slip, right):
    verdict = check(claim, given, **PATIENT)
    assert verdict.status == "refuted"
    if right:
        assert verdict.slip == slip
        assert verdict.hint.endswith(" " + right)
    assert verdict.hint is None or check(verdict.hint, given, **PATIENT)


def test_a_chain_names_its_wrong_step():
    assert check("(a+b)^2 = (a+b)(a+b) = a^2 + b^2").reason.startswith("step 2: ")


def test_sympy_relations():
    x, w = sympy.Symbol("x", positive=True), IndexedBase("w")
    j, k, d = sympy.symbols("j k d", integer=True)
    assert check(Eq(sympy.log(x**3), 3 * sympy.log(x), evaluate=False)).status == "proved"
    assert (
        check(Eq(sympy.Derivative(Sum(w[j] ** 2, (j, 1, d)), w[k]), 2 * w[k], evaluate=False)).status
        == "proved"
    )
    wrong = check(Eq((x + 1) ** 2, x**2 - 2 * x + 1, evaluate=False))
    assert (wrong.status, wrong.slip) == ("refuted", "sign")
    y = sympy.Symbol("y")
    assert check(Eq(abs(y), y, evaluate=False), ["y > 0"])
    assert check("|y| = y", y > 0)
    assert "two different symbols" in check(Eq(x, sympy.Symbol("x"), evaluate=False)).reason
    assert "no definition" in check(Eq(sympy.Function("f")(x), x)).reason
    with pytest.raises(TypeError, match="must be LaTeX"):
        check(x + 1)
