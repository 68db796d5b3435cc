"""Choosing the strength of a penalty by how well it predicts rows that the fit has not seen."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numeric.fitting.building import fit_problem
from numeric.fitting.paths import default_l1s, fit_each, largest_l1, read_strengths
from numeric.inputs.arrays import check_same_order, read_places
from numeric.inputs.features import read_matching
from numeric.objective.penalty import Penalty
from numeric.objective.problem import Problem, pose_classifier
from numeric.results.fit import Fit
from numeric.results.state import (
    class_losses,
)
from numeric.support import progress
from numeric.support.arguments import read_count, read_flag
from numeric.support.arrays import Array, Data, Frozen, Matrix
from numeric.support.display import Grid
from numeric.support.wording import listed, shown

_L2_RANGE = (10.0, 1e-5, 25)  # times the total weight, for standardised columns
_MOST_STRENGTHS = 100
_WEAKER = np.geomspace(1, 1e-3, 19)


@dataclass(frozen=True, eq=False, repr=False)
class PenaltyChoice(Frozen):
    """The held-out error of each strength, the best strength, and the fit with it on all of X."""

    penalty: str  # "l1" or "l2"
    measure: str  # "error" or "loss"
    values: Array
    errors: Array  # for each value, the mean of the measure over the held-out rows
    std_errors: Array  # of that mean
    best: float
    fit: Fit  # its coefficients are in the units of X, also if the columns were standardised
    _is_standardized: bool

    def __repr__(self) -> str:
        result = f"held-out {self.measure} {self.errors.min():.4g}"
        return f"<PenaltyChoice: {self.penalty} = {self._strength}, {result}>"

    def _repr_html_(self) -> str:
        row = [self.penalty, self._strength, f"{self.errors.min():.4g}"]
        return (
            Grid(["penalty", "chosen value", f"held-out {self.measure}"], [row]).html()
            + self.fit._repr_html_()
        )

    @property
    def _strength(self) -> str:
        return f"{self.best:.6g}{' on standardised columns' if self._is_standardized else ''}"


def choose_penalty(
    X: Data,
    y: Data,
    penalty: str = "l1",
    values: Data = None,
    *,
    folds: int = 5,
    validation: tuple[Any, Any] | None = None,
    measure: str = "error",
    standardize: bool = True,
    weights: Data = None,
    seed: int = 0,
) -> PenaltyChoice:
    """Choose "l1" or "l2" by stratified cross-validation, or on `validation=(X, y)` if that is given.

    The `measure` is "error", the share of rows misclassified, or "loss", their mean −ln P. Ties go to the
    stronger penalty. With `standardize`, the penalty acts on columns scaled by the training part alone.
    """
    for name, word, allowed in (("penalty", penalty, ("l1", "l2")), ("measure", measure, ("error", "loss"))):
        if word not in allowed:
            raise ValueError(f"unknown {name} {shown(word)}: there are {listed(allowed)}")
    problem, standardize = pose_classifier(X, y, weights), read_flag(standardize, "standardize")
    whole = problem.standardized() if standardize else problem
    if values is None:
        values = _default_strengths(whole, penalty)
    values = read_strengths(values, "values")
    penalties = [Penalty(l1=value) if penalty == "l1" else Penalty(l2=value) for value in values]

    folds = read_count(folds, "folds", least=2) if validation is None else 1
    splits = _folds(problem, folds, seed) if validation is None else [_held_out(problem, validation)]
    with progress.Task("Cross-validation", len(values) * folds):
        totals = sum(_measure(split, penalties, measure, standardize) for split in splits)
    weight, first, second = np.asarray(totals)
    errors = first / weight
    std_errors = np.sqrt(np.maximum(second / weight - errors**2, 0) / np.maximum(weight - 1, 1))
    best = int(np.argmax(np.where(errors <= errors.min() * (1 + 1e-12), values, -1)))
    fit = fit_problem(whole, penalties[best])
    return PenaltyChoice(penalty, measure, values, errors, std_errors, float(values[best]), fit, standardize)


def choose_l1_widely(X: Data, y: Data, **settings: Any) -> PenaltyChoice:
    """By the held-out loss. If the weakest penalty wins, as it may on a long table, weaker ones are tried."""
    choice = choose_penalty(X, y, "l1", measure="loss", **settings)
    if choice.best > choice.values.min():
        return choice
    weaker = choose_penalty(X, y, "l1", choice.best * _WEAKER, measure="loss", **settings)
    curve = ("values", "errors", "std_errors")
    return replace(
        weaker, **{name: np.r_[getattr(choice, name)[:-1], getattr(weaker, name)] for name in curve}
    )


def _default_strengths(problem: Problem, penalty: str) -> Array:
    """From one that holds back even the widest column to one that leaves even the narrowest nearly free."""
    scaled = problem.standardized() if problem.spreads is None else problem
    spreads = np.ones(1) if scaled is problem else np.clip(np.asarray(scaled.spreads), 1e-100, 1e100)
    if penalty == "l2":
        usual = problem.weights.sum() * np.geomspace(*_L2_RANGE)
        first, last = usual[0] * spreads.max() ** 2, usual[-1] * spreads.min() ** 2
    else:
        usual = default_l1s(largest_l1(scaled))
        first, last = largest_l1(problem), usual[-1] * spreads.min()
    stretch = (np.log(first) - np.log(last)) / np.log(usual[0] / usual[-1])
    return np.geomspace(first, last, min(round(len(usual) * max(stretch, 1)), _MOST_STRENGTHS))


@dataclass(frozen=True)
class _Split:
    training: Problem
    X: Matrix
    places: Array  # of each held-out row's class
    weights: Array


def _folds(problem: Problem, count: int, seed: int) -> Iterator[_Split]:
    """Each class is shuffled and dealt round the folds, so that they all have about the same mix."""
    generator = np.random.default_rng(read_count(seed, "seed", 0))
    _, places, sizes = np.unique(problem.outcomes, return_inverse=True, return_counts=True)
    if sizes.min() < 2:
        rare = np.asarray(problem.classes)[sizes.argmin()]
        raise ValueError(
            f"the class {shown(rare)} has only one row, so it cannot be both trained on and held out"
        )
    if count > len(places):
        raise ValueError(f"{count} folds are more than the {len(places)} rows")
    fold_of = np.empty_like(places)
    fold_of[np.lexsort((generator.random(len(places)), places))] = np.arange(len(places)) % count
    for fold in range(count):
        held, kept = fold_of == fold, fold_of != fold
        features, outcomes, weights = problem.features, problem.outcomes, problem.weights
        training = replace(
            problem, features=features.take(kept), outcomes=outcomes[kept], weights=weights[kept]
        )
        yield _Split(training, features.matrix[held], places[held], weights[held])


def _held_out(problem: Problem, validation: tuple[Any, Any]) -> _Split:
    if not isinstance(validation, tuple | list) or len(validation) != 2:
        raise ValueError("validation must be a pair (X, y)")
    check_same_order(validation[0], y=validation[1])
    features = problem.features
    X = read_matching(validation[0], features.names, features.given_names is not None, features.coding)
    places = read_places(validation[1], X.shape[0], np.asarray(problem.classes), "the validation set")
    if not len(places):
        raise ValueError("the validation set has no rows")
    return _Split(problem, X, places, np.ones(len(places)))


def _measure(split: _Split, penalties: list[Penalty], measure: str, standardize: bool) -> Array:
    """For each penalty, the weighted sums of 1, of each held-out row's measure, and of its square."""
    training = split.training.standardized() if standardize else split.training
    totals = np.empty((3, len(penalties)))
    for place, fit in fit_each(training, penalties):
        losses = class_losses(fit, split.X)
        own = losses[np.arange(len(losses)), split.places]
        each = own if measure == "loss" else (losses.argmin(axis=1) != split.places).astype(float)
        totals[:, place] = [split.weights @ each**power for power in range(3)]
    return totals
