"""Recognising the rows of a table that only sum up others: totals, subtotals, means and the like.

A label may be a name or a level, such as Total knee, Average or ALL. So the numbers must bear it out: exactly
within the table, and roughly in a last row whose label no other row has.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from numeric.inputs.cells import likeliest_numbers
from numeric.inputs.columns import LONGEST_FOOTER, Column, Table
from numeric.support.arrays import Array

_Statistic = Callable[[Array], Any]
_WORDS: dict[_Statistic, str] = {
    np.sum: r"(?:sub|zwischen|gesamt|teil)?(?:total(?:s|e|i|es)?|totaux|totaal|sums?|somme|summe|suma|soma|ergebnis)"
    r"|résultat|gesamt|insgesamt|итого?|合計|合计|小計|小计|总计|^[σ∑]$|^(?:all|overall|tous|toutes|ensemble|alle|todos)",
    np.mean: r"means?|averages?|avg|moy(?:ennes?)?|mittelwert|durchschnitt|m[eé]dia|promedio",
    np.median: r"m[eé]dian[ae]?|^50%$",
    partial(np.std, ddof=1): r"s\.?d|std?(?:andard)?\.? ?dev(?:iation)?|std|[ée]cart.type",
    np.min: r"min(?:imum)?",
    np.max: r"max(?:imum)?",
    len: r"count|anzahl|effectif|nombre|^n$",
    partial(np.quantile, q=0.25): r"^(?:25%|1st qu\.?)$",
    partial(np.quantile, q=0.75): r"^(?:75%|3rd qu\.?)$",
}
_LABELS = {statistic: re.compile(rf"(?i)(?<!\w)(?:{words})(?!\w)") for statistic, words in _WORDS.items()}
_ANY_LABEL = re.compile(rf"(?i)(?<!\w)(?:{'|'.join(_WORDS.values())})(?!\w)")
_NO_NAME = re.compile(r"All|\(all\)|(?i:grand total|total général|gesamtergebnis|sub-?total|sous-total)")
_HAS_WORDS = re.compile(r"[^0-9.,+\-eE\0]")
_LONGEST_LABEL = 60
_FEWEST_UNLABELLED = 5  # rows that are not 0; among fewer, one may be the sum of the others by chance
_ROUGHLY = 0.35  # standard deviations: a pivot table's margin weighs its rows unequally
_SAMPLE = 50
_MOST_EXAMINED = 40  # rows with one kind of label; the rest are like them


def is_label(cell: str) -> bool:
    return len(cell) <= _LONGEST_LABEL and bool(_ANY_LABEL.search(cell))


def totals(table: Table, numeric: Sequence[Column]) -> dict[int, str | None]:
    """Such rows, each with its label if it has one."""
    found: dict[int, str | None] = {}
    worded = (each for each in table.columns if _HAS_WORDS.search(each.text))
    for column in worded if numeric else ():
        spellings, places = column.distinct()
        if len(rows := np.flatnonzero(np.array(list(map(is_label, spellings)))[places])):
            labels = column.cells()
            is_alone = np.bincount(places)[places] == 1
            found |= {
                row: labels[row] for row in _labelled(_Sums(numeric, rows), labels, rows.tolist(), is_alone)
            }
    if ends := [row for row in (0, len(table.lines) - 1) if row not in found and _stands_out(numeric, row)]:
        sums = _Sums(numeric, list(found))
        found |= {row: None for row in ends if sums.is_sum_of_all(row)}
    return found


def _labelled(sums: _Sums, labels: Sequence[str], rows: list[int], is_alone: Array) -> Iterator[int]:
    last, labelled = len(labels) - 1, set(rows)
    start = last + 1
    while start - 1 in labelled and is_alone[start - 1] and last - start < LONGEST_FOOTER:
        start -= 1
    footer = range(start, last + 1) if start > 1 else range(0)
    if sum(bool(_ANY_LABEL.fullmatch(labels[row].strip(".: "))) for row in footer) > 1:
        yield from footer
    else:
        yield from (
            row for row in footer if _NO_NAME.fullmatch(labels[row]) or sums.is_roughly(row, labels[row])
        )
    kinds = defaultdict(list)
    for row in rows:
        statistic = _statistic(labels[row])
        # Max Weber is no maximum, but A Max is one, after the rows of A.
        if statistic in (np.sum, np.mean) or (row and labels[row - 1] in labels[row] != labels[row - 1]):
            kinds[statistic, None if is_alone[row] else labels[row]].append(row)
    for (statistic, label), own in kinds.items():
        agreeing = [row for row in own[:_MOST_EXAMINED] if sums.agree(row, statistic, labels)]
        is_few = 5 * len(own) <= 2 * len(labels)  # each sums up two rows or more, and one sums them all
        if is_few and 3 * len(agreeing) >= 2 * len(own[:_MOST_EXAMINED]):
            yield from own
        elif label is None:
            yield from agreeing


def _statistic(label: str) -> _Statistic:
    """The last in the table, so that an overall mean is a mean."""
    return next(statistic for statistic, pattern in reversed(_LABELS.items()) if pattern.search(label))


def _stands_out(numeric: Sequence[Column], row: int) -> bool:
    """A quick look at one end, which spares most tables from being read twice."""
    verdicts = []
    for column in numeric:
        own, *others = np.abs(likeliest_numbers(column.last(_SAMPLE)[::-1] if row else column.first(_SAMPLE)))
        if np.isfinite(own):
            verdicts.append(own > max(filter(np.isfinite, others), default=np.inf))
    return _is_majority(verdicts)


def _is_majority(verdicts: Sequence[bool]) -> bool:
    return 2 * sum(verdicts) > len(verdicts)


class _Sums:
    def __init__(self, numeric: Sequence[Column], labelled: Array | list[int]) -> None:
        count = len(numeric[0].lines)
        self._cells: list[dict[int, str]] = []  # of the rows in question
        self._values: list[Array] = []
        for cells in (column.cells() for column in numeric):
            self._cells.append({row: cells[row] for row in (0, *labelled, count - 1)})
            self._values.append(likeliest_numbers(cells))
        self._is_data = np.ones(count, dtype=bool)
        self._is_data[labelled] = False
        self._breaks = np.r_[-1, np.flatnonzero(~self._is_data), len(self._is_data)]
        self._data = [_finite(values[self._is_data]) for values in self._values]
        self._largest = [np.abs(data).max() if len(data) > 2 else np.inf for data in self._data]

    def agree(self, row: int, statistic: _Statistic, labels: Sequence[str]) -> bool:
        """With a stretch of rows. A total that is out of date still dwarfs the data."""
        if statistic is np.sum and self._dwarfs(row, 3):
            return True
        return any(
            self._most(row, partial(self._matches, row, rows, statistic))
            for rows in self._stretches(row, labels, statistic is np.sum)
        )

    def is_roughly(self, row: int, label: str) -> bool:
        """Of all the data. A margin that is called Total may hold any statistic."""

        def is_near(each: _Statistic, at: int) -> bool:
            data, value = self._data[at], self._values[at][row]
            leeway = _ROUGHLY * data.std() * (each in (np.mean, np.median)) if len(data) > 2 else -1
            return leeway >= 0 and bool(abs(value - each(data)) <= leeway)

        statistic = _statistic(label)
        if statistic not in (np.sum, np.mean, np.median) and not _ANY_LABEL.fullmatch(label):
            return False  # such as Max Weber
        choices = (np.mean, np.median, np.max, np.min) if statistic is np.sum else (statistic,)
        is_blank = not any(np.isfinite(values[row]) for values in self._values)
        is_far = statistic is np.sum and self._dwarfs(row, 2)
        return is_blank or is_far or any(self._most(row, partial(is_near, each)) for each in choices)

    def is_sum_of_all(self, row: int) -> bool:
        others = np.flatnonzero(self._is_data & (np.arange(len(self._is_data)) != row))

        def is_sum(at: int) -> bool:
            is_telling = np.count_nonzero(_finite(self._values[at][others])) >= _FEWEST_UNLABELLED
            return bool(is_telling) and self._matches(row, others, np.sum, at)

        return self._most(row, is_sum)

    def _stretches(self, row: int, labels: Sequence[str], is_sum: bool) -> Iterator[Array]:
        """Since the last such row, and its own group; for a sum also up to the next, all above, and all."""
        at = int(np.searchsorted(self._breaks, row))
        start, group = self._breaks[at - 1] + 1, row - 1
        while group > start and labels[group - 1] == labels[row - 1]:
            group -= 1
        ends = [(start, row), (max(group, 0), row)]
        if is_sum:
            ends += [(row + 1, self._breaks[at + 1]), (0, row), (0, len(labels))]
            # Where nothing marks the group's start, any run may be it.
            for values in self._values:
                running = np.cumsum(np.nan_to_num(values[start:row][::-1]))
                lengths = 1 + np.flatnonzero(np.isclose(running, values[row], rtol=1e-9, atol=0))[:1]
                ends += [(row - length, row) for length in lengths if length > 2]
        return (first + np.flatnonzero(self._is_data[first:stop]) for first, stop in ends)

    def _most(self, row: int, holds: Callable[[int], bool]) -> bool:
        """Whether it holds in most of the columns in which the row has a number."""
        return _is_majority([holds(at) for at, values in enumerate(self._values) if np.isfinite(values[row])])

    def _dwarfs(self, row: int, factor: int) -> bool:
        return self._most(row, lambda at: abs(self._values[at][row]) > factor * self._largest[at])

    def _matches(self, row: int, rows: Array, statistic: _Statistic, at: int) -> bool:
        """To its last digit, and only where that would be a coincidence. The terms of a sum may have been rounded."""
        own, value = _finite(self._values[at][rows]), self._values[at][row]
        decimals = re.search(r"[.,]([0-9]*)", self._cells[at][row])
        rounding = 0.5 * 10.0 ** -len(decimals[1] if decimals else "")
        if statistic is np.sum:
            if np.count_nonzero(own) < 2 or (own.min() >= 0 and value <= own.max()):
                return False
            rounding *= np.sqrt(len(own)) * bool(decimals)
        elif len(own) < 3 or len(set(own[:_SAMPLE].tolist())) < 3:
            return False
        leeway = rounding * (statistic is np.sum or rounding < own.std() / 4)
        return bool(np.isclose(statistic(own), value, rtol=1e-9, atol=leeway))


def _finite(values: Array) -> Array:
    return values[np.isfinite(values)]
