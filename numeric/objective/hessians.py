"""Assembling a Hessian in the entries of a point, or in those listed in `among`."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from numeric.objective.layout import Layout
from numeric.support.arrays import Array, Matrix, dense, is_sparse


def of_prior(layout: Layout, curvatures: Array, among: Array | None = None) -> Array:
    """The penalty's Hessian, from its second derivative in each entry of W."""
    if layout.is_vector:
        return np.diag(curvatures[0] if among is None else curvatures[0, among])
    basis, (groups, columns) = layout.basis, layout.entries(among)
    total = np.zeros((len(columns), len(columns)))
    left, right = np.nonzero(columns[:, None] == columns)
    terms = basis[:, groups[left]] * curvatures[:, columns[left]] * basis[:, groups[right]]
    total[left, right] = terms.sum(axis=0)
    return total


def add_products(
    layout: Layout, total: Array, rows: Matrix, curvatures: Array, among: Array | None = None
) -> None:
    """Add the part that comes from these rows, given their second derivatives in the scores."""
    if layout.is_vector:
        total += weighted_square(rows if among is None else rows[:, among], curvatures.ravel())
        return
    groups, columns = layout.entries(among)
    ends = np.searchsorted(groups, np.arange(layout.basis.shape[1] + 1))
    members = [slice(*each) for each in pairwise(ends)]
    parts = [rows if len(columns[each]) == rows.shape[1] else rows[:, columns[each]] for each in members]
    reduced = layout.in_basis(curvatures)
    for first, part in enumerate(parts):
        total[members[first], members[first]] += weighted_square(part, reduced[first, first])
        for second in range(first):
            product = dense(part.T @ (parts[second] * reduced[first, second][:, None]))
            total[members[first], members[second]] += product
            total[members[second], members[first]] += product.T


def weighted_square(rows: Matrix, weights: Array) -> Array:
    """Σᵢ weightᵢ φᵢφᵢᵀ. A matrix times its own transpose takes half the work."""
    if rows.shape[1] < 24 or is_sparse(rows) or weights.min(initial=0) < 0:
        return dense(rows.T @ (rows * weights[:, None]))
    halves = rows * np.sqrt(weights)[:, None]
    return halves.T @ halves
