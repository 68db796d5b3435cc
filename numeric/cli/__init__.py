"""The `numeric` command: its options, its notes and its words for errors. It computes nothing. Others use `main`."""

from pathlib import Path

import click

from derive.files.commands import Command, language_option, show, writing
from derive.files.printing import printable
from numeric.cli.comparing import compare
from numeric.cli.fitting import fit
from numeric.cli.predicting import predict


@click.group(cls=Command, commands=[fit, predict, compare])
@click.version_option(package_name="bayes-derive")
def main() -> None:
    """Fit classifiers to tables, compare them, predict with them, and compute the course's worked examples."""


@main.command()
@click.option(
    "--out",
    default="book",
    show_default=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to: the book's, for the links to work.",
)
@language_option
def examples(out: Path, language: str) -> None:
    """Compute the course's worked examples and draw its figures, on a page beside the book."""
    from numeric.examples import write_examples  # late, since it needs matplotlib

    with writing(out, is_folder=True):
        page = write_examples(out, language)
    show(printable(f"Wrote {page}"))
