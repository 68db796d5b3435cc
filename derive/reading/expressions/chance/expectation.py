"""Expectations, variances and covariances, under a named distribution or under any law at all."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from math import prod

import sympy
from sympy import Add, Expr, Indexed, IndexedBase, KroneckerDelta, Mul, S, Sum, Symbol

from derive.algebra.binding import substitute
from derive.algebra.givens import free_names, head
from derive.algebra.operators import split_binder
from derive.reading.errors import Unreadable
from derive.reading.expressions import conditions, elementary
from derive.reading.expressions.chance import chances, distributions
from derive.reading.expressions.chance import probability as probabilities
from derive.reading.expressions.chance.distributions import Law
from derive.reading.expressions.chance.space import State, Variable
from derive.reading.symbols.facts import arguments
from derive.reading.symbols.names import Slot, letters, stem
from derive.reading.symbols.scope import Binding, Scope
from derive.reading.symbols.tensors import Tensor
from derive.reading.syntax import Node

HIGHEST_POWER = 4  # of a sum of random variables that is multiplied out


def read(head_node: Node, bracket: Node, scope: Scope) -> Tensor | None:
    if not chances.is_expectation(head_node, bracket, scope):
        return None
    found = arguments(bracket)
    bar = next((place for place, (mark, _) in enumerate(found) if mark == "|"), len(found))
    inside, given = [scope.value(node) for _, node in found[:bar]], [node for _, node in found[bar:]]
    below = head_node.script("_")
    if below and not (letters(below) <= scope.random | {"p"} or below.word in ("theta", "mu", "lambda")):
        raise Unreadable(f"nothing says what {head_node.spelling} averages over: give the law with ∼")
    if not any(_random_names(each.entry, scope) for each in inside) and any(
        each.entry.free_symbols for each in inside
    ):
        if not any(each.entry.has(Sum, sympy.Integral) for each in inside):
            scope.doubts.append(f"nothing says what is random in {bracket.spelling}")
        if not scope.random:
            raise Unreadable(
                f"nothing says what is random in {bracket.spelling}: use a capital, or give its law with ∼"
            )

    def mean(value: Tensor) -> Tensor:
        return value.map(lambda entry: _mean(entry, given, scope))

    if head_node.word.split()[-1] == "E" and len(inside) == 1:
        value = mean(inside[0])
    elif head_node.word.split()[-1] != "E" and len(inside) <= 1 + (head_node.word.lower() == "cov"):
        first, second = inside[0], inside[-1].transposed
        moments = [
            mean(scope.shapes.multiply(first, second)),
            scope.shapes.multiply(mean(first), mean(second)),
        ]
        value = scope.shapes.elementwise(lambda product, means: product - means, moments)
    else:
        raise Unreadable(f"{head_node.spelling} has the wrong number of arguments")
    exponent = head_node.script("^")
    return value.map(lambda entry: elementary.power(entry, scope.scalar(exponent))) if exponent else value


def probability(asked: Sequence[Node], given: Sequence[Node], scope: Scope) -> Expr | None:
    """The probability of a condition on random numbers, or the density of one whose law is given."""
    found = [atom for node in asked for atom in chances.atoms(node)]
    subject = found[0].items("relation")[0] if len(found) == 1 else Node("")
    spelt = scope.survey.letter(subject)
    letter = next((each for each in (spelt, spelt.upper()) if each in scope.laws), None)
    if letter and (found[0].kind != "relation" or found[0].parts[1].text == "="):
        if {each for node in given for each in letters(node)} & scope.random - _condition(
            letter, scope
        ) or _condition(letter, scope) - {each for node in given for each in letters(node)}:
            return None
        value = scope.scalar(found[0].items("relation")[-1])
        law = _law(scope.value(subject).entry if spelt == letter else Symbol(letter, real=True), scope)
        return (
            distributions.at(law, value, scope)
            if found[0].kind != "relation" or law.support.integer
            else S.Zero
        )
    everything = [*found, *(atom for node in given for atom in chances.atoms(node))]
    is_numeric = all(atom.kind == "relation" and letters(atom) & scope.random for atom in everything)
    if not is_numeric or all(
        scope.census.key(atom) in scope.space.variables and not letters(atom) & scope.laws.keys()
        for atom in everything
    ):
        return None
    known = prod((conditions.indicator(each, scope) for each in given), start=S.One)
    wanted = prod(conditions.indicator(each, scope) for each in asked)
    return elementary.divide(_mean(wanted * known, [], scope), _mean(known, [], scope))


def _condition(letter: str, scope: Scope) -> set[str]:
    """The random letters that a law is conditional on."""
    left, right = scope.laws[letter]
    return (letters(right) | letters(left)) & scope.random - {letter}


def _letter(name: Expr) -> str:
    return str(head(name)).split("#")[0].split("_")[0]


def _random_names(expression: Expr, scope: Scope) -> list[Expr]:
    found = (name for name in free_names(expression) if isinstance(name, Symbol | Indexed))
    plain = (name for name in found if isinstance(name, Indexed) or "#" not in name.name)
    kept = (
        name for name in plain if not str(head(name)).endswith("#values") and "_hat" not in str(head(name))
    )
    return sorted((name for name in kept if _letter(name) in scope.random), key=sympy.default_sort_key)


def _mean(expression: Expr, given: Sequence[Node], scope: Scope) -> Expr:
    known = {scope.survey.letter(node.items("relation")[0]) for node in given}
    if any(not stem(node.items("relation")[0]) for node in given):
        raise Unreadable("an expectation is read only given variables or their values")
    waiting = set(scope.laws) - known
    if any(_condition(letter, scope) & waiting for letter in known & scope.laws.keys()):
        raise Unreadable("an expectation under a posterior is not known: define its density")
    while ready := sorted(
        each for each in waiting if not any(each in _condition(other, scope) for other in waiting)
    ):
        expression = _under_law(expression, ready[0], scope)
        waiting.remove(ready[0])
    for node in given:
        if node.kind == "relation" and scope.survey.letter(node.parts[0]) in scope.laws:
            expression = substitute(expression, {scope.scalar(node.parts[0]): scope.scalar(node.parts[2])})
    return _under_any_law(
        expression,
        [node for node in given if scope.survey.letter(node.items("relation")[0]) not in scope.laws],
        scope,
    )


# Named distributions


def _law(name: Expr, scope: Scope) -> Law:
    if _letter(name) not in scope.laws:
        raise Unreadable(f"the law of {_letter(name)} is not given")
    left, right = scope.laws[_letter(name)]
    parameters = scope.reference(left.operands("condition")[0]).indices
    if len(parameters) != len(name.indices if isinstance(name, Indexed) else ()):
        raise Unreadable(f"the law of {_letter(name)} is given with another number of indices")
    bindings: dict[Slot, Binding] = {}
    for parameter, index in zip(parameters, getattr(name, "indices", ()), strict=True):
        bindings |= scope.binding(parameter, Tensor(index)) if stem(parameter) else {}
    with scope.bound(bindings):
        return distributions.law(right, scope)


def _under_law(expression: Expr, letter: str, scope: Scope) -> Expr:
    """Average over one variable, or over a family of independent ones, by linearity."""

    def own(part: Expr) -> list[Expr]:
        return [name for name in _random_names(part, scope) if _letter(name) == letter]

    if not own(expression):
        return expression
    if len(scope.laws) > 1 or isinstance(own(expression)[0], Indexed):
        scope.notes.append("variables whose laws are given apart are independent")
    if expression.is_Add:
        return Add(*(_under_law(term, letter, scope) for term in expression.args))
    groups: dict[Expr, Expr] = defaultdict(lambda: S.One)
    fixed, factors = S.One, list(Mul.make_args(expression))
    for place, factor in enumerate(factors):
        base, exponent = factor.as_base_exp()
        if not own(factor):
            fixed *= factor
        elif (
            isinstance(base, Sum | Add)
            and exponent.is_Integer
            and 0 < exponent <= HIGHEST_POWER
            and (len(own(base)) > 1 or base.has(Sum))
        ):
            others = Mul(*factors[:place], *factors[place + 1 :], base ** (exponent - 1))
            if base.is_Add:
                return Add(*(_under_law(term * others, letter, scope) for term in base.args))
            body, index, *ends = split_binder(base)
            fresh = scope.shapes.symbol("i")
            return Sum(_under_law(substitute(body, {index: fresh}) * others, letter, scope), (fresh, *ends))
        elif len(own(factor)) > 1 or not free_names(own(factor)[0]) <= free_names(factor):
            raise Unreadable(f"the expectation of a function of several {letter} is not known")
        else:
            groups[own(factor)[0]] *= factor
    return fixed * _of_product(list(groups.items()), scope)


def _of_product(groups: list[tuple[Expr, Expr]], scope: Scope) -> Expr:
    """The mean of a product of functions, each of one member of a family. Two indices may be the same."""
    if not groups:
        return S.One
    (name, function), *others = groups
    apart, total = S.One, S.Zero
    for place, (other, factor) in enumerate(others):
        same = (
            Mul(*map(KroneckerDelta, name.indices, other.indices))
            if isinstance(name, Indexed) and head(name) == head(other)
            else S.Zero
        )
        merged = (other, factor * function.xreplace({name: other}))
        total += (
            apart * same * _of_product([*others[:place], merged, *others[place + 1 :]], scope)
            if same != 0
            else 0
        )
        apart *= 1 - same
    return total + apart * _of_one(name, function, scope) * _of_product(others, scope)


def _of_one(name: Expr, function: Expr, scope: Scope) -> Expr:
    law = _law(name, scope)
    steps = [each for each in Mul.make_args(function) if isinstance(each, sympy.Piecewise)]
    if function.has(sympy.Piecewise) and not law.support.integer:
        return _between(name, function, steps, law, scope)
    return law.mean_of(lambda value: function.xreplace({name: value}), scope)


def _between(name: Expr, function: Expr, steps: Sequence[sympy.Piecewise], law: Law, scope: Scope) -> Expr:
    """An indicator narrows the integral, since a quadrature cannot cross a jump."""
    lower, upper = law.support.lower, law.support.upper
    for step in steps:
        (value, condition), (other, _) = step.args[0], step.args[-1]
        if (
            (value, other, len(step.args)) != (1, 0, 2)
            or not condition.is_Relational
            or name not in condition.args
        ):
            raise Unreadable("this probability is not that of an interval")
        if condition.lts == name:
            upper = sympy.Min(upper, condition.gts, evaluate=False) if upper.is_finite else condition.gts
        else:
            lower = sympy.Max(lower, condition.lts, evaluate=False) if lower.is_finite else condition.lts
    value = scope.shapes.symbol("x", integer=False)
    upper = sympy.Max(lower, upper, evaluate=False) if lower.is_finite and upper.is_finite else upper
    body = Mul(*(each for each in Mul.make_args(function) if each not in steps)).xreplace({name: value})
    return sympy.Integral(body * law.density(value), (value, lower, upper))


# Any law


def _under_any_law(expression: Expr, given: Sequence[Node], scope: Scope) -> Expr:
    """A random variable outside every expectation stands at the outcome that its letter names."""
    variables = scope.space.variables
    names = {
        name: variables[_letter(name).lower()]
        for name in _random_names(expression, scope)
        if _letter(name) not in scope.laws
    }
    outcomes = {Symbol(f"outcome of {each.name}", real=True): each for each in variables.values()}
    # An inner conditional expectation is a function of the outcomes that it was given.
    inner = {
        count: each
        for count, each in outcomes.items()
        if count in free_names(expression) and count in scope.conditioned
    }
    if not names and not inner:
        return expression
    fixed: dict[Variable, Expr] = {}
    for node in given:
        variable = variables.get(scope.census.key(node) or "")
        if variable is None or variable.outcomes or not variable.has_values:
            raise Unreadable(f"an expectation given {node.spelling} is not known")
        fixed[variable] = probabilities.place(node.items("relation")[-1], variable, scope)
        scope.conditioned |= {fixed[variable]} if node.kind != "relation" else set()
    if any(isinstance(name, Indexed) and not scope.survey.rank_of_letter(_letter(name)) for name in names):
        scope.doubts.append(
            "nothing says how the members of a random family are related: give their law with ∼"
        )

    def value(state: State) -> Expr:
        rules = {count: state[variable] for count, variable in inner.items()}
        for name, variable in names.items():
            table = (
                probabilities.values(variable)
                if isinstance(name, Symbol) and "_" not in name.name
                else IndexedBase(f"{head(name)}#values", real=True)
            )
            scope.value_tables[table] = head(name)
            rules[name] = (
                table[(state[variable], *getattr(name, "indices", ()))]
                if variable.has_values
                else state[variable]
            )
        return expression.xreplace(rules)

    total = scope.space.mean(value, {*names.values(), *inner.values()}, fixed)
    return total / scope.space.mean(lambda _: S.One, set(), fixed)
