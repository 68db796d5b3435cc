"""What each name stands for while a formula is read. A definition is written out wherever it is used."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, NamedTuple

import sympy
from sympy import Expr, IndexedBase, Symbol

from derive.reading.errors import ShapeMismatch, Unreadable
from derive.reading.symbols import doubts
from derive.reading.symbols.choices import Choices
from derive.reading.symbols.facts import call_parts, pieces
from derive.reading.symbols.names import RAISED, Name, Reference, Slot, letters, stem
from derive.reading.symbols.randomness import RandomNames
from derive.reading.symbols.remarks import Caveats, Granted
from derive.reading.symbols.survey import Survey
from derive.reading.symbols.tensors import Axis, Factor, Shapes, Span, Tensor
from derive.reading.syntax import Node, Parts

Binding = Callable[[Sequence[Expr]], Tensor]


@dataclass(frozen=True)
class Definition:
    head: Reference
    bracket: Node | None  # the parameters of a function
    body: Node


class Constructs(NamedTuple):
    """How to read what may stand inside anything else. `expressions/constructs.py` has the entries."""

    value: Callable[[Node, Any], Tensor]
    factor: Callable[[Parts, Any], Factor]
    piece: Callable[[Node, Any], Tensor]
    ranges: Callable[[Node, list[Node], Any], Any]  # what an operator's variables run over


@dataclass
class Stated:
    """What the givens say that names are."""

    definitions: dict[Slot, Definition] = field(default_factory=dict)
    entries: dict[Slot, list[Definition]] = field(default_factory=dict)  # single ones, such as x₁ = 3
    functions: dict[Name, list[Definition]] = field(default_factory=dict)
    declared: dict[Slot, list[Span]] = field(default_factory=dict)  # the axes of vectors and matrices
    structured: dict[Slot, Binding] = field(default_factory=dict)  # built so as to meet a given


class Scope:
    laws: RandomNames

    def __init__(self, survey: Survey, choices: Choices, constructs: Constructs) -> None:
        self.survey, self.choose, self.constructs = survey, choices, constructs
        self.shapes = Shapes()
        self.table = self.shapes.table
        self.stated = Stated()
        self.granted, self.caveats = Granted(self.shapes), Caveats(list(doubts.about_letters(survey)))
        self.bindings: dict[Slot, Binding] = {}
        self.arrays: dict[IndexedBase, list[Span]] = {}
        self.has_free_layout = False  # whether a gradient may be a row
        self._open: list[object] = []
        self._written: dict[object, Tensor] = {}
        self.mentions = cache(self._mentions)

    def value(self, node: Node) -> Tensor:
        return self.constructs.value(node, self)

    def scalar(self, node: Node) -> Expr:
        tensor = self.value(node)
        if tensor.axes:
            raise Unreadable(f"{node.spelling} is {self.shapes.describe(tensor)}, where a number is needed")
        return tensor.entry

    def whole(self, node: Node, role: str) -> Expr:
        """A number that must be an integer, such as an index or the end of a sum."""
        value = self.scalar(node)
        self.granted.needs_whole(value, role)
        return value

    # Bindings

    @contextmanager
    def bound(self, bindings: Mapping[Slot, Binding]) -> Iterator[None]:
        outer, self.bindings = self.bindings, {**self.bindings, **bindings}
        try:
            yield
        finally:
            self.bindings = outer

    def binding(self, node: Node, value: Tensor) -> dict[Slot, Binding]:
        """Let what a node names stand for a value. β₀ may be one entry of an array, whose others stay."""
        reference = self.reference(node)
        name, own, outer = reference.name, self.indices(reference), self.bindings
        if [script.spelling for script in reference.rest] == ["^2"]:
            value = value.map(sympy.sqrt)
        elif reference.rest:
            raise Unreadable(f"{node.spelling} is not a variable")

        def entry(indices: Sequence[Expr]) -> Tensor:
            if list(indices) == own:
                return value
            if not all((index - each).is_nonzero for index, each in zip(indices, own, strict=True)):
                raise Unreadable(f"{node.spelling} is a variable here, so its other entries cannot be read")
            inner, self.bindings = self.bindings, outer
            try:
                return self.look_up(name, indices)
            finally:
                self.bindings = inner

        return {(name, len(own)): entry}

    def valued(self, node: Node, value: Expr) -> AbstractContextManager[None]:
        """Meanwhile, what a node names stands for a number."""
        return self.bound(self.binding(node, Tensor(value)))

    def symbol(self, node: Node) -> Symbol:
        """That of a name, where it is a free number."""
        return Symbol(str(self.reference(node).name), real=True)

    def reference(self, node: Node) -> Reference:
        if (found := self.survey.reference(node)) is None:
            raise Unreadable(f"{node.spelling} is not a variable")
        return found

    def indices(self, reference: Reference) -> list[Expr]:
        return [self.whole(index, "index") for index in reference.indices]

    # Looking up

    def knows(self, name: Name, count: int = 0) -> bool:
        slot = (name, count)
        return (
            slot in self.bindings or slot in self.stated.definitions or name.kin()[1] in self.survey.declared
        )

    def look_up(self, name: Name, indices: Sequence[Expr]) -> Tensor:
        is_barred = name.marks == ("_bar",) and not (indices or name.bold or self.knows(name))
        if is_barred and name.letter in self.laws.letters & self.survey.arrays:
            return self._mean(name.without("_bar"))
        slot = self.provider(name, indices)
        if (name, len(indices)) in self.stated.entries and slot not in self.bindings:
            return self._with_entries(name, indices, self._looked_up(name, indices, slot))
        return self._looked_up(name, indices, slot)

    def _mean(self, name: Name) -> Tensor:
        """For a family with a law, a bar is the mean of the observations."""
        self.caveats.minor_doubt(f"{name} with a bar has no definition")
        if self.survey.rank_of_letter(name.letter):
            return Tensor(Symbol(f"{name}_bar", real=True))
        self.caveats.note(f"{name} with a bar is their mean")
        axis = self.shapes.axis()
        return self.look_up(name, [axis.symbol]).map(
            lambda entry: sympy.Sum(entry, axis.limits) / (axis.span[1] - axis.span[0] + 1)
        )

    def _with_entries(self, name: Name, indices: Sequence[Expr], general: Tensor) -> Tensor:
        ends = [self.shapes.spans[each][1] for each in indices if each in self.shapes.spans]
        if len(self.stated.entries[name, len(indices)]) > 1 and not all(each.is_number for each in ends):
            self.caveats.minor_doubt(f"nothing says whether {name} has more entries than those given")
        for definition in self.stated.entries[name, len(indices)]:
            places = zip(definition.head.indices, indices, strict=True)
            same = sympy.Mul(
                *(sympy.KroneckerDelta(self.scalar(own), index) for own, index in places if not stem(own))
            )
            if same != 0:
                value = self.written_out(definition, indices)
                blend = partial(lambda share, old, new: share * new + (1 - share) * old, same)
                general = value if same == 1 else self.shapes.elementwise(blend, [general, value])
        return general

    def _looked_up(self, name: Name, indices: Sequence[Expr], slot: Slot | None) -> Tensor:
        if slot is None:
            return self.free(name, indices)
        if slot[1] <= len(indices):
            return self.shapes.pick(self.fetch(slot, indices[: slot[1]]), indices[slot[1] :])
        axes = [self.shapes.axis(span) for span in self._spans(name, len(indices))[: slot[1] - len(indices)]]
        inner = self.fetch(slot, [*indices, *(axis.symbol for axis in axes)])
        return Tensor(inner.entry, *axes, *inner.axes)

    def provider(self, name: Name, indices: Sequence[Expr]) -> Slot | None:
        """The bound or defined name that gives this one: itself, a vector that holds it, or its entries."""
        count = len(indices)
        if self._provides((name, count)):
            return name, count
        if count == 1 and self._lists_its_entries(name):
            return None
        own = self.stated.definitions.get((name, 0))
        is_vector = name.bold and not name.is_capital and (name, 0) not in self.bindings
        if is_vector and count == 1 and own and own not in self._open and not self._is_part(name):
            return None
        rank = count + len(self._spans(name, count))
        kin = [name, name.emboldened, name.plain]
        kin += [name.other_case.plain, name.other_case.emboldened] if rank == 2 else []
        for slot in ((each, written) for each in kin for written in range(rank + 1)):
            # Xₖ is seldom a row of X.
            is_other_row = slot[1] == 1 and slot[0].is_capital and not name.is_capital
            is_usable = self._provides(slot) and self.stated.definitions.get(slot) not in self._open
            if is_usable and not is_other_row:
                places = [*indices, *(self.shapes.axis().symbol for _ in range(slot[1] - count))][: slot[1]]
                held = slot[1] + len(self.fetch(slot, places).axes)
                if held == rank or (slot[0] == name and slot[1] < count <= held and name.is_capital):
                    return slot
        return None

    def _is_part(self, name: Name) -> int:
        ways = (f"{name} with an index is {each}" for each in ("another of its kind", "a part of it"))
        return self.choose(("part", name), *ways)

    def _lists_its_entries(self, name: Name) -> bool:
        """After 𝛃 = (β₀, β₁), β₁ is itself, and not the first entry."""
        slots = [(each, 0) for each in (name, name.emboldened)]
        bodies = [self.stated.definitions[each].body for each in slots if each in self.stated.definitions]
        listed = (body for body in bodies if not any(node.is_dots for node in body.walk()))
        subscripts = (each.script("_") for body in listed for each in pieces(body) if stem(each) == name)
        return not any(each in self.bindings for each in slots) and Node("number", "0") in subscripts

    def _provides(self, slot: Slot) -> bool:
        return slot in self.bindings or slot in self.stated.definitions or slot in self.stated.structured

    def fetch(self, slot: Slot, indices: Sequence[Expr]) -> Tensor:
        if slot in self.bindings or slot not in self.stated.definitions:
            return (self.bindings.get(slot) or self.stated.structured[slot])(indices)
        return self.written_out(self.stated.definitions[slot], indices)

    def written_out(self, definition: Definition, indices: Sequence[Expr]) -> Tensor:
        self.choose.used.add(definition.body)
        mentioned = self.mentions(definition.body)
        relevant = [each for slot, each in self.bindings.items() if slot[0].letter.lower() in mentioned]
        key = (definition, *indices, *relevant)
        if key not in self._written:
            if self._open.count(definition) > (definition.bracket is not None) * 3:
                raise Unreadable(f"{definition.head.name} is defined in terms of itself")
            self._open.append(definition)
            try:
                with self.bound(self._parameters(definition, indices)):
                    self._written[key] = self.value(definition.body)
            except ShapeMismatch as mismatch:
                raise Unreadable(f"in the definition of {definition.head.name}, {mismatch}") from None
            finally:
                self._open.pop()
        is_square = [script.spelling for script in definition.head.rest] == ["^2"]
        return self._written[key].map(sympy.sqrt) if is_square else self._written[key]

    def _parameters(self, definition: Definition, indices: Sequence[Expr]) -> dict[Slot, Binding]:
        found: dict[Slot, Binding] = {}
        places: dict[Node, Expr] = {}
        for parameter, index in zip(definition.head.indices, indices, strict=False):
            if stem(parameter) and places.setdefault(parameter, index) != index:
                raise Unreadable(f"only the diagonal of {definition.head.name} is defined")
            self._check_reached(definition, parameter, index)
            found |= self.binding(parameter, Tensor(index)) if stem(parameter) else {}
            if (
                own := Symbol(parameter.spelling, real=True)
            ) in self.shapes.spans and own in self.granted.domains:
                self.shapes.suggest(index, self.shapes.spans[own])
        return found

    def _check_reached(self, definition: Definition, parameter: Node, index: Expr) -> None:
        """A definition for k = 1, …, K says nothing of the entries 0 and K + 1."""
        domain = self.granted.domains.get(Symbol(parameter.spelling, real=True))
        lists = (each for each in self.survey.facts.nodes if each.kind == "list")
        if domain is None or not any(definition.body in each.walk() for each in lists):
            return
        first, last = self.shapes.spans.get(index, (index, index))
        is_other_size = self.granted.roles.get(last) == self.granted.roles.get(
            domain.upper, "size"
        ) == "size" and (domain.upper.is_Symbol and last != domain.upper)
        if is_other_size or (first - domain.lower).is_negative or (domain.upper - last).is_negative:
            raise Unreadable(
                f"the definition of {definition.head.name} does not reach every entry that is used"
            )

    def _mentions(self, node: Node, held: str = "") -> frozenset[str]:
        """The letters that a node depends on, also through definitions but that of `held`, all in lower case."""
        found = {letter.lower() for letter in letters(node)}
        defined = ((call_parts(left), right) for left, right in self.survey.facts.definitions)
        waiting = [(self.survey.letter(parts[0]).lower(), right) for parts, right in defined if parts]
        waiting += [
            (letter.lower(), right) for left, right in self.survey.facts.phrases for letter in letters(left)
        ]
        while ready := [each for each in waiting if each[0] in found - {held}]:
            waiting = [each for each in waiting if each[0] not in found]
            found |= {letter.lower() for _, right in ready for letter in letters(right)}
        return frozenset(found)

    # Free names

    def _spans(self, name: Name, count: int) -> Sequence[Span | None]:
        """The axes that a name has besides its written indices. A hat or a label keeps the shape."""
        forms: dict[Slot, Sequence[Span | None]] = {
            slot: [None] * rank for slot, rank in (self.survey.guessed | self.survey.implied).items()
        }
        if (name, count) in self.survey.capitals:
            way = "it holds only if its capitals are numbers, not matrices: declare them"
            return [] if self.choose.convention("capitals", "", way) else [None, None]
        forms |= self.stated.declared
        for kin in name.kin():
            lowered = count - (RAISED in name.marks and RAISED not in kin.marks)
            own = {written: spans for (each, written), spans in forms.items() if each == kin}
            may_be_intercept = (
                own and kin != name and "_0" in name.marks and not (name.bold or name.is_capital)
            )
            if may_be_intercept and not self.choose(
                ("shape", name), f"{name} is a number", f"{name} is a vector"
            ):
                return []
            if own:
                written = max((each for each in own if each <= lowered), default=lowered)
                spans = own.get(written, next(iter(own.values())))
                if spans and lowered == written + 1 and (name.bold or len(spans) == 2):
                    return spans[self._is_part(name) :]
                return spans[lowered - written :]
        lowered = count - (RAISED in name.marks)
        is_whole_too = name.bold and Node("name", f"bold {name.letter}") in self.survey.pieces
        if is_whole_too and count == 1 and not (name.is_capital or name.marks):
            if self.choose(("part", name), "", f"{name} with an index is a part of it"):
                return []
        elif name.bold and name.letter == "Y" and not count and self.choose("responses", "", "Y is a vector"):
            return [None]
        return [None] * ((1 + name.is_capital) if name.bold and lowered < 2 else 0)

    def free(self, name: Name, indices: Sequence[Expr]) -> Tensor:
        spans = self._spans(name, len(indices))
        if len(indices) == len(spans) == 1 and (matrix := self._with_columns(name, indices[0])):
            return self.shapes.pick(self.free(matrix, []).transposed, indices)
        if not spans and not indices:
            head = entry = Symbol(str(name), real=True)
            axes: list[Axis] = []
        else:
            head = self.array(name, len(indices) + len(spans))
            own = self.arrays[head]
            for span, known in zip(own[len(indices) :], spans, strict=True):
                self.shapes.unify(span, known or span)
            for index, span in zip(indices, own, strict=False):
                self.shapes.suggest(index, span)
            axes = [self.shapes.axis(span) for span in own[len(indices) :]]
            entry = head[(*indices, *(axis.symbol for axis in axes))]
        if doubt := doubts.about_name(name, self.survey, self.laws.random):
            self.caveats.undefined[head] = doubt
        elif len(indices) == 1 and not spans and doubts.is_unbolded(name, self.survey):
            self.caveats.undefined[head] = f"{name} with an index is written both bold and plain"
        if len(axes) == 2 and self.shapes.root(axes[0].span) == (1, 1):  # a matrix of one row
            return Tensor(entry.xreplace({axes[0].symbol: sympy.S.One}), None, axes[1])
        return Tensor(entry, *axes)

    def _with_columns(self, name: Name, index: Expr) -> Name | None:
        """The matrix of which 𝐱ᵢ is a column: one with a column for each observation, or one indexed by j."""
        capital = name if name.is_capital else name.other_case
        for matrix in (capital.plain, capital.emboldened):
            sizes = [str(last) for _, last in self.stated.declared.get((matrix, 0), [])]
            is_wide = [each in ("n", "N", "m") for each in sizes] == [False, True]
            is_across = len(sizes) == 2 and isinstance(index, Symbol) and self.table[index].label == "j"
            way = f"{name} with an index is a column of {matrix}"
            if (is_wide or is_across) and self.choose(("column", name), "", way):
                return matrix
        return None

    def array(self, name: Name, rank: int) -> IndexedBase:
        """The entries xᵢⱼ, the rows 𝐱ᵢ and the matrix X are all one array."""
        if rank == 2 and not name.is_capital and self._is_matrix_of(name):
            name = name.without(RAISED).other_case
        head = self.table.array(str(name), rank, "^" * (RAISED in name.marks))
        self.arrays.setdefault(head, [self.shapes.unknown() for _ in range(rank)])
        return head

    def _is_matrix_of(self, name: Name) -> bool:
        capitals = (name.other_case.plain, name.other_case.emboldened)
        matrices = [each for each in capitals if self.survey.rank(each) == 2]
        own = self.stated.declared.get((name.emboldened, 1)) or self.stated.declared.get((name.plain, 1))
        return any(
            not own or (self.stated.declared.get((each, 0)) or own)[-1] == own[-1] for each in matrices
        )
