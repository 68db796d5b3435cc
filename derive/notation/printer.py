r"""SymPy expressions as the LaTeX that a teacher writes.

It has no \operatorname, which GitHub refuses, and no \, or \{, which Markdown takes for escapes.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import sympy
from sympy import Add, Basic, Expr, Indexed, KroneckerDelta, Mul, S, Sum, Symbol

from derive.algebra.binding import depends_on
from derive.algebra.givens import NAME_TYPES, Givens, Notation, arguments, head
from derive.algebra.operators import Approach, ArgMin, Every, Iff, InverseEntry, Maximum, Slope, split_binder
from derive.notation import order, vectors
from derive.notation.names import bracketed, environment, filled, letter, with_indices

# How tightly a piece holds together. An open one, such as Σ or ln x, would swallow a factor that followed it.
SUM, OPEN, PRODUCT, FRACTION, POWER, ATOM = range(6)
ROW, COLUMN = 0, 1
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

    def __call__(self, expression: Basic) -> str:
        return self.piece(expression).latex

    def piece(self, expression: Basic) -> Piece:
        for kinds, rule in _RULES:
            if isinstance(expression, kinds):
                return rule(self, expression)
        return Piece(sympy.latex(expression), ATOM)

    def along(self, index: Symbol, axis: int) -> Printer:
        return replace(self, axes={**self.axes, index: axis})

    def axes_of(self, expression: Basic) -> list[int]:
        return sorted(axis for index, axis in self.axes.items() if depends_on(expression, index))

    # Names and numbers

    def name(self, name: Expr) -> Piece:
        declaration = self.givens.declaration(name)
        notation = declaration.notation if declaration else Notation()
        parts = [self(argument) for argument in arguments(name)]
        hidden = [self.axes[index] for index in arguments(name) if index in self.axes]
        if hidden:
            whole = filled(notation.vector, parts) if notation.vector else notation.matrix or ""
            written = rf"{f'{{{whole}}}' if '^' in whole else whole}^\top" if hidden[0] == COLUMN else whole
        elif notation.latex:
            written = filled(notation.latex, parts)
        elif isinstance(name, Indexed):
            written = with_indices(letter(str(name.base)), parts)
        else:
            written = letter(str(head(name))) + (bracketed(", ".join(parts)) if parts else "")
        return Piece(written, POWER if "^" in written and not written.endswith(")") else ATOM)

    def number(self, number: Expr) -> Piece:
        if number.is_Rational and number.q > 1:
            return self.product(number)
        return Piece(sympy.latex(number), SUM if number.is_extended_negative else ATOM)

    def delta(self, delta: KroneckerDelta) -> Piece:
        if self.axes_of(delta):
            return Piece("I", ATOM)
        first, second = sorted(delta.args, key=lambda index: (index.is_number, isinstance(index, Symbol)))
        if all(isinstance(index, Symbol | sympy.Integer) for index in delta.args):
            return Piece(with_indices(r"\delta", [self(index) for index in delta.args]), ATOM)
        return Piece(rf"\mathbf{{1}}[{self(first)} = {self(second)}]", ATOM)

    def inverse(self, inverse: InverseEntry) -> Piece:
        (entry,) = inverse.args
        if len(self.axes_of(entry)) == 2:
            return Piece(f"{self.piece(entry).at_least(ATOM)}^{{-1}}", POWER)
        return Piece(
            with_indices(f"({letter(str(entry.base))}^{{-1}})", [self(each) for each in entry.indices]), ATOM
        )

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
        above, below = _fraction(coefficient, rest)
        if not below:
            return self.factors(above)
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
        fraction = rf"\frac{{{top.latex}}}{{{self.factors(below, alone=True).latex}}}"
        if not after:
            return Piece(fraction, FRACTION)
        tail = self.factors(after)
        return Piece(f"{fraction} {tail.latex}", min(tail.strength, PRODUCT))

    def factors(self, parts: list[Expr], alone: bool = False) -> Piece:
        if not parts:
            return Piece("1", ATOM)
        parts = sorted(order.factors(parts, self.givens), key=self.axes_of)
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
        return f"{expression.p}/{expression.q}" if is_fraction else self(expression)

    # Functions

    def exponential(self, exponential: sympy.exp) -> Piece:
        exponent = self(exponential.exp)
        if "\\frac" in exponent or "\\sum" in exponent or "e^" in exponent:
            return Piece(r"\exp" + bracketed(exponent), POWER)
        return Piece(f"e^{{{exponent}}}", POWER)

    def logarithm(self, logarithm: sympy.log) -> Piece:
        inside = self.piece(logarithm.args[0])
        if inside.strength >= FRACTION:
            return Piece(rf"\ln {inside.latex}", OPEN)
        return Piece(r"\ln" + bracketed(inside.latex), PRODUCT)

    def function(self, call: Expr) -> Piece:
        parts = [self(argument) for argument in call.args]
        if isinstance(call, sympy.Abs):
            return Piece(bracketed(parts[0], "|", "|"), ATOM)
        if isinstance(call, sympy.factorial):
            return Piece(self.piece(call.args[0]).at_least(ATOM) + "!", POWER)
        if isinstance(call, sympy.binomial):
            return Piece(rf"\binom{{{parts[0]}}}{{{parts[1]}}}", ATOM)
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
        if self.axes_of(slope) and len({each.removesuffix(r"^\top") for each in written}) == 1:
            return Piece(
                rf"\nabla{exponent}_{{{written[0]}}} {operand}", OPEN if function.strength < ATOM else PRODUCT
            )
        mark = r"\mathrm{d}" if all(isinstance(each, Symbol) for each in slope.variables) else r"\partial "
        if len(set(written)) == 1:
            below = f"{mark}{written[0]}{exponent}"
        else:
            below = " ".join(rf"\partial {each}" for each in written)
            mark = r"\partial "
        above = mark.strip() + exponent
        if function.strength == ATOM:
            return Piece(rf"\frac{{{above} {operand}}}{{{below}}}", FRACTION)
        return Piece(rf"\frac{{{above}}}{{{below}}} {operand}", OPEN)

    # Sums and their like

    def is_norm(self, factor: Expr) -> bool:
        return isinstance(factor, Sum) and self(factor).startswith(r"\lVert")

    def summation(self, total: Sum) -> Piece:
        if matrix := vectors.whole_matrix(total, self.givens):
            return Piece(rf"\lVert {matrix} \rVert_F^2", POWER)
        if not (found := vectors.contraction(total, self.givens)):
            return self.binder(total)
        scalars, *pair, index = found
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
            ArgMin: rf"\arg\min_{{{index}}}",
            Approach: rf"\lim_{{{index} \to {self(upper)}}}",
        }[type(binder)]
        return Piece(f"{operator} {operand}", OPEN)

    # Statements

    def sides(self, relation: Basic) -> tuple[str, str, str]:
        if isinstance(relation, Iff | sympy.Implies):
            arrow = r"\iff" if isinstance(relation, Iff) else r"\implies"
            return self(relation.args[0]), arrow, self(relation.args[1])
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


def _fraction(coefficient: Expr, rest: Expr) -> tuple[list[Expr], list[Expr]]:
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
    (InverseEntry, Printer.inverse),
    (sympy.Piecewise, Printer.cases),
    ((sympy.Derivative, Slope), Printer.derivative),
    (Sum, Printer.summation),
    ((sympy.Product, sympy.Integral, Maximum, ArgMin, Approach, Every), Printer.binder),
    ((sympy.Rel, Iff, sympy.Implies), Printer.relation),
    ((sympy.And, sympy.Or, sympy.Tuple), Printer.listing),
    ((sympy.Function, sympy.Max, sympy.Min), Printer.function),
)
