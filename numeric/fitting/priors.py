"""From the arguments that ask for a prior to a `Penalty`."""

from __future__ import annotations

import math
import numbers

import numpy as np

from numeric.inputs.coding import INTERCEPT, Features
from numeric.objective.penalty import LEAST_DEVIATION, Penalty
from numeric.objective.problem import Problem
from numeric.support.arguments import read_amount, read_flag
from numeric.support.arrays import Array, Data
from numeric.support.wording import shown, suggestion


def read_penalty(
    problem: Problem,
    l2: float,
    l1: float,
    prior_sd: Data = None,
    penalize_intercept: bool = False,
    prior_mean: Data = 0,
    prior: str | None = None,
) -> Penalty:
    l2, l1 = read_amount(l2, "l2"), read_amount(l1, "l1")
    covers = read_flag(penalize_intercept, "penalize_intercept")
    if prior is not None:
        if not (isinstance(prior, str) and prior.casefold() == "jeffreys"):
            raise ValueError(
                f"unknown prior {shown(prior)}: there is 'jeffreys', and prior_sd gives a Gaussian one"
            )
        if l2 or l1 or prior_sd is not None or not _is_zero(prior_mean):
            raise ValueError("Jeffreys' prior goes with no other prior or penalty")
        return Penalty(is_jeffreys=True)
    if prior_sd is None and _is_zero(prior_mean):
        return Penalty(l2, l1, covers)
    if l2 and prior_sd is not None:
        raise ValueError("give l2 or prior_sd, not both: prior_sd=s means l2=1/s**2")
    if _is_named(prior_sd) and INTERCEPT in prior_sd and not l1:
        covers = True
    columns = _Columns(problem.features, problem.intercept, covers)
    if prior_sd is None:
        deviations = Penalty(l2, l1, covers).deviations_of(len(columns.names), problem.intercept)
    else:
        deviations = columns.read(prior_sd, "prior_sd", math.inf)
        for place in np.flatnonzero(~(deviations >= LEAST_DEVIATION))[:1]:
            raise ValueError(
                f"{columns.called('prior_sd', prior_sd, place)} must be above 0, not {deviations[place]:g}"
            )
        if covers and problem.intercept and _is_named(prior_sd) and INTERCEPT not in prior_sd:
            raise ValueError(f"to give the intercept a prior, name it in prior_sd as {INTERCEPT!r}")
    means = _read_means(prior_mean, columns, np.isfinite(deviations))
    covered = deviations[columns.first :]
    if len(covered) and (covered != covered[0]).any():
        return Penalty(0.0, l1, covers, deviations=deviations, means=means)
    return Penalty(l2 or float(1 / covered.min(initial=math.inf)) ** 2, l1, covers, means=means)


def _read_means(prior_mean: Data, columns: _Columns, has_prior: Array) -> Array | None:
    if _is_zero(prior_mean):
        return None
    means = columns.read(prior_mean, "prior_mean", 0.0)
    for place in np.flatnonzero(~np.isfinite(means))[:1]:
        raise ValueError(
            f"{columns.called('prior_mean', prior_mean, place)} must be finite, not {means[place]:g}"
        )
    if _is_named(prior_mean) or not has_prior.any():
        for place in np.flatnonzero((means != 0) & ~has_prior)[:1]:
            raise ValueError(
                f"{shown(columns.names[place])} has a prior_mean but no prior: give it a prior_sd"
            )
    return means if (means := means * has_prior).any() else None


class _Columns:
    """Those of Φ, and the ways of giving a number for each."""

    def __init__(self, features: Features, intercept: bool, covers_intercept: bool) -> None:
        self.features, self.names = features, (INTERCEPT,) * intercept + features.names
        self.intercept, self.first = int(intercept), int(intercept and not covers_intercept)

    def read(self, given: Data, argument: str, default: float) -> Array:
        values = np.full(len(self.names), default)
        if _is_named(given):
            groups = self._groups()
            if unknown := [str(name) for name, _ in given.items() if str(name) not in groups]:
                advice = suggestion(unknown[0], groups)
                raise ValueError(f"{argument} names {shown(unknown[0])}, which is no column: {advice}")
            # A feature's own entry overrules that of its column.
            for name, value in sorted(given.items(), key=lambda item: -len(groups[str(item[0])])):
                values[groups[str(name)]] = _numbers(
                    value, f"{argument}[{shown(name)}]", len(groups[str(name)])
                )
            if self.first and values[0] != default:
                raise ValueError(
                    f"{argument} names the intercept, which has no prior: pass penalize_intercept=True"
                )
        else:
            values[self.first :] = _numbers(given, argument, len(values) - self.first)
        return values

    def called(self, argument: str, given: Data, place: int) -> str:
        return (
            argument if isinstance(given, numbers.Real) else f"the {argument} of {shown(self.names[place])}"
        )

    def _groups(self) -> dict[str, list[int]]:
        """The places that each name stands for: a column's, an interaction's, or a feature's."""
        groups: dict[str, list[int]] = {}
        if coding := self.features.coding:
            for place, factors in enumerate(coding.products, self.intercept):
                names = [coding.variables[at].name for at, _ in factors]
                for term in {":".join(names), ":".join(reversed(names))}:
                    groups.setdefault(term, []).append(place)
        return groups | {name: [place] for place, name in enumerate(self.names)}


def _numbers(given: Data, name: str, count: int) -> Array:
    values = np.asarray(given)
    if values.dtype.kind not in "iuf" and not isinstance(given, numbers.Real):
        raise ValueError(f"{name} must be a number, an array of them or a dict by column, not {shown(given)}")
    if values.shape not in ((), (count,)):
        raise ValueError(
            f"{name} must have {count} numbers, one for each coefficient that it covers, not the shape {values.shape}"
        )
    return values.astype(float)


def _is_named(given: Data) -> bool:
    """A pandas Series is, unless its index only counts."""
    return isinstance(given, dict) or (
        hasattr(given, "items") and any(isinstance(key, str) for key, _ in given.items())
    )


def _is_zero(given: Data) -> bool:
    return given is None or (isinstance(given, numbers.Real) and given == 0)
