"""Array types, a little linear algebra, and the base of results that cannot be changed."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Matrix = Any  # a two-dimensional numpy array, or a scipy CSR array
Data = Any  # whatever a user holds a table or a column in: lists, arrays, a DataFrame, a dict of columns

EPSILON = float(np.finfo(float).eps)
SINGULAR = 1e-14  # with a unit diagonal, a smaller pivot or eigenvalue is mostly rounding error


def is_sparse(matrix: object) -> bool:
    # Nobody has a sparse matrix without having imported scipy, which takes longer than a small fit.
    module = type(matrix) is not np.ndarray and sys.modules.get("scipy.sparse")
    return bool(module and module.issparse(matrix))


def dense(matrix: Matrix) -> Array:
    return matrix.toarray() if is_sparse(matrix) else matrix


def read_only(array: Array) -> Array:
    array = np.array(array)
    array.flags.writeable = False
    return array


class Frozen:
    """Makes a frozen dataclass's arrays read-only copies."""

    def __post_init__(self) -> None:
        vars(self).update(
            {name: read_only(each) for name, each in vars(self).items() if isinstance(each, np.ndarray)}
        )


def balance(matrix: Array) -> tuple[Array, Array]:
    """A symmetric matrix rescaled to a unit diagonal, and the scales that do it."""
    scales = np.sqrt(np.abs(matrix.diagonal()))
    scales[scales == 0] = 1
    balanced = matrix / scales
    balanced /= scales[:, None]
    return balanced, scales


def is_definite(balanced: Array, least_pivot: float = SINGULAR) -> bool:
    try:
        return bool(least_pivot < np.linalg.cholesky(balanced).diagonal().min(initial=1.0) ** 2)
    except np.linalg.LinAlgError:
        return False


def inverse_triangle(lower: Array) -> Array:
    """In place, by halves. scipy could do it, but its threads and numpy's would then compete."""
    half = len(lower) // 2
    if half < 24:
        lower[:] = np.linalg.inv(lower)
    else:
        first, second = inverse_triangle(lower[:half, :half]), inverse_triangle(lower[half:, half:])
        lower[half:, :half] = -second @ (lower[half:, :half] @ first)
    return lower


def inverse_root(hessian: Array) -> Array:
    """The lower triangular F such that FᵀF is the inverse. It raises LinAlgError unless the matrix is definite."""
    balanced, scales = balance(hessian)
    return inverse_triangle(np.linalg.cholesky(balanced)) / scales
