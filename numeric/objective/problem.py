"""Checked data and a model, and the objectives that they give."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from numeric.inputs.arrays import check_same_order, number_classes, read_labels, read_weights
from numeric.inputs.coding import Features
from numeric.inputs.features import read_features
from numeric.inputs.rows import Rows, read_class_weights, read_offsets, read_rows
from numeric.objective.design import Design
from numeric.objective.jeffreys import JeffreysObjective
from numeric.objective.layout import Layout
from numeric.objective.likelihood import Likelihood
from numeric.objective.objective import Local, Objective
from numeric.objective.outcomes import find_positive, find_reference, read_outcomes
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
    offsets: Array | None = None  # laid out like the scores
    groups: Array | None = None  # as in `Rows`
    class_weights: Array | None = None  # they are in the weights already
    offset_names: tuple[str, ...] = ()  # of the columns that the offsets are, if they come from a table
    # Where lasso paths begin, once a solver has found that: by whether the penalty covers the intercept.
    nulls: dict[bool, tuple[Objective, Local]] = field(default_factory=dict, init=False, repr=False)

    def standardized(self) -> Problem:
        """With penalties that act as if each column had a standard deviation of 1. Results keep the units of X."""
        return replace(self, spreads=moments(self.features.matrix, self.weights)[1])

    def objective(self, penalty: Penalty, quickly: bool = False) -> Objective:
        has_prior = penalty.is_by_coefficient
        design = Design.conditioned(
            self.features.matrix,
            self.intercept,
            centre=self.intercept and not (has_prior and penalty.covers_intercept),
            least_scale=_LEAST_PENALISED_SCALE if has_prior else 0.0,
            row_cost=self.likelihood.row_cost,
            quickly=quickly,
        )
        return self._objective(design, penalty, self._layout(penalty))

    def plain_objective(self, penalty: Penalty) -> Objective:
        """In the user's own units."""
        design = Design.plain(self.features.matrix, self.intercept, self.likelihood.row_cost)
        return self._objective(design, penalty, self._plain_layout())

    def _objective(self, design: Design, penalty: Penalty, layout: Layout) -> Objective:
        kind = JeffreysObjective if penalty.is_jeffreys else Objective
        return kind(
            self.likelihood, design, self.outcomes, self.weights, penalty, layout, self.spreads, self.offsets
        )

    @property
    def places(self) -> Array:
        """Of each row's class."""
        order = np.argsort(values := self.likelihood.class_outcomes)
        return order[np.searchsorted(values[order], self.outcomes)]

    @property
    def frequencies(self) -> Array:
        """The weights without those of the classes."""
        return self.weights if self.class_weights is None else self.weights / self.class_weights[self.places]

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
    *,
    interactions: Data = None,
    positive: object = None,
    offset: Data = None,
    trials: Data = None,
    class_weight: Data = None,
) -> Problem:
    check_same_order(X, y=y, weights=weights, offset=offset, trials=trials)
    features = read_features(X, interactions, intercept := read_flag(intercept, "intercept"))
    count, width = features.matrix.shape
    if not count:
        raise ValueError("X has no rows")
    if not (width or intercept):
        raise ValueError("X has no columns and there is no intercept, so there is nothing to fit")
    rows = read_rows(y, weights, trials, count)
    classes, values = read_outcomes(model, rows, any_labels)
    scores = len(classes) if classes is not None and model.scores == "classes" else int(model.scores or 1)
    is_reversed = positive is not None and find_positive(positive, classes, model, rows) == 0
    likelihood = Likelihood(model, scores, constants or {}, is_reversed)
    place = None if reference is None else find_reference(reference, classes, model)
    if class_weight is not None:
        if classes is None:
            raise ValueError("this model's outcome is not a class, so it can have no class_weight")
        class_weight = read_class_weights(class_weight, classes, values, rows.weights)
    return on_rows(likelihood, features, rows, values, classes, intercept, place, offset, class_weight)


def on_rows(
    likelihood: Likelihood,
    features: Features,
    rows: Rows,
    values: Array,
    classes: Array | None,
    intercept: bool,
    reference: int | None,
    offset: Data,
    class_weights: Array | None,
) -> Problem:
    """The features and the offset are those of every row of X. The `values` are as `read_outcomes` gives them."""
    offsets = None if offset is None else offsets_of(likelihood, classes, offset, features.matrix.shape[0])
    return Problem(
        likelihood,
        features if isinstance(rows.sources, slice) else features.take(rows.sources),
        values if classes is None else likelihood.class_outcomes.take(values),
        rows.weights if class_weights is None else rows.weights * class_weights[values],
        classes,
        intercept,
        reference,
        offsets=None if offsets is None else offsets[:, rows.sources],
        groups=rows.groups,
        class_weights=class_weights,
    )


def offsets_of(likelihood: Likelihood, classes: Array | None, offset: Data, count: int) -> Array:
    scores = likelihood.model.scores
    by_class = classes.tolist() if classes is not None and scores == "classes" else ()
    return read_offsets(offset, count, None if scores is None else likelihood.count, by_class)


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
