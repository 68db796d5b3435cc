"""Checking a gradient in code against its loss, with measured steps and tolerances. Others use `check_gradient`."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from derive.checking.gradients import differences
from derive.checking.gradients.differences import Line, Slope
from derive.checking.gradients.layouts import (
    Array,
    Function,
    Layout,
    Obstacle,
    Parameter,
    Shape,
    Whole,
    WrongShape,
    caller,
    jacobian,
    layout_of,
    real,
    taken_apart,
)
from derive.checking.gradients.slips import Entries, Evidence, name_slip
from derive.verdict import Counterexample, Slip, Verdict

# A value within this tolerance of a slope that is itself within it cannot be 1 % off.
RESOLUTION = 4e-3
# A share of the gradient's norm.
NEGLIGIBLE = 1e-3
# Granted to every component, since a constant may have been rounded to single precision.
RELATIVE_SLACK = 1e-6
# A refutation needs a gap of this many tolerances.
MARGIN = 2.0
SAMPLES_FOR_SLIP = 6


def check_gradient(loss: Function, gradient: Function, at: Parameter, args: object = ()) -> Verdict:
    """Compare `gradient(at, *args)` with the slopes of `loss` there: "tested", "refuted" or "unchecked".

    `at` is a number or an array, or a dict, tuple or list of them. Each call receives a float64 copy of it: whole, or
    part by part if the function's signature says so. If `loss` has several values, `gradient` is its Jacobian.
    """
    # Probes leave the loss's domain on purpose, and the caller's warning filters must not sway the verdict.
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            problem, point = _posed(loss, gradient, at, args if isinstance(args, tuple | list) else (args,))
            return _check(problem, point) if problem.values is None else _check_rows(problem, point)
        except Obstacle as obstacle:
            return Verdict("unchecked", str(obstacle))
        except WrongShape as wrong:
            return Verdict("refuted", wrong.reason, slip="shape", hint=wrong.hint)


def _posed(
    loss: Function, gradient: Function, at: Parameter, args: Sequence[object]
) -> tuple[_Problem, Array]:
    labels = taken_apart(loss, at, len(args)) or taken_apart(gradient, at, len(args))
    if labels and isinstance(at, Mapping):  # a gradient that is a tuple follows the order of the signature
        at = {name: at[name] for name in labels[: len(at)]}
    layout = layout_of(at, "the point", labels=labels[: len(at)] if labels else ())
    point = layout.flattened(at, "the point")
    if not point.size or not np.isfinite(point).all():
        raise Obstacle("the point is not finite" if point.size else "the point has no components")
    problem = _Problem(caller(loss, at, args), caller(gradient, at, args), layout)
    value, slopes = (
        problem.call(problem.loss, point, "the loss"),
        problem.call(problem.gradient, point, "the gradient"),
    )
    values = layout_of(value, "the loss")
    if (
        isinstance(values, Whole)
        and values.size == 1
        and not (values.shape and _fits(slopes, values, layout))
    ):
        return problem, point
    if not values.size or (_fits(slopes, Whole(()), layout) and not _fits(slopes, values, layout)):
        raise Obstacle(
            f"the loss must be one number, but has shape {values.shape}; "
            f"its Jacobian would have shape {values.shape + layout.shape}"
        )
    return replace(problem, values=values), point


def _fits(slopes: object, values: Layout, layout: Layout) -> bool:
    try:
        if values.shape:
            jacobian(slopes, values, layout, "")
        else:
            layout.flattened(slopes, "")
    except (Obstacle, WrongShape):
        return False
    return True


@dataclass(frozen=True)
class _Problem:
    """The caller's functions, on flat arrays. Of a function of several `values`, it is one `row` of the Jacobian."""

    loss: Callable[[Any], Any]
    gradient: Callable[[Any], Any]
    layout: Layout
    values: Layout | None = None
    row: int = 0

    @property
    def words(self) -> tuple[str, str]:
        return ("the loss", "the gradient") if self.values is None else ("the function", "the Jacobian")

    def label(self, index: int) -> str:
        """The name of an entry, counted through all the rows."""
        row, column = divmod(index, self.layout.size)
        if self.values is None:
            return self.layout.label(column)
        if self.shape:
            return Whole(self.shape).label(index)
        return f"({self.values.label(row)}, {self.layout.label(column)})"

    @property
    def shape(self) -> Shape:
        """That of the gradient or the Jacobian, if it is one array."""
        layouts = [self.layout] if self.values is None else [self.values, self.layout]
        are_whole = all(isinstance(each, Whole) for each in layouts)
        return sum((each.shape for each in layouts), ()) if are_whole else ()

    def height(self, point: Array) -> float:
        value = self.call(self.loss, point, self.words[0])
        if self.values is not None:
            return float(self.values.flattened(value, self.words[0])[self.row])
        if (value := real(value, "the loss")).size != 1:
            raise Obstacle(f"the loss must be one number, but has shape {value.shape}")
        return value.item()

    def claim(self, point: Array) -> Array:
        value = self.call(self.gradient, point, self.words[1])
        if self.values is None:
            return self.layout.flattened(value, self.words[1])
        return jacobian(value, self.values, self.layout, self.words[1])[self.row]

    def call(self, function: Callable[[Any], Any], point: Array, name: str) -> object:
        try:
            return function(self.layout.built(point))
        except Exception as error:
            raise Obstacle(f"{name} raised {type(error).__name__}: {error}") from error

    def rows(self) -> list[_Problem]:
        return [replace(self, row=row) for row in range(self.values.size if self.values else 1)]


def _line(function: Callable[[Array], float], point: Array, index: int, height: float) -> Line:
    def along(place: float) -> float:
        moved = point.copy()
        moved[index] = place
        try:
            return float(function(moved))
        except (Obstacle, WrongShape):
            return math.nan

    return Line(along, float(point[index]), height)


@dataclass(frozen=True)
class _Component:
    """One entry of the gradient beside the loss's slope."""

    index: int
    claimed: float
    slope: Slope
    slack: float  # the gradient's own rounding
    doubt: str = ""  # what forbids both a pass and a refutation

    @property
    def tolerance(self) -> float:
        return self.slope.error + self.slack + RELATIVE_SLACK * abs(self.slope.value)

    @property
    def agrees(self) -> bool:
        return abs(self.claimed - self.slope.value) <= self.tolerance

    @property
    def resolved(self) -> bool:
        return self.tolerance < RESOLUTION * abs(self.slope.value)

    @property
    def wrong(self) -> bool:
        if not math.isfinite(self.claimed):
            return self.resolved and not self.doubt
        return abs(self.claimed - self.slope.value) > MARGIN * self.tolerance and not self.doubt

    def passes(self, norm: float) -> bool:
        negligible = abs(self.slope.value) + self.tolerance <= NEGLIGIBLE * norm
        return self.agrees and not self.doubt and (self.resolved or negligible)


class _Comparison:
    """The gradient and the loss at one point."""

    def __init__(self, problem: _Problem, point: Array) -> None:
        self.problem, self.point = problem, point
        self.height = problem.height(point)
        if not math.isfinite(self.height):
            raise Obstacle(f"the loss is {self.height} at this point")
        self.claimed = problem.claim(point)
        self.components: list[_Component] = []
        self.norm = 0.0
        self.flat = True
        self.require_determinism()

    def require_determinism(self) -> None:
        if any(self.problem.height(self.point) != self.height for _ in range(4)):
            raise Obstacle("the loss is not deterministic: it gave different values at the same point")
        if not np.array_equal(self.problem.claim(self.point), self.claimed, equal_nan=True):
            raise Obstacle("the gradient is not deterministic: it gave different values at the same point")

    def line(self, index: int) -> Line:
        return _line(self.problem.height, self.point, index, self.height)

    def survey(self) -> _Component | None:
        """Measure every component, and return one that is wrong beyond doubt, if there is any."""
        self.components = [self.measure(index) for index in range(self.point.size)]
        # Only what was measured counts, or one wild entry would make all the others negligible.
        self.norm = math.hypot(
            *(max(abs(each.slope.value) - each.slope.error, 0) for each in self.components)
        )
        culprit = None
        for component in sorted(self.components, key=_suspicion, reverse=True):
            if not component.passes(self.norm):
                self.components[component.index] = component = self.scrutinise(component)
                if component.wrong:
                    culprit = component
                    break
        self.require_determinism()
        return culprit

    def measure(self, index: int) -> _Component:
        line = self.line(index)
        component = self.beside(index, differences.measure(line))
        self.flat &= line.is_flat()
        for _ in range(3):
            slope = component.slope
            height = differences.jump(line, slope, slope.leap) if slope.leap else 0.0
            component = self.across_jumps(component, line, height)
            if component.slope is slope:
                break
        return component

    def beside(self, index: int, slope: Slope) -> _Component:
        # At a stationary point, the last bit of the argument is worth more than the slope itself.
        slack = 4 * differences.EPSILON * (abs(self.point[index]) or 1.0) * slope.curvature
        return _Component(index, float(self.claimed[index]), slope, slack if math.isfinite(slack) else 0.0)

    def across_jumps(self, fine: _Component, line: Line, height: float) -> _Component:
        """Measure again with jumps as noise. They may be meant, so a refutation needs both readings."""
        if not height:
            return fine
        coarse = self.beside(fine.index, differences.measure(line, height))
        if coarse.agrees and coarse.resolved:
            return coarse
        far = fine.slope.reach > 1e-4 * line.scale
        if fine.agrees and far and height > 1e-2 * abs(self.height):
            return fine  # too tall and too far away for rounding
        if fine.doubt or (fine.agrees and not coarse.agrees):
            return replace(coarse, doubt="the loss moves in jumps, and has another slope between them")
        return coarse

    def scrutinise(self, component: _Component) -> _Component:
        """Spend more evaluations on a component that did not pass, and look for innocent explanations."""
        if not math.isfinite(component.slope.error):
            return component
        index, line = component.index, self.line(component.index)
        differences.measure(line)
        for _ in range(3):
            height = 0.0 if component.passes(self.norm) else differences.any_jump(line, component.slope)
            if height <= component.slope.noise:
                break
            component = self.across_jumps(component, line, height)
        if differences.has_kink(line, component.slope) and not component.resolved:
            return replace(component, doubt="the loss has a kink: its slopes to the left and right differ")
        if not component.resolved and math.isfinite(component.slope.error):
            component = replace(component, slope=differences.sharpen(line, component.slope))
        if component.agrees or not math.isfinite(component.claimed):
            return component
        # A right gradient differs from the measured slope if it is noisy, or varies within a step.
        claims = _line(lambda point: self.problem.claim(point)[index], self.point, index, component.claimed)
        return replace(
            component, slack=component.slack + differences.unsteadiness(claims, component.slope.step)
        )

    def failures(self, norm: float) -> list[_Component]:
        return [each for each in self.components if not each.passes(norm)]

    def neighbour(self) -> _Comparison | None:
        """A point off every axis and diagonal, within the range over which the loss looked smooth."""
        sizes = np.abs(self.point)
        reach = np.array([each.slope.reach for each in self.components])
        steps = np.array([each.slope.step for each in self.components])
        room = np.clip(reach, 1e-6 * sizes, np.maximum(np.maximum(sizes, 1.0), 0 if self.flat else steps))
        random = np.random.default_rng(0)
        move = room * random.uniform(0.15, 0.3, sizes.size) * random.choice([-1, 1], sizes.size)
        for share in (1, -1, 0.1, -0.1, 0.001):
            try:
                return _Comparison(self.problem, self.point + share * move)
            except (Obstacle, WrongShape):
                continue
        return None


def _evidence(rows: Sequence[_Comparison], components: Mapping[int, _Component]) -> Evidence:
    """The rows of a Jacobian are laid end to end."""
    return Evidence(
        np.concatenate([row.point for row in rows]),
        np.concatenate([row.claimed for row in rows]),
        np.array(list(components)),
        np.array([each.slope.value for each in components.values()]),
        np.array([each.tolerance for each in components.values()]),
    )


def _suspicion(component: _Component) -> tuple[bool, float]:
    gap = abs(component.claimed - component.slope.value)
    return component.wrong, gap if math.isfinite(gap) else math.inf


def _check(problem: _Problem, point: Array) -> Verdict:
    here = _Comparison(problem, point)
    if culprit := here.survey():
        return _refutation(here, culprit)
    failures = here.failures(here.norm)
    if not failures:
        return Verdict("tested", _agreement(here))
    if all(each.agrees and not each.doubt and math.isfinite(each.tolerance) for each in failures):
        verdict = _check_as_stationary(here)
        if verdict is not None:
            return verdict
    return Verdict("unchecked", _obstacle(failures, problem))


def _check_rows(problem: _Problem, point: Array) -> Verdict:
    doubt = None
    for row in problem.rows():
        if (verdict := _check(row, point)).status == "refuted":
            return verdict
        if not verdict and doubt is None:
            doubt = verdict
    count = len(problem.rows()) * point.size
    reason = f"all {count} entries of the Jacobian agree with the function's slopes, within the error of measuring them"
    return Verdict("tested", reason) if doubt is None else doubt


def _check_as_stationary(here: _Comparison) -> Verdict | None:
    """Where the slope vanishes, so does any multiple of it: the formula must hold at a neighbour too."""
    nearby = here.neighbour()
    if nearby is None:
        return None
    culprit = nearby.survey()
    if here.flat and nearby.flat and not here.claimed.any() and not nearby.claimed.any():
        # Only a large constant could have swallowed the loss whole.
        constant = here.height == nearby.height and abs(here.height) < 1e6
        return Verdict("tested", "the loss is constant and the gradient is zero") if constant else None
    if here.norm > NEGLIGIBLE * nearby.norm or here.failures(nearby.norm):
        return None
    if culprit:
        return _refutation(nearby, culprit, "the loss is stationary at the given point, but close to it ")
    if nearby.failures(nearby.norm):
        return None
    return Verdict("tested", f"the loss is stationary at the given point; close to it {_agreement(nearby)}")


def _agreement(comparison: _Comparison) -> str:
    count = len(comparison.components)
    subject = "the gradient agrees" if count == 1 else f"all {count} components agree"
    negligible = sum(not each.resolved for each in comparison.components)
    aside = f"; {negligible} of them negligible beside the gradient's norm" if negligible else ""
    return f"{subject} with the loss's slope, within the error of measuring it{aside}"


def _obstacle(failures: list[_Component], problem: _Problem) -> str:
    first = max(failures, key=lambda each: not each.agrees)
    values = f"the gradient gives {first.claimed:.8g} and the slope is {first.slope.value:.8g} ± {first.tolerance:.1g}"
    if first.doubt:
        why = first.doubt
    elif not math.isfinite(first.slope.error):
        why = "the loss is not defined, or not finite, on both sides of the point"
    elif not math.isfinite(first.claimed):
        why = f"the gradient gives {first.claimed}, and the slope cannot be measured"
    elif first.slack > first.slope.error:
        why = f"the gradient varies, or is rounded, more finely than the loss can show: {values}"
    else:
        why = f"rounding or roughness in the loss hides too much: {values}"
    others = f" (and {len(failures) - 1} more)" if len(failures) > 1 else ""
    return f"in component {problem.label(problem.row * problem.layout.size + first.index)}{others}, {why}"


def _refutation(comparison: _Comparison, culprit: _Component, preamble: str = "") -> Verdict:
    problem, point = comparison.problem, comparison.point
    name, (loss, gradient) = problem.label(problem.row * point.size + culprit.index), problem.words
    claimed, slope = f"{culprit.claimed:.8g}", _digits(culprit.slope)
    reason = f"{preamble}in component {name} {gradient} gives {claimed}, but {loss}'s slope is {slope}"
    counterexample = Counterexample((*problem.layout.shown(point), ("component", name)), claimed, slope)
    try:
        return Verdict("refuted", reason, counterexample, *_slip(comparison))
    except (Obstacle, WrongShape):  # another row of the Jacobian has no value there
        return Verdict("refuted", reason, counterexample)


def _slip(comparison: _Comparison) -> tuple[Slip | None, str | None]:
    problem, size = comparison.problem, comparison.point.size
    if (neighbour := comparison.neighbour()) is None:
        return None, None
    here, nearby = (
        [known if row.row == problem.row else _Comparison(row, known.point) for row in problem.rows()]
        for known in (comparison, neighbour)
    )
    for row in here:
        if not row.components:
            row.survey()
    components = dict(enumerate(each for row in here for each in row.components))
    wrong = [index for index, each in components.items() if each.wrong]
    sample = {
        index: nearby[index // size].measure(index % size)
        for index in wrong[:: math.ceil(len(wrong) / SAMPLES_FOR_SLIP)]
    }
    entries = Entries(problem.shape, len(components), problem.label, problem.words[1].removeprefix("the "))
    return name_slip(_evidence(here, components), _evidence(nearby, sample), wrong, entries)


def _digits(slope: Slope) -> str:
    """The slope, without the digits that its error makes meaningless."""
    if abs(slope.value) <= slope.error:
        return "0"
    digits = math.log10(min(abs(slope.value) / slope.error, 1e7)) if slope.error else 7
    return f"{slope.value:.{int(digits) + 1}g}"
