r"""The lasso.

A Laplace prior penalises absolute values. Its kink at 0 sets some coefficients to exactly 0, and so selects
features. Here $\lambda$ changes its meaning again: it is a strength, and not a deviation as under the Gaussian prior.
So a large $\lambda$ is a strong penalty. The intercept is free.
"""

from __future__ import annotations

from sympy import And, Eq, Ge, Interval, Le, Max, Ne, Piecewise, S, Sum, sign

from derive.algebra.binding import substitute
from derive.algebra.givens import Givens, declare, define
from derive.algebra.operators import Every, Iff, Maximum, Slope
from derive.blackboard import optimum
from derive.blackboard.derivation import Derivation, consider, start
from derive.blackboard.letters import array, d, i, j, n, real, rows
from derive.blackboard.model import J_MAP, beta, phi
from derive.formulas import logistic
from derive.formulas.logistic import STEP_SIZE, eta, g
from derive.formulas.models import LASSO, RATE, lam
from derive.formulas.registry import formula

R, u, v, cost, thresholded, common, y_bar, lambda_max = map(
    real, ("R", "u", "v", "f", "thresholded", "c", "y_bar", "lambda_max")
)
x, p, y = array("x"), array("p"), LASSO._row_outcome
slopes = (j, 1, d)


@formula("prior.laplace")
def laplace() -> Derivation:
    """The penalty.

    Up to a constant, it is the sum of the absolute values of the slopes.
    """
    return LASSO.penalty().drop_constants(beta[j], R, meaning="the lasso penalty")


@formula("lasso.objective")
def objective() -> Derivation:
    """The objective.

    It is the logistic loss, plus the penalty.
    """
    return LASSO.loss()


def _no_descent(case: Eq | Ne) -> Derivation:
    """The condition that the objective falls neither to the right nor to the left of a slope's value."""
    penalty = laplace().given(logistic.derivatives(), objective().adopted().givens).assuming(j >= 1, case)
    sides = []
    for side in (1, -1):
        kink = penalty.differentiate(beta[j], side)
        whole = kink.about(Slope(J_MAP, beta[j], S(side)))
        sides.append(whole.becomes(g[j] + kink.value, "Add the slope of the loss, which has no kink."))
    right, left = sides
    centre, reach = (right.value + left.value) / 2, (right.value - left.value) / 2
    condition = Eq(centre, 0, evaluate=False) if reach == 0 else Le(abs(centre), reach, evaluate=False)
    flat = And(Ge(right.subject, 0, evaluate=False), Le(left.subject, 0, evaluate=False))
    return right.then(left).states(Iff(flat, condition), "At a minimum, neither direction leads down.")


@formula("lasso.optimality")
def optimality() -> Derivation:
    r"""When coefficients are optimal.

    At the kink there is no derivative, but there is one from each side. A slope stays at exactly 0 as long as
    the pull $g_j$ of the data on it does not exceed $\lambda$.
    """
    return _no_descent(Ne(beta[j], 0)).also(_no_descent(Eq(beta[j], 0)))


@formula("lasso.soft_threshold")
def soft_threshold() -> Derivation:
    r"""Soft thresholding.

    After a step of descent on the loss has brought a slope to $v$, the penalty moves it towards 0 by
    $\eta\lambda$, but never past 0. This is the proximal step.
    """
    givens = Givens(
        STEP_SIZE,
        RATE,
        declare(u, meaning="a value for the slope"),
        declare(v, meaning="the slope after a step on the loss alone"),
        define(cost, (u - v) ** 2 / (2 * eta) + lam * abs(u), latex="f(u)"),
    )
    definition = start(cost, givens, "Stay close to the step on the loss, and pay the penalty.")
    written = {"latex": r"u^{\star}", "meaning": "the slope after the proximal step"}
    least = optimum.at_kink(definition, u, thresholded, written)
    cases, above = least.value, least.value.args[0].expr
    return least.remark(
        least.about(cases).becomes(sign(v) * Max(substitute(above, {v: abs(v)}), 0), "In one line.")
    )


@formula("lasso.lambda_max")
def largest_penalty() -> Derivation:
    r"""Where the path begins.

    For any $\lambda$ at least this large, every slope is 0. A lasso path starts here and goes down.
    """
    givens = logistic.derivatives().plus(
        RATE,
        declare(common, Interval.open(0, 1), meaning="the probability of every row, when all slopes are 0"),
        define(y_bar, Sum(y, rows) / n, latex=r"\bar{y}", meaning="the share of outcomes that are 1"),
        declare(x[i, j], meaning="a feature of a row"),
        define(phi[i, j], Piecewise((1, Eq(j, 0)), (x[i, j], True))),
        define(p[i], common),
        define(lambda_max, Maximum(abs(g[j]), slopes), latex=r"\lambda_{\max}"),
    )
    pull = consider(g[0], givens).after(logistic.gradient())
    balanced = pull.worked_out("With every slope 0, all rows have the same probability.").in_terms_of(y_bar)
    balanced = balanced.solve_for(common)
    at_zero = Iff(Every(Le(abs(g[j]), lam), slopes), Ge(lam, lambda_max))
    known = balanced.given(define(p[i], balanced.value))
    largest = start(lambda_max, known.givens, "Name the strongest pull on any slope.").after(known)
    return largest.states(at_zero, "Every slope stays at 0 as long as no pull exceeds the penalty.").expand(
        g[j], p[i]
    )
