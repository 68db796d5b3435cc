"""A family's density as one symbol, and recognising the family of a kernel.

Nothing here knows a conjugate pair. A family's own density says how its parameters stand in its kernel.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import sympy
from sympy import Add, Basic, Expr, Mul, S, Symbol, exp, log
from sympy.core.symbol import Str

from derive.algebra import signs
from derive.algebra.binding import substitute
from derive.algebra.definitions import expose
from derive.algebra.domains import Domain
from derive.algebra.givens import Givens, declare, head
from derive.algebra.normal import normal_form
from derive.algebra.operators import Unsupported, Vector
from derive.algebra.polynomials import cancels
from derive.algebra.primitives import Normalised
from derive.algebra.rewriting import solving
from derive.algebra.rewriting.tidying import apart_from, collected, held, tidy
from derive.probability import families
from derive.probability.families import FAMILIES, Distribution, Family

_BY_NAME = FAMILIES | {each.name: each for each in (families.MULTIVARIATE_NORMAL, families.MULTINOMIAL)}
# Of two that fit, the first is the one that a teacher names.
RECOGNISED = (
    *(families.NORMAL, families.BETA, families.GAMMA, families.INVERSE_GAMMA, families.LOG_NORMAL),
    *(families.PARETO, families.LOMAX, families.SCALED_STUDENT),
    *(families.POISSON, families.NEGATIVE_BINOMIAL, families.BINOMIAL, families.BETA_BINOMIAL),
)
Terms = dict[Expr, Expr]  # the coefficient of each statistic in the logarithm of a kernel


class Pdf(Normalised):
    """`Pdf(family, value, *parameters)`, at a value inside the support."""

    @property
    def distribution(self) -> Distribution:
        return Distribution(_BY_NAME[self.args[0].name], self.args[2:])

    @property
    def value(self) -> Expr:
        return self.args[1]

    def definition(self) -> Expr:
        return self.distribution.formula(self.value)

    def is_over(self, variable: Basic, *ends: Expr) -> bool:
        own = head(self.value.function) if isinstance(self.value, Vector) else self.value
        support = self.distribution.support
        is_whole = not ends or (ends == (support.lower, support.upper) and not support.integer)
        return own == variable and is_whole and not sympy.Tuple(*self.args[2:]).has(variable)


def pdf(distribution: Distribution, value: Expr) -> Pdf:
    return Pdf(Str(distribution.family.name), value, *distribution.parameters)


def written_out(expression: Expr) -> Expr:
    return expression.replace(lambda part: isinstance(part, Pdf), Pdf.definition)


def factorised(density: Expr, variable: Expr, givens: Givens) -> tuple[Expr, Terms]:
    """A constant, and the terms of the logarithm of the rest."""
    name = head(variable)
    fixed, moving = apart_from(_in_gammas(expose(density, name, givens)), name, givens)
    terms = collected(log(moving), variable, givens)
    constant = tidy(terms.pop(S.One, S.Zero), givens)
    return fixed * exp(constant), {statistic: tidy(each, givens) for statistic, each in terms.items()}


def _in_gammas(density: Expr) -> Expr:
    return written_out(density).replace(
        sympy.beta,
        lambda first, second: sympy.gamma(first) * sympy.gamma(second) / sympy.gamma(first + second),
    )


def kernel(terms: Terms) -> Expr:
    powers = [each.args[0] ** power for each, power in terms.items() if isinstance(each, log)]
    linear = (
        Mul(side, each, side * factor)
        for each, factor in terms.items()
        if not isinstance(each, log)
        for side in [-1 if all(term.could_extract_minus_sign() for term in Add.make_args(factor)) else 1]
    )
    return Mul(*powers, exp(Add(*linear)))


def total(terms: Terms, density: Pdf, givens: Givens) -> Expr:
    """That of a kernel which is proportional to a density."""
    if density.distribution.family not in (families.SCALED_STUDENT, families.LOMAX):
        return 1 / factorised(density, density.value, givens)[0]
    # Their kernels are known only up to a scale, so compare the two at one place.
    place = density.distribution.family.bulk(*density.distribution.parameters)[0]
    return substitute(kernel(terms) / density.definition(), {density.value: place})


def recognise(terms: Terms, variable: Symbol, givens: Givens) -> Distribution | None:
    """The law of a number whose density is proportional to a kernel, all over that number's domain."""
    domain = givens.domain(variable)
    for family in RECOGNISED:
        with suppress(Unsupported):
            if family.is_discrete == domain.integer and (
                found := _fit(family, terms, variable, domain, givens)
            ):
                return found
    return None


def _fit(
    family: Family, terms: Terms, variable: Symbol, domain: Domain, givens: Givens
) -> Distribution | None:
    unknowns = [Symbol(f"_parameter{place}", real=True) for place in range(len(family.parameters))]
    support = family.support(*unknowns)
    ends = [(support.lower, domain.lower), (support.upper, domain.upper)]
    if any(own != end and (own not in unknowns or end.is_infinite or end == 0) for own, end in ends):
        return None
    values = {own: end for own, end in ends if own in unknowns}
    known = givens.plus(*map(declare, unknowns, map(_open, family.parameters)))
    template = factorised(
        family.density(variable, *(values.get(each, each) for each in unknowns)), variable, known
    )
    for equations in _equations(template[1], terms, variable, unknowns):
        if (
            solved := _solved(equations, [each for each in unknowns if each not in values], known)
        ) is not None:
            return Distribution(family, tuple(tidy((values | solved)[each], givens) for each in unknowns))
    return None


def _open(domain: Domain) -> Domain:
    return Domain(domain.lower, domain.upper, True, True)


def _equations(
    template: Terms, terms: Terms, variable: Symbol, unknowns: list[Symbol]
) -> Iterator[list[Expr]]:
    """What must vanish, for each way to pair the statistics. One such as ln Γ(x + r) holds a parameter itself."""
    shaped = next((each for each in template if each.has(*unknowns)), None)
    if shaped is None:
        if terms.keys() <= template.keys():
            yield [factor - terms.get(each, S.Zero) for each, factor in template.items()]
        return
    for other in terms:
        if (same := _same_shape(shaped, other, variable)) is not None:
            unpaired = {each: factor for each, factor in template.items() if each != shaped}
            others = {each: factor for each, factor in terms.items() if each != other}
            for later in _equations(unpaired, others, variable, unknowns):
                yield [*same, template[shaped] - terms[other], *later]


def _same_shape(first: Expr, second: Expr, variable: Symbol) -> list[Expr] | None:
    """What must vanish for two logarithms to differ by a constant."""
    if not (isinstance(first, log) and isinstance(second, log)):
        return None
    inner = [each.args[0] for each in (first, second)]
    are_gammas = all(isinstance(each, sympy.gamma) for each in inner)
    inner = [each.args[0] for each in inner] if are_gammas else inner
    if not all(each.is_polynomial(variable) for each in inner):
        return None
    own, other = (sympy.Poly(each, variable).all_coeffs() for each in inner)
    if len(own) != len(other) or (are_gammas and own[0] != other[0]):
        return None
    return [mine / own[0] - theirs / other[0] for mine, theirs in zip(own[1:], other[1:], strict=True)]


def _solved(equations: list[Expr], unknowns: list[Symbol], givens: Givens) -> dict[Symbol, Expr] | None:
    """One unknown at a time, each from an equation that has no other."""
    whole = held(sympy.Tuple(*equations), givens)
    values: dict[Symbol, Expr] = {}
    waiting = list(whole.value)
    while waiting:
        waiting.sort(key=lambda each: sum(map(each.has, unknowns)))
        current = waiting.pop(0)
        own = [each for each in unknowns if current.has(each)]
        if len(own) > 1 or (not own and not cancels(normal_form(current, whole.givens))):
            return None
        if own:
            constant, moving = current.as_independent(own[0], as_Add=True)
            is_plain = (scale := moving / own[0]).is_number
            values[own[0]] = -constant / scale if is_plain else solving.solve(current, own[0], whole.givens)
            waiting = [each.xreplace(values) for each in waiting]
    return (
        {name: whole.released(value) for name, value in values.items()}
        if len(values) == len(unknowns)
        else None
    )


def conditions(distribution: Distribution, givens: Givens) -> list[Basic]:
    """What the parameters must meet for it to be a law, beyond what is given."""
    found = []
    for value, domain in zip(distribution.parameters, distribution.family.parameters, strict=False):
        if (
            not isinstance(value, Vector)
            and domain.lower == 0
            and domain.upper.is_infinite
            and not domain.integer
        ):
            needed = sympy.Gt(value, 0, evaluate=False)
            if (holds := signs.decide(needed, givens)) is False:
                raise Unsupported("the integral diverges")
            found += [needed] * (holds is None)
    return found
