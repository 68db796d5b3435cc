"""Whether two terms agree: first with nothing supposed, then under what authors leave unsaid."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy

from derive.proofreading.judge.agreement import ORDERS, Agreement, State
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
    World,
)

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
            frozenset(each.name for part in below for each in part.walk() if each.name)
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
        setting, count = self.setting, 0
        is_costly = bool(style.is_literal or self.settle or shapes)
        needed = 2 if self._is_closed or style.is_literal or shapes else 3
        for state, point in self._states(
            style, shapes, _FIRST[: 2 if shapes else 3] + _SPARE[: 2 if is_costly else None]
        ):
            if state != "holds":
                self.screens += [point] * (state == "fails")
                is_rounded = state == "unsure" and (setting.has_decimals or not setting.letters)
                return Result(state, "its numbers are rounded" * is_rounded)
            self.held, count = point, count + 1
            if count == needed:
                break
        if count < 2:
            return Result(
                "fails" if not count and not is_costly and self._is_out_of_domain(style) else "undefined"
            )
        for state, point in self._states(style, shapes, self._further(style, is_costly)):
            if state == "fails":
                if point.world.spread not in ("zero", "one"):  # which the prose may except
                    self.screens.append(point)
                return Result("unsure", "its letters keep to some range")
        is_entrywise = (
            len(setting.indices) > 1 and "derivative" in setting.kinds and "delta" not in setting.letters
        )
        if is_entrywise and any(state == "fails" for state, _ in self._states(style, shapes, [(0, "met")])):
            return Result("holds" if self.right.kind != "number" else "unsure", "its indices differ")
        return Result(
            "holds", "the letters that divide are positive" * bool(self._scales and self._has_kinks)
        )

    @property
    def _is_closed(self) -> bool:
        return not self.setting.letters and self.setting.kinds.isdisjoint(("probability", "moment", "opaque"))

    def _further(self, style: Style, is_costly: bool) -> list[tuple[int, str]]:
        """An identity between smooth functions holds everywhere if it holds near a point. Others need more points."""
        setting = self.setting
        is_deep = sum(each.kind != "extreme" for each in setting.binders) > 4
        places = [(10, "long")] * bool(setting.sizes and not is_deep and not style.shapes and not is_costly)
        places += [(seed, "unit") for seed in range(11, 27) if "values" in style.supposed]
        if self._is_closed:
            return places
        if self.sign in ORDERS:
            many = range(40, 200 if setting.kinds.isdisjoint(("sum", "moment")) else 40)
            return [*places, *_SIGNED, (0, "zero"), (0, "one"), *((seed, "wide") for seed in many)]
        if self._has_kinks and not self.settle:
            places += _SIGNED[: 2 if is_costly else 8 if self._has_only_roots or setting.binders else None]
        return places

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

    def state_at(self, point: Point, left: Term, right: Term) -> State:
        return Agreement(self.sign, self.varying, bool(self.settle)).at(point, left, right)
