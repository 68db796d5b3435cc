"""Finding the vector at which a loss is least: entry by entry or by a linear system, with Lagrange's multiplier."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, combinations

import sympy
from sympy import Basic, Expr, Indexed, IndexedBase, S, Sum

from derive.algebra import signs
from derive.algebra.binding import substitute
from derive.algebra.definitions import enter, expose, unabbreviated
from derive.algebra.domains import POSITIVE, REALS
from derive.algebra.givens import Givens, declare, define, free_names, head
from derive.algebra.matrices import Symmetric, inverse_entry
from derive.algebra.normal import normal_form
from derive.algebra.operators import (
    Every,
    Iff,
    InverseEntry,
    Minimiser,
    Unsupported,
    Vector,
    derivative,
    equation,
)
from derive.algebra.polynomials import cancels
from derive.algebra.rewriting import arrange, rewrites, roots, systems, tidying
from derive.blackboard.derivation import Derivation, consider
from derive.blackboard.letters import array, other_index, real, unused
from derive.notation.names import letter

MOST_ASSUMED = 3


def least(
    loss: Derivation, unknown: Indexed, name: Expr, written: Mapping[str, str | None], condition: Basic
) -> Derivation:
    lines = loss
    if condition is not S.true:
        multiplier, total = real(unused(loss.givens, "lambda", "nu", "kappa")), real("lagrangian#")
        with_gap = loss.subject + multiplier * (condition.lhs - condition.rhs)
        lines = loss.given(declare(multiplier), define(total, with_gap, latex=r"\mathcal{L}")).about(total)
        lines = lines.becomes(with_gap, "Add the constraint, with Lagrange's multiplier {}.", multiplier)
        lines = replace(lines, value=with_gap.xreplace({loss.subject: loss.value}))
    slope = lines.differentiate(unknown).tidy()
    lines, root = stationary(slope, unknown)
    if condition is not S.true:
        lines, root = _meeting(lines, unknown, root, condition, multiplier)
    lines = _convex(lines.assuming(*_inside(root, unknown, lines.givens)), loss.subject, unknown, slope.value)
    best = lines.given(define(name, Minimiser(loss.subject, unknown, condition), **written)).about(name)
    return best.becomes(root, "The loss is convex, so it is least where its gradient vanishes.")


def stationary(slope: Derivation, unknown: Indexed) -> tuple[Derivation, Expr]:
    """The vector at which the current value vanishes in every entry."""
    givens, entry = slope.givens, real("_entry")
    alone = expose(slope.value, unknown.base, givens).xreplace({unknown: entry})
    if unknown.base not in givens.dependencies(alone):
        root = roots.zero(alone, entry, givens.plus(declare(entry, givens.domain(unknown))))
        claim = Iff(equation(slope.subject, S.Zero), equation(unknown, root))
        return slope.states(claim, "Set to zero, and solve for {}.", unknown), root
    if unknown.rank > 1:
        raise Unsupported("a linear system is solved for a vector, not for a matrix")
    matrix, constant, columns = systems.linear(slope.value, unknown, givens)
    (row,), column = unknown.indices, other_index(unknown.indices[0], givens)
    matrix, span = substitute(matrix, {columns.variable: column}), (column, *columns.limits[1:])
    scale = systems.scale_of(matrix, (row, column))
    matrix, right = (divided(each, scale) for each in (matrix, -constant))
    square = Vector(Vector(matrix, span), (row, *span[1:]))
    if (inverse := inverse_entry(square, row, column)).has(square):
        matrix, givens = named_matrix(matrix, (row, column), givens, "_system", is_inline=True)
        inverse = InverseEntry(matrix)
    gathered = sympy.Mul(scale, Sum(matrix * unknown.base[column], span) - right, evaluate=scale == 1)
    lines = replace(slope, givens=givens).becomes(gathered, "Gather the terms in {}.", unknown)
    return lines, solution(inverse, right, row, span, givens)


def divided(total: Expr, scale: Expr) -> Expr:
    return sympy.Add(*(term / scale for term in sympy.Add.make_args(total)))


def solution(inverse: Expr, right: Expr, row: Expr, span: tuple[Expr, Expr, Expr], givens: Givens) -> Expr:
    """A matrix times a vector. Where the vector is the inverse of that matrix times another, they cancel."""
    product = rewrites.contract(Sum(inverse * substitute(right, {row: span[0]}), span), givens)
    forms = [product]
    if isinstance(product, Sum):
        forms = [tidying.summed(product.function, span, givens)] if len(product.limits) == 1 else forms
    cancelled = normal_form(product, givens)
    if not cancelled.has(InverseEntry):
        forms.append(tidying.tidy(arrange.arrange(cancelled, givens), givens))
    return min(forms, key=arrange.size)


def named_matrix(
    entry: Expr, indices: tuple[Expr, Expr], givens: Givens, label: str, **written: object
) -> tuple[Indexed, Givens]:
    """The algebra inverts only a matrix that has a name."""
    mirrored = substitute(entry, dict(zip(indices, indices[::-1], strict=True)))
    kind = Symmetric if cancels(normal_form(entry - mirrored, givens)) else IndexedBase
    name = kind(unused(givens, label), real=True)[indices]
    return name, givens.plus(define(name, entry, **written))


def _meeting(
    lines: Derivation, unknown: Indexed, root: Expr, condition: Basic, multiplier: Expr
) -> tuple[Derivation, Expr]:
    """The multiplier is what makes the root meet the constraint."""
    rules = {unknown.base: lambda *places: substitute(root, dict(zip(unknown.indices, places, strict=True)))}
    met = substitute(condition, rules)
    value = counted(roots.zero(met.lhs - met.rhs, multiplier, lines.givens), lines.givens)
    lines = lines.states(Iff(met, equation(multiplier, value)), "The constraint fixes {}.", multiplier)
    return lines, tidying.tidy(substitute(root, {multiplier: value}), lines.givens)


def counted(expression: Expr, givens: Givens) -> Expr:
    """With each sum worked out, if its definitions make that shorter: the counts of the classes add up to n."""

    def shortest(part: Basic, known: Givens) -> Basic:
        if not isinstance(part, Sum):
            return rewrites.within(part, known, shortest)
        inside = enter(part, known)
        if inside.body.is_Add:
            return sympy.Add(
                *(shortest(tidying.summed(each, inside.limits, known), known) for each in inside.body.args)
            )
        return min(part, arrange.simplify(unabbreviated(part, known), known), key=arrange.size)

    return shortest(expression, givens)


def _inside(root: Expr, unknown: Indexed, givens: Givens) -> list[Basic]:
    """That no entry falls below its domain. On a simplex, none is then above it."""
    domain = givens.domain(unknown)
    if domain.lower.is_infinite:
        return []
    above = sympy.fraction(root - domain.lower)[0]
    return [_everywhere(each, unknown, givens) for each in roots.needed([above], givens)]


def _everywhere(condition: Basic, name: Expr, givens: Givens) -> Basic:
    for index, axis in (
        zip(name.indices, givens.shape(name), strict=True) if isinstance(name, Indexed) else ()
    ):
        condition = Every(condition, (index, axis.lower, axis.upper))
    return condition


def _convex(lines: Derivation, loss: Expr, unknown: Indexed, gradient: Expr) -> Derivation:
    """The second-order condition. A weight or a penalty whose sign was not given is assumed to be positive."""
    if unknown.rank > 1:
        return lines
    label = unused(lines.givens, "v", "u", "h")
    (row,), (axis,) = unknown.indices, lines.givens.shape(unknown)
    direction, column = array(label), other_index(row, lines.givens)
    givens = lines.givens.plus(declare(direction[row], vector=rf"\mathbf{{{letter(label)}}}"))
    form = tidying.tidy(
        arrange.simplify(systems.curvature(gradient, unknown, direction, givens), givens), givens
    )
    givens = _with_signs(form, givens)
    hessian = derivative(loss, unknown, unknown.base[column])
    span = (axis.lower, axis.upper)
    along = Sum(direction[row] * Sum(hessian * direction[column], (column, *span)), (row, *span))
    curvature = consider(along, givens).becomes(form, "The curvature along any direction {}.", direction[row])
    shown = curvature.states(
        sympy.Ge(curvature.value, 0, evaluate=False), "The second-order condition holds."
    )
    return replace(lines.then(shown), givens=givens.without(direction[row]))


def _with_signs(form: Expr, givens: Givens) -> Givens:
    names = {givens.declaration(each) for each in free_names(form) if head(each) in givens.dependencies(form)}
    free = [each for each in givens if each in names and each.domain == REALS and each.value is None]
    free = [each for each in free if len(getattr(each.name, "indices", ())) < 2]
    for chosen in chain.from_iterable(combinations(free, count) for count in range(MOST_ASSUMED + 1)):
        known = givens.plus(*(replace(each, domain=POSITIVE) for each in chosen))
        if signs.signs(form, known, 0) <= signs.NOT_NEGATIVE:
            said = (_everywhere(sympy.Gt(each.name, 0, evaluate=False), each.name, known) for each in chosen)
            return known.assuming(*said)
    return givens
