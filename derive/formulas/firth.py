r"""Jeffreys' prior, and Firth's estimate.

This prior is the square root of the determinant of Fisher's information, which for a logistic model is the Hessian
$H$ of the loss. The most probable coefficients under it are Firth's estimate. It is less biased than the likeliest
ones, and it is finite even if the classes are separated.
"""

from __future__ import annotations

from sympy import Sum, Symbol, log

from derive.algebra import matrices
from derive.algebra.givens import declare, define
from derive.algebra.operators import Determinant, InverseEntry
from derive.blackboard.derivation import Derivation, consider, start
from derive.blackboard.letters import array, d, i, j, l, n, real, rows
from derive.blackboard.model import beta, phi, z
from derive.formulas import logistic
from derive.formulas.logistic import H
from derive.formulas.registry import formula

R, p, v, m = real("R"), array("p"), array("v"), Symbol("m", integer=True)


@formula("firth.penalty")
def penalty() -> Derivation:
    """Jeffreys' penalty.

    As any score grows, the weight of its row goes to 0. So the penalty grows without bound along a direction that
    separates the classes.
    """
    givens = logistic.derivatives().assuming(n >= d + 1)  # with fewer rows, the determinant is 0
    half = -log(Determinant(matrices.whole(H[j, l], givens))) / 2
    givens = givens.plus(define(R, half, meaning="the negative logarithm of Jeffreys' prior"))
    defined = start(R, givens, "The negative logarithm of the square root.").after(logistic.hessian())
    return defined.remark(defined.about(H[j, l]).expand(H[j, l], reason="Put in the results above."))


@formula("firth.penalty_gradient")
def penalty_gradient() -> Derivation:
    """The gradient of Jeffreys' penalty.

    It pulls each probability towards one half, the more so the less the other rows say about that row's score.
    """
    givens = penalty().givens
    form = Sum(phi[i, l] * InverseEntry(H[l, m]) * phi[i, m], (m, 0, d), (l, 0, d))
    givens = givens.plus(
        declare(m, givens.domain(l)), define(v[i], form, meaning="the variance of the score")
    )
    weight = logistic.hessian().value.function / (phi[i, j] * phi[i, l])
    change = consider(weight, givens).differentiate(z[i]).in_terms_of(p[i]).simplify()
    jacobi = penalty().given(givens).differentiate(beta[j]).in_terms_of(p[i]).tidy()
    by_row = -Sum(change.value * v[i] * phi[i, j], rows) / 2
    return jacobi.becomes(by_row, "Sum over the rows last.").remark(start(v[i], givens))
