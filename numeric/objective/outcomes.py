"""Matching a user's values to a model: its outcomes, its classes and its constants."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from numeric.inputs.arrays import (
    number_classes,
    read_vector,
)
from numeric.inputs.rows import Rows, find_class, refuse_proportions
from numeric.objective.likelihood import support_values
from numeric.support.arrays import Array, Data
from numeric.support.wording import listed, shown

if TYPE_CHECKING:
    from derive import Model
    from derive.algebra.domains import Domain

_MOST_CLASSES = 500


def read_outcomes(model: Model, rows: Rows, any_labels: bool) -> tuple[Array | None, Array]:
    """The sorted classes and each row's place among them; or None and the outcomes, if they are not classes.

    With `any_labels`, even labels that are numbers stand for a finite support's values, in order.
    """
    values, labels = support_values(model), rows.labels
    if rows.groups is not None:
        if len(values) != 2:
            raise ValueError("trials need a model with two outcomes, failure and success")
        return np.arange(2), labels
    if any_labels or model.scores == "classes" or _names_classes(labels, model.support):
        return _read_classes(labels[rows.sources], len(values))
    outcomes = read_vector(labels, "y")
    if (outside := ~_contains(model.support, outcomes)).any():
        if len(values) == 2:
            refuse_proportions(outcomes, "y")
        row = int(np.argmax(outside))
        raise ValueError(
            f"y has {outcomes[row]:g} at row {row}, but outcomes must be {_described(model.support)}"
        )
    if not len(values):
        return None, outcomes[rows.sources]
    places = (outcomes[rows.sources, None] == values).argmax(axis=1)
    return values.astype(int if model.support.integer else float), places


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


def _read_classes(labels: Array, count: int) -> tuple[Array, Array]:
    """A `count` of 0 allows any number of them."""
    classes, places = number_classes(labels)
    if len(classes) > (count or _MOST_CLASSES):
        refuse_proportions(classes, "y")
    if count and len(classes) != count:
        advice = ": use fit_softmax for more" * (len(classes) > count)
        advice += ", or trials= if y counts successes" * (count == 2 and classes.dtype.kind in "iuf")
        raise ValueError(
            f"y has {len(classes)} classes, {listed(classes, 6)}, but this model has {count}{advice}"
        )
    if len(classes) > _MOST_CLASSES:
        raise ValueError(
            f"y has {len(classes)} classes, and the limit is {_MOST_CLASSES}: is it a measurement?"
        )
    return classes, places


def find_reference(reference: object, classes: Array | None, model: Model) -> int:
    if classes is None or model.scores != "classes":
        raise ValueError("only a model with a score for each class can have a reference class")
    return find_class(reference, classes, "the reference")


def find_positive(positive: object, classes: Array | None, model: Model, rows: Rows) -> int:
    if classes is None or len(classes) != 2 or model.scores is not None:
        raise ValueError("only a model with two classes and one score can have a positive class")
    if rows.groups is not None:
        raise ValueError("with trials it is the successes that are modelled, so there is no class to choose")
    return find_class(positive, classes, "the positive class")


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
