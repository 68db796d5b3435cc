"""The letters that stand for parameters in the tables, between backticks."""

import re
from fractions import Fraction

from tests.derive.generated.domains import listed
from tests.derive.generated.exercise import exact
from tests.derive.generated.formulas import letters, value

_SHARES = "1/2 1/3 2/3 1/4 3/4 1/5 2/5 3/5 4/5 1/6 1/10 3/10 7/10"
# Letters, the given that a claim in symbols needs, and the values that a claim in numbers draws from.
_TABLE = [
    (r"a b c \alpha \beta", "# > 0", "3 4 5 6 7 8"),
    ("p q u", "0 < # < 1", _SHARES),
    (r"\lambda \kappa", "# > 0", "1/2 3/2 2 3 4 5"),
    (r"s t \sigma \tau", "# > 0", "1/2 2 3 4 5"),
    (r"m \mu", "", "-3 -1 1 2 3 5"),
    ("x y", "", "1/2 1 3/2 2 5/2 3"),
    ("n", r"# \in \mathbb{N}^*", "4 5 6 8 10 12"),
    ("N", r"# \in \mathbb{N}^*", "30 40 50 100 200 400"),
    ("r", r"# \in \mathbb{N}^*", "2 3 4 5"),
    (r"\nu", r"# \in \mathbb{N}^*", "5 6 7 8 10 15"),
    ("j k", r"# \in \mathbb{N}", "1 2 3"),
]
_GIVENS = {name: given.replace("#", name) for names, given, _ in _TABLE for name in names.split()}


def drawn(random):
    return {
        name: Fraction(random.choice(values.split())) for names, _, values in _TABLE for name in names.split()
    }


def declared(text):
    """The givens of the parameters in the text."""
    used = letters(" ".join(re.findall("`(.*?)`", text)))
    return [given for name, given in _GIVENS.items() if given and name in used]


def in_symbols(text):
    def part(found):
        is_factor = re.match(r" ?(?!given|and|at )[A-Za-z(\\]", text[found.end() :]) and re.search(
            ".[-+]", found[1]
        )
        return f"({found[1]})" if is_factor else found[1]

    return re.sub("`(.*?)`", part, text)


def in_numbers(text, point, random):
    def number(found):
        is_factor = not text.startswith((",", ")"), found.end())  # 1/2 X can be read in two ways
        return exact(value(found[1], point, Fraction), None if is_factor else random)

    return re.sub("`(.*?)`", number, text)


def stated(model):
    """A model may be followed by `=>` and a smaller one that is known to give the same answers."""
    return listed(model.split("=>")[0])


def computed(model):
    return listed(in_symbols(model.split("=>")[-1]))
