"""How fast a loss's curvature can change, derived from the loss and proved.

With a rate M, no curvature changes by more than a factor of exp(M·t) when the score, or the largest difference
between two scores, moves by t. A Hessian that was computed elsewhere then still bounds the gap to the minimum.
"""

from __future__ import annotations

from typing import NamedTuple

import sympy
from sympy import Expr, IndexedBase, KroneckerDelta, Sum, Symbol, exp, log

from derive.algebra import signs
from derive.algebra.binding import substitute
from derive.algebra.calculus import differentiate
from derive.algebra.givens import Givens
from derive.algebra.normal import normal_form
from derive.algebra.operators import derivative, equation
from derive.algebra.polynomials import cancels
from derive.algebra.primitives import without_primitives


class CurvatureRate(NamedTuple):
    value: Expr  # it depends only on the model's constants
    claims: list[sympy.Rel]  # what it rests on
    weight: Expr | None = None  # for several scores: the wᵣ of `of_scores`


def of_score(curvatures: list[Expr], score: Symbol, outcome: Symbol, givens: Givens) -> CurvatureRate | None:
    """An M with |ℓ‴| ≤ M ℓ″, for the curvature of each outcome. The exponentials in ℓ″ suggest what M may be."""
    thirds = [differentiate(each, score, givens) for each in curvatures]
    exponentials = without_primitives(sympy.Tuple(*curvatures)).atoms(exp)
    slopes = {abs(differentiate(each.exp, score, givens)) for each in exponentials}
    for rate in (times * slope for times in (1, 2) for slope in sympy.ordered(slopes)):
        if rate.has(score, outcome) or not signs.is_positive(rate, givens):
            continue
        pairs = zip(curvatures, thirds, strict=True)
        margins = dict.fromkeys(rate * second + side * third for second, third in pairs for side in (1, -1))
        if all(signs.is_not_negative(each, givens) for each in margins):
            slopes_bounded = (
                sympy.Le(side * derivative(each, score), rate * each, evaluate=False)
                for each in curvatures
                for side in (1, -1)
            )
            return CurvatureRate(rate, list(slopes_bounded))
    return None


def of_scores(
    hessian: Expr, scores: IndexedBase, outcome: Symbol, r: Symbol, s: Symbol, givens: Givens
) -> CurvatureRate | None:
    """With weights w > 0 and their shares q, the Hessian wᵣ(δᵣₛ − qₛ) has the form v ↦ min_c Σₖ wₖ(vₖ − c)².

    That changes no faster than the weights do. If ∂ ln wᵣ/∂zₛ = M(δᵣₛ − qₛ), a move u changes ln wᵣ at M times uᵣ
    less a mean of u, which is at most M times the largest difference within u.
    """
    same, classes, k = KroneckerDelta(r, s), givens.domain(r), Symbol("_class", integer=True)
    weight = normal_form(hessian, givens).coeff(same)
    if s in weight.free_symbols or not signs.is_positive(weight, givens):
        return None
    total = Sum(substitute(weight, {r: k}), (k, classes.lower, classes.upper))
    apart, change = same - substitute(weight, {r: s}) / total, derivative(log(weight), scores[s])
    rate = normal_form(change, givens).coeff(same)
    claims = [equation(hessian, weight * apart), equation(change, rate * apart)]
    is_constant = not rate.has(scores, outcome, r, s) and signs.is_positive(abs(rate), givens)
    if is_constant and all(cancels(normal_form(each.lhs - each.rhs, givens)) for each in claims):
        return CurvatureRate(abs(rate), [*claims, sympy.Gt(weight, 0, evaluate=False)], weight)
    return None
