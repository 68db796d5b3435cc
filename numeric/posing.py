"""Matching a user's data to a model: its outcomes, its classes and its constants."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from numeric._arrays import Array, Data
from numeric._text import listed, shown
from numeric.coding import Features
from numeric.features import read_features
from numeric.inputs import (
    check_same_order,
    number_classes,
    read_flag,
    read_labels,
    read_places,
    read_vector,
    read_weights,
)
from numeric.likelihood import Likelihood, support_values
from numeric.problem import Problem

if TYPE_CHECKING:
    from derive import Model
    from derive.algebra.domains import Domain
    from numeric.result import Fit

_MOST_CLASSES = 500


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
    """With `any_labels`, even labels that are numbers stand for a finite support's values, in order."""
    check_same_order(X, y=y, weights=weights)
    features, intercept = read_features(X), read_flag(intercept, "intercept")
    count, width = features.matrix.shape
    if not count:
        raise ValueError("X has no rows")
    if not (width or intercept):
        raise ValueError("X has no columns and there is no intercept, so there is nothing to fit")
    labels, row_weights = read_labels(y, count), read_weights(weights, count)
    is_labelled = any_labels or model.scores == "classes" or _names_classes(labels, model.support)
    if not is_labelled:
        labels = read_vector(labels, "y")
        if (outside := ~_contains(model.support, labels)).any():
            row = int(np.argmax(outside))
            raise ValueError(
                f"y has {labels[row]:g} at row {row}, but outcomes must be {_described(model.support)}"
            )
    if not (present := row_weights > 0).all():
        features, labels, row_weights = features.take(present), labels[present], row_weights[present]

    values = support_values(model)
    classes: Array | None
    if is_labelled:
        classes, outcomes = _read_classes(labels, values)
    else:
        classes = values.astype(int if model.support.integer else float) if len(values) else None
        outcomes = labels
    scores = len(classes) if classes is not None and model.scores == "classes" else int(model.scores or 1)
    likelihood = Likelihood(model, scores, constants or {})
    place = None if reference is None else _find_reference(reference, classes, model)
    return Problem(likelihood, features, outcomes, row_weights, classes, intercept, place)


def pose_again(fit: Fit, X: Data, y: Data, weights: Data) -> Problem:
    """The problem of an existing fit, on these rows."""
    check_same_order(X, y=y, weights=weights)
    matrix = fit._matrix(X)
    count, likelihood = matrix.shape[0], fit._likelihood
    row_weights = read_weights(weights, count)
    present = row_weights > 0
    if fit.classes is None:
        outcomes = read_vector(y, "y", count)[present]
    else:
        labels = read_labels(y, count)[present]
        outcomes = likelihood.class_outcomes[read_places(labels, len(labels), fit.classes)]
    features = Features(matrix if present.all() else matrix[present], fit.features)
    return Problem(
        likelihood,
        features,
        outcomes,
        row_weights[present],
        fit.classes,
        fit._has_intercept,
        fit._reference,
        fit._spreads,
    )


def read_constants(model: Model, given: Mapping[Any, float]) -> dict[str, float]:
    """A value, within its declared domain, for each free symbol of the density and the prior."""
    values = {str(name): value for name, value in given.items()}
    domains = {
        str(symbol): kernels.givens.domain(symbol)
        for kernels in filter(None, (model.kernels, model.prior_kernels))
        for symbol in kernels.loss.expression.free_symbols
        if str(symbol) in kernels.loss.constants
    }
    if unknown := sorted(values.keys() - domains.keys()):
        raise ValueError(
            f"the model has no constant {shown(unknown[0])}: it has {listed(sorted(domains)) or 'none'}"
        )
    for name, domain in sorted(domains.items()):
        if name not in values:
            raise ValueError(f"the model needs a value for {name}: pass constants={{{name!r}: ...}}")
        value = values[name]
        if not (
            isinstance(value, numbers.Real) and math.isfinite(value) and _contains(domain, np.float64(value))
        ):
            raise ValueError(f"the constant {name} must be {_described(domain)}, not {shown(value)}")
    return {name: float(value) for name, value in values.items()}


def _names_classes(labels: Array, support: Domain) -> bool:
    return bool(support.values) and not isinstance(labels[0], numbers.Real | np.bool_)


def _read_classes(labels: Array, values: Array) -> tuple[Array, Array]:
    """The sorted classes, and each row's outcome: one of the support's `values`, or its class's number."""
    classes, places = number_classes(labels)
    if len(values) and len(classes) != len(values):
        advice = ": use fit_softmax for more" if len(classes) > len(values) else ""
        raise ValueError(
            f"y has {len(classes)} classes, {listed(classes, 6)}, but this model has {len(values)}{advice}"
        )
    if len(classes) > _MOST_CLASSES:
        raise ValueError(
            f"y has {len(classes)} classes, and the limit is {_MOST_CLASSES}: is it a measurement?"
        )
    return classes, values[places] if len(values) else places + 1.0


def _find_reference(reference: object, classes: Array | None, model: Model) -> int:
    if classes is None or model.scores != "classes":
        raise ValueError("only a model with a score for each class can have a reference class")
    for place, label in enumerate(classes.tolist()):
        if label == reference:
            return place
    raise ValueError(f"the reference {shown(reference)} is not a class: the classes are {listed(classes)}")


def _ends(domain: Domain) -> tuple[float, float]:
    """An end that depends on other symbols is left for the density to enforce."""
    lower, upper = domain.lower, domain.upper
    return float(lower) if lower.is_number else -math.inf, float(upper) if upper.is_number else math.inf


def _contains(domain: Domain, values: Data) -> Array:
    if domain.values:
        return np.isin(values, np.array(domain.values, dtype=float))
    lower, upper = _ends(domain)
    above = values > lower if domain.lower_open else values >= lower
    below = values < upper if domain.upper_open else values <= upper
    return above & below & ((values == np.round(values)) | (not domain.integer))


def _described(domain: Domain) -> str:
    if domain.values:
        return f"among {listed(domain.values)}"
    lower, upper = _ends(domain)
    limits = [
        "whole" if domain.integer else "finite",
        *[f"{'above' if domain.lower_open else 'at least'} {lower:g}"] * math.isfinite(lower),
        *[f"{'below' if domain.upper_open else 'at most'} {upper:g}"] * math.isfinite(upper),
    ]
    return " and ".join(limits)
