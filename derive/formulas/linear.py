r"""Least squares and ridge.

The outcome is a number, and the score $\boldsymbol{\beta}^\top \mathbf{x}_i$ predicts it. The rows $\mathbf{x}_i$
make the matrix $X$. In this chapter $\lambda$ is a strength: it multiplies the penalty.
"""

from __future__ import annotations

from derive.blackboard.derivation import Derivation
from derive.formulas.registry import formula, found

ROWS = r"X \in \mathbb{R}^{n \times d}"
SQUARES = r"\sum_{i=1}^n (y_i - \boldsymbol\beta^\top \mathbf{x}_i)^2"
LEAST = r"\arg\min_{\boldsymbol\beta} J"


@formula("linear.least_squares")
def least_squares() -> Derivation:
    """Least squares.

    The gradient is linear in the coefficients, so one linear system gives them. Its matrix has an inverse unless the
    features are linearly dependent.
    """
    return found(LEAST, ROWS, f"J := {SQUARES}").written(form="matrix")


@formula("linear.ridge")
def ridge() -> Derivation:
    """Ridge.

    A penalty on the squares of the coefficients adds to the diagonal, so the matrix always has an inverse.
    """
    loss = rf"J := {SQUARES} + \lambda \|\boldsymbol\beta\|^2"
    return found(LEAST, ROWS, loss, r"\lambda > 0").written(form="matrix")


@formula("linear.posterior")
def posterior() -> Derivation:
    r"""The posterior of the coefficients.

    With normal noise of deviation $\sigma$, and a normal prior of deviation $\tau$, it is normal. Its mean is the
    ridge solution for $\lambda = \sigma^2/\tau^2$.
    """
    noise = r"y_i \sim \mathcal{N}(\boldsymbol\beta^\top \mathbf{x}_i, \sigma^2)"
    prior = r"\boldsymbol\beta \sim \mathcal{N}(\mathbf{0}, \tau^2 I)"
    return found("posterior", ROWS, noise, prior, of=r"\boldsymbol\beta").written(form="matrix")
