"""Probabilities and densities as they are written, and the claim that a variable has a named law."""

from __future__ import annotations

from collections.abc import Sequence

import sympy
from sympy import Basic, Expr, S, Symbol

from derive.algebra.domains import POSITIVE, REALS, Domain
from derive.algebra.givens import declare, define
from derive.algebra.operators import equation
from derive.probability import families
from derive.probability.questions import Chance, Density
from derive.reading.errors import Unreadable
from derive.reading.expressions import functions
from derive.reading.expressions.arithmetic import elementary
from derive.reading.expressions.chance import chances, distributions, events, outcomes
from derive.reading.expressions.chance.asking import ask
from derive.reading.expressions.chance.chances import atoms
from derive.reading.expressions.chance.scope import ModelScope
from derive.reading.expressions.chance.space import dummies
from derive.reading.symbols import facts
from derive.reading.symbols.facts import arguments, pieces
from derive.reading.symbols.names import letters, stem
from derive.reading.symbols.randomness import Fixed
from derive.reading.symbols.tensors import Axis, Tensor
from derive.reading.syntax import Node, first_place

_DENSITIES = ("p", "f", "pi")


def read(head: Node, bracket: Node, scope: ModelScope) -> Tensor | None:
    if found := _of_named_variables(head, bracket, scope):
        return found
    if not chances.is_probability(head, bracket, scope):
        if head.word == "p" and stem(head) not in scope.survey.variables and scope.laws.is_mentioned(bracket):
            scope.caveats.minor_doubt(f"p{bracket.spelling} may be a density: name its variable, as in p_X")
        if head.word in facts.PROBABILITIES and head.script("^") and bracket.base.parts[0].kind == "relation":
            raise Unreadable(
                f"the superscript of {head.spelling} is not known: put a power after the bracket"
            )
        return None
    chances.refuse_prime(head)
    chances.check_label(head, bracket)
    asked, given = chances.sides(head, bracket, scope)
    found_atoms = [atom for node in (*asked, *given) for atom in atoms(node)]
    for atom in found_atoms if not given else ():
        *before, last = atom.items("relation")[-1].items("term")
        is_equation = Node("mark", "=") in atom.parts and stem(last) and last.word != "n"
        if before[-1:] == [Node("mark", "/")] and (is_equation or chances.is_event(last)):
            scope.caveats.minor_doubt(f"the slash of {atom.spelling} may be a bar: write a bar or a fraction")
    _doubt_quantiles(found_atoms, scope)
    _doubt_lone_event(found_atoms, scope)
    is_named = any(map(scope.laws.is_mentioned, found_atoms))
    has_numbers = is_named or not all(outcomes.is_known(atom, scope) for atom in found_atoms)
    if has_numbers and (value := _of_numbers(head, asked, given, scope)) is not None:
        return Tensor(value)
    if scope.is_unnormalised and (posterior := _by_bayes(head, asked, given, scope)):
        return posterior
    if is_named or stem(head) in scope.survey.functions or not _is_in_space(found_atoms, scope):
        return Tensor(_opaque(head, asked, given, scope))
    joint, known = (outcomes.total(S.One, each, scope) for each in ([*given, *asked], given))
    if scope.space.is_closed and known.free_symbols:
        scope.granted.assume(sympy.Gt(known, 0, evaluate=False))
    if head.word == "p" and scope.space.is_ordered:
        known *= sympy.Mul(
            *(scope.space.width(outcomes.variable_of(each, scope)) for node in asked for each in atoms(node))
        )
    return Tensor(elementary.divide(joint, known))


def _doubt_quantiles(found: Sequence[Node], scope: ModelScope) -> None:
    """P(X > c) = α says what c is, if the other side has neither c nor anything of the model."""
    survey = scope.survey
    model = set().union(*(letters(side) for law in survey.facts.distributions for side in law))
    levels = [each for each in survey.claim.parts[::2] if not chances.has_question(each, scope)]
    if not levels or any(letters(each) & model for each in levels):
        return
    taken = model.union(*map(letters, levels), (name.letter for name, _ in scope.bindings))
    for atom in (each for each in found if each.kind == "relation" and each.parts[1].text != "="):
        for each in (each for each in pieces(atom) if stem(each) in survey.variables - survey.defined):
            if survey.letter(each) not in taken | {"e", "pi"} and not scope.census.is_random(each):
                scope.caveats.minor_doubt(f"{each.spelling} may be a quantile, and has no definition")


def _doubt_lone_event(found: Sequence[Node], scope: ModelScope) -> None:
    """P(heads) = 1/2 rests on what its word means, and P(A) = 0.3 beside a law on what A is."""
    survey = scope.survey
    said = set().union(*map(letters, survey.facts.nodes))
    chances_asked = [call for call in facts.calls(survey.claim) if chances.is_probability(*call, scope)]
    if not (len(found) == len(chances_asked) == 1 and chances.is_event(event := found[0])):
        return
    if event.word not in said and (scope.laws.letters or not chances.is_any_event(event)):
        scope.caveats.minor_doubt(f"the event {event.spelling} has no definition")


def _of_numbers(head: Node, asked: Sequence[Node], given: Sequence[Node], scope: ModelScope) -> Expr | None:
    """None if it is a density of which the givens say nothing, such as p(D | θ)."""
    has_relation = any(atom.kind == "relation" for node in asked for atom in atoms(node))
    if not has_relation and not all(scope.laws.is_mentioned(node) or node.is_dots for node in asked):
        return None
    if not any(map(scope.census.is_random, asked)) and not any(map(scope.laws.is_mentioned, asked)):
        return None
    with scope.laws.inside_question([each for each in asked if each.kind in ("relation", "join")]):
        event = events.read(asked, scope)
    if event.constants or (event.outcomes and scope.laws.names_in(event.condition)):
        return None
    if event.outcomes:
        joint, known = (_jointly(each, scope) for each in ([*asked, *given], given))
        return None if joint is None or known is None else elementary.divide(joint, known)
    try:
        return _probability(event, head.word in _DENSITIES, given, scope)
    except Unreadable:
        if event.is_pointwise and any(not scope.laws.is_mentioned(each) for each in given):
            return None
        raise


def _jointly(nodes: Sequence[Node], scope: ModelScope) -> Expr | None:
    event = events.read(nodes, scope)
    if event.constants or scope.laws.names_in(event.condition):
        return None
    return outcomes.total(sympy.Piecewise((1, event.condition), (0, True)), event.outcomes, scope)


def _probability(event: events.Event, is_density: bool, given: Sequence[Node], scope: ModelScope) -> Expr:
    has_letter = events.confine_values(event.condition, scope)
    equations = [own for own, _, is_equation in events.comparisons(event.condition, scope) if is_equation]
    is_continuous = any(not scope.laws.is_discrete(each) for each in equations)
    is_density = event.is_pointwise or (
        is_continuous
        and (is_density or scope.choose.excuse("density", "P stands for a density: write p for one"))
    )
    value = ask(Density if is_density else Chance, [event.condition], given, scope)
    if has_letter and (is_density or not is_continuous):
        scope.caveats.note("a letter for a value lies in the support")
        scope.granted.assume(sympy.Gt(value if equations else value * (1 - value), 0, evaluate=False))
    return value


def _of_named_variables(head: Node, bracket: Node, scope: ModelScope) -> Tensor | None:
    """f_X(x), f_{Y|X}(y | x), F_X(t), and f(x | θ) or π(θ) where these have laws."""
    below, found = head.script("_"), arguments(bracket)
    if head.word not in (*_DENSITIES, "F") or len(head.scripts) > bool(below) or not scope.laws.givens:
        return None
    if below is None:
        is_call = stem(head) not in scope.survey.variables | scope.survey.functions
        asked, given = chances.sides(head, bracket, scope)
        are_names = all(each.is_dots or stem(each) for each in asked)
        if head.word not in ("f", "pi") or not is_call or not are_names:
            return None
        is_sure = bool(given) or head.word == "pi"
        if not is_sure and scope.census.is_inside_mean(head):  # E[f(X)]
            return None
        value = _of_numbers(head, asked, given, scope)
        scope.caveats.minor += [f"{head.word} has no definition, and was taken for a density"] * (
            value is not None and not is_sure
        )
        return None if value is None else Tensor(value)
    named, apart = arguments(Node("brackets", "((", (below,))), chances.labels(below)
    if [mark for mark, _ in apart] == [mark for mark, _ in found[: len(apart)]] and all(
        stem(each) and scope.laws.variable_of(each) for _, each in apart
    ):  # f_{XY}(x, y) is a joint density, and f_{XY}(z) that of a product
        named = apart if len(apart) > len(named) else named
    if not all(scope.laws.variable_of(each.items("relation")[0]) for _, each in named):
        return None
    bar = first_place(mark == "|" for mark, _ in named)
    values = [node for _, node in found]
    event, given = events.Event(is_pointwise=head.word != "F"), [node for _, node in found[len(named) :]]
    is_joint = bar == len(named) < len(found) and found[bar][0] == ","
    if len(values) < bar or (is_joint and any(map(scope.laws.is_mentioned, given))):
        raise Unreadable(f"{head.spelling} needs one value for each of its variables")
    for (_, variable), value in zip(named[:bar], values, strict=False):
        with scope.laws.unbound():
            own = scope.scalar(variable)
        event.relations.append(
            sympy.Rel(own, Fixed(scope.scalar(value)), "<=" if head.word == "F" else "==", evaluate=False)
        )
    for place, (_, variable) in enumerate(named[bar:], bar):
        is_valued = place < len(values) and variable.kind != "relation" and values[place] != variable
        given.append(
            facts.relation(variable, "=", values[place].items("relation")[-1]) if is_valued else variable
        )
    return Tensor(_probability(event, False, given, scope))


def has_law(left: Node, right: Node, scope: ModelScope) -> Basic:
    """Two laws are the same if their densities agree on the support of one, since each adds up to 1."""
    subject, *bar = left.bare.operands("condition")
    given = [each for side in bar for each in side.operands("list")]
    variable = scope.laws.variable_of(subject)
    if variable is None:
        raise Unreadable(f"no law is given for {subject.spelling}, or for what it is made of")
    events.confine_values(events.read(given, scope).condition, scope)
    found = distributions.distribution(right, scope)
    if found.family is families.DIRICHLET:
        event = events.read([subject], scope)
        return equation(
            ask(Density, [event.condition], given, scope),
            distributions.at(found, scope.value(subject), scope),
        )
    if variable.axes:
        raise Unreadable(f"{right.spelling} is the law of a number, not of a vector")
    value = Symbol("value", real=True)
    centre, spread = found.family.bulk(*found.parameters)
    if (
        found.support in (REALS, POSITIVE) and centre.is_number and spread.is_number
    ):  # so that it lies near the bulk
        scope.granted.helpers.append(declare(step := Symbol("_step", real=True), found.support))
        unit = sympy.Rational(str(sympy.N(spread if found.support == REALS else centre + spread, 1)))
        scope.granted.helpers.append(define(value, (centre if found.support == REALS else 0) + unit * step))
    else:
        scope.granted.helpers.append(declare(value, found.support))
    kind = Chance if found.family.is_discrete else Density
    return equation(ask(kind, [equation(variable.entry, value)], given, scope), found.formula(value))


def _by_bayes(head: Node, asked: Sequence[Node], given: Sequence[Node], scope: ModelScope) -> Tensor | None:
    """Up to a factor, a posterior is the likelihood times the prior, where no joint law has both."""
    if len(asked) != 1 or len(given) != 1:
        return None
    contents = (Node("condition", "", (given[0], Node("mark", "|"), asked[0])), asked[0])
    brackets = [Node("brackets", "((", (each,)) for each in contents]
    is_named = scope.laws.is_mentioned(asked[0]) and not scope.laws.is_mentioned(given[0])
    if not is_named and not all(
        functions.definition_of(scope.reference(head), each, scope) for each in brackets
    ):
        return None
    return scope.shapes.multiply(*(scope.value(Node("term", "", (head, each))) for each in brackets))


def _is_in_space(found: Sequence[Node], scope: ModelScope) -> bool:
    variables = [outcomes.variable_of(atom, scope) for atom in found]
    pairs = zip(variables, found, strict=True)
    valued = [(variable, atom) for variable, atom in pairs if variable and variable.has_values]
    if None in variables or len({variable for variable, _ in valued}) < len(set(valued)):
        return False
    is_fixed = any(stem(atom) in scope.survey.defined and not chances.is_event(atom) for atom in found)
    return not is_fixed and not (valued and chances.is_differentiated(scope))


def support(node: Node, scope: ModelScope) -> tuple[Axis, Expr] | None:
    """The outcomes that a sum or an integral over a random variable runs through, and the value at each."""
    named = scope.census.variable_at.get(node, node)
    if stem(node) and (own := scope.laws.variable_of(named)) and not own.axes:
        domain = scope.laws.support(own.entry)
        is_declared = scope.symbol(node) in scope.granted.domains
        is_constrained = is_declared and stem(node) in scope.survey.facts.constrained
        if domain is None or not domain.integer or is_constrained:
            return None
        axis = scope.shapes.axis((domain.lower, domain.upper))
        return axis, axis.symbol
    variable = outcomes.variable_of(node, scope) if stem(node) else None
    if variable is None or not variable.has_values or chances.is_differentiated(scope):
        return None
    axis = scope.shapes.axis(variable.span)
    return axis, outcomes.values(variable, scope)[axis.symbol]


def interval(node: Node, scope: ModelScope) -> Domain | None:
    """The support of a continuous variable with a law, unless a given says where its value lies."""
    own = scope.laws.variable_of(node) if stem(node) and stem(node) not in scope.survey.declared else None
    domain = scope.laws.support(own.entry) if own and not own.axes else None
    if domain is None or domain.integer:
        return None
    if not any(
        head.word in (*_DENSITIES, *facts.PROBABILITIES) for head, _ in facts.calls(scope.survey.claim)
    ):
        scope.caveats.doubt(f"the integral over {node.spelling} has no limits")
    return REALS if scope.laws.names_in(sympy.Tuple(domain.lower, domain.upper)) else domain


def moving(node: Node, scope: ModelScope) -> Expr | None:
    """What must change for the first argument of a probability to change."""
    variable = outcomes.variable_of(node, scope)
    if variable is None or not _is_in_space([node], scope) or (variable.outcomes and chances.is_event(node)):
        return None
    return outcomes.outcome(node, variable, scope)


def relation(node: Node, scope: ModelScope) -> Basic | None:
    """A relation between events, such as A ∩ B = ∅ or A ⊂ B, as one between probabilities."""
    left, mark, right = node.parts
    found = [atom for side in (left, right) for atom in atoms(side)]
    are_events = (chances.is_event(each) and outcomes.variable_of(each, scope) for each in found)
    if mark.text not in ("=", "subset") or not found or not all(are_events):
        return None
    pairs = [(left, right), (right, left)][: 1 + (mark.text == "=")]
    outside = [
        outcomes.total(S.One, [Node("join", "", (inner, Node("mark", "minus"), outer))], scope)
        for inner, outer in pairs
    ]
    return equation(sum(outside), S.Zero)


def independence(node: Node, scope: ModelScope) -> Basic:
    statement, *given = node.operands("condition")
    first, second = statement.parts[::2][:2]
    if len(statement.parts) != 3 or not all(
        chances.is_event(each) and (found := outcomes.variable_of(each, scope)) and found.outcomes
        for each in atoms(Node("list", "", (first, second, *given)))
    ):
        raise Unreadable(f"the independence {node.spelling} cannot be used")
    joint, known = outcomes.total(S.One, [first, second, *given], scope), outcomes.total(S.One, given, scope)
    return equation(
        joint * known,
        outcomes.total(S.One, [first, *given], scope) * outcomes.total(S.One, [second, *given], scope),
    )


def _opaque(head: Node, asked: Sequence[Node], given: Sequence[Node], scope: ModelScope) -> Expr:
    """Any positive function of what it mentions."""

    parts = [
        [_opaque_part(each, scope) for node in nodes for each in node.bare.operands("list")]
        for nodes in (asked, given)
    ]
    pattern = " | ".join(", ".join(text for text, _ in side) for side in parts if side)
    label = f"{head.base.spelling}({pattern})"
    quantities = [each for side in parts for _, nodes in side for each in nodes if not each.is_dots]
    doubted = dict(scope.caveats.undefined)
    numbers = [elementary.as_number(scope.value(each), scope) for each in quantities]
    scope.caveats.undefined = doubted  # here a tilde or a hat only tells two variables apart
    function = scope.table.function(label, len(numbers))
    scope.caveats.undefined[function] = f"{label} has no definition"
    scope.granted.helpers.append(declare(function(*dummies(len(numbers))), POSITIVE))
    return function(*numbers)


def _opaque_part(node: Node, scope: ModelScope) -> tuple[str, Sequence[Node]]:
    """What tells the function apart from others, and the arguments that it gives to it."""
    subject, *rest = node.items("relation")
    if not rest:
        return (node.base if stem(node) else node).spelling, [*pieces(node)] if node.kind == "join" else [
            node
        ]
    if len(rest) > 2 or rest[0].text != "=" or not stem(subject):
        return node.spelling, list(pieces(node))
    own = scope.reference(subject)
    return str(own.name) + "".join(each.spelling for each in own.rest), [*own.indices, rest[1]]
