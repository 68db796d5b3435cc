"""The ways in which people and programs write that a cell has no value."""

from __future__ import annotations

import re

from numeric.inputs.columns import Column

# A spreadsheet's errors, in any of its languages: #DIV/0!, #VALEUR!, #¿NOMBRE?, #NV, Err:502, ####.
_ERROR = r"#[¡¿]?(?-i:[^\0\sa-z#]{2,14})[!?]|#(?:n/[adb]|nv|i/t|н/д|brak|yok|hiányzik|getting_data)|err:5[0-9]{2}|#{3,}"
# The first of these is the empty cell.
_ABSENT = r"|n/a|n\.a\.?|nan|(?-i:NaT)|<na>|[<(\[]null[>)\]]|\(blank\)|\\n"
_SELDOM_A_NAME = r"null|\?|\."
_OFTEN_A_NAME = r"na|--?|[–—]"  # North America, sodium, a negative test

_CERTAIN = re.compile(rf"(?i){_ABSENT}|{_ERROR}")
_SPREADSHEET = re.compile(rf"(?i){_ERROR}")
_NAME = re.compile(rf"(?i){_OFTEN_A_NAME}")
_ANY = re.compile(rf"(?i){_ABSENT}|{_ERROR}|{_SELDOM_A_NAME}|{_OFTEN_A_NAME}")
_IN_TEXT = re.compile(rf"(?i)\0(?![0-9])({_ANY.pattern.removeprefix('(?i)')})(?![^\0])")
_DIGIT = re.compile("[0-9]")


def is_mark(cell: str) -> bool:
    return bool(_ANY.fullmatch(cell))


def is_surely_missing(cell: str) -> bool:
    """Even in a program's own strings, where NA, null and ? may well be meant."""
    return bool(cell and _CERTAIN.fullmatch(cell))


def is_error(cell: str) -> bool:
    return bool(_SPREADSHEET.fullmatch(cell))


def may_be_a_name(cell: str) -> bool:
    return bool(_NAME.fullmatch(cell))


def marks_in(column: Column) -> set[str]:
    """The cells that stand for no value in this column."""
    found = set() if column.is_exact else set(_IN_TEXT.findall(column.text))
    found = {cell for cell in found if cell.casefold() not in map(str.casefold, column.levels)}
    if names := set(filter(may_be_a_name, found)):
        others = set(column.cells()) - found
        is_worded = not all(map(_DIGIT.match, others))
        if column.is_declared and is_worded:
            found -= names
        elif is_worded and ("+" in others or len(others) == 1):  # a dash is then the answer "no"
            found -= {each for each in names if not each.isalpha()}
    return found
