"""A statistical model as a teacher states it: the laws of the observations, and those of the parameters."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import sympy
from sympy import Basic, Expr, Indexed, IndexedBase, Mul, Product, S, Symbol

from derive import notation
from derive.algebra import signs
from derive.algebra.binding import substitute
from derive.algebra.definitions import unabbreviated
from derive.algebra.domains import Domain
from derive.algebra.givens import Declaration, Givens, declare, free_names, head
from derive.algebra.operators import InertIntegral, InertSum, Maximum, Unsupported
from derive.algebra.rules.sums import Limits
from derive.blackboard.letters import symbol_in, unused


@dataclass(frozen=True)
class Law:
    subject: Expr  # a symbol, or the general entry of an array
    density: Expr
    support: Domain
    ranges: tuple[Limits, ...] = ()  # the indices along which it has independent copies
    is_normalised: bool = True
    is_written: bool = False  # by its author, and not by a family's name
    value: Expr | None = None  # if a number was observed

    @property
    def name(self) -> Basic:
        return head(self.subject)

    def mean_of(self, quantity: Expr) -> Expr:
        """As an integral or a sum, for the law of one number."""
        if not isinstance(self.subject, Symbol):
            raise Unsupported("a mean is worked out only under the law of one number")
        return over(quantity * self.density, self.subject, self.support)


def over(body: Expr, variable: Symbol, domain: Domain) -> Expr:
    """The integral over a domain, or the sum if it is of whole numbers."""
    if domain.values and len(domain.values) != domain.upper - domain.lower + 1:
        return sympy.Add(*(substitute(body, {variable: each}) for each in domain.values))
    return (InertSum if domain.integer else InertIntegral)(body, (variable, domain.lower, domain.upper))


def jointly(laws: Sequence[Law]) -> Expr:
    """The density of them all."""
    groups: dict[tuple[Limits, ...], Expr] = defaultdict(lambda: S.One)
    observed = {law.subject: law.value for law in laws if law.value is not None}
    for law in laws:
        groups[law.ranges] *= substitute(law.density, observed)
    return Mul(*(Product(each, *ranges[::-1]) if ranges else each for ranges, each in groups.items()))


def opened(domain: Domain) -> Domain:
    """Without its ends, where a logarithm may have no value. They have no bearing on a density."""
    return domain if domain.integer or domain.values else replace(domain, lower_open=True, upper_open=True)


def with_open_ends(names: Iterable[Expr], givens: Givens) -> Givens:
    return givens.plus(*(replace(each, domain=opened(each.domain)) for each in map(givens.declared, names)))


@dataclass(frozen=True)
class Inference:
    givens: Givens
    unknowns: tuple[Expr, ...]  # what is asked about
    data: tuple[Law, ...]
    priors: tuple[Law, ...] = ()
    condition: Basic = S.true  # an equation that ties the unknowns

    def written(self, names: Iterable[Expr]) -> str:
        return ", ".join(notation.whole(each, self.givens) for each in names)

    @property
    def observed(self) -> str:
        return self.written(each.subject for each in self.data) or r"\mathcal{D}"

    def bounds(self) -> list[Basic]:
        """Where the data put a parameter, if it is an end of their support: θ ≥ max xᵢ."""
        moving = {*map(head, self.unknowns), *(each.name for each in self.priors)}
        found = []
        for law in self.data:
            for side, end in ((1, law.support.upper), (-1, law.support.lower)):
                if not moving & self.givens.dependencies(end):
                    continue
                parameter, *others = moving & self.givens.dependencies(end)
                shift, scaled = end.as_independent(parameter, as_Add=True)
                if others or law.support.integer or not (scale := scaled / parameter).is_number:
                    raise Unsupported(
                        "an end of the support may move only in line with one continuous parameter"
                    )
                direction = side * sympy.sign(scale)
                extreme = direction * (law.subject - shift) / scale
                for limits in law.ranges:
                    extreme = Maximum(extreme, limits)
                found.append(
                    sympy.Rel(parameter, direction * extreme, ">=" if direction > 0 else "<=", evaluate=False)
                )
        return found

    def bounded(self) -> Givens:
        """The givens, with each parameter kept to where the likelihood is not 0."""
        givens = self.givens
        for bound in self.bounds():
            own = givens.declared(bound.lhs)
            end, extreme = ("lower", sympy.Max) if bound.rel_op == ">=" else ("upper", sympy.Min)
            former = getattr(own.domain, end)
            is_tighter = former.is_infinite or signs.decide(
                bound.func(bound.rhs, former, evaluate=False), givens
            )
            place = bound.rhs if is_tighter else extreme(former, bound.rhs, evaluate=False)
            givens = givens.plus(
                replace(own, domain=replace(own.domain, **{end: place, f"{end}_open": False}))
            )
        return givens

    def for_one_unit(self) -> Inference:
        """Where each row has a parameter of its own, the model of any one row."""
        laws, ranges = (*self.data, *self.priors), self.data[0].ranges if self.data else ()
        if len(ranges) != 1 or any(each.ranges != ranges for each in laws):
            return self
        parts = sympy.Tuple(
            *(
                sympy.Tuple(each.subject, each.density, each.support.lower, each.support.upper)
                for each in laws
            )
        )
        entries, givens = sorted(parts.atoms(Indexed), key=str), self.givens
        if any(each.indices != ranges[0][:1] for each in entries):
            return self
        names = {each: symbol_in(f"{each.base}#one", givens.domain(each)) for each in entries}

        def own(domain: Domain) -> Domain:
            return replace(domain, lower=domain.lower.xreplace(names), upper=domain.upper.xreplace(names))

        def single(law: Law) -> Law:
            return replace(
                law,
                subject=names[law.subject],
                density=law.density.xreplace(names),
                support=own(law.support),
                ranges=(),
            )

        givens = givens.plus(
            *(
                declare(new, own(givens.domain(old)), latex=notation.latex(old, givens))
                for old, new in names.items()
            )
        )
        unknowns = tuple(names[each.base[ranges[0][0]]] for each in self.unknowns)
        return Inference(givens, unknowns, tuple(map(single, self.data)), tuple(map(single, self.priors)))

    def one(self, givens: Givens, is_new: bool) -> tuple[Law, Givens]:
        """The law of one observation, with a letter of its own for each thing that differs from row to row."""
        if len(self.data) != 1:
            raise Unsupported("this is worked out for one kind of observation, and the givens have several")
        if self.bounds():
            raise Unsupported("the support of an observation depends on the parameter")
        (law,) = self.data
        row = law.ranges[0][0] if law.ranges else None
        parts = unabbreviated(
            sympy.Tuple(law.subject, law.density, law.support.lower, law.support.upper), givens
        )
        own = [each for each in parts.atoms(Indexed) if each.indices[0] == row] if row is not None else []
        names: dict[Basic, Expr] = {}
        for name in sorted({*own, *([law.subject] if is_new else [])}, key=str):
            if head(name) not in names:
                declaration = _for_one(givens.declaration(name), name in own, is_new, givens)
                names[head(name)], givens = declaration.name, givens.plus(declaration)
        rules = {
            old: _picking(new, old in map(head, own)) if isinstance(old, IndexedBase) else new
            for old, new in names.items()
        }
        subject, density, lower, upper = substitute(parts, rules)
        if row in free_names(density):
            raise Unsupported("the law of an observation depends on its number")
        support = replace(law.support, lower=lower, upper=upper)
        givens = givens.plus(replace(givens.declared(subject), domain=opened(support)))
        for limits in law.ranges[1:]:
            density = Product(density, limits)
        return replace(law, subject=subject, density=density, support=support, ranges=()), givens


def _picking(new: Expr, drops_row: bool) -> object:
    return lambda *indices: new.base[indices[drops_row:]] if isinstance(new, Indexed) else new


def _for_one(array: Declaration | None, drops_row: bool, is_new: bool, givens: Givens) -> Declaration:
    assert array is not None
    indices = getattr(array.name, "indices", ())[drops_row:]
    label = str(head(array.name))
    label = label[0].lower() + label[1:] if drops_row and indices else label
    label = unused(givens, f"{label}_new" if is_new else f"{label}#one")
    stem = notation.stem(array.name, givens, is_vector=bool(indices))
    stem = notation.marked(stem, "tilde") if is_new else stem
    if not indices:
        return declare(symbol_in(label, array.domain), array.domain, latex=stem)
    entry = notation.marked(notation.stem(array.name, givens), "tilde" if is_new else "")
    return declare(IndexedBase(label, real=True)[indices], array.domain, latex=entry + "_{#1}", vector=stem)
