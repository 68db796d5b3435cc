"""Which indices can be left unwritten, because the expression is a vector along them."""

from __future__ import annotations

import sympy
from sympy import Basic, Expr, Indexed, KroneckerDelta, Mul, Sum, Symbol

from derive.algebra.binding import depends_on
from derive.algebra.givens import Givens, free_names
from derive.algebra.matrices import entry, is_symmetric
from derive.algebra.operators import Iff, Inverse, InverseEntry, Vector, split_binder
from derive.algebra.rewriting.rewrites import canonical
from derive.algebra.rules.sums import split

Range = tuple[Symbol, Expr, Expr]


def hidden_indices(expression: Basic, givens: Givens) -> list[Symbol]:
    """The free indices along which a whole line is a vector or a matrix, the row's first."""
    found = [
        each.name
        for each in givens
        if isinstance(each.name, Symbol)
        and each.name in free_names(expression)
        and not each.notation.latex  # an index that its author wrote stays
        and not any(depends_on(constraint, each.name) for constraint in givens.constraints)
        and is_vector(expression, (each.name, each.domain.lower, each.domain.upper), givens)
    ]
    # Part of a matrix that has no notation for its rows would be harder to read than its entry.
    for name in expression.args[0].atoms(Indexed) if isinstance(expression, sympy.Eq) else ():
        own, free = givens.declaration(name), set(name.indices) <= free_names(expression)
        if (
            name.rank == 2
            and free
            and own
            and not own.notation.vector
            and not set(name.indices) <= set(found)
        ):
            found = [each for each in found if each not in name.indices]
    return [each for each in in_order(expression) if each in found] if len(found) <= 2 else []


def in_order(expression: Basic) -> list[Symbol]:
    """The free indices, as the left side of a line has them."""
    free, parts = free_names(expression), sympy.preorder_traversal(expression)
    entries = (each for each in parts if isinstance(each, Indexed | KroneckerDelta | Inverse))
    indices = (index for each in entries for index in each.args[not isinstance(each, KroneckerDelta) :])
    return [each for each in dict.fromkeys(indices) if isinstance(each, Symbol) and each in free]


def is_vector(expression: Basic, axis: Range, givens: Givens) -> bool:
    """Whether the index stands once in every term, as the last index of something with a vector notation."""
    index = axis[0]
    if isinstance(expression, InverseEntry):
        expression = expression.args[0]
    if isinstance(expression, Inverse):
        return expression.args[1:].count(index) == 1 and split_binder(expression.args[0])[2:] == axis[1:]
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


def _is_vector_name(name: Indexed, axis: Range, givens: Givens) -> bool:
    declaration = givens.declaration(name)
    places = [place for place, each in enumerate(name.indices) if each.has(axis[0])]
    if declaration is None or len(places) != 1 or name.indices[places[0]] != axis[0]:
        return False
    extent = givens.shape(name)[places[0]]
    notation = declaration.notation
    written = places[0] == name.rank - 1 if notation.vector else bool(notation.matrix)
    return written and (extent.lower, extent.upper) == axis[1:]


def _indexes_vectors(index: Expr, givens: Givens) -> bool:
    ranges = [givens.shape(each.name)[-1] for each in givens if each.notation.vector or each.notation.matrix]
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
    own, exponent = total.function.as_base_exp()
    declaration = givens.declaration(own)
    if exponent != 2 or declaration is None or not isinstance(own, Indexed):
        return None
    axes = {
        (index, axis.lower, axis.upper) for index, axis in zip(own.indices, givens.shape(own), strict=True)
    }
    return declaration.notation.matrix if axes == set(map(tuple, total.limits)) else None


def is_mirrored(matrix: Vector, givens: Givens) -> bool:
    """Whether it is plainly symmetric."""
    indices = sympy.symbols("_a _b", integer=True)
    return bool(
        canonical(entry(matrix, *indices), givens) == canonical(entry(matrix, *indices[::-1]), givens)
    )


def in_reading_order(expression: Basic) -> Basic:
    """A bilinear form with its sum over the rows outside, so that it reads xᵀAy and not yᵀAᵀx."""

    def turned(outer: Sum) -> Expr:
        body, index, *ends = split_binder(outer)
        for inner in (
            each for each in Mul.make_args(body) if isinstance(each, Sum) and len(each.limits) == 1
        ):
            ((other, *span),) = inner.limits
            for matrix in Mul.make_args(inner.function):
                named = matrix.args[0] if isinstance(matrix, InverseEntry) else matrix
                is_backwards = isinstance(named, Indexed) and named.indices == (other, index)
                if (
                    is_backwards
                    and span == ends
                    and not is_symmetric(named)
                    and not (left := inner.function / matrix).has(index)
                ):
                    return Sum(left * Sum(matrix * body / inner, (index, *ends)), (other, *span))
        return outer

    return expression.replace(lambda part: isinstance(part, Sum) and len(part.limits) == 1, turned)
