"""Putting a question to the whole model: to its named laws, to the variables that have none, or to both."""

from __future__ import annotations

from collections.abc import Sequence

import sympy
from sympy import Add, Basic, Expr, KroneckerDelta, Mul, S, Symbol

from derive.algebra.binding import substitute
from derive.algebra.givens import arguments, free_names, head
from derive.probability.questions import Covariance, Density, Mean, Question, variables
from derive.reading.errors import Unreadable
from derive.reading.expressions import elementary
from derive.reading.expressions.chance import events, outcomes
from derive.reading.expressions.chance.events import Event
from derive.reading.expressions.chance.laws import Asking
from derive.reading.symbols.names import stem
from derive.reading.symbols.scope import Scope
from derive.reading.syntax import Node


def ask(kind: type[Question], subjects: Sequence[Basic], given: Sequence[Node], scope: Scope) -> Expr:
    """A node where the laws are named. Where they are not, the same quantity in the most general law."""
    tags = _tags(subjects, given, scope)
    known = events.read([each for each in given if each not in tags], scope)
    everything = sympy.Tuple(*subjects, known.condition)
    if not scope.laws.names_in(everything):
        if kind is Covariance:
            return _by_means(subjects, given, scope)
        return _with_values(_under_any_law(_quantity(kind, subjects[0]), known, scope), known, scope)
    events.confine_values(known.condition, scope)
    asking = Asking(scope.laws, tags, everything)
    lawless = outcomes.names_in(everything, scope)
    question = asking.question(kind, known.condition, *subjects)
    _check_restrictions(subjects, kind, asking, scope)
    loose = [name for name in lawless if not scope.dependence.is_settled(name, asking)]
    loose += [each for each in known.outcomes if not scope.dependence.is_settled(each, asking)]
    if loose or scope.dependence.is_in_doubt(question):
        if given or kind is Density:
            raise Unreadable(scope.dependence.doubt(loose))
        return (
            _by_means(subjects, given, scope)
            if kind is Covariance
            else _by_terms(_quantity(kind, subjects[0]), scope)
        )
    scope.notes += ["variables whose laws are given apart are independent"] * (
        len(list(variables(question, question.level))) > 1
    )
    _check_constants(known, question, scope)
    parents = outcomes.names_in(sympy.Tuple(question.args[0], everything), scope)
    if parents.keys() <= {scope.scalar(each) for each in known.outcomes if stem(each)}:
        return _with_values(question, known, scope)
    if known.relations or kind is Density:
        raise Unreadable(f"no law is given for {scope.table[next(iter(parents))].label}")
    if kind is Covariance:
        return _by_means(subjects, given, scope)
    return _with_values(_under_any_law(question, known, scope), known, scope)


def _tags(subjects: Sequence[Basic], given: Sequence[Node], scope: Scope) -> set[Node]:
    """The conditions that pick one of a variable's laws, as in X | H₀ ∼ N(0, 1)."""
    written = {each for own in scope.laws.givens.values() for law in own for each in scope.laws.tags(law)}
    if not (found := written.intersection(given)):
        return set()
    asking = Asking(scope.laws, found, *subjects)
    asking.randomised(sympy.Tuple(*subjects))
    return asking.used_tags


def _quantity(kind: type[Question], subject: Basic) -> Expr:
    return subject if kind is Mean else _indicator(subject)


def _indicator(event: Basic) -> Expr:
    if isinstance(event, sympy.And):
        return Mul(*map(_indicator, event.args))
    if isinstance(event, sympy.Eq):
        return KroneckerDelta(*event.args)
    return sympy.Piecewise((1, event), (0, True))


def _by_means(pair: Sequence[Basic], given: Sequence[Node], scope: Scope) -> Expr:
    joint, first, second = (ask(Mean, [each], given, scope) for each in (Mul(*pair), *pair))
    return joint - first * second


def _under_any_law(quantity: Expr, known: Event, scope: Scope) -> Expr:
    for node in known.constants:
        name = stem(node.items("relation")[0])
        if name is None or name.is_capital or name.is_word:
            raise Unreadable(f"nothing says how {node.spelling} bears on the random variables")
        scope.minor_doubts.append(f"nothing says how the law depends on {node.spelling}")
        scope.is_provable = False
    weight = _indicator(known.condition)
    whole = outcomes.total(weight, known.outcomes, scope)
    if scope.space.is_closed and whole.free_symbols:
        scope.assume(sympy.Gt(whole, 0, evaluate=False))
    return elementary.divide(outcomes.total(quantity * weight, known.outcomes, scope), whole)


def _check_constants(known: Event, question: Question, scope: Scope) -> None:
    """A condition on what is not random can only name the parameters."""
    for node in known.constants:
        with scope.laws.unbound():
            named = scope.mentions(node.items("relation")[0])
        written = (each.family for own in scope.laws.givens.values() for each in own)
        used = {scope.laws.letter(each).lower() for each in free_names(question)}
        if named.isdisjoint(used.union(*map(scope.mentions, written))):
            raise Unreadable(f"nothing says how {node.spelling} bears on the random variables")


def _with_values(answer: Expr, known: Event, scope: Scope) -> Expr:
    """After a bar, θ = 0.3 puts a parameter to that value."""
    rules = {
        scope.scalar(node.parts[0]): value for node, value in known.constants.items() if value is not None
    }
    if not all(isinstance(name, Symbol) and name in free_names(answer) for name in rules):
        raise Unreadable(
            f"nothing says how {next(iter(known.constants)).spelling} bears on the random variables"
        )
    return substitute(answer, rules)


def _check_restrictions(
    subjects: Sequence[Basic], kind: type[Question], asking: Asking, scope: Scope
) -> None:
    """Its value may be restricted where it is only named, as in p(x) or after a bar."""
    named = (
        {head(each) for each in scope.laws.names_in(sympy.Tuple(*subjects))} if kind is not Density else set()
    )
    for name in named & scope.laws.restricted.keys():
        raise Unreadable(scope.laws.restricted[name])


def _by_terms(quantity: Expr, scope: Scope) -> Expr:
    """Where the joint law is unknown, so is the mean of each term that has several variables."""

    def random(part: Basic) -> list[Expr]:
        return [*scope.laws.names_in(part), *outcomes.names_in(part, scope)]

    total = S.Zero
    for term in Add.make_args(sympy.expand(quantity, power_base=False, log=False)):
        moving, fixed = (
            Mul(*each)
            for each in sympy.sift(Mul.make_args(term), lambda each: bool(random(each)), binary=True)
        )
        names = random(moving)
        is_general = any(not index.is_number for name in names for index in arguments(name))
        if not scope.laws.names_in(moving) or (len(names) == 1 and not moving.has(sympy.Sum, sympy.Product)):
            total += fixed * ask(Mean, [moving], [], scope)
        elif is_general or free_names(moving) != set(names):
            raise Unreadable(scope.dependence.doubt(list(outcomes.names_in(moving, scope))))
        else:
            shown = moving.xreplace(
                {
                    name: Symbol(scope.table[name].label + "".join(f"_{each}" for each in arguments(name)))
                    for name in names
                }
            )
            unknown = Symbol(f"E[{shown}]", real=True)
            scope.undefined[unknown] = why = scope.dependence.doubt(list(outcomes.names_in(moving, scope)))
            # Not every value of it is possible, and an inequality may hold at all that are.
            scope.minor_doubts += [why] * (scope.space.is_ordered or len(Mul.make_args(moving)) != 2)
            total += fixed * unknown
    return total
