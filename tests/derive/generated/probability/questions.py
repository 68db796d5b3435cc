"""Questions in numbers, put together at random. The wrong answer is the right one to a similar question."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial

from tests.derive.generated.exercise import Redraw, agree, answered, require, rows
from tests.derive.generated.probability import parameters
from tests.derive.generated.probability.joint import Joint
from tests.derive.generated.probability.notation import Author, Question

# In a question, @ and % are the first and the second variable that is asked about, and # is a small whole number.
# "@ > ?" compares it with a value that it is likely to take.
ANY_LAW = [
    "P @ > ?",
    r"P @ \le ?",
    r"P ? < @ \le ?",
    "P @ > ? given @ > ?",
    "E @ given @ > ?",
    r"E @ given @ \le ?",
]
MOMENTS = ["E @^2", "E (@ - #)^2", "Var #@ + #", "E @(@ + #)", "Var @ given @ < ?"]
DISCRETE = [*ANY_LAW, *MOMENTS, "P @ = ?", r"P @ \ge ?", r"P @ = ? given @ \ge ?"]
CONTINUOUS = [*ANY_LAW, *MOMENTS, "f @ = ?", "f @ = ?"]
POSITIVE = [*CONTINUOUS, r"E \ln @", "E e^{-@}"]
TWO_LAWS = [
    "E @ %",
    "Var #@ - %",
    "Cov @ and @ + #%",
    "E (@ + %)^2",
    r"P @ > ? and % \le ?",
    "E @ + % given @ > ?",
]
TWO_DISCRETE = [
    *TWO_LAWS,
    *["Cov @ and %", "P @ = %", "P @ < %", "P @ = ? given % = ?", "E @ given % = ?", "E % given @ = ?"],
    *[r"Var @ given % \ge ?", r"E \max(@, %)", "P @ + % = #", "E @ given @ + % > #", "E |@ - %|"],
]
POSTERIOR = [
    "E @ given % = ?",
    "Var @ given % = ?",
    "P @ > ? given % = ?",
    "E @^2 given % = ?",
    "f @ = ? given % = ?",
]
COUNTS = [*POSTERIOR, "P % = ?", r"P % \le ?", "Var %", r"E @ given % \ge ?"]
PREDICTIVE = ["P @ = ? given % = ?", "E @ given % = ?", "Var @ given % = ?", "P @ > ? given % = ?"]
MIXTURE = ["E %", "Var %", "P % > ?", "f % = ?", "P @ = 1 given % > ?", "P @ = 1 given % = ?", "Cov @ and %"]

# The variables that are asked about ;; the model
MODELS = [
    (
        DISCRETE,
        r"""
X ;; X ~ Bin(`n`, `p`)
Y ;; Y ~ Bin(`N`, `p`)
X ;; X ~ Poisson(`\lambda`)
Y ;; Y ~ Poisson(`N/2`)
T ;; T ~ Geom(`p`)
X ;; X ~ NB(`r`, `p`)
D ;; D ~ Die(`k`, `n + 2`)
X ;; X ~ Cat(`p/2`, `1/2`, `(1-p)/2`)
S ;; X_i ~ Bernoulli(`p`) & S := \sum_{i=1}^{`N`} X_i => S ~ Bin(N, p)
S ;; X_i ~ Poisson(`\lambda`) & S := \sum_{i=1}^{`n`} X_i => S ~ Poisson(n \lambda)
""",
    ),
    (
        CONTINUOUS,
        r"""
Z ;; Z ~ Normal(0, 1)
X ;; X ~ Normal(`\mu`, `\sigma^2`)
X ;; X ~ Normal(`5N`, `9\sigma^2`)
X ;; X ~ Laplace(`m`, `s`)
U ;; U ~ Uniform(`m`, `m + a`)
T ;; T ~ Student(`\nu`)
M ;; X_i ~ Normal(`m`, `9s^2`) & M := \frac{1}{`N`} \sum_{i=1}^{`N`} X_i => M ~ Normal(m, 9s^2/N)
D ;; X ~ Normal(`m`, `s^2`) & Y ~ Normal(`\mu`, `t^2`) & D := X - Y => D ~ Normal(m - \mu, s^2 + t^2)
""",
    ),
    (
        POSITIVE,
        r"""
T ;; T ~ Exp(`\lambda`)
X ;; X ~ Gamma(`a`, `\lambda`)
X ;; X ~ InvGamma(`a + 2`, `b`)
\theta ;; \theta ~ Beta(`a`, `b`)
Q ;; Q ~ Chi(`\nu`)
T ;; X_i ~ Exp(`\lambda`) & T := \sum_{i=1}^{`r`} X_i => T ~ Gamma(r, \lambda)
""",
    ),
    (
        TWO_DISCRETE,
        r"""
X Y ;; X ~ Die(1, `a`) & Y ~ Die(1, `b`)
X S ;; X ~ Die(1, 6) & Y ~ Die(1, 6) & S := X + Y
X Y ;; X ~ Bin(`r`, `p`) & Y ~ Bernoulli(`q`)
X_1 X_2 ;; X_1 ~ Bin(`r`, `p`) & X_2 ~ Bin(`k`, `q`)
S D ;; X ~ Bernoulli(`p`) & Y ~ Cat(`q/2`, `(1-q)/2`, `1/2`) & S := X + Y & D := X Y
K X ;; K ~ Die(1, `r`) & X | K ~ Bin(K, `p`)
X Y ;; X ~ Die(1, `a`) & Y | X ~ Die(1, X)
X Y ;; X ~ Poisson(`\lambda`) & Y ~ Poisson(`\kappa`)
X Y ;; X ~ Geom(`p`) & Y ~ Bin(`n`, `q`)
X_1 S ;; X_i ~ Bernoulli(`p`) & S := X_1 + X_2 + X_3
    => X_1 ~ Bernoulli(p) & X_2 ~ Bernoulli(p) & X_3 ~ Bernoulli(p) & S := X_1 + X_2 + X_3
X_2 S ;; X_i ~ Die(1, `r`) & S := \sum_{i=1}^{3} X_i
    => X_1 ~ Die(1, r) & X_2 ~ Die(1, r) & X_3 ~ Die(1, r) & S := X_1 + X_2 + X_3
Z X ;; Z ~ Bernoulli(`p`) & X | Z = 0 ~ Bin(`r`, `q`) & X | Z = 1 ~ Bin(`r`, `u`)
    => Z ~ Bernoulli(p) & X ~ Bin(r, q + Z u - Z q)
""",
    ),
    (
        [*TWO_LAWS, "P % > @", "E % given % > @"],
        r"""
X Y ;; X ~ Normal(`m`, `s^2`) & Y ~ Normal(`\mu`, `s^2 + 1`)
X Y ;; X ~ Exp(`\lambda`) & Y ~ Gamma(`r`, `\kappa`)
U V ;; U ~ Uniform(0, `x`) & V ~ Exp(`\lambda`)
X Y ;; X ~ Normal(`m`, 1) & Y | X ~ Normal(`j + 1` X, `s^2 + 8`)
""",
    ),
    (
        COUNTS,
        r"""
\theta X ;; \theta ~ Beta(`a`, `b`) & X | \theta ~ Bin(`n`, \theta)
\theta X ;; \theta ~ Beta(`j`, `r`) & X | \theta ~ Bin(`N`, \theta)
\lambda Y ;; \lambda ~ Gamma(`a`, `\kappa`) & Y | \lambda ~ Poisson(\lambda)
\lambda Y ;; \lambda ~ Exp(`\kappa`) & Y | \lambda ~ Poisson(`r`\lambda)
""",
    ),
    (
        POSTERIOR,
        r"""
\mu X ;; \mu ~ Normal(`m`, `t^2`) & X | \mu ~ Normal(\mu, `t^2 + k`)
\lambda T ;; \lambda ~ Gamma(`a`, `b`) & T | \lambda ~ Exp(\lambda)
""",
    ),
    (
        PREDICTIVE,
        r"""
Y X ;; \theta ~ Beta(`a`, `b`) & X | \theta ~ Bin(`n`, \theta) & Y | \theta ~ Bin(`r`, \theta)
Y X ;; \lambda ~ Gamma(`a`, `r`) & X | \lambda ~ Poisson(\lambda) & Y | \lambda ~ Poisson(\lambda)
""",
    ),
    (
        MIXTURE,
        r"""
Z X ;; Z ~ Bernoulli(`p`) & X | Z = 0 ~ Normal(0, 1) & X | Z = 1 ~ Normal(`m`, `s^2`)
    => Z ~ Bernoulli(p) & X ~ Normal(m Z, 1 - Z + Z s^2)
Z T ;; Z ~ Bernoulli(`p`) & T | Z = 0 ~ Exp(`\lambda`) & T | Z = 1 ~ Exp(`\lambda + k`)
    => Z ~ Bernoulli(p) & T ~ Exp(\lambda + k Z)
Z X ;; Z ~ Cat(`p/2`, `1/2`, `(1-p)/2`) & X | Z ~ Normal(`r` Z, `s^2`)
""",
    ),
    (
        ["E @", "Var @", "P @ > ?", "f @ = ?"],
        r"""
X ;; X ~ `p` \, Normal(0, 1) + `1-p` \, Normal(`N/10`, `s^2`) => Z ~ Bernoulli(1-p) & X ~ Normal(Z N/10, 1 - Z + Z s^2)
""",
    ),
]
_OTHER_SIDE = {"<": ">", ">": "<", r"\le": ">", r"\ge": "<", "=": r"\le"}
_OTHER_END = {"<": r"\le", ">": r"\ge", r"\le": "<", r"\ge": ">"}


def _asked(template, names, joint, random):
    def compared(part):
        """The ends of a range are in order."""
        shares = sorted(random.uniform(0.1, 0.9) for _ in range(part.count("?")))
        for share in shares:
            place = float(joint.quantile(names["%" in part], share))
            part = part.replace("?", f"{round(place, 1 if abs(place) > 2 else 2) + 0:g}", 1)
        return part

    text = "".join(map(compared, re.split("( given | and )", template)))
    text = re.sub("#", lambda _: str(random.randint(2, 5)), text)
    return Question.of(text.replace("@", names[0]).replace("%", names[-1]))


def _near(question, may_shift):
    """What a student might work out instead."""
    first, *others = question.terms
    if question.conditions:
        yield replace(question, conditions=())
    if question.kind == "Var":
        yield replace(question, kind="E", terms=(f"({first})^2",))
    if question.kind == "Cov":
        yield replace(question, kind="E", terms=(f"({first})({others[0]})",))
    if question.kind == "E" and first.endswith("^2"):
        yield replace(question, kind="Var", terms=(first.removesuffix("^2"),))
    if question.kind in ("P", "f") and " = " not in first:
        for swaps in [_OTHER_SIDE, *[_OTHER_END] * may_shift]:
            *start, sign, end = first.split()
            yield replace(question, terms=(" ".join([*start, swaps[sign], end]), *others))


def exercise(templates, row, random):
    names, model = row[0].split(), row[1]
    author, point = Author(random), parameters.drawn(random)
    joint = Joint(parameters.computed(model), point)
    question = _asked(random.choice(templates), names, joint, random)
    truth = joint.answer(question)
    require(question.kind != "P" or 0.002 < truth < 0.998, "all but certain")
    coarse = Joint(parameters.computed(model), point, nodes=50).answer(question)
    require(agree(coarse, truth), "the quadrature has not settled")
    slips = []
    # To move a threshold by one would be to count these from another start, which is a convention and not a slip.
    for other in _near(question, may_shift=not re.search("Geom|NB|Cat", model)):
        with suppress(Redraw):
            slips.append(joint.answer(other))
    slips = [each for each in slips if abs(each - truth) > 0.03 * abs(truth) and each]
    slips = slips or [truth * random.choice([3, 4, 6]) / 5]
    given = [author.laws(parameters.in_numbers(each, point, random)) for each in parameters.stated(model)]
    return answered(random, author.question(question), truth, slips, given)


KINDS = [
    partial(exercise, templates, row)
    for templates, table in MODELS
    for row in rows(table.replace("\n    ", " "))
]
