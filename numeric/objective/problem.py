"""Checked data and a model, and the objectives that they give."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from numeric.inputs.arrays import check_same_order, number_classes, read_labels, read_weights
from numeric.inputs.coding import Features
from numeric.inputs.features import read_features
from numeric.objective.design import Design
from numeric.objective.layout import Layout
from numeric.objective.likelihood import Likelihood
from numeric.objective.objective import Local, Objective
from numeric.objective.outcomes import find_reference, read_outcomes
from numeric.objective.penalty import Penalty
from numeric.objective.standardizing import moments
from numeric.support import models
from numeric.support.arguments import read_flag
from numeric.support.arrays import Array, Data, is_sparse

if TYPE_CHECKING:
    from derive import Model

_CHEAP_PASS = 1 << 22
_LEAST_PENALISED_SCALE = 2.0**-200  # keeps the penalty's curvature, in the solver's units, within range


@dataclass(frozen=True)
class Problem:
    likelihood: Likelihood
    features: Features
    outcomes: Array
    weights: Array
    classes: Array | None
    intercept: bool
    reference: int | None = None  # the place of the class whose coefficients are 0
    spreads: Array | None = None
    # Where lasso paths begin, once a solver has found that: by whether the penalty covers the intercept.
    nulls: dict[bool, tuple[Objective, Local]] = field(default_factory=dict, init=False, repr=False)

    def standardized(self) -> Problem:
        """With penalties that act as if each column had a standard deviation of 1. Results keep the units of X."""
        return replace(self, spreads=moments(self.features.matrix, self.weights)[1])

    def objective(self, penalty: Penalty, quickly: bool = False) -> Objective:
        design = Design.conditioned(
            self.features.matrix,
            self.intercept,
            centre=self.intercept and (penalty.is_absent or not penalty.covers_intercept),
            least_scale=0.0 if penalty.is_absent else _LEAST_PENALISED_SCALE,
            row_cost=self.likelihood.count**2,
            quickly=quickly,
        )
        layout = self._layout(penalty)
        return Objective(self.likelihood, design, self.outcomes, self.weights, penalty, layout, self.spreads)

    def plain_objective(self, penalty: Penalty) -> Objective:
        """In the user's own units."""
        design = Design.plain(self.features.matrix, self.intercept, self.likelihood.count**2)
        layout = self._plain_layout()
        return Objective(self.likelihood, design, self.outcomes, self.weights, penalty, layout, self.spreads)

    @property
    def is_large(self) -> bool:
        """Whether the last digits would cost more passes through the data than they are worth."""
        X = self.features.matrix
        return bool((4 * X.nnz if is_sparse(X) else X.size) * self.likelihood.count > _CHEAP_PASS)

    @property
    def is_floating(self) -> bool:
        """Whether the data leave open a shift that is common to all the classes."""
        return self.reference is None and self.likelihood.model.is_shift_invariant

    def _layout(self, penalty: Penalty) -> Layout:
        layout = self._plain_layout()
        if not self.is_floating:
            return layout
        if penalty.is_absent or penalty.is_gaussian:  # then the optimum sums to 0 over the classes
            basis = np.linalg.qr(layout.basis[:, 1:] - 1 / self.likelihood.count)[0]
            return Layout(basis, layout.free[1:])
        if self.intercept and not penalty.covers_intercept:
            layout.free[0, 0] = False
        return layout

    def _plain_layout(self) -> Layout:
        layout = Layout.unconstrained(self.likelihood.count, self.features.matrix.shape[1] + self.intercept)
        if self.reference is not None:
            layout.free[self.reference] = False
        return layout


def pose(
    model: Model,
    X: Data,
    y: Data,
    weights: Data,
    intercept: bool,
    reference: object = None,
    constants: Mapping[str, float] | None = None,
    any_labels: bool = False,
) -> Problem:
    check_same_order(X, y=y, weights=weights)
    features, intercept = read_features(X), read_flag(intercept, "intercept")
    count, width = features.matrix.shape
    if not count:
        raise ValueError("X has no rows")
    if not (width or intercept):
        raise ValueError("X has no columns and there is no intercept, so there is nothing to fit")
    labels, row_weights = read_labels(y, count), read_weights(weights, count)
    classes, outcomes = read_outcomes(model, labels, present := row_weights > 0, any_labels)
    if not present.all():
        features, row_weights = features.take(present), row_weights[present]
    scores = len(classes) if classes is not None and model.scores == "classes" else int(model.scores or 1)
    likelihood = Likelihood(model, scores, constants or {})
    place = None if reference is None else find_reference(reference, classes, model)
    return Problem(likelihood, features, outcomes, row_weights, classes, intercept, place)


def pose_classifier(X: Data, y: Data, weights: Data = None, intercept: bool = True) -> Problem:
    """Logistic regression for two classes, and softmax regression for more."""
    check_same_order(X, y=y, weights=weights)
    features = read_features(X)
    count, width = features.matrix.shape
    if not (count and width):
        raise ValueError(f"X has no {'columns' if count else 'rows'}")
    labels = read_labels(y, count)
    classes, _ = number_classes(labels[read_weights(weights, count) > 0])
    model = models.LOGISTIC if len(classes) == 2 else models.SOFTMAX
    return pose(model, features, labels, weights, intercept, any_labels=True)
