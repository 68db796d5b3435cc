"""Writing a function of a parameter as a constant times a density."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import sympy
from sympy import Basic, Expr, Indexed, Product, S, Sum, Symbol, exp

from derive.algebra.binding import put_in, substitute
from derive.algebra.calculus import differentiate
from derive.algebra.definitions import expose
from derive.algebra.domains import POSITIVE, REALS, SIZES
from derive.algebra.givens import Givens, define, head
from derive.algebra.matrices import is_symmetric
from derive.algebra.operators import InverseEntry, MultipleIntegral, Proportional, Unsupported, Vector
from derive.algebra.rewriting import arrange, rewrites, systems, tidying
from derive.algebra.rules.sums import Limits
from derive.blackboard import arrays, integration
from derive.blackboard.derivation import Derivation, consider
from derive.blackboard.laws import over
from derive.blackboard.letters import array, other_index, real, unused
from derive.notation.names import letter
from derive.probability import densities, families
from derive.probability.densities import Pdf
from derive.probability.families import Distribution

KEEP = "Keep only the factors that depend on {}, and add the exponents."
READ = "Read the parameters from the exponents."
SHORT = 24  # a parameter that takes more ink gets a name


class Split(NamedTuple):
    lines: Derivation  # its subject is from here on defined as the constant times the density
    constant: Expr
    density: Expr
    steadier: Expr | None = None  # another form of the constant, to end with


def split(joint: Derivation, unknown: Expr, is_on_simplex: bool) -> Split:
    if isinstance(unknown, Symbol):
        found = _of_number(joint, unknown)
    elif unknown.rank > 1:
        raise Unsupported("a posterior is worked out for a number or a vector, not for a matrix")
    else:
        found = (_dirichlet if is_on_simplex else _gaussian)(joint, unknown)
    return found._replace(lines=found.lines.about(joint.subject, found.constant * found.density).adopted())


def total(body: Expr, unknown: Expr, condition: Basic, givens: Givens) -> Expr:
    if isinstance(unknown, Symbol):
        return over(body, unknown, givens.domain(unknown))
    is_tied = unknown.base in givens.dependencies(condition)
    return MultipleIntegral(body, as_vector(unknown, givens), condition if is_tied else S.true)


def integrated(found: Split, unknown: Expr, condition: Basic, name: Expr, latex: str) -> Derivation:
    whole = total(found.lines.subject, unknown, condition, found.lines.givens)
    lines = (
        found.lines.given(define(name, whole, latex=latex))
        .about(name)
        .becomes(whole, "Integrate {} out.", unknown)
    )
    reason = "A density integrates to 1, so its constant is left."
    lines = lines.becomes(
        found.constant, reason if isinstance(found.density, Pdf) else "Put in the results above."
    ).adopted()
    return lines.becomes(found.steadier, "Gather the squares.").adopted() if found.steadier else lines


def as_vector(unknown: Indexed, givens: Givens, value: Expr | None = None) -> Vector:
    (axis,) = givens.shape(unknown)
    return Vector(unknown if value is None else value, (*unknown.indices, axis.lower, axis.upper))


def _proportional(lines: Derivation, kernel: Expr, constant: Expr, unknown: Expr, reason: str) -> Derivation:
    claim = Proportional(lines.subject, kernel, constant, sympy.Tuple(head(unknown)))
    return lines.states(claim, reason, *[unknown] * reason.count("{}"))


def _of_number(joint: Derivation, unknown: Symbol) -> Split:
    law = None
    with suppress(Unsupported):
        constant, terms = densities.factorised(joint.value, unknown, joint.givens)
        kernel = densities.kernel(terms)
        if not joint.givens.domain(unknown).integer or joint.givens.domain(unknown).upper.is_infinite:
            joint = _proportional(joint, kernel, constant, unknown, KEEP)
            law = densities.recognise(terms, unknown, joint.givens)
    if law is None:
        return _by_its_total(joint, unknown)
    lines = joint.assuming(*densities.conditions(law, joint.givens))
    if law.family is families.NORMAL:
        lines, law = _with_square(lines, unknown, terms)
    elif any(arrange.size(each) > SHORT for each in law.parameters):
        lines, law = _with_names(lines, law)
    named = densities.pdf(law, unknown)
    if law.family is families.NORMAL:
        return _at_peak(lines, joint.value, named, unknown, law.parameters[0])
    constant *= densities.total(terms, named, lines.givens)
    return Split(_proportional(lines, named, constant, unknown, READ), constant, named)


def _at_peak(lines: Derivation, joint: Expr, normal: Pdf, unknown: Expr, mean: Expr) -> Split:
    constant = _peak_ratio(joint, normal, unknown, mean, lines.givens)
    return Split(_proportional(lines, normal, constant, unknown, "Complete the square."), constant, normal)


def _peak_ratio(joint: Expr, normal: Pdf, unknown: Expr, mean: Expr, givens: Givens) -> Expr:
    """The constant, as the ratio of the two heights at the mean. No large terms cancel in that form."""
    joint = densities.written_out(expose(joint, head(unknown), givens))
    heights = (systems.without_zeros(put_in(each, {unknown: mean})) for each in (joint, normal.definition()))
    return tidying.gathered(next(heights), givens) / next(heights)


def _by_its_total(joint: Derivation, unknown: Symbol) -> Split:
    """A kernel of no family is divided by its total."""
    domain, name = joint.givens.domain(unknown), real(unused(joint.givens, "Z"))
    constant, kernel = tidying.apart_from(expose(joint.value, unknown, joint.givens), unknown, joint.givens)
    with suppress(Unsupported):
        if not domain.integer:
            constant, terms = densities.factorised(joint.value, unknown, joint.givens)
            kernel = densities.kernel(terms)
    total = over(kernel, unknown, domain)
    lines = consider(name, joint.givens.plus(define(name, total))).becomes(total, "This is its total.")
    try:
        lines = integration.worked_out(lines) if integration.is_open(total) else lines
    except Unsupported:
        raise Unsupported(
            "the kernel is that of no known family, and its integral has no closed form"
        ) from None
    return Split(replace(joint.then(lines), givens=lines.givens), constant * name, kernel / name)


def _with_square(
    lines: Derivation, unknown: Symbol, terms: densities.Terms
) -> tuple[Derivation, Distribution]:
    """Precisions add, and so do the means that they weigh."""
    variance, mean = (real(_label(lines.givens, each)) for each in ("v", "m"))
    parts = [sympy.expand_mul(each) for each in (-2 * terms[unknown**2], terms.get(unknown, S.Zero))]
    precision, weighted = (
        sympy.Add(*(tidying.tidy(term, lines.givens) for term in sympy.Add.make_args(each))) for each in parts
    )
    lines = lines.introduce(variance, 1 / precision, "The coefficient of {} gives the variance.", unknown**2)
    ratio, written = tidying.tidy(weighted / precision, lines.givens), variance * weighted
    cancels = lines.givens.dependencies(ratio) < lines.givens.dependencies(written) - {variance}
    lines = lines.introduce(
        mean, ratio if cancels else written, "The coefficient of {} gives the mean.", unknown
    )
    return lines, Distribution(families.NORMAL, (mean, variance))


def _label(givens: Givens, stem: str) -> str:
    sizes = [str(each.name) for each in givens if each.domain == SIZES and str(each.name) in "nN"]
    return unused(givens, *(f"{stem}_{each}" for each in (*sizes[:1], "post")))


def _with_names(lines: Derivation, law: Distribution) -> tuple[Derivation, Distribution]:
    stems = ("nu", "m", "s") if law.family is families.SCALED_STUDENT else "abc"
    names = []
    for stem, value in zip(stems, law.parameters, strict=False):
        is_kept = (
            isinstance(value, Symbol) or value.is_number or value in (law.support.lower, law.support.upper)
        )
        names.append(value if is_kept else real(_label(lines.givens, stem)))
        lines = lines if is_kept else lines.introduce(names[-1], value, "Name this parameter.")
    return lines, Distribution(law.family, tuple(names))


def abbreviated(posterior: Derivation) -> Derivation:
    """With a name for each parameter, before it is used again."""
    if not isinstance(named := posterior.value, Pdf):
        return posterior
    lines, law = _with_names(posterior, named.distribution)
    valid = (
        each for each, domain in zip(law.parameters, law.family.parameters, strict=True) if domain == POSITIVE
    )
    lines = replace(lines, value=densities.pdf(law, named.value)).forgetting(*law.parameters)
    own = (lines.givens.declaration(each) for each in valid)
    return lines.given(
        *(
            replace(each, domain=POSITIVE)
            for each in own
            if each and each.domain.lower.is_number and not each.domain.integer
        )
    )


# Vectors


def _logarithm(joint: Derivation, unknown: Indexed) -> tuple[Expr, Expr]:
    """The factors that do not depend on the vector, and the logarithm of the others."""
    density = densities.written_out(expose(joint.value, unknown.base, joint.givens))
    constant, moving = tidying.apart_from(density, unknown.base, joint.givens)
    return constant, rewrites.logarithm(moving, joint.givens)


def _dirichlet(joint: Derivation, unknown: Indexed) -> Split:
    constant, logarithm = _logarithm(joint, unknown)
    slope = rewrites.contract(differentiate(logarithm, unknown, joint.givens), joint.givens)
    exponent = tidying.tidy(sympy.Add(*(unknown * term for term in sympy.Add.make_args(slope))), joint.givens)
    if unknown.base in joint.givens.dependencies(exponent):
        raise Unsupported("the kernel is that of no known family")
    vector, domain = as_vector(unknown, joint.givens), joint.givens.domain(unknown)
    if domain.lower != 0 or (domain.upper - 1).is_negative:
        raise Unsupported("the kernel is that of no known family")
    lines = _proportional(joint, Product(unknown**exponent, *vector.limits), constant, unknown, KEEP)
    counts = as_vector(unknown, joint.givens, exponent + 1)
    named = densities.pdf(Distribution(families.DIRICHLET, (counts,)), vector)
    constant /= tidying.apart_from(named.definition(), unknown.base, joint.givens)[0]
    return Split(_proportional(lines, named, constant, unknown, READ), constant, named)


def _gaussian(joint: Derivation, unknown: Indexed) -> Split:
    constant, logarithm = _logarithm(joint, unknown)
    givens, (row,) = joint.givens, unknown.indices
    try:
        slope = tidying.tidy(differentiate(-logarithm, unknown, givens), givens)
        matrix, offset, columns = systems.linear(slope, unknown, givens)
    except Unsupported:
        raise Unsupported("the kernel is that of no known family") from None
    if givens.domain(unknown).lower != REALS.lower or givens.domain(unknown).upper != REALS.upper:
        raise Unsupported("the kernel is that of no known family")
    column = other_index(row, givens)
    matrix, span = substitute(matrix, {columns.variable: column}), (column, *columns.limits[1:])
    if is_symmetric(matrix) and offset.has(matrix.base):
        return _already_square(joint, unknown, matrix, arrays.divided(offset, S.NegativeOne), span)
    label = unused(givens, "A", "Lambda", "H")
    precision, givens = arrays.named_matrix(matrix, (row, column), givens, label, matrix=letter(label))
    reason = "The exponent is quadratic in {}. Name its matrix, which is the precision."
    lines = replace(joint, givens=givens).introduce(precision, matrix, reason, unknown, matrix=letter(label))
    vector, weighted = as_vector(unknown, givens), arrays.divided(offset, S.NegativeOne)

    def form(values: Expr) -> Expr:
        return Sum(values * Sum(precision * substitute(values, {row: column}), span), *vector.limits)

    constant *= exp(tidying.tidy(systems.at_zero(logarithm, unknown), givens))
    kernel = exp(-form(unknown) / 2 + (Sum(unknown * weighted, *vector.limits) if weighted != 0 else 0))
    lines = _proportional(lines, kernel, constant, unknown, KEEP)
    label = _label(givens, "m")
    mean = array(label)[row]
    lines = lines.introduce(
        mean,
        arrays.solution(InverseEntry(precision), weighted, row, span, givens),
        "The linear term gives the mean.",
        latex=f"m_{{{label.partition('_')[2]},#1}}",
        vector=letter(label).replace("m", r"\mathbf{m}", 1),
    )
    named = _normal(unknown, mean, precision, span, givens)
    found = _at_peak(
        lines.about(joint.subject, constant * kernel).adopted(), constant * kernel, named, unknown, mean
    )
    return found._replace(steadier=_peak_ratio(joint.value, named, unknown, mean, found.lines.givens))


def _normal(unknown: Indexed, mean: Expr, precision: Indexed, span: Limits, givens: Givens) -> Pdf:
    covariance = as_vector(unknown, givens, Vector(InverseEntry(precision), span))
    law = Distribution(families.MULTIVARIATE_NORMAL, (as_vector(unknown, givens, mean), covariance))
    return densities.pdf(law, as_vector(unknown, givens))


def _already_square(
    joint: Derivation, unknown: Indexed, precision: Indexed, weighted: Expr, span: Limits
) -> Split:
    """The precision has a name of its own."""
    (row,) = unknown.indices
    mean = arrays.solution(InverseEntry(precision), weighted, row, span, joint.givens)
    normal = _normal(unknown, mean, precision, span, joint.givens)
    constant = _peak_ratio(joint.value, normal, unknown, mean, joint.givens)
    reason = "The exponent is quadratic in {}, so this is a normal kernel."
    return Split(_proportional(joint, normal, constant, unknown, reason), constant, normal)
