"""Tuning the chains, and running them until their draws can be trusted."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from numeric.bayes.sampling.diagnostics import diagnose, find_fault
from numeric.bayes.sampling.hamiltonian import CHAINS, Chains
from numeric.bayes.sampling.target import Target
from numeric.errors import ConvergenceError
from numeric.support import progress
from numeric.support.arrays import Array

_FEWEST_DRAWS = 2000  # with fewer, R-hat would often fail by chance
_MOST_NUMBERS = 10**8
_PIECE = 250  # draws of each chain that are held in the frame's coordinates too
_PROMISING = 300  # the effective size of draws that are worth keeping
_MOST_STEPS = 250_000  # of each chain, for up to 4,000 draws; in proportion for more
_PATH = 1.85  # a little over a quarter turn, after which a normal law has forgotten where it was
_LONGEST_PATH = 128  # steps
_FINE_STEPS, _FINE_EVERY = 4, 7
_ACCEPTANCE = 0.9
_WINDOWS = (10, 15, 20, 30, 40, 60, 80, 120)  # moves, after each of which the frame is fitted again
_SETTLED = 0.5  # a smaller change of the frame ends the warm-up


class Run(NamedTuple):
    values: Array  # (chains, draws, quantities)
    ess: Array
    r_hat: Array
    divergences: int


def run(target: Target, count: int, seed: int, report: Callable[[Array], Array], names: Sequence[str]) -> Run:
    """At least `count` draws of the quantities that `report` makes of points. `names` are for a message.

    Chains that fail their checks go on for as long again, and keep every other draw. If they fail badly, their draws
    only serve to tune them afresh.
    """
    length, budget = -(-max(count, _FEWEST_DRAWS) // CHAINS), _MOST_STEPS * max(1, count / 4000)
    if count * len(names) > _MOST_NUMBERS:
        raise ValueError(
            f"{count:,} draws are too many: draws times coefficients is limited to {_MOST_NUMBERS:,}"
        )
    pace = _Pace(chains := Chains(target, np.random.default_rng(seed)))
    pace.warm_up()
    values, losses = np.empty((CHAINS, length, len(names))), np.empty((CHAINS, length))
    kept, spacing = 0, 1
    while True:
        before = chains.divergences
        progress.expect(CHAINS * (length - kept), "draws")
        for piece in np.array_split(np.arange(kept, length), -(-(length - kept) // _PIECE)):
            places, losses[:, piece] = pace.draw(len(piece), spacing)
            values[:, piece] = [report(chains.frame.points(each)) for each in places]
        divergences = chains.divergences - before
        ess, r_hat = diagnose([*np.moveaxis(values, -1, 0), losses])
        if not (fault := find_fault(ess, r_hat, divergences, [*names, "the density"])):
            return Run(values, ess[:-1], r_hat[:-1], divergences)
        if divergences:
            pace.longest = pace.step / 2
        else:
            spacing *= 2
        kept = length // 2 if ess.min() > _PROMISING and not divergences else 0
        if kept:
            for each in (*values, *losses):
                each[:kept] = each[1::2]
        else:
            chains.refit(places)
            pace.tune(_WINDOWS[2])
        if pace.spent + (length - kept) * spacing * pace.steps > budget:
            raise ConvergenceError(
                f"the chains would not settle within {budget:,.0f} steps: {fault}. The posterior is far from normal, "
                "or has separate peaks. A narrower Gaussian prior often helps"
            )


class _Pace:
    """The one step size of all the chains."""

    def __init__(self, chains: Chains) -> None:
        self.chains, self.moves, self.spent = chains, 0, 0
        self.wanted = _PATH / 2  # the step that is aimed at; the one that is taken divides the path evenly
        self.longest = _PATH

    @property
    def steps(self) -> int:
        return min(round(_PATH / self.wanted), _LONGEST_PATH)

    @property
    def step(self) -> float:
        return _PATH / self.steps if self.steps < _LONGEST_PATH else self.wanted

    def warm_up(self) -> None:
        for window in _WINDOWS:
            if self.chains.refit(self.tune(window)) < _SETTLED and window > _WINDOWS[0]:
                break
        self.tune(_WINDOWS[0])

    def tune(self, moves: int) -> Array:
        """Returns the places that were visited, without the first quarter."""
        chains, places = self.chains, []
        for move in range(moves):
            self.wanted, before = min(self.wanted, self.longest), chains.divergences
            miss = self._move() - _ACCEPTANCE - (chains.divergences > before)
            self.wanted = min(self.wanted * math.exp(miss * 2 / math.sqrt(1 + move)), self.longest)
            places.append(chains.places.copy())
        return np.stack(places[moves // 4 :], axis=1)

    def draw(self, count: int, spacing: int) -> tuple[Array, Array]:
        """The places and the losses after every so many moves."""
        chains = self.chains
        places, losses = np.empty((CHAINS, count, chains.target.size)), np.empty((CHAINS, count))
        for draw in range(count):
            for _ in range(spacing):
                self._move()
            places[:, draw], losses[:, draw] = chains.places, chains.losses
            progress.advance(CHAINS)
        return places, losses

    def _move(self) -> float:
        """Long steps suit the bulk, but seldom enter or leave a tail. So some paths take short ones all the same."""
        self.moves += 1
        is_fine = self.steps < _FINE_STEPS and not self.moves % _FINE_EVERY
        step, steps = (_PATH / _FINE_STEPS, _FINE_STEPS) if is_fine else (self.step, self.steps)
        self.spent += steps
        return self.chains.move(step, steps)
