"""A bound on work that counts operations, so that no verdict depends on the machine's load."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Exhausted(Exception):
    """The work that was allowed is used up. Only whoever set the bound catches this."""


class _Meter(threading.local):
    spent = 0
    limit = math.inf


_meter = _Meter()


def spent() -> int:
    return _meter.spent


def spend(operations: int) -> None:
    _meter.spent += operations
    if _meter.spent > _meter.limit:
        raise Exhausted


def foresee(operations: int) -> None:
    """Give up before work that cannot be finished."""
    if _meter.spent + operations > _meter.limit:
        raise Exhausted


@contextmanager
def at_most(operations: int) -> Iterator[None]:
    """Leave the block, without an error, once it has taken so many operations."""
    outer = _meter.limit
    _meter.limit = min(outer, _meter.spent + operations)
    try:
        yield
    except Exhausted:
        if _meter.limit == outer:
            raise
    finally:
        _meter.limit = outer
