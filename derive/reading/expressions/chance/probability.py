"""Probabilities and densities, as values in the joint law of everything that the claim speaks of."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

import sympy
from sympy import Basic, Expr, Function, IndexedBase, KroneckerDelta, S, Symbol

from derive.algebra.domains import POSITIVE, Domain
from derive.algebra.givens import declare
from derive.algebra.operators import equation
from derive.reading.errors import Unreadable
from derive.reading.expressions import calls, elementary
from derive.reading.expressions.chance import chances, expectation
from derive.reading.expressions.chance.chances import atoms, complement
from derive.reading.expressions.chance.space import State, Variable, dummies
from derive.reading.symbols.facts import pieces
from derive.reading.symbols.names import stem
from derive.reading.symbols.scope import Scope
from derive.reading.symbols.tensors import Axis, Tensor
from derive.reading.syntax import Node


def read(head: Node, bracket: Node, scope: Scope) -> Tensor | None:
    if not chances.is_probability(head, bracket, scope):
        return None
    asked, given = chances.sides(head, bracket)
    if (value := expectation.probability(asked, given, scope)) is not None:
        return Tensor(value)
    if scope.is_unnormalised and (posterior := _by_bayes(head, asked, given, scope)):
        return posterior
    found = [atom for node in (*asked, *given) for atom in atoms(node)]
    if stem(head) in scope.survey.functions or not _is_in_space(found, scope):
        return Tensor(_opaque(head, asked, given, scope))
    joint = chance([*given, *asked], scope)
    known = chance(given, scope)
    if scope.space.is_closed and known.free_symbols:
        scope.assume(sympy.Gt(known, 0, evaluate=False))
    return Tensor(elementary.divide(joint, known))


def _by_bayes(head: Node, asked: Sequence[Node], given: Sequence[Node], scope: Scope) -> Tensor | None:
    """Up to a factor, a posterior is the likelihood times the prior, if both are defined."""
    if len(asked) != 1 or len(given) != 1:
        return None
    contents = (Node("condition", "", (given[0], Node("mark", "|"), asked[0])), asked[0])
    brackets, reference = [Node("brackets", "((", (each,)) for each in contents], scope.reference(head)
    if not all(calls.definition_of(reference, each, scope) for each in brackets):
        return None
    return scope.shapes.multiply(
        calls.call(reference, brackets[0], scope), calls.call(reference, brackets[1], scope)
    )


def _variable(atom: Node, scope: Scope) -> Variable | None:
    return scope.space.variables.get(scope.census.key(atom) or "")


def _is_in_space(found: Sequence[Node], scope: Scope) -> bool:
    variables = [_variable(atom, scope) for atom in found]
    valued = [
        (variable, atom)
        for variable, atom in zip(variables, found, strict=True)
        if variable and variable.has_values
    ]
    if None in variables or len({variable for variable, _ in valued}) < len(set(valued)):
        return False
    is_fixed = any(stem(atom) in scope.survey.defined and not chances.is_event(atom) for atom in found)
    return not is_fixed and not (valued and chances.is_differentiated(scope))


def chance(events: Sequence[Node], scope: Scope) -> Expr:
    """The probability that all the events happen."""
    fixed: dict[Variable, Expr] = {}
    others = []
    for event in (part for each in events for part in _conjuncts(each)):
        variable = _variable(event, scope) if list(atoms(event)) == [event] else None
        is_denied = event.kind == "relation" and event.parts[1].text == "!="
        if variable and not variable.outcomes and variable not in fixed and not is_denied:
            fixed[variable] = _outcome(event, variable, scope)
        else:
            others.append(event)
    used = {variable for event in others for atom in atoms(event) if (variable := _variable(atom, scope))}
    return scope.space.mean(
        lambda state: prod((_happens(each, state, scope) for each in others), start=S.One), used, fixed
    )


def _conjuncts(node: Node) -> list[Node]:
    node = node.bare
    is_meet = node.kind == "list" or (
        node.kind == "join" and all(each.text == "and" for each in node.parts[1::2])
    )
    return [each for part in node.operands(node.kind) for each in _conjuncts(part)] if is_meet else [node]


def _happens(event: Node, state: State, scope: Scope) -> Expr:
    """1 if the event happens at some outcomes, and otherwise 0."""
    event = event.bare
    if inner := complement(event):
        return 1 - _happens(inner, state, scope)
    if event.word in (chances.EVERYTHING, chances.NOTHING):
        return S(int(event.word == chances.EVERYTHING))
    if event.kind == "brackets":
        return _happens(event.parts[0], state, scope)
    if event.kind in ("join", "list", "term"):
        misses, run, mark = S.One, S.One, ""  # an intersection binds tighter than a union
        for part in event.parts:
            if part.kind == "mark":
                misses, run = (misses * (1 - run), S.One) if part.text == "or" else (misses, run)
            else:
                value = _happens(part, state, scope)
                run *= 1 - value if mark == "minus" else value
            mark = part.text
        return 1 - misses * (1 - run)
    if (variable := _variable(event, scope)) is None:
        raise Unreadable(f"{event.spelling} is not an event")
    same = KroneckerDelta(state[variable], _outcome(event, variable, scope))
    return 1 - same if event.kind == "relation" and event.parts[1].text == "!=" else same


def _outcome(atom: Node, variable: Variable, scope: Scope) -> Expr:
    """Which of a variable's outcomes an atom names."""
    if variable.has_values:
        return place(atom.items("relation")[-1], variable, scope)
    if variable.name in scope.census.partitions:
        target = atom.script("_")
    else:
        target = atom.parts[2] if atom.kind == "relation" else None if chances.is_event(atom) else atom
    if target is None and not variable.outcomes:
        raise Unreadable(f"{atom.spelling} needs an index or a value")
    if target is None or variable.outcomes:
        value = S.One if target is None else scope.scalar(target)
        scope.assume(
            sympy.Or(*(equation(value, each) for each in variable.outcomes)) if value.free_symbols else S.true
        )
        if isinstance(value, Symbol) and "#" not in value.name:
            listed = tuple(sorted(variable.outcomes))
            scope.domains.setdefault(value, Domain(listed[0], listed[-1], integer=True, values=listed))
        return value
    index = scope.whole(target, "index")
    scope.shapes.suggest(index, variable.span)
    return index


def values(variable: Variable) -> IndexedBase:
    return IndexedBase(f"{variable.name}#values", real=True)


def place(node: Node, variable: Variable, scope: Scope) -> Expr:
    """The count of the outcome that a letter stands for. The letter itself is the value of that outcome."""
    reference = scope.reference(node)
    if binding := scope.bindings.get((reference.name, len(reference.indices))):
        value = binding(scope.indices(reference)).entry
        if not (isinstance(value, sympy.Indexed) and value.base == values(variable)):
            raise Unreadable(f"nothing says what the density is at {node.spelling}")
        return value.indices[0]
    is_own = "'" not in reference.name.marks
    count = Symbol(f"outcome of {variable.name if is_own else reference.name}", real=True)
    scope.roles[count], scope.shapes.spans[count] = "index", variable.span
    if not reference.indices:
        scope.aliases[Symbol(str(reference.name), real=True)] = values(variable)[count]
    return count


def support(node: Node, scope: Scope) -> tuple[Axis, Expr] | None:
    """The outcomes that a sum or an integral over a random variable runs through, and the value at each."""
    variable = _variable(node, scope) if stem(node) else None
    if variable is None or not variable.has_values or chances.is_differentiated(scope):
        return None
    axis = scope.shapes.axis(variable.span)
    return axis, values(variable)[axis.symbol]


def moving(node: Node, scope: Scope) -> Expr | None:
    """What must change for the first argument of a probability to change."""
    variable = _variable(node, scope)
    if variable is None or not _is_in_space([node], scope) or (variable.outcomes and chances.is_event(node)):
        return None
    return _outcome(node, variable, scope)


def relation(node: Node, scope: Scope) -> Basic | None:
    """A relation between events, such as A ∩ B = ∅ or A ⊂ B, as one between probabilities."""
    left, mark, right = node.parts
    found = [atom for side in (left, right) for atom in atoms(side)]
    if (
        mark.text not in ("=", "subset")
        or not found
        or not all(chances.is_event(each) and _variable(each, scope) for each in found)
    ):
        return None
    pairs = [(left, right), (right, left)][: 1 + (mark.text == "=")]
    outside = [
        chance([Node("join", "", (inner, Node("mark", "minus"), outer))], scope) for inner, outer in pairs
    ]
    return equation(sum(outside), S.Zero)


def independence(node: Node, scope: Scope) -> Basic:
    statement, *given = node.operands("condition")
    first, second = statement.parts[::2][:2]
    if len(statement.parts) != 3 or not all(
        chances.is_event(each) and (found := _variable(each, scope)) and found.outcomes
        for each in atoms(Node("list", "", (first, second, *given)))
    ):
        raise Unreadable(f"the independence {node.spelling} cannot be used")
    joint, known = chance([first, second, *given], scope), chance(given, scope)
    return equation(joint * known, chance([first, *given], scope) * chance([second, *given], scope))


def _opaque(head: Node, asked: Sequence[Node], given: Sequence[Node], scope: Scope) -> Expr:
    """Any positive function of what it mentions."""

    def pattern(nodes: Sequence[Node]) -> str:
        subjects = [each.items("relation")[0] for node in nodes for each in node.bare.operands("list")]
        plain = [each.base if stem(each) else each for each in subjects]
        return ", ".join(each.spelling for each in plain)

    label = f"{head.base.spelling}({pattern(asked)}{' | ' * bool(given)}{pattern(given)})"
    mentioned = [
        each.items("relation")[-1] for node in (*asked, *given) for each in node.bare.operands("list")
    ]
    quantities = [
        each
        for node in mentioned
        for each in ([node] if node.kind != "join" else pieces(node))
        if not each.is_dots
    ]
    doubted = dict(scope.undefined)
    numbers = [calls.as_number(scope.value(each), scope) for each in quantities]
    scope.undefined = doubted  # here a tilde or a hat only tells two variables apart
    function = Function(f"{label}#{len(numbers)}", real=True)
    scope.undefined[function] = f"{label} has no definition"
    scope.helpers.append(declare(function(*dummies(len(numbers))), POSITIVE))
    return function(*numbers)
