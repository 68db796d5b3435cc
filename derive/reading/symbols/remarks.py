"""What a reading gathers besides its value: what it takes for granted, and how far it can be trusted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import sympy
from sympy import Basic, Expr, IndexedBase, Symbol

from derive.algebra.domains import Domain
from derive.algebra.givens import Declaration
from derive.reading.symbols.tensors import Shapes, Span


@dataclass
class Caveats:
    doubts: list[str]  # why a failure would not be a refutation
    minor: list[str] = field(default_factory=list)  # the same, where no shape depends on it
    undefined: dict[Basic, str] = field(default_factory=dict)  # the same, while a name is not declared
    notes: list[str] = field(default_factory=list)  # what was assumed
    is_provable: bool = True

    def __post_init__(self) -> None:
        self.doubt, self.minor_doubt, self.note = self.doubts.append, self.minor.append, self.notes.append


@dataclass
class Granted:
    """`Premises` turns it into givens, once the claim has been read."""

    shapes: Shapes
    domains: dict[Basic, Domain] = field(default_factory=dict)
    roles: dict[Expr, str] = field(default_factory=dict)  # what must be whole: a size, a count or an index
    helpers: list[Declaration] = field(default_factory=list)
    conditions: list[Basic] = field(default_factory=list)
    inferred: list[tuple[Span, str]] = field(default_factory=list)  # ranges, each with its doubt
    continuous: set[Basic] = field(default_factory=set)  # what is differentiated by
    whole_arrays: set[IndexedBase] = field(default_factory=set)  # the matrices that are inverted

    def needs_whole(self, value: Expr, role: str) -> None:
        for part in value.args if value.is_Add or value.is_Mul else ():
            self.needs_whole(part, role)
        is_free = isinstance(value, sympy.Indexed) or (
            isinstance(value, Symbol) and not self.shapes.table.is_bound(value)
        )
        key = value.base if isinstance(value, sympy.Indexed) else value
        if is_free and (key not in self.roles or role == "size"):
            self.roles[key] = role
        if is_free and role == "index" and value not in self.shapes.spans:
            self.shapes.spans[value] = self.shapes.spans.setdefault(key, self.shapes.unknown())

    def assume(self, condition: Basic) -> None:
        """What a notation takes for granted, such as a positive variance."""
        for part in sympy.And.make_args(condition):
            indices = {index for entry in part.atoms(sympy.Indexed) for index in entry.indices}
            loose = (part.free_symbols & part.atoms(Symbol)) - indices - self.shapes.ends
            if not self.shapes.table.has_bound(*loose):
                self.conditions.append(part)

    @contextmanager
    def only_where(self, condition: Basic, unless: Sequence[Basic]) -> Iterator[None]:
        """What one of several cases takes for granted need hold only in that case."""
        count = len(self.conditions)
        yield
        own, self.conditions[count:] = self.conditions[count:], []
        for each in own:
            self.assume(sympy.Or(sympy.Not(condition), *unless, each))
