"""What stands in a probability or after a bar, as a condition on random numbers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import sympy
from sympy import Basic, Expr

from derive.algebra.domains import REALS
from derive.algebra.givens import free_names, head
from derive.algebra.operators import Every, equation
from derive.reading.errors import ShapeMismatch, Unreadable
from derive.reading.expressions import conditions
from derive.reading.expressions.arithmetic import dots
from derive.reading.expressions.chance import chances, distributions, outcomes
from derive.reading.expressions.chance.scope import ModelScope
from derive.reading.expressions.chance.supports import (
    confine,
    is_open,
    is_unsaid,
    may_confine,
)
from derive.reading.symbols.facts import links
from derive.reading.symbols.names import letters, stem
from derive.reading.symbols.randomness import Fixed
from derive.reading.symbols.tensors import Tensor
from derive.reading.syntax import Node

_DATA = ("D", "cal D", "data", "Data", "données")


@dataclass
class Event:
    """All of its parts hold."""

    relations: list[Basic] = field(default_factory=list)  # between numbers
    outcomes: list[Node] = field(default_factory=list)  # of events, and of variables with no named law
    # Names that are not random, with any value.
    constants: dict[Node, Expr | None] = field(default_factory=dict)
    is_pointwise: bool = False  # whether a bare name stands for its own value

    @property
    def condition(self) -> Basic:
        return sympy.And(*self.relations)


def read(nodes: Sequence[Node], scope: ModelScope) -> Event:
    event = Event()
    parts = [each for node in nodes for each in chances.conjuncts(node)]
    for first, second in pairwise(parts):
        _refuse_shared_sign(first, second, scope)
    members = [each for part in parts for each in _with_dots(part)]
    try:
        for node in dots.listed(members, scope):
            _add(node, event, scope)
    except ShapeMismatch:
        if members == parts:
            raise
        raise Unreadable(
            "a range of variables is compared with a vector: write it for each variable"
        ) from None
    return event


def _refuse_shared_sign(first: Node, second: Node, scope: ModelScope) -> None:
    """X, Y < 1 and 0 < X, Y < 1 are usually said of both variables."""
    *before, own = first.items("relation")
    other, *after = second.items("relation")
    signs = {each.text.rstrip("=") for each in (*before[1:2], *after[:1])}
    if (
        after
        and signs in ({"<"}, {">"}, {"in"})
        and not any(map(scope.census.is_random, before))
        and all(chances.is_event(each) and scope.census.is_random(each) for each in (own, other))
        and own != other
    ):
        raise Unreadable(f"{second.spelling} may also be said of {own.spelling}: write it for each variable")


def _with_dots(node: Node) -> list[Node]:
    """x₁:ₙ as x₁, …, xₙ."""
    lists = (each for each in node.walk() if each.kind == "list")
    ranges = [each for each in lists if [part.text for part in each.parts[1:-1]] == [":"]]
    if not ranges:
        return [node]
    # An event such as max X₁:ₙ > 1 or X₁:ₙ ≠ 0 is not said of each member.
    subjects = [side for side in node.items("relation") if any(each in ranges for each in side.walk())]
    if any(mark in ("!=", "notin") for _, mark, _ in links(node)) or not all(
        each.kind == "piece" and not any(one in ranges for one in each.base.walk()) for each in subjects
    ):
        raise Unreadable(f"{node.spelling} may not be said of each member: write the range out")
    first, last = node, node
    for each in ranges:
        first, last = dots.replaced(first, {each: each.parts[0]}), dots.replaced(last, {each: each.parts[2]})
    return [first, Node("name", r"\dots"), last]


def _add(node: Node, event: Event, scope: ModelScope) -> None:
    if node.kind == "series":
        variable, first, last, term = node.parts
        axis, inner = scope.shapes.axis((scope.whole(first, "size"), scope.whole(last, "size"))), Event()
        with scope.valued(variable, axis.symbol):
            _add(term, inner, scope)
        if inner.outcomes:
            raise Unreadable(f"no law is given for {term.spelling}")
        event.relations += [Every(each, axis.limits) for each in inner.relations]
        event.constants |= inner.constants
        event.is_pointwise |= inner.is_pointwise
    elif outcomes.is_known(node, scope):
        event.outcomes.append(node)
    elif node.kind in ("relation", "join") or node.text == "setset" or chances.complement(node):
        if scope.laws.names_in(found := _relation(node, scope)) or outcomes.names_in(found, scope):
            event.relations.append(found)
        elif [mark for _, mark, _ in links(node)] == ["="]:
            event.constants[node] = scope.scalar(node.parts[2])
        else:
            raise Unreadable(f"nothing says what is random in {node.spelling}")
    elif (found := _at_own_value(node, scope)) is not None:
        event.relations.append(found)
        event.is_pointwise = True
    else:
        event.constants[node] = None


def _relation(node: Node, scope: ModelScope) -> Basic:
    node = node.parts[0] if node.text == "setset" else node.bare
    if inner := chances.complement(node):
        return sympy.Not(_relation(inner, scope))
    if node.kind == "join":
        misses, run, mark = list[Basic](), list[Basic](), ""  # an intersection binds tighter than a union
        for part in node.parts:
            if part.kind != "mark":
                run.append(sympy.Not(_relation(part, scope)) if mark == "minus" else _relation(part, scope))
            elif part.text == "or":
                misses, run = [*misses, sympy.And(*run)], []
            mark = part.text
        return sympy.Or(*misses, sympy.And(*run))
    if node.text == "setset":
        return _relation(node, scope)
    if node.kind == "relation" and len(node.parts) == 3 and node.parts[1].text == "=":
        left, right = node.parts[::2]
        if (variable := scope.laws.variable_of(left)) and (variable.axes or stem(left)):
            return _equal(variable, _value(right, variable, scope), scope)
    _order_ends(node, scope)
    return conditions.read(node, scope)


def _order_ends(node: Node, scope: ModelScope) -> None:
    """Whoever writes a < X < b seldom adds that a < b."""
    marks = {mark[0] for _, mark, _ in links(node)}
    if node.kind != "relation" or len(node.parts) != 5 or marks not in ({"<"}, {">"}):
        return
    lower, upper = node.parts[:: 4 if marks == {"<"} else -4]
    if any(map(scope.census.is_random, (lower, upper))) or not (letters(lower) or letters(upper)):
        return
    if scope.choose.excuse("ends", f"{lower.spelling} < {upper.spelling}: declare that"):
        scope.granted.assume(sympy.Lt(scope.scalar(lower), scope.scalar(upper)))


def _value(node: Node, variable: Tensor, scope: ModelScope) -> Tensor:
    """A plain letter beside a whole family stands for all of its values."""
    value = scope.value(node)
    if variable.axes and not value.axes and stem(node):
        (axis,) = variable.axes
        value = Tensor(scope.look_up(scope.reference(node).name, [axis.symbol]).entry, axis)
    return value


def _at_own_value(node: Node, scope: ModelScope) -> Basic | None:
    families = [each for own in scope.laws.givens.values() for each in own if each.names[0].is_Indexed]
    is_data = node.word in _DATA and stem(node) not in scope.survey.defined and not node.scripts
    is_condition = any(node in each.conditions for own in scope.laws.givens.values() for each in own)
    if is_data and len(families) == 1 and not is_condition:
        scope.caveats.minor_doubt(f"{node.spelling} has no definition")
        scope.caveats.note(f"{node.spelling} is all of {families[0].subject.spelling}")
        node = families[0].subject.base
    variable = scope.laws.variable_of(node)
    if variable is None:
        value = scope.value(node)
        if not outcomes.names_in(value.entry, scope):
            return None
        outcomes.name_values(value.entry, scope)
        return _equal(value, value.map(Fixed), scope)
    return _equal(variable, _value(node, variable, scope).map(Fixed), scope)


def _equal(variable: Tensor, value: Tensor, scope: ModelScope) -> Basic:
    if not variable.axes:
        return conditions.compare(variable, "=", value, scope).entry
    relation = scope.shapes.elementwise(equation, [variable, value])
    givens = [each for name in scope.laws.names_in(variable.entry) for each in scope.laws.givens[head(name)]]
    if len(relation.axes) == 1 and any(each.is_dirichlet for each in givens):
        found = scope.laws.distribution(givens[0])[1]
        distributions.on_simplex(value.map(lambda entry: entry.replace(Fixed, lambda own: own)), found, scope)
        symbol, first, last = relation.axes[0].limits
        return Every(relation.entry, (symbol, first, last - 1))  # the last entry is what the others leave
    if scope.shapes.is_unknown(relation.axes[0].span) and not scope.survey.upper_limits:
        scope.caveats.minor_doubt(
            "nothing says how many observations there are: write them as x_1, \\dots, x_n"
        )
    return conditions.everywhere(relation)


# Letters for values


def comparisons(condition: Basic, scope: ModelScope) -> Iterator[tuple[Expr, Expr, bool]]:
    """Each random quantity that is compared with one that is not, and whether they are said to be equal."""
    for relation in sympy.ordered(condition.atoms(sympy.Rel)):
        for own, other in (relation.args, relation.args[::-1]):
            if scope.laws.names_in(own) and not scope.laws.names_in(other):
                is_equation = isinstance(relation, sympy.Eq | sympy.Ne)
                yield own, other.replace(Fixed, lambda value: value), is_equation


def confine_values(condition: Basic, scope: ModelScope) -> bool:
    """The k of X = k is a value that X takes, unless a given says where it lies.

    Say whether some such letter is left, beside a quantity whose support is not written anywhere, or moves.
    """
    is_left = False
    for own, value, is_equation in comparisons(condition, scope):
        letters = [each for each in sympy.ordered(free_names(value)) if is_open(each, scope)]
        support = scope.laws.support(own) if head(own) in scope.laws.givens else None
        way = f"{scope.table[value].label} is a value that the variable takes: declare its range"
        may_be_value = support != REALS and value in letters
        if not (is_equation or (may_be_value and scope.choose.excuse("threshold", way))):
            continue
        is_guessed = not is_equation or may_confine(value, support, scope)
        if value in letters and is_guessed:
            is_left |= not (support and confine(value, support, scope))
        if is_equation and is_guessed and is_unsaid(value, scope):
            is_left |= scope.laws.has_linked_supports()
        is_whole = all(each.is_Integer for each in own.atoms(sympy.Rational)) and not any(
            each.exp.is_negative for each in own.atoms(sympy.Pow)
        )
        if scope.laws.is_discrete(own) and (is_whole or not value.is_Symbol) and not own.has(sympy.Function):
            scope.granted.needs_whole(value, "count")
    return is_left
