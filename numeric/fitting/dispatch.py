"""Which solver a problem gets. README.md in `solvers/` describes them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from numeric.degeneracy.ties import is_tied, settle
from numeric.fitting.full_precision import (
    check_determined,
    check_optimum_exists,
    solve_exactly,
    without_slopes,
)
from numeric.objective.objective import Local, Objective
from numeric.objective.penalty import Penalty
from numeric.objective.problem import Problem
from numeric.solvers.iteration import COARSE, FINE, Goal, Solution
from numeric.solvers.lbfgs import minimise_each
from numeric.solvers.preconditioners import LARGEST_HESSIAN
from numeric.solvers.working_sets import follow_path

_CHEAP_NEWTON_STEP = 5e7  # multiplications


def solve_each(
    problem: Problem, penalties: Sequence[Penalty], solver: str = "auto"
) -> Iterator[tuple[Objective, Solution]]:
    """Each fit starts from the one before. The penalties differ only in strength."""
    check_determined(problem.features, problem.intercept, penalties[0])
    if solver == "auto" and (goal := _goal(problem, penalties[0])):
        yield from _solve_large(problem, penalties, goal)
        return
    objective, start = problem.objective(penalties[0]), None
    for penalty in penalties:
        objective = objective.under(penalty)
        solution = solve_exactly(objective, problem.features.names, solver, start)
        yield objective, solution
        start = solution.point


def start_of_path(problem: Problem, penalty: Penalty) -> tuple[Objective, Local]:
    """The objective with an l1 penalty, and the point at which every path begins."""
    if (key := penalty.covers_intercept) not in problem.nulls:
        objective = problem.objective(penalty, quickly=True)
        with np.errstate(all="ignore"):
            problem.nulls[key] = objective, objective.at(without_slopes(objective))
    objective, null = problem.nulls[key]
    return objective.under(penalty), null


def _goal(problem: Problem, penalty: Penalty) -> Goal | None:
    """How close the solvers for large data must come; None if Newton's method is cheap, or is needed."""
    rows, width = problem.features.matrix.shape
    size = (width + problem.intercept) * max(problem.likelihood.count - 1, 1)
    is_cheap = rows * (size + 30) ** 2 + size**3 <= _CHEAP_NEWTON_STEP
    has_no_bound = size > LARGEST_HESSIAN and (
        len(penalty.unpenalised(width + problem.intercept, problem.intercept)) * size // width
        > LARGEST_HESSIAN
    )
    # A working set takes the slope of the prior to be 0 outside it.
    is_usual = not (penalty.model or penalty.is_jeffreys or (penalty.l1 and penalty.means is not None))
    if is_cheap or has_no_bound or not is_usual or not (rate := problem.likelihood.curvature_rate):
        return None
    return (
        COARSE if problem.is_large and rate <= 1 else FINE
    )  # a steeper loss needs more digits of each score


def _solve_large(
    problem: Problem, penalties: Sequence[Penalty], goal: Goal
) -> Iterator[tuple[Objective, Solution]]:
    if penalties[0].is_smooth:
        objective = problem.objective(penalties[0], quickly=True)
        solutions = minimise_each(objective, penalties, goal)
    else:
        objective, null = start_of_path(problem, penalties[0])
        solutions = follow_path(objective, penalties, null, goal)
    for penalty, solution in zip(penalties, solutions, strict=True):
        current, found = objective.under(penalty), solution if solution.converged else None
        if found and is_tied(current, found.point, goal.length):
            found = settle(current, found)
        if found:
            yield current, found
            continue
        exact = problem.objective(penalty)
        reached = exact.point_of(objective.coefficients(solution.point))
        check_optimum_exists(exact, problem.features.names, reached, thoroughly=False)
        yield (
            exact,
            solve_exactly(exact, problem.features.names, start=reached if penalty.is_gaussian else None),
        )
