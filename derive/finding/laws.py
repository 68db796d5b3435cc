"""The laws among the givens, named or written out, as a model for the blackboard."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import sympy
from sympy import Basic, Expr, Indexed, IndexedBase, KroneckerDelta, Mul, S, Symbol

from derive import notation
from derive.algebra.domains import POSITIVE, REALS, Domain
from derive.algebra.givens import Givens, free_names, head
from derive.algebra.matrices import entry
from derive.algebra.operators import BadQuestion, InverseEntry, Vector, split_binder
from derive.blackboard.laws import Law
from derive.finding import stated
from derive.finding.lettering import without_bars
from derive.finding.question import Reading
from derive.finding.ranges import narrowed, with_bounds
from derive.probability import families
from derive.probability.densities import Pdf, pdf
from derive.probability.families import Distribution
from derive.reading.expressions.chance import distributions
from derive.reading.expressions.chance.scope import ModelScope
from derive.reading.symbols.facts import ends
from derive.reading.symbols.names import stem


@dataclass(frozen=True)
class Read:
    """A law in the reader's names."""

    subject: Expr
    copies: tuple[Expr, ...]  # the indices along which it is independent
    axes: tuple[Expr, ...]  # those of the vector that it is the law of
    density: Expr
    support: Domain | None  # of a named family
    positive: tuple[Expr, ...] = ()
    is_normalised: bool = True
    classes: tuple[Expr, ...] = ()
    trials: Expr = S.Zero  # of a multinomial law

    @property
    def definite(self) -> set[IndexedBase]:
        """The named matrix that is a covariance, or the inverse of one."""
        if (
            not isinstance(self.density, Pdf)
            or self.density.distribution.family is not families.MULTIVARIATE_NORMAL
        ):
            return set()
        own = sympy.symbols("_row _column", integer=True)
        factors = Mul.make_args(entry(self.density.args[-1], *own))
        names = (each.args[0] if isinstance(each, InverseEntry) else each for each in factors)
        return {each.base for each in names if isinstance(each, Indexed) and each.indices == own}

    @property
    def parts(self) -> sympy.Tuple:
        support = self.support or REALS
        return sympy.Tuple(
            self.subject, self.density, support.lower, support.upper, self.trials, *self.positive
        )


def read(law: stated.Stated, scope: ModelScope) -> Read:
    with scope.laws.general(law.subject) as places:
        found = _written(law, places, scope) if law.is_written else _named(law, places, scope)
    if not isinstance(found.subject, Symbol | Indexed) and not distributions.is_squared_deviation(
        found.subject, scope
    ):
        raise BadQuestion(f"a law is read for a name, not for {law.subject.spelling}")
    if isinstance(found.subject, Indexed):
        if set(found.subject.indices) != {*found.copies, *found.axes}:
            raise BadQuestion(
                f"a law is read for all the members of a family, not for {law.subject.spelling} alone"
            )
        if run := ends(law.subject, scope.survey.facts):
            span = scope.whole(run[0], "size"), scope.whole(run[1], "size")
            scope.shapes.unify(scope.arrays[found.subject.base][0], span)
        written = scope.reference(law.subject).indices if stem(law.subject) else ()
        for index, axis in zip(written, scope.arrays[found.subject.base], strict=False):
            if (
                own := Symbol(index.spelling, real=True)
            ) in scope.granted.domains and own in scope.shapes.spans:
                scope.shapes.unify(axis, scope.shapes.spans[own])
    return found


def _written(law: stated.Stated, places: Sequence[Expr], scope: ModelScope) -> Read:
    subject, density = scope.value(law.subject), scope.scalar(law.body)
    axes = tuple(each.symbol for each in subject.axes)
    return Read(subject.entry, tuple(places), axes, density, None, is_normalised=law.is_normalised)


def _named(law: stated.Stated, places: Sequence[Expr], scope: ModelScope) -> Read:
    found, title = distributions.written(law.body), stated.multinomial(law.body)
    if found is None and not title:
        raise BadQuestion(f"the distribution {law.body.spelling} is not known: write out its density")
    nodes = title or found.parameters  # type: ignore[union-attr]
    is_normal = (
        found is not None
        and found.names[0].title == "Normal"
        and all(each.kind != "relation" for each in nodes)
    )
    values = [scope.value(each) for each in nodes] if is_normal or title else []
    if (shaped := next((each for each in values if each.axes), None)) and not scope.value(law.subject).axes:
        reference = scope.reference(law.subject)
        scope.stated.declared[reference.name, len(reference.indices)] = [shaped.axes[0].span]
    subject = scope.value(law.subject)
    axes = tuple(each.symbol for each in subject.axes)
    matrix = scope.survey.reference(nodes[-1]) if is_normal and axes and not values[1].axes else None
    if matrix and matrix.name.is_capital:  # the covariance of a vector
        scope.stated.declared[matrix.name, len(matrix.indices)] = [subject.axes[0].span] * 2
        values[1] = scope.value(nodes[-1])
    if title:
        own = distributions.multinomial(values[0].entry, nodes[1], scope)
    elif is_normal and axes:
        own = distributions.of_vector(subject, values[0], values[1], scope)
        diagonal = entry(own.parameters[1], *axes * 2)
        if (
            entry(own.parameters[1], axes[0], other := sympy.Dummy(integer=True)).xreplace(
                {KroneckerDelta(axes[0], other): S.Zero}
            )
            == 0
        ):
            own, places, axes = (
                Distribution(families.NORMAL, (entry(own.parameters[0], *axes), diagonal)),
                [*places, *axes],
                (),
            )
    else:
        own = distributions.distribution(law.body, scope)
    is_of_vector = own.family.takes_vector and own.family is not families.CATEGORICAL
    if bool(axes) != is_of_vector:
        raise BadQuestion(f"the law {law.body.spelling} is not known for {scope.shapes.describe(subject)}")
    value = subject.entry
    if own.family is families.DIRICHLET:
        value = distributions.on_simplex(subject, own, scope)
    elif is_of_vector:
        scope.shapes.unify(
            subject.axes[0].span,
            split_binder(next(each for each in own.parameters if isinstance(each, Vector)))[2:],
        )
        value = Vector(value, subject.axes[0].limits)
    pairs = zip(own.parameters, own.family.domains(len(own.parameters)), strict=False)
    positive = tuple(
        each
        for each, domain in pairs
        if domain.lower == 0 and not domain.integer and not isinstance(each, Vector)
    )
    has_classes = own.family in (families.CATEGORICAL, families.DIRICHLET, families.MULTINOMIAL)
    classes = (split_binder(own.parameters[-1])[3],) if has_classes else ()
    density = (
        pdf(own, value)
        if own.family in (families.MULTIVARIATE_NORMAL, families.DIRICHLET)
        else own.formula(value)
    )
    return Read(
        subject.entry,
        tuple(places),
        axes,
        density,
        own.support,
        positive,
        classes=classes,
        trials=values[0].entry if title else S.Zero,
    )


def completed(read: Sequence[Read], reading: Reading) -> tuple[list[Law], Givens]:
    """The laws in their author's letters, and the givens with where each variable lies."""
    givens, laws = reading.givens, []
    cleaned = []
    for law in read:
        parts, indices = reading.lettering.entry(law.parts, [*law.copies, *law.axes])
        cleaned.append((law, reading.clean(parts), indices[: len(law.copies)]))
    subjects = {
        head(name)
        for law, parts, _ in cleaned
        if law.support
        for name in free_names(parts[0])
        if not name.is_integer or name == parts[0]
    }
    for law, (subject, density, _, _, _, *positive), _ in cleaned:
        for each in positive if law.support else [density, *_bases(density)]:
            givens = _with_positive(each, givens, subjects | ({head(subject)} if each == density else set()))
    for law, (subject, density, lower, upper, trials, *_), copies in cleaned:
        if isinstance(trials, Symbol) and not copies:
            (index,), (axis,), upper = subject.indices, givens.shape(subject), S.Infinity
            total = sympy.Sum(subject, (index, axis.lower, axis.upper))
            givens = givens.plus(replace(givens.declared(trials), value=total))
        ranges = tuple((index, givens.domain(index).lower, givens.domain(index).upper) for index in copies)
        support = replace(law.support, lower=lower, upper=upper) if law.support else None
        density = without_bars(density, givens)
        laws.append(
            Law(subject, density, support or REALS, ranges, law.is_normalised, is_written=support is None)
        )
    return _with_supports(laws, givens)


def _bases(density: Expr) -> Iterator[Expr]:
    """What must be positive for a density to be real."""
    yield from (each.base for each in density.atoms(sympy.Pow) if not each.exp.is_integer)
    yield from (each.args[0] for each in density.atoms(sympy.log))


def _with_positive(value: Expr, givens: Givens, exempt: set[Basic]) -> Givens:
    """Take each factor of a positive product, of which nothing is said, to be positive."""
    for factor in Mul.make_args(value):
        name = factor.base if factor.is_Pow else factor
        is_free = (
            isinstance(name, Symbol | Indexed) and head(name) not in exempt and not givens.is_defined(name)
        )
        is_signed = not (factor.is_Pow and factor.exp.is_even) or str(name).startswith(("sigma", "tau", "s"))
        if (
            is_free
            and is_signed
            and (own := givens.declaration(name))
            and own.domain.lower.is_infinite
            and own.domain.upper.is_infinite
        ):
            givens = givens.plus(replace(own, domain=replace(POSITIVE, integer=own.domain.integer)))
    return givens


def _with_supports(laws: Sequence[Law], givens: Givens) -> tuple[list[Law], Givens]:
    found = []
    for law in laws:
        if not isinstance(law.subject, Symbol | Indexed):
            found.append(law)  # that of σ², which `with_square` completes
            continue
        if law.is_written:
            density, conditions = _without_indicators(law.density)
            givens = with_bounds(law.subject, givens.assuming(*conditions))
            if left := [each for each in conditions if each in givens.constraints]:
                raise BadQuestion(
                    f"the support {notation.as_text(notation.latex(left[0], givens))} is not an interval"
                )
            law = replace(law, density=density, support=givens.domain(law.subject))
        else:
            said = givens.domain(law.subject)
            law = replace(law, is_normalised=not _is_cut(law.support, said, givens))
            domain = (
                said
                if said.values and law.is_normalised and not law.support.upper.free_symbols
                else narrowed(law.support, said, givens)
            )
            givens = givens.plus(replace(givens.declared(law.subject), domain=domain))
        found.append(law)
    return found, givens


def _is_cut(support: Domain, said: Domain, givens: Givens) -> bool:
    """Whether a given leaves out a part of a family's support."""
    first = said.lower + int(said.lower_open and support.integer)
    last = said.upper - int(said.upper_open and support.integer)
    gaps = [first - support.lower] * bool(first.is_finite) + [support.upper - last] * bool(last.is_finite)
    return any(each.is_number and each > 0 for each in gaps)


def _without_indicators(density: Expr) -> tuple[Expr, list[Basic]]:
    """A density that is written by cases, or with an indicator, as its formula and where that holds."""
    formula, conditions = S.One, []
    for factor in Mul.make_args(density):
        cases = (
            [each for each in factor.args if each.expr != 0] if isinstance(factor, sympy.Piecewise) else []
        )
        if len(cases) == 1:
            earlier = factor.args[: factor.args.index(cases[0])]
            conditions += sympy.And.make_args(
                sympy.And(cases[0].cond, *(sympy.to_nnf(~each.cond) for each in earlier))
            )
        formula *= cases[0].expr if len(cases) == 1 else factor
    return formula, conditions
