"""The scope, with all that is known of the random variables."""

from __future__ import annotations

from sympy import Basic, Expr

from derive.reading.expressions.chance.census import Census
from derive.reading.expressions.chance.dependence import Dependence
from derive.reading.expressions.chance.laws import Laws
from derive.reading.expressions.chance.space import Space
from derive.reading.symbols.choices import Choices
from derive.reading.symbols.scope import Constructs, Scope
from derive.reading.symbols.survey import Survey


class ModelScope(Scope):
    laws: Laws

    def __init__(self, survey: Survey, choices: Choices, constructs: Constructs) -> None:
        super().__init__(survey, choices, constructs)
        self.laws, self.space = Laws(self), Space(self)
        self.census, self.dependence = Census(self, self.laws), Dependence(self, self.laws)
        self.aliases: dict[Basic, Expr] = {}  # a letter that is the value at an outcome
        self.value_tables: dict[Basic, Basic] = {}
        self.conditioned: set[Expr] = set()
        self.is_unnormalised = False  # whether a constant factor may be left out
