"""The likelihood-ratio test, and the checks without which it would mean nothing."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from numeric.inputs.coding import INTERCEPT
from numeric.objective.dependence import gram_of
from numeric.objective.penalty import Penalty
from numeric.objective.problem import Problem
from numeric.results.deviance import free_coefficients, require_digits, require_maximum
from numeric.results.state import Record, problem_of, terms_of
from numeric.support import models
from numeric.support.arrays import Array, balance, dense, is_sparse
from numeric.support.display import Grid
from numeric.support.wording import listed

_LEFT_OVER = (
    1e-7  # of an entry, or of a usual one; more than rounding would leave, if other columns explain it
)


@dataclass(frozen=True, repr=False)
class Comparison:
    """From `numeric.compare`. A small `p_value` is evidence against the smaller model."""

    statistic: float  # the fall in the deviance
    df: int  # how many more coefficients the larger model has
    p_value: float

    def __str__(self) -> str:
        return f"χ² = {self.statistic:.6g} on {self.df} degree{'s' * (self.df != 1)} of freedom, p = {self.p_value:.3g}"

    def __repr__(self) -> str:
        return f"<Comparison: {self}>"

    def _repr_html_(self) -> str:
        row = [f"{self.statistic:.6g}", str(self.df), f"{self.p_value:.3g}"]
        return Grid(["χ²", "df", "p"], [row], "Likelihood-ratio test", labels=0).html()


def compare(smaller: Record, larger: Record) -> Comparison:
    """Test a fit against a larger one that includes it. Both are without a penalty, and on the same rows."""
    from scipy.special import chdtrc

    for fit in (smaller, larger):
        if not isinstance(fit, Record):
            raise TypeError(f"compare takes two fits, not a {type(fit).__name__}")
        _require_testable(fit)
    if _model(smaller) != _model(larger):
        raise ValueError(
            "the fits are not nested, since their models differ. On the same rows, compare their aic"
        )
    has_data = smaller.state.problem is not None and larger.state.problem is not None
    rows = (
        _rows(problem_of(each, "compare")) if has_data else digests_of(each)["rows"]
        for each in (smaller, larger)
    )
    if len(set(rows)) > 1:
        counts = [f"{each.state.total_weight:.12g}" for each in (smaller, larger)]
        cause = "their outcomes, weights or order differ"
        cause = cause if len(set(counts)) == 1 else f"they have {' and '.join(counts)} observations"
        raise ValueError(f"the fits are not on the same rows: {cause}")
    lacking = _unexplained if has_data else _unmatched
    df = free_coefficients(larger) - free_coefficients(smaller)
    if df < 0 and not lacking(larger, smaller):
        raise ValueError("the fits are nested the other way round: give the smaller one first")
    if names := lacking(smaller, larger):
        cause = f"the second lacks the first's {listed(names, 5)}"
        raise ValueError(
            f"the fits are not nested: {cause}. Compare their aic instead"
            if has_data
            else f"the fits are not nested, as far as stored fits can show: {cause}. If it has them in another form, "
            "give it those very terms, or compare the fits in Python before they are stored"
        )
    if not df:
        raise ValueError("the fits are of one and the same model, so there is nothing to test")
    statistic = max(2 * (larger.log_likelihood - smaller.log_likelihood), 0.0)
    return Comparison(statistic, df, float(chdtrc(df, statistic)))


def digests_of(fit: Record) -> dict[str, Any]:
    """They tell whether two stored fits had the same outcomes, offsets and columns."""
    if fit.state.digests is None:
        _require_testable(fit)
        if fit.state.problem is None:
            raise ValueError(
                "a fit was stored without the digests by which its rows are known: fit the data again"
            )
        problem = problem_of(fit, "compare")
        X = problem.features.matrix
        X = X.tocsc() if is_sparse(X) else X
        columns = (dense(X[:, place : place + 1]) for place in range(X.shape[1]))
        fit.state.digests = {
            "rows": _rows(problem),
            "offset": _digest(_offsets(problem)),
            "features": list(map(_digest, columns)),
        }
    return fit.state.digests


def _require_testable(fit: Record) -> None:
    require_maximum(fit, "the likelihood-ratio test")
    require_digits(fit, "the likelihood-ratio test")
    if fit.state.class_weights is not None:
        raise ValueError(
            "the likelihood-ratio test is not valid with class weights, which count rows that nobody saw"
        )


def _model(fit: Record) -> tuple[object, ...]:
    """The logistic curve is symmetric, so there it does not matter which class is modelled."""
    likelihood, model = fit.state.likelihood, fit.state.likelihood.model
    is_reversed = likelihood.is_reversed and model is not models.LOGISTIC
    reference = None if model.is_shift_invariant else fit.state.reference
    return model.kernels.loss.expression, dict(likelihood.constants), is_reversed, reference


def _rows(problem: Problem) -> str:
    values = problem.likelihood.class_outcomes
    outcomes = values.sum() - problem.outcomes if problem.likelihood.is_reversed else problem.outcomes
    return _digest(np.r_[outcomes, problem.weights, [] if problem.groups is None else problem.groups.ravel()])


def _offsets(problem: Problem) -> Array:
    """In one form, whichever class is modelled or is the reference."""
    if problem.offsets is None:
        return np.zeros((problem.likelihood.count, len(problem.outcomes)))
    if problem.likelihood.model.is_shift_invariant:
        return problem.offsets - problem.offsets[0]
    return -problem.offsets if problem.likelihood.is_reversed else problem.offsets


def _digest(values: Array) -> str:
    return hashlib.sha256((values.astype("<f8") + 0.0).tobytes()).hexdigest()[:16]


def _unmatched(smaller: Record, larger: Record) -> list[str]:
    """The terms of one stored fit that the other does not have just as they are."""
    own, other = digests_of(smaller), digests_of(larger)
    known = set(other["features"])
    names = [INTERCEPT] * (smaller.state.has_intercept > larger.state.has_intercept)
    names += [
        name for name, digest in zip(smaller.features, own["features"], strict=True) if digest not in known
    ]
    return names + ["offset"] * (own["offset"] != other["offset"])


def _unexplained(smaller: Record, larger: Record) -> list[str]:
    """The terms of one fit that are no linear function of the other's, whatever they are called."""
    first, second = (problem_of(each, "compare") for each in (smaller, larger))
    own, design = (each.objective(Penalty()).design for each in (first, second))
    balanced, scales = balance(gram_of(design, np.arange(design.width)))

    def are_left(targets: Array, sizes: Array) -> Array:
        # A median, so that an outlier does not set it.
        usual = [np.median(each[each > 0]) if each.any() else 0 for each in sizes]
        allowed = _LEFT_OVER * (sizes + np.c_[usual])
        for _ in range(3):  # each round takes away what the rounding of the last has left
            sums = sum(targets[:, place] @ rows for place, rows in design.blocks())
            multiples = np.linalg.solve(balanced, (sums / scales).T).T / scales
            targets -= np.hstack(list(design.scores(multiples)))
        return (np.abs(targets) > allowed).any(axis=1)

    batches = np.split(np.eye(own.width), range(8, own.width, 8))
    columns = (np.hstack(list(own.scores(each))) for each in batches)
    left = np.concatenate([are_left(each, np.abs(each)) for each in columns])
    offsets = _offsets(first), _offsets(second)
    has_own_offset = are_left(np.subtract(*offsets), np.abs(offsets).sum(axis=0)).any()
    names = [name for name, is_left in zip(terms_of(smaller), left, strict=True) if is_left]
    return [*names, "offset"] if has_own_offset else names
