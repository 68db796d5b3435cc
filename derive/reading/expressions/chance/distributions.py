"""The named distributions: each is its density, its support and the ranges of its parameters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import sympy
from sympy import Basic, Expr, exp, pi, sqrt

from derive.algebra.domains import POSITIVE, REALS, UNIT, Domain, integers
from derive.reading.errors import Unreadable
from derive.reading.expressions import conditions, elementary
from derive.reading.expressions.elementary import binomial, factorial, gamma, power
from derive.reading.symbols.facts import arguments
from derive.reading.symbols.scope import Scope
from derive.reading.symbols.tensors import Tensor
from derive.reading.syntax import Node


@dataclass(frozen=True)
class Family:
    spellings: str
    parameters: tuple[Domain, ...]
    support: Callable[..., Domain]
    density: Callable[..., Expr]
    # Where authors differ: what the last parameter is usually, what it may be, and how to convert.
    variant: tuple[str, str, Callable[[Expr], Expr]] | None = None


_SCALE = ("rate", "scale", lambda scale: 1 / scale)
NORMAL = Family(
    "N Normal Norm Gaussian",
    (REALS, POSITIVE),
    lambda mean, variance: REALS,
    lambda x, mean, variance: exp(-((x - mean) ** 2) / (2 * variance)) / sqrt(2 * pi * variance),
)
FAMILIES = (
    NORMAL,
    Family(
        "Bernoulli Bern Ber B",
        (UNIT,),
        lambda q: integers(0, 1),
        lambda x, q: power(q, x) * power(1 - q, 1 - x),
    ),
    Family(
        "Binomial Binom Bin B",
        (integers(1), UNIT),
        lambda n, q: integers(0, n),
        lambda x, n, q: binomial(n, x) * power(q, x) * power(1 - q, n - x),
    ),
    Family(
        "Poisson Poiss Pois Poi Po P",
        (POSITIVE,),
        lambda rate: integers(0),
        lambda x, rate: power(rate, x) * exp(-rate) / factorial(x),
    ),
    Family("Geometric Geom Geo G", (UNIT,), lambda q: integers(1), lambda x, q: q * power(1 - q, x - 1)),
    Family(
        "Beta Be",
        (POSITIVE, POSITIVE),
        lambda a, b: UNIT,
        lambda x, a, b: power(x, a - 1) * power(1 - x, b - 1) * gamma(a + b) / (gamma(a) * gamma(b)),
    ),
    Family(
        "Gamma Gam Ga G",
        (POSITIVE, POSITIVE),
        lambda shape, rate: POSITIVE,
        lambda x, shape, rate: power(rate, shape) * power(x, shape - 1) * exp(-rate * x) / gamma(shape),
        _SCALE,
    ),
    Family(
        "InvGamma Inv-Gamma IG",
        (POSITIVE, POSITIVE),
        lambda shape, scale: POSITIVE,
        lambda x, shape, scale: power(scale, shape) * power(x, -shape - 1) * exp(-scale / x) / gamma(shape),
    ),
    Family(
        "Exponential Expon Expo Exp E",
        (POSITIVE,),
        lambda rate: POSITIVE,
        lambda x, rate: rate * exp(-rate * x),
    ),
    Family(
        "Laplace Lap",
        (REALS, POSITIVE),
        lambda centre, scale: REALS,
        lambda x, centre, scale: exp(-elementary.absolute(x - centre) / scale) / (2 * scale),
    ),
    Family(
        "Uniform Unif U",
        (REALS, REALS),
        lambda a, b: replace(UNIT, lower=a, upper=b),
        lambda x, a, b: 1 / (b - a),
    ),
)


@dataclass(frozen=True)
class Law:
    family: Family
    parameters: tuple[Expr, ...]

    @property
    def support(self) -> Domain:
        return self.family.support(*self.parameters)

    def density(self, value: Expr) -> Expr:
        return self.family.density(value, *self.parameters)

    def mean_of(self, function: Callable[[Expr], Expr], scope: Scope) -> Expr:
        support = self.support
        value = scope.shapes.symbol("x", integer=support.integer)
        total = sympy.Sum if support.integer else sympy.Integral
        return total(function(value) * self.density(value), (value, support.lower, support.upper))


def _family(head: Node, count: int) -> Family | None:
    word = head.word.removeprefix("cal ")
    return next(
        (each for each in FAMILIES if word in each.spellings.split() and len(each.parameters) == count), None
    )


def law(node: Node, scope: Scope) -> Law:
    """The right side of X ∼ N(μ, σ²)."""
    head, *rest = node.items("term")
    if len(rest) == 1 and rest[0].kind == "brackets":
        inside = rest[0].parts[0].bare.operands("list")
        if family := _family(head, len(inside)):
            return _law(family, inside, scope)
    raise Unreadable(f"the distribution {node.spelling} is not known")


def _law(family: Family, written: Sequence[Node], scope: Scope) -> Law:
    values = [
        scope.whole(node, "size") if domain.integer else scope.scalar(node)
        for node, domain in zip(written, family.parameters, strict=True)
    ]
    for value, domain in zip(values, family.parameters, strict=True):
        scope.assume(conditions.membership(value, conditions.Set(replace(domain, integer=False))))
    if family.variant:
        *meanings, convert = family.variant
        name = family.spellings.split()[0]
        if scope.choose(name, *(f"the last parameter of {name} is its {each}" for each in meanings)):
            values[-1] = convert(values[-1])
    found = Law(family, tuple(values))
    if found.support.lower.free_symbols or found.support.upper.free_symbols:
        scope.assume(sympy.Lt(found.support.lower, found.support.upper, evaluate=False))
    return found


def density(head: Node, bracket: Node, scope: Scope) -> Tensor | None:
    """N(x; μ, σ²), or Beta(q | a, b)."""
    (_, first), *others = arguments(bracket) or [("", bracket)]
    is_plain_letter = len(head.word) == 1 and head.word != "N"
    family = None if is_plain_letter or not others else _family(head, len(others))
    if family is None or (others[0][0] != "|" and _family(head, len(others) + 1)):
        return None
    value, parameters = scope.value(first), [node for _, node in others]
    if value.axes and family is NORMAL:
        return _multivariate_normal(value, scope.value(parameters[0]), scope.value(parameters[1]), scope)
    found = _law(family, parameters, scope)
    return Tensor(at(found, scope.scalar(first), scope))


def divergence(head: Node, bracket: Node, scope: Scope) -> Tensor | None:
    """KL(p ‖ q), between two named distributions or two vectors of probabilities."""
    pair = [node for _, node in arguments(bracket)]
    if "KL" not in head.spelling or len(pair) != 2:
        return None
    scope.notes.append("KL is the mean, under the first distribution, of the logarithm of their ratio")
    if all(len(each.items("term")) == 2 for each in pair):
        first, second = (law(each, scope) for each in pair)
        if first.support != second.support:
            raise Unreadable("the two distributions have different supports")
        return Tensor(
            first.mean_of(
                lambda value: sympy.log(first.density(value)) - sympy.log(second.density(value)), scope
            )
        )
    if not all(scope.survey.letter(each) in scope.survey.arrays for each in pair):
        return None
    axis = scope.shapes.axis()
    own, other = (scope.look_up(scope.reference(each).name, [axis.symbol]).entry for each in pair)
    return Tensor(sympy.Sum(own * sympy.log(own / other), axis.limits))


def at(found: Law, value: Expr, scope: Scope) -> Expr:
    """The density at a value, which is then taken to lie in the support."""
    if found.support.integer:
        scope.needs_whole(value, "count")
    inside: Basic = conditions.membership(value, conditions.Set(replace(found.support, integer=False)))
    if value.is_number and not inside.free_symbols:
        return sympy.Piecewise((found.density(value), inside.doit()), (0, True))
    scope.assume(inside)
    return found.density(value)


def _multivariate_normal(value: Tensor, mean: Tensor, covariance: Tensor, scope: Scope) -> Tensor:
    shapes = scope.shapes
    gap = shapes.elementwise(lambda a, b: a - b, [value, mean])
    distance = shapes.multiply(shapes.multiply(gap.transposed, elementary.inverse(covariance, scope)), gap)
    volume = elementary.determinant(covariance, scope).entry
    first, last = value.axes[0].span
    return Tensor(exp(-distance.entry / 2) / sqrt((2 * pi) ** (last - first + 1) * volume))
