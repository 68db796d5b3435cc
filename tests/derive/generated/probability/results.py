"""Results that textbooks state. Each formula is confirmed at random parameters, then set in symbols or numbers."""

from contextlib import suppress
from fractions import Fraction
from functools import partial

from tests.derive.generated.exercise import Exercise, agree, answered, confirm, renamed, require, rows
from tests.derive.generated.formulas import value
from tests.derive.generated.probability import parameters
from tests.derive.generated.probability.joint import Joint
from tests.derive.generated.probability.notation import Author, Question
from tests.derive.generated.probability.parameters import in_numbers, in_symbols

# A model, and indented below it: question ;; answer ;; wrong answer [;; further givens, for the claim in symbols]
ONE_VARIABLE = r"""
X ~ Normal(`\mu`, `\sigma^2`)
  E X^3 ;; \mu^3 + 3\mu\sigma^2 ;; \mu^3 + \mu\sigma^2
  E e^{X/4} ;; e^{\mu/4 + \sigma^2/32} ;; e^{\mu/4}
  E X given X > `\mu` ;; \mu + \sigma\sqrt{2/\pi} ;; \mu
  P X \le `x` ;; \Phi\left(\frac{x - \mu}{\sigma}\right) ;; \Phi\left(\frac{\mu - x}{\sigma}\right)
X ~ Bernoulli(`p`)
  Var 2X - 1 ;; 4p(1-p) ;; 2p(1-p)
X ~ Bin(`n`, `p`)
  E X(X-1) ;; n(n-1)p^2 ;; n^2 p^2
  E X given X \ge 1 ;; \frac{n p}{1 - (1-p)^n} ;; n p
X ~ Poisson(`\lambda`)
  E \frac{1}{X+1} ;; \frac{1 - e^{-\lambda}}{\lambda} ;; \frac{1}{\lambda + 1}
  P X = `k` given X > 0 ;; \frac{\lambda^k}{k!(e^\lambda - 1)} ;; \frac{\lambda^k e^{-\lambda}}{k!} ;; k \ge 1
X ~ Geom(`p`)
  Var X ;; \frac{1-p}{p^2} ;; \frac{1}{p^2}
  P X > `j + k` given X > `j` ;; (1-p)^k ;; (1-p)^{j+k}
X ~ NB(`r`, `p`)
  E X ;; \frac{r(1-p)}{p} ;; r(1-p)
  P X = `k` ;; \binom{k+r-1}{k} p^r (1-p)^k ;; \binom{k+r}{k} p^r (1-p)^k
X ~ Die(1, `n`)
  Var X ;; \frac{n^2 - 1}{12} ;; \frac{n^2 + 1}{12}
X ~ Beta(`\alpha`, `\beta`)
  Var X ;; \frac{\alpha\beta}{(\alpha+\beta)^2(\alpha+\beta+1)} ;; \frac{\alpha\beta}{(\alpha+\beta)^2}
  E \frac{X}{1-X} ;; \frac{\alpha}{\beta - 1} ;; \frac{\alpha}{\beta} ;; \beta > 1
X ~ Gamma(`a`, `b`)
  E X^2 ;; \frac{a(a+1)}{b^2} ;; \frac{a^2}{b^2}
  E 1/X ;; \frac{b}{a-1} ;; \frac{b}{a} ;; a > 1
  f X = `x` ;; \frac{b^a}{\Gamma(a)} x^{a-1} e^{-b x} ;; \frac{b^a}{\Gamma(a)} x^{a} e^{-b x} ;; x > 0
X ~ InvGamma(`a`, `b`)
  E X ;; \frac{b}{a-1} ;; \frac{b}{a+1} ;; a > 1
X ~ InvGamma(`a + 2`, `b`)
  Var X ;; \frac{b^2}{a(a+1)^2} ;; \frac{b^2}{(a+1)^2}
X ~ Exp(`\lambda`)
  E X given X > `t` ;; t + \frac{1}{\lambda} ;; \frac{1}{\lambda}
  f X = `-x` ;; 0 ;; \lambda e^{\lambda x} ;; x > 0
X ~ Laplace(`\mu`, `s`)
  Var X ;; 2s^2 ;; s^2
X ~ Uniform(0, `b`)
  Var X given X < `b/2` ;; \frac{b^2}{48} ;; \frac{b^2}{24}
  f X = `b + x` ;; 0 ;; \frac{1}{b} ;; x > 0
X ~ Chi(`\nu`)
  E X^2 ;; \nu(\nu + 2) ;; \nu(\nu + 1)
X ~ Student(`\nu`)
  Var X ;; \frac{\nu}{\nu - 2} ;; \frac{\nu}{\nu - 1} ;; \nu > 2
"""
SEVERAL_VARIABLES = r"""
X ~ Poisson(`\lambda`) & Y ~ Poisson(`\kappa`) & S := X + Y
  E X given S at k ;; \frac{\lambda S}{\lambda + \kappa} ;; \lambda
  Cov X and S ;; \lambda ;; \lambda + \kappa
  P S = 1 ;; (\lambda + \kappa) e^{-\lambda - \kappa} ;; \lambda \kappa e^{-\lambda - \kappa}
X_1 ~ Exp(`\lambda`) & X_2 ~ Exp(`\kappa`)
  P X_2 > X_1 ;; \frac{\lambda}{\lambda + \kappa} ;; \frac{1}{\lambda + \kappa}
  E \min(X_1, X_2) ;; \frac{1}{\lambda + \kappa} ;; \frac{1}{\lambda} + \frac{1}{\kappa}
X ~ Normal(`m`, `s^2`) & Y ~ Normal(`\mu`, `t^2`)
  Var X - 2Y ;; s^2 + 4t^2 ;; s^2 + 2t^2
  Var X Y ;; s^2 t^2 + m^2 t^2 + \mu^2 s^2 ;; s^2 t^2
  Cov X + Y and X - Y ;; s^2 - t^2 ;; s^2 + t^2
X ~ Gamma(`a`, `\lambda`) & Y ~ Gamma(`b`, `\lambda`)
  E \frac{X}{X+Y} ;; \frac{a}{a+b} ;; \frac{a}{b}
Z ~ Normal(0, 1) & Y := `m` + `s` Z
  Cov Y and Z ;; s ;; s^2
U ~ Uniform(0, 1) & Y := U^2 => Y ~ Beta(1/2, 1)
  f Y = `u` ;; \frac{1}{2\sqrt{u}} ;; \frac{1}{\sqrt{u}}
M ~ Poisson(`\lambda`) & X | M ~ Bin(M, `p`)
  Var X ;; \lambda p ;; \lambda p (1-p)
  E M given X = `k` ;; k + \lambda(1-p) ;; \frac{k}{p}
X ~ Uniform(0, `b`) & Y | X ~ Uniform(0, X)
  Cov X and Y ;; \frac{b^2}{24} ;; \frac{b^2}{12}
Z ~ Bernoulli(`p`) & X | Z ~ Normal(`m` Z, `s^2`)
  Var X ;; s^2 + m^2 p(1-p) ;; s^2 + m^2 p
"""
FAMILIES = r"""
X_i ~ Bernoulli(`p`) & S := \sum_{i=1}^{`N`} X_i => X_1 ~ Bernoulli(p) & R ~ Bin(N-1, p) & S := X_1 + R
  Var S ;; N p (1-p) ;; N^2 p (1-p)
  Cov X_1 and S ;; p(1-p) ;; 0
X_i ~ Bernoulli(`p`) & S := \sum_{i=1}^{`n`} X_i => X_1 ~ Bernoulli(p) & R ~ Bin(n-1, p) & S := X_1 + R
  P S = `k` ;; \binom{n}{k} p^k (1-p)^{n-k} ;; p^k (1-p)^{n-k} ;; k \le n
  E X_1 given S at k ;; \frac{S}{n} ;; p
X_i ~ Poisson(`\lambda`) & T := \sum_{i=1}^{`N`} X_i => T ~ Poisson(N \lambda)
  E T^2 ;; N\lambda + N^2\lambda^2 ;; N(\lambda + \lambda^2)
X_i ~ Normal(`\mu`, `\sigma^2`) & M := \frac{1}{`N`} \sum_{i=1}^{`N`} X_i => M ~ Normal(\mu, \sigma^2/N)
  Var M ;; \frac{\sigma^2}{N} ;; \frac{\sigma^2}{N^2}
X_i ~ Normal(0, 1) & Q := \sum_{i=1}^{`n`} X_i^2 => Q ~ Chi(n)
  Var Q ;; 2n ;; 3n
X_i ~ Exp(`\lambda`) & T := \sum_{i=1}^{`n`} X_i => T ~ Gamma(n, \lambda)
  E T^2 ;; \frac{n(n+1)}{\lambda^2} ;; \frac{2n}{\lambda^2}
X_i ~ Uniform(0, `b`) => X_1 ~ Uniform(0, b) & X_2 ~ Uniform(0, b)
  E \max(X_1, X_2) ;; \frac{2b}{3} ;; \frac{b}{2}
  E X_1 + X_2 given X_1 at u ;; X_1 + \frac{b}{2} ;; 2X_1
"""
BAYES = r"""
\theta ~ Beta(`a`, `b`) & X | \theta ~ Bin(`n`, \theta)
  law \theta given X = `k` ;; Beta(`a + k`, `b + n - k`) ;; Beta(`a + k`, `b + n`) ;; k \le n
  E \theta given X = `k` ;; \frac{a + k}{a + b + n} ;; \frac{a + k - 1}{a + b + n - 2} ;; k \le n
  Var X ;; \frac{n a b (a+b+n)}{(a+b)^2 (a+b+1)} ;; \frac{n a b}{(a+b)^2}
  Var X given \theta at u ;; n\theta(1-\theta) ;; \theta(1-\theta)
  Cov X and \theta ;; \frac{n a b}{(a+b)^2(a+b+1)} ;; 0
\theta ~ Uniform(0, 1) & X | \theta ~ Bin(`n`, \theta) & Y | \theta ~ Bernoulli(\theta)
  P X = `k` ;; \frac{1}{n+1} ;; \frac{1}{n} ;; k \le n
  P Y = 1 given X = `k` ;; \frac{k+1}{n+2} ;; \frac{k}{n} ;; k \le n
  f \theta = `u` given X = `n` ;; (n+1) u^n ;; u^n
\theta ~ Beta(`\alpha`, `\beta`) & X | \theta ~ Geom(\theta)
  law \theta given X = `k` ;; Beta(`\alpha + 1`, `\beta + k - 1`) ;; Beta(`\alpha + k`, `\beta + k - 1`) ;; k \ge 1
\theta ~ Beta(`a`, `b`) & X | \theta ~ NB(`r`, \theta)
  law \theta given X = `k` ;; Beta(`a + r`, `b + k`) ;; Beta(`a + 1`, `b + k`)
\lambda ~ Gamma(`a`, `b`) & X | \lambda ~ Poisson(\lambda) & Y | \lambda ~ Poisson(\lambda)
  law \lambda given X = `k` ;; Gamma(`a + k`, `b + 1`) ;; Gamma(`a + k`, `b`)
  law \lambda given X = `j` and Y = `k` ;; Gamma(`a + j + k`, `b + 2`) ;; Gamma(`a + j + k`, `b + 1`)
  Var \lambda given X = `k` ;; \frac{a + k}{(b+1)^2} ;; \frac{a + k}{b+1}
  P X = 0 ;; \left(\frac{b}{b+1}\right)^a ;; e^{-a/b}
  E Y given X = `k` ;; \frac{a + k}{b + 1} ;; \frac{a}{b}
\lambda ~ Gamma(`\alpha`, `\beta`) & X | \lambda ~ Exp(\lambda)
  law \lambda given X = `x` ;; Gamma(`\alpha + 1`, `\beta + x`) ;; Gamma(`\alpha + x`, `\beta + 1`) ;; x > 0
  f X = `x` ;; \frac{\alpha\beta^\alpha}{(\beta+x)^{\alpha+1}} ;; \frac{\beta^\alpha}{(\beta+x)^\alpha} ;; x > 0
\mu ~ Normal(`m`, `t^2`) & X | \mu ~ Normal(\mu, `s^2`) & Y | \mu ~ Normal(\mu, `s^2`)
  E \mu given X = `x` ;; \frac{s^2 m + t^2 x}{s^2 + t^2} ;; \frac{t^2 m + s^2 x}{s^2 + t^2}
  Var Y given X = `x` ;; s^2 + \frac{s^2 t^2}{s^2 + t^2} ;; \frac{s^2 t^2}{s^2 + t^2}
  Var X ;; s^2 + t^2 ;; s^2
\mu ~ Normal(0, `t^2`) & X | \mu ~ Normal(\mu, 1)
  law \mu given X = `x` ;; Normal(`\frac{t^2 x}{1+t^2}`, `\frac{t^2}{1+t^2}`) ;; Normal(`x`, `\frac{t^2}{1+t^2}`)
V ~ InvGamma(`a`, `b`) & X | V ~ Normal(0, V)
  law V given X = `x` ;; InvGamma(`a + 1/2`, `b + x^2/2`) ;; InvGamma(`a + 1`, `b + x^2`)
\theta ~ Beta(`a`, `b`) & X_i | \theta ~ Bernoulli(\theta) & S := \sum_{i=1}^{`n`} X_i
    => \theta ~ Beta(a, b) & S ~ Bin(n, \theta)
  law \theta given S = `k` ;; Beta(`a + k`, `b + n - k`) ;; Beta(`a + n - k`, `b + k`) ;; k \le n
\theta ~ Beta(`a`, `b`) & X_i | \theta ~ Bernoulli(\theta)
    => \theta ~ Beta(a, b) & X_1 ~ Bernoulli(\theta) & X_2 ~ Bernoulli(\theta) & X_3 ~ Bernoulli(\theta)
  P X_3 = 1 given X_1 = 1 and X_2 = 0 ;; \frac{a+1}{a+b+2} ;; \frac{a+1}{a+b+1}
  Cov X_1 and X_2 ;; \frac{a b}{(a+b)^2(a+b+1)} ;; 0
\theta ~ Dirichlet(`a`, `b`, `c`) & X | \theta ~ Cat(\theta)
    => \theta_1 ~ Beta(a, b+c) & V ~ Beta(b, c) & \theta_2 := (1-\theta_1) V
    & X ~ Cat(\theta_1, \theta_2, 1-\theta_1-\theta_2)
  Var \theta_1 ;; \frac{a(b+c)}{(a+b+c)^2(a+b+c+1)} ;; \frac{a(b+c)}{(a+b+c)^2}
  E \theta_1 \theta_2 ;; \frac{a b}{(a+b+c)(a+b+c+1)} ;; \frac{a b}{(a+b+c)^2}
  P X = 2 ;; \frac{b}{a+b+c} ;; \frac{b+1}{a+b+c+3}
  E \theta_1 given X = 1 ;; \frac{a+1}{a+b+c+1} ;; \frac{a+1}{a+b+c}
"""


def _entries(table):
    model = ""
    for line in table.strip().replace("\n    ", " ").splitlines():
        if line.startswith(" "):
            yield model, *rows(line)[0]
        else:
            model = line


def _truths(model, asked, points):
    question = Question.of(in_symbols(asked))
    fixed = [each.split(" at ") for each in question.conditions if " at " in each]
    for point in points:
        answer = Joint(parameters.computed(model), point).answer(question)
        yield point | {name: point[letter] for name, letter in fixed}, float(answer)


def _is_the_law(model, asked, law, point):
    """Whether the density from the definition is that of the named law, at three of its quantiles."""
    question = Question.of(in_symbols(asked))
    (name,) = question.terms
    named, joint = Joint([f"{name} ~ {in_symbols(law)}"], point), Joint(parameters.computed(model), point)
    places = [(f"{name} = {named.quantile(name, share):.6f}",) for share in (0.2, 0.5, 0.9)]
    return all(
        agree(
            joint.answer(Question("f", place, question.conditions)), named.answer(Question("f", place)), 1e-6
        )
        for place in places
    )


def _exactly(formula, point):
    """A fraction where the formula is rational."""
    with suppress(TypeError):  # a fraction met a number of mpmath
        if isinstance(found := value(formula, point, Fraction), Fraction):
            return found
    return float(value(formula, point))


def result(entry, random):
    author, points = Author(random), [parameters.drawn(random) for _ in range(2)]
    is_symbolic = " at " in entry[1] or random.random() < 0.55
    model, asked, right, wrong, *extra = renamed(entry, "N", "n") if is_symbolic else entry
    written = in_symbols if is_symbolic else partial(in_numbers, point=points[0], random=random)
    given = [author.laws(written(each)) for each in parameters.stated(model)]
    if is_symbolic:
        given += [*parameters.declared(f"{model} {asked}"), *extra]
    left = author.question(Question.of(written(asked)))
    if asked.startswith("law "):
        assert all(_is_the_law(model, asked, right, point) for point in points), (asked, right)
        require(not _is_the_law(model, asked, wrong, points[0]), wrong)
        return Exercise(*(author.laws(f"{left} ~ {written(each)}") for each in (right, wrong)), given)
    pair = confirm(left, right, wrong, list(_truths(model, asked, points)))
    if is_symbolic:
        return Exercise(*pair, given)
    return answered(random, left, _exactly(right, points[0]), [_exactly(wrong, points[0])], given)


KINDS = [
    partial(result, entry)
    for table in (ONE_VARIABLE, SEVERAL_VARIABLES, FAMILIES, BAYES)
    for entry in _entries(table)
]
