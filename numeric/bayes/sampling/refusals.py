"""Densities on which chains could agree, and all be wrong."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from numeric.bayes.sampling.target import LEAST_MASS, Target
from numeric.errors import ConvergenceError
from numeric.support.arrays import EPSILON, Array, dense
from numeric.support.wording import listed

_RAYS = 32
_COARSEST = 0.01  # rounding, in the log density or in standard deviations


def check_samplable(target: Target, terms: Sequence[str]) -> None:
    """Raise if no chains could be right. `terms` names the columns."""
    laplace = target.laplace
    if EPSILON * max(abs(target.least), np.abs(laplace.centre / laplace.deviations).max()) > _COARSEST:
        raise ConvergenceError(
            "the posterior is so narrow, or the loss so large, that rounding hides its shape"
        )
    if not target.objective.is_convex:  # or else the loss rises at least linearly from its minimum
        plain, of_rows = _plain_rays(target), _rays_of_rows(target)
        _check_tails(target, terms, plain, np.count_nonzero(plain, axis=1), 1e20)
        _check_tails(target, terms, of_rows, np.ones(len(of_rows)), 1e6)  # farther, rounding moves other rows


def _check_tails(target: Target, terms: Sequence[str], rays: Array, spans: Array, far: float) -> None:
    """From `far` standard deviations out, to a thousand times as many.

    A ray that spans m dimensions stands for a volume that grows like rᵐ. So the density must fall faster than
    r⁻ᵐ to have an integral, and than r⁻ᵐ⁻² to have a variance.
    """
    if not len(rays):
        return
    rays, spans = np.vstack([rays, -rays]), np.tile(spans, 2)
    rays /= np.linalg.norm(np.linalg.solve(target.laplace.root.T, rays.T), axis=0)[:, None]
    near, beyond = (target.stacks.losses(target.laplace.centre + each * rays) for each in (far, 1e3 * far))
    spare = np.where(beyond == np.inf, np.inf, beyond - near) / math.log(1e3) - spans
    matters = (spans + 2) * math.log(1e3 * far) + target.least - beyond > math.log(LEAST_MASS)

    def blamed(among: Array) -> str:
        columns = target.objective.layout.entries()[1][rays[among.argmax()] != 0]
        return listed([terms[each] for each in np.unique(columns)])

    if (is_endless := spare < 0.01).any():
        raise ValueError(
            f"the posterior is improper: its density does not die away along {blamed(is_endless)}. "
            "Give every coefficient a proper prior, the intercept too"
        )
    if (is_heavy := (spare < 2.01) & matters).any():
        raise ConvergenceError(
            f"the posterior's tail along {blamed(is_heavy)} is too heavy to have a variance, "
            "so no number of draws would settle down. Use a prior with light tails, such as a Gaussian one"
        )


def _plain_rays(target: Target) -> Array:
    """Each coefficient alone, the optimum's own way, and some at random."""
    scattered = np.random.default_rng(0).standard_normal((_RAYS, target.size)) @ target.laplace.root
    return _open(target, np.vstack([np.eye(target.size), target.laplace.centre, scattered]))


def _rays_of_rows(target: Target) -> Array:
    """Each moves one score of an uncertain row, and the others' as little as it can."""
    design, layout, root = target.objective.design, target.objective.layout, target.laplace.root
    rows = dense(design.units.rows(design.X[target.uncertain_rows(_RAYS)]))
    pulls = np.einsum("sk,ij->sikj", np.eye(len(layout.basis)), rows).reshape(
        -1, len(layout.basis), design.width
    )
    return _open(target, layout.reduce(pulls) @ root.T @ root)


def _open(target: Target, rays: Array) -> Array:
    """Their parts in the coefficients that no Gaussian prior holds."""
    rays = rays * target.objective.lacks_gaussian
    parts = np.abs(rays) / target.laplace.deviations
    rays[parts < 1e-6 * parts.max(axis=1, keepdims=True)] = 0  # or rounding would count as a move
    return rays[rays.any(axis=1)]
