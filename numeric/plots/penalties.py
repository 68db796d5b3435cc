"""What the strength of a penalty does to the coefficients, and to the error on new rows."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from numeric.fitting.paths import LassoPath
from numeric.fitting.selection import PenaltyChoice
from numeric.plots.canvas import GREY, Canvas, colour, expect, literal, stroke
from numeric.support.arrays import Array

_MOST_NAMES = 12


def lasso_path(path: LassoPath, *, ax: Axes | None = None, language: str = "en") -> Axes:
    """Each coefficient against l1. The legend names the first twelve features to enter, in that order."""
    order = np.argsort(-expect(path, LassoPath, "path").l1s)
    coefs = path.coefs[order].reshape(len(order), -1, len(path.features))
    is_used = (coefs != 0).any(axis=1)
    used = np.flatnonzero(is_used.any(axis=0))
    entries = is_used.argmax(axis=0)[used]
    # Of two that appear at the same l1, the one that has grown more presumably entered first.
    entering = used[np.lexsort((-np.abs(coefs).max(axis=1)[entries, used], entries))]
    canvas = Canvas(ax, language)
    canvas.ax.axhline(0, color=GREY, linewidth=0.6)
    for place, feature in enumerate(entering):
        is_named = place < _MOST_NAMES
        style = stroke(place) if is_named else {"color": "0.8", "linewidth": 0.7, "zorder": 1}
        label = literal(path.features[feature]) if is_named else None
        canvas.line(path.l1s[order], coefs[..., feature], label, **style)
    _scale_strengths(canvas.ax, path.l1s)
    x_label = canvas.say("strength λ of the {} penalty", "l1")
    return canvas.finish(x_label, canvas.say("coefficient"), loc="center left", bbox_to_anchor=(1, 0.5))


def validation_error(choice: PenaltyChoice, *, ax: Axes | None = None, language: str = "en") -> Axes:
    """The held-out error against the penalty's strength, with its standard error and the chosen strength."""
    order = np.argsort(expect(choice, PenaltyChoice, "choice").values)
    values, errors, spreads = choice.values[order], choice.errors[order], choice.std_errors[order]
    canvas = Canvas(ax, language)
    canvas.line(values, errors, marker=".", **stroke(0))
    band = canvas.ax.fill_between(
        values, errors - spreads, errors + spreads, color=colour(0), alpha=0.15, lw=0
    )
    canvas.explain(band, canvas.say("± one standard error"))
    mark = canvas.ax.axvline(choice.best, color=colour(1), linestyle="--")
    canvas.explain(mark, canvas.say("chosen: λ = {}", canvas.number(choice.best)))
    _scale_strengths(canvas.ax, values)
    y_label = canvas.say("held-out error rate") if choice.measure == "error" else canvas.say("held-out loss")
    return canvas.finish(canvas.say("strength λ of the {} penalty", choice.penalty), y_label)


def _scale_strengths(ax: Axes, strengths: Array) -> None:
    """Logarithmic, where the strengths are spread widely enough; a strength of 0 keeps its place."""
    positive = strengths[strengths > 0]
    if len(positive) and positive.max() > 20 * positive.min():
        if len(positive) == len(strengths):
            ax.set_xscale("log")
        else:
            ax.set_xscale("symlog", linthresh=positive.min())
            ax.set_xlim(0, 1.2 * positive.max())
