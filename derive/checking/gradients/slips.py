"""Naming the slip in a wrong gradient: a simple repair that makes it right at two separate points."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from derive.verdict import Slip

Array = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Evidence:
    """A flat point, the whole gradient there, and the slopes that were measured in some components."""

    point: Array
    claimed: Array
    indices: Indices
    slopes: Array
    tolerances: Array


# The repaired gradient, and how far each entry may be off because the repair was fitted to measurements.
Repair = Callable[[Evidence], tuple[Array, Array | float]]
Candidate = tuple[Slip, str, Repair]


@dataclass(frozen=True)
class Entries:
    """How the entries of a gradient or a Jacobian are laid out and named. One in several parts has no shape."""

    shape: tuple[int, ...]
    count: int
    label: Callable[[int], str]
    noun: str

    def describe(self, wrong: list[int], whole: bool = True) -> str:
        if whole and len(wrong) == self.count:
            return f"the whole {self.noun}"
        more = f" and {len(wrong) - 4} more" if len(wrong) > 4 else ""
        return f"component{'s' if len(wrong) > 1 else ''} {', '.join(map(self.label, wrong[:4]))}{more}"


def name_slip(
    here: Evidence, nearby: Evidence, wrong: list[int], entries: Entries
) -> tuple[Slip | None, str | None]:
    """The slip and a hint, if there is evidence for one. `here` covers every component."""
    if not np.isfinite(here.claimed).all():
        return None, None
    for slip, hint, repair in _candidates(here, nearby, wrong, entries):
        if _mends(repair, here, wrong) and _mends(repair, nearby, wrong):
            return slip, hint
    return None, None


def _mends(repair: Repair, evidence: Evidence, wrong: list[int]) -> bool:
    repaired, leeway = repair(evidence)
    allowed = 2 * (evidence.tolerances + np.broadcast_to(leeway, repaired.shape)[evidence.indices])
    fits = np.abs(repaired[evidence.indices] - evidence.slopes) <= allowed
    # Under a loose tolerance any repair would fit.
    telling = np.abs(evidence.claimed[evidence.indices] - evidence.slopes) > 20 * allowed
    return bool(fits.all() and (telling & np.isin(evidence.indices, wrong)).any())


def _candidates(here: Evidence, nearby: Evidence, wrong: list[int], entries: Entries) -> Iterator[Candidate]:
    where = entries.describe(wrong)
    yield "sign", f"flip the sign of {where}", _adding(lambda each: each.claimed, -2.0, 0.0, wrong)
    yield from _reorderings(wrong, entries)
    if not here.claimed[wrong].any() and not nearby.claimed[wrong].any():
        yield "term", f"a term is missing: the {entries.noun} is zero in {where}", _filling
        return
    amount, repair = _fitted(lambda each: each.claimed, here, wrong)
    factor = 1 + amount
    offset, shifting = _fitted(lambda each: np.ones_like(each.point), here, wrong)
    if _mends(repair, here, wrong) and _mends(repair, nearby, wrong):
        # A gradient that does not vary is as well mended by a term as by a factor, unless that is whole.
        if _mends(shifting, here, wrong) and _mends(shifting, nearby, wrong) and not _is_whole(factor):
            return
        if abs(factor) < 1e-9 and not here.slopes[wrong].any():
            yield "term", f"the loss does not depend on {where}", repair
        yield "factor", _scaling(factor, where), repair
    yield "term", f"{_change(offset)} {where}", shifting
    rate, repair = _fitted(lambda each: each.point, here, wrong)
    yield "term", f"{_change(rate, ' times the parameter')} {where}, as for a quadratic penalty", repair


def _reorderings(wrong: list[int], entries: Entries) -> Iterator[Candidate]:
    shape = entries.shape
    grid = np.arange(entries.count).reshape(shape or -1)
    if len(shape) == 2 and shape[0] == shape[1]:
        yield "index", f"transpose the {entries.noun}", _reordering(grid.T)
    if len(wrong) == 2:
        order = np.arange(grid.size)
        order[wrong] = wrong[::-1]
        yield "swap", f"exchange {entries.describe(wrong, whole=False)}", _reordering(order)
    if len(shape) == 2:
        by_columns = _reordering(grid.reshape(shape[::-1]).T)
        yield "index", "the entries are laid out by columns, not rows", by_columns
        yield "index", "the entries are laid out by rows, not columns", _reordering(grid.T)
    for axis in range(len(shape)):
        along = f" along axis {axis}" if len(shape) > 1 else ""
        yield "index", f"the entries are in reverse order{along}", _reordering(np.flip(grid, axis))
        for shift, word in ((1, "early"), (-1, "late")):
            rolled = _reordering(np.roll(grid, shift, axis))
            yield "index", f"each entry is one place too {word}{along}", rolled


def _reordering(order: Indices) -> Repair:
    return lambda evidence: (evidence.claimed[order.ravel()], 0.0)


def _filling(evidence: Evidence) -> tuple[Array, float]:
    repaired = evidence.claimed.copy()
    repaired[evidence.indices] = evidence.slopes
    return repaired, 0.0


def _adding(term: Callable[[Evidence], Array], amount: float, error: float, wrong: list[int]) -> Repair:
    def repair(evidence: Evidence) -> tuple[Array, Array]:
        basis = np.zeros_like(evidence.claimed)
        basis[wrong] = term(evidence)[wrong]
        return evidence.claimed + amount * basis, error * np.abs(basis)

    return repair


def _fitted(term: Callable[[Evidence], Array], here: Evidence, wrong: list[int]) -> tuple[float, Repair]:
    """The multiple of a term that closes the gap in the component that measures it best."""
    basis = term(here)
    best = wrong[int(np.argmax(np.abs(basis[wrong]) / here.tolerances[wrong]))]
    amount = float((here.slopes[best] - here.claimed[best]) / basis[best])
    return amount, _adding(term, amount, float(here.tolerances[best] / abs(basis[best])), wrong)


def _is_whole(factor: float) -> bool:
    size = max(abs(factor), 1 / abs(factor)) if factor else 0.0
    return 1.5 < size < 1e4 and abs(size - round(size)) < 1e-5 * size


def _scaling(factor: float, where: str) -> str:
    if 0 < abs(factor) < 1:
        return f"divide {where} by {1 / factor:.4g}"
    return f"multiply {where} by {factor:.4g}"


def _change(amount: float, unit: str = "") -> str:
    return f"add {amount:.4g}{unit} to" if amount > 0 else f"subtract {-amount:.4g}{unit} from"
