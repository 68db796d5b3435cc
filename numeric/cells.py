"""Reading a table's cells as numbers and as labels. What could mean two things is refused, not guessed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import compress, islice

import numpy as np

from numeric._arrays import Array
from numeric._text import listed, shown
from numeric.spelling import label_key, tidy
from numeric.tables import BOUNDARY, Column, Note, Table, TableError, joined

MARK_NAMES = {".": "point", ",": "comma"}
_BLANKS = frozenset({"", "na", "n/a", "nan", "null", "#n/a", "?", "."})
_MISSING = _BLANKS | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
_TRUTHS = {"true": "1", "false": "0", "vrai": "1", "faux": "0"}
_SAMPLE = 1000
_FEW_CODES = 20
_FAR_ABOVE = 10

# Each pattern starts at the boundary before a cell, so that one scan deals with a whole column.
_NUMBER = {
    mark: rf"[+-]?+(?:[1-9][0-9]{{0,2}}+(?:[{other} '’][0-9]{{3}})+|[0-9]++|(?=[{mark}][0-9]))"  # the whole part
    rf"(?:[{mark}][0-9]*+)?(?:[eE][+-]?[0-9]++)?(?![^\0])"
    for mark, other in (".,", ",.")
}
_NOT_A_NUMBER = {mark: re.compile(rf"\0(?!{_NUMBER[mark]})([^\0]*)") for mark in MARK_NAMES}
_NEEDS_A_MARK = re.compile(
    rf"\0(?=[^\0.,]*+[.,])(?:(?={_NUMBER['.']})(?!{_NUMBER[',']})(?P<point>)|(?={_NUMBER[',']})(?!{_NUMBER['.']}))"
)
_ORNAMENTS = re.compile(r"^[$€£'\s]+|(?<=\d)\s*[%$€£]$|(?<=\d)\s+\w+$")


class MissingCellError(TableError):
    """Each command has its own option for these."""


class WordAmongNumbersError(TableError):
    """A word recurs in a column of few different numbers, which may be codes for categories."""


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    text = _plain(BOUNDARY + cell)
    return text[1:].casefold() in _TRUTHS or not all(each.match(text) for each in _NOT_A_NUMBER.values())


def numbers(cells: Sequence[str], mark: str) -> Array:
    """The cells' values if `mark` is the decimal mark, with NaN for those that are not numbers then."""
    return _values(_plain(joined(cells)), mark)


def holds_numbers(column: Column) -> bool:
    """Whether over a quarter of its cells are numbers, perhaps with a unit. Typing errors do not make it text."""
    sample = column.every(1 + len(column.lines) // _SAMPLE)
    cells = [cell for cell in sample if cell.casefold() not in _BLANKS]
    found = (cell for cell in cells if is_number(_ORNAMENTS.sub("", cell)))
    return next(islice(found, len(cells) // 4, None), None) is not None


def missing_rows(column: Column) -> Array:
    return np.fromiter(map(_MISSING.__contains__, column.text.casefold().split(BOUNDARY)[1:]), bool)


def read_numbers(table: Table, columns: Sequence[Column]) -> Iterator[Array]:
    """Each column has one decimal mark. Where its cells leave that open, like 1,250, the others decide."""
    texts = [_typed_text(column) for column in columns]
    marks = [table.decimal_mark or next(iter(_needed_marks(text)), None) for text in texts]
    settled = set(filter(None, marks)) or _marks_elsewhere(table)
    for column, text, mark in zip(columns, texts, marks, strict=True):
        possible = [mark] if mark else sorted(settled if len(settled) == 1 else MARK_NAMES, reverse=True)
        values = _values(text, possible[0])
        if column.stored is not None:
            values = np.where(np.isnan(column.stored), values, column.stored)
        if not (is_read := np.isfinite(values)).all():
            raise _unreadable(column, int(np.argmin(is_read)), possible[0], bool(table.decimal_mark))
        if len(possible) > 1:
            _refuse_ambiguity(column, text)
        elif not table.decimal_mark:
            _refuse_stray_mark(column, text, values, possible[0])
        yield values


def read_classes(column: Column, note: Note) -> Array:
    """The labels, as numbers if they all are."""
    spellings, places = read_spellings(column)
    if len(words := [cell for cell in spellings if cell.casefold() in _TRUTHS]) < len(spellings):
        for mark in MARK_NAMES:
            values = numbers(spellings, mark)
            if np.all(np.abs(values) < 2**53):
                for word in words:
                    note(f"read {shown(word)} as the class {_TRUTHS[word.casefold()]}")
                return (values.astype(int) if np.all(values == values.round()) else values)[places]
    groups = group_spellings(spellings, places)
    # Whichever spelling is commonest, the classes must sort the same, since their order sets the signs.
    names = {key: tidy(group[0]) for key, group in groups.items()}
    if sorted(names, key=names.__getitem__) != sorted(names) and len(names) < len(spellings):
        names = {key: key for key in names}
    for key, group in groups.items():
        if group[1:]:
            note(f"read {listed(group)} as one class, {shown(names[key])}")
    return np.array([names[label_key(cell)] for cell in spellings])[places]


def read_spellings(column: Column) -> tuple[list[str], Array]:
    """The different cells, none of them missing, and each row's place among them."""
    spellings, places = column.distinct()
    for place, cell in enumerate(spellings):
        if is_missing(cell):
            raise _absence(column, int(np.argmax(places == place)), cell)
    return spellings, places


def group_spellings(spellings: Sequence[str], places: Array) -> dict[str, list[str]]:
    """Those that stand for one label, with the commonest first."""
    groups: dict[str, list[str]] = {}
    for place in np.argsort(-np.bincount(places), kind="stable"):
        groups.setdefault(label_key(spellings[place]), []).append(spellings[place])
    return groups


def _plain(text: str) -> str:
    """With the spaces and the minus signs of a keyboard."""
    if text.isascii():
        return text
    return tidy(text).replace("−", "-").replace(f" {BOUNDARY}", BOUNDARY).replace(f"{BOUNDARY} ", BOUNDARY)


def _typed_text(column: Column) -> str:
    """With 0 for what a workbook stores as a number, which says nothing of how its author types them."""
    if column.stored is None:
        return _plain(column.text)
    pairs = zip(column.cells(), np.isnan(column.stored), strict=True)
    return _plain(joined(cell if is_typed else "0" for cell, is_typed in pairs))


def _values(text: str, mark: str) -> Array:
    # In these characters, numpy takes just what the pattern takes, and much sooner.
    is_bare = not text.encode().translate(None, f"0123456789+-eE{mark}{BOUNDARY}".encode())
    if is_bare and 2 * BOUNDARY not in text + BOUNDARY:
        with suppress(ValueError):
            return _parsed(text)
    values = _with_words(text, mark, {})
    # Among measurements, "true" is a typing error and not a 1.
    return _with_words(text, mark, _TRUTHS) if np.isin(values[~np.isnan(values)], (0, 1)).all() else values


def _with_words(text: str, mark: str, words: dict[str, str]) -> Array:
    text = _NOT_A_NUMBER[mark].sub(lambda cell: BOUNDARY + words.get(cell[1].casefold(), "nan"), text)
    for separator in "., '’".replace(mark, ""):
        text = text.replace(separator, "")
    return _parsed(text)


def _parsed(text: str) -> Array:
    return np.loadtxt([text[1:].replace(",", ".").replace(BOUNDARY, " ")], ndmin=1)


def _needed_marks(text: str) -> list[str]:
    """The decimal marks without which some cells are not numbers, the commonest first."""
    cells = islice(_NEEDS_A_MARK.finditer(text), _SAMPLE)
    return [mark for mark, _ in Counter("." if cell.lastgroup else "," for cell in cells).most_common()]


def _marks_elsewhere(table: Table) -> set[str]:
    """The decimal marks that any cell of the table needs. Between commas, an unquoted 1.250 has a point."""
    texts = [_typed_text(column) for column in table.columns]
    heads = [BOUNDARY.join(text.split(BOUNDARY, _SAMPLE + 1)[: _SAMPLE + 1]) for text in texts]
    is_plain = table.separator == "," and not any("," in head for head in heads)
    return {mark for head in heads for mark in _needed_marks(head)} or ({"."} if is_plain else set())


def _refuse_ambiguity(column: Column, text: str) -> None:
    """In a column that can be read with either mark, any cell that has one has two values."""
    if found := re.search("[.,]", text):
        row = text.count(BOUNDARY, 0, found.start()) - 1
        cell = column.cells()[row]
        with_point, with_comma = (numbers([cell], mark)[0] for mark in MARK_NAMES)
        raise column.error(
            row,
            f"{shown(cell)} could mean {with_point:g} or {with_comma:g}. "
            "Pass --decimal point for the first, or --decimal comma for the second",
        )


def _refuse_stray_mark(column: Column, text: str, values: Array, mark: str) -> None:
    """A few cells such as 1.500 among 0,512 and 2,531 are likelier to have the wrong mark than to be thousands."""
    if (other := ".,".replace(mark, "")) not in text:
        return
    cells = text.split(BOUNDARY)[1:]
    is_grouped = np.array([other in cell for cell in cells])
    if 3 * is_grouped.sum() > len(cells) or np.isnan(numbers([*compress(cells, is_grouped)], other)).any():
        return
    is_far = np.abs(values[is_grouped]).min() > _FAR_ABOVE * np.abs(values[~is_grouped]).max()
    if is_far or all(cell[-4:-3] == mark for cell in compress(cells, ~is_grouped)):
        row = int(np.argmax(is_grouped))
        raise column.error(
            row,
            f"{shown(cells[row])} means {values[row]:g} with the table's decimal {MARK_NAMES[mark]}, unlike the "
            f"rest of the column. If that is meant, pass --decimal {MARK_NAMES[mark]}; if not, correct its mark",
        )


def _unreadable(column: Column, row: int, mark: str, is_mark_given: bool) -> TableError:
    cells = column.cells()
    if is_missing(cell := cells[row]):
        return _absence(column, row, cell)
    if cell.casefold() not in _TRUTHS and any(np.isfinite(numbers([cell], each)[0]) for each in MARK_NAMES):
        source = "that --decimal asks for" if is_mark_given else "of the rest of the column"
        return column.error(row, f"{shown(cell)} does not have the decimal {MARK_NAMES[mark]} {source}")
    error = column.error(row, f"{shown(cell)} is not a finite number")
    return WordAmongNumbersError(error) if cells.count(cell) > 1 and len(set(cells)) <= _FEW_CODES else error


def _absence(column: Column, row: int, cell: str) -> MissingCellError:
    empty = "the cell is empty" if column.stored is None else "the cell is empty, or its formula has no value"
    return MissingCellError(column.error(row, f"{shown(cell)} marks a missing value" if cell else empty))
