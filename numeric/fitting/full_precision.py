"""Solving to full precision: chooses Newton's method or a relative, and vouches for its answer or raises."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from numeric.degeneracy.shifts import best_shifted
from numeric.degeneracy.ties import is_tied, settle
from numeric.errors import CollinearityError, ConvergenceError, NoHessianError, Remedy
from numeric.inputs.coding import Features
from numeric.objective.jeffreys import JeffreysObjective
from numeric.objective.objective import Objective
from numeric.objective.penalty import Penalty
from numeric.solvers.firth import minima
from numeric.solvers.iteration import Method, Solution, minimise
from numeric.solvers.newton import (
    COSTLY_HESSIAN,
    conjugate_gradient_step,
    convex_step,
    corrected_step,
    is_accurate,
    newton_step,
)
from numeric.solvers.polishing import polish
from numeric.solvers.preconditioners import LARGEST_HESSIAN
from numeric.solvers.proximal import proximal_step
from numeric.solvers.starts import best_start, starting_point
from numeric.support.arrays import Array
from numeric.support.wording import listed, shown

_SOLVERS = ("auto", "newton", "newton-cg")
_FEW = 40
_USUAL_STEPS = 30  # a fit that needs more is suspected of having no optimum
_MOST_STEPS = 800


def check_determined(features: Features, intercept: bool, penalty: Penalty) -> None:
    rows, columns = features.matrix.shape
    free = penalty.unpenalised(columns + intercept, intercept)
    if len(free) > rows:
        cause = f"the columns are collinear, since {rows} rows cannot determine {len(free)} coefficients"
        names = tuple(features.names[each - intercept] for each in free if each >= intercept)
        raise CollinearityError(f"{cause}. Drop some, or add ", names, Remedy.PRIOR)


def solve_exactly(
    objective: Objective, names: Sequence[str], solver: str = "auto", start: Array | None = None
) -> Solution:
    """By Newton's method or a relative, to the precision of the arithmetic."""
    method = _method(objective, solver)
    is_newton = method in (newton_step, convex_step)
    if isinstance(objective, JeffreysObjective):
        solution = minima(objective)[0]
    else:
        if start is None:
            start = starting_point(objective) if objective.penalty.is_smooth else without_slopes(objective)
            start = start if objective.is_convex else best_start(objective, method, start)
        # By name, Newton's method is the course's, with no longer steps.
        stretches = is_newton and objective.is_like_logistic and solver == "auto"
        solution = minimise(objective, method, start, _USUAL_STEPS, is_newton, stretches)
    if found := _vouched(objective, solution):
        return found
    check_optimum_exists(objective, names, solution.point)
    further = minimise(objective, method, best_shifted(objective, solution.point), _MOST_STEPS, is_newton)
    further = replace(further, history=solution.history + further.history[1:])
    if found := _vouched(objective, further):
        return found
    if objective.is_convex and objective.penalty.is_gaussian and (found := polish(objective, further)):
        return found
    raise ConvergenceError(
        f"no optimum could be pinned down to six digits in {len(further.history) - 1} "
        "steps. There may be none, or the loss may be almost level in some direction, as it is when "
        "columns are nearly collinear or nearly separate the outcomes. ",
        remedy=Remedy.CENTRING if objective.penalty.is_jeffreys else Remedy.STRONGER_PRIOR,
    )


def check_optimum_exists(
    objective: Objective, names: Sequence[str], point: Array, thoroughly: bool = True
) -> None:
    """Once a solver has stopped short at this point."""
    if objective.penalty.is_absent or len(objective.prior.unpenalised_slopes):
        from numeric.degeneracy.diagnosis import diagnose  # late, since it needs scipy

        diagnose(objective, names, point, thoroughly)


def without_slopes(objective: Objective) -> Array:
    """The best point at which every coefficient under the l1 penalty is 0."""
    null, places = objective.restricted(np.arange(0), always=True)
    point = np.zeros(objective.size)
    if objective.prior.covered.start:
        null = replace(null, penalty=Penalty())
        point[places] = minimise(
            null, newton_step, starting_point(null), _USUAL_STEPS, with_hessian=True
        ).point
    return point


def _method(objective: Objective, solver: str) -> Method:
    penalty = objective.penalty
    if solver not in _SOLVERS:
        raise ValueError(
            f"unknown solver {shown(solver)}: there are {listed(_SOLVERS)}, or a numeric.Descent(...)"
        )
    if solver == "newton-cg" and not penalty.is_gaussian:
        raise ValueError("the solver 'newton-cg' needs l2 or prior_sd, and no other penalty")
    if not penalty.is_smooth:
        return proximal_step
    is_costly = solver == "auto" and penalty.is_gaussian and objective.size > COSTLY_HESSIAN
    if solver == "newton-cg" or (is_costly and len(objective.prior.unpenalised_slopes) <= COSTLY_HESSIAN):
        return conjugate_gradient_step
    if objective.size > LARGEST_HESSIAN:
        raise NoHessianError(
            f"{objective.size} coefficients are too many for a full Hessian (the limit is {LARGEST_HESSIAN}): ",
            remedy=Remedy.PENALTY,
        )
    if penalty.is_jeffreys:
        return corrected_step
    return convex_step if objective.size <= _FEW and objective.is_like_logistic else newton_step


def _vouched(objective: Objective, solution: Solution) -> Solution | None:
    """The solution, or a better one that shares dependent columns rightly. None if neither has six digits."""
    is_sound = solution.converged and is_accurate(objective, solution)
    if not objective.penalty.is_by_coefficient or (is_sound and solution.is_well_conditioned):
        return solution if is_sound else None
    if is_tied(objective, solution.point) or not (is_sound or objective.penalty.is_smooth):
        # Only a Hessian can show that the solution was good enough as it stood.
        return settle(objective, solution) or (
            solution if is_sound and solution.hessian is not None else None
        )
    return solution if is_sound else None
