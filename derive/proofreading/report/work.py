"""Judging tasks: from the cache where it has them, and otherwise on all cores."""

from __future__ import annotations

import os
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from derive.proofreading.context import Task
from derive.proofreading.judge.outcomes import Outcome
from derive.proofreading.report.cache import Cache

FEWEST_FOR_A_POOL = 30


def judged(tasks: Mapping[Path, Sequence[Task]], may_spawn: bool = False) -> Iterator[list[Outcome]]:
    """The outcomes of each document's tasks, in their order."""
    caches = {path: Cache(path, own) for path, own in tasks.items()}
    results = _on_all_cores([task for cache in caches.values() for task in cache.missing.values()], may_spawn)
    for cache in caches.values():
        for key in cache.keys:
            if key not in cache.known:
                cache.known[key] = next(results)
            yield cache.known[key]
        cache.save()
    next(results, None)  # so that the pool closes


def _on_all_cores(tasks: Sequence[Task], may_spawn: bool) -> Iterator[list[Outcome]]:
    """A fresh process would import the caller's script again, so a library call only ever forks."""
    if not tasks:
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    from derive.proofreading.judge.steps import judge

    can_fork = sys.platform == "linux" and threading.active_count() == 1
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    if (
        cores == 1
        or len(tasks) < FEWEST_FOR_A_POOL
        or not (can_fork or may_spawn)
        or multiprocessing.current_process().daemon
    ):
        yield from map(judge, tasks)
        return
    pool = ProcessPoolExecutor(
        min(cores, len(tasks), 32),
        multiprocessing.get_context("fork" if can_fork else "spawn"),
        _end_with_parent,
    )
    try:
        with warnings.catch_warnings(
            action="ignore", category=DeprecationWarning
        ):  # about the idle threads of BLAS
            # Neighbours need the same things, such as SymPy, which one process then loads alone.
            results = pool.map(judge, tasks, chunksize=max(min(len(tasks) // (4 * cores), 16), 1))
        yield from results
    finally:
        pool.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    """A parent that is killed cannot close its pool."""
    import multiprocessing

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
