"""The range of a letter: the given that declares it, and points that it allows."""

from fractions import Fraction

from tests.derive.generated.formulas import holds

_POSITIVE = [Fraction(lead) * Fraction(10) ** power for power in range(-6, 10) for lead in (1, 2, 5)]
_REALS = sorted({0, *_POSITIVE, *(-each for each in _POSITIVE), *(Fraction(k, 4) for k in range(-40, 41))})
_COUNTS = [*range(1, 31), *(int(each) for each in _POSITIVE if each > 30)]


def ladder(letter, conditions):
    """Points of every size that meet the conditions on this letter. n is a positive integer."""
    own = [each for each in conditions if letter in each.split() and r"\in" not in each.split()]
    points = _COUNTS if letter == "n" else _REALS
    return [point for point in points if all(holds(each, {letter: point}, Fraction) for each in own)]


def ordinary(random, letters, conditions, count=3):
    """A few points of moderate size."""
    choices = {
        letter: [
            each for each in ladder(letter, conditions) if 0.2 <= abs(each) <= (9 if letter == "n" else 4)
        ]
        for letter in letters
    }
    return [{letter: random.choice(choices[letter]) for letter in letters} for _ in range(count)]


def listed(cell):
    """The givens in a cell of a table."""
    return [each.strip() for each in cell.split("&") if each.strip()]
