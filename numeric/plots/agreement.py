"""How well a classifier's predictions agree with what was observed."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from numeric.bayes.beta import BetaPosterior
from numeric.plots.canvas import GREY, MOST_COLOURS, Canvas, dots, literal, stroke
from numeric.plots.classes import ClassNames, class_names_of
from numeric.results.fit import Fit
from numeric.results.state import class_losses, pose_again
from numeric.support.arguments import read_count
from numeric.support.arrays import Array, Data


class Observed(NamedTuple):
    """Some rows, as a fit sees them. One of successes out of trials is two."""

    losses: Array  # −ln P of each class
    places: Array  # of the true classes
    weights: Array

    @classmethod
    def of(cls, fit: Fit, X: Data, y: Data, weights: Data, offset: Data, trials: Data) -> Observed:
        problem = pose_again(fit, X, y, weights, offset, trials)
        offsets = None if problem.offsets is None else problem.offsets.T
        return cls(class_losses(fit, problem.features.matrix, offsets), problem.places, problem.frequencies)


def calibration(
    fit: Fit,
    X: Data,
    y: Data,
    *,
    bins: int = 10,
    weights: Data = None,
    offset: Data = None,
    trials: Data = None,
    class_names: ClassNames = None,
    ax: Axes | None = None,
    language: str = "en",
) -> Axes:
    """How often a class occurs against its predicted probability, in bins of about as many rows each.

    One score is drawn for the modelled class, with 95% intervals, and several for the seven commonest classes.
    """
    names, bins = class_names_of(fit, class_names, binary=False), read_count(bins, "bins")
    losses, places, counts = Observed.of(fit, X, y, weights, offset, trials)
    is_binary = fit.coef.ndim == 1 and len(names) == 2
    commonest = np.argsort(-np.bincount(places, counts, len(names)), kind="stable")[:MOST_COLOURS]
    canvas = Canvas(ax, language)
    for order, place in enumerate([fit.state.likelihood.positive] if is_binary else np.sort(commonest)):
        predicted, hits, sizes = _binned(np.exp(-losses[:, place]), places == place, counts, bins)
        label = canvas.say("success") if fit.state.trials is not None else literal(names[place])
        canvas.line(predicted, hits / sizes, label, **dots(order) | stroke(order) | {"linewidth": 1})
        if is_binary:
            pairs = zip(hits, sizes - hits, strict=True)
            ends = np.array([BetaPosterior(a=a + 0.5, b=b + 0.5).interval() for a, b in pairs])
            lower, upper = np.where(hits > 0, ends[:, 0], 0), np.where(hits < sizes, ends[:, 1], 1)
            bars = canvas.ax.vlines(predicted, lower, upper, alpha=0.4, **stroke(order))
            canvas.explain(bars, canvas.say("{}% interval", 95))
    drawn = canvas.ax.dataLim.get_points()  # a rare outcome fills only a corner of the unit square
    span = [drawn.min(), drawn.max()]
    canvas.line(
        span, span, canvas.say("perfect calibration"), color=GREY, linewidth=0.8, linestyle="--", zorder=0
    )
    return canvas.finish(
        canvas.say("predicted probability"), canvas.say("observed frequency"), loc="upper left"
    )


def _binned(chances: Array, is_hit: Array, weights: Array, bins: int) -> tuple[Array, Array, Array]:
    """Each bin's mean chance, its hits and its size. Rows with one chance stay together."""
    _, ranks = np.unique(chances, return_inverse=True)
    totals = np.bincount(ranks, weights)
    _, places = np.unique(
        ((np.cumsum(totals) - totals / 2) / totals.sum() * bins).astype(int), return_inverse=True
    )
    sums, hits, sizes = (np.bincount(places[ranks], weights * each) for each in (chances, is_hit, 1))
    return sums / sizes, hits, sizes
