"""Marking a numpy function against a reference, by its values at a few points."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from random import Random
from typing import Any, TypeAlias

import numpy as np
import sympy
from sympy import Expr, Indexed, IndexedBase, Symbol
from sympy.core.function import AppliedUndef

from derive import notation
from derive.algebra.definitions import unfold
from derive.algebra.domains import REALS, integers
from derive.algebra.givens import APART, Declaration, Givens, as_written, declare, define, free_names, head
from derive.checking.marking.matching import Parse, as_restatement, facts_of
from derive.checking.marking.references import Reference, free_indices, is_index
from derive.checking.marking.renaming import as_latex
from derive.reading.claims import Statement, split
from derive.reading.symbols.choices import Choices
from derive.reading.symbols.names import stem
from derive.reading.syntax import parse as parse_latex
from derive.verdict import Counterexample, Slip, Verdict
from derive.verify.evaluation.arithmetic import Inconclusive
from derive.verify.evaluation.operations import Evaluation
from derive.verify.evaluation.points import NoValue, Point, key_name, slot
from derive.verify.settling import admit

Function: TypeAlias = Callable[..., Any]
Case: TypeAlias = tuple[dict[str, Any], np.ndarray]  # the arguments, and the formula's value
POINTS, DIGITS = 6, 20
# Single precision, and a guard such as log(p + 1e-7), stay within this where no probability is tiny.
TOLERANCE = 1e-5
LARGE_GUARD = 2e-4  # what log(p + 1e-5) costs, which cannot be told from a small slip
# No two axes have the same length, so that a lost transpose shows.
_SIZES = ({"n": 5, "d": 2, "K": 4}, {"n": 6, "d": 3, "K": 2})
_SIZE = integers(1)
_ALIASES = {
    "X": ("x", "phi"),
    "Phi": ("phi",),
    "w": ("beta", "W"),
    "theta": ("beta", "q"),
    "lam": ("lambda",),
}


@dataclass(frozen=True)
class _Value:
    """A formula's value: an array along some axes."""

    entry: Expr
    axes: Sequence[Symbol]
    givens: Givens


def with_function(
    function: Function,
    references: Sequence[Reference],
    givens: Sequence[str],
    parse: Parse,
    names: Mapping[str, str],
    rtol: float | None,
) -> Verdict:
    """Of several results, one must match."""
    verdicts = []
    for reference in references:
        line = reference.line
        if reference.sides.kind not in ("=", ":=", "approx") or (
            line and not isinstance(line.claim, sympy.Eq)
        ):
            verdicts.append(Verdict("unchecked", "the reference states a condition or a law, not a value"))
            continue
        own = line and _Value(line.claim.rhs, free_indices(line), line.givens)
        value = own or _read(reference, givens, parse)
        comparison = _Comparison(function, value, names, rtol)
        present = filter(None, comparison.parameters.values()) if line else ()
        taken = [notation.latex(each.name, value.givens) for each in present]
        failure = as_restatement(" + ".join(taken), reference, reference.givens, parse) if taken else None
        verdicts.append(comparison.verdict() if failure is None else failure)
    return _best(verdicts)


def _best(verdicts: Sequence[Verdict]) -> Verdict:
    return max(verdicts, key=lambda each: (bool(each), bool(each.counterexample), bool(each.hint)))


def _read(reference: Reference, givens: Sequence[str], parse: Parse) -> _Value:
    """A formula in LaTeX, with its letters declared as those of a `Formula` are."""
    (step,), _ = split(parse(f"{reference.sides.result} = {reference.sides.result}"))
    defined = [left for left, _ in facts_of(givens, parse).definitions if stem(left)]
    statement = Statement(step, [(text, parse(text)) for text in givens])
    goal = statement.read(Choices(), defined)
    entry, known = goal.relation.args[0], goal.givens
    for node, value in zip(defined, goal.extras, strict=True):
        if value is not None and (name := statement.survey.reference(node)):
            indices = tuple(Symbol(each.spelling, real=True) for each in name.indices)
            own = (
                IndexedBase(f"{name.name}#", real=True)[indices]
                if indices
                else Symbol(f"{name.name}#", real=True)
            )
            known = known.plus(define(own, value))
    everything = sympy.Tuple(entry, *(each for each in goal.extras if each is not None))
    totals = everything.atoms(sympy.Sum, sympy.Product)
    spans = {index: integers(first, last) for total in totals for index, first, last in total.limits}
    for each in sorted(everything.atoms(Indexed), key=str):
        if all(index in spans or is_index(index, known) for index in each.indices) and not known.is_defined(
            each
        ):
            axes = [Symbol(f"{each.base} axis {place}", integer=True) for place in range(each.rank)]
            domains = (spans.get(index) or known.domain(index) for index in each.indices)
            known = known.plus(
                *map(declare, axes, domains), declare(each.base[tuple(axes)], known.domain(each))
            )
    places = [Symbol(name, real=True) for name in ("entry", "row", "column")]
    return _Value(entry, [each for each in places if known.declaration(each)], known)


def _spelt(name: Expr) -> str:
    return as_written(head(name))


def _one_hot(classes: Declaration | None, givens: Givens) -> Declaration | None:
    if classes is None or not isinstance(classes.name, Indexed):
        return None
    peers = [each.name for each in givens if each.domain == classes.domain and is_index(each.name, givens)]
    if not peers:
        return None
    entry = IndexedBase("Y", real=True)[(*classes.name.indices, peers[0])]
    return define(entry, sympy.KroneckerDelta(classes.name, peers[0]))


class _Comparison:
    def __init__(
        self, function: Function, value: _Value, names: Mapping[str, str], rtol: float | None
    ) -> None:
        self.function, self.givens, self.value = function, value.givens, value.entry
        self.rtol = TOLERANCE if rtol is None else rtol
        self.may_be_guarded = rtol is None and self.givens.reaches(self.value, sympy.log)
        self.letters = {_spelt(each.name): each for each in self.givens}
        undeclared = (name for name in free_names(self.value) if not self.givens.declaration(name))
        self.letters |= {_spelt(name): Declaration(name, self.givens.domain(name)) for name in undeclared}
        if "Y" not in self.letters and (one_hot := _one_hot(self.letters.get("y"), self.givens)):
            self.letters["Y"], self.givens = one_hot, self.givens.plus(one_hot)
        own = {old.lstrip("\\"): new for old, new in names.items()}
        self.signature = inspect.signature(function)
        found = {name: self._letter(own.get(name, name)) for name in self.signature.parameters}
        self.parameters = {
            name: found[name]
            for name, each in self.signature.parameters.items()
            if found[name]
            or (each.default is each.empty and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD))
        }
        taken = [each.name for each in self.parameters.values() if each]
        self.axes = [name for name in value.axes if name not in taken]

    def _letter(self, name: str) -> Declaration | None:
        """By its name in Python, or as it is written."""
        if "(" in name:
            written = {
                _squeezed(notation.latex(each.name, self.givens)): each for each in self.letters.values()
            }
            return written.get(_squeezed(name))
        if not name.isidentifier():
            node = parse_latex(as_latex(name))
            below = node.script("_")
            name = f"{stem(node)}" + (f"_{below.text}" if below and below.kind == "number" else "")
        options = (name.rstrip("_"), *_ALIASES.get(name, ()))
        return next((self.letters[each] for each in options if each in self.letters), None)

    def verdict(self) -> Verdict:
        if unknown := [name for name, letter in self.parameters.items() if letter is None]:
            valued = (name for name, each in self.letters.items() if not is_index(each.name, self.givens))
            known = ", ".join(filter(str.isidentifier, valued))
            problem = f"the parameter {unknown[0]} is not one of the formula's letters: {known}"
            return Verdict("unchecked", f"{problem}. Say which it is with names={{{unknown[0]!r}: …}}")
        if unfold(self.value, self.givens).atoms(AppliedUndef):
            return Verdict(
                "unchecked", "the formula is about any density, so it has no value to compare with"
            )
        cases = list(self._cases())
        if len(cases) < POINTS:
            return Verdict(
                "unchecked",
                "too few points were found where the formula has a value: give its letters' domains",
            )
        # A design matrix may come with its column of ones, or without.
        layouts = [cases]
        for name, letter in self.parameters.items():
            if letter is self.letters.get("phi"):
                layouts.append([(given | {name: given[name][:, 1:]}, value) for given, value in cases])
        return _best([self._verdict(each) for each in layouts])

    def _verdict(self, cases: Sequence[Case]) -> Verdict:
        values = []
        for arguments, expected in cases:
            bound = self.signature.bind_partial()
            bound.arguments.update(
                {name: np.copy(each) if np.ndim(each) else each for name, each in arguments.items()}
            )
            try:
                values.append(np.asarray(self.function(*bound.args, **bound.kwargs), dtype=float))
            except Exception as error:
                return Verdict("unchecked", f"the function raised {type(error).__name__}: {error}")
            if values[-1].shape != expected.shape:
                reason = f"the function gives shape {values[-1].shape}, and the formula {expected.shape}"
                return Verdict("refuted", reason, slip="shape")
        # A value that happens to be near 0 is still rounded as its neighbours are.
        least = float(np.median([np.abs(expected).max() for _, expected in cases])) / 10 or 1e-7
        gaps = [
            np.abs(found - expected).max() / max(np.abs(expected).max(), least)
            for found, (_, expected) in zip(values, cases, strict=True)
        ]
        if self.may_be_guarded and self.rtol < np.max(gaps) <= LARGE_GUARD:
            reason = (
                f"the function is off by {max(gaps):.2g} of its size, as with a large guard in a logarithm"
            )
            return Verdict("unchecked", f"{reason}: allow for that with rtol")
        for found, (arguments, expected), gap in zip(values, cases, gaps, strict=True):
            if not gap <= self.rtol:
                digits = int(np.clip(3 - np.log10(gap), 6, 17)) if np.isfinite(gap) else 6
                point = tuple((name, _shown(value)) for name, value in arguments.items())
                reason = f"the function, on the left, differs from the formula, by {gap:.2g} of its size"
                where = Counterexample(point, _shown(found, digits), _shown(expected, digits))
                return Verdict("refuted", reason, where, *_slip(values, cases))
        return Verdict("tested", f"the function agrees with the formula at {POINTS} points, to {self.rtol:g}")

    def _cases(self) -> Iterator[Case]:
        found = 0
        for seed in range(20 * POINTS):
            try:
                self._case(drawn := self._point(seed, {}))
                yield self._case(self._point(seed, self._tamed(drawn, Random(seed))))
            except (NoValue, Inconclusive):
                continue
            if (found := found + 1) == POINTS:
                return

    def _point(self, seed: int, values: Mapping[Any, Fraction]) -> Point:
        point, sizes = Point(seed), _SIZES[seed % len(_SIZES)]
        point.values |= values
        counts = [name for name, each in self.letters.items() if each.domain == _SIZE and each.value is None]
        counts = [name for name in counts if isinstance(self.letters[name].name, Symbol)]
        point.values |= {
            (slot(self.letters[name].name), ()): Fraction(sizes.get(name, 7 + place))
            for place, name in enumerate(sorted(counts))
        }
        if (design := self.letters.get("phi")) and APART not in str(design.name) and design.value is None:
            point.values |= {
                (slot(head(design.name)), (row, 0)): Fraction(1) for row in range(1, sizes["n"] + 1)
            }
        return point

    def _tamed(self, point: Point, random: Random) -> dict[Any, Fraction]:
        """Small entries for the arrays that may hold anything, so that no score is huge and no probability tiny."""
        keys = [key for key in point.values if key[1] and self.givens.domain(key_name(key)) == REALS]
        return {key: Fraction(random.choice([-1, 1]) * random.randint(10, 130), 100) for key in keys}

    def _case(self, point: Point) -> Case:
        if not admit(point, self.givens, DIGITS, None):
            raise NoValue("the givens do not hold")
        evaluation = Evaluation(self.givens, point, DIGITS)
        arguments = {
            name: self._argument(letter, evaluation) for name, letter in self.parameters.items() if letter
        }
        return arguments, self._array(self.value, self.axes, evaluation)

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


def _slip(values: Sequence[np.ndarray], cases: Sequence[Case]) -> tuple[Slip | None, str | None]:
    """A factor that is the same at every point, or that is the number of rows."""
    factors, rows = [], []
    for found, (arguments, expected) in zip(values, cases, strict=True):
        factors.append(np.vdot(found, expected) / (np.vdot(found, found) or 1))
        rows.append(max((len(each) for each in arguments.values() if np.ndim(each)), default=1))
        if not np.allclose(factors[-1] * found, expected, rtol=1e-4):
            return None, None
    if np.allclose(factors, -1, rtol=1e-4):
        return "sign", "flip the sign"
    if np.allclose(factors, rows, rtol=1e-4):
        return "factor", "multiply it by the number of rows: it is a mean, and the formula a sum"
    if np.allclose(np.multiply(factors, rows), 1, rtol=1e-4):
        return "factor", "divide it by the number of rows: it is a sum, and the formula a mean"
    if np.allclose(factors, factors[0], rtol=1e-7):
        return "factor", f"multiply it by {factors[0]:.7g}"
    if values[0].size > 1 and not np.allclose(factors, 1, rtol=1e-3):
        return "factor", f"multiply it by {factors[0]:.6g} at this point"
    return None, None


def _squeezed(text: str) -> str:
    return "".join(text.replace(r"\mid", "|").split()).replace("{", "").replace("}", "")


def _shown(value: np.ndarray | float, digits: int = 6) -> str:
    text = np.array2string(
        np.asarray(value),
        formatter={"float_kind": lambda each: f"{each:.{digits}g}"},
        separator=", ",
        threshold=30,
    )
    return " ".join(text.split())
