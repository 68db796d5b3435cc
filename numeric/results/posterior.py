"""From a fit to its posterior: draws from it, or Laplace's approximation where that is shown to do as well."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from numeric.bayes.sampling.frames import Frame
from numeric.bayes.sampling.importance import is_nearly_normal, log_integral
from numeric.bayes.sampling.running import run
from numeric.bayes.sampling.target import Target
from numeric.errors import NoHessianError
from numeric.objective.problem import Problem
from numeric.results.curvature import Curvature
from numeric.results.draws import Draws
from numeric.results.evidence import log_factor
from numeric.results.laplace import LaplacePosterior
from numeric.results.state import Record, coefficients_of, curvature_of, labels_of, problem_of, terms_of
from numeric.solvers.iteration import Solution
from numeric.solvers.preconditioners import LARGEST_HESSIAN
from numeric.support import progress
from numeric.support.arguments import read_count
from numeric.support.arrays import Array, dense
from numeric.support.wording import listed, shown

DRAWS = 4000
_METHODS = ("auto", "laplace", "draws")
_ROWS = 96  # of each kind, at which Laplace's probabilities are checked
_BEYOND = 2.0  # how far past two rows they are checked too, in distances between them


@np.errstate(all="ignore")
def posterior_of(fit: Record, method: str) -> LaplacePosterior | Draws:
    if method not in _METHODS:
        raise ValueError(f"unknown method {shown(method)}: there are {listed(_METHODS)}")
    curvature_of(fit)
    if method == "laplace" or (method == "auto" and fit.state.problem is None):
        return LaplacePosterior(fit)
    with progress.Task("Posterior"):
        target = _target(fit)
        target.check_tails(terms_of(fit))
        if method == "auto" and is_nearly_normal(target, _probabilities(fit, target)):
            return LaplacePosterior(fit, is_checked=True)
        return _draw(fit, target, DRAWS, 0)


@np.errstate(all="ignore")
def sample_of(fit: Record, draws: int, seed: int) -> Draws:
    draws, seed = read_count(draws, "draws"), read_count(seed, "seed", least=0)
    with progress.Task("Sampling"):
        target = _target(fit)
        target.check_tails(terms_of(fit))
        return _draw(fit, target, draws, seed)


@np.errstate(all="ignore")
def with_data(fit: Record, problem: Problem) -> Record:
    """A stored fit, as it was before it lost its data."""
    state = replace(fit.state, problem=replace(problem, features=problem.features.owned()), is_loaded=False)
    objective = problem.objective(state.penalty)
    point = objective.point_of(np.atleast_2d(coefficients_of(fit)))
    if not abs((loss := objective.value(point)) - fit.loss) <= 1e-6 * abs(fit.loss) + 1e-12:
        raise ValueError(
            f"these are not the data of the fit: its loss on them is {loss:.8g}, and was {fit.loss:.8g}. "
            "Pass the same rows, weights, offset and trials, or make a new fit"
        )
    if not state.curvature and state.penalty.is_smooth and fit.converged:
        if objective.size > LARGEST_HESSIAN:
            raise NoHessianError(
                f"a posterior is limited to {LARGEST_HESSIAN} coefficients, not {objective.size}"
            )
        solution = Solution(point, [loss], True, objective.at(point, with_hessian=True).hessian)
        state.curvature = Curvature.of(objective, solution, problem.is_floating)
    return replace(fit, state=state)


def _target(fit: Record) -> Target:
    curvature, objective = curvature_of(fit), problem_of(fit, "sampling").objective(fit.state.penalty)
    root = objective.point_of(curvature.original_modes[: objective.size])
    return Target(objective, Frame(objective.point_of(np.atleast_2d(coefficients_of(fit))), root))


def _draw(fit: Record, target: Target, count: int, seed: int) -> Draws:
    """A shift of all the classes is drawn apart from the chains, after their checks, which its noise would blunt."""
    objective, labels, shape = target.objective, labels_of(fit), coefficients_of(fit).shape
    is_floating, is_free = problem_of(fit, "sampling").is_floating, np.zeros(shape, dtype=bool)
    is_free[tuple(zip(*labels, strict=True))] = True

    def report(points: Array) -> Array:
        matrices = objective.coefficients(points)
        if is_floating and objective.prior.covered.start:
            matrices[..., 0] -= matrices[..., 0].mean(axis=1, keepdims=True)
        return matrices.reshape(-1, *shape)[:, is_free]

    def laid_out(values: Array, fixed: float) -> Array:
        if is_free.all():
            return values.reshape(*values.shape[:-1], *shape)
        whole = np.full((*values.shape[:-1], *shape), fixed)
        whole[..., is_free] = values
        return whole

    found = run(
        target, count, seed, report, [" of ".join(map(shown, each[::-1])) for each in labels.values()]
    )
    chains = laid_out(found.values, 0.0)
    if is_floating and objective.penalty.is_gaussian:
        means, deviations = (
            each / objective.design.units.scales
            for each in (objective.prior.means, objective.prior.deviations)
        )
        normals = np.random.default_rng([seed, 2]).standard_normal((*chains.shape[:2], 1, shape[1]))
        chains += means + normals * np.nan_to_num(deviations, posinf=0) / np.sqrt(shape[0])
    return Draws(
        fit=fit,
        chains=chains,
        ess=laid_out(found.ess, float(chains.shape[0] * chains.shape[1])),
        r_hat=laid_out(found.r_hat, 1.0),
        divergences=found.divergences,
        integral=partial(_evidence, seed=seed),
    )


@np.errstate(all="ignore")
def _evidence(draws: Draws, seed: int) -> tuple[float, float]:
    factor, target = log_factor(draws.fit, curvature_of(draws.fit).layout), _target(draws.fit)
    objective = target.objective
    points = objective.point_of(
        draws.chains.reshape(*draws.chains.shape[:2], *objective.layout.basis.shape[:1], -1)
    )
    with progress.Task("Evidence"):
        logarithm, error = log_integral(target, points, seed)
    units = np.log(objective.design.units.scales)[objective.layout.entries()[1]].sum()
    return float(logarithm + factor - units), error


def _probabilities(fit: Record, target: Target) -> Callable[[Array], Array]:
    """Those that Laplace's approximation must get right, as a function of points.

    They are those of the classes at some rows. For another outcome, whether each coefficient lies below some marks.
    """
    objective, likelihood = target.objective, fit.state.likelihood
    if fit.classes is None:
        centre = objective.coefficients(target.laplace.centre)
        marks = centre + np.multiply.outer(
            [-1, 0, 1], np.hypot.reduce(np.abs(objective.coefficients(target.laplace.root)))
        )
        return lambda points: (objective.coefficients(points)[:, None] < marks).reshape(len(points), -1)
    rows, offsets = _probes(target)

    def of(points: Array) -> Array:
        scores = (objective.layout.expand(points) @ rows.T + offsets).swapaxes(0, 1)
        chances = np.exp(-likelihood.class_losses(scores.reshape(likelihood.count, -1)))
        return chances[:, int(chances.shape[1] == 2) :].reshape(len(points), -1)

    return of


def _probes(target: Target) -> tuple[Array, Array | float]:
    """Rows of Φ and their offsets: usual rows, those with a column's extremes, and points on lines through two."""
    objective, generator = target.objective, np.random.default_rng(0)
    X, count = objective.design.X, max(_ROWS // max(objective.likelihood.count - 1, 1), 8)
    extremes = np.unique([X.argmin(axis=0), X.argmax(axis=0)])
    usual = generator.choice(X.shape[0], min(count, X.shape[0]), replace=False)
    chosen = np.union1d(usual, generator.permutation(extremes)[:count])
    first, second = np.eye(len(chosen))[generator.integers(len(chosen), size=(2, count))]
    shares = generator.uniform(-_BEYOND, 1 + _BEYOND, (count, 1))
    mixtures = np.vstack([np.eye(len(chosen)), first + shares * (second - first)])
    offsets = 0.0 if objective.offsets is None else objective.offsets[:, chosen] @ mixtures.T
    return mixtures @ dense(objective.design.units.rows(X[chosen])), offsets
