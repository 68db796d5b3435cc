r"""Laplace's approximation.

Let $J$ be the negative logarithm of likelihood times prior. At its minimum $\hat{\boldsymbol{\beta}}$ it has the value
$J_0$, no slope, and the Hessian $H$. The approximation replaces $J$ by its expansion to the second order there.
What follows from that expansion is exact.
"""

from __future__ import annotations

from derive.blackboard.derivation import Derivation
from derive.formulas.registry import formula, found

SHAPES = (r"\boldsymbol\beta \in \mathbb{R}^d", r"H \succ 0", r"J_0 \in \mathbb{R}")
GAP = r"(\boldsymbol\beta - \hat{\boldsymbol\beta})"
PEAK = rf"\exp(-J_0 - \frac12 {GAP}^\top H {GAP})"


@formula("laplace.posterior")
def posterior() -> Derivation:
    """The posterior.

    It is normal about the optimum, and it is narrow in the directions in which the loss curves most.
    """
    return found(
        "posterior", *SHAPES, rf"p(\boldsymbol\beta \mid \mathbf{{y}}) \propto {PEAK}", of=r"\boldsymbol\beta"
    )


@formula("laplace.evidence")
def evidence() -> Derivation:
    """The evidence.

    It is the height of the peak times its width. So a model that fits well only in a narrow range of coefficients
    pays for it.
    """
    return found("Z", *SHAPES, rf"Z := \int {PEAK} \, d\boldsymbol\beta")
