"""Which names are random. What their laws are is read in `expressions/chance/`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import sympy
from sympy import Basic, Expr

from derive.algebra.domains import Domain
from derive.algebra.givens import free_names, head
from derive.probability.questions import Inert
from derive.reading.symbols.names import Name
from derive.reading.symbols.survey import Survey
from derive.reading.symbols.table import Table


class Fixed(Inert):
    """`Fixed(value)`: inside a question, a value that is not random, though its letter may be."""


def unfixed_names(expression: Basic) -> Iterable[Expr]:
    return free_names(expression.xreplace(dict.fromkeys(expression.atoms(Fixed), sympy.Dummy(real=True))))


class RandomNames:
    """The base of `Laws`, for the code that a law is itself read with."""

    def __init__(self, survey: Survey, table: Table) -> None:
        self.givens: dict[Basic, list[Any]] = defaultdict(list)  # the laws, by the head of each variable
        self.letters: set[str] = set()  # those that have a law
        self.stems: set[Name] = set()  # what E, Var and P average over
        self.random: set[str] = set()  # the letters of those
        references = filter(None, map(survey.reference, survey.pieces))
        self._table, self._letters = table, {str(each.name): each.name.letter for each in references}

    def letter(self, name: Basic) -> str:
        return self._letters.get(self._table[name].label, "")

    def names_in(self, expression: Basic) -> list[Expr]:
        """Those that have a law, outside every `Fixed`."""
        if not self.givens:
            return []
        return sorted((each for each in unfixed_names(expression) if head(each) in self.givens), key=str)

    def support(self, name: Expr) -> Domain | None:
        raise NotImplementedError

    def has_linked_supports(self) -> bool:
        raise NotImplementedError
