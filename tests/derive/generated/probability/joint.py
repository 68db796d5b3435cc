"""Answers from the definition: a table of weighted outcomes, in fractions if they are few and else from scipy.stats.

A continuous variable is integrated over its quantiles by the tanh-sinh rule, in pieces that end at each threshold.
"""

import re
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise

import numpy as np

from tests.derive.generated.exercise import require
from tests.derive.generated.formulas import in_each_row, letters
from tests.derive.generated.probability.families import FAMILIES
from tests.derive.generated.probability.notation import LAW

_SIGN = re.compile(r" (?:<|>|=|\\le|\\ge|\\neq) ")


class Joint:
    """`lines` are laws and definitions, each after those that it uses. `point` gives the parameters."""

    def __init__(self, lines, point=(), nodes=60):
        self.steps = np.linspace(-3.75, 3.75, 2 * nodes + 1)
        self.lines = {line.split()[0]: line for line in lines}
        self.is_exact = all(FAMILIES[found[1]].masses for line in lines if (found := LAW.search(line)))
        self.number = Fraction if self.is_exact else float
        self.point = {name: self.number(each) for name, each in dict(point).items() if name not in self.lines}

    def answer(self, question):
        conditions = [each.replace(" at ", " = ") for each in question.conditions]
        if question.kind in ("P", "f"):
            both = self._outcomes([], [*question.terms, *conditions])[1].sum()
            return self.number(both) / self._evidence(self._outcomes([], conditions)[1])
        columns, weights = self._outcomes(question.terms, conditions)
        weights = weights / self._evidence(weights)
        values = [in_each_row(term, columns, self.number) for term in question.terms]
        means = [(weights * each).sum() for each in values]
        if question.kind == "E":
            return means[0]
        return (weights * (values[0] - means[0]) * (values[-1] - means[-1])).sum()

    def quantile(self, name, share):
        columns, weights = self._outcomes([name], [])
        order = np.argsort(columns[name])
        return columns[name][order][np.argmax(np.cumsum(weights[order]) >= share)]

    @staticmethod
    def _evidence(weights):
        require(weights.sum() > 1e-9, "the condition is all but impossible")
        return weights.sum()

    def _outcomes(self, terms, events):
        """The columns of the outcomes in all the events, and their weights. An observed value weighs its density."""
        needed = letters(" ".join([*terms, *events]))
        for name, line in reversed(self.lines.items()):
            needed |= letters(line) if name in needed else set()
        columns, weights = {}, np.array([self.number(1)])
        for name, line in self.lines.items():
            if name in needed:
                values, masses = self._branches(name, line, self.point | columns, terms, events)
                weights, values = np.broadcast_arrays(masses * weights, values)
                kept = weights > 0
                columns = {other: np.broadcast_to(each, kept.shape)[kept] for other, each in columns.items()}
                columns[name], weights = values[kept], weights[kept]
        kept = np.ones(len(weights), bool)
        for event in events:
            kept &= in_each_row(event, self.point | columns, self.number)
        return self.point | {name: each[kept] for name, each in columns.items()}, weights[kept]

    def _branches(self, name, line, known, terms, events):
        """A variable's values and their weights: a row for each value, and a column for each outcome so far."""
        if " := " in line:
            return np.atleast_2d(in_each_row(line.split(" := ")[1], known, self.number)), 1
        family, arguments = LAW.search(line).groups()
        family = FAMILIES[family]
        parameters = [in_each_row(each, known, self.number) for each in arguments.split(", ")]
        if self.is_exact or not family.law:
            each_outcome = zip(*np.broadcast_arrays(*map(np.atleast_1d, parameters)), strict=True)
            tables = [family.masses(*each) for each in each_outcome]
            values = sorted(set().union(*tables))
            masses = [[table.get(value, 0) for table in tables] for value in values]
            return np.array([[self.number(value)] for value in values]), np.array(masses)
        law = family.law(*parameters)
        is_discrete = hasattr(law, "pmf")
        if seen := self._thresholds(name, [each for each in events if " = " in each], known):
            return np.atleast_2d(seen[0]), np.atleast_2d((law.pmf if is_discrete else law.pdf)(seen[0]))
        if is_discrete:
            first, last = law.support()
            last = law.isf(1e-15) + 40 if np.isinf(last).any() else last
            values = np.arange(np.min(first), np.max(last) + 1.0)[:, None]
            return values, law.pmf(values)
        return _pieces(
            law, self.steps, [*self._thresholds(name, events, known), *self._kinks(name, terms, known)]
        )

    def _thresholds(self, name, events, known):
        """What the variable is compared with, as far as that is known already."""
        found = []
        for sides in map(_SIGN.split, events):
            for side in sides if name in sides else []:
                with suppress(KeyError):
                    found.append(in_each_row(side, known, float))
        return found

    def _kinks(self, name, terms, known):
        text = " ".join(terms)
        rivals = [each for each in known if each in self.lines and re.search(r"\\m(in|ax)", text)]
        return [*[0.0] * (f"|{name}|" in text), *(known[each] for each in rivals)]


def _pieces(law, steps, cuts):
    shares = 1 / (1 + np.exp(-np.pi * np.sinh(steps[:, None])))
    rule = np.pi * np.cosh(steps[:, None]) * shares * shares[::-1] * (steps[1] - steps[0])
    least = 1e-15 if law.dist.name == "beta" else 1e-30  # scipy finds no quantile of a Beta law further out
    # The median is the kink of a Laplace law, and lets each half be reached from its own tail.
    ends = np.sort(np.broadcast_arrays(*map(np.atleast_1d, [-np.inf, law.median(), *cuts, np.inf])), axis=0)
    values, weights = [], []
    for start, end in pairwise(ends):
        is_low = end <= law.median()
        outer = np.where(is_low, law.cdf(start), law.sf(end))
        width = np.where(is_low, law.cdf(end), law.sf(start)) - outer
        tails = np.maximum(outer + width * shares, least)
        values.append(
            np.where(is_low, law.ppf(tails) if is_low.any() else 0, 0 if is_low.all() else law.isf(tails))
        )
        weights.append(width * rule)
    return np.concatenate(values), np.concatenate(weights)
