"""`numeric fit`."""

from __future__ import annotations

import json
import warnings
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import click
import numpy as np
from click.core import ParameterSource

from derive.files.commands import check_option, show, writing
from derive.files.outputs import SVG, Kind, write
from numeric.cli.common import (
    DECIMAL_ADVICE,
    OUTPUT,
    REMEDIES,
    checked_by,
    failing_clearly,
    level_option,
    names,
    note,
    reading_options,
    table_path,
)
from numeric.cli.modelling import Modelling, modelling_options
from numeric.fitting.building import fit_problem
from numeric.fitting.selection import PenaltyChoice, choose_l1_widely
from numeric.inputs.cells import (
    AmbiguousNumberError,
    MarkOrLevelError,
    MissingCellError,
    WordAmongNumbersError,
)
from numeric.results.draws import Draws
from numeric.results.fit import Fit
from numeric.results.saving import SAVED_FIT
from numeric.results.state import (
    variables_of,
    why_no_errors,
)
from numeric.results.summary import Summary, summarise
from numeric.support.arguments import read_amount
from numeric.support.arrays import Array
from numeric.support.wording import shown
from numeric.tables.formats import read_table
from numeric.tables.rows import Request
from numeric.tables.samples import Choice, Sample, read_sample

_PICTURES = {
    ".png": Kind("a PNG picture", rb"\x89PNG"),
    ".svg": SVG,
    ".pdf": Kind("a plot", rb"%PDF.*?/Producer ?\(Matplotlib"),
}
_FIT_ADVICE: dict[type, str] = {
    AmbiguousNumberError: DECIMAL_ADVICE,
    MarkOrLevelError: ". Pass --drop-missing to leave out such rows; or, to keep it as a name, --categorical",
    MissingCellError: ". Fill it in, or pass --drop-missing to leave out such rows",
    WordAmongNumbersError: ". If the column holds categories, name it in --categorical",
}
_CLASHES = {
    "prior": ("l1", "l2", "prior_sd", "prior_mean", "standardize"),
    "prior_sd": ("l2", "standardize"),
    "prior_mean": ("standardize",),
    "trials": ("positive",),
    "posterior": ("l1",),
}
_strength = checked_by(read_amount)


def _strength_or_cv(context: click.Context, option: click.Parameter, text: str) -> float | None:
    try:
        return None if text.casefold() == "cv" else _strength(context, option, float(text))
    except ValueError:
        raise click.BadParameter(f"it must be a number, or cv, not {shown(text)}") from None


def _picture(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in _PICTURES:
        raise click.BadParameter(f"the name must end in one of {', '.join(_PICTURES)}")
    return path


@click.command()
@click.argument("path", metavar="TABLE", callback=table_path)
@click.option("--target", required=True, metavar="COLUMN", help="The column of classes to predict.")
@click.option(
    "--features",
    callback=names,
    metavar="A,B,A:B",
    help="The columns to predict from, and their products. Default: all that hold numbers.",
)
@click.option("--all-features", is_flag=True, help="Use the columns of text as well as those of numbers.")
@click.option(
    "--categorical", callback=names, metavar="A,B", help="Use these as categories, whatever they hold."
)
@click.option(
    "--drop-missing", is_flag=True, help="Drop the rows that have a missing cell in a column in use."
)
@click.option("--trials", metavar="COLUMN", help="The numbers of trials. The target then counts successes.")
@click.option("--offset", callback=names, metavar="COLUMN", help="Add it to the score, with no coefficient.")
@reading_options
@modelling_options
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
    "--seed",
    default=0,
    type=click.IntRange(0),
    metavar="N",
    show_default=True,
    help="For --l1 cv and --posterior.",
)
@click.option(
    "--intervals",
    "method",
    default="wald",
    type=click.Choice(["wald", "profile"], case_sensitive=False),
    show_default=True,
    help="Their method.",
)
@click.option(
    "--posterior", is_flag=True, help="Summarise draws from the exact posterior, in place of the optimum."
)
@level_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@click.option("--save", type=OUTPUT, metavar="FILE", help="Save the model, for numeric predict.")
@click.option("--plot", type=OUTPUT, callback=_picture, metavar="FILE", help="Draw the fit: PNG, SVG or PDF.")
def fit(
    path: Path,
    target: str,
    features: list[str] | None,
    all_features: bool,
    categorical: list[str] | None,
    drop_missing: bool,
    trials: str | None,
    offset: list[str] | None,
    l1: float | None,
    l2: float,
    standardize: bool,
    folds: int,
    seed: int,
    method: str,
    posterior: bool,
    level: float,
    as_json: bool,
    save: Path | None,
    plot: Path | None,
    **others: Any,
) -> None:
    """Fit a CSV, TSV or xlsx file: logistic regression for two classes, softmax regression for more."""
    _check_fit_options(click.get_current_context())
    picture = _PICTURES[plot.suffix.lower() if plot else ".png"]
    check_option("--save", save, SAVED_FIT, {path: "the table"})
    check_option("--plot", plot, picture, {path: "the table", save: "the file of --save"})
    modelling = Modelling(**{each.name: others.pop(each.name) for each in fields(Modelling)})
    request = Request([target], 2, **others)
    wanted = Choice(target, features, categorical or (), all_features, drop_missing, offset or (), trials)
    with failing_clearly(path, _FIT_ADVICE):
        sample = read_sample(read_table(path, request, note), wanted, note)
        problem = modelling.problem(sample)
        choice = _cross_validate(sample, problem.weights, standardize, folds, seed) if l1 is None else None
        penalty = modelling.penalty(problem, l2, choice.best if choice else l1 or 0.0)
        result = fit_problem(problem.standardized() if standardize else problem, penalty)
        summary = summarise(result, level, REMEDIES, method)
        draws = result.sample(seed=seed) if posterior else None
        if as_json:
            values = _as_json(result, summary, sample, choice)
            report = json.dumps(values | {"posterior": draws and _draws_as_json(draws, level)}, indent=2)
        else:
            report = draws.summary(level) if draws else summary
    if save:
        with failing_clearly(save, {}), writing(save):
            result.save(save)
    if plot:
        with failing_clearly(plot, {}), writing(plot):
            write(plot, _draw(result, sample, choice, plot.suffix[1:].lower()), picture)
    show(report)


def _check_fit_options(context: click.Context) -> None:
    options = context.params
    if options["features"] is not None and options["all_features"]:
        raise click.UsageError("give --features or --all-features, not both")
    if options["l1"] is None and options["l2"]:
        raise click.UsageError("--l1 cv chooses a lasso penalty alone, so it cannot go with --l2")
    given = {
        name
        for name, value in options.items()
        if value not in (None, False) or (name == "l1" and value is None)
    }
    for first, others in _CLASHES.items():
        if first in given and (clashes := given.intersection(others)):
            raise click.UsageError(f"--{first} cannot go with --{min(clashes)}".replace("_", "-"))
    if options["l1"] is None and (clashes := given & {"offset", "trials", "prior_sd", "prior_mean"}):
        raise click.UsageError(
            f"--l1 cv cannot go with --{min(clashes).replace('_', '-')}: give --l1 a number"
        )
    typed = {name for name in options if context.get_parameter_source(name) is not ParameterSource.DEFAULT}
    if "folds" in typed and options["l1"] is not None:
        raise click.UsageError("--folds is for --l1 cv")
    if "seed" in typed and options["l1"] is not None and not options["posterior"]:
        raise click.UsageError("--seed is for --l1 cv and --posterior")
    if "method" in typed and options["posterior"]:
        raise click.UsageError("--posterior has intervals of its own, so it cannot go with --intervals")
    if options["standardize"] and options["l1"] == options["l2"] == 0:
        note("--standardize changes nothing without --l1 or --l2")


def _cross_validate(
    sample: Sample, weights: Array, standardize: bool, folds: int, seed: int
) -> PenaltyChoice:
    choice = choose_l1_widely(
        sample.features, sample.labels, weights=weights, folds=folds, seed=seed, standardize=standardize
    )
    note(
        f"{folds}-fold cross-validation chose --l1 {choice.best:.6g}, "
        f"with a held-out loss of {choice.errors.min():.4g} a row"
    )
    if choice.best == choice.values.min():
        note("that is the weakest penalty that was tried, so a weaker one may predict better still")
    if not standardize:
        note("the penalty depends on the units of the columns: --standardize would treat them alike")
    return choice


def _draw(result: Fit, sample: Sample, choice: PenaltyChoice | None, form: str) -> bytes:
    from numeric.plots.overview import draw_overview  # late, since it needs matplotlib

    with warnings.catch_warnings(record=True) as caught:  # such as a letter that the font lacks
        warnings.simplefilter("always", UserWarning)
        picture = draw_overview(
            result, sample.features.matrix, sample.labels, sample.offset, sample.trials, choice, form
        )
    if caught:
        note(f"the plot may be flawed: {str(caught[0].message).rstrip('.')}")
    return picture


def _as_json(result: Fit, summary: Summary, sample: Sample, choice: PenaltyChoice | None) -> dict[str, Any]:
    ends = [summary.columns[end] for end in ("lower", "upper") if end in summary.columns]
    aic = bic = None
    with suppress(ValueError):  # not every fit has them
        aic, bic = result.aic, result.bic
    values = {
        "classes": result.classes,
        "positive": None
        if result.coef.ndim > 1
        else np.asarray(result.classes)[result.state.likelihood.positive].item(),
        "features": result.features,
        "intercept": result.intercept,
        "coef": result.coef,
        "std_errors": None if why_no_errors(result) else result.std_errors,
        "intervals": np.stack(ends, axis=-1) if ends else None,
        "loss": result.loss,
        "log_likelihood": result.log_likelihood,
        "deviance": result.deviance,
        "aic": aic,
        "bic": bic,
        "l1": result.l1,
        "l2": result.l2,
        "levels": {each.name: each.levels for each in variables_of(result) if each.levels},
        "penalty_scales": result.state.spreads,
        "dropped_rows": sample.dropped,
        "cross_validation": choice and {"l1": choice.values.tolist(), "loss": choice.errors.tolist()},
    }
    return {
        name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in values.items()
    }


def _draws_as_json(draws: Draws, level: float) -> dict[str, Any]:
    arrays = {
        "mean": draws.mean,
        "std": draws.std,
        "intervals": draws.interval(level),
        "ess": draws.ess,
        "r_hat": draws.r_hat,
    }
    return {name: each.tolist() for name, each in arrays.items()} | {"divergences": draws.divergences}
