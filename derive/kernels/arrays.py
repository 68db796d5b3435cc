"""Expressions in index notation as numpy functions, through `sympy.lambdify`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
import sympy
from numpy.typing import ArrayLike
from sympy import Basic, Expr, Function, Indexed, IndexedBase, Sum, Symbol
from sympy.printing.numpy import NumPyPrinter

from derive.algebra.givens import free_names, head
from derive.algebra.operators import Unsupported, Vector, rebuild, split_binder
from derive.algebra.primitives import VectorPrimitive
from derive.kernels.numpy_forms import FORMS, Array

_COUNT = Symbol("_count")

Argument: TypeAlias = Symbol | IndexedBase
Part = tuple[Expr, Sequence[Symbol]]  # an expression and its free class indices


class ArrayFunction:
    """An expression, applied to each element of its arguments.

    A symbol's argument is a number or an array. A vector such as z[k], for k from 1 to `size`, takes an array
    whose last axis is k. Each of the free `indices` adds a last axis to the result. Other free symbols are
    `constants`, passed by name.
    """

    def __init__(
        self,
        expression: Expr,
        arguments: Sequence[Argument],
        indices: Sequence[Symbol] = (),
        size: Expr | None = None,
    ) -> None:
        self.expression = expression
        self._is_vector = [isinstance(argument, IndexedBase) for argument in arguments]
        self._rank = len(indices)
        self.constants, self._function = _lambdify([(expression, indices)], arguments, size)

    def __call__(self, *values: ArrayLike, **constants: float) -> Array:
        if missing := [name for name in self.constants if name not in constants]:
            raise ValueError(f"{missing[0]} needs a value")
        arrays = [np.asarray(value, dtype=float) for value in values]
        given = [np.float64(constants[name]) for name in self.constants]
        # The stable forms rely on exp going to 0 or infinity, and on the unused branch of a choice.
        with np.errstate(all="ignore"):
            if any(self._is_vector):
                return self._on_vectors(arrays, given)
            (result,) = self._function(0, *arrays, *given)
            return _filled(result, np.broadcast_shapes(*map(np.shape, arrays)), arrays)

    def _on_vectors(self, arrays: list[Array], constants: list[np.float64]) -> Array:
        pairs = list(zip(arrays, self._is_vector, strict=True))
        (count,) = {array.shape[-1] for array, is_vector in pairs if is_vector}
        batch = np.broadcast_shapes(
            *(array.shape[:-1] if is_vector else array.shape for array, is_vector in pairs)
        )
        # Rows go last, so that sums over the few classes run along long contiguous lines.
        laid_out = [
            np.broadcast_to(array, (*batch, count)).reshape(-1, count).T
            if is_vector
            else np.broadcast_to(array, batch).reshape(-1)
            for array, is_vector in pairs
        ]
        classes = (count,) * self._rank
        result = np.asarray(self._function(count, *laid_out, *constants)[0])
        result = result.reshape(result.shape[-self._rank - 1 :])
        result = _filled(result, (*classes, int(np.prod(batch))), laid_out)
        return np.moveaxis(result, -1, 0).reshape((*batch, *classes))


class JointFunction:
    """Several expressions at once, sharing their common parts. It is for a solver's inner loop.

    So it converts and checks nothing, and leaves numpy's warnings to the caller. The first argument has the
    shape of a result, after a first axis of classes if it is a vector; a result's own class axes come first too.
    Single precision stays single.
    """

    def __init__(self, parts: Sequence[Part], arguments: Sequence[Argument], size: Expr | None) -> None:
        self._ranks = None if size is None else [len(indices) for _, indices in parts]
        self.constants, self._function = _lambdify(parts, arguments, size)

    def __call__(self, first: Array, /, *others: Array, **constants: float) -> list[Array]:
        given = [first.dtype.type(constants[name]) for name in self.constants] if constants else ()
        results = self._function(len(first), first, *others, *given)
        if self._ranks is None:
            return [_shaped(result, first.shape) for result in results]
        count, rows = first.shape
        return [
            _shaped(each, (*[count] * rank, rows)) for each, rank in zip(results, self._ranks, strict=True)
        ]


def _lambdify(
    parts: Sequence[Part], arguments: Sequence[Argument], size: Expr | None
) -> tuple[tuple[str, ...], Callable[..., list[Array]]]:
    """The constants' names, and a function of the number of classes, the arguments and those constants."""
    others = {head(name) for expression, indices in parts for name in free_names(expression) - {*indices}}
    others -= {*arguments, size}
    if unknown := [other for other in others if not isinstance(other, Symbol)]:
        raise Unsupported(f"{unknown[0]} has no definition, so it cannot be computed")
    # Plain names of our own, since lambdify mistakes an argument called e or pi for the constant.
    names = {name: Symbol(f"_{place}") for place, name in enumerate([*arguments, *sorted(others, key=str)])}
    translation = _Translation({**names, size: _COUNT}, size)
    translated = [
        translation.of(expression, {index: depth for depth, index in enumerate(reversed(indices))})
        for expression, indices in parts
    ]
    printer = NumPyPrinter({"allow_unknown_functions": True, "strict": False})
    namespace = {f"_{name}": form for name, form in FORMS.items()} | {"numpy": np}
    function = sympy.lambdify(
        [_COUNT, *names.values()], translated, [namespace], printer=printer, cse=True, docstring_limit=0
    )
    return tuple(sorted(map(str, others))), function


def _shaped(result: Array, shape: tuple[int, ...]) -> Array:
    """A constant lacks axes, and a sum over the classes leaves some of length 1."""
    if getattr(result, "shape", None) == shape:
        return result
    filled = np.empty(shape, dtype=np.result_type(result, np.float32))
    filled[...] = result
    return filled


def _filled(result: ArrayLike, shape: tuple[int, ...], inputs: list[Array]) -> Array:
    """An array of the full shape that is the caller's own, also where the expression is constant."""
    array = np.asarray(result, dtype=float)
    if array.shape != shape or any(np.may_share_memory(array, each) for each in inputs):
        return np.broadcast_to(array, shape).copy()
    return array


def _call(name: str, *arguments: Basic | int) -> Expr:
    return Function(f"_{name}")(*arguments)


class _Translation:
    """Gives each index an axis, so that sums and entries become broadcasting."""

    def __init__(self, names: Mapping[Basic, Symbol], size: Expr | None) -> None:
        self.names, self.size = names, size

    def of(self, expression: Basic, depths: Mapping[Symbol, int]) -> Basic:
        if expression in depths:
            return _call("position", self.position(expression, depths))
        if isinstance(expression, Symbol):
            return self.names[expression]
        if isinstance(expression, Indexed):
            (index,) = expression.indices
            return _call("entry", self.names[expression.base], self.position(index, depths))
        if isinstance(expression, Sum | Vector):
            return self.binder(expression, depths)
        if isinstance(expression, VectorPrimitive):
            vector, *positions = expression.args
            parts = [self.of(vector, depths), *(self.position(each, depths) for each in positions)]
            return _call(type(expression).__name__, *parts)
        if hasattr(expression, "limits") or isinstance(expression, sympy.Derivative):
            raise Unsupported(f"{expression} has no numpy form")
        parts = [self.of(part, depths) for part in expression.args]
        name = type(expression).__name__
        return _call(name, *parts) if name in FORMS else rebuild(expression, parts)

    def position(self, index: Expr, depths: Mapping[Symbol, int]) -> Expr:
        return _call("axis", _COUNT, depths[index]) if index in depths else self.of(index, depths)

    def binder(self, expression: Expr, depths: Mapping[Symbol, int]) -> Expr:
        body, index, lower, upper = split_binder(expression)
        if (lower, upper) != (1, self.size):
            raise Unsupported(f"{expression} does not run over all the scores")
        if isinstance(expression, Sum):
            inner = {**depths, index: max(depths.values(), default=-1) + 1}
            return _call("total", self.of(body, inner), self.position(index, inner))
        if free_names(expression) & depths.keys():
            raise Unsupported(f"{expression} depends on a second class index")
        return _call("Vector", self.of(body, {index: 0}), self.position(index, {index: 0}))
