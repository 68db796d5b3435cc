"""Pictures that suit any classifier, however many features, classes and rows it has."""

from __future__ import annotations

import io
from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from numeric.fitting.selection import PenaltyChoice
from numeric.objective.standardizing import moments
from numeric.plots.agreement import Observed, calibration
from numeric.plots.canvas import GREY, MOST_COLOURS, Canvas, colour, expect, literal
from numeric.plots.classes import axes_of, boundaries, fitted_curve, probability_label
from numeric.plots.penalties import validation_error
from numeric.results.fit import Fit
from numeric.results.state import (
    matrix_of,
    why_no_errors,
)
from numeric.support.arrays import Array, Data

_MOST_NAMES = 20
_LONGEST_NAME = 24
_MOST_DOTS = 1000
_PANEL = (6.0, 4.8)  # inches


def coefficients(fit: Fit, X: Data, *, ax: Axes | None = None, language: str = "en") -> Axes:
    """What one standard deviation of each feature in X adds to the score, for the twenty that add most.

    One score is drawn as dots, with 95% intervals if the fit has them, and several as a grid of colours.
    """
    matrix = matrix_of(expect(fit, Fit, "fit"), X)
    if not all(matrix.shape):
        raise ValueError(f"X has no {'columns' if matrix.shape[0] else 'rows'}")
    spreads = moments(matrix, np.ones(matrix.shape[0]))[1]
    effects = np.atleast_2d(fit.coef) * spreads
    drawn = _largest(np.abs(effects).max(axis=0))
    canvas = Canvas(ax, language)
    measure = canvas.say("coefficient × standard deviation")
    if fit.coef.ndim == 1:
        heights = np.arange(len(drawn))
        canvas.ax.axvline(0, color=GREY, linewidth=0.6)
        canvas.line(effects[0, drawn], heights, marker="o", linestyle="", color=colour(0))
        if not why_no_errors(fit):
            table = fit.summary().columns
            lower, upper = (
                table[end][int(fit.state.has_intercept) :] * spreads for end in ("lower", "upper")
            )
            bars = canvas.ax.hlines(heights, lower[drawn], upper[drawn], color=colour(0))
            canvas.explain(bars, canvas.say("{}% interval", 95))
        ax = canvas.finish(measure, "")
        ax.set_ylim(len(drawn) - 0.5, -0.5)
    else:
        scores = np.sort(_largest(np.abs(effects).max(axis=1)))
        reach = np.abs(effects).max() or 1.0
        grid = effects[np.ix_(scores, drawn)].T
        image = canvas.ax.imshow(grid, cmap="RdBu_r", vmin=-reach, vmax=reach, aspect="auto")
        key = canvas.ax.figure.colorbar(image, ax=canvas.ax, label=measure)
        key.ax.yaxis.set_major_formatter(lambda value, _: canvas.number(value))
        by_class = fit.state.likelihood.model.scores == "classes"
        ax = canvas.finish(_counted(canvas, canvas.say("class" if by_class else "score"), len(effects)), "")
        _name_columns(ax, np.asarray(fit.classes)[scores] if by_class else scores + 1)
    ax.set_ylabel(_counted(canvas, canvas.say("feature"), len(fit.features)))
    ax.set_yticks(range(len(drawn)), [_short(fit.features[place]) for place in drawn])
    return ax


def confusion(
    fit: Fit,
    X: Data,
    y: Data,
    *,
    offset: Data = None,
    trials: Data = None,
    ax: Axes | None = None,
    language: str = "en",
) -> Axes:
    """How many rows of each class are predicted as each, for the twenty commonest classes."""
    classes = expect(fit, Fit, "fit").classes
    if classes is None:
        raise ValueError("this plot needs a fit whose outcome is a class")
    losses, places, weights = Observed.of(fit, X, y, None, offset, trials)
    counts = np.zeros((len(classes), len(classes)), dtype=int)
    np.add.at(counts, (places, losses.argmin(axis=1)), weights.round().astype(int))
    sizes = counts.sum(axis=1)
    drawn = np.sort(_largest(sizes))
    grid = counts[np.ix_(drawn, drawn)]
    shares = grid / np.maximum(sizes[drawn], 1)[:, None]
    canvas = Canvas(ax, language)
    canvas.ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    size = min(11, 380 / (len(drawn) * (len(str(grid.max())) + 1)))  # points, so that the widest count fits
    for row, column in np.argwhere(grid):
        ink = "white" if shares[row, column] > 0.55 else "black"
        canvas.ax.text(column, row, str(grid[row, column]), ha="center", va="center", color=ink, size=size)
    ax = canvas.finish(
        canvas.say("predicted class"), _counted(canvas, canvas.say("true class"), len(classes))
    )
    _name_columns(ax, classes[drawn])
    ax.set_yticks(range(len(drawn)), list(map(_short, classes[drawn])))
    return ax


def draw_overview(
    fit: Fit,
    X: Array,
    y: Array,
    offset: Array | None,
    trials: Array | None,
    choice: PenaltyChoice | None,
    form: str,
) -> bytes:
    """The file that `numeric fit --plot` writes."""
    observed = Observed.of(fit, X, y, None, offset, trials)
    extras: dict[str, Data] = {"offset": offset, "trials": trials}
    right, unit = (
        observed.weights @ (observed.losses.argmin(axis=1) == observed.places),
        "rows" if trials is None else "trials",
    )
    panels: dict[str, Callable[..., Axes]] = {
        "Coefficients": partial(coefficients, fit, X),
        f"{right:,.0f} of {observed.weights.sum():,.0f} fitted {unit} are right": partial(
            confusion, fit, X, y, **extras
        ),
    }
    if plot := _plot_of_rows(fit):
        rows = np.sort(np.random.default_rng(0).permutation(len(y))[:_MOST_DOTS])
        title = "The rows" if len(rows) == len(y) else f"A random sample of {len(rows):,} rows"
        own = {name: each[rows] for name, each in extras.items() if each is not None}
        panels[title] = partial(plot, fit, X[rows], y[rows], **own)
    elif fit.coef.ndim == 1:
        panels["Predictions, by true class"] = partial(_histograms, fit, observed, unit)
    panels[f"Calibration, on the fitted {unit}"] = partial(calibration, fit, X, y, **extras)
    if choice:
        panels["Cross-validation"] = partial(validation_error, choice)
    down, across = (1, 3) if len(panels) == 3 else (2, -(-len(panels) // 2))
    figure = Figure(figsize=(across * _PANEL[0], down * _PANEL[1]), layout="constrained")
    for place, (title, draw) in enumerate(panels.items(), 1):
        draw(ax=figure.add_subplot(down, across, place)).set_title(title, size="medium")
    file = io.BytesIO()
    figure.savefig(file, format=form, dpi=120)
    return file.getvalue()


def _plot_of_rows(fit: Fit) -> Callable[..., Axes] | None:
    if axes_of(fit) == 2 and len(np.asarray(fit.classes)) <= MOST_COLOURS and fit.state.trials is None:
        return boundaries
    return fitted_curve if axes_of(fit) == fit.coef.ndim == 1 else None


def _histograms(fit: Fit, observed: Observed, unit: str, *, ax: Axes) -> Axes:
    """For two classes. Dots would hide one another in a long table."""
    chances, canvas = np.exp(-observed.losses[:, fit.state.likelihood.positive]), Canvas(ax, "en")
    names = np.asarray(fit.classes).tolist() if fit.state.trials is None else ["failure", "success"]
    for place, label in enumerate(names):
        counts, edges = np.histogram(
            chances, 20, (0, 1), weights=observed.weights * (observed.places == place)
        )
        canvas.explain(ax.stairs(counts, edges, fill=True, alpha=0.5, color=colour(place)), _short(label))
    return canvas.finish(probability_label(canvas, fit, names), unit)


def _largest(sizes: Array) -> Array:
    return np.argsort(-sizes, kind="stable")[:_MOST_NAMES]


def _counted(canvas: Canvas, label: str, count: int) -> str:
    return label if count <= _MOST_NAMES else canvas.say("{} ({} of {})", label, _MOST_NAMES, count)


def _name_columns(ax: Axes, labels: Array) -> None:
    names = list(map(_short, labels))
    is_crowded = len(names) * max(map(len, names)) > 40
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    ax.set_xticks(range(len(names)), names, minor=False, **slant)


def _short(name: object) -> str:
    """Cut in the middle, since the features of one column differ at the end."""
    text, half = str(name), _LONGEST_NAME // 2
    return literal(text if len(text) <= _LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}")
