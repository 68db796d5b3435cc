"""What every plot shares: its axis, its colours, and the language of its labels."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, ScalarFormatter

from derive.files.pages import LANGUAGES
from derive.files.printing import printable
from numeric.support.arrays import Data
from numeric.support.wording import listed, localised, shown

SIZE = (5.6, 3.8)  # inches
GREY = "#59636e"
# Okabe and Ito's, which colour-blind readers can tell apart. Markers and dashes serve in black and white.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MOST_COLOURS = len(_COLOURS)
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_MARKERS = "o^sDvPX*<>"
_DASHES = ("-", "--", "-.", ":")

Option = Any  # a value for one of matplotlib's keywords
Result = TypeVar("Result")


class Canvas:
    def __init__(self, ax: Axes | None, language: str) -> None:
        if language not in LANGUAGES:
            raise ValueError(f"unknown language {shown(language)}: there are {listed(LANGUAGES)}")
        if ax is None:
            from matplotlib import pyplot

            _, ax = pyplot.subplots(figsize=SIZE, layout="constrained")
        self.ax, self._language = expect(ax, Axes, "ax"), language
        self._entries: list[tuple[Artist, str]] = []

    def say(self, text: str, *values: object) -> str:
        """One of our own labels, translated, with values in place of its braces."""
        pattern = text if self._language == "en" else _catalogue(self._language)[text]
        return pattern.format(*map(literal, values))

    def number(self, value: float, form: str = ".3g") -> str:
        digits, _, exponent = format(value, form).partition("e")
        power = f" × 10{str(int(exponent)).translate(_RAISED)}" if exponent else ""
        return localised(digits, self._language) + power

    def line(self, x: Data, y: Data, label: str | None = None, **style: Option) -> None:
        self.explain(self.ax.plot(x, y, **style)[0], label)

    def explain(self, artist: Artist, label: str | None) -> None:
        """Give it an entry in the legend."""
        if label is not None:
            artist.set_label(label)
            self._entries.append((artist, label))

    def finish(self, x_label: str, y_label: str, **legend: Option) -> Axes:
        ax = self.ax
        ax.set(xlabel=x_label, ylabel=y_label)
        ax.spines[["top", "right"]].set_visible(False)
        for axis in (ax.xaxis, ax.yaxis):
            self._number_ticks(axis)
        if self._entries:
            artists, labels = zip(*self._entries, strict=True)
            ax.legend(artists, labels, **{"loc": "best", "fontsize": "small", "edgecolor": "0.85", **legend})
        return ax

    def _number_ticks(self, axis: Axis) -> None:
        if axis.get_scale() == "linear":
            axis.set_major_formatter(_Ticks(self._language))
            return
        lowest, highest = sorted(axis.get_view_interval())
        if axis.get_scale() == "log" and highest < 300 * lowest:  # powers of ten alone would be too few
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(FuncFormatter(lambda value, _: self.number(value, ",g")))
        axis.set_minor_formatter(NullFormatter())


class _Ticks(ScalarFormatter):
    def __init__(self, language: str) -> None:
        super().__init__(useOffset=False, useMathText=False)
        self._language = language

    def __call__(self, x: float, pos: int | None = None) -> str:
        return localised(super().__call__(x, pos), self._language)


def colour(place: int) -> str:
    return _COLOURS[place % len(_COLOURS)]


def stroke(place: int) -> dict[str, Any]:
    return {"color": colour(place), "linestyle": _DASHES[place // len(_COLOURS) % len(_DASHES)]}


def dots(place: int) -> dict[str, Any]:
    marker = _MARKERS[place % len(_MARKERS)]
    return {"color": colour(place), "marker": marker, "linestyle": "", "markersize": 4.5, "alpha": 0.75}


def literal(name: object) -> str:
    """A user's name for something, which matplotlib must not read as maths."""
    return printable(str(name)).replace("$", r"\$")


def expect(value: object, kind: type[Result], name: str) -> Result:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be of type {kind.__name__}, not {type(value).__name__}")
    return value


def one_or_named(
    values: Result | Mapping[str, Result], kind: type, name: str
) -> list[tuple[str | None, Result]]:
    """Each result with its label, from a dict of them; a single one has no label."""
    if not isinstance(values, Mapping):
        return [(None, expect(values, kind, name))]
    if not values:
        raise ValueError(f"{name} is empty, so there is nothing to draw")
    return [(literal(label), expect(each, kind, f"{name}[{shown(label)}]")) for label, each in values.items()]


@cache
def _catalogue(language: str) -> dict[str, str]:
    return tomllib.loads(files(__package__).joinpath(f"{language}.toml").read_text("utf-8"))
