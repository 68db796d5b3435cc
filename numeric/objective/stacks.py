"""An objective at many points at once: one product with each block of rows gives the scores of them all."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from numeric.objective.objective import Objective
from numeric.support import course
from numeric.support.arrays import Array, Matrix, dense

HEIGHT = 16  # points in a stack; more would leave the processor's cache


class Stacks:
    """Points are the rows of an array. The loss is infinite where a score is forbidden. Warnings are the caller's."""

    def __init__(self, objective: Objective) -> None:
        design, likelihood = objective.design, objective.likelihood
        design = replace(design, row_cost=HEIGHT * likelihood.count, by_columns=True)
        self.objective = replace(objective, design=design)
        self._loss, self._slope = likelihood.jointly("loss"), likelihood.jointly("gradient")
        self._telling = likelihood.telling_outcomes(objective.outcomes)
        self._is_scalar = likelihood.model.scores is None

    @staticmethod
    def of(objective: Objective) -> Stacks:
        return (_JeffreysStacks if objective.penalty.is_jeffreys else Stacks)(objective)

    def sketched(self) -> Stacks:
        """In single precision, where that is quicker."""
        return Stacks(self.objective.sketched()) if self.objective.design.can_be_drafted else self

    def losses(self, points: Array) -> Array:
        if len(points) > HEIGHT:
            return np.concatenate(
                [self.losses(points[at : at + HEIGHT]) for at in range(0, len(points), HEIGHT)]
            )
        stack = self.objective.layout.expand(points)
        losses = self._prior_losses(stack)
        for place, _, scores in self.scored(stack):
            losses += self._applied(self._loss, place, scores) @ self.objective.weights[place]
            if len(self._telling):
                forbidden = self.objective.likelihood.forbids(scores.reshape(len(scores), -1), self._telling)
                losses[forbidden.reshape(len(points), -1).any(axis=1)] = np.inf
        return np.where(np.isfinite(losses), losses, np.inf)  # −∞ is an overflow too

    def gradients(self, points: Array) -> Array:
        """Of one stack."""
        stack = self.objective.layout.expand(points)
        sums = self._prior_slopes(stack)
        by_score = sums.swapaxes(0, 1)
        for place, rows, scores in self.scored(stack):
            slopes = self._applied(self._slope, place, scores)
            if self.objective.is_weighted:
                slopes = slopes * self.objective.weights[place]
            by_score += (slopes.reshape(-1, slopes.shape[-1]) @ rows).reshape(by_score.shape)
        return self.objective.layout.reduce(sums)

    def _prior_losses(self, stack: Array) -> Array:
        return self.objective.prior.losses(stack)

    def _prior_slopes(self, stack: Array) -> Array:
        return self.objective.prior.slopes(stack)

    def scored(self, stack: Array) -> Iterator[tuple[slice, Matrix, Array]]:
        """By block, with the scores as (scores, points, rows)."""
        design, offsets, (points, count, width) = self.objective.design, self.objective.offsets, stack.shape
        coefficients = stack.swapaxes(0, 1).reshape(-1, width).astype(design.precision)
        for place, rows in design.blocks():
            scores = (coefficients @ rows.T).reshape(count, points, -1)
            yield place, rows, scores if offsets is None else scores + offsets[:, None, place]

    def _applied(self, kernel: Callable[[Array, Array], list[Array]], place: slice, scores: Array) -> Array:
        outcomes, (count, points, _) = self.objective.outcomes[place], scores.shape
        if self._is_scalar:
            return kernel(scores[0], outcomes)[0]
        (values,) = kernel(scores.reshape(count, -1), np.tile(outcomes, points))
        return values.reshape(*values.shape[:-1], points, -1)


class _JeffreysStacks(Stacks):
    def sketched(self) -> Stacks:
        return self

    def _prior_losses(self, stack: Array) -> Array:
        values, _ = self._information(stack)
        log_determinants = np.log(values).sum(axis=1) + 2 * np.log(self.objective.design.units.scales).sum()
        return course.jeffreys_penalty(log_determinants)

    def _prior_slopes(self, stack: Array) -> Array:
        values, vectors = self._information(stack)
        roots, sums = vectors / np.sqrt(values)[:, None], np.zeros(stack.shape)
        for place, rows, scores in self.scored(stack):
            variances = ((dense(rows) @ roots) ** 2).sum(axis=2)
            sums[:, 0] += (
                course.jeffreys_slope()(scores[0], variances) * self.objective.weights[place]
            ) @ rows
        return sums

    def _information(self, stack: Array) -> tuple[Array, Array]:
        """Its eigenvalues and eigenvectors. Cholesky's method would raise for all the points if one were singular."""
        kernel, (points, _, width) = self.objective.likelihood.jointly("hessian"), stack.shape
        total = np.zeros((points, width, width))
        for place, rows, scores in self.scored(stack):
            curvatures = self._applied(kernel, place, scores) * self.objective.weights[place]
            total += (dense(rows).T * np.nan_to_num(curvatures)[:, None]) @ dense(rows)
        return np.linalg.eigh(total)
