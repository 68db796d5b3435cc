"""What is known while a formula is handled: domains, index ranges, shapes, definitions and constraints."""

from __future__ import annotations

from collections.abc import Iterator, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import sympy
from sympy import Basic, Expr, Indexed, Symbol
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from derive.algebra.domains import SIZES, Domain, as_domain, assumed_domain, exact, integers

NAME_TYPES = (Symbol, Indexed, AppliedUndef)

APART = "#"  # no name that an author writes has it


def as_written(name: object) -> str:
    """A name as the author wrote it, without what keeps it apart from others of the same letter."""
    return str(name).partition(APART)[0]


def head(name: Expr) -> Basic:
    """What all entries of an array, or all values of a function, have in common."""
    if isinstance(name, Indexed):
        return name.base
    return name.func if isinstance(name, AppliedUndef) else name


def arguments(name: Expr) -> tuple[Expr, ...]:
    """The indices of an entry, or the arguments of a function."""
    return tuple(name.indices if isinstance(name, Indexed) else name.args)


@dataclass(frozen=True)
class Notation:
    """How a name is printed. In the templates, #1 and #2 stand for its indices or arguments."""

    latex: str | None = None
    vector: str | None = None  # the array without its last index
    matrix: str | None = None  # the whole array
    meaning: str | None = None
    is_inline: bool = False  # the name is only for the algebra: its value is printed
    is_input: bool = False  # generated code takes its value, and does not work it out


@dataclass(frozen=True)
class Declaration:
    """A name, such as q, x[i] or f(t), with either a domain or a defining value."""

    name: Expr
    domain: Domain
    value: Expr | None = None
    notation: Notation = field(default=Notation(), compare=False)


def declare(
    name: Expr, domain: Domain | sympy.Set | Set[float] | None = None, **notation: Any
) -> Declaration:
    """Say where a name lies. `declare(x[i], {0, 1})` covers every entry, and the range of i is x's shape."""
    _check_name(name)
    return Declaration(
        name, assumed_domain(name) if domain is None else as_domain(domain), None, Notation(**notation)
    )


def define(name: Expr, value: Expr, **notation: Any) -> Declaration:
    """Let a name stand for a value. `define(p[i], sigmoid(z[i]))` covers every entry."""
    _check_name(name)
    return Declaration(name, assumed_domain(name), exact(value), Notation(**notation))


def _check_name(name: Expr) -> None:
    if not isinstance(name, NAME_TYPES):
        raise TypeError(f"{name!r} is not a name: expected a symbol, an entry like x[i], or a call like f(t)")
    parameters = arguments(name)
    if not all(isinstance(each, Symbol) for each in parameters) or len(set(parameters)) < len(parameters):
        raise ValueError(f"the indices or arguments of {name} must be distinct symbols")


class Givens:
    """An immutable collection of declarations and constraints. A later declaration replaces an earlier one.

    A bound by a number, such as `x[i] > 0`, narrows the domain of every entry. Any other relation is a
    constraint on exactly the terms that it mentions.
    """

    def __init__(self, *facts: Fact) -> None:
        self._declarations: dict[Basic, Declaration] = {}
        self.constraints: tuple[Boolean, ...] = ()
        for fact in facts:
            self._add(fact)

    def _add(self, fact: Fact) -> None:
        if isinstance(fact, Givens):
            self._declarations |= fact._declarations
            self.constraints += tuple(each for each in fact.constraints if each not in self.constraints)
        elif isinstance(fact, Declaration):
            self._declarations[head(fact.name)] = fact
        elif isinstance(fact, sympy.And):
            for part in fact.args:
                self._add(part)
        elif not isinstance(fact, Boolean | bool) or isinstance(fact, Symbol):
            raise TypeError(f"a given must be a declaration, a definition or a SymPy relation, not {fact!r}")
        elif narrowed := self._narrowed(fact := exact(fact)):
            self._add(narrowed)
        elif fact is not sympy.true and fact not in self.constraints:
            self.constraints += (fact,)

    def _narrowed(self, relation: Boolean) -> Declaration | None:
        if not relation.is_Relational or relation.rel_op in ("==", "!="):
            return None
        relation = relation.reversed if relation.lhs.is_number else relation
        name, bound = relation.args
        if not (is_general(name) and bound.is_number) or self.is_defined(name):
            return None
        declaration = self.declared(name)
        domain = declaration.domain.narrowed(relation.rel_op, bound)
        return replace(declaration, domain=domain) if domain else None

    def plus(self, *facts: Fact) -> Givens:
        return Givens(self, *facts)

    def assuming(self, *constraints: Boolean) -> Givens:
        """Add constraints, each on exactly the terms that it mentions."""
        extended = Givens(self)
        extended.constraints += constraints
        return extended

    def without(self, *names: Expr) -> Givens:
        """Forget some names, and every constraint on them."""
        heads = {head(name) for name in names}
        kept = Givens(*(each for each in self if head(each.name) not in heads))
        return kept.assuming(*(each for each in self.constraints if not self.dependencies(each) & heads))

    def with_sizes(self, expression: Basic) -> Givens:
        """Take each undeclared symbol that ends a sum, a product or an index's range as a positive integer."""
        places = [expression, *(each.value for each in self if each.value is not None)]
        binders = [each for place in places for each in place.atoms(sympy.Sum, sympy.Product)]
        ends = [limits[-1] for binder in binders for limits in binder.limits]
        ends += [each.domain.upper for each in self if each.domain.integer]
        bound = {limits[0] for binder in binders for limits in binder.limits}
        sizes = {symbol for end in ends for symbol in end.free_symbols if isinstance(symbol, Symbol)} - bound
        undeclared = (size for size in sorted(sizes, key=str) if not self.declaration(size))
        new = [
            declare(n, integers(0) if n.is_nonnegative and not n.is_positive else SIZES) for n in undeclared
        ]
        return self.plus(*new) if new else self

    def unconstrained(self, keeping: int = 0) -> Givens:
        """The declarations, with only the first few constraints."""
        return Givens(*self).assuming(*self.constraints[:keeping])

    @cached_property
    def around_constraints(self) -> Givens:
        """These givens without the bound variables that no constraint mentions, so that work can be shared."""
        used = self.dependencies(sympy.Tuple(*self.constraints))
        used = used.union(
            *(self.dependencies(sympy.Tuple(each.domain.lower, each.domain.upper)) for each in self)
        )
        bound = {head(each.name) for each in self if getattr(each.name, "name", "").startswith("_t")}
        kept = (each for each in self if head(each.name) in used or head(each.name) not in bound)
        return Givens(*kept).assuming(*self.constraints) if self.constraints else Givens()

    def declaration(self, name: Basic) -> Declaration | None:
        return self._declarations.get(head(name)) if isinstance(name, NAME_TYPES) else None

    def declared(self, name: Expr) -> Declaration:
        """Its declaration, or else the one that its symbol's assumptions give."""
        return self.declaration(name) or declare(name)

    def is_defined(self, name: Basic) -> bool:
        declaration = self.declaration(name)
        return declaration is not None and declaration.value is not None

    def domain(self, name: Expr) -> Domain:
        declaration = self.declaration(name)
        if declaration is None:
            return assumed_domain(name)
        domain = declaration.domain
        if isinstance(name, Indexed) and (domain.lower.has(Indexed) or domain.upper.has(Indexed)):
            places = dict(zip(arguments(declaration.name), name.indices, strict=True))  # as in kᵢ ≤ mᵢ
            return replace(domain, lower=domain.lower.xreplace(places), upper=domain.upper.xreplace(places))
        return domain

    def shape(self, entry: Indexed) -> tuple[Domain, ...]:
        """The range of each of an array's indices."""
        declaration = self.declaration(entry)
        pattern = declaration.name.indices if declaration else [sympy.Dummy() for _ in entry.indices]
        return tuple(self.domain(index) for index in pattern)

    def dependencies(self, expression: Basic) -> frozenset[Basic]:
        """The heads of the names that an expression mentions, directly or through definitions."""
        if expression not in self._dependencies:
            self._dependencies[expression] = self._find_dependencies(expression)
        return self._dependencies[expression]

    def _find_dependencies(self, expression: Basic) -> frozenset[Basic]:
        if isinstance(expression, NAME_TYPES):
            own = self.hidden_dependencies(expression) | {head(expression)}
            return own.union(*map(self.dependencies, arguments(expression)))
        if hasattr(expression, "limits"):
            found = self.dependencies(expression.function)
            for variable, *ends in expression.limits:
                found = (found - {variable}).union(*map(self.dependencies, ends))
            return found
        return frozenset().union(*map(self.dependencies, expression.args))

    def reaches(self, expression: Basic, kind: type) -> bool:
        """Whether an operation occurs in an expression, or in a definition that it uses."""
        used = self.dependencies(expression)
        values = [each.value for each in self if each.value is not None and head(each.name) in used]
        return any(part.has(kind) for part in (expression, *values))

    def hidden_dependencies(self, name: Expr) -> frozenset[Basic]:
        """What a defined name depends on besides its own indices or arguments."""
        declaration = self.declaration(name)
        if declaration is None or declaration.value is None:
            return frozenset()
        return self.dependencies(declaration.value) - set(arguments(declaration.name))

    def __iter__(self) -> Iterator[Declaration]:
        return iter(self._declarations.values())

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Givens) and self._key == other._key)

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        return (
            f"Givens({', '.join(str(each) for each in [*(each.name for each in self), *self.constraints])})"
        )

    @cached_property
    def _key(self) -> frozenset[object]:
        return frozenset([*self, *self.constraints])

    @cached_property
    def _dependencies(self) -> dict[Basic, frozenset[Basic]]:
        return {}


Fact: TypeAlias = Givens | Declaration | Boolean


@sympy.cacheit
def free_names(expression: Basic) -> frozenset[Expr]:
    """The symbols, entries and calls in an expression, without the symbols that a sum or integral binds."""
    if isinstance(expression, NAME_TYPES):
        return frozenset([expression]).union(*map(free_names, arguments(expression)))
    if hasattr(expression, "limits"):
        names = free_names(expression.function)
        for variable, *ends in expression.limits:
            names = (names - {variable}).union(*map(free_names, ends))
        return names
    return frozenset().union(*map(free_names, expression.args))


def is_general(name: Expr) -> bool:
    """Whether it is a symbol, or an entry that stands for every entry of its array."""
    indices = arguments(name)
    are_distinct = all(isinstance(each, Symbol) for each in indices) and len(set(indices)) == len(indices)
    return isinstance(name, Symbol | Indexed) and are_distinct
