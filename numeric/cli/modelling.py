"""The options of `numeric fit` that say what is fitted, as the library's arguments."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import click
import numpy as np

from numeric.cli.common import names, with_options
from numeric.fitting.priors import read_penalty
from numeric.inputs.cells import numbers
from numeric.objective.penalty import Penalty
from numeric.objective.problem import Problem, pose
from numeric.support import models
from numeric.support.arrays import Array
from numeric.support.spelling import folded, label_key
from numeric.support.wording import shown
from numeric.tables.samples import Sample

Numbers = float | dict[str, float]


@dataclass(frozen=True)
class Modelling:
    positive: str | None
    class_weight: str | dict[str, float] | None
    prior_sd: Numbers | None
    prior_mean: Numbers | None
    prior: str | None

    def problem(self, sample: Sample) -> Problem:
        classes, weights = (
            np.arange(2) if sample.trials is not None else np.unique(sample.labels),
            self.class_weight,
        )
        for name, value in (("positive", self.positive), ("prior", self.prior)):
            if value is not None and len(classes) > 2:
                raise ValueError(
                    f"--{name} is for a target with two classes, and this one has {len(classes)}"
                )
        scores = 1 if len(classes) == 2 else len(classes)
        if sample.offset_names and len(sample.offset_names) != scores:
            wanted = (
                "one column" if scores == 1 else f"a column for each of the {scores} classes, in sorted order"
            )
            raise ValueError(f"--offset must name {wanted}")
        if isinstance(weights, dict):
            weights = {_label(name, classes): weight for name, weight in weights.items()}
        problem = pose(
            models.LOGISTIC if scores == 1 else models.SOFTMAX,
            sample.features,
            sample.labels,
            weights=None,
            intercept=True,
            any_labels=True,
            positive=None if self.positive is None else _label(self.positive, classes),
            offset=sample.offset,
            trials=sample.trials,
            class_weight=weights,
        )
        return replace(problem, offset_names=sample.offset_names)

    def penalty(self, problem: Problem, l2: float, l1: float) -> Penalty:
        coding = problem.features.coding
        terms = coding.all_terms if coding else ()
        known = [*problem.features.names, *map(":".join, terms)]
        deviations, means = (_respelt(each, known) for each in (self.prior_sd, self.prior_mean))
        return read_penalty(problem, l2, l1, deviations, False, means, self.prior)


def modelling_options(command: Callable[..., None]) -> Callable[..., None]:
    """They arrive as the fields of a `Modelling`."""
    options = [
        click.option(
            "--positive", metavar="CLASS", help="The class to model. Default: the second in sorted order."
        ),
        click.option(
            "--class-weight",
            callback=_class_weights,
            metavar="balanced|A=X,B=X",
            help="A weight for each class.",
        ),
        click.option(
            "--prior-sd",
            callback=_numbers,
            metavar="X|A=X,B=X",
            help="A Gaussian prior on every slope, or on these.",
        ),
        click.option("--prior-mean", callback=_numbers, metavar="X|A=X,B=X", help="Its mean. Default: 0."),
        click.option(
            "--prior",
            type=click.Choice(["jeffreys"], case_sensitive=False),
            help="Firth's estimate, for separated data.",
        ),
    ]
    return with_options(command, options)


def _numbers(context: click.Context, option: click.Parameter, text: str | None) -> Numbers | None:
    if text is None:
        return None
    pairs = [each.rpartition("=") for each in names(context, option, text) or ()]
    try:
        by_name = {name.strip(): float(value) for name, _, value in pairs}
        if "=" not in text or "" in by_name or len(by_name) < len(pairs):
            return float(text)
    except ValueError:
        raise click.BadParameter(
            f"it must be like {option.metavar}, with no name twice, not {shown(text)}"
        ) from None
    return by_name


def _class_weights(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text and text.casefold() == "balanced":
        return "balanced"
    if isinstance(weights := _numbers(context, option, text), float):
        raise click.BadParameter(f"it must be like {option.metavar}, not {shown(text)}")
    return weights


def _label(text: str, classes: Array) -> Any:
    """The class that it means, as the table's cells are read; or else the text, for the library to refuse."""
    if classes.dtype.kind in "if":
        alike = classes[classes == numbers([text], ".")[0]].tolist()
    else:
        alike = [each for each in classes.tolist() if label_key(each) == label_key(text)]
    return alike[0] if len(alike) == 1 else text


def _respelt(given: Numbers | None, known: Iterable[str]) -> Numbers | None:
    """Names may be in any letter case."""
    if not isinstance(given, dict):
        return given
    spellings = {folded(name): name for name in known} | {name: name for name in known}
    return {spellings.get(name, spellings.get(folded(name), name)): value for name, value in given.items()}
