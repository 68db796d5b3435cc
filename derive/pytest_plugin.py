"""`pytest --derive-docs` collects documents as tests, one for each file."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("derive", "proofreading formulas")
    group.addoption(
        "--derive-docs", action="store_true", help="check the formulas in Markdown, TeX and notebooks"
    )
    group.addoption("--derive-given", type=Path, metavar="FILE", help="a file of macros and givens for them")
    group.addoption("--derive-strict", action="store_true", help="also fail on a claim that is unchecked")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not parent.config.getoption("derive_docs"):
        return None
    from derive.proofreading.passages import SUFFIXES, files_in

    if file_path.suffix.lower() not in SUFFIXES:
        return None
    # A chapter that another file inputs is read there, with its macros.
    is_named = parent.session.isinitpath(file_path)
    folders = [each for each in file_path.parents if each.is_relative_to(parent.config.rootpath)][:2]
    is_input = file_path.suffix == ".tex" and any(file_path not in files_in([each]) for each in folders)
    return None if is_input and not is_named else _Document.from_parent(parent, path=file_path)


class _Document(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield _Formulas.from_parent(self, name="formulas")


class _Formulas(pytest.Item):
    def runtest(self) -> None:
        import click

        from derive.documents import BadDocument
        from derive.proofreading import check_file, output

        try:
            findings = check_file(self.path, self.config.getoption("derive_given") or ())
        except BadDocument as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        failing = ("refuted", "unchecked") if self.config.getoption("derive_strict") else ("refuted",)
        if any(each.status in failing for each in findings):
            pytest.fail(click.unstyle(output.as_text(findings)), pytrace=False)

    def reportinfo(self) -> tuple[Any, int | None, str]:
        return self.path, 0, f"formulas of {self.path.name}"
