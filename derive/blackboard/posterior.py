"""Posterior, evidence and prediction. Each integral is that of a kernel which a family's density has too."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import permutations

import sympy
from sympy import Expr, Indexed, Sum, Symbol

from derive import notation
from derive.algebra.binding import substitute
from derive.algebra.definitions import enter
from derive.algebra.domains import POSITIVE, as_domain
from derive.algebra.givens import Givens, declare, define, head
from derive.algebra.matrices import entry
from derive.algebra.operators import Unsupported, Vector
from derive.algebra.rewriting import arrange, rewrites
from derive.blackboard import arrays, integration, kernels
from derive.blackboard.derivation import Derivation, consider, start
from derive.blackboard.kernels import Split
from derive.blackboard.laws import Inference, Law, over, with_open_ends
from derive.blackboard.letters import real, unused
from derive.blackboard.likelihood import product
from derive.probability import densities, families
from derive.probability.densities import Pdf
from derive.probability.families import Distribution


def _joint(model: Inference) -> Derivation:
    givens = with_open_ends((each.subject for each in model.priors), model.bounded())
    latex = f"p({model.observed}, {model.written(each.subject for each in model.priors)})"
    reason = "The joint density is likelihood times prior." if model.data else "It is known up to a constant."
    return product(real("joint#"), (*model.data, *model.priors), givens, reason, latex)


def _total(body: Expr, unknown: Expr, model: Inference, givens: Givens) -> Expr:
    return kernels.total(body, unknown, model.condition, givens)


def _marginal(split: Split, unknown: Expr, model: Inference, others: Sequence[Expr]) -> Derivation:
    """What is left of a joint density without one of its variables."""
    latex = f"p({', '.join([model.observed, *(model.written([each]) for each in others)])})"
    return kernels.integrated(split, unknown, model.condition, real(f"without {unknown}#"), latex)


def _conditional(split: Split, unknown: Expr, model: Inference, others: Sequence[Expr]) -> Derivation:
    lines, name = split.lines, real(f"posterior of {unknown}#")
    known = ", ".join([*(model.written([each]) for each in others), model.observed])
    rule = lines.subject / _total(lines.subject, unknown, model, lines.givens)
    lines = lines.given(define(name, rule, latex=rf"p({model.written([unknown])} \mid {known})")).about(name)
    reason = "By Bayes' rule the posterior is proportional to the joint density, and its total is 1."
    return lines.becomes(split.density, reason).adopted()


def _in_turn(
    model: Inference, wanted: Sequence[Expr], to_the_end: bool
) -> tuple[Derivation, list[Derivation]]:
    """Take the parameters out one after another, those that are not wanted first."""
    nuisances = [each.subject for each in model.priors if each.name not in map(head, wanted)]
    joint, failures = _joint(model), []
    for order in ([*first, *last] for first in permutations(nuisances) for last in permutations(wanted)):
        lines, found = joint, []
        try:
            for place, unknown in enumerate(order, 1):
                is_tied = head(unknown) in lines.givens.dependencies(model.condition)
                split = kernels.split(lines, unknown, is_tied)
                if unknown in wanted and not to_the_end:
                    found.append(lines := _conditional(split, unknown, model, order[place:]))
                    split = split._replace(lines=lines.about(split.lines.subject, split.lines.value))
                if place < len(order) or to_the_end:
                    lines = _marginal(split, unknown, model, order[place:])
            return lines, found
        except Unsupported as failure:
            failures.append(failure)
    raise failures[0]


def posterior(model: Inference) -> Derivation:
    model = model.for_one_unit()
    lines, parts = _in_turn(model, model.unknowns, to_the_end=False)
    if len(parts) == 1:
        return lines
    name, latex = real("posterior#"), rf"p({model.written(model.unknowns)} \mid {model.observed})"
    known = lines.given(define(name, sympy.Mul(*(each.subject for each in parts)), latex=latex)).about(name)
    return known.becomes(
        sympy.Mul(*(each.value for each in parts)), "Multiply the two conditional densities."
    )


def evidence(model: Inference) -> Derivation:
    if not all(each.is_normalised for each in (*model.data, *model.priors)):
        raise Unsupported("the evidence needs densities with their constants: write := in place of ∝")
    found = _in_turn(model, [each.subject for each in model.priors], to_the_end=True)[0]
    forms = [found.tidy(), *([] if found.value.has(Sum, sympy.Product) else [found.simplify()])]
    return min(forms, key=lambda each: arrange.size(each.value))


def posterior_law(model: Inference) -> tuple[Derivation, Law]:
    (unknown,) = model.unknowns
    lines = posterior(model)
    lines = lines if isinstance(unknown, Indexed) else kernels.abbreviated(lines)
    return lines, Law(unknown, lines.value, lines.givens.domain(unknown))


def predictive(model: Inference) -> Derivation:
    """The density of the next observation."""
    if len(model.priors) > 1:
        return _over_several(model)
    lines, belief = posterior_law(replace(model, unknowns=(model.priors[0].subject,)))
    new, givens = model.one(lines.givens, is_new=True)
    name = real("predictive#")
    latex = rf"p({notation.whole(new.subject, givens)} \mid {model.observed})"
    average = _total(new.density * belief.density, belief.subject, model, givens)
    givens = givens.plus(define(name, average, latex=latex))
    lines = start(name, givens, "Average the density of a new observation over the posterior.").after(lines)
    if isinstance(belief.subject, Indexed):
        return _named(_over_vector(lines, new, belief), new)
    if (new.support.lower, new.support.upper, new.support.integer) == (0, 1, True):
        return _of_two_outcomes(lines, new)
    return _named(integration.worked_out(lines), new)


def _over_several(model: Inference) -> Derivation:
    """Average over one parameter after another, each under its law given those that are left."""
    unknowns = [each.subject for each in model.priors]
    if not all(isinstance(each, Symbol) for each in unknowns):
        raise Unsupported("a prediction is worked out over one vector, or over numbers")
    lines, parts = _in_turn(model, unknowns, to_the_end=False)
    if not all(isinstance(each.value, Pdf) for each in parts):
        raise Unsupported("the posterior is of no known family")
    lines = kernels.abbreviated(lines)
    new, givens = model.one(lines.givens, is_new=True)
    lines, density = replace(lines, givens=givens), new.density
    beliefs = [*(each.value for each in parts[:-1]), lines.value]
    for place, belief in enumerate(beliefs, 1):
        known = ", ".join([*(model.written([each.value]) for each in beliefs[place:]), model.observed])
        name, average = (
            real(f"predictive {place}#"),
            _total(density * belief, belief.value, model, lines.givens),
        )
        givens = lines.givens.plus(
            define(name, average, latex=rf"p({notation.whole(new.subject, givens)} \mid {known})")
        )
        reason = "Average the density of a new observation over the posterior."
        lines = integration.worked_out(start(name, givens, reason).after(lines))
        density = lines.value
    return _named(lines, new)


def _of_two_outcomes(lines: Derivation, new: Law) -> Derivation:
    name, givens = real("success#"), lines.givens
    latex = notation.latex(lines.subject, givens).replace(r" \mid", r" = 1 \mid", 1)
    chance = define(name, substitute(lines.value, {new.subject: 1}), latex=latex)
    success = integration.worked_out(start(name, givens.plus(chance), "Take the chance of a success."))
    law = densities.pdf(Distribution(families.BERNOULLI, (success.value,)), new.subject)
    own = replace(givens.declared(new.subject), domain=as_domain({0, 1}))
    return lines.given(own).then(success).becomes(law, "There are only two outcomes.")


def _named(lines: Derivation, new: Law) -> Derivation:
    if isinstance(new.subject, Symbol) and not isinstance(lines.value, Pdf):
        with suppress(Unsupported):
            terms = densities.factorised(lines.value, new.subject, lines.givens)[1]
            if law := densities.recognise(terms, new.subject, lines.givens):
                reason = "As a function of {}, this is a known density."
                return lines.becomes(densities.pdf(law, new.subject), reason, new.subject)
    return lines


def _over_vector(lines: Derivation, new: Law, belief: Law) -> Derivation:
    unknown, givens, law = belief.subject, lines.givens, belief.density.distribution
    if law.family is families.DIRICHLET and isinstance(new.density, Indexed):
        (counts,) = law.parameters
        share = arrays.counted(entry(counts, new.subject) / Sum(*counts.args), givens)
        own = rewrites.name_indices(share, givens)
        reason = "This is the mean of one entry, whose law is Beta: its own count against all the others."
        chances = Vector(
            substitute(own, {new.subject: unknown.indices[0]}), kernels.as_vector(unknown, givens).limits[0]
        )
        named = densities.pdf(Distribution(families.CATEGORICAL, (chances,)), new.subject)
        return (
            lines.becomes(own, reason)
            .adopted()
            .becomes(named, "As a function of {}, this is a known density.", new.subject)
        )
    scores = {rewrites.canonical(each, givens) for each in new.density.atoms(Sum) if each.has(unknown.base)}
    if law.family is families.MULTIVARIATE_NORMAL and len(scores) == 1 and isinstance(new.subject, Symbol):
        return _through_score(lines, new, unknown, law, scores.pop())
    name = real("integrand#")
    inner = lines.given(define(name, lines.value.args[0], latex=f"f({notation.whole(unknown, givens)})"))
    split = kernels.split(
        start(name, inner.givens, "Name the integrand."), unknown, law.family is families.DIRICHLET
    )
    known = replace(lines.then(split.lines), givens=split.lines.givens)
    return known.becomes(split.constant, "A density integrates to 1, so its constant is left.")


def _through_score(
    lines: Derivation, new: Law, unknown: Indexed, law: Distribution, score: Sum
) -> Derivation:
    """One integral is enough where the new observation depends only on a linear function of a normal vector."""
    givens, (means, covariance) = lines.givens, law.parameters
    letter = real(unused(givens, "z", "u", "t"))
    density = rewrites.canonical(new.density, givens).xreplace({score: letter})
    inside = enter(score, givens)
    weight = inside.body / unknown.base[inside.variable]
    if unknown.base in givens.dependencies(sympy.Tuple(density, weight)):
        raise Unsupported("the new observation does not depend on the vector through one linear function")
    columns = enter(score, inside.givens, apart_from=inside.variable)
    across = entry(covariance, inside.variable, columns.variable) * substitute(
        weight, {inside.variable: columns.variable}
    )
    centre, spread = (real(unused(givens, each)) for each in ("m_z", "v_z"))
    values = {
        centre: Sum(weight * entry(means, inside.variable), inside.limits),
        spread: Sum(weight * Sum(across, columns.limits), inside.limits),
    }
    values = {each: rewrites.name_indices(value, givens) for each, value in values.items()}
    normal = densities.pdf(Distribution(families.NORMAL, (centre, spread)), letter)
    name, free = real("average#"), givens.plus(declare(letter), declare(centre), declare(spread, POSITIVE))
    average = over(density * normal, letter, free.domain(letter))
    one = consider(name, free.plus(define(name, average, latex=notation.latex(lines.subject, givens))))
    reason = "It depends on {} only through {}, which is normal too, with {}."
    said = sympy.Tuple(*(sympy.Eq(*pair, evaluate=False) for pair in values.items()))
    one = one.becomes(
        average, reason, unknown, sympy.Eq(letter, rewrites.name_indices(score, givens), evaluate=False), said
    )
    one = _named(integration.worked_out(one), new)
    return lines.then(one).becomes(substitute(one.value, values), "Put in that mean and that variance.")
