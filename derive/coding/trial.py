"""Running generated code against its formula, which the verifier evaluates in fractions and mpmath."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import sympy
from sympy import Basic, Expr, Symbol
from sympy.core.function import AppliedUndef

from derive.algebra.givens import arguments, head
from derive.algebra.operators import Unsupported
from derive.coding.plan import Plan
from derive.verify.evaluation.arithmetic import Inconclusive
from derive.verify.evaluation.operations import Evaluation
from derive.verify.evaluation.points import NoValue, Point
from derive.verify.settling import admit

POINTS, ATTEMPTS, DIGITS = 3, 120, 20
TOLERANCE = 1e-7
ROUNDING = 1e-12  # what floats may leave of terms that cancel


def check(source: str, name: str, plan: Plan) -> None:
    """The source holds nothing of a user's text but identifiers and a docstring."""
    namespace: dict[str, Any] = {}
    exec(compile(source, f"<{name}>", "exec"), namespace)
    passed, wanted = (
        0,
        1 if sympy.Tuple(*(each.value for each in plan.outputs)).has(sympy.Integral) else POINTS,
    )
    givens = plan.givens.unconstrained().assuming(*plan.conditions)
    for seed in range(ATTEMPTS):
        point = Point(seed, "generic", 3 if seed == 0 else None)
        try:
            if not admit(point, givens, DIGITS, None):
                continue
            evaluation = Evaluation(givens, point, DIGITS)
            expected = [_array(each.value, each.axes, evaluation) for each in plan.outputs]
            inputs = {plan.identifiers[head(each)]: _input(each, evaluation) for each in plan.inputs}
        except (NoValue, Inconclusive):
            continue
        with np.errstate(all="ignore"):
            found = namespace[name](**inputs)
        for own, value in zip(found if len(expected) > 1 else [found], expected, strict=True):
            largest = np.abs(value).max(initial=0)
            margin = TOLERANCE * largest if largest > 10.0**-DIGITS else ROUNDING
            if np.shape(own) != value.shape or not np.allclose(own, value, rtol=TOLERANCE, atol=margin):
                raise Unsupported(
                    "the code that was written does not agree with the formula, so it is not given"
                )
        if (passed := passed + 1) == wanted:
            return
    if not passed:
        raise Unsupported(
            "no point was found at which to test the code against the formula, so it is not given"
        )


def _array(value: Basic, axes: Sequence[Symbol], evaluation: Evaluation) -> Any:
    if value.is_Matrix:
        return np.array([[_array(each, (), evaluation) for each in row] for row in value.tolist()])
    if not axes:
        is_number = isinstance(value, Expr)
        return np.array(
            float(evaluation.numbers.rounded(evaluation.value(value)))
            if is_number
            else float(evaluation.holds(value))
        )
    domain, rows = evaluation.givens.domain(axes[0]), []
    first = 1 if domain.lower.is_infinite else int(evaluation.value(domain.lower))
    for place in range(
        first, (first + 8 if domain.upper.is_infinite else int(evaluation.value(domain.upper))) + 1
    ):
        with evaluation.binding({evaluation.key(axes[0]): Fraction(place)}):
            rows.append(_array(value, axes[1:], evaluation))
    return np.array(rows)


def _input(name: Expr, evaluation: Evaluation) -> Any:
    if not isinstance(name, AppliedUndef):
        return _array(name, arguments(name), evaluation)
    places = sympy.symbols(f"_place:{len(name.args)}", real=True)

    def at(*values: float) -> float:
        with evaluation.binding(
            {evaluation.key(each): Fraction(own) for each, own in zip(places, values, strict=True)}
        ):
            return float(_array(name.func(*places), (), evaluation))

    return np.vectorize(at)
