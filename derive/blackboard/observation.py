"""The density of one observation, as a user wrote it, and its copy for row i of a table."""

from __future__ import annotations

from collections.abc import Iterable, Set
from dataclasses import dataclass, replace
from typing import TypeAlias

import sympy
from sympy import Basic, Expr, Indexed, IndexedBase, Symbol

from derive.algebra.binding import substitute
from derive.algebra.domains import Domain, as_domain, exact, integers
from derive.algebra.givens import Declaration, Fact, Givens, Notation, declare, head
from derive.algebra.rewriting.rewrites import name_indices, within
from derive.blackboard.letters import CLASSES, K, array, i, k, r, real, s

Support: TypeAlias = Domain | sympy.Set | Set[float]
_RESERVED = ("i", "j", "l", "n", "d", "J", "L", "beta", "W", "phi", "ell")


def as_givens(facts: Fact | Iterable[Fact]) -> Givens:
    return Givens(*facts) if isinstance(facts, list | tuple | set) else Givens(facts)


def find(expression: Expr, givens: Givens, chosen: Basic | None, letter: str, role: str) -> Basic:
    """The name that plays a role: the one that was chosen, or else the one with the usual letter."""
    present = sorted(givens.dependencies(expression), key=str)
    found = [name for name in present if (str(name) == letter if chosen is None else name == head(chosen))]
    if len(found) != 1:
        advice = f"call it {letter}, or pass {role}=" if chosen is None else f"{chosen} is not among them"
        raise ValueError(
            f"which is the {role}? {expression} depends on {', '.join(map(str, present))}: {advice}"
        )
    return found[0]


def check_reserved(names: Iterable[Basic], reserved: Iterable[str]) -> None:
    if clashes := sorted(set(map(str, names)) & set(reserved)):
        raise ValueError(f"the derivation needs the name {clashes[0]} for itself: please choose another")


def renamed(expression: Basic, names: dict[Basic, Basic]) -> Basic:
    """Swap symbols and arrays for others. SymPy's own replacement would also reach an array's label."""
    if isinstance(expression, Indexed):
        base = names.get(expression.base, expression.base)
        return base[tuple(renamed(index, names) for index in expression.indices)]
    if isinstance(expression, Symbol):
        return names.get(expression, expression)
    parts = [renamed(part, names) for part in expression.args]
    return expression.func(*parts) if parts else expression


def rewritten(givens: Givens, names: dict[Basic, Basic]) -> Givens:
    declarations = [
        replace(each, name=renamed(each.name, names), value=each.value and renamed(each.value, names))
        for each in givens
    ]
    return Givens(*declarations).assuming(*(renamed(each, names) for each in givens.constraints))


@dataclass(frozen=True)
class Observation:
    """A density in the score z, or the scores z[k], and the outcome y."""

    density: Expr
    score: Symbol | IndexedBase
    outcome: Symbol
    givens: Givens
    count: Expr | None  # how many scores there are: None for a scalar, K, or a number

    @classmethod
    def read(
        cls,
        density: Expr,
        score: Basic | None,
        outcome: Symbol | None,
        support: Support | None,
        givens: Givens,
    ) -> Observation:
        density = exact(density)
        score, outcome = (
            find(density, givens, score, "z", "score"),
            find(density, givens, outcome, "y", "outcome"),
        )
        if not isinstance(outcome, Symbol):
            raise ValueError(f"the outcome {outcome} must be a plain symbol")
        written = sympy.Tuple(density, *(each.value for each in givens if each.value is not None))
        entries = [entry for entry in written.atoms(Indexed) if entry.base == score]
        names = {score: array("z") if entries else real("z")}
        indexes = any(outcome in entry.indices for entry in written.atoms(Indexed))
        count = _count(entries, indexes) if entries else None
        domain = as_domain(support) if support is not None else givens.domain(outcome)
        domain = integers(1, K) if indexes or domain.upper.free_symbols else domain
        names[outcome] = Symbol("y", integer=True) if domain.integer else real("y")
        others = givens.dependencies(density) - {score, outcome}
        check_reserved(others, [*_RESERVED, "z", "y"])
        if count == K:
            letters = {str(letter): letter for letter in (K, k, r, s)}
            names |= {
                symbol: letters[str(symbol)] for symbol in written.atoms(Symbol) if str(symbol) in letters
            }
        numbered = (declare(each, integers(1, count)) for each in (k, r, s) if count)
        shapes = CLASSES if count == K else Givens(*numbered)
        roles = [
            declare(names[score][k] if entries else names[score], meaning="the score"),
            declare(names[outcome], domain, meaning="the outcome"),
        ]
        givens = Givens(shapes, rewritten(givens.without(score, outcome), names), *roles)
        return cls(
            _with_usual_indices(renamed(density, names), givens), names[score], names[outcome], givens, count
        )

    @property
    def abbreviations(self) -> list[Declaration]:
        """The defined names that depend on the score or the outcome."""
        roles = {self.score, self.outcome}
        return [each for each in self.givens if self.givens.hidden_dependencies(each.name) & roles]

    def in_row(self, expression: Expr) -> Expr:
        """The same expression about row i."""
        rules: dict[Basic, object] = {}
        for name in (self.score, self.outcome, *(head(each.name) for each in self.abbreviations)):
            if isinstance(name, IndexedBase):
                rules[name] = lambda *indices, name=name: array(str(name))[(i, *indices)]
            elif isinstance(name, Symbol):
                rules[name] = IndexedBase(name.name, **name.assumptions0)[i]
        return substitute(expression, rules)

    def row_givens(self) -> Givens:
        moving = {head(each.name) for each in self.abbreviations} | {self.outcome}
        declarations = [
            replace(
                each,
                name=self.in_row(each.name),
                value=each.value and self.in_row(each.value),
                notation=Notation(meaning=each.notation.meaning),
            )
            if head(each.name) in moving
            else each
            for each in self.givens
            if head(each.name) != self.score
        ]
        return Givens(*declarations).assuming(*self.givens.constraints)


def _count(entries: list[Indexed], by_class: bool) -> Expr:
    if any(len(entry.indices) != 1 for entry in entries):
        raise ValueError("a vector score takes one index")
    indices = [entry.indices[0] for entry in entries]
    if by_class or not all(index.is_Integer for index in indices):
        return K
    if min(indices) < 1:
        raise ValueError("the scores are numbered from 1")
    return max(indices)


def _with_usual_indices(density: Expr, givens: Givens) -> Expr:
    def anonymous(expression: Basic, known: Givens) -> Basic:
        return within(expression, known, anonymous)

    return name_indices(anonymous(density, givens), givens)
