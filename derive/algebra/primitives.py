"""Functions with a definition and a derivative here, and a stable numpy form in `derive.kernels`.

With the rules of calculus and the known integrals, this table is all the analysis that is typed in.
"""

from __future__ import annotations

import sympy
from sympy import Basic, Expr, KroneckerDelta, Sum, exp, log, pi, sqrt

from derive.algebra.binding import substitute
from derive.algebra.operators import split_binder
from derive.algebra.threads import take_turns_in

take_turns_in(sympy.Function)


class Primitive(sympy.Function):
    """A name for an expression in exp and log, which floating point must not evaluate as it is written."""

    is_real = True

    def definition(self) -> Expr:
        raise NotImplementedError

    def slope(self) -> Expr | None:
        """The derivative in the one argument, where it has a stabler form than that of the definition."""
        return None

    def fdiff(self, argindex: int = 1) -> Expr:
        return self.slope() or super().fdiff(argindex)

    def _eval_evalf(self, precision: int) -> Expr:
        return self.definition()._eval_evalf(precision)


class sigmoid(Primitive):
    """σ(z) = 1/(1 + e⁻ᶻ)"""

    def definition(self) -> Expr:
        return 1 / (1 + exp(-self.args[0]))

    def slope(self) -> Expr:
        return self * sigmoid(-self.args[0])


class softplus(Primitive):
    """ln(1 + eᶻ)"""

    def definition(self) -> Expr:
        return log(1 + exp(self.args[0]))

    def slope(self) -> Expr:
        return sigmoid(self.args[0])


class log_one_minus_exp(Primitive):
    """ln(1 − eᶻ), for z < 0"""

    def definition(self) -> Expr:
        return log(1 - exp(self.args[0]))

    def slope(self) -> Expr:
        return -exp(self.args[0] - self)


class normal_cdf(Primitive):
    """Φ(z), the probability that a standard normal variable is below z"""

    def definition(self) -> Expr:
        return (1 + sympy.erf(self.args[0] / sqrt(2))) / 2


class log_normal_cdf(Primitive):
    """ln Φ(z)"""

    def definition(self) -> Expr:
        return log(normal_cdf(self.args[0]))

    def slope(self) -> Expr:
        return normal_hazard(-self.args[0])


class normal_hazard(Primitive):
    """The standard normal density at z over the probability beyond z"""

    def definition(self) -> Expr:
        z = self.args[0]
        return exp(-(z**2) / 2) / (sqrt(2 * pi) * normal_cdf(-z))

    def slope(self) -> Expr:
        return self * normal_excess(self.args[0])


class normal_excess(Primitive):
    """The hazard less z, which is positive, and small where both are large"""

    def definition(self) -> Expr:
        return normal_hazard(self.args[0]) - self.args[0]


class VectorPrimitive(Primitive):
    """A function of a whole vector u, and of positions in it."""

    def entry(self, position: Expr) -> Expr:
        body, index, _, _ = split_binder(self.args[0])
        return substitute(body, {index: position})

    def partial(self, position: Expr) -> Expr:
        """The derivative in one entry of the vector."""
        raise NotImplementedError


class log_sum_exp(VectorPrimitive):
    """ln Σₖ exp(uₖ)"""

    def definition(self) -> Expr:
        (vector,) = self.args
        return log(Sum(exp(vector.function), *vector.limits))

    def partial(self, position: Expr) -> Expr:
        return softmax(self.args[0], position)


class log_softmax(VectorPrimitive):
    """uᵣ − ln Σₖ exp(uₖ), which is small where both are large"""

    def definition(self) -> Expr:
        return self.entry(self.args[1]) - log_sum_exp(self.args[0])

    def partial(self, position: Expr) -> Expr:
        return softmax_gap(self.args[0], position, self.args[1])


class softmax(VectorPrimitive):
    """exp(uᵣ) / Σₖ exp(uₖ)"""

    def definition(self) -> Expr:
        return exp(log_softmax(*self.args))

    def partial(self, position: Expr) -> Expr:
        return self * log_softmax(*self.args).partial(position)


class softmax_gap(VectorPrimitive):
    """δᵣₛ − softmax(u)ᵣ, which is small where r = s and uᵣ is much the largest"""

    def definition(self) -> Expr:
        vector, position, other = self.args
        return KroneckerDelta(position, other) - softmax(vector, position)

    def partial(self, position: Expr) -> Expr:
        return -softmax(*self.args[:2]).partial(position)


class Normalised(Primitive):
    """A density, whose integral is 1. It has a value only where its parameters are valid."""

    def is_over(self, variable: Basic, *ends: Expr) -> bool:
        """Whether it is the density of a variable between these ends, or of a whole array."""
        raise NotImplementedError


# A user's density may hold these, and its pickle then names them where they are public.
sigmoid.__module__ = softplus.__module__ = normal_cdf.__module__ = "derive"


def without_primitives(expression: Basic) -> Basic:
    """The same expression in SymPy's own functions."""
    while expression.has(Primitive):
        expression = expression.replace(
            lambda part: isinstance(part, Primitive), lambda part: part.definition()
        )
    return expression
