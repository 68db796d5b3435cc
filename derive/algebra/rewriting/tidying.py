"""Simplifying that keeps a formula's shape. The normal form would multiply out every residual and every score."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import sympy
from sympy import Add, Basic, Expr, Mul, Product, S, Sum, Symbol, exp, log

from derive.algebra import signs
from derive.algebra.binding import substitute
from derive.algebra.definitions import enter, expose
from derive.algebra.domains import POSITIVE, REALS, UNIT, Domain
from derive.algebra.givens import NAME_TYPES, Givens, declare, free_names, head
from derive.algebra.matrices import SymmetricEntry
from derive.algebra.normal import normal_form
from derive.algebra.operators import BINDERS, Determinant, Inverse, InverseEntry, Unsupported, rebuild
from derive.algebra.primitives import Primitive, sigmoid
from derive.algebra.rewriting.arrange import simplify, size
from derive.algebra.rewriting.rewrites import canonical, contract, logarithm, within
from derive.algebra.rules.sums import length, split

_WHOLE: tuple[type, ...] = (
    *BINDERS,
    Primitive,
    Determinant,
    Inverse,
    InverseEntry,
    sympy.Max,
    sympy.Min,
    sympy.Piecewise,
)
_WHOLE += (sympy.binomial, sympy.factorial)
_DOMAINS = {signs.POSITIVE: POSITIVE, signs.NOT_NEGATIVE: Domain(lower=S.Zero)}
HIGHEST_POWER = 4


@dataclass(frozen=True)
class Held:
    """An expression in which some parts are replaced by letters that have their signs."""

    value: Expr
    givens: Givens
    parts: dict[Symbol, Expr]

    def released(self, expression: Basic) -> Basic:
        return expression.xreplace(self.parts)


def domain_of(expression: Expr, givens: Givens, effort: int = signs.EFFORT) -> Domain:
    return (
        UNIT
        if isinstance(expression, sigmoid)
        else _DOMAINS.get(signs.signs(expression, givens, effort), REALS)
    )


def held(expression: Expr, givens: Givens, wanted: Callable[[Expr], bool] = lambda part: True) -> Held:
    """Hold the outermost sums, sigmoids and their like that are wanted."""
    letters: dict[Expr, Symbol] = {}
    taken = sum(str(each.name).startswith("_held") for each in givens)

    def hold(part: Basic) -> Basic:
        if isinstance(part, _WHOLE) and wanted(part):
            return letters.setdefault(
                canonical(part, givens), Symbol(f"_held{taken + len(letters)}", real=True)
            )
        return part if isinstance(part, NAME_TYPES + _WHOLE) else rebuild(part, list(map(hold, part.args)))

    value = hold(expression)
    known = (declare(name, domain_of(part, givens, 0)) for part, name in letters.items())
    return Held(value, givens.plus(*known), {name: part for part, name in letters.items()})


@lru_cache(maxsize=5000)
def tidy(expression: Expr, givens: Givens) -> Expr:
    """A short form, in which each sum is simplified inside and then treated as one letter."""
    expression = _inside(with_complements(contract(expression, givens)), givens)
    forms = [expression, *_merged(expression, givens)]
    if not isinstance(expression, NAME_TYPES + _WHOLE) and not expression.is_Atom:
        whole = held(expression, givens)
        with suppress(Unsupported):
            forms.append(whole.released(simplify(whole.value, whole.givens)))
    if (
        expression.has(SymmetricEntry) and expression.count(Sum) > 1
    ):  # two sums may differ only by a transpose
        forms.append(simplify(expression, givens))
    return Add(*map(with_sign_inside, Add.make_args(min(forms, key=size))))


def _begins_with_data(factor: Expr) -> bool:
    """Such a bracket, as xᵢ − x̄, is the last to be turned."""
    counts = {term.could_extract_minus_sign(): len(free_names(term)) for term in Add.make_args(factor)}
    return counts.get(False, 0) > counts.get(True, 0)


def with_sign_inside(expression: Expr) -> Expr:
    """A minus sign goes into a difference, as in Σ(p − y)x, and (1/x)ᵃ is x⁻ᵃ."""
    expression = expression.replace(
        lambda part: part.is_Pow and part.exp.is_Rational and part.base.is_Pow and part.base.exp == -1,
        lambda part: part.base.base**-part.exp,
    )
    if not (expression.is_Mul and expression.could_extract_minus_sign()):
        return expression
    for factor in sorted(expression.args, key=_begins_with_data):
        if (
            isinstance(factor, Sum)
            and not (turned := with_sign_inside(-factor.function)).could_extract_minus_sign()
        ):
            return -expression / factor * Sum(turned, *factor.limits)
        is_difference = factor.is_Add and sorted(term.could_extract_minus_sign() for term in factor.args) == [
            False,
            True,
        ]
        if is_difference and factor.as_coeff_Add()[0] <= 0:
            return Mul(*(each for each in expression.args if each != factor), -1, -factor)
    return expression


def _inside(expression: Basic, givens: Givens) -> Basic:
    if isinstance(expression, Sum):
        inside = enter(expression, givens)
        body = _by_class(tidy(inside.body, inside.givens))
        picking = next(
            (each for each in Mul.make_args(body) if each.is_Add and _picks(each, inside.variable)), None
        )
        if picking is not None:
            terms = (contract(Sum(body / picking * each, inside.limits), givens) for each in picking.args)
            return Add(*(_inside(each, givens) for each in terms))
        return summed(body, inside.limits, givens)
    if isinstance(expression, sympy.Piecewise):
        return sympy.Piecewise(*((tidy(value, givens), condition) for value, condition in expression.args))
    return within(expression, givens, _inside)


def _picks(bracket: Expr, index: Symbol) -> bool:
    factors = (each for term in bracket.args for each in Mul.make_args(term))
    deltas = (each for each in factors if isinstance(each, sympy.KroneckerDelta))
    return any(index in each.args and not each.has(sympy.Indexed) for each in deltas)


def _from_the_mean(term: Expr, index: Symbol) -> Expr:
    """xᵢ − μ rather than μ − xᵢ."""
    factors = []
    for base, power in (each.as_base_exp() for each in Mul.make_args(term)):
        is_pair = base.is_Add and len(base.args) == 2 and power.is_Integer and not base.as_coeff_Add()[0]
        is_turned = is_pair and all(each.has(index) == each.could_extract_minus_sign() for each in base.args)
        factors += [(-1) ** power, (-base) ** power] if is_turned else [base**power]
    return Mul(*factors)


def _by_class(term: Expr) -> Expr:
    """Beside δ(yᵢ, k), the class yᵢ is k."""
    for delta in (each for each in Mul.make_args(term) if isinstance(each, sympy.KroneckerDelta)):
        for own, index in (delta.args, delta.args[::-1]):
            if isinstance(own, sympy.Indexed) and isinstance(index, Symbol):
                return delta * (term / delta).xreplace({own: index})
    return term


def summed(body: Expr, limits: tuple[Symbol, Expr, Expr], givens: Givens) -> Expr:
    """A sum, with its constant factor in front. A constant is counted."""
    content, body = body.primitive() if body.is_Add else (S.One, _from_the_mean(body, limits[0]))
    fixed, moving = split(body, limits[0])
    fixed *= content
    count = length(*limits[1:], givens) if moving == 1 else None
    return fixed * (Sum(moving, limits) if count is None else count) if body != 0 else body


def _merged(expression: Expr, givens: Givens) -> Iterator[Expr]:
    """With the terms that are sums over one range written as one."""
    groups = defaultdict(list)
    for term in Add.make_args(expression):
        totals = [each for each in Mul.make_args(term) if isinstance(each, Sum)]
        if len(totals) == 1:
            groups[totals[0].limits[-1][1:]].append((term, enter(totals[0], givens, apart_from=expression)))
    for group in (each for each in groups.values() if len(each) > 1):
        first = group[0][1]
        bodies = (
            Mul(*(each for each in Mul.make_args(term) if not isinstance(each, Sum)))
            * substitute(inside.body, {inside.variable: first.variable})
            for term, inside in group
        )
        rest = expression - Add(*(term for term, _ in group))
        yield rest + summed(tidy(Add(*bodies), first.givens), first.limits, givens)


# The sigmoid


def with_complements(expression: Basic) -> Basic:
    """Beside σ(u), write σ(−u) as 1 − σ(u)."""
    present = expression.atoms(sigmoid)
    turned = (each for each in present if each.args[0].could_extract_minus_sign())
    return expression.xreplace(
        {each: 1 - other for each in turned if (other := sigmoid(-each.args[0])) in present}
    )


def as_sigmoids(expression: Basic) -> Basic:
    """Write 1/(1 + e⁻ᵘ) as σ(u), and then e⁻ᵘσ(u) as σ(−u)."""
    if isinstance(expression, NAME_TYPES) or not expression.has(exp):
        return expression
    expression = rebuild(expression, [as_sigmoids(part) for part in expression.args])
    if expression.is_Pow and expression.exp.is_negative and isinstance(expression.base - 1, exp):
        return sigmoid(-(expression.base - 1).exp) ** -expression.exp
    factors = Mul.make_args(expression) if expression.is_Mul else ()
    for base, power in (each.as_base_exp() for each in factors):
        growth = next((each for each in factors if isinstance(each, exp)), None)
        if isinstance(base, sigmoid) and growth is not None and power.is_Integer:
            count = sympy.cancel(-growth.exp / base.args[0])
            if count.is_Integer and 0 < count <= power:
                return expression / growth * (sigmoid(-base.args[0]) / base) ** count
    return expression


# Terms in an unknown


def collected(expression: Expr, unknown: Expr, givens: Givens) -> dict[Expr, Expr]:
    """The coefficient of each function of the unknown, that of 1 included. The coefficients keep their shape."""
    found = _collect(expose(expression, head(unknown), givens), head(unknown), givens)
    return {statistic: each for statistic, each in found.items() if each != 0}


def _collect(expression: Expr, name: Basic, givens: Givens) -> dict[Expr, Expr]:
    if name not in givens.dependencies(expression):
        return {S.One: expression}
    if isinstance(expression, log) and (apart := logarithm(expression.args[0], givens)) != expression:
        return _collect(apart, name, givens)
    if expression.is_Add:
        return _gathered(pair for term in expression.args for pair in _collect(term, name, givens).items())
    base, power = expression.as_base_exp()
    if expression.is_Mul or (power.is_Integer and 1 < power <= HIGHEST_POWER):
        found = {S.One: S.One}
        for factor in expression.args if expression.is_Mul else [base] * power:
            own = _collect(factor, name, givens)
            found = _gathered((a * b, u * v) for a, u in found.items() for b, v in own.items())
        return found
    if isinstance(expression, Sum):
        return _gathered(_collect_sum(expression, name, givens))
    whole = held(expression, givens, lambda part: name not in givens.dependencies(part))
    terms = Add.make_args(whole.released(normal_form(whole.value, whole.givens)))
    return _gathered(apart_from(term, name, givens)[::-1] for term in terms)


def _collect_sum(total: Sum, name: Basic, givens: Givens) -> Iterator[tuple[Expr, Expr]]:
    inside = enter(total, givens)
    for statistic, coefficient in _collect(inside.body, name, inside.givens).items():
        if statistic.has(inside.variable):
            (fixed, moving), (outer, inner) = (
                split(each, inside.variable) for each in (coefficient, statistic)
            )
            yield outer * canonical(Sum(moving * inner, inside.limits), givens), fixed
        else:
            yield statistic, linear_sum(coefficient, inside.limits, givens)


def linear_sum(body: Expr, limits: tuple[Symbol, Expr, Expr], givens: Givens) -> Expr:
    """Σ(1 − xᵢ) as n − Σxᵢ. A product of brackets stays as it is."""
    fixed, moving = split(body, limits[0])
    if not moving.is_Add:
        return summed(body, limits, givens)
    return fixed * Add(*(linear_sum(term, limits, givens) for term in moving.args))


def _gathered(pairs: Iterator[tuple[Expr, Expr]]) -> dict[Expr, Expr]:
    found: dict[Expr, Expr] = defaultdict(lambda: S.Zero)
    for statistic, coefficient in pairs:
        found[statistic] += coefficient
    return dict(found)


def apart_from(term: Expr, name: Basic, givens: Givens) -> tuple[Expr, Expr]:
    """The factors that do not depend on a name, and those that do. A product over a range is split as well."""
    fixed, moving = S.One, S.One
    for factor in Mul.make_args(term):
        if name not in givens.dependencies(factor):
            fixed *= factor
        elif isinstance(factor, Product):
            inside = enter(factor, givens)
            constant, rest = apart_from(inside.body, name, inside.givens)
            fixed *= multiplied(constant, inside.limits, givens)
            moving *= Product(rest, inside.limits)
        else:
            moving *= factor
    return fixed, moving


def multiplied(body: Expr, limits: tuple[Symbol, Expr, Expr], givens: Givens) -> Expr:
    """A product over a range, in which constants become powers, and the exponents of a constant base are added."""
    fixed, moving = split(body, limits[0])
    if (count := length(*limits[1:], givens)) is None:
        return Product(body, limits)
    gathered, others = fixed**count, S.One
    for factor in Mul.make_args(moving):
        base, exponent = factor.as_base_exp()
        if not base.has(limits[0]) and signs.is_positive(base, givens):
            gathered *= base ** linear_sum(exponent, limits, givens)
        else:
            others *= factor
    return gathered * (Product(others, limits) if others != 1 else 1)


def gathered(expression: Basic, givens: Givens) -> Basic:
    """With every product so multiplied."""
    if not isinstance(expression, Product):
        return within(expression, givens, gathered)
    inside = enter(expression, givens)
    return multiplied(gathered(inside.body, inside.givens), inside.limits, givens)
