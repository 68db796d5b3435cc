"""Reading a table's cells as numbers and as labels. A number that could mean two things is refused."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import compress, islice

import numpy as np

from numeric.inputs.columns import BOUNDARY, Column, Note, Table, TableError, joined
from numeric.inputs.missing import is_error, is_mark, marks_in, may_be_a_name
from numeric.support.arrays import Array
from numeric.support.spelling import label_key, tidy
from numeric.support.wording import listed, shown

MARK_NAMES = {".": "point", ",": "comma"}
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
_UNIT = r"[%€£¥₹₩₽₺₪]|[A-Z]{0,2}\$|CHF|EUR|USD|GBP"
_WITH_UNIT = re.compile(rf"\0(?:[+-]?+(?P<before>{_UNIT})|[^\0]*?[0-9.,] ?(?P<after>{_UNIT})(?![^\0]))")
_ORNAMENTS = re.compile(rf"^'\s*|(?:^|(?<=^[+\-−(]))(?:{_UNIT})\s*|(?<=\d)\s*(?:{_UNIT})$|(?<=\d)\s+\w+$")


class MissingCellError(TableError):
    """Each command has its own option for these."""


class MarkOrLevelError(MissingCellError):
    """Such as NA among the names of regions."""


class WordAmongNumbersError(TableError):
    """A word recurs in a column of few different numbers, which may be codes for categories."""


class AmbiguousNumberError(TableError):
    """It has one value with a decimal point, and another with a decimal comma."""


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    text = _plain(BOUNDARY + cell)
    return text[1:].casefold() in _TRUTHS or not all(each.match(text) for each in _NOT_A_NUMBER.values())


def numbers(cells: Sequence[str], mark: str) -> Array:
    """The cells' values if `mark` is the decimal mark, with NaN for those that are not numbers then."""
    return _values(_plain(joined(cells)), mark)


def likeliest_numbers(cells: Sequence[str]) -> Array:
    """For a rough look: without units, and with the decimal mark that its first cells need."""
    bare = _plain(joined(cells))
    if re.search(_UNIT, bare[:_SAMPLE]):
        bare = re.sub(rf" ?(?:{_UNIT}) ?", "", bare)
    return _values(bare, next(iter(_needed_marks(bare[: 20 * _SAMPLE])), "."))


def holds_numbers(column: Column) -> bool:
    """Whether over a quarter of its cells are numbers, perhaps with a unit. Typing errors do not make it text."""
    sample = column.every(1 + len(column.lines) // _SAMPLE)
    cells = [cell for cell in sample if is_error(cell) or not is_mark(cell)]
    found = (cell for cell in cells if is_number(_ORNAMENTS.sub("", cell)))
    return next(islice(found, len(cells) // 4, None), None) is not None


def missing_rows(column: Column) -> Array:
    if not (marks := marks_in(column)):
        return np.zeros(len(column.lines), dtype=bool)
    return np.fromiter(map(marks.__contains__, column.cells()), bool)


def read_numbers(table: Table, columns: Sequence[Column], note: Note) -> Iterator[Array]:
    """Each column has one decimal mark. Where its cells leave that open, like 1,250, the other `columns` decide."""
    bare = [_without_unit(column) for column in columns]
    marks = [table.decimal_mark or next(iter(_needed_marks(text)), None) for text, _ in bare]
    is_plain = table.separator == "," and not any("," in text for text, _ in bare)  # then 1.250 has a point
    settled = set(filter(None, marks)) or ({"."} if is_plain else set())
    for column, (text, unit), mark in zip(columns, bare, marks, strict=True):
        possible = [mark] if mark else sorted(settled if len(settled) == 1 else MARK_NAMES, reverse=True)
        values = _values(text, possible[0])
        if column.stored is not None:
            values = np.where(np.isnan(column.stored), values, column.stored)
        if not (is_read := np.isfinite(values)).all():
            raise _unreadable(column, text, int(np.argmin(is_read)), possible[0], bool(table.decimal_mark))
        if len(possible) > 1:
            _refuse_ambiguity(column, text)
        elif not table.decimal_mark:
            _refuse_stray_mark(column, text, values, possible[0])
        if unit == "%":  # hundredths, as a workbook stores them
            values = values / 100
            note(f"read {shown(column.first(1)[0])} in column {shown(column.name)} as {values[0]:g}")
        yield values


def read_classes(column: Column, note: Note) -> Array:
    """The labels, as numbers if they all are."""
    spellings, places = read_spellings(column)
    groups = group_spellings(spellings, places)
    words = [cell for cell in spellings if cell.casefold() in _TRUTHS]
    for mark in MARK_NAMES if len(words) < len(spellings) and not column.is_declared else ():
        values = numbers(spellings, mark)
        if np.all(np.abs(values) < 2**53):
            _refuse_one_value(column, spellings, values)
            for word in words:
                note(f"read {shown(word)} as the class {_TRUTHS[word.casefold()]}")
            return (values.astype(int) if np.all(values == values.round()) else values)[places]
    for cell in filter(is_mark, spellings):
        note(f"{shown(cell)} is a class: if it marks a missing value, empty those cells")
    # Whichever spelling is commonest, the classes must sort the same, since their order sets the signs.
    names = {key: tidy(group[0]) for key, group in groups.items()}
    if sorted(names, key=names.__getitem__) != sorted(names) and len(names) < len(spellings):
        names = {key: key for key in names}
    for key, group in groups.items():
        if group[1:]:
            note(f"read {listed(group)} as one class, {shown(names[key])}")
    return np.array([names[label_key(cell)] for cell in spellings])[places]


def _refuse_one_value(column: Column, spellings: Sequence[str], values: Array) -> None:
    """1.1 and 1.10 may be one number, or two sections of a book."""
    first: dict[float, str] = {}
    for cell, value in zip(spellings, values.tolist(), strict=True):
        if cell.casefold() not in _TRUTHS and label_key(first.setdefault(value, cell)) != label_key(cell):
            raise column.error(
                column.cells().index(cell),
                f"{shown(cell)} is the same number as {shown(first[value])}. If they are one class, spell them "
                f"alike; if they are two, name {shown(column.name)} in --categorical",
            )


def read_spellings(column: Column) -> tuple[list[str], Array]:
    """The different cells, none of them missing, and each row's place among them."""
    (spellings, places), marks = column.distinct(), marks_in(column)
    for place, cell in enumerate(spellings):
        if cell in marks:
            error = absence(column, int(np.argmax(places == place)), cell)
            is_worded = not all(is_number(each) or each in marks for each in spellings)
            raise MarkOrLevelError(error) if may_be_a_name(cell) and is_worded else error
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


def _without_unit(column: Column) -> tuple[str, str]:
    """Its text, and the percent sign or the currency that has been taken from every cell, if there is one."""
    text = _typed_text(column)
    if not (found := _WITH_UNIT.match(text)):
        return text, ""
    unit = found["before"] or found["after"]
    pattern = re.compile((r"(\0[+-]?)%s ?" if found["before"] else r"() ?%s(?![^\0])") % re.escape(unit))
    bare, count = pattern.subn(r"\1", text)
    if count < len(column.lines):
        row = next(
            row for row, cell in enumerate(text.split(BOUNDARY)[1:]) if not pattern.search(BOUNDARY + cell)
        )
        cell = column.cells()[row]
        unlike = column.error(
            row, f"{shown(cell)} is not written like {shown(column.first(1)[0])}, on {column.where(0)}"
        )
        raise absence(column, row, cell) if is_mark(cell) else unlike
    return bare, unit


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


def _refuse_ambiguity(column: Column, text: str) -> None:
    """In a column that can be read with either mark, any cell that has one has two values."""
    if found := re.search("[.,]", text):
        row = text.count(BOUNDARY, 0, found.start()) - 1
        with_point, with_comma = (numbers([text.split(BOUNDARY)[row + 1]], mark)[0] for mark in MARK_NAMES)
        problem = f"{shown(column.cells()[row])} could mean {with_point:g} or {with_comma:g}"
        raise AmbiguousNumberError(column.error(row, problem))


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


def _unreadable(column: Column, text: str, row: int, mark: str, is_mark_given: bool) -> TableError:
    cells, bare = column.cells(), text.split(BOUNDARY)[row + 1]
    if is_mark(cell := cells[row]):
        return absence(column, row, cell)
    if cell.casefold() not in _TRUTHS and any(np.isfinite(numbers([bare], each)[0]) for each in MARK_NAMES):
        source = "that --decimal asks for" if is_mark_given else "of the rest of the column"
        return column.error(row, f"{shown(cell)} does not have the decimal {MARK_NAMES[mark]} {source}")
    error = column.error(row, f"{shown(cell)} is not a finite number")
    return WordAmongNumbersError(error) if cells.count(cell) > 1 and len(set(cells)) <= _FEW_CODES else error


def absence(column: Column, row: int, cell: str) -> MissingCellError:
    empty = "the cell is empty" if column.stored is None else "the cell is empty, or its formula has no value"
    return MissingCellError(column.error(row, f"{shown(cell)} marks a missing value" if cell else empty))
