"""The value of a probability, a moment or a density, from its definition. Others use `KINDS` and `value`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from derive.probability.questions import Question
from derive.verify.arithmetic import Inconclusive
from derive.verify.points import Number

if TYPE_CHECKING:
    from derive.verify.evaluate import Evaluation

KINDS = (Question,)


def value(evaluation: Evaluation, question: Question) -> Number:
    raise Inconclusive(f"{type(question).__name__} cannot be evaluated here")
