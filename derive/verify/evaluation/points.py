"""Seeded values for the free names of a claim: small fractions first, so that a counterexample reads well."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from random import Random
from typing import Any, Literal

from sympy import Basic, Expr, IndexedBase

Number = Any  # an exact Fraction, or an mpmath float
Key = tuple["Slot", tuple[Number, ...]]  # a name, and the values of its indices
# Values to prefer for one entry, or in turn for all entries of a name. "lower" and "upper" are its domain's ends.
Pins = Mapping["Key | Slot", tuple[Number, ...]]
Style = Literal["plain", "generic", "edge", "wide"]

_PLAIN = [Fraction(text) for text in ["1", "2", "-1", "1/2", "3", "-2", "3/2", "-1/2", "1/3", "2", "1"]]
_SHARES = [Fraction(text) for text in ["1/2", "1/3", "2/3", "1/4", "3/4", "1/5"]]


class Slot(str):
    """Stands for the head of a name in a key. As a string, it hashes many times faster than SymPy's objects."""

    head: Basic
    name: str

    def __str__(self) -> str:
        return self.name


@lru_cache(maxsize=10_000)
def slot(head: Basic) -> Slot:
    found = Slot(f"{head} {hash(head)}")  # the hash tells apart what only prints alike
    found.head, found.name = head, str(head)
    return found


class NoValue(Exception):
    """An expression has no real value at this point, or the point has none for a name."""


class EmptyRange(NoValue):
    """The givens leave a name no value."""

    def __init__(self, key: Key) -> None:
        super().__init__(f"{label(key)} has an empty range")


def key_name(key: Key) -> Expr:
    name = key[0].head
    return name[tuple(map(int, key[1]))] if isinstance(name, IndexedBase) else name


def label(key: Key) -> str:
    name, indices = key
    return f"{name}[{','.join(map(str, indices))}]" if indices else str(name)


@dataclass
class Point:
    """Values are drawn when first asked for, and depend only on the seed and the name."""

    seed: int
    style: Style = "generic"
    size: int | None = None  # the value of every unbounded integer, if they are not drawn
    values: dict[Key, Number] = field(default_factory=dict)
    reach: int | None = None  # how far above its least value an integer may be drawn
    pins: Pins = field(default_factory=dict)  # a pin outside its name's domain is ignored
    scale: Fraction = Fraction(1)  # of the real values that are drawn

    def pinned(self, pins: Pins) -> Point:
        """A point that draws the same values, but for these."""
        return replace(self, values={}, pins=pins)

    def pin(self, key: Key) -> Number | None:
        pattern = self.pins.get(key) or self.pins.get(key[0])
        return pattern[sum(map(int, key[1])) % len(pattern)] if pattern else None

    def random(self, key: Key) -> Random:
        return Random(f"{self.seed} {label(key)}")

    def integer(self, key: Key, lower: int | None, upper: int | None) -> Fraction:
        random = self.random(key)
        reach = self.reach or (9 if self.style == "wide" else 4)
        if lower is not None and upper is not None:
            if lower > upper:
                raise EmptyRange(key)
            return Fraction(
                random.choice([lower, upper]) if self.style == "edge" else random.randint(lower, upper)
            )
        if lower is not None:
            return Fraction(
                random.randint(lower, lower + reach) if self.size is None else max(lower, self.size)
            )
        return Fraction(random.randint(-reach, reach) if upper is None else upper - random.randint(0, reach))

    def real(
        self, key: Key, lower: Fraction | None, upper: Fraction | None, closed: list[Fraction]
    ) -> Fraction:
        random = self.random(key)
        if (
            lower is not None
            and upper is not None
            and (lower > upper or (lower == upper and len(closed) < 2))
        ):
            raise EmptyRange(key)
        inside = (n for n in (0, 0, 1, -1) if (lower is None or lower < n) and (upper is None or n < upper))
        edges = [*closed, *map(Fraction, inside)]
        if self.style == "edge" and edges and random.random() < 0.6:
            return random.choice(edges)
        value = self._signed(random) * self.scale
        if lower is not None and upper is not None:
            is_plain = self.style in ("plain", "edge") and self.scale == 1
            share = random.choice(_SHARES) if is_plain else abs(value) / (1 + abs(value))
            return lower + share * (upper - lower)
        return lower + abs(value) if lower is not None else value if upper is None else upper - abs(value)

    def _signed(self, random: Random) -> Fraction:
        if self.style in ("plain", "edge"):
            return random.choice(_PLAIN)
        value = Fraction(random.choice([-1, 1]) * random.randint(1, 30), random.choice([7, 11, 13]))
        return value * Fraction(10) ** random.choice([-3, -1, 0, 1, 1, 2]) if self.style == "wide" else value


def whole_ends(
    lower: Fraction | None, upper: Fraction | None, *is_open: bool
) -> tuple[int | None, int | None]:
    """The first and last integer of an interval."""
    first = None if lower is None else math.floor(lower) + 1 if is_open[0] else math.ceil(lower)
    last = None if upper is None else math.ceil(upper) - 1 if is_open[1] else math.floor(upper)
    return first, last
