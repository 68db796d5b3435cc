"""The command `derive`. Its exit status is 0 if all is well, 1 if something is refuted or stale, 2 for bad input.

Each command imports what it needs, since SymPy is slow to load and `derive check` can start without it.
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from derive.files import commands
from derive.files.commands import (
    UNUSABLE,
    Command,
    Unusable,
    encoding_option,
    language_option,
    remark,
    writing,
)
from derive.files.documents import BadDocument, Document
from derive.files.outputs import HTML, Kind, write
from derive.files.printing import printable

if TYPE_CHECKING:
    from derive.blackboard.formula import Formula

FAILED = 1


@click.group(cls=Command)
@click.version_option(package_name="bayes-derive")
def main() -> None:
    """Formulas of Bayesian inference and logistic classification, derived from their models and proved."""


@main.command("list")
@language_option
def list_formulas(language: str) -> None:
    """Name every formula."""
    from derive.formulas import names
    from derive.formulas.registry import REGISTRY
    from derive.writing.languages import translate

    width = max(map(len, names()))
    for name in names():
        commands.show(f"{name:{width}}  {translate(REGISTRY[name].title, language)}")


def _showing(command: Callable[..., None]) -> Callable[..., None]:
    """The options of both commands that print a formula."""
    options = (
        click.option("--latex", is_flag=True, help="Print only the statement, as LaTeX."),
        click.option("--code", is_flag=True, help="Print only a numpy function that computes it."),
        click.option(
            "--form",
            type=click.Choice(["index", "matrix"], case_sensitive=False),
            help="With sums over indices, or matrices.",
        ),
        click.option(
            "--notation",
            "letters",
            multiple=True,
            metavar="OLD:NEW",
            help=r"Other letters, such as '\beta:\theta'.",
        ),
        language_option,
    )
    for option in reversed(options):
        command = option(command)
    return command


def _show(
    get: Callable[[], Formula],
    latex: bool,
    code: bool,
    form: str | None,
    letters: tuple[str, ...],
    language: str,
) -> None:
    from derive import notation
    from derive.algebra.operators import BadQuestion, Unsupported
    from derive.writing import markers, terminal
    from derive.writing.languages import translate

    if latex and code:
        raise click.UsageError("choose --latex or --code")
    try:
        renaming = markers.notation(list(letters))
        stated = get().written(renaming, form)
        verdict = stated.verify()
        if code or latex:
            text = stated.code().rstrip() if code else notation.display(stated.results, language)
        else:
            outcomes = {"proved": "Every step is proved.", "tested": "Every step is proved or tested."}
            outcome = translate(outcomes[verdict.status], language) if verdict else verdict
            text = f"{terminal.show(stated, language)}\n\n{outcome}"
    except ValueError as error:
        is_underived = isinstance(error, Unsupported) and not isinstance(error, BadQuestion)
        raise (click.ClickException if is_underived else Unusable)(str(error)) from None
    commands.show(text)
    if not verdict:
        raise click.ClickException(f"{stated.name} failed verification: {verdict}")


@main.command()
@click.argument("name")
@_showing
def show(name: str, **options: Any) -> None:
    """Show a formula with its steps, and verify them."""
    from derive.formulas import formula

    _show(lambda: formula(name.lower()), **options)


@main.command("find")
@click.argument("goal")
@click.option("--of", multiple=True, metavar="LETTER", help="The parameter that a named goal is about.")
@click.option("--given", multiple=True, metavar="LATEX", help="A law, a definition, a shape or a range.")
@click.option(
    "--budget", type=click.FloatRange(0, min_open=True), default=30, show_default=True, help="In seconds."
)
@_showing
def find_formula(
    goal: str, of: tuple[str, ...], given: tuple[str, ...], budget: float, **options: Any
) -> None:
    r"""Derive a formula of your own, with its steps, and verify them.

    GOAL is the left side of a line in LaTeX, such as '\nabla_w J'. Or it is a name, with --of: likelihood, mle, map,
    posterior, evidence, predictive, fisher or jeffreys.
    """
    from derive.finding import find

    _show(lambda: find(goal, given, of=of, budget=budget), **options)


@main.command()
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="book", show_default=True)
@language_option
def book(out: Path, language: str) -> None:
    """Verify every formula, and write the book as HTML, Markdown and TeX, with its errata."""
    from derive.formulas import formula, names
    from derive.formulas.errata import errata
    from derive.writing import markdown, tex, web
    from derive.writing.errata import write_errata
    from derive.writing.languages import file_name

    with writing(out, is_folder=True):
        out.mkdir(parents=True, exist_ok=True)
        hidden = not sys.stderr.isatty()
        with click.progressbar(names(), label="Verifying", file=sys.stderr, hidden=hidden) as progress:
            verdicts = {name: formula(name).verify() for name in progress}
        page = web.write_book(out, language)
        write_errata(out, language)
        texts = {("book", "md"): markdown.book(language), ("formulas", "tex"): tex.named_formulas(language)}
        for (stem, suffix), text in texts.items():
            write(out / file_name(stem, language, suffix), text, Kind.like(text))
    counts = Counter(verdict.status for verdict in verdicts.values())
    commands.show(
        f"{len(verdicts)} formulas: {', '.join(f'{count} {each}' for each, count in counts.items())}."
    )
    commands.show(printable(f"Wrote {page}"))
    verdicts |= {f"correction {number}": each.right.verify() for number, each in enumerate(errata(), 1)}
    if failures := [f"{name} failed verification: {each}" for name, each in verdicts.items() if not each]:
        raise click.ClickException("\n".join(failures))


@main.command("check")
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--given",
    "givens",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A file of macros, and of givens, one on each line.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json"], case_sensitive=False),
    default="text",
    show_default=True,
)
@click.option(
    "--strict", is_flag=True, help="Also exit with 1 if a claim is unchecked, or an input is missing."
)
@click.option("--all", "is_all", is_flag=True, help="Show every relation: what holds, and what is no claim.")
@click.option(
    "--report", type=click.Path(dir_okay=False, path_type=Path), help="Write an HTML page of the verdicts."
)
@language_option
@encoding_option
def check_files(
    paths: tuple[Path, ...],
    givens: tuple[Path, ...],
    form: str,
    strict: bool,
    is_all: bool,
    report: Path | None,
    language: str,
    encoding: str | None,
) -> None:
    """Proofread the formulas in Markdown, TeX, notebooks, or folders of them.

    Where a document leaves something out, add a comment `derive: given LATEX` or `derive: skip`.
    """
    from derive.proofreading import source
    from derive.proofreading.report import findings, output, work

    try:
        known = [Document.read(each, encoding) for each in givens]
        files = source.files_in(paths, encoding, lambda text: remark("Note", text))
    except BadDocument as error:
        raise Unusable(str(error)) from None
    reader, proofs, status = source.Reader(encoding, paths), [], 0
    for path in files:
        try:
            proofs.append(findings.Proof.read(reader, path, known))
        except BadDocument as error:
            remark("Error", error)
            status = UNUSABLE
    inputs = [*files, *givens, *(each.path for each in reader.documents.values())]
    commands.check_option("the report", report, HTML, dict.fromkeys(inputs, "a file that is being checked"))
    results = work.judged({proof.path: proof.tasks for proof in proofs}, may_spawn=True)
    count = sum(len(proof.tasks) for proof in proofs)
    with click.progressbar(
        results, count, "Checking", hidden=not sys.stderr.isatty(), file=sys.stderr
    ) as progress:
        found = findings.findings(proofs, progress, language)
    found = [each for each in found if is_all or each.role == "claim"]
    if proofs or form == "json":
        commands.show(output.as_json(found) if form == "json" else output.as_text(found, language, is_all))
    if report and proofs:
        from derive.proofreading.report import page

        with writing(report):
            write(report, page.report(found, language), HTML)
    sys.exit(status or FAILED * findings.any_fails(found, strict))


@main.command("sync")
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--check", is_flag=True, help="Write nothing, and exit with 1 if a formula is stale.")
@language_option
@encoding_option
def sync_files(files: tuple[Path, ...], check: bool, language: str, encoding: str | None) -> None:
    """Fill what stands between the comments `derive: formula NAME`, or `derive: find GOAL`, and `derive: end`.

    The files are Markdown, TeX or notebooks. Add `steps` to a marker for the whole derivation.
    """
    sys.exit(max([_sync_file(path, check, language, encoding) for path in files]))


def _sync_file(path: Path, check: bool, language: str, encoding: str | None) -> int:
    from derive.writing.sync import Unverified, sync

    try:
        synced = sync(path, language, encoding, check)
    except (BadDocument, Unverified, OSError) as error:
        remark("Error", f"{path}: {error.strerror}" if isinstance(error, OSError) else error)
        return FAILED if isinstance(error, Unverified) else UNUSABLE
    lines = [f"{place}: {name} {'is stale' if check else 'updated'}" for place, name in synced.stale]
    state = "up to date" if synced.count else "it has no `derive: formula NAME` or `derive: find GOAL` marker"
    for line in lines or [f"{path}: {state}"]:
        commands.show(printable(line))
    return FAILED if check and synced.stale else 0
