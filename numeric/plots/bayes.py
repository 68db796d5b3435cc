"""Beliefs and posteriors, and how they move as observations come in."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from numeric.bayes.beliefs import Beliefs
from numeric.bayes.beta import BetaPosterior
from numeric.bayes.distribution import Distribution, read_place
from numeric.plots.canvas import GREY, Canvas, colour, expect, literal, one_or_named, stroke
from numeric.support.arrays import Array

_POINTS = 500
_SHOWN = 0.999  # the share of a posterior that is in view; less among integers, whose tails are often heavy
_SHOWN_OF_INTEGERS = 0.98


def beliefs(
    start: Beliefs, observations: Iterable[Hashable], *, ax: Axes | None = None, language: str = "en"
) -> Axes:
    """The probability of each model, at the start and after each observation."""
    history = expect(start, Beliefs, "start").history(observations)
    canvas = Canvas(ax, language)
    for place, (name, chances) in enumerate(zip(start.probabilities, history.T, strict=True)):
        marker = "." if len(chances) < 40 else ""
        canvas.line(np.arange(len(chances)), chances, literal(name), marker=marker, **stroke(place))
    canvas.ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    canvas.ax.set_ylim(-0.03, 1.03)
    return canvas.finish(canvas.say("number of observations"), canvas.say("probability of the model"))


def posterior(
    distributions: Distribution | Mapping[str, Distribution],
    *,
    level: float = 0.95,
    mark: float | None = None,
    ax: Axes | None = None,
    language: str = "en",
) -> Axes:
    """The density of a posterior with its credible interval, or those of a dict of posteriors by name.

    A value to `mark` is brought into view, with the probability that a single posterior leaves up to it.
    """
    named = one_or_named(distributions, Distribution, "distributions")
    marks = [] if mark is None else [read_place(mark, "mark")]
    views = [each.interval(_SHOWN_OF_INTEGERS if each.integer else _SHOWN) for _, each in named]
    ends = np.r_[np.ravel(views), marks]
    room = 0.05 * np.ptp(ends)
    whole = np.linspace(ends.min() - room, ends.max() + room, _POINTS)
    canvas = Canvas(ax, language)
    for place, ((label, each), view) in enumerate(zip(named, views, strict=True)):
        values = _allowed(each, np.r_[whole, np.linspace(*view, _POINTS)])
        style = {"drawstyle": "steps-mid", "marker": "." if len(values) < 60 else ""} if each.integer else {}
        canvas.line(values, each.density(values), label, **stroke(place) | style)
    single = named[0][1] if len(named) == 1 else None
    if single:
        _shade_interval(canvas, single, level)
    for value in marks:
        chance = canvas.number(single.probability_at_most(value)) if single else None
        label = f"P(θ ≤ {canvas.number(value, 'g')}) = {chance}" if chance else None
        canvas.explain(canvas.ax.axvline(value, ymax=0.75, color=GREY, linestyle="--", linewidth=1), label)
    canvas.ax.set_ylim(0, 1.25 * canvas.ax.get_ylim()[1])  # room for the legend
    height = canvas.say("probability") if all(each.integer for _, each in named) else canvas.say("density")
    return canvas.finish("θ", height)


def bernstein_von_mises(
    throws: Iterable[int],
    priors: Iterable[tuple[float, float]] = ((1, 1),),
    *,
    ax: Axes | None = None,
    language: str = "en",
) -> Axes:
    """The distance from the posterior to its normal limit as 0/1 throws add up, by Beta prior (a, b)."""
    throws, starts = list(throws), [BetaPosterior(a=a, b=b) for a, b in priors]
    total = BetaPosterior().update(throws)
    if not (total.successes and total.failures):
        raise ValueError("the normal limit needs at least one success and one failure")
    first = 1 + max(throws.index(0), throws.index(1))
    counts = np.unique(np.geomspace(first, len(throws), 40).round().astype(int))
    heads = np.cumsum(throws, dtype=int)[counts - 1]
    canvas = Canvas(ax, language)
    for place, start in enumerate(starts):
        stages = (BetaPosterior(k, n - k, start.a, start.b) for k, n in zip(heads, counts, strict=True))
        label = canvas.say("prior Beta({}, {})", canvas.number(start.a), canvas.number(start.b))
        canvas.line(counts, [each.distance_to_normal() for each in stages], label, **stroke(place))
    canvas.ax.set(xscale="log", yscale="log")
    return canvas.finish(canvas.say("number of throws"), canvas.say("distance to the normal limit"))


def _shade_interval(canvas: Canvas, distribution: Distribution, level: float) -> None:
    values = _allowed(distribution, np.linspace(*distribution.interval(level), _POINTS))
    area = canvas.ax.fill_between(
        values,
        distribution.density(values),
        step="mid" if distribution.integer else None,
        color=colour(0),
        alpha=0.2,
        linewidth=0,
    )
    canvas.explain(area, canvas.say("{}% credible interval", canvas.number(100 * level, "g")))


def _allowed(distribution: Distribution, values: Array) -> Array:
    return np.unique(values.round() if distribution.integer else values)
