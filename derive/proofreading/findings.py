"""`check_file`: from a document to its findings, judged on all cores."""

from __future__ import annotations

import multiprocessing
import os
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from derive.files.documents import Document
from derive.proofreading.judging import Judgement, judge
from derive.proofreading.knowledge import Mention
from derive.proofreading.meaning import Meaning
from derive.proofreading.source.passages import Reader, files_in
from derive.proofreading.tasks import Task
from derive.verify import Verdict

FEWEST_FOR_A_POOL = 8


@dataclass(frozen=True)
class Finding:
    """The verdict on one claim. The place is that of its sign, counted from 1; in a notebook, within the cell."""

    file: str
    line: int
    column: int
    cell: int | None
    claim: str
    verdict: Verdict
    source_line: str = field(default="", repr=False)

    @property
    def status(self) -> str:
        return self.verdict.status

    @property
    def place(self) -> str:
        return f"{self.file}{f':cell {self.cell}' if self.cell else ''}:{self.line}:{self.column}"


def check_file(
    path: str | os.PathLike[str],
    given: str | os.PathLike[str] | Iterable[str] = (),
    encoding: str | None = None,
) -> list[Finding]:
    """Proofread Markdown, TeX, a notebook or a folder of them. `given` is LaTeX, or the `Path` of a file of givens.

    A file that cannot be used raises a ValueError that begins with its place.
    """
    if isinstance(given, os.PathLike):
        givens = Document.read(Path(given), encoding)
    else:
        lines = [given] if isinstance(given, str) else given
        givens = Document(Path("given"), "\n".join(" ".join(each.splitlines()) for each in lines))
    proofs = [Proof.read(each, [givens], encoding) for each in files_in([Path(path)], encoding)]
    return findings(proofs, judged([task for proof in proofs for task in proof.meaning.tasks]))


@dataclass
class Proof:
    """A document that has been read, and not yet judged."""

    meaning: Meaning
    reader: Reader

    @classmethod
    def read(cls, path: Path, givens: Sequence[Document], encoding: str | None = None) -> Proof:
        proof = cls(Meaning(), Reader(encoding))
        proof.meaning.read(chain(*map(proof.reader.givens, givens), proof.reader.read(path)))
        return proof


def judged(tasks: Sequence[Task], may_spawn: bool = False) -> Iterator[list[Judgement]]:
    """A fresh process would import the caller's script again, so a library call only ever forks."""
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    if (
        cores == 1
        or len(tasks) < FEWEST_FOR_A_POOL
        or not (can_fork or may_spawn)
        or multiprocessing.current_process().daemon
    ):
        yield from map(judge, tasks)
        return
    pool = ProcessPoolExecutor(
        min(cores, len(tasks), 32),
        multiprocessing.get_context("fork" if can_fork else "spawn"),
        _end_with_parent,
    )
    try:
        with warnings.catch_warnings(
            action="ignore", category=DeprecationWarning
        ):  # about the idle threads of BLAS
            results = pool.map(judge, tasks)
        yield from results
    finally:
        pool.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    """A parent that is killed cannot close its pool."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def findings(proofs: Sequence[Proof], results: Iterable[list[Judgement]]) -> list[Finding]:
    remaining, found = iter(results), []
    for proof in proofs:
        judgements = [each for _ in proof.meaning.tasks for each in next(remaining)]
        judgements += [
            Judgement(mention, Verdict("unchecked", why)) for mention, why in proof.meaning.unreadable
        ]
        documents = proof.reader.documents
        order = {key: number for number, key in enumerate(documents)}
        judgements.sort(key=lambda each: (order[each.mention.file, each.mention.cell], each.mention.offset))
        wrong = {
            each.mention.formula: each.mention
            for each in reversed(judgements)
            if each.verdict.status == "refuted"
        }
        found += [
            _finding(each, documents[each.mention.file, each.mention.cell], wrong) for each in judgements
        ]
    next(remaining, None)  # so that a progress bar ends, and a pool closes
    return found


def _finding(judgement: Judgement, document: Document, wrong: dict[object, Mention]) -> Finding:
    mention, verdict = judgement.mention, judgement.verdict
    carried = [
        wrong[each.formula]
        for each in judgement.uses
        if each.formula in wrong and each.formula != mention.formula
    ]
    if verdict and carried:
        verdict = Verdict("unchecked", f"it follows from {_where(carried[0], mention)}, which is refuted")
    elif judgement.uses:
        used = "; ".join(f"{each.text} ({_where(each, mention)})" for each in judgement.uses)
        verdict = replace(verdict, reason=f"{verdict.reason}{USING}{used}")
    start = document.start_of_line(mention.offset)
    return Finding(
        mention.file,
        mention.line,
        mention.offset - start + 1,
        mention.cell,
        mention.text,
        verdict,
        document.line_text(mention.line),
    )


USING = ", using: "


def _where(used: Mention, here: Mention) -> str:
    file = f"{used.file}, " * (used.file != here.file)
    return f"{file}{f'cell {used.cell}, ' if used.cell and used.cell != here.cell else ''}line {used.line}"


def any_fails(found: Iterable[Finding], is_strict: bool) -> bool:
    return any(each.status == "refuted" or (is_strict and each.status == "unchecked") for each in found)
