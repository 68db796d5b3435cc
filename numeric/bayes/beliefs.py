"""Belief in each of a list of models, as observations come in."""

from __future__ import annotations

import copy
import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from numeric.bayes.events import Probability, read_distribution
from numeric.errors import ImpossibleEvidenceError
from numeric.support import course
from numeric.support.arguments import read_amount
from numeric.support.arrays import Array
from numeric.support.display import Grid
from numeric.support.wording import listed, shown

Chances = Mapping[Any, Probability] | Callable[[Any], Probability]


class Beliefs:
    """How probable each model is, given that exactly one is true and that observations are independent.

    `models` gives each one's name and what it predicts: a dict from outcomes to probabilities, or a function
    from an outcome to its probability or density. The `prior` is a dict by name, or a list; by default all
    are equally likely. Updating returns new beliefs. Everything is kept as logarithms.
    """

    def __init__(
        self,
        models: Mapping[Any, Chances],
        prior: Mapping[Any, Probability] | Sequence[Probability] | None = None,
    ) -> None:
        if not isinstance(models, Mapping) or not models:
            raise ValueError(
                "models must be a dict with an entry for each model: {name: {outcome: probability}}"
            )
        self._models = {name: _read_model(name, model) for name, model in models.items()}
        self._log_beliefs = _log(_read_prior(prior, list(models)))
        self._log_evidence = 0.0

    @property
    def probabilities(self) -> dict[Hashable, float]:
        return {name: math.exp(each) for name, each in self.log_probabilities.items()}

    @property
    def log_probabilities(self) -> dict[Hashable, float]:
        return dict(zip(self._models, self._log_beliefs.tolist(), strict=True))

    @property
    def log_evidence(self) -> float:
        """ln of the probability that the first prior gave to all that has been observed since."""
        return self._log_evidence

    @property
    def best(self) -> Hashable:
        """The name of the most probable model."""
        return list(self._models)[int(self._log_beliefs.argmax())]

    def observe(self, observation: Hashable) -> Beliefs:
        """The beliefs after one observation."""
        return self.update([observation])

    def update(self, observations: Iterable[Hashable]) -> Beliefs:
        """The beliefs after a batch of observations."""
        joint = self._log_beliefs
        for outcome, count in Counter(_listed_observations(observations)).items():
            joint = joint + count * self._log_likelihoods(outcome)
            if joint.max() == -np.inf:
                raise _impossible(outcome)
        updated = copy.copy(self)
        updated._log_beliefs = course.log_beliefs(joint)
        updated._log_evidence += float(course.log_total_probability(joint))
        return updated

    def history(self, observations: Iterable[Hashable]) -> Array:
        """The probabilities now and after each observation in turn: (observations + 1, models)."""
        outcomes = _listed_observations(observations)
        known = {outcome: self._log_likelihoods(outcome) for outcome in set(outcomes)}
        joint = np.cumsum([self._log_beliefs, *map(known.get, outcomes)], axis=0)
        if (is_impossible := joint.max(axis=1) == -np.inf).any():
            raise _impossible(outcomes[int(is_impossible.argmax()) - 1])
        return np.exp(course.log_beliefs(joint))

    def predictive(self, outcome: Hashable) -> float:
        """The probability, or density, that the next observation is this one."""
        joint = self._log_beliefs + self._log_likelihoods(outcome)
        return math.exp(course.log_total_probability(joint)) if joint.max() > -np.inf else 0.0

    def __repr__(self) -> str:
        return self._grid().text()

    def _repr_html_(self) -> str:
        return self._grid().html()

    def _grid(self) -> Grid:
        return Grid(
            ["model", "belief"], [[str(name), f"{each:.6g}"] for name, each in self.probabilities.items()]
        )

    def _log_likelihoods(self, outcome: Hashable) -> Array:
        return _log(
            read_amount(
                model.get(outcome, 0) if isinstance(model, Mapping) else model(outcome),
                f"the probability of {shown(outcome)} under {shown(name)}",
            )
            for name, model in self._models.items()
        )


def _read_model(name: Hashable, model: Chances) -> Chances:
    if isinstance(model, Mapping):
        chances = read_distribution(model.values(), f"the probabilities of {shown(name)}")
        return dict(zip(model, chances, strict=True))
    if not callable(model):
        raise TypeError(
            f"the model {shown(name)} must be a dict from outcomes to probabilities, or a function"
        )
    return model


def _read_prior(
    prior: Mapping[Hashable, Probability] | Sequence[Probability] | None, names: list[Hashable]
) -> Sequence[Probability]:
    if prior is None:
        return [1 / len(names)] * len(names)
    if len(prior) != len(names) or (isinstance(prior, Mapping) and set(prior) != set(names)):
        raise ValueError(f"the prior must give one probability for each of {listed(names)}")
    return read_distribution(
        [prior[name] for name in names] if isinstance(prior, Mapping) else prior, "the priors"
    )


def _listed_observations(observations: Iterable[Hashable]) -> list[Hashable]:
    if isinstance(observations, Mapping) or not isinstance(observations, Iterable):
        raise TypeError("expected a list of observations; for a single one, use observe()")
    return observations.tolist() if isinstance(observations, np.ndarray) else list(observations)


def _log(probabilities: Iterable[Probability]) -> Array:
    return np.array([math.log(each) if each else -math.inf for each in probabilities])


def _impossible(outcome: Hashable) -> ImpossibleEvidenceError:
    return ImpossibleEvidenceError(
        f"the observation {shown(outcome)} is impossible under every model that had not been ruled out"
    )
