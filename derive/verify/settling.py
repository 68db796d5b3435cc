"""Moving a drawn point onto the equations among the givens, which chance alone would never meet."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import sympy
from sympy import Basic

from derive.algebra.givens import Givens
from derive.verify.evaluation import matrices
from derive.verify.evaluation.arithmetic import Inconclusive
from derive.verify.evaluation.numerics import landmarks
from derive.verify.evaluation.operations import Evaluation
from derive.verify.evaluation.points import Key, NoValue, Number, Point, key_name

MOST_STEPS = 20
MOST_UNKNOWNS = 40
MOST_REDRAWS = 40
SPARE_DIGITS = 25  # so that the error of a root is below any gap that a comparison would believe
LARGEST_DENOMINATOR = 1000
Values = dict[Key, Number]


class _Equation(NamedTuple):
    indices: Values
    relation: sympy.Eq

    def holds(self, evaluation: Evaluation, moved: Values) -> bool:
        with evaluation.binding(self.indices | moved):
            return evaluation.holds(self.relation)

    def names(self, evaluation: Evaluation) -> list[Key]:
        self.gap(evaluation, {})
        return list(evaluation.read)

    def gap(self, evaluation: Evaluation, moved: Values) -> Number:
        with evaluation.binding(self.indices | moved):
            return evaluation.numbers.subtract(*map(evaluation.value, self.relation.args))


def admit(point: Point, givens: Givens, digits: int, boundary: Basic | None) -> bool:
    """Move the point onto the equations, and say whether it then meets every given."""
    conditions = (*givens.constraints, *([boundary] if boundary is not None else []))
    evaluation = Evaluation(givens, point, digits)
    parts = [part for condition in conditions for part in evaluation.instances(condition)]
    equations = [_Equation(*part) for part in parts if isinstance(part[1], sympy.Eq)]
    settled: set[Key] = set()
    several = equations if len(equations) > 1 else ()
    uses = Counter(key for each in several for key in each.names(Evaluation(givens, point, digits)))
    for equation in equations:
        settled |= _settle(equation, Evaluation(givens, point, digits), settled, uses)
    if len(equations) > 1:
        _settle_together(equations, Evaluation(givens, point, digits))
    evaluation = Evaluation(givens, point, digits)
    if not all(evaluation.holds(condition) for condition in conditions):
        return False
    return not settled or fits(dict(point.values), evaluation)


def fits(values: Values, evaluation: Evaluation) -> bool:
    return all(
        evaluation.lies_in(value, evaluation.givens.domain(key_name(key))) for key, value in values.items()
    )


def _movable(evaluation: Evaluation) -> list[Key]:
    domains = {key: evaluation.givens.domain(key_name(key)) for key in evaluation.read}
    return [key for key, domain in domains.items() if not (domain.integer or domain.values)]


def _settle(equation: _Equation, evaluation: Evaluation, settled: set[Key], uses: Counter[Key]) -> set[Key]:
    """Change one value, or scale several together, so that an equation holds. Return the names in it."""
    if equation.holds(evaluation, {}):
        return set(evaluation.read)
    movable = sorted(_movable(evaluation), key=lambda key: (key in settled, uses[key], bool(key[1])))
    groups = [[key] for key in movable[:12]] + ([movable] if len(movable) > 1 else [])
    # First look for a value in which the equation is linear: that root is exact, and costs three evaluations.
    attempts = [(group, 2) for group in groups] + [
        (group, MOST_STEPS) for group in groups[:2] + groups[2:][-1:]
    ]
    for group, secants in attempts:
        with evaluation.numbers.finer(evaluation.numbers.digits + SPARE_DIGITS):
            moved = _root(equation, evaluation, group, secants)
        if moved and fits(moved, evaluation):
            evaluation.point.values |= moved
            break
    else:
        _redraw(equation, evaluation, [key for key in evaluation.read if key not in {*movable, *settled}])
    return set(evaluation.read)


def _redraw(equation: _Equation, evaluation: Evaluation, keys: Sequence[Key]) -> None:
    """Entries that are whole numbers, such as a row of a one-hot table, can only be drawn again."""
    options = {key: evaluation.givens.domain(key_name(key)).values for key in keys if key[1]}
    options = {key: values for key, values in options.items() if values}
    for attempt in range(MOST_REDRAWS if options else 0):
        random = evaluation.point.random((next(iter(options))[0], (*next(iter(options))[1], attempt)))
        moved = {key: evaluation.value(random.choice(values)) for key, values in options.items()}
        if equation.holds(evaluation, moved):
            evaluation.point.values |= moved
            return


def _is_nil(gap: Number, evaluation: Evaluation) -> bool:
    return bool(abs(evaluation.numbers.rounded(gap)) * 10 ** (evaluation.numbers.digits - 5) <= 1)


def _tidied(root: Values, equations: Sequence[_Equation], evaluation: Evaluation) -> Values:
    """A root that is all but a simple fraction is that fraction. Left as 10⁻⁵⁰, it would pass for other than 0."""
    numbers, exact = evaluation.numbers, {}
    for key, value in root.items():
        if type(value) is not Fraction:
            simple = landmarks.exactly(value).limit_denominator(LARGEST_DENOMINATOR)
            if abs(value - numbers.rounded(simple)) * 10 ** (numbers.digits // 2) <= 1:
                exact[key] = simple
    is_root = exact and all(_is_nil(each.gap(evaluation, root | exact), evaluation) for each in equations)
    return root | exact if is_root else root


def _root(equation: _Equation, evaluation: Evaluation, group: list[Key], secants: int) -> Values | None:
    """The secant method, which is exact in its first step on a linear equation."""
    numbers, values = evaluation.numbers, evaluation.point.values

    def moved(amount: Number) -> Values:
        scales = [Fraction(1) if len(group) == 1 else values[key] for key in group]
        return {
            key: numbers.add(values[key], numbers.multiply(amount, scale))
            for key, scale in zip(group, scales, strict=True)
        }

    try:
        last, place = Fraction(0), Fraction(1, 64)
        last_gap = equation.gap(evaluation, moved(last))
        for attempt in range(secants):
            here = equation.gap(evaluation, moved(place))
            if _is_nil(here, evaluation):
                return _tidied(moved(place), [equation], evaluation)
            rate = numbers.multiply(
                numbers.subtract(place, last), numbers.power(numbers.subtract(here, last_gap), Fraction(-1))
            )
            last, last_gap, place = place, here, numbers.subtract(place, numbers.multiply(here, rate))
            place = numbers.rounded(place) if attempt else place
            if abs(place) > 10**6:
                break
    except (NoValue, Inconclusive):
        pass
    return None


def _settle_together(equations: Sequence[_Equation], evaluation: Evaluation) -> None:
    """Newton's method, for equations that undo one another. Its first step is exact on a linear system."""
    numbers = evaluation.numbers
    if all([equation.holds(evaluation, {}) for equation in equations]):  # noqa: C419 (all must be read)
        return
    moved = {key: evaluation.point.values[key] for key in _movable(evaluation)[:MOST_UNKNOWNS]}
    unknowns = list(moved)
    with numbers.finer(numbers.digits + SPARE_DIGITS):
        for attempt in range(MOST_STEPS):
            gaps = [equation.gap(evaluation, moved) for equation in equations]
            if all(_is_nil(gap, evaluation) for gap in gaps):
                evaluation.point.values |= _tidied(moved, equations, evaluation)
                return
            step = Fraction(1, 10 ** (numbers.digits // 3) if attempt else 1000)
            nudged = [moved | {key: numbers.add(moved[key], step)} for key in unknowns]
            rows = [
                [*(numbers.subtract(equation.gap(evaluation, each), gap) for each in nudged), gap]
                for equation, gap in zip(equations, gaps, strict=True)
            ]
            pivots, _ = matrices.eliminate(
                rows, len(unknowns), numbers, numbers.context.sqrt(numbers.context.eps)
            )
            for row, column in pivots.items():
                value = numbers.subtract(moved[unknowns[column]], numbers.multiply(rows[row][-1], step))
                moved[unknowns[column]] = numbers.rounded(value) if attempt else value
            unknowns = [unknowns[column] for column in pivots.values()]
            if not unknowns or any(abs(value) > 10**6 for value in moved.values()):
                return
