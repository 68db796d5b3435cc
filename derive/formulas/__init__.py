"""The course: a file for each topic. A formula is derived when it is first asked for.

Others use `formula` and `names`, the `errata`, and `models`: the likelihoods and priors that the solvers run on.
"""

from __future__ import annotations

import difflib
import importlib

from derive.blackboard.formula import Formula
from derive.formulas.registry import REGISTRY

# The chapters of the book, in order. Each module's docstring is its title and introduction.
TOPICS = (
    "events",
    "densities",
    "bernoulli",
    "beta",
    "conjugate",
    "linear",
    "logistic",
    "softmax",
    "priors",
    "laplace",
    "lasso",
    "firth",
)


def names() -> list[str]:
    """The name of every formula, in the order of the course."""
    return [name for topic in TOPICS for name in names_in(topic)]


def names_in(topic: str) -> list[str]:
    module = importlib.import_module(f"{__name__}.{topic}")
    return [name for name, entry in REGISTRY.items() if entry.module == module.__name__]


def formula(name: str) -> Formula:
    """A formula of the course, with its steps."""
    if name not in (known := names()):
        close = difflib.get_close_matches(str(name), known, n=3)
        advice = f"did you mean {' or '.join(close)}?" if close else "`derive list` gives the names"
        raise UnknownFormula(f"there is no formula called {name!r}: {advice}")
    return REGISTRY[name].derivation


class UnknownFormula(KeyError, ValueError):
    def __str__(self) -> str:
        return str(self.args[0])
