"""SymPy evaluates a function by setting mpmath's global precision, and then putting back what it found.

Two threads that do so at once leave the wrong one behind, and may compute with too few digits. So they take turns.
"""

from __future__ import annotations

from functools import wraps
from threading import RLock

import mpmath
import sympy

_turn = RLock()


def take_turns_in(function: type[sympy.Function]) -> None:
    evaluate = function._eval_evalf

    @wraps(evaluate)
    def in_turn(self: sympy.Function, precision: int) -> sympy.Expr | None:
        with _turn:
            found = mpmath.mp.prec
            try:
                return evaluate(self, precision)
            finally:
                mpmath.mp.prec = found  # even if a budget's end interrupts SymPy as it puts it back

    function._eval_evalf = in_turn
