"""Putting a name back where its definition is written out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import permutations

import sympy
from sympy import Add, Basic, Expr, Symbol

from derive.algebra.binding import substitute
from derive.algebra.definitions import unabbreviated
from derive.algebra.givens import NAME_TYPES, Givens, arguments, free_names, head
from derive.algebra.operators import Every, split_binder
from derive.algebra.polynomials import powers
from derive.algebra.rewriting.arrange import size
from derive.algebra.rewriting.rewrites import canonical, within


def fold(expression: Basic, names: Sequence[Expr], givens: Givens) -> Basic:
    """Use defined names wherever that is shorter. A name may be defined in terms of those before it."""
    for place, name in enumerate(names):
        written = fold(unabbreviated(name, givens), names[:place], givens)
        expression = replaced(expression, written, name, arguments(name), givens)
    return expression


def by_equations(expression: Basic, givens: Givens) -> Basic:
    """Use each constraint that gives the value of a sum, as Σyₖ = 1 does."""
    for constraint in givens.constraints:
        indices = []
        while isinstance(constraint, Every):
            constraint, index, _, _ = split_binder(constraint)
            indices.append(index)
        if isinstance(constraint, sympy.Eq) and isinstance(constraint.lhs, sympy.Sum):
            expression = replaced(expression, constraint.lhs, constraint.rhs, indices, givens)
    return expression


def replaced(expression: Basic, old: Expr, new: Expr, indices: Sequence[Symbol], givens: Givens) -> Basic:
    """At any values of the indices, and also where `old` is only some of the terms or factors."""
    needed = set(map(head, free_names(old))) - set(indices)

    def visit(part: Basic, known: Givens) -> Basic:
        if isinstance(part, NAME_TYPES) or not needed <= known.dependencies(part):
            return part
        part = within(part, known, visit)
        for values in _places(part, indices) if isinstance(part, Expr) else ():
            pattern, name = (substitute(each, values) for each in (old, new))
            part = min([part, *_uses(canonical(part, known), canonical(pattern, known), name)], key=size)
        return part

    return visit(expression, givens) if needed and not isinstance(old, NAME_TYPES) else expression


def _places(part: Expr, indices: Sequence[Symbol]) -> Iterator[dict[Basic, Expr]]:
    names = free_names(part)
    found = {each for name in names for each in arguments(name) if free_names(each) <= names}
    for values in permutations(sorted(found, key=sympy.default_sort_key), len(indices)):
        yield dict(zip(indices, values, strict=True))


def _uses(part: Expr, pattern: Expr, name: Expr) -> Iterator[Expr]:
    if part == pattern:
        yield name
    elif pattern.is_Add and part.is_Add:
        sides = (side for side in (1, -1) if set(Add.make_args(side * pattern)) <= set(part.args))
        yield from (part - side * pattern + side * name for side in sides)
    elif pattern.is_Mul and (part.is_Mul or part.is_Pow):
        own, wanted = powers(part)[1], powers(pattern)[1]
        ratios = [own.get(atom, 0) / power for atom, power in wanted.items()]
        if all(each >= 1 for each in ratios) or all(each <= -1 for each in ratios):
            yield part * (name / pattern) ** int(min(ratios, key=abs))
