"""A world gives every name a value, drawn from the name itself. A point adds what sums and derivatives have fixed."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import blake2b
from typing import Any, TypeAlias

import numpy

from derive.proofreading.terms.term import Term
from derive.proofreading.worlds.setting import Range, Setting, plain

Value: TypeAlias = Any  # a float, or a matrix
Key = tuple[str, tuple[Hashable, ...]]  # a name and its subscripts
Rule = Callable[["Point", Term], Value]


class Undefined(ArithmeticError):
    """There is no value here, or none that can be relied on."""


class Exhausted(Exception):
    pass


@dataclass
class Budget:
    """It counts work and not time, so that a verdict does not depend on the machine's load."""

    left: int

    def spend(self, work: int = 1) -> None:
        self.left -= work
        if self.left < 0:
            raise Exhausted


@dataclass(frozen=True)
class Style:
    """What is supposed of a world."""

    random: frozenset[str] = frozenset()
    supposed: frozenset[str] = frozenset()  # independent, identical, symmetric, chain rule, constants, rows
    is_literal: bool = False  # whether integrals and series are worked out, rather than taken as linear maps
    shapes: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    sizes: Mapping[str, int] = field(default_factory=dict)


@lru_cache(maxsize=20_000)
def uniform(*key: Hashable) -> float:
    return int.from_bytes(blake2b(repr(key).encode(), digest_size=6).digest()) / 2**48


class World:
    def __init__(
        self,
        setting: Setting,
        style: Style,
        seed: int,
        spread: str,
        rules: Mapping[str, Rule],
        budget: Budget,
    ) -> None:
        self.setting, self.style, self.seed, self.spread = setting, style, seed, spread
        self.rules, self.budget = rules, budget
        self.kept: dict[Hashable, Any] = {}
        self.positive: frozenset[str] = frozenset()
        self.redrawn: frozenset[str] = frozenset()  # the letters in which it differs from its twin
        self.drawn: dict[Key, float] = {}
        self._points: dict[Hashable, Point] = {}
        self.origin = self.point({}, {}, None)

    def point(self, bound: dict[str, Value], shifts: dict[Key, float], outcome: Hashable) -> Point:
        held = tuple((name, frozen(each)) for name, each in bound.items())
        key = held, tuple(shifts.items()), outcome
        if (found := self._points.get(key)) is None:
            self.budget.spend(2)
            found = self._points[key] = Point(self, bound, shifts, outcome)
        return found

    def twin(self, varying: frozenset[str]) -> Point:
        """The origin of a world that differs only in these letters."""
        if "twin" not in self.kept:
            twin = World(self.setting, self.style, self.seed, self.spread, self.rules, self.budget)
            twin.positive, twin.redrawn = self.positive, varying | {plain(each) for each in varying}
            self.kept["twin"] = twin.origin
        return self.kept["twin"]

    def whole(self, name: str, subscripts: tuple[Hashable, ...]) -> float | None:
        """The value of a size or an index. No two are equal in every world."""
        setting = self.setting
        if name in self.style.sizes:
            return float(self.style.sizes[name])
        if name in setting.sizes:
            place = setting.sizes.index(name) + int(3 * uniform(subscripts) if subscripts else 0)
            return float(2 + bool(setting.indices) + (place + self.seed) % 3 + 3 * (self.spread == "long"))
        if name in setting.indices and not subscripts:
            may_meet = self.spread == "met" or ("delta" in setting.letters and self.seed == 1)
            return float(
                1
                + (setting.indices.index(name) * (not may_meet) + self.seed) % (2 if self.style.shapes else 3)
            )
        return None

    def real(self, name: str, *key: Hashable) -> float:
        share = uniform(self.seed + 100 * (name in self.redrawn), name, *key)
        share = round(share * 14) / 14.0001 if self.spread == "round" else share
        known = self.setting.declared.ranges.get(name, Range())
        if (
            self.spread in ("zero", "one")
            and known.low < (special := float(self.spread == "one")) < known.high
        ):
            return special
        if known.values and "values" in self.style.supposed:
            return known.values[int(share * len(known.values))]
        if known.high - known.low < math.inf:
            return known.low + (known.high - known.low) * (
                0.001 + 0.998 * share if self.spread == "wide" else 0.15 + 0.7 * share
            )
        if self.spread in ("unit", "long", "round", "met"):
            size = round(0.15 + 0.7 * share, 2 if self.spread == "round" else 15)
        else:
            size = (
                1.1 + 4 * share
                if self.spread == "large"
                else (30 * self.setting.reach) ** (1.8 * share - 0.8)
            )
        is_negative = self.spread == "negative" or (
            self.spread == "wide" and uniform(self.seed, "sign", name, *key) < 0.5
        )
        if known.low > -math.inf or known.high < math.inf:
            return known.low + size if known.low > -math.inf else known.high - size
        return -size if is_negative and name not in self.positive else size

    def smooth(self, name: Hashable, arguments: Sequence[Value]) -> float:
        """An unknown function, with values between 0.1 and 0.9."""
        first = 600 * uniform(self.seed, name)
        second, place = 1.7 * first * first, first
        for value in arguments:
            for each in (value,) if isinstance(value, float) else value.ravel().tolist():
                place = (place * 7.13 + 0.37) % 1
                first += each * (0.7 + place)
                second += each * (place * 37 % 3 - 1.5) + 0.3 * math.sin(each + 6 * place)
        return 0.5 + 0.25 * math.sin(first) + 0.15 * math.sin(second)


class Point:
    __slots__ = ("_known", "bound", "outcome", "shifts", "world")

    def __init__(
        self, world: World, bound: dict[str, Value], shifts: dict[Key, float], outcome: Hashable
    ) -> None:
        self.world, self.bound, self.shifts, self.outcome = world, bound, shifts, outcome
        self._known: dict[Term, Value] = {}

    def value(self, term: Term) -> Value:
        """Values are kept, so that an edited term costs only the path to the edit."""
        if (found := self._known.get(term)) is None:
            self.world.budget.spend()
            found = self._known[term] = self.world.rules[term.kind](self, term)
        return found

    def number(self, term: Term) -> float:
        if not isinstance(found := self.value(term), float):
            raise Undefined
        return found

    def binding(self, name: str, value: Value) -> Point:
        shifts = (
            {key: each for key, each in self.shifts.items() if key != (name, ())}
            if self.shifts
            else self.shifts
        )
        return self.world.point({**self.bound, name: value}, shifts, self.outcome)

    def shifted(self, key: Key, step: float) -> Point:
        return self.world.point(
            self.bound, {**self.shifts, key: self.shifts.get(key, 0.0) + step}, self.outcome
        )

    def at(self, outcome: Hashable) -> Point:
        return self.world.point(self.bound, self.shifts, outcome)


def frozen(value: Value) -> Hashable:
    return value if isinstance(value, float) else value.tobytes()


def collapsed(matrix: Value) -> Value:
    """A matrix of one entry is a number."""
    return float(matrix.flat[0]) if isinstance(matrix, numpy.ndarray) and matrix.size == 1 else matrix
