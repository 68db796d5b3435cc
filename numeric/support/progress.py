"""A progress bar on standard error, for work that lasts and only in a terminal."""

from __future__ import annotations

import sys
import time
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_PATIENCE = 1.0  # seconds before anything is shown
_current: ContextVar[Task | None] = ContextVar("task", default=None)


class Task:
    """`with Task(title, total):` counts `advance()` out of that many fits, or else the solver's steps.

    A task inside another is part of it, and shows nothing of its own.
    """

    def __init__(self, title: str, total: int | None = None) -> None:
        self.title, self.total, self.done, self.steps = title, total, 0, 0
        self.unit = "fits"
        self._bar: Progress | None = None

    def __enter__(self) -> None:
        self._start = time.monotonic()
        self._token = _current.set(_current.get() or self)

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)
        if self._bar is not None:
            self._bar.stop()

    def show(self) -> None:
        if self._bar is None and time.monotonic() - self._start >= _PATIENCE and _is_terminal():
            self._bar = _start_bar(self)
        if self._bar:
            count = f"step {self.steps}" if self.total is None else f"{self.done} of {self.total} {self.unit}"
            self._bar.update(self._bar.task_ids[0], total=self.total, completed=self.done, count=count)


def pulse() -> None:
    """A solver has taken a step."""
    if task := _current.get():
        task.steps += 1
        task.show()


def expect(total: int, unit: str) -> None:
    """Count afresh, now that the amount of work is known."""
    if task := _current.get():
        task.total, task.done, task.unit = total, 0, unit


def advance(count: int = 1) -> None:
    if task := _current.get():
        task.done += count
        task.show()


def _is_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def _start_bar(task: Task) -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(), "{task.fields[count]}", TimeElapsedColumn())
    bar = Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False
    )
    bar.add_task(task.title, total=task.total, count="")
    bar.start()
    return bar
