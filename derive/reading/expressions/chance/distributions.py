"""A named family as it is written: its name, its parameters under one convention, and its density at a value."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy
from sympy import Expr, Indexed, S, Symbol

from derive.algebra import signs
from derive.algebra.domains import POSITIVE, REALS, Domain
from derive.algebra.givens import Givens, declare, head
from derive.algebra.operators import Vector
from derive.probability import families
from derive.probability.families import NAMES, Distribution
from derive.probability.questions import Mean, law, level_above, random
from derive.reading.errors import Unreadable
from derive.reading.expressions import brackets, conditions
from derive.reading.expressions.arithmetic import elementary
from derive.reading.expressions.chance.supports import confine, is_declared, is_open, is_plain, may_confine
from derive.reading.symbols.facts import arguments
from derive.reading.symbols.names import letters
from derive.reading.symbols.scope import Scope
from derive.reading.symbols.tensors import Tensor
from derive.reading.syntax import Node

DEVIATIONS = ("sigma", "tau", "s")


class Written(NamedTuple):
    """The families that a name may mean, the likelier first, and what stands for their parameters."""

    names: list[families.Name]
    parameters: list[Node]
    subscript: Node | None = None  # it says what is counted, as in Geom₀


def written(node: Node) -> Written | None:
    """The right side of X ∼ N(μ, σ²), of X ∼ χ²ₖ or of X ∼ U[a, b]."""
    first, *rest = node.items("term")
    if len(rest) > 1 or (rest and rest[0].kind != "brackets"):
        return None
    inside = rest[0] if rest else first.script("_")
    if inside is None or (first.script("^") or Node("")).text != ("2" if first.word == "chi" else ""):
        return None
    content = inside.parts[0] if inside.text in ("((", "{") else inside
    is_set = content.kind == "brackets" and content.text in ("setset", "integersintegers")
    if is_set and _named(first, 2)[:1] in (_called("Uniform"), _called("DiscreteUniform")):
        return Written(_called("DiscreteUniform"), [content])
    parameters = (content.parts[0] if content.kind == "brackets" else content).operands("list")
    names = _named(first, len(parameters))
    subscript = first.script("_") if rest else None
    return Written(_likelier_first(names, parameters), parameters, subscript) if names else None


def is_family(head_node: Node) -> bool:
    return len(head_node.word) > 1 and any(_named(head_node, count) for count in (1, 2))


def has_normal_law(scope: Scope) -> bool:
    found = (written(right) for _, right in scope.survey.facts.distributions)
    return any(each and each.names == _called("Normal") for each in found)


def _called(title: str) -> list[families.Name]:
    return [each for each in NAMES if each.title == title]


def _named(head_node: Node, count: int) -> list[families.Name]:
    word = re.sub(r"^(cal|bb|bold) |[- ]", "", head_node.word)
    word = word.lower() if len(word) > 1 else word
    spelt = (each for each in NAMES if word in each.spellings.split())
    return [each for each in spelt if len(each.labels) == count or each.title in ("Cat", "Dir")]


def _likelier_first(names: list[families.Name], parameters: list[Node]) -> list[families.Name]:
    """B(n, p) is binomial, and B(α, β) or B(2, 3) is Beta."""
    if len(names) == 1:
        return names
    count, chance = parameters
    cannot_be_binomial = (count.kind == "number" and not count.text.isdigit()) or (
        chance.text.isdigit() and int(chance.text) > 1
    )
    if cannot_be_binomial:
        return names[1:]
    return names[:: -1 if letters(count) & {"alpha", "a"} else 1]


def distribution(node: Node, scope: Scope) -> Distribution:
    if (found := written(node)) is None:
        raise Unreadable(f"the distribution {node.spelling} is not known")
    return _read(found, scope)


def _read(found: Written, scope: Scope) -> Distribution:
    ways = (f"it holds only if the law is {each.title}: write it by that name" for each in found.names)
    name = found.names[scope.choose.convention(("family", *found.names), *ways) if found.names[1:] else 0]
    if name.title == "DiscreteUniform" and len(found.parameters) == 1:
        return _valid(_on_set(found.parameters[0], scope), scope)
    nodes, declared = _in_order(name, found)
    if name.title in ("Cat", "Dir"):
        values: list[Expr] = [_vector(nodes, scope)]
        for node in nodes if len(nodes) > 1 and name.title == "Dir" else ():
            if not node.is_dots and not node.scripts:
                _assume_within(scope.scalar(node), POSITIVE, scope)
    else:
        values = [scope.scalar(node) for node in nodes]
    way = _convention(name, nodes[-1], scope) if declared is None else declared
    if name.title in ("Normal", "LogNormal") and way == 1:
        _assume_within(values[-1], POSITIVE, scope)
    return _valid(name.conventions[way].law(*values), scope)


def _on_set(node: Node, scope: Scope) -> Distribution:
    items = node.parts[0].operands("list")
    if node.text == "setset" and len(items) == 2 and (letters(node) or _is_range(items, scope)):
        return Distribution(families.DISCRETE_UNIFORM, tuple(map(scope.scalar, items)))
    domain = conditions.read_set(node, scope).domain
    if not domain.integer:
        raise Unreadable("a uniform law on listed values is known only for whole numbers")
    if not domain.values or len(domain.values) == domain.upper - domain.lower + 1:
        return Distribution(families.DISCRETE_UNIFORM, (domain.lower, domain.upper))
    share = S.One / len(domain.values)
    return Distribution(families.LISTED, tuple(each for value in domain.values for each in (value, share)))


def _is_range(ends: Sequence[Node], scope: Scope) -> bool:
    """U{1, 6} is a die to some authors, and U{−1, 1} a sign to others."""
    ways = [r"it holds only if U\{a, b\} has two values", r"it holds only if U\{a, b\} is U\{a, \dots, b\}"]
    is_die = scope.scalar(ends[0]) in (0, 1)
    return is_die != bool(scope.choose.convention("two ends", *ways[:: -1 if is_die else 1]))


def _vector(nodes: Sequence[Node], scope: Scope) -> Vector:
    value = scope.shapes.fresh(brackets.vector(nodes, scope))
    if len(value.axes) != 1:
        raise Unreadable(f"{nodes[0].spelling} must be a vector here: declare it as one")
    return Vector(value.entry, value.axes[0].limits)


# Conventions


def _label(parameter: Node) -> str | None:
    is_named = parameter.kind == "relation" and len(parameter.parts) == 3 and parameter.parts[1].text == "="
    return parameter.parts[0].spelling.lower() if is_named else None


def _in_order(name: families.Name, found: Written) -> tuple[list[Node], int | None]:
    """The values, each in its place, and the convention that a label declares."""
    placed: dict[int, Node] = {}
    parameters, declared = found.parameters, None
    if found.subscript is not None:
        declared = _way(name, found.subscript.spelling.lower(), is_count=True)
        if declared is None:
            raise Unreadable(f"the subscript {found.subscript.spelling} of {name.title} is not known")
    for parameter in parameters:
        if (label := _label(parameter)) is None:
            continue
        way = _way(name, label, is_count=False)
        places = (place for place, each in enumerate(name.labels) if label in each.split())
        place = next(places, None) if way is None else len(name.labels) - 1
        if place is None or place in placed:
            raise Unreadable(f"{name.title} has no parameter {label}, or has it twice")
        placed[place], declared = parameter.parts[2], declared if way is None else way
    others = iter(each for each in parameters if _label(each) is None)
    return [placed.get(place) or next(others) for place in range(len(parameters))], declared


def _way(name: families.Name, label: str, is_count: bool) -> int | None:
    ways = enumerate(name.conventions)
    return next(
        (way for way, each in ways if label in each.names.split() and each.is_count == is_count), None
    )


def _convention(name: families.Name, last: Node, scope: Scope) -> int:
    """The default is what labels among the givens declare, if they agree."""
    is_variance = name.title in ("Normal", "LogNormal") and any(each.spelling == "^2" for each in last.walk())
    if len(name.conventions) == 1 or is_variance:
        return 0
    stated = filter(None, (written(right) for _, right in scope.survey.facts.distributions))
    labelled = {_in_order(name, each)[1] for each in stated if each.names[0] == name} - {None}
    order = sorted(range(len(name.conventions)), key=lambda way: labelled != {way})
    if name.title == "Normal" and last.word not in ("tau", "lambda", "beta", "rho"):
        order = [way for way in order if way != 2 or labelled == {2}]
    ways = [
        f"it holds only if {name.title} {each.meaning}: declare that with {each.declaration}"
        for each in map(name.conventions.__getitem__, order)
    ]
    settled = scope.choose.settled.get(name.title)
    chosen = order[scope.choose.convention(name.title, *ways)] if settled is None else settled
    scope.caveats.note(f"{name.title} {name.conventions[chosen].meaning}")
    return chosen


# What a law takes for granted


def _valid(found: Distribution, scope: Scope) -> Distribution:
    for value, domain in zip(found.parameters, found.family.domains(len(found.parameters)), strict=True):
        _assume_within(value.function if isinstance(value, Vector) else value, domain, scope)
    ends = (found.support.lower, found.support.upper)
    if found.family in (families.UNIFORM, families.DISCRETE_UNIFORM):
        _assume(sympy.Rel(*ends, "<=" if found.family.is_discrete else "<"), scope)
    if found.family is families.CATEGORICAL and not scope.laws.names_in(found.parameters[0]):
        scope.granted.conditions.append(sympy.Eq(sympy.Sum(*found.parameters[0].args), 1, evaluate=False))
    return found


def _assume(condition: sympy.Basic, scope: Scope) -> None:
    if condition is S.false:
        raise Unreadable("a parameter of a law lies outside its range")
    if not scope.laws.names_in(condition):
        scope.granted.assume(condition)


def _assume_within(value: Expr, domain: Domain, scope: Scope) -> None:
    """A parameter of which nothing is declared keeps off the ends of its range, where the law is degenerate."""
    if value.is_Pow and value.exp in (2, -2, -1) and domain.lower == 0 and domain.upper.is_infinite:
        is_deviation = scope.laws.letter(value.base) in DEVIATIONS
        value, domain = (value.base, POSITIVE) if is_deviation or value.exp == -1 else (value, domain)
    if scope.laws.names_in(value):
        return
    if domain.integer:
        scope.granted.needs_whole(
            value, "count" if is_declared(value, scope) or domain.lower != 0 else "size"
        )
    elif is_plain(value, scope) and not is_declared(value, scope) and domain != REALS:
        scope.granted.domains[head(value)] = replace(
            domain, lower_open=True, upper_open=domain.upper.is_finite is True
        )
    inside = conditions.membership(value, conditions.Set(replace(domain, integer=False)))
    own = [declare(value, scope.granted.domains.get(head(value), REALS))] if is_plain(value, scope) else []
    known = Givens(*own)
    is_sure = signs.decide(inside, known) if value.is_number or is_plain(value, scope) else None
    if not is_sure:
        _assume(inside if is_sure is None else S.false, scope)


def is_squared_deviation(value: Expr, scope: Scope) -> bool:
    """The law of σ² fixes that of σ, which is positive. That of X² leaves the sign of X open."""
    is_square = value.is_Pow and value.exp == 2 and isinstance(value.base, Symbol | Indexed)
    return bool(is_square) and scope.laws.letter(value.base) in DEVIATIONS


# Densities


def at(found: Distribution, value: Tensor, scope: Scope) -> Expr:
    if found.family is families.DIRICHLET:
        return found.formula(on_simplex(value, found, scope))
    if value.axes:
        raise Unreadable(f"{found.family.name} is the law of a number, not of a vector")
    place, is_discrete = value.entry, found.family.is_discrete
    if is_open(place, scope) and may_confine(place, found.support, scope):
        confine(place, found.support, scope)
    if is_discrete:
        scope.granted.needs_whole(place, "count")
    if any(
        each.is_Rational and abs(each) > elementary.LARGEST_FACTORIAL for each in (place, *found.parameters)
    ) and found.family not in (families.NORMAL, families.LAPLACE, families.UNIFORM, families.EXPONENTIAL):
        raise Unreadable("a number is too large to compute with")
    if is_plain(place, scope) and scope.granted.domains.get(head(place)) == found.support:
        return found.formula(place)
    return found.density(place, is_whole=is_plain(place, scope))


def on_simplex(value: Tensor, found: Distribution, scope: Scope) -> Vector:
    if len(value.axes) != 1 or not scope.shapes.unify(value.axes[0].span, found.parameters[0].limits[0][1:]):
        raise Unreadable("Dir is the law of a vector as long as its parameter")
    value = scope.shapes.fresh(value)
    if is_plain(value.entry, scope):
        scope.granted.domains.setdefault(head(value.entry), found.support)
    scope.granted.conditions.append(sympy.Eq(scope.shapes.summed(value), 1, evaluate=False))
    return Vector(value.entry, value.axes[0].limits)


def divergence(head_node: Node, bracket: Node, scope: Scope) -> Tensor | None:
    """KL(p ‖ q), between two named distributions or two vectors of probabilities."""
    pair = [node for _, node in arguments(bracket)]
    if "KL" not in head_node.spelling or len(pair) != 2:
        return None
    scope.caveats.note("KL is the mean, under the first distribution, of the logarithm of their ratio")
    if all(len(each.items("term")) == 2 for each in pair):
        first, second = (distribution(each, scope) for each in pair)
        if first.support != second.support or first.family is families.DIRICHLET:
            raise Unreadable("KL is known only between two laws of a number that have the same support")
        own = random("x", level_above(*first.parameters, *second.parameters))
        ratio = sympy.log(first.formula(own)) - sympy.log(second.formula(own))
        return Tensor(Mean(sympy.Tuple(law(own, first)), S.true, ratio))
    if not all(scope.survey.letter(each) in scope.survey.arrays for each in pair):
        return None
    axis = scope.shapes.axis()
    own, other = (scope.look_up(scope.reference(each).name, [axis.symbol]).entry for each in pair)
    return Tensor(sympy.Sum(own * sympy.log(own / other), axis.limits))


def of_vector(value: Tensor, mean: Tensor, covariance: Tensor, scope: Scope) -> Distribution:
    """The normal law of a vector. One number may stand for every entry of its mean."""
    shapes = scope.shapes
    mean = shapes.fresh(shapes.elementwise(lambda _, each: each, [value, mean]))
    rows, columns = shapes.square(covariance := shapes.fresh(covariance), "inverse")
    shapes.multiply(covariance, Tensor(mean.entry, mean.axes[0]))
    named = covariance.entry.atoms(Indexed)
    scope.granted.whole_arrays |= {
        each.base for each in named if each.indices == (rows.symbol, columns.symbol)
    }
    matrix = Vector(Vector(covariance.entry, columns.limits), rows.limits)
    return Distribution(families.MULTIVARIATE_NORMAL, (Vector(mean.entry, mean.axes[0].limits), matrix))


def multinomial(total: Expr, chances: Node, scope: Scope) -> Distribution:
    own = _valid(Distribution(families.CATEGORICAL, (_vector([chances], scope),)), scope)
    scope.granted.needs_whole(total, "size")
    return Distribution(families.MULTINOMIAL, (total, *own.parameters))


def density(head_node: Node, bracket: Node, scope: Scope) -> Tensor | None:
    """N(x; μ, σ²), or Beta(q | a, b)."""
    (_, first), *others = arguments(bracket) or [("", bracket)]
    parameters = [node for _, node in others]
    is_plain_letter = len(head_node.word) == 1 and head_node.word != "N"
    names = [] if is_plain_letter or not others else _named(head_node, len(others))
    if not names or (others[0][0] != "|" and _named(head_node, len(others) + 1)):
        return None
    if (head_node.script("^") or Node("")).text != "2" * (head_node.word == "chi"):
        return None
    value = scope.value(first.items("relation")[-1])
    if value.axes and names == _called("Normal"):
        mean, covariance = map(scope.value, parameters)
        normal = of_vector(value, mean, covariance, scope)
        return Tensor(normal.formula(Vector(value.entry, value.axes[0].limits)))
    found = Written(_likelier_first(names, parameters), parameters, head_node.script("_"))
    return Tensor(at(_read(found, scope), value, scope))
