"""Bayes' rule for events. Given fractions and whole numbers, the answers are exact fractions."""

from __future__ import annotations

import math
import numbers
from collections.abc import Hashable, Iterable, Mapping
from fractions import Fraction

from numeric.errors import ImpossibleEvidenceError
from numeric.support import course
from numeric.support.arguments import read_amount
from numeric.support.display import Grid
from numeric.support.wording import listed, shown

Probability = Fraction | float
_ROUNDING = 1e-9


def bayes_rule(prior: Probability, likelihood: Probability, evidence: Probability) -> Probability:
    """P(H | E), from P(H), P(E | H) and P(E)."""
    prior, likelihood = read_probability(prior, "prior"), read_probability(likelihood, "likelihood")
    if not (evidence := read_probability(evidence, "evidence")):
        raise ImpossibleEvidenceError("the evidence has probability 0, so nothing can be conditioned on it")
    least, most = (course.total_probability([prior, 1 - prior], [likelihood, other]) for other in (0, 1))
    if not least * (1 - _ROUNDING) <= evidence <= most * (1 + _ROUNDING):
        raise ValueError(
            f"these probabilities contradict each other: with this prior and likelihood, the evidence lies "
            f"between {least} and {most}, so it cannot be {evidence}"
        )
    return min(course.bayes_rule(prior, likelihood, evidence), 1.0)


def total_probability(priors: Iterable[Probability], likelihoods: Iterable[Probability]) -> Probability:
    """P(E), from P(M) and P(E | M) for each of some models, of which exactly one is true."""
    priors = read_distribution(priors, "the priors")
    likelihoods = [read_probability(each, "a likelihood") for each in likelihoods]
    if len(priors) != len(likelihoods):
        raise ValueError(f"there are {len(priors)} priors but {len(likelihoods)} likelihoods")
    return course.total_probability(priors, likelihoods)


def screening(
    prevalence: Probability, sensitivity: Probability, false_positive_rate: Probability
) -> Probability:
    """The probability of the illness after a positive test."""
    prevalence = read_probability(prevalence, "prevalence")
    rates = (
        read_probability(sensitivity, "sensitivity"),
        read_probability(false_positive_rate, "false_positive_rate"),
    )
    if not course.total_probability([prevalence, 1 - prevalence], rates):
        raise ImpossibleEvidenceError("with these rates the test is never positive")
    return course.screening(prevalence, *rates)


class ContingencyTable:
    """Counts, or joint probabilities, as {row: {column: count}}. An event is a row's or a column's name."""

    def __init__(self, counts: Mapping[Hashable, Mapping[Hashable, Probability]]) -> None:
        if not isinstance(counts, Mapping) or not all(isinstance(row, Mapping) for row in counts.values()):
            raise TypeError("counts must be a dict of dicts: {row: {column: count}}")
        self._counts = {
            (row, column): _exact(count, f"the count of {shown(row)} and {shown(column)}")
            for row, cells in counts.items()
            for column, count in cells.items()
        }
        self.rows = tuple(counts)
        self.columns = tuple(dict.fromkeys(column for _, column in self._counts))
        if shared := [row for row in self.rows if row in self.columns]:
            raise ValueError(f"{shown(shared[0])} names both a row and a column: give them different names")
        if gaps := [
            (row, each) for row in self.rows for each in self.columns if (row, each) not in self._counts
        ]:
            raise ValueError(f"the count of {listed(gaps[0])} is missing: write 0 if there are none")
        if not self._count():
            raise ValueError("the table is empty")

    def probability(self, *events: Hashable, given: Hashable = None) -> Probability:
        """The probability that all these events happen, given another if there is one."""
        conditions = () if given is None else (given,)
        if not (evidence := self._count(*conditions)):
            raise ImpossibleEvidenceError(
                f"{shown(given)} never happens, so nothing can be conditioned on it"
            )
        return course.conditional(self._count(*events, *conditions), evidence)

    def are_independent(self, first: Hashable, second: Hashable) -> bool:
        """Whether the two are independent in this very table. It is not a statistical test."""
        both, product = self.probability(first, second), self.probability(first) * self.probability(second)
        return (
            both == product if isinstance(product, Fraction) else math.isclose(both, product, rel_tol=1e-12)
        )

    def __repr__(self) -> str:
        return self._grid().text()

    def _repr_html_(self) -> str:
        return self._grid().html()

    def _count(self, *events: Hashable) -> Probability:
        for event in events:
            if event not in (known := self.rows + self.columns):
                raise ValueError(f"there is no event {shown(event)}: there are {listed(known)}")
        return sum((count for cell, count in self._counts.items() if set(events) <= set(cell)), Fraction(0))

    def _grid(self, total: str = "total") -> Grid:
        rows, columns = ([*((each,) for each in names), ()] for names in (self.rows, self.columns))
        cells = [
            [str(row[0]) if row else total, *(str(self._count(*row, *each)) for each in columns)]
            for row in rows
        ]
        return Grid(["", *map(str, self.columns), total], cells)


def read_probability(value: Probability, name: str) -> Probability:
    if not isinstance(value, numbers.Real) or not 0 <= value <= 1:
        raise ValueError(f"{name} must be a probability, from 0 to 1, not {shown(value)}")
    return _exact(value, name)


def read_distribution(values: Iterable[Probability], name: str) -> list[Probability]:
    probabilities = [read_probability(each, f"each of {name}") for each in values]
    if abs(math.fsum(probabilities) - 1) > _ROUNDING:
        raise ValueError(f"{name} must add up to 1, not to {sum(probabilities)}")
    return probabilities


def _exact(value: object, name: str) -> Probability:
    amount = read_amount(value, name)
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    return amount
