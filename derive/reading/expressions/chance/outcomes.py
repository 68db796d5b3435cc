"""Events, and variables with no named law: their chances and means in the most general law on few outcomes."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

import sympy
from sympy import Basic, Expr, Indexed, IndexedBase, KroneckerDelta, S, Symbol

from derive.algebra.domains import Domain
from derive.algebra.givens import arguments, free_names, head
from derive.algebra.operators import Every, equation, rebuild
from derive.reading.errors import Unreadable
from derive.reading.expressions.chance import chances
from derive.reading.expressions.chance.chances import atoms, complement
from derive.reading.expressions.chance.scope import ModelScope
from derive.reading.expressions.chance.space import State, Variable
from derive.reading.symbols.names import letters
from derive.reading.symbols.randomness import Fixed, unfixed_names
from derive.reading.syntax import Node


def variable_of(atom: Node, scope: ModelScope) -> Variable | None:
    return scope.space.variables.get(scope.census.key(atom) or "")


def is_known(event: Node, scope: ModelScope) -> bool:
    """Whether each of its atoms names an outcome."""
    return all(
        variable_of(atom, scope) and not (atom.kind == "relation" and scope.census.is_random(atom.parts[2]))
        for atom in atoms(event)
    )


def names_in(expression: Basic, scope: ModelScope) -> dict[Expr, Variable]:
    """The random names outside every `Fixed`, each with its variable."""
    return {
        name: scope.space.variables[key]
        for name in sympy.ordered(unfixed_names(expression))
        if isinstance(name, Symbol | Indexed)
        and not scope.table.is_bound(name)
        and head(name) not in scope.laws.givens
        and (key := scope.census.labels.get(scope.table[name].label)) in scope.space.variables
        and head(name) not in scope.value_tables
    }


def total(quantity: Expr, events: Sequence[Node], scope: ModelScope) -> Expr:
    """The mean of a quantity times the indicator of some events."""
    fixed: dict[Variable, Expr] = {}
    others = []
    for event in (part for each in events for part in chances.conjuncts(each)):
        variable = variable_of(event, scope) if list(atoms(event)) == [event] else None
        is_denied = event.kind == "relation" and event.parts[1].text == "!="
        if variable and not variable.outcomes and variable not in fixed and not is_denied:
            fixed[variable] = outcome(event, variable, scope)
            scope.conditioned |= {fixed[variable]} if event.kind != "relation" else set()
        else:
            others.append(event)
    names = names_in(quantity, scope)
    # An inner conditional mean is a function of the outcomes that it was given.
    counts = {_count(each.name): each for each in scope.space.variables.values()}
    inner = {n: each for n, each in counts.items() if n in scope.conditioned and n in free_names(quantity)}
    _check(names, quantity, scope)

    def value(state: State) -> Expr:
        rules = {count: state[variable] for count, variable in inner.items()}
        rules |= {name: _value(name, variable, state, scope) for name, variable in names.items()}
        return _at(quantity, rules) * prod((_happens(each, state, scope) for each in others), start=S.One)

    used = {variable for event in others for atom in atoms(event) if (variable := variable_of(atom, scope))}
    return scope.space.mean(value, {*used, *names.values(), *inner.values()}, fixed)


def _at(part: Basic, rules: dict[Basic, Basic]) -> Basic:
    if isinstance(part, Fixed):
        return part.args[0]
    if part in rules or isinstance(part, IndexedBase):
        return rules.get(part, part)
    return rebuild(part, [_at(each, rules) for each in part.args])


def _check(names: dict[Expr, Variable], quantity: Expr, scope: ModelScope) -> None:
    for name, variable in names.items():
        if isinstance(name, Indexed) and not scope.survey.rank_of_letter(scope.table[name].label):
            scope.caveats.doubt(
                "nothing says how the members of a random family are related: give their law with ∼"
            )
        is_compared = any(each.has(name) for each in quantity.atoms(sympy.Rel, KroneckerDelta))
        if is_compared and variable.has_values and scope.census.uses[variable.name] and not arguments(name):
            first, second = (scope.shapes.axis(variable.span) for _ in range(2))
            table = values(variable, scope)
            differ = sympy.Ne(table[first.symbol], table[second.symbol], evaluate=False)
            if not variable.is_distinct:  # or X = x, which names one outcome, would leave out its equals
                scope.granted.conditions.append(
                    Every(Every(differ, (second.symbol, first.symbol + 1, first.span[1])), first.limits)
                )
            variable.is_distinct = True


def _value(name: Expr, variable: Variable, state: State, scope: ModelScope) -> Expr:
    if not variable.has_values:
        return state[variable]
    label = f"values of {scope.table[name].label}"
    table = values(variable, scope) if isinstance(name, Symbol) else scope.table.array(label, name.rank + 1)
    scope.value_tables[table] = head(name)
    return table[(state[variable], *arguments(name))]


def _happens(event: Node, state: State, scope: ModelScope) -> Expr:
    """1 if the event happens at some outcomes, and otherwise 0."""
    event = event.bare
    if inner := complement(event):
        return 1 - _happens(inner, state, scope)
    if event.word in (chances.EVERYTHING, chances.NOTHING):
        return S(int(event.word == chances.EVERYTHING))
    if event.kind == "brackets":
        return _happens(event.parts[0], state, scope)
    if event.kind == "term" and len(set(event.parts)) < len(event.parts):
        raise Unreadable(f"{event.spelling} may be a run of trials: number its events")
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
    if (variable := variable_of(event, scope)) is None:
        raise Unreadable(f"{event.spelling} is not an event")
    same = KroneckerDelta(state[variable], outcome(event, variable, scope))
    return 1 - same if event.kind == "relation" and event.parts[1].text == "!=" else same


def declare_independence(node: Node, scope: ModelScope) -> bool:
    """Let the later variable not depend on the earlier, if no other variable precedes it."""
    statement, *bar = node.operands("condition")
    given = [each for side in bar for each in chances.conjuncts(side)]
    groups = [{variable_of(atom, scope) for atom in atoms(each)} for each in statement.parts[::2]]
    known = {variable_of(atom, scope) for each in given for atom in atoms(each)}
    if len(groups) != 2 or None in known.union(*groups):
        raise Unreadable(f"the independence {node.spelling} cannot be read")
    order = list(scope.space.variables.values())
    earlier, later = sorted(
        ([each for each in order if each in group] for group in groups),
        key=lambda group: order.index(group[-1]),
    )
    first, last = order.index(later[0]), order.index(later[-1])
    is_compound = any(each.bare.kind == "join" for each in statement.parts[::2])  # it is then one event
    if is_compound or set(order[:first]) != {*earlier, *known} or last - first >= len(later):
        return False
    events = [each for each in given if all(_is_one_outcome(atom, scope) for atom in atoms(each))]
    way = "what is independent given an event is also independent given its opposite: say so"
    if events and scope.choose.excuse("opposite", way):
        events = []
    for variable in later:
        if events:
            variable.unrelated_where.append(
                (set(earlier), lambda state: all(_happens(each, state, scope) == 1 for each in events))
            )
        else:
            variable.unrelated |= set(earlier)
    return True


def _is_one_outcome(atom: Node, scope: ModelScope) -> bool:
    """Whether it is an event, and not a variable at each of its values."""
    variable = variable_of(atom, scope)
    if variable is None or not variable.outcomes:
        return False
    if atom.kind == "relation":
        return not letters(atom.parts[2])
    return chances.title(atom) in variable.outcomes.values()


def outcome(atom: Node, variable: Variable, scope: ModelScope) -> Expr:
    """Which of a variable's outcomes an atom names."""
    if atom in scope.census.rivals:
        return S(scope.census.rivals.index(atom))
    if variable.has_values:
        return _place(atom.items("relation")[-1], variable, scope)
    if variable.name in scope.census.partitions:
        target = atom.script("_")
    elif atom.kind == "relation":
        target = atom.parts[2]
    else:
        target = None if chances.is_event(atom) and not scope.census.is_random(atom) else atom
    if target is None and not variable.outcomes:
        raise Unreadable(f"{atom.spelling} needs an index or a value")
    if target is None or variable.outcomes:
        value = S.One if target is None else scope.scalar(target)
        scope.granted.assume(
            sympy.Or(*(equation(value, each) for each in variable.outcomes)) if value.free_symbols else S.true
        )
        if isinstance(value, Symbol) and not scope.table.is_bound(value):
            listed = tuple(sorted(variable.outcomes))
            scope.granted.domains.setdefault(
                value, Domain(listed[0], listed[-1], integer=True, values=listed)
            )
        return value
    index = scope.whole(target, "index")
    scope.shapes.suggest(index, variable.span)
    return index


def values(variable: Variable, scope: ModelScope) -> IndexedBase:
    table = scope.table.array(f"values of {variable.name}", 1)
    scope.value_tables.setdefault(table, Symbol(variable.name, real=True))
    return table


def _count(name: str) -> Symbol:
    return Symbol(f"outcome of {name}", real=True)


def _place(node: Node, variable: Variable, scope: ModelScope) -> Expr:
    """The count of the outcome that a letter stands for. The letter itself is the value of that outcome."""
    reference = scope.reference(node)
    if binding := scope.bindings.get((reference.name, len(reference.indices))):
        value = binding(scope.indices(reference)).entry
        if not (isinstance(value, Indexed) and value.base == values(variable, scope)):
            raise Unreadable(f"nothing says what the density is at {node.spelling}")
        return value.indices[0]
    count = _count(variable.name if "'" not in reference.name.marks else str(reference.name))
    _name(None if reference.indices else Symbol(str(reference.name), real=True), count, variable, scope)
    return count


def _name(letter: Symbol | None, count: Symbol, variable: Variable, scope: ModelScope) -> None:
    scope.granted.roles[count], scope.shapes.spans[count] = "index", variable.span
    if letter is not None:
        scope.aliases[letter] = values(variable, scope)[count]


def name_values(quantity: Expr, scope: ModelScope) -> None:
    """Outside a mean, let each random letter of a quantity be the value at some outcome."""
    for name, variable in names_in(quantity, scope).items():
        if not (variable.has_values and isinstance(name, Symbol)):
            raise Unreadable(f"a mean given a function of {scope.table[name].label} is not known")
        _name(name, _count(variable.name), variable, scope)
