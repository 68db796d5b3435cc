"""Pickles: the one loader, and the migration of those from version 0.1.0.

A record is stored as a call of `numeric._unpickle` with a version, its kind and its fields. So a pickle names no
private module, and classes may move. To rename a field, or to add one without a default, raise `_VERSION` and add a
step to `_UPGRADES`.
"""

from __future__ import annotations

import copyreg
import sys
from contextlib import suppress
from dataclasses import fields
from types import ModuleType
from typing import Any

from numeric.errors import ConvergenceError
from numeric.fitting.paths import LassoPath
from numeric.fitting.selection import PenaltyChoice
from numeric.inputs.coding import Coding, Variable
from numeric.objective.layout import Layout
from numeric.objective.likelihood import Likelihood
from numeric.objective.penalty import Penalty
from numeric.objective.units import Units
from numeric.results.certificate import Certificate
from numeric.results.comparison import Comparison, digests_of
from numeric.results.curvature import Curvature
from numeric.results.deviance import saturated_of
from numeric.results.draws import Draws, stored_integral
from numeric.results.fit import Fit
from numeric.results.laplace import LaplacePosterior
from numeric.results.state import FitState, curvature_of
from numeric.results.summary import Summary
from numeric.solvers.descent import Descent
from numeric.support import models

Fields = dict[str, Any]
_VERSION = 1
_PARTS = (FitState, Likelihood, Penalty, Coding, Variable, Curvature, Layout, Units)
_PUBLIC = (Fit, LassoPath, PenaltyChoice, Certificate, Comparison, LaplacePosterior, Draws, Descent)
# The names are stored: a class that is renamed must keep its old one here.
_KINDS: dict[str, Any] = {each.__name__: each for each in (*_PARTS, *_PUBLIC)}


def _reduced(record: Any) -> tuple[Any, ...]:
    if isinstance(record, Fit):  # it loses its data, so it takes what would have been computed from them
        for compute in (curvature_of, saturated_of, digests_of):
            with suppress(ValueError, ConvergenceError):
                compute(record)
    kept = (each.name for each in fields(record) if each.name not in ("problem", "find_curvature"))
    stored = {name: getattr(record, name) for name in kept}
    if isinstance(record, Draws):
        stored["integral"] = stored_integral(record)
    if stored.get("model"):
        stored["model"] = _stored_model(stored["model"])
    return _unpickle, (_VERSION, type(record).__name__, stored)


def _stored_model(model: Any, is_of_the_course: bool = False) -> str | Fields:
    from derive.blackboard.model import as_plain

    return model.name if is_of_the_course or models.CLASSIFIERS.get(model.name) is model else as_plain(model)


def _unpickle(version: int, kind: str, stored: Fields) -> Any:
    from derive.blackboard.model import from_plain

    if version > _VERSION:
        raise ValueError("this was pickled by a newer version of bayes-derive: upgrade it")
    for upgrade in _UPGRADES[version:]:
        stored = upgrade(kind, stored)
    if model := stored.get("model"):
        stored = stored | {
            "model": models.CLASSIFIERS[model] if isinstance(model, str) else from_plain(model)
        }
    return _KINDS[kind](**stored)


def _from_version_0(kind: str, old: Fields) -> Fields:
    """It held each object's attributes, cached ones too, and a fit's state among the fit's own."""
    if kind == "Fit":
        state = {name[1:]: value for name, value in old.items() if name[0] == "_"}
        state |= {
            "is_loaded": "saved_errors" in state,
            "errors": state.get("saved_errors", old.get("std_errors")),
        }
        old = old | {"state": _unpickle(0, "FitState", state)}
    if model := old.get("model"):
        old = old | {"model": _stored_model(model, model.name in models.CLASSIFIERS and bool(model._cited))}
    return {each.name: old[each.name] for each in fields(_KINDS[kind]) if each.name in old}


class _Old:
    """Version 0 makes an empty object of a class, and then fills it."""

    def __setstate__(self, old: Fields) -> None:
        record = _unpickle(0, type(self).__name__, old)
        vars(self).update(vars(record))
        self.__class__ = type(record)


_UPGRADES = (_from_version_0,)
_unpickle.__module__ = "numeric"
for _kind in _KINDS.values():
    copyreg.pickle(_kind, _reduced)

# Version 0 names these modules. They hold nothing but what makes such a pickle open.
_old = ModuleType("numeric.pickled_in_version_0")
vars(_old).update({kind: type(kind, (_Old,), {}) for kind in _KINDS}, _LoadedFit=type("Fit", (_Old,), {}))
vars(_old).update(Summary=Summary)
_OF_RESULTS = "result saving summary selection path certificate bayes.laplace"
for _name in (*_OF_RESULTS.split(), "likelihood", "penalty", "coding", "curvature", "layout", "units"):
    sys.modules[f"numeric.{_name}"] = _old
