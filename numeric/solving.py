"""Solving to full precision: chooses Newton's method or a relative, and vouches for its answer or raises."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from numeric._arrays import EPSILON, Array
from numeric._text import listed, shown
from numeric.coding import Features
from numeric.dependence import are_tangled
from numeric.errors import CollinearityError, ConvergenceError
from numeric.objective import Objective
from numeric.penalty import Penalty
from numeric.shifts import best_shifted
from numeric.solvers.iteration import Method, Solution, minimise, relative_length
from numeric.solvers.lasso import proximal_step
from numeric.solvers.newton import ACCURACY, conjugate_gradient_step, convex_step, is_accurate, newton_step
from numeric.solvers.preconditioners import LARGEST_HESSIAN
from numeric.ties import may_be_tied, settle_ties

_SOLVERS = ("auto", "newton", "newton-cg")
LARGE_HESSIAN = 1500  # coefficients; beyond this, products with the Hessian are cheaper than the matrix
_FEW = 40
_USUAL_STEPS = 30  # a fit that needs more is suspected of having no optimum
_MOST_STEPS = 800


def check_determined(features: Features, intercept: bool, penalty: Penalty) -> None:
    rows, columns = features.matrix.shape
    if penalty.is_absent and columns + intercept > rows:
        raise CollinearityError(
            f"the columns are collinear, since {rows} rows cannot determine "
            f"{columns + intercept} coefficients. Drop some, or add a prior, such as l2=1 or l1=1",
            features.names,
        )


def solve_exactly(
    objective: Objective, names: Sequence[str], solver: str = "auto", start: Array | None = None
) -> Solution:
    """By Newton's method or a relative, to the precision of the arithmetic."""
    method = _method(objective, solver)
    if start is None:
        start = starting_point(objective) if objective.penalty.is_smooth else without_slopes(objective)
    is_newton = method in (newton_step, convex_step)
    stretches = is_newton and objective.is_convex and solver == "auto"  # by name, it is the course's method
    solution = minimise(objective, method, start, _USUAL_STEPS, is_newton, stretches)
    if _is_settled(objective, solution):
        # Six digits of the large coefficients may be only a few of a small one that the prior alone decides.
        may_improve = (
            is_newton and not solution.is_well_conditioned and may_be_tied(objective, solution.point)
        )
        return (may_improve and _solve_untangled(objective)) or solution
    if objective.penalty.is_absent:
        from numeric.diagnosis import diagnose  # late, since it needs scipy

        diagnose(objective, names, solution.point)
    elif is_newton and (untangled := _solve_untangled(objective)):
        return untangled
    elif not is_newton and (settled := settle_ties(objective, solution)):
        return settled
    further = minimise(objective, method, best_shifted(objective, solution.point), _MOST_STEPS, is_newton)
    further = replace(further, history=solution.history + further.history[1:])
    if _is_settled(objective, further):
        return further
    if not is_newton and (settled := settle_ties(objective, further)):
        return settled
    raise ConvergenceError(
        f"no optimum could be pinned down to six digits in {len(further.history) - 1} "
        "steps. There may be none, or the loss may be almost level in some direction, as it is when "
        "columns are nearly collinear or nearly separate the outcomes. A stronger prior (a larger l2) "
        "cures that"
    )


def without_slopes(objective: Objective) -> Array:
    """The best point at which every coefficient under the l1 penalty is 0."""
    null, places = objective.restricted(np.arange(0), always=True)
    point = np.zeros(objective.size)
    if objective.covered.start:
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
    if solver == "newton-cg" or (solver == "auto" and penalty.is_gaussian and objective.size > LARGE_HESSIAN):
        return conjugate_gradient_step
    if objective.size > LARGEST_HESSIAN:
        raise ValueError(
            f"{objective.size} coefficients are too many for a full Hessian "
            f"(the limit is {LARGEST_HESSIAN}): use l2 or l1, with solver='auto'"
        )
    return convex_step if objective.size <= _FEW and objective.is_convex else newton_step


def _is_settled(objective: Objective, solution: Solution) -> bool:
    if solution.converged and solution.hessian is None:
        return not may_be_tied(objective, solution.point)
    return solution.converged and is_accurate(objective, solution)


def _solve_untangled(objective: Objective) -> Solution | None:
    from numeric.untangling import Untangled  # late, since it needs scipy

    if not are_tangled(objective.design):
        return None
    untangled = Untangled.of(objective)
    solution = minimise(
        untangled, newton_step, np.linalg.solve(untangled.change, starting_point(objective)), _MOST_STEPS
    )
    point = untangled.change @ solution.point
    cancellation = relative_length(EPSILON * np.abs(untangled.change) @ np.abs(solution.point), point)
    if solution.converged and is_accurate(untangled, solution) and cancellation < ACCURACY:
        return replace(solution, point=point, change=untangled.change)
    return None


def starting_point(objective: Objective) -> Array:
    """The origin, unless the model needs other scores, as one whose score is a positive rate does."""
    if objective.likelihood.is_of_the_course:
        return np.zeros(objective.size)
    matrix = np.zeros((objective.likelihood.count, objective.design.width))
    ladder = np.arange(1.0, len(matrix) + 1)
    for intercepts in (0, 1, 0.5, -1, ladder, -ladder):
        matrix[:, 0] = intercepts
        point = objective.layout.reduce(matrix)
        with np.errstate(all="ignore"):
            if np.isfinite(objective.value(point)):
                return point
    raise ConvergenceError(
        "found no coefficients to start from at which every row has a positive density: "
        "check the outcomes, or write the density so that any real score is allowed"
    )
