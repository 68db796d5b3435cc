"""Means and variances: under one law, under a posterior, or under the whole joint model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy
from sympy import Expr, Indexed, Sum

from derive import notation
from derive.algebra.domains import POSITIVE
from derive.algebra.givens import Declaration, Givens, declare, define
from derive.algebra.matrices import entry
from derive.algebra.rewriting import arrange, rewrites
from derive.blackboard import arrays, integration, posterior
from derive.blackboard.derivation import Derivation, consider, start
from derive.blackboard.laws import Law, opened
from derive.blackboard.letters import real, symbol_in, unused
from derive.finding import models, stated
from derive.finding.question import Question, Reading
from derive.probability import families
from derive.probability.densities import Pdf
from derive.probability.exact_answers import answered
from derive.reading.symbols.facts import MOMENTS, WITH_DENSITY, Facts, arguments, call_parts, calls, pieces
from derive.reading.symbols.names import letters, stem
from derive.reading.syntax import Node


class _NotOfOneLaw(Exception):
    """The joint model has to answer."""


@dataclass(frozen=True)
class _Moment:
    kind: str
    quantity: Node
    known: list[Node]


def _moment(goal: Node) -> _Moment | None:
    name, bracket = call_parts(goal) or (goal, None)
    if bracket is None or bracket.scripts or MOMENTS.get(name.word) not in ("mean", "variance", "deviation"):
        return None
    (_, quantity), *others = arguments(bracket)
    return (
        None
        if others and others[0][0] != "|"
        else _Moment(MOMENTS[name.word], quantity, [each for _, each in others])
    )


def derivation(question: Question, goal: Node, latex: str) -> Derivation:
    if moment := _moment(goal):
        try:
            return _of_one_law(question, moment, latex)
        except _NotOfOneLaw:
            pass
    reading = Reading([goal], Facts.of(question.givens(goal)), reads_laws=True)
    value = reading.scope.scalar(goal)
    reading.close(value)
    value, name = reading.clean(value), real("goal#")
    givens = reading.givens.plus(define(name, value, latex=latex))
    lines, totals = consider(name, givens), answered(value)
    if totals.count(sympy.Integral) + totals.count(Sum) == 1:
        lines = lines.becomes(totals, "Weigh each value by its density.")
    else:  # the line with all of them would be long, and slow to evaluate
        lines = lines.about(name, totals)
    return integration.worked_out(lines)


def _of_one_law(question: Question, moment: _Moment, latex: str) -> Derivation:
    facts, laws = stated.separated(question.givens(moment.quantity, *moment.known))
    quantity = _in_subjects(moment.quantity, laws)
    called = {own.word for own, _ in calls(quantity)}
    if called & {*WITH_DENSITY, *MOMENTS} and not any(each.is_written for each in laws):
        raise _NotOfOneLaw
    # An entropy names the density itself.
    stated_ones = Facts.of(question.givens(moment.quantity)).definitions
    facts.definitions += [
        each
        for each in stated_ones
        if each not in facts.definitions and each[0].items("term")[0].word in called
    ]
    reading = Reading([quantity], facts, stated.indices(laws))
    model = models.read(reading, [quantity], laws, variables=0)
    (quantity,), givens = model.quantities, model.givens
    own = [each for each in model.laws if each.name in givens.dependencies(quantity)]
    entries = {each for each in quantity.atoms(Indexed) if own and each.base == own[0].name}
    if len(own) != 1 or len(entries) > 1 or quantity.has(Sum, sympy.Product):
        raise _NotOfOneLaw
    (law,), named = own, {each.lower() for node in moment.known for each in letters(node)}
    others = {each.name: str(each.name).lower().removesuffix("2") for each in model.laws if each is not law}
    parents = {others[each] for each in givens.dependencies(law.density) if each in others}
    has_children = any(
        law.name in givens.dependencies(each.density) for each in model.laws if each is not law
    )
    if any(each.kind == "relation" and not stem(each.parts[2]) for each in moment.known):
        raise _NotOfOneLaw
    before, parts = None, list[Declaration]()
    if has_children and _names_data(named, model.laws, law):
        inference = models.inference(model, [law.subject], with_priors=True)
        before, law = posterior.posterior_law(inference)
        givens = before.givens
    elif (
        not parents <= named
        or (named - {str(each).lower() for each in givens.dependencies(law.density)})
        or any(each.kind == "relation" for each in moment.known)
    ):
        raise _NotOfOneLaw
    else:
        givens = givens.plus(*(replace(each, domain=opened(each.domain)) for each in givens))
        models.check_total(law, givens)
    if entries:
        law, quantity, givens, parts = _of_entry(law, entries.pop(), quantity, givens)
    found = _worked_out(
        moment.kind, law, quantity, givens, latex, r" \mid " + inference.observed if before else ""
    )
    if parts:
        found = found.adopted().given(*parts).expand(*(each.name for each in parts)).tidy()
    return found.after(before) if before else found


def _names_data(named: set[str], laws: Sequence[Law], parameter: Law) -> bool:
    """Whether a condition is all the data: by their letters, or as D."""
    data = {
        str(each.name).lower() for each in laws if each is not parameter and each.density.has(parameter.name)
    }
    return bool(named & {"d", "cal d", "data"}) or data <= named


def _in_subjects(quantity: Node, laws: Sequence[stated.Stated]) -> Node:
    """The X of E[X] is the x of its density."""
    new = {}
    for law in (each for each in laws if each.is_written):
        own, aliases = stem(law.subject), [stem(law.alias)] if law.alias else []
        for piece in pieces(quantity):
            if own and stem(piece) in (*aliases, own.other_case):
                new[id(piece.base)] = law.subject.base
    return quantity.with_parts(new)


def _of_entry(
    law: Law, own: Indexed, quantity: Expr, givens: Givens
) -> tuple[Law, Expr, Givens, list[Declaration]]:
    """One member of a family, or one entry of a Dirichlet vector, as a number of its own, with the names that takes."""
    parts = []
    value = symbol_in("entry#", law.support)
    givens = givens.plus(declare(value, opened(law.support), latex=notation.latex(own, givens)))
    if law.ranges:
        places = dict(zip(law.subject.indices, own.indices, strict=True))
        density = law.density.xreplace({law.subject: value}).xreplace(places)
    elif isinstance(law.density, Pdf) and law.density.distribution.family is families.DIRICHLET:
        (counts,) = law.density.distribution.parameters
        count = entry(counts, *own.indices)
        values = (count, rewrites.name_indices(arrays.counted(Sum(*counts.args), givens), givens) - count)
        parts = [
            define(real(unused(givens, f"{stem}_0", stem)), each)
            for stem, each in zip("ab", values, strict=True)
        ]
        givens = givens.plus(*(declare(each.name, POSITIVE) for each in parts))
        density = families.BETA.density(value, *(each.name for each in parts))
    else:
        raise _NotOfOneLaw
    return (
        replace(law, subject=value, density=density, ranges=()),
        quantity.xreplace({own: value}),
        givens,
        parts,
    )


def _worked_out(
    kind: str, law: Law, quantity: Expr, givens: Givens, latex: str, condition: str
) -> Derivation:
    def mean(power: int, known: Givens, written: str | None = None) -> Derivation:
        name = real(f"moment {power}#")
        written = (
            written or rf"\mathrm{{E}}\left[ {notation.latex(quantity**power, known)}{condition} \right]"
        )
        known = known.plus(define(name, law.mean_of(quantity**power), latex=written))
        return integration.worked_out(start(name, known, "Weigh each value by its density."))

    if kind == "mean":
        return mean(1, givens, latex)
    first = mean(1, givens)
    second, name = mean(2, first.givens), real("goal#")
    variance = second.subject - first.subject**2
    known = second.givens.plus(
        define(name, variance if kind == "variance" else sympy.sqrt(variance), latex=latex)
    )
    lines = start(name, known, "The second moment, less the square of the mean.").using(first, second)
    return min(lines.tidy(), lines.factor("Simplify."), key=lambda each: arrange.size(each.value))
