"""The lines that the book prints, as claims for the checker, and wrong versions of them."""

import re

from derive import notation
from derive.checking.sympy_claims import written


def printed(line):
    """The line's LaTeX, and the book's notation as givens."""
    return " ".join(line.latex().split()), written(line.givens, line.claim)


def mutations(line):
    """An equation with its right side doubled, shifted, or with its first sign flipped."""
    left, sign, right = notation.sides(line.claim, line.givens)
    if sign != "=" or right in ("0", r"\mathbf{0}"):
        return []
    wrong = [rf"2 \left( {right} \right)", rf"\left( {right} \right) + 1"]
    flipped = re.sub(r" [-+] ", lambda found: " - " if "+" in found[0] else " + ", right, count=1)
    return [f"{left} = {each}" for each in wrong + [flipped] * (flipped != right)]
