"""The maximum-likelihood or MAP estimate of one parameter, derived from any density."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from sympy import Expr, IndexedBase, Symbol

from derive.algebra.binding import substitute
from derive.algebra.definitions import unfold
from derive.algebra.domains import as_domain, exact
from derive.algebra.givens import Fact, Givens, declare
from derive.blackboard.formula import Formula
from derive.blackboard.laws import Inference, Law
from derive.blackboard.letters import ROWS, i, rows
from derive.blackboard.likelihood import likeliest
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
    sample = IndexedBase(one.name, real=True)[i]
    givens = Givens(
        ROWS,
        givens.without(one),
        givens.declared(parameter),
        declare(sample, domain := givens.domain(one) if support is None else as_domain(support)),
    )
    data = Law(sample, substitute(density, {one: sample}), domain, (rows,))
    priors = () if prior is None else (Law(parameter, prior, givens.domain(parameter)),)
    result = likeliest(Inference(givens, (parameter,), (data,), priors), with_priors=prior is not None)
    return replace(result, name=f"{'mle' if prior is None else 'map'} of {parameter}")
