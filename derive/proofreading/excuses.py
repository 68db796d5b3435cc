"""What authors take for granted without a formula, such as that some weights add up to 1."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice

import sympy
from sympy import Basic, Expr, Indexed, IndexedBase, Sum, Symbol
from sympy.core.relational import Relational

from derive.algebra.domains import POSITIVE, REALS, UNIT, Domain, as_domain
from derive.algebra.givens import Givens, declare, define, free_names, head
from derive.algebra.operators import Every, equation
from derive.reading.claims import Goal, Step
from derive.reading.expressions.chance.space import dummies
from derive.reading.symbols.table import label
from derive.verify import Verdict
from derive.verify.evaluation.arithmetic import Inconclusive
from derive.verify.evaluation.operations import Evaluation
from derive.verify.evaluation.points import NoValue, Point
from derive.verify.settling import admit
from derive.verify.trials import try_out

MOST_EXCUSES, POINTS, DIGITS = 60, 8, 15


def is_constant(side: Expr, goal: Goal, size: int | None = None) -> bool:
    """Whether a side has one value wherever the givens hold. A vector has one for each entry."""
    values = []
    for seed in range(40 if goal.givens.dependencies(side) - _PLACES else 1):
        try:
            if admit(point := Point(seed, size=size), goal.givens, DIGITS, None):
                evaluation = Evaluation(goal.givens, point, DIGITS)
                with evaluation.binding(
                    {evaluation.key(place): evaluation.value(sympy.S.One) for place in _PLACES}
                ):
                    values.append(float(evaluation.numbers.rounded(evaluation.value(side))))
        except (NoValue, Inconclusive):
            continue
        if len(values) == 4 or (values and abs(values[-1] - values[0]) > abs(values[0]) / 10**9):
            break
    return bool(values) and abs(values[-1] - values[0]) <= abs(values[0]) / 10**9


_COMPLEMENTS = ({"p", "q"}, {"a", "b"}, {"alpha", "beta"}, {"lambda", "mu"})
_PLACES = {Symbol(name, real=True) for name in ("entry", "row", "column")}


def is_rescaled(goal: Goal) -> bool:
    """Whether the sides differ by a factor or a term that depends on nothing but sizes, as a sum and a mean do."""
    left, right = goal.relation.args[:2]
    return any(is_constant(each, goal, size=2) for each in (left / right, left - right))


def quantities(side: Basic, goal: Goal) -> set[str]:
    """The letters that a side depends on, without indices and probabilities."""
    givens = goal.givens
    names = [
        each
        for each in givens.dependencies(side)
        if not str(each).startswith(("P(", "_", "other ", "outcome "))
    ]
    counted = [
        each
        for each in names
        if isinstance(each, Symbol)
        and givens.domain(each).integer
        and not givens.domain(each).upper.is_number
    ]
    return {label(each) for each in names if each not in counted}


def find(goal: Goal) -> str | None:
    """A usual assumption under which the goal holds."""
    return _first_that_holds(goal, _assumptions(goal))


def find_piece(goal: Goal) -> str | None:
    """A side of a kink on which the goal holds, where only its left side has one. The prose often names the side."""
    if not isinstance(goal.relation, sympy.Eq) or _kinks(goal.relation.rhs):
        return None
    sides = (
        side
        for kink in sorted(_kinks(goal.relation.lhs), key=str)
        for side in (sympy.Gt(kink, 0, evaluate=False), sympy.Lt(kink, 0, evaluate=False))
    )
    return _first_that_holds(goal, ((str(side), goal.givens.assuming(side)) for side in sides))


def _kinks(side: Basic) -> set[Expr]:
    """What changes sign where the side changes its formula."""
    found = {each.args[0] for each in side.atoms(sympy.Abs, sympy.sign, sympy.Heaviside)}
    found |= {each.args[0] - each.args[1] for each in side.atoms(sympy.Max, sympy.Min, Relational)}
    return {each for each in found if each.free_symbols and each.free_symbols <= side.free_symbols}


def _first_that_holds(goal: Goal, assumptions: Iterator[tuple[str, Givens]]) -> str | None:
    for words, givens in islice(assumptions, MOST_EXCUSES):
        trials = try_out(goal.relation, givens, POINTS, DIGITS, patience=4)
        if not trials.counterexample and trials.passed > 2 and not trials.is_vacuous(goal.relation):
            return words
    return None


def _assumptions(goal: Goal) -> Iterator[tuple[str, Givens]]:
    givens, relation = goal.givens, goal.relation
    entries = {name.base: name for name in sorted(free_names(relation), key=str) if isinstance(name, Indexed)}
    arrays = [
        base[dummies(entry.rank)]
        for base, entry in entries.items()
        if not str(base).startswith(("P(", "_")) and not givens.is_defined(entry)
    ]
    numbers = sorted(
        (
            name
            for name in givens.dependencies(relation) - _PLACES
            if type(name) is Symbol and not name.name.startswith(("P(", "other ", "outcome "))
        ),
        key=str,
    )
    loose = [name for name in (*numbers, *arrays) if givens.domain(name) == REALS]

    def within(domain: Domain, *names: Expr) -> Givens:
        return givens.plus(*(declare(name, domain) for name in names))

    yield "its letters are positive", within(POSITIVE, *loose)
    # Where few points give the sides a value, chance would meet only the smallest sizes.
    logged = {
        head(name)
        for each in relation.atoms(sympy.log)
        for name in free_names(each)
        if each.args[0] in (name, 1 - name)
    }
    givens = within(UNIT, *(name for name in loose if head(name) in logged))
    loose = [name for name in loose if head(name) not in logged]
    yield "its letters lie between 0 and 1", within(UNIT, *loose)
    for name in (each for each in loose if label(each) in tuple("xytzsYXZ")):
        yield f"{label(name)} is 0 or 1", within(as_domain({0, 1}), name)
        yield f"{label(name)} is −1 or 1", within(as_domain({-1, 1}), name)
    for array in arrays:
        yield from _of_array(array, relation, givens, numbers)
    indices = [
        each for each in numbers if givens.domain(each).integer and not givens.domain(each).upper.is_number
    ]
    for first, second in combinations(indices, 2):
        yield f"{first} ≠ {second}", givens.assuming(sympy.Ne(first, second, evaluate=False))
    counts = [each for each in numbers if each.name in "nN"]
    for first, second in combinations([each for each in numbers if not givens.domain(each).integer], 2):
        if not counts or first.name[0] == second.name[0] or {first.name, second.name} in _COMPLEMENTS:
            yield f"{first} + {second} = 1", givens.assuming(equation(first + second, 1))
    for total in (each for each in numbers if each.name[0] in "nNm"):
        for first, second in combinations([each for each in numbers if each != total], 2):
            yield f"{first} + {second} = {total}", givens.assuming(equation(first + second, total))


def _of_array(
    array: Indexed, relation: Basic, givens: Givens, numbers: list[Symbol]
) -> Iterator[tuple[str, Givens]]:
    name, (*rows, last) = label(array), array.indices
    if len(rows) == 1:
        free = IndexedBase(f"_{array.base}", real=True)
        yield f"{name} is symmetric", givens.plus(define(array, free[rows[0], last] + free[last, rows[0]]))
    limits = [(total.function, each) for total in relation.atoms(Sum, sympy.Product) for each in total.limits]
    ranges = {
        place: {
            each[1:]
            for body, each in limits
            for entry in body.atoms(Indexed)
            if entry.base == array.base and entry.indices[place] == each[0]
        }
        for place in range(array.rank)
    }
    may_be_centred = bool(givens.domain(array).lower.is_extended_negative)
    for ends in sorted(ranges[array.rank - 1], key=str):
        for total in (
            1,
            *[0] * may_be_centred,
            *(
                each
                for each in numbers
                if not rows and not givens.domain(each).upper.is_finite and each.name[0] in "nNkSsm"
            ),
        ):
            condition = equation(Sum(array, (last, *ends)), total)
            for place, row in enumerate(rows):
                condition = Every(condition, (row, *min(ranges[place], key=str, default=(1, 5))))
            domain = (
                replace(givens.domain(array), integer=False, values=())
                if not givens.domain(array).values
                else givens.domain(array)
            )
            yield (
                f"the entries of {name} add up to {total}",
                givens.plus(declare(array, domain)).assuming(condition),
            )


def is_disjoint_union(step: Step, verdict: Verdict) -> bool:
    """P(A ∪ B) = P(A) + P(B) is usually said of events that the prose calls disjoint."""
    return verdict.slip == "term" and any(node.text == "or" for node in step.left.walk())
