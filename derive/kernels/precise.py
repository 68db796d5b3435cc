"""Derived formulas as mpmath functions, as they are written, to check what floating point computes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import mpmath
import sympy
from sympy import Basic, Expr, IndexedBase, Symbol

from derive.algebra.primitives import without_primitives


@lru_cache(maxsize=1024)
def _exponential(value: mpmath.mpf, precision: int) -> mpmath.mpf:
    """Each class's formula has the same sum of exponentials in it."""
    return mpmath.exp(value)


def in_mpmath(
    expression: Expr, arguments: Sequence[Basic], constants: Mapping[str, float]
) -> Callable[..., Any]:
    """An argument is a symbol or an array. Any other symbol is among the `constants`."""
    names = {
        argument: (IndexedBase if isinstance(argument, IndexedBase) else Symbol)(f"_{place}")
        for place, argument in enumerate(arguments)
    }
    renamed = without_primitives(expression).xreplace(names)
    values = {
        each: sympy.Rational(constants[str(each)]) for each in renamed.free_symbols if str(each) in constants
    }
    forms = {"exp": lambda value: _exponential(value, mpmath.mp.prec)}
    return sympy.lambdify(
        list(names.values()), renamed.xreplace(values), [forms, "mpmath"], docstring_limit=0
    )
