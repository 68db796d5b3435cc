"""Finding the vector at which a loss is least: entry by entry or by a linear system, with Lagrange's multiplier."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, combinations

import sympy
from sympy import Basic, Expr, Indexed, IndexedBase, S, Sum

from derive.algebra import signs
from derive.algebra.binding import put_in, substitute
from derive.algebra.calculus import differentiate
from derive.algebra.definitions import enter, everywhere, expose, is_built, unabbreviated
from derive.algebra.domains import POSITIVE, REALS
from derive.algebra.givens import Givens, declare, define, free_names, head
from derive.algebra.matrices import Symmetric, inverse_entry
from derive.algebra.normal import normal_form
from derive.algebra.operators import (
    Determinant,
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
    lines = loss = _with_scatter(loss, unknown) if is_built(unknown, loss.givens) else loss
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
    lines = _convex(
        lines.assuming(*_inside(root, unknown, lines.givens, condition)), loss.subject, unknown, slope.value
    )
    best = lines.given(define(name, Minimiser(loss.subject, unknown, condition), **written)).about(name)
    if is_built(unknown, lines.givens):
        return best.becomes(root, "Set to zero, and solve for {}.", unknown)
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
        return (_of_covariance if is_built(unknown, givens) else _by_columns)(slope, unknown)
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


def _by_columns(slope: Derivation, unknown: Indexed) -> tuple[Derivation, Expr]:
    """A matrix whose columns, or whose rows, each solve a system of their own."""
    value = expose(slope.value, unknown.base, slope.givens)
    entries = [each for each in value.atoms(Indexed) if each.base == unknown.base]
    for place in (
        place for place in (0, 1) if {each.indices[place] for each in entries} == {unknown.indices[place]}
    ):
        part = array("_part")[unknown.indices[1 - place]]
        alone = value.xreplace({each: part.base[each.indices[1 - place]] for each in entries})
        lines, root = stationary(consider(alone, slope.givens.plus(declare(part))), part)
        hidden = (lines.givens.hidden_dependencies(each.args[0]) for each in root.atoms(InverseEntry))
        if not any(unknown.indices[place] in each for each in hidden):
            back = {part.base: lambda index, own=part.indices[0]: unknown.xreplace({own: index})}
            known = replace(slope, givens=lines.givens.without(part))
            return known.becomes(substitute(lines.value, back), "Gather the terms in {}.", unknown), root
    raise Unsupported("a matrix is solved for only if its rows or its columns share one linear system")


def _with_scatter(loss: Derivation, unknown: Indexed) -> Derivation:
    """Name the matrix that a covariance's inverse is multiplied by."""
    (row, column), givens = unknown.indices, loss.givens
    inverse = array("_inverse")[row, column]
    own = (each for each in loss.value.atoms(InverseEntry) if each.args[0].base == unknown.base)
    value = loss.value.xreplace({each: inverse.base[each.args[0].indices] for each in own})
    factor = tidying.tidy(differentiate(value, inverse, givens), givens)
    if factor == 0 or {inverse.base, unknown.base} & givens.dependencies(factor):
        raise Unsupported("a covariance is solved for only where the loss is linear in its inverse")
    scale, label = systems.scale_of(factor, (row, column)), unused(givens, "S", "C")
    entry = divided(factor, scale)
    scatter, givens = named_matrix(entry, (row, column), givens, label, matrix=letter(label))
    lines = replace(loss, givens=givens).introduce(
        scatter, entry, "Name the scatter matrix.", matrix=letter(label)
    )
    span = givens.domain(row).lower, givens.domain(row).upper
    trace = scale * Sum(InverseEntry(unknown) * scatter, (column, *span), (row, *span))
    rest = systems.at_zero(value, inverse)
    positive = {each: sympy.Dummy(positive=True) for each in rest.atoms(Determinant)}
    rest = sympy.expand(rest.xreplace(positive)).xreplace({own: each for each, own in positive.items()})
    return lines.becomes(rest + trace, "Gather the terms in {}.", InverseEntry(unknown)).adopted()


def _of_covariance(slope: Derivation, unknown: Indexed) -> tuple[Derivation, Expr]:
    """Multiplying by the matrix on both sides undoes its inverses."""
    (row, column), givens, matrix = unknown.indices, slope.givens, unknown.base
    left, right = sympy.symbols("_left _right", integer=True)
    span = givens.domain(row).lower, givens.domain(row).upper

    def between(middle: Expr) -> Expr:
        inner = substitute(middle, {row: left, column: right})
        return Sum(matrix[left, row] * Sum(inner * matrix[column, right], (right, *span)), (left, *span))

    plain = arrange.simplify(between(slope.value), givens)
    alone = plain.xreplace({unknown: (entry := real("_entry"))})
    if matrix in givens.dependencies(alone):
        raise Unsupported("the equation has no single solution in closed form")
    lines = slope.about(between(slope.subject)).becomes(plain, "Multiply by {} on both sides.", unknown)
    return lines, roots.zero(alone, entry, givens)


def divided(total: Expr, scale: Expr) -> Expr:
    return sympy.Add(*(tidying.with_sign_inside(term / scale) for term in sympy.Add.make_args(total)))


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
    met = put_in(condition, {unknown: root})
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


def _inside(root: Expr, unknown: Indexed, givens: Givens, condition: Basic) -> list[Basic]:
    """That no entry leaves its domain. Positive entries stay below what they add up to."""
    domain = givens.domain(unknown)
    is_simplex = (
        domain.lower == 0
        and isinstance(condition, sympy.Eq)
        and condition.lhs.has(Sum)
        and (domain.upper - condition.rhs).is_extended_nonnegative
    )
    gaps = [root - domain.lower] * bool(domain.lower.is_finite)
    gaps += [domain.upper - root] * bool(domain.upper.is_finite and not is_simplex)
    needed = list(roots.needed([sympy.fraction(each)[0] if is_simplex else each for each in gaps], givens))
    if needed and root.has(InverseEntry):
        raise Unsupported("a linear system's solution may leave the bounds that the unknown is given")
    return [everywhere(each, unknown, givens) for each in needed]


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
            said = (everywhere(sympy.Gt(each.name, 0, evaluate=False), each.name, known) for each in chosen)
            return known.assuming(*said)
    return givens
