"""Exercises in probability: results with a formula, questions drawn at random, and those that need no joint law."""

from tests.derive.generated.probability import others, questions, results

KINDS = [*results.KINDS, *questions.KINDS, *others.KINDS]
