"""The table of a fit's coefficients."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from numeric.errors import Remedy
from numeric.results.deviance import aic_of, bic_of, deviance_of
from numeric.results.intervals import intervals_of
from numeric.results.state import (
    Record,
    coefficients_of,
    errors_of,
    is_floating,
    labels_of,
    terms_of,
    variables_of,
    why_no_errors,
)
from numeric.support import models
from numeric.support.arguments import read_level
from numeric.support.arrays import Array, read_only
from numeric.support.display import Grid
from numeric.support.wording import shown

_FORMATS = {"z": ".2f", "p": ".3g", "ess": ".0f", "r_hat": ".3f"}
_MOST_PRIORS = 12


class Summary(str):
    """The table as text. `columns` holds its numbers in full, each laid out like the fit's `std_errors`.

    The keys are "coef" and, where they are valid, "std_error", "z", "p", "lower", "upper" and "odds_ratio". A
    posterior's are "mean", "std", "lower" and "upper", and for draws "ess" and "r_hat".
    """

    columns: dict[str, Array]
    _html: str

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self._html


def summarise(fit: Record, level: float, remedies: Mapping[Remedy, str], method: str = "wald") -> Summary:
    level = read_level(level)
    return _tabulate(fit, _columns(fit, level, method), level, _notes(fit, remedies, method))


def summarise_posterior(
    fit: Record, mean: Array, std: Array, ends: Array, level: float, method: list[str], **checks: Array
) -> Summary:
    """`method` holds the notes on how it was found, and `checks` any further columns."""
    columns = {"mean": mean, "std": std, "lower": ends[..., 0], "upper": ends[..., 1], **checks}
    return _tabulate(
        fit, columns, level, [_describe_rows(fit), *_describe_model(fit), *method, *_describe_shift(fit)]
    )


def _tabulate(fit: Record, columns: dict[str, Array], level: float, notes: list[str]) -> Summary:
    headings = {
        "lower": f"{50 - 50 * level:.4g}%",
        "upper": f"{50 + 50 * level:.4g}%",
        "r_hat": "R-hat",
        "ess": "ESS",
    }
    groups = (
        [] if fit.coef.ndim == 1 else ["class" if fit.state.likelihood.model.scores == "classes" else "score"]
    )
    header = [*groups, "term", *(headings.get(name, name.replace("_", " ")) for name in columns)]
    grid = Grid(header, _rows(fit, columns), _title(fit), notes, labels=1 + len(groups))
    summary = Summary(grid.text())
    summary.columns, summary._html = {name: read_only(each) for name, each in columns.items()}, grid.html()
    return summary


def _columns(fit: Record, level: float, method: str) -> dict[str, Array]:
    coef = coefficients_of(fit)
    columns = {"coef": coef}
    with np.errstate(over="ignore", invalid="ignore"):  # a reference class has 0/0, and is not shown
        if method != "wald" or not why_no_errors(fit):
            ends = intervals_of(fit, level, method)
            columns["std_error"] = errors = errors_of(fit)
            if fit.state.penalty.is_absent and fit.state.class_weights is None:
                columns["z"] = coef / errors
                columns["p"] = np.vectorize(math.erfc)(np.abs(columns["z"]) / math.sqrt(2))
            columns["lower"], columns["upper"] = np.moveaxis(ends, -1, 0)
        model = fit.state.likelihood.model
        if model is models.LOGISTIC or (model is models.SOFTMAX and fit.state.reference is not None):
            columns["odds_ratio"] = np.exp(coef)
    return columns


def _rows(fit: Record, columns: dict[str, Array]) -> list[list[str]]:
    digits = ".4g" if "ess" in columns else ".6g"  # those of draws are mostly noise
    return [
        [*labels, *(format(values[place], _FORMATS.get(name, digits)) for name, values in columns.items())]
        for place, labels in labels_of(fit).items()
    ]


def _title(fit: Record) -> str:
    name = fit.state.likelihood.model.name
    title = "Regression" if name == "model" else f"{name[:1].upper()}{name[1:]} regression"
    if fit.classes is not None and fit.state.reference is not None:
        return f"{title}: each class against {shown(fit.classes[fit.state.reference])}"
    if fit.state.trials is not None:
        return f"{title}: successes against failures"
    if fit.classes is not None and fit.coef.ndim == 1 and len(fit.classes) == 2:
        place = fit.state.likelihood.positive
        return f"{title}: {shown(fit.classes[place])} against {shown(fit.classes[1 - place])}"
    return title


def _notes(fit: Record, remedies: Mapping[Remedy, str], method: str) -> list[str]:
    penalty, notes = fit.state.penalty, [_describe_rows(fit, f", loss {fit.loss:.10g}")]
    with suppress(ValueError):  # not every fit has them
        criteria = f"AIC {aic_of(fit):.6g}, BIC {bic_of(fit):.6g}"
        notes.append(f"Deviance {deviance_of(fit):.6g}, {criteria}.")
    notes += _describe_model(fit)
    if not fit.converged:
        notes.append("Not converged: these are the coefficients where the descent stopped.")
    elif why := why_no_errors(fit):
        notes.append(f"No standard errors: {why.worded(remedies)}.")
    elif penalty.is_jeffreys:
        notes.append("Firth's estimate, under Jeffreys' prior. The errors are from Fisher's information.")
    elif not penalty.is_absent:
        notes.append(
            "Errors and intervals are those of the Laplace posterior. A prior makes p-values invalid."
        )
    if method == "profile":
        notes.append(
            f"The intervals are from the profile of the {'penalised ' * penalty.is_jeffreys}likelihood."
        )
    return notes + _describe_shift(fit)


def _describe_rows(fit: Record, loss: str = "") -> str:
    state, penalty = fit.state, fit.state.penalty
    strengths = [
        f", {name} = {value:.6g}" for name, value in {"l1": penalty.l1, "l2": penalty.l2}.items() if value
    ]
    trials = "" if state.trials is None else f" of {state.trials:.12g} trials in all"
    rows = f"{state.total_weight:.12g} observation{'s' * (state.total_weight != 1)}"
    return f"{rows}{trials}{loss}{''.join(strengths)}."


def _describe_model(fit: Record) -> list[str]:
    state, penalty, notes = fit.state, fit.state.penalty, []
    if state.offset_names is not None:
        notes.append(
            f"The scores have an offset{': ' * bool(state.offset_names)}{', '.join(state.offset_names)}."
        )
    if state.class_weights is not None:
        pairs = zip(np.asarray(fit.classes), state.class_weights, strict=True)
        weights = ", ".join(f"{weight:.6g} for {shown(label)}" for label, weight in pairs)
        notes.append(f"Class weights: {weights}. They count as repeated rows, which makes p-values invalid.")
    if penalty.deviations is not None or penalty.means is not None:
        notes.append(f"Gaussian prior, as mean ± deviation: {_gaussian(fit)}.")
    if fit.state.spreads is not None and not fit.state.penalty.is_absent:
        notes.append("The penalty acts on standardised columns. The coefficients are in the original units.")
    if references := [
        each.feature(0) for each in variables_of(fit) if each.levels and each.feature(0) not in fit.features
    ]:
        notes.append(f"Reference level{'s' * (len(references) > 1)}: {', '.join(references)}.")
    return notes


def _describe_shift(fit: Record) -> list[str]:
    return ["Only the differences between classes affect the probabilities."] * is_floating(fit)


def _gaussian(fit: Record) -> str:
    penalty, terms = fit.state.penalty, terms_of(fit)
    deviations = penalty.deviations_of(len(terms), fit.state.has_intercept)
    means = penalty.means_of(len(terms))
    held = [
        f"{terms[at]} {means[at]:.6g} ± {deviations[at]:.6g}"
        for at in np.flatnonzero(np.isfinite(deviations))
    ]
    return ", ".join(held[:_MOST_PRIORS]) + f" and {len(held) - _MOST_PRIORS} more" * (
        len(held) > _MOST_PRIORS
    )
