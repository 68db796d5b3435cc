"""Which variables are the data, which have priors, and what the unknowns are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy
from sympy import Basic, Expr, Indexed, S, Symbol

from derive import notation
from derive.algebra.binding import substitute
from derive.algebra.domains import POSITIVE, REALS, SIZES, integers
from derive.algebra.givens import Givens, declare, head, is_general
from derive.algebra.operators import BadQuestion, Unsupported, equation
from derive.algebra.rewriting.rewrites import canonical
from derive.alphabet import GREEK
from derive.blackboard.laws import Inference, Law, opened, over
from derive.blackboard.letters import symbol_in
from derive.finding import laws as law_reading
from derive.finding import stated
from derive.finding.question import Reading
from derive.finding.ranges import with_bounds, without_known
from derive.reading.syntax import Node
from derive.verify import cross_check


@dataclass(frozen=True)
class Read:
    """Some quantities, and the laws and givens that they stand under."""

    quantities: list[Expr]
    laws: list[Law]
    givens: Givens
    stated: set[Basic]  # the constraints that the author wrote


def read(reading: Reading, asked: Sequence[Node], laws: Sequence[stated.Stated], variables: int) -> Read:
    """The first few quantities are variables. One that is σ² becomes a name of its own."""
    own = [law_reading.read(each, reading.scope) for each in laws]
    values = list(map(reading.scope.value, asked))  # after the laws, which may make a letter a vector
    if any(each.axes for each in values[variables:]):
        raise Unsupported("this is worked out for a number: ask for one entry")
    for matrix in (each for law in own for each in law.definite):
        reading.make_definite(matrix)
    arrays = reading.scope.arrays
    rows = [arrays[each.subject.base][0][1] for each in own if each.copies and not _is_parent(each, own)]
    classes = [size for each in own for size in each.classes]
    entries = [each.entry for each in values]
    reading.close(*entries, *(each.parts for each in own), rows=rows, classes=classes)
    found, givens = law_reading.completed(own, reading)
    quantities = [
        reading.clean(reading.lettering.entry(each.entry, [axis.symbol for axis in each.axes])[0])
        for each in values
    ]
    result = Read(quantities, found, without_known(givens), reading.stated)
    for each in (*quantities[:variables], *(law.subject for law in found)):
        if (
            each.is_Pow
            and each.exp == 2
            and isinstance(each.base, Symbol)
            and result.givens.declaration(each.base)
        ):
            result = _with_square(result, each.base)
    return result


def _is_parent(law: law_reading.Read, laws: Sequence[law_reading.Read]) -> bool:
    return any(other.density.has(law.subject.base) for other in laws if other is not law)


def _with_square(model: Read, deviation: Symbol) -> Read:
    square, givens = Symbol(f"{deviation}2", real=True), model.givens
    latex = notation.latex(deviation**2, givens)

    def put(expression: Basic) -> Basic:
        positive = sympy.Dummy(positive=True)
        return substitute(expression, {deviation: sympy.sqrt(positive)}).xreplace({positive: square})

    known = givens.unconstrained().without(deviation).plus(declare(square, POSITIVE, latex=latex))
    laws = [replace(each, subject=put(each.subject), density=put(each.density)) for each in model.laws]
    constraints = map(put, givens.constraints)
    return Read(
        list(map(put, model.quantities)), laws, known.assuming(*constraints), set(map(put, model.stated))
    )


def as_variable(quantity: Expr, givens: Givens) -> Expr:
    """A symbol, or the general entry of an array."""
    if is_general(quantity):
        return quantity
    written = notation.as_text(notation.latex(quantity, givens))
    raise BadQuestion(f"{written} is not a variable: name a free letter")


def with_ranges(
    unknowns: Sequence[Expr], givens: Givens, said: set[Basic], implied: Sequence[Basic] = ()
) -> tuple[Givens, Basic]:
    """The givens without the constraints on the unknowns, and the one equation among those.

    The `implied` ones follow from the data, as a < b does for a uniform law between them.
    """
    givens = without_known(givens)
    moving, equations = set(map(head, unknowns)), {}
    ties = [
        each
        for each in givens.constraints
        if len(moving & givens.dependencies(each)) > 1 and not isinstance(each, sympy.Eq)
    ]
    kept = [each for each in ties if each in implied]
    givens = givens.unconstrained().assuming(*(each for each in givens.constraints if each not in kept))
    for unknown in unknowns if len(kept) == len(ties) else ():
        givens = with_bounds(unknown, givens)
    for constraint in givens.constraints:
        if not moving & givens.dependencies(constraint):
            kept.append(constraint)
        elif isinstance(constraint, sympy.Eq):
            equations[canonical(constraint.lhs - constraint.rhs, givens)] = constraint
        elif constraint in said or constraint in ties:
            written = notation.as_text(notation.latex(constraint, givens))
            raise Unsupported(
                f"the unknowns may have bounds and one equation, but not the constraint {written}"
            )
    if len(equations) > 1:
        raise Unsupported("the unknowns may be tied by one equation, but not by several")
    for unknown in (each for each in unknowns if isinstance(each, Indexed) and equations):
        size = givens.declaration(givens.shape(unknown)[-1].upper)  # one entry alone would have no freedom
        givens = givens.plus(replace(size, domain=integers(2))) if size and size.domain == SIZES else givens
    return givens.unconstrained().assuming(*kept), next(iter(equations.values()), S.true)


def inference(model: Read, unknowns: Sequence[Expr], with_priors: bool) -> Inference:
    """The laws that bear on the unknowns. Without priors, any other parameter is taken as known."""
    model = _with_observed(model)
    givens = model.givens

    def parents(law: Law) -> frozenset[Basic]:
        return givens.dependencies(sympy.Tuple(law.density, law.support.lower, law.support.upper)) - {
            law.name
        }

    def is_parameter(law: Law) -> bool:
        children = [each for each in model.laws if law.name in parents(each)]
        is_covariate = any(each.ranges[:1] == law.ranges[:1] for each in children if each.ranges)
        return bool(children) and not is_covariate

    kernels = [each for each in model.laws if each.name in map(head, unknowns) and not each.is_normalised]
    is_kernel = (
        with_priors and len(model.laws) == len(kernels) == 1
    )  # a posterior, written up to its constant
    if not is_kernel and (
        observed := [
            law
            for law in model.laws
            if law.name in map(head, unknowns) and not any(law.name in parents(each) for each in model.laws)
        ]
    ):
        hidden = [each for each in model.laws if each.name in parents(observed[0]) and is_parameter(each)]
        if not hidden or not with_priors:
            raise BadQuestion(
                f"no other law depends on {notation.plain(observed[0].subject, givens)}: `of` names a parameter"
            )
        unknowns = [each.subject for each in hidden]
    wanted = set(map(head, unknowns))
    for law in model.laws:
        is_hidden = str(law.name).partition("_")[0] in (*GREEK, "z", "u") and law.name not in wanted
        if is_hidden and not is_parameter(law) and any(law.name in parents(each) for each in model.laws):
            name = notation.as_text(notation.latex(law.subject, givens))
            raise Unsupported(
                f"each row has a hidden {name}, and those are not summed out. If it is observed, call it y or c"
            )
        if any(
            each.base == law.name and each.indices[0] != law.subject.indices[0]
            for each in law.density.atoms(Indexed)
            if law.ranges
        ):
            raise Unsupported("observations with an index are independent, and here each depends on another")
    priors = [each for each in model.laws if each.name in wanted or is_parameter(each)]
    moving = wanted | ({each.name for each in priors} if with_priors else set())
    data = [each for each in model.laws if each not in priors and moving & parents(each)]
    reached = frozenset(wanted if is_kernel else ()).union(*map(parents, data))
    for _ in priors if with_priors else ():
        reached = reached.union(*(parents(each) for each in priors if each.name in reached))
    priors = [each for each in priors if each.name in reached and with_priors]
    for unknown in unknowns:
        name = notation.plain(unknown, givens)
        if head(unknown) not in reached:
            raise BadQuestion(
                f"no observation's law depends on {name}: give one with ∼, or as p(x_i | {name}) := …"
            )
        if with_priors and head(unknown) not in {each.name for each in priors}:
            raise BadQuestion(f"{name} has no prior: give one with ∼, or as p({name}) := … or p({name}) ∝ …")
    variables = list({head(each): each for each in (*(law.subject for law in priors), *unknowns)}.values())
    givens = _with_fixed_ends(data, {head(each) for each in variables}, givens)
    used = givens.dependencies(sympy.Tuple(*(each.density for each in (*data, *priors))))
    others = (each for each in givens if head(each.name) in used and head(each.name) not in wanted)
    givens = givens.plus(*(replace(each, domain=opened(each.domain)) for each in others))
    ends = [(each.support.lower, each.support.upper) for each in data]
    implied = [
        each
        for each in givens.constraints
        if getattr(each, "rel_op", "") in ("<", ">") and (each.lts, each.gts) in ends
    ]
    givens, condition = with_ranges(variables, givens, model.stated, implied)
    return Inference(givens, tuple(unknowns), tuple(data), tuple(priors), condition)


def _with_observed(model: Read) -> Read:
    """After k = 7, the law of k is taken at 7."""
    equations = (
        each for each in model.givens.constraints if isinstance(each, sympy.Eq) and each.rhs.is_number
    )
    seen = {
        each: law
        for each in equations
        for law in model.laws
        if law.subject == each.lhs and not (law.support.upper - law.support.lower).free_symbols
    }
    for equality in seen:
        domain = model.givens.domain(equality.lhs)
        if (equality.rhs - domain.lower).is_negative or (domain.upper - equality.rhs).is_negative:
            raise BadQuestion(f"{equality.lhs} cannot be {equality.rhs} under its law")
    laws = [
        replace(each, value=next((own.rhs for own in seen if seen[own] is each), None)) for each in model.laws
    ]
    kept = (each for each in model.givens.constraints if each not in seen)
    return replace(model, laws=laws, givens=model.givens.unconstrained().assuming(*kept))


def _with_fixed_ends(data: Sequence[Law], moving: set[Basic], givens: Givens) -> Givens:
    """While a parameter moves, the data stay. So they lie where any of its values would allow."""
    for law in data:
        own = givens.declared(law.subject)
        for end in ("lower", "upper"):
            place = getattr(own.domain, end)
            if moving & givens.dependencies(place):
                furthest = getattr(givens.domain(place) if isinstance(place, Symbol) else REALS, end)
                is_fixed = not moving & givens.dependencies(furthest)
                own = replace(
                    own, domain=replace(own.domain, **{end: furthest if is_fixed else getattr(REALS, end)})
                )
        givens = givens.plus(own)
    return givens


def check_total(law: Law, givens: Givens) -> None:
    """A mean under what is no density would be wrong, with no sign of it."""
    name = notation.plain(law.subject, givens)
    if not law.is_normalised:
        raise Unsupported(f"this needs the whole density of {name}, with its constant and on its own support")
    if not law.is_written:
        return
    if isinstance(law.subject, Indexed) and len(law.ranges) < law.subject.rank:
        raise Unsupported(
            f"the density of the vector {name} cannot be shown to add up to 1: give it by its family"
        )
    value = symbol_in("_value", law.support)
    total = over(law.density.xreplace({law.subject: value}), value, law.support)
    trials = cross_check(equation(total, S.One), givens)
    if trials.counterexample or not trials.passed:
        found = (
            f"adds up to {trials.counterexample.left}, and not to 1"
            if trials.counterexample
            else "does not add up to 1"
        )
        raise BadQuestion(
            f"the density of {name} {found}: check it, and give the domains of {name} and of its parameters"
        )
