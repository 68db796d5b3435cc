"""A limit on time that holds on any thread, and on code that never looks at a clock."""

from __future__ import annotations

import ctypes
import gc
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from traceback import walk_stack
from types import FrameType
from typing import TypeVar

Result = TypeVar("Result")
_DELICATE = ("threading", "weakref", "_weakrefset", __name__)


class OutOfTime(Exception):
    """The work was given up."""


class _Stop(BaseException):
    """Raised inside the worker. No `except Exception` on its way swallows it."""


def _is_collecting(frame: FrameType) -> bool:
    callbacks = [getattr(each, "__code__", None) for each in gc.callbacks]
    return any(each.f_code.co_name == "__del__" or each.f_code in callbacks for each, _ in walk_stack(frame))


def _interrupt(thread: int) -> None:
    """Not inside garbage collection or the machinery of threads, where Python would print the exception and go on."""
    frame = sys._current_frames().get(thread)
    if frame and frame.f_globals.get("__name__") not in _DELICATE and not _is_collecting(frame):
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(_Stop))


class Budget:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._deadlines = threading.local()  # work within work ends with it
        self._deadline = monotonic() + seconds

    def run(self, work: Callable[[], Result], share: float = 1.0) -> Result:
        """Do the work on a thread of its own, for at most a share of the time that is left."""
        results: list[Result] = []
        errors: list[Exception] = []

        left = getattr(self._deadlines, "own", self._deadline) - monotonic()
        seconds = min(max(left, 0) * share, threading.TIMEOUT_MAX)

        def attempt() -> None:
            self._deadlines.own = monotonic() + seconds
            with suppress(_Stop):
                try:
                    results.append(work())
                except Exception as error:
                    errors.append(error)

        worker = threading.Thread(target=attempt, daemon=True)
        try:
            worker.start()
            worker.join(seconds)
        finally:
            while worker.is_alive() and not (results or errors):
                _interrupt(worker.ident or 0)
                worker.join(0.02)
        if errors:
            raise errors[0]
        if not results:
            raise OutOfTime
        return results[0]
