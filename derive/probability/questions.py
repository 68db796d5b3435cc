"""Probabilities, moments and densities as nodes. They are inert, and carry their whole model."""

from __future__ import annotations

from sympy import Expr


class Question(Expr):
    """A number that a joint model determines."""

    is_commutative = True
