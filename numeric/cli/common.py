"""What the commands on tables share: their options, and their words for notes and errors."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from derive.files.commands import Unusable, encoding_option, remark
from numeric.errors import AdvisedError, ConvergenceError, Remedy
from numeric.inputs.cells import (
    MARK_NAMES,
)
from numeric.results.fit import Fit, load_fit
from numeric.support.arguments import read_level
from numeric.support.wording import shown
from numeric.tables.athletes import ATHLETES

_MARKS = {name: mark for mark, name in MARK_NAMES.items()}
INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)
DECIMAL_ADVICE = ". Pass --decimal point for the first, or --decimal comma for the second"
REMEDIES = {
    Remedy.WEAK_PRIOR: "a prior, such as --l2 0.01",
    Remedy.WEAK_PRIOR_OR_FIRTH: "a prior, such as --l2 0.01, or take Firth's estimate: --prior jeffreys",
    Remedy.PRIOR: "a prior, such as --l2 1",
    Remedy.STRONGER_PRIOR: "A stronger prior (a larger --l2) cures that",
    Remedy.LARGER_L2: "use a larger --l2",
    Remedy.PENALTY: "pass --l2 or --l1",
    Remedy.NEWTON: "",
    Remedy.TRIALS: "make the numbers of successes the target, and name the column of trials in --trials. "
    "If they are classes, name the target in --categorical",
}


def names(context: click.Context, option: click.Parameter, text: str | None) -> list[str] | None:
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


def table_path(context: click.Context, argument: click.Parameter, name: str) -> Path:
    if name == ATHLETES.name and not Path(name).exists():
        note(f"there is no {name} here, so this is the athletes' table from the package")
        return ATHLETES
    return Path(str(click.Path(exists=True, dir_okay=False).convert(name, argument, context)))


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """They arrive as the fields of a `Request`."""
    options = [
        click.option(
            "--sheet", metavar="NAME", help="A workbook's sheet. Default: the one with the columns."
        ),
        click.option(
            "--skip-rows",
            "skipped",
            callback=_spans,
            metavar="N,N-M",
            help="Lines that are not data, by number.",
        ),
        click.option(
            "--decimal",
            "decimal_mark",
            type=click.Choice(list(_MARKS)),
            callback=lambda _, __, name: _MARKS.get(name),
            help="The decimal mark, if it is in doubt.",
        ),
        click.option(
            "--header/--no-header",
            "has_header",
            default=None,
            help="Whether there is one. Without, the columns are called 1, 2 and so on.",
        ),
        click.option("--no-totals", is_flag=True, help="Every row is data, even one that looks like totals."),
        encoding_option,
    ]
    return with_options(command, options)


def with_options(command: Callable[..., None], options: Sequence[Callable[..., Any]]) -> Callable[..., None]:
    for option in reversed(options):
        command = option(command)
    return command


def checked_by(
    read: Callable[[float, str], float],
) -> Callable[[click.Context, click.Parameter, float], float]:
    """An option's callback, from the library's check of such an argument."""

    def check(context: click.Context, option: click.Parameter, value: float) -> float:
        try:
            return read(value, "it")
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return check


level_option = click.option(
    "--level",
    default=0.95,
    callback=checked_by(read_level),
    metavar="X",
    show_default=True,
    help="That of the intervals.",
)


def loaded(path: Path) -> Fit:
    try:
        return load_fit(path)
    except OSError as error:
        raise Unusable(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise Unusable(str(error)) from None


def note(text: str) -> None:
    remark("Note", f"{text}.")


@contextmanager
def failing_clearly(path: Path, advice: dict[type, str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unusable(f"{path}: {error.strerror}") from None
    except (ValueError, ConvergenceError) as error:
        text = error.worded(REMEDIES) if isinstance(error, AdvisedError) else error
        raise Unusable(f"{path}: {text}{advice.get(type(error), '')}") from None
