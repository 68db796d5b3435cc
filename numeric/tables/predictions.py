"""A fit's predictions for the rows of a table, as CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from derive.files.outputs import Kind
from numeric.inputs.coding import Coding
from numeric.inputs.columns import Column, Note, Table, TableError
from numeric.inputs.rows import in_class_order
from numeric.results.fit import Fit
from numeric.results.state import (
    class_losses,
    variables_of,
)
from numeric.support.arrays import Array
from numeric.support.wording import listed, shown
from numeric.tables.samples import find_incomplete, read_coded
from numeric.tables.stray_rows import refuse_headless, refuse_margins

_FORMULA = re.compile(r"(?!-(?:[0-9]*+[.,])?[0-9]++(?:[eE][+-]?[0-9]+)?\Z)(?:[\t\r\n]|\s*[=+\-@])")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')  # some spreadsheets split at semicolons and tabs too

# The header may have been saved again by a spreadsheet, with another separator.
PREDICTIONS = Kind("a table of predictions", rb'(?:[^\n]*[,;\t])?"?predicted"?[,;\t]"?P\(')


def predictions_as_csv(
    fit: Fit,
    table: Table,
    kept: Sequence[str],
    allow_missing: bool,
    note: Note,
    offset: Sequence[str],
    level: float | None,
) -> str:
    """The `kept` columns, the likeliest class and each class's probability, for every row of the table.

    With a `level`, the two ends of the modelled class's interval follow.
    """
    refuse_headless(table, [each.name for each in variables_of(fit)])
    copied, columns = [table.find(name) for name in kept], _matching_columns(fit, table)
    labels = [str(label) for label in np.asarray(fit.classes).tolist()]
    if len(table.columns) == 1 and np.any(np.diff(table.lines) > 1):
        note(f"the empty {table.unit}s in this single column get no row of predictions")
    known = [
        replace(column, levels=each.levels or ())
        for column, each in zip(columns, variables_of(fit), strict=True)
    ]
    offset = in_class_order(offset, labels) if offset[1:] else offset
    offsets = [table.find(name) for name in offset]
    incomplete, which = find_incomplete(table, known + offsets if allow_missing else [])
    numeric = [column for column, each in zip(columns, variables_of(fit), strict=True) if not each.levels]
    refuse_margins(table, numeric + offsets, incomplete)
    if not (complete := ~incomplete).all():
        note(f"no prediction for {which}")
        table = table.take(complete)
    headings = [f"P({label})" for label in labels]
    headings += [f"{headings[fit.state.likelihood.positive]} {end}" for end in ("lower", "upper") if level]
    rows = np.full(len(complete), "," * len(headings), dtype=object)
    if complete.any():
        (losses, ends), fields = _predicted(fit, table, offset, level, note), list(map(_field, labels))
        likeliest = [fields[place] for place in losses.argmin(axis=1).tolist()]
        chances = (map(repr, each.tolist()) for each in (*np.exp(-losses).T, *ends))
        rows[complete] = list(map(",".join, zip(likeliest, *chances, strict=True)))
    header = [*(column.name for column in copied), "predicted", *headings]
    body = map(",".join, zip(*(map(_field, column.cells()) for column in copied), rows, strict=True))
    return "\n".join([",".join(map(_field, header)), *body, ""])


def _matching_columns(fit: Fit, table: Table) -> list[Column]:
    names: dict[Column, str] = {}
    for variable in variables_of(fit):
        try:
            column = table.find(variable.name)
        except TableError as error:
            if fit.state.has_names:
                raise
            raise TableError(
                f"the fit was made on columns without names, so the table must call them {listed(fit.features)}"
            ) from error
        if column in names:
            raise TableError(
                f"the fit needs both {shown(names[column])} and {shown(variable.name)}, "
                f"but there is only {shown(column.name)}"
            )
        names[column] = variable.name
    return list(names)


def _predicted(
    fit: Fit, table: Table, offset: Sequence[str], level: float | None, note: Note
) -> tuple[Array, list[Array]]:
    """Each class's loss, and the ends of the intervals."""
    coding, others = fit.state.coding or Coding(variables_of(fit)), list(map(table.find, offset))
    features, columns = read_coded(table, _matching_columns(fit, table), coding, note, others)
    offsets = np.column_stack(columns) if columns else None
    with np.errstate(all="ignore"):
        losses = class_losses(fit, features.matrix, offsets)
        ends = list(fit.predict_interval(features.matrix, level, offsets).T) if level else []
    if not (is_finite := np.isfinite(losses).all(axis=1)).all():
        line = table.lines[np.argmin(is_finite)]
        raise TableError(f"{table.unit} {line}: the numbers are so large that the score overflows")
    return losses, ends


def _field(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula. A negative number needs none."""
    if _FORMULA.match(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
