"""Stand-ins for the inverse Hessian, from the cheapest to the closest."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from numeric.objective.objective import Objective
from numeric.support.arrays import Array, balance, inverse_triangle, is_sparse

LARGEST_HESSIAN = 5000
SAMPLE_SHARE = 6  # a first sample is one row in this many
_ROWS_PER_COEFFICIENT = 6
_LEAST_PIVOT = 1e-5  # single precision cannot vouch for a smaller one
_LEAST_DOUBLE_PIVOT = 1e-9
_AFFORDABLE = 25  # passes through the data, for a first preconditioner


@dataclass(frozen=True)
class Preconditioner:
    solve: Callable[[Array], Array]
    point: Array  # where it was made
    is_hessian: bool = False  # whether it inverts its sample's whole Hessian, which is then safely definite


Maker = Callable[[Objective, Array], Preconditioner]


@dataclass(frozen=True)
class Rung:
    make: Maker
    rows: int
    cost: float  # roughly, in passes through the data


def ladder(objective: Objective) -> list[Rung]:
    """The preconditioners that this objective can have, from the best that is affordable at once."""
    count, width = objective.likelihood.count, objective.design.width
    size, height = objective.size, objective.row_count
    filled = objective.design.entries / height
    sparse = is_sparse(objective.design.X)
    # Nanoseconds on one core. Only their ratios matter, and those only for speed.
    one_pass = height * (filled * (3 * count if sparse else 0.6 + count / 10) + 10 * count) + 1e5
    product = filled**2 * 10 + filled * 30 if sparse else width**2 / 70 + width

    def sample(coefficients: int) -> int:
        wanted = max(height // SAMPLE_SHARE, _ROWS_PER_COEFFICIENT * coefficients, 1000)
        return height if 2 * wanted > height else wanted

    rungs = [Rung(_diagonal, height, 2)]
    if count > 1 and count * width**2 <= LARGEST_HESSIAN**2:
        rows = sample(size)
        rungs.append(Rung(_blocks, rows, count * (rows * product + _factoring(width)) / one_pass))
    if size <= LARGEST_HESSIAN:
        groups = len(objective.layout.free)
        rungs += [
            Rung(whole, rows, (rows * groups**2 * (product + 10) + _factoring(size)) / one_pass)
            for rows in sorted({sample(size), height})
        ]
    affordable = [place for place, rung in enumerate(rungs) if rung.cost <= _AFFORDABLE and place <= 1]
    return rungs[affordable[-1] :]


def _factoring(size: int) -> float:
    return size**3 / 40 + 20 * size**2


def _diagonal(sample: Objective, point: Array) -> Preconditioner:
    """The diagonal that the Hessian would have if each column were centred, which frees it from the intercept."""
    layout, (first_rows, diagonals) = sample.layout, sample.hessian_edges(point)
    means = first_rows / diagonals[:, :1] * sample.design.units.intercept
    means[:, 0] = 0
    centred = np.maximum(diagonals - means * first_rows, _LEAST_PIVOT * diagonals)

    def solve(gradient: Array) -> Array:
        matrix = layout.expand(gradient)
        steps = (matrix - means * matrix[:, :1]) / centred
        steps[:, 0] -= np.einsum("kj,kj->k", means, steps)
        return layout.reduce(steps)

    return Preconditioner(solve, point)


def _blocks(sample: Objective, point: Array) -> Preconditioner:
    """Each class by itself."""
    layout = sample.layout
    factors = np.array(
        [np.divide(*_inverse_factor(each, _LEAST_PIVOT)[:2]) for each in sample.hessian_blocks(point)]
    )

    def solve(gradient: Array) -> Array:
        return layout.reduce(((factors @ layout.expand(gradient)[:, :, None]).mT @ factors)[:, 0])

    return Preconditioner(solve, point)


def whole(sample: Objective, point: Array) -> Preconditioner:
    precision = np.float64 if is_sparse(sample.design.X) else sample.design.precision
    least_pivot = _LEAST_PIVOT if precision is np.float32 else _LEAST_DOUBLE_PIVOT
    factor, scales, is_hessian = _inverse_factor(sample.hessian(point), least_pivot, precision)

    def solve(gradient: Array) -> Array:
        gradient = gradient / scales
        size = np.abs(gradient).max(initial=0) or 1.0  # single precision has little range
        return factor @ (gradient / size).astype(precision) @ factor / scales * size

    return Preconditioner(solve, point, is_hessian)


def _inverse_factor(
    hessian: Array, least_pivot: float, precision: type = np.float64
) -> tuple[Array, Array, bool]:
    """F and s such that (F/s)ᵀ(F/s) inverts the matrix, shifted if it must be; and whether it needed no shift."""
    balanced, scales = balance(hessian)
    scales[hessian.diagonal() == 0] = np.inf  # an entry that the sample says nothing about stays where it is
    for shift in (0.0, 10 * least_pivot, 1e-2):
        balanced[np.diag_indices_from(balanced)] += shift
        try:
            factor = inverse_triangle(np.linalg.cholesky(balanced).astype(precision, copy=False))
        except np.linalg.LinAlgError:
            continue
        if max(factor.max(), -factor.min()) < least_pivot**-0.5:
            return factor, scales, not shift
    return np.eye(len(scales), dtype=precision), scales, False
