"""Gradient descent, on all the rows or in mini-batches."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from numeric.errors import ConvergenceError
from numeric.objective.objective import Objective
from numeric.support import course, progress
from numeric.support.arguments import read_amount, read_count
from numeric.support.arrays import Array

_MOST_HALVINGS = 30


@dataclass(frozen=True)
class Descent:
    """Pass `solver=Descent(...)` to take a given number of gradient steps, in the units of X as it is.

    A step moves by `step_size` times the gradient of the summed loss of its rows; the default is the inverse
    of the largest curvature. With a `batch_size`, the rows are shuffled for each pass, from `seed`, and a
    batch carries its share of the prior. With `decay`, the step size falls in a straight line to 0 over the
    run, which quells the noise of batches; by default only they have it.
    """

    steps: int = 1000
    step_size: float | None = None
    batch_size: int | None = None
    decay: bool | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        read_count(self.steps, "steps", least=0)
        read_count(self.seed, "seed", least=0)
        if self.step_size is not None:
            read_amount(self.step_size, "step_size", positive=True)
        if self.batch_size is not None:
            read_count(self.batch_size, "batch_size")
        if self.decay not in (None, True, False):
            raise ValueError(f"decay must be True, False or None, not {self.decay!r}")


def descend(objective: Objective, start: Array, settings: Descent) -> tuple[Array, list[float]]:
    """The last point, and the value of the whole objective at the start and after each step."""
    with np.errstate(all="ignore"):
        safe = _safe_step_size(objective, start, settings)
        sizes = [settings.step_size] if settings.step_size else safe * 0.5 ** np.arange(_MOST_HALVINGS)
        for size in sizes:
            point, history = _run(objective, start, settings, size)
            if not (symptom := _divergence(history, _is_batched(objective, settings))):
                return point, history
    advice = f"Try a step_size below {min(safe, size / 2):.3g}, or standardise the columns"
    raise ConvergenceError(f"gradient descent diverges with a step size of {size:g}: {symptom}. {advice}")


def _run(objective: Objective, point: Array, settings: Descent, size: float) -> tuple[Array, list[float]]:
    slows = _is_batched(objective, settings) if settings.decay is None else settings.decay
    undecayed, means, deviations = objective.apart_from_decay()
    has_decay, rates = np.isfinite(deviations).any(), objective.l1_rates
    history = [objective.value(point)]
    for time, (batch, share) in enumerate(islice(_batches(undecayed, settings), settings.steps)):
        # A batch's own loss, with its share of the prior, is that share of the estimated objective.
        gradient, step_size = batch.gradient(point), share * size * (1 - slows * time / settings.steps)
        if has_decay:
            point = means + course.weight_decay_step(point - means, gradient, step_size, deviations)
        else:
            point = course.descent_step(point, gradient, step_size)
        if rates.any() and np.isfinite(point).all():
            point = course.soft_threshold(point, rates, step_size)
        history.append(objective.value(point))
        progress.pulse()
        if not np.isfinite(history[-1]):
            break
    return point, history


def _is_batched(objective: Objective, settings: Descent) -> bool:
    return settings.batch_size is not None and settings.batch_size < objective.row_count


def _batches(objective: Objective, settings: Descent) -> Iterator[tuple[Objective, float]]:
    """For ever: the objective as a batch estimates it, and the batch's share of the rows."""
    count, size = objective.row_count, settings.batch_size
    while size is None or size >= count:
        yield objective, 1.0
    generator = np.random.default_rng(settings.seed)
    while True:
        for rows in np.split(generator.permutation(count), np.arange(size, count, size)):
            yield objective.estimated_from(rows), len(rows) / count


def _safe_step_size(objective: Objective, point: Array, settings: Descent) -> float:
    batches = islice(_batches(objective, settings), 10 if _is_batched(objective, settings) else 1)
    curvature = max(share * _largest_curvature(batch, point) for batch, share in batches)
    return 1 / curvature if 0 < curvature < np.inf else 1.0


def _largest_curvature(objective: Objective, point: Array) -> float:
    """By power iteration."""
    times, _ = objective.hessian_operator(point)
    vector = np.random.default_rng(0).standard_normal(len(point))
    for _ in range(30):
        vector = times(vector / (np.linalg.norm(vector) or 1))
    return float(np.linalg.norm(vector))


def _divergence(history: list[float], is_batched: bool) -> str | None:
    """What shows that the steps are too long. The logistic loss then bounces, and seldom overflows."""
    losses, steps = np.array(history), len(history) - 1
    if not np.isfinite(losses[-1]):
        return f"the loss is not finite after {steps} steps"
    # Noise alone can raise the loss over a few batches, but does not keep it far above the start.
    allowance = abs(losses[0]) * (0.1 + 10 / (1 + steps) if is_batched else 1e-9)
    late = losses[-1 - steps // 4 :]
    if np.median(late) > losses[0] + allowance:
        return f"the loss went from {losses[0]:.6g} up to {np.median(late):.6g}"
    if not is_batched and np.any(np.diff(late) > allowance):
        return f"the loss still bounces between {late.min():.6g} and {late.max():.6g}"
    return None
