"""Adaptive integrals, and sums over the integers, of a function given by its logarithm."""

from __future__ import annotations

import heapq
import math
from functools import lru_cache
from itertools import pairwise

import numpy as np

from numeric.bayes.landscape import Landscape
from numeric.errors import ConvergenceError
from numeric.support.arrays import EPSILON, Array

# Chebyshev's points, all but touching the ends, so that no jump can hide before a panel's first node.
_NODES = -np.cos(np.linspace(0, np.pi, 13)) * (1 - 1e-9)
SUMMED_IN_FULL = 128
_AIM, _FAIR, _REQUIRED = 1e-11, 1e-8, 1e-6
_USUAL_SPLITS, _MOST_SPLITS = 150, 6000
_MOST_ROUNDS = 12


class Integral:
    """The area under the exponential of a landscape, in panels. A peak that it meets makes it start again."""

    def __init__(self, landscape: Landscape) -> None:
        self._span, self.landscape = landscape.span, landscape
        self._panels: list[tuple[float, float, float]] = []  # start, stop, and area in units of the scale
        self.log_value = self._log_scale = -math.inf
        for _ in range(_MOST_ROUNDS if landscape.log_scale > -math.inf else 0):
            before, self._log_scale = self.log_value, landscape.log_scale
            trouble = self._refine()
            is_same = trouble is None and abs(self.log_value - before) <= _REQUIRED / 10
            if is_same or not landscape.pin_down_peaks():  # rounding errors would give new peaks for ever
                if trouble is None:
                    return
                raise _intractable(trouble)
        if landscape.log_scale > -math.inf:
            raise _intractable(landscape.top)

    def grid(self, count: int) -> list[float]:
        """About so many points, which are closest where the area is, and reach well into the tails."""
        shares = np.sqrt([max(area, 0) for *_, area in self._panels])
        counts = np.round(count * shares / shares.sum()).astype(int)
        parts = (
            np.linspace(start, stop, own + 2)[1:-1]
            for (start, stop, _), own in zip(self._panels, counts, strict=True)
        )
        return np.concatenate(list(parts)).tolist()

    def quantile(self, share: float, from_above: bool = False) -> float:
        """The point that cuts off this share of the area; among integers, the first that reaches it."""
        panels = self._panels[::-1] if from_above else self._panels
        totals = np.cumsum([0, *(area for *_, area in panels)])
        wanted = share * totals[-1] * (1 + (1e-12 if from_above else -1e-12))
        place = min(int(np.searchsorted(totals, wanted)), len(panels)) - 1
        start, stop, _ = panels[place]
        left, right = start, stop
        for _ in range(64):
            middle = self._span.snap((left + right) / 2)
            if middle in (left, right):
                break
            reached = (
                totals[place] + (self._area(middle, stop) if from_above else self._area(start, middle))
                >= wanted
            )
            left, right = (left, middle) if reached != from_above else (middle, right)
        return left

    def _refine(self) -> float | None:
        """Returns the place of the worst panel, if the error is still too large."""
        edges = sorted(self.landscape.edges)
        edges += [edges[-1] + 1] * self._span.integer  # a panel of integers leaves out its stop
        heap = [self._assess(*pair) for pair in pairwise(edges) if self._may_matter(*pair)]
        if not heap:
            return self.landscape.top
        heapq.heapify(heap)
        noise = 8 * EPSILON * abs(self._log_scale)
        for splits in range(_MOST_SPLITS):
            error, total = -sum(each[0] for each in heap), sum(each[3] for each in heap)
            _, start, stop, _ = heap[0]
            if error <= total * max(noise, _AIM if splits < _USUAL_SPLITS else _FAIR):
                break
            if stop - start < 64 * EPSILON * abs(stop):
                break
            middle = self._span.snap((start + stop) / 2)
            heapq.heapreplace(heap, self._assess(start, middle))
            heapq.heappush(heap, self._assess(middle, stop))
        if not (0 < total < math.inf and error <= _REQUIRED * total):
            return heap[0][1]
        self._panels = sorted(each[1:] for each in heap)
        self.log_value = math.log(sum(area for *_, area in self._panels)) + self._log_scale
        return None

    def _may_matter(self, start: float, stop: float) -> bool:
        """Every peak is an edge, so a panel that is low at both ends is low throughout."""
        heights = [self.landscape.height(end) for end in (start, stop) if self._span.holds(end)]
        return max(heights, default=math.inf) + math.log(stop - start or 1) > self._log_scale - 45

    def _assess(self, start: float, stop: float) -> tuple[float, float, float, float]:
        """Minus the error, so that the worst panel is first in a heap; the panel; and its area."""
        middle = self._span.snap((start + stop) / 2)
        area = self._area(start, middle) + self._area(middle, stop)
        return -abs(area - self._area(start, stop)), start, stop, area

    def _area(self, start: float, stop: float) -> float:
        span, width = self._span, stop - start
        if not width:
            return 0.0
        if span.integer:
            offsets, weights = _rule_for_integers(width)
            nodes = start + offsets
        else:
            inside = np.nextafter([span.lower, span.upper], [span.upper, span.lower])
            nodes, weights = np.clip(start + width * (1 + _NODES) / 2, *inside), _WEIGHTS
        heights = np.array([self.landscape.height(node) for node in nodes.tolist()])
        with np.errstate(all="ignore"):
            return float(weights @ np.exp(heights - self._log_scale + math.log(width)))


def _intractable(place: float) -> ConvergenceError:
    return ConvergenceError(
        f"the density cannot be integrated to six digits: near {place:.6g} it is too rough, too narrow for "
        "floating point, or has no finite integral"
    )


def _weights(nodes: Array, count: float) -> Array:
    """Those that give the exact mean of a polynomial over `count` evenly spaced points of [−1, 1].

    Gram's polynomials are orthogonal on those points, so all but the first have mean 0.
    """
    polynomials = [np.ones_like(nodes), nodes]
    for degree in range(1, len(nodes) - 1):
        factor = degree**2 * (1 - (degree / count) ** 2) / (4 * degree**2 - 1)
        polynomials.append(nodes * polynomials[-1] - factor * polynomials[-2])
    return np.linalg.solve(polynomials, np.eye(len(nodes))[0])


_WEIGHTS = _weights(_NODES, math.inf)


@lru_cache(maxsize=1024)
def _rule_for_integers(count: float) -> tuple[Array, Array]:
    """Offsets and weights for the mean over `count` integers. A heavy tail has too many to visit them all."""
    if count <= SUMMED_IN_FULL:
        return np.arange(count), np.full(int(count), 1 / count)
    offsets = np.round((count - 1) * (1 + _NODES) / 2)
    return offsets, _weights((2 * offsets + 1) / count - 1, count)
