"""The values of names and the truth of relations at one point. `operations.py` adds the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeVar

import sympy
from sympy import Basic, Expr, Indexed
from sympy.core.function import AppliedUndef

from derive.algebra.domains import Domain
from derive.algebra.givens import Givens, arguments, head
from derive.algebra.operators import (
    Every,
    Iff,
    Near,
    split_binder,
)
from derive.verify.evaluation import effort
from derive.verify.evaluation.arithmetic import SIGNS, Arithmetic, Imprecise, Inconclusive
from derive.verify.evaluation.numerics import landmarks
from derive.verify.evaluation.points import Key, NoValue, Number, Point, Slot, key_name, slot, whole_ends
from derive.verify.evaluation.rough import Roughness

Found = TypeVar("Found")
Rule = Callable[[Any, Any], Number]
MOST_TERMS = 20_000
MOST_REMEMBERED = 5000
MOST_FURTHER_DIGITS = 25
split = sympy.cacheit(split_binder)


def _plain(value: Number) -> Number:
    """A whole fraction as an int, which hashes faster."""
    return value.numerator if type(value) is Fraction and value.denominator == 1 else value


class _Name(NamedTuple):
    slot: Slot
    arguments: tuple[Expr, ...]
    parameters: tuple[Key, ...]
    definition: Expr | None


def _by_identity(function: Callable[[Basic], Found]) -> Callable[[Basic], Found]:
    """A cache that skips SymPy's hashing and comparing, which cost more than the arithmetic."""
    seen: dict[int, tuple[Found, Basic]] = {}  # holding the expression keeps its id from being reused

    def look_up(expression: Basic) -> Found:
        if (found := seen.get(id(expression))) is None:
            if len(seen) > MOST_REMEMBERED:
                seen.clear()
            found = seen[id(expression)] = (function(expression), expression)
        return found[0]

    return look_up


class _Names:
    """What the givens say of each name, looked up once for all points."""

    def __init__(self, givens: Givens, rule_for: Callable[[type], tuple[Rule, bool]]) -> None:
        self.givens = givens
        self.about = _by_identity(self._about)
        self.slots = _by_identity(lambda expression: frozenset(map(slot, givens.dependencies(expression))))
        self.rule = _by_identity(lambda expression: rule_for(expression.func))

    def _about(self, name: Expr) -> _Name:
        declaration = self.givens.declaration(name)
        if declaration is None:
            return _Name(slot(head(name)), arguments(name), (), None)
        parameters = tuple((slot(each), ()) for each in arguments(declaration.name))
        if len(parameters) != len(arguments(name)):
            raise Inconclusive(f"{head(name)} is used with different numbers of indices")
        return _Name(slot(head(name)), arguments(name), parameters, declaration.value)


_names = lru_cache(maxsize=64)(_Names)


class Valuation:
    """Names take their values from the innermost binding, then from their definition, then from the point."""

    def __init__(self, givens: Givens, point: Point, digits: int) -> None:
        self.givens, self.point = givens, point
        self.numbers = Arithmetic(digits)
        self.read: dict[Key, None] = {}  # the point's values that were used, in order
        self.guessed_tie = False  # whether two rounded numbers were taken as equal where their order mattered
        self.met_tie = False  # the same, for any purpose
        self.rough = Roughness(self.numbers)
        self._names = _names(givens, self.rule_for)
        self._bound: dict[Key, Number] = {}
        self._known: dict[object, Number] = {}
        self._built: dict[Key, None] = {}  # the defined names that were used

    @staticmethod
    def rule_for(kind: type) -> tuple[Rule, bool]:
        """And whether it is costly enough to remember its values."""
        raise NotImplementedError

    def shown(self) -> dict[Key, Number]:
        """The values that were used. A name with a leading underscore gives way to those built from it."""
        found = {key: self.point.values[key] for key in self.read if not key[0].name.startswith("_")}
        for key in list(self._built):
            if any(str(each).startswith("_") for each in self.givens.dependencies(key_name(key))):
                found[key] = self.value(key_name(key))
        return found

    def value(self, expression: Basic) -> Number:
        rule, is_costly = self._names.rule(expression)
        if not is_costly:
            return rule(self, expression)
        return self._remembered(expression, expression, partial(rule, self, expression))

    def _remembered(self, what: object, expression: Basic, compute: Callable[[], Number]) -> Number:
        slots = self._names.slots(expression)
        bound = [(key, _plain(value)) for key, value in self._bound.items() if key[0] in slots]
        digits = self.numbers.digits
        if self.numbers.spare and all(type(value) in (int, Fraction) for _, value in bound):
            digits -= self.numbers.spare
        key = (what, digits, self.numbers.jitter, self.rough.shake, *bound)
        if (known := self._known.get(key)) is None:
            known = self._known[key] = compute()
        return known

    @contextmanager
    def binding(self, values: dict[Key, Number]) -> Iterator[None]:
        outer, self._bound = self._bound, self._bound | values
        try:
            yield
        finally:
            self._bound = outer

    def function_of(self, expression: Basic, variable: Expr) -> landmarks.Function:
        key = self.key(variable)

        def at(place: Number) -> Number:
            with self.binding({key: place}):
                return self.value(expression)

        return at

    def entries(self, vector: Basic) -> list[Key]:
        """The keys of a `Vector` of names."""
        name, index, lower, upper = split(vector)
        found = []
        for place in self._range(lower, upper):
            with self.binding({self.key(index): place}):
                found.append(self.key(name))
        return found

    # Relations

    def compare(self, left: Expr, right: Expr, is_order: bool = True) -> int:
        """The sign of left − right. A rounded gap counts only if it is the same with more digits and other rounding."""
        gap, scale = self._gap(left, right)
        if isinstance(gap, Fraction):
            return (gap > 0) - (gap < 0)
        sign = self.rough.sign(lambda: (self.value(left), self.value(right)))
        if sign:
            return sign
        if sign is None and abs(gap) * 10**self.numbers.digits > scale:
            finer = self._finer_gap(left, right)
            if finer and abs(finer - gap) <= abs(finer) / 10**6:
                return 1 if finer > 0 else -1
            if abs(finer) > abs(gap) / 10**5 or abs(finer) > max(scale, 1) / 10**12:
                raise Imprecise("the two sides cannot be computed precisely enough")
        self.guessed_tie |= is_order
        self.met_tie = True
        return 0

    def _finer_gap(self, left: Expr, right: Expr) -> Number:
        try:
            with self.numbers.finer(min(self.numbers.digits, MOST_FURTHER_DIGITS)), self.numbers.jittered():
                return self.numbers.rounded(self._gap(left, right)[0])
        except NoValue as gap:
            raise Imprecise("a value lies too near the end of a function's domain") from gap

    def _gap(self, left: Expr, right: Expr) -> tuple[Number, Number]:
        first, second = self.value(left), self.value(right)
        sizes = [abs(self.numbers.rounded(side)) for side in (first, second)]
        if self.numbers.context.inf in sizes:
            first, second = self.numbers.rounded(first), self.numbers.rounded(second)
            return Fraction((first > second) - (first < second)), 1
        return self.numbers.subtract(first, second), max(sizes)

    def holds(self, claim: Basic) -> bool:
        if claim in (sympy.true, sympy.false):
            return bool(claim)
        if claim.is_Relational:
            return self.compare(claim.lhs, claim.rhs, is_order=claim.rel_op != "==") in SIGNS[claim.rel_op]
        if isinstance(claim, Every):
            for place, body in self.instances(claim):
                with self.binding(place):
                    if not self.holds(body):
                        return False
            return True
        if isinstance(claim, Near):
            return self.holds(claim.bound)
        if isinstance(claim, sympy.Implies):
            return not self.holds(claim.args[0]) or self.holds(claim.args[1])
        if isinstance(claim, Iff):
            return self.holds(claim.args[0]) == self.holds(claim.args[1])
        if isinstance(claim, sympy.And | sympy.Or):
            return (all if isinstance(claim, sympy.And) else any)(self.holds(part) for part in claim.args)
        if isinstance(claim, sympy.Not):
            return not self.holds(claim.args[0])
        raise Inconclusive(f"{type(claim).__name__} is not a kind of claim that can be evaluated")

    def instances(self, claim: Basic) -> list[tuple[dict[Key, Number], Basic]]:
        """The parts of a claim that must all hold, each with the values of its indices."""
        if isinstance(claim, sympy.And):
            return [each for part in claim.args for each in self.instances(part)]
        if not isinstance(claim, Every):
            return [({}, claim)]
        body, index, lower, upper = split(claim)
        found = []
        for place in self._range(lower, upper):
            with self.binding(outer := {self.key(index): place}):
                found += [(outer | inner, part) for inner, part in self.instances(body)]
        return found

    def _range(self, lower: Expr, upper: Expr) -> list[Fraction]:
        first, last = self.value(lower), self.value(upper)
        if not all(isinstance(end, Fraction) and end.denominator == 1 for end in (first, last)):
            raise NoValue("a limit of a sum is not an integer")
        effort.foresee(int(last - first))
        if last - first >= MOST_TERMS:
            raise Inconclusive("a sum is too long to write out")
        return [Fraction(place) for place in range(int(first), int(last) + 1)]

    # Names

    def key(self, name: Expr) -> Key:
        return self._key(self._names.about(name))

    def _key(self, name: _Name) -> Key:
        return name.slot, tuple([_plain(self.value(argument)) for argument in name.arguments])

    def _name(self, name: Expr) -> Number:
        about = self._names.about(name)
        key = self._key(about)
        if (value := self._bound.get(key)) is not None:
            return value
        if about.definition is None and (value := self.point.values.get(key)) is not None:
            self.read[key] = None
            return value
        places = [Fraction(place) if type(place) is int else place for place in key[1]]
        outer = self._bound
        try:
            self._bound = outer | dict(zip(about.parameters, places, strict=False))
            if about.definition is not None:
                if not isinstance(name, AppliedUndef):
                    self._built[key] = None
                return self._remembered(key, about.definition, partial(self._defined, name, about, places))
            if isinstance(name, AppliedUndef):
                return self._arbitrary_function(key, self.givens.domain(name))
            self._check_shape(name, places)
            own = self.givens.declaration(name)  # its ends are in the indices that have just been bound
            value = self.point.values[key] = self._draw(key, own.domain if own else self.givens.domain(name))
        finally:
            self._bound = outer
        self.read[key] = None
        return value

    def _defined(self, name: Expr, about: _Name, places: list[Number]) -> Number:
        self._check_shape(name, places)
        return self.value(about.definition)

    def _check_shape(self, name: Expr, places: list[Number]) -> None:
        if isinstance(name, Indexed):
            for place, axis in zip(places, self.givens.shape(name), strict=True):
                if not (isinstance(place, Fraction) and place.denominator == 1 and self.lies_in(place, axis)):
                    raise NoValue(f"{name} has an index outside its range")

    def lies_in(self, value: Number, domain: Domain) -> bool:
        if domain.values:
            return value in map(self.value, domain.values)
        above = self.numbers.subtract(value, self.value(domain.lower))
        below = self.numbers.subtract(self.value(domain.upper), value)
        whole = not domain.integer or (isinstance(value, Fraction) and value.denominator == 1)
        gaps = ((above, domain.lower_open), (below, domain.upper_open))
        return whole and all(gap > 0 or (gap == 0 and not is_open) for gap, is_open in gaps)

    def _draw(self, key: Key, domain: Domain) -> Number:
        effort.spend(8)
        if (pin := self.point.pin(key)) is not None:
            value = self.value(getattr(domain, pin)) if isinstance(pin, str) else pin
            if not self.numbers.is_infinite(value) and self.lies_in(value, domain):
                return value
        if domain.values:
            return self.value(self.point.random(key).choice(domain.values))
        ends = [None if end.is_infinite else self.value(end) for end in (domain.lower, domain.upper)]
        is_open = (domain.lower_open, domain.upper_open)
        closed = [
            end for end, skip in zip(ends, is_open, strict=True) if isinstance(end, Fraction) and not skip
        ]
        lower, upper = (
            end if end is None or isinstance(end, Fraction) else Fraction(float(end)) for end in ends
        )
        if domain.integer:
            return self.point.integer(key, *whole_ends(lower, upper, *is_open))
        return self.point.real(key, lower, upper, closed)

    def _arbitrary_function(self, key: Key, domain: Domain) -> Number:
        """A smooth function with no special property, except that it is integrable and keeps to its domain."""
        numbers, places = (
            self.numbers,
            [self.numbers.context.mpf(self.numbers.rounded(each)) for each in key[1]],
        )
        weights = self._known.get(key[0]) or self._known.setdefault(key[0], self._weights(key))
        linear = weights[0] + sum(weight * place for weight, place in zip(weights[1:], places, strict=False))
        bell = numbers.call("exp", -sum((place - weights[0]) ** 2 for place in places) / 2)
        positive = (1 + linear**2) * bell
        if domain.lower.is_infinite and domain.upper.is_infinite:
            return (linear**3 + linear + weights[-1]) * bell
        if domain.lower.is_infinite:
            return numbers.subtract(self.value(domain.upper), positive)
        lower = self.value(domain.lower)
        if not domain.upper.is_infinite:
            positive = numbers.multiply(
                numbers.subtract(self.value(domain.upper), lower), positive / (1 + positive)
            )
        return numbers.add(lower, positive)

    def _weights(self, key: Key) -> list[Number]:
        random = self.point.random((key[0], ()))
        return [
            self.numbers.context.mpf(random.choice([-7, -5, -3, 3, 5, 7, 9])) / 8
            for _ in range(len(key[1]) + 2)
        ]
