"""Finding the columns that are linear functions of others, or nearly."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from numeric._arrays import Array, dense
from numeric.design import Design
from numeric.solvers.newton import balance, is_definite
from numeric.units import some_rows

TANGLED = 1e-7  # the share of a column's sum of squares that the others leave unexplained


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


def are_tangled(design: Design) -> bool:
    """Columns that are independent on some of the rows are so on all, and that is quicker to see."""
    some = replace(design, X=some_rows(design.X, 1000 + 4 * design.width))
    designs = (some, design) if some.height < design.height else (design,)
    return not any(is_definite(balance(gram_of(each))[0], TANGLED) for each in designs)


def gram_of(design: Design) -> Array:
    return np.asarray(sum(dense(rows.T @ rows) for _, rows in design.blocks(tall=True)))
