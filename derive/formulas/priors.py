r"""A Gaussian prior on the coefficients.

Believing that the coefficients are not large adds a penalty to the loss. Here $\lambda$ changes its meaning: it is
the prior's standard deviation, and not a strength as in ridge. So a small $\lambda$ is a strong penalty. The prior
covers the intercepts too.
"""

from __future__ import annotations

from derive.algebra.givens import define
from derive.blackboard.derivation import Derivation, start
from derive.blackboard.letters import array, j, r
from derive.blackboard.model import W
from derive.formulas.logistic import LIKELIHOOD, MODEL, STEP_SIZE, eta
from derive.formulas.models import MAP
from derive.formulas.registry import formula, found

new_W = array("W_new")


@formula("prior.gaussian")
def gaussian() -> Derivation:
    """The penalty.

    Up to a constant, it is the sum of the squares of all the coefficients: the square of the Frobenius norm.
    """
    return MAP.penalty()


@formula("prior.gaussian_gradient")
def gaussian_gradient() -> Derivation:
    r"""The gradient of the penalty.

    The coefficients of one class are pulled towards 0 by their own size. For the whole matrix, the gradient
    is $W/\lambda^2$.
    """
    return gaussian().differentiate(W[r, j])


@formula("map.loss")
def loss() -> Derivation:
    """The MAP loss.

    It is the loss of the softmax, plus the penalty.
    """
    return MAP.loss()


@formula("map.gradient")
def gradient() -> Derivation:
    r"""The gradient of the MAP loss.

    In the gradient for the class $r$, the prior contributes that class's $\mathbf{w}_r$, not the whole matrix.
    """
    return MAP.gradient()


@formula("map.update")
def update() -> Derivation:
    """Weight decay.

    A step of descent first shrinks the coefficients by a constant factor, and then corrects them from the data.
    """
    slope = gradient()
    descended = define(
        new_W[r, j],
        W[r, j] - eta * slope.subject,
        vector=r"\mathbf{w}_{#1}^{\mathrm{new}}",
        matrix=r"W^{\mathrm{new}}",
    )
    step = start(new_W[r, j], slope.givens.plus(STEP_SIZE, descended), "Move against the gradient.")
    return step.using(slope).collect(W[r, j])


@formula("logistic.gaussian_prior")
def on_logistic() -> Derivation:
    r"""The same prior on a logistic model.

    The gradient is that of the logistic loss, plus a pull of each coefficient towards 0.
    """
    prior = r"\prod_{j=1}^d \mathcal{N}(\beta_j \mid 0, \lambda^2)"
    loss = rf"J_{{\mathrm{{MAP}}}} := -\ln \left( {LIKELIHOOD} \right) - \ln {prior}"
    return found(r"\nabla_{\boldsymbol\beta} J_{\mathrm{MAP}}", *MODEL, loss, r"\lambda > 0")
