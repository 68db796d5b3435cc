"""Gauss–Jordan elimination, exact for as long as the entries are fractions."""

from __future__ import annotations

from fractions import Fraction

from derive.verify.evaluation.arithmetic import Arithmetic
from derive.verify.evaluation.points import Number

Rows = list[list[Number]]
WORST_CONDITION = 10**12


def eliminate(
    rows: Rows, width: int, numbers: Arithmetic, noise: Number = 0
) -> tuple[dict[int, int], Number]:
    """Reduce the rows in place, with pivots among their first columns. A rounded one must exceed `noise`.

    Return the column of each row's pivot, and the product of the pivots.
    """
    pivots: dict[int, int] = {}
    product: Number = Fraction(1)
    for place, row in enumerate(rows):
        sizes = [abs(numbers.rounded(each)) for each in row[:width]]
        column = max(range(width), key=sizes.__getitem__, default=None)
        if column is None or sizes[column] <= (0 if type(row[column]) is Fraction else noise):
            continue
        pivots[place], product = column, numbers.multiply(product, row[column])
        scale = numbers.power(row[column], Fraction(-1))
        row[:] = [numbers.multiply(each, scale) for each in row]
        for other in rows:
            if other is not row and (share := other[column]):
                other[:] = [
                    numbers.subtract(a, numbers.multiply(share, b)) for a, b in zip(other, row, strict=True)
                ]
    return pivots, product


def inverted(matrix: Rows, numbers: Arithmetic) -> tuple[Number, Rows | None]:
    """The determinant, and the inverse if there is one."""
    size = len(matrix)
    rows = [[*row, *(Fraction(place == other) for other in range(size))] for place, row in enumerate(matrix)]
    pivots, product = eliminate(rows, size, numbers)
    if len(pivots) < size:
        return Fraction(0), None
    swaps = sum(pivots[earlier] > pivots[later] for later in range(size) for earlier in range(later))
    inverse = [rows[place][size:] for place in sorted(pivots, key=pivots.__getitem__)]
    # Rounded entries may have been moved to where the matrix is singular, and miss that place by their rounding.
    is_sound = (
        type(product) is Fraction or _largest(matrix, numbers) * _largest(inverse, numbers) < WORST_CONDITION
    )
    return (-1) ** swaps * product, inverse if is_sound else None


def _largest(rows: Rows, numbers: Arithmetic) -> Number:
    return max(abs(numbers.rounded(each)) for row in rows for each in row)
