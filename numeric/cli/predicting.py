"""`numeric predict`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import click
import numpy as np
from click.core import ParameterSource

from derive.files.commands import Unusable, check_option, show, writing
from derive.files.outputs import write
from derive.files.printing import printable
from numeric.cli.common import (
    DECIMAL_ADVICE,
    INPUT,
    OUTPUT,
    failing_clearly,
    level_option,
    loaded,
    names,
    note,
    reading_options,
    table_path,
)
from numeric.inputs.cells import (
    AmbiguousNumberError,
    MissingCellError,
)
from numeric.results.state import (
    variables_of,
)
from numeric.tables.formats import read_table
from numeric.tables.predictions import PREDICTIONS, predictions_as_csv
from numeric.tables.rows import Request

_PREDICT_ADVICE: dict[type, str] = {
    AmbiguousNumberError: DECIMAL_ADVICE,
    MissingCellError: ". Fill it in, or pass --allow-missing to leave such rows without a prediction",
}


@click.command()
@click.argument("model", type=INPUT)
@click.argument("path", metavar="TABLE", callback=table_path)
@click.option("--keep", callback=names, metavar="A,B", help="Columns to copy to the output, such as a name.")
@click.option("--allow-missing", is_flag=True, help="Leave the prediction empty where a cell is missing.")
@click.option(
    "--offset", callback=names, metavar="COLUMN", help="Default: the one that the fit was made with."
)
@click.option("--intervals", is_flag=True, help="Add an interval for the probability of the modelled class.")
@level_option
@reading_options
@click.option("--out", type=OUTPUT, metavar="FILE", help="Write to this file instead of standard output.")
def predict(
    model: Path,
    path: Path,
    keep: list[str] | None,
    allow_missing: bool,
    offset: list[str] | None,
    intervals: bool,
    level: float,
    out: Path | None,
    **reading: Any,
) -> None:
    """Write as CSV each row's likeliest class and probabilities, by a model from numeric fit --save."""
    check_option("--out", out, PREDICTIONS, {model: "the model", path: "the table"})
    if out and out.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise click.UsageError("--out writes CSV, which a spreadsheet opens if its name ends in .csv")
    if (
        not intervals
        and click.get_current_context().get_parameter_source("level") is not ParameterSource.DEFAULT
    ):
        raise click.UsageError("--level is for --intervals")
    saved = loaded(model)
    if saved.state.offset_names == () and not offset:
        raise Unusable(f"{model}: the fit was made with an offset: name its column in --offset")
    if intervals:
        with failing_clearly(model, {}):
            saved.predict_interval(np.zeros((1, len(saved.features))), offset=0)
    if not saved.features:
        raise Unusable(f"{model}: the fit has no features, so it predicts the same for every row")
    request = Request([each.name for each in variables_of(saved)], **reading)
    with failing_clearly(path, _PREDICT_ADVICE):
        table = read_table(path, request, note)
        content = predictions_as_csv(
            saved,
            table,
            keep or (),
            allow_missing,
            note,
            offset or saved.state.offset_names or (),
            level if intervals else None,
        )
    if out:
        with writing(out):
            write(out, content, PREDICTIONS)
    elif sys.stdout.isatty():
        show(printable(content, kept="\n").removesuffix("\n"))
    else:
        show(content.encode(errors="backslashreplace"))
