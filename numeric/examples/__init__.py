"""The course's worked examples, computed afresh on a page beside the book. The command uses `write_examples`."""

from __future__ import annotations

from pathlib import Path

from derive.files.outputs import SVG, write
from derive.notation import prose
from derive.writing.page import write_page
from numeric.examples import athletes, inference, revision
from numeric.examples.sheet import Sheet, wording

EXAMPLES = (
    inference.contingency,
    inference.screening,
    inference.dice,
    inference.births,
    inference.tanks,
    inference.coin,
    revision.sigmoid,
    revision.hours,
    athletes.two_measurements,
    athletes.descent,
    athletes.separation,
    athletes.exact_posterior,
    athletes.lasso,
    athletes.sports,
)


def write_examples(out: Path, language: str) -> Path:
    """Write the page and its figures into a folder, and return the page's path."""
    sheets = [Sheet(example.__name__, language) for example in EXAMPLES]
    for example, sheet in zip(EXAMPLES, sheets, strict=True):
        example(sheet)
    for sheet in sheets:
        for name, picture in sheet.pictures.items():
            write(out / name, picture, SVG)
    words = wording(language)["page"]
    sections = [sheet.section() for sheet in sheets]
    return write_page(out, "examples", language, words["title"], sections, f"<p>{prose(words['about'])}</p>")
