"""Comparing a user's formula, or numpy function, with a formula of the course."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import Any, TypeAlias

import numpy as np
import sympy
from sympy import Expr, Indexed, Symbol
from sympy.core.function import AppliedUndef

from derive import notation
from derive.algebra.definitions import unfold
from derive.algebra.givens import Declaration, free_names, head
from derive.blackboard.formula import Formula, Step
from derive.checking import sympy_claims
from derive.checking.claims import Given, check
from derive.reading.errors import Unreadable
from derive.reading.syntax import parse
from derive.verify import Counterexample, Verdict
from derive.verify.arithmetic import Inconclusive
from derive.verify.evaluate import Evaluation
from derive.verify.points import NoValue, Point, slot
from derive.verify.settling import admit
from derive.verify.verdict import Slip

Function: TypeAlias = Callable[..., Any]
POINTS, DIGITS, TOLERANCE = 6, 20, 1e-8
# No two axes have the same length, so that a lost transpose shows.
_SIZES = ({"n": 5, "d": 2, "K": 4}, {"n": 6, "d": 3, "K": 2})
_ALIASES = {
    "X": ("x", "phi"),
    "Phi": ("phi",),
    "w": ("beta", "W"),
    "theta": ("beta", "q"),
    "lam": ("lambda",),
}


def _results(stated: Formula) -> list[Step]:
    return [line for line in stated.results if line not in stated.remarks]


def _best(verdicts: Sequence[Verdict]) -> Verdict:
    """Of a formula that states several results, one must match."""
    return next((each for each in verdicts if each), verdicts[0])


def with_latex(written: str, stated: Formula, givens: Sequence[Given], budget: float) -> Verdict:
    verdicts = []
    for line in _results(stated):
        left, sign, _ = notation.sides(line.claim, line.givens)
        known = [*givens, *sympy_claims.written(line.givens, line.claim)]
        verdicts.append(check(f"{left} {sign} {_last_side(written, line)}", known, budget=budget))
    return _best(verdicts)


def _last_side(written: str, line: Step) -> str:
    try:
        node = parse(written)
    except Unreadable:
        return written
    return (
        written[node.parts[-2].end :]
        if node.kind == ("relation" if line.claim.is_Relational else "logic")
        else written
    )


def with_function(function: Function, stated: Formula) -> Verdict:
    lines = [line for line in _results(stated) if isinstance(line.claim, sympy.Eq)]
    verdicts = [_Comparison(function, line).verdict() for line in lines]
    return _best(verdicts or [Verdict("unchecked", f"{stated.name} states a condition, not a value")])


class _Comparison:
    def __init__(self, function: Function, line: Step) -> None:
        self.function, self.givens, self.value = function, line.givens, line.claim.rhs
        self.letters = {str(head(each.name)): each for each in line.givens}
        self.letters |= {
            str(head(name)): Declaration(name, self.givens.domain(name))
            for name in free_names(self.value)
            if not self.givens.declaration(name)
        }
        parameters = inspect.signature(function).parameters.values()
        self.parameters = {
            each.name: self._letter(each.name)
            for each in parameters
            if self._letter(each.name) or each.default is each.empty
        }
        free = [name for name in sympy.preorder_traversal(line.claim.lhs) if name in free_names(line.claim)]
        self.axes = [
            name for name in dict.fromkeys(free) if self._is_index(name) and str(name) not in self.parameters
        ]

    def _letter(self, parameter: str) -> Declaration | None:
        options = (parameter.rstrip("_"), *_ALIASES.get(parameter, ()))
        return next((self.letters[each] for each in options if each in self.letters), None)

    def _is_index(self, name: Expr) -> bool:
        domain = self.givens.domain(name)
        return isinstance(name, Symbol) and domain.integer and not domain.upper.is_number

    def verdict(self) -> Verdict:
        if unknown := [name for name, letter in self.parameters.items() if letter is None]:
            known = ", ".join(
                name
                for name, each in self.letters.items()
                if name.isidentifier() and not self._is_index(each.name)
            )
            return Verdict(
                "unchecked", f"the parameter {unknown[0]} is not one of the formula's letters: {known}"
            )
        if unfold(self.value, self.givens).atoms(AppliedUndef):
            return Verdict(
                "unchecked", "the formula is about any density, so it has no value to compare with"
            )
        # A design matrix may come with its column of ones, or without.
        takes_design = "X" in self.parameters and self.parameters["X"] is self.letters.get("phi")
        return _best([self._verdict(first_column) for first_column in range(1 + takes_design)])

    def _verdict(self, first_column: int) -> Verdict:
        passed = 0
        for arguments, expected in self._cases():
            arguments |= {"X": arguments["X"][:, first_column:]} if first_column else {}
            point = tuple((name, _shown(value)) for name, value in arguments.items())
            try:
                found = np.asarray(self.function(**arguments), dtype=float)
            except Exception as error:
                return Verdict("unchecked", f"the function raised {type(error).__name__}: {error}")
            if found.shape != expected.shape:
                return Verdict(
                    "refuted",
                    f"the function gives shape {found.shape}, and the formula {expected.shape}",
                    slip="shape",
                )
            if not np.allclose(found, expected, rtol=TOLERANCE, atol=TOLERANCE * np.abs(expected).max()):
                counterexample = Counterexample(point, _shown(found), _shown(expected))
                return Verdict(
                    "refuted",
                    "the function, on the left, differs from the formula",
                    counterexample,
                    *_slip(found, expected),
                )
            passed += 1
        if passed < POINTS:
            return Verdict("unchecked", "too few points were found where the formula has a value")
        return Verdict("tested", f"the function agrees with the formula at {POINTS} points, to {TOLERANCE:g}")

    def _cases(self) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
        found = 0
        for seed in range(20 * POINTS):
            point, sizes = Point(seed), _SIZES[seed % len(_SIZES)]
            point.values |= {
                (slot(self.letters[name].name), ()): Fraction(size)
                for name, size in sizes.items()
                if name in self.letters
            }
            if "phi" in self.letters:
                point.values |= {
                    (slot(head(self.letters["phi"].name)), (row, 0)): Fraction(1)
                    for row in range(1, sizes["n"] + 1)
                }
            try:
                if found < POINTS and admit(point, self.givens, DIGITS, None):
                    evaluation = Evaluation(self.givens, point, DIGITS)
                    arguments = {
                        name: self._argument(letter, evaluation)
                        for name, letter in self.parameters.items()
                        if letter
                    }
                    yield arguments, self._array(self.value, self.axes, evaluation)
                    found += 1
            except (NoValue, Inconclusive):
                continue

    def _argument(self, letter: Declaration, evaluation: Evaluation) -> np.ndarray | float:
        """Classes and indices count from 0, as in numpy."""
        array = self._array(
            letter.name, letter.name.indices if isinstance(letter.name, Indexed) else (), evaluation
        )
        if letter.domain.integer and not letter.domain.values and letter.value is None:
            array = array.astype(int) - (0 if letter.domain.upper.is_number else int(letter.domain.lower))
        return array if array.ndim else array.item()

    def _array(self, value: Expr, axes: Sequence[Symbol], evaluation: Evaluation) -> np.ndarray:
        domains = map(self.givens.domain, axes)
        ranges = [
            range(int(evaluation.value(each.lower)), int(evaluation.value(each.upper)) + 1)
            for each in domains
        ]
        entries = []
        for places in product(*ranges):
            with evaluation.binding(
                {evaluation.key(axis): Fraction(place) for axis, place in zip(axes, places, strict=True)}
            ):
                entries.append(float(evaluation.value(value)))
        return np.array(entries).reshape([len(each) for each in ranges])


def _slip(found: np.ndarray, expected: np.ndarray) -> tuple[Slip | None, str | None]:
    factor = np.vdot(found, expected) / (np.vdot(found, found) or 1)
    if np.isclose(factor, -1) and np.allclose(-found, expected):
        return "sign", "flip the sign"
    return (
        ("factor", f"multiply it by {factor:.6g} at this point")
        if found.size > 1 and np.allclose(factor * found, expected)
        else (None, None)
    )


def _shown(value: np.ndarray | float) -> str:
    return " ".join(np.array2string(np.asarray(value), precision=6, separator=", ", threshold=30).split())
