"""Putting a question to the whole model: to its named laws, to the variables that have none, or to both."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import sympy
from sympy import Add, Basic, Expr, KroneckerDelta, Mul, S, Symbol

from derive.algebra.binding import substitute
from derive.algebra.givens import arguments, free_names, head
from derive.algebra.operators import Every
from derive.probability import families
from derive.probability.questions import Covariance, Density, Mean, Place, Question, variables
from derive.reading.errors import Unreadable
from derive.reading.expressions.arithmetic import elementary
from derive.reading.expressions.chance import events, outcomes
from derive.reading.expressions.chance.events import Event
from derive.reading.expressions.chance.laws import Asking
from derive.reading.expressions.chance.scope import ModelScope
from derive.reading.symbols.facts import pieces
from derive.reading.symbols.names import Name, Reference, letters, stem
from derive.reading.syntax import Node

_FROM_ONE = (families.GEOMETRIC, families.CATEGORICAL)


def ask(kind: type[Question], subjects: Sequence[Basic], given: Sequence[Node], scope: ModelScope) -> Expr:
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
        if kind is Covariance:
            return _by_means(subjects, given, scope)
        return _by_terms(_quantity(kind, subjects[0]), scope)
    scope.caveats.notes += ["variables whose laws are given apart are independent"] * _has_unrelated(question)
    _check_constants(known, question, scope)
    parents = outcomes.names_in(sympy.Tuple(question.args[0], everything), scope)
    if parents.keys() <= {scope.scalar(each) for each in known.outcomes if stem(each)}:
        used = {scope.laws.letter(each) for each in free_names(question)}
        for node in (each for each in known.outcomes if not stem(each) and letters(each.parts[0]) & used):
            raise Unreadable(f"nothing says how {node.spelling} bears on the random variables")
        return _with_values(question, known, scope)
    if known.relations or kind is Density:
        raise Unreadable(f"no law is given for {scope.table[next(iter(parents))].label}")
    if kind is Covariance:
        return _by_means(subjects, given, scope)
    return _with_values(_under_any_law(question, known, scope), known, scope)


def _has_unrelated(question: Question) -> bool:
    """Whether it has two variables of which neither is a parent of the other."""
    own = [each for each in variables(question, question.level) if not each.has(Place)]
    pairs = (
        (law.variable.name, each.name) for law in question.laws for each in variables(law, question.level)
    )
    links = {frozenset(pair) for pair in pairs if pair[0] != pair[1]}
    series = [each for part in question.args[1:] for each in part.atoms(sympy.Sum, sympy.Product, Every)]
    return any(each.has(one) for each in series for one in own if one.indices) or any(
        frozenset((first.name, second.name)) not in links for first, second in combinations(own, 2)
    )


def _tags(subjects: Sequence[Basic], given: Sequence[Node], scope: ModelScope) -> set[Node]:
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


def _by_means(pair: Sequence[Basic], given: Sequence[Node], scope: ModelScope) -> Expr:
    joint, first, second = (ask(Mean, [each], given, scope) for each in (Mul(*pair), *pair))
    return joint - first * second


def _under_any_law(quantity: Expr, known: Event, scope: ModelScope) -> Expr:
    for node in known.constants:
        name = stem(node.items("relation")[0])
        if name is None or name.is_capital or name.is_word:
            raise Unreadable(f"nothing says how {node.spelling} bears on the random variables")
        scope.caveats.minor_doubt(f"nothing says how the law depends on {node.spelling}")
        scope.caveats.is_provable = False
    weight = _indicator(known.condition)
    whole = outcomes.total(weight, known.outcomes, scope)
    if scope.space.is_closed and whole.free_symbols:
        scope.granted.assume(sympy.Gt(whole, 0, evaluate=False))
    return elementary.divide(outcomes.total(quantity * weight, known.outcomes, scope), whole)


def _check_constants(known: Event, question: Question, scope: ModelScope) -> None:
    """A condition on what is not random can only name the parameters. θ₀ or 2θ would be another value of θ."""
    facts = scope.survey.facts
    written = [each.family for own in scope.laws.givens.values() for each in own]
    written += [body for each in written for body in facts.bodies_under(each)]
    parameters = [scope.reference(each) for node in written for each in pieces(node)]
    used = {scope.laws.letter(each).lower() for each in free_names(question)}
    for node in (*known.constants, *known.outcomes):
        subject = node.items("relation")[0]
        with scope.laws.unbound():
            named = scope.mentions(subject)
        kin = [each for each in parameters if each.name.letter in letters(subject)]
        is_other_value = kin and not _is_among(subject, kin, scope)
        is_idle = node in known.constants and named.isdisjoint(used.union(*map(scope.mentions, written)))
        if is_other_value or is_idle or (kin and _takes_a_place(subject, known, question, scope)):
            raise Unreadable(f"nothing says how {node.spelling} bears on the random variables")


def _takes_a_place(node: Node, known: Event, question: Question, scope: ModelScope) -> bool:
    """In p(x₁ | θ₂), the parameter of another variable may stand in for θ₁, unless that is named too."""
    letter = scope.survey.letter(node)
    own = [each for each in question.atoms(Symbol, sympy.Indexed) if scope.laws.letter(each) == letter]
    subjects = [each.items("relation")[0] for each in (*known.constants, *known.outcomes)]
    kin = [scope.reference(each) for each in subjects if stem(each) and scope.survey.letter(each) == letter]
    places = {index for each in variables(question, question.level) for index in each.indices}
    return bool(own) and not any(
        (not each.name.marks and not each.indices)
        or (value := scope.look_up(each.name, scope.indices(each))).axes
        or question.has(value.entry)
        or (each.indices and any(one.has(Place) for one in own) and places & set(arguments(value.entry)))
        for each in kin
    )


def _is_among(node: Node, parameters: Sequence[Reference], scope: ModelScope) -> bool:
    """Whether it is one of them, or their whole family, or a member of it."""
    if not stem(node):
        return node.kind == "brackets" and all(
            _is_among(each, parameters, scope) for each in node.parts[0].operands("list")
        )
    own = scope.reference(node)
    return any(
        (
            own.name.plain == each.name.plain
            and (each.indices or not own.indices or scope.survey.rank(each.name))
        )
        or own.name.plain == Name(each.name.letter)
        for each in parameters
    )


def _with_values(answer: Expr, known: Event, scope: ModelScope) -> Expr:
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
    subjects: Sequence[Basic], kind: type[Question], asking: Asking, scope: ModelScope
) -> None:
    """Its value may be restricted where it is only named, as in p(x) or after a bar."""
    named = (
        {head(each) for each in scope.laws.names_in(sympy.Tuple(*subjects))} if kind is not Density else set()
    )
    for name in named & scope.laws.restricted.keys():
        raise Unreadable(scope.laws.restricted[name])
    for name in named & scope.granted.domains.keys():  # X ∈ {0, 1, …} tells where a count begins
        declared = scope.granted.domains[name]
        for law in (each.distribution for each in asking.found.get(name, ())):
            if law.family in _FROM_ONE and declared.integer and declared.lower == 0 != law.support.lower:
                raise Unreadable(
                    f"a given lets {scope.table[name].label} be 0, and its law does not: give the law the subscript 0"
                )


def _by_terms(quantity: Expr, scope: ModelScope) -> Expr:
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
        most = 2 if scope.dependence.is_pairwise and moving != quantity else 1
        if not scope.laws.names_in(moving) or (
            len(names) <= most and not moving.has(sympy.Sum, sympy.Product)
        ):
            total += fixed * ask(Mean, [moving], [], scope)
        elif is_general or free_names(moving) != set(names):
            raise Unreadable(scope.dependence.doubt(list(outcomes.names_in(moving, scope))))
        else:
            labels = {name: "_".join([scope.table[name].label, *map(str, arguments(name))]) for name in names}
            shown = moving.xreplace({name: Symbol(label) for name, label in labels.items()})
            unknown = Symbol(f"E[{shown}]", real=True)
            scope.caveats.undefined[unknown] = why = scope.dependence.doubt(
                list(outcomes.names_in(moving, scope))
            )
            # Not every value of it is possible, and an inequality may hold at all that are.
            scope.caveats.minor += [why] * (scope.space.is_ordered or len(Mul.make_args(moving)) != 2)
            total += fixed * unknown
    return total
