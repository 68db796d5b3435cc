"""`pytest --derive-docs` collects documents as tests, one for each file.

Every pytest run loads this, so it stands outside the package, and imports none of it until it is asked to.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

_ours: dict[str, ModuleType] = {}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("derive", "proofreading formulas")
    group.addoption(
        "--derive-docs", action="store_true", help="check the formulas in Markdown, TeX and notebooks"
    )
    group.addoption("--derive-given", type=Path, metavar="FILE", help="a file of macros and givens for them")
    group.addoption("--derive-strict", action="store_true", help="also fail on a claim that is unchecked")
    group.addoption("--derive-encoding", metavar="NAME", help="if not UTF-8, UTF-16 or Windows-1252")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not parent.config.getoption("derive_docs"):
        return None
    with _own_package():
        from derive.files.documents import leaves_project
        from derive.files.printing import printable
        from derive.proofreading.source import SUFFIXES, files_in

        if file_path.suffix.lower() not in SUFFIXES:
            return None
        if not parent.session.isinitpath(file_path):
            root = parent.config.rootpath
            if leaves_project(file_path, root):
                return None
            # A chapter that another file inputs is read there, with its macros.
            folders = [each for each in file_path.parents if each.is_relative_to(root)][:2]
            if file_path.suffix == ".tex" and any(file_path not in files_in([each]) for each in folders):
                return None
    node = _Document.from_parent(parent, path=file_path)
    return _Document.from_parent(
        parent, path=file_path, name=printable(node.name), nodeid=printable(node.nodeid)
    )


class _Document(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield _Formulas.from_parent(self, name="formulas")


class _Formulas(pytest.Item):
    def runtest(self) -> None:
        option = self.config.getoption
        with _own_package():
            import click

            from derive.files.documents import BadDocument
            from derive.files.printing import printable
            from derive.proofreading.report import output
            from derive.proofreading.report.findings import any_fails, check_file

            try:
                findings = check_file(self.path, option("derive_given") or (), option("derive_encoding"))
            except BadDocument as error:
                raise pytest.fail.Exception(printable(str(error)), pytrace=False) from None
            if any_fails(findings, option("derive_strict")):
                pytest.fail(click.unstyle(output.as_text(findings)), pytrace=False)

    def reportinfo(self) -> tuple[Any, int | None, str]:
        return self.path, 0, f"formulas of {self.path.name!r}"


@contextmanager
def _own_package() -> Iterator[None]:
    """Meanwhile `derive` is the package beside this file. For the user's tests it may be their own derive.py."""
    theirs = _take_modules()
    sys.modules.update(_ours)
    try:
        if (
            not _ours
            and (spec := PathFinder.find_spec("derive", [str(Path(__file__).parent)]))
            and spec.loader
        ):
            sys.modules["derive"] = module_from_spec(spec)
            spec.loader.exec_module(sys.modules["derive"])
        yield
    finally:
        _ours.update(_take_modules())
        sys.modules.update(theirs)


def _take_modules() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] == "derive"}
