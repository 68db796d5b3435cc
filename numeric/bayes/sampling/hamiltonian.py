"""One move of Hamiltonian Monte Carlo, for all the chains at once.

In a frame, the loss is |place|²/2 and a remainder. The first part turns place + i·momentum about 0, which is done
exactly, and only the remainder kicks the momentum (Casas, Sanz-Serna and Shaw, "Split Hamiltonian Monte Carlo
revisited", 2022). So a posterior that is nearly normal takes one or two steps for a draw, at any size.

A path is reversible and keeps volumes whatever the kicks are, if they depend on the place alone. Metropolis' rule, on
the exact loss, then makes the draws exact. So the gradient may be rounded, and a kick may be replaced by a bounce.
"""

from __future__ import annotations

import math

import numpy as np

from numeric.bayes.sampling.target import Target
from numeric.objective.stacks import HEIGHT
from numeric.support import progress
from numeric.support.arrays import Array

CHAINS = HEIGHT
_RUNAWAY = 1000.0  # the energy that the kicks must add for a path to count as divergent
_ROUGH = 0.05  # the error that single precision may leave in a gradient, in a frame


class Chains:
    """They start from the normal approximations at the target's peaks, drawn in until the density is fair."""

    def __init__(self, target: Target, generator: np.random.Generator) -> None:
        self.target, self.frame, self._generator = target, target.laplace, generator
        peaks = [target.peaks[each % len(target.peaks)] for each in range(CHAINS)]
        centres = np.array([each.centre for each in peaks])
        moves = np.array([generator.standard_normal(target.size) @ each.root for each in peaks])
        highest = target.stacks.losses(centres) + target.size + 5
        while (is_far := target.stacks.losses(centres + moves) > highest).any():
            moves[is_far] /= 2
        self.places, self.losses = self.frame.places(centres + moves), target.stacks.losses(centres + moves)
        self.divergences, self._is_convex = 0, target.seems_convex
        # Separated classes put a wall in the posterior. Elsewhere than in a convex loss, a steep place may be the
        # way into a narrow part of it, and must show as a divergence.
        self._wall = max(4.0, math.sqrt(target.size)) if self._is_convex else math.inf
        self._rough = target.stacks.sketched()
        self._choose_precision()

    def refit(self, places: Array) -> float:
        """See `Frame.refitted`."""
        points = self.frame.points(self.places)
        self.frame, change = self.frame.refitted(places)
        self.places = self.frame.places(points)
        self._choose_precision()
        return change

    def move(self, step: float, steps: int) -> float:
        """Each chain's path has a length of its own, at random. Returns the mean chance of acceptance."""
        frame, generator = self.frame, self._generator
        momenta, lengths = (
            generator.standard_normal(self.places.shape),
            generator.uniform(0.6, 1.4, (CHAINS, 1)),
        )
        lengths *= step
        half_turn = np.exp(-0.5j * lengths)
        turn, state = half_turn * half_turn, (self.places + 1j * momenta) * half_turn
        places, velocities = state.real, state.imag
        for left in reversed(range(steps)):
            gradients = self._steering.gradients(frame.points(places)) @ frame.root.T
            kicks = (gradients - places) * lengths
            sizes = np.vecdot(kicks, kicks)
            if (sizes > self._wall).any():  # a mirror keeps the energy, however steep the wall is
                is_wall = (sizes > self._wall) & (np.vecdot(gradients, kicks) > 0)  # and not a long tail
                kicks *= np.where(is_wall, 2 * np.vecdot(kicks, velocities) / sizes, 1)[:, None]
            velocities -= kicks
            state *= turn if left else half_turn
        before, after = np.vecdot(momenta, momenta), np.vecdot(velocities, velocities)
        gains = after + np.vecdot(places, places) - before - np.vecdot(self.places, self.places)
        self.divergences += CHAINS - int(np.count_nonzero(gains < 2 * _RUNAWAY))
        acceptance = self._propose(places, (before - after) / 2)
        if not self._is_convex:
            self._stretch()
        if len(self.target.peaks) > 1:
            self._jump()
        progress.pulse()
        return acceptance

    def _stretch(self) -> None:
        """To a multiple of the coefficients. Where a loss levels out, the same boundary may hold mass far away."""
        logarithms = self._generator.standard_cauchy(CHAINS)
        ends = self.frame.points(self.places) * np.exp(logarithms)[:, None]
        self._propose(self.frame.places(ends), self.target.size * logarithms)

    def _jump(self) -> None:
        """To the like place about another peak, since no path crosses a deep valley."""
        peaks, points = self.target.peaks, self.frame.points(self.places)

        def nearest(points: Array) -> Array:
            return np.argmin([np.linalg.norm(each.places(points), axis=1) for each in peaks], axis=0)

        sources = nearest(points)
        goals = self._generator.integers(len(peaks), size=CHAINS)  # some stay, or twin peaks would alternate
        moves = zip(points, sources, goals, strict=True)
        ends = np.array([peaks[goal].points(peaks[source].places(point)) for point, source, goal in moves])
        volumes = np.array([each.log_volume for each in peaks])
        can_return = nearest(ends) == goals
        self._propose(
            self.frame.places(ends), np.where(can_return, volumes[goals] - volumes[sources], -np.inf)
        )

    def _propose(self, places: Array, log_odds: Array) -> float:
        """Metropolis' rule. `log_odds` is what favours the move, beside the loss."""
        losses = self.target.stacks.losses(self.frame.points(places))
        chances = np.fmax(np.exp(np.minimum(log_odds + self.losses - losses, 0)), 0)
        is_taken = self._generator.random(CHAINS) < chances
        np.copyto(self.places, places, where=is_taken[:, None])
        np.copyto(self.losses, losses, where=is_taken)
        return float(chances.sum()) / CHAINS

    def _choose_precision(self) -> None:
        points, exact = self.frame.points(self.places), self.target.stacks
        errors = (self._rough.gradients(points) - exact.gradients(points)) @ self.frame.root.T
        self._steering = self._rough if np.linalg.norm(errors, axis=1).max() < _ROUGH else exact
