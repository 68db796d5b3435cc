"""The `numeric` command."""

from __future__ import annotations

import csv
import json
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np
from click.core import ParameterSource

from derive.files.commands import Command, Unusable, check_option, encoding_option, remark, show, writing
from derive.files.outputs import SVG, Kind, write
from derive.files.printing import printable
from numeric._text import LANGUAGES, shown
from numeric.cells import (
    MARK_NAMES,
    AmbiguousNumberError,
    MarkOrLevelError,
    MissingCellError,
    WordAmongNumbersError,
)
from numeric.data import ATHLETES
from numeric.errors import ConvergenceError
from numeric.inputs import read_amount
from numeric.path import pose_classifier
from numeric.penalty import Penalty
from numeric.predictions import PREDICTIONS, predictions_as_csv
from numeric.result import Fit
from numeric.saving import SAVED_FIT, load_fit
from numeric.selection import PenaltyChoice, choose_penalty
from numeric.tables import Request, read_table
from numeric.variables import Choice, Sample, read_sample

_PICTURES = {
    ".png": Kind("a PNG picture", rb"\x89PNG"),
    ".svg": SVG,
    ".pdf": Kind("a plot", rb"%PDF.*?/Producer ?\(Matplotlib"),
}
_MARKS = {name: mark for mark, name in MARK_NAMES.items()}
_OUTPUT = click.Path(dir_okay=False, path_type=Path)
_WEAKER = np.geomspace(1, 1e-3, 19)
_DECIMAL_ADVICE = ". Pass --decimal point for the first, or --decimal comma for the second"
_FIT_ADVICE: dict[type, str] = {
    AmbiguousNumberError: _DECIMAL_ADVICE,
    MarkOrLevelError: ". Pass --drop-missing to leave out such rows; or, to keep it as a name, --categorical",
    MissingCellError: ". Fill it in, or pass --drop-missing to leave out such rows",
    WordAmongNumbersError: ". If the column holds categories, name it in --categorical",
}
_PREDICT_ADVICE: dict[type, str] = {
    AmbiguousNumberError: _DECIMAL_ADVICE,
    MissingCellError: ". Fill it in, or pass --allow-missing to leave such rows without a prediction",
}
_FLAGS = {  # for the library's advice
    "prior_sd=10 or l2=0.01": "--l2 0.01",
    "l2=1 or l1=1": "--l2 1",
    "a larger l2": "a larger --l2",
    "use l2 or l1, with solver='auto'": "pass --l2 or --l1",
    ": pass solver='newton'": "",
}


@click.group(cls=Command)
@click.version_option(package_name="bayes-derive")
def main() -> None:
    """Fit classifiers to tables, predict with them, and compute the course's worked examples."""


def _strength(context: click.Context, option: click.Parameter, value: float) -> float:
    try:
        return read_amount(value, "it")
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _strength_or_cv(context: click.Context, option: click.Parameter, text: str) -> float | None:
    try:
        return None if text.casefold() == "cv" else _strength(context, option, float(text))
    except ValueError:
        raise click.BadParameter(f"it must be a number, or cv, not {shown(text)}") from None


def _names(context: click.Context, option: click.Parameter, text: str | None) -> list[str] | None:
    """A name that contains a comma goes in double quotes."""
    if text is None:
        return None
    return [
        name for row in csv.reader(text.splitlines(), skipinitialspace=True) for name in row if name.strip()
    ]


def _spans(context: click.Context, option: click.Parameter, text: str | None) -> list[range]:
    spans = []
    for part in text.split(",") if text else ():
        ends = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", part.strip())
        if not ends or not (span := range(int(ends[1]), int(ends[2] or ends[1]) + 1)):
            raise click.BadParameter(f"it must be like 2 or 2,205-207, not {shown(text)}")
        spans.append(span)
    return spans


def _picture(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in _PICTURES:
        raise click.BadParameter(f"the name must end in one of {', '.join(_PICTURES)}")
    return path


def _table(context: click.Context, argument: click.Parameter, name: str) -> Path:
    if name == ATHLETES.name and not Path(name).exists():
        _note(f"there is no {name} here, so this is the athletes' table from the package")
        return ATHLETES
    return Path(str(click.Path(exists=True, dir_okay=False).convert(name, argument, context)))


def _reading_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option(
            "--sheet", metavar="NAME", help="A workbook's sheet. Default: the one with the columns."
        ),
        click.option(
            "--skip-rows", callback=_spans, metavar="N,N-M", help="Lines that are not data, by number."
        ),
        click.option(
            "--decimal", type=click.Choice(list(_MARKS)), help="The decimal mark, if it is in doubt."
        ),
        click.option(
            "--header/--no-header",
            default=None,
            help="Whether there is one. Without, the columns are called 1, 2 and so on.",
        ),
        click.option("--no-totals", is_flag=True, help="Every row is data, even one that looks like totals."),
        encoding_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@main.command()
@click.argument("path", metavar="TABLE", callback=_table)
@click.option("--target", required=True, metavar="COLUMN", help="The column of classes to predict.")
@click.option(
    "--features",
    callback=_names,
    metavar="A,B",
    help="The columns to predict from. Default: all that hold numbers.",
)
@click.option("--all-features", is_flag=True, help="Use the columns of text as well as those of numbers.")
@click.option(
    "--categorical", callback=_names, metavar="A,B", help="Use these as categories, whatever they hold."
)
@click.option(
    "--drop-missing", is_flag=True, help="Drop the rows that have a missing cell in a column in use."
)
@_reading_options
@click.option(
    "--l1",
    default="0",
    callback=_strength_or_cv,
    metavar="X|cv",
    help="The strength of the lasso penalty, or cv to choose it by cross-validation.",
)
@click.option("--l2", default=0.0, callback=_strength, metavar="X", help="The strength of the ridge penalty.")
@click.option("--standardize", is_flag=True, help="Let the penalties act on standardised columns.")
@click.option(
    "--folds", default=5, type=click.IntRange(2), metavar="N", show_default=True, help="For --l1 cv."
)
@click.option(
    "--seed", default=0, type=click.IntRange(0), metavar="N", show_default=True, help="For --l1 cv."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@click.option("--save", type=_OUTPUT, metavar="FILE", help="Save the model, for numeric predict.")
@click.option(
    "--plot", type=_OUTPUT, callback=_picture, metavar="FILE", help="Draw the fit: PNG, SVG or PDF."
)
def fit(
    path: Path,
    target: str,
    features: list[str] | None,
    all_features: bool,
    categorical: list[str] | None,
    drop_missing: bool,
    sheet: str | None,
    skip_rows: list[range],
    decimal: str,
    header: bool | None,
    no_totals: bool,
    encoding: str | None,
    l1: float | None,
    l2: float,
    standardize: bool,
    folds: int,
    seed: int,
    as_json: bool,
    save: Path | None,
    plot: Path | None,
) -> None:
    """Fit a CSV, TSV or xlsx file: logistic regression for two classes, softmax regression for more."""
    _check_fit_options(click.get_current_context())
    picture = _PICTURES[plot.suffix.lower() if plot else ".png"]
    check_option("--save", save, SAVED_FIT, {path: "the table"})
    check_option("--plot", plot, picture, {path: "the table", save: "the file of --save"})
    request = Request([target], 2, sheet, skip_rows, _MARKS.get(decimal), encoding, header, not no_totals)
    wanted = Choice(target, features, categorical or (), all_features, drop_missing)
    with _reading(path, _FIT_ADVICE):
        sample = read_sample(read_table(path, request, _note), wanted, _note)
        if l1 is None:
            choice = _cross_validate(sample, standardize, folds, seed)
            result = choice.fit
        else:
            choice, problem = None, pose_classifier(sample.features, sample.labels)
            result = (problem.standardized() if standardize else problem).fit(Penalty(l2=l2, l1=l1))
        report = (
            json.dumps(_as_json(result, sample, choice), indent=2)
            if as_json
            else _with_flags(result.summary())
        )
    if save:
        with _reading(save, {}), writing(save):
            result.save(save)
    if plot:
        with _reading(plot, {}), writing(plot):
            write(plot, _draw(result, sample, choice, plot.suffix[1:].lower()), picture)
    show(report)


@main.command()
@click.argument("model", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("path", metavar="TABLE", callback=_table)
@click.option("--keep", callback=_names, metavar="A,B", help="Columns to copy to the output, such as a name.")
@click.option("--allow-missing", is_flag=True, help="Leave the prediction empty where a cell is missing.")
@_reading_options
@click.option("--out", type=_OUTPUT, metavar="FILE", help="Write to this file instead of standard output.")
def predict(
    model: Path,
    path: Path,
    keep: list[str] | None,
    allow_missing: bool,
    sheet: str | None,
    skip_rows: list[range],
    decimal: str,
    header: bool | None,
    no_totals: bool,
    encoding: str | None,
    out: Path | None,
) -> None:
    """Write as CSV each row's likeliest class and probabilities, by a model from numeric fit --save."""
    check_option("--out", out, PREDICTIONS, {model: "the model", path: "the table"})
    if out and out.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise click.UsageError("--out writes CSV, which a spreadsheet opens if its name ends in .csv")
    try:
        saved = load_fit(model)
    except OSError as error:
        raise Unusable(f"{model}: {error.strerror}") from None
    except ValueError as error:
        raise Unusable(str(error)) from None
    if not saved.features:
        raise Unusable(f"{model}: the fit has no features, so it predicts the same for every row")
    request = Request(
        [each.name for each in saved._variables],
        1,
        sheet,
        skip_rows,
        _MARKS.get(decimal),
        encoding,
        header,
        not no_totals,
    )
    with _reading(path, _PREDICT_ADVICE):
        table = read_table(path, request, _note)
        content = predictions_as_csv(saved, table, keep or (), allow_missing, _note)
    if out:
        with writing(out):
            write(out, content, PREDICTIONS)
    elif sys.stdout.isatty():
        show(printable(content, kept="\n").removesuffix("\n"))
    else:
        show(content.encode(errors="backslashreplace"))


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

    with writing(out, is_folder=True):
        page = write_examples(out, language)
    show(printable(f"Wrote {page}"))


def _note(text: str) -> None:
    remark("Note", f"{text}.")


def _with_flags(text: str) -> str:
    for arguments, flags in _FLAGS.items():
        text = text.replace(arguments, flags)
    return text


@contextmanager
def _reading(path: Path, advice: dict[type, str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unusable(f"{path}: {error.strerror}") from None
    except (ValueError, ConvergenceError) as error:
        raise Unusable(f"{path}: {_with_flags(str(error))}{advice.get(type(error), '')}") from None


def _check_fit_options(context: click.Context) -> None:
    options = context.params
    if options["features"] is not None and options["all_features"]:
        raise click.UsageError("give --features or --all-features, not both")
    if options["l1"] is None and options["l2"]:
        raise click.UsageError("--l1 cv chooses a lasso penalty alone, so it cannot go with --l2")
    for name in ("folds", "seed"):
        if options["l1"] is not None and context.get_parameter_source(name) is not ParameterSource.DEFAULT:
            raise click.UsageError(f"--{name} is for --l1 cv")
    if options["standardize"] and options["l1"] == options["l2"] == 0:
        _note("--standardize changes nothing without --l1 or --l2")


def _cross_validate(sample: Sample, standardize: bool, folds: int, seed: int) -> PenaltyChoice:
    settings: dict[str, Any] = {"folds": folds, "seed": seed, "standardize": standardize, "measure": "loss"}
    choice = choose_penalty(sample.features, sample.labels, "l1", **settings)
    if choice.best == choice.values.min():  # the usual range stops too soon for a long table
        weaker = choose_penalty(sample.features, sample.labels, "l1", choice.best * _WEAKER, **settings)
        curve: dict[str, Any] = {
            name: np.r_[getattr(choice, name)[:-1], getattr(weaker, name)]
            for name in ("values", "errors", "std_errors")
        }
        choice = replace(weaker, **curve)
    _note(
        f"{folds}-fold cross-validation chose --l1 {choice.best:.6g}, "
        f"with a held-out loss of {choice.errors.min():.4g} a row"
    )
    if choice.best == choice.values.min():
        _note("that is the weakest penalty that was tried, so a weaker one may predict better still")
    if not standardize:
        _note("the penalty depends on the units of the columns: --standardize would treat them alike")
    return choice


def _draw(result: Fit, sample: Sample, choice: PenaltyChoice | None, form: str) -> bytes:
    from numeric.plots.overview import draw_overview  # late, since it needs matplotlib

    with warnings.catch_warnings(record=True) as caught:  # such as a letter that the font lacks
        warnings.simplefilter("always", UserWarning)
        picture = draw_overview(result, sample.features.matrix, sample.labels, choice, form)
    if caught:
        _note(f"the plot may be flawed: {str(caught[0].message).rstrip('.')}")
    return picture


def _as_json(result: Fit, sample: Sample, choice: PenaltyChoice | None) -> dict[str, Any]:
    values = {
        "classes": result.classes,
        "features": result.features,
        "intercept": result.intercept,
        "coef": result.coef,
        "std_errors": None if result._why_no_errors else result.std_errors,
        "loss": result.loss,
        "l1": result.l1,
        "l2": result.l2,
        "levels": {each.name: each.levels for each in result._variables if each.levels},
        "penalty_scales": result._spreads,
        "dropped_rows": sample.dropped,
        "cross_validation": choice and {"l1": choice.values.tolist(), "loss": choice.errors.tolist()},
    }
    return {
        name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in values.items()
    }
