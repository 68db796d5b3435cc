"""Working out integrals and sums on the blackboard: by a family's kernel where there is one."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import sympy
from sympy import Expr, Integral, S, Sum

from derive.algebra import signs
from derive.algebra.binding import write_out
from derive.algebra.definitions import unabbreviated
from derive.algebra.domains import Domain
from derive.algebra.normal import normal_form
from derive.algebra.operators import Approach, Unsupported, split_binder
from derive.algebra.primitives import Primitive
from derive.algebra.rewriting import arrange, tidying
from derive.blackboard.derivation import Derivation
from derive.probability import densities, families

SHORT_SUM = 6


def is_open(expression: Expr) -> bool:
    """Whether it still has an integral, a series or a limit."""
    return expression.has(Integral, Approach) or any(each.has(S.Infinity) for each in expression.atoms(Sum))


def worked_out(derivation: Derivation) -> Derivation:
    """Go on to a closed form. The subject is a defined name."""
    value = derivation.value
    if isinstance(value, Sum) and (value.limits[-1][2] - value.limits[-1][1]) in range(SHORT_SUM):
        return _finished(derivation.becomes(write_out(value), "Write out the sum."))
    if isinstance(value, Integral | Sum) and len(value.limits) == 1:
        with suppress(Unsupported):
            if found := _by_kernel(derivation):
                return _finished(found)
    whole = tidying.held(
        value, derivation.givens, lambda part: not is_open(part) and not value.is_Add and part != value
    )
    closed = arrange.arrange(normal_form(whole.value, whole.givens), whole.givens)
    if is_open(closed):
        closed = arrange.simplify(unabbreviated(value, derivation.givens), derivation.givens)
    if is_open(closed) and (found := _by_antiderivative(derivation)):
        return _finished(found)
    if is_open(closed):
        raise Unsupported(
            "it is none of the known integrals and series, or it needs a condition in order to converge"
        )
    reason = (
        "Term by term, these are known integrals."
        if value.has(Integral)
        else "Term by term, these are known sums."
    )
    return _finished(
        derivation.becomes(whole.released(closed), reason if value.has(Integral, Sum) else "Simplify.")
    )


def _finished(derivation: Derivation) -> Derivation:
    """The later lines need no quadrature."""
    simpler = derivation.adopted().tidy()
    gammas = simpler.value.count(sympy.gamma)
    if gammas < derivation.value.count(sympy.gamma) and not simpler.value.has(sympy.beta):
        return derivation.adopted().tidy(r"Simplify, with $\Gamma(u + 1) = u \Gamma(u)$.").adopted()
    return simpler.adopted()


def _by_kernel(derivation: Derivation) -> Derivation | None:
    body, variable, lower, upper = split_binder(binder := derivation.value)
    own = derivation.givens.declared(variable)
    is_sum = isinstance(binder, Sum)
    givens = derivation.givens.plus(replace(own, domain=Domain(lower, upper, not is_sum, not is_sum, is_sum)))
    constant, terms = densities.factorised(body, variable, givens)
    if (law := densities.recognise(terms, variable, givens)) is None:
        return None
    named = densities.pdf(law, variable)
    known = derivation.assuming(*densities.conditions(law, givens))
    value = constant * densities.total(terms, named, givens.assuming(*known.givens.constraints))
    if law.family is families.NORMAL:
        reason = (
            "Complete the square in {}: what depends on it is then a normal density, whose integral is 1."
        )
        return known.becomes(arrange.simplify(value, known.givens), reason, variable)
    if law.family in (families.LOG_NORMAL, families.SCALED_STUDENT) or is_sum:
        return known.becomes(value, "Up to a constant, this is the total of {}, which is 1.", named)
    kernel = binder.func(densities.kernel(terms), (variable, lower, upper))
    apart = known.becomes(constant * kernel, "Take out the constants, and add the exponents.")
    return apart.adopted().becomes(value, "This is the kernel of {}, whose integral is 1.", named)


def _by_antiderivative(derivation: Derivation) -> Derivation | None:
    """SymPy's own. It is sometimes wrong, but this line is verified like any other."""
    value, givens = derivation.value, derivation.givens
    if value.count(Integral) != 1 or value.has(sympy.Indexed, Sum, Primitive):
        return None
    (integral,) = value.atoms(Integral)
    letters = {
        each: sympy.Dummy(real=True, positive=signs.is_positive(each, givens) or None)
        for each in integral.free_symbols
    }
    found = sympy.integrate(
        integral.function.xreplace(letters), integral.limits[0].xreplace(letters), meijerg=False
    )
    if found.has(
        Integral, sympy.Piecewise, sympy.I, S.NaN, S.Infinity, -S.Infinity, sympy.zoo, sympy.AccumBounds
    ):
        return None
    found = found.xreplace({new: old for old, new in letters.items()})
    return derivation.becomes(value.xreplace({integral: found}), "Take an antiderivative between the ends.")
