"""The lasso path: the coefficients as the l1 penalty relaxes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from numeric.fitting.building import as_fit
from numeric.fitting.dispatch import solve_each, start_of_path
from numeric.inputs.arrays import read_vector
from numeric.objective.penalty import Penalty
from numeric.objective.problem import Problem, pose_classifier
from numeric.results.fit import Fit
from numeric.support import course, progress
from numeric.support.arguments import read_amount
from numeric.support.arrays import Array, Data, Frozen
from numeric.support.display import Grid

_POINTS = 50
_LAST_SHARE = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class LassoPath(Frozen):
    """The first axis of each array runs along `l1s`. With more than two classes, the next is the class."""

    l1s: Array
    intercepts: Array
    coefs: Array
    losses: Array
    l1_max: float  # the least l1 at which every slope is 0
    features: tuple[str, ...]
    classes: Array

    def __repr__(self) -> str:
        return f"<LassoPath: {len(self.l1s)} fits, l1 from {self.l1s[0]:.6g} to {self.l1s[-1]:.6g}>"

    def _repr_html_(self) -> str:
        used = (self.coefs != 0).reshape(len(self.l1s), -1, len(self.features)).any(axis=1)
        changes = np.flatnonzero(np.r_[True, (used[1:] != used[:-1]).any(axis=1)])
        rows = [
            [", ".join(np.compress(used[at], self.features)) or "none", f"{self.l1s[at]:.4g}"]
            for at in changes
        ]
        return Grid(["features in use", "from l1"], rows, "Lasso path").html()


def lasso_path(
    X: Data, y: Data, l1s: Data = None, *, l2: float = 0.0, weights: Data = None, intercept: bool = True
) -> LassoPath:
    """Fit each of `l1s`: by logistic regression for two classes, and by softmax regression for more.

    By default there are 50 values, from the least that keeps every slope at 0 down to a hundredth of it. With
    `l2` this is the elastic net. The columns are used as they are: see `standardize`.
    """
    problem = pose_classifier(X, y, weights, intercept)
    l2, l1_max = read_amount(l2, "l2"), largest_l1(problem)
    values = default_l1s(l1_max) if l1s is None else read_strengths(l1s, "l1s")
    with progress.Task("Lasso path", len(values)):
        fits = dict(fit_each(problem, [Penalty(l2, l1) for l1 in values]))
    ordered = [fits[place] for place in range(len(values))]
    return LassoPath(
        l1s=values,
        intercepts=np.array([fit.intercept for fit in ordered]),
        coefs=np.array([fit.coef for fit in ordered]),
        losses=np.array([fit.loss for fit in ordered]),
        l1_max=l1_max,
        features=problem.features.names,
        classes=np.asarray(problem.classes),
    )


def largest_l1(problem: Problem) -> float:
    objective, null = start_of_path(problem, Penalty(l1=1.0))
    rates = objective.l1_rates
    return course.largest_l1(null.gradient[rates > 0] / rates[rates > 0])


def default_l1s(l1_max: float) -> Array:
    if not l1_max:
        raise ValueError("no column is related to y at all, so every slope is 0 whatever the penalty")
    return np.geomspace(l1_max, l1_max * _LAST_SHARE, _POINTS)


def read_strengths(values: Data, name: str) -> Array:
    strengths = read_vector(values, name)
    if not len(strengths) or strengths.min() < 0:
        raise ValueError(f"{name} must hold at least one value, and no negative ones")
    return strengths


def fit_each(problem: Problem, penalties: Sequence[Penalty]) -> Iterator[tuple[int, Fit]]:
    """Each penalty's place and fit, strongest first, so that each fit starts from the one before."""
    order = sorted(range(len(penalties)), key=lambda place: (-penalties[place].l1, -penalties[place].l2))
    for _, alike in groupby(
        order, key=lambda place: (penalties[place].is_smooth, penalties[place].is_absent)
    ):
        places = list(alike)
        for place, solved in zip(
            places, solve_each(problem, [penalties[each] for each in places]), strict=True
        ):
            progress.advance()
            yield place, as_fit(problem, *solved)
