"""Putting columns on one scale, so that a penalty treats them alike."""

from __future__ import annotations

import numpy as np

from numeric.inputs.features import read_features, read_matching
from numeric.objective.design import Design
from numeric.support.arrays import Array, Data, Matrix, dense, is_sparse


def standardize(X: Data, like: Data = None) -> Data:
    """X with each column centred and divided by its standard deviation (over n, not n − 1).

    With `like`, the means and deviations are those of that table: pass the training rows. A constant column
    is only centred. Named columns come back as a dict of columns, and others as an array.
    """
    model = read_features(X if like is None else like)
    matrix = read_matching(X, model.names, model.given_names is not None, model.coding)
    if is_sparse(matrix):
        raise ValueError("centring would make a sparse X dense")
    if not model.matrix.shape[0]:
        raise ValueError("there are no rows to learn a scale from")
    means, deviations = moments(model.matrix, np.ones(model.matrix.shape[0]))
    scaled = (matrix - means) / deviations
    return dict(zip(model.names, scaled.T, strict=True)) if model.given_names else scaled


def moments(X: Matrix, weights: Array) -> tuple[Array, Array]:
    """The mean and the standard deviation of each column; the deviation of a constant one is given as 1."""
    design = Design.conditioned(X, intercept=False, centre=True)  # so that the squares do not cancel
    shares = weights / weights.sum()
    first, second = np.sum(
        [[dense(shares[place] @ power) for power in (rows, rows * rows)] for place, rows in design.blocks()],
        axis=0,
    )
    deviations = np.sqrt(np.maximum(second - first**2, 0)) * design.units.scales
    return design.units.centres + first * design.units.scales, np.where(deviations > 0, deviations, 1.0)
