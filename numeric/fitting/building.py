"""From a problem to a `Fit`: has it solved, and builds the result."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from numeric.degeneracy.shifts import common_shifts
from numeric.errors import ConvergenceError
from numeric.fitting.dispatch import solve_each
from numeric.fitting.full_precision import solve_exactly
from numeric.inputs.fingerprints import CHANGED
from numeric.objective.objective import Objective
from numeric.objective.penalty import Penalty
from numeric.objective.problem import Problem
from numeric.results.curvature import Curvature
from numeric.results.deviance import log_orders
from numeric.results.fit import Fit
from numeric.results.state import FitState, Record, coefficients_of, point_in
from numeric.solvers.descent import Descent, descend
from numeric.solvers.iteration import Solution
from numeric.solvers.newton import is_accurate
from numeric.solvers.starts import starting_point
from numeric.support import progress
from numeric.support.arrays import balance, is_definite


def fit_problem(problem: Problem, penalty: Penalty, solver: str | Descent = "auto") -> Fit:
    with progress.Task("Fitting"):
        if isinstance(solver, Descent):
            if penalty.is_jeffreys:
                raise ValueError(
                    "Jeffreys' prior depends on all the rows at once, so it cannot go with a Descent"
                )
            return _descended(replace(problem, features=problem.features.owned()), penalty, solver)
        ((objective, solution),) = solve_each(problem, [penalty], solver)
    return as_fit(replace(problem, features=problem.features.owned()), objective, solution)


def as_fit(problem: Problem, objective: Objective, solution: Solution) -> Fit:
    matrix = objective.coefficients(solution.point)
    if problem.is_floating:
        matrix -= common_shifts(matrix, objective)
    if not np.isfinite(matrix).all():
        raise ConvergenceError("a coefficient is too large for floating point: rescale the columns")
    if len(telling := problem.likelihood.telling_outcomes(problem.outcomes)) and any(
        problem.likelihood.forbids(scores, telling).any()
        for *_, scores in objective.scored_blocks(solution.point)
    ):
        raise ConvergenceError(
            "the loss is least at scores that the model does not allow, such as a negative rate or a probability "
            "above 1: write the density so that any real score is allowed"
        )
    matrix = matrix + 0.0  # no negative zeros
    intercepts = matrix[:, 0] if problem.intercept else np.zeros(len(matrix))
    slopes, is_scalar = matrix[:, int(problem.intercept) :], problem.likelihood.model.scores is None
    state = FitState(
        likelihood=problem.likelihood,
        penalty=objective.penalty,
        has_intercept=problem.intercept,
        has_names=problem.features.given_names is not None,
        reference=problem.reference,
        total_weight=float((problem.frequencies if problem.groups is None else problem.groups[2]).sum()),
        trials=None if problem.groups is None else float(problem.groups[:2].sum(axis=0) @ problem.groups[2]),
        log_orders=log_orders(problem),
        offset_names=None if problem.offsets is None else problem.offset_names,
        class_weights=problem.class_weights,
        coding=problem.features.coding,
        spreads=problem.spreads,
        curvature=Curvature.of(objective, solution, problem.is_floating),
        problem=problem,
        find_curvature=_curvature_at,
    )
    return Fit(
        intercept=float(intercepts[0]) if is_scalar else intercepts,
        coef=slopes[0] if is_scalar else slopes,
        features=problem.features.names,
        classes=problem.classes,
        loss=solution.history[-1],
        log_likelihood=objective.penalty_value(solution.point) - solution.history[-1] + state.log_orders,
        history=np.array(solution.history),
        converged=solution.converged,
        state=state,
    )


def _curvature_at(problem: Problem, fit: Record) -> Curvature | None:
    problem.features.check_unchanged()
    objective = problem.objective(fit.state.penalty)
    with progress.Task("Standard errors"), np.errstate(all="ignore"):
        here = objective.at(point_in(objective, fit), with_hessian=True)
        if not abs(here.value - fit.loss) <= 1e-7 * abs(fit.loss):  # it sees what single precision hides
            raise ValueError(CHANGED)
        is_sound = here.hessian is not None and is_definite(balance(here.hessian)[0])
        solution = Solution(here.point, [here.value], True, here.hessian if is_sound else None)
        if solution.hessian is None or not is_accurate(objective, solution):
            solution = solve_exactly(objective, problem.features.names, "newton", here.point)
    return Curvature.of(objective, solution, problem.is_floating)


def _descended(problem: Problem, penalty: Penalty, settings: Descent) -> Fit:
    objective = problem.plain_objective(penalty)
    point, history = descend(objective, starting_point(objective), settings)
    fit = as_fit(problem, objective, Solution(point, history, converged=False))
    if abs(history[-1] - history[max(-2, -len(history))]) > 1e-9 * abs(history[-1]):
        return fit
    # A loss that has stopped falling may only be crawling along a valley. Newton's method can tell.
    try:
        optimum = fit_problem(problem, penalty)
    except (ValueError, ConvergenceError):
        return fit
    best, scales = coefficients_of(optimum), problem.objective(penalty).design.units.scales
    if np.all(np.abs(coefficients_of(fit) - best) <= 1e-6 * np.maximum(np.abs(best), 1e-3 / scales)):
        return replace(fit, converged=True, state=replace(fit.state, curvature=optimum.state.curvature))
    return fit
