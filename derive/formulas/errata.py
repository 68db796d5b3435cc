"""Slips in the two lectures that the course follows. Each printed formula is stated here, and then checked."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import sympy
from sympy import Expr, Ge, KroneckerDelta, Le, MatrixExpr, MatrixSymbol, Rational, Sum, exp, log
from sympy.logic.boolalg import Boolean

from derive import notation
from derive.algebra.binding import substitute
from derive.algebra.givens import Fact, Givens, declare, define
from derive.algebra.operators import derivative, equation
from derive.blackboard.derivation import Derivation
from derive.blackboard.letters import K, array, classes, d, i, j, k, n, r, real, rows
from derive.blackboard.model import J, beta, phi
from derive.formulas import bernoulli, events, lasso, logistic, priors, softmax
from derive.verdict import Verdict
from derive.verify import verify


@dataclass(frozen=True)
class Claim:
    claim: Boolean
    givens: Givens

    def latex(self, language: str = "en") -> str:
        return notation.latex(self.claim, self.givens, language)

    def verify(self) -> Verdict:
        return verify(self.claim, self.givens)


@dataclass(frozen=True)
class Mismatch:
    """A formula that has no value, with two of its terms that would have to agree in shape."""

    text: str
    terms: dict[str, MatrixExpr]

    def latex(self, language: str = "en") -> str:
        return self.text

    def shapes(self) -> dict[str, tuple[Expr, Expr]]:
        return {latex: term.shape for latex, term in self.terms.items()}

    def verify(self) -> Verdict:
        if len(set(self.shapes().values())) == 1:
            return Verdict("unchecked", "the shapes agree")
        return Verdict("refuted", "the shapes do not agree", slip="shape")


@dataclass(frozen=True)
class Erratum:
    lecture: int
    title: str
    explanation: str
    printed: Claim | Mismatch
    right: Claim
    source: str  # the formula that derives it
    ambiguous: str = ""  # how it is printed, where `printed` is only the likelier of two readings


def _stated(derivation: Derivation) -> Claim:
    return Claim(derivation.results[0].claim, derivation.results[0].givens)


def _instead(derivation: Derivation, value: Expr, *facts: Fact) -> tuple[Claim, Claim]:
    """A derived equation with another right side, and as it is. The facts keep a counterexample readable."""
    right = _stated(derivation)
    return Claim(equation(right.claim.lhs, value), right.givens.plus(*facts)), right


p, z, P, x = map(array, ("p", "z", "P", "x"))
y = lasso.y.base
weights = MatrixSymbol("W", K, d + 1)
row = MatrixSymbol("phi", d + 1, 1)
coefficients = MatrixSymbol("beta", d + 1, 1)


def _independence() -> Erratum:
    P_A, P_B, P_A_given_B, P_B_given_A = map(real, ("P(A)", "P(B)", "P(A|B)", "P(B|A)"))
    givens = Givens(
        define(P_A, Rational(5, 20), latex="P(A)"),
        define(P_B, Rational(8, 20), latex="P(B)"),
        define(P_B_given_A, Rational(2, 5), latex=r"P(B \mid A)"),
        define(P_A_given_B, P_B_given_A * P_A / P_B, latex=r"P(A \mid B)"),
    )
    return Erratum(
        1,
        "Independence, in the first example",
        r"There, $P(A) = 5/20$, $P(B) = 8/20$ and $P(B \mid A) = 2/5$. The events are indeed independent, "
        "because learning $B$ leaves the probability of $A$ as it was.",
        Claim(equation(P_A_given_B, P_B), givens),
        Claim(equation(P_A_given_B, P_A), givens),
        "bayes.rule",
    )


def _models() -> Erratum:
    likelihood, prior = events.likelihood, events.prior
    probabilities = Givens(
        declare(likelihood[k], events.UNCERTAIN, latex=r"P(E \mid M_{#1})"),
        define(events.joint[k], likelihood[k] * prior[k]),
        equation(Sum(prior[k], classes), 1),
    )
    printed = likelihood[k] * prior[r] / Sum(likelihood[k] * prior[k], classes)
    return Erratum(
        1,
        "The posterior of a model, equation (2)",
        "The numerator has borrowed the index of the sum. It must be about the same model as the left side.",
        *_instead(events.models(), printed, probabilities),
        "bayes.models",
    )


def _curvature() -> Erratum:
    q, S = bernoulli.q, bernoulli.S
    return Erratum(
        1,
        "The second derivative of the Bernoulli loss",
        "The number of failures is $n - S$. The printed formula holds for one throw only.",
        *_instead(bernoulli.hessian(), S / q**2 + (1 - S) / (1 - q) ** 2),
        "bernoulli.hessian",
    )


def _cross_entropy() -> Erratum:
    right = _stated(logistic.cross_entropy())
    return Erratum(
        1,
        "The cross-entropy, equation (11)",
        "This one is ambiguous rather than wrong. It holds if the sum and its minus sign cover both terms, "
        "which brackets make plain.",
        right,
        right,
        "logistic.cross_entropy",
        ambiguous=r"J = -\sum_{i=1}^{n} y_i \ln p_i + (1 - y_i) \ln(1 - p_i)",
    )


def _one_feature(title: str, explanation: str, place: int) -> Erratum:
    model = logistic.cross_entropy().givens
    givens = model.plus(define(d, 1), declare(beta[j]), declare(x[i]), define(z[i], beta[0] + beta[1] * x[i]))
    rate, feature = derivative(J, beta[place]), (1, x[i])[place]
    printed = Sum((y[i] - p[i]) * feature, rows)
    derived = substitute(logistic.gradient().value, {phi: lambda row, column: (1, x[row])[place]})
    wrong, right = (Claim(equation(rate, each), givens) for each in (printed, derived))
    return Erratum(1, title, explanation, wrong, right, "logistic.gradient")


def _prior_gradient() -> Erratum:
    slope, pull = r"\frac{\partial J_{\mathrm{MAP}}}{\partial \mathbf{w}_r}", r"\frac{1}{\lambda^2} W"
    printed = rf"{slope} = \sum_{{i=1}}^{{n}} \frac{{\partial \ell_i}}{{\partial \mathbf{{w}}_r}} + {pull}"
    return Erratum(
        1,
        "The gradient of the MAP loss",
        "The gradient for one class takes only that class's coefficients from the prior.",
        Mismatch(printed, {slope: weights[0, :].T, pull: weights / real("lambda") ** 2}),
        _stated(priors.gradient()),
        "map.gradient",
    )


def _update() -> Erratum:
    decayed = r"\left(1 - \frac{\eta}{\lambda^2}\right) W"
    correction = r"\eta \left(P_{ir} - \mathbf{1}[y_i = r]\right) \boldsymbol{\phi}_i"
    return Erratum(
        1,
        "The update for a batch",
        "The correction is that of one class from one observation, but it is taken from the whole matrix. "
        "Update each class apart, and sum over the batch.",
        Mismatch(
            rf"W^{{\mathrm{{new}}}} = {decayed} - {correction}",
            {decayed: (1 - logistic.eta / real("lambda") ** 2) * weights, correction: logistic.eta * row},
        ),
        _stated(priors.update()),
        "map.update",
    )


def _minimum() -> Erratum:
    q, S, loss = bernoulli.q, bernoulli.S, bernoulli.loss()
    givens = loss.givens.assuming(equation(q, S / n))
    curvature = derivative(bernoulli.ell, q, q)
    return Erratum(
        1,
        "The second-order condition for a minimum",
        "A function curves upwards at a minimum. The test case here is the Bernoulli loss, at $q = S/n$.",
        Claim(Le(curvature, 0, evaluate=False), givens),
        Claim(Ge(curvature, 0, evaluate=False), givens),
        "bernoulli.mle",
    )


def _missing_coefficients() -> Erratum:
    features, score = r"\boldsymbol{\phi}_i^\top", r"\boldsymbol{\phi}_i^\top \boldsymbol{\beta}"
    fraction = rf"\frac{{\exp({score})}}{{1 + \exp({features})}}"
    return Erratum(
        2,
        "The first line of the gradient",
        "The coefficients are missing from the denominator, which leaves a row where a number is needed.",
        Mismatch(
            rf"\nabla J = -\sum_{{i=1}}^{{n}} \left(y_i - {fraction}\right) \boldsymbol{{\phi}}_i",
            {
                rf"\exp({score})": (row.T * coefficients).applyfunc(exp),
                rf"\exp({features})": row.T.applyfunc(exp),
            },
        ),
        _stated(logistic.gradient()),
        "logistic.gradient",
    )


def _regularised() -> Erratum:
    penalty = real("lambda") * Sum(sympy.Abs(beta[j]), (j, 1, d))
    return Erratum(
        2,
        "The regularised objective",
        "The term with the outcome has lost its minus sign. The penalty here is the lasso's.",
        *_instead(lasso.objective(), Sum(y[i] * z[i] + log(1 + exp(z[i])), rows) + penalty, declare(z[i])),
        "lasso.objective",
    )


def _cost_of_a_row() -> Erratum:
    return Erratum(
        2,
        "The cost of one row, with several classes",
        "Without a minus sign this is the log-likelihood, which is to be made large. A cost is its negative.",
        *_instead(
            softmax.one_hot_loss(), Sum(KroneckerDelta(k, y[i]) * log(P[i, k]), classes), declare(z[i, k])
        ),
        "softmax.one_hot_loss",
    )


@cache
def errata() -> tuple[Erratum, ...]:
    return (
        _independence(),
        _models(),
        _curvature(),
        _cross_entropy(),
        _one_feature(
            "The derivative in the intercept",
            r"The score is $z_i = \beta_0 + \beta_1 x_i$. The printed sign is that of the log-likelihood's "
            "derivative, so a descent that used it would climb.",
            0,
        ),
        _one_feature("The derivative in the slope", "It has the same wrong sign.", 1),
        _prior_gradient(),
        _update(),
        _minimum(),
        _missing_coefficients(),
        _regularised(),
        _cost_of_a_row(),
    )
