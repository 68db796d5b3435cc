"""Bayes' rule for events.

Evidence $E$ changes how much we believe a hypothesis $H$, or each of several rival models. Everything in this
chapter follows from one definition: to condition on an event is to divide by its probability.
"""

from __future__ import annotations

from collections.abc import Callable

from sympy import Expr, Interval, Product, Sum, Symbol

from derive.algebra.binding import substitute
from derive.algebra.domains import SIZES, integers
from derive.algebra.givens import Givens, declare, define
from derive.algebra.operators import equation
from derive.algebra.rewriting.rewrites import name_indices
from derive.blackboard.derivation import Derivation, consider, start
from derive.blackboard.letters import CLASSES, array, classes, i, k, n, r, real
from derive.formulas.registry import formula

PROBABILITY, POSSIBLE, UNCERTAIN = Interval(0, 1), Interval.Lopen(0, 1), Interval.open(0, 1)
CONDITIONING = "The definition of conditional probability."

P_H, P_E, P_H_and_E, P_H_given_E, P_E_given_H = map(real, ("P(H)", "P(E)", "P(H,E)", "P(H|E)", "P(E|H)"))
TWO_EVENTS = Givens(
    define(P_H_given_E, P_H_and_E / P_E, latex=r"P(H \mid E)"),
    define(P_E_given_H, P_H_and_E / P_H, latex=r"P(E \mid H)", is_input=True),
    declare(P_H, POSSIBLE, latex="P(H)", meaning="the probability of the hypothesis, before the evidence"),
    declare(P_E, POSSIBLE, latex="P(E)", meaning="the probability of the evidence"),
    declare(P_H_and_E, PROBABILITY, latex=r"P(H \cap E)"),
)

prior, joint, likelihood, posterior = map(array, ("P(M)", "P(E,M)", "P(E|M)", "P(M|E)"))
PARTITION = Givens(
    CLASSES,
    define(posterior[k], joint[k] / P_E, latex=r"P(M_{#1} \mid E)"),
    define(likelihood[k], joint[k] / prior[k], latex=r"P(E \mid M_{#1})", is_input=True),
    declare(
        prior[k], POSSIBLE, latex="P(M_{#1})", meaning="the prior probability of a model; exactly one is true"
    ),
    declare(joint[k], PROBABILITY, latex=r"P(E \cap M_{#1})"),
    define(P_E, Sum(joint[k], classes), latex="P(E)"),
)

prevalence, sensitivity, false_positives, P_T, P_M_given_T, true_alarm, false_alarm = map(
    real, ("P(M)", "P(T|M)", "P(T|not M)", "P(T)", "P(M|T)", "P(T,M)", "P(T,not M)")
)
SCREENING = Givens(
    define(P_M_given_T, true_alarm / P_T, latex=r"P(M \mid T)"),
    define(
        sensitivity,
        true_alarm / prevalence,
        latex=r"P(T \mid M)",
        meaning="the sensitivity of the test",
        is_input=True,
    ),
    define(
        false_positives,
        false_alarm / (1 - prevalence),
        latex=r"P(T \mid \bar{M})",
        meaning="the test's rate of false positives",
        is_input=True,
    ),
    declare(prevalence, UNCERTAIN, latex="P(M)", meaning="the prevalence of the illness"),
    declare(true_alarm, PROBABILITY, latex=r"P(T \cap M)"),
    declare(false_alarm, PROBABILITY, latex=r"P(T \cap \bar{M})"),
    define(P_T, true_alarm + false_alarm, latex="P(T)"),
)


@formula("bayes.rule")
def rule() -> Derivation:
    """Bayes' rule.

    It turns a conditional probability round: from how likely the evidence is under the hypothesis, to how
    likely the hypothesis is given the evidence.
    """
    reason = "The same definition, the other way round, gives the numerator from {}."
    return start(P_H_given_E, TWO_EVENTS, CONDITIONING).in_terms_of(P_E_given_H, reason=reason)


@formula("bayes.total_probability")
def total_probability() -> Derivation:
    r"""Total probability.

    If exactly one of the models $M_1, \dots, M_K$ is true, the probability of the evidence is the average of
    what they predict, weighted by their priors.
    """
    pieces = start(
        P_E, PARTITION, "The models cut the evidence into disjoint pieces, whose probabilities add up."
    )
    return pieces.in_terms_of(
        likelihood[k], reason="Each piece is a conditional probability, {}, times a prior."
    )


@formula("bayes.screening")
def screening() -> Derivation:
    """A screening test.

    How likely is the illness $M$ after a positive test $T$? When the illness is rare, the false alarms of the
    many healthy people can outnumber the true ones.
    """
    return (
        start(P_M_given_T, SCREENING, CONDITIONING)
        .in_terms_of(sensitivity, reason="Bayes' rule, with the sensitivity {}.")
        .expand(P_T, reason="A positive test comes from someone ill or from someone healthy.")
        .in_terms_of(sensitivity, false_positives, reason="Total probability, with {}.")
    )


@formula("bayes.models")
def models() -> Derivation:
    """Choosing among models.

    Each model's prior is multiplied by how well it predicted the evidence, and the results are scaled so that
    they add up to 1.
    """
    update = (
        start(posterior[r], PARTITION, CONDITIONING)
        .in_terms_of(likelihood[r], reason="Bayes' rule, with the likelihood {}.")
        .using(total_probability())
    )
    total = consider(Sum(posterior[k], classes), PARTITION).expand(posterior[k])
    return update.remark(total.expand(P_E).simplify("The numerators add up to the denominator."))


m = Symbol("m", integer=True)
chance, belief, one_more, one_after_another = map(array, ("P(e|M)", "belief", "one_more", "in_order"))


def _updated(before: Callable[[Expr], Expr], evidence: Callable[[Expr], Expr], model: Expr) -> Expr:
    """`bayes.models`, for any prior and likelihood."""
    return name_indices(substitute(models().value, {prior: before, likelihood: evidence, r: model}), CLASSES)


@formula("bayes.batch")
def batch() -> Derivation:
    """One by one, or all at once.

    For independent observations, updating the belief after $n$ of them with one more gives the belief that
    all $n + 1$ would give at once. By induction, any batching ends at the same belief; and since two
    successive updates can be swapped, so does any order.
    """
    all_at_once = _updated(lambda k: prior[k], lambda k: Product(chance[i, k], (i, 1, m)), r)
    givens = Givens(
        CLASSES,
        *(declare(each, SIZES) for each in (n, i)),
        declare(m, integers(0)),
        declare(
            chance[i, k],
            PROBABILITY,
            latex=r"P(e_{#1} \mid M_{#2})",
            meaning="the likelihood of one observation",
        ),
        PARTITION.declaration(prior[k]),
        define(
            belief[m, r],
            all_at_once,
            latex=r"B_{#1}(M_{#2})",
            meaning="the belief after a whole batch at once",
        ),
        define(
            one_more[r],
            _updated(lambda k: belief[n, k], lambda k: chance[n + 1, k], r),
            latex=r"B_{n}(M_{#1} \mid e_{n+1})",
        ),
        define(
            one_after_another[i, m, r],
            _updated(
                lambda k: _updated(lambda k: prior[k], lambda k: chance[i, k], k), lambda k: chance[m, k], r
            ),
            latex=r"P(M_{#3} \mid e_{#1} \to e_{#2})",
            meaning="the belief after two updates in that order",
        ),
    )
    induction = (
        start(
            one_more[r], givens, "Bayes' rule for the next observation, with the current belief as the prior."
        )
        .expand(belief[n, r])
        .becomes(belief[n + 1, r], "The products now run over one more observation.")
    )
    first, second = (
        consider(one_after_another[(*order, r)], givens).worked_out(
            "Update twice: the first denominator cancels."
        )
        for order in ((1, 2), (2, 1))
    )
    swap = first.also(second).states(equation(first.subject, second.subject), "The two results are the same.")
    return induction.remark(swap.alone())
