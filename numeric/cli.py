"""The `numeric` command."""

from __future__ import annotations

import json
from collections import Counter
from pathlib import Path
from typing import Any

import click
import numpy as np

from numeric._text import LANGUAGES, shown
from numeric.cells import holds_numbers, read_classes, read_numbers
from numeric.data import ATHLETES
from numeric.errors import ConvergenceError
from numeric.fit import fit_logistic, fit_softmax
from numeric.inputs import read_amount
from numeric.result import Fit
from numeric.tables import Column, Table, TableError, describe, read_table


class _UnusableInput(click.ClickException):
    exit_code = 2


@click.group()
@click.version_option(package_name="bayes-derive")
def main() -> None:
    """Fit classifiers to tables, and compute the course's worked examples."""


def _strength(context: click.Context, option: click.Parameter, value: float) -> float:
    try:
        return read_amount(value, "it")
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _table(context: click.Context, argument: click.Parameter, name: str) -> Path:
    if name == ATHLETES.name and not Path(name).exists():
        _note(f"there is no {name} here, so this is the athletes' table from the package")
        return ATHLETES
    return Path(str(click.Path(exists=True, dir_okay=False).convert(name, argument, context)))


@main.command()
@click.argument("path", metavar="TABLE", callback=_table)
@click.option("--target", required=True, metavar="COLUMN", help="The column of classes to predict.")
@click.option(
    "--features", metavar="A,B", help="The columns to predict from. Default: all that hold numbers."
)
@click.option("--l1", default=0.0, callback=_strength, metavar="X", help="The strength of the lasso penalty.")
@click.option("--l2", default=0.0, callback=_strength, metavar="X", help="The strength of the ridge penalty.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
def fit(path: Path, target: str, features: str | None, l1: float, l2: float, as_json: bool) -> None:
    """Fit a CSV or TSV file: logistic regression for two classes, softmax regression for more."""
    try:
        table = read_table(path, target)
        outcome = table.find(target)
        labels, notes = read_classes(outcome)
        for note in notes:
            _note(note)
        columns = (
            _all_features(table, outcome) if features is None else _named_features(table, outcome, features)
        )
        fitter = fit_logistic if _count_classes(outcome, labels) == 2 else fit_softmax
        result = fitter(read_numbers(table, columns), labels, l2=l2, l1=l1)
    except OSError as error:
        raise _UnusableInput(f"{path}: {error.strerror}") from None
    except (ValueError, ConvergenceError) as error:
        message = str(error).replace("prior_sd=10 or l2=0.01", "--l2 0.01").replace("l2=1 or l1=1", "--l2 1")
        raise _UnusableInput(f"{path}: {message}") from None
    click.echo(json.dumps(_as_json(result), indent=2) if as_json else result.summary())


@main.command()
@click.option(
    "--out",
    default="book",
    show_default=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to: the book's, for the links to work.",
)
@click.option("--lang", "language", type=click.Choice(LANGUAGES), default="en", show_default=True)
def examples(out: Path, language: str) -> None:
    """Compute the course's worked examples and draw its figures, on a page beside the book."""
    from numeric.examples import write_examples  # late, since it needs matplotlib

    try:
        click.echo(f"Wrote {write_examples(out, language)}")
    except OSError as error:
        raise _UnusableInput(f"cannot write to {out}: {error.strerror}") from None


def _note(text: str) -> None:
    click.echo(f"Note: {text}.", err=True)


def _named_features(table: Table, outcome: Column, names: str) -> list[Column]:
    columns = [table.find(name) for name in names.split(",") if name.strip()]
    if not columns:
        raise TableError("--features names no column")
    if any(column is outcome for column in columns):
        raise TableError(f"{shown(outcome.name)} is the target, so it cannot be a feature too")
    name, count = Counter(column.name for column in columns).most_common(1)[0]
    if count > 1:
        raise TableError(f"--features names {shown(name)} {count} times")
    return columns


def _all_features(table: Table, outcome: Column) -> list[Column]:
    others = [column for column in table.columns if column is not outcome and column.name]
    columns = [table.find(column.name) for column in others if holds_numbers(column)]
    if not columns:
        raise TableError("no column besides the target holds numbers")
    _note(f"using {describe(columns)}")
    if left_out := [column for column in others if not holds_numbers(column)]:
        _note(f"left out {describe(left_out)}, for not holding numbers")
    if not all(column.name for column in table.columns):
        _note("left out what has no name in the header")
    return columns


def _count_classes(outcome: Column, labels: np.ndarray) -> int:
    classes, firsts, sizes = np.unique(labels, return_index=True, return_counts=True)
    if len(classes) == 1:
        raise TableError(f"column {shown(outcome.name)} has only one class, {shown(classes[0])}")
    if len(classes) > max(20, len(labels) // 5) and np.median(sizes) < 5:
        raise TableError(
            f"column {shown(outcome.name)} has {len(classes)} different values in {len(labels)} rows: "
            "the target must hold classes, not measurements or names"
        )
    for row in firsts[sizes == 1][:5]:
        _note(f"the class {shown(labels[row])} occurs only on line {outcome.lines[row]}: check its spelling")
    return len(classes)


def _as_json(result: Fit) -> dict[str, Any]:
    values = {
        "classes": result.classes,
        "features": result.features,
        "intercept": result.intercept,
        "coef": result.coef,
        "std_errors": None if result._why_no_errors else result.std_errors,
        "loss": result.loss,
        "l1": result.l1,
        "l2": result.l2,
    }
    return {
        name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in values.items()
    }
