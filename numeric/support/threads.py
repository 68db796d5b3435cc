"""Threads for sparse products, which scipy runs on one core."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from threading import Lock
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Loan:
    """While any fit holds it, BLAS runs on one thread, since its idle threads would spin on the cores we need."""

    def __init__(self) -> None:
        self.lock, self.holders = Lock(), 0
        self.counts: list[int] = []  # each library's threads before the loan

    def __enter__(self) -> None:
        with self.lock:
            if not self.holders:
                self.counts = [library.num_threads for library in _blas_libraries()]
                self._allow([1] * len(self.counts))
            self.holders += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.holders -= 1
            if not self.holders:
                self._allow(self.counts)
                self.counts = []

    def _allow(self, counts: list[int]) -> None:
        for library, count in zip(_blas_libraries(), counts, strict=True):
            library.set_num_threads(count)


borrowed = _Loan()


def side_by_side(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map`, on the threads that are `borrowed` from BLAS. The order is kept, so their number changes no result."""
    if len(items) < 2 or (count := min(borrowed.counts, default=1)) < 2:
        return map(function, items)
    contexts = [copy_context() for _ in items]  # they carry numpy's settings for warnings
    return _pool(count, os.getpid()).map(lambda context, item: context.run(function, item), contexts, items)


@cache
def _blas_libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


@cache
def _pool(count: int, process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork does not inherit threads."""
    return ThreadPoolExecutor(count)
