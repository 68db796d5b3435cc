"""Draws from the posterior of a fit, beside Laplace's approximation to it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from numeric.inputs.coding import INTERCEPT
from numeric.plots.canvas import Canvas, colour, expect
from numeric.results.draws import Draws
from numeric.results.fit import Fit
from numeric.results.laplace import LaplacePosterior
from numeric.results.state import curvature_of, labels_of
from numeric.support import course
from numeric.support.arguments import read_level
from numeric.support.arrays import Array
from numeric.support.wording import listed, shown

Term = str | tuple[object, str]
_DOTS = 1500
_POINTS = 300


def posterior_draws(
    draws: Draws | Fit,
    terms: Sequence[Term] | None = None,
    *,
    level: float = 0.95,
    ax: Axes | None = None,
    language: str = "en",
) -> Axes:
    """The draws of two coefficients with Laplace's ellipse, or a histogram of one with Laplace's density.

    A term of a softmax fit is a pair (class, term). By default they are the two whose means are furthest from the mode.
    """
    level = read_level(level)
    draws = draws.sample() if isinstance(draws, Fit) else expect(draws, Draws, "draws")
    laplace, labels = LaplacePosterior(draws.fit), labels_of(draws.fit)
    if terms is None:
        misses = np.abs(draws.mean - laplace.mean)
        places = sorted(sorted(labels, key=lambda place: misses[place] / draws.std[place])[-2:])
    else:
        places = _places(terms, labels)
    chosen = np.ravel_multi_index(tuple(np.transpose(places)), draws.mean.shape)
    values = draws.chains.reshape(-1, draws.mean.size)[:, chosen]
    modes = curvature_of(draws.fit).original_modes.reshape(-1, draws.mean.size)[:, chosen]
    canvas = Canvas(ax, language)
    names = [_name(canvas, *labels[place]) for place in places]
    if len(places) == 1:
        _histogram(canvas, values[:, 0], laplace.mean[places[0]], laplace.std[places[0]])
        return canvas.finish(names[0], canvas.say("density"))
    _cloud(canvas, values, laplace.mean.ravel()[chosen], modes, level)
    bottom, top = canvas.ax.get_ylim()
    canvas.ax.set_ylim(bottom, top + 0.2 * (top - bottom))  # room for the legend
    return canvas.finish(*names, loc="upper center", ncols=2)


def _places(terms: Sequence[Term], labels: dict[tuple[int, ...], tuple[str, ...]]) -> list[tuple[int, ...]]:
    known: list[object] = [label if label[1:] else label[0] for label in labels.values()]
    wanted = [
        tuple(map(str, each)) if isinstance(each, tuple | list) else each
        for each in ([terms] if isinstance(terms, str) else terms)
    ]
    if unknown := [each for each in wanted if each not in known]:
        raise ValueError(
            f"the fit has no term {shown(unknown[0])}: terms is a list from among {listed(known)}"
        )
    if len(wanted) not in (1, 2):
        raise ValueError(f"terms must name one coefficient or two, not {len(wanted)}")
    return [list(labels)[known.index(each)] for each in wanted]


def _name(canvas: Canvas, *label: str) -> str:
    *group, term = label
    name = canvas.say("intercept") if term == INTERCEPT else canvas.say("coefficient of {}", term)
    return name + "".join(canvas.say(", for “{}”", each) for each in group)


def _histogram(canvas: Canvas, values: Array, centre: float, deviation: float) -> None:
    heights, edges = np.histogram(values, 40, density=True)
    canvas.explain(
        canvas.ax.stairs(heights, edges, fill=True, color=colour(0), alpha=0.4), canvas.say("exact posterior")
    )
    across = np.linspace(centre - 4 * deviation, centre + 4 * deviation, _POINTS)
    density = np.exp(course.gaussian_log_density(across - centre, deviation))
    canvas.line(across, density, canvas.say("Laplace’s approximation"), color=colour(1))


def _cloud(canvas: Canvas, values: Array, centre: Array, modes: Array, level: float) -> None:
    from scipy.stats import chi2

    style = {"linestyle": "", "marker": ".", "markersize": 5, "markeredgewidth": 0, "alpha": 0.4}
    some = values[:: 1 + len(values) // _DOTS]
    canvas.line(some[:, 0], some[:, 1], canvas.say("exact posterior"), color=colour(0), **style)
    angles = np.linspace(0, 2 * np.pi, _POINTS)
    _, widths, axes = np.linalg.svd(modes, full_matrices=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])[:, : len(widths)]
    ellipse = centre + np.sqrt(chi2.ppf(level, 2)) * circle * widths @ axes
    label = canvas.say("Laplace’s {}% ellipse", canvas.number(100 * level, "g"))
    canvas.line(ellipse[:, 0], ellipse[:, 1], label, color=colour(1))
    canvas.line(centre[0], centre[1], canvas.say("MAP"), color=colour(1), marker="X", linestyle="")
    mean = values.mean(axis=0)
    canvas.line(mean[0], mean[1], canvas.say("posterior mean"), color="black", marker="o", linestyle="")
