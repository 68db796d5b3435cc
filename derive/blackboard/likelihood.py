"""The likelihood of a model, the estimates that make it greatest, and the information that it holds."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from itertools import combinations_with_replacement

import sympy
from sympy import Expr, Indexed, KroneckerDelta, Product, S, Sum, log, sqrt

from derive.algebra.definitions import Inside, enter, unabbreviated
from derive.algebra.givens import Givens, arguments, define, head
from derive.algebra.operators import Proportional, Unsupported, equation
from derive.algebra.rewriting import arrange, rewrites, tidying
from derive.blackboard import integration, optimum
from derive.blackboard.derivation import Derivation, consider, start
from derive.blackboard.laws import Inference, Law, jointly, with_open_ends
from derive.blackboard.letters import array, other_index, real, unused
from derive.notation.names import bold, letter
from derive.probability import densities

INDEPENDENT = "The observations are independent, so their probabilities multiply."


def product(name: Expr, laws: tuple[Law, ...], givens: Givens, reason: str, latex: str) -> Derivation:
    """The density of some variables together, with classes counted."""
    joint = start(name, givens.plus(define(name, jointly(laws), latex=latex)), reason)
    for factor in joint.value.atoms(Product):
        joint = _counted(joint, factor)
    return joint


def _counted(joint: Derivation, factor: Product) -> Derivation:
    """Where an observation only picks an entry, as in πₖ for k = xᵢ, each entry comes as often as it is picked."""
    inside = enter(factor, joint.givens)
    for part in sympy.Mul.make_args(inside.body):
        seen = {
            each for delta in part.atoms(KroneckerDelta) for each in delta.args if isinstance(each, Indexed)
        }
        if part.is_Add and len(seen) == 1 and not part.xreplace(dict.fromkeys(seen, 1)).has(inside.variable):
            return _by_values(joint, factor, inside, part, seen.pop())
        chosen = part.indices[0] if isinstance(part, Indexed) and part.rank == 1 else None
        if isinstance(chosen, Indexed) and (declaration := joint.givens.declaration(part)):
            (index,), (axis,) = declaration.name.indices, joint.givens.shape(part)
            counts = array(unused(joint.givens, "m", "c", "h"))[index]
            number = Sum(KroneckerDelta(chosen, index), inside.limits)
            joint = joint.introduce(
                counts, number, "Count the observations of each class.", vector=bold(letter(str(counts.base)))
            )
            others = Product(inside.body / part, inside.limits) if part != inside.body else S.One
            powers = Product(declaration.name**counts, (index, axis.lower, axis.upper))
            return joint.becomes(
                joint.value.xreplace({factor: powers * others}), "Group the factors by class."
            )
    return joint


def _by_values(joint: Derivation, factor: Product, inside: Inside, part: Expr, seen: Indexed) -> Derivation:
    """The same, where the chances of a few values are listed."""
    domain, powers = joint.givens.domain(seen), S.One
    if not (domain.upper - domain.lower).is_Integer:
        return joint
    for value in domain.values or range(domain.lower, domain.upper + 1):
        count = real(unused(joint.givens, f"m_{value}", f"c_{value}"))
        number = Sum(KroneckerDelta(seen, value), inside.limits)
        joint = joint.introduce(count, number, "Count the observations of each class.")
        factors = (each.as_base_exp() for each in sympy.Mul.make_args(part.xreplace({seen: S(value)})))
        powers *= sympy.Mul(*(base ** (exponent * count) for base, exponent in factors))
    others = Product(inside.body / part, inside.limits) if part != inside.body else S.One
    return joint.becomes(joint.value.xreplace({factor: powers * others}), "Group the factors by class.")


def _of_data(model: Inference, givens: Givens, with_priors: bool = False) -> Derivation:
    name, unknowns = unused(givens, "L"), model.written(model.unknowns)
    laws, latex = model.data, f"{letter(name)}({unknowns})"
    reason = (
        INDEPENDENT if any(each.ranges for each in laws) else "The likelihood is the density of the data."
    )
    if with_priors:
        laws, latex = (*laws, *model.priors), f"p({model.observed}, {unknowns})"
        reason = "The posterior is proportional to likelihood times prior."
    joint = product(real(name), laws, givens, reason, latex)
    joint = joint.becomes(densities.written_out(joint.value), "Write out the density.")
    return joint.becomes(
        tidying.gathered(joint.value, joint.givens), "Gather the constants, and add the exponents."
    )


def likelihood(model: Inference) -> Derivation:
    found = _of_data(model, with_open_ends(model.unknowns, model.givens))
    if not (bounds := model.bounds()):
        return found
    declaration = found.givens.declaration(found.subject)
    assert declaration is not None
    inside = found.given(with_open_ends(model.unknowns, model.givens)).assuming(*bounds)
    inside = replace(inside, steps=tuple(replace(each, givens=inside.givens) for each in found.steps))
    cases = [
        sympy.Piecewise((each, sympy.And(*bounds)), (0, True)) for each in (declaration.value, found.value)
    ]
    whole = consider(found.subject, found.givens.plus(replace(declaration, value=cases[0])))
    return whole.after(inside).becomes(cases[1], "An observation outside the support makes it 0.")


def likeliest(model: Inference, with_priors: bool = False) -> Derivation:
    """The maximum-likelihood estimates, or the mode of the posterior."""
    bounded = model.bounded()
    joint = _of_data(model, with_open_ends(model.unknowns, bounded), with_priors)
    if bounds := model.bounds():
        first, *others = joint.steps
        phrase = replace(
            first.phrase, template="The likelihood is 0 unless {}. There, the densities multiply."
        )
        joint = replace(
            joint, steps=(replace(first, phrase=replace(phrase, subjects=(sympy.Tuple(*bounds),))), *others)
        )
    name = unused(joint.givens, "ell", "J")
    loss = joint.negative_log(real(name), latex=f"{letter(name)}({model.written(model.unknowns)})")
    return optimum.minimise(
        loss.adopted(), {each: bounded.domain(each) for each in model.unknowns}, model.condition
    )


# Information


def fisher(model: Inference) -> Derivation:
    """Of one observation: a number, or a matrix for a vector or for several parameters."""
    if model.condition is not S.true:
        raise Unsupported("the information is not worked out for parameters that a constraint ties")
    law, givens = model.one(with_open_ends(model.unknowns, model.givens), is_new=False)
    unknowns, name, symbol = (
        model.written(model.unknowns),
        unused(givens, "ell", "J"),
        unused(givens, "I", "F"),
    )
    givens = givens.plus(define(real(name), -log(law.density), latex=f"{letter(name)}({unknowns})"))
    apart = arrange.with_fewer_signs(-rewrites.logarithm(unabbreviated(law.density, givens), givens))
    loss = consider(real(name), givens).becomes(
        apart, "The negative logarithm of the density of one observation."
    )
    first, *others = model.unknowns
    if isinstance(first, Indexed) and (others or first.rank > 1):
        raise Unsupported("the information is worked out for numbers, or for one vector")
    if isinstance(first, Indexed):
        second = first.base[other_index(first.indices[0], givens)]
        entry = array(symbol)[first.indices + second.indices]
        return _information(loss, law, first, second, entry, matrix=f"{symbol}({unknowns})")
    if not others:
        return _information(loss, law, first, first, real(symbol), latex=f"{symbol}({unknowns})")
    entries: dict[frozenset[Expr], Derivation] = {}
    for number, pair in enumerate(combinations_with_replacement(model.unknowns, 2)):
        own = f"{symbol}_{{{model.written(pair)}}}"
        entries[frozenset(pair)] = _information(
            loss, law, pair[0], pair[1], real(f"{symbol}#{number}"), latex=own
        )
    table = [[entries[frozenset((row, column))] for column in model.unknowns] for row in model.unknowns]
    names, values = (
        sympy.ImmutableMatrix([[getattr(each, part) for each in row] for row in table])
        for part in ("subject", "value")
    )
    known = Givens(
        *(each.givens for each in entries.values()),
        define(real(symbol), names, latex=f"{symbol}({unknowns})"),
    )
    whole = consider(real(symbol), known).after(*entries.values())
    return replace(whole.states(equation(real(symbol), values), "Put the entries in a matrix."), value=values)


def _information(
    loss: Derivation, law: Law, first: Expr, second: Expr, name: Expr, **written: str
) -> Derivation:
    slope = loss.differentiate(first).tidy()
    if any(each.has(head(second)) for each in slope.value.atoms(sympy.sign)):
        other = loss.differentiate(second).tidy()
        lines, quantity = slope.then(other), slope.value * other.value
        reason = "The slope jumps, so take the mean of its square instead of that of the curvature."
    else:
        lines = slope.differentiate(second).tidy()
        quantity, reason = lines.value, "The information is the mean of the curvature."
    if law.name not in lines.givens.dependencies(quantity):
        known = lines.given(define(name, lines.subject, **written)).about(name)
        return known.becomes(
            quantity, "The curvature does not depend on the observation, so it is its own mean."
        )
    mean = start(name, lines.givens.plus(define(name, law.mean_of(quantity), **written)), reason)
    return integration.worked_out(mean.after(lines))


def jeffreys(model: Inference) -> Derivation:
    if any(map(arguments, model.unknowns)):
        raise Unsupported("Jeffreys' prior is worked out for numbers, not for a vector")
    information = fisher(model)
    name, value = information.subject, information.value
    lines = information if value.is_Matrix else information.adopted()
    volume, known = (value.det(method="berkowitz"),) * 2 if value.is_Matrix else (name, value)
    prior = real("prior#jeffreys")
    lines = lines.given(define(prior, sqrt(volume), latex=f"p({model.written(model.unknowns)})"))
    root = tidying.tidy(sqrt(tidying.tidy(known, lines.givens)), lines.givens)
    reason = "Jeffreys' prior is the square root of the determinant of the information."
    reason = reason if value.is_Matrix else "Jeffreys' prior is the square root of the information."
    found = lines.states(Proportional(prior, root, S.One, sympy.Tuple(*model.unknowns)), reason).about(
        prior, root
    )
    with suppress(Unsupported):
        (unknown,) = model.unknowns[:1]
        constant, terms = densities.factorised(root, unknown, found.givens)
        law = None if value.is_Matrix else densities.recognise(terms, unknown, found.givens)
        if law and not densities.conditions(law, found.givens):
            named = densities.pdf(law, unknown)
            factor = constant * densities.total(terms, named, found.givens)
            claim = Proportional(prior, named, factor, sympy.Tuple(unknown))
            return found.remark(found.states(claim, "Read the parameters from the exponents."))
    return found
