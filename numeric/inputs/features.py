"""From what a user passes as X to a matrix. Text and categories go through the same coding as a file's cells."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from numeric.inputs.arrays import read_cells, read_matrix, read_vector
from numeric.inputs.categories import as_categories, doubt, level_places
from numeric.inputs.cells import holds_numbers, read_numbers
from numeric.inputs.coding import Coding, Features, Term, Variable
from numeric.inputs.columns import BOUNDARY, Column, Table, TableError, joined
from numeric.inputs.frames import Columns, declared_levels, named_columns
from numeric.inputs.totals import is_label, totals
from numeric.support.arrays import Array, Data, Matrix
from numeric.support.wording import listed, shown

_MOST_COLONS = 50


def read_features(
    X: Data, interactions: Iterable[str | Sequence[str]] | None = None, intercept: bool = True
) -> Features:
    """An array, nested lists, a sparse matrix, a frame or a dict of columns. A vector is one column."""
    features = X if isinstance(X, Features) else _main_effects(X)
    given = (
        []
        if interactions is None
        else [interactions]
        if isinstance(interactions, str)
        else list(interactions)
    )
    if not given and (intercept or not features.coding):
        return features
    variables = features.coding.variables if features.coding else tuple(map(Variable, features.names))
    names = [each.name for each in variables]
    coding = Coding.of(variables, [*zip(names), *(_read_term(each, names) for each in given)], intercept)
    if features.coding:
        return coding.features_of(_uncoded(features.matrix, variables), len(features.matrix))
    return Features(coding.matrix_of(features.matrix), features.given_names and coding.features, coding)


def factors_of(text: str, is_name: Callable[[str], bool]) -> Term:
    """The names between the colons. A name may have a colon of its own."""
    pieces, factors = text.split(":", _MOST_COLONS), []
    while pieces:
        size = next(
            (size for size in range(len(pieces), 1, -1) if is_name(":".join(pieces[:size]).strip())), 1
        )
        name, pieces = ":".join(pieces[:size]), pieces[size:]
        factors.append(name if is_name(name) else name.strip())
    if starred := [each for each in factors if "*" in each and not is_name(each)]:
        raise ValueError(
            f"write a product of columns with a colon, as in {shown(starred[0].replace('*', ':'))}"
        )
    return tuple(factors)


def _read_term(term: str | Sequence[str], names: Sequence[str]) -> Term:
    is_list = isinstance(term, tuple | list)
    factors = tuple(map(str, term)) if is_list else factors_of(str(term), names.__contains__)
    if len(factors) < 2:
        raise ValueError(f"an interaction is two or more names with colons between them, not {shown(term)}")
    return factors


def _uncoded(matrix: Array, variables: Sequence[Variable]) -> Iterator[Array]:
    """Each variable's numbers, or the places of its levels."""
    start = 0
    for variable in variables:
        places = np.arange(1, len(variable.levels or "01"))
        yield matrix[:, start : (start := start + len(places))] @ places


def _main_effects(X: Data) -> Features:
    if (columns := named_columns(X)) is None:
        return read_matrix(X)
    if (floats := columns.as_floats()) is not None:
        return read_matrix(floats, tuple(columns))
    if not columns:
        if not columns.height:
            raise ValueError("X has no columns")
        return Features(np.empty((columns.height, 0)), ())
    variables, values = zip(*(_learn(name, each) for name, each in columns.items()), strict=True)
    features = _coded(Coding(variables), values)
    _refuse_totals(variables, values, columns)
    return features


def read_matching(X: Data, names: tuple[str, ...], by_name: bool, coding: Coding | None = None) -> Matrix:
    """The features that a fit was made on: by name if both sides have names, and otherwise by position.

    With a `coding`, X may hold the raw columns or the coded ones.
    """
    raw = coding.variables if coding else ()
    if (columns := named_columns(X)) is None:
        matrix = read_matrix(X).matrix
    elif coding and by_name and (all(each.name in columns for each in raw) or not set(names) <= set(columns)):
        matrix = _by_name(columns, coding)
    else:
        matrix = _by_name(columns, Coding(tuple(map(Variable, names if by_name else columns))))
    if coding and matrix.shape[1] != len(names) and not any(each.levels for each in raw):
        if matrix.shape[1] == len(raw):
            return coding.matrix_of(matrix)
        names = tuple(each.name for each in raw)
    if matrix.shape[1] != len(names):
        raise ValueError(
            f"the fit was made on {len(names)} columns, but X has {matrix.shape[1]} "
            "(a single row is written [[...]])"
        )
    return matrix


def _by_name(columns: Columns, coding: Coding) -> Matrix:
    if missing := [each.name for each in coding.variables if each.name not in columns]:
        raise ValueError(f"X lacks {listed(missing)}, which the fit was made on")
    if coding.is_plain and tuple(columns) == coding.features and (floats := columns.as_floats()) is not None:
        return read_matrix(floats, coding.features).matrix
    if not coding.variables:
        return np.empty((columns.height, 0))
    return _coded(coding, [_apply(each, columns[each.name]) for each in coding.variables]).matrix


def _learn(name: str, values: Data) -> tuple[Variable, Array]:
    """What a column is, and its numbers or the places of its levels."""
    cells = read_cells(values, _called(name))
    if (levels := declared_levels(values)) is not None:
        column = _as_text(name, cells, is_exact=True)
        variable = as_categories(column, _unsaid, _as_text(name, levels).cells())
        return variable, level_places(column, variable)
    if _has_text(cells):
        return _learn_text(_as_text(name, cells))
    return Variable(name), read_vector(cells, _called(name))


def _learn_text(column: Column) -> tuple[Variable, Array]:
    advice = ". To code it as it is, give it a categorical type"
    try:
        if holds_numbers(column):
            return Variable(column.name), _numbers(column)
        if why := doubt(column):
            raise ValueError(f"{_called(column.name)} {why}{advice * why.can_be_overruled}")
        variable = as_categories(column, _unsaid)
    except TableError as error:
        raise ValueError(f"{error}{advice}") from None
    return variable, level_places(column, variable)


def _refuse_totals(variables: Sequence[Variable], values: Sequence[Array], columns: Columns) -> None:
    """Only text can be such a label. A categorical type says that it is a level."""
    worded = [
        _as_text(each.name, np.array(each.levels)[places])
        for each, places in zip(variables, values, strict=True)
        if any(map(is_label, each.levels or ())) and declared_levels(columns[each.name]) is None
    ]
    if worded:
        numeric = [
            _as_text(each.name, own) for each, own in zip(variables, values, strict=True) if not each.levels
        ]
        for row, label in totals(Table(worded, None, "."), numeric).items():
            raise ValueError(
                f"row {row} looks like a row of totals, {shown(label)}: leave it out or, if it is data, "
                "give its column a categorical type"
            )


def _apply(variable: Variable, values: Data) -> Array:
    cells = read_cells(values, _called(variable.name))
    if variable.levels:
        return level_places(_as_text(variable.name, cells), variable)
    if _has_text(cells):
        return _numbers(_as_text(variable.name, cells))
    return read_vector(cells, _called(variable.name))


def _coded(coding: Coding, values: Sequence[Array]) -> Features:
    if len(set(map(len, values))) > 1:
        pairs = zip(coding.variables, values, strict=True)
        sizes = ", ".join(f"{shown(variable.name)} has {len(each)}" for variable, each in pairs)
        raise ValueError(f"X needs columns of one length: {sizes}")
    return coding.features_of(values, len(values[0]))


def _has_text(cells: Array) -> bool:
    """Among other things than numbers, such as dates, a word does not make a column one of text."""
    kinds = set(map(type, cells)) if cells.dtype == object else {str} if cells.dtype.kind in "UT" else set()
    is_plain = all(issubclass(kind, str | numbers.Number | np.bool_) for kind in kinds)
    return bool(len(cells)) and is_plain and any(issubclass(kind, str) for kind in kinds)


def _as_text(name: str, cells: Array, is_exact: bool = False) -> Column:
    if cells.dtype.kind in "mM":  # whatever the unit that they are kept in
        is_date = cells.dtype.kind == "M"
        cells = np.datetime_as_string(cells, "auto") if is_date else cells.astype("m8[us]").astype(object)
    text = joined(str(cell).replace(BOUNDARY, "\ufffd").strip() for cell in cells)
    return Column(name, 0, text, np.arange(len(cells)), "", is_exact=is_exact)


def _numbers(column: Column) -> Array:
    """With Python's decimal point. Were a comma allowed, 1.250 would depend on the rows that came with it."""
    for row, cell in enumerate(column.cells()):
        if "," in cell and "." not in cell.rpartition(",")[2]:
            raise column.error(
                row, f"the comma in {shown(cell)} may be a decimal one: convert the column to numbers"
            )
    return next(read_numbers(Table([column], None, "."), [column], _unsaid))


def _called(name: str) -> str:
    return f"column {shown(name)}"


def _unsaid(note: str) -> None:
    """In Python, the names of the features show how the columns were read."""
