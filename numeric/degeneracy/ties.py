"""How a fit shares a coefficient among dependent columns.

The data, and an l1 penalty too, can be level in that choice. Only the smooth prior is left to make it, and on
columns in large units its pull is lost in the rounding of theirs. So such columns are untangled: each is replaced
by what the others leave unexplained, which takes the data's rounding out of that direction. Newton's method then
finishes the fit in those coordinates. The work grows with the number of such columns, and not of the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from numeric.errors import ConvergenceError, Remedy
from numeric.objective.dependence import TANGLED, entangled, gram_of, relations, widened
from numeric.objective.objective import Local, Objective
from numeric.objective.penalty import Penalty
from numeric.solvers.iteration import Solution, minimise, relative_length
from numeric.solvers.newton import ACCURACY, COSTLY_HESSIAN, conjugate_gradient_step, is_accurate, newton_step
from numeric.solvers.proximal import SLACK
from numeric.support.arrays import EPSILON, Array, Matrix, balance, dense

LARGEST_KNOT = 3000  # entries
_NEARLY = 0.999  # a zero whose slope is this share of its rate may be tied
_MARGIN = 100  # on estimates of rounding errors
_DRIFT = 20  # an iterative solver adds such an error at each of its steps
_DAMPING = 1e-12
_GRID = 2.0**-26  # multiples are rounded to this, so that an exact relation leaves exactly 0
_FAINT = _GRID**2
_LEFT_OVER = 1e-20  # of the data's rounding: measured, where a share's error reaches a millionth
_MOST_STEPS = 800
_MOST_FACES = 30  # beyond those that end at a kink


def is_tied(objective: Objective, point: Array, accuracy: float = ACCURACY) -> bool:
    """Whether columns that matter at this optimum are dependent, and the prior's hold on them is weak."""
    if not objective.penalty.is_curved:
        return False
    loose = _loose(objective, point, accuracy)
    if objective.penalty.l1 and len(loose):
        if len(loose) <= COSTLY_HESSIAN and not len(_dependent(objective, loose)):
            return False  # which saves a pass through the rows
        loose = np.intersect1d(loose, _in_play(objective, point))
    return bool(len(_dependent(objective, loose)))


def settle(objective: Objective, near: Solution) -> Solution | None:
    """From a point that is near the optimum in its scores. None if Newton's steps do not arrive.

    Under an l1 penalty, the signs are held. Then the first entry to reach 0 is dropped, or a zero is freed.
    """
    point, rates = near.point.copy(), objective.l1_rates
    signs = np.sign(point) * (rates > 0)
    with np.errstate(all="ignore"):
        for _ in range(_MOST_FACES + 2 * np.count_nonzero(signs)):
            entries = np.union1d(_in_play(objective, point), np.flatnonzero(signs))
            face = _Face.of(_among(objective, entries), point[entries], signs[entries])
            found = face.solve()
            step = np.zeros(len(point))
            step[entries] = face.point_of(found.point) - point[entries]
            reach = np.where(step * signs < 0, -point / step, np.inf)
            fraction = reach.min(initial=1.0)
            point += fraction * step
            if (stopped := reach <= fraction).any():
                point[stopped] = signs[stopped] = 0
                continue
            if not face.is_reliable(found):
                return None
            if not (entering := face.entering(found.point)).any():
                history = [*near.history, objective.value(point)]
                if found.hessian is None or objective.penalty.l1:
                    return Solution(point, history, converged=True)
                return Solution(point, history, True, found.hessian, dense(face.whole.change))
            signs[entries] += entering
    return None


@dataclass(frozen=True)
class Untangled:
    """The smooth part of an objective as a function of u, where its own point is `change @ u`."""

    plain: Objective  # the data's part, as it was
    data: Objective  # with more columns: what each tangled entry of u does to each score
    prior: Objective
    sources: Array  # the entry of u that each entry of the data's point repeats
    knot: Array  # the entries that take part in a relation
    changes: tuple[Matrix, ...] = ()
    terms: tuple[Matrix, ...] = ()  # the whole change is the identity plus these, each of few digits
    is_fine_enough: bool = True  # whether the prior outweighs what the last round has left

    @classmethod
    def of(cls, objective: Objective, point: Array, outside: Array | None = None) -> Untangled:
        """Entries that are `outside` are explained by the rest as far as they can be, and explain none."""
        no_rows = objective.on_rows(
            replace(objective.design, X=objective.design.X[:0]), slice(0), np.empty(0)
        )
        prior = no_rows.under(replace(objective.penalty, l1=0.0))
        knot, data = _knot(objective, point), replace(objective, penalty=Penalty(), spreads=None)
        is_outside = np.zeros(len(knot), dtype=bool) if outside is None else outside[knot]
        # Those that the prior holds least explain the others, each of which then has its own prior to settle it.
        order = np.lexsort([holds := _holds(objective, point)[knot], is_outside])
        whole = cls(data, data, prior, np.arange(objective.size), knot[order])
        # Each round removes what the rounding of the last one's multiples has left.
        rounds = (
            2 + bool(np.any((holds > 0) & (holds < _FAINT * objective.weights.sum()))) if len(knot) else 0
        )
        for _ in range(rounds):
            whole = whole._further(is_outside[order])
        if rounds > 2 and whole.terms[1].nnz:
            return replace(
                whole, is_fine_enough=holds[holds > 0].min() > _LEFT_OVER * _rounding(objective, point)
            )
        return whole

    @cached_property
    def change(self) -> Matrix:
        return reduce(lambda total, each: total @ each, self.changes, _identity(self.prior.size))

    def coordinates(self, point: Array) -> Array:
        """No entry both explains and is explained, so a change I − N has the inverse I + N."""
        return reduce(lambda vector, each: 2 * vector - each @ vector, self.changes, point)

    def slopes(self, gradient: Array) -> Array:
        """In u. One change is made at a time, so that slopes which tie leave exactly 0. They may be in mpmath."""
        for each in (change.tocoo() for change in self.changes):
            terms, gradient = gradient[each.row] * each.data, 0 * gradient
            np.add.at(gradient, each.col, terms)
        return gradient

    def at(self, point: Array) -> Local:
        data, prior = self.data.at(point[self.sources]), self.prior.at(self.change @ point)
        return Local(
            point, data.value + prior.value, self._gathering @ data.gradient + self.slopes(prior.gradient)
        )

    def hessian(self, point: Array) -> Array:
        total = self._gathering @ self.data.hessian(point[self.sources]) @ self._gathering.T
        return total + self.change.T @ self.prior.hessian(self.change @ point) @ self.change

    def hessian_operator(self, point: Array) -> tuple[Callable[[Array], Array], Array]:
        of_data, data_diagonal = self.data.hessian_operator(point[self.sources])
        of_prior, prior_diagonal = self.prior.hessian_operator(self.change @ point)

        def times(vector: Array) -> Array:
            return self._gathering @ of_data(vector[self.sources]) + self.slopes(
                of_prior(self.change @ vector)
            )

        return times, self._gathering @ data_diagonal + prior_diagonal @ self.change**2

    def gradient_rounding(self, point: Array) -> Array:
        return self._gathering @ self.data.gradient_rounding(point[self.sources])

    @cached_property
    def _gathering(self) -> Matrix:
        return _identity(self.prior.size)[:, self.sources]

    def _further(self, is_outside: Array) -> Untangled:
        (groups, columns), count = self.data.layout.entries(), len(self.data.layout.free)
        own = np.flatnonzero(np.isin(self.sources, self.knot))
        used, places = np.unique(columns[own], return_inverse=True)
        coupling = (np.eye(count) - _floats(self.data) / count)[np.ix_(groups[own], groups[own])]
        gathering = self._gathering[self.knot][:, own]
        gram = gathering @ (coupling * gram_of(self.data.design, used)[np.ix_(places, places)]) @ gathering.T
        is_residual = np.isin(self.knot, self.sources[columns >= self.plain.design.width])
        order = np.lexsort([is_residual, is_outside])
        taken = _explained(gram[np.ix_(order, order)], self.knot[order], is_outside[order], self.prior.size)
        changes, terms = (
            (*self.changes, _identity(self.prior.size) - taken),
            (*self.terms, -self.change @ taken),
        )
        data, sources = _with_residuals(self.plain, self.knot, terms)
        return replace(self, data=data, sources=sources, changes=changes, terms=terms)


def _with_residuals(plain: Objective, knot: Array, terms: Sequence[Matrix]) -> tuple[Objective, Array]:
    """The data in the new coordinates, and the entry of u that each entry of its point repeats."""
    design, layout, knot = plain.design, plain.layout, np.sort(knot)
    tangled = np.unique(np.concatenate([each.nonzero()[1] for each in terms]))
    groups, columns = layout.entries(knot)
    used, places = np.unique(columns, return_inverse=True)
    directions = np.zeros((1 + len(terms), len(tangled), len(layout.free), len(used)))
    for direction, term in zip(directions, (_identity(plain.size), *terms), strict=True):
        direction[:, groups, places] = dense(term[knot][:, tangled]).T
    if _floats(plain):  # what all the classes share changes no probability
        directions = directions - directions[:, :, :1]
    moved, scores = np.nonzero(directions.sum(axis=0).any(axis=2))
    sources = np.full((len(layout.free), design.width + len(moved)), -1)
    sources[layout.entries()] = np.where(np.isin(range(plain.size), tangled), -1, range(plain.size))
    sources[scores, design.width + np.arange(len(moved))] = tangled[moved]
    wider = widened(design, used, directions[:, moved, scores].mT)
    return replace(plain, design=wider, layout=replace(layout, free=sources >= 0)), sources[sources >= 0]


@dataclass(frozen=True)
class _Face:
    """What Newton's method sees: the free entries of u, and the l1 penalty as the slope that it is there."""

    whole: Untangled
    objective: Objective
    signs: Array
    is_free: Array
    start: Array

    @classmethod
    def of(cls, objective: Objective, point: Array, signs: Array) -> _Face:
        is_free = (signs != 0) | (objective.l1_rates == 0)
        whole = Untangled.of(objective, point, ~is_free)
        return cls(whole, objective, signs, is_free, whole.coordinates(point)[is_free])

    def solve(self) -> Solution:
        is_direct = len(self.start) <= max(COSTLY_HESSIAN, 2 * len(self.whole.knot))
        return minimise(self, newton_step if is_direct else conjugate_gradient_step, self.start, _MOST_STEPS)

    def point_of(self, free: Array) -> Array:
        return self.whole.change @ self._filled(free)

    def is_reliable(self, found: Solution) -> bool:
        cancellation = EPSILON * abs(self.whole.change) @ np.abs(self._filled(found.point))
        is_exact = relative_length(cancellation, self.point_of(found.point)) < ACCURACY
        is_usable = self.whole.is_fine_enough and self.objective.can_be_scored(self.point_of(found.point))
        return found.converged and is_exact and is_usable and is_accurate(self, found)

    def entering(self, free: Array) -> Array:
        """The sign that each zero should take."""
        signs, point = np.zeros(len(self.signs)), self._filled(free)
        if not self.is_free.all():
            slopes, noise = self.whole.at(point).gradient, self.whole.gradient_rounding(point)
            for sign in (1, -1):
                cost = sign * self._pulls(np.where(self.is_free, self.signs, sign))
                signs[~self.is_free & (-sign * slopes - cost > _MARGIN * noise + SLACK * np.abs(cost))] = sign
        return signs

    @property
    def l1_rates(self) -> Array:
        return np.zeros(len(self.start))

    def at(self, point: Array, with_hessian: bool = False) -> Local:
        smooth, moved = self.whole.at(self._filled(point)), point - self.start
        pulls = self._held_pulls
        value = smooth.value + (pulls + self._damping * moved / 2) @ moved
        return Local(point, value, smooth.gradient[self.is_free] + pulls + self._damping * moved)

    def hessian(self, point: Array, among: Array | None = None) -> Array:
        return self.whole.hessian(self._filled(point))[np.ix_(self.is_free, self.is_free)] + np.diag(
            self._damping
        )

    def hessian_operator(self, point: Array) -> tuple[Callable[[Array], Array], Array]:
        times, diagonal = self.whole.hessian_operator(self._filled(point))
        return (
            lambda vector: times(self._filled(vector))[self.is_free] + self._damping * vector,
            diagonal[self.is_free] + self._damping,
        )

    def gradient_rounding(self, point: Array) -> Array:
        return self.whole.gradient_rounding(self._filled(point))[self.is_free]

    def score_change(self, point: Array, step: Array) -> float:
        return self.whole.data.score_change(
            *(self._filled(each)[self.whole.sources] for each in (point, step))
        )

    @cached_property
    def _held_pulls(self) -> Array:
        return self._pulls(self.signs)[self.is_free]

    @cached_property
    def _damping(self) -> Array:
        """Any of a plain lasso's tied optima will do, so it keeps to the nearest."""
        return (not self.objective.penalty.is_curved) * _DAMPING * self.objective.l1_rates[self.is_free]

    def _pulls(self, signs: Array) -> Array:
        """The l1 penalty's slopes. Its strength comes in last, since products with it would be rounded."""
        l1 = self.objective.penalty.l1
        return l1 * self.whole.slopes(signs * (self.objective.l1_rates / (l1 or 1)))

    def _filled(self, free: Array) -> Array:
        point = np.zeros(len(self.is_free))
        point[self.is_free] = free
        return point


def _knot(objective: Objective, point: Array) -> Array:
    """The entries to untangle: all that may gain by it or, if those are too many, those that cannot do without."""
    is_urgent = _rounding(objective, point) > ACCURACY * _holds(objective, point)
    for loose in (_loose(objective, point, ACCURACY), np.flatnonzero(is_urgent)):
        # The classes of one column are tied too, if only their differences count.
        if len(knot := loose if _floats(objective) else _dependent(objective, loose)) <= LARGEST_KNOT:
            return knot
    raise ConvergenceError(
        f"{len(knot):,} coefficients belong to columns that depend on each other, and the prior is too weak, in "
        f"their units, to outweigh rounding. At most {LARGEST_KNOT:,} such can be shared rightly: standardise the "
        "columns, or ",
        remedy=Remedy.LARGER_L2,
    )


def _explained(gram: Array, entries: Array, is_outside: Array, size: int) -> Matrix:
    """For each entry that others explain, a column of their multiples. They lie on one grid, so sums are exact."""
    from scipy import sparse

    (balanced, scales), block = balance(gram), np.zeros(gram.shape)
    for place, multiples in relations(balanced, np.where(is_outside, np.inf, TANGLED)):
        multiples = multiples * (np.abs(multiples) > _GRID / 2) * scales[place] / scales
        grid = np.ldexp(_GRID, np.frexp(np.abs(multiples).max())[1])
        block[:, place] = np.round(multiples / grid) * grid
    rows, columns = np.nonzero(block)
    return sparse.csr_array((block[rows, columns], (entries[rows], entries[columns])), shape=(size, size))


def _identity(size: int) -> Matrix:
    from scipy import sparse  # late, since a small fit takes less time than this import

    return sparse.eye_array(size, format="csr")


def _loose(objective: Objective, point: Array, accuracy: float) -> Array:
    """The entries that rounding could move by more than the `accuracy`, if only the prior held them."""
    noise = _MARGIN * (_DRIFT * _rounding(objective, point) + SLACK * objective.l1_rates)
    return np.flatnonzero(noise >= accuracy * _holds(objective, point))


def _dependent(objective: Objective, entries: Array) -> Array:
    columns = objective.layout.entries(entries)[1]
    return entries[np.isin(columns, entangled(objective.design, np.unique(columns)))]


def _in_play(objective: Objective, point: Array) -> Array:
    """The entries that are not 0, or might not stay so."""
    if not objective.penalty.l1:
        return np.arange(len(point))
    gradient, rates = objective.gradient(point), objective.l1_rates
    is_free = (point != 0) | (rates == 0)
    unsettled = np.abs(gradient + rates * np.sign(point))[is_free].max(initial=0)
    slopes = np.abs(gradient) + _MARGIN * (unsettled + _rounding(objective, point))
    return np.flatnonzero(is_free | (slopes >= _NEARLY * rates))


def _holds(objective: Objective, point: Array) -> Array:
    """The prior's curvature in each entry."""
    return ((objective.layout.basis**2).T @ objective.prior_curvatures(point))[objective.layout.free]


def _rounding(objective: Objective, point: Array) -> float:
    """Of the data's gradient, roughly. Slopes like the logistic's are about 1 at most, which saves a pass."""
    if objective.likelihood.is_like_logistic and objective.likelihood.curvature_rate == 1:
        return EPSILON * objective.weights.max() * objective.row_count**0.5
    return float(objective.gradient_rounding(point).max(initial=0))


def _floats(objective: Objective) -> bool:
    layout = objective.layout
    return objective.likelihood.model.is_shift_invariant and len(layout.free) == len(layout.basis)


def _among(objective: Objective, entries: Array) -> Objective:
    """With every other entry held at 0."""
    if len(entries) == objective.size:
        return objective
    part, places = objective.restricted(entries, always=True)
    free = part.layout.free.copy()
    free[part.layout.free] = np.isin(places, entries)
    return replace(part, layout=replace(part.layout, free=free))
