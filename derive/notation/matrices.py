"""The matrix form: every sum that is a product of vectors and matrices is written as one."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import sympy
from sympy import Add, Basic, Expr, Indexed, KroneckerDelta, Mul, S, Sum, Symbol

from derive.algebra.binding import depends_on
from derive.algebra.contraction import contraction, term_by_term
from derive.algebra.givens import NAME_TYPES, Givens
from derive.algebra.matrices import is_symmetric
from derive.algebra.operators import BINDERS, Inverse, InverseEntry, split_binder
from derive.notation import names, order
from derive.notation.names import bracketed
from derive.notation.printer import ATOM, COLUMN, OPEN, POWER, PRODUCT, ROW, SUM, Piece, Printer
from derive.notation.vectors import in_order

ONES = r"\mathbf{1}"


class NoMatrixForm(Exception):
    """Three indices meet, or an operation has no matrix notation. The line then keeps its indices."""


def free_indices(expression: Basic, givens: Givens) -> list[Symbol]:
    """Those along which a line is a vector or a matrix, in the order in which its left side has them."""
    found = [
        index
        for index in in_order(expression)
        if givens.domain(index).upper is not S.Infinity
        and not any(depends_on(constraint, index) for constraint in givens.constraints)
    ]
    if len(found) > 2:
        raise NoMatrixForm
    return found


class MatrixPrinter(Printer):
    """With only rows an expression is a column, and with only columns it is a row."""

    def piece(self, expression: Basic) -> Piece:
        axes = self.axes_of(expression)
        if len(axes) != len(set(axes)):
            raise NoMatrixForm
        if axes == [COLUMN]:
            column = replace(self, axes={index: ROW for index, axis in self.axes.items() if axis == COLUMN})
            return _transposed(column.piece(expression))
        for kinds, rule in _RULES:
            if isinstance(expression, kinds) and (axes or kinds is Sum):
                return rule(self, expression)
        return super().piece(expression)

    def hides(self, expression: Basic, axis: tuple[Symbol, Expr, Expr]) -> bool:
        return depends_on(expression, axis[0])

    def entrywise(self, expression: Expr) -> Piece:
        raise NoMatrixForm

    def array(self, entry: Indexed) -> Piece:
        hidden = [self.axes.get(each) for each in entry.indices]
        others = [each for each in entry.indices if each not in self.axes]
        if entry.rank > 2 or self.axes_of(sympy.Tuple(*others)) or not self.is_whole(entry):
            return self.entrywise(entry)
        if others:
            return self.name(entry)
        whole = self.lettered(names.whole(entry, self.givens), entry)
        if "(" in whole:  # as in P(Mₖ)
            raise NoMatrixForm
        piece = Piece(whole, POWER if "^" in whole else ATOM)
        if entry.rank == 2 and hidden[0] == hidden[1]:
            return Piece(r"\mathrm{diag}" + bracketed(whole), ATOM)
        return _transposed(piece) if hidden == [COLUMN, ROW] and not is_symmetric(entry) else piece

    def is_whole(self, entry: Indexed) -> bool:
        """Whether each hidden index runs over the whole of its axis."""
        pairs = zip(entry.indices, self.givens.shape(entry), strict=True)
        return all(
            (own.lower, own.upper) == (axis.lower, axis.upper) or axis.upper.is_infinite
            for index, axis in pairs
            if index in self.axes and (own := self.ranges.get(index) or self.givens.domain(index))
        )

    def delta(self, delta: KroneckerDelta) -> Piece:
        if not self.axes_of(delta):
            return super().delta(delta)
        if set(delta.args) <= self.axes.keys():
            if len({self.ranges.get(each) or self.givens.domain(each) for each in delta.args}) > 1:
                raise NoMatrixForm
            return Piece("I", ATOM)
        # A table of indicators has no name, so it is shown by its general entry.
        shown = sorted((each for each in self.axes if depends_on(delta, each)), key=self.axes.__getitem__)
        return Piece(
            bracketed(self.plain(delta), "[", "]") + names.with_indices("", list(map(self.plain, shown))),
            ATOM,
        )

    def addition(self, total: Add) -> Piece:
        axes, written = self.axes_of(total), ""
        for term in order.terms(total, self.givens):
            negative = term.could_extract_minus_sign()
            sign = ("-" if not written else " - ") if negative else " + " if written else ""
            written += sign + self.spread(-term if negative else term, axes).at_least(OPEN)
        return Piece(written, SUM)

    def spread(self, term: Expr, axes: list[int]) -> Piece:
        """The same in every row or column that it lacks."""
        own = self.axes_of(term)
        if own == axes:
            return self.piece(term)
        parts = [self.piece(term).at_least(PRODUCT)] * (term != 1)
        parts.insert(len(parts) * (not own), ONES * (ROW in axes and ROW not in own))
        return Piece(
            " ".join(filter(None, [*parts, rf"{ONES}^\top" * (COLUMN in axes and COLUMN not in own)])),
            PRODUCT,
        )

    def arrays(self, product: Expr) -> Piece:
        if product.as_coeff_Mul()[0] < 0:
            return Piece("-" + self.piece(-product).at_least(OPEN), SUM)
        groups: dict[tuple[int, ...], Expr] = defaultdict(lambda: S.One)
        for factor in Mul.make_args(product):
            groups[tuple(self.axes_of(factor))] *= factor
        scalar, column, row, matrix = (groups[each] for each in ((), (ROW,), (COLUMN,), (ROW, COLUMN)))
        if isinstance(matrix, KroneckerDelta) and set(matrix.args) <= self.axes.keys() and column * row != 1:
            first, second = sorted(matrix.args, key=self.axes.__getitem__)
            parts = [self.diagonal(column * row.xreplace({second: first}))]
        elif matrix != 1:
            sides = [[self.diagonal(each)] if each != 1 else [] for each in (column, row)]
            parts = [*sides[0], self.hadamard(matrix), *sides[1]]
        else:
            parts = [self.hadamard(column)] * (column != 1) + ([self.piece(row)] if row != 1 else [])
        return self.chain(scalar, parts)

    def chain(self, scalar: Expr, parts: list[Piece]) -> Piece:
        if scalar.as_coeff_Mul()[0] < 0:
            return Piece("-" + self.chain(-scalar, parts).at_least(OPEN), SUM)
        parts = [self.piece(scalar), *parts] if scalar != 1 else parts
        return (
            parts[0]
            if len(parts) == 1
            else Piece(" ".join(each.at_least(PRODUCT) for each in parts), PRODUCT)
        )

    def hadamard(self, product: Expr) -> Piece:
        factors = order.factors(list(Mul.make_args(product)), self.givens)
        below, above = sympy.sift(factors, lambda each: each.is_Pow and each.exp == -1, binary=True)
        if len(above) == 1 and not below:
            return self.piece(above[0])
        written = r" \odot ".join(self.piece(each).at_least(PRODUCT + 1) for each in above)
        written = written or self.spread(S.One, self.axes_of(product)).at_least(ATOM)
        return Piece(
            written + "".join(rf" \oslash {self.piece(each.base).at_least(POWER)}" for each in below), OPEN
        )

    def diagonal(self, vector: Expr) -> Piece:
        column = replace(self, axes=dict.fromkeys(self.axes, ROW))
        return Piece(r"\mathrm{diag}" + bracketed(column(vector)), ATOM)

    def powers(self, power: sympy.Pow) -> Piece:
        if self.axes_of(power.exp):
            return self.entrywise(power)
        if power.exp == -1:
            return self.hadamard(power)
        return Piece(rf"{self.piece(power.base).at_least(ATOM)}^{{\odot {self.inline(power.exp)}}}", POWER)

    def call(self, call: Expr) -> Piece:
        """A function acts on each entry of a vector. Of a matrix, it might be read as the matrix's own."""
        if len(self.axes_of(call)) > 1 or len(call.args) > 1:
            return self.entrywise(call)
        if isinstance(call, sympy.exp):
            return Piece(r"\exp" + bracketed(self(call.exp)), POWER)
        return Printer.piece(self, call)

    def inverted(self, inverse: Expr) -> Piece:
        return self.inverse(inverse) if len(self.axes_of(inverse)) == 2 else self.entrywise(inverse)

    def contracted(self, total: Sum) -> Piece:
        _, index, lower, upper = split_binder(total)
        running = [each for each in self.axes if each != index]
        if (found := contraction(total, running)) is None:
            if (terms := term_by_term(total, running)) is None:
                raise NoMatrixForm
            return self.piece(terms)
        if not total.function.has(Indexed) or upper.is_infinite or isinstance(total.function, KroneckerDelta):
            return self.entrywise(total) if self.axes_of(total) else self.binder(total)
        if self.axes_of(found.outside):
            inner = Sum(Mul(found.weight, *found.sides.values()), (index, lower, upper))
            return self.arrays(Mul(found.outside, inner))
        inside = self.ranging(index, lower, upper)
        column = replace(inside, axes={index: ROW})
        if not found.sides:
            return self.chain(found.outside, self.number_of(found.weight, column))
        first, *others = sorted(found.sides, key=self.axes.__getitem__)
        left = replace(inside, axes={first: ROW, index: COLUMN}).piece(found.sides[first])
        if not others:
            *weights, last = order.factors(list(Mul.make_args(found.weight)), self.givens)
            right = [column.diagonal(Mul(*weights))] if weights else []
            right.append(column.piece(last) if last != 1 else Piece(ONES, ATOM))
        else:
            right = [column.diagonal(found.weight)] if found.weight != 1 else []
            right.append(replace(inside, axes={index: ROW, others[0]: COLUMN}).piece(found.sides[others[0]]))
        return self.chain(found.outside, [left, *right])

    def number_of(self, weight: Expr, column: MatrixPrinter) -> list[Piece]:
        """The sum of a vector's entries, as a norm or an inner product if it is one."""
        if (norm := self.of_matrix(weight, column)) is not None:
            return [norm]
        first, *others = order.factors(list(Mul.make_args(weight)), self.givens)
        square = next((each for each in (first, *others) if each.is_Pow and each.exp == 2), None)
        if square is not None and not others:
            return [Piece(rf"\lVert {column(square.base)} \rVert^2", POWER)]
        if square is not None:
            own = column.piece(square.base)
            return [_transposed(own), column.diagonal(weight / square), own]
        if isinstance(first, sympy.Abs) and not others:
            return [Piece(rf"\lVert {column(first.args[0])} \rVert_1", POWER)]
        if not others:
            return [Piece(rf"{ONES}^\top", POWER), column.piece(first)]
        return [_transposed(column.piece(first)), column.piece(Mul(*others))]

    def of_matrix(self, weight: Expr, column: MatrixPrinter) -> Piece | None:
        """A double sum that is a trace, or a squared Frobenius norm."""
        if not isinstance(weight, Sum):
            return None
        body, index, lower, upper = split_binder(weight)
        (row,), factors = column.axes, order.factors(list(Mul.make_args(body)), self.givens)
        if len(factors) == 2 and all(each.has(row) and each.has(index) for each in factors):
            inside = column.ranging(index, lower, upper)
            pair = (
                replace(inside, axes={row: ROW, index: COLUMN}),
                replace(inside, axes={index: ROW, row: COLUMN}),
            )
            product = self.chain(S.One, [own.piece(each) for own, each in zip(pair, factors, strict=True)])
            return Piece(r"\mathrm{tr}" + bracketed(product.latex), ATOM)
        if not (body.is_Pow and body.exp == 2):
            return None
        return Piece(
            rf"\lVert {column.ranging(index, lower, upper).along(index, COLUMN)(body.base)} \rVert_F^2", POWER
        )


def _transposed(piece: Piece) -> Piece:
    return Piece(piece.at_least(ATOM) + r"^\top", POWER)


_RULES = (
    (Indexed, MatrixPrinter.array),
    (KroneckerDelta, MatrixPrinter.delta),
    (Add, MatrixPrinter.addition),
    (Mul, MatrixPrinter.arrays),
    (sympy.Pow, MatrixPrinter.powers),
    (Sum, MatrixPrinter.contracted),
    ((Inverse, InverseEntry), MatrixPrinter.inverted),
    ((*NAME_TYPES, *BINDERS, sympy.Piecewise, sympy.Max, sympy.Min), MatrixPrinter.entrywise),
    (sympy.Function, MatrixPrinter.call),
)
