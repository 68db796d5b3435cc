"""The value of a probability, a moment or a density, from its definition. Others use `KINDS` and `value`.

`grounding` writes the question out at the point's sizes, and `nesting` orders its sums and integrals. Those are then
computed in `precise`, or in `floats`. None of this uses a moment or a closed form that the argument uses.
"""

from __future__ import annotations

from fractions import Fraction

import sympy
from sympy import Expr

from derive.probability.questions import Question
from derive.verify.evaluation.arithmetic import Inconclusive
from derive.verify.evaluation.joint import grounding, precise
from derive.verify.evaluation.joint.parts import Held, Holds, Over, Ratio, Total, Weight
from derive.verify.evaluation.points import NoValue, Number
from derive.verify.evaluation.valuation import Valuation

KINDS = (Question, Held, Holds, Ratio, Weight, Over)


def value(evaluation: Valuation, node: Expr) -> Number:
    if isinstance(node, Question):
        evaluation.rough.has_free_values |= bool(evaluation.givens.dependencies(node))
        return evaluation.value(plan(evaluation, node))
    if isinstance(node, Held):
        return evaluation.value(node.args[0])
    if isinstance(node, Holds):
        return precise.holds(evaluation, node)
    if isinstance(node, Ratio):
        return precise.ratio(evaluation, node)
    if isinstance(node, Weight) and not isinstance(node, Total):
        return precise.weight(evaluation, node)
    return _total(evaluation, node)


def plan(evaluation: Valuation, question: Question) -> Expr:
    sizes = {name: evaluation.value(name) for name in grounding.sizes(question)}
    if not all(isinstance(each, Fraction) and each.denominator == 1 for each in sizes.values()):
        raise NoValue("a size or an index is not an integer")
    return grounding.plan(question, tuple((name, sympy.Integer(int(each))) for name, each in sizes.items()))


def _total(evaluation: Valuation, node: Over | Total) -> Number:
    """Short sums are exact. Anything else is computed in floats, unless they fail or more digits are wanted."""
    from derive.verify.evaluation.joint import floats  # late: it imports scipy

    is_small = isinstance(node, Over) and precise.is_within_reach(node)
    if is_small and (evaluation.rough.is_unwanted or precise.is_finite(node)):
        try:
            return precise.over(evaluation, node)
        except precise.TooLong:
            is_small = False
    try:
        return floats.value(evaluation, node)
    except Inconclusive:
        if not is_small:
            raise
        return precise.over(evaluation, node)
