"""The values that a name may take."""

from __future__ import annotations

from collections.abc import Set
from dataclasses import dataclass, replace

import sympy
from sympy import Expr, S, oo


@dataclass(frozen=True)
class Domain:
    """An interval of reals or of integers, whose ends may be symbolic, or a few listed numbers."""

    lower: Expr = -oo
    upper: Expr = oo
    lower_open: bool = False
    upper_open: bool = False
    integer: bool = False
    values: tuple[Expr, ...] = ()

    def narrowed(self, relation: str, bound: Expr) -> Domain | None:
        """The part where `name <relation> bound` holds, or None if the ends cannot be compared."""
        end = self.lower if relation in (">", ">=") else self.upper
        if self.values or not end.is_number:
            return None
        strict = relation in (">", "<")
        if relation in (">", ">=") and (bound > end or (bound == end and strict)):
            return replace(self, lower=bound, lower_open=strict)
        if relation in ("<", "<=") and (bound < end or (bound == end and strict)):
            return replace(self, upper=bound, upper_open=strict)
        return self


REALS = Domain()
POSITIVE = Domain(lower=S.Zero, lower_open=True)
UNIT = Domain(S.Zero, S.One, lower_open=True, upper_open=True)
SIZES = Domain(lower=S.One, integer=True)


def integers(lower: Expr | int, upper: Expr | int = oo) -> Domain:
    """The integers from `lower` to `upper`, both included."""
    return Domain(exact(lower), exact(upper), integer=True)


def exact(value: Expr | float) -> Expr:
    """A SymPy expression in which 0.1 means 1/10. Text is refused, since SymPy would run it as code."""
    if isinstance(value, str):
        raise TypeError(f"expected a number or a SymPy expression, not the text {value!r}")
    expression = sympy.sympify(value, strict=True)
    return expression.xreplace(
        {number: sympy.Rational(str(number)) for number in expression.atoms(sympy.Float)}
    )


def as_domain(values: Domain | sympy.Set | Set[float]) -> Domain:
    """Accept the ways in which people write a set: {0, 1}, Interval.open(0, 1), Naturals0, Range(1, K + 1)."""
    if isinstance(values, Domain):
        return values
    if isinstance(values, Set | sympy.FiniteSet):
        listed = tuple(sorted(exact(value) for value in values))
        return Domain(listed[0], listed[-1], integer=all(value.is_integer for value in listed), values=listed)
    if isinstance(values, sympy.Interval):
        return Domain(exact(values.start), exact(values.end), bool(values.left_open), bool(values.right_open))
    if isinstance(values, sympy.Range) and values.step == 1:
        return integers(values.start, values.stop - 1)
    if values in (S.Integers, S.Naturals, S.Naturals0):
        return integers(values.inf)
    raise TypeError(
        f"cannot use {values!r} as a domain: give an interval, a range of integers or a finite set"
    )


def assumed_domain(name: Expr) -> Domain:
    """What SymPy's own assumptions, such as `positive=True`, say of a name."""
    domain = Domain(integer=bool(name.is_integer))
    if name.is_nonnegative:
        return replace(domain, lower=S.Zero, lower_open=bool(name.is_positive))
    if name.is_nonpositive:
        return replace(domain, upper=S.Zero, upper_open=bool(name.is_negative))
    return domain
