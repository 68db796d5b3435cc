"""Square matrices by their general entry: symmetry, inverses and determinants."""

from __future__ import annotations

import sympy
from sympy import Basic, Expr, Indexed, IndexedBase, KroneckerDelta, Mul, Product, Symbol

from derive.algebra.binding import depends_on, substitute
from derive.algebra.givens import Givens
from derive.algebra.operators import Determinant, Inverse, InverseEntry, Vector, split_binder


class SymmetricEntry(Indexed):
    """Its indices are kept in one order, so that A[j, l] and A[l, j] are the same expression."""

    def __new__(cls, base: IndexedBase, *indices: Expr) -> SymmetricEntry:
        return super().__new__(cls, base, *sorted(map(sympy.sympify, indices), key=sympy.default_sort_key))


class Symmetric(IndexedBase):
    """The name of a matrix whose definition is symmetric."""

    def __getitem__(self, indices: tuple[Expr, Expr]) -> SymmetricEntry:
        return SymmetricEntry(self, *indices)


def entry(array: Vector, *places: Expr) -> Expr:
    """One entry of a vector, or of a vector of vectors."""
    for place in places:
        body, index, _, _ = split_binder(array)
        array = substitute(body, {index: place})
    return array


def whole(name: Indexed, givens: Givens) -> Vector:
    """The square matrix that has an entry, as a vector of vectors."""
    axis = givens.shape(name)[0]
    row, column = Symbol("_row", integer=True), Symbol("_column", integer=True)
    return Vector(
        Vector(name.base[row, column], (column, axis.lower, axis.upper)), (row, axis.lower, axis.upper)
    )


def _parts(matrix: Vector) -> tuple[Expr, Expr, Symbol, Symbol]:
    """What is common to all entries, the rest of the general one, and its two indices."""
    inner, row, _, _ = split_binder(matrix)
    body, column, _, _ = split_binder(inner)
    moving, fixed = sympy.sift(
        Mul.make_args(body), lambda each: depends_on(each, row) or depends_on(each, column), binary=True
    )
    return Mul(*fixed), Mul(*moving), row, column


def _diagonal(rest: Expr, row: Symbol, column: Symbol) -> Expr | None:
    delta = KroneckerDelta(row, column)
    return substitute(rest / delta, {column: row}) if delta in Mul.make_args(rest) else None


def inverse_entry(matrix: Vector, first: Expr, second: Expr) -> Expr:
    """An entry of the inverse, worked out where the matrix is diagonal or a multiple of a named one."""
    scale, rest, row, column = _parts(matrix)
    if (diagonal := _diagonal(rest, row, column)) is not None:
        return KroneckerDelta(first, second) / (scale * substitute(diagonal, {row: first}))
    named = rest.args[0] if isinstance(rest, InverseEntry) else rest
    if isinstance(named, Indexed) and len(named.indices) == 2 and set(named.indices) == {row, column}:
        own = substitute(named, {row: first, column: second})
        return (InverseEntry(own) if named is rest else own) / scale
    return Inverse(matrix, first, second)


def determinant(matrix: Vector) -> Expr:
    """Likewise."""
    scale, rest, row, column = _parts(matrix)
    _, _, lower, upper = split_binder(matrix)
    common = scale ** (upper - lower + 1)
    if (diagonal := _diagonal(rest, row, column)) is not None:
        return common * (Product(diagonal, (row, lower, upper)) if diagonal != 1 else 1)
    named = rest.args[0] if isinstance(rest, InverseEntry) else rest
    if isinstance(named, Indexed) and len(named.indices) == 2 and set(named.indices) == {row, column}:
        own = Vector(Vector(named, (column, lower, upper)), (row, lower, upper))
        return common * Determinant(own) ** (1 if named is rest else -1)
    return Determinant(matrix)


def is_symmetric(name: Basic) -> bool:
    return isinstance(name, SymmetricEntry)
