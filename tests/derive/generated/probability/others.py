"""Events with given probabilities, densities that are named in the claim, and the Dirichlet posterior."""

from fractions import Fraction
from functools import partial

import numpy as np
from scipy import special, stats

from tests.derive.generated.exercise import Exercise, answered, exact, require, rounded
from tests.derive.generated.probability.families import FAMILIES
from tests.derive.generated.probability.notation import Author


def events(random):
    prior, hit, alarm = (Fraction(random.randint(*each), 100) for each in ((1, 40), (70, 99), (2, 30)))
    (A, B), author = random.choice(["AB", "DT", "MS"]), Author(random)
    not_A, not_B = map(random.choice(["{}^c", r"\bar{{{}}}", r"\overline{{{}}}"]).format, (A, B))
    both, only_B, only_A = prior * hit, (1 - prior) * alarm, prior * (1 - hit)

    def P(text):
        return author.forms["P"].replace("#", author.laws(text))

    asked, truth, slips = random.choice(
        [
            (f"{A} | {B}", both / (both + only_B), [hit, both]),
            (B, both + only_B, [hit + alarm, both]),
            (f"{A} | {not_B}", only_A / (1 - both - only_B), [1 - hit, only_B / (both + only_B)]),
            (rf"{A} \cup {B}", prior + only_B, [prior + both + only_B]),
        ]
    )
    known = {A: prior, f"{B} | {A}": hit, f"{B} | {not_A}": alarm}
    return answered(
        random, P(asked), truth, slips, [f"{P(text)} = {float(each)}" for text, each in known.items()]
    )


def named_density(name, random):
    """Inside its support, or just outside, where the slip is to use the formula all the same."""
    a, b, inside = random.randint(2, 5), random.randint(2, 5), Fraction(random.randint(1, 9), 10)
    arguments, outside, formula = {
        "Beta": ((a, b), 1 + inside, lambda x: x ** (a - 1) * (1 - x) ** (b - 1) / special.beta(a, b)),
        "Exp": ((a,), -inside, lambda x: a * np.exp(-a * x)),
        "Uniform": ((0, b), b + inside, lambda x: 1 / b),
    }[name]
    law, spelling = FAMILIES[name].law(*arguments), FAMILIES[name].spellings.split()[0]
    assert np.isclose(formula(float(inside)), law.pdf(float(inside)))
    place, bar = random.choice([inside, outside]), random.choice([r" \mid ", "; "])
    left = rf"{spelling}({exact(place, random)}{bar}{', '.join(map(str, arguments))})"
    if truth := law.pdf(float(place)):
        return answered(random, left, truth, [law.cdf(float(place))])
    return Exercise(f"{left} = 0", rf"{left} \approx {rounded(formula(float(place)), 3)}")


def dirichlet_posterior(random):
    prior, seen = np.array([random.randint(1, 6) for _ in range(3)]), [random.randint(1, 3) for _ in range(3)]
    counts = np.bincount(seen, minlength=4)[1:]
    points = np.random.default_rng(random.getrandbits(32)).dirichlet([2, 2, 2], 5)

    def is_posterior(shape):
        ratios = [
            stats.dirichlet.pdf(each, prior) * np.prod(each**counts) / stats.dirichlet.pdf(each, shape)
            for each in points
        ]
        return np.allclose(ratios, ratios[0], atol=0)

    def law(shape):
        return f"Dirichlet({', '.join(map(str, shape))})"

    right, wrong = prior + counts, random.choice([prior + counts + 1, prior + counts[::-1], prior + 3])
    assert is_posterior(right)
    require(not is_posterior(wrong), "the counts are symmetric")
    author, data = Author(random), ", ".join(f"X_{i} = {each}" for i, each in enumerate(seen, 1))
    return Exercise(
        *(author.laws(rf"\theta | {data} ~ {law(shape)}") for shape in (right, wrong)),
        [author.laws(rf"\theta ~ {law(prior)}"), author.laws(r"X_i | \theta ~ Cat(\theta)")],
    )


KINDS = [
    events,
    events,
    events,
    dirichlet_posterior,
    *(partial(named_density, each) for each in ("Beta", "Exp", "Uniform")),
]
