"""The parts of an expression that may give it a kink, a jump, a pole or a peak, and where they do."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, partial
from itertools import combinations, islice
from typing import Literal, NamedTuple

import sympy
from sympy import Basic, Expr, S, Symbol

from derive.algebra.definitions import unfold
from derive.algebra.givens import Givens
from derive.algebra.operators import BINDERS, CONTINUOUS_BINDERS, Unsupported, split_binder
from derive.probability.questions import Chance, Density, Question, Random
from derive.verify.evaluation.arithmetic import Inconclusive
from derive.verify.evaluation.numerics import landmarks
from derive.verify.evaluation.points import Key, NoValue, Number
from derive.verify.evaluation.valuation import Valuation

Kind = Literal["switch", "pole", "factor", "stair", "hump"]
MOST_INSTANCES = 12
MOST_STAIRS = 60
_WAVES = (sympy.sin, sympy.cos, sympy.tan)
_STAIRS = (sympy.floor, sympy.ceiling)


class Feature(NamedTuple):
    """A hump matters where it peaks, a stair where it is whole, and the others where they are 0."""

    kind: Kind
    part: Expr
    binders: tuple[Basic, ...]  # those around it, from the outside in

    def instances(self, evaluation: Valuation, depth: int = 0) -> Iterator[dict[Key, Number]]:
        """Values for the bound variables in it: the first few of an index, and the ends of an interval."""
        if depth == len(self.binders):
            yield {}
            return
        _, variable, lower, upper = split_binder(self.binders[depth])
        first, last = evaluation.value(lower), evaluation.value(upper)
        if isinstance(self.binders[depth], CONTINUOUS_BINDERS):
            places = [end for end in (first, last) if not evaluation.numbers.is_infinite(end)]
        else:
            places = [first + step for step in range(MOST_INSTANCES) if first + step <= last]
        for place in places if self._needs(variable, depth) else [first]:
            with evaluation.binding(outer := {evaluation.key(variable): place}):
                inner = list(islice(self.instances(evaluation, depth + 1), MOST_INSTANCES))
            yield from (outer | each for each in inner)

    def _needs(self, variable: Symbol, depth: int) -> bool:
        return any(
            each.has(variable) for each in (self.part, *(b.limits[-1] for b in self.binders[depth + 1 :]))
        )


@lru_cache(maxsize=1000)
def unfolded(expression: Basic, givens: Givens) -> Basic:
    with suppress(Unsupported):
        return unfold(expression, givens)
    return expression


@lru_cache(maxsize=1000)
def features(expression: Basic, givens: Givens) -> tuple[Feature, ...]:
    """Those that are cheap to evaluate."""
    found = dict.fromkeys(_walk(unfolded(expression, givens), ()))
    return tuple(each for each in found if each.part.free_symbols and not is_iterative(each.part))


def is_iterative(expression: Basic) -> bool:
    has_series = any(each.has(sympy.oo) for each in expression.atoms(sympy.Sum))
    return has_series or expression.has(Question, *CONTINUOUS_BINDERS)


def _walk(part: Basic, binders: tuple[Basic, ...]) -> Iterator[Feature]:
    if isinstance(part, BINDERS):
        body, _, *ends = split_binder(part)
        if isinstance(part, sympy.Product):
            yield Feature("factor", body, (*binders, part))
        yield from _walk(body, (*binders, part))
        yield from _walk(sympy.Tuple(*ends), binders)
    elif isinstance(part, Question):
        for _, shape in _shapes(part):
            yield from _walk(shape, binders)
    elif not isinstance(part, sympy.Indexed):
        yield from (Feature(kind, each, binders) for kind, each in _own(part))
        for inner in part.args:
            yield from _walk(inner, binders)


def _shapes(question: Question) -> Iterator[tuple[Basic, Expr]]:
    """Each relation that sets a variable against a value, with the variable's density there if that is explicit."""
    relations = sympy.Tuple(*question.args[1:]).atoms(sympy.Rel)
    pairs = [
        (each, own, value)
        for each in sympy.ordered(relations)
        for own, value in (each.args, each.args[::-1])
        if isinstance(own, Random)
        and not value.has(Random)
        and all(index.is_Integer for index in own.indices)
    ]
    seen = {own: value for each, own, value in pairs if isinstance(each, sympy.Eq)}
    for relation, own, value in pairs:
        with suppress(Unsupported):
            law = question.law_of(own)
            shape = S.NaN if law.family.takes_vector else law.density(value, is_whole=True).xreplace(seen)
            if shape is not S.NaN and not shape.has(Random):
                yield relation, shape


def check_charted(body: Expr, variable: Symbol) -> None:
    """A density whose shape is not explicit may have all its mass where no term or node is tried."""
    for question in body.atoms(Density, Chance):
        relations = sympy.Tuple(*question.args[1:]).atoms(sympy.Eq)
        if question.has(variable) and not relations <= {relation for relation, _ in _shapes(question)}:
            raise Inconclusive("it is not known where the mass of a density under a sum or an integral lies")


def _own(part: Basic) -> Iterator[tuple[Kind, Expr]]:
    if isinstance(part, sympy.Abs | sympy.sign):
        yield "switch", part.args[0]
    elif isinstance(part, sympy.Rel | sympy.Max | sympy.Min | sympy.KroneckerDelta):
        yield from (("switch", first - second) for first, second in combinations(part.args, 2))
    elif isinstance(part, _STAIRS):
        yield "stair", part.args[0]
    elif isinstance(part, sympy.log):
        yield "pole", part.args[0]
    elif isinstance(part, sympy.exp):
        yield "hump", part
    elif part.is_Pow:
        yield "factor" if part.exp.is_Integer and part.exp > 0 else "pole", part.base
        if part.exp.free_symbols or (part.base.is_Add and part.exp.is_negative):
            yield "hump", part
    elif part.is_Mul:
        yield from (("factor", each) for each in part.args if each.is_Add)
        if sum(bool(each.free_symbols) for each in part.args) > 1 and not part.has(*_WAVES):
            yield "hump", part


@lru_cache(maxsize=1000)
def may_oscillate(expression: Basic, givens: Givens) -> bool:
    expression = unfolded(expression, givens)
    powers = [each for each in expression.atoms(sympy.Pow) if each.exp.free_symbols]
    return expression.has(*_WAVES, *_STAIRS, sympy.Mod) or not all(each.base.is_positive for each in powers)


@lru_cache(maxsize=1000)
def _moving(body: Expr, variable: Symbol, givens: Givens) -> list[Feature]:
    def matters(feature: Feature) -> bool:
        moving = [each for each in sympy.Mul.make_args(feature.part) if each.has(variable)]
        is_echo = feature.kind == "hump" and feature.part.is_Mul and len(moving) < 2
        inner = [split_binder(each)[1] for each in feature.binders if isinstance(each, CONTINUOUS_BINDERS)]
        return bool(moving) and feature.kind != "factor" and not is_echo and not feature.part.has(*inner)

    return list(filter(matters, features(body, givens)))


def breaks(evaluation: Valuation, body: Expr, variable: Symbol, start: Number, end: Number) -> list[Number]:
    """The places where an integral must be split, and which a series must get past."""
    numbers, found = evaluation.numbers, []
    start, end = sorted((start, end), key=numbers.rounded)
    peaks: list[landmarks.Peak] = []
    for feature in _moving(body, variable, evaluation.givens):
        function = evaluation.function_of(feature.part, variable)
        with suppress(NoValue, Inconclusive):
            for instance in list(feature.instances(evaluation)):
                with evaluation.binding(instance):
                    if feature.kind == "hump":
                        new = landmarks.peaks(function, start, end, numbers)
                        peaks += [each for each in new if not any(map(each.is_like, peaks))]
                    elif feature.kind == "stair":
                        found += _steps(function, start, end, evaluation)
                    else:
                        found += landmarks.crossings(function, start, end, numbers)
    return found + [place for peak in peaks for place in peak.breaks()]


def _steps(function: landmarks.Function, start: Number, end: Number, evaluation: Valuation) -> list[Number]:
    numbers = evaluation.numbers
    if numbers.is_infinite(start) or numbers.is_infinite(end):
        return []
    low, high = sorted(int(numbers.rounded(function(each))) for each in (start, end))

    def above(level: int, place: Number) -> Number:
        return numbers.subtract(function(place), Fraction(level))

    levels = range(low, min(high, low + MOST_STAIRS) + 1)
    return [at for level in levels for at in landmarks.crossings(partial(above, level), start, end, numbers)]
