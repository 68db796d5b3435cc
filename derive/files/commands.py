"""What the two commands share: their options for files, and how they speak and fail."""

from __future__ import annotations

import errno
import io
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from derive.files.outputs import RefusedError, Replaceable, check_output
from derive.files.pages import LANGUAGES
from derive.files.printing import printable

UNUSABLE = 2


class Unusable(click.ClickException):
    exit_code = UNUSABLE


class Command(click.Group):
    """Whatever the terminal's encoding, and whatever a message quotes, it ends with that message."""

    def invoke(self, context: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal has Σ
        try:
            return super().invoke(context)
        except click.ClickException as error:
            error.message = printable(error.message, kept="\n")  # type: ignore[misc]
            raise


def show(result: str | bytes) -> None:
    """To standard output. Text gets a line end, and its author has made it printable."""
    try:
        click.echo(result, nl=isinstance(result, str))
    except OSError as error:
        if error.errno == errno.EPIPE:  # click ends quietly, as a reader such as `head` expects
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python would try again at exit
        raise Unusable(f"cannot write the result: {error.strerror}") from None


def remark(label: str, text: object) -> None:
    click.echo(f"{label}: {printable(str(text))}", err=True)


@contextmanager
def writing(path: Path, is_folder: bool = False) -> Iterator[None]:
    """Round the writing of a file, or of the files in a folder."""
    try:
        yield
    except OSError as error:
        name = error.filename if isinstance(error, RefusedError) else f"{'to ' * is_folder}{path}"
        raise Unusable(f"cannot write {name}: {error.strerror}") from None


def check_option(
    flag: str, path: Path | None, replaces: Replaceable, others: Mapping[Path | None, str]
) -> None:
    """Before the work is done. `others` are the command's other files, each with its role."""
    if path is None:
        return
    with writing(path):
        for other, role in others.items():
            if other and _are_one(path, other):
                raise RefusedError(f"{flag} would overwrite {role}", path)
        check_output(path, replaces)


def _are_one(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)


def _encoding(context: click.Context, option: click.Parameter, name: str | None) -> str | None:
    try:
        "".encode(name or "utf-8")
    except (LookupError, ValueError):
        raise click.BadParameter(
            f"{name!r} is not one that Python knows, such as cp1251 or mac-roman"
        ) from None
    return name


encoding_option = click.option(
    "--encoding",
    callback=_encoding,
    metavar="NAME",
    help="For text that is not in UTF-8, UTF-16 or Windows-1252.",
)


language_option = click.option(
    "--lang", "language", type=click.Choice(LANGUAGES, case_sensitive=False), default="en", show_default=True
)
