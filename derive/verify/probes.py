"""Trying a claim where chance would never land: at ends, kinks and degenerate arrays, and far up a ladder.

A probe can only refute. One that cannot be computed, or costs too much, says nothing.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, islice, pairwise, product

import sympy
from sympy import Basic

from derive.algebra.givens import Givens, as_written
from derive.algebra.operators import Slope
from derive.probability.questions import Question
from derive.verify import ladder, usual_values
from derive.verify.evaluation import effort
from derive.verify.evaluation.arithmetic import Inconclusive, Tie
from derive.verify.evaluation.irregularities import Feature, features, is_iterative, unfolded
from derive.verify.evaluation.numerics import landmarks
from derive.verify.evaluation.operations import Evaluation
from derive.verify.evaluation.points import Key, NoValue, Number, Pins, Point, key_name, label
from derive.verify.optima import as_minimum
from derive.verify.settling import admit, fits
from derive.verify.trials import Trials, failure, premises

DIGITS, COSTLY_DIGITS = 30, 12
# Operations, of about ten microseconds each.
FOR_A_STAGE, FOR_A_SIZE, FOR_A_BOUND, FOR_A_TREND = 8000, 2500, 12_000, 250_000
FEWEST_PROBES = 6  # of a stage, however much each costs
MOST_LETTERS = 8
NEAR_ROOTS = 100  # how far from 0 the roots of an equation are sought
ZERO, ONE = Fraction(0), Fraction(1)
PATTERNS = ((ONE,), (ONE, -ONE), (ZERO,), (ONE, ZERO), (ZERO, ONE))  # of an array's entries: rank 0, 1 or 2


def _where(evaluation: Evaluation) -> str:
    return ", ".join(
        f"{as_written(label(key))} = {float(value):.6g}" for key, value in evaluation.shown().items()
    )


def _nearly(condition: Basic, evaluation: Evaluation) -> bool | None:
    """Its truth at a point that is known to a few digits, or None where that is too few to tell."""
    if isinstance(condition, sympy.And | sympy.Or):
        parts = {_nearly(each, evaluation) for each in condition.args}
        decisive = isinstance(condition, sympy.Or)
        return decisive if decisive in parts else None if None in parts else not decisive
    if not condition.is_Relational:
        return None
    left, right = (evaluation.numbers.rounded(evaluation.value(each)) for each in condition.args)
    gap = abs(left - right) / (1 + abs(left))
    if gap > 1e-3:
        return evaluation.holds(condition)
    return True if gap < 1e-12 and isinstance(condition, sympy.Eq) else None


class Probes:
    """Each probe changes a few values of a point at which the claim has held. The findings go into `trials`."""

    def __init__(self, claim: Basic, givens: Givens, trials: Trials) -> None:
        self.claim, self.givens, self.trials = claim, givens, trials
        whole = unfolded(claim, givens)
        self.is_iterative = is_iterative(whole) or as_minimum(claim, givens) is not None
        self.has_questions = whole.has(Question)
        self.digits = COSTLY_DIGITS if self.is_iterative else DIGITS
        self.is_inequality = claim.is_Relational and claim.rel_op != "=="
        self.is_equation = isinstance(claim, sympy.Eq)
        self.has_slopes = whole.has(sympy.Derivative, Slope)
        self.constants = ladder.constants(whole, givens)
        self.keys = list(dict.fromkeys(key for point in trials.points for key in point.values))
        self.letters = [key for key in self.keys if not key[1]][:MOST_LETTERS]
        self.arrays = list(dict.fromkeys(key[0] for key in self.keys if key[1]))[:MOST_LETTERS]
        self.bases = trials.points
        self.count = 0
        self.cost = 1  # of an ordinary point

    def at_kinks(self) -> None:
        if self.keys and (kinks := self._kinks()):
            self._measure()
            self._stage(self._around(kinks))

    def everywhere(self) -> None:
        if not self.keys:
            return
        self._measure()
        self._stage(self._ends(), is_delicate=True)
        self._stage(self._around(self._kinks()))
        self._stage(self._coincidences())
        self._stage(self._negative_bases())
        self._stage(self._degenerate_arrays())
        self._stage(self._tightest())
        self._on_equations()
        for key in self.letters:
            self._climb(key)
        self._stage(self._far_together())

    # Trying

    def _measure(self) -> None:
        before = effort.spent()
        self._try(self.bases[0].pinned({}))
        self.cost = max(effort.spent() - before, FOR_A_STAGE if self.has_questions else 20)

    def _pinned(self, pins: Pins) -> Point:
        self.count += 1
        return self.bases[self.count % len(self.bases)].pinned(pins)

    def _stage(self, points: Iterable[Point], is_delicate: bool = False) -> None:
        if self.trials.counterexample:
            return
        with effort.at_most(max(FOR_A_STAGE, FEWEST_PROBES * self.cost) * (1 + is_delicate)):
            for point in points:
                effort.spend(self.cost if self.has_questions else 10)
                with effort.at_most(FOR_A_SIZE + 4 * self.cost):
                    self._try(point, is_delicate)
                if self.trials.counterexample:
                    return

    def _try(self, point: Point, is_delicate: bool = False) -> None:
        """Far out, rounding makes unequal numbers equal, so a failure after a tie or a ruined value does not count."""
        with suppress(NoValue, Inconclusive):
            if not admit(point, self.givens, self.digits, None):
                return
            evaluation = Evaluation(self.givens, point, self.digits)
            try:
                found = failure(self.claim, evaluation)
            except Tie:
                if is_delicate and self.is_inequality:
                    self._note_contact(evaluation)
                return
            is_sound = self.is_iterative or not evaluation.numbers.lost_all_digits
            if found and is_sound and not evaluation.met_tie:
                self.trials.counterexample, self.trials.failed_at = found, point
            elif not found and not evaluation.met_tie:
                self.trials.premises_met.update(filter(evaluation.holds, premises(self.claim)))

    def _note_contact(self, evaluation: Evaluation) -> None:
        self.trials.obstacle = (
            f"the two sides seem to be equal at {_where(evaluation)}, which the claim rules out"
        )

    def _evaluation(self) -> Evaluation:
        return Evaluation(self.givens, replace(self.bases[0], values=dict(self.bases[0].values)), self.digits)

    def _interval(self, key: Key, evaluation: Evaluation) -> tuple[Number, Number]:
        domain = self.givens.domain(key_name(key))
        return evaluation.value(domain.lower), evaluation.value(domain.upper)

    def _is_whole(self, key: Key) -> bool:
        return self.givens.domain(key_name(key)).integer

    # Where to try

    def _ends(self) -> Iterator[Point]:
        """Each closed end, and 0 and 1, alone and then in pairs. An end is found anew at each point."""
        options: list[tuple[Key, tuple[Fraction | str, ...]]] = []
        for key in self.letters:
            domain = self.givens.domain(key_name(key))
            ends = [("lower", domain.lower, domain.lower_open), ("upper", domain.upper, domain.upper_open)]
            options += [(key, (side,)) for side, end, is_open in ends if not (is_open or end.is_infinite)]
        options.sort(key=lambda option: self._is_whole(option[0]))
        for key, value in product(self.letters, (ZERO, ONE)):
            with suppress(NoValue, Inconclusive):
                low, high = self._interval(key, evaluation := self._evaluation())
                if evaluation.numbers.rounded(low) < int(value) < evaluation.numbers.rounded(high):
                    options.append((key, (value,)))
        yield from (self._pinned({key[0]: value}) for key, value in options)
        for (first, one), (second, other) in () if self.is_iterative else combinations(options, 2):
            if first != second:
                yield self._pinned({first[0]: one, second[0]: other})

    def _kinks(self) -> list[Feature]:
        """A zero of a factor is special only to an inequality, or to a rule of differentiation."""
        smooth = (
            ("factor", "pole") if not self.is_iterative and (self.has_slopes or not self.is_equation) else ()
        )
        found = features(sympy.Tuple(*self.claim.args, *self.givens.constraints), self.givens)
        switches = [each for each in found if each.kind == "switch" and not self._is_of_indices(each)]
        return switches + [each for each in found if each.kind in smooth]

    def _is_of_indices(self, feature: Feature) -> bool:
        return not self.givens.dependencies(feature.part) & {key[0].head for key in self.keys}

    def _around(self, kinks: list[Feature]) -> Iterator[Point]:
        """On each kink first, and then beside it."""
        seen: dict[tuple[Key, Number], None] = {}
        for key, place in (zero for feature in kinks for zero in self._zeros(feature)):
            if (key, place) not in seen:
                seen[key, place] = None
                yield self._moved(key, place)
        for (key, place), side in product(seen, (1, -1)):
            yield self._moved(key, place + (side if self._is_whole(key) else Fraction(side, 1000)))
        for (first, one), (second, other) in combinations(seen, 2):
            if first != second:
                yield self.bases[0].pinned({first: (one,), second: (other,)})

    def _moved(self, key: Key, place: Number) -> Point:
        return self.bases[0].pinned({key: (Fraction(round(place)) if self._is_whole(key) else place,)})

    def _zeros(self, feature: Feature) -> Iterator[tuple[Key, Fraction]]:
        with suppress(NoValue, Inconclusive):
            for instance in list(islice(feature.instances(self._evaluation()), 2)):
                evaluation = self._evaluation()
                with evaluation.binding(instance):
                    evaluation.value(feature.part)
                    for key in list(evaluation.read)[:3]:
                        function = evaluation.function_of(feature.part, key_name(key))
                        places = landmarks.crossings(
                            function, *self._interval(key, evaluation), evaluation.numbers
                        )
                        yield from ((key, ladder.fraction(place, evaluation.numbers)) for place in places[:4])

    def _coincidences(self) -> Iterator[Point]:
        """Two letters with equal or opposite values, and sizes that differ."""
        reals = [key[0] for key in self.letters if not self._is_whole(key)]
        wholes = [key[0] for key in self.letters if self._is_whole(key)]
        for value in (Fraction(1, 3), Fraction(2)) if len(reals) + len(self.arrays) > 1 else ():
            yield self._pinned(dict.fromkeys([*reals, *self.arrays], (value,)))
        for first, second in combinations(wholes, 2):
            for one, other in ((1, 3), (3, 1), (3, 3)):
                yield self._pinned({first: (Fraction(one),), second: (Fraction(other),)})
        for first, second in () if self.is_iterative else combinations(reals, 2):
            for value, sign in ((Fraction(1, 3), 1), (Fraction(2), 1), (Fraction(2), -1)):
                yield self._pinned({first: (value,), second: (sign * value,)})

    def _negative_bases(self) -> Iterator[Point]:
        """A negative number has a power only for special exponents, and an even one loses its sign."""
        powers = unfolded(self.claim, self.givens).atoms(sympy.Pow)
        raised = {name for each in powers if not each.base.is_positive for name in each.exp.free_symbols}
        exponents = [key[0] for key in self.letters if key_name(key) in raised]
        bases: Pins = {key[0]: (Fraction(-2),) for key in self.letters if not self._is_whole(key)}
        for even, other in () if self.is_iterative else product(exponents, (ONE / 2, ONE)):
            yield self._pinned({**bases, **dict.fromkeys(exponents, (other,)), even: (Fraction(2),)})

    def _degenerate_arrays(self) -> Iterator[Point]:
        """A strict inequality may fail only where a vector lies in the null space of a matrix."""
        if self.is_equation and not self._kinks():
            return
        for name, pattern in product(self.arrays, ((ZERO,), (ONE,), ("lower",), ("upper",))):
            yield replace(self._pinned({name: pattern}), size=2)
        for pattern, other, name in product(PATTERNS[::-1], PATTERNS, self.arrays):
            yield replace(self._pinned({**dict.fromkeys(self.arrays, pattern), name: other}), size=2)

    def _tightest(self) -> Iterator[Point]:
        """Where the gap of an inequality turns or changes its sign, as one value moves."""
        if not self.is_inequality or self.is_iterative:
            return
        for key in [key for key in self.keys if not self._is_whole(key)][:3]:
            with suppress(NoValue, Inconclusive):
                for place, is_contact in self._closest(self.claim, key):
                    yield self._moved(key, ladder.fraction(place, self._evaluation().numbers))
                    if is_contact and self.claim.rel_op in ("<", ">", "!="):
                        self._check_contact(key, place)

    def _closest(self, relation: Basic, key: Key, reach: int = 10**9) -> Iterator[tuple[Number, bool]]:
        evaluation = self._evaluation()
        numbers = evaluation.numbers
        gap = evaluation.function_of(relation.lhs - relation.rhs, key_name(key))
        places = landmarks.grid(*self._interval(key, evaluation), numbers)
        samples = landmarks.sampled(gap, [each for each in places if abs(each) <= reach], numbers)
        return landmarks.closest(gap, samples, numbers)

    def _check_contact(self, key: Key, place: Number) -> None:
        """A contact at an irrational place refutes nothing for sure. A given may also leave that place out."""
        point = self.bases[0].pinned({key: (place,)})
        if admit(point, self.givens, COSTLY_DIGITS, None):
            evaluation = Evaluation(self.givens, point, self.digits)
            # To meet the givens, other values may have moved, and the sides parted again.
            touches = (
                abs(evaluation.numbers.rounded(evaluation.value(self.claim.lhs - self.claim.rhs))) < 1e-6
            )
            if touches and point.values.get(key) == place and fits(point.values, evaluation):
                self._note_contact(evaluation)

    def _on_equations(self) -> None:
        """A root such as π is met only nearly, so a failure there is an obstacle and no counterexample."""
        sides = self.claim.args
        steps = [((side,), sides[side == sides[0]]) for side in premises(self.claim)] or [((), self.claim)]
        for assumed, conclusion in () if self.is_iterative or self.trials.counterexample else steps:
            premise = sympy.And(*self.givens.constraints, *assumed)
            equations = [each for each in sympy.And.make_args(premise) if isinstance(each, sympy.Eq)]
            reals = [key for key in self.letters if not self._is_whole(key)]
            for relation, key in product(equations[:2], reals[:2]):
                with effort.at_most(FOR_A_STAGE), suppress(NoValue, Inconclusive):
                    for place, is_contact in sorted(
                        self._closest(relation, key, NEAR_ROOTS), key=lambda each: abs(float(each[0]))
                    ):
                        point = self.bases[0].pinned({key: (place,)})
                        evaluation = Evaluation(self.givens, point, self.digits)
                        found = [_nearly(each, evaluation) for each in (premise, conclusion)]
                        if is_contact and found == [True, False] and fits(point.values, evaluation):
                            self.trials.obstacle = f"it seems to fail at {_where(evaluation)}"
                            return

    def _climb(self, key: Key) -> None:
        """One letter goes up its ladders, while the others stay ordinary."""
        domain = self.givens.domain(key_name(key))
        if domain.values or self.trials.counterexample:
            return
        offsets = ladder.offsets(self.constants, is_short=self.is_iterative)
        with suppress(NoValue, Inconclusive):
            evaluation = self._evaluation()
            ladders = ladder.ladders(
                *self._interval(key, evaluation), domain.integer, offsets, evaluation.numbers
            )
            if domain.integer and not self.is_iterative:
                for rungs in ladders:
                    self._climb_whole(key, rungs)
                return
            room = max(2, 2 * FOR_A_STAGE // (self.cost * len(self.letters) * max(1, len(ladders))))
            for rungs in ladders:
                self._stage(self._pinned({key[0]: (rung,)}) for rung in ladder.thinned(rungs, room))

    def _climb_whole(self, key: Key, rungs: list[Fraction]) -> None:
        """A size makes sums longer, so the climb ends where the work runs out."""
        is_bound = not self.is_equation or any(each >= 10 for each in self.constants)
        with effort.at_most(FOR_A_BOUND if is_bound else FOR_A_SIZE):
            for rung in rungs:
                if not self.trials.counterexample:
                    self._try(self._pinned({key[0]: (rung,)}))
            if not self.claim.has(sympy.Sum, sympy.Product):
                return
        is_order = self.is_inequality and self.claim.rel_op != "!="
        if is_order and not self.arrays and not self.trials.counterexample:
            self._follow_trend(key)

    def _follow_trend(self, key: Key) -> None:
        """Go further if the margin shrinks fast enough to be used up, and object if it still does at the end."""
        margins: list[float] = []

        def extend(allowed: int) -> None:
            with effort.at_most(allowed), suppress(NoValue, Inconclusive):
                for size in [Fraction(4**power) for power in range(len(margins) + 1, 8)]:
                    if not admit(point := self._moved(key, size), self.givens, self.digits, None):
                        return
                    evaluation = Evaluation(self.givens, point, self.digits)
                    margins.append(
                        float(evaluation.numbers.rounded(evaluation.value(self.claim.gts - self.claim.lts)))
                    )
                    if margins[-1] < 0:
                        self._try(self._moved(key, size))
                        return

        extend(FOR_A_SIZE)
        if _runs_out(margins):
            extend(FOR_A_TREND)
        if _runs_out(margins):
            name = as_written(label(key))
            self.trials.obstacle = (
                f"it holds for small {name}, but its margin shrinks as if it failed for a large one"
            )

    def _far_together(self) -> Iterator[Point]:
        """All real values far out at once, which is the only way out when the givens tie them together."""
        reals = list(dict.fromkeys(key[0] for key in self.keys if not self._is_whole(key)))
        if self.is_iterative or not (self.arrays or len(self.letters) > 1):
            return
        scales = ladder.scales(self.constants)
        for scale in scales:
            yield replace(self._pinned({}), scale=scale)
        for scale, name in product(scales, reals if len(reals) > 1 else ()):
            yield replace(self._pinned({name: (1 / scale,)}), scale=scale)
        for scale in () if self.arrays else (each for each in scales if each > 1):
            yield replace(self._pinned({}), scale=scale, size=None, reach=math.ceil(scale))


def _runs_out(margins: list[float]) -> bool:
    """Whether positive margins, continued as a geometric series, would pass 0."""
    drops = [earlier - later for earlier, later in pairwise(margins[-3:])]
    if len(drops) < 2 or not (min(drops) > 1e-12 and margins[-1] > 0):
        return False
    ratio = drops[1] / drops[0]
    return ratio >= 1 or drops[1] * ratio / (1 - ratio) > 1.25 * margins[-1]


def with_usual_values(claim: Basic, givens: Givens, trials: Trials, digits: int) -> None:
    """Put a counterexample with values that suit their letters in place of one without, if there is one."""
    found = trials.failed_at
    if found is None or not (oddities := usual_values.oddities(found.values)):
        return
    names = list(dict.fromkeys(key[0] for key in found.values))
    kept: Pins = {
        key: (value,) for key, value in found.values.items() if not usual_values.oddities({key: value})
    }
    fresh = [Point(seed, "plain", 2 + seed % 2) for seed in range(3)]
    starts = [*(replace(found, seed=found.seed + step, pins={}).pinned(kept) for step in range(3)), *fresh]
    with effort.at_most(4 * FOR_A_STAGE):
        for point in (usual_values.customary(start, names) for start in starts):
            with suppress(NoValue, Inconclusive):
                if admit(point, givens, digits, None):
                    evaluation = Evaluation(givens, point, digits)
                    better = failure(claim, evaluation)
                    if better and not evaluation.met_tie and usual_values.oddities(point.values) < oddities:
                        trials.counterexample, oddities = better, usual_values.oddities(point.values)
                    if not oddities or (better and usual_values.oddities(point.values) == oddities):
                        return
