"""Arithmetic and the usual functions, guarded so that SymPy never works out a huge number."""

from __future__ import annotations

from collections.abc import Callable

import sympy
from sympy import Expr, Mul, S, exp, log

from derive.algebra import primitives
from derive.algebra.operators import Determinant, Inverse, InverseEntry, Vector
from derive.reading.errors import Unreadable
from derive.reading.symbols.scope import Scope
from derive.reading.symbols.tensors import Tensor

MOST_BITS = 100_000
LARGEST_FACTORIAL = 5000


def _too_large() -> Unreadable:
    return Unreadable("a number is too large to compute with")


def divide(above: Expr, below: Expr) -> Expr:
    if below == 0:
        raise Unreadable("there is a division by zero")
    return above / below


def power(base: Expr, exponent: Expr) -> Expr:
    if base is S.Exp1:
        return exponential(exponent)
    numbers = [each.base if each.is_Pow else each for each in Mul.make_args(base)]
    bits = sum(max(abs(each.p), each.q).bit_length() for each in numbers if each.is_Rational)
    multiple = exponent.as_coeff_Add(rational=True)[0]
    if (
        max(bits, 1) * max(abs(multiple.p), multiple.q) > MOST_BITS * (1 if multiple.q == 1 else 1000)
        or bits * abs(multiple) > MOST_BITS
    ):
        raise _too_large()
    if base == 0 and exponent.is_negative:
        raise Unreadable("there is a division by zero")
    return base**exponent


def exponential(exponent: Expr) -> Expr:
    for term in sympy.Add.make_args(exponent):
        if term.has(log) and abs(term.as_coeff_Mul(rational=True)[0]) > MOST_BITS / 100:
            raise _too_large()
    return exp(exponent)


def _bounded(function: Callable[..., Expr]) -> Callable[..., Expr]:
    def call(*arguments: Expr) -> Expr:
        if any(each.is_Rational and abs(each) > LARGEST_FACTORIAL for each in arguments):
            raise _too_large()
        return function(*arguments)

    return call


factorial, binomial, gamma = map(_bounded, (sympy.factorial, sympy.binomial, sympy.gamma))


def absolute(value: Expr) -> Expr:
    # SymPy would write out real and imaginary parts where it cannot tell that a sum is real.
    return sympy.Abs(value, evaluate=value.is_Atom)


def root(value: Expr, degree: Expr) -> Expr:
    """An odd root of a negative number is negative."""
    if degree.is_odd and degree.is_number and not value.is_nonnegative:
        return real_power(value, 1 / degree)
    return power(value, divide(S.One, degree))


def real_power(base: Expr, exponent: sympy.Rational) -> Expr:
    """A power whose exponent has an odd denominator, so that the base may be negative."""
    size = power(absolute(base), exponent)
    return sympy.sign(base, evaluate=base.is_number) * size if exponent.p % 2 else size


def _reciprocal(function: Callable[[Expr], Expr]) -> Callable[[Expr], Expr]:
    return lambda value: divide(S.One, function(value))


FUNCTIONS: dict[str, Callable[..., Expr]] = {
    **{
        prefix + name: getattr(sympy, f"a{name}")
        for name in "sin cos tan sinh cosh tanh".split()
        for prefix in ("a", "ar", "arc")
    },
    **dict.fromkeys(("csc", "cosec"), _reciprocal(sympy.sin)),
    "sec": _reciprocal(sympy.cos),
    "cot": lambda angle: divide(sympy.cos(angle), sympy.sin(angle)),
    "sech": _reciprocal(sympy.cosh),
    "csch": _reciprocal(sympy.sinh),
    "coth": _reciprocal(sympy.tanh),
    "arcsec": lambda value: sympy.acos(divide(S.One, value)),
    "arccsc": lambda value: sympy.asin(divide(S.One, value)),
    "argsh": sympy.asinh,
    "argch": sympy.acosh,
    "argth": sympy.atanh,
    "erfinv": sympy.erfinv,
    "erfc": lambda value: 1 - sympy.erf(value),
    "probit": lambda chance: sympy.sqrt(2) * sympy.erfinv(2 * chance - 1),
    **{name: getattr(sympy, name) for name in "sin cos tan sinh cosh tanh erf".split()},
    **dict.fromkeys(("log", "ln"), log),
    **dict.fromkeys(("sign", "sgn", "signe"), lambda value: sympy.sign(value, evaluate=value.is_number)),
    **dict.fromkeys(("sigmoid", "sigm", "expit", "logistic"), primitives.sigmoid),
    **dict.fromkeys(("ReLU", "relu"), lambda value: sympy.Max(0, value, evaluate=False)),
    "exp": exponential,
    "logit": lambda chance: log(divide(chance, 1 - chance)),
    "softplus": primitives.softplus,
    "Gamma": gamma,
}
INVERSES = {
    **{name: f"arc{name}" for name in "sin cos tan sec csc sinh cosh tanh".split()},
    **dict.fromkeys(("sigmoid", "sigm", "expit", "logistic"), "logit"),
    "logit": "sigmoid",
    "ln": "exp",
    "erf": "erfinv",
    "Phi": "probit",
}
# Letters that usually name these functions, but not always.
CUSTOMARY: dict[tuple[str, int], tuple[str, Callable[..., Expr]]] = {
    ("Phi", 1): ("the normal distribution function", primitives.normal_cdf),
    ("psi", 1): ("the digamma function", _bounded(sympy.digamma)),
    ("B", 2): ("Euler's Beta function", lambda u, v: gamma(u) * gamma(v) / gamma(u + v)),
}


def entrywise(function: Callable[[Expr], Expr], name: str, value: Tensor, scope: Scope) -> Tensor:
    """Of a square matrix, exp and log are also functions of the whole matrix."""
    spans = [scope.shapes.root(axis.span) for axis in value.axes]
    may_be_square = len(spans) == 2 and (spans[0] == spans[1] or any(map(scope.shapes.is_unknown, spans)))
    if may_be_square and name in ("exp", "log", "ln", "sin", "cos", "sinh", "cosh"):
        scope.caveats.note(f"{name} acts on each entry")
        scope.caveats.minor_doubt(f"{name} of a square matrix may be the matrix function, which is not known")
    return value.map(function)


def _as_vectors(matrix: Tensor, scope: Scope, purpose: str) -> Expr:
    rows, columns = scope.shapes.square(matrix := scope.shapes.fresh(matrix), purpose)
    return Vector(Vector(matrix.entry, columns.limits), rows.limits)


def determinant(matrix: Tensor, scope: Scope) -> Tensor:
    return Tensor(Determinant(_as_vectors(matrix, scope, "determinant"))) if matrix.axes else matrix


def inverse(matrix: Tensor, scope: Scope) -> Tensor:
    rows, columns = scope.shapes.square(matrix, "inverse")
    entry = matrix.entry
    if isinstance(entry, sympy.Indexed) and entry.indices == (rows.symbol, columns.symbol):
        scope.granted.whole_arrays.add(entry.base)
        return matrix.map(InverseEntry)
    return Tensor(Inverse(_as_vectors(matrix, scope, "inverse"), rows.symbol, columns.symbol), rows, columns)


def trace(matrix: Tensor, scope: Scope) -> Tensor:
    is_matrix = len(matrix.axes) > 1
    return Tensor(scope.shapes.summed(diagonal(matrix, scope))) if is_matrix else _scalar(matrix, scope)


def _scalar(value: Tensor, scope: Scope) -> Tensor:
    if value.axes:
        scope.shapes.square(value, "trace")
    return value


def diagonal(value: Tensor, scope: Scope) -> Tensor:
    if len(value.axes) == 2:
        rows, _ = scope.shapes.square(value, "diagonal")
        return Tensor(value.at(rows.symbol, rows.symbol), rows)
    if not value.axes:
        raise Unreadable("diag needs a vector: declare its argument as one")
    identity = scope.shapes.identity(value.axes[0].span)
    return identity.map(lambda delta: delta * value.at(identity.axes[0].symbol))


def _diag(value: Tensor, scope: Scope) -> Tensor:
    is_kept = len(value.axes) == 2 and scope.choose("diag", "", "diag of a matrix is a diagonal matrix")
    return diagonal(diagonal(value, scope) if is_kept else value, scope)


def softmax(scores: Tensor, scope: Scope) -> Tensor:
    if len(scores.axes) != 1:
        raise Unreadable("softmax needs a vector: declare its argument as one")
    total = scope.shapes.summed(scores.map(exponential))
    return scores.map(lambda score: exponential(score) / total)


def log_sum_exp(scores: Tensor, scope: Scope) -> Tensor:
    return Tensor(log(scope.shapes.summed(scores.map(exponential))))


OF_ARRAYS: dict[str, Callable[[Tensor, Scope], Tensor]] = {
    **dict.fromkeys(("tr", "Tr", "trace"), trace),
    **dict.fromkeys(("diag", "Diag"), _diag),
    **dict.fromkeys(("logsumexp", "LSE", "lse"), log_sum_exp),
    "det": determinant,
    "softmax": softmax,
}


def as_number(value: Tensor, scope: Scope) -> Expr:
    """What an unknown function sees of a vector: a weighted sum, which moves with every entry."""
    if not value.axes:
        return value.entry
    weights = scope.table.array("_weights", len(value.axes))
    return scope.shapes.summed(
        value.map(lambda entry: entry * weights[tuple(axis.symbol for axis in value.axes)])
    )
