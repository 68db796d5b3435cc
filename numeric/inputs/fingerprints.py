"""Telling whether a large matrix, of which a fit keeps no copy, is still what it was."""

from __future__ import annotations

from functools import cache

import numpy as np

from numeric.support.arrays import Array, Matrix, is_sparse

COPIED_ENTRIES = 1 << 20  # a fit copies an X of up to so many
CHANGED = "X has been changed since the fit, which keeps no copy of a large X: fit it again"
_ROWS_AT_ONCE = 1 << 14
_ENTRIES_AT_ONCE = 1 << 20


def fingerprint(matrix: Matrix, of_sizes: bool = False) -> Array:
    """Each column's sum under uneven weights, so that it shows a change of order too."""
    values = matrix.data if is_sparse(matrix) else matrix
    weights = _weights(np.float32 if values.dtype == np.float32 else np.float64)
    height, total = (
        min(_ROWS_AT_ONCE, 1 + _ENTRIES_AT_ONCE // max(values[:1].size, 1)),
        np.zeros(values.shape[1:]),
    )
    with np.errstate(all="ignore"):
        for start in range(0, len(values), height):
            block = values[start : start + height]
            total += (1 + start / len(values)) * (weights[: len(block)] @ (abs(block) if of_sizes else block))
    return total


def has_changed(matrix: Matrix, found: Array) -> bool:
    """By more than rounding, which depends on the number of threads."""
    precision = np.finfo(np.float32 if matrix.dtype == np.float32 else np.float64).eps
    is_finite, now = np.isfinite(found), fingerprint(matrix)
    return not np.all(
        np.abs(now[is_finite] - found[is_finite]) <= 16 * precision * fingerprint(matrix, True)[is_finite]
    )


@cache
def _weights(precision: type[np.floating]) -> Array:
    return (1 + np.arange(_ROWS_AT_ONCE) ** 2 * 0.6180339887 % 1).astype(precision)
