"""The tails and the quantiles of a Beta law, by integrating its derived density.

The terms of its logarithm are as large as the counts and nearly cancel, so they are added in mpmath.
"""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

import numpy as np

from numeric.errors import ConvergenceError
from numeric.support import course

_SPARE_DIGITS = 30
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(14)
_MOST_CHANGE = 6.0  # of the integrand's logarithm across a panel, for which that many nodes give 14 digits
_NEGLIGIBLE = 1e-17
_MOST_STEPS = 300
_FARTHEST = 750  # log-odds; beyond, a float is 0 or 1

Precise = Any


def context_for(*sizes: Fraction | float) -> Any:
    """With enough digits for numbers of these sizes to be added."""
    from derive.kernels.precise import own_context

    return own_context(_SPARE_DIGITS + 2 * max(round(abs(math.log10(each))) for each in sizes if each))


class LowerTail:
    """P(q ≤ x) under Beta(a, b). The upper tail is the lower one of Beta(b, a), at 1 − x."""

    def __init__(self, a: Fraction, b: Fraction) -> None:
        self._exact, self._context = (a, b), context_for(a, b)
        self._a, self._b = map(self._context.convert, (a, b))
        self._kernel, constant = course.beta_log_parts(self._context)
        self._constant = constant(self._a, self._b)

    def log_density(self, value: Precise, rest: Precise) -> Precise:
        """`rest` is 1 less the value. The smaller of the two has the digits."""
        near = (value, self._a, self._b) if value <= rest else (rest, self._b, self._a)
        return self._kernel(*map(self._context.convert, near)) + self._constant

    def at(self, value: float, is_mirrored: bool = False) -> float:
        """At the value, or at 1 less it, which a float may not be able to hold."""
        exact = self._context.convert(value)
        log_odds = self._context.log(exact / (1 - exact))
        return float(self._context.exp(self._logs(-log_odds if is_mirrored else log_odds)[0]))

    def log_odds_at(self, share: float) -> Precise:
        """Of the quantile. The tail's logarithm is concave in the log-odds, so Newton's method cannot fail."""
        from scipy.special import betaincinv

        guess = betaincinv(float(self._a), float(self._b), share)  # usually right, and sometimes far off
        log_odds = self._context.log(guess / (1 - guess) if 0 < guess < 1 else self._a / self._b)
        log_odds, reach = self._context.convert(log_odds), 1.0
        for _ in range(_MOST_STEPS):
            log_tail, log_slope = self._logs(log_odds)
            step = (miss := math.log(share) - log_tail) * self._context.exp(log_tail - log_slope)
            if abs(miss) < 1e-8 or (abs(log_odds) > _FARTHEST and log_odds * miss > 0):
                return log_odds + step
            log_odds, reach = log_odds + max(-reach, min(step, reach)), 2 * reach
        raise ConvergenceError(f"the quantile at {share:g} could not be found")

    def _logs(self, log_odds: Precise) -> tuple[Precise, Precise]:
        """ln of the tail, and ln of its slope in the log-odds. Only the side away from the mean is integrated."""
        context = self._context
        if log_odds > context.log(self._a / self._b):
            other, log_slope = LowerTail(*self._exact[::-1])._outwards(-log_odds)
            if other < -1e-3:  # else this is the small side, as it can be under a parameter near 0
                return context.log(-context.expm1(other)), log_slope
        return self._outwards(log_odds)

    def _outwards(self, log_odds: Precise) -> tuple[Precise, Precise]:
        context = self._context

        def log_height(distance: float) -> Precise:
            odds = context.exp(log_odds - distance)
            value, rest = odds / (1 + odds), 1 / (1 + odds)
            return self.log_density(value, rest) + context.log(value * rest)

        top, total, start, height = log_height(0), 0.0, 0.0, 0.0
        width = min(2.0, float((1 / self._a + 1 / self._b) ** 0.5))
        while math.exp(height) * width > _NEGLIGIBLE * total or not total:
            middle, end = (float(log_height(start + share * width) - top) for share in (0.5, 1))
            # Below, the logarithm bends like an exponential, and a long panel would step over that.
            is_bent = width > 2 and abs(height + end - 2 * middle) > max(1e-3 * (2 / width) ** 4, 1e-13)
            if abs(end - height) > _MOST_CHANGE or is_bent:
                width /= 2
                continue
            places = start + width * (1 + _NODES) / 2
            total += float(
                width / 2 * _WEIGHTS @ np.exp([float(log_height(each) - top) for each in places.tolist()])
            )
            start, height, width = start + width, end, 2 * width
        return top + math.log(total), top
