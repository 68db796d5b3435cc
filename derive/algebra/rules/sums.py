"""The normal form of sums, products and maxima over a range of symbolic length."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, permutations

import sympy
from sympy import Add, Expr, Indexed, KroneckerDelta, Mul, Product, S, Sum, Symbol, exp, log

from derive.algebra import normal, signs
from derive.algebra.binding import JOIN, depends_on, substitute
from derive.algebra.definitions import Inside, enter
from derive.algebra.givens import Givens
from derive.algebra.matrices import is_symmetric
from derive.algebra.operators import InertIntegral, InertSum, InverseEntry, Maximum, Unsupported, Vector
from derive.algebra.polynomials import multiply, raised
from derive.algebra.rules import elementary, series

Limits = tuple[Symbol, Expr, Expr]
LONGEST_WRITTEN_OUT = 200
MOST_ORDERS = 120
_INERT: dict[object, type[Expr]] = {Sum: InertSum, sympy.Integral: InertIntegral}


@lru_cache(maxsize=20_000)
def close(binder: Callable[..., Expr], body: Expr, limits: Limits) -> Expr:
    """Bind a variable under a name that depends only on how deep the body nests, so equal sums look equal."""
    variable, lower, upper = limits
    height = max((int(each.name[2:]) for each in body.atoms(Symbol) if each.name.startswith("_h")), default=0)
    canonical = Symbol(f"_h{height + 1}", **({"integer": True} if variable.is_integer else {"real": True}))
    parts = body.xreplace({variable: canonical}), (canonical, lower, upper)
    return found if (found := binder(*parts)).free_symbols else _INERT.get(binder, binder)(*parts)


def split(term: Expr, variable: Symbol) -> tuple[Expr, Expr]:
    """The factors of a term that do not depend on a variable, and those that do."""
    moving, fixed = sympy.sift(Mul.make_args(term), lambda factor: depends_on(factor, variable), binary=True)
    return Mul(*fixed), Mul(*moving)


def length(lower: Expr, upper: Expr, givens: Givens) -> Expr | None:
    """How many terms a range has, unless its end may lie so far below its start that the count is wrong."""
    count = upper - lower + 1
    return count if not count.is_infinite and signs.is_not_negative(count, givens) else None


def _open(binder: Expr, givens: Givens) -> Inside:
    inside = enter(binder, givens)
    lower, upper = normal.normal_form(inside.lower, givens), normal.normal_form(inside.upper, givens)
    for end in (lower, upper):
        if not (end.is_infinite or signs.is_integer(end, givens)):
            raise Unsupported(f"the limit {end} is not known to be an integer")
    return Inside(inside.body, inside.variable, lower, upper, inside.givens)


def _written_out(binder: Expr, inside: Inside, givens: Givens) -> Expr | None:
    count = inside.upper - inside.lower + 1
    if not count.is_Integer or count > LONGEST_WRITTEN_OUT:
        return None
    terms = [substitute(inside.body, {inside.variable: inside.lower + step}) for step in range(count)]
    return normal.normal_form(JOIN[binder.func](*terms), givens)


def normal_sum(binder: Sum, givens: Givens) -> Expr:
    inside = _open(binder, givens)
    if (written := _written_out(binder, inside, givens)) is not None:
        return written
    terms = Add.make_args(normal.normal_form(_with_deltas_apart(inside), inside.givens))
    parts = [split(term, inside.variable) for term in terms if term != 0]
    if (known := _known_series(inside, parts, givens)) is not None:
        return known
    if not inside.is_finite:  # the order of an infinite sum matters, so it is not swapped
        return Add(*(fixed * close(Sum, moving, inside.limits) for fixed, moving in parts))
    return Add(*(_normal_term(flatten(term, (inside.limits,), inside.givens), givens) for term in terms))


def _with_deltas_apart(inside: Inside) -> Expr:
    """Γ(α + δ) is Γ(α) in every term but one."""
    for call in inside.body.atoms(sympy.gamma):
        for delta in call.atoms(KroneckerDelta):
            if inside.variable in delta.args and signs.is_positive(
                call.xreplace({delta: S.Zero}), inside.givens
            ):
                apart, same = (inside.body.xreplace({delta: value}) for value in (S.Zero, S.One))
                if signs.is_positive(call.xreplace({delta: S.One}), inside.givens) and not apart.has(
                    S.NaN, sympy.zoo
                ):
                    return apart + delta * (same - apart)
    return inside.body


def _known_series(inside: Inside, parts: list[tuple[Expr, Expr]], givens: Givens) -> Expr | None:
    index, lower, upper = inside.limits
    if inside.is_finite and length(lower, upper, givens) is not None:
        values = [series.up_to(moving, index, lower, upper, givens) for _, moving in parts]
        if None not in values and any(moving != 1 for _, moving in parts):
            return _total(parts, values, givens)
    if lower.is_infinite or (inside.is_finite and not any(moving.has(sympy.gamma) for _, moving in parts)):
        return None
    if lower != 0:
        shifted = Sum(substitute(inside.body, {index: index + lower}), (index, 0, upper - lower))
        found = None if inside.is_finite else normal_sum(shifted, givens)
        return None if found is None or found.has(S.Infinity) else found
    values = [series.look_up(moving, index, upper, givens) for _, moving in parts]
    return None if None in values else _total(parts, values, givens)


def _total(parts: list[tuple[Expr, Expr]], values: list[Expr | None], givens: Givens) -> Expr:
    return normal.normal_form(
        Add(*(fixed * each for (fixed, _), each in zip(parts, values, strict=True))), givens
    )


@dataclass(frozen=True)
class Flat:
    """One monomial summed over several ranges, which do not depend on one another."""

    term: Expr
    ranges: tuple[Limits, ...]
    givens: Givens

    def summed(self, term: Expr, without: Symbol) -> Expr:
        rest = [limits for limits in self.ranges if limits[0] != without]
        return Sum(term, *rest) if rest else term


def flatten(term: Expr, ranges: tuple[Limits, ...], givens: Givens) -> Flat:
    """Draw out the inner sums that depend on the ranges' indices: Σᵢ aᵢ Σⱼ bᵢⱼ is Σᵢⱼ aᵢbᵢⱼ."""
    indices = [limits[0] for limits in ranges]
    for factor in Mul.make_args(term):
        base, exponent = factor.as_base_exp()
        if not (isinstance(base, Sum) and exponent.is_Integer and exponent > 0):
            continue
        inside = enter(base, givens, apart_from=term)
        ends = sympy.Tuple(inside.lower, inside.upper)
        if inside.is_finite and any(depends_on(base, index) for index in indices) and not ends.has(*indices):
            return flatten(term / base * inside.body, (*ranges, inside.limits), inside.givens)
    return Flat(term, ranges, givens)


def _normal_term(flat: Flat, givens: Givens) -> Expr:
    for limits in flat.ranges:
        contracted = contract_delta(flat, limits)
        contracted = _contract_inverse(flat, limits) if contracted is None else contracted
        if contracted is not None:
            return normal.normal_form(flat.summed(contracted, without=limits[0]), givens)
    nestings = {_nest(flat.term, order, givens) for order in islice(permutations(flat.ranges), MOST_ORDERS)}
    # SymPy's key begins with the number of nodes, so the most compact nesting wins.
    return multiply([next(sympy.ordered(nestings))])


def _nest(term: Expr, order: tuple[Limits, ...], givens: Givens) -> Expr:
    for limits in order:
        fixed, moving = split(term, limits[0])
        count = length(*limits[1:], givens) if moving == 1 else None
        term = fixed * (close(Sum, moving, limits) if count is None else count)
    return term


def contract_delta(flat: Flat, limits: Limits) -> Expr | None:
    """Σₜ δ(t, a) f(t) is f(a), provided that a is an integer in the range."""
    index, lower, upper = limits
    for factor in Mul.make_args(flat.term):
        if not isinstance(factor, KroneckerDelta):
            continue
        difference = factor.args[0] - factor.args[1]
        for target in (index - difference, index + difference):
            if depends_on(target, index) or not signs.is_integer(target, flat.givens):
                continue
            if all(signs.is_not_negative(gap, flat.givens) for gap in (target - lower, upper - target)):
                return substitute(flat.term / factor, {index: target})
    return None


def _contract_inverse(flat: Flat, limits: Limits) -> Expr | None:
    """Σₜ A[a, t] A⁻¹[t, b] is δ(a, b), and likewise in the other order."""
    index, *ends = limits
    fixed, moving = split(flat.term, index)
    for inverse, entry in permutations(Mul.make_args(moving)) if len(Mul.make_args(moving)) == 2 else ():
        if not (isinstance(inverse, InverseEntry) and isinstance(entry, Indexed) and entry.rank == 2):
            continue
        whole = all([axis.lower, axis.upper] == ends for axis in flat.givens.shape(entry))
        if whole and is_symmetric(entry) and entry.base == inverse.args[0].base:
            outer = [each for part in (entry, inverse.args[0]) for each in part.indices if each != index]
            if len(outer) == 2 and not sympy.Tuple(*outer).has(index):
                return fixed * KroneckerDelta(*outer)
        for left, right in permutations([entry, inverse.args[0]]):
            outer = [left.indices[0], right.indices[1]]
            meets = left.base == right.base and left.indices[1] == right.indices[0] == index
            if whole and meets and not sympy.Tuple(*outer).has(index):
                return fixed * KroneckerDelta(*outer)
    return None


def normal_product(binder: Product, givens: Givens) -> Expr:
    """A product of positive factors is the exponential of a sum; other factors stay in a product."""
    inside = _open(binder, givens)
    if (written := _written_out(binder, inside, givens)) is not None:
        return written
    if not inside.is_finite:
        raise Unsupported(f"no rule for the infinite {binder}")
    coefficient, factors = elementary.oriented_factors(inside.body, inside.givens)
    count = length(inside.lower, inside.upper, givens)
    parts = []
    for factor, exponent in [(coefficient, S.One), *factors]:
        if signs.is_positive(factor, inside.givens):
            parts.append(normal.normal_form(exp(Sum(exponent * log(factor), inside.limits)), givens))
        elif count is not None and not depends_on(factor, inside.variable):
            parts.append(normal.normal_form(raised(factor, exponent) ** count, givens))
        elif exponent.is_Integer:
            parts.append(close(Product, factor, inside.limits) ** exponent)
        else:
            parts.append(close(Product, raised(factor, exponent), inside.limits))
    return multiply(parts)


def normal_vector(binder: Vector, givens: Givens) -> Expr:
    inside = _open(binder, givens)
    return close(Vector, normal.normal_form(inside.body, inside.givens), inside.limits)


def normal_maximum(binder: Maximum, givens: Givens) -> Expr:
    inside = _open(binder, givens)
    terms = Add.make_args(normal.normal_form(inside.body, inside.givens))
    moving, fixed = sympy.sift(terms, lambda term: depends_on(term, inside.variable), binary=True)
    return Add(*fixed, close(Maximum, Add(*moving), inside.limits) if moving else 0)
