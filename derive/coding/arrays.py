"""Index notation as numpy. An expression is an array with one axis for each running index that it depends on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from string import ascii_lowercase

import sympy
from sympy import Add, Basic, Expr, Indexed, KroneckerDelta, Mul, Product, S, Sum, Symbol, exp, log
from sympy.core.function import AppliedUndef

from derive.algebra import matrices, primitives, signs
from derive.algebra.binding import depends_on
from derive.algebra.contraction import contraction, drawn_out, term_by_term
from derive.algebra.givens import Givens
from derive.algebra.operators import (
    Determinant,
    Every,
    Inverse,
    InverseEntry,
    Maximum,
    Minimum,
    Unsupported,
    Vector,
    split_binder,
)
from derive.coding.plan import identifier
from derive.coding.stability import LogDeterminant
from derive.notation import order
from derive.notation.printer import fraction

Span = tuple[Expr, Expr]
_CALLS: dict[object, str] = {
    **{
        getattr(sympy, name): f"np.{name}({{}})"
        for name in "exp log sign sin cos tan sinh cosh tanh floor".split()
    },
    **{getattr(sympy, f"a{name}"): f"np.arc{name}({{}})" for name in "sin cos tan sinh cosh tanh".split()},
    **{getattr(sympy, name): f"special.{name}({{}})" for name in "gamma erf erfc erfinv factorial".split()},
    sympy.Abs: "np.abs({})",
    sympy.ceiling: "np.ceil({})",
    sympy.loggamma: "special.gammaln({})",
    sympy.beta: "special.beta({}, {})",
    sympy.binomial: "special.binom({}, {})",
    sympy.polygamma: "special.polygamma({}, {})",
    primitives.sigmoid: "special.expit({})",
    primitives.softplus: "np.logaddexp(0, {})",
    primitives.log_one_minus_exp: "np.log(-np.expm1({}))",
    primitives.normal_cdf: "special.ndtr({})",
    primitives.log_normal_cdf: "special.log_ndtr({})",
    sympy.Not: "np.logical_not({})",
}
_JOINED = {
    sympy.Max: "np.maximum",
    sympy.Min: "np.minimum",
    sympy.And: "np.logical_and",
    sympy.Or: "np.logical_or",
}
_REDUCED = {
    Product: "np.prod",
    Maximum: "np.max",
    Minimum: "np.min",
    Vector: "special.logsumexp",
    Every: "np.all",
}
_CONSTANTS = {S.Pi: "np.pi", S.Exp1: "np.e", S.Infinity: "np.inf", -S.Infinity: "-np.inf", S.true: "True"}
_CONSTANTS |= {S.EulerGamma: "np.euler_gamma", S.false: "False"}


@dataclass(frozen=True)
class Writer:
    """It brackets everything. `layout` takes out the brackets that are not needed."""

    givens: Givens
    identifiers: Mapping[Basic, str]
    axes: Mapping[Symbol, Span] = field(default_factory=dict)  # in the order of the array's axes
    batched: frozenset[Basic] = frozenset()  # the numbers that a caller may give many values of

    def along(self, axes: Mapping[Symbol, Span]) -> Writer:
        return replace(self, axes=axes)

    def own(self, expression: Basic) -> dict[Symbol, Span]:
        return {index: span for index, span in self.axes.items() if depends_on(expression, index)}

    def __call__(self, expression: Basic) -> str:
        """With its own axes only."""
        writer = self.along(self.own(expression))
        rule = next((rule for kinds, rule in _RULES if isinstance(expression, kinds)), Writer.call)
        return f"({rule(writer, expression)})"

    def laid(self, expression: Basic) -> str:
        """So that it broadcasts against all the axes."""
        own = self.own(expression)
        places = [":" if index in own else "None" for index in self.axes]
        places = places[places.index(":") :] if own else []
        return self(expression) + f"[{', '.join(places)}]" * ("None" in places)

    def full(self, expression: Basic) -> str:
        """With all the axes, also those along which it is constant."""
        if len(self.own(expression)) == len(self.axes):
            return self(expression)
        return f"({self.laid(expression)} * np.ones(({', '.join(map(self.length, self.axes.values()))},)))"

    def length(self, span: Span) -> str:
        return self.along({})(span[1] - span[0] + 1)

    # Names

    def symbol(self, name: Symbol) -> str:
        if name in self.axes:
            first, last = self.axes[name]
            return f"np.arange({f'{self.along({})(first)}, ' * (first != 0)}{self.along({})(last + 1)})"
        return self.identifiers[name]

    def number(self, number: Expr) -> str:
        if number.is_Float:
            return repr(float(number))
        return _CONSTANTS.get(number) or (f"{number.p}" if number.q == 1 else f"{number.p} / {number.q}")

    def entry(self, entry: Indexed) -> str:
        spans = [(axis.lower, axis.upper) for axis in self.givens.shape(entry)]
        spans = [(S.One if first.is_infinite else first, last) for first, last in spans]
        return self.picked(self.identifiers[entry.base], entry.indices, spans)

    def picked(self, array: str, indices: Sequence[Expr], spans: Sequence[Span]) -> str:
        running = [index for index in indices if self.own(index)]
        if not (set(running) <= self.axes.keys() and len(set(running)) == len(running)):
            offsets = (self.laid(index - span[0]) for index, span in zip(indices, spans, strict=True))
            return f"{array}[{', '.join(offsets)}]"
        places = []
        for index, (first, last) in zip(indices, spans, strict=True):
            start, end = self.axes.get(index, (index, None))
            ends = (
                [self(start - first) * (start != first), self(end - first + 1) * (end != last)] if end else []
            )
            places.append(":".join(ends) if ends else self(index - first))
        array += f"[{', '.join(places)}]" * any(each != ":" for each in places)
        turn = [running.index(index) for index in self.axes]
        return (
            array
            if turn == sorted(turn)
            else f"{array}.T"
            if len(turn) == 2
            else f"{array}.transpose({turn})"
        )

    def function(self, call: AppliedUndef) -> str:
        return f"{self.identifiers[call.func]}({', '.join(map(self.laid, call.args))})"

    def delta(self, delta: KroneckerDelta) -> str:
        if set(delta.args) <= self.axes.keys() and len(set(self.axes.values())) == 1:
            return f"np.eye({self.length(self.axes[delta.args[0]])})"
        return f"np.where({' == '.join(map(self.laid, delta.args))}, 1.0, 0.0)"

    # Arithmetic

    def addition(self, total: Add) -> str:
        if (
            len(total.args) == 2
            and (side := total.as_coeff_Add()[0]) in (1, -1)
            and isinstance(-side * total + 1, exp)
        ):
            return f"{'-' * (side == 1)}np.expm1({self((1 - side * total).exp)})"
        shift, index = total.as_coeff_Add()
        if index in self.axes:
            return self.along({index: (self.axes[index][0] + shift, self.axes[index][1] + shift)}).symbol(
                index
            )
        first, *others = order.terms(total, self.givens)
        signed = (
            f" - {self.laid(-each)}" if each.could_extract_minus_sign() else f" + {self.laid(each)}"
            for each in others
        )
        return self.laid(first) + "".join(signed)

    def product(self, product: Expr) -> str:
        coefficient, rest = product.as_coeff_Mul()
        logarithms = [each for each in Mul.make_args(rest) if isinstance(each, log) and not each.is_number]
        if len(logarithms) == 1 and 0 in signs.signs(weight := product / logarithms[0], self.givens, 0):
            name, inside = _logarithm(logarithms[0])  # 0 ln 0 is 0
            side = -1 if coefficient < 0 else 1
            call = "-" * (side < 0) + ("special.xlogy" if name == "log" else "special.xlog1py")
            return f"{call}({self.laid(side * weight)}, {self.laid(inside)})"
        above, below = (self.factors(each) for each in fraction(abs(coefficient), rest))
        return "-" * bool(coefficient < 0) + (above or "1") + f" / ({below})" * bool(below)

    def factors(self, parts: list[Expr]) -> str:
        """Those with the same axes are multiplied before they are broadcast."""
        groups = defaultdict(list)
        for each in order.factors(parts, self.givens):
            groups[tuple(self.own(each))].append(each)
        written = []
        for own in sorted(groups, key=len):
            suffix = self.laid(groups[own][0]).removeprefix(self(groups[own][0]))
            joined = " * ".join(map(self, groups[own]))
            written.append(f"({joined}){suffix}" if suffix else joined)
        return " * ".join(written)

    def power(self, power: sympy.Pow) -> str:
        if power.exp.is_negative:
            return self.product(power)
        return (
            f"np.sqrt({self(power.base)})"
            if power.exp == S.Half
            else f"{self.laid(power.base)} ** {self.laid(power.exp)}"
        )

    def logarithm(self, call: log) -> str:
        name, inside = _logarithm(call)
        return f"np.{name}({self(inside)})"

    def call(self, call: Basic) -> str:
        parts = list(map(self.laid, call.args))
        if call.func in _JOINED:
            return _nested(_JOINED[call.func], parts)
        if call.func in _CALLS:
            return _CALLS[call.func].format(*parts).replace("special.polygamma((0), ", "special.digamma(")
        if isinstance(call, primitives.Primitive):
            return self(call.definition())
        raise Unsupported(f"there is no numpy form for {type(call).__name__}")

    def relation(self, relation: sympy.Rel) -> str:
        left, right = map(self.laid, relation.args)
        is_rounded = isinstance(relation, sympy.Eq) and not relation.lhs.is_integer
        return f"np.isclose({left}, {right})" if is_rounded else f"{left} {relation.rel_op} {right}"

    def cases(self, cases: sympy.Piecewise) -> str:
        written = "np.nan"
        for value, condition in reversed(cases.args):
            own = self.laid(value)
            written = own if condition is S.true else f"np.where({self.laid(condition)}, {own}, {written})"
        return written if self.axes else f"{written}[()]"

    def table(self, table: sympy.MatrixBase) -> str:
        return f"np.array([{', '.join('[' + ', '.join(map(self, row)) + ']' for row in table.tolist())}])"

    # Sums and matrices

    def inside(self, binder: Basic) -> tuple[Writer, Basic, Symbol]:
        body, index, *span = split_binder(binder)
        outer = {each: own for each, own in self.axes.items() if each != index}
        if any(self.own(end) or end.is_infinite for end in span):
            raise Unsupported("there is no numpy form for a sum whose ends move, or that has no end")
        writer = self.along({**outer, index: (span[0], span[1])})
        wider = {
            each: f"{self.identifiers[each]}[..., None]" for each in self.batched if depends_on(body, each)
        }
        return replace(writer, identifiers={**self.identifiers, **wider}), body, index

    def reduced(self, binder: Basic, name: str | None = None) -> str:
        binder = binder.args[0] if isinstance(binder, primitives.log_sum_exp) else binder
        writer, body, _ = self.inside(binder)
        has_rest = self.axes or any(depends_on(body, each) for each in self.batched)
        return f"{name or _REDUCED[type(binder)]}({writer.full(body)}{', axis=-1' * bool(has_rest)})"

    def summation(self, total: Sum) -> str:
        writer, body, index = self.inside(total)
        factors, span = Mul.make_args(body := drawn_out(body)), writer.axes[index]
        if (fixed := Mul(*(each for each in factors if not depends_on(each, index)))) not in (1, body):
            return self(Mul(fixed, Sum(body / fixed, (index, *span))))
        is_product = len(factors) > 1 and not body.has(log, *self.batched)
        found = contraction(total, self.axes) if is_product else None
        if found is None and (terms := term_by_term(total, self.axes)) is not None:
            return self(terms)
        if found is None and is_product:
            return writer.summed_product(factors, index)
        if found is None:
            return self.reduced(Sum(body, (index, *span)), "np.sum")
        column, sides = self.along({index: span}), [each for each in self.axes if each in found.sides]
        if not sides:
            first, *others = order.factors(list(factors), self.givens)
            return f"{column(first)} @ {column(Mul(*others))}"
        left, *right = (found.sides[each] for each in sides)
        matrix = self.along({sides[0]: self.axes[sides[0]], index: span})
        if right:
            rows = self.along({index: span, sides[1]: self.axes[sides[1]]})
            return matrix.times(left, rows, found.weight * right[0])
        return (
            matrix.reduced(total, "np.sum") if found.weight == 1 else matrix.times(left, column, found.weight)
        )

    def times(self, matrix: Expr, other: Writer, right: Expr) -> str:
        """A system is solved, not inverted."""
        if (
            not isinstance(matrix, Inverse | InverseEntry)
            or set(_square(matrix, self.givens)[1]) != self.axes.keys()
        ):
            return f"{self(matrix)} @ {other(right)}"
        square, indices = _square(matrix, self.givens)
        if len(other.axes) == 1 and (problem := self.least_squares(square, right, next(iter(other.axes)))):
            return f"np.linalg.lstsq({problem[0]}, {problem[1]}, rcond=None)[0]"
        is_turned = list(indices) != list(self.axes) and not matrices.is_symmetric(matrix.args[0])
        return f"np.linalg.solve({self.square(square)}{'.T' * is_turned}, {other(right)})"

    def least_squares(self, square: Vector, right: Expr, index: Symbol) -> tuple[str, str] | None:
        """The data of normal equations, which would square the condition number if they were formed."""
        gram = matrices.entry(square, index, index)
        if not (
            isinstance(gram, Sum) and isinstance(right, Sum) and len(gram.limits) == len(right.limits) == 1
        ):
            return None
        (row, *span), terms = right.limits[0], gram.function.xreplace({gram.limits[0][0]: right.limits[0][0]})
        weight, _ = terms.as_independent(index, as_Add=False)
        target, feature = right.function.as_independent(index, as_Add=False)
        first, second = sympy.symbols("_first _second", integer=True)
        general = matrices.entry(square, first, second).function.xreplace({gram.limits[0][0]: row})
        if general != weight * feature.xreplace({index: first}) * feature.xreplace({index: second}):
            return None
        if tuple(span) != gram.limits[0][1:] or (weight != 1 and not (target / weight).is_Atom):
            return None
        rows = self.along({row: (span[0], span[1]), index: split_binder(square)[2:]})
        return rows(sympy.sqrt(weight) * feature), rows(sympy.sqrt(weight) * (target / weight))

    def summed_product(self, factors: Sequence[Expr], index: Symbol) -> str:
        letters = dict(zip(self.axes, ascii_lowercase[8:], strict=False))
        inputs = ",".join("".join(letters[each] for each in self.own(factor)) for factor in factors)
        output = "".join(letters[each] for each in self.axes if each != index)
        return f"np.einsum('{inputs}->{output}', {', '.join(map(self, factors))}, optimize=True)"

    def square(self, matrix: Vector) -> str:
        inner, row, *span = split_binder(matrix)
        body, column, *_ = split_binder(inner)
        if self.own(matrix):
            raise Unsupported("there is no numpy form for a matrix that changes with an index")
        if matrices.is_symmetric(body):
            row, column = body.indices
        return self.along(dict.fromkeys((row, column), (span[0], span[1]))).full(body)

    def inverse(self, inverse: Inverse | InverseEntry) -> str:
        square, indices = _square(inverse, self.givens)
        return self.picked(f"np.linalg.inv({self.square(square)})", indices, [split_binder(square)[2:]] * 2)

    def determinant(self, call: Determinant | LogDeterminant) -> str:
        square = self.square(call.args[0])
        return (
            f"np.linalg.det({square})" if isinstance(call, Determinant) else f"np.linalg.slogdet({square})[1]"
        )

    def integral(self, integral: sympy.Integral) -> str:
        body, variable, *ends = split_binder(integral)
        if self.axes:
            raise Unsupported("there is no numpy form for an array of integrals")
        name = identifier(variable) + "_" * (identifier(variable) in self.identifiers.values())
        inner = replace(self, identifiers={**self.identifiers, variable: name})
        return f"integrate.quad(lambda {name}: {inner(body)}, {', '.join(map(self, ends))})[0]"


def _square(inverse: Inverse | InverseEntry, givens: Givens) -> tuple[Vector, Sequence[Expr]]:
    if isinstance(inverse, Inverse):
        return inverse.args[0], inverse.args[1:]
    return matrices.whole(inverse.args[0], givens), inverse.args[0].indices


def _logarithm(call: log) -> tuple[str, Expr]:
    (inside,) = call.args
    return ("log1p", inside - 1) if inside.is_Add and inside.as_coeff_Add()[0] == 1 else ("log", inside)


def _nested(name: str, parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else f"{name}({parts[0]}, {_nested(name, parts[1:])})"


_RULES: tuple[tuple[type | tuple[type, ...], Callable[..., str]], ...] = (
    (Indexed, Writer.entry),
    (Symbol, Writer.symbol),
    ((sympy.Number, sympy.NumberSymbol, sympy.logic.boolalg.BooleanAtom), Writer.number),
    (AppliedUndef, Writer.function),
    (KroneckerDelta, Writer.delta),
    (sympy.MatrixBase, Writer.table),
    (Add, Writer.addition),
    (Mul, Writer.product),
    (log, Writer.logarithm),
    (exp, Writer.call),
    (sympy.Pow, Writer.power),
    (sympy.Rel, Writer.relation),
    (sympy.Piecewise, Writer.cases),
    (Sum, Writer.summation),
    ((Product, Maximum, Minimum, Every, primitives.log_sum_exp), Writer.reduced),
    ((Inverse, InverseEntry), Writer.inverse),
    ((Determinant, LogDeterminant), Writer.determinant),
    (sympy.Integral, Writer.integral),
)
