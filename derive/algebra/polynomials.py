"""Exact arithmetic on sums of monomials. Whatever is not a sum, product or rational power is an atom."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from math import lcm, prod

import sympy
from sympy import Add, Expr, Mul, Rational, S, exp

from derive.algebra.operators import Unsupported

MOST_TERMS = 20_000
Powers = dict[Expr, Rational]


def powers(term: Expr) -> tuple[Rational, Powers]:
    """A monomial's coefficient, and the exponent of each atom; exp(3z) is exp(z) cubed."""
    coefficient, rest = term.as_coeff_Mul(rational=True)
    exponents: Counter[Expr] = Counter()
    for factor in Mul.make_args(rest):
        if isinstance(factor, exp):
            multiple, unit = factor.exp.as_coeff_Mul(rational=True)
            exponents[exp(unit)] += multiple
        elif factor.is_Pow and factor.exp.is_Rational:
            exponents[factor.base] += factor.exp
        elif factor is not S.One:
            exponents[factor] += S.One
    return coefficient, dict(exponents)


def raised(atom: Expr, exponent: Rational) -> Expr:
    return exp(atom.exp * exponent) if isinstance(atom, exp) else atom**exponent


def monomial(exponents: Powers) -> Expr:
    return Mul(*(raised(atom, exponent) for atom, exponent in exponents.items()))


def multiply(factors: Iterable[Expr]) -> Expr:
    """Multiply out. Sums survive only in denominators and under roots."""
    factors = list(factors)
    result = Mul(*(factor for factor in factors if not factor.is_Add))
    result = _distributed(result)
    for factor in (factor for factor in factors if factor.is_Add):
        if len(Add.make_args(result)) * len(factor.args) > MOST_TERMS:
            raise Unsupported("the expression is too large to multiply out")
        result = Add(*(_distributed(left * right) for left in Add.make_args(result) for right in factor.args))
    return result


def _distributed(term: Expr) -> Expr:
    if term.is_Add:
        return Add(*map(_distributed, term.args))
    factors = Mul.make_args(term)
    for place, factor in enumerate(factors):
        base, exponent = factor.as_base_exp()
        if base.is_Add and exponent.is_Rational and exponent >= 1:
            if exponent > 64:
                raise Unsupported(f"the power {exponent} is too large to multiply out")
            others = Mul(*factors[:place], *factors[place + 1 :], base ** (exponent % 1))
            return multiply([others, *[base] * int(exponent)])
    return term


def without_content(expression: Expr) -> tuple[Powers, Expr]:
    """Take out the common denominator and every atom that all terms share. What is left is a polynomial."""
    content: Counter[Expr] = Counter()
    while expression.is_Add:
        terms = [powers(term) for term in expression.args]
        atoms = {atom for _, exponents in terms for atom in exponents}
        common = {atom: min(exponents.get(atom, S.Zero) for _, exponents in terms) for atom in atoms}
        common = {atom: exponent for atom, exponent in common.items() if exponent != 0}
        if not common:
            break
        content.update(common)
        # By exponents, since SymPy would not cancel a power such as u^(1 − y) against its inverse.
        rests = (
            (number, {atom: own.get(atom, 0) - common.get(atom, 0) for atom in own | common})
            for number, own in terms
        )
        expression = Add(*(_distributed(number * monomial(exponents)) for number, exponents in rests))
    return dict(content), expression


def cancels(expression: Expr) -> bool:
    """Whether the terms add up to 0 over their common denominator."""
    return without_content(expression)[1] == 0


@lru_cache(maxsize=20_000)
def factorise(expression: Expr) -> tuple[Rational, tuple[tuple[Expr, Rational], ...]]:
    """A rational number times powers of atoms and of irreducible polynomials."""
    content, polynomial = without_content(expression)
    coefficient, found = _irreducible(polynomial) if polynomial.is_Add else powers(polynomial)
    exponents = Counter(found)
    exponents.update(content)
    factors = [(factor, exponent) for factor, exponent in exponents.items() if exponent != 0]
    return coefficient, tuple(sorted(factors, key=sympy.default_sort_key)) if coefficient else ()


def _irreducible(polynomial: Expr) -> tuple[Rational, Powers]:
    terms = [powers(term) for term in polynomial.args]
    atoms = sorted({atom for _, exponents in terms for atom in exponents}, key=sympy.default_sort_key)
    roots = [lcm(*(exponents.get(atom, S.One).q for _, exponents in terms)) for atom in atoms]
    scaled = list(zip(atoms, roots, strict=True))
    table = {tuple(int(own.get(atom, 0) * root) for atom, root in scaled): number for number, own in terms}
    highest = [max(degrees) for degrees in zip(*table, strict=True)]
    if prod(each + 1 for each in highest) > 10**7 or max(highest) > (200 if max(roots) == 1 else 40):
        return S.One, {polynomial: S.One}  # left whole: factoring would take too long
    ring = sympy.ring([f"t{number}" for number in range(len(atoms))], sympy.QQ)[0]
    coefficient, factors = ring.from_dict(
        {key: ring.domain.from_sympy(c) for key, c in table.items()}
    ).factor_list()

    def term(degrees: tuple[int, ...]) -> Expr:
        return monomial(
            {a: Rational(degree, root) for a, degree, root in zip(atoms, degrees, roots, strict=True)}
        )

    found: Counter[Expr] = Counter()
    for factor, multiplicity in factors:
        written = Add(*(ring.domain.to_sympy(c) * term(degrees) for degrees, c in factor.terms()))
        found[written] += S(multiplicity)
    return ring.domain.to_sympy(coefficient), dict(found)
