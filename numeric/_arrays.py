"""Array types, and the base of results that cannot be changed."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Matrix = Any  # a two-dimensional numpy array, or a scipy CSR array
Data = Any  # whatever a user holds a table or a column in: lists, arrays, a DataFrame, a dict of columns

EPSILON = float(np.finfo(float).eps)


def is_sparse(matrix: object) -> bool:
    # Nobody has a sparse matrix without having imported scipy, which takes longer than a small fit.
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(matrix)


def dense(matrix: Matrix) -> Array:
    return matrix.toarray() if is_sparse(matrix) else matrix


def read_only(array: Array) -> Array:
    array = np.array(array)
    array.flags.writeable = False
    return array


class Frozen:
    """Makes a frozen dataclass's arrays read-only copies, also when it is unpickled."""

    def __post_init__(self) -> None:
        self.__setstate__(dict(vars(self)))

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            vars(self)[name] = read_only(value) if isinstance(value, np.ndarray) else value
