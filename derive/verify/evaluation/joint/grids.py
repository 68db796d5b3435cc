"""Nodes for sums and for double-exponential quadrature, many at once, and the law of a sum by convolution."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from derive.algebra.domains import Domain
from derive.verify.evaluation.arithmetic import Inconclusive

Array = NDArray[Any]
Part = tuple[int, Sequence[tuple[Array, Array]]]  # a count of like terms, and the values and masses of one
LONGEST_TABLE = 30_000
MOST_NODES = 2e7  # in one array


class Piece(NamedTuple):
    start: Array
    end: Array
    centre: Array
    spread: Array


class Nodes(NamedTuple):
    places: Array
    widths: Array
    before_end: Array


def lies_in(values: Array, domain: Domain) -> NDArray[np.bool_]:
    lower, upper = float(domain.lower), float(domain.upper)
    inside = (values > lower if domain.lower_open else values >= lower) & (values <= upper)
    return inside & (values == np.round(values)) if domain.integer else inside


def cuts(first: Array, last: Array, edges: list[Array], peaks: list[Array], is_discrete: bool) -> Array:
    """The ends of the pieces, in order. Of integers, a piece leaves out its start, and an edge is one by itself."""
    if is_discrete:
        below = [np.floor(each + 1e-9) for each in edges]
        first, edges, peaks = first - 1, [*below, *(each - 1 for each in below)], list(map(np.floor, peaks))
    marks = [np.clip(np.where(np.isfinite(each), each, peaks[0]), first, last) for each in (*edges, *peaks)]
    return np.sort(np.stack(np.broadcast_arrays(first, *marks, last)), axis=0)


@dataclass(frozen=True)
class Grid:
    """Each level has more nodes, and reaches farther, so that two levels disagree on what diverges."""

    level: int
    boost: float = 1.0

    @property
    def cells(self) -> int:
        return 2 ** (9 + self.level)

    def denser(self, is_discrete: bool) -> Grid:
        """For the terms of a sum, whose nodes must be about as close as its cells."""
        return replace(self, boost=1.5 if is_discrete else self.cells / 40 / 1.5**self.level)

    def nodes(self, piece: Piece, is_discrete: bool, depth: int) -> Nodes | None:
        start, end = piece[:2]
        if (start >= end).all():
            return None
        steps = self._counts(piece, depth) if is_discrete else self._steps()
        if steps.size * np.broadcast(*piece).size > MOST_NODES:
            raise Inconclusive("there are too many variables to integrate over")
        steps = steps.reshape(-1, *[1] * depth)
        if is_discrete:  # from the end that is nearer to the bulk
            places = np.where(end <= piece.centre, end - steps, start + 1 + steps)
            return Nodes(places, 1.0 * (steps < end - start), end - places)
        step, is_bounded = steps.flat[1] - steps.flat[0], np.isfinite(end - start)
        odds = np.exp(np.pi * np.sinh(steps))
        after, before = (end - start) / (1 + 1 / odds), (end - start) / (1 + odds)
        places = np.where(steps < 0, start + after, end - before)
        widths = np.pi * np.cosh(steps) * step * before / (1 + 1 / odds)
        if not is_bounded.all():
            offset = piece.spread * np.exp(np.sinh(steps + 0.3) + 0.5)
            places = np.where(is_bounded, places, np.where(np.isfinite(start), start + offset, end - offset))
            widths = np.where(is_bounded, widths, offset * np.cosh(steps + 0.3) * step)
        return Nodes(places, widths, before)

    def _steps(self) -> Array:
        density = 5 * 1.5**self.level * self.boost
        # Floats end near 5.5. From there on it alternates, or two levels would cut the same tail and agree.
        reach = min(4.3 + 0.2 * self.level, 5.5 - 0.2 * (self.level % 2))
        return np.arange(-round(reach * density), round((reach - 0.5) * density) + 1) / density

    def _counts(self, piece: Piece, depth: int) -> Array:
        spread = np.median(np.nan_to_num(piece.spread, nan=1, posinf=1)) if depth else piece.spread
        most = min(
            (30 + 30 * spread) * 1.5**self.level * self.boost, 2 ** (18 - 7 * min(depth, 1) + self.level)
        )
        longest = float(np.nanmax(piece.end - piece.start, initial=1))
        return np.arange(min(longest, float(np.nan_to_num(most, nan=1))) // 1)


# Sums of independent terms


@dataclass(frozen=True)
class Table:
    """For each value of the outer variables, a density on a row of evenly spaced places."""

    rows: Array
    step: Array
    extent: tuple[Array, Array, Array, Array]  # its first and last place, its mean and its deviation
    is_discrete: bool

    def at(self, places: Array) -> Array:
        places, numbers = np.broadcast_arrays(
            (places - self.extent[0]) / self.step, np.arange(self.rows.size).reshape(self.rows.shape)
        )
        lengths = np.array([len(row) for row in self.rows.flat])
        padded = np.zeros((self.rows.size, lengths.max() + 4))
        for number, row in enumerate(self.rows.flat):
            padded[number, 1 : len(row) + 1] = row
        inside = (places >= 0) & (places <= lengths[numbers] - 1)
        cell = np.where(inside, places, 0).astype(int)
        near, share = [padded[numbers, cell + shift] for shift in range(4)], places - cell
        cubic = (share - 1) * (share - 2) * ((share + 1) * near[1] / 2 - share * near[0] / 6)
        cubic += share * (share + 1) * ((share - 1) * near[3] / 6 - (share - 2) * near[2] / 2)
        return np.where(
            inside, near[1] if self.is_discrete else cubic, np.where(np.isnan(places), np.nan, 0.0)
        )


def tabulated(parts: Sequence[Part], is_discrete: bool, grid: Grid) -> Table:
    shape = np.broadcast_shapes(*(each.shape[1:] for _, pieces in parts for pair in pieces for each in pair))

    def joined(pieces: Sequence[tuple[Array, Array]], which: int) -> Array:
        return np.concatenate([np.broadcast_to(pair[which], (len(pair[1]), *shape)) for pair in pieces])

    terms = [(count, joined(pieces, 0), joined(pieces, 1)) for count, pieces in parts]
    rows, numbers = np.empty(shape, object), np.full((5, *shape), np.nan)
    for place in np.ndindex(shape):
        rows[place] = np.zeros(1)
        own = [(count, values[:, *place], masses[:, *place]) for count, values, masses in terms]
        if not all(abs(masses.sum() - 1) < 1e-3 for _, _, masses in own):
            continue
        cut = 1e-250 if is_discrete and not shape else 1e-17 / 4**grid.level
        own = [(count, values[masses > cut], masses[masses > cut]) for count, values, masses in own]
        mean = sum(count * (values @ masses) for count, values, masses in own)
        deviation = np.sqrt(
            sum(count * ((values - values @ masses) ** 2 @ masses) for count, values, masses in own)
        )
        found = _on_integers(own) if is_discrete else _on_cells(own, float(mean), float(deviation), grid)
        if found is not None:
            first, step, rows[place] = found
            numbers[:, *place] = step, first, first + step * (len(rows[place]) - 1), mean, deviation
    return Table(rows, numbers[0], tuple(numbers[1:]), is_discrete)


def _on_integers(terms: Sequence[tuple[int, Array, Array]]) -> tuple[float, float, Array] | None:
    if any((values != np.round(values)).any() for _, values, _ in terms):
        raise Inconclusive("a sum of many discrete terms is computed only where they are whole numbers")
    first, factors = 0.0, list[Array]()
    for count, values, masses in terms:
        if np.ptp(values) > LONGEST_TABLE:
            return None
        start, power = values.min(), np.bincount((values - values.min()).astype(int), masses)
        for bit in reversed(f"{count:b}"):
            if len(power) > LONGEST_TABLE:
                return None
            first, factors = (first + start, [*factors, power]) if bit == "1" else (first, factors)
            if count := count // 2:
                kept = np.flatnonzero((squared := np.convolve(power, power)) > 1e-280)
                start, power = 2 * start + kept[0], squared[kept[0] : kept[-1] + 1]
    return first, 1.0, reduce(np.convolve, factors)


def _on_cells(
    terms: Sequence[tuple[int, Array, Array]], mean: float, deviation: float, grid: Grid
) -> tuple[float, float, Array] | None:
    """Each node's mass is shared between two cells, and that blur is undone in the Fourier transform."""
    least, most = (sum(count * pick(values) for count, values, _ in terms) for pick in (np.min, np.max))
    reach = (8 + grid.level / 2) * deviation + max(np.ptp(values) for _, values, _ in terms)
    first, cells = max(least, mean - reach), grid.cells
    step = (min(most, mean + reach) - first) / (cells - 4)
    if not step > abs(mean) * 1e-12:
        return None
    frequencies = np.fft.rfftfreq(cells)
    transform = np.exp(2j * np.pi * frequencies * (first - least) / step)
    for count, values, masses in terms:
        cell, share = np.divmod((values - values.min()) / step, 1)
        cell = cell.astype(int)
        binned = np.bincount(cell % cells, masses * (1 - share), cells) + np.bincount(
            (cell + 1) % cells, masses * share, cells
        )
        transform *= (np.fft.rfft(binned) / np.sinc(frequencies) ** 2) ** count
    return first, step, np.fft.irfft(transform, cells)[: cells - 3] / step
