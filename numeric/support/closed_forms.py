"""The course's closed forms as Python functions. Each is lambdified from its derivation on first use."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache, partial, wraps
from typing import TYPE_CHECKING, Any

from mpmath import MPContext
from sympy import Expr, Sum, Symbol, Tuple, exp, expand_log, gamma, lambdify, log, loggamma, symbols
from sympy import beta as euler_beta

from derive.algebra import substitute
from derive.algebra.givens import Givens
from derive.algebra.operators import Determinant, split_binder
from derive.algebra.primitives import sigmoid
from derive.blackboard.letters import CLASSES, K, array, i, j, r
from derive.blackboard.model import phi
from derive.formulas import laplace, lasso, logistic, models, priors, softmax
from derive.kernels import ArrayFunction, stabilise
from derive.kernels.precise import in_mpmath
from numeric.support import LateModule

if TYPE_CHECKING:
    from derive.formulas import bernoulli, beta, densities, events, firth
else:  # a fit needs none of these chapters
    bernoulli, beta = LateModule("derive.formulas.bernoulli"), LateModule("derive.formulas.beta")
    densities, events = LateModule("derive.formulas.densities"), LateModule("derive.formulas.events")
    firth = LateModule("derive.formulas.firth")

Function = Callable[..., Any]


def _lambdified(build: Callable[[], Function]) -> Function:
    """Stand for the function that `build` returns. Nothing is derived before the first call."""
    built = cache(build)
    return wraps(build)(lambda *arguments: built()(*arguments))


def _on_arrays(expression: Expr, *arguments: Expr) -> Function:
    """The arguments may be any parts of the expression, such as an entry or a whole sum."""
    return ArrayFunction(*_with_plain_names(expression, arguments))


def _exactly(expression: Expr, *arguments: Expr) -> Function:
    """With Python's own arithmetic."""
    renamed, names = _with_plain_names(expression, arguments)
    return lambdify(names, renamed, "math")


def _precisely(context: MPContext, expression: Expr, *arguments: Expr) -> Function:
    return in_mpmath(*_with_plain_names(expression, arguments), {}, context)


def _with_plain_names(expression: Expr, arguments: tuple[Expr, ...]) -> tuple[Expr, list[Expr]]:
    names = {part: Symbol(f"argument{place}", real=True) for place, part in enumerate(arguments)}
    renamed = expression.xreplace(names)
    if left := renamed.free_symbols - set(names.values()):
        raise TypeError(f"{expression} also depends on {left}")
    return renamed, list(names.values())


def _definition(givens: Givens, name: Expr) -> Expr:
    declaration = givens.declaration(name)
    if declaration is None:
        raise LookupError(f"{name} is not defined")
    return declaration.value


# Descent and the lasso


@_lambdified
def descent_step() -> Function:
    """(coefficients, gradient, step size) → new coefficients."""
    return _on_arrays(logistic.descent_step().value, logistic.beta[j], logistic.g[j], logistic.eta)


@_lambdified
def weight_decay_step() -> Function:
    """(coefficients, gradient of the data's loss, step size, the prior's deviation) → new coefficients."""
    return _on_arrays(
        priors.update().value, priors.W[r, j], softmax.gradient().value, logistic.eta, models.lam
    )


@_lambdified
def soft_threshold() -> Function:
    """(values, rates, step size) → the values moved towards 0, but not past it."""
    return _on_arrays(lasso.soft_threshold().value, lasso.v, lasso.lam, lasso.eta)


@_lambdified
def largest_l1() -> Function:
    """(gradient of the loss where every slope is 0) → the least l1 that keeps them there."""
    each, *_ = split_binder(lasso.largest_penalty().value)
    (gradient,) = each.atoms(Sum)
    function = _on_arrays(each, gradient)
    return lambda gradient: float(function(gradient).max(initial=0))


# Jeffreys' prior


@_lambdified
def jeffreys_penalty() -> Function:
    """(ln det of the Hessian of the data's loss) → the penalty."""
    return _exactly(*_with_log_determinant(firth.penalty().value))


@cache
def jeffreys_slope(context: MPContext | None = None) -> Function:
    """(a row's score, its variance) → the factor of the row's features in the gradient of the penalty."""
    gradient, p = firth.penalty_gradient().value, firth.p[i]
    (total,) = gradient.atoms(Sum)
    factor = gradient.xreplace({total: total.function / phi[i, j]})
    stable = factor.xreplace({1 - p: sigmoid(-models.z), p: sigmoid(models.z)})
    return (partial(_precisely, context) if context else _on_arrays)(stable, models.z, firth.v[i])


def _with_log_determinant(logarithm: Expr) -> tuple[Expr, Symbol]:
    """A determinant itself would overflow."""
    (volume,), name = logarithm.atoms(Determinant), Symbol("log_determinant", real=True)
    return expand_log(logarithm.xreplace({volume: exp(name)}), force=True), name


# Events. These use plain arithmetic, so fractions stay exact.


@_lambdified
def conditional() -> Function:
    """(P(H and E), P(E)) → P(H | E)."""
    return _exactly(_definition(events.TWO_EVENTS, events.P_H_given_E), events.P_H_and_E, events.P_E)


@_lambdified
def bayes_rule() -> Function:
    """(P(H), P(E | H), P(E)) → P(H | E)."""
    return _exactly(events.rule().value, events.P_H, events.P_E_given_H, events.P_E)


@_lambdified
def total_probability() -> Function:
    """(each P(Mₖ), each P(E | Mₖ)) → P(E)."""
    term, index, *_ = split_binder(events.total_probability().value)
    function = _exactly(term, events.prior[index], events.likelihood[index])
    return lambda priors, likelihoods: sum(map(function, priors, likelihoods))


@_lambdified
def screening() -> Function:
    """(prevalence, sensitivity, rate of false positives) → P(ill | positive)."""
    return _exactly(events.screening().value, events.prevalence, events.sensitivity, events.false_positives)


# Beliefs and densities, as logarithms, which do not underflow.


@_lambdified
def log_beliefs() -> Function:
    """(ln of prior times likelihood, with the models on the last axis) → ln of each model's posterior."""
    return _in_log_space(events.models().value, r)


@_lambdified
def log_total_probability() -> Function:
    """(the same) → ln of the evidence."""
    return _in_log_space(events.total_probability().value)


def _in_log_space(expression: Expr, *indices: Expr) -> Function:
    joint = array("log_joint")
    in_logs = substitute(
        expression, {events.likelihood: lambda model: exp(joint[model]) / events.prior[model]}
    )
    return ArrayFunction(stabilise(log(in_logs), CLASSES), (joint,), indices, K)


@_lambdified
def log_posterior() -> Function:
    """(ln likelihood, ln prior, ln evidence) → ln of the posterior density, at one value of θ."""
    parts = (densities.likelihood(densities.theta), densities.prior(densities.theta), densities.evidence)
    logarithms = symbols("a b c", real=True)
    in_logs = densities.posterior_density().value.xreplace(
        dict(zip(parts, map(exp, logarithms), strict=True))
    )
    return _exactly(expand_log(log(in_logs)), *logarithms)


@_lambdified
def gaussian_log_density() -> Function:
    """(distance from the mean, standard deviation) → ln of the density."""
    return _on_arrays(stabilise(log(models.GAUSSIAN), Givens(models.DEVIATION)), models.w, models.lam)


@_lambdified
def laplace_log_evidence() -> Function:
    """(−ln of likelihood times prior at the optimum, ln det of its Hessian, its size) → ln of the evidence."""
    in_logs, logarithm = _with_log_determinant(log(laplace.evidence().value))
    return _exactly(in_logs, Symbol("J_0", real=True), logarithm, Symbol("d", integer=True))


# A coin with a Beta prior. The arguments are (successes, throws, a, b), unless others are given.


def _of_coin(expression: Expr, lambdify: Callable[..., Function] = _exactly) -> Function:
    return lambdify(expression, beta.S, beta.n, beta.a, beta.b)


@_lambdified
def beta_parameters() -> Function:
    return _of_coin(Tuple(*beta.conjugate().value.args[1:]))


@_lambdified
def beta_predictive() -> Function:
    return _of_coin(beta.predictive().value)


@_lambdified
def beta_mode() -> Function:
    return _of_coin(beta.most_probable().value)


@lru_cache(maxsize=64)
def beta_log_evidence(context: MPContext) -> Function:
    return _of_coin(_beta_logarithm(beta.normaliser().value), partial(_precisely, context))


@lru_cache(maxsize=64)
def beta_log_parts(context: MPContext) -> tuple[Function, Function]:
    """The two terms of ln Beta(q | a, b): one of (q, a, b), and one of (a, b)."""
    density = _definition(beta.BETA, beta.Beta(beta.q, beta.a, beta.b))
    constant, kernel = _beta_logarithm(density).as_independent(beta.q, as_Add=True)
    return _precisely(context, kernel, beta.q, beta.a, beta.b), _precisely(context, constant, beta.a, beta.b)


@_lambdified
def beta_log_density() -> Function:
    """(q, a, b) → ln Beta(q | a, b)."""
    density = _definition(beta.BETA, beta.Beta(beta.q, beta.a, beta.b))
    return _on_arrays(_beta_logarithm(density), beta.q, beta.a, beta.b)


def _beta_logarithm(expression: Expr) -> Expr:
    with_gammas = expression.replace(euler_beta, lambda *pair: euler_beta(*pair).rewrite(gamma))
    return expand_log(log(with_gammas), force=True).replace(
        lambda part: isinstance(part, log) and isinstance(part.args[0], gamma),
        lambda part: loggamma(*part.args[0].args),
    )


@_lambdified
def bernoulli_mle() -> Function:
    """(successes, throws) → the likeliest bias."""
    return _exactly(bernoulli.mle().value, bernoulli.S, bernoulli.n)


@_lambdified
def bernoulli_information() -> Function:
    """(bias) → the Fisher information of one throw."""
    return _exactly(bernoulli.fisher().value, bernoulli.q)


# The sigmoid


@_lambdified
def location_scale_curve() -> Function:
    """(x, midpoint, width) → the probability."""
    curve = _definition(logistic.location_scale().givens, logistic.p)
    return _on_arrays(curve, logistic.x, logistic.mu, logistic.scale)
