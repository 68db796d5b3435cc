r"""Several classes: the softmax.

Each of $K$ classes has its own coefficients $\mathbf{w}_k$, and so its own score $z_k$. The softmax turns the
scores into probabilities.
"""

from __future__ import annotations

from sympy import Eq, KroneckerDelta, Product, Sum, log

from derive.algebra.binding import substitute, write_out
from derive.algebra.definitions import value_of
from derive.algebra.givens import Givens, declare, define
from derive.algebra.operators import derivative
from derive.algebra.primitives import sigmoid
from derive.algebra.rewriting.arrange import simplify
from derive.algebra.rewriting.rewrites import peel
from derive.blackboard.derivation import Derivation, consider, start
from derive.blackboard.letters import CLASSES, K, array, classes, i, j, k, r, real
from derive.blackboard.model import W, ell
from derive.formulas.models import CLASS_PROBABILITY, SOFTMAX, P
from derive.formulas.registry import formula

z, u, y = array("z"), array("u"), SOFTMAX._row_outcome
shift_by = real("c")
ONE_ROW = Givens(CLASSES, CLASS_PROBABILITY, declare(z[k], meaning="the score of a class"))


@formula("softmax.probability")
def probability() -> Derivation:
    """The softmax.

    Exponentials make the scores positive, and dividing by their sum makes them probabilities.
    """
    return start(P[k], ONE_ROW).sign("An exponential is positive.")


@formula("softmax.normalised")
def normalised() -> Derivation:
    """The probabilities add up to 1."""
    total = consider(Sum(P[k], classes), ONE_ROW).expand(P[k])
    return total.simplify("The numerators add up to the denominator.")


@formula("softmax.shift")
def shift() -> Derivation:
    """Only differences of scores matter.

    Adding one number to all the scores changes nothing. So the data cannot fix all $K$ vectors of coefficients,
    and a program may subtract the largest score to avoid overflow.
    """
    shifted = substitute(probability().value, {z: lambda k: z[k] + shift_by})
    givens = ONE_ROW.plus(declare(shift_by, meaning="any number"))
    return consider(shifted, givens).simplify("A common factor cancels.").in_terms_of(P[k])


@formula("softmax.reference")
def reference() -> Derivation:
    """A reference class.

    Measure every score from that of the last class. Its own is then 0, and $K - 1$ vectors of coefficients are
    enough.
    """
    givens = ONE_ROW.plus(define(u[k], z[k] - z[K], meaning="a score, less that of the reference class"))
    relative = start(P[k], givens).becomes(
        substitute(probability().value, {z: lambda k: u[k]}), "Shift every score by that of the last class."
    )
    (total,) = relative.value.atoms(Sum)
    apart = relative.becomes(
        relative.value.xreplace({total: peel(total, givens, last=True)}), "Write the last term apart."
    )
    return apart.becomes(
        apart.value.xreplace({u[K]: value_of(u[K], givens)}), "The last class has a score of 0."
    )


@formula("softmax.binary")
def binary() -> Derivation:
    """Two classes.

    With $K = 2$ the softmax is the logistic model, whose score is the difference of the two.
    """
    givens = ONE_ROW.plus(define(K, 2))
    two = consider(P[2], givens).becomes(write_out(value_of(P[2], givens), {K: 2}), "Write out the sum.")
    log_odds = simplify(log(two.value / (1 - two.value)), givens)
    return two.becomes(sigmoid(log_odds), "Divide above and below by the numerator.")


@formula("softmax.loss")
def loss() -> Derivation:
    """The loss.

    A row costs little when the score of its own class $y_i$ is well above the others.
    """
    return SOFTMAX.loss()


@formula("softmax.one_hot_loss")
def one_hot_loss() -> Derivation:
    """The loss of a row, with indicators.

    An indicator picks the row's class out of a sum over all of them. This is the cross-entropy, and it begins
    with a minus sign.
    """
    givens = loss().givens
    picked = Product(P[i, k] ** KroneckerDelta(y, k), classes)
    chance = consider(P[i, y], givens).becomes(picked, "Every factor is 1, except that of the row's class.")
    return chance.negative_log().named(ell[i])


@formula("softmax.jacobian")
def jacobian() -> Derivation:
    """The derivative of the softmax.

    Raising a score raises its own probability, and lowers all the others.
    """
    return probability().differentiate(z[r]).in_terms_of(P[k])


@formula("softmax.gradient")
def gradient() -> Derivation:
    """The gradient.

    As with two classes, each row contributes its features times its error, here for the class $r$.
    """
    whole = SOFTMAX.gradient()
    one_row = consider(derivative(ell[i], W[r, j]), whole.givens)
    return whole.remark(one_row.becomes(whole.value.function, "The term of one row.").by_cases(y, r))


@formula("softmax.hessian")
def hessian() -> Derivation:
    """The Hessian.

    It has one block for each pair of classes.
    """
    return SOFTMAX.hessian()


@formula("softmax.boundary")
def boundary() -> Derivation:
    """The boundary between two classes.

    They are equally probable on a hyperplane, so each class wins on a convex region with flat sides.
    """
    tie = Eq(P[i, k], P[i, r], evaluate=False)
    gap = consider(tie.lhs - tie.rhs, loss().givens).expand(P[i, k]).factor()
    scores = gap.reduce(tie, "The denominator is positive, and the exponential is increasing.")
    return (
        scores.expand(z[i, k]).worked_out("Gather the terms.").reduce(tie, "So the boundary is a hyperplane.")
    )
