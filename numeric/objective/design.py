"""The matrix Φ of rows (1, x), a block of rows at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from numeric.objective.units import Units, telling_rows
from numeric.support.arrays import Array, Matrix, is_sparse
from numeric.support.threads import side_by_side

_BLOCK_ENTRIES = 1 << 17
_SWEPT_BYTES = 1 << 21  # a block is still in the processor's cache when it is used a second time
_SPARSE_BLOCK_ENTRIES = 1 << 19
_NARROW = 256  # up to this width, many products with a vector repay making each column contiguous
_SMALL_PRODUCT = 10**6  # multiplications; OpenBLAS does smaller products without first copying the factors
_PRODUCT_ROWS = 2048  # a product of a block with itself is only efficient if the block is this tall
_LEAST_ROWS = 512  # or else calling the kernels would cost more than leaving that cache
_LARGEST_DRAFT = 1 << 28
_KEPT_ENTRIES = 1 << 22  # a larger dense X is converted block by block on each pass, to spare memory

Block = tuple[slice, Matrix]  # the place of some rows, and those rows
Visit = Callable[[slice, Array], tuple[Any, Array]]  # (place, scores) → a total, and a weight for each score


@dataclass(frozen=True)
class Design:
    X: Matrix
    units: Units
    row_cost: int = 1  # how many numbers the caller works out for each row of a block
    columns: Array | None = None  # those of X that are used, if not all
    rows: Array | None = None  # likewise, for a dense X
    precision: type[np.floating] = np.float64  # rows in single precision are always kept
    is_direct: bool = False  # whether a sweep reads X as it is, and converts the coefficients instead
    by_columns: bool = False  # whether to keep each column contiguous, however many there are

    @classmethod
    def plain(cls, X: Matrix, intercept: bool, row_cost: int = 1) -> Design:
        """In the user's own units."""
        return cls(X, Units.plain(X.shape[1], intercept), row_cost)

    @classmethod
    def conditioned(
        cls,
        X: Matrix,
        intercept: bool,
        centre: bool,
        least_scale: float = 0.0,
        row_cost: int = 1,
        quickly: bool = False,
    ) -> Design:
        """See `Units.fitted`. To do it `quickly` is to look at only some rows, and then to leave X as it is."""
        units = Units.fitted(telling_rows(X) if quickly else X, intercept, centre, least_scale)
        is_direct = quickly and units.is_mild
        if is_direct and is_sparse(X):
            units = replace(units, centres=0 * units.centres)
        return cls(X, units, row_cost, is_direct=is_direct)

    def sketched(self, rows: Array | None) -> Design:
        """These rows, or all, in single precision. Some rows of a sparse X stay as they are."""
        if rows is None:
            is_direct = self.is_direct and self._is_sparse
            return (
                self
                if self.precision is np.float32
                else replace(self, precision=np.float32, is_direct=is_direct)
            )
        if self._is_sparse:
            return replace(self, X=self.X[rows], is_direct=False)
        chosen = rows if self.rows is None else self.rows[rows]
        return replace(self, rows=chosen, precision=np.float32, is_direct=False)

    def among(self, columns: Array) -> Design:
        of_X = columns if self.columns is None else self.columns[columns]
        part = replace(self, units=self.units.among(columns), columns=of_X, is_direct=False)
        if self.by_columns and self._kept is not None:
            first = int(self.units.intercept)
            vars(part)["_kept"] = self._kept.T.take(np.r_[:first, first + columns], axis=0).T
        return part

    def is_worth_narrowing(self, width: int) -> bool:
        """Columns that are too many to keep must be picked out on every pass, which is slower than using all."""
        return self._is_sparse or self.height * width <= _KEPT_ENTRIES or 5 * width <= self.width

    @property
    def width(self) -> int:
        return len(self.units.scales)

    @property
    def height(self) -> int:
        return int(self.X.shape[0]) if self.rows is None else len(self.rows)

    @property
    def can_be_drafted(self) -> bool:
        """Whether a copy in single precision would be quicker, and is not too large."""
        is_possible = not self._is_sparse or (self.is_direct and self.units.suit_single_precision)
        return self.precision is np.float64 and is_possible and self.entries <= _LARGEST_DRAFT

    @property
    def entries(self) -> int:
        return int(self.X.nnz) if self._is_sparse else self.height * self.width

    def blocks(self, tall: bool = False) -> Iterable[Block]:
        """Φ, in pieces that suit a sweep, or in taller ones."""
        if self._is_sparse:
            return self._sparse_blocks
        places, kept = self._tall_places if tall else self._places, self._kept
        if kept is None:
            return ((place, self.units.rows(self._part(place))) for place in places)
        return [(place, kept[place]) for place in places]

    def scores(self, coefficients: Array) -> Iterator[Array]:
        """coefficients @ Φᵀ, by block."""
        blocks, score = self._scoring(coefficients)
        return (score(rows) for _, rows in blocks)

    def sweep(self, coefficients: Array, visit: Visit) -> tuple[Any, Array]:
        """Show `visit` the scores of each block. Returns the sum of its numbers, and its weights times Φ."""
        blocks, score = self._scoring(coefficients)

        def of_block(block: Block) -> tuple[float, Array | float, Array]:
            place, rows = block
            number, weights = visit(place, score(rows))
            totals = self.is_direct and np.einsum("ki->k", weights)  # quicker than `sum`
            return number, totals, (self._transposed(rows) @ weights.T).T

        parts = side_by_side(of_block, list(blocks)) if self._is_sparse else map(of_block, blocks)
        total, of_weights, sums = next(parts)
        sums = sums.astype(float, order="C", copy=False)
        for number, weights, columns in parts:
            total, of_weights, sums = total + number, of_weights + weights, sums + columns
        return total, self.units.sums(np.asarray(of_weights), sums) if self.is_direct else sums

    def sums_of_squares(self, weights: Array) -> Array:
        """weights @ Φ², where Φ² holds the square of each entry."""
        if self.is_direct and self._is_sparse:

            def of_block(block: Block) -> Array:
                place, rows = block
                return (_sharing(rows, rows.data**2, is_transposed=True) @ weights[:, place].T).T

            raw = np.sum(list(side_by_side(of_block, self._direct_blocks)), axis=0, dtype=float)
            return self.units.sums(weights.sum(axis=1), raw) / self.units.scales
        return np.sum(
            [weights[:, place] @ (rows * rows) for place, rows in self.blocks()], axis=0, dtype=float
        )

    def _scoring(self, coefficients: Array) -> tuple[Iterable[Block], Callable[[Matrix], Array]]:
        if not coefficients.any():  # as at every start
            blocks = self._direct_blocks if self.is_direct else self.blocks()
            return blocks, lambda rows: np.zeros((len(coefficients), rows.shape[0]), self.precision)
        if not self.is_direct:
            rounded = coefficients.astype(self.precision, copy=False)
            return self.blocks(), lambda rows: rounded @ rows.T
        original, first = (
            self.units.to_original(coefficients).astype(self.precision),
            int(self.units.intercept),
        )
        intercepts, slopes = original[:, :first].sum(axis=1, keepdims=True), original[:, first:].T.copy()
        if len(coefficients) > 1 and not self._is_sparse:
            used = np.flatnonzero(slopes.any(axis=1))
            if 3 * len(used) < self.width:  # for several scores, a lasso's few columns are worth picking out
                few = slopes[used]
                return self._direct_blocks, lambda rows: np.add(
                    (rows[:, used] @ few).T, intercepts, order="C"
                )
        return self._direct_blocks, lambda rows: np.add((rows @ slopes).T, intercepts, order="C")

    def _transposed(self, rows: Matrix) -> Matrix:
        """Those of the sparse blocks are kept, like the blocks, since scipy takes a while to make one."""
        if self._is_sparse and id(rows) not in self._transposes:
            self._transposes[id(rows)] = _sharing(rows, rows.data, is_transposed=True)
        return self._transposes[id(rows)] if self._is_sparse else rows.T

    @cached_property
    def _transposes(self) -> dict[int, Matrix]:
        return {}

    @cached_property
    def _is_sparse(self) -> bool:
        return is_sparse(self.X)

    @cached_property
    def _places(self) -> list[slice]:
        height, scores = self.height, self.row_cost
        if self._is_sparse:
            # Each block gives a sum for every column, so it must have many more entries than that.
            by_entries = self.X.nnz // max(_SPARSE_BLOCK_ENTRIES, 8 * self.width)
            pieces = max(by_entries + by_entries % 2, height * scores // (2 * _BLOCK_ENTRIES), 1)
            return _slices(height, -(-height // pieces))
        entries = _SWEPT_BYTES // np.dtype(self.precision).itemsize
        return _slices(
            height,
            max(
                min(entries // (self.width + 4 * scores), _SMALL_PRODUCT // (scores * self.width + 1)),
                _LEAST_ROWS,
            ),
        )

    @cached_property
    def _tall_places(self) -> list[slice]:
        height = max(_PRODUCT_ROWS, _BLOCK_ENTRIES // max(self.width * self.row_cost, 1))
        return _slices(self.height, min(height, 8 * _BLOCK_ENTRIES // self.row_cost))

    @cached_property
    def _kept(self) -> Array | None:
        if self.precision is np.float64 and self.entries > _KEPT_ENTRIES:
            return None
        is_by_column = self.by_columns or (self.width <= _NARROW and self.rows is None and self.row_cost == 1)
        rows = np.empty((self.height, self.width), self.precision, order="F" if is_by_column else "C")
        convert = self.units.rough_rows() if self.precision is np.float32 else self.units.rows
        for place in _slices(
            self.height, max(_BLOCK_ENTRIES // 2 // self.width, 1024 if is_by_column else 64)
        ):
            convert(self._part(place), rows[place])
        return rows

    @cached_property
    def _sparse_blocks(self) -> list[Block]:
        return [(place, self.units.rows(self._part(place))) for place in self._places]

    @cached_property
    def _direct_blocks(self) -> list[Block]:
        parts = [(place, self._part(place)) for place in self._places]
        if self.precision is np.float64:
            return parts
        return [(place, _sharing(rows, rows.data.astype(self.precision))) for place, rows in parts]

    def _part(self, place: slice) -> Matrix:
        if not self._is_sparse:
            part = self.X[place] if self.rows is None else _taken(self.X, self.rows[place])
            return part if self.columns is None else part.take(self.columns, axis=1)
        starts = self.X.indptr[place.start : place.stop + 1]  # scipy's slicing would copy the entries
        part, entries = type(self.X)((len(starts) - 1, self.X.shape[1])), slice(starts[0], starts[-1])
        part.data, part.indices, part.indptr = (
            self.X.data[entries],
            self.X.indices[entries],
            starts - starts[0],
        )
        return part if self.columns is None else part[:, self.columns]


def _slices(count: int, height: int) -> list[slice]:
    return [slice(start, start + height) for start in range(0, max(count, 1), max(height, 1))]


def _taken(X: Array, rows: Array) -> Array:
    """`take` is the quicker, but would first copy an X that is not in C's order."""
    return X.take(rows, axis=0) if X.flags.c_contiguous else X[rows]


def _sharing(rows: Matrix, data: Array, is_transposed: bool = False) -> Matrix:
    """These sparse rows with other entries in the same places. scipy's constructor would copy a slice's."""
    from scipy import sparse

    other = sparse.csc_array(rows.shape[::-1]) if is_transposed else sparse.csr_array(rows.shape)
    other.data, other.indices, other.indptr = data, rows.indices, rows.indptr
    return other
