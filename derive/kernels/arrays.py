"""Expressions in index notation as numpy functions, through `sympy.lambdify`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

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


class ArrayFunction:
    """An expression, applied to each element of its arguments.

    A symbol's argument is a number or an array. A vector such as z[k], for k from 1 to `size`, takes an array
    whose last axis is k. Each of the free `indices` adds a last axis to the result. Other free symbols are
    `constants`, passed by name.
    """

    def __init__(
        self,
        expression: Expr,
        arguments: Sequence[Symbol | IndexedBase],
        indices: Sequence[Symbol] = (),
        size: Expr | None = None,
    ) -> None:
        self.expression = expression
        self._is_vector = [isinstance(argument, IndexedBase) for argument in arguments]
        self._rank = len(indices)
        others = {head(name) for name in free_names(expression)} - {*arguments, *indices, size}
        if unknown := [other for other in others if not isinstance(other, Symbol)]:
            raise Unsupported(f"{unknown[0]} has no definition, so it cannot be computed")
        self.constants = tuple(sorted(map(str, others)))
        # Plain names of our own, since lambdify mistakes an argument called e or pi for the constant.
        names = {
            name: Symbol(f"_{place}") for place, name in enumerate([*arguments, *sorted(others, key=str)])
        }
        depths = {index: depth for depth, index in enumerate(reversed(indices))}
        translated = _Translation({**names, size: _COUNT}, size).of(expression, depths)
        printer = NumPyPrinter({"allow_unknown_functions": True, "strict": False})
        namespace = {f"_{name}": form for name, form in FORMS.items()} | {"numpy": np}
        self._function = sympy.lambdify(
            [_COUNT, *names.values()], translated, [namespace], printer=printer, cse=True, docstring_limit=0
        )

    def __call__(self, *values: ArrayLike, **constants: float) -> Array:
        if missing := [name for name in self.constants if name not in constants]:
            raise ValueError(f"{missing[0]} needs a value")
        arrays = [np.asarray(value, dtype=float) for value in values]
        given = [np.float64(constants[name]) for name in self.constants]
        # The stable forms rely on exp going to 0 or infinity, and on the unused branch of a choice.
        with np.errstate(all="ignore"):
            if any(self._is_vector):
                return self._on_vectors(arrays, given)
            return _filled(
                self._function(0, *arrays, *given), np.broadcast_shapes(*map(np.shape, arrays)), arrays
            )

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
        result = np.asarray(self._function(count, *laid_out, *constants))
        result = result.reshape(result.shape[-self._rank - 1 :])
        result = _filled(result, (*classes, int(np.prod(batch))), laid_out)
        return np.moveaxis(result, -1, 0).reshape((*batch, *classes))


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
