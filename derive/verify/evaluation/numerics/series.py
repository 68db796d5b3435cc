"""The sum of a series, from its terms alone. One that is not seen to converge gets no value."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import accumulate, pairwise

from derive.verify.evaluation import effort
from derive.verify.evaluation.arithmetic import Arithmetic, Inconclusive
from derive.verify.evaluation.numerics.landmarks import Function
from derive.verify.evaluation.points import NoValue, Number

HEAD = 24
FEW_TERMS, MOST_TERMS = 400, 20_000
QUIET_RUN, RUN_OF_ZEROS = 12, 200
SCOUTED = [HEAD * 2**power for power in (*range(1, 11), 13, 20, 30)]
SCOUTING_EFFORT = 20_000
PERIODS = (2, 12)  # of signs and coefficients, as in (−1)ᵏ and sin(kπ/3)


def total(term: Function, first: Fraction, numbers: Arithmetic, breaks: Sequence[Number] = ()) -> Number:
    """`breaks` are the indices where the terms peak, or change their formula."""
    context = numbers.context

    def at(step: Number) -> Number:
        return numbers.rounded(term(first + step))

    terms = list(map(at, range(HEAD)))
    sizes = _scouted(at)
    largest = max(map(abs, [*terms, *sizes.values()]))
    # Until this step, what the terms have done says nothing of what they will do.
    unrest = max(
        HEAD,
        *(int(numbers.rounded(numbers.subtract(place, first))) + 2 for place in breaks),
        *(2 * later for earlier, later in pairwise(sizes) if sizes[later] > sizes[earlier]),
        0,
    )
    lasting = max([step for step, size in sizes.items() if size * step > largest * context.eps], default=0)
    if unrest > MOST_TERMS:
        raise Inconclusive("the terms of a series do not fall soon enough to be added up")
    if lasting > max(FEW_TERMS, unrest) and _converges(at, numbers):
        terms += map(at, range(HEAD, unrest))
        for period in PERIODS:
            if (tail := _extrapolated(at, unrest, period, largest, numbers)) is not None:
                return context.fsum(terms) + tail
    quiet = 0
    for step in range(len(terms), MOST_TERMS if max(unrest, lasting) < MOST_TERMS else 0):
        terms.append(at(step))
        largest = max(largest, abs(terms[-1]))
        quiet = quiet + 1 if abs(terms[-1]) * step <= largest * context.eps else 0
        if step >= max(unrest, lasting) and quiet >= (QUIET_RUN if terms[-1] else RUN_OF_ZEROS):
            return context.fsum(terms)
    raise Inconclusive("a series does not converge numerically")


def product(factor: Function, first: Fraction, numbers: Arithmetic, breaks: Sequence[Number] = ()) -> Number:
    def logarithm(place: Number) -> Number:
        if (value := factor(place)) <= 0:
            raise Inconclusive("an infinite product is computed only if its factors are positive")
        return numbers.call("log", value)

    return numbers.call("exp", total(logarithm, first, numbers, breaks))


def _scouted(at: Function) -> dict[int, Number]:
    """The size of the terms far ahead, as far as they can be computed."""
    sizes = {}
    with effort.at_most(SCOUTING_EFFORT), suppress(Inconclusive):
        for step in SCOUTED:
            sizes[step] = max(abs(at(step + shift)) for shift in range(3))
    return sizes


def _converges(at: Function, numbers: Arithmetic) -> bool:
    """Extrapolation also gives a value to a divergent series, so terms must vanish, and blocks faster than 1/k."""
    near, far = 12 * 10**9, 12 * 10**18
    with effort.at_most(SCOUTING_EFFORT), suppress(Inconclusive, NoValue), numbers.finer(40):
        early, late = ([at(step + shift) for shift in range(12)] for step in (near, far))
        vanish = max(map(abs, late)) <= max(map(abs, early)) / 2
        return bool(vanish and abs(sum(late)) * far <= abs(sum(early)) * near / 3)
    return False


def _extrapolated(at: Function, start: int, period: int, scale: Number, numbers: Arithmetic) -> Number | None:
    """Levin's u-transform of the tail, in blocks of one period, if two of its orders agree."""
    tolerance = scale / 10 ** (numbers.digits + 2)
    order, offset = numbers.digits + 12, start // period + 1
    with numbers.finer(int(order * math.log10(6 * (offset / order + 1))) + 10):
        blocks = [
            sum(at(start + block * period + shift) for shift in range(period)) for block in range(order + 1)
        ]
        if not all(blocks):
            return None
        estimates = []
        for last in (order - 3, order):
            weights = [
                (-1) ** place * math.comb(last, place) * (offset + place) ** (last - 2) / block
                for place, block in enumerate(blocks[: last + 1])
            ]
            estimates.append(
                numbers.context.fdot(zip(weights, accumulate(blocks), strict=False)) / sum(weights)
            )
        return estimates[1] if abs(estimates[1] - estimates[0]) <= tolerance else None
