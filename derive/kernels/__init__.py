"""From a derived loss to the numpy functions that solvers call."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import sympy
from sympy import Expr, IndexedBase, Symbol

from derive.algebra import signs
from derive.algebra.binding import substitute
from derive.algebra.calculus import differentiate
from derive.algebra.givens import Givens
from derive.algebra.operators import derivative, equation
from derive.algebra.rewrites import contract
from derive.kernels.arrays import ArrayFunction, JointFunction, Part
from derive.kernels.stable import by_outcome, stabilise

__all__ = ["ArrayFunction", "JointFunction", "Kernels", "stabilise"]


@dataclass(frozen=True)
class Kernels:
    """A loss and its first two derivatives in its first argument, as stable numpy functions.

    With a scalar score they act on each element. With a vector score the classes are the last axis, an outcome
    that names a class counts from 1, and the gradient and the Hessian have one and two class axes.
    """

    expression: Expr
    arguments: tuple[Symbol | IndexedBase, ...]
    givens: Givens
    indices: tuple[Symbol, ...] = ()  # for a vector score: the two class indices of the Hessian
    _joint: dict[tuple[str, ...], JointFunction] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    @cached_property
    def loss(self) -> ArrayFunction:
        score, *others = self.arguments
        if isinstance(score, Symbol) and others and self.givens.domain(others[0]).values:
            return self._function(by_outcome(self.expression, score, others[0], self.givens), 0)
        return self._function(stabilise(self.expression, self.givens), 0)

    @cached_property
    def gradient(self) -> ArrayFunction:
        return self._differentiated(self.loss, 0)

    @cached_property
    def hessian(self) -> ArrayFunction:
        return self._differentiated(self.gradient, 1)

    @cached_property
    def is_convex(self) -> bool:
        """Whether the second derivative in a scalar score is shown never to be negative."""
        if self.indices or self.loss.expression.has(
            sympy.Abs, sympy.sign, sympy.Max, sympy.Min, sympy.Piecewise
        ):
            return False
        # A pole would part the line into stretches, each with a minimum of its own.
        score, curvature = self.arguments[0], self.hessian.expression
        divisors = [
            each.base for each in curvature.atoms(sympy.Pow) if each.exp.is_negative and each.has(score)
        ]
        is_whole = all(signs.is_positive(each, self.givens) for each in divisors)
        cases = [
            curvature.subs(y, each) for y in self.arguments[1:] for each in self.givens.domain(y).values or ()
        ]
        return is_whole and all(signs.is_not_negative(each, self.givens) for each in cases or [curvature])

    def jointly(self, *names: str) -> JointFunction:
        """Any of "loss", "gradient", "hessian" and its "diagonal", as one function that shares their work."""
        if names not in self._joint:
            self._joint[names] = JointFunction(list(map(self._part, names)), self.arguments, self._size)
        return self._joint[names]

    def claims(self) -> list[sympy.Eq]:
        """That each function computes the loss, or its derivative, for `verify` to prove."""
        slope = derivative(self.expression, self._variable(0))
        return [
            equation(self.expression, self.loss.expression),
            equation(slope, self.gradient.expression),
            equation(derivative(slope, self._variable(1)), self.hessian.expression),
        ]

    def _variable(self, order: int) -> Expr:
        return self.arguments[0][self.indices[order]] if self.indices else self.arguments[0]

    def _differentiated(self, function: ArrayFunction, order: int) -> ArrayFunction:
        slope = differentiate(function.expression, self._variable(order), self.givens)
        return self._function(contract(slope, self.givens), order + 1)

    def _function(self, expression: Expr, rank: int) -> ArrayFunction:
        return ArrayFunction(expression, self.arguments, self.indices[:rank], self._size)

    def _part(self, name: str) -> Part:
        if name == "diagonal":
            same = dict(zip(self.indices[1:], self.indices, strict=False))
            return substitute(self.hessian.expression, same), self.indices[:1]
        return getattr(self, name).expression, self.indices[: ("loss", "gradient", "hessian").index(name)]

    @property
    def _size(self) -> Expr | None:
        return self.givens.domain(self.indices[0]).upper if self.indices else None
