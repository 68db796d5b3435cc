"""An equation that follows from another: it holds where the other has been solved."""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy

from derive.proofreading.terms.term import Term, substituted, symbol
from derive.proofreading.worlds import NO_VALUE, Point, Undefined, alike, keys_of

MOST_STEPS = 25
LARGEST_OF_CHANCE = 32  # nodes, of an equation that is solved by moving its probabilities, which is slow


def unknowns(sides: tuple[Term, Term]) -> list[Term]:
    """The letters that an equation might be solved for."""
    free = sides[0].letters | sides[1].letters

    def names(term: Term) -> list[Term]:
        if term.kind == "probability" and sides[0].size + sides[1].size > LARGEST_OF_CHANCE:
            return []
        if term.kind in ("symbol", "index"):
            return [term] * (term.letters <= free and bool(term.name))
        return [
            each
            for part in term.parts[term.kind == "call" : 2 if term.kind == "sum" else None]
            for each in names(part)
        ]

    return list(dict.fromkeys([*names(sides[0]), *names(sides[1])]))


def as_unknowns(sides: tuple[Term, Term], known: frozenset[str]) -> dict[Term, Term]:
    """θ̂, θ* and θ with the subscript ML are the θ of an equation that lacks them."""
    letters = sides[0].letters | sides[1].letters
    plain = {each: re.sub(r"^hat |\^.*|_\w{2,}$", "", each) for each in sorted(letters - known)}
    return {symbol(old): symbol(new) for old, new in plain.items() if new in known and new not in letters}


def renamed(term: Term, names: dict[Term, Term]) -> Term:
    return substituted(term, names) if names else term


def solver(sides: tuple[Term, Term], unknown: Term) -> Callable[[Point], Point]:
    """Newton's method, on the entries of the unknown."""

    def residual(point: Point) -> numpy.ndarray:
        first, second = alike(point.value(sides[0]), point.value(sides[1]))
        return numpy.ravel(first - second)

    def solved(point: Point) -> Point:
        keys = keys_of(point, unknown, unknown)[1]
        gap = residual(point)
        scale = float(numpy.abs(gap).max())
        if not scale > 1e-7:
            raise Undefined  # an identity settles nothing
        for _ in range(MOST_STEPS):
            point.world.budget.spend(20)
            slopes = numpy.array([(residual(point.shifted(key, 1e-6)) - gap) / 1e-6 for key in keys]).T
            steps = -gap / slopes[0] if slopes.size == 1 else numpy.linalg.lstsq(slopes, -gap)[0]
            if not numpy.abs(steps).max() < 1e4:
                raise Undefined
            point, gap = _stepped(point, dict(zip(keys, steps.tolist(), strict=True)), gap, residual)
            if numpy.abs(gap).max() < 1e-10 * scale and numpy.abs(steps).max() < 1e-3:
                return point
        raise Undefined

    return solved


def _stepped(
    point: Point, steps: dict, gap: numpy.ndarray, residual: Callable[[Point], numpy.ndarray]
) -> tuple[Point, numpy.ndarray]:
    for share in (1.0, 0.5, 0.2, 0.05):
        shifts = {key: point.shifts.get(key, 0.0) + share * step for key, step in steps.items()}
        moved = point.world.point({}, shifts, None)
        try:
            if numpy.abs(found := residual(moved)).max() < max(numpy.abs(gap).max(), 1e-11):
                return moved, found
        except NO_VALUE:
            continue
    raise Undefined
