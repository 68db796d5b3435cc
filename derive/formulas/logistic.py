r"""Logistic regression.

The outcome is 0 or 1, and its probability depends on features. A linear score $z$ is squeezed into the interval
$(0, 1)$ by the sigmoid. The vector $\boldsymbol{\phi}$ of a row is 1 followed by its features, so the first
coefficient is the intercept.
"""

from __future__ import annotations

from sympy import Gt, Rational, S, Sum, exp, log, oo

from derive.algebra.domains import POSITIVE
from derive.algebra.givens import Givens, declare, define, head
from derive.algebra.operators import Approach, derivative, equation
from derive.algebra.primitives import sigmoid
from derive.algebra.rewriting.arrange import simplify
from derive.algebra.rewriting.rewrites import name_indices
from derive.blackboard import arrays
from derive.blackboard.derivation import Derivation, consider, start
from derive.blackboard.letters import array, d, features, j, l, other_index, real
from derive.blackboard.model import J, beta
from derive.formulas.models import LOGISTIC, PROBABILITY, p, z
from derive.formulas.registry import formula, found

x, mu, scale, intercept, slope, eta, Q = map(real, ("x", "mu", "s", "beta_0", "beta_1", "eta", "Q"))
g, H, v, move, new_beta = map(array, ("g", "H", "v", "Delta", "beta_new"))

ONE_ROW = Givens(PROBABILITY, declare(z, meaning="the score"))
STEP_SIZE = declare(eta, POSITIVE, meaning="the step size")
DIVIDE = "Divide one probability by the other: the denominators cancel."
# The same model, for what is found from LaTeX.
MODEL = (r"\Phi \in \mathbb{R}^{n \times d}", r"p_i := \sigma(\boldsymbol\beta^\top \boldsymbol\phi_i)")
LIKELIHOOD = r"\prod_{i=1}^n p_i^{y_i} (1 - p_i)^{1 - y_i}"
logit = log(p / (1 - p))


@formula("logistic.probability")
def probability() -> Derivation:
    """The sigmoid.

    It maps any score to a probability.
    """
    return (
        start(p, ONE_ROW)
        .expand_functions()
        .factor("Multiply above and below by the exponential of the score.")
    )


@formula("logistic.sigmoid_derivative")
def sigmoid_derivative() -> Derivation:
    """The slope of the sigmoid.

    It is the product of the two probabilities, so it is greatest where the outcome is least sure.
    """
    return found(r"\frac{d}{dz} \sigma(z)", r"\sigma(z) := \frac{1}{1 + e^{-z}}")


@formula("logistic.log_odds")
def log_odds() -> Derivation:
    """The score is the log-odds.

    What is linear in the features is the logarithm of the odds, not that of the probability.
    """
    failure = consider(1 - p, ONE_ROW).using(probability()).factor()
    return consider(logit, ONE_ROW).using(probability(), failure, reason=DIVIDE)


@formula("logistic.location_scale")
def location_scale() -> Derivation:
    r"""Location and scale.

    With one feature, the curve can be given by its midpoint $\mu$ and its width $s$, or by the intercept and
    the slope of its log-odds.
    """
    givens = Givens(
        declare(x, meaning="the feature"),
        declare(mu, meaning="where the probability is one half"),
        declare(scale, POSITIVE, meaning="the width of the curve"),
        define(p, 1 / (1 + exp(-(x - mu) / scale))),
        define(slope, derivative(logit, x), latex=r"\beta_1"),
        define(intercept, logit - slope * x, latex=r"\beta_0"),
    )
    success = start(p, givens)
    failure = (
        consider(1 - p, givens)
        .using(success)
        .becomes(success.value * exp((mu - x) / scale), "Put over one denominator.")
    )
    line = (
        consider(logit, givens)
        .using(success, failure, reason=DIVIDE)
        .simplify("The logarithm undoes the exponential.")
    )
    rise = start(slope, givens, "The slope of the log-odds.").using(line).carry_out()
    height = start(intercept, givens, "What is left of the log-odds without the slope's term.").using(
        line, rise
    )
    return height.simplify().also(rise)


@formula("logistic.limits")
def limits() -> Derivation:
    """The limits of the sigmoid.

    The probability goes from 0 to 1, through one half at a score of 0.
    """
    low, middle, high = (
        consider(place, ONE_ROW).expand_functions().simplify(reason)
        for place, reason in (
            (Approach(sigmoid(z), (z, 0, -oo)), "The denominator grows without bound."),
            (sigmoid(S.Zero), "Simplify."),
            (Approach(sigmoid(z), (z, 0, oo)), "The exponential vanishes."),
        )
    )
    return low.also(middle).also(high)


@formula("logistic.decision")
def decision() -> Derivation:
    """The decision rule.

    The likelier outcome is told by the sign of the score, so the boundary between the classes is flat.
    """
    margin = consider(p - Rational(1, 2), ONE_ROW).using(probability()).factor()
    return margin.reduce(
        Gt(p, Rational(1, 2)), "The denominator is positive, and the exponential is increasing."
    )


@formula("logistic.cross_entropy")
def cross_entropy() -> Derivation:
    """Cross-entropy.

    Each row is a throw of a coin whose bias is that row's probability. The minus sign covers both terms.
    """
    return LOGISTIC.likelihood().negative_log(J, meaning="the loss of all the observations")


@formula("logistic.loss")
def loss() -> Derivation:
    """The loss in the scores.

    This is the form to differentiate, and to compute with.
    """
    return LOGISTIC.loss()


@formula("logistic.log_derivatives")
def log_derivatives() -> Derivation:
    """The derivatives of the log-probabilities.

    They are again probabilities, up to a sign. That is why the gradient is so simple.
    """
    success, failure = (
        consider(log(chance), ONE_ROW).using(probability()).simplify().differentiate(z).in_terms_of(p)
        for chance in (p, 1 - p)
    )
    return success.also(failure)


@formula("logistic.gradient")
def gradient() -> Derivation:
    """The gradient.

    Each row contributes its features, times its error: the predicted probability less the outcome.
    """
    return LOGISTIC.gradient()


@formula("logistic.hessian")
def hessian() -> Derivation:
    """The Hessian.

    It does not depend on the outcomes. Rows near the boundary weigh most.
    """
    return LOGISTIC.hessian()


def derivatives() -> Givens:
    """The model, with names for its gradient and its Hessian."""
    return hessian().givens.plus(
        define(g[j], gradient().value, vector=r"\nabla J", meaning="the gradient of the loss"),
        define(H[j, l], hessian().value, matrix="H", meaning="the Hessian of the loss"),
    )


@formula("logistic.convex")
def convex() -> Derivation:
    """The loss is convex.

    Its curvature in any direction is a sum of squares with positive weights. So a local minimum is a global one.
    """
    givens = Givens(declare(v[j], vector=r"\mathbf{v}", meaning="any direction"), derivatives())
    curvature = consider(Sum(v[j] * H[j, l] * v[l], (l, 0, d), features), givens).after(hessian())
    written = curvature.expand(H[j, l], reason="Put in the results above.")
    return written.worked_out("Sum over the rows last.").sign("No term is negative.")


def _local_model(curvature: Sum, reason: str) -> Derivation:
    """The slope of a model of the loss near the current coefficients, as a function of the move."""
    givens = derivatives().plus(
        STEP_SIZE,
        declare(move[j], vector=r"\boldsymbol{\Delta}", meaning="the move of the coefficients"),
        define(Q, J + Sum(g[j] * move[j], features) + curvature, meaning="a model of the loss after a move"),
    )
    return start(Q, givens, reason).differentiate(move[j])


def _moved(best: Derivation) -> Derivation:
    updated = define(new_beta[j], beta[j] + move[j], vector=r"\boldsymbol{\beta}^{\mathrm{new}}")
    chosen = define(move[j], best.value, vector=r"\boldsymbol{\Delta}")
    return (
        best.given(chosen, updated).about(new_beta[j]).expand(new_beta[j], move[j], reason="Make that move.")
    )


@formula("logistic.descent_step")
def descent_step() -> Derivation:
    r"""A step of gradient descent.

    Trust the tangent plane, but charge for the length of the move. The best move is against the gradient, and
    the step size $\eta$ says how far.
    """
    charge = Sum(move[j] ** 2, features) / (2 * eta)
    best = _local_model(charge, "The tangent plane, plus a charge for moving.").solve_for(move[j])
    return (step := _moved(best)).remark(
        step.then(gradient()).expand(g[j], reason="Put in the results above.")
    )


@formula("logistic.newton_step")
def newton_step() -> Derivation:
    """A step of Newton's method.

    Move to the minimum of the second-order model of the loss. The Hessian is invertible unless the features
    are linearly dependent.
    """
    curvature = Sum(move[j] * H[j, l] * move[l], (l, 0, d), features) / 2
    tilt = _local_model(curvature, "Taylor's expansion to the second order.")
    tilt = tilt.becomes(
        simplify(tilt.value.xreplace({H[l, j]: H[j, l]}), tilt.givens), "The Hessian is symmetric."
    )
    best = name_indices(arrays.stationary(tilt, move[j])[1], tilt.givens)
    solved = tilt.given(define(move[j], best, vector=r"\boldsymbol{\Delta}")).states(
        equation(tilt.value, S.Zero),
        "The model is convex, so it is least where this vanishes: at {}.",
        equation(move[j], best),
    )
    return _moved(solved.about(move[j], best))


@formula("logistic.reweighted")
def reweighted() -> Derivation:
    """Newton's step as reweighted least squares.

    Give each row the weight $r_i$ and the target $t_i$. The weighted squares then have the slope of Newton's model, so
    both are least at the same place. The weights change with the coefficients, hence the name.
    """
    score = r"\boldsymbol\beta^\top \boldsymbol\phi_i"
    given = (
        *MODEL,
        rf"J := -\ln {LIKELIHOOD}",
        r"r_i := p_i (1 - p_i)",
        rf"t_i := {score} + (y_i - p_i) / r_i",
        r"Q := \frac12 \sum_{i=1}^n r_i (t_i - \mathbf{u}^\top \boldsymbol\phi_i)^2",
    )
    least, gradient = found(r"\arg\min_{\mathbf{u}} Q", *given), found(r"\nabla_{\boldsymbol\beta} J", *given)
    slope, coefficient = least.steps[1].claim.lhs, gradient.subject.variables[0]
    (row,), now, then = coefficient.indices, coefficient.base, slope.variables[0].base
    givens = least.givens.plus(gradient.givens.declaration(gradient.subject.expr))
    column = other_index(row, givens)
    span = (column, 1, givens.domain(row).upper)
    newton = gradient.subject + Sum(
        derivative(gradient.subject, now[column]) * (then[column] - now[column]), span
    )
    weights, targets = (start(each.name, givens) for each in givens if head(each.name) in map(array, "rt"))
    same = consider(slope, givens).becomes(
        newton, "With these weights and targets, it is the slope of Newton's model."
    )
    return least.after(weights, targets).remark(weights.also(targets)).then(same).written(form="matrix")
