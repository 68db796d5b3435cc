"""Why an unpenalised fit has no optimum. This runs only once a solver is in trouble."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from numeric._arrays import Array, Matrix
from numeric._text import listed
from numeric.dependence import relations
from numeric.errors import CollinearityError, SeparationError
from numeric.objective import Objective
from numeric.solvers.newton import balance

_DEPENDENT = 1e-13  # the share of a column's sum of squares that the earlier columns leave unexplained
_TIE = 1e-12
_ROWS_ADDED = 500
_PRIOR = "a prior, such as prior_sd=10 or l2=0.01"


def diagnose(objective: Objective, names: Sequence[str]) -> None:
    """Raise CollinearityError or SeparationError, if either is the cause."""
    rows = _evened(sparse.vstack([sparse.csr_array(rows) for _, rows in objective.design.blocks()], "csr"))
    columns = [*[None] * objective.design.units.intercept, *names]
    _check_independent(rows, columns)
    _check_overlap(objective, rows, columns)


def _evened(rows: Matrix) -> Matrix:
    """Rescaling rows and columns changes neither answer, and keeps outliers from drowning the rest."""
    columns = rows.tocsc()
    columns.eliminate_zeros()
    for column in np.split(columns.data, columns.indptr[1:-1]):
        column /= np.median(np.abs(column)) if len(column) else 1
    rows = columns.tocsr()
    rows.data /= np.repeat(abs(rows).max(axis=1).toarray().ravel(), np.diff(rows.indptr))
    return rows


def _check_independent(rows: Matrix, columns: Sequence[str | None]) -> None:
    named = [
        [
            name
            for place in (*np.flatnonzero(np.abs(multiples) > 1e-6), column)
            if (name := columns[place]) is not None
        ]
        for column, multiples in relations(balance((rows.T @ rows).toarray())[0], _DEPENDENT)
    ]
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
        f"{'; '.join(causes)}. Drop such columns, or add {_PRIOR}",
        tuple(name for name in columns if name is not None and any(name in names for names in named)),
    )


def _check_overlap(objective: Objective, rows: Matrix, columns: Sequence[str | None]) -> None:
    if (found := _margins(objective, rows)) is None:
        return
    margins, is_complete_possible = found
    costs = np.resize([1e-6 if name is None else 1.0 for name in columns], margins.shape[1])
    for is_complete in (True, False) if is_complete_possible else (False,):
        direction = _separating_direction(margins, costs, is_complete)
        if direction is None:
            continue
        used = np.abs(direction).reshape(-1, len(columns)).max(axis=0) > 1e-9 * np.abs(direction).max()
        names = tuple(
            name for name, is_used in zip(columns, used, strict=True) if is_used and name is not None
        )
        if not names:
            raise SeparationError("every outcome is at the same extreme, so the intercept would be infinite")
        subject = (
            f"columns {listed(names)} together predict" if names[1:] else f"column {listed(names)} predicts"
        )
        kind, extent = ("complete", "every outcome") if is_complete else ("quasi-complete", "some outcomes")
        raise SeparationError(
            f"{kind} separation: {subject} {extent} perfectly, so the likelihood keeps rising as the "
            f"coefficients grow, and has no maximum. Add {_PRIOR}",
            names,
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
