"""Nested sums and integrals in numpy, on finer and finer grids until two agree."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import cycle, pairwise
from typing import Any

import numpy as np
import sympy
from scipy import special
from sympy import Basic, Expr, KroneckerDelta

from derive.algebra.primitives import Primitive, normal_cdf
from derive.verify.evaluation.arithmetic import SIGNS, Inconclusive
from derive.verify.evaluation.joint import grids
from derive.verify.evaluation.joint.grids import Array, Grid, Piece, Table
from derive.verify.evaluation.joint.parts import (
    Held,
    Holds,
    Over,
    Ratio,
    Total,
    Variable,
    Weight,
    generic,
    variables_in,
)
from derive.verify.evaluation.points import NoValue, Number
from derive.verify.evaluation.valuation import Valuation

ROUNDING, TIE = 2e-14, 4e-15  # relative
AIM, ENOUGH, WORST = 1e-12, 1e-8, 1e-5  # the same, of the gap between two grids
MASS_DRIFT = 0.01  # far more than the kinks of an absolute value account for
CHEAP, MOST_WORK = 1e6, 3e7  # in values at nodes
MOST_LEVELS, MOST_ONE_BY_ONE, MOST_REMEMBERED = 9, 300, 2000
NEGLIGIBLE = 1e-40  # a weight beside which a value that was lost to underflow does not count
_FUNCTIONS = {
    **{
        getattr(sympy, name): getattr(np, name)
        for name in "exp log sin cos tan sinh cosh tanh sign floor".split()
    },
    **{
        getattr(sympy, name): getattr(special, name)
        for name in "erf erfc erfinv gamma beta polygamma".split()
    },
    sympy.atan: np.arctan,
    sympy.asin: np.arcsin,
    sympy.acos: np.arccos,
    sympy.ceiling: np.ceil,
    sympy.Abs: np.abs,
    sympy.loggamma: special.gammaln,
    sympy.binomial: special.binom,
    sympy.factorial: lambda value: special.gamma(value + 1),
    sympy.Pow: np.power,
    sympy.Add: lambda *terms: reduce(np.add, terms),
    sympy.Max: lambda *values: reduce(np.maximum, values),
    sympy.Min: lambda *values: reduce(np.minimum, values),
    KroneckerDelta: lambda first, second: 1.0 * (first == second),
    normal_cdf: special.ndtr,
    Ratio: np.divide,
}
_remembered: dict[object, tuple[float, float]] = {}


def value(evaluation: Valuation, node: Over | Total) -> Number:
    inputs = {each: _input(evaluation, each) for each in _inputs(node)}
    key = (node, *inputs.values())
    if node.has(Held) or not _is_plain(node):  # it also reads names by itself
        key += (evaluation.point.seed, *evaluation.point.values.values())
    if (found := _remembered.get(key)) is None:
        with np.errstate(all="ignore"):
            found = _refined(evaluation, node, inputs)
        if len(_remembered) > MOST_REMEMBERED:
            _remembered.clear()
        _remembered[key] = found
    return evaluation.rough.value(*found) if any(found) else Fraction(0)


@lru_cache(maxsize=2000)
def _inputs(node: Basic) -> list[Expr]:
    """The largest parts that the node's own variables do not move."""
    outer = variables_in(node)

    def within(part: Basic) -> Iterator[Expr]:
        if isinstance(part, Expr) and variables_in(part) <= outer and not isinstance(part, Over):
            yield part
        elif part is node or _is_known(part):
            yield from (each for inner in part.args for each in within(inner))

    return list(dict.fromkeys(each for part in node.args for each in within(part)))


def _is_known(part: Basic) -> bool:
    return part.func in _FUNCTIONS or isinstance(
        part, sympy.Mul | sympy.Tuple | Holds | Weight | Over | Primitive
    )


@lru_cache(maxsize=2000)
def _is_plain(part: Basic) -> bool:
    return not part.args or not part.has(Variable) or (_is_known(part) and all(map(_is_plain, part.args)))


def _input(evaluation: Valuation, part: Expr) -> float:
    with suppress(NoValue):
        return float(evaluation.numbers.rounded(evaluation.value(part)))
    return np.nan


def _refined(evaluation: Valuation, node: Over | Total, inputs: dict[Expr, float]) -> tuple[float, float]:
    """An estimate, and a bound on its error."""
    before, work, sway = None, 0, 0.0
    for level in range(MOST_LEVELS):
        run = _Run(evaluation, Grid(level))
        estimate, mass = run.outermost(node, inputs)
        if not np.isfinite(mass):
            raise Inconclusive("a probability or a mean has no finite value, or overflows")
        sway = sway if level else _sway(evaluation, node, inputs, estimate)
        gap = np.inf if before is None else abs(estimate - before[0])
        # What diverges on both sides may cancel on every grid, while its mass grows.
        gap = np.inf if before and abs(mass - before[1]) > MASS_DRIFT * mass else gap
        ahead = run.work**2 / work if work else 0
        if gap <= mass * (AIM if ahead < CHEAP else ENOUGH) or ahead > MOST_WORK:
            break
        before, work = (estimate, mass), run.work
    if gap > mass * WORST:
        raise Inconclusive("a sum or an integral against a density does not converge numerically")
    if mass < 1e-250 and _Run(evaluation, Grid(0), is_flat=True).outermost(node, inputs)[1] != 0:
        raise Inconclusive("a probability or a mean is too small to compute")
    return estimate, gap + sway + mass * (ROUNDING * run.largest_logarithm + run.blur)


def _sway(evaluation: Valuation, node: Over | Total, inputs: dict[Expr, float], estimate: float) -> float:
    """What rounding the inputs to floats may have done. It counts where they cancel, as in 1 − 0.999999."""
    sides = cycle([np.inf, -np.inf, -np.inf])
    moved = {part: np.nextafter(each, next(sides)) for part, each in inputs.items() if each * 2**20 % 1 > 0}
    if not moved:
        return 0.0
    other = _Run(evaluation, Grid(0)).outermost(node, inputs | moved)[0]
    return float(np.nan_to_num(abs(other - estimate)))


@dataclass
class _Run:
    """One pass on one grid. Each variable adds a leading axis."""

    evaluation: Valuation
    grid: Grid
    is_flat: bool = (
        False  # whether each density counts as 1 on its support, to tell a true 0 from an underflow
    )
    work: int = 0
    largest_logarithm: float = 1.0
    blur: float = 0.0  # the share of an integral whose nodes tie with an edge, which counts on a narrow event

    def outermost(self, node: Over | Total, inputs: dict[Expr, float]) -> tuple[float, float]:
        known: dict[Expr, Array] = {part: np.asarray(each) for part, each in inputs.items()}
        if isinstance(node, Total):
            return (found := float(self.weight(node, known, 0))), found
        terms = np.concatenate([[0.0], *self.terms(node, known, 0)])
        return float(terms.sum()), float(np.abs(terms).sum())

    def of(self, part: Expr, known: dict[Expr, Array], depth: int) -> Array:
        if (found := known.get(part)) is None:
            found = known[part] = self._computed(part, known, depth)
        return found

    def _computed(self, part: Expr, known: dict[Expr, Array], depth: int) -> Array:
        if isinstance(part, Over):
            return sum((each.sum(axis=0) for each in self.terms(part, known, depth)), np.zeros(()))
        if isinstance(part, Weight):
            return self.weight(part, known, depth)
        if isinstance(part, Holds):
            left, right = (self.of(side, known, depth) for side in part.args[1:])
            is_tie = np.abs(left - right) <= TIE * np.minimum(np.abs(left), np.abs(right))
            signs = np.where(is_tie, 0, np.sign(left - right))
            return np.where(np.isnan(signs), np.nan, np.isin(signs, SIGNS[part.operator]))
        if part.is_Mul:
            values = [self.of(each, known, depth) for each in part.args]
            product = reduce(np.multiply, values)
            if not np.isfinite(product).all():  # where a condition fails, the other factors need no value
                pairs = zip(part.args, values, strict=True)
                guards = [own == 0 for each, own in pairs if isinstance(each, Holds | Weight)]
                return np.where(reduce(np.logical_or, guards, False), 0.0, product)
            return product
        if part.func in _FUNCTIONS:
            return _FUNCTIONS[part.func](*(self.of(each, known, depth) for each in part.args))
        if isinstance(part, Primitive):
            return self.of(part.definition(), known, depth)
        return self._one_by_one(part, known)

    def _one_by_one(self, part: Expr, known: dict[Expr, Array]) -> Array:
        """What numpy has no form for is left to the evaluation, at each value of its variables."""
        names = [each for each in variables_in(part) if each in known]
        columns = np.broadcast_arrays(*(known[each] for each in names))
        if names and columns[0].size > MOST_ONE_BY_ONE:
            raise Inconclusive(f"{type(part).__name__} is too slow to compute under an expectation")
        found = np.empty(columns[0].shape if names else ())
        for place in np.ndindex(found.shape):
            values = {
                self.evaluation.key(name): Fraction(float(each[place]))
                for name, each in zip(names, columns, strict=True)
            }
            with self.evaluation.binding(values):
                found[place] = _input(self.evaluation, part)
        return found

    # Densities

    def weight(self, node: Weight, known: dict[Expr, Array], depth: int) -> Array:
        place = self.of(node.value, known, depth)
        is_inside = np.ones((), bool)
        if node.is_discrete:
            is_inside, place = np.abs(place - np.round(place)) <= 1e-9, np.round(place)
        if isinstance(node, Total):
            return np.where(is_inside, 1.0 if self.is_flat else self.table(node, known, depth).at(place), 0.0)
        family, parameters = node.distribution.family, node.distribution.parameters
        formula, variable, symbols = generic(family, len(parameters))
        own = {symbol: self.of(each, known, depth) for symbol, each in zip(symbols, parameters, strict=True)}
        is_valid = reduce(np.logical_and, map(grids.lies_in, own.values(), family.domains(len(own))))
        own[variable] = place
        # Near 1, a value's distance from 1 is known better than the value.
        pairs = zip((variable, *symbols), (node.value, *parameters), strict=True)
        own |= {1 - symbol: known[1 - each] for symbol, each in pairs if each.is_Symbol and 1 - each in known}
        first, last = (self.of(end, known, depth) for end in (node.support.lower, node.support.upper))
        density = 1.0 if self.is_flat else np.exp(self._logarithm(formula, own))
        density = np.where(is_inside & (first <= place) & (place <= last), density, 0.0)
        return np.where(is_valid & (first <= last) & ~np.isnan(place), density, np.nan)

    def _logarithm(self, formula: Expr, known: dict[Expr, Array]) -> Array:
        """Of a density, whose factors may overflow where it does not."""
        if formula.is_Mul:
            terms = [self._logarithm(each, known) for each in formula.args]
            sizes = [abs(float(each)) for each in terms if np.ndim(each) == 0 and np.isfinite(each)]
            self.largest_logarithm = max([self.largest_logarithm, *sizes])
            return reduce(np.add, terms)
        if isinstance(formula, sympy.exp):
            return self.of(formula.exp, known, 0)
        if formula.is_Pow:
            exponent = self.of(formula.exp, known, 0)
            return np.where(exponent == 0, 0.0, exponent * self._logarithm(formula.base, known))
        if isinstance(formula, sympy.gamma | sympy.factorial):
            return special.gammaln(self.of(formula.args[0], known, 0) + isinstance(formula, sympy.factorial))
        if isinstance(formula, sympy.binomial):
            total, chosen = (self.of(each, known, 0) for each in formula.args)
            return -special.betaln(chosen + 1, total - chosen + 1) - np.log1p(total)
        return np.log(self.of(formula, known, 0))

    def table(self, node: Total, known: dict[Expr, Any], depth: int) -> Table:
        if (key := sympy.Tuple(*node.args[1:])) not in known:
            dense, parts = replace(self, grid=self.grid.denser(node.is_discrete), work=0), []
            for count, part in node.parts:
                pieces = [
                    (dense.of(part.body, inner, depth + 1), mass)
                    for inner, mass in dense.pieces(part, known, depth)
                ]
                parts.append((count, pieces))
            self.work += dense.work
            known[key] = grids.tabulated(parts, node.is_discrete, self.grid)
        return known[key]

    # Sums and integrals

    def terms(self, node: Over, known: dict[Expr, Array], depth: int) -> Iterator[Array]:
        whole = tied = np.zeros(())
        for inner, mass in self.pieces(node, known, depth):
            values = self.of(node.body, inner, depth + 1)
            terms = mass * values
            if not np.isfinite(terms).all():
                terms = np.where(mass <= np.where(np.isnan(values), NEGLIGIBLE, 1e-250), 0.0, terms)
            self.work += terms.size
            if node.edges and not node.weight.is_discrete:
                edges = (self.of(each, known, depth) for each in node.edges)
                near = sum(np.abs(inner[node.variable] - each) < 50 * TIE * np.abs(each) for each in edges)
                size, share = np.abs(terms).sum(axis=0), (mass * near).sum(axis=0) / mass.sum(axis=0)
                whole, tied = whole + size, tied + size * np.nan_to_num(share)
            yield terms
        if (whole > 0).any():
            self.blur = max(self.blur, float(np.median((tied / whole)[whole > 0])))

    def pieces(
        self, node: Over, known: dict[Expr, Array], depth: int
    ) -> Iterator[tuple[dict[Expr, Array], Array]]:
        """For each stretch between two marks, the values at its nodes, and the mass of each node."""
        weight, variable = node.weight, node.variable
        if not node.is_charted and not weight.is_discrete:
            raise Inconclusive("the edges of an event cannot be found")
        if isinstance(weight, Total):
            first, last, centre, spread = self.table(weight, known, depth).extent
        else:
            bulk = weight.distribution.family.bulk(*weight.distribution.parameters)
            ends = (weight.support.lower, weight.support.upper, *bulk)
            first, last, centre, spread = (self.of(each, known, depth) for each in ends)
        edges, peaks = ([self.of(each, known, depth) for each in marks] for marks in (node.edges, node.peaks))
        cuts = grids.cuts(first, last, edges, [centre, *peaks], weight.is_discrete)
        # An inner variable may have the name of one whose integral is done.
        outer = {part: each for part, each in known.items() if variable not in variables_in(part)}
        for start, end in pairwise(cuts):
            piece = Piece(start, end, centre, spread)
            if self.work > 2 * MOST_WORK or depth > 3:
                raise Inconclusive("there are too many variables to integrate over")
            if (nodes := self.grid.nodes(piece, weight.is_discrete, depth)) is None:
                continue
            inner = outer | {variable: nodes.places}
            if weight.support.upper == 1:
                inner[1 - variable] = (1 - end) + nodes.before_end
            mass = np.where(nodes.widths > 0, nodes.widths * self.weight(weight, inner, depth + 1), 0.0)
            mass = np.where(np.isnan(centre + spread), np.nan, mass)  # no law is not the same as no mass
            self.work += mass.size
            rows = np.flatnonzero((mass != 0).reshape(len(mass), -1).any(axis=1))
            if rows.size:
                kept = slice(rows[0], rows[-1] + 1)
                yield (
                    outer | {each: inner[each][kept] for each in (variable, 1 - variable) if each in inner},
                    mass[kept],
                )
