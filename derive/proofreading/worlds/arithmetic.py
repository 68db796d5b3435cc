"""Numbers, known functions and matrices. A number that is added to a matrix stands for a multiple of the identity."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import reduce

import numpy

from derive.proofreading.terms.term import IDENTITY, ZERO, Term
from derive.proofreading.worlds.points import Point, Undefined, Value, collapsed

WORST_CONDITION = 1e6


def number(point: Point, term: Term) -> Value:
    return float(term.text)


def constant(point: Point, term: Term) -> Value:
    if term.text == "ones":
        return collapsed(numpy.ones(point.world.style.shapes.get("ones", (1, 1))))
    either = -1.0 if point.world.seed % 2 else 1.0
    return {"e": math.e, "pi": math.pi, "infinity": math.inf, "identity": 1.0, "±": either}[term.text]


def add(point: Point, term: Term) -> Value:
    values = [point.value(each) for each in term.parts]
    if "matrix" in term.kinds and not all(isinstance(each, float) for each in values):
        is_number = (
            isinstance(value, float) and not each.letters
            for value, each in zip(values, term.parts, strict=True)
        )
        if any(is_number) and not point.world.setting.has("identity"):
            raise Undefined  # it may be added to every entry
    return total(values)


def total(values: Iterable[Value]) -> Value:
    return reduce(_plus, values, 0.0)


def _plus(first: Value, second: Value) -> Value:
    if isinstance(first, float) and isinstance(second, float):
        return first + second
    first, second = alike(first, second)
    return first + second


def alike(first: Value, second: Value) -> tuple[Value, Value]:
    if isinstance(first, float):
        return alike(second, first)[::-1] if not isinstance(second, float) else (first, second)
    if isinstance(second, float):
        if second and first.shape[0] != first.shape[1]:
            raise Undefined
        return first, second * numpy.eye(*first.shape)
    if first.shape != second.shape:
        raise Undefined
    return first, second


def product(values: Iterable[Value]) -> Value:
    """A row and a column in the middle of a product are a number, and two columns have a dot between them."""
    scale, waiting = 1.0, list[Value]()
    for value in values:
        while not isinstance(value, float) and waiting:
            if waiting[-1].shape[1] == value.shape[0]:
                value = collapsed(waiting.pop() @ value)
            elif waiting[-1].shape == value.shape and 1 in value.shape:
                value = float((waiting.pop() * value).sum())
            else:
                break
        if isinstance(value, float):
            scale *= value
        else:
            waiting.append(value)
    if len(waiting) > 1:
        raise Undefined
    return scale * waiting[0] if waiting else scale


def divide(point: Point, term: Term) -> Value:
    return point.value(term.parts[0]) * (1 / point.number(term.parts[1]))


def power(point: Point, term: Term) -> Value:
    if term.parts == (ZERO, ZERO):
        raise Undefined  # a matter of convention
    return _raised(point.value(term.parts[0]), point.number(term.parts[1]))


def _raised(base: Value, exponent: float) -> Value:
    if isinstance(base, float):
        return math.pow(base, exponent)
    if base.shape[0] != base.shape[1] or (exponent < 0 and numpy.linalg.cond(base) > WORST_CONDITION):
        raise Undefined
    if exponent.is_integer():
        return numpy.linalg.matrix_power(base, int(exponent))
    values, vectors = numpy.linalg.eig(base)
    if values.real.min() <= 0:
        raise Undefined
    return (vectors * values.astype(complex) ** exponent @ numpy.linalg.inv(vectors)).real


def transpose(point: Point, term: Term) -> Value:
    value = point.value(term.parts[0])
    return value if isinstance(value, float) else value.T


def matrix(point: Point, term: Term) -> Value:
    width, values = int(term.text), [point.value(each) for each in term.parts]
    rows = [values[start : start + width] for start in range(0, len(values), width)]
    heights = [max(numpy.atleast_2d(each).shape[0] for each in row) for row in rows]
    widths = [max(numpy.atleast_2d(each).shape[1] for each in column) for column in zip(*rows, strict=True)]
    blocks = [
        [
            alike(numpy.zeros((height, wide)), each)[1] if height * wide > 1 else each
            for each, wide in zip(row, widths, strict=True)
        ]
        for row, height in zip(rows, heights, strict=True)
    ]
    return collapsed(numpy.block(blocks))


def _square(value: Value) -> Value:
    if (value := numpy.atleast_2d(value)).shape[0] != value.shape[1]:
        raise Undefined
    return value


def _size(value: Value) -> float:
    if isinstance(value, float):
        return abs(value)
    return float(numpy.linalg.norm(value) if 1 in value.shape else numpy.linalg.det(_square(value)))


def _binomial(above: float, below: float) -> float:
    if above.is_integer() and below.is_integer() and 0 <= above < 10_000:
        return float(math.comb(int(above), int(below))) if below >= 0 else 0.0
    return math.gamma(above + 1) / math.gamma(below + 1) / math.gamma(above - below + 1)


def _extreme(pick: Callable[..., float]) -> Callable[..., float]:
    def extreme(*values: float) -> float:
        if len(values) < 2:
            raise Undefined
        return pick(values)

    return extreme


_OF_MATRICES: dict[str, Callable[..., Value]] = {
    "abs": _size,
    "norm": lambda value: float(numpy.linalg.norm(value)),
    "sum of sizes": lambda value: float(numpy.abs(value).sum()),
    "det": lambda value: float(numpy.linalg.det(_square(value))),
    "tr": lambda value: float(numpy.trace(_square(value))),
    "inner": lambda first, second: float(numpy.sum(numpy.multiply(*alike(first, second)))),
    "entrywise": lambda first, second: first * second,
    "sqrt": lambda value: _raised(value, 0.5),
}
_OF_NUMBERS: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name) for name in "exp log sin cos tan sinh cosh tanh erf gamma".split()},
    "arcsin": math.asin,
    "arccos": math.acos,
    "arctan": math.atan,
    "floor": math.floor,
    "ceiling": math.ceil,
    "sign": lambda value: (value > 0) - (value < 0),
    "max": _extreme(max),
    "min": _extreme(min),
    "ReLU": lambda value: max(value, 0),
    "percent": lambda value: value / 100,
    "factorial": lambda value: math.gamma(value + 1),
    "binomial": _binomial,
    "beta": lambda first, second: math.gamma(first) * math.gamma(second) / math.gamma(first + second),
    "sigmoid": lambda value: 1 / (1 + math.exp(-value)),
    "softplus": lambda value: math.log1p(math.exp(value)),
    "logit": lambda value: math.log(value / (1 - value)),
    "normal distribution": lambda value: math.erfc(-value / math.sqrt(2)) / 2,
    "except": lambda value: value,
}


def apply(point: Point, term: Term) -> Value:
    values = [point.value(each) for each in term.parts]
    if term.text in _OF_MATRICES:
        if term.text in ("tr", "det") and isinstance(values[0], float) and IDENTITY in term.inner:
            raise Undefined  # its size is not known
        return _OF_MATRICES[term.text](*values)
    function = _OF_NUMBERS[term.text]
    if all(isinstance(each, float) for each in values):
        return float(function(*values))
    if any(not isinstance(each, float) and 1 not in each.shape for each in values):
        raise Undefined
    return numpy.vectorize(function, otypes=[float])(*values)
