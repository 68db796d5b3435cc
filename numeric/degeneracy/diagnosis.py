"""Why a fit has no optimum in its unpenalised columns. This runs only once a solver is in trouble."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from numeric.errors import CollinearityError, Remedy, SeparationError
from numeric.objective.dependence import relations
from numeric.objective.design import Design
from numeric.objective.objective import Objective
from numeric.objective.penalty import Penalty
from numeric.objective.units import some_rows
from numeric.support import models
from numeric.support.arrays import SINGULAR, Array, Matrix, balance, dense
from numeric.support.wording import listed

_DEPENDENT = 1e-13  # the share of a column's sum of squares that the earlier columns leave unexplained
_TIE = 1e-12
_SMALL_PROGRAMME = 100_000  # entries
_SUSPECTS = (1, 3, 12)
_ROWS_ADDED = 500


def diagnose(objective: Objective, names: Sequence[str], point: Array, thoroughly: bool = True) -> None:
    """Raise CollinearityError or SeparationError, if either is the cause. A solver has stopped at `point`.

    Only the columns that have no prior can be to blame, and there must be some.
    """
    penalty = objective.penalty
    if penalty.is_by_coefficient:
        objective, names, point = _unpenalised(objective, names, point)
        thoroughly = True
    design = objective.design
    typical = _typical_sizes(design.units.rows(some_rows(design.X)))
    gram = sum(dense((even := _evened(rows, typical)).T @ even) for _, rows in design.blocks(tall=True))
    columns = [*[None] * design.units.intercept, *names]
    _check_independent(np.asarray(gram), columns, _DEPENDENT if thoroughly else SINGULAR)
    if penalty.is_jeffreys:
        return
    try:
        _check_separation(objective, names, point, thoroughly)
    except SeparationError as error:
        if penalty.is_absent and objective.likelihood.model is models.LOGISTIC:
            raise SeparationError(error.cause, error.columns, Remedy.WEAK_PRIOR_OR_FIRTH) from None
        raise


def _unpenalised(
    objective: Objective, names: Sequence[str], point: Array
) -> tuple[Objective, list[str], Array]:
    """The same three, with only the columns that have no prior."""
    design, layout, slopes = objective.design, objective.layout, objective.prior.unpenalised_slopes
    free = objective.penalty.unpenalised(design.width, design.units.intercept)
    intercept = len(free) > len(slopes)
    part = replace(
        objective,
        design=Design.conditioned(design.X[:, slopes], intercept, intercept, row_cost=design.row_cost),
        layout=replace(layout, free=layout.free[:, free]),
        penalty=Penalty(),
    )
    return part, [names[each] for each in slopes], part.point_of(objective.coefficients(point)[:, free])


def _check_separation(objective: Objective, names: Sequence[str], point: Array, thoroughly: bool) -> None:
    """A linear programme in all the columns of a large table is slow, so the point first suggests a few."""
    design = objective.design
    if design.entries * objective.likelihood.count > _SMALL_PROGRAMME:
        is_complete = _predicts_all(objective, point)
        sizes = np.ptp(np.vstack([objective.layout.expand(point), np.zeros(design.width)]), axis=0)
        suspects = np.argsort(-sizes[int(design.units.intercept) :], kind="stable")
        for count in _SUSPECTS:
            chosen = np.sort(suspects[:count])
            kept = [*[None] * design.units.intercept, *(names[each] for each in chosen)]
            _check_overlap(objective, design.among(chosen), kept, only_complete=is_complete)
        if is_complete:
            raise _separation(tuple(names[each] for each in suspects), is_complete)
        if not thoroughly:
            return
    _check_overlap(objective, design, [*[None] * design.units.intercept, *names])


def _typical_sizes(rows: Matrix) -> Array:
    """The median size of each column's entries that are not 0."""
    columns = sparse.csc_array(rows, dtype=float)
    columns.eliminate_zeros()
    entries = np.split(columns.data, columns.indptr[1:-1])
    return np.array([np.median(np.abs(each)) if len(each) else 1.0 for each in entries])


def _evened(rows: Matrix, typical: Array) -> Matrix:
    """Rescaling rows and columns changes neither answer, and keeps outliers from drowning the rest."""
    rows = rows * (1 / typical)
    largest = dense(abs(rows).max(axis=1)).reshape(-1, 1)
    return rows * (1 / np.where(largest > 0, largest, 1))


def _predicts_all(objective: Objective, point: Array) -> bool:
    """Whether every row's own class is likelier than not, and certain at a multiple of these coefficients."""
    if not objective.is_like_logistic:
        return False
    scores = np.hstack(list(objective.design.scores(objective.layout.expand(point))))
    here, far = (
        np.abs(objective.likelihood.loss(times * scores, objective.outcomes)).max() for times in (1, 1e3)
    )
    return bool(here < 0.5 and far < 1e-100)


def _check_independent(gram: Array, columns: Sequence[str | None], tolerance: float) -> None:
    found = relations(balance(gram)[0], tolerance)
    places = ((*np.flatnonzero(np.abs(multiples) > 1e-6), column) for column, multiples in found)
    named = [[name for place in each if (name := columns[place]) is not None] for each in places]
    if not named:
        return
    alone = "is constant, like the intercept" if columns[0] is None else "is always 0"
    causes = [
        f"{listed(names[-1:])} " + (f"is a linear function of {listed(names[:-1])}" if names[1:] else alone)
        for names in named[:5]
    ]
    causes += [f"and {len(named) - 5} more"] * (len(named) > 5)
    raise CollinearityError(
        f"the columns are collinear, exactly or too nearly to tell their coefficients apart: "
        f"{'; '.join(causes)}. Drop such columns, or add ",
        tuple(name for name in columns if name is not None and any(name in names for names in named)),
        Remedy.WEAK_PRIOR,
    )


def _check_overlap(
    objective: Objective, design: Design, columns: Sequence[str | None], only_complete: bool = False
) -> None:
    rows = sparse.vstack([sparse.csr_array(rows) for _, rows in design.blocks()], "csr")
    rows = sparse.csr_array(_evened(rows, _typical_sizes(rows)))
    if (found := _margins(objective, rows)) is None:
        return
    margins, is_complete_possible = found
    costs = np.resize([1e-6 if name is None else 1.0 for name in columns], margins.shape[1])
    for is_complete in [True] * is_complete_possible + [False] * (not only_complete):
        direction = _separating_direction(margins, costs, is_complete)
        if direction is None:
            continue
        sizes = np.abs(direction).reshape(-1, len(columns)).max(axis=0)
        first = int(design.units.intercept)
        used = [each for each in np.argsort(-sizes) if each >= first and sizes[each] > 1e-9 * sizes.max()]
        # The widest margin may lean on other columns, where one that leaks the outcome would do alone.
        for count in range(1, min(len(used), _SUSPECTS[-1]) if is_complete else 0):
            kept = np.resize(np.isin(range(len(columns)), [*range(first), *used[:count]]), len(costs))
            if _separating_direction(margins[:, kept], costs[kept], is_complete) is not None:
                del used[count:]
                break
        raise _separation(tuple(str(columns[each]) for each in sorted(used)), is_complete)


def _separation(names: tuple[str, ...], is_complete: bool) -> SeparationError:
    if not names:
        return SeparationError("every outcome is at the same extreme, so the intercept would be infinite")
    subject = f"columns {listed(names)} together predict" if names[1:] else f"column {listed(names)} predicts"
    kind, extent = ("complete", "every outcome") if is_complete else ("quasi-complete", "some outcomes")
    effect = "so the likelihood keeps rising as the coefficients grow, and has no maximum"
    return SeparationError(
        f"{kind} separation: {subject} {extent} perfectly, {effect}. Add ", names, Remedy.WEAK_PRIOR
    )


def _margins(objective: Objective, rows: Matrix) -> tuple[Matrix, bool] | None:
    """M such that no row's loss ever rises along a direction v with Mv ≥ 0; and whether Mv > 0 can be."""
    likelihood, outcomes = objective.likelihood, objective.outcomes
    if likelihood.model.scores is None:
        # A row pulls its score towards an infinity if its loss falls that way everywhere.
        reach = np.geomspace(1e-2, 1e12, 29)
        distinct, places = np.unique(outcomes, return_inverse=True)
        scores = (np.full((1, len(distinct)), score) for score in np.r_[-reach, reach])
        slopes = np.vstack([likelihood.slope(each, distinct) for each in scores])
        rises, falls = (slopes.max(axis=0) <= 0)[places], (slopes.min(axis=0) >= 0)[places]
        if not (rises | falls).any():
            return None
        return sparse.vstack([rows[~falls], -rows[~rises]], "csr"), bool((rises | falls).all())
    if likelihood.model.scores == "classes" and likelihood.model.is_shift_invariant:
        # Each row's own class must not lose ground to any other.
        own, classes = outcomes - 1, range(likelihood.count)
        blocks = [
            [rows[rivals] * ((own[rivals] == each) - float(each == other))[:, None] for each in classes]
            for other in classes
            for rivals in [own != other]
        ]
        margins = sparse.block_array(blocks, format="csr")
        margins.eliminate_zeros()
        return margins, True
    return None


def _separating_direction(margins: Matrix, costs: Array, is_complete: bool) -> Array | None:
    """The v of least l1 norm, which uses few columns, with Mv ≥ 1; or with Mv ≥ 0 and summing to 1.

    Few rows bind, so the linear programme starts with some and takes in those that its answer violates.
    """
    count, least = margins.shape[0], float(is_complete)
    total = sparse.csr_array(margins.sum(axis=0)[None, :])
    chosen = np.arange(0, count, 1 + count // _ROWS_ADDED)
    while True:
        constraints = sparse.vstack([margins[chosen], total])
        answer = linprog(
            np.r_[costs, costs],
            A_ub=sparse.hstack([-constraints, constraints]),
            b_ub=-np.r_[np.full(len(chosen), least), 1 if is_complete else count],
        )
        if not answer.success:
            return None
        direction = np.subtract(*np.split(answer.x, 2))
        achieved = margins @ direction
        # The programme's tolerance would pass a slight overlap, so its answer is checked to rounding.
        rounding = _TIE * (abs(margins) @ np.abs(direction) + 1e-2 * np.abs(direction).max())
        violated = np.flatnonzero(achieved <= rounding if is_complete else achieved < -rounding)
        if not len(violated):
            return direction if (achieved > 1e3 * rounding).any() else None
        fresh = np.setdiff1d(violated, chosen)
        if not len(fresh):
            return None
        chosen = np.r_[chosen, fresh[np.argsort(achieved[fresh])[:_ROWS_ADDED]]]
