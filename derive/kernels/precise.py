"""Derived formulas as mpmath functions, as they are written, to check what floating point computes."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import mpmath
import sympy
from sympy import Basic, Expr, IndexedBase, Symbol

from derive.algebra.primitives import without_primitives

_local = threading.local()


def own_context(digits: int) -> mpmath.MPContext:
    """One for each thread and precision. mpmath's global one belongs to the user."""
    contexts = vars(_local)
    if (key := str(digits)) not in contexts:
        contexts[key] = mpmath.MPContext()
    contexts[key].dps = digits
    return contexts[key]


def in_mpmath(
    expression: Expr, arguments: Sequence[Basic], constants: Mapping[str, float], context: mpmath.MPContext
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
    function = sympy.lambdify(list(names.values()), renamed.xreplace(values), "mpmath", docstring_limit=0)
    namespace = function.__globals__
    namespace |= {
        name: getattr(context, name) for name in namespace if name[0] != "_" and hasattr(context, name)
    }
    # Each class's formula has the same sum of exponentials in it.
    exponential = lru_cache(maxsize=1024)(lambda value, precision: context.exp(value))
    namespace["exp"] = lambda value: exponential(value, context.prec)
    return function
