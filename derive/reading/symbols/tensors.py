"""Scalars, vectors and matrices of symbolic size, each held as its general entry."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sympy import Expr, KroneckerDelta, S, Sum, Symbol

from derive.reading.errors import ShapeMismatch
from derive.reading.symbols.table import Table
from derive.reading.syntax import Parts

Span = tuple[Expr, Expr]  # the first and the last value of an index


class Axis(NamedTuple):
    symbol: Symbol
    span: Span

    @property
    def limits(self) -> tuple[Symbol, Expr, Expr]:
        return (self.symbol, *self.span)


@dataclass(frozen=True)
class Tensor:
    """A column has only rows, and a row has only columns."""

    entry: Expr
    rows: Axis | None = None
    columns: Axis | None = None

    @property
    def axes(self) -> list[Axis]:
        return [axis for axis in (self.rows, self.columns) if axis]

    @property
    def transposed(self) -> Tensor:
        return Tensor(self.entry, self.columns, self.rows)

    def map(self, function: Callable[[Expr], Expr]) -> Tensor:
        return Tensor(function(self.entry), self.rows, self.columns)

    def at(self, *indices: Expr) -> Expr:
        return self.entry.xreplace(
            {axis.symbol: index for axis, index in zip(self.axes, indices, strict=False)}
        )


Factor = tuple[Tensor, Parts]  # a value, and the parts that are left after it


class Shapes:
    """Makes indices, and works out the sizes that nobody declared from how things are combined."""

    def __init__(self) -> None:
        self.table = Table()
        self._unknown: dict[Span, Span | None] = {}  # each with the span that it was found to be
        self._suggested: list[tuple[Span, Span]] = []
        self._usual: list[tuple[Span, Span]] = []
        self.spans: dict[Expr, Span] = {}  # of each index
        self._contested: set[Span] = set()

    def symbol(self, letter: str, integer: bool = True) -> Symbol:
        return self.table.bound(letter, integer)

    def unknown(self) -> Span:
        span = (self.symbol("first"), self.symbol("last"))
        self._unknown[span] = None
        return span

    @property
    def ends(self) -> set[Expr]:
        """Those of the ranges that nobody declared."""
        return {end for span in self._unknown for end in span}

    def axis(self, span: Span | None = None) -> Axis:
        axis = Axis(self.symbol("t"), span or self.unknown())
        self.spans[axis.symbol] = axis.span
        return axis

    def root(self, span: Span) -> Span:
        while found := self._unknown.get(span):
            span = found
        return span

    def is_unknown(self, span: Span) -> bool:
        return self.root(span) in self._unknown

    def _known(self, span: Span) -> Span:
        """With what has been found of the unknown ends that it is written in."""
        span = self.root(span)
        if span in self._unknown or not self.table.has_bound(*span):
            return span
        ends = {old: new for each in self._unknown for old, new in zip(each, self.root(each), strict=True)}
        return span[0].xreplace(ends), span[1].xreplace(ends)

    def unify(self, first: Span, second: Span) -> bool:
        first, second = self._known(first), self._known(second)
        if first != second and first in self._unknown:
            self._unknown[first] = second
        elif first != second and second in self._unknown:
            self._unknown[second] = first
        return self._known(first) == self._known(second)

    def suggest(self, index: Expr, span: Span) -> None:
        """An index is used along a span, so the two are probably the same."""
        if index in self.spans:
            self._suggested.append((self.spans[index], span))

    def suggest_later(self, first: Span, second: Span) -> None:
        """The weakest hint: a letter runs over the same range wherever it is used."""
        self._usual.append((first, second))

    def settle(self, size_for: Callable[[Span], Expr]) -> dict[Expr, Expr]:
        """The value of each unknown end. `size_for` is asked for the sizes that nothing tells."""
        guessed = {span for span in self._unknown if self.root(span) in self._unknown}
        for pair in self._suggested:
            if not self.unify(*pair):
                self._contested |= guessed.intersection(pair)
        for pair in self._usual:
            self.unify(*pair)
        for span in [span for span, found in self._unknown.items() if found is None]:
            self._unknown[span] = (S.One, size_for(span))
        ends = {old: new for span in self._unknown for old, new in zip(span, self.root(span), strict=True)}
        for _ in range(4):  # a length may be written in the ends of another
            ends = {old: new.xreplace(ends) for old, new in ends.items()}
        return ends

    def unsettled_sizes(self) -> list[Expr]:
        """The letters up to which an index runs, along an array whose length is a number."""
        ends = [(self.root(own)[1], self.root(other)[1]) for own, other in self._suggested]
        return [own for own, other in ends if own.is_Symbol and other.is_Integer]

    def is_contested(self, span: Span) -> bool:
        """Whether a span was guessed from an array that is used over different ranges."""
        return span in self._contested or any(
            own == span and other in self._contested for own, other in self._suggested
        )

    # Arithmetic

    def mismatch(self, template: str, first: Tensor, second: Tensor) -> ShapeMismatch:
        return ShapeMismatch(template.format(self.describe(first), self.describe(second)))

    def describe(self, tensor: Tensor) -> str:
        sizes = [
            "?" if self.table.has_bound(*(span := self._known(axis.span))) else str(span[1] - span[0] + 1)
            for axis in tensor.axes
        ]
        if len(sizes) == 1:
            return f"a {'column' if tensor.rows else 'row'}" + (
                f" of length {sizes[0]}" if sizes != ["?"] else ""
            )
        size = " × ".join(f"({each})" if " " in each else each for each in sizes)
        return "a scalar" if not sizes else "a matrix" if "?" in sizes else f"a matrix of size {size}"

    def fresh(self, tensor: Tensor) -> Tensor:
        rows, columns = (axis and self.axis(axis.span) for axis in (tensor.rows, tensor.columns))
        return Tensor(tensor.at(*(axis.symbol for axis in (rows, columns) if axis)), rows, columns)

    def elementwise(
        self, function: Callable[..., Expr], tensors: Sequence[Tensor], verb: str = "combine"
    ) -> Tensor:
        """A scalar goes with every entry."""
        model = next((each for each in tensors if each.axes), tensors[0])
        for each in tensors:
            if each.axes and not self.alike(model, each):
                raise self.mismatch(f"cannot {verb} {{}} and {{}}", model, each)
        entries = [each.at(*(axis.symbol for axis in model.axes)) for each in tensors]
        return Tensor(function(*entries), model.rows, model.columns)

    def alike(self, first: Tensor, second: Tensor) -> bool:
        pairs = ((first.rows, second.rows), (first.columns, second.columns))
        return all(bool(a) == bool(b) for a, b in pairs) and all(
            self.unify(a.span, b.span) for a, b in pairs if a and b
        )

    def fits(self, left: Tensor, right: Tensor) -> bool:
        return not left.axes or not right.axes or bool(left.columns) == bool(right.rows)

    def multiply(self, left: Tensor, right: Tensor) -> Tensor:
        if not left.axes or not right.axes:
            return self.elementwise(lambda a, b: a * b, [left, right])
        if not self.fits(left, right) or (
            left.columns and right.rows and not self.unify(left.columns.span, right.rows.span)
        ):
            raise self.mismatch("cannot multiply {} by {}", left, right)
        left, right = self.fresh(left), self.fresh(right)
        if not (left.columns and right.rows):
            return Tensor(left.entry * right.entry, left.rows, right.columns)
        entry = left.entry * right.at(left.columns.symbol)
        return Tensor(total(entry, left.columns), left.rows, right.columns)

    def square(self, matrix: Tensor, purpose: str) -> tuple[Axis, Axis]:
        if not (matrix.rows and matrix.columns and self.unify(matrix.rows.span, matrix.columns.span)):
            raise ShapeMismatch(f"{self.describe(matrix)} has no {purpose}")
        return matrix.rows, matrix.columns

    def identity(self, span: Span | None = None) -> Tensor:
        rows = self.axis(span)
        columns = self.axis(rows.span)
        return Tensor(KroneckerDelta(rows.symbol, columns.symbol), rows, columns)

    def pick(self, tensor: Tensor, indices: Sequence[Expr]) -> Tensor:
        """An entry; or, with one index of a matrix, that row as a column."""
        for axis, index in zip(tensor.axes, indices, strict=False):
            self.suggest(index, axis.span)
        return Tensor(tensor.at(*indices), *tensor.axes[len(indices) :]) if indices else tensor

    def summed(self, tensor: Tensor) -> Expr:
        tensor = self.fresh(tensor)
        limits = [axis.limits for axis in reversed(tensor.axes)]
        return Sum(tensor.entry, *limits) if limits else tensor.entry


def total(entry: Expr, axis: Axis) -> Expr:
    return Sum(entry, axis.limits)
