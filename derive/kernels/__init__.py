"""From a derived loss to the numpy functions that solvers call. Others use `__all__`, and `precise` for mpmath."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import sympy
from sympy import Expr, IndexedBase, Symbol

from derive.algebra import signs
from derive.algebra.binding import substitute
from derive.algebra.calculus import differentiate
from derive.algebra.givens import Givens
from derive.algebra.operators import Unsupported, derivative, equation
from derive.algebra.rewriting.rewrites import contract
from derive.kernels import curvature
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
        """Whether the curvature is shown never to be negative."""
        if self.indices:
            return self.curvature_rate is not None
        return self._is_smooth and all(signs.is_not_negative(each, self.givens) for each in self._curvatures)

    @cached_property
    def curvature_rate(self) -> curvature.CurvatureRate | None:
        """For a loss in a score and an outcome. None if there is no proof of one, or the curvature is constant."""
        (score, outcome), givens = self.arguments, self.givens
        with suppress(Unsupported):
            if self._is_smooth and self.indices:
                r, s = self.indices
                return curvature.of_scores(self.hessian.expression, score, outcome, r, s, givens)
            if self._is_smooth:
                return curvature.of_score(self._curvatures, score, outcome, givens)
        return None

    @cached_property
    def _is_smooth(self) -> bool:
        """A kink or a pole would part the line into stretches, each with a minimum of its own."""
        if self.loss.expression.has(sympy.Abs, sympy.sign, sympy.Max, sympy.Min, sympy.Piecewise):
            return False
        powers = self.hessian.expression.atoms(sympy.Pow)
        divisors = (each.base for each in powers if each.exp.is_negative and each.has(self.arguments[0]))
        return all(signs.is_positive(each, self.givens) for each in divisors)

    @cached_property
    def _curvatures(self) -> list[Expr]:
        """For each outcome, if they are few."""
        hessian = self.hessian.expression
        cases = [hessian.subs(y, each) for y in self.arguments[1:] for each in self.givens.domain(y).values]
        return list(dict.fromkeys(cases)) or [hessian]

    def jointly(self, *names: str) -> JointFunction:
        """Any of "loss", "gradient", "hessian", its "diagonal" and its "weights", sharing their work.

        There are weights if several scores have a `curvature_rate`. If the outcome names one of the scores, "losses"
        has the loss of each class.
        """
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
        if name == "losses":
            return substitute(self.loss.expression, {self.arguments[1]: self.indices[0]}), self.indices[:1]
        if name == "weights" and self.curvature_rate:
            return sympy.exp(stabilise(sympy.log(self.curvature_rate.weight), self.givens)), self.indices[:1]
        return getattr(self, name).expression, self.indices[: ("loss", "gradient", "hessian").index(name)]

    @property
    def _size(self) -> Expr | None:
        return self.givens.domain(self.indices[0]).upper if self.indices else None
