"""What a generator returns, and how it writes its numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import floor, isfinite, log10

from tests.derive.generated.formulas import value


@dataclass(frozen=True)
class Exercise:
    true: str
    false: str
    given: Sequence[str] = ()


@dataclass(frozen=True)
class Claim:
    subject: str
    text: str
    given: tuple[str, ...]
    truth: bool


class Redraw(Exception):
    """These numbers make a poor exercise: the slip changes nothing, say."""


def require(condition, why):
    if not condition:
        raise Redraw(why)


def agree(first, second, tolerance=1e-7):
    return first == second or (
        isfinite(first - second) and abs(first - second) <= tolerance * max(abs(first), abs(second)) + 1e-11
    )


def confirm(left, right, wrong, truths):
    """`truths` pairs points with the left side's value there. One formula fits them all, and the other does not."""
    for point, truth in truths:
        assert agree(value(right, point), truth), f"{left} is {truth} at {point}, not {right}"
    require(any(not agree(value(wrong, point), truth, 1e-3) for point, truth in truths), f"{left} = {wrong}")
    return f"{left} = {right}", f"{left} = {wrong}"


def exact(number, random=None):
    """A rational number. Given `random`, it may be a decimal or have a slash."""
    number = Fraction(number)
    if number.denominator == 1:
        return str(number)
    sign, top, bottom = "-" * (number < 0), abs(number.numerator), number.denominator
    forms = [rf"{sign}\frac{{{top}}}{{{bottom}}}"]
    if random:
        forms += [*forms, str(number), *[str(float(number))] * 4 * (1000 % bottom == 0)]
    return random.choice(forms) if random else forms[0]


def rounded(number, digits):
    """To so many significant digits, with at least one decimal."""
    require(1e-3 < abs(number) < 1e5, "too small or too large to round")
    places = max(digits - 1 - floor(log10(abs(number))), 1)
    require(abs(abs(number) * 10**places % 1 - 0.5) > 0.02, "too near a tie")
    return f"{float(number):.{places}f}"


def answered(random, left, truth, slips, given=()):
    """The true value against one of the slips: exactly if they are short fractions, and otherwise rounded."""
    slips = [each for each in slips if isfinite(each) and not agree(each, truth, 0.03)]
    slips = [
        each for each in slips if not any(each and agree(each, round(truth, places)) for places in range(4))
    ]
    require(slips, f"no slip changes {left}")
    pair = truth, random.choice(slips)
    if all(isinstance(each, Fraction | int) and each.denominator < 5000 for each in pair):
        return Exercise(*(f"{left} = {exact(each, random)}" for each in pair), given)
    digits = random.choice([3, 4])
    return Exercise(*(rf"{left} \approx {rounded(each, digits)}" for each in pair), given)


def numbers(random):
    """For `filled`: a < b are small, c is small too, m is in the tens or hundreds, and K is large."""
    a, b = sorted(random.sample(range(2, 10), 2))
    large = random.choice([1, 2, 3, 5, 8]) * 10 ** random.randint(2, 5)
    return {"a": a, "b": b, "c": random.randint(2, 6), "m": 10 * random.randint(4, 25), "K": large}


def filled(template, constants):
    """Each formula between backticks is replaced by its value."""
    point = {name: Fraction(each) for name, each in constants.items()}
    return re.sub("`(.*?)`", lambda found: exact(value(found[1], point, Fraction)), template)


def renamed(texts, old, new):
    """A letter is replaced where it stands alone, or in a differential."""
    return [re.sub(rf"(?:(?<![A-Za-z\\])|(?<=\bd)){old}(?![A-Za-z])", lambda _: new, each) for each in texts]


def rows(table):
    """The cells of each line, which `;;` separates."""
    return [[cell.strip() for cell in line.split(";;")] for line in table.strip().splitlines()]
