"""Checked data and a model: builds the objective, has it solved, and makes the result."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from numeric import progress
from numeric._arrays import Array, is_sparse
from numeric.coding import Features
from numeric.curvature import Curvature
from numeric.design import Design
from numeric.errors import ConvergenceError
from numeric.fingerprints import COPIED_ENTRIES, has_changed
from numeric.layout import Layout
from numeric.likelihood import Likelihood
from numeric.objective import Objective
from numeric.penalty import Penalty
from numeric.result import Fit
from numeric.scaling import moments
from numeric.shifts import common_shifts
from numeric.solvers.descent import Descent, descend
from numeric.solvers.iteration import COARSE, FINE, Goal, Local, Solution
from numeric.solvers.lbfgs import minimise_each
from numeric.solvers.newton import is_accurate, newton_step
from numeric.solvers.preconditioners import LARGEST_HESSIAN
from numeric.solvers.screening import follow_path
from numeric.solving import check_determined, solve_exactly, without_slopes
from numeric.starts import starting_point
from numeric.ties import is_tied, settle

_CHEAP_NEWTON_STEP = 5e7  # multiplications
_CHEAP_PASS = 1 << 22
_CHANGED = "X has been changed since the fit, which keeps no copy of a large X: fit it again"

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
    _nulls: dict[bool, tuple[Objective, Local]] = field(default_factory=dict, init=False, repr=False)

    def standardized(self) -> Problem:
        """With penalties that act as if each column had a standard deviation of 1. Results keep the units of X."""
        return replace(self, spreads=moments(self.features.matrix, self.weights)[1])

    def fit(self, penalty: Penalty, solver: str | Descent = "auto") -> Fit:
        with progress.Task("Fitting"):
            if isinstance(solver, Descent):
                return self._with_own_data()._descend(penalty, solver)
            ((objective, solution),) = self.solve_each([penalty], solver)
        return self._with_own_data().result(objective, solution)

    def solve_each(
        self, penalties: Sequence[Penalty], solver: str = "auto"
    ) -> Iterator[tuple[Objective, Solution]]:
        """Each fit starts from the one before. The penalties differ only in strength."""
        check_determined(self.features, self.intercept, penalties[0])
        if solver == "auto" and (goal := self._goal(penalties[0])):
            yield from self._solve_large(penalties, goal)
            return
        objective, start = self.objective(penalties[0]), None
        for penalty in penalties:
            objective = objective.under(penalty)
            solution = solve_exactly(objective, self.features.names, solver, start)
            yield objective, solution
            start = solution.point

    def objective(self, penalty: Penalty, quickly: bool = False) -> Objective:
        design = Design.conditioned(
            self.features.matrix,
            self.intercept,
            centre=self.intercept and (penalty.is_absent or not penalty.covers_intercept),
            least_scale=0.0 if penalty.is_absent else _LEAST_PENALISED_SCALE,
            row_cost=self.likelihood.count**2,
            quickly=quickly,
        )
        layout = self._layout(penalty)
        return Objective(self.likelihood, design, self.outcomes, self.weights, penalty, layout, self.spreads)

    def without_slopes(self, penalty: Penalty) -> tuple[Objective, Local]:
        """The objective with an l1 penalty, and the point at which every path begins."""
        if (key := penalty.covers_intercept) not in self._nulls:
            objective = self.objective(penalty, quickly=True)
            with np.errstate(all="ignore"):
                self._nulls[key] = objective, objective.at(without_slopes(objective))
        objective, null = self._nulls[key]
        return objective.under(penalty), null

    def plain_objective(self, penalty: Penalty) -> Objective:
        """In the user's own units."""
        design = Design.plain(self.features.matrix, self.intercept, self.likelihood.count**2)
        layout = self._plain_layout()
        return Objective(self.likelihood, design, self.outcomes, self.weights, penalty, layout, self.spreads)

    @property
    def is_large(self) -> bool:
        """Whether the last digits would cost more passes through the data than they are worth."""
        X = self.features.matrix
        return bool((4 * X.nnz if is_sparse(X) else X.size) * self.likelihood.count > _CHEAP_PASS)

    def curvature_at(self, fit: Fit) -> Curvature | None:
        """For a fit whose solver had no need of the Hessian."""
        self.check_unchanged()
        objective = self.objective(fit._penalty)
        with progress.Task("Standard errors"), np.errstate(all="ignore"):
            here = objective.at(objective.point_of(np.atleast_2d(fit._coefficients)), with_hessian=True)
            if not abs(here.value - fit.loss) <= 1e-7 * abs(fit.loss):  # it sees what single precision hides
                raise ValueError(_CHANGED)
            solution = Solution(here.point, [here.value], True, newton_step(objective, here).hessian)
            if solution.hessian is None or not is_accurate(objective, solution):
                solution = solve_exactly(objective, self.features.names, "newton", here.point)
        return Curvature.of(objective, solution, self._floats)

    def check_unchanged(self) -> None:
        features = self.features
        if features.fingerprint is not None and has_changed(features.matrix, features.fingerprint):
            raise ValueError(_CHANGED)

    def _solve_large(self, penalties: Sequence[Penalty], goal: Goal) -> Iterator[tuple[Objective, Solution]]:
        if penalties[0].is_smooth:
            objective = self.objective(penalties[0], quickly=True)
            solutions = minimise_each(objective, penalties, goal)
        else:
            objective, null = self.without_slopes(penalties[0])
            solutions = follow_path(objective, penalties, null, goal)
        for penalty, solution in zip(penalties, solutions, strict=True):
            current, found = objective.under(penalty), solution if solution.converged else None
            if found and is_tied(current, found.point, goal.length):
                found = settle(current, found)
            if found:
                yield current, found
                continue
            exact = self.objective(penalty)
            reached = exact.point_of(objective.coefficients(solution.point))
            if penalty.is_absent:
                from numeric.diagnosis import diagnose  # late, since it needs scipy

                diagnose(exact, self.features.names, reached, thoroughly=False)
            yield (
                exact,
                solve_exactly(exact, self.features.names, start=reached if penalty.is_gaussian else None),
            )

    def _with_own_data(self) -> Problem:
        """A fit looks at X again when it is asked for more. A small one is copied, so that it cannot change."""
        X = self.features.matrix
        if X.size > COPIED_ENTRIES:
            return self
        return replace(self, features=Features(X.copy(), self.features.given_names, self.features.coding))

    def _goal(self, penalty: Penalty) -> Goal | None:
        """How close the solvers for large data must come; None if Newton's method is cheap, or is needed."""
        rows, width = self.features.matrix.shape
        size = (width + self.intercept) * max(self.likelihood.count - 1, 1)
        is_cheap = rows * (size + 30) ** 2 + size**3 <= _CHEAP_NEWTON_STEP
        has_no_bound = penalty.is_absent and size > LARGEST_HESSIAN
        if is_cheap or has_no_bound or penalty.model or not self.likelihood.is_of_the_course:
            return None
        return COARSE if self.is_large else FINE

    def coefficients(self, objective: Objective, point: Array) -> tuple[Any, Array]:
        """The intercept and the slopes, in the shapes of a result."""
        matrix = objective.coefficients(point)
        if self._floats:
            matrix -= common_shifts(matrix, objective)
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
            log_likelihood=objective.penalty_value(solution.point) - solution.history[-1],
            history=np.array(solution.history),
            converged=solution.converged,
            _likelihood=self.likelihood,
            _penalty=objective.penalty,
            _curvature=Curvature.of(objective, solution, self._floats),
            _problem=self,
            _has_intercept=self.intercept,
            _has_names=self.features.given_names is not None,
            _is_log_odds=model is LOGISTIC or (model is SOFTMAX and self.reference is not None),
            _reference=self.reference,
            _coding=self.features.coding,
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
        objective = self.plain_objective(penalty)
        point, history = descend(objective, starting_point(objective), settings)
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
