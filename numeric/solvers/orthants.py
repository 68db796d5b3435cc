"""The lasso's quadratic model where it has too many entries to factor: conjugate gradients, one orthant at a time."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from numeric.objective.objective import Local
from numeric.solvers.iteration import predicted_change
from numeric.solvers.proximal import violators
from numeric.support import progress
from numeric.support.arrays import Array

_TOLERANCE = 1e-3  # the share of the residual that a step may leave
_ORTHANT_TOLERANCE = 0.1
_MOST_ORTHANTS = 100
_MOST_PRODUCTS = 200  # in one orthant
_HALVINGS = 50


class IterativeModel:
    """Like `QuadraticModel`, from the products of a convex objective's Hessian and from its diagonal."""

    def __init__(self, times: Callable[[Array], Array], diagonal: Array) -> None:
        self.times, self.diagonal = times, np.where(diagonal > 0, diagonal, 1.0)

    def step(self, point: Array, gradient: Array, rates: Array) -> tuple[Array, bool]:
        step, target = np.zeros_like(point), None
        for _ in range(_MOST_ORTHANTS):
            progress.pulse()
            here = Local(point + step, 0.0, gradient)
            signs, entering = np.sign(here.point), violators(here.point, gradient, rates)
            signs[entering] = -np.sign(gradient[entering])
            is_free = (signs != 0) | (rates == 0)
            residual = -(gradient + rates * signs) * is_free
            energy = residual @ (residual / self.diagonal)
            target = _TOLERANCE**2 * energy if target is None else target
            if energy <= target:
                return step, True
            direction = self._solve(residual, is_free)
            for count in range(_HALVINGS):
                move = 0.5**count * direction
                stops = ((here.point + move) * signs < 0) & (rates > 0)
                move[stops] = -here.point[stops]
                change = self.times(move)
                if predicted_change(here, move, rates) + 0.55 * (move @ change) < 0:
                    break
            else:
                break
            step, gradient = np.where(stops, -point, step + move), gradient + change
        return step, False

    def learn(self, step: Array, gradient_change: Array) -> None:
        """A new Hessian costs no more than a few products, so this one is not worth correcting."""

    def _solve(self, residual: Array, is_free: Array) -> Array:
        solution, direction = np.zeros_like(residual), residual / self.diagonal
        energy = first_energy = residual @ direction
        for _ in range(_MOST_PRODUCTS):
            product = self.times(direction) * is_free
            # Where columns are dependent, a direction has no curvature, and only a zero can stop it.
            distance = energy / (direction @ product + 1e-9 * (direction**2 @ self.diagonal))
            solution, residual = solution + distance * direction, residual - distance * product
            previous, energy = energy, residual @ (residual / self.diagonal)
            if not _ORTHANT_TOLERANCE**2 * first_energy < energy < 1e4 * first_energy:
                break
            direction = residual / self.diagonal + energy / previous * direction
        return solution
