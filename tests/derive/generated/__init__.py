"""Seeded exercises, each a true claim and a plausible false one. Their truth never comes from `derive`."""

from contextlib import suppress
from itertools import cycle, islice
from random import Random

from tests.derive.generated import inequalities, integrals, limits, matrices, probability, series
from tests.derive.generated.exercise import Claim, Redraw

SUBJECTS = {
    "probability": probability.KINDS,
    "matrices": matrices.KINDS,
    "inequalities": inequalities.KINDS,
    "limits": limits.KINDS,
    "series": series.KINDS,
    "integrals": integrals.KINDS,
}
_TURNS = [each for other in list(SUBJECTS)[1:] for each in ("probability", other)]  # half are probability


def claims(number, seed, subject=None):
    """So many claims, true and false in turn. A longer run starts with the claims of a shorter one."""
    turns = cycle([subject] if subject else _TURNS)
    streams = {name: _stream(name, Random(f"{name} {seed}")) for name in SUBJECTS}
    return islice((claim for name in turns for claim in next(streams[name])), number)


def _stream(subject, random):
    """Every kind of the subject comes once before any comes again."""
    while True:
        for kind in random.sample(SUBJECTS[subject], len(SUBJECTS[subject])):
            exercise = drawn(kind, random)
            yield [
                Claim(subject, text, tuple(exercise.given), truth)
                for text, truth in ((exercise.true, True), (exercise.false, False))
            ]


def drawn(kind, random):
    for _ in range(100):
        with suppress(Redraw):
            return kind(random)
    return kind(random)
