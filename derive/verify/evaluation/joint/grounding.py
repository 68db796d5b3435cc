"""A question at known sizes, written out as one sum or integral over all of its variables."""

from __future__ import annotations

from functools import lru_cache
from math import prod

import sympy
from sympy import Add, Basic, Expr, KroneckerDelta, Mul, S, Symbol, Tuple
from sympy.core.symbol import Str

from derive.algebra.givens import free_names
from derive.algebra.operators import Every, Maximum, Unsupported, Vector, split_binder
from derive.probability import families
from derive.probability.families import Distribution
from derive.probability.questions import Chance, Covariance, Density, Mean, Question, Random, random
from derive.verify.evaluation.arithmetic import Inconclusive
from derive.verify.evaluation.joint.nesting import atoms, nested
from derive.verify.evaluation.joint.parts import (
    UNDEFINED,
    Delta,
    Held,
    Ratio,
    Variable,
    Weight,
    holds,
    remade,
    weight,
)

MOST_VARIABLES, LONGEST_CHAIN = 2000, 50
_RANGED = (sympy.Sum, sympy.Product, Maximum, Every, Vector)
Places = dict[Basic, Expr]  # the indices that are being written out, and the variables of outer questions


class _RandomSize(Exception):
    """An index or the length of a sum is random."""


@lru_cache(maxsize=1000)
def sizes(question: Question) -> list[Expr]:
    """The names that must have values before it can be written out."""
    ends = [
        limits[1:] for each in question.atoms(*_RANGED) if _is_written_out(each) for limits in each.limits
    ]
    ends += [each.indices for each in question.atoms(Random)]
    names = free_names(Tuple(*(end for group in ends for end in group))) & free_names(question)
    return sorted((name for name in names if free_names(name) <= names), key=sympy.default_sort_key)


def _is_written_out(binder: Basic) -> bool:
    is_finite = not any(end.is_infinite for end in split_binder(binder)[2:])
    return isinstance(binder, Vector) or (is_finite and binder.has(Random))


@lru_cache(maxsize=2000)
def plan(question: Question, values: tuple[tuple[Expr, Expr], ...]) -> Expr:
    try:
        return _planned(question, dict(values))
    except Unsupported as error:
        raise Inconclusive(str(error)) from None


def _planned(question: Question, places: Places) -> Expr:
    if isinstance(question, Covariance):
        first, second = question.subjects
        joint, *means = (
            _planned(question.asking(Mean, each), places) for each in (first * second, first, second)
        )
        # Means that cancel must still exist.
        return Ratio(joint, S.One) - joint if joint == prod(means) else joint - prod(means)
    try:
        return _Ground(question, places).ratio()
    except _RandomSize as error:
        return _planned(_given_first(question, *error.args), places)


def _given_first(question: Question, size: Random) -> Question:
    """The mean, over a random size, of the answer at that size."""
    if question.condition is not S.true or size.level != question.level or size.indices:
        raise Inconclusive("a condition cannot be computed beside a random index or length")
    outer = {each: random(each.name, each.level + 1, each.indices) for each in question.atoms(Random)}
    outer = {each: new for each, new in outer.items() if each.level == question.level}
    subjects = [each.xreplace({size: outer[size]}) for each in question.subjects]
    inner = question.func(question.args[0], sympy.Eq(size, outer[size], evaluate=False), *subjects)
    return Mean(question.args[0].xreplace(outer), S.true, Held(inner))


class _Ground:
    def __init__(self, question: Question, places: Places) -> None:
        self.question, self.places = question, places
        self.values: dict[Random, Expr] = {}
        self.weights: dict[Variable, Weight] = {}  # parents first
        self._open: list[Random] = []

    def ratio(self) -> Expr:
        """A mass outweighs any density, so the two are never added, as they could be at a spike on a slab."""
        question, (subject,) = self.question, self.question.subjects
        known = self.picking(question.condition, self.places)
        if isinstance(question, Density):
            asked = self.picking(subject, self.places)
        else:
            asked = (self.event if isinstance(question, Chance) else self.quantity)(subject, self.places)
        if (spikes := atoms(asked * known, self.weights)) == 0:
            return self._given(asked, known)
        event = self.event(question.condition, self.places)
        mass = S.Zero if isinstance(question, Density) else nested(event, self.weights)
        by_mass = self._given(asked, event) if mass != 0 else S.Zero
        if mass.is_positive:
            return by_mass
        by_density = Ratio(self._given(asked, known), holds(spikes, "<="))
        return Ratio(holds(mass, ">") * by_mass + holds(mass, "<=") * by_density, S.One)

    def _given(self, asked: Expr, known: Expr) -> Expr:
        question, (subject,) = self.question, self.question.subjects
        part = nested(asked * known, self.weights)
        is_wide = sum(not each.is_discrete for each in self.weights.values()) > 1
        if isinstance(question, Chance) and is_wide and not subject.has(sympy.Eq):
            # Floats would round a chance near 1 to 1, but they know the small chance of the opposite.
            return _divided(part, part + nested(self.event(subject, self.places, True) * known, self.weights))
        return _divided(part, nested(known, self.weights))

    # Conditions

    def picking(self, condition: Basic, places: Places) -> Expr:
        if isinstance(condition, sympy.And | Every):
            return Mul(*dict.fromkeys(self.picking(*each) for each in self._parts(condition, places)))
        if isinstance(condition, sympy.Eq):
            return Delta(self.quantity(condition.lhs, places) - self.quantity(condition.rhs, places))
        return self.event(condition, places)

    def event(self, event: Basic, places: Places, is_denied: bool = False) -> Expr:
        if event in (S.true, S.false):
            return S(int(bool(event) != is_denied))
        if isinstance(event, sympy.Not):
            return self.event(event.args[0], places, not is_denied)
        if event.is_Relational:
            left, right = (self.quantity(side, places) for side in event.args)
            return holds(left, event.rel_op, right, is_denied)
        if not isinstance(event, sympy.And | sympy.Or | Every):
            raise Inconclusive(f"{type(event).__name__} is not a kind of event that can be evaluated")
        parts = self._parts(event, places)
        if isinstance(event, sympy.Or) == is_denied:
            return Mul(*(self.event(*each, is_denied) for each in parts))
        terms, none_yet = [], S.One
        for each in parts:
            terms.append(none_yet * self.event(*each, is_denied))
            none_yet *= self.event(*each, not is_denied)
        return Add(*terms)

    def _parts(self, whole: Basic, places: Places) -> list[tuple[Basic, Places]]:
        if not isinstance(whole, _RANGED):
            return [(part, places) for part in whole.args]
        body, index, *ends = split_binder(whole)
        first, last = (self._whole(end, places) for end in ends)
        if last - first >= MOST_VARIABLES:
            raise Inconclusive(f"a model of more than {MOST_VARIABLES:,} variables cannot be written out")
        return [(body, places | {index: S(place)}) for place in range(first, last + 1)]

    def _whole(self, size: Expr, places: Places) -> int:
        if found := [each for each in size.atoms(Random) if not places.get(each, each).is_Integer]:
            raise _RandomSize(min(found, key=sympy.default_sort_key))
        if not (value := self.quantity(size, places)).is_Integer:
            raise Inconclusive("an index or a limit of a sum is not a known integer")
        return int(value)

    # Quantities

    def quantity(self, part: Basic, places: Places) -> Basic:
        if (known := places.get(part)) is not None:
            return known
        if not part.args:
            return part
        if isinstance(part, Random):
            own = Random(*part.args[:2], *(S(self._whole(index, places)) for index in part.indices))
            return (self if own.level == self.question.level else places[_level(own.level)]).variable(own)
        if isinstance(part, Held):
            outer = [each for each in part.atoms(Random) if each.level == self.question.level]
            outer += [each for each in places if isinstance(each, Symbol)]
            return part.xreplace({each: self.quantity(each, places) for each in outer})
        if isinstance(part, Question):
            return _planned(part, places | {_level(self.question.level): self})
        if isinstance(part, sympy.Sum | sympy.Product | Maximum) and _is_written_out(part):
            terms = [self.quantity(*each) for each in self._parts(part, places)]
            if isinstance(part, Maximum):
                return sympy.Max(*terms, evaluate=False)
            return (Add if isinstance(part, sympy.Sum) else Mul)(*terms)
        if isinstance(part, sympy.Piecewise) and part.has(Random):
            return self._cases(part, places)
        if isinstance(part, KroneckerDelta) and part.has(Random):
            return self.event(sympy.Eq(*part.args[:2], evaluate=False), places)
        if hasattr(part, "limits"):  # its own variable is not one of those outside
            bound = {limits[0] for limits in part.limits}
            places = {key: value for key, value in places.items() if key not in bound}
        return remade(part, [self.quantity(each, places) for each in part.args])

    def _cases(self, cases: sympy.Piecewise, places: Places) -> Expr:
        terms, none_yet = [], S.One
        for value, condition in cases.args:
            value = UNDEFINED if value is S.NaN else self.quantity(value, places)
            terms.append(none_yet * self.event(condition, places) * value)
            none_yet *= self.event(condition, places, True)
        # A ratio asks for a term's value only where its condition holds.
        return Ratio(found, S.One) if (found := Add(*terms)).has(UNDEFINED) else found

    # Variables

    def variable(self, own: Random) -> Expr:
        if own not in self.values:
            if own in self._open or len(self._open) > LONGEST_CHAIN:
                raise Inconclusive(f"the law of {own.name} goes back without end, or to itself")
            self._open.append(own)
            distribution = self.question.law_of(own)
            if distribution.family is families.DIRICHLET:
                self._break_stick(own, distribution)
            else:
                self.values[own] = self._drawn(self._parameters(distribution))
            self._open.pop()
        if own not in self.values:
            raise Inconclusive(f"an index of {own.name} lies outside its range")
        return self.values[own]

    def _entries(self, vector: Vector) -> dict[Expr, Expr]:
        index = split_binder(vector)[1]
        return {
            places[index]: self.quantity(body, places) for body, places in self._parts(vector, self.places)
        }

    def _parameters(self, distribution: Distribution) -> Distribution:
        if distribution.family is families.CATEGORICAL:
            table = self._entries(*distribution.parameters).items()
            return Distribution(families.LISTED, tuple(each for pair in table for each in pair))
        parameters = tuple(self.quantity(each, self.places) for each in distribution.parameters)
        return Distribution(distribution.family, parameters)

    def _drawn(self, distribution: Distribution) -> Variable:
        variable = Variable(f"_{self.question.level}.{len(self.weights):04}", real=True)
        self.weights[variable] = weight(variable, distribution.family, *distribution.parameters)
        return variable

    def _break_stick(self, own: Random, distribution: Distribution) -> None:
        """Each entry of a Dirichlet vector takes an independent Beta share of what the earlier ones left."""
        counts, left = self._entries(*distribution.parameters), S.One
        # Any order will do, and the first entry takes only one integral.
        for place in sorted(counts, key=lambda each: each != own.indices[-1]):
            count = counts.pop(place)
            later = Add(*counts.values())
            share = S.One if later == 0 else self._drawn(Distribution(families.BETA, (count, later)))
            self.values[Random(*own.args[:-1], place)] = Mul(left, share)
            left = Mul(left, 1 - share)


def _level(number: int) -> Basic:
    """The key of an outer question among the places. No part of a quantity is equal to it."""
    return Str(f"level {number}")


def _divided(part: Expr, whole: Expr) -> Expr:
    return part if whole == 1 else Ratio(part, whole)
