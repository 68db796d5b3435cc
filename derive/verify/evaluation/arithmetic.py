"""Real arithmetic that stays in exact fractions for as long as it can, and then goes on in mpmath."""

from __future__ import annotations

import math
import operator
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import reduce
from random import Random

import mpmath
from mpmath.libmp import from_rational

from derive.verify.evaluation import effort
from derive.verify.evaluation.points import NoValue, Number

# The signs that a difference may have under each relation.
SIGNS = {"==": (0,), "!=": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}
GUARD_DIGITS = 10
MOST_BITS = 4000  # a longer fraction is rounded
LARGEST_MAGNITUDE = 4000  # in bits, of what goes into exp or gamma
LARGEST_TAIL = 500  # in bits, of what goes into erfc
_THROUGH_ORIGIN = ("sin", "tan", "sinh", "tanh", "erf", "asin", "atan", "asinh", "atanh", "erfinv")
_REAL_ON: dict[str, Callable[[Number], bool]] = {
    **dict.fromkeys(("asin", "acos", "atanh", "erfinv"), lambda value: abs(value) <= 1),
    "acosh": lambda value: value >= 1,
}
_local = threading.local()


class Inconclusive(Exception):
    """The value exists, perhaps, but cannot be computed reliably."""


class Imprecise(Inconclusive):
    """More digits may help."""


class Tie(Imprecise):
    """The answer turns on whether two rounded numbers are equal."""


class NotReal(NoValue):
    """The logarithm or a root of a negative number, as opposed to an isolated pole."""


class Arithmetic:
    def __init__(self, digits: int) -> None:
        if not hasattr(_local, "context"):
            _local.context = mpmath.MPContext()  # the global one belongs to the user, and to other threads
        self.context = _local.context
        self.digits, self.spare = digits, 0
        self.context.dps = digits + GUARD_DIGITS
        self.jitter = 0  # part of the key of anything that is remembered; 0 for none
        self.lost_all_digits = False  # whether some value on the way may have had no right digit
        self._random: Random | None = None

    @contextmanager
    def jittered(self) -> Iterator[None]:
        """Move the last bits of each operand at random, so that a value that rounding has ruined shows it.

        More digits alone would not: 1 − σ(1000) is 0 at 50 digits, and again at 100.
        """
        self._random = self._random or Random(0)
        outer, self.jitter = self.jitter, self._random.getrandbits(60) + 1
        try:
            yield
        finally:
            self.jitter = outer

    def _operand(self, value: Number) -> Number:
        value = self.rounded(value)
        is_rounded = self.jitter and isinstance(value, self.context.mpf) and not self.context.isinf(value)
        if is_rounded and self._random:
            return value + self.context.ldexp(value * self._random.uniform(-500, 500), -self.context.prec)
        return value

    def _argument(self, value: Number) -> Number:
        is_small_integer = type(value) is Fraction and value.denominator == 1 and abs(value) < 10**9
        return self.rounded(value) if is_small_integer else self._operand(value)

    @contextmanager
    def finer(self, extra: int) -> Iterator[None]:
        self.digits += extra
        try:
            with self.context.extradps(extra):
                yield
        finally:
            self.digits -= extra

    @contextmanager
    def spared(self, extra: int) -> Iterator[None]:
        """More digits for what depends on a rounded variable. The rest is good enough as it is known."""
        effort.spend(extra**2 // 1000)
        self.spare += extra
        try:
            with self.finer(extra):
                yield
        finally:
            self.spare -= extra

    def rounded(self, value: Number) -> Number:
        if type(value) is Fraction:
            return self.context.make_mpf(
                from_rational(value.numerator, value.denominator, self.context.prec, "n")
            )
        return value

    def is_infinite(self, value: Number) -> bool:
        return type(value) is not Fraction and bool(self.context.isinf(value))

    def _joined(self, operation: Callable[[Number, Number], Number], values: tuple[Number, ...]) -> Number:
        effort.spend(len(values) // 2 + 1)
        bits = 0
        for value in values:
            if type(value) is not Fraction or (bits := bits + _bits(value)) > MOST_BITS * 3:
                operand = self._operand if operation is operator.add else self.rounded
                return self._checked(reduce(operation, map(operand, values)))
        return reduce(operation, values)

    def add(self, *terms: Number) -> Number:
        total = self._joined(operator.add, terms) if terms else Fraction(0)
        if type(total) is not Fraction and not self.lost_all_digits:
            largest = max((self.context.mag(each) for each in terms if type(each) is not Fraction), default=0)
            self.lost_all_digits = largest - self.context.mag(total) > 3.3 * self.digits
        return total

    def subtract(self, first: Number, second: Number) -> Number:
        return self.add(first, -second)

    def multiply(self, *factors: Number) -> Number:
        product = self._joined(operator.mul, factors) if factors else Fraction(1)
        is_exact_zero = not product and Fraction in (type(each) for each in factors if not each)
        return Fraction(0) if is_exact_zero else product

    def power(self, base: Number, exponent: Number) -> Number:
        whole = type(exponent) is Fraction and exponent.denominator == 1
        effort.spend(1)
        if base == 0:
            if exponent < 0:
                raise NoValue("a division by zero")
            return Fraction(1) if exponent == 0 else base
        if base < 0 and not whole:
            if type(exponent) is Fraction and exponent.denominator % 2:
                raise NoValue("an odd root of a negative number has two meanings")
            raise NotReal("a root or a real power of a negative number")
        if type(base) is Fraction and (base == 1 or (whole and _bits(base) * abs(exponent) <= MOST_BITS)):
            return base if base == 1 else base**exponent.numerator
        if exponent == Fraction(1, 2) and type(base) is Fraction and (root := _square_root(base)):
            return root
        if whole and abs(exponent) < 10**6:
            return self._argument(base) ** exponent.numerator
        size = self.call("exp", self.multiply(exponent, self.call("log", abs(base))))
        return -size if base < 0 and exponent.numerator % 2 else size

    def call(self, name: str, *arguments: Number) -> Number:
        """One of mpmath's functions, exactly at the few points where its value is a fraction."""
        effort.spend(3)
        if name == "log" and arguments[0] <= 0:
            if arguments[0]:
                raise NotReal("the logarithm of a negative number")
            raise NoValue("the logarithm of 0")
        if name == "binomial" and all(each < 0 and each == int(each) for each in arguments):
            raise NoValue("authors differ on a binomial coefficient of two negative integers")
        if (
            all(type(each) is Fraction for each in arguments)
            and (exact := _exact(name, *arguments)) is not None
        ):
            return Fraction(exact)
        if name in _REAL_ON and not _REAL_ON[name](arguments[0]):
            raise NotReal(f"{name} is not real there")
        if name in ("atanh", "erfinv") and abs(arguments[0]) == 1:
            raise NoValue(f"{name} is infinite there")
        if name == "erfinv" and 2 * abs(arguments[0]) > 1:
            tail = self._erfc_inverse(self.rounded(self.subtract(Fraction(1), abs(arguments[0]))))
            return tail if arguments[0] > 0 else -tail
        values = list(map(self._argument, arguments))
        largest = max(self.context.mag(value) for value in values)
        if name != "log" and largest > LARGEST_MAGNITUDE and not any(map(self.context.isinf, values)):
            raise Inconclusive("a number is too large to compute with")
        if name == "log":
            self.lost_all_digits |= self.context.mag(values[0] - 1) < -3.3 * self.digits
        else:
            self.lost_all_digits |= largest > 3.3 * self.digits
        if name in ("erf", "erfc", "ncdf") and LARGEST_TAIL < largest < self.context.inf:
            return self._far_tail(name, values[0])
        try:
            # These add their arguments, which must not swallow the smaller one.
            with self.context.extraprec(
                max(0, largest) if len(values) > 1 and largest < self.context.inf else 0
            ):
                return self._checked(getattr(self.context, name)(*values))
        except (ValueError, ZeroDivisionError, OverflowError) as error:
            raise NoValue(f"{name} has no value there") from error

    def _far_tail(self, name: str, place: Number) -> Number:
        """mpmath overflows here, where the first term of the asymptotic series has all the digits."""
        context = self.context
        place = -place / context.sqrt(2) if name == "ncdf" else place
        tail = context.exp(-(place**2)) / (abs(place) * context.sqrt(context.pi))
        erfc = tail if place > 0 else 2 - tail
        return 1 - erfc if name == "erf" else erfc if name == "erfc" else erfc / 2

    def _erfc_inverse(self, tail: Number) -> Number:
        """Newton's method on ln erfc, which is concave. mpmath's erfinv loses the digits of a small tail."""
        context = self.context
        place, step = context.sqrt(-context.log(tail)), context.inf
        while abs(step) > place * context.eps * 1000:
            value = self.call("erfc", place)
            step = context.log(value / tail) * value * context.exp(place**2) * context.sqrt(context.pi) / 2
            place += step
        return place

    def _checked(self, value: Number) -> Number:
        if type(value) is Fraction:
            return value
        if not isinstance(value, self.context.mpf) or self.context.isnan(value):
            raise NoValue("a value is not a real number")
        return value


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _square_root(value: Fraction) -> Fraction | None:
    root = Fraction(math.isqrt(value.numerator), math.isqrt(value.denominator))
    return root if root * root == value else None


def _exact(name: str, first: Fraction, *others: Fraction) -> int | None:
    if (name, first) in (("exp", 0), ("cos", 0), ("cosh", 0)):
        return 1
    if first == 1 and name in ("log", "acos", "acosh"):
        return 0
    if first == 0 and name in _THROUGH_ORIGIN:
        return 0
    if all(each.denominator == 1 and 0 <= each <= 400 for each in (first, *others)):
        if name == "binomial":
            return math.comb(int(first), int(others[0]))
        if name == "factorial" or (name == "gamma" and first):
            return math.factorial(int(first) - (name == "gamma"))
    return None
