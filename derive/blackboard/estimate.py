"""The maximum-likelihood or MAP estimate of one parameter, derived from any density."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from sympy import Expr, IndexedBase, Product, Symbol

from derive import notation
from derive.algebra.binding import substitute
from derive.algebra.definitions import unfold
from derive.algebra.domains import as_domain, exact
from derive.algebra.givens import Fact, Givens, declare, define
from derive.algebra.operators import Unsupported
from derive.blackboard.derivation import start
from derive.blackboard.formula import Formula
from derive.blackboard.letters import ROWS, i, real, rows
from derive.blackboard.observation import Support, as_givens, check_reserved, find


def estimate(
    density: Expr,
    parameter: Symbol,
    *,
    observation: Symbol | None = None,
    support: Support | None = None,
    prior: Expr | None = None,
    given: Fact | Iterable[Fact] = (),
) -> Formula:
    """Derive the value of a parameter that makes n independent observations likeliest, in closed form.

    `density` is that of one observation, in a symbol x or in `observation`, which lies in `support`. With a
    `prior` density, the result is the mode of the posterior. Say where the parameter lies with SymPy's
    assumptions, or in `given`. This raises `Unsupported` if the equation has no single solution in closed form.
    """
    givens = as_givens(given)
    density, prior = unfold(exact(density), givens), None if prior is None else unfold(exact(prior), givens)
    find(density, givens, parameter, "", "parameter")
    one = find(density, givens, observation, "x", "observation")
    check_reserved(givens.dependencies(density * (prior or 1)), ("n", "i", "L", "ell"))
    if givens.domain(parameter).integer:
        raise ValueError(f"{parameter} is an integer, so the loss cannot be differentiated in it")
    sample, product, loss = IndexedBase(one.name, real=True)[i], real("L"), real("ell")
    letter = notation.latex(parameter, givens)
    givens = Givens(
        ROWS,
        givens.without(one),
        givens.declaration(parameter) or declare(parameter),
        declare(sample, givens.domain(one) if support is None else as_domain(support)),
        define(
            product, Product(substitute(density, {one: sample}), rows) * (prior or 1), latex=f"L({letter})"
        ),
    )
    reason = "The observations are independent, so their probabilities multiply."
    joint = start(
        product,
        givens,
        reason if prior is None else "The posterior is proportional to likelihood times prior.",
    )
    slope = joint.negative_log(loss, latex=rf"\ell({letter})").simplify().differentiate(parameter)
    stationary = slope.simplify().solve_for(parameter)
    with suppress(Unsupported):  # a loss that is not convex can still have one minimum
        curvature = slope.differentiate(parameter).simplify().sign("The second-order condition holds.")
        stationary = stationary.then(curvature) if curvature.results[-1].claim.rel_op == ">" else stationary
    result = stationary.is_minimum_of(loss, real(f"{parameter}_hat"), latex=rf"\hat{{{letter}}}")
    return replace(result, name=f"{'mle' if prior is None else 'map'} of {parameter}")
