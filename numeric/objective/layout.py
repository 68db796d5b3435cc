"""The coefficients that a solver is free to move."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numeric.support.arrays import Array


@dataclass(frozen=True)
class Layout:
    """Which coefficient matrices W, with a row for each score, a solver may try: W = basis @ V.

    A solver's point is the `free` entries of V; the others are 0. The basis is the identity, or has
    fewer columns, which are orthonormal.
    """

    basis: Array
    free: Array

    @classmethod
    def unconstrained(cls, count: int, width: int) -> Layout:
        return cls(np.eye(count), np.ones((count, width), dtype=bool))

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self.free))

    @cached_property
    def is_vector(self) -> bool:
        """Whether W is a single row, and the point is that row."""
        return len(self.basis) == 1 and self.size == self.free.size

    def entries(self, among: Array | None = None) -> tuple[Array, Array]:
        """The row and the column in V of each entry of a point. `among` is in increasing order."""
        groups, columns = np.nonzero(self.free)
        return (groups, columns) if among is None else (groups[among], columns[among])

    def expand(self, point: Array) -> Array:
        """The W of a point, or of each in a stack of them."""
        if self.is_vector:
            return point[..., None, :]
        reduced = np.zeros((*point.shape[:-1], *self.free.shape))
        reduced[..., self.free] = point
        return self.basis @ reduced

    def reduce(self, matrix: Array) -> Array:
        """The transpose of `expand`."""
        return matrix[..., 0, :] if self.is_vector else (self.basis.T @ matrix)[..., self.free]

    def spanned(self, among: Array | None = None) -> tuple[Array, Array]:
        """The row and the column of each entry of W that these entries of a point move."""
        groups, columns = self.entries(among)
        if len(self.basis) == len(self.free):
            return groups, columns
        used = np.unique(columns)
        return np.arange(len(self.basis)).repeat(len(used)), np.tile(used, len(self.basis))

    def reduce_twice(self, hessian: Array, among: Array | None = None) -> Array:
        """Second derivatives in these entries of a point, from those in the entries that they span."""
        if (count := len(self.basis)) == len(self.free):
            return hessian
        groups, columns = self.entries(among)
        used, places = np.unique(columns, return_inverse=True)
        for _ in range(2):
            hessian = np.tensordot(self.basis.T, hessian.reshape(count, len(used), -1), 1)[groups, places].T
        return hessian
