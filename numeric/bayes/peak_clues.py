"""Where a narrow peak is likely to be: at a number that the data, or the function itself, holds."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import islice
from types import CellType, CodeType, FunctionType, MethodType

import numpy as np

_MOST_CLUES = 512
_MOST_OBJECTS = 20_000
_DEEPEST = 5


def clues(*sources: object) -> list[float]:
    """They only say where to look, so a wrong one costs an evaluation, and changes no result."""
    found: list[float] = []
    for source in sources:
        values = np.unique(list(islice(_numbers(source, _DEEPEST, set()), _MOST_OBJECTS)))
        values = values[np.abs(values) < 1e100]
        found += values[:: 1 + len(values) // _MOST_CLUES].tolist()
    return found


def _numbers(source: object, depth: int, seen: set[int]) -> Iterator[float]:
    if isinstance(source, int | float | np.integer | np.floating | Fraction):
        with suppress(OverflowError):
            yield float(source)
    elif isinstance(source, np.ndarray) and source.dtype.kind in "iuf":
        yield from np.asarray(source).ravel()[:: 1 + source.size // _MOST_CLUES].astype(float).tolist()
    elif depth and id(source) not in seen and len(seen) < _MOST_OBJECTS:
        seen.add(id(source))
        for part in _parts(source):
            yield from _numbers(part, depth - 1, seen)


def _parts(source: object) -> Collection[object]:
    if isinstance(source, FunctionType):
        used = (source.__globals__.get(name) for name in _names(source.__code__))
        cells = (value for cell in source.__closure__ or () for value in _contents(cell))
        return [*source.__code__.co_consts, *(source.__defaults__ or ()), *cells, *used]
    if isinstance(source, CodeType):
        return source.co_consts
    if isinstance(source, partial):
        return [source.func, *source.args, *source.keywords.values()]
    if isinstance(source, MethodType):  # such as that of a frozen distribution, which keeps its arguments
        return [*getattr(source.__self__, "__dict__", {}).values(), source.__func__]
    if isinstance(source, Mapping):
        return [*islice(source, _MOST_CLUES), *islice(source.values(), _MOST_CLUES)]
    if hasattr(type(source), "to_numpy"):
        return [np.asarray(source)]
    return source if isinstance(source, list | tuple | set | frozenset) else ()


def _names(code: CodeType) -> list[str]:
    inner = (name for each in code.co_consts if isinstance(each, CodeType) for name in _names(each))
    return [*code.co_names, *inner]


def _contents(cell: CellType) -> Iterator[object]:
    with suppress(ValueError):  # a variable that has no value yet
        yield cell.cell_contents
