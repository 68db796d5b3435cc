"""The value of a scalar formula in plain LaTeX, so that what is confirmed is the very text of a claim.

It shares nothing with the reader of `derive`, and reads only what the generators write.
"""

import operator
import re
from functools import cache, reduce
from itertools import pairwise

import mpmath
import numpy as np

_TOKEN = re.compile(r"\\mathrm\{B\}|(?:\\[A-Za-z]+|[A-Za-z])(?:_\w)?|\d+(?:\.\d+)?|\\,|\S")
_IGNORED = {r"\left", r"\right", r"\,"}
_CONSTANTS = {"e": mpmath.e, r"\pi": mpmath.pi, r"\infty": mpmath.inf}
_FUNCTIONS = {
    **{f"\\{name}": getattr(mpmath, name) for name in "exp log ln sin cos tan sinh cosh tanh".split()},
    r"\arctan": mpmath.atan,
    r"\Gamma": mpmath.gamma,
    r"\Phi": mpmath.ncdf,
    r"\mathrm{B}": mpmath.beta,
    r"\min": np.minimum,
    r"\max": np.maximum,
}
_ON_FLOATS = _FUNCTIONS | {r"\ln": np.log}
_OF_TWO_GROUPS = {r"\frac": operator.truediv, r"\binom": mpmath.binomial}
_BRACKETS = {
    "(": (")", operator.pos),
    "{": ("}", operator.pos),
    "|": ("|", abs),
    r"\lfloor": (r"\rfloor", mpmath.floor),
}
_RELATIONS = {
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
    r"\neq": operator.ne,
    **dict.fromkeys([r"\le", r"\leq"], operator.le),
    **dict.fromkeys([r"\ge", r"\geq"], operator.ge),
}
_ENDS = {"+", "-", ",", ")", "}", r"\rfloor", "", *_RELATIONS}


def value(text, point=(), number=mpmath.mpf):
    """`point` gives each letter its value, and `number` is the type of the arithmetic."""
    (formula,), () = _parsed(text, number)
    return formula({name: _converted(each, number) for name, each in dict(point).items()})


def holds(text, point, number=mpmath.mpf):
    """Whether a chain of relations does. In mpmath, sides that differ only by rounding are equal."""
    formulas, relations = _parsed(text, number)
    point = {name: _converted(each, number) for name, each in point.items()}
    return all(
        relation(0, 0) if number is mpmath.mpf and _is_rounding(left, right) else relation(left, right)
        for relation, (left, right) in zip(relations, pairwise(each(point) for each in formulas), strict=True)
    )


def in_each_row(text, columns, number):
    """The values of a formula, or the truths of a chain of relations, where the letters stand for arrays."""
    formulas, relations = _parsed(text, number)
    sides = [each({"e": np.e} | columns) for each in formulas]
    truths = [relation(*pair) for relation, pair in zip(relations, pairwise(sides), strict=True)]
    return reduce(operator.and_, truths) if truths else sides[0]


def letters(text):
    """With the names of commands among them."""
    return set(_TOKEN.findall(text))


def _is_rounding(left, right):
    return abs(left - right) <= 1e6 * mpmath.eps * abs(left)


def _converted(each, number):
    return mpmath.mpmathify(each) if number is mpmath.mpf else number(each)


@cache
def _parsed(text, number):
    parser = _Parser(text, number)
    formulas, relations = [parser.sum()], []
    while sign := parser.take():
        relations.append(_RELATIONS[sign])
        formulas.append(parser.sum())
    return formulas, relations


def _applied(function, *parts):
    return lambda point: function(*(part(point) for part in parts))


class _Parser:
    """Each rule returns a function of the point."""

    def __init__(self, text, number):
        self.tokens = ["", *(each for each in reversed(_TOKEN.findall(text)) if each not in _IGNORED)]
        self.number = number
        self.functions = _ON_FLOATS if number is float else _FUNCTIONS

    def take(self):
        return self.tokens.pop()

    def skip(self, *signs):
        return self.take() if self.tokens[-1] in signs else None

    def sum(self, closing=""):
        total = _applied(operator.neg, self.product(closing)) if self.skip("-") else self.product(closing)
        while sign := self.skip("+", "-"):
            total = _applied(operator.add if sign == "+" else operator.sub, total, self.product(closing))
        return total

    def product(self, closing):
        total = self.power()
        while self.tokens[-1] not in _ENDS and self.tokens[-1] != closing:
            sign = self.skip("/", r"\cdot")
            total = _applied(operator.truediv if sign == "/" else operator.mul, total, self.power())
        return total

    def power(self):
        base = self.atom()
        while sign := self.skip("^", "!"):
            base = (
                _applied(operator.pow, base, self.atom()) if sign == "^" else _applied(mpmath.factorial, base)
            )
        return base

    def atom(self):
        token = self.take()
        if token in _BRACKETS:
            closing, function = _BRACKETS[token]
            inside = self.sum(closing)
            assert self.take() == closing
            return _applied(function, inside)
        if token in _OF_TWO_GROUPS:
            return _applied(_OF_TWO_GROUPS[token], self.atom(), self.atom())
        if token == r"\sqrt":
            return _applied(mpmath.sqrt, self.atom())
        if token in _FUNCTIONS:
            exponent = self.skip("^") and self.atom()
            call = _applied(self.functions[token], *self.arguments())
            return _applied(operator.pow, call, exponent) if exponent else call
        if token[0].isdigit():
            return lambda point: self.number(token)
        return lambda point: point[token] if token in point else +_CONSTANTS[token]

    def arguments(self):
        if not self.skip("("):
            return [self.power()]
        found = [self.sum()]
        while self.skip(","):
            found.append(self.sum())
        assert self.take() == ")"
        return found
