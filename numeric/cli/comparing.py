"""`numeric compare`."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path

import click

from derive.files.commands import Unusable, show
from numeric.cli.common import INPUT, loaded
from numeric.results import comparison
from numeric.results.deviance import free_coefficients
from numeric.support.display import Grid


@click.command()
@click.argument("smaller", type=INPUT)
@click.argument("larger", type=INPUT)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
def compare(smaller: Path, larger: Path, as_json: bool) -> None:
    """Test a model against a larger one that includes it. Both come from numeric fit --save, on the same rows."""
    fits = loaded(smaller), loaded(larger)
    try:
        test = comparison.compare(*fits)
    except ValueError as error:
        raise Unusable(f"{smaller} and {larger}: {error}") from None
    rows = [
        [
            str(path),
            str(free_coefficients(fit)),
            *(f"{each:.6g}" for each in (fit.deviance, fit.aic, fit.bic)),
        ]
        for path, fit in zip((smaller, larger), fits, strict=True)
    ]
    grid = Grid(
        ["model", "coefficients", "deviance", "AIC", "BIC"], rows, "Likelihood-ratio test", [f"{test}."]
    )
    show(json.dumps(asdict(test), indent=2) if as_json else grid.text())
