"""From a fit to its posterior: draws from it, or Laplace's approximation where that is shown to do as well."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial

import numpy as np

from numeric.bayes.sampling.frames import Frame
from numeric.bayes.sampling.importance import is_nearly_normal, log_integral
from numeric.bayes.sampling.probes import probabilities_to_check
from numeric.bayes.sampling.refusals import check_samplable
from numeric.bayes.sampling.running import run
from numeric.bayes.sampling.target import Target
from numeric.errors import NoHessianError
from numeric.objective.problem import Problem
from numeric.results.curvature import Curvature
from numeric.results.draws import Draws
from numeric.results.evidence import log_factor
from numeric.results.laplace import LaplacePosterior
from numeric.results.state import (
    Record,
    coefficients_of,
    curvature_of,
    is_floating,
    labels_of,
    point_in,
    problem_of,
    terms_of,
)
from numeric.solvers.iteration import Solution
from numeric.solvers.preconditioners import LARGEST_HESSIAN
from numeric.support import progress, threads
from numeric.support.arguments import read_count
from numeric.support.arrays import Array
from numeric.support.wording import listed, shown

DRAWS = 4000
_METHODS = ("auto", "laplace", "draws")
_CHEAP = 3000  # rows times coefficients; up to here `posterior` takes more draws, in a fraction of a second
_NARROW = 256


def posterior_of(fit: Record, method: str) -> LaplacePosterior | Draws:
    if method not in _METHODS:
        raise ValueError(f"unknown method {shown(method)}: there are {listed(_METHODS)}")
    curvature_of(fit)
    if method == "laplace" or (method == "auto" and fit.state.problem is None):
        return LaplacePosterior(fit)
    with _working_on(fit, "Posterior") as target:
        if method == "auto" and is_nearly_normal(target, probabilities_to_check(target)):
            return LaplacePosterior(fit, is_checked=True)
        is_cheap = target.objective.is_convex and target.objective.row_count * target.size <= _CHEAP
        return _draw(fit, target, 4 * DRAWS if is_cheap else DRAWS, 0)


def sample_of(fit: Record, draws: int, seed: int) -> Draws:
    draws, seed = read_count(draws, "draws"), read_count(seed, "seed", least=0)
    with _working_on(fit, "Sampling") as target:
        return _draw(fit, target, draws, seed)


@np.errstate(all="ignore")
def with_data(fit: Record, problem: Problem) -> Record:
    """A stored fit, as it was before it lost its data."""
    state = replace(fit.state, problem=replace(problem, features=problem.features.owned()), is_loaded=False)
    objective = problem.objective(state.penalty)
    point = point_in(objective, fit)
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


@contextmanager
def _working_on(fit: Record, title: str) -> Iterator[Target]:
    curvature, objective = curvature_of(fit), problem_of(fit, "sampling").objective(fit.state.penalty)
    centre = point_in(objective, fit)
    laplace = Frame(centre, objective.point_of(curvature.original_modes[: objective.size]))
    # With few coefficients, more threads would only spin between the products.
    few_threads = threads.borrowed if objective.size <= _NARROW else nullcontext()
    with progress.Task(title), np.errstate(all="ignore"), few_threads:
        target = Target(objective, laplace)
        check_samplable(target, terms_of(fit))
        yield target


def _draw(fit: Record, target: Target, count: int, seed: int) -> Draws:
    """A shift of all the classes is drawn apart from the chains, after their checks, which its noise would blunt."""
    objective, labels, shape = target.objective, labels_of(fit), coefficients_of(fit).shape
    is_free = np.zeros(shape, dtype=bool)
    is_free[tuple(zip(*labels, strict=True))] = True

    def report(points: Array) -> Array:
        matrices = objective.coefficients(points)
        if is_floating(fit) and objective.prior.covered.start:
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
    if is_floating(fit) and objective.penalty.is_gaussian:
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


def _evidence(draws: Draws, seed: int) -> tuple[float, float]:
    factor = log_factor(draws.fit, layout := curvature_of(draws.fit).layout)
    with _working_on(draws.fit, "Evidence") as target:
        matrices = draws.chains.reshape(*draws.chains.shape[:2], len(layout.basis), -1)
        logarithm, error = log_integral(target, target.objective.point_of(matrices), seed)
    units = np.log(target.objective.design.units.scales)[layout.entries()[1]].sum()
    return float(logarithm + factor - units), error
