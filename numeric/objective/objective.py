"""Lifts the loss of one row, in its scores, to the loss of a table, in the coefficients.

With scores z = Wφ + offset, the chain rule gives the gradient Σᵢ ℓ′(zᵢ) φᵢ and the Hessian Σᵢ ℓ″(zᵢ) φᵢφᵢᵀ.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from numeric.objective.design import Design
from numeric.objective.hessians import Pairs, Shares, lifted, weighted_square
from numeric.objective.layout import Layout
from numeric.objective.likelihood import Likelihood
from numeric.objective.penalty import Penalty
from numeric.objective.prior import Prior
from numeric.support.arrays import EPSILON, Array, Matrix


class Local(NamedTuple):
    """What is known of an objective at a point."""

    point: Array
    value: float
    gradient: Array
    hessian: Array | None = None


@dataclass(frozen=True)
class Objective:
    """Σᵢ weightᵢ · lossᵢ + penalty. Derivatives leave out the penalty's term in |w|, which is `l1_rates`."""

    likelihood: Likelihood
    design: Design
    outcomes: Array
    weights: Array
    penalty: Penalty
    layout: Layout
    spreads: Array | None = None  # if given, the penalty acts on each slope times its column's spread
    offsets: Array | None = None  # laid out like the scores

    @property
    def size(self) -> int:
        return self.layout.size

    @cached_property
    def prior(self) -> Prior:
        return Prior(self.penalty, self.design, self.layout, self.spreads)

    @property
    def origin(self) -> Array:
        """Where the slopes are 0, and a free intercept makes up for the usual offset."""
        if self.offsets is None or not self.prior.covered.start:
            return np.zeros(self.size)
        matrix = np.zeros((self.likelihood.count, self.design.width))
        matrix[:, 0] = -self.offsets.mean(axis=1)
        return self.point_in_units(matrix)

    def coefficients(self, point: Array) -> Array:
        """The coefficients in the user's units, with a row for each score."""
        return self.design.units.to_original(self.layout.expand(point))

    def point_of(self, coefficients: Array) -> Array:
        return self.point_in_units(self.design.units.from_original(coefficients))

    def point_in_units(self, matrix: Array) -> Array:
        """From coefficients in the solver's units. A class whose intercept is held at 0 sets the level."""
        if self.likelihood.model.is_shift_invariant and not (free := self.layout.free[:, 0]).all():
            matrix = matrix.copy()
            matrix[..., 0] -= matrix[..., np.argmin(free), :1]
        return self.layout.reduce(matrix)

    @property
    def is_like_logistic(self) -> bool:
        return self.likelihood.is_like_logistic and not (self.penalty.model or self.penalty.is_jeffreys)

    @property
    def is_convex(self) -> bool:
        """False where that is not known."""
        own = self.penalty.own_kernels
        is_prior_convex = own.is_convex if own else not self.penalty.is_jeffreys
        return self.likelihood.model.kernels.is_convex and is_prior_convex

    @property
    def row_count(self) -> int:
        return len(self.outcomes)

    def under(self, penalty: Penalty) -> Objective:
        return self if penalty is self.penalty else replace(self, penalty=penalty)

    def on_rows(self, design: Design, rows: Array | slice, weights: Array) -> Objective:
        """With a design that has only these rows."""
        precision = design.precision
        outcomes, weights = self.outcomes[rows].astype(precision), weights.astype(precision, copy=False)
        offsets = None if self.offsets is None else self.offsets[:, rows].astype(precision, order="C")
        return replace(self, design=design, outcomes=outcomes, weights=weights, offsets=offsets)

    def estimated_from(self, rows: Array) -> Objective:
        """The objective in which these rows, with larger weights, stand for all of them."""
        design = replace(self.design, X=self.design.X[rows])
        return self.on_rows(design, rows, self.weights[rows] * (self.row_count / len(rows)))

    def sketched(self, rows: Array | None = None) -> Objective:
        """A quick estimate: in single precision, and from only these rows if any are given."""
        design, chosen = self.design.sketched(rows), slice(None) if rows is None else rows
        return self.on_rows(design, chosen, self.weights[chosen] * (self.row_count / design.height))

    def restricted(self, entries: Array, always: bool = False) -> tuple[Objective, Array]:
        """The objective in the columns of these entries and of the intercept; and where its point lies in ours.

        Unless `always`, all the columns stay where picking these out would be slower.
        """
        free, first = self.layout.free, int(self.design.units.intercept)
        places = np.zeros(free.shape, dtype=int)
        places[free] = np.arange(self.size)
        used = np.union1d(np.nonzero(free)[1][entries], np.arange(first))
        if not always and self.design.is_direct and not self.design.is_worth_narrowing(len(used)):
            return self, np.arange(self.size)
        design = self.design.among(used[first:] - first)
        part = replace(self, design=design, layout=replace(self.layout, free=free[:, used]))
        return part, places[:, used][free[:, used]]

    def apart_from_decay(self) -> tuple[Objective, Array, Array]:
        """The objective without its Gaussian prior, and that prior's mean and deviation for each entry of a point."""
        columns, rest = self.layout.entries()[1], replace(self.penalty, l2=0.0, deviations=None, means=None)
        return self.under(rest), self.prior.means[columns], self.prior.deviations[columns]

    def at(self, point: Array, with_hessian: bool = False) -> Local:
        """The value and the gradient, and perhaps the Hessian. For one score, one pass gives all three."""
        coefficients = self.layout.expand(point)
        if not (with_hessian and self.layout.is_vector):
            loss, sums = self.design.sweep(coefficients, self._losses_and_slopes)
            here = self.with_penalty(Local(point, loss, self._reduced(sums)))
            return here._replace(hessian=self.hessian(point)) if with_hessian else here
        value, gradient, prior = self.prior.expansion(coefficients)
        hessian = np.zeros((len(point), len(point)))
        hessian.flat[:: len(point) + 1] = prior
        for place, rows in self.design.blocks(tall=True):
            weights, scores = self.weights[place], self.with_offsets(coefficients @ rows.T, place)
            losses, slopes, curvatures = self._second_order(scores, self.outcomes[place])
            if self.is_weighted:
                slopes, curvatures = slopes * weights, curvatures * weights
            value += float(np.vdot(losses, weights))
            gradient += slopes @ rows
            hessian += weighted_square(rows, curvatures[0])
        return Local(point, value, gradient[0], hessian)

    def with_offsets(self, products: Array, place: slice) -> Array:
        """The scores of these rows, in the place of Wφ."""
        if self.offsets is not None:
            products += self.offsets[:, place]
        return products

    def with_penalty(self, data: Local) -> Local:
        """From the value and the gradient of the data's loss alone."""
        value, slopes, _ = self.prior.expansion(self.layout.expand(data.point))
        return Local(data.point, data.value + value, data.gradient + self.layout.reduce(slopes))

    def value(self, point: Array) -> float:
        total = sum(losses.sum() for _, losses in self._weighted("loss", point))
        return float(total) + self.penalty_value(point)

    def penalty_value(self, point: Array) -> float:
        return self.prior.expansion(self.layout.expand(point))[0]

    def gradient(self, point: Array) -> Array:
        with np.errstate(all="ignore"):
            return self.at(point).gradient

    def data_at_each(self, points: Array) -> list[Local]:
        """The data's loss and its gradient at several points, from one pass."""
        count, many = self.likelihood.count, len(points)

        def visit(place: slice, scores: Array) -> tuple[Array, Array]:
            each = self.with_offsets(scores.reshape(many, count, -1), place)
            in_turn = each.swapaxes(0, 1).reshape(count, -1)
            losses, slopes = self._first_order(in_turn, np.concatenate([self.outcomes[place]] * many))
            slopes = slopes.reshape(count, many, -1).swapaxes(0, 1).reshape(scores.shape)
            return losses.reshape(many, -1) @ self.weights[place], slopes * self.weights[place]

        losses, sums = self.design.sweep(self._stacked(points), visit)
        gradients = map(self._reduced, sums.reshape(many, count, -1))
        return list(map(Local, points, losses.tolist(), gradients))

    def hessian(self, point: Array, among: Array | None = None) -> Array:
        """The second derivatives in all the entries of the point, or in those listed in `among`."""
        spanned = self.layout.spanned(among)
        total = np.diag(self.prior_curvatures(point)[spanned])
        for rows, curvatures in self._curvatures(point):
            total += lifted(rows, curvatures, *spanned)
        return self.layout.reduce_twice(total, among)

    def hessian_blocks(self, point: Array) -> Array:
        """For each score, the second derivatives in its own row of W."""
        total = self.prior_curvatures(point)[:, :, None] * np.eye(self.design.width)
        for rows, curvatures in self._weighted("diagonal", point):
            if (curvatures == curvatures[0]).all():  # as at the origin
                total += weighted_square(rows, curvatures[0])
            else:
                for block, each in zip(total, curvatures, strict=True):
                    block += weighted_square(rows, each)
        return total

    def hessian_edges(self, point: Array) -> tuple[Array, Array]:
        """The first row and the diagonal of each of those blocks."""
        kernel, prior = self.likelihood.jointly("diagonal"), self.prior_curvatures(point)
        curvatures = np.empty((self.likelihood.count, self.row_count), self.design.precision)

        def visit(place: slice, scores: Array) -> tuple[float, Array]:
            (diagonal,) = kernel(self.with_offsets(scores, place), self.outcomes[place])
            curvatures[:, place] = diagonal * self.weights[place]
            return 0.0, curvatures[:, place]

        _, first_rows = self.design.sweep(self.layout.expand(point), visit)
        return first_rows, self.design.sums_of_squares(curvatures) + prior

    def hessian_operator(self, point: Array) -> tuple[Callable[[Array], Array], Array]:
        """The product of the Hessian with a vector; and its diagonal, which is rough unless the basis is square."""
        prior = self.prior_curvatures(point)
        curvatures, diagonal = [], prior.copy()
        for rows, curvature in self._curvatures(point):
            curvatures.append(curvature)
            diagonal += curvature.diagonal @ (rows * rows)

        def times(vector: Array) -> Array:
            direction = self.layout.expand(vector)
            total, direction = prior * direction, direction.astype(self.design.precision, copy=False)
            for (_, rows), curvature in zip(self.design.blocks(tall=True), curvatures, strict=True):
                total += curvature.times(direction @ rows.T) @ rows
            return self.layout.reduce(total)

        return times, ((self.layout.basis**2).T @ diagonal)[self.layout.free]

    def prior_curvatures(self, point: Array) -> Array:
        """The penalty's second derivative in each entry of W."""
        return self.prior.expansion(self.layout.expand(point))[2]

    def gradient_rounding(self, point: Array) -> Array:
        """The likely size of the rounding error in each entry of the gradient."""
        total, alike = np.zeros((2, *self.layout.free.shape))
        unit = self.weights.max()  # squares of very large or very small weights would leave the range
        for rows, slopes in self._weighted("gradient", point):
            total += ((self.layout.basis**2).T @ (slopes / unit) ** 2) @ (rows * rows)
            if len(slopes) > 1:  # the classes' slopes should cancel, and equal rows all miss that by as much
                alike += (np.abs(self.layout.basis).T @ np.abs(slopes / unit)) @ abs(rows)
        return EPSILON * unit * np.maximum(np.sqrt(total), alike / 10)[self.layout.free]

    def score_change(self, point: Array, step: Array) -> float:
        """The most that a step changes any score, or any class's lag behind the leader, relative to it or to 1."""
        most, moves = 0.0, self.layout.expand(step)
        for _, rows, scores in self.scored_blocks(point):
            changes = moves @ rows.T
            if self.likelihood.model.is_shift_invariant:
                leaders = scores.argmax(axis=0), np.arange(scores.shape[1])
                scores, changes = scores - scores[leaders], changes - changes[leaders]
            most = max(most, float((np.abs(changes) / np.maximum(np.abs(scores), 1.0)).max()))
        return most

    def reach(self, *steps: Array) -> Array:
        """The most that each step changes any score, or any difference between two of a row's scores."""
        count, most = self.likelihood.count, np.zeros(len(steps))
        for changes in self.design.scores(self._stacked(steps)):
            spans = np.abs(changes) if count == 1 else np.ptp(changes.reshape(len(steps), count, -1), axis=1)
            most = np.maximum(most, spans.max(axis=1))
        return most

    def gap_bound(self, estimate: float, drift: float, reach: float, overweight: float = 1.0) -> float:
        """A bound on the gap to the minimum, from an estimate by a Hessian that was computed elsewhere.

        No score has moved by more than `drift` since then, the Hessian's step moves none by more than `reach`,
        and it counted no row more than `overweight` times. README.md in `solvers/` gives the argument.
        """
        if (rate := self.likelihood.curvature_rate) is None:
            return math.inf
        excess = overweight * math.exp(min(rate * drift, 700.0))
        bend = excess * rate * reach  # how far the loss can fall away from its quadratic model
        return excess * estimate * (1 + bend / 2) if bend <= 0.5 else math.inf

    def can_be_scored(self, point: Array) -> bool:
        """False if the coefficients cancel so heavily that their own rounding would move the scores."""
        return bool(EPSILON * np.abs(point).max(initial=0) < 1e-6 * max(self.reach(point)[0], 1))

    @cached_property
    def l1_rates(self) -> Array:
        """The factor of each entry's absolute value in the objective."""
        return self.prior.l1_rates[self.layout.entries()[1]] if self.penalty.l1 else np.zeros(self.size)

    @property
    def lacks_gaussian(self) -> Array:
        """For each entry, whether no Gaussian prior holds it."""
        return np.isinf(self.prior.deviations)[self.layout.entries()[1]]

    def scored_blocks(self, point: Array) -> Iterator[tuple[slice, Matrix, Array]]:
        """The place of some rows, those rows of Φ, and their scores."""
        coefficients = self.layout.expand(point).astype(self.design.precision, copy=False)
        for place, rows in self.design.blocks(tall=True):
            yield place, rows, self.with_offsets(coefficients @ rows.T, place)

    @cached_property
    def _first_order(self) -> Callable[[Array, Array], list[Array]]:
        return self.likelihood.jointly("loss", "gradient")

    @cached_property
    def _second_order(self) -> Callable[[Array, Array], list[Array]]:
        return self.likelihood.jointly("loss", "gradient", "hessian")

    def _losses_and_slopes(self, place: slice, scores: Array) -> tuple[float, Array]:
        weights = self.weights[place]
        losses, slopes = self._first_order(self.with_offsets(scores, place), self.outcomes[place])
        return float(np.vdot(losses, weights)), slopes * weights if self.is_weighted else slopes

    @cached_property
    def is_weighted(self) -> bool:
        return bool(np.count_nonzero(self.weights != 1))

    def _reduced(self, sums: Array) -> Array:
        """The data's gradient. Along a shift of all the classes, its rounding error could outweigh a weak l1."""
        if self.penalty.l1 and self.likelihood.model.is_shift_invariant:
            sums[np.abs(sums).argmax(axis=0), np.arange(sums.shape[1])] -= sums.sum(axis=0)
        return self.layout.reduce(sums)

    def _stacked(self, points: Iterable[Array]) -> Array:
        return np.vstack([self.layout.expand(each) for each in points])

    def _weighted(self, name: str, point: Array) -> Iterator[tuple[Matrix, Array]]:
        kernel = self.likelihood.jointly(name)
        for place, rows, scores in self.scored_blocks(point):
            with np.errstate(all="ignore"):
                values = kernel(scores, self.outcomes[place])[0] * self.weights[place]
            yield rows, values

    def _curvatures(self, point: Array) -> Iterator[tuple[Matrix, Pairs | Shares]]:
        for place, rows, scores in self.scored_blocks(point):
            with np.errstate(all="ignore"):
                curvatures = self.likelihood.curvatures(scores, self.outcomes[place], self.weights[place])
            yield rows, curvatures
