"""Probabilities, moments and densities as nodes. They are inert, and each carries its whole model.

A random variable is not a name: nothing outside its question can give it a value. Where a claim has X outside every
question, as in E[Y | X] = X, that is an ordinary name for a value which X takes.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import sympy
from sympy import Basic, Expr, Integer, Tuple
from sympy.core.symbol import Str

from derive.algebra.operators import Unsupported
from derive.probability.families import FAMILIES, Distribution


class Inert(Expr):
    """A real number that SymPy is not to work out."""

    is_commutative = is_real = True
    is_number = False


class Random(Inert):
    """`Random(name, level, *indices)`. It belongs to the question of its level; an outer one has a higher level."""

    @property
    def name(self) -> str:
        return self.args[0].name

    @property
    def level(self) -> int:
        return int(self.args[1])

    @property
    def indices(self) -> tuple[Expr, ...]:
        return self.args[2:]


class Place(Inert):
    """`Place(number)`: in the law of a whole family, that index of any member."""

    is_integer = True


class Law(Basic):
    """`Law(variable, family, *parameters)`. The random variables among its parameters are its parents."""

    @property
    def variable(self) -> Random:
        return self.args[0]

    @property
    def distribution(self) -> Distribution:
        return Distribution(FAMILIES[self.args[1].name], self.args[2:])

    @property
    def is_general(self) -> bool:
        return self.variable.has(Place)

    def of(self, variable: Random) -> Distribution | None:
        """The law of one variable, if this covers it."""
        if (variable.name, len(variable.indices)) != (self.variable.name, len(self.variable.indices)):
            return None
        pairs = list(zip(self.variable.indices, variable.indices, strict=True))
        if any(own != index for own, index in pairs if not isinstance(own, Place)):
            return None
        return self.xreplace(dict(pairs)).distribution


class Question(Inert):
    """`Question(laws, condition, *subjects)`: a number that a joint model determines.

    Given their parents, the variables are independent. In a condition, an equation on a continuous quantity
    weighs by its density there.
    """

    @property
    def laws(self) -> tuple[Law, ...]:
        return self.args[0].args

    @property
    def condition(self) -> Basic:
        return self.args[1]

    @property
    def subjects(self) -> tuple[Basic, ...]:
        return self.args[2:]

    @property
    def level(self) -> int:
        return self.laws[0].variable.level

    def law_of(self, variable: Random) -> Distribution:
        """A law of its own comes before that of its family."""
        for law in sorted(self.laws, key=lambda law: law.is_general):
            if found := law.of(variable):
                return found
        raise Unsupported(f"no law is given for {variable.name} at the index {variable.indices}")

    def asking(self, kind: type[Question], *subjects: Basic) -> Question:
        """Another question of the same model, under the same condition."""
        return kind(*self.args[:2], *subjects)


class Mean(Question):
    """Of one quantity."""


class Covariance(Question):
    """Of two quantities. A variance has the same one twice."""


class Chance(Question):
    """Of an event."""


class Density(Question):
    """At some equations: a mass where their sides are discrete, and a density where they are continuous."""


def random(name: str, level: int, indices: Iterable[Expr] = ()) -> Random:
    return Random(Str(name), Integer(level), *indices)


def law(variable: Random, distribution: Distribution) -> Law:
    return Law(variable, Str(distribution.family.name), *distribution.parameters)


def level_above(*parts: Basic) -> int:
    """The level for a question about these."""
    return 1 + max((each.level for each in Tuple(*parts).atoms(Random)), default=-1)


def variables(expression: Basic, level: int) -> Iterator[Random]:
    found = (each for each in expression.atoms(Random) if each.level == level)
    return iter(sorted(found, key=sympy.default_sort_key))
