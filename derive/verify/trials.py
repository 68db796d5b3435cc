"""Trying a claim at seeded points that meet its givens."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import count, islice
from random import Random

import sympy
from sympy import Basic

from derive.algebra.givens import Givens
from derive.algebra.operators import Every, Iff, Inverse, InverseEntry, Near, equation
from derive.verdict import Counterexample
from derive.verify.evaluation.arithmetic import Imprecise, Inconclusive, NotReal, Tie
from derive.verify.evaluation.irregularities import is_iterative, unfolded
from derive.verify.evaluation.numerics.quadrature import Divergent
from derive.verify.evaluation.operations import Evaluation
from derive.verify.evaluation.points import EmptyRange, NoValue, Point, Style, key_name, label
from derive.verify.optima import as_minimum, better_than
from derive.verify.settling import admit, fits
from derive.verify.showing import shown, sides_apart

_OPENING: tuple[tuple[Style, int | None], ...] = (
    ("plain", 2),
    ("generic", 3),
    ("generic", None),
    ("plain", 1),
)
_ROUND: tuple[Style, ...] = ("plain", "generic", "edge", "wide", "generic")
ATTEMPTS_PER_POINT = 25
MOST_FAILED_SOLUTIONS = 60  # solving for a point costs far more than drawing one
KEPT_POINTS = 3
DIGITS_OF_A_RETRY = 400
HUNTS, STEPS_OF_A_HUNT, HUNTING_DIGITS = 4, 50, 20


@dataclass
class Trials:
    """What trying a claim has shown."""

    passed: int = 0
    counterexample: Counterexample | None = None
    doubts: Counter[str] = field(default_factory=Counter)  # why points could not be judged
    gaps: Counter[str] = field(default_factory=Counter)  # why points had no value
    failed_at: Point | None = None
    points: list[Point] = field(default_factory=list)  # the first few at which it held
    obstacle: str | None = None  # a sign that it fails, short of a counterexample
    is_rough: bool = False  # whether it held only as far as floats could tell
    may_have_value: bool = False  # whether a point was left open for another reason than a divergent integral
    loses_domain: bool = False  # whether the right side was not real at a point where the left had a value
    premises_met: set[Basic] = field(default_factory=set)

    def is_vacuous(self, claim: Basic) -> bool:
        """Whether an implication was only seen where its premise is false."""
        return not self.premises_met.issuperset(premises(claim))


def try_out(
    claim: Basic, givens: Givens, wanted: int, digits: int, patience: int = ATTEMPTS_PER_POINT
) -> Trials:
    """Go on until the claim has held at `wanted` points, or failed at one."""
    trials = Trials()
    # A quadrature could step over a very narrow peak, and a large matrix is slow to invert.
    tame = any(givens.reaches(claim, kind) for kind in (sympy.Integral, Inverse, InverseEntry))
    # A joint law has as many weights as the product of its sizes.
    reach = 2 if sum(str(each).startswith("_P(") for each in givens.dependencies(claim)) > 1 else None
    boundaries: list[Basic | None] = [None, *_boundaries(claim)]
    boundaries += [None] * (len(boundaries) % len(_ROUND) == 0)  # so that each meets every style of point
    has_equations = any(each.has(sympy.Eq) for each in givens.constraints)
    is_closed = not givens.dependencies(claim)
    for number, point in enumerate(islice(_points(tame, reach), wanted * patience)):
        if has_equations and number == MOST_FAILED_SOLUTIONS and not trials.passed:
            break
        try:
            if not admit(point, givens, digits, boundaries[number % len(boundaries)]):
                continue
            try:
                _try_at(claim, Evaluation(givens, point, digits), trials)
            except Imprecise:
                if not is_closed or is_iterative(unfolded(claim, givens)):
                    raise
                _try_at(claim, Evaluation(givens, point, DIGITS_OF_A_RETRY), trials)
        except EmptyRange:
            continue
        except NoValue as gap:
            trials.gaps[str(gap)] += 1
        except Inconclusive as doubt:
            trials.doubts[str(doubt)] += 1
            trials.may_have_value |= not isinstance(doubt, Divergent)
        else:
            trials.passed += trials.counterexample is None
            if trials.passed and is_closed:
                trials.passed = wanted
        if is_closed and not givens.constraints:
            break  # every other point would be the same
        if trials.counterexample or trials.passed == wanted or trials.doubts.total() > wanted + 4:
            break
    return trials


def hunt(claim: Basic, givens: Givens) -> Counterexample | None:
    """Walk towards where an inequality is tightest, since it may fail only there."""
    if not claim.is_Relational or claim.rel_op in ("==", "!="):
        return None

    def margin(point: Point) -> float:
        with suppress(NoValue, Inconclusive):
            if admit(point, givens, HUNTING_DIGITS, None) and fits(
                point.values, evaluation := Evaluation(givens, point, HUNTING_DIGITS)
            ):
                return float(evaluation.numbers.rounded(evaluation.value(claim.gts - claim.lts)))
        return math.inf

    for seed in range(HUNTS):
        best, random = Point(seed, "generic", 2 + seed % 2), Random(seed)
        least = margin(best)
        keys = [key for key in best.values if not givens.domain(key_name(key)).integer]
        for _ in range(STEPS_OF_A_HUNT if keys else 0):
            key = random.choice(keys)
            step = Fraction(random.randint(-20, 20), random.choice([10, 50, 500]))
            is_exact = isinstance(best.values[key], Fraction)
            moved = replace(best, values=best.values | {key: best.values[key] + step}) if is_exact else best
            if (found := margin(moved)) < least:
                best, least = moved, found
            with suppress(NoValue, Inconclusive):
                if found == least < 0 and (
                    counterexample := failure(claim, Evaluation(givens, best, HUNTING_DIGITS))
                ):
                    return counterexample
    return None


def _try_at(claim: Basic, evaluation: Evaluation, trials: Trials) -> None:
    try:
        trials.counterexample = failure(claim, evaluation)
    except NotReal:
        if claim.is_Relational and not as_minimum(claim, evaluation.givens):
            evaluation.value(claim.lhs)
            trials.loses_domain = True
        raise
    if trials.counterexample:
        trials.failed_at = evaluation.point
    elif len(trials.points) < KEPT_POINTS:
        trials.points.append(evaluation.point)
    trials.is_rough |= evaluation.rough.is_used
    trials.premises_met.update(filter(evaluation.holds, premises(claim)))


def premises(claim: Basic) -> tuple[Basic, ...]:
    return (
        claim.args if isinstance(claim, Iff) else claim.args[:1] if isinstance(claim, sympy.Implies) else ()
    )


def _points(tame: bool, reach: int | None) -> Iterator[Point]:
    for seed in count():
        style, size = _OPENING[seed] if seed < len(_OPENING) else (_ROUND[seed % len(_ROUND)], None)
        yield Point(seed, "generic" if tame and style == "wide" else style, size, reach=reach)


def _boundaries(claim: Basic) -> list[Basic]:
    """Where a side of an equivalence or implication changes its truth. Chance would never land there."""
    if not isinstance(claim, Iff | sympy.Implies):
        return []
    relations = [part for side in claim.args for part in sympy.And.make_args(side) if part.is_Relational]
    systems = [side for side in claim.args if isinstance(side, Every | sympy.And) and side.has(sympy.Eq)]
    options = [part for side in claim.args if isinstance(side, sympy.Or) for part in side.args]
    relations += [part for part in options if part.is_Relational]
    return [*(equation(relation.lhs, relation.rhs) for relation in reversed(relations)), *systems]


def failure(claim: Basic, evaluation: Evaluation) -> Counterexample | None:
    for condition in evaluation.givens.constraints:
        evaluation.holds(condition)  # so that the values which they read are shown too
    evaluation.guessed_tie = False
    if isinstance(claim, sympy.And):
        return next(filter(None, (failure(part, evaluation) for part in claim.args)), None)
    if minimum := as_minimum(claim, evaluation.givens):
        sides = better_than(*minimum, evaluation)
    elif evaluation.holds(claim):
        sides = None
    elif evaluation.guessed_tie and not isinstance(claim, sympy.Eq | Near):
        raise Tie("it turns on whether two rounded numbers are equal")
    elif claim.is_Relational or isinstance(claim, Near):
        left, right = map(evaluation.value, claim.args[:2])
        sides = sides_apart(left, right, evaluation.numbers)
    else:
        sides = [str(evaluation.holds(side)).lower() for side in (*claim.args, claim, claim)[:2]]
    if sides is None:
        return None
    values = evaluation.shown()
    keys = sorted(values, key=lambda key: (bool(key[1]), str(key[0]), key[1]))
    point = tuple((label(key), shown(values[key], evaluation.numbers)) for key in keys)
    return Counterexample(point, *sides)
