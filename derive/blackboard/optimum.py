"""Finding where a loss is least. Several unknowns are taken in turn, so the optimum that is found is global."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, permutations

import sympy
from sympy import Basic, Expr, Indexed, S, Sum, Symbol

from derive import notation
from derive.algebra import signs
from derive.algebra.binding import put_in, substitute
from derive.algebra.definitions import expose
from derive.algebra.domains import REALS, Domain
from derive.algebra.givens import Givens, define, free_names, head
from derive.algebra.normal import normal_form
from derive.algebra.operators import ArgMin, At, Iff, Minimiser, Unsupported, equation, split_binder
from derive.algebra.rewriting import arrange, roots, solving, tidying
from derive.blackboard import arrays
from derive.blackboard.derivation import Derivation, consider
from derive.blackboard.formula import Step
from derive.blackboard.laws import opened
from derive.blackboard.letters import real, unused

MOST_ORDERS = 6


def minimise(loss: Derivation, unknowns: Mapping[Expr, Domain], condition: Basic = S.true) -> Derivation:
    """State each unknown's best value in its domain. The subject of `loss` is a defined name."""
    own = ((loss.givens.declared(each), domain) for each, domain in unknowns.items())
    loss = loss.given(*(replace(each, domain=opened(domain)) for each, domain in own))
    for each in unknowns:
        if unknowns[each].integer or unknowns[each].values:
            raise Unsupported(f"{notation.plain(each, loss.givens)} is a whole number, so it has no slope")
        if head(each) not in loss.givens.dependencies(loss.value):
            raise Unsupported(f"it does not depend on {notation.plain(each, loss.givens)}")
    tied = [each for each in unknowns if head(each) in loss.givens.dependencies(condition)]
    if len(tied) > 1 or (tied and isinstance(tied[0], Symbol)):
        return _eliminating(loss, unknowns, condition, tied[-1])
    failures = []
    for order in islice(permutations(sorted(unknowns, key=lambda each: _ease(loss, each))), MOST_ORDERS):
        try:
            lines, found = _in_turn(loss, order, unknowns, condition)
        except Unsupported as failure:
            failures.append(failure)
        else:
            return replace(
                lines, results=tuple(_stated(found[each].results[-1], unknowns) for each in unknowns)
            )
    raise failures[0]


def _stated(line: Step, unknowns: Iterable[Expr]) -> Step:
    """Without the conditions on the unknowns themselves, which are gone from it."""
    heads, givens = set(map(head, unknowns)), line.givens
    kept = (each for each in givens.constraints if not heads & set(map(head, free_names(each))))
    return replace(line, givens=givens.unconstrained().assuming(*kept))


def _ease(loss: Derivation, unknown: Expr) -> tuple[object, ...]:
    """An intercept comes before a slope, and both before a variance."""
    with suppress(Unsupported):
        if isinstance(unknown, Indexed):
            return (unknown.rank,)
        terms = tidying.collected(loss.value, unknown, loss.givens)
        if terms.keys() <= {S.One, unknown, unknown**2} and unknown**2 in terms:
            return 0, arrange.size(terms[unknown**2])
    return (2,)


def _in_turn(
    loss: Derivation, order: Sequence[Expr], domains: Mapping[Expr, Domain], condition: Basic
) -> tuple[Derivation, dict[Expr, Derivation]]:
    """All the lines, and the last one about each unknown."""
    first, *later = order
    name, written = estimator(first, loss.givens)
    if isinstance(first, Indexed):
        own = condition if first.base in loss.givens.dependencies(condition) else S.true
        best = arrays.least(loss, first, name, written, own)
    else:
        best = _least(loss, first, domains[first], name, written)
    if not later:
        return best, {first: best}
    assumed = [each for each in best.givens.constraints if each not in loss.givens.constraints]
    ends = sympy.Tuple(
        *assumed, *(end for each in order for end in (domains[each].lower, domains[each].upper))
    )
    is_clipped = best.value.has(sympy.Max, sympy.Min, sympy.Piecewise)
    if {head(each) for each in later} & best.givens.dependencies(
        sympy.Tuple(ends, best.value if is_clipped else 0)
    ):
        raise Unsupported(
            "where the best value of one unknown lies depends on the others, so they cannot be taken in turn"
        )
    moving = [each for each in later if head(each) in best.givens.dependencies(best.value)]
    lines = _with_means(best.adopted(), moving) if moving else best.adopted().forgetting(name)
    value = put_in(expose(loss.value, head(first), lines.givens), {first: lines.value if moving else name})
    profile = real(unused(lines.givens, f"{loss.subject}_p"))
    stem = notation.latex(loss.subject, loss.givens).partition("(")[0]
    latex = (
        f"{notation.marked(stem, 'tilde')}({', '.join(notation.whole(each, lines.givens) for each in later)})"
    )
    reason = "Put in the best {}, and go on with the other unknowns."
    kept = (put_in(each, {first: lines.value if moving else name}) for each in lines.givens.constraints)
    lines = replace(lines, givens=lines.givens.unconstrained().assuming(*kept))
    known = lines.given(define(profile, value, latex=latex)).about(profile).becomes(value, reason, first)
    lines, found = _in_turn(known, later, domains, condition)
    if moving:
        best_values = {each: found[each].subject for each in moving}
        final = put_in(known.givens.declaration(name).value, best_values)  # type: ignore[union-attr]
        best = lines = lines.adopted().given(define(name, final, **written)).about(name)
        best = lines = lines.becomes(final, "Put that back into {}.", name)
    return lines, found | {first: best}


def estimator(unknown: Expr, givens: Givens) -> tuple[Expr, dict[str, str | None]]:
    """The unknown with a hat, and how that is written."""
    label = unused(givens, f"{head(unknown)}_hat")
    if isinstance(unknown, Symbol):
        return real(label), {"latex": notation.marked(notation.latex(unknown, givens), "hat")}
    own = givens.declared(unknown).notation
    written = {"latex": own.latex, "vector": own.vector, "matrix": own.matrix}
    name = type(unknown.base)(label, real=True)[unknown.indices]
    return name, {kind: each and notation.marked(each, "hat") for kind, each in written.items()}


def _with_means(best: Derivation, moving: Sequence[Expr]) -> Derivation:
    """Name the mean of each array that is summed, so that what follows is about deviations from it."""
    value, known = normal_form(best.value, best.givens), best
    for total in sorted(value.atoms(Sum), key=sympy.default_sort_key):
        body, index, lower, upper = split_binder(total)
        entries = [each for each in body.atoms(Indexed) if each.has(index)]
        if len(entries) != 1 or entries[0].indices[0] != index or not value.has(total):
            continue
        entry, scaled = entries[0], body.xreplace({entries[0]: 2 * entries[0]})
        if normal_form(scaled - 2 * body, known.givens) != 0 or head(entry) in map(head, moving):
            continue
        own = known.givens.declaration(entry)
        if own is None or entry.rank > 2:
            continue
        label = str(entry.base)
        label, rest = unused(known.givens, f"{label[0].lower()}{label[1:]}_bar"), own.name.indices[1:]
        stem = notation.marked(notation.stem(entry, known.givens), "bar")
        mean = sympy.IndexedBase(label, real=True)[rest] if rest else real(label)
        vector = notation.marked(notation.stem(entry, known.givens, is_vector=True), "bar") if rest else None
        average = Sum(own.name, (own.name.indices[0], lower, upper)) / (upper - lower + 1)
        known = known.introduce(
            mean, average, "Name the mean.", latex=stem + "_{#1}" * len(rest), vector=vector
        )
        at_mean = body.xreplace({entry: mean.base[entry.indices[1:]] if rest else mean})
        value = value.xreplace({total: (upper - lower + 1) * at_mean})
    if known is best:
        return best
    return known.becomes(tidying.tidy(value, known.givens), "Use the means.").adopted()


def _eliminating(
    loss: Derivation, unknowns: Mapping[Expr, Domain], condition: Basic, last: Expr
) -> Derivation:
    """An equation between numbers gives one of them in terms of the others."""
    others = {each: domain for each, domain in unknowns.items() if each != last}
    if isinstance(last, Indexed) or not others:
        raise Unsupported("a constraint may tie the entries of one vector, or several numbers")
    value = solving.solve(condition.lhs - condition.rhs, last, loss.givens)
    if unknowns[last].lower.is_finite or unknowns[last].upper.is_finite:
        raise Unsupported("write the numbers that the constraint ties as the entries of one vector")
    lines = loss.given(define(last, value, latex=notation.latex(last, loss.givens)))
    lines = minimise(lines.expand(last, reason="The constraint gives {}: put that in."), others)
    found = {each: line.claim for each, line in zip(others, lines.results, strict=True)}
    name, written = estimator(last, lines.givens)
    value = put_in(value, {each: claim.rhs for each, claim in found.items()})
    best, known = tidying.tidy(value, lines.givens), lines.givens.plus(define(name, value, **written))
    final = consider(name, known).after(lines).becomes(best, "Put that back into {}.", name)
    results = dict(zip([*others, last], [*lines.results, *final.results], strict=True))
    return replace(final, results=tuple(results[each] for each in unknowns))


# One number


def _least(
    loss: Derivation, unknown: Symbol, domain: Domain, name: Expr, written: Mapping[str, str | None]
) -> Derivation:
    if _kinks(loss, unknown):
        return at_kink(loss, unknown, name, written)
    slope = (raw := loss.differentiate(unknown)).tidy()
    found = signs.signs(slope.value, slope.givens)
    if len(found) == 1 and found != signs.ZERO:
        return _at_end(slope, loss.subject, unknown, domain, name, written)
    root = roots.crossing(slope.value, unknown, slope.givens)
    claim = Iff(equation(slope.subject, S.Zero), equation(unknown, root.value))
    solved = slope.assuming(*root.conditions).states(claim, "Set to zero, and solve for {}.", unknown)
    lines = _second_order([solved, replace(solved, value=raw.value)], unknown, root.value).about(
        unknown, root.value
    )
    inside = lines.is_minimum_of(loss.subject, name, **written)
    clipped = root.value
    for end, is_open, side in ((domain.lower, domain.lower_open, 1), (domain.upper, domain.upper_open, -1)):
        if not (is_open or end.is_infinite or signs.is_not_negative(side * (root.value - end), loss.givens)):
            clipped = (sympy.Max if side > 0 else sympy.Min)(end, clipped, evaluate=False)
    if clipped == root.value or not root.is_only:
        return inside
    closed = _closed(loss.givens, loss.subject, unknown, domain, name, written).after(inside)
    return closed.becomes(clipped, "Where that root lies beyond an end, the loss is least at the end.")


def _second_order(slopes: Sequence[Derivation], unknown: Symbol, root: Expr) -> Derivation:
    """From whichever form of the slope is easier to differentiate."""
    curvature = min(
        (each.differentiate(unknown) for each in slopes), key=lambda each: arrange.size(each.value)
    )
    slope, is_plain = (
        curvature,
        curvature.value.is_Add and signs.is_positive(curvature.value, curvature.givens),
    )
    curvature = curvature if is_plain else curvature.tidy()
    if not signs.is_positive(curvature.value, curvature.givens):
        there = tidying.tidy(
            substitute(expose(curvature.value, unknown, slope.givens), {unknown: root}), slope.givens
        )
        if curvature.value.has(unknown):
            curvature = curvature.about(At(curvature.subject, (unknown, root, root))).becomes(
                there, "At the root."
            )
    claim = sympy.Gt(curvature.value, 0, evaluate=False)
    return curvature.states(claim, "The second-order condition holds.")


def _closed(
    givens: Givens, loss: Expr, unknown: Symbol, domain: Domain, name: Expr, written: Mapping[str, str | None]
) -> Derivation:
    own = replace(givens.declared(unknown), domain=domain)
    return consider(name, givens.plus(own, define(name, Minimiser(loss, unknown, S.true), **written)))


def _at_end(
    slope: Derivation,
    loss: Expr,
    unknown: Symbol,
    domain: Domain,
    name: Expr,
    written: Mapping[str, str | None],
) -> Derivation:
    rises = signs.is_positive(slope.value, slope.givens)
    end, is_open = (domain.lower, domain.lower_open) if rises else (domain.upper, domain.upper_open)
    lines = slope.sign("The slope never vanishes.")
    if is_open or end.is_infinite:
        raise Unsupported(
            f"there is no optimum, since the slope in {notation.plain(unknown, slope.givens)} never vanishes"
        )
    closed = _closed(lines.givens, loss, unknown, domain, name, written).after(lines)
    return closed.becomes(end, "So the loss is least at an end of the values that are allowed.")


def _kinks(loss: Derivation, unknown: Symbol) -> set[Expr]:
    return {
        each.args[0]
        for each in expose(loss.value, unknown, loss.givens).atoms(sympy.Abs)
        if each.has(unknown)
    }


def at_kink(loss: Derivation, unknown: Symbol, name: Expr, written: Mapping[str, str | None]) -> Derivation:
    """Look for a root on each side of it."""
    inner, *others = _kinks(loss, unknown)
    if others or not free_names(inner) <= free_names(expose(loss.value, unknown, loss.givens)):
        raise Unsupported("the loss has several kinks, and its optimum is worked out only around one")
    if opened(loss.givens.domain(unknown)) != opened(REALS):
        raise Unsupported("an optimum beside a kink is worked out only for an unknown that has no bounds")
    kink, domain = solving.solve(inner, unknown, loss.givens), loss.givens.domain(unknown)
    sides = []
    for relation, reason in (
        (sympy.Gt, "To the right of the kink, the sign is positive."),
        (sympy.Lt, "To the left of the kink, the sign is negative."),
    ):
        slope = loss.differentiate(unknown).assuming(relation(unknown, kink, evaluate=False))
        signless = {each: S(min(signs.signs(each, slope.givens))) for each in slope.value.atoms(sympy.sign)}
        slope = slope.becomes(tidying.tidy(slope.value.xreplace(signless), slope.givens), reason)
        root, _, is_only = roots.crossing(slope.value, unknown, loss.givens)
        if not is_only:
            raise Unsupported("an optimum beside a kink is worked out only where the loss is convex")
        claim = Iff(equation(slope.subject, S.Zero), equation(unknown, root))
        sides.append(
            (slope.states(claim, "Set to zero, and solve for {}.", unknown), root, relation(root, kink))
        )
    place = ArgMin(loss.subject, (unknown, domain.lower, domain.upper))
    cases = sympy.Piecewise(*(side[1:] for side in sides), (kink, True))
    reason = "If neither root is on its own side, the cost falls towards the kink from both."
    known = loss.givens.plus(define(name, place, **written))
    return consider(name, known).after(*(side[0] for side in sides)).becomes(cases, reason)
