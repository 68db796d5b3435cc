r"""SymPy expressions as the LaTeX that a teacher writes.

It has no \operatorname, which GitHub refuses, and no \, or \{, which Markdown takes for escapes.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import sympy
from sympy import Add, Basic, Expr, Indexed, KroneckerDelta, Mul, S, Sum, Symbol

from derive.algebra import matrices
from derive.algebra.binding import depends_on
from derive.algebra.domains import Domain, integers
from derive.algebra.givens import NAME_TYPES, Givens, Notation, arguments, as_written, declare, head
from derive.algebra.matrices import is_symmetric
from derive.algebra.operators import (
    Approach,
    ArgMin,
    At,
    Determinant,
    Every,
    Iff,
    Inverse,
    InverseEntry,
    Maximum,
    Minimiser,
    Minimum,
    MultipleIntegral,
    Proportional,
    Slope,
    Vector,
    split_binder,
)
from derive.algebra.rewriting.arrange import size
from derive.notation import order, vectors
from derive.notation.names import bracketed, environment, filled, letter, whole, with_indices
from derive.notation.style import Style
from derive.probability.densities import Pdf

# How tightly a piece holds together. An open one, such as Σ or ln x, would swallow a factor that followed it.
SUM, OPEN, PRODUCT, FRACTION, POWER, ATOM = range(6)
ROW, COLUMN = 0, 1
SHORT_EXPONENT = 11
RELATIONS = {"==": "=", "!=": r"\neq", "<": "<", "<=": r"\leq", ">": ">", ">=": r"\geq"}
WORDS = {"en": ("if", "otherwise", "for all"), "fr": ("si", "sinon", "pour tout")}
_FUNCTIONS = {
    "sigmoid": r"\sigma",
    "normal_cdf": r"\Phi",
    "gamma": r"\Gamma",
    "beta": r"\mathrm{B}",
    "loggamma": r"\ln \Gamma",
    "Max": r"\max",
    "Min": r"\min",
    **{name: "\\" + name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
}


class Piece(NamedTuple):
    latex: str
    strength: int

    def at_least(self, strength: int) -> str:
        return self.latex if self.strength >= strength else bracketed(self.latex)


@dataclass(frozen=True)
class Printer:
    givens: Givens
    language: str = "en"
    axes: dict[Symbol, int] = field(default_factory=dict)  # the indices that vector notation leaves unwritten
    style: Style = field(default_factory=Style)
    ranges: dict[Symbol, Domain] = field(default_factory=dict)  # of the indices that a sum binds

    def __call__(self, expression: Basic) -> str:
        return self.piece(expression).latex

    def piece(self, expression: Basic) -> Piece:
        for kinds, rule in _RULES:
            if isinstance(expression, kinds):
                return getattr(self, rule.__name__)(expression)
        return Piece(sympy.latex(expression), ATOM)

    def along(self, index: Symbol, axis: int) -> Self:
        return replace(self, axes={**self.axes, index: axis})

    def ranging(self, index: Symbol, lower: Expr, upper: Expr) -> Self:
        """Inside a sum, where its index has that sum's range."""
        known = (
            self.givens
            if self.givens.declaration(index)
            else self.givens.plus(declare(index, integers(lower, upper)))
        )
        return replace(self, givens=known, ranges={**self.ranges, index: integers(lower, upper)})

    def axes_of(self, expression: Basic) -> list[int]:
        return sorted(axis for index, axis in self.axes.items() if depends_on(expression, index))

    # Names and numbers

    def lettered(self, latex: str, name: Expr) -> str:
        """In the author's own letters."""
        return (self.style.for_matrices if getattr(name, "rank", 0) == 2 else self.style).renamed(latex)

    def name(self, name: Expr) -> Piece:
        declaration = self.givens.declaration(name)
        notation = declaration.notation if declaration else Notation()
        parts = [
            self.plain(argument) if argument in self.axes else self(argument) for argument in arguments(name)
        ]
        hidden = [self.axes[index] for index in arguments(name) if index in self.axes]
        if hidden:
            array = filled(self.lettered(self.array_template(name, notation), name), parts)
            is_turned = hidden[0] == COLUMN and not (len(hidden) == 2 and is_symmetric(name))
            written = rf"{f'{{{array}}}' if '^' in array else array}^\top" if is_turned else array
        elif notation.latex:
            written = filled(self.lettered(notation.latex, name), parts)
        else:
            written = self.lettered(letter(as_written(head(name))), name)
            if parts:
                is_entry = isinstance(name, Indexed)
                written = with_indices(written, parts) if is_entry else written + bracketed(", ".join(parts))
        return Piece(written, POWER if "^" in written and not written.endswith(")") else ATOM)

    def plain(self, expression: Basic) -> str:
        return Printer(self.givens, self.language, style=self.style)(expression)

    def array_template(self, name: Indexed, notation: Notation) -> str:
        """For a vector or a matrix, or for one row or one column of a matrix."""
        is_hidden = [index in self.axes for index in name.indices]
        if all(is_hidden):
            return whole(name, self.givens)
        if is_hidden[-1] and notation.vector:
            return notation.vector
        return with_indices(whole(name, self.givens), [r"\cdot", "#2"] if is_hidden[0] else ["#1", r"\cdot"])

    def number(self, number: Expr) -> Piece:
        if number.is_Rational and number.q > 1:
            return self.product(number)
        return Piece(sympy.latex(number), SUM if number.is_extended_negative else ATOM)

    def delta(self, delta: KroneckerDelta) -> Piece:
        if shown := [self(each) for each in delta.args if each not in self.axes] * (
            len(self.axes_of(delta)) == 1
        ):
            return Piece(with_indices(r"\mathbf{e}", shown), ATOM)
        if self.axes_of(delta):
            return Piece("I", ATOM)
        first, second = sorted(delta.args, key=lambda index: (index.is_number, isinstance(index, Symbol)))
        if all(isinstance(index, Symbol | sympy.Integer) for index in delta.args):
            return Piece(with_indices(r"\delta", [self(index) for index in delta.args]), ATOM)
        return Piece(rf"\mathbf{{1}}[{self(first)} = {self(second)}]", ATOM)

    def inverse(self, inverse: InverseEntry | Inverse) -> Piece:
        is_named = isinstance(inverse, InverseEntry)
        indices = inverse.args[0].indices if is_named else inverse.args[1:]
        matrix = self.square(matrices.whole(inverse.args[0], self.givens) if is_named else inverse.args[0])
        hidden = [self.axes[each] for each in indices if each in self.axes]
        is_even = is_symmetric(inverse.args[0]) or (
            not is_named and vectors.is_mirrored(inverse.args[0], self.givens)
        )
        written = matrix.at_least(ATOM) + (
            r"^{-\top}" if hidden == [COLUMN, ROW] and not is_even else "^{-1}"
        )
        if len(hidden) == 2:
            return Piece(written, POWER)
        parts = [r"\cdot" if each in self.axes else self(each) for each in indices]
        return Piece(
            bracketed(written) + with_indices("", parts) + r"^\top" * (hidden == [COLUMN]),
            POWER if hidden else ATOM,
        )

    def square(self, matrix: Vector) -> Piece:
        """A matrix that is given by its general entry."""
        inner, row, *ends = split_binder(matrix)
        body, column, *_ = split_binder(inner)
        inside = self.ranging(row, *ends).ranging(column, *ends)
        if isinstance(body, Indexed) or all(inside.hides(body, (each, *ends)) for each in (row, column)):
            return replace(inside, axes={row: ROW, column: COLUMN}).piece(body)
        return Piece(
            bracketed(self.plain(body), "[", "]") + with_indices("", [self.plain(row), self.plain(column)]),
            POWER,
        )

    def vector(self, vector: Vector) -> Piece:
        body, index, *ends = split_binder(vector)
        if isinstance(body, Vector):
            return self.square(vector)
        inside = self.ranging(index, *ends)
        if inside.hides(body, (index, *ends)) or (isinstance(body, Indexed) and body.indices == (index,)):
            return replace(inside, axes={index: ROW}).piece(body)
        return Piece(bracketed(self.plain(body)) + with_indices("", [self.plain(index)]), POWER)

    def hides(self, expression: Basic, axis: vectors.Range) -> bool:
        return vectors.is_vector(expression, axis, self.givens)

    def determinant(self, determinant: Determinant) -> Piece:
        inside = self.square(determinant.args[0])
        return (
            Piece(rf"\det {inside.latex}", OPEN)
            if inside.strength == ATOM
            else Piece(r"\det" + bracketed(inside.latex), PRODUCT)
        )

    def table(self, table: sympy.MatrixBase) -> Piece:
        return Piece(environment("pmatrix", [" & ".join(map(self, row)) for row in table.tolist()]), ATOM)

    # Arithmetic

    def addition(self, total: Add) -> Piece:
        written = ""
        for term in order.terms(total, self.givens):
            negative = term.could_extract_minus_sign()
            sign = ("-" if not written else " - ") if negative else " + " if written else ""
            written += sign + self.piece(-term if negative else term).at_least(OPEN)
        return Piece(written, SUM)

    def product(self, product: Expr) -> Piece:
        coefficient, rest = product.as_coeff_Mul()
        if coefficient.is_negative:
            return Piece("-" + self.piece(-product).at_least(OPEN), SUM)
        above, below = fraction(coefficient, rest)
        if not below:
            return self.factors(above)
        sinking, above = sympy.sift(above, lambda each: each.is_Pow and _is_negated(each.exp), binary=True)
        below += [each.base**-each.exp for each in sinking]
        # A sum, a vector in a product, or a logarithm over a number reads better after the fraction than on it.
        after = [
            factor
            for factor in above
            if not any(each.has(Sum) for each in below)
            and (
                (order.kind(factor, self.givens) == order.BINDER and not self.is_norm(factor))
                or (isinstance(factor, sympy.log) and all(each.is_number for each in below))
                or (self.axes_of(factor) and len(above) > 1)
            )
        ]
        top = self.factors([factor for factor in above if factor not in after], alone=True)
        quotient = rf"\frac{{{top.latex}}}{{{self.factors(below, alone=True).latex}}}"
        if not after:
            return Piece(quotient, FRACTION)
        tail = self.factors(after)
        return Piece(f"{quotient} {tail.latex}", min(tail.strength, PRODUCT))

    def factors(self, parts: list[Expr], alone: bool = False) -> Piece:
        if not parts:
            return Piece("1", ATOM)
        parts = sorted(order.factors(_with_one_base(parts), self.givens), key=self.axes_of)
        pieces = [self.oriented(part) for part in parts]
        if len(pieces) == 1:
            return pieces[0] if alone or pieces[0].strength > SUM else Piece(pieces[0].at_least(OPEN), ATOM)
        written = [piece.at_least(PRODUCT) for piece in pieces[:-1]] + [pieces[-1].at_least(OPEN)]
        joined = written[0]
        for part in written[1:]:
            joined += _gap(joined, part) + part
        return Piece(joined, OPEN if pieces[-1].strength == OPEN else PRODUCT)

    def oriented(self, factor: Expr) -> Piece:
        """A factor; one that is a row vector is written as a column, transposed."""
        if self.axes_of(factor) != [COLUMN] or isinstance(factor, Indexed):
            return self.piece(factor)
        column = replace(self, axes=dict.fromkeys(self.axes, ROW))
        return Piece(column.piece(factor).at_least(ATOM) + r"^\top", POWER)

    def power(self, power: sympy.Pow) -> Piece:
        if power.exp.is_Rational and power.exp < 0:
            return self.product(power)
        if power.exp == S.Half:
            return Piece(rf"\sqrt{{{self(power.base)}}}", POWER)
        return Piece(f"{self.piece(power.base).at_least(ATOM)}^{{{self.inline(power.exp)}}}", POWER)

    def inline(self, expression: Expr) -> str:
        is_fraction = expression.is_Rational and expression.q > 1
        return f"{expression.p}/{expression.q}" if is_fraction else self.slashed(expression)

    def slashed(self, exponent: Expr) -> str:
        """A short fraction in an exponent lies on one line."""
        if exponent.could_extract_minus_sign() and not exponent.is_Add:
            return "-" + (self.slashed(-exponent) if not (-exponent).is_Add else bracketed(self(-exponent)))
        above, below = fraction(*exponent.as_coeff_Mul()) if not exponent.is_Add else ([], [])
        if not below or self.axes_of(exponent) or size(exponent) > SHORT_EXPONENT:
            return self(exponent)
        top, bottom = self.factors(above), self.factors(below)
        return f"{top.at_least(PRODUCT)}/{bottom.at_least(POWER)}"

    # Functions

    def exponential(self, exponential: sympy.exp) -> Piece:
        exponent = self.slashed(exponential.exp)
        if "\\frac" in exponent or "\\sum" in exponent or "e^" in exponent:
            return Piece(r"\exp" + bracketed(exponent), POWER)
        return Piece(f"e^{{{exponent}}}", POWER)

    def logarithm(self, logarithm: sympy.log) -> Piece:
        inside, name = self.piece(logarithm.args[0]), self.style.renamed(r"\ln")
        if inside.strength >= FRACTION:
            return Piece(f"{name} {inside.latex}", OPEN)
        return Piece(name + bracketed(inside.latex), PRODUCT)

    def density(self, density: Pdf) -> Piece:
        family = density.distribution.family.name
        name = r"\mathcal{N}" if family in ("Normal", "MultiNormal") else rf"\mathrm{{{family}}}"
        parameters = ", ".join(map(self, density.distribution.parameters))
        return Piece(name + bracketed(rf"{self(density.value)} \mid {parameters}"), ATOM)

    def function(self, call: Expr) -> Piece:
        parts = [self(argument) for argument in call.args]
        if isinstance(call, sympy.Abs):
            return Piece(bracketed(parts[0], "|", "|"), ATOM)
        if isinstance(call, sympy.factorial):
            return Piece(self.piece(call.args[0]).at_least(ATOM) + "!", POWER)
        if isinstance(call, sympy.binomial):
            return Piece(rf"\binom{{{parts[0]}}}{{{parts[1]}}}", ATOM)
        if isinstance(call, sympy.polygamma):
            order = {"0": "", "1": "'"}.get(parts[0], f"^{{({parts[0]})}}")
            return Piece(rf"\psi{order}" + bracketed(parts[1]), ATOM)
        name = type(call).__name__
        operator = _FUNCTIONS.get(name, rf"\mathrm{{{name.replace('_', '')}}}")
        return Piece(operator + bracketed(", ".join(parts)), ATOM)

    def cases(self, cases: sympy.Piecewise) -> Piece:
        when, otherwise, _ = WORDS[self.language]
        last, given = rf"\text{{{otherwise}}}", rf"\text{{{when} }} "
        rows = [
            f"{self(value)} & {last if condition is sympy.true else given + self.condition(condition)}"
            for value, condition in cases.args
        ]
        return Piece(environment("cases", rows), SUM)

    def derivative(self, slope: Expr) -> Piece:
        function = self.piece(slope.args[0])
        operand = function.at_least(OPEN)
        if isinstance(slope, Slope):
            return Piece(
                rf"\partial^{{{'+' if slope.args[2] > 0 else '-'}}}_{{{self(slope.args[1])}}} {operand}", OPEN
            )
        count, written = len(slope.variables), [self(variable) for variable in slope.variables]
        exponent = f"^{count}" if count > 1 else ""
        if (
            self.axes_of(slope)
            and not self.axes_of(slope.args[0])
            and len({each.removesuffix(r"^\top") for each in written}) == 1
        ):
            return Piece(
                rf"\nabla{exponent}_{{{written[0]}}} {operand}", OPEN if function.strength < ATOM else PRODUCT
            )
        has_several = isinstance(slope.args[0], Symbol) and ", " in operand
        is_total = not has_several and all(isinstance(each, Symbol) for each in slope.variables)
        mark = r"\mathrm{d}" if is_total else r"\partial "
        if len(set(written)) == 1:
            below = (
                mark + (bracketed(written[0]) if exponent and "^" in written[0] else written[0]) + exponent
            )
        else:
            below = " ".join(rf"\partial {each}" for each in written)
            mark = r"\partial "
        above = mark.strip() + exponent
        if function.strength == ATOM:
            return Piece(rf"\frac{{{above} {operand}}}{{{below}}}", FRACTION)
        return Piece(rf"\frac{{{above}}}{{{below}}} {operand}", OPEN)

    def at(self, at: At) -> Piece:
        body, variable, place, _ = split_binder(at)
        return Piece(rf"\left. {self(body)} \right|_{{{self(variable)} = {self.slashed(place)}}}", OPEN)

    # Sums and their like

    def over_vector(self, operation: MultipleIntegral | Minimiser) -> Piece:
        body, variable, _ = operation.args
        operand = self.piece(body).at_least(OPEN)
        if isinstance(operation, Minimiser):
            return Piece(
                rf"\arg\min_{{{self.lettered(whole(variable, self.givens), variable)}}} {operand}", OPEN
            )
        return Piece(rf"\int {operand}\ \mathrm{{d}}{self(variable)}", OPEN)

    def is_norm(self, factor: Expr) -> bool:
        return isinstance(factor, Sum) and self(factor).startswith(r"\lVert")

    def summation(self, total: Sum) -> Piece:
        if matrix := vectors.whole_matrix(total, self.givens):
            return Piece(rf"\lVert {self.style.for_matrices.renamed(matrix)} \rVert_F^2", POWER)
        if not (found := vectors.contraction(total, self.givens)):
            return self.binder(total)
        scalars, *pair, index = found
        if any(len(self.axes_of(each)) > 1 for each in pair):
            return self.binder(total)
        if self.axes_of(scalars):  # an outer product, whose order matters
            return self.product(scalars * Sum(Mul(*pair), total.limits[-1]))
        if pair[0] == pair[1] and not self.axes_of(pair[0]):
            joined = Piece(rf"\lVert {self.along(index, ROW)(pair[0])} \rVert^2", POWER)
        else:
            left, right = sorted(order.factors(pair, self.givens), key=self.side)
            row = self.along(index, COLUMN).oriented(left).at_least(PRODUCT)
            joined = Piece(f"{row} {self.along(index, ROW).piece(right).at_least(PRODUCT)}", PRODUCT)
        if scalars == 1:
            return joined
        return Piece(f"{self.piece(scalars).at_least(PRODUCT)} {joined.latex}", PRODUCT)

    def side(self, factor: Expr) -> int:
        """In a product, what has the result's rows goes on the left, and what has its columns on the right."""
        return (COLUMN in self.axes_of(factor)) - (ROW in self.axes_of(factor))

    def binder(self, binder: Expr) -> Piece:
        body, variable, lower, upper = split_binder(binder)
        inside = replace(self, axes={index: axis for index, axis in self.axes.items() if index != variable})
        piece, index = inside.piece(body), self(variable)
        operand = piece.latex if piece.strength >= OPEN else bracketed(piece.latex, "[", "]")
        if isinstance(binder, sympy.Integral):
            ends = (
                "" if (lower, upper) == (-S.Infinity, S.Infinity) else f"_{{{self(lower)}}}^{{{self(upper)}}}"
            )
            return Piece(rf"\int{ends} {operand}\ \mathrm{{d}}{index}", OPEN)
        span = rf"{self(lower)} \leq {index} \leq {self(upper)}"
        if isinstance(binder, Every):
            return Piece(rf"{piece.latex} \text{{ {WORDS[self.language][2]} }} {span}", SUM)
        operator = {
            Sum: rf"\sum_{{{index}={self(lower)}}}^{{{self(upper)}}}",
            sympy.Product: rf"\prod_{{{index}={self(lower)}}}^{{{self(upper)}}}",
            Maximum: rf"\max_{{{span}}}",
            Minimum: rf"\min_{{{span}}}",
            ArgMin: rf"\arg\min_{{{index}}}",
            Approach: rf"\lim_{{{index} \to {self(upper)}}}",
        }[Sum if isinstance(binder, Sum) else type(binder)]
        return Piece(f"{operator} {operand}", OPEN)

    # Statements

    def sides(self, relation: Basic) -> tuple[str, str, str]:
        if isinstance(relation, Iff | sympy.Implies):
            arrow = r"\iff" if isinstance(relation, Iff) else r"\implies"
            return self(relation.args[0]), arrow, self(relation.args[1])
        if isinstance(relation, Proportional):
            return self(relation.args[0]), r"\propto", self(relation.args[1])
        zero = r"\mathbf{0}" if self.axes_of(relation) else "0"
        left, right = (zero if side == 0 else self(side) for side in relation.args)
        return left, RELATIONS[relation.rel_op], right

    def relation(self, relation: Basic) -> Piece:
        return Piece(" ".join(self.sides(relation)), SUM)

    def condition(self, condition: Basic) -> str:
        """A condition with its negative terms taken across: v > ηλ rather than ηλ − v < 0."""
        if condition.is_Relational and condition.rhs == 0 and condition.lhs.is_Add:
            first, *others = sorted(condition.lhs.args, key=lambda term: sympy.count_ops(abs(term)))
            condition = sympy.Rel(first, -Add(*others), condition.rel_op, evaluate=False)
            condition = condition.reversedsign if first.could_extract_minus_sign() else condition
        if isinstance(condition, sympy.Eq) and isinstance(condition.rhs, Indexed):
            condition = condition.reversed
        return self(condition)

    def listing(self, parts: Basic) -> Piece:
        separator = r",\ " if not isinstance(parts, sympy.Or) else r" \lor "
        return Piece(separator.join(map(self, parts.args)), SUM)


def _gap(before: str, factor: str) -> str:
    """What goes between two factors: a dot before a digit, and a space before a call such as p(q)."""
    if factor[0].isdigit():
        return r" \cdot "
    return r"\ " if re.match(r"(\w|\\mathrm\{\w+\})\(", factor) and not before.endswith(")") else " "


def _is_negated(exponent: Expr) -> bool:
    return all(term.could_extract_minus_sign() for term in Add.make_args(exponent))


def _with_one_base(factors: list[Expr]) -> list[Expr]:
    """2ⁿπⁿ as (2π)ⁿ."""
    powers = [each for each in factors if each.is_Pow and each.base.is_number and not each.exp.is_number]
    if len(powers) != 2 or powers[0].exp != powers[1].exp:
        return factors
    joined = sympy.Pow(powers[0].base * powers[1].base, powers[0].exp, evaluate=False)
    return [joined, *(each for each in factors if each not in powers)]


def fraction(coefficient: Expr, rest: Expr) -> tuple[list[Expr], list[Expr]]:
    """The factors above and below the line, with √2/(2√π) written 1/√(2π)."""
    roots, factors = sympy.sift(
        Mul.make_args(rest),
        lambda each: each.is_number and each.is_Pow and abs(each.exp) == S.Half,
        binary=True,
    )
    numbers = sympy.fraction(coefficient)
    if roots:
        squares = sympy.fraction((coefficient * Mul(*roots)) ** 2)
        numbers = tuple(
            root if (root := sympy.sqrt(square)).is_Rational else sympy.Pow(square, S.Half, evaluate=False)
            for square in squares
        )
    above, below = ([number] if number != 1 else [] for number in numbers)
    under, factors = sympy.sift(factors, lambda each: each.is_Pow and each.exp == -S.Half, binary=True)
    if under and below and below[0].is_Pow:
        below = [sympy.Pow(Mul(*(each.base for each in (*below, *under))), S.Half, evaluate=False)]
    else:
        factors += under
    for factor in factors:
        if factor.is_Pow and factor.exp.is_Rational and factor.exp < 0:
            below.append(factor.base**-factor.exp)
        elif factor != 1:
            above.append(factor)
    return above, below


_RULES = (
    (NAME_TYPES, Printer.name),
    (sympy.Number, Printer.number),
    (Add, Printer.addition),
    (Mul, Printer.product),
    (sympy.exp, Printer.exponential),
    (sympy.Pow, Printer.power),
    (sympy.log, Printer.logarithm),
    (KroneckerDelta, Printer.delta),
    ((InverseEntry, Inverse), Printer.inverse),
    (Determinant, Printer.determinant),
    (Vector, Printer.vector),
    (sympy.MatrixBase, Printer.table),
    (Pdf, Printer.density),
    (At, Printer.at),
    ((MultipleIntegral, Minimiser), Printer.over_vector),
    (sympy.Piecewise, Printer.cases),
    ((sympy.Derivative, Slope), Printer.derivative),
    (Sum, Printer.summation),
    ((sympy.Product, sympy.Integral, Maximum, Minimum, ArgMin, Approach, Every), Printer.binder),
    ((sympy.Rel, Iff, sympy.Implies, Proportional), Printer.relation),
    ((sympy.And, sympy.Or, sympy.Tuple), Printer.listing),
    ((sympy.Function, sympy.Max, sympy.Min), Printer.function),
)
