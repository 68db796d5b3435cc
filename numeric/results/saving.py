"""A fit as versioned JSON. docs/saving.md defines the format, and every version of it must always load."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from derive.files.outputs import Kind, write
from numeric.errors import ConvergenceError
from numeric.inputs.coding import Coding, Variable
from numeric.objective.likelihood import Likelihood
from numeric.objective.penalty import LEAST_DEVIATION, Penalty
from numeric.results.comparison import digests_of
from numeric.results.deviance import saturated_of
from numeric.results.state import (
    FitState,
    Record,
    coefficients_of,
    errors_of,
    modes_of,
    variables_of,
)
from numeric.support import models
from numeric.support.arrays import Array
from numeric.support.wording import shown

_FORMAT = "bayes-derive fit"
_VERSION = 2
_LARGEST_FILE = 256 << 20
_CHEAP_ERRORS = 1e9  # multiplications, to form and invert a Hessian
_MOST_MODES = 500
_ADDED_IN_VERSION_2 = "terms positive offset trials class_weights prior prior_sd prior_mean".split()
_LABELS = (str, int, float, bool)

SAVED_FIT = Kind("a saved fit", rb'\s*+\{.*?"format"\s*:\s*"%b"' % _FORMAT.encode())
Json = Any


def save_fit(fit: Record, path: str | os.PathLike[str]) -> None:
    lines = (
        f"  {json.dumps(key)}: {json.dumps(value, ensure_ascii=False, allow_nan=False)}"
        for key, value in _document(fit).items()
    )
    # Half a surrogate pair, which UTF-8 cannot hold, becomes its escape in JSON.
    content = ("{\n" + ",\n".join(lines) + "\n}\n").encode(errors="backslashreplace")
    if len(content) > _LARGEST_FILE:
        raise ValueError(f"the saved fit would be larger than the limit of {_LARGEST_FILE >> 20} MB")
    write(Path(path), content, SAVED_FIT)


def load_record(path: str | os.PathLike[str]) -> Record:
    with open(path, "rb") as file:
        raw = file.read(_LARGEST_FILE + 1)
    try:
        document = _parse(raw)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    try:
        return _read(document)
    except ValueError as error:
        raise ValueError(f"{path}: the saved fit is damaged: {error}") from None


def _document(fit: Record) -> dict[str, Json]:
    model, classes = _model_name(fit), _plain_labels(np.asarray(fit.classes))
    additions = _additions(fit)
    is_plain = all(value is None for value in additions.values())
    document = {
        "format": _FORMAT,
        "version": 1 if is_plain else 2,
        "model": model,
        "classes": classes,
        "reference": fit.state.reference,
        "named": fit.state.has_names,
        "columns": [{"name": each.name, "levels": each.levels} for each in variables_of(fit)],
        "features": fit.features,
        "intercept": np.asarray(fit.intercept).tolist() if fit.state.has_intercept else None,
        "coef": fit.coef.tolist(),
        "std_errors": _cheap_errors(fit),
        "l1": float(fit.state.penalty.l1),
        "l2": float(fit.state.penalty.l2),
        "penalize_intercept": fit.state.penalty.covers_intercept,
        "penalty_scales": None if fit.state.spreads is None else fit.state.spreads.tolist(),
        "observations": fit.state.total_weight,
        "loss": float(fit.loss),
        "log_likelihood": float(fit.log_likelihood),
        "converged": bool(fit.converged),
    }
    with suppress(ValueError):
        if document["std_errors"] and fit.coef.ndim == 1 and len(document["std_errors"]) <= _MOST_MODES:
            document["covariance_factor"] = modes_of(fit).tolist()
    with suppress(ValueError):
        document["digests"] = digests_of(fit)
    return document if is_plain else document | additions


def _additions(fit: Record) -> dict[str, Json]:
    """What version 2 adds. A fit that has none of it is written as version 1, which older releases read."""
    state, penalty = fit.state, fit.state.penalty

    def plain(values: Array | None) -> Json:
        return None if values is None else [each if math.isfinite(each) else None for each in values.tolist()]

    return {
        "terms": state.coding and state.coding.terms,
        "positive": 0 if state.likelihood.is_reversed else None,
        "offset": state.offset_names,
        "trials": None if state.trials is None else [state.trials, state.log_orders, saturated_of(fit)],
        "class_weights": plain(state.class_weights),
        "prior": "jeffreys" if penalty.is_jeffreys else None,
        "prior_sd": plain(penalty.deviations),
        "prior_mean": plain(penalty.means),
    }


def _model_name(fit: Record) -> str:
    model = fit.state.likelihood.model
    if models.CLASSIFIERS.get(model.name) is not model or fit.state.penalty.model:
        raise ValueError(
            "only logistic and softmax fits can be saved: a model of your own is code, and a saved fit holds "
            "none. Keep the script that defines it, with fit.intercept and fit.coef"
        )
    return model.name


def _plain_labels(classes: Array) -> list[Json]:
    labels = [
        each.item() if isinstance(each, np.generic) and each.dtype.kind in "biufU" else each
        for each in classes
    ]
    for label in labels:
        if type(label) not in _LABELS:
            raise ValueError(
                f"a label of type {type(label).__name__} cannot be saved: "
                "fit with labels that are strings, numbers or booleans"
            )
    return labels


def _cheap_errors(fit: Record) -> Json:
    """The standard errors, if they are at hand or take no time. Saving never fails on their account."""
    size = coefficients_of(fit).size
    is_at_hand = fit.state.errors is not None
    if is_at_hand or (fit.state.total_weight + size) * size**2 <= _CHEAP_ERRORS:
        with suppress(ValueError, ConvergenceError):
            if np.isfinite(errors := errors_of(fit)).all():
                return errors.tolist()
    return None


def _parse(raw: bytes) -> dict[str, Json]:
    if len(raw) > _LARGEST_FILE:
        raise ValueError(f"this is not a saved fit: it is larger than the limit of {_LARGEST_FILE >> 20} MB")
    try:
        document = json.loads(raw, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        place = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        cause = error if isinstance(error, _RepeatedKeyError) else f"it is not valid JSON{place}"
        raise ValueError(f"this is not a saved fit, or it is damaged: {cause}") from None
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise ValueError("this is not a saved fit: make one with numeric fit --save, or with fit.save(path)")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise ValueError("the saved fit is damaged: 'version' must be a whole number above 0")
    if version > _VERSION:
        raise ValueError(
            f"the fit was saved in format version {shown(version)}, which is newer than the version "
            f"{_VERSION} that this program reads: upgrade bayes-derive"
        )
    return document


class _RepeatedKeyError(ValueError):
    """Python would keep the last value without a word."""


def _without_repeats(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    entries = {}
    for key, value in pairs:
        if key in entries:
            raise _RepeatedKeyError(f"it has {shown(key)} twice")
        entries[key] = value
    return entries


def _read(document: dict[str, Json]) -> Record:
    document = dict.fromkeys(("covariance_factor", "digests")) | document
    if document["version"] == 1:
        document |= dict.fromkeys(_ADDED_IN_VERSION_2)

    def entry(key: str, wanted: str, is_valid: Callable[[Json], bool]) -> Json:
        if key not in document:
            raise ValueError(f"it lacks {shown(key)}")
        if not is_valid(document[key]):
            raise ValueError(f"{shown(key)} must be {wanted}")
        return document[key]

    def optional(key: str, wanted: str, is_valid: Callable[[Json], bool]) -> Json:
        return entry(key, f"null, or {wanted}", lambda value: value is None or is_valid(value))

    def flag(key: str) -> bool:
        return entry(key, "true or false", lambda value: type(value) is bool)

    def numbers(
        key: str, shape: tuple[int, ...] = (), least: float = -math.inf, optional: bool = False
    ) -> Json:
        wanted = f"{' lists of '.join(map(str, shape))} finite numbers" if shape else "a finite number"
        wanted += f", at least {least:g}" * math.isfinite(least) + ", or null" * optional
        value = entry(key, wanted, lambda value: (optional and value is None) or _fills(value, shape, least))
        return None if value is None else np.array(value, dtype=float) if shape else float(value)

    name = entry("model", "'logistic' or 'softmax'", lambda value: value in ("logistic", "softmax"))
    is_binary = name == "logistic"
    labels = entry(
        "classes",
        f"two{' or more' * (not is_binary)} different labels, in sorted order",
        lambda value: _are_classes(value) and (len(value) == 2 or not is_binary),
    )
    places = range(0 if is_binary else len(labels))
    reference = entry(
        "reference",
        "null, or the place of a class in a softmax model",
        lambda value: value is None or (type(value) is int and value in places),
    )
    columns = entry(
        "columns", "a list of names, each with null or two or more different levels", _are_columns
    )
    variables = tuple(Variable(each["name"], each["levels"] and tuple(each["levels"])) for each in columns)
    terms = optional("terms", "lists of names, the shorter first", _are_terms)
    coding = Coding(
        variables,
        None if terms is None else tuple(map(tuple, terms)),
        not terms or document.get("intercept") is not None,
    )
    entry("features", "the names that 'columns' gives", lambda value: value == list(coding.features))
    scores, width = () if is_binary else (len(labels),), len(coding.features)
    intercept = numbers("intercept", scores, optional=True)
    has_intercept, loss = intercept is not None, numbers("loss")
    size, count = has_intercept + width, math.prod(scores)
    positive = optional(
        "positive", "0 in a logistic model", lambda value: type(value) is int and not value and is_binary
    )
    offset = optional(
        "offset",
        "no name or one for each score",
        lambda value: _are_strings(value) and len(value) in (0, count),
    )
    trials, log_orders, saturated = (
        (None, 0.0, None) if (each := numbers("trials", (3,), optional=True)) is None else each.tolist()
    )
    deviations = optional(
        "prior_sd",
        f"{size} entries, each null or above 0",
        lambda value: (
            type(value) is list
            and _fills([1 if each is None else each for each in value], (size,), LEAST_DEVIATION)
        ),
    )
    penalty = Penalty(
        numbers("l2", least=0),
        numbers("l1", least=0),
        flag("penalize_intercept"),
        deviations=deviations
        and np.array([math.inf if each is None else each for each in deviations], dtype=float),
        means=numbers("prior_mean", (size,), optional=True),
        is_jeffreys=bool(optional("prior", "'jeffreys'", lambda value: value == "jeffreys" and is_binary)),
    )
    fit = Record(
        intercept=intercept if has_intercept else 0.0 if is_binary else np.zeros(scores),
        coef=numbers("coef", (*scores, width)),
        features=coding.features,
        classes=_label_array(labels),
        loss=loss,
        log_likelihood=numbers("log_likelihood"),
        history=np.array([loss]),
        converged=flag("converged"),
        state=FitState(
            likelihood=Likelihood(models.CLASSIFIERS[name], count, is_reversed=positive == 0),
            penalty=penalty,
            has_intercept=has_intercept,
            has_names=flag("named"),
            reference=reference,
            total_weight=numbers("observations", least=0),
            spreads=numbers("penalty_scales", (width,), least=0, optional=True),
            coding=None if coding.is_plain else coding,
            offset_names=None if offset is None else tuple(offset),
            class_weights=numbers("class_weights", (len(labels),), least=0, optional=True),
            trials=trials,
            log_orders=log_orders,
            saturated=saturated,
            modes=numbers("covariance_factor", (size, size), optional=True),
            digests=optional("digests", "those that were saved", lambda value: _are_digests(value, width)),
            is_loaded=True,
            errors=numbers("std_errors", (*scores, size), least=0, optional=True),
        ),
    )
    if reference is not None and coefficients_of(fit)[reference].any():
        raise ValueError("the coefficients of the reference class must be 0")
    return fit


def _fills(value: Json, shape: tuple[int, ...], least: float) -> bool:
    """Whether it is nested lists of this shape that hold finite numbers. numpy would take "1" and true too."""
    if not shape:
        return type(value) in (int, float) and abs(value) < 2**1024 - 2**970 and value >= least
    is_long_enough = type(value) is list and len(value) == shape[0]
    return is_long_enough and all(_fills(each, shape[1:], least) for each in value)


def _are_classes(labels: Json) -> bool:
    if type(labels) is not list or len(labels) < 2:
        return False
    are_numbers = all(type(each) in (int, bool) or _fills(each, (), -math.inf) for each in labels)
    return (are_numbers or _are_strings(labels)) and all(first < second for first, second in pairwise(labels))


def _are_columns(columns: Json) -> bool:
    return type(columns) is list and all(
        type(each) is dict and type(each.get("name")) is str and _are_levels(each.get("levels", []))
        for each in columns
    )


def _are_terms(terms: Json) -> bool:
    are_names = type(terms) is list and all(_are_strings(each) and each for each in terms)
    return are_names and bool(terms) and all(len(first) <= len(second) for first, second in pairwise(terms))


def _are_digests(digests: Json, width: int) -> bool:
    if type(digests) is not dict or not _are_strings([digests.get("rows"), digests.get("offset")]):
        return False
    return _are_strings(digests.get("features")) and len(digests["features"]) == width


def _are_levels(levels: Json) -> bool:
    return levels is None or (_are_strings(levels) and len(set(levels)) == len(levels) > 1)


def _are_strings(values: Json) -> bool:
    return type(values) is list and all(type(each) is str for each in values)


def _label_array(labels: list[Json]) -> Array:
    """Of objects where numpy would change a label, as it does 1 beside 2.5."""
    array = np.array(labels)
    is_faithful = all(type(a) is type(b) and a == b for a, b in zip(array.tolist(), labels, strict=True))
    return array if is_faithful else np.array(labels, dtype=object)
