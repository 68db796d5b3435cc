"""One example's part of the page. Its words come from the language's file, its numbers from the code."""

from __future__ import annotations

import io
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from html import escape
from importlib.resources import files
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import derive
from derive import notation
from derive.notation import maths, prose
from derive.writing.languages import file_name
from derive.writing.page import Section, page_name
from numeric.plots.canvas import SIZE
from numeric.results.fit import Fit
from numeric.support.display import Grid
from numeric.support.wording import localised

# Without the user's own settings or a random salt, the same numbers give the same file.
_STYLE = ("default", {"svg.hashsalt": "bayes-derive", "font.size": 12})
_PIXELS_PER_INCH = 100


@cache
def wording(language: str) -> dict[str, dict[str, Any]]:
    text = files(__package__).joinpath(f"{language}.toml").read_text("utf-8")
    text = re.sub(r"(?<=\d) (?=m\b)", "\u00a0", text)
    if language == "fr":  # these spaces must not end a line
        text = re.sub(r"(?<=«) | (?=[:;?%»])", "\u00a0", text)
    return tomllib.loads(text)


class Sheet:
    def __init__(self, name: str, language: str) -> None:
        self.language = language
        self.words = wording(language)[name]
        self.pictures: dict[str, bytes] = {}
        self._name = name
        self._parts: list[str] = []

    def text(self, key: str, **values: object) -> str:
        """A sentence, with a value in place of each <name>."""
        return re.sub(r"<(\w+)>", lambda match: str(values[match[1]]), self.words[key])

    def number(self, value: float, form: str = ",.4g") -> str:
        digits, _, exponent = format(value, form).partition("e")
        if exponent:
            marked = localised(digits, self.language).replace(",", "{,}")
            return rf"${marked} \times 10^{{{int(exponent)}}}$"
        return localised(digits, self.language)

    def numbers(self, values: Iterable[float], form: str) -> list[str]:
        return [self.number(value, form) for value in values]

    def percent(self, share: float, decimals: int = 2) -> str:
        return self.number(100 * share, f".{decimals}f") + wording(self.language)["page"]["percent"]

    def say(self, key: str, **values: object) -> None:
        self._parts.append(f"<p>{prose(self.text(key, **values))}</p>")

    def formula(self, name: str) -> None:
        self._parts.append(maths(notation.display(derive.formula(name).results, self.language)))

    def table(self, header: str | Iterable[str], rows: Iterable[Iterable[object]], labels: int = 1) -> None:
        """The header is given as it is, or by its key."""
        headings = self.words[header] if isinstance(header, str) else list(header)
        self._parts.append(Grid(headings, [list(map(str, row)) for row in rows], labels=labels).html(prose))

    def estimates(self, fit: Fit, terms: Iterable[str], form: str) -> None:
        """The table of a fit's coefficients, intercept first, with their standard errors."""
        rows = zip(terms, [fit.intercept, *fit.coef], fit.std_errors, strict=True)
        header = wording(self.language)["page"]["estimates"]
        self.table(header, [[term, *self.numbers(values, form)] for term, *values in rows])

    @contextmanager
    def figure(self, name: str, **values: object) -> Iterator[dict[str, Any]]:
        """Gives the options `ax` and `language` to pass to a plot. The name is also the caption's key."""
        picture, path = io.BytesIO(), f"figures/{file_name(name, self.language, 'svg')}"
        with style.context(_STYLE):
            figure = Figure(figsize=SIZE, layout="constrained")
            ax: Axes = figure.add_subplot()
            yield {"ax": ax, "language": self.language}
            figure.savefig(picture, format="svg", metadata={"Date": None})
        self.pictures[path] = picture.getvalue()
        width, height = (round(_PIXELS_PER_INCH * side) for side in SIZE)
        description = escape(f"{ax.get_ylabel()} / {ax.get_xlabel()}")
        self._parts.append(
            f'<figure><a href="{path}"><img src="{path}" width="{width}" height="{height}" '
            f'alt="{description}"></a><figcaption>{prose(self.text(name, **values))}</figcaption></figure>'
        )

    def uses(self, *formulas: str) -> None:
        book = page_name("index", self.language)
        links = ", ".join(f'<a href="{book}#{name}"><code>{name}</code></a>' for name in formulas)
        self._parts.append(f"<p>{prose(wording(self.language)['page']['uses'])} {links}.</p>")

    def section(self) -> Section:
        return Section(self._name.replace("_", "-"), self.words["title"], "\n".join(self._parts))
