"""The named families: what each is called, its parameters and their conventions, its support and its density.

Moments are not here: they are derived from the density.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import sympy
from sympy import Abs, Basic, Expr, KroneckerDelta, Product, S, Sum, binomial, exp, factorial, gamma, pi, sqrt

from derive.algebra.domains import POSITIVE, REALS, UNIT, Domain, integers
from derive.algebra.matrices import determinant, entry, inverse_entry
from derive.algebra.operators import Vector, split_binder

CHANCE = Domain(S.Zero, S.One)
SUCCESS = replace(CHANCE, lower_open=True)  # something that is waited for must be possible
INTEGERS = integers(-sympy.oo)


@dataclass(frozen=True)
class Family:
    name: str
    parameters: tuple[Domain, ...]  # of a vector, that of each entry
    support: Callable[..., Domain]
    density: Callable[..., Expr]  # of a value inside the support, and the parameters
    # Roughly where the mass lies, and how widely. It tells a quadrature where to look, and sways no value.
    bulk: Callable[..., tuple[Expr, Expr]]
    is_discrete: bool = False
    takes_vector: bool = False

    def domains(self, count: int) -> tuple[Domain, ...]:
        """One for each of so many parameters."""
        return self.parameters * (count // len(self.parameters))


def _dirichlet(values: Vector, counts: Vector) -> Expr:
    count, index, *ends = split_binder(counts)
    limits = (index, *ends)
    return gamma(Sum(count, limits)) * Product(entry(values, index) ** (count - 1) / gamma(count), limits)


def _multivariate_normal(values: Vector, means: Vector, covariance: Vector) -> Expr:
    lower, upper = split_binder(values)[2:]
    row, column = sympy.symbols("_first _second", integer=True)
    size = upper - lower + 1
    volume = sympy.Mul(
        *(base ** (power / 2) for base, power in determinant(covariance).as_powers_dict().items())
    )
    left, right = (entry(values, place) - entry(means, place) for place in (row, column))
    distance = Sum(
        left * Sum(inverse_entry(covariance, row, column) * right, (column, lower, upper)),
        (row, lower, upper),
    )
    return exp(-distance / 2) / ((2 * pi) ** (size / 2) * volume)


def _multinomial(counts: Vector, total: Expr, chances: Vector) -> Expr:
    count, index, *ends = split_binder(counts)
    return factorial(total) * Product(entry(chances, index) ** count / factorial(count), (index, *ends))


NORMAL = Family(
    "Normal",
    (REALS, POSITIVE),
    lambda mean, variance: REALS,
    lambda x, mean, variance: exp(-((x - mean) ** 2) / (2 * variance)) / sqrt(2 * pi * variance),
    lambda mean, variance: (mean, sqrt(variance)),
)
LAPLACE = Family(
    "Laplace",
    (REALS, POSITIVE),
    lambda centre, scale: REALS,
    lambda x, centre, scale: exp(-Abs(x - centre, evaluate=False) / scale) / (2 * scale),
    lambda centre, scale: (centre, scale),
)
STUDENT = Family(
    "Student",
    (POSITIVE,),
    lambda degrees: REALS,
    lambda x, degrees: (
        gamma((degrees + 1) / 2)
        / (gamma(degrees / 2) * sqrt(degrees * pi))
        * (1 + x**2 / degrees) ** (-(degrees + 1) / 2)
    ),
    lambda degrees: (S.Zero, S.One),
)
UNIFORM = Family(
    "Uniform",
    (REALS, REALS),
    lambda a, b: replace(UNIT, lower=a, upper=b),
    lambda x, a, b: 1 / (b - a),
    lambda a, b: (a, b - a),
)
BETA = Family(
    "Beta",
    (POSITIVE, POSITIVE),
    lambda a, b: UNIT,
    lambda x, a, b: x ** (a - 1) * (1 - x) ** (b - 1) * gamma(a + b) / (gamma(a) * gamma(b)),
    lambda a, b: (a / (a + b), 1 / sqrt(a + b + 1)),
)
GAMMA = Family(
    "Gamma",
    (POSITIVE, POSITIVE),
    lambda shape, rate: POSITIVE,
    lambda x, shape, rate: rate**shape * x ** (shape - 1) * exp(-rate * x) / gamma(shape),
    lambda shape, rate: (shape / rate, sqrt(shape) / rate),
)
INVERSE_GAMMA = Family(
    "InvGamma",
    (POSITIVE, POSITIVE),
    lambda shape, scale: POSITIVE,
    lambda x, shape, scale: scale**shape * x ** (-shape - 1) * exp(-scale / x) / gamma(shape),
    lambda shape, scale: (scale / shape, scale / shape / sqrt(shape)),
)
EXPONENTIAL = Family(
    "Exp",
    (POSITIVE,),
    lambda rate: POSITIVE,
    lambda x, rate: rate * exp(-rate * x),
    lambda rate: (S.Zero, 1 / rate),
)
CHI_SQUARED = Family(
    "ChiSquared",
    (POSITIVE,),
    lambda degrees: POSITIVE,
    lambda x, degrees: GAMMA.density(x, degrees / 2, S.Half),
    lambda degrees: GAMMA.bulk(degrees / 2, S.Half),
)
DIRICHLET = Family(
    "Dir", (POSITIVE,), lambda counts: UNIT, _dirichlet, lambda counts: (S.Half, S.One), takes_vector=True
)
BERNOULLI = Family(
    "Bernoulli",
    (CHANCE,),
    lambda q: integers(0, 1),
    lambda x, q: q**x * (1 - q) ** (1 - x),
    lambda q: (q, S.One),
    is_discrete=True,
)
BINOMIAL = Family(
    "Bin",
    (integers(0), CHANCE),
    lambda n, q: integers(0, n),
    lambda x, n, q: binomial(n, x) * q**x * (1 - q) ** (n - x),
    lambda n, q: (n * q, sqrt(n)),
    is_discrete=True,
)
POISSON = Family(
    "Poisson",
    (Domain(lower=S.Zero),),
    lambda rate: integers(0),
    lambda x, rate: rate**x * exp(-rate) / factorial(x),
    lambda rate: (rate, sqrt(rate)),
    is_discrete=True,
)
GEOMETRIC = Family(
    "Geom",
    (SUCCESS,),
    lambda q: integers(1),
    lambda x, q: q * (1 - q) ** (x - 1),
    lambda q: (S.One, 1 / q),
    is_discrete=True,
)
NEGATIVE_BINOMIAL = Family(
    "NB",
    (POSITIVE, SUCCESS),
    lambda r, q: integers(0),
    lambda x, r, q: gamma(x + r) / (gamma(r) * factorial(x)) * q**r * (1 - q) ** x,
    lambda r, q: (r * (1 - q) / q, sqrt(r + 1) / q),
    is_discrete=True,
)
PASCAL = Family(
    "Pascal",
    (integers(1), SUCCESS),
    lambda r, q: integers(r),
    lambda x, r, q: NEGATIVE_BINOMIAL.density(x - r, r, q),
    lambda r, q: (r / q, sqrt(r + 1) / q),
    is_discrete=True,
)
DISCRETE_UNIFORM = Family(
    "DiscreteUniform",
    (INTEGERS, INTEGERS),
    lambda a, b: integers(a, b),
    lambda x, a, b: 1 / (b - a + 1),
    lambda a, b: (a, b - a),
    is_discrete=True,
)
CATEGORICAL = Family(
    "Cat",
    (CHANCE,),
    lambda chances: integers(*split_binder(chances)[2:]),
    lambda x, chances: entry(chances, x),
    lambda chances: split_binder(chances)[2:],
    is_discrete=True,
    takes_vector=True,
)
LISTED = Family(  # its parameters are a value, its chance, a larger value, and so on
    "Listed",
    (INTEGERS, CHANCE),
    lambda *table: integers(table[0], table[-2]),
    lambda x, *table: sum(KroneckerDelta(x, at) * q for at, q in zip(table[::2], table[1::2], strict=True)),
    lambda *table: (table[0], table[-2] - table[0]),
    is_discrete=True,
)
PARETO = Family(
    "Pareto",
    (POSITIVE, POSITIVE),
    lambda shape, least: Domain(lower=least),
    lambda x, shape, least: shape * least**shape * x ** (-shape - 1),
    lambda shape, least: (least, least / shape),
)
LOMAX = Family(
    "Lomax",
    (POSITIVE, POSITIVE),
    lambda shape, scale: POSITIVE,
    lambda x, shape, scale: PARETO.density(x + scale, shape, scale),
    lambda shape, scale: (S.Zero, scale / shape),
)
LOG_NORMAL = Family(
    "LogNormal",
    (REALS, POSITIVE),
    lambda mean, variance: POSITIVE,
    lambda x, mean, variance: NORMAL.density(sympy.log(x), mean, variance) / x,
    lambda mean, variance: (exp(mean), exp(mean) * sqrt(variance)),
)
SCALED_STUDENT = Family(
    "St",
    (POSITIVE, REALS, POSITIVE),
    lambda degrees, centre, square: REALS,
    lambda x, degrees, centre, square: STUDENT.density((x - centre) / sqrt(square), degrees) / sqrt(square),
    lambda degrees, centre, square: (centre, sqrt(square)),
)
BETA_BINOMIAL = Family(
    "BetaBin",
    (integers(0), POSITIVE, POSITIVE),
    lambda n, a, b: integers(0, n),
    lambda x, n, a, b: binomial(n, x) * sympy.beta(a + x, b + n - x) / sympy.beta(a, b),
    lambda n, a, b: (n * a / (a + b), n),
    is_discrete=True,
)
FAMILIES = {each.name: each for each in list(globals().values()) if isinstance(each, Family)}

# Laws of a vector, of which no claim can ask a moment or a probability yet.
MULTIVARIATE_NORMAL = replace(NORMAL, name="MultiNormal", density=_multivariate_normal, takes_vector=True)
MULTINOMIAL = replace(BINOMIAL, name="Mult", density=_multinomial, takes_vector=True)


@dataclass(frozen=True)
class Distribution:
    family: Family
    parameters: tuple[Expr, ...]

    @property
    def support(self) -> Domain:
        return self.family.support(*self.parameters)

    def formula(self, value: Expr) -> Expr:
        return self.family.density(value, *self.parameters)

    def covers(self, value: Expr) -> Basic:
        """That a value lies between the ends of the support. At an end, a density is what its formula says."""
        pairs = ((self.support.lower, value), (value, self.support.upper))
        return sympy.And(*(sympy.Le(*pair) for pair in pairs if not any(end.is_infinite for end in pair)))

    def density(self, value: Expr, is_whole: bool = False) -> Expr:
        """It is 0 outside the support. `is_whole` says that the value is known to be an integer."""
        inside = self.covers(value)
        if self.family.is_discrete and not (is_whole or value.is_integer):
            inside &= sympy.Eq(sympy.floor(value), value)
        return S.Zero if inside is S.false else sympy.Piecewise((self.formula(value), inside), (0, True))


@dataclass(frozen=True)
class Convention:
    """One meaning that authors give to a family's parameters."""

    meaning: str
    names: str  # what declares it: the label of the last parameter, or for what it counts a subscript
    law: Callable[..., Distribution]
    is_count: bool = False

    @property
    def declaration(self) -> str:
        name = self.names.split()[0]
        name = name if name.isdigit() else rf"\text{{{name}}}"
        return f"the subscript {name}" if self.is_count else f"{name} = before the parameter"


@dataclass(frozen=True)
class Name:
    """A family as it is written. Its first convention is the default."""

    title: str
    spellings: str  # in lower case, except for single letters
    labels: tuple[str, ...]  # what each parameter may be called, under every convention
    conventions: tuple[Convention, ...]


def _of(
    family: Family, convert: Callable[..., tuple[Expr, ...]] = lambda *same: same
) -> Callable[..., Distribution]:
    return lambda *written: Distribution(family, convert(*written))


def _plain(family: Family, spellings: str, *labels: str) -> Name:
    return Name(family.name, spellings, labels, (Convention("", "", _of(family)),))


def _inverted(*parameters: Expr) -> tuple[Expr, ...]:
    return (*parameters[:-1], 1 / parameters[-1])


_CHANCE, _SHAPE, _DEGREES = "p q theta pi prob", "shape alpha a k r forme", "df nu k n ddl"
_CENTRE = "mu m mean loc location moyenne"
NAMES = (
    Name(
        "Normal",
        "N normal norm gaussian gauss normale",
        (_CENTRE, "v"),
        (
            Convention("takes a variance", "variance var sigma^2 s^2 tau^2", _of(NORMAL)),
            Convention("takes a deviation", "sd sigma std scale s", _of(NORMAL, lambda m, s: (m, s**2))),
            Convention("takes a precision", "precision prec", _of(NORMAL, _inverted)),
        ),
    ),
    Name(
        "Gamma",
        "G gamma gam ga",
        (_SHAPE, "beta b"),
        (
            Convention("takes a rate", "rate taux lambda", _of(GAMMA)),
            Convention("takes a scale", "scale échelle theta", _of(GAMMA, _inverted)),
        ),
    ),
    Name(
        "InvGamma",
        "invgamma inversegamma ig igamma",
        (_SHAPE, "beta b"),
        (
            Convention("takes a scale", "scale échelle", _of(INVERSE_GAMMA)),
            Convention("takes a rate", "rate taux", _of(INVERSE_GAMMA, _inverted)),
        ),
    ),
    Name(
        "Exp",
        "E exponential expon expo exp exponentielle",
        ("beta theta",),
        (
            Convention("takes a rate", "rate taux lambda", _of(EXPONENTIAL)),
            Convention("takes a scale", "scale mean échelle moyenne", _of(EXPONENTIAL, _inverted)),
        ),
    ),
    Name(
        "Geom",
        "G geometric geom geo géom géométrique",
        (_CHANCE,),
        (
            Convention("counts trials", "1 trials essais", _of(GEOMETRIC), is_count=True),
            Convention(
                "counts failures",
                "0 failures échecs",
                _of(NEGATIVE_BINOMIAL, lambda q: (S.One, q)),
                is_count=True,
            ),
        ),
    ),
    Name(
        "NB",
        "nb negbin negbinom negativebinomial negbinomial nbin nbinom bn",
        ("r n k size", _CHANCE),
        (
            Convention("counts failures", "failures échecs 0", _of(NEGATIVE_BINOMIAL), is_count=True),
            Convention("counts trials", "trials essais", _of(PASCAL), is_count=True),
            Convention(
                "counts successes",
                "successes succès",
                _of(NEGATIVE_BINOMIAL, lambda r, q: (r, 1 - q)),
                is_count=True,
            ),
        ),
    ),
    Name(
        "Cat",
        "cat categorical multinoulli discrete",
        (_CHANCE,),
        (
            Convention("counts from 1", "1", _of(CATEGORICAL), is_count=True),
            Convention(
                "counts from 0", "0", _of(CATEGORICAL, lambda chances: (_from_zero(chances),)), is_count=True
            ),
        ),
    ),
    _plain(BERNOULLI, "B bernoulli bern ber be", _CHANCE),
    _plain(BINOMIAL, "B binomial binom bin bi binomiale", "n N size", _CHANCE),
    _plain(BETA, "B beta bet be bêta", "alpha a", "beta b"),
    _plain(POISSON, "P poisson poiss pois poi po", "lambda mu rate mean"),
    _plain(LAPLACE, "L laplace lap", _CENTRE, "b scale"),
    _plain(UNIFORM, "U uniform unif uniforme", "a min", "b max"),
    _plain(DISCRETE_UNIFORM, "discreteuniform du dunif discunif", "a min", "b max"),
    _plain(CHI_SQUARED, "chi chisquared chisquare chisq", _DEGREES),
    _plain(STUDENT, "t T student studentt st", _DEGREES),
    Name(
        "LogNormal",
        "lognormal lognorm lognormale",
        (_CENTRE, "v"),
        (
            Convention("takes a variance", "variance var sigma^2 s^2 tau^2", _of(LOG_NORMAL)),
            Convention("takes a deviation", "sd sigma sdlog s", _of(LOG_NORMAL, lambda m, s: (m, s**2))),
        ),
    ),
    _plain(DIRICHLET, "D dir dirichlet", "alpha"),
)


def _from_zero(chances: Vector) -> Vector:
    _, index, first, last = split_binder(chances)
    return Vector(entry(chances, index + first), (index, 0, last - first))
