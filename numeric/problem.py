"""Checked data and a model: builds the objective, chooses a solver, and vouches for the answer or raises."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numeric._arrays import EPSILON, Array
from numeric._text import listed, shown
from numeric.curvature import Curvature
from numeric.design import Design
from numeric.errors import CollinearityError, ConvergenceError
from numeric.inputs import Features
from numeric.likelihood import Likelihood
from numeric.objective import Layout, Objective
from numeric.penalty import Penalty
from numeric.result import Fit
from numeric.scaling import moments
from numeric.solvers.descent import Descent, descend
from numeric.solvers.iteration import Method, Solution, minimise, relative_length
from numeric.solvers.lasso import proximal_step
from numeric.solvers.newton import ACCURACY, conjugate_gradient_step, is_accurate, newton_step

_SOLVERS = ("auto", "newton", "newton-cg")
_LARGE_HESSIAN = 1500  # coefficients; beyond this, products with the Hessian are cheaper than the matrix
_LARGEST_HESSIAN = 5000
_USUAL_STEPS = 30  # a fit that needs more is suspected of having no optimum
_MOST_STEPS = 800
_LEAST_PENALISED_SCALE = 2.0**-200  # keeps the penalty's curvature, in the solver's units, within range


@dataclass(frozen=True)
class Problem:
    likelihood: Likelihood
    features: Features
    outcomes: Array
    weights: Array
    classes: Array | None
    intercept: bool
    reference: int | None = None  # the place of the class whose coefficients are 0
    spreads: Array | None = None

    def standardized(self) -> Problem:
        """With penalties that act as if each column had a standard deviation of 1. Results keep the units of X."""
        return replace(self, spreads=moments(self.features.matrix, self.weights)[1])

    def fit(self, penalty: Penalty, solver: str | Descent = "auto") -> Fit:
        if isinstance(solver, Descent):
            return self._descend(penalty, solver)
        objective = self.objective(penalty)
        return self.result(objective, self.solve(objective, solver))

    def objective(self, penalty: Penalty) -> Objective:
        design = Design.plain(self.features.matrix, self.intercept, self.likelihood.count**2).conditioned(
            centre=self.intercept and (penalty.is_absent or not penalty.covers_intercept),
            least_scale=0.0 if penalty.is_absent else _LEAST_PENALISED_SCALE,
        )
        layout = self._layout(penalty)
        return Objective(self.likelihood, design, self.outcomes, self.weights, penalty, layout, self.spreads)

    def solve(self, objective: Objective, solver: str = "auto", start: Array | None = None) -> Solution:
        if objective.penalty.is_absent and objective.design.width > objective.row_count:
            raise CollinearityError(
                f"the columns are collinear, since {objective.row_count} rows cannot determine "
                f"{objective.design.width} coefficients. Drop some, or add a prior, such as l2=1 or l1=1",
                self.features.names,
            )
        method = _method(objective, solver)
        if start is None:
            start = _start(objective) if objective.penalty.is_smooth else self.without_slopes(objective)
        solution = minimise(objective, method, start, _USUAL_STEPS)
        if solution.converged and is_accurate(objective, solution):
            return solution
        if objective.penalty.is_absent:
            from numeric.diagnosis import diagnose  # late, since it needs scipy

            diagnose(objective, self.features.names)
        elif method is newton_step and (untangled := _solve_untangled(objective)):
            return untangled
        further = minimise(objective, method, solution.point, _MOST_STEPS)
        if further.converged and is_accurate(objective, further):
            return replace(further, history=solution.history + further.history[1:])
        raise ConvergenceError(
            f"no optimum could be pinned down to six digits in {len(solution.history + further.history) - 2} "
            "steps. There may be none, or the loss may be almost level in some direction, as it is when "
            "columns are nearly collinear or nearly separate the outcomes. A stronger prior (a larger l2) "
            "cures that"
        )

    def without_slopes(self, objective: Objective) -> Array:
        """The best point at which every coefficient under the l1 penalty is 0."""
        free = objective.layout.free.copy()
        free[:, objective.covered] = False
        null = replace(objective, layout=replace(objective.layout, free=free))
        solution = minimise(null, newton_step, _start(null), _USUAL_STEPS)
        return objective.layout.reduce(null.layout.expand(solution.point))

    def coefficients(self, objective: Objective, point: Array) -> tuple[Any, Array]:
        """The intercept and the slopes, in the shapes of a result."""
        matrix = objective.coefficients(point)
        if self._floats:
            matrix -= _common_shifts(matrix, objective)
        if not np.isfinite(matrix).all():
            raise ConvergenceError("a coefficient is too large for floating point: rescale the columns")
        matrix = matrix + 0.0  # no negative zeros
        intercepts = matrix[:, 0] if self.intercept else np.zeros(len(matrix))
        slopes = matrix[:, int(self.intercept) :]
        return (
            (float(intercepts[0]), slopes[0])
            if self.likelihood.model.scores is None
            else (intercepts, slopes)
        )

    def result(self, objective: Objective, solution: Solution) -> Fit:
        from derive.formulas.models import LOGISTIC, SOFTMAX

        intercept, coef = self.coefficients(objective, solution.point)
        model = self.likelihood.model
        return Fit(
            intercept=intercept,
            coef=coef,
            features=self.features.names,
            classes=self.classes,
            loss=solution.history[-1],
            log_likelihood=-replace(objective, penalty=Penalty()).value(solution.point),
            history=np.array(solution.history),
            converged=solution.converged,
            _likelihood=self.likelihood,
            _penalty=objective.penalty,
            _curvature=Curvature.of(objective, solution, self._floats),
            _has_intercept=self.intercept,
            _has_names=self.features.given_names is not None,
            _is_log_odds=model is LOGISTIC or (model is SOFTMAX and self.reference is not None),
            _reference=self.reference,
            _spreads=self.spreads,
            _total_weight=float(self.weights.sum()),
        )

    @property
    def _floats(self) -> bool:
        """Whether the data leave open a shift that is common to all the classes."""
        return self.reference is None and self.likelihood.model.is_shift_invariant

    def _layout(self, penalty: Penalty) -> Layout:
        layout = self._plain_layout()
        if not self._floats:
            return layout
        if penalty.is_absent or penalty.is_gaussian:  # then the optimum sums to 0 over the classes
            basis = np.linalg.qr(layout.basis[:, 1:] - 1 / self.likelihood.count)[0]
            return Layout(basis, layout.free[1:])
        if self.intercept and not penalty.covers_intercept:
            layout.free[0, 0] = False
        return layout

    def _plain_layout(self) -> Layout:
        layout = Layout.unconstrained(self.likelihood.count, self.features.matrix.shape[1] + self.intercept)
        if self.reference is not None:
            layout.free[self.reference] = False
        return layout

    def _descend(self, penalty: Penalty, settings: Descent) -> Fit:
        design = Design.plain(self.features.matrix, self.intercept, self.likelihood.count**2)
        objective = Objective(
            self.likelihood, design, self.outcomes, self.weights, penalty, self._plain_layout()
        )
        point, history = descend(objective, _start(objective), settings)
        fit = self.result(objective, Solution(point, history, converged=False))
        if abs(history[-1] - history[max(-2, -len(history))]) > 1e-9 * abs(history[-1]):
            return fit
        # A loss that has stopped falling may only be crawling along a valley. Newton's method can tell.
        try:
            optimum = self.fit(penalty)
        except (ValueError, ConvergenceError):
            return fit
        scales = self.objective(penalty).design.units.scales
        tolerance = 1e-6 * np.maximum(np.abs(optimum._coefficients), 1e-3 / scales)
        if np.all(np.abs(fit._coefficients - optimum._coefficients) <= tolerance):
            return replace(fit, converged=True, _curvature=optimum._curvature)
        return fit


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
    if solver == "newton-cg" or (
        solver == "auto" and penalty.is_gaussian and objective.size > _LARGE_HESSIAN
    ):
        return conjugate_gradient_step
    if objective.size > _LARGEST_HESSIAN:
        raise ValueError(
            f"{objective.size} coefficients are too many for a full Hessian "
            f"(the limit is {_LARGEST_HESSIAN}): use l2 or l1, with solver='auto'"
        )
    return newton_step


def _solve_untangled(objective: Objective) -> Solution | None:
    from numeric.dependence import Untangled

    if (untangled := Untangled.of(objective)) is None:
        return None
    solution = minimise(
        untangled, newton_step, np.linalg.solve(untangled.change, _start(objective)), _MOST_STEPS
    )
    point = untangled.change @ solution.point
    cancellation = relative_length(EPSILON * np.abs(untangled.change) @ np.abs(solution.point), point)
    if solution.converged and is_accurate(untangled, solution) and cancellation < ACCURACY:
        return replace(solution, point=point, change=untangled.change)
    return None


def _start(objective: Objective) -> Array:
    """The origin, unless the model needs other scores, as one whose score is a positive rate does."""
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


def _common_shifts(matrix: Array, objective: Objective) -> Array:
    """What to take from each column so that it sums to 0 over the classes, or as nearly as costs nothing.

    With an even number of classes, the l1 penalty is level between the two middle coefficients.
    """
    shifts, penalty = matrix.mean(axis=0), objective.penalty
    if penalty.model:
        shifts[objective.covered] = 0
    elif penalty.l1:
        ordered = np.sort(matrix[:, objective.covered], axis=0)
        lower, upper = ordered[(len(matrix) - 1) // 2], ordered[len(matrix) // 2]
        is_level = (lower <= 0) & (upper >= 0)
        shifts[objective.covered] = np.where(is_level, np.clip(shifts[objective.covered], lower, upper), 0)
    return shifts
