"""How a classifier turns features into scores, scores into probabilities, and probabilities into classes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from numeric.errors import ConvergenceError
from numeric.inputs.arrays import read_places, read_vector
from numeric.objective.problem import offsets_of
from numeric.objective.units import Units
from numeric.plots.canvas import GREY, Canvas, colour, dots, expect, literal, stroke
from numeric.results.draws import Draws
from numeric.results.fit import Fit
from numeric.results.posterior import DRAWS
from numeric.results.state import (
    class_losses,
    matrix_of,
    offset_for,
    pose_again,
    variables_of,
)
from numeric.support import course
from numeric.support.arguments import read_amount, read_level
from numeric.support.arrays import Array, Data, dense

ClassNames = Mapping[Any, str] | None
_POINTS = 300


def sigmoids(curves: Iterable[tuple[float, float]], *, ax: Axes | None = None, language: str = "en") -> Axes:
    """The logistic curve for each pair (μ, s) of a midpoint and a width."""
    pairs = [read_vector(each, "each curve") for each in curves]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        raise ValueError("curves must be a list of pairs (midpoint, width)")
    reaches = [(mu, 5 * read_amount(abs(width), "a width", positive=True)) for mu, width in pairs]
    x = np.linspace(min(mu - far for mu, far in reaches), max(mu + far for mu, far in reaches), 2 * _POINTS)
    canvas = Canvas(ax, language)
    canvas.ax.axhline(0.5, color=GREY, linewidth=0.6)
    for place, (mu, width) in enumerate(pairs):
        label = canvas.say("μ = {}, s = {}", canvas.number(mu), canvas.number(width))
        canvas.line(x, course.location_scale_curve(x, mu, width), label, **stroke(place))
    return canvas.finish("x", "p(x)")


def fitted_curve(
    fit: Fit,
    X: Data,
    y: Data,
    *,
    level: float = 0.95,
    offset: Data = None,
    trials: Data = None,
    class_names: ClassNames = None,
    ax: Axes | None = None,
    language: str = "en",
) -> Axes:
    """The probability along a fit's one feature, with its interval and its posterior average if it has them."""
    names, place = class_names_of(fit, class_names, binary=True), fit.state.likelihood.positive
    rows, level = _rows(fit, X, features=1), read_level(level)
    if trials is None:
        observed = _places(fit, y, len(rows)) == place
    else:
        failures, successes, _ = np.asarray(pose_again(fit, X, y, None, offset, trials).groups)
        observed = np.ma.masked_equal(failures + successes, 0) ** -1.0 * successes
    x, usual = _across(rows[:, 0], margin=0.12), _mean_offset(fit, X, offset, len(rows))
    canvas = Canvas(ax, language)
    canvas.line(rows[:, 0], observed, canvas.say("observed"), **dots(0) | {"color": GREY})
    label = canvas.say("best fit" if usual is None else "best fit, at the mean offset")
    offsets = None if usual is None else usual.repeat(len(x), axis=0)
    canvas.line(x, fit.predict_proba(x, offsets)[:, place], label, **stroke(0))
    posterior = None
    with suppress(ValueError, ConvergenceError):  # not every fit has a posterior, or errors
        posterior = fit.posterior()
    with suppress(ValueError):
        if isinstance(posterior, Draws) and fit.state.penalty.is_curved:
            ends, kind = _credible_band(posterior, x, usual, level), "{}% credible interval"
        else:
            ends, kind = fit.predict_interval(x, level, offsets), "{}% interval"
        band = canvas.ax.fill_between(x, *ends.T, color=colour(0), alpha=0.15, linewidth=0)
        canvas.explain(band, canvas.say(kind, canvas.number(100 * level, "g")))
    if posterior:
        average = posterior.predict_proba(x, offsets)[:, place]
        canvas.line(x, average, canvas.say("posterior average"), color=colour(1), linestyle="--")
    return canvas.finish(literal(fit.features[0]), probability_label(canvas, fit, names))


def boundaries(
    fit: Fit,
    X: Data,
    y: Data,
    *,
    offset: Data = None,
    class_names: ClassNames = None,
    ax: Axes | None = None,
    language: str = "en",
) -> Axes:
    """The rows in the plane of a fit's two features, over the region in which it predicts each class."""
    names = class_names_of(fit, class_names, binary=False)
    rows = _rows(fit, X, features=2)
    places, usual = _places(fit, y, len(rows)), _mean_offset(fit, X, offset, len(rows))
    offsets = None if usual is None else usual.repeat(_POINTS**2, axis=0)
    grid = np.meshgrid(*map(_across, rows.T))
    losses = class_losses(fit, np.reshape(grid, (2, -1)).T, offsets).reshape(_POINTS, _POINTS, -1)
    canvas = Canvas(ax, language)
    for place in range(len(names)):
        lead = np.delete(losses, place, axis=2).min(axis=2) - losses[..., place]
        if lead.max() > 0:
            canvas.ax.contourf(*grid, lead, [0, np.inf], colors=[colour(place)], alpha=0.1)
        if lead.min() < 0 < lead.max():
            canvas.ax.contour(*grid, lead, [0], colors=[GREY], linewidths=1.1)
    _scatter(canvas, rows[:, 0], rows[:, 1], places, names)
    return canvas.finish(*map(literal, fit.features[:2]))


def sorted_scores(
    fit: Fit,
    X: Data,
    y: Data,
    *,
    offset: Data = None,
    class_names: ClassNames = None,
    ax: Axes | None = None,
    language: str = "en",
) -> Axes:
    """Each row's score, from the lowest to the highest, marked by its true class."""
    names = class_names_of(fit, class_names, binary=True)
    scores, places = _scores(fit, X, y, offset)
    order = np.argsort(scores, kind="stable")
    canvas = Canvas(ax, language)
    canvas.ax.axhline(0, color=GREY, linewidth=0.6)
    _scatter(canvas, np.arange(1, len(order) + 1), scores[order], places[order], names)
    return canvas.finish(canvas.say("rank of the score"), canvas.say("score"))


def probability_against_score(
    fit: Fit,
    X: Data,
    y: Data,
    *,
    offset: Data = None,
    class_names: ClassNames = None,
    ax: Axes | None = None,
    language: str = "en",
) -> Axes:
    """Each row on the curve that turns its score into a probability, marked by its true class."""
    names = class_names_of(fit, class_names, binary=True)
    scores, places = _scores(fit, X, y, offset)
    across = _across(scores)
    curve, chances = (fit.state.likelihood.positive_chances(each[None]) for each in (across, scores))
    canvas = Canvas(ax, language)
    canvas.ax.axhline(0.5, color=GREY, linewidth=0.6)
    canvas.line(across, curve, color=GREY, linewidth=0.8)
    _scatter(canvas, scores, chances, places, names)
    return canvas.finish(canvas.say("score"), probability_label(canvas, fit, names))


def class_names_of(fit: Fit, class_names: ClassNames, binary: bool) -> list[object]:
    classes = expect(fit, Fit, "fit").classes
    if classes is None:
        raise ValueError("this plot needs a fit whose outcome is a class")
    if binary and (len(classes), fit.coef.ndim) != (2, 1):
        raise ValueError("this plot needs a fit with two classes and one score, as from fit_logistic")
    return [(class_names or {}).get(label, label) for label in classes.tolist()]


def probability_label(canvas: Canvas, fit: Fit, names: Sequence[object]) -> str:
    if fit.state.trials is not None:
        return canvas.say("probability of a success")
    return canvas.say("probability of “{}”", names[fit.state.likelihood.positive])


def axes_of(fit: Fit) -> int:
    """How many of its first features settle the others, which are their products."""
    names = tuple(each.name for each in variables_of(fit))
    is_numeric = not any(each.levels for each in variables_of(fit))
    return len(names) if is_numeric and fit.features[: len(names)] == names else len(fit.features)


def _rows(fit: Fit, X: Data, features: int) -> Array:
    if axes_of(fit) != features:
        raise ValueError(f"this plot needs a fit on {features} of the columns, not on {axes_of(fit)}")
    return dense(matrix_of(fit, X)[:, :features]).astype(float)


def _credible_band(draws: Draws, x: Array, offset: Array | None, level: float) -> Array:
    state = draws.fit.state
    rows = Units.plain(len(draws.fit.features), state.has_intercept).rows(matrix_of(draws.fit, x))
    scores = rows @ draws.sample(DRAWS).T + (0 if offset is None else offset)
    chances = state.likelihood.positive_chances(scores[None])
    return np.quantile(chances, [(1 - level) / 2, (1 + level) / 2], axis=1).T


def _mean_offset(fit: Fit, X: Data, offset: Data, count: int) -> Array | None:
    if (offset := offset_for(fit, X, offset)) is None:
        return None
    return offsets_of(fit.state.likelihood, fit.classes, offset, count).mean(axis=1)[None]


def _scores(fit: Fit, X: Data, y: Data, offset: Data) -> tuple[Array, Array]:
    scores = fit.scores(X, offset)
    return scores, _places(fit, y, len(scores))


def _places(fit: Fit, y: Data, count: int) -> Array:
    if not count:
        raise ValueError("X has no rows")
    return read_places(y, count, np.asarray(fit.classes))


def _across(values: Array, margin: float = 0.06) -> Array:
    room = margin * np.ptp(values) or max(abs(values[0]), 1)
    return np.linspace(values.min() - room, values.max() + room, _POINTS)


def _scatter(canvas: Canvas, x: Array, y: Array, places: Array, names: list[object]) -> None:
    for place, name in enumerate(names):
        canvas.line(x[places == place], y[places == place], literal(name), **dots(place))
