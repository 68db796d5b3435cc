"""Claims and givens that come as SymPy objects."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import sympy
from sympy import Basic, Symbol
from sympy.core.function import AppliedUndef

from derive.algebra.definitions import is_built, value_of
from derive.algebra.domains import REALS, Domain, assumed_domain, exact
from derive.algebra.givens import Declaration, Givens, declare, free_names, head
from derive.algebra.operators import InverseEntry, Minimiser, MultipleIntegral, equation
from derive.algebra.primitives import sigmoid, softplus
from derive.algebra.rewriting.rewrites import name_indices
from derive.checking.budget import Budget
from derive.checking.goals import settle
from derive.notation import latex, sides, whole
from derive.notation.printer import Printer
from derive.reading.claims import Goal
from derive.reading.errors import Unreadable
from derive.verdict import Verdict


def prepared(claim: Basic, givens: Givens) -> Basic:
    claim = exact(claim)
    everything = sympy.Tuple(claim, *givens.constraints, *(each.name for each in givens))
    symbols = {name for name in free_names(everything) if type(name) is Symbol}
    for name, count in Counter(map(str, symbols)).items():
        if count > 1:
            raise Unreadable(f"two different symbols are called {name}: give them the same assumptions")
    return claim


def decide(claim: Basic, givens: Givens, budget: Budget) -> Verdict:
    unknown = [call for call in claim.atoms(AppliedUndef) if not givens.is_defined(call)]
    doubts = sorted(f"the function {head(call)} has no definition" for call in unknown)
    givens = _with_index_ranges(claim, givens).with_sizes(claim)
    return settle(Goal(claim, givens, tuple(doubts), (), True), budget)[0]


def _with_index_ranges(claim: Basic, givens: Givens) -> Givens:
    """A free index of an array lies in the range over which the array is summed."""
    ranges: dict[tuple[Basic, int], set[tuple[Basic, ...]]] = {}
    for total in claim.atoms(sympy.Sum, sympy.Product):
        for index, *ends in total.limits:
            for entry in total.function.atoms(sympy.Indexed):
                for place in (place for place, each in enumerate(entry.indices) if each == index):
                    ranges.setdefault((entry.base, place), set()).add(tuple(ends))
    names = free_names(claim)
    for entry in sorted((name for name in names if isinstance(name, sympy.Indexed)), key=str):
        for place, index in enumerate(entry.indices):
            spans = ranges.get((entry.base, place), set())
            is_free = isinstance(index, Symbol) and index in names and not givens.declaration(index)
            if is_free and len(spans) < 2:
                lower, upper = next(iter(spans), (sympy.S.One, sympy.oo))
                givens = givens.plus(declare(index, Domain(lower, upper, integer=True)))
    return givens


def written(givens: Givens, claim: Basic = sympy.true) -> list[str]:
    """The givens as LaTeX, with what SymPy's own assumptions say of a claim's symbols."""
    symbols = (name for name in sorted(free_names(claim), key=str) if type(name) is Symbol)
    assumed = [
        declare(name) for name in symbols if not givens.declaration(name) and assumed_domain(name) != REALS
    ]
    lines = [line for each in (*givens, *assumed) for line in _declaration(each, givens.unconstrained())]
    everything = sympy.Tuple(claim, *(each.value for each in givens if each.value is not None))
    primitives = [kind(Symbol("z", real=True)) for kind in (sigmoid, softplus) if everything.has(kind)]
    lines += [f"{latex(each, Givens())} := {latex(each.definition(), Givens())}" for each in primitives]
    return lines + [Printer(givens)(each) for each in givens.constraints]


def _declaration(declaration: Declaration, givens: Givens) -> list[str]:
    printer, name = Printer(givens), declaration.name
    lines = []
    if declaration.notation.is_inline or str(head(name)).startswith("_"):
        return []
    if is_built(name, givens):
        size, matrix = printer(givens.shape(name)[0].upper), whole(name, givens)
        value = value_of(name, givens)
        kind = (
            rf"^\top = {matrix}"
            if not value.has(sympy.Sum)
            else r" \succ 0"
            if value.is_Add
            else r" \succeq 0"
        )
        return [rf"{matrix} \in \mathbb{{R}}^{{{size} \times {size}}}", matrix + kind]
    if declaration.value is not None and declaration.value.has(Minimiser, MultipleIntegral):
        declaration = replace(declaration, value=None)  # the reader has neither
    is_array = declaration.notation.vector or declaration.notation.matrix
    if declaration.value is None and isinstance(name, sympy.Indexed) and is_array:
        sizes = [printer(axis.upper - axis.lower + 1) for axis in givens.shape(name)]
        if declaration.notation.vector:
            vector = latex(name, givens.without(*name.indices[:-1]))
            lines.append(rf"{vector} \in \mathbb{{R}}^{{{sizes[-1]}}}")
        if declaration.notation.matrix:
            shape = r" \times ".join(f"({size})" for size in sizes)
            lines.append(rf"{declaration.notation.matrix} \in \mathbb{{R}}^{{{shape}}}")
    if declaration.value is not None:
        definition = name_indices(equation(name, declaration.value), givens)
        # By entries, and as a vector.
        forms = dict.fromkeys(
            [printer.sides(definition), sides(definition, givens)][definition.has(InverseEntry) :]
        )
        return [f"{left} := {right}" for left, _, right in forms]
    if declaration.domain == REALS and isinstance(name, Symbol):
        lines.append(rf"{printer(name)} \in \mathbb{{R}}")
    elif declaration.domain != REALS:
        lines.append(rf"{printer(name)} \in {_set(declaration.domain, printer)}")
    return lines


def _set(domain: Domain, printer: Printer) -> str:
    if domain.values:
        return rf"\{{{', '.join(map(printer, domain.values))}\}}"
    lower, upper = printer(domain.lower), printer(domain.upper)
    if not domain.integer:
        opening = "(" if domain.lower_open or domain.lower.is_infinite else "["
        return f"{opening}{lower}, {upper}{')' if domain.upper_open or domain.upper.is_infinite else ']'}"
    if domain.lower.is_infinite:
        return r"\mathbb{Z}"
    last = "" if domain.upper.is_infinite else f", {upper}"
    return rf"\{{{printer(domain.lower + int(domain.lower_open))}, \dots{last}\}}"
