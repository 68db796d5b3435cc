"""The course's two regression models and two priors. This is all that is typed in of them."""

from __future__ import annotations

from sympy import Sum, exp, pi, sqrt

from derive.algebra.domains import POSITIVE
from derive.algebra.givens import declare, define
from derive.algebra.primitives import sigmoid
from derive.blackboard.letters import K, array, k, r, real
from derive.blackboard.model import Model

z, y, p, w, lam = map(real, ("z", "y", "p", "w", "lambda"))
scores, P = array("z"), array("P")

PROBABILITY = define(p, sigmoid(z), meaning="the probability that the outcome is 1")
CLASS_PROBABILITY = define(
    P[k], exp(scores[k]) / Sum(exp(scores[r]), (r, 1, K)), meaning="the probability of a class"
)
DEVIATION = declare(lam, POSITIVE, meaning="the standard deviation of the Gaussian prior")
RATE = declare(lam, POSITIVE, meaning="the strength of the lasso penalty")

BERNOULLI = p**y * (1 - p) ** (1 - y)
GAUSSIAN = exp(-(w**2) / (2 * lam**2)) / (sqrt(2 * pi) * lam)
LAPLACE = lam / 2 * exp(-lam * abs(w))


def _citing(model: Model, **formulas: str) -> Model:
    model._cited = formulas
    return model


_OF_LOGISTIC = {part: f"logistic.{part}" for part in ("cross_entropy", "loss", "gradient", "hessian")}
_OF_SOFTMAX = {part: f"softmax.{part}" for part in ("loss", "gradient", "hessian")}

LOGISTIC = _citing(Model(BERNOULLI, support={0, 1}, given=PROBABILITY, name="logistic"), **_OF_LOGISTIC)
SOFTMAX = _citing(Model(P[y], given=CLASS_PROBABILITY, name="softmax"), **_OF_SOFTMAX)
MAP = _citing(
    Model(P[y], prior=GAUSSIAN, penalize_intercept=True, given=[CLASS_PROBABILITY, DEVIATION], name="map"),
    penalty="prior.gaussian",
    **_OF_SOFTMAX,
)
LASSO = _citing(
    Model(BERNOULLI, support={0, 1}, prior=LAPLACE, given=[PROBABILITY, RATE], name="lasso"),
    penalty="prior.laplace",
    **_OF_LOGISTIC,
)
CLASSIFIERS = {"logistic": LOGISTIC, "softmax": SOFTMAX}
