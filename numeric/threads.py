"""Threads for sparse products, which scipy runs on one core."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def side_by_side(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map`, on as many threads as BLAS is allowed. The order is kept, so their number changes no result."""
    if len(items) < 2 or (count := _allowed()) < 2:
        return map(function, items)
    contexts = [copy_context() for _ in items]  # they carry numpy's settings for warnings
    return _pool(count, os.getpid()).map(lambda context, item: context.run(function, item), contexts, items)


def _allowed() -> int:
    return min((library.num_threads for library in _blas_libraries()), default=1)


@cache
def _blas_libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


@cache
def _pool(count: int, process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork does not inherit threads."""
    return ThreadPoolExecutor(count)
