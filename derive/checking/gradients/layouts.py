"""A parameter that is an array, or a dict, tuple or list of arrays, as one flat array."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Shape = tuple[int, ...]
Parameter: TypeAlias = Any  # a number or an array, or a dict, tuple or list of them
Function = Callable[..., Any]


class Obstacle(Exception):
    """Why nothing can be concluded."""


@dataclass
class WrongShape(Exception):
    reason: str
    hint: str


def real(value: object, name: str) -> Array:
    """A float64 copy, since the original may be a buffer that is used again."""
    if isinstance(value, float):
        return np.array(value)
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O":
            return np.array([float(each) for each in array.flat]).reshape(array.shape)
        if array.dtype.kind in "biuf":
            return np.where(np.ma.getmask(np.asanyarray(value)), np.nan, array.astype(np.float64))
    except Exception as error:
        raise Obstacle(f"{name} is not made of real numbers: {error}") from error
    raise Obstacle(f"{name} is not made of real numbers")


@dataclass(frozen=True)
class Whole:
    """One array, or one number."""

    shape: Shape
    is_number: bool = False
    name: str = ""

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def label(self, index: int) -> str:
        places = ", ".join(str(each) for each in np.unravel_index(index, self.shape))
        return f"{self.name}[{places}]" if places else self.name or "[()]"

    def built(self, flat: Array) -> object:
        return flat[0] if self.is_number else flat.reshape(self.shape).copy()

    def flattened(self, value: object, subject: str, leading: Shape = ()) -> Array:
        """Its entries along the last axis. In a Jacobian, the axes of the function's value lead."""
        subject += f" in {self.name}" * bool(self.name)
        array, wanted = real(value, subject), leading + self.shape
        if array.shape != wanted:
            other = "it should have" if leading else f"{self.name or 'the parameter'} has"
            is_turned = array.shape == wanted[::-1]
            advice = "it may be transposed" if is_turned else f"return an array of shape {wanted}"
            raise WrongShape(f"{subject} has shape {array.shape}, but {other} shape {wanted}", advice)
        return array.reshape(*leading, self.size)

    def shown(self, flat: Array) -> list[tuple[str, str]]:
        text = np.array2string(flat.reshape(self.shape), separator=", ", threshold=50, formatter={"all": str})
        return [(self.name or "x", " ".join(text.split()))]


@dataclass(frozen=True)
class Parts:
    """A dict, tuple or list, whose parts are laid end to end."""

    kind: type
    parts: Mapping[Any, Layout]

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts.values())

    @property
    def shape(self) -> Shape:
        return (self.size,)

    def _cut(self, flat: NDArray[Any]) -> list[tuple[Layout, NDArray[Any]]]:
        ends = np.cumsum([part.size for part in self.parts.values()])
        return [
            (part, flat[end - part.size : end]) for part, end in zip(self.parts.values(), ends, strict=True)
        ]

    def label(self, index: int) -> str:
        return next(
            part.label(index - own[0]) for part, own in self._cut(np.arange(self.size)) if index in own
        )

    def built(self, flat: Array) -> object:
        values = [part.built(own) for part, own in self._cut(flat)]
        if self.kind is dict:
            return dict(zip(self.parts, values, strict=True))
        return getattr(self.kind, "_make", self.kind)(values)

    def matched(self, value: object, subject: str) -> list[tuple[Layout, Any]]:
        """Each part with its own share of a value, by key or in order."""
        if isinstance(value, Mapping) and value.keys() == self.parts.keys():
            return [(part, value[key]) for key, part in self.parts.items()]
        is_listed = isinstance(value, Sequence) or (isinstance(value, np.ndarray) and value.ndim)
        if is_listed and len(value) == len(self.parts):  # type: ignore[arg-type]
            return list(zip(self.parts.values(), value, strict=True))  # type: ignore[call-overload]
        wanted = f"the keys {list(self.parts)}" if self.kind is dict else f"{len(self.parts)} parts"
        found = f" has the keys {list(value)}, and" if isinstance(value, Mapping) else ""
        raise WrongShape(
            f"{subject}{found} is not laid out as the parameter, which has {wanted}",
            f"return a {self.kind.__name__} with {wanted}",
        )

    def flattened(self, value: object, subject: str, leading: Shape = ()) -> Array:
        if isinstance(value, np.ndarray) and value.shape == (*leading, self.size):
            return real(value, subject)
        found = [part.flattened(own, subject, leading) for part, own in self.matched(value, subject)]
        return np.concatenate(found, axis=-1)

    def shown(self, flat: Array) -> list[tuple[str, str]]:
        return [each for part, own in self._cut(flat) for each in part.shown(own)]


Layout = Whole | Parts


def layout_of(value: Parameter, subject: str, name: str = "", labels: Sequence[str] = ()) -> Layout:
    """Lists of plain numbers are one array, unless a function names its parts, in `labels`."""
    if isinstance(value, Mapping) and value:
        names = {key: f"{name}[{key!r}]" if name else str(key) for key in value}
        return Parts(dict, {key: layout_of(value[key], subject, names[key]) for key in value})
    if isinstance(value, tuple | list) and (labels or hasattr(value, "_fields") or _has_parts(value)):
        labels = labels or (not name and getattr(value, "_fields", ()))  # type: ignore[assignment]
        labels = labels or [f"{name or 'x'}[{place}]" for place in range(len(value))]
        parts = (layout_of(part, subject, label) for part, label in zip(value, labels, strict=True))
        return Parts(type(value), dict(enumerate(parts)))
    return Whole(real(value, subject).shape, bool(np.isscalar(value)), name)


def _has_parts(value: object) -> bool:
    if not isinstance(value, tuple | list):
        return isinstance(value, Mapping) or bool(getattr(value, "ndim", 0))
    return any(map(_has_parts, value)) or len({np.shape(each) for each in value}) > 1


def jacobian(value: object, values: Layout, parameter: Layout, subject: str) -> Array:
    """A row for each of a function's values. It may come as that matrix, or in blocks."""
    if isinstance(value, np.ndarray) and value.shape == (values.size, parameter.size):
        return real(value, subject)
    if isinstance(values, Whole) or isinstance(value, np.ndarray):
        return parameter.flattened(value, subject, values.shape).reshape(values.size, parameter.size)
    return np.vstack(
        [jacobian(own, part, parameter, subject) for part, own in values.matched(value, subject)]
    )


def taken_apart(function: Function, at: object, further: int) -> list[str]:
    """The function's parameters, if it plainly takes the parts of `at` one by one, and then `further` arguments."""
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):
        return []
    plain = [name for name, each in parameters.items() if each.kind <= each.POSITIONAL_OR_KEYWORD]
    if isinstance(at, Mapping) and at.keys() <= parameters.keys():
        return sorted(parameters, key=lambda name: name not in at)
    needed = sum(parameters[name].default is inspect.Parameter.empty for name in plain)
    is_apart = isinstance(at, tuple | list) and 1 + further < needed <= len(at) + further <= len(plain)
    return plain if is_apart else []


def caller(function: Function, at: object, args: Sequence[object]) -> Callable[[Any], Any]:
    """The function of the parameter alone. It gets copies of the further arguments, which it may write on."""
    names = taken_apart(function, at, len(args))

    def call(parameter: Parameter) -> object:
        copies = [_copied(each) for each in args]
        if not names:
            return function(parameter, *copies)
        if isinstance(parameter, dict):
            return function(**parameter, **dict(zip(names[len(parameter) :], copies, strict=False)))
        return function(*parameter, *copies)

    return call


def _copied(value: object) -> object:
    if type(value) is dict:
        return {key: _copied(each) for key, each in value.items()}
    if type(value) in (tuple, list):
        return type(value)(map(_copied, value))  # type: ignore[call-overload, call-arg]
    return value.copy(order="K") if isinstance(value, np.ndarray) else value
