"""A limit on time that holds on any thread, and on code that never looks at a clock."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import TypeVar

Result = TypeVar("Result")


class OutOfTime(Exception):
    """The work was given up."""


class _Stop(BaseException):
    """Raised inside the worker. No `except Exception` on its way swallows it."""


class Budget:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._deadline = monotonic() + seconds

    def run(self, work: Callable[[], Result], share: float = 1.0) -> Result:
        """Do the work on a thread of its own, for at most a share of the time that is left."""
        results: list[Result] = []
        errors: list[Exception] = []

        def attempt() -> None:
            with suppress(_Stop):
                try:
                    results.append(work())
                except Exception as error:
                    errors.append(error)

        worker = threading.Thread(target=attempt, daemon=True)
        try:
            worker.start()
            worker.join(min(max(self._deadline - monotonic(), 0) * share, threading.TIMEOUT_MAX))
        finally:
            while worker.is_alive() and not (results or errors):
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(worker.ident or 0), ctypes.py_object(_Stop))
                worker.join(0.05)
        if errors:
            raise errors[0]
        if not results:
            raise OutOfTime
        return results[0]
