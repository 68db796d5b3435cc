"""Which indices can be left unwritten, because the expression is a vector along them."""

from __future__ import annotations

import sympy
from sympy import Basic, Expr, Indexed, KroneckerDelta, Mul, Sum, Symbol

from derive.algebra.binding import depends_on
from derive.algebra.givens import Givens, free_names
from derive.algebra.operators import Iff, InverseEntry, split_binder
from derive.algebra.rules.sums import split

Range = tuple[Symbol, Expr, Expr]


def hidden_indices(expression: Basic, givens: Givens) -> list[Symbol]:
    """The free indices along which a whole line is a vector or a matrix, the row's first."""
    found = [
        each.name
        for each in givens
        if isinstance(each.name, Symbol)
        and each.name in free_names(expression)
        and not any(depends_on(constraint, each.name) for constraint in givens.constraints)
        and is_vector(expression, (each.name, each.domain.lower, each.domain.upper), givens)
    ]
    return found if len(found) <= 2 else []


def is_vector(expression: Basic, axis: Range, givens: Givens) -> bool:
    """Whether the index stands once in every term, as the last index of something with a vector notation."""
    index = axis[0]
    if isinstance(expression, InverseEntry):
        expression = expression.args[0]
    if isinstance(expression, Indexed):
        return _is_vector_name(expression, axis, givens)
    if isinstance(expression, KroneckerDelta):
        return expression.args.count(index) == 1 and all(
            _indexes_vectors(each, givens) for each in expression.args
        )
    if isinstance(expression, sympy.Add | sympy.Eq | Iff):
        return all(part == 0 or is_vector(part, axis, givens) for part in expression.args)
    if isinstance(expression, sympy.Piecewise):
        values, conditions = zip(*(case.args for case in expression.args), strict=True)
        return not sympy.Tuple(*conditions).has(index) and all(
            is_vector(each, axis, givens) for each in values
        )
    if isinstance(expression, Sum):
        return is_vector(split_binder(expression)[0], axis, givens)
    if isinstance(expression, Mul | sympy.Derivative):
        is_product = isinstance(expression, Mul)
        parts = expression.args if is_product else (expression.expr, *expression.variables)
        carrying = [part for part in parts if depends_on(part, index)]
        is_carried = len(carrying) == 1 and (is_product or carrying[0] is not parts[0])
        return is_carried and is_vector(carrying[0], axis, givens)
    return False


def _is_vector_name(entry: Indexed, axis: Range, givens: Givens) -> bool:
    declaration = givens.declaration(entry)
    places = [place for place, each in enumerate(entry.indices) if each.has(axis[0])]
    if declaration is None or len(places) != 1 or entry.indices[places[0]] != axis[0]:
        return False
    extent = givens.shape(entry)[places[0]]
    notation = declaration.notation
    written = places[0] == entry.rank - 1 if notation.vector else bool(notation.matrix)
    return written and (extent.lower, extent.upper) == axis[1:]


def _indexes_vectors(index: Expr, givens: Givens) -> bool:
    ranges = [givens.shape(each.name)[-1] for each in givens if each.notation.vector]
    return isinstance(index, Symbol) and givens.domain(index) in ranges


def contraction(total: Sum, givens: Givens) -> tuple[Expr, Expr, Expr, Symbol] | None:
    """A sum as scalars times the product of two vectors or matrices along its index, if it is one."""
    body, index, *ends = split_binder(total)
    if isinstance(body, Sum):
        inner, *limits = split_binder(body)
        fixed, moving = split(inner, limits[0])
        body = fixed * Sum(moving, tuple(limits))
    scalars, moving = split(body, index)
    factors = [moving.base] * 2 if moving.is_Pow and moving.exp == 2 else Mul.make_args(moving)
    if len(factors) == 2 and all(is_vector(factor, (index, *ends), givens) for factor in factors):
        return scalars, factors[0], factors[1], index
    return None


def whole_matrix(total: Sum, givens: Givens) -> str | None:
    """The matrix whose entries a double sum adds the squares of."""
    entry, exponent = total.function.as_base_exp()
    declaration = givens.declaration(entry)
    if exponent != 2 or declaration is None or not isinstance(entry, Indexed):
        return None
    axes = {
        (index, axis.lower, axis.upper)
        for index, axis in zip(entry.indices, givens.shape(entry), strict=True)
    }
    return declaration.notation.matrix if axes == set(map(tuple, total.limits)) else None
