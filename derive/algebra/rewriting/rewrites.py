"""Single moves of the blackboard, which change one thing and leave the rest as it was written."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import sympy
from sympy import Add, Basic, Expr, KroneckerDelta, Mul, Product, Sum, Symbol, exp, log

from derive.algebra import signs
from derive.algebra.binding import JOIN, depends_on, substitute
from derive.algebra.definitions import Inside, enter, expose
from derive.algebra.givens import NAME_TYPES, Givens, free_names
from derive.algebra.operators import BINDERS, CONTINUOUS_BINDERS, InverseEntry, Slope, rebuild, split_binder
from derive.algebra.rules import sums

Rewrite = Callable[[Basic, Givens], Basic]


def within(expression: Basic, givens: Givens, rewrite: Rewrite) -> Basic:
    """Apply a rewrite to each part of an expression, knowing the range of a bound variable."""
    if isinstance(expression, (*NAME_TYPES, InverseEntry, sympy.Derivative, Slope)):
        return expression
    if isinstance(expression, BINDERS):
        inside = enter(expression, givens)
        return expression.func(rewrite(inside.body, inside.givens), inside.limits)
    return rebuild(expression, [rewrite(part, givens) for part in expression.args])


def contract(expression: Basic, givens: Givens) -> Basic:
    """Keep, of each sum, only the term that a Kronecker delta picks."""
    if not expression.has(KroneckerDelta):
        return expression
    expression = within(expression, givens, contract)
    if not isinstance(expression, Sum) or not (inside := enter(expression, givens)).is_finite:
        return expression
    picked = _picked(inside.body, inside)
    return expression if picked is None else contract(picked, givens)


def _picked(body: Expr, inside: Inside) -> Expr | None:
    if body.is_Add:
        terms = {term: _picked(term, inside) for term in body.args}
        rest = Add(*(term for term, picked in terms.items() if picked is None))
        picks = [picked for picked in terms.values() if picked is not None]
        return Add(*picks, Sum(rest, inside.limits) if rest != 0 else 0) if picks else None
    picked = sums.contract_delta(sums.Flat(body, (inside.limits,), inside.givens), inside.limits)
    if picked is not None:
        return picked
    for factor in Mul.make_args(body):
        if factor.is_Add and factor.has(KroneckerDelta) and depends_on(factor, inside.variable):
            rest = body / factor
            parts = [_picked(rest * term, inside) for term in factor.args]
            if None not in parts:
                return Add(*parts)
        if isinstance(factor, Sum) and factor.has(KroneckerDelta):
            inner = enter(factor, inside.givens, apart_from=body)
            if inner.is_finite and not sympy.Tuple(inner.lower, inner.upper).has(inside.variable):
                swapped = _picked(body / factor * inner.body, replace(inside, givens=inner.givens))
                if swapped is not None:
                    return Sum(swapped, inner.limits)
    return None


def logarithm(expression: Expr, givens: Givens) -> Expr:
    """The logarithm, with each product of positive factors turned into a sum."""
    if isinstance(expression, exp):
        return expression.exp
    if isinstance(expression, Product):
        inside = enter(expression, givens)
        if inside.is_finite and signs.is_positive(inside.body, inside.givens):
            return Sum(logarithm(inside.body, inside.givens), inside.limits)
    if expression.is_Pow and signs.is_positive(expression.base, givens):
        inner = logarithm(expression.base, givens)
        side = -1 if all(term.could_extract_minus_sign() for term in Add.make_args(inner)) else 1
        return Mul(side, expression.exp, side * inner)
    if expression.is_Mul:
        positive, others = sympy.sift(
            expression.args, lambda each: signs.is_positive(each, givens), binary=True
        )
        constants, positive = sympy.sift(positive, lambda each: each.is_number, binary=True)
        constant = log(Mul(*constants)) if Mul(*constants) >= 1 else -log(1 / Mul(*constants))
        return Add(constant, log(Mul(*others)), *(logarithm(each, givens) for each in positive))
    return log(expression)


def split_logarithms(expression: Basic, givens: Givens) -> Basic:
    if not expression.has(log):
        return expression
    expression = within(expression, givens, split_logarithms)
    return logarithm(expression.args[0], givens) if isinstance(expression, log) else expression


def take_out_constants(expression: Expr, givens: Givens) -> Expr:
    """Σ(a + b·uᵢ) as n·a + b·Σuᵢ, with the logarithms in a joined."""
    if not isinstance(expression, Sum):
        return expression
    indices = [limits[0] for limits in expression.limits]
    counts = [sums.length(lower, upper, givens) for _, lower, upper in expression.limits]
    if None in counts:
        return expression
    moving, fixed = sympy.sift(
        Add.make_args(expression.function), lambda term: term.has(*indices), binary=True
    )
    parts = [term.as_independent(*indices, as_Add=False) for term in moving]
    # Each logarithm is defined, so its argument is positive.
    joined = sympy.logcombine(Add(*fixed), force=True)
    return Add(Mul(*counts, joined), *(factor * Sum(rest, *expression.limits) for factor, rest in parts))


def peel(binder: Expr, givens: Givens, last: bool) -> Expr | None:
    """A sum or product with its first or last term written apart, if it surely has one."""
    inside = enter(binder, givens)
    end = inside.upper if last else inside.lower
    if end.is_infinite or not signs.is_not_negative(inside.upper - inside.lower, givens):
        return None
    rest = (inside.lower, inside.upper - 1) if last else (inside.lower + 1, inside.upper)
    term = substitute(inside.body, {inside.variable: end})
    return JOIN[binder.func](term, binder.func(inside.body, (inside.variable, *rest)))


def name_indices(expression: Basic, givens: Givens, like: Basic = sympy.S.Zero) -> Basic:
    """Give bound variables the letters that the givens, or the expression `like`, use for their range."""
    usual = [limits for binder in sympy.preorder_traversal(like) for limits in getattr(binder, "limits", ())]
    usual += [
        (each.name, each.domain.lower, each.domain.upper)
        for each in givens
        if isinstance(each.name, Symbol) and each.value is None and each.domain.integer
    ]
    usual = [limits for limits in usual if not limits[0].name.startswith("_")]
    free = free_names(expression) | free_names(like)

    def letter(binder: Basic, around: frozenset[Symbol]) -> Symbol:
        _, variable, lower, upper = split_binder(binder)
        taken = around | givens.dependencies(binder)
        unused = (limits for limits in usual if limits[0] not in taken)
        kin = [limits for limits in unused if limits[0].is_integer == variable.is_integer]
        fitting = [name for name, *ends in kin if ends == [lower, upper]]
        fitting += [name for name, _, end in kin if (end - upper).is_Integer]
        if variable.is_integer:
            fitting = [name for name in fitting if name not in free]
        used = {str(name) for name in (*taken, *free, *(each.name for each in givens))}
        spare = (name for name in "ijklmrstuvabcefgh"[0 if variable.is_integer else 7 :] if name not in used)
        return fitting[0] if fitting else Symbol(next(spare, variable.name), **variable.assumptions0)

    def hides(binder: Basic, around: frozenset[Symbol]) -> bool:
        """Whether a sum's index also means something else in the same line."""
        return not isinstance(binder, CONTINUOUS_BINDERS) and split_binder(binder)[1] in free | around

    def rename(part: Basic, around: frozenset[Symbol]) -> Basic:
        if isinstance(part, BINDERS):
            body, variable, *ends = split_binder(part)
            if isinstance(part, sympy.Integral) and variable in around:
                primed = Symbol(f"{variable}'", **variable.assumptions0)
                body, variable = substitute(expose(body, variable, givens), {variable: primed}), primed
            name = letter(part, around) if variable.name.startswith("_") or hides(part, around) else variable
            return part.func(
                rename(substitute(body, {variable: name}), around | {name}),
                (name, *(rename(end, around) for end in ends)),
            )
        if not part.has(*BINDERS):
            return part
        return rebuild(part, [rename(each, around) for each in part.args])

    return rename(expression, frozenset())


@lru_cache(maxsize=20_000)
def canonical(expression: Basic, givens: Givens) -> Basic:
    """With bound variables named by their depth, so that sums which differ only in those names are equal."""
    if not expression.has(*BINDERS):
        return expression
    if not isinstance(expression, BINDERS):
        return within(expression, givens, canonical)
    inside = enter(expression, givens)
    return sums.close(expression.func, canonical(inside.body, inside.givens), inside.limits)
