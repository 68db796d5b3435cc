"""From the givens as they are written to what the verifier may assume."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count

import sympy
from sympy import Basic, Expr, Indexed, IndexedBase, KroneckerDelta, S, Sum, Symbol, oo
from sympy.core.function import AppliedUndef, UndefinedFunction

from derive.algebra import signs
from derive.algebra.binding import substitute
from derive.algebra.domains import POSITIVE, REALS, Domain, integers
from derive.algebra.givens import (
    Declaration,
    Givens,
    arguments,
    declare,
    define,
    free_names,
    head,
    is_general,
)
from derive.algebra.operators import Every, Unsupported, Vector
from derive.reading.errors import ShapeMismatch, Unreadable
from derive.reading.expressions import conditions
from derive.reading.expressions.chance import chances, outcomes, probability, supports
from derive.reading.expressions.chance.laws import Given
from derive.reading.expressions.chance.scope import ModelScope
from derive.reading.expressions.chance.space import dummies
from derive.reading.symbols.facts import IDLE_WORDS, call_parts, links
from derive.reading.symbols.names import stem
from derive.reading.symbols.scope import Definition
from derive.reading.symbols.tensors import Span
from derive.reading.syntax import Node

# The sizes that an index or a vector's letter customarily runs up to.
_USUAL_SIZES = {"i": "nNm", "j": "dpDKnm", "k": "KCn", "c": "CK", "n": "N", "t": "T", "": "ndNDKm"}
_USUAL_COUNTS = frozenset(Symbol(letter, real=True) for letter in "nkm")


class Premises:
    """Declarations are read before the claim, since they give it meaning, and are completed after it."""

    def __init__(self, scope: ModelScope) -> None:
        self.scope, self.facts = scope, scope.survey.facts
        self.constraints: list[Basic] = []
        self.structures: dict[IndexedBase, str] = {}
        self._ends_at: list[tuple[Symbol, Symbol]] = []
        self._supports: list[tuple[Basic, Basic]] = []  # where a variable's value lies, if that moves
        self._indices: dict[IndexedBase, list[Symbol]] = {}
        self._define()
        for remark in (each for each in self.facts.remarks if not set(each.split()) <= IDLE_WORDS):
            scope.dependence.reason = f"the given “{remark}” cannot be read"
            scope.caveats.doubt(scope.dependence.reason)
        sets = [self._tolerating(self._shape, *each) for each in self.facts.memberships]
        stated = zip(self.facts.memberships, sets, strict=True)
        members = [(target, allowed) for (target, _), allowed in stated if allowed]
        plain = [each for each in members if stem(each[0]) and stem(each[0]) not in scope.survey.defined]
        for target, allowed in plain:
            self._tolerating(self._domain, target, allowed)
        for left, right in sorted(self.facts.distributions, key=self._is_derived):
            self._tolerating(self._law, left, right)
        scope.space = scope.census.take()
        scope.dependence.notice_names()
        scope.dependence.notice_laws()
        for each in self.facts.independences:
            scope.dependence.declare(each)
        for each in (*self.facts.constraints, *self.facts.moments):
            scope.dependence.notice(each)
        for target, allowed in (each for each in members if each not in plain):
            self._tolerating(self._domain, target, allowed)
        questions = [each for each in self.facts.constraints if chances.has_question(each, scope)]
        for constraint in (each for each in self.facts.constraints if each not in questions):
            self._tolerating(self._constraint, constraint)
        for given in dict.fromkeys(each for own in list(scope.laws.givens.values()) for each in own):
            self._tolerating(self._support, given)
        for each in self.facts.independences:
            self._tolerating(self._independence, each)
        for constraint in questions:
            self._tolerating(self._constraint, constraint)

    def _tolerating(
        self, step: Callable[..., conditions.Set | None], *given: object
    ) -> conditions.Set | None:
        """A given that cannot be used is left out: a claim may hold without it, but cannot fail."""
        try:
            return step(*given)
        except (Unreadable, ShapeMismatch) as error:
            doubts = self.scope.caveats.doubts if step == self._shape else self.scope.caveats.minor
            doubts.append(f"a given cannot be used: {error}")
            if isinstance(given[0], Node) and step != self._independence:
                self.scope.dependence.notice_link(given[0], doubts[-1])
            return None

    # Before the claim

    def _define(self) -> None:
        scope = self.scope
        for left, right in self.facts.definitions:
            name, bracket = call_parts(left) or (left, None)
            definition = Definition(reference := scope.reference(name), bracket, right)
            if bracket is not None:
                scope.stated.functions.setdefault(reference.name, []).append(definition)
            elif any(not stem(index) for index in reference.indices):
                scope.stated.entries.setdefault((reference.name, len(reference.indices)), []).append(
                    definition
                )
            else:
                slot = reference.name, len(reference.indices)
                if slot in scope.stated.definitions:
                    raise Unreadable(f"{reference.name} has two definitions")
                scope.stated.definitions[slot] = definition

    def _shape(self, target: Node, written: Node) -> conditions.Set:
        allowed = conditions.read_set(written, self.scope)
        if allowed.axes and stem(target):
            reference = self.scope.reference(target)
            self.scope.stated.declared[reference.name, len(reference.indices)] = list(allowed.axes)
        return allowed

    def _domain(self, target: Node, allowed: conditions.Set) -> None:
        scope, domain = self.scope, allowed.domain
        if allowed.axes and stem(target) and stem(target) not in scope.survey.defined:
            scope.value(target)  # so that its entries know their ranges, even if it is never written whole
        if domain == REALS and not allowed.excluded and not allowed.structure:
            return None
        value = scope.value(target)
        if allowed.structure:
            return self._structure(target, allowed.structure)
        if isinstance(value.entry, AppliedUndef) and not any(each.is_number for each in value.entry.args):
            scope.granted.domains[value.entry.func] = domain  # it is then any function with such values
            return None
        if not self._is_general(value.entry) or head(value.entry) in scope.granted.domains:
            return self._constrain(
                conditions.everywhere(value.map(lambda entry: conditions.membership(entry, allowed)))
            )
        scope.granted.domains[head(value.entry)] = domain
        if domain.integer and not domain.upper.is_infinite:
            span = (domain.lower, domain.upper)
            scope.shapes.unify(scope.shapes.spans.setdefault(head(value.entry), span), span)
        holes = value.map(
            lambda entry: conditions.membership(entry, conditions.Set(REALS, excluded=allowed.excluded))
        )
        return self._constrain(conditions.everywhere(holes)) if allowed.excluded else None

    def _is_general(self, entry: Expr) -> bool:
        """Whether it is a free name, or stands for every entry of one."""
        return is_general(entry) and all(
            head(each.name) != head(entry) for each in self.scope.granted.helpers
        )

    def _structure(self, target: Node, structure: str) -> None:
        matrix = self.scope.value(target)
        self.scope.shapes.square(matrix, "symmetry")
        if not (isinstance(matrix.entry, Indexed) and matrix.entry.rank == 2):
            raise Unreadable(
                f"{target.spelling} is not a plain matrix, so it cannot be made symmetric or definite"
            )
        known = self.structures.get(matrix.entry.base, structure)
        self.structures[matrix.entry.base] = min(known, structure)  # the strongest: succ, succeq, symmetric

    def _is_derived(self, law: tuple[Node, Node]) -> bool:
        name = stem(subject := law[0].operands("condition")[0])
        return name is None or name in self.scope.survey.defined or bool(self.scope.reference(subject).rest)

    def _law(self, left: Node, right: Node) -> None:
        self.scope.laws.add(left, right)

    def _independence(self, node: Node) -> None:
        scope = self.scope
        if not scope.laws.is_mentioned(node) and not outcomes.declare_independence(node, scope):
            self._constrain(probability.independence(node, scope))

    def _support(self, given: Given) -> None:
        """A variable's value lies in its support. A given that allows less would change its law."""
        scope = self.scope
        value, _ = scope.laws.distribution(given)
        for name in given.names:
            if (support := scope.laws.support(name)) is None:
                continue
            general = (
                name.base[dummies(name.rank)] if any(each.is_number for each in arguments(name)) else name
            )
            own, declared = Givens(declare(general, support)), scope.granted.domains.get(head(name))
            said = [each for each in self.constraints if head(name) in map(head, free_names(each))]
            if declared and not self._allows(declared, support, general):
                said.append(S.false)
            if any(_fails(each, own, name) for each in said):
                scope.laws.restricted[head(name)] = (
                    f"a given restricts {scope.table[name].label}, and its law does not: write that after a bar"
                )
            is_fixed = not scope.laws.names_in(sympy.Tuple(support.lower, support.upper))
            if declared is None and not arguments(name) and is_fixed:
                scope.granted.domains[head(name)] = support
            elif (
                declared is None
                and len({scope.laws.support(each.names[0]) for each in scope.laws.givens[head(name)]}) == 1
            ):
                supports.confine(name, support, scope, is_guess=False)
            if support.integer and support.lower.is_nonnegative:
                scope.granted.needs_whole(name, "count")
            if scope.granted.domains.get(head(name)) != support and head(value.entry) == head(name):
                inside = conditions.membership(value.entry, conditions.Set(replace(support, integer=False)))
                self._supports.append((head(name), inside))

    def _allows(self, declared: Domain, support: Domain, name: Expr) -> bool:
        if declared.values:
            is_listed = support.integer and (support.upper - support.lower).is_Integer
            return is_listed and set(range(support.lower, support.upper + 1)) <= set(declared.values)
        inside = conditions.membership(name, conditions.Set(replace(declared, integer=False)))
        return (support.integer or not declared.integer) and not _fails(
            inside, Givens(declare(name, support)), name
        )

    def _constraint(self, node: Node) -> None:
        scope = self.scope
        if node.kind != "relation":
            return self._constrain(conditions.read(node, scope))
        left, mark, right = node.parts
        if (between_events := probability.relation(node, scope)) is not None:
            return self._constrain(between_events)
        if mark.text in ("succ", "succeq") and right.spelling == "0":
            return self._structure(left, mark.text)
        is_about_one = mark.text == "=" and stem(left) and stem(left) == stem(right)
        if is_about_one and scope.survey.is_symmetry(left, right):
            if len(scope.reference(left).indices) == 2:
                return self._structure(left.base, "symmetric")
            return self._structure(min(left, right, key=lambda side: len(side.scripts)), "symmetric")
        if mark.text in ("<", "<=", ">", ">=") and self._narrows(left, mark.text, right):
            return None
        return self._constrain(conditions.read(node, scope))

    def _narrows(self, left: Node, sign: str, right: Node) -> bool:
        """A bound on a name goes into its domain, where it is met by drawing rather than by luck."""
        scope = self.scope
        small, large = (scope.value(each) for each in ((left, right) if sign[0] == "<" else (right, left)))
        for own, other, is_lower in ((large, small, True), (small, large, False)):
            entry, bound = own.entry, other.entry
            if len(own.axes) == 2 and bound == 0:
                scope.caveats.doubt("a matrix above 0 may be definite, or positive in each entry")
            if not (self._is_general(entry) and bound.is_number):
                continue
            narrowed = scope.granted.domains.get(head(entry), REALS).narrowed(
                "><"[not is_lower] + sign[1:], bound
            )
            if narrowed:
                scope.granted.domains[head(entry)] = narrowed
                return True
        if isinstance(small.entry, Symbol) and isinstance(large.entry, Symbol) and sign[1:]:
            self._ends_at.append((small.entry, large.entry))
        return False

    def _constrain(self, condition: Basic) -> None:
        self.constraints += sympy.And.make_args(condition)

    # After the claim

    def completed(self, parts: Sequence[Basic]) -> tuple[Callable[[Basic], Basic], Givens]:
        """A function that puts the sizes into what was read, and the givens."""
        scope = self.scope
        everything = sympy.Tuple(*parts, *self.constraints)
        self._assume_supports(everything)
        for index, last in self._ends_at:
            domain = scope.granted.domains.get(index, REALS)
            if scope.granted.roles.get(index) == "index" and domain.lower.is_Integer and domain.upper is oo:
                scope.granted.domains[index] = integers(domain.lower + int(domain.lower_open), last)
                scope.granted.roles.setdefault(last, "size")
                scope.shapes.unify(scope.shapes.spans[index], (scope.granted.domains[index].lower, last))
        for name in sorted(
            free_names(sympy.Tuple(*parts)) & _USUAL_COUNTS - scope.granted.roles.keys(), key=str
        ):
            way = f"{name} is a whole number: declare it"
            if name not in scope.granted.domains and scope.choose.excuse("whole", way):
                scope.granted.needs_whole(name, "count")
        ends = scope.shapes.settle(self._size_for(everything))
        scope.caveats.doubts += [
            doubt for span, doubt in scope.granted.inferred if scope.shapes.is_contested(span)
        ]
        scope.caveats.doubts += [
            f"{size} may be a length: give its value" for size in scope.shapes.unsettled_sizes()
        ]
        rules = {**ends, **scope.aliases}

        def finish(expression: Basic) -> Basic:
            own = {each: rules[each] for each in rules.keys() & expression.atoms(Symbol)}
            return substitute(expression, own) if own else expression

        constraints = [
            finish(self.quantified(each)) for each in (*self.constraints, *scope.granted.conditions)
        ]
        constraints += self._long_enough(sympy.Tuple(*parts), finish)
        declarations = [*scope.granted.helpers, *self._declarations(everything), *self._structured()]
        declarations = [_finished(each, finish) for each in dict.fromkeys(declarations)]
        return finish, Givens(*declarations).assuming(
            *dict.fromkeys(each for each in constraints if each is not S.true)
        )

    def _assume_supports(self, everything: Basic) -> None:
        """Only of the values that are spoken of: an idle x < θ would keep θ from being tried near 0."""
        waiting = self._supports
        while ready := [
            each for each in waiting if sympy.Tuple(everything, *self.scope.granted.conditions).has(each[0])
        ]:
            waiting = [each for each in waiting if each not in ready]
            for _, inside in ready:
                self.scope.granted.assume(inside)

    def _long_enough(self, claim: Basic, finish: Callable[[Basic], Basic]) -> list[Basic]:
        """Whoever writes x₃ may take for granted that there are three."""
        found = [
            sympy.Ge(last, index, evaluate=False)
            for entry in sorted(claim.atoms(Indexed), key=str)
            for index, span in zip(entry.indices, self.scope.arrays.get(entry.base, ()), strict=False)
            if index.is_Integer and index > 1 and (last := finish(span[1])).is_Symbol
            if self.constraints or finish(claim).has(last)
        ]
        return found if found and self.scope.choose("entries", "", "every entry that is named exists") else []

    def _size_for(self, everything: Basic) -> Callable[[Span], Expr]:
        scope = self.scope
        present = {each.name: each for each in free_names(everything) if isinstance(each, Symbol)}
        summed = {each[1:] for total in everything.atoms(Sum, sympy.Product, Vector) for each in total.limits}
        taken = {node.text for node in scope.survey.nodes}
        spare = (
            name for number in count() for letter in "ndKmN" if (name := letter + "'" * number) not in taken
        )

        def size(span: Span) -> Expr:
            spans = scope.shapes.spans.items()
            indices = [scope.table[index].label for index, own in spans if scope.shapes.root(own) == span]
            letter = next((each for each in indices if each in _USUAL_SIZES and each != "t"), "")
            is_summed = any(scope.shapes.root(each) == span for each in summed)
            usual = (present[each] for each in self._usual_sizes(letter) if each in present)
            options = [each for each in usual if is_summed and self._may_be_size(each)]
            options += [
                each + 1 for each in options if f"{each}+1" in {node.spelling for node in scope.survey.nodes}
            ]
            ways = [
                f"{f'the sum over {letter}' if letter else 'a sum without limits'} has {each} terms"
                for each in options
            ]
            way = scope.choose(("size", span), *ways, "") if options else 0
            found = options[way] if way < len(options) else Symbol(next(spare), real=True)
            scope.granted.needs_whole(found, "size")
            return found

        return size

    def _usual_sizes(self, index: str) -> str:
        return _USUAL_SIZES[index]

    def _may_be_size(self, letter: Symbol) -> bool:
        domain = self.scope.granted.domains.get(letter, REALS)
        role = self.scope.granted.roles.get(letter)
        return role != "index" and domain.upper is oo and (letter.name != "p" or role is not None)

    def quantified(self, constraint: Basic) -> Basic:
        """A given about xᵢ is about every i, unless it also speaks of i itself."""
        names = free_names(constraint)
        entries = [
            name for name in names if isinstance(name, Indexed) and name.base not in self.scope.value_tables
        ]
        hidden = constraint.xreplace({entry: sympy.Dummy(real=True) for entry in entries})
        if any(self.scope.granted.roles.get(name) == "index" for name in free_names(hidden)):
            return constraint
        ranged = (name for name in names if isinstance(name, Symbol) and name in self.scope.shapes.spans)
        roles, table = self.scope.granted.roles, self.scope.table
        for index in sorted(
            (name for name in ranged if roles.get(name) == "index" or table.is_bound(name)), key=str
        ):
            fresh = self.scope.shapes.symbol("t")
            constraint = Every(
                substitute(constraint, {index: fresh}), (fresh, *self.scope.shapes.spans[index])
            )
        return constraint

    def _declarations(self, everything: Basic) -> Iterator[Declaration]:
        scope = self.scope
        tables = scope.value_tables | {head(value): letter for letter, value in scope.aliases.items()}
        known = scope.granted.domains
        domains = {table: known[letter] for table, letter in tables.items() if letter in known}
        ranks = {
            entry.base: entry.rank
            for entry in sympy.Tuple(everything, *scope.aliases.values()).atoms(Indexed)
        }
        ranks |= {array: len(spans) for array, spans in scope.arrays.items()}
        for name in dict.fromkeys([*scope.granted.domains, *domains, *scope.granted.roles]):
            domain = self._whole(name, domains.get(name) or scope.granted.domains.get(name, REALS))
            if _is_empty(domain):
                raise Unreadable(
                    f"the givens contradict each other: they leave no value for {scope.table[name].label}"
                )
            if isinstance(name, UndefinedFunction):
                yield declare(name(*dummies(scope.table[name].places)), domain)
            elif isinstance(name, Symbol) or name in ranks:
                yield declare(name if isinstance(name, Symbol) else name[dummies(ranks[name])], domain)
        for array in scope.granted.whole_arrays:
            indices = [scope.shapes.symbol("t") for _ in scope.arrays[array]]
            yield from (
                declare(index, integers(*span))
                for index, span in zip(indices, scope.arrays[array], strict=True)
            )
            yield declare(array[tuple(indices)], scope.granted.domains.get(array, REALS))
            self._indices[array] = indices

    def _whole(self, name: Basic, domain: Domain) -> Domain:
        """The domain of a name, narrowed by the part that it plays."""
        scope, role = self.scope, self.scope.granted.roles.get(name)
        if role is None or domain.values or (name in scope.granted.continuous and role == "count"):
            return domain
        if role == "index" and not (domain.integer and domain.upper.is_finite is not False):
            first, last = scope.shapes.root(span := scope.shapes.spans[name])
            if name not in scope.granted.domains and scope.shapes.is_contested(span):
                scope.caveats.undefined[name] = f"the range of {name} is not clear: declare it"
            known = domain.lower + int(domain.lower_open)
            return integers(
                max(first, known) if first.is_Integer and known.is_Integer else first,
                domain.upper if domain.upper.is_Integer and not domain.upper_open else last,
            )
        least = S.One if role == "size" and not self._starts_at_zero(name, domain) else S.Zero
        if domain.lower.is_number and domain.lower < least and not (role != "size" and domain.integer):
            domain = replace(domain, lower=least, lower_open=False)
        return replace(domain, integer=True)

    def _starts_at_zero(self, name: Basic, domain: Domain) -> bool:
        """Whether a given writes that a name may be 0. Authors differ on whether ℕ does."""
        if domain.lower != 0 or domain.lower_open:
            return False
        scope = self.scope
        chains = (
            each for given in scope.survey.facts.nodes for each in given.walk() if each.kind == "relation"
        )
        pairs = (
            pair
            for chain in chains
            for left, _, right in links(chain)
            for pair in ((left, right), (right, left))
        )
        is_written = any(
            own.spelling == str(name) and Node("number", "0") in other.walk() for own, other in pairs
        )
        return is_written and not scope.choose.excuse(("from one", name), f"{name} is not 0")

    def _structured(self) -> Iterator[Declaration]:
        """Each symmetric or definite matrix is built from a free one, so that every such matrix can come out."""
        for array, structure in self.structures.items():
            row, column = self._indices.get(array) or dummies(2)
            free, inner = IndexedBase(f"_{array}", real=True), Symbol("_inner", integer=True)
            entry = Sum(free[row, inner] * free[column, inner], (inner, *self.scope.arrays[array][0]))
            if structure == "symmetric":
                entry = free[row, column] + free[column, row]
            elif structure == "succ":
                yield declare(margin := Symbol(f"_margin of {array}", real=True), POSITIVE)
                entry += margin * KroneckerDelta(row, column)
            yield define(array[row, column], entry)


def _fails(condition: Basic, givens: Givens, name: Expr) -> bool:
    """Whether a condition on a variable may fail somewhere in its support."""
    with suppress(Unsupported):
        return (
            signs.decide(condition.function if isinstance(condition, Every) else condition, givens)
            is not True
        )
    return True


def _is_empty(domain: Domain) -> bool:
    gap = domain.upper - domain.lower
    return gap is S.NaN or bool(
        gap.is_number and (gap < 0 or (gap == 0 and (domain.lower_open or domain.upper_open)))
    )


def _finished(declaration: Declaration, finish: Callable[[Basic], Basic]) -> Declaration:
    domain = replace(
        declaration.domain, lower=finish(declaration.domain.lower), upper=finish(declaration.domain.upper)
    )
    return replace(
        declaration, domain=domain, value=None if declaration.value is None else finish(declaration.value)
    )
