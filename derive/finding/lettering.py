"""The reader's names as plain SymPy names, each declared with its shape and with the way that its author writes it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import sympy
from sympy import Basic, Expr, Indexed, IndexedBase, Symbol

from derive.algebra import signs
from derive.algebra.binding import substitute
from derive.algebra.domains import Domain, integers
from derive.algebra.givens import Declaration, Givens, Notation, as_written, declare, head
from derive.algebra.matrices import Symmetric
from derive.algebra.operators import BINDERS, Unsupported, rebuild, split_binder
from derive.algebra.rewriting.arrange import with_numbers_outside
from derive.algebra.rewriting.rewrites import name_indices
from derive.blackboard.letters import first_free, symbol_in
from derive.notation.names import bold, letter, marked
from derive.reading.expressions.chance.scope import ModelScope
from derive.reading.symbols.facts import arguments, call_parts
from derive.reading.symbols.names import ACCENTS, RAISED, Name, Reference
from derive.reading.symbols.tensors import Span
from derive.reading.syntax import Node

# The letters for a size that nobody names, and for the indices along it.
_SIZES = {"rows": "nNmM", "classes": "KCMJ", "features": "dDpmq"}
_INDICES = {"rows": "ituv", "classes": "klcrsj", "features": "jlkrsch"}
_LETTERS_OF_A_RANGE = 3


def _template(name: Name, count: int = 0, is_bold: bool = False) -> str:
    """The LaTeX of a name, with places for so many indices."""
    font, _, own = name.letter.rpartition(" ")
    written = rf"\math{font}{{{own}}}" if font in ("cal", "bb") else letter(own)
    written, below, above = bold(written) if is_bold else written, list[str](), ""
    places = [f"#{number}" for number in range(1, count + 1)]
    for mark in name.marks:
        if mark in ACCENTS:
            written = marked(written, mark[1:])
        elif mark == RAISED:
            above += f"({places.pop(0)})" if places else ""
        elif mark[0] == "_":
            below.append(letter(mark[1:]))
        else:
            above += {"'": r"\prime", "^*": "*"}.get(mark) or letter(mark[1:])
    below += ["".join(places)] * bool(places)
    return written + f"_{{{','.join(below)}}}" * bool(below) + f"^{{{above}}}" * bool(above)


class Lettering:
    def __init__(
        self,
        scope: ModelScope,
        finish: Callable[[Basic], Basic],
        read: Givens,
        asked: Sequence[Basic],
        everything: Sequence[Basic],
        rows: Sequence[Expr],
        classes: Sequence[Expr],
    ) -> None:
        self._scope, self._finish, self._read, self._numbers = scope, finish, read, count()
        references = filter(None, map(scope.survey.reference, scope.survey.pieces))
        self._written = defaultdict(list)
        for reference in references:
            self._written[str(reference.name)].append(reference)
        self._whole = finish(sympy.Tuple(*everything, *read.constraints))
        self._axes = {
            base: [tuple(map(finish, span)) for span in spans] for base, spans in scope.arrays.items()
        }
        self._axes = {base: spans for base, spans in self._axes.items() if self._whole.has(base)}
        self._classes = [finish(each) for each in classes]  # of which there are at least two
        self._roles = self._find_roles([finish(each) for each in rows], self._classes)
        self._names: dict[Basic, Basic] = {}
        self._name_numbers(finish(sympy.Tuple(*asked)))
        self._name_arrays()
        self.indices: dict[Span, list[Symbol]] = defaultdict(list)
        self.givens = Givens(*self._numbers_declared())
        self._name_indices()
        self.givens = self.givens.plus(*self._arrays_declared())

    # Names

    def _find_roles(self, rows: list[Expr], classes: list[Expr]) -> dict[Expr, str]:
        """What each size counts."""
        roles = dict.fromkeys(classes, "classes") | dict.fromkeys(rows, "rows")
        for binder in sorted(self._whole.atoms(sympy.Sum, sympy.Product), key=str):
            for index, _, last in binder.limits:
                if role := {"i": "rows", "n": "rows", "k": "classes", "c": "classes"}.get(as_written(index)):
                    roles.setdefault(last, role)
        for first, second in (spans for spans in self._axes.values() if len(spans) == 2):
            if first != second and str(first[1]) in _SIZES["rows"] and self._is_written(first[1]):
                roles.setdefault(first[1], "rows")
        return roles

    def _is_written(self, size: Expr) -> bool:
        return not isinstance(size, Symbol) or size.name in self._written

    def _name_numbers(self, asked: Basic) -> None:
        ends = sympy.Tuple(*(end for spans in self._axes.values() for span in spans for end in span))
        used = self._read.dependencies(sympy.Tuple(self._whole, ends))
        used |= self._read.dependencies(
            sympy.Tuple(
                *(end for each in self._read if head(each.name) in used for end in _ends(each.domain))
            )
        )
        symbols = sorted((each for each in used if isinstance(each, Symbol)), key=str)
        symbols = [each for each in symbols if not self._scope.table.is_bound(each)]
        invented = [
            each
            for each in symbols
            if self._scope.granted.roles.get(each) == "size" and not self._is_written(each)
        ]
        taken = {name for name in self._written if Symbol(name, real=True) in asked.free_symbols}
        taken |= {as_written(each) for each in asked.atoms(Symbol) if self._scope.table.is_bound(each)}
        taken |= {as_written(base) for base in self._axes} | {
            each.name for each in symbols if each not in invented
        }
        taken |= self._scope.survey.index_letters & self._written.keys()
        for symbol in sorted(symbols, key=lambda each: [*self._roles, each].index(each)):
            label = symbol.name
            if symbol in invented:
                options = _SIZES[self._roles.get(symbol, "features")]
                label = first_free(options, taken)
                taken.add(label)
            self._names[symbol] = symbol_in(label, self._read.domain(symbol))

    def _name_arrays(self) -> None:
        taken = {str(each) for each in self._names.values()}
        # A matrix whose entries move one at a time does not stay symmetric.
        variables = (each for slope in self._whole.atoms(sympy.Derivative) for each in slope.variables)
        moved = set(map(head, variables))
        for base, spans in self._axes.items():
            label = as_written(base)
            label = label[0].upper() + label[1:] if len(spans) == 2 else label
            label = first_free([label], taken)
            taken.add(label)
            is_built = self._read.is_defined(base[tuple(sympy.Dummy() for _ in spans)])
            self._names[base] = (Symmetric if is_built and base not in moved else IndexedBase)(
                label, real=True
            )

    def _name_indices(self) -> None:
        """The author's own letters for each range come first."""
        taken = {str(each) for each in self._names.values()}
        own = [(each.name, _ends(each.domain)) for each in self.givens if self._is_index(each.name)]
        for binder in sympy.preorder_traversal(self._whole):
            for index, *ends in binder.limits if isinstance(binder, sympy.Sum | sympy.Product) else ():
                if self._is_own(index):
                    own.append((Symbol(as_written(index), integer=True), tuple(map(self._renamed, ends))))
        for base, spans in self._axes.items():
            for reference in self._references(base):
                for index, span in zip(reference.indices, spans, strict=False):
                    if (
                        index.kind == "name"
                        and index.text.isalpha()
                        and index.text not in self._scope.survey.size_letters
                    ):
                        own.append((Symbol(index.text, integer=True), tuple(map(self._renamed, span))))
        spans = [span for each in self._axes.values() for span in each]
        wanted = {tuple(map(self._renamed, span)): self._roles.get(span[1], "features") for span in spans}
        for index, span in own:
            if index.name not in taken and span in wanted:
                taken.add(index.name)
                self.indices[span].append(index)
        taken |= self._written.keys()
        for place in range(_LETTERS_OF_A_RANGE):
            for span, role in sorted(wanted.items(), key=lambda pair: list(_SIZES).index(pair[1])):
                if len(self.indices[span]) <= place:
                    label = first_free(_INDICES[role], taken)
                    taken.add(label)
                    self.indices[span].append(Symbol(label, integer=True))
        declared = (declare(index, integers(*span)) for span, each in self.indices.items() for index in each)
        self.givens = Givens(*declared, self.givens)

    def _is_own(self, bound: Symbol) -> bool:
        """Whether the author chose its letter, and not the reader."""
        label = as_written(bound)
        return label in self._written and (not bound.is_integer or label in self._scope.survey.index_letters)

    def _is_index(self, name: Basic) -> bool:
        return any(
            new == name and self._scope.granted.roles.get(old) == "index" for old, new in self._names.items()
        )

    def _references(self, base: Basic) -> list[Reference]:
        label = as_written(base)
        twins = [label[0].swapcase() + label[1:]] * (len(self._axes[base]) == 2)
        return [each for own in (label, *twins) for each in self._written.get(own, ())]

    # Declarations

    def _domain(self, name: Expr) -> Domain:
        domain = self._read.domain(name)
        return replace(domain, lower=self._renamed(domain.lower), upper=self._renamed(domain.upper))

    def _numbers_declared(self) -> Iterator[Declaration]:
        order = list(self._written)
        symbols = [pair for pair in self._names.items() if isinstance(pair[0], Symbol)]
        for old, new in sorted(
            symbols, key=lambda pair: order.index(pair[0].name) if pair[0].name in order else -1
        ):
            written = self._written.get(old.name)
            domain = integers(2) if old in self._classes else self._domain(old)
            yield declare(new, domain, latex=_template(written[0].name) if written else None)

    def _arrays_declared(self) -> Iterator[Declaration]:
        for base, spans in self._axes.items():
            indices = self.letters_for([tuple(map(self._renamed, span)) for span in spans])
            own, name = self._read.declaration(base[indices]), self._names[base][indices]
            written = Notation(**self._notation(self._references(base), spans))
            value = None
            if own and own.value is not None:
                value = self._renamed(
                    substitute(own.value, dict(zip(own.name.indices, indices, strict=True)))
                )
                for free in value.atoms(Indexed):
                    yield declare(free.base[indices])
            yield Declaration(name, self._domain(base[indices]), value, written)

    def _notation(self, references: list[Reference], spans: Sequence[Span]) -> dict[str, Any]:
        rank = len(spans)
        by_count = {len(each.indices): each.name for each in references[::-1]}
        entire, row = by_count.get(0), by_count.get(1) if rank == 2 else None
        name = by_count.get(rank) or row or entire or Name("a")
        if rank != 2:
            return {
                "latex": _template(name, rank),
                "vector": _template(entire, 0, entire.bold) if entire and rank == 1 else None,
            }
        is_coupled = [spans[0]] * 2 in self._axes.values()  # as by a covariance between the rows
        has_rows = not is_coupled and self._roles.get(spans[0][1]) == "rows"
        if entire and name is entire and has_rows:
            name = name.other_case
        row = row or (
            replace(name, bold=any(each.bold for each in self._scope.survey.names))
            if entire and has_rows
            else None
        )
        matrix = _template(entire, 0, entire.bold) if entire else None
        return {
            "latex": _template(name, 2),
            "vector": _template(row, 1, row.bold) if row else None,
            "matrix": matrix,
        }

    def letters_for(self, spans: Sequence[Span]) -> tuple[Symbol, ...]:
        """One for each axis, all different."""
        found: list[Symbol] = []
        for span in spans:
            options = [each for each in self.indices.get(span, ()) if each not in found]
            if not options:
                raise Unsupported("an array has more axes of one length than can be named")
            found.append(options[0])
        return tuple(found)

    def defined(
        self, left: Node, indices: tuple[Symbol, ...], givens: Givens
    ) -> tuple[Expr, dict[str, str | None]]:
        """A name for what an author defines, and how it is written."""
        piece, bracket = call_parts(left) or (left, None)
        own = self._scope.reference(piece).name
        if any(str(head(each.name)) == str(own) for each in givens) or (bracket and indices):
            raise Unsupported(f"the name {own} is taken")
        if indices:
            spans = [_ends(givens.domain(each)) for each in indices]
            return IndexedBase(str(own), real=True)[indices], self._notation(self._written[str(own)], spans)
        names = [self._scope.survey.reference(each) for _, each in arguments(bracket)] if bracket else []
        inside = [
            _template(each.name, 0, each.name.bold)
            for each in names
            if each and not (each.indices or each.rest)
        ]
        call = f"({', '.join(inside)})" if inside and len(inside) == len(names) else ""
        return Symbol(str(own), real=True), {"latex": _template(own) + call}

    # Expressions

    def entry(self, value: Basic, places: Sequence[Expr]) -> tuple[Basic, tuple[Symbol, ...]]:
        """A general entry, at declared letters in place of the reader's own indices. It is still to be cleaned."""
        finished = self._finish(value)
        spans = []
        for place in places:
            axes = (
                self._axes[each.base][each.indices.index(place)]
                for each in finished.atoms(Indexed)
                if place in each.indices and each.base in self._axes
            )
            span = next(axes, None) or tuple(map(self._finish, self._scope.shapes.spans[place]))
            spans.append(tuple(map(self._renamed, span)))
        indices = self.letters_for(spans)
        return finished.xreplace(dict(zip(places, indices, strict=True))), indices

    def clean(self, expression: Basic) -> Basic:
        found = with_numbers_outside(without_bars(self._renamed(self._finish(expression)), self.givens))
        return name_indices(found, self.givens)

    def _renamed(self, expression: Basic) -> Basic:
        if isinstance(expression, Indexed):
            return self._names.get(expression.base, expression.base)[
                tuple(map(self._renamed, expression.indices))
            ]
        if isinstance(expression, Symbol):
            return self._names.get(expression, expression)
        if not isinstance(expression, BINDERS):
            return rebuild(expression, [self._renamed(part) for part in expression.args])
        body, variable, *ends = (self._renamed(each) for each in split_binder(expression))
        label, kind = as_written(variable), {"integer" if variable.is_integer else "real": True}
        is_own = self._is_own(variable) and label not in map(str, body.atoms(Symbol) - {variable})
        new = Symbol(label if is_own else f"_b{next(self._numbers)}", **kind)
        return expression.func(body.xreplace({variable: new}), (new, *ends))


def without_bars(expression: Basic, givens: Givens) -> Basic:
    """SymPy writes the root of σ² as |σ|."""
    positive = (
        each for each in expression.atoms(sympy.Abs) if signs.signs(each.args[0], givens, 0) == signs.POSITIVE
    )
    return expression.xreplace({each: each.args[0] for each in positive})


def _ends(domain: Domain) -> Span:
    return domain.lower, domain.upper
