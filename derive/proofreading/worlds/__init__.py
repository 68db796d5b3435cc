"""Terms as numbers, in worlds where all that is unknown has been given a value.

An identity holds in every world, so one world can refute it, and a few make it very likely. Others use the names below.
"""

from collections.abc import Mapping

from derive.proofreading.worlds import arithmetic, calculus, chance, letters
from derive.proofreading.worlds.arithmetic import alike
from derive.proofreading.worlds.calculus import keys_of
from derive.proofreading.worlds.points import Budget, Exhausted, Point, Rule, Style, Undefined, Value, World
from derive.proofreading.worlds.setting import Declared, Range, Setting, is_capital, plain
from derive.proofreading.worlds.shapes import Mismatch, Shapes

RULES: Mapping[str, Rule] = {
    "number": arithmetic.number,
    "constant": arithmetic.constant,
    "symbol": letters.letter,
    "index": letters.letter,
    "call": letters.call,
    "opaque": letters.opaque,
    "add": arithmetic.add,
    "multiply": lambda point, term: arithmetic.product(map(point.value, term.parts)),
    "negate": lambda point, term: -point.value(term.parts[0]),
    "divide": arithmetic.divide,
    "power": arithmetic.power,
    "transpose": arithmetic.transpose,
    "matrix": arithmetic.matrix,
    "apply": arithmetic.apply,
    "sum": calculus.summed,
    "integral": calculus.summed,
    "product": calculus.multiplied,
    "extreme": calculus.extreme,
    "derivative": calculus.derivative,
    "probability": chance.probability,
    "moment": chance.moment,
}
# What Python and numpy raise where a function has no value, or a matrix stands for a number.
NO_VALUE = (ArithmeticError, ValueError, TypeError, IndexError)

__all__ = [
    "NO_VALUE",
    "RULES",
    "Budget",
    "Declared",
    "Exhausted",
    "Mismatch",
    "Point",
    "Range",
    "Setting",
    "Shapes",
    "Style",
    "Undefined",
    "Value",
    "World",
    "alike",
    "is_capital",
    "keys_of",
    "plain",
]
