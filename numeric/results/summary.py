"""The table of a fit's coefficients."""

from __future__ import annotations

import math
from collections.abc import Mapping
from statistics import NormalDist

import numpy as np

from numeric.errors import Remedy
from numeric.results.state import (
    Record,
    coefficients_of,
    errors_of,
    why_no_errors,
)
from numeric.support import models
from numeric.support.arguments import read_level
from numeric.support.arrays import Array, read_only
from numeric.support.display import Grid
from numeric.support.wording import shown

_FORMATS = {"z": ".2f", "p": ".3g"}


class Summary(str):
    """The table as text. `columns` holds its numbers in full, each laid out like the fit's `std_errors`.

    The keys are "coef" and, where they are valid, "std_error", "z", "p", "lower", "upper" and "odds_ratio".
    """

    columns: dict[str, Array]
    _html: str

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self._html


def summarise(fit: Record, level: float, remedies: Mapping[Remedy, str]) -> Summary:
    level = read_level(level)
    columns = _columns(fit, level)
    headings = {"lower": f"{50 - 50 * level:.4g}%", "upper": f"{50 + 50 * level:.4g}%"}
    groups = (
        [] if fit.coef.ndim == 1 else ["class" if fit.state.likelihood.model.scores == "classes" else "score"]
    )
    header = [*groups, "term", *(headings.get(name, name.replace("_", " ")) for name in columns)]
    grid = Grid(header, _rows(fit, columns), _title(fit), _notes(fit, remedies), labels=1 + len(groups))
    summary = Summary(grid.text())
    summary.columns, summary._html = {name: read_only(each) for name, each in columns.items()}, grid.html()
    return summary


def _columns(fit: Record, level: float) -> dict[str, Array]:
    coef = coefficients_of(fit)
    columns = {"coef": coef}
    with np.errstate(over="ignore", invalid="ignore"):  # a reference class has 0/0, and is not shown
        if not why_no_errors(fit):
            columns["std_error"] = errors = errors_of(fit)
            if fit.state.penalty.is_absent:
                columns["z"] = coef / errors
                columns["p"] = np.vectorize(math.erfc)(np.abs(columns["z"]) / math.sqrt(2))
            reach = -NormalDist().inv_cdf((1 - level) / 2) * errors
            columns["lower"], columns["upper"] = coef - reach, coef + reach
        model = fit.state.likelihood.model
        if model is models.LOGISTIC or (model is models.SOFTMAX and fit.state.reference is not None):
            columns["odds_ratio"] = np.exp(coef)
    return columns


def _rows(fit: Record, columns: dict[str, Array]) -> list[list[str]]:
    terms = ["(intercept)"] * fit.state.has_intercept + list(fit.features)
    by_class = fit.classes is not None and fit.state.likelihood.model.scores == "classes"
    groups = np.asarray(fit.classes) if by_class else np.arange(1, fit.state.likelihood.count + 1)
    return [
        [
            *(str(groups[group]) for group in place[:-1]),
            terms[place[-1]],
            *(format(values[place], _FORMATS.get(name, ".6g")) for name, values in columns.items()),
        ]
        for place in np.ndindex(columns["coef"].shape)
        if place[:-1] != (fit.state.reference,)
    ]


def _title(fit: Record) -> str:
    name = fit.state.likelihood.model.name
    title = "Regression" if name == "model" else f"{name[:1].upper()}{name[1:]} regression"
    if fit.classes is not None and fit.state.reference is not None:
        return f"{title}: each class against {shown(fit.classes[fit.state.reference])}"
    if fit.classes is not None and fit.coef.ndim == 1 and len(fit.classes) == 2:
        return f"{title}: {shown(fit.classes[1])} against {shown(fit.classes[0])}"
    return title


def _notes(fit: Record, remedies: Mapping[Remedy, str]) -> list[str]:
    penalties = {"l1": fit.state.penalty.l1, "l2": fit.state.penalty.l2}
    strengths = [f", {name} = {value:.6g}" for name, value in penalties.items() if value]
    notes = [f"{fit.state.total_weight:.12g} observations, loss {fit.loss:.10g}{''.join(strengths)}."]
    if fit.state.spreads is not None and not fit.state.penalty.is_absent:
        notes.append("The penalty acts on standardised columns. The coefficients are in the original units.")
    if fit.state.coding:
        references = [f"{each.name}={each.levels[0]}" for each in fit.state.coding.variables if each.levels]
        notes.append(f"Reference level{'s' * (len(references) > 1)}: {', '.join(references)}.")
    if not fit.converged:
        notes.append("Not converged: these are the coefficients where the descent stopped.")
    elif why := why_no_errors(fit):
        notes.append(f"No standard errors: {why.worded(remedies)}.")
    elif not fit.state.penalty.is_absent:
        notes.append(
            "Errors and intervals are those of the Laplace posterior. A prior makes p-values invalid."
        )
    if fit.state.reference is None and fit.state.likelihood.model.is_shift_invariant:
        notes.append("Only the differences between classes affect the probabilities.")
    return notes
