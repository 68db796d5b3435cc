"""Whether two terms agree: first with nothing supposed, then under what authors leave unsaid."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy

from derive.proofreading.judge import rounding
from derive.proofreading.terms.term import ZERO, Term
from derive.proofreading.worlds import (
    NO_VALUE,
    RULES,
    Budget,
    Declared,
    Mismatch,
    Point,
    Setting,
    Shapes,
    Style,
    Undefined,
    Value,
    World,
    alike,
    plain,
)

State = Literal["holds", "unsure", "fails", "undefined"]
_FIRST = [(0, "unit"), (1, "unit"), (2, "unit")]
_SPARE = [(3, "large"), (4, "large"), (5, "large"), (6, "negative"), (7, "unit"), (8, "wide"), (9, "wide")]
_SIGNED = [(3, "large"), (6, "negative"), *((seed, "wide") for seed in range(8, 40))]
_KINKS = (
    "abs",
    "max",
    "min",
    "sign",
    "floor",
    "ceiling",
    "ReLU",
    "sqrt",
    "arcsin",
    "arccos",
    "arctan",
    "norm",
)
ORDERS: dict[str, Callable[[float], bool]] = {
    "<": lambda gap: gap < 0,
    "<=": lambda gap: gap <= 0,
    ">": lambda gap: gap > 0,
    ">=": lambda gap: gap >= 0,
}
# What may be supposed, and the topic of the prose that allows it.
SUPPOSITIONS = {
    "independent": "the variables are independent",
    "identical": "the variables are independent and have one law",
    "symmetric": "the square matrices are symmetric",
    "chain rule": "each letter depends on the next alone",
    "values": "the letters take only the values that are declared",
    "constants": "the other letters are constants",
}
_ALWAYS_ALLOWED = ("chain rule", "constants", "values")


@dataclass(frozen=True)
class Result:
    state: State
    supposing: str = ""


@dataclass
class Comparison:
    left: Term
    right: Term
    sign: str  # also "shifted", for equal up to a constant
    declared: Declared
    said: frozenset[str]
    budget: Budget
    varying: frozenset[str] = frozenset()  # in which a constant is constant
    premise: tuple[Term, ...] = ()  # the sides of an equation that `settle` makes true
    settle: Callable[[Point], Point] | None = None
    screens: list[Point] = field(default_factory=list)  # where it fails, in each style
    held: Point | None = None  # the last point at which it held

    @cached_property
    def setting(self) -> Setting:
        return Setting((self.left, self.right, *self.premise), self.declared)

    def of(self, left: Term, right: Term) -> Comparison:
        return replace(self, left=left, right=right, screens=[], held=None)

    @cached_property
    def result(self) -> Result:
        found = []
        for style in self._styles():
            found.append(result := self._under(style))
            if result.state == "holds":
                return result
        if unsure := next((each for each in found if each.state == "unsure"), None):
            return unsure
        failure = Result("fails" if any(each.state == "fails" for each in found) else "undefined")
        return self._guessed(is_allowed=True) or failure

    @cached_property
    def excuse(self) -> Result | None:
        """What would make it hold, though the document does not say it."""
        count = len(self.screens)
        found = self._guessed(is_allowed=False)
        del self.screens[count:]
        return found

    def _guessed(self, is_allowed: bool) -> Result | None:
        for style in self._guesses():
            result = self._supposing(min(style.supposed))
            count = len(self.screens)
            if (result.state == "holds") == is_allowed and self._under(style).state == "holds":
                return result
            if "values" in style.supposed:  # one such point says little
                del self.screens[count:]
        return None

    def _supposing(self, supposed: str) -> Result:
        is_allowed = supposed in self.said or supposed in _ALWAYS_ALLOWED
        return Result("holds" if is_allowed else "unsure", SUPPOSITIONS[supposed])

    def _styles(self) -> Iterator[Style]:
        setting = self.setting
        for random in setting.random_sets() if setting.moments else [frozenset[str]()]:
            yield Style(random)
        endless = [each for each in setting.binders if self._is_endless(each)]
        if endless and all(each.kinds.isdisjoint(("probability", "moment", "opaque")) for each in endless):
            yield Style(is_literal=True)

    def _is_endless(self, binder: Term) -> bool:
        is_nested = any(each.kind == "integral" for each in binder.parts[1].walk())
        return (
            len(binder.parts) == 4
            and not is_nested
            and (binder.kind == "integral" or binder.parts[3].text == "infinity")
        )

    def _guesses(self) -> Iterator[Style]:
        setting = self.setting
        if self.settle:
            return
        if not setting.kinds.isdisjoint(("probability", "moment")):
            for random in setting.random_sets()[:2] if setting.moments else [frozenset[str]()]:
                yield Style(random, frozenset(("independent",)))
                if "index" in setting.kinds:
                    yield Style(random, frozenset(("independent", "identical")))
        if setting.dependent:
            yield from (Style(supposed=frozenset((each,))) for each in ("chain rule", "constants"))
        if any(each.values for name, each in self.declared.ranges.items() if name in setting.letters):
            yield replace(next(self._styles()), supposed=frozenset(("values",)))

    def _under(self, style: Style) -> Result:
        """What fails for numbers fails for matrices, unless it is about their entries."""
        if not self.setting.needs_matrices:
            result = self._tested(style, None)
            if result.state != "holds" or not self.setting.has_matrices:
                return result
        found = []
        for shapes in self._shapes:
            own = style.supposed | ({"rows"} if shapes.has_row_gradients else set())
            found.append(result := self._tested(replace(style, supposed=own), shapes))
            if result.state == "holds":
                return result
        if self._shapes and (symmetric := self._symmetric(style)):
            return symmetric
        if self.setting.needs_matrices or any(each.state == "fails" for each in found):
            return found[0] if found else Result("undefined")
        return Result("unsure", "its letters are numbers")

    def _symmetric(self, style: Style) -> Result | None:
        count = len(self.screens)
        is_sound = (
            self._tested(replace(style, supposed=style.supposed | {"symmetric"}), self._shapes[0]).state
            == "holds"
        )
        del self.screens[count:]
        return self._supposing("symmetric") if is_sound else None

    @cached_property
    def _shapes(self) -> list[Shapes]:
        found = []
        for has_rows in (False, True) if "derivative" in self.setting.kinds else (False,):
            try:
                found.append(Shapes(self.setting, has_rows).unified())
            except Mismatch:
                continue
        if not found and not self.setting.kinds.isdisjoint(
            ("derivative", "matrix")
        ):  # a row may equal a column
            try:
                found.append(Shapes(self.setting).unified(apart=True))
            except Mismatch:
                return []
        return found

    def point(self, style: Style, shapes: Shapes | None, seed: int, spread: str) -> Point:
        if shapes:
            known, sizes = shapes.sized(seed)
            style = replace(style, shapes=known, sizes=sizes)
        world = World(self.setting, style, seed, spread, RULES, self.budget)
        world.positive, world.kept["shapes"] = self._scales, shapes
        return self.settle(world.origin) if self.settle else world.origin

    @cached_property
    def _scales(self) -> frozenset[str]:
        """A letter that divides, in a step with a root, is taken to be positive."""
        below = (each.parts[1] for each in self.setting.terms if each.kind == "divide")
        return (
            frozenset(each.name for part in below for each in part.walk())
            if self._has_only_roots
            else frozenset()
        )

    @cached_property
    def _has_only_roots(self) -> bool:
        return not self.setting.has(*(set(_KINKS) - {"sqrt"})) and self.sign not in ORDERS

    @cached_property
    def _has_kinks(self) -> bool:
        exponents = (each.parts[1] for each in self.setting.terms if each.kind == "power")
        return self.setting.has(*_KINKS) or any(
            "divide" in each.kinds or "." in each.text for each in exponents
        )

    def _states(
        self, style: Style, shapes: Shapes | None, places: list[tuple[int, str]]
    ) -> Iterator[tuple[State, Point]]:
        for seed, spread in places:
            try:
                point = self.point(style, shapes, seed, spread)
            except NO_VALUE:
                continue
            if (state := self.state_at(point, self.left, self.right)) != "undefined":
                yield state, point

    def _tested(self, style: Style, shapes: Shapes | None) -> Result:
        is_closed = not self.setting.letters and self.setting.kinds.isdisjoint(
            ("probability", "moment", "opaque")
        )
        needed, is_costly = (
            2 if is_closed or style.is_literal or shapes else 3,
            style.is_literal or self.settle or shapes,
        )
        count = 0
        for state, point in self._states(
            style, shapes, _FIRST[: 2 if shapes else 3] + _SPARE[: 2 if is_costly else None]
        ):
            if state != "holds":
                self.screens += [point] * (state == "fails")
                return Result(
                    state,
                    "its numbers are rounded"
                    * (state == "unsure" and (self.has_decimals or not self.setting.letters)),
                )
            self.held = point
            if (count := count + 1) == needed:
                break
        if count < 2:
            return Result(
                "fails" if not count and not is_costly and self._is_out_of_domain(style) else "undefined"
            )
        is_deep = sum(each.kind != "extreme" for each in self.setting.binders) > 4
        places = [(10, "long")] * bool(self.setting.sizes and not is_deep and not shapes)
        places += [(seed, "unit") for seed in range(11, 27) if "values" in style.supposed]
        if self.sign in ORDERS and not is_closed:
            places += [
                *_SIGNED,
                *(
                    (seed, "wide")
                    for seed in range(40, 200 if self.setting.kinds.isdisjoint(("sum", "moment")) else 40)
                ),
            ]
        elif self._has_kinks and not is_closed and not self.settle:
            places += _SIGNED[
                : 2 if is_costly else 8 if self._has_only_roots or self.setting.binders else None
            ]
        for state, point in self._states(style, shapes, places):
            if state == "fails":
                self.screens.append(point)
                return Result(
                    "unsure",
                    "its letters are positive and small"
                    if self.sign in ORDERS or point.world.spread == "large"
                    else "its letters are positive",
                )
        if (
            len(self.setting.indices) > 1
            and "derivative" in self.setting.kinds
            and "delta" not in self.setting.letters
        ) and any(state == "fails" for state, _ in self._states(style, shapes, [(0, "met")])):
            return Result("holds" if self.right.kind != "number" else "unsure", "its indices differ")
        return Result(
            "holds", "the letters that divide are positive" * bool(self._scales and self._has_kinks)
        )

    def _is_out_of_domain(self, style: Style) -> bool:
        """Whether only the left side has a value, as when the right takes the logarithm of what is negative."""
        point = self.point(style, None, 0, "unit")
        with suppress(*NO_VALUE):
            point.value(self.left)
            try:
                point.value(self.right)
            except ValueError:
                self.screens.append(point)
                return True
        return False

    @cached_property
    def has_decimals(self) -> bool:
        return any(
            (each.kind == "number" and not each.text.isdigit()) or each.text == "percent"
            for each in self.setting.terms
        )

    def has_idle_term(self) -> bool:
        """Whether a term is 0 where it holds, so that nothing could be wrong with its sign or its factor."""
        point = self.held
        terms = (
            part
            for side in (self.left, self.right)
            if side.kind == "add"
            for part in side.parts
            if part is not ZERO
        )
        with suppress(*NO_VALUE):
            return point is not None and any(numpy.abs(point.value(each)).max() < 1e-9 for each in terms)
        return False

    def fails_everywhere(self) -> bool:
        """Otherwise it may be meant for one side of a kink, or for a special case."""
        if self.result.state != "fails":
            return True
        places = [(1, "unit"), (2, "unit"), (3, "large"), (6, "negative"), (8, "wide"), (9, "wide")]
        free = replace(self, declared=replace(self.declared, ranges={})) if self._has_kinks else self
        for screen in self.screens:
            world = screen.world
            for state, point in free._states(
                world.style, world.kept["shapes"], places[: 2 if world.style.is_literal else None]
            ):
                if state == "holds" and (point.world.spread == "unit" or self._has_kinks):
                    return False
        return True

    def values_at(self, point: Point, left: Term, right: Term) -> tuple[Value, Value]:
        first, second = point.value(left), point.value(right)
        if self.sign in ("propto", "shifted"):
            twin = self._twin(point)
            others = twin.value(left), twin.value(right)
            if numpy.allclose(first, others[0], rtol=1e-12, atol=0):
                raise Undefined
            return (
                (first / others[0], second / others[1])
                if self.sign == "propto"
                else (first - others[0], second - others[1])
            )
        if (
            not isinstance(first, float)
            and not isinstance(second, float)
            and first.shape == second.shape[::-1]
            and 1 in first.shape
        ):
            return first, second.T if not self.setting.kinds.isdisjoint(("derivative", "matrix")) else second
        return first, second

    def _twin(self, point: Point) -> Point:
        world = point.world
        if "twin" not in world.kept:
            twin = World(world.setting, world.style, world.seed, world.spread, RULES, self.budget)
            twin.positive, twin.redrawn = (
                world.positive,
                self.varying | {plain(each) for each in self.varying},
            )
            world.kept["twin"] = twin.origin
        return world.kept["twin"]

    def state_at(self, point: Point, left: Term, right: Term) -> State:
        try:
            first, second = alike(*self.values_at(point, left, right))
            return self._state(point, (left, right), first, second)
        except NO_VALUE:
            return "undefined"

    def _state(self, point: Point, sides: tuple[Term, Term], first: Value, second: Value) -> State:
        size = abs if isinstance(first, float) else lambda value: float(numpy.abs(value).max())
        gap, scale = size(first - second), max(size(first), size(second))
        is_vacuous = point.world.style.supposed & {"constants", "chain rule"} and scale < 1e-7
        is_rough = (
            point.world.style.is_literal
            or "derivative" in self.setting.kinds
            or self.settle
            or point.world.style.shapes
        )
        tolerance = 2e-6 if is_rough else 1e-11 if self.setting.letters else 1e-14
        if scale < 1e-5 and (ZERO in sides or any(each.kind in ("add", "sum") for each in sides)):
            terms = [part for side in sides for part in side.items("add") if side.kind == "add"]
            scale = max(
                [
                    1e-2 * (ZERO in sides and not terms),
                    scale,
                    *(float(numpy.abs(point.value(each)).max()) for each in terms),
                ]
            )
        if (
            not math.isfinite(gap)
            or is_vacuous
            or (scale == 0 and ZERO not in sides and self.setting.letters)
        ):
            return "undefined"
        if self.sign in ORDERS:
            if not isinstance(first, float):
                return "undefined"
            if gap <= tolerance * scale:
                return "holds" if "=" in self.sign else "unsure" if not self.setting.letters else "undefined"
            return "holds" if ORDERS[self.sign](first - second) else "fails"
        if gap <= tolerance * scale:
            return "holds"
        if (self.has_decimals or self.sign == "approx") and (
            state := self._rounded(point, sides, first, second)
        ):
            return state
        if (
            self.sign in ("=", "approx")
            and not self.setting.letters
            and rounding.is_near(first, second, sides)
        ):
            return "unsure"
        return "fails" if gap > 100 * tolerance * scale else "unsure"

    def _rounded(self, point: Point, sides: tuple[Term, Term], first: Value, second: Value) -> State | None:
        if self.sign not in ("=", "approx"):
            return None
        results, everything = rounding.slacks(point, *sides, self.sign == "approx")
        first, second = numpy.ravel(first), numpy.ravel(second)
        gap = numpy.abs(first - second)
        is_close = numpy.all(gap <= results * 1.000001 + 1e-13)
        if is_close or (rounding.is_figure(sides[1]) and rounding.is_cut_off(first, second, results)):
            return "holds"
        is_loose = self.sign == "approx" and (
            self.setting.letters
            or not rounding.is_figure(sides[1])
            or not any("." in each.text for each in sides[1].walk())
        )
        return "unsure" if is_loose or numpy.all(gap <= everything + 1e-13) else None
