"""A fit as versioned JSON. docs/saving.md defines the format, and every version of it must always load."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from derive.files.outputs import Kind, write
from numeric._arrays import Array
from numeric._text import shown
from numeric.coding import Coding, Variable
from numeric.errors import ConvergenceError
from numeric.likelihood import Likelihood
from numeric.penalty import Penalty
from numeric.result import Fit

if TYPE_CHECKING:
    from derive import Model

_FORMAT = "bayes-derive fit"
_VERSION = 1
_LARGEST_FILE = 256 << 20
_CHEAP_ERRORS = 1e9  # multiplications, to form and invert a Hessian
_LABELS = (str, int, float, bool)

SAVED_FIT = Kind("a saved fit", rb'\s*+\{.*?"format"\s*:\s*"%b"' % _FORMAT.encode())
Json = Any


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _LoadedFit(Fit):
    """It has the standard errors that were saved, but not the Hessian that they came from."""

    _saved_errors: Array | None

    @property
    def std_errors(self) -> Array:
        if self._saved_errors is None:
            raise ValueError(f"this fit has no standard errors: {self._why_no_errors}")
        return self._saved_errors

    @property
    def _why_no_errors(self) -> str | None:
        if self._saved_errors is not None:
            return None
        return super()._why_no_errors if self.l1 or not self.converged else "they were not saved with the fit"

    def _known_curvature(self) -> NoReturn:
        raise ValueError("a loaded fit has no posterior, since its Hessian is not saved: fit the data again")


def save_fit(fit: Fit, path: str | os.PathLike[str]) -> None:
    lines = (
        f"  {json.dumps(key)}: {json.dumps(value, ensure_ascii=False, allow_nan=False)}"
        for key, value in _document(fit).items()
    )
    # Half a surrogate pair, which UTF-8 cannot hold, becomes its escape in JSON.
    content = ("{\n" + ",\n".join(lines) + "\n}\n").encode(errors="backslashreplace")
    if len(content) > _LARGEST_FILE:
        raise ValueError(f"the saved fit would be larger than the limit of {_LARGEST_FILE >> 20} MB")
    write(Path(path), content, SAVED_FIT)


def load_fit(path: str | os.PathLike[str]) -> Fit:
    """Read what `fit.save` or `numeric fit --save` wrote. It predicts exactly as the original does.

    Nothing in the file is run. One that is damaged, foreign or from a newer version raises ValueError.
    """
    with open(path, "rb") as file:
        raw = file.read(_LARGEST_FILE + 1)
    try:
        document = _parse(raw)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    try:
        return _read_version_1(document)
    except ValueError as error:
        raise ValueError(f"{path}: the saved fit is damaged: {error}") from None


def _models() -> dict[str, Model]:
    from derive.formulas.models import LOGISTIC, SOFTMAX

    return {"logistic": LOGISTIC, "softmax": SOFTMAX}


def _document(fit: Fit) -> dict[str, Json]:
    model, classes = _model_name(fit), _plain_labels(np.asarray(fit.classes))
    return {
        "format": _FORMAT,
        "version": _VERSION,
        "model": model,
        "classes": classes,
        "reference": fit._reference,
        "named": fit._has_names,
        "columns": [{"name": each.name, "levels": each.levels} for each in fit._variables],
        "features": fit.features,
        "intercept": np.asarray(fit.intercept).tolist() if fit._has_intercept else None,
        "coef": fit.coef.tolist(),
        "std_errors": _cheap_errors(fit),
        "l1": float(fit.l1),
        "l2": float(fit.l2),
        "penalize_intercept": fit._penalty.covers_intercept,
        "penalty_scales": None if fit._spreads is None else fit._spreads.tolist(),
        "observations": fit._total_weight,
        "loss": float(fit.loss),
        "log_likelihood": float(fit.log_likelihood),
        "converged": bool(fit.converged),
    }


def _model_name(fit: Fit) -> str:
    """Only the course's models cite its formulas. Identity would not tell, since pickling makes a copy."""
    model = fit._likelihood.model
    known = _models().get(model.name)
    if known is None or model._cited != known._cited:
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


def _cheap_errors(fit: Fit) -> Json:
    """The standard errors, if they are at hand or take no time. Saving never fails on their account."""
    size = fit._coefficients.size
    is_at_hand = isinstance(fit, _LoadedFit) or "std_errors" in vars(fit)
    if is_at_hand or (fit._total_weight + size) * size**2 <= _CHEAP_ERRORS:
        with suppress(ValueError, ConvergenceError):
            if np.isfinite(fit.std_errors).all():
                return fit.std_errors.tolist()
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


def _read_version_1(document: dict[str, Json]) -> Fit:
    def entry(key: str, wanted: str, is_valid: Callable[[Json], bool]) -> Json:
        if key not in document:
            raise ValueError(f"it lacks {shown(key)}")
        if not is_valid(document[key]):
            raise ValueError(f"{shown(key)} must be {wanted}")
        return document[key]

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
    coding = Coding(
        tuple(Variable(each["name"], each["levels"] and tuple(each["levels"])) for each in columns)
    )
    entry("features", "the names that 'columns' gives", lambda value: value == list(coding.features))
    scores, width = () if is_binary else (len(labels),), len(coding.features)
    intercept = numbers("intercept", scores, optional=True)
    has_intercept, loss = intercept is not None, numbers("loss")
    fit = _LoadedFit(
        intercept=intercept if has_intercept else 0.0 if is_binary else np.zeros(scores),
        coef=numbers("coef", (*scores, width)),
        features=coding.features,
        classes=_label_array(labels),
        loss=loss,
        log_likelihood=numbers("log_likelihood"),
        history=np.array([loss]),
        converged=flag("converged"),
        _likelihood=Likelihood(_models()[name], math.prod(scores)),
        _penalty=Penalty(numbers("l2", least=0), numbers("l1", least=0), flag("penalize_intercept")),
        _has_intercept=has_intercept,
        _has_names=flag("named"),
        _is_log_odds=is_binary or reference is not None,
        _reference=reference,
        _total_weight=numbers("observations", least=0),
        _spreads=numbers("penalty_scales", (width,), least=0, optional=True),
        _coding=coding if coding.categorical else None,
        _saved_errors=numbers("std_errors", (*scores, has_intercept + width), least=0, optional=True),
    )
    if reference is not None and fit._coefficients[reference].any():
        raise ValueError("the coefficients of the reference class must be 0")
    return fit


def _fills(value: Json, shape: tuple[int, ...], least: float) -> bool:
    """Whether it is nested lists of this shape that hold finite numbers. numpy would take "1" and true too."""
    if not shape:
        return type(value) in (int, float) and abs(value) < 2**1024 - 2**970 and value >= least
    return (
        type(value) is list
        and len(value) == shape[0]
        and all(_fills(each, shape[1:], least) for each in value)
    )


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


def _are_levels(levels: Json) -> bool:
    return levels is None or (_are_strings(levels) and len(set(levels)) == len(levels) > 1)


def _are_strings(values: Json) -> bool:
    return type(values) is list and all(type(each) is str for each in values)


def _label_array(labels: list[Json]) -> Array:
    """Of objects where numpy would change a label, as it does 1 beside 2.5."""
    array = np.array(labels)
    is_faithful = all(type(a) is type(b) and a == b for a, b in zip(array.tolist(), labels, strict=True))
    return array if is_faithful else np.array(labels, dtype=object)
