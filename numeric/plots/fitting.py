"""Where the optimum lies, and how a solver gets there."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from numeric.plots.canvas import Canvas, colour, expect, one_or_named, stroke
from numeric.results.fit import Fit
from numeric.results.state import (
    coefficients_of,
    pose_again,
    why_no_errors,
)
from numeric.support.arrays import Data

_POINTS = 41
_REACH = 2.2  # standard errors


def zero_contours(
    fit: Fit,
    X: Data,
    y: Data,
    *,
    weights: Data = None,
    offset: Data = None,
    trials: Data = None,
    ax: Axes | None = None,
    language: str = "en",
) -> Axes:
    """Where each of the objective's two partial derivatives is 0, over its level lines.

    The fit has an intercept and one feature. Given the data that it was made on, the curves cross at it.
    """
    if expect(fit, Fit, "fit").coef.shape != (1,) or not fit.state.has_intercept:
        raise ValueError("this plot needs a fit with just two coefficients: an intercept and one slope")
    if why_no_errors(fit):
        raise ValueError(f"this plot needs a smooth optimum, but {why_no_errors(fit)}")
    objective, best = (
        pose_again(fit, X, y, weights, offset, trials).plain_objective(fit.state.penalty),
        coefficients_of(fit),
    )
    grid = np.meshgrid(*(best + _REACH * fit.std_errors * np.linspace(-1, 1, _POINTS)[:, None]).T)
    with np.errstate(all="ignore"):  # a model need not be defined everywhere
        points = np.reshape(grid, (2, -1)).T
        surfaces = np.array([[objective.value(each), *objective.gradient(each)] for each in points])
    values, *slopes = np.ma.masked_invalid(surfaces.T.reshape(3, _POINTS, _POINTS))

    canvas = Canvas(ax, language)
    levels = values.min() + np.geomspace(0.1, 30, 7)
    canvas.ax.contour(*grid, values, levels, colors=["0.8"], linewidths=0.7)
    canvas.explain(Line2D([], [], color="0.8", linewidth=0.7), canvas.say("level lines of the loss"))
    for place, slope in enumerate(slopes):
        canvas.ax.contour(*grid, slope, [0], colors=[colour(place)])
        canvas.explain(Line2D([], [], color=colour(place)), rf"$\partial J / \partial\beta_{place} = 0$")
    label = canvas.say("optimum ({}, {})", *map(canvas.number, best))
    canvas.line(best[:1], best[1:], label, marker="o", color="black", linestyle="")
    return canvas.finish(canvas.say("intercept {}", "β₀"), canvas.say("slope {}", "β₁"), loc="upper right")


def loss_history(fits: Fit | Mapping[str, Fit], *, ax: Axes | None = None, language: str = "en") -> Axes:
    """The objective at the start and after each step, for a fit or for a dict of fits by name."""
    named = one_or_named(fits, Fit, "fits")
    canvas = Canvas(ax, language)
    for place, (label, fit) in enumerate(named):
        steps = np.arange(len(fit.history))
        canvas.line(steps, fit.history, label, marker="." if len(steps) < 30 else "", **stroke(place))
    canvas.ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return canvas.finish(canvas.say("step"), canvas.say("loss"), loc="upper right")
