"""Recognising the rows of a table that only sum up others: totals, subtotals, means and the like."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from numeric._arrays import Array
from numeric.cells import likeliest_numbers
from numeric.tables import Column, Table

_SUM = (
    r"(?:grand |sub-?|sous-|zwischen|gesamt|teil)?"
    r"(?:total(?:s|e|i|es)?|totaux|totaal|sums?|somme|summe|suma|soma|ergebnis|gesamt|insgesamt|итого|合計|合计|小計|小计|总计)"
)
_MEAN = r"means?|averages?|avg|moyennes?|mittelwert|durchschnitt|media|média|promedio"
_WHOLE = r"\(?all\)?|overall|tous|toutes|ensemble|alle|todos|σ|∑"
_Statistic = Callable[[Array], Any]
_KINDS: dict[re.Pattern[str], tuple[_Statistic, ...]] = {
    re.compile(rf"(?i)(?:{_SUM})\b.*|.*\b(?:{_SUM})\W*|(?:{_WHOLE})(?: \w+)?\W*"): (np.sum, np.mean),
    re.compile(rf"(?i)(?:{_MEAN})\b.*|.*\b(?:{_MEAN})\W*"): (np.mean,),
    re.compile(r"(?i)m[eé]diane?\W*"): (np.median,),
    re.compile(r"(?i)(?:s\.?d|st(?:d|andard)?\.? ?(?:dev(?:iation)?)?|[ée]cart.type)\W*"): (
        partial(np.std, ddof=1),
    ),
}
_HAS_WORDS = re.compile(r"[^0-9.,+\-eE\0]")
_FEWEST_UNLABELLED = 5  # rows that are not 0; among fewer, one may be the sum of the others by chance
_SAMPLE = 50
_MOST_EXAMINED = 200  # rows with one kind of label; the rest are like them


def is_label(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _KINDS)


def totals(table: Table, numeric: Sequence[Column]) -> dict[int, str | None]:
    """Such rows, each with its label if it has one. A label may be a name or a class, so the numbers must agree."""
    labelled = list(_labelled(table))
    ends = [row for row in (0, len(table.lines) - 1) if _stands_out(numeric, row)]
    if not (numeric and (labelled or ends)):
        return {}
    sums = _Sums(numeric, [row for _, _, rows in labelled for row in rows])
    found: dict[int, str | None] = {}
    for column, statistics, rows in labelled:
        cells, examined = column.cells(), rows[:_MOST_EXAMINED]
        agreeing = [row for row in examined if sums.agree(row, statistics, cells)]
        if 2 * len(agreeing) > len(examined):
            found |= {row: cells[row] for row in rows}
        else:  # unless the label is one level among others, a row speaks for itself
            found |= {row: cells[row] for row in agreeing if sums.dwarfs(row)}
    return {row: None for row in ends if sums.is_sum_of_all(row)} | found


def _labelled(table: Table) -> Iterator[tuple[Column, tuple[_Statistic, ...], list[int]]]:
    for column in (each for each in table.columns if _HAS_WORDS.search(each.text)):
        spellings, places = column.distinct()
        kinds = defaultdict(list)
        for place, cell in enumerate(spellings):
            if len(cell) < 80 and (pattern := next((each for each in _KINDS if each.fullmatch(cell)), None)):
                kinds[pattern].append(place)
        for pattern, own in kinds.items():
            rows = np.flatnonzero(np.isin(places, own)).tolist()
            if 5 * len(rows) <= 2 * len(places):  # each sums up two rows or more, and one sums them all
                yield column, _KINDS[pattern], rows


def _stands_out(numeric: Sequence[Column], row: int) -> bool:
    """A quick look at one end, which spares most tables from being read twice."""
    for column in numeric:
        cells = column.last(_SAMPLE)[::-1] if row else column.first(_SAMPLE)
        own, *others = np.abs(likeliest_numbers(cells))
        if own > max(filter(np.isfinite, others), default=np.inf):
            return True
    return False


class _Sums:
    def __init__(self, numeric: Sequence[Column], labelled: Sequence[int]) -> None:
        self._cells = [column.cells() for column in numeric]
        self._values = [likeliest_numbers(cells) for cells in self._cells]
        self._is_data = np.ones(len(self._cells[0]), dtype=bool)
        self._is_data[labelled] = False
        self._breaks = np.r_[-1, np.flatnonzero(~self._is_data), len(self._is_data)]

    def agree(self, row: int, statistics: Sequence[_Statistic], labels: Sequence[str]) -> bool:
        """With those of a stretch of rows. A total that is out of date still dwarfs the data."""
        if not any(np.isfinite(values[row]) for values in self._values):
            return True
        return self.dwarfs(row) or any(
            self._most(row, partial(self._matches, row, rows, statistics))
            for rows in self._stretches(row, labels)
        )

    def dwarfs(self, row: int) -> bool:
        def is_far(values: Array, cell: str) -> bool:
            others = np.abs(_finite(values[self._is_data]))
            return len(others) > 2 and bool(abs(values[row]) > 2 * others.max())

        return self._most(row, is_far)

    def is_sum_of_all(self, row: int) -> bool:
        others = np.flatnonzero(self._is_data & (np.arange(len(self._is_data)) != row))

        def is_sum(values: Array, cell: str) -> bool:
            is_telling = np.count_nonzero(_finite(values[others])) >= _FEWEST_UNLABELLED
            is_greatest = abs(values[row]) > np.abs(_finite(values[others])).max(initial=0)
            return bool(is_telling and is_greatest) and self._matches(row, others, [np.sum], values, cell)

        return self._most(row, is_sum)

    def _stretches(self, row: int, labels: Sequence[str]) -> Iterator[Array]:
        """Since the last such row, or its own group; up to the next; all above; and all."""
        at = int(np.searchsorted(self._breaks, row))
        start, group = self._breaks[at - 1] + 1, row - 1
        while group > start and labels[group - 1] == labels[row - 1]:
            group -= 1
        for first, stop in (
            (start, row),
            (group, row),
            (row + 1, self._breaks[at + 1]),
            (0, row),
            (0, len(labels)),
        ):
            rows = np.arange(max(first, 0), stop)
            if len(rows := rows[self._is_data[rows]]) > 1:
                yield rows
        # Where nothing marks the group's start, any run may be it, which only a sum is sure enough to show.
        for values in self._values:
            running = np.cumsum(np.nan_to_num(values[start:row][::-1]))
            for length in np.flatnonzero(np.isclose(running, values[row], rtol=1e-9, atol=0))[:1]:
                if length and (len(self._values) > 1 or np.count_nonzero(values[row - length - 1 : row]) > 2):
                    yield np.arange(row - length - 1, row)

    def _most(self, row: int, holds: Callable[[Array, str], bool]) -> bool:
        """Whether it holds in most of the columns in which the row has a number."""
        pairs = zip(self._values, self._cells, strict=True)
        verdicts = [holds(values, cells[row]) for values, cells in pairs if np.isfinite(values[row])]
        return 2 * sum(verdicts) > len(verdicts)

    @staticmethod
    def _matches(row: int, rows: Array, statistics: Sequence[_Statistic], values: Array, cell: str) -> bool:
        """To its last digit. The figures that were summed may have been rounded too."""
        if len(own := _finite(values[rows])) < 2:
            return False
        decimals = re.search(r"[.,]([0-9]*)", cell)
        rounding = 10.0 ** -len(decimals[1]) * np.sqrt(len(own)) / 2 if decimals else 0.5
        return any(np.isclose(each(own), values[row], rtol=1e-9, atol=rounding) for each in statistics)


def _finite(values: Array) -> Array:
    return values[np.isfinite(values)]
