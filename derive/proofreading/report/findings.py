"""`check_file`: from a document to its findings."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from derive.files.documents import Document
from derive.proofreading.context import Mention, Offer, Role, Statements, Task, offers, tidy
from derive.proofreading.judge import form
from derive.proofreading.judge.outcomes import ROLES, Outcome, unchecked
from derive.proofreading.report.wording import worded
from derive.proofreading.report.work import judged
from derive.proofreading.source import Place, Reader, files_in
from derive.verdict import Counterexample, Status, Verdict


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
    role: Role = field(default="claim", repr=False)
    why: str = field(default="", repr=False)  # the verdict's reason, without the definitions
    used: tuple[str, ...] = field(default=(), repr=False)  # those definitions, each with its line

    @property
    def status(self) -> str:
        return self.verdict.status if self.role == "claim" else self.role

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
    reader = Reader(encoding, [Path(path)])
    proofs = [Proof.read(reader, each, [givens]) for each in files_in([Path(path)], encoding)]
    found = findings(proofs, judged({proof.path: proof.tasks for proof in proofs}))
    return [each for each in found if each.role == "claim"]


@dataclass
class Proof:
    """A document that has been read, and not yet judged."""

    path: Path
    statements: Statements
    offers: list[Offer]

    @classmethod
    def read(cls, reader: Reader, path: Path, givens: Sequence[Document]) -> Proof:
        statements = Statements().read(reader.read(path, givens))
        return cls(path, statements, list(offers(statements.statements)))

    @property
    def tasks(self) -> list[Task]:
        return [each.task for each in self.offers]


@dataclass
class _Judged:
    mention: Mention
    outcome: Outcome
    used: Sequence[Mention] = ()


def findings(
    proofs: Sequence[Proof], results: Iterable[list[Outcome]], language: str = "en"
) -> list[Finding]:
    remaining, found = iter(results), []
    for proof in proofs:
        own = list(_in_order(proof, [next(remaining) for _ in proof.offers]))
        wrong = {_spot(each.mention.place) for each in own if each.outcome.status == "refuted"}
        found += [_finding(each, wrong, language) for each in own]
    next(remaining, None)  # so that a progress bar ends, and the cache is saved
    return found


def _spot(place: Place) -> tuple[int, int]:
    return id(place.document), place.offset


def _in_order(proof: Proof, results: list[list[Outcome]]) -> Iterator[_Judged]:
    of_formula: dict[int, list[_Judged]] = {}
    for offer, outcomes in zip(proof.offers, results, strict=True):
        of_formula.setdefault(id(offer.statement.formula), []).extend(
            _Judged(mention, outcome, [offer.mentions[each] for each in outcome.uses])
            for mention, outcome in zip(offer.statement.mentions, outcomes, strict=True)
        )
    formulas = proof.statements.formulas
    for number, formula in enumerate(formulas):
        own = of_formula.get(id(formula), [])
        faults = [
            _Judged(Mention(tidy(formula.text), formula.place(offset)), each)
            for offset, each in form.faults(formulas, number)
        ]
        if formula.problem and formula.has_relation and not faults:
            outcome = unchecked("it cannot be read: {}", str(formula.problem))
            faults = [_Judged(Mention(tidy(formula.text), formula.place(formula.problem.offset)), outcome)]
        yield from sorted([*own, *faults], key=lambda each: each.mention.place.offset)
    for each in proof.statements.missing:
        why = (
            "this input is not read: it is outside the project"
            if each.is_outside
            else "this input is missing"
        )
        yield _Judged(Mention(each.command, each.place), unchecked(why))


def _finding(judged: _Judged, wrong: set[tuple[int, int]], language: str) -> Finding:
    outcome, place = judged.outcome, judged.mention.place
    mentions = list({_spot(each.place): each for each in judged.used}.values())
    carried = next((each for each in mentions if _spot(each.place) in wrong), None)
    if carried and outcome.status in ("proved", "tested", "refuted"):
        outcome, mentions = (
            unchecked("it rests on {}, which is refuted", _where(carried.place, place, language)),
            [],
        )
    why = worded(outcome.reason, language, *outcome.details)
    used = tuple(f"{each.text} ({_where(each.place, place, language)})" for each in mentions)
    example = (
        Counterexample(tuple((name, value) for name, value in outcome.point), *outcome.values)
        if outcome.values
        else None
    )
    role = cast(Role, outcome.status if outcome.status in ROLES else "claim")
    status = cast(Status, outcome.status if role == "claim" else "unchecked")
    reason = worded("{}, using: {}", language, why, "; ".join(used)) if used else why
    document, verdict = place.document, Verdict(status, reason, example, outcome.slip, outcome.hint)
    column = place.offset - document.start_of_line(place.offset) + 1
    line = document.line_text(place.line)
    return Finding(
        str(document.path),
        place.line,
        column,
        document.cell,
        judged.mention.text,
        verdict,
        line,
        role,
        why,
        used,
    )


def _where(used: Place, here: Place, language: str) -> str:
    document = used.document
    parts = [str(document.path)] * (document.path != here.document.path)
    parts += [worded("cell {}", language, document.cell)] * bool(
        document.cell and document.cell != here.document.cell
    )
    return ", ".join([*parts, worded("line {}", language, used.line)])


def any_fails(found: Iterable[Finding], is_strict: bool) -> bool:
    return any(each.status == "refuted" or (is_strict and each.status == "unchecked") for each in found)
