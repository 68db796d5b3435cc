"""Finding the columns that are linear functions of others, or nearly, and computing exactly what is left of them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from numeric.objective.design import Design
from numeric.objective.units import Units, some_rows
from numeric.support.arrays import Array, Matrix, balance, dense, is_definite, is_sparse

TANGLED = 1e-7  # the share of a column's sum of squares that the others leave unexplained
_MOST_COMPARED = 1000  # columns; the Gram matrix of more costs more than a search by products
_MOST_PRODUCTS = 1000
_TRACE = 1e-6  # of a random vector's unit size, in a column that takes part in a relation
_SLICE = 2.0**-20  # few enough bits that products with the multiples, and their sums, are exact
_SLICES = 5


def relations(gram: Array, tolerance: float | Array) -> Iterator[tuple[int, Array]]:
    """Each column that earlier ones explain but for a share `tolerance`, with its multiple of every column.

    The Gram matrix has a unit diagonal.
    """
    kept: list[int] = []
    inverse_factor = np.zeros_like(gram)  # of the Cholesky factor of the columns that are kept
    for column, share in enumerate(np.broadcast_to(tolerance, len(gram))):
        inverse = inverse_factor[: len(kept), : len(kept)]
        projection = inverse @ gram[kept, column]
        multiples = np.zeros(len(gram))
        multiples[kept] = projection @ inverse
        unexplained = gram[column, column] - projection @ projection
        if unexplained > share * (1 + multiples @ multiples):
            inverse_factor[len(kept), : len(kept) + 1] = np.r_[-multiples[kept], 1] / np.sqrt(unexplained)
            kept.append(column)
        else:
            yield column, multiples


def entangled(design: Design, columns: Array, tolerance: float = TANGLED) -> Array:
    """Of these columns of Φ, those that may take part in a relation. A column of zeros takes part in none."""
    if not np.any(columns >= design.units.intercept):
        return columns[:0]
    if len(columns) > _MOST_COMPARED:
        return columns[_remainder(design, columns, tolerance) > _TRACE]
    # Columns that are independent on some of the rows are so on all, and that is quicker to see.
    rows = max(1000 + 4 * len(columns), is_sparse(design.X) * design.height // 8)
    if design.height > 2 * rows:
        some = gram_of(replace(design, X=some_rows(design.X, rows)), columns)
        if is_definite(balance(some)[0], tolerance):
            return columns[:0]
    balanced = balance(gram_of(design, columns))[0]
    np.fill_diagonal(balanced, 1)
    return columns[:0] if is_definite(balanced, tolerance) else columns


def _remainder(design: Design, columns: Array, tolerance: float) -> Array:
    """What conjugate gradients cannot take from a random vector, since the scaled columns map it to almost 0."""
    part, places = _only(design, columns)
    blocks = [rows.astype(float, copy=False) for _, rows in part.blocks(tall=True)]
    squares = np.sum([(rows * rows).sum(axis=0) for rows in blocks], axis=0)[places]
    scales = np.sqrt(np.where(squares > 0, squares, 1))

    def times(vector: Array) -> Array:
        whole = np.zeros(part.width)
        whole[places] = vector / scales
        return np.sum([(rows @ whole) @ rows for rows in blocks], axis=0)[places] / scales

    vector = np.random.default_rng(0).standard_normal(len(columns)) * (squares > 0)
    direction = residual = -times(vector)
    for _ in range(_MOST_PRODUCTS):
        # Whatever is outside every valley is then below a trace.
        if np.abs(vector).max() <= _TRACE or np.linalg.norm(residual) <= _TRACE * tolerance:
            break
        product, energy = times(direction), residual @ residual
        if direction @ product < tolerance * (direction @ direction):  # a valley, though not quite level
            break
        distance = energy / (direction @ product)
        vector, residual = vector + distance * direction, residual - distance * product
        direction = residual + (residual @ residual) / energy * direction
    return np.abs(vector)


def gram_of(design: Design, columns: Array) -> Array:
    """Of these columns of Φ, which are in increasing order."""
    part, places = _only(design, columns)
    if is_sparse(design.X):  # one product costs less than its many blocks
        rows = part.units.rows(design.X[:, part.columns])
        return dense(rows.T @ rows)[np.ix_(places, places)]
    return np.asarray(sum(dense(rows.T @ rows) for _, rows in part.blocks(tall=True)))[np.ix_(places, places)]


def _only(design: Design, columns: Array) -> tuple[Design, Array]:
    """A design that has these columns of Φ, and their places in it. It always keeps the intercept's."""
    first = int(design.units.intercept)
    part = design.among(columns[columns >= first] - first)
    return part, np.arange(part.width - len(columns), part.width)


def widened(design: Design, columns: Array, mixings: Array) -> Design:
    """With these columns of Φ, times the sum of the `mixings`, after its own."""
    from scipy import sparse

    X = design.X if design.columns is None else design.X[:, design.columns]
    part, places = _only(design, columns)
    factors = np.zeros((len(mixings), part.width, mixings.shape[2]))
    factors[:, places] = mixings
    used = columns[columns >= design.units.intercept] - design.units.intercept
    parts = [design.units.rows(X), _exact_sum(_exact_products(X[:, used], part.units, factors))]
    return Design.plain(
        sparse.hstack(parts, "csr") if is_sparse(X) else np.hstack(parts), False, design.row_cost
    )


def _exact_products(X: Matrix, units: Units, mixings: Array) -> Iterator[Matrix]:
    """Terms that add up to Φ @ Σ mixings, none of them rounded: Ozaki's splitting, with the centring split too."""
    from scipy import sparse

    X, first, centres = X.astype(float), int(units.intercept), units.centres
    values, grids = (X.data, X.indices) if is_sparse(X) else (X, slice(None))
    factors = [sparse.csr_array(each) if is_sparse(X) else each for each in mixings]
    for level in range(1, _SLICES + 1):
        grid, piece, centre = units.scales[first:] * _SLICE**level, X.copy(), centres
        if level < _SLICES:
            rounded, centre = _rounded(values, grid[grids]), _rounded(centres, grid)
            (piece.data if is_sparse(X) else piece)[...] = rounded
            values -= rounded
        skipped = first * (level > 1)  # the intercept's column is all in the first slice
        rows = replace(units, centres=centre).rows(piece)[:, skipped:]
        yield from (rows @ each[skipped:] for each in factors)
        centres = centres - centre
        if not (values.any() or centres.any()):
            return


def _exact_sum(terms: Iterator[Matrix]) -> Matrix:
    """What each addition rounds away is kept, by Knuth's two-sum, since the terms all but cancel."""
    total = next(terms)
    lost = 0 * total
    for term in terms:
        before, total = total, total + term
        added = total - before
        lost = lost + ((before - (total - added)) + (term - added))
    return total + lost


def _rounded(values: Array, grid: Array) -> Array:
    grid = np.maximum(grid, np.finfo(float).tiny)
    return np.round(values / grid) * grid
