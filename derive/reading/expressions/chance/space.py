"""The most general joint law of some events and random variables, built one after another by the chain rule."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import prod

import sympy
from sympy import Expr, IndexedBase, S, Sum, Symbol

from derive.algebra.domains import POSITIVE, Domain
from derive.algebra.givens import declare, define
from derive.reading.errors import Unreadable
from derive.reading.symbols.scope import Scope
from derive.reading.symbols.tensors import Span

MOST_OUTCOMES = 64


@dataclass(eq=False)
class Variable:
    """It has either a few listed outcomes, or any number of them, which are counted along a span."""

    name: str
    outcomes: Mapping[Expr, str] = field(default_factory=dict)  # each with its name
    span: Span = (S.One, S.One)
    has_values: bool = False  # whether it is a number other than the count of its outcome
    is_distinct: bool = False  # whether its values have been told to differ
    unrelated: set[Variable] = field(default_factory=set)  # the earlier ones that it does not depend on
    # The same, where an event happens.
    unrelated_where: list[tuple[set[Variable], Callable[[State], bool]]] = field(default_factory=list)


State = Mapping[Variable, Expr]


@dataclass
class Space:
    scope: Scope
    variables: dict[str, Variable] = field(default_factory=dict)
    counted: set[str] = field(default_factory=set)  # the variables that are known to be discrete
    continuous: set[str] = field(default_factory=set)
    is_closed: bool = False  # whether a probability may be 0 or 1
    is_ordered: bool = False  # whether the claim has an inequality

    def mean(self, function: Callable[[State], Expr], used: set[Variable], fixed: State) -> Expr:
        """The sum of a function of the outcomes times their probability, where some outcomes are fixed."""
        order = self._ancestors(used | set(fixed))
        listed = [each for each in order if each.outcomes and each not in fixed]
        if prod(len(each.outcomes) for each in listed) > MOST_OUTCOMES:
            raise Unreadable("there are too many events")
        unlisted = (each for each in order if not each.outcomes and each not in fixed)
        summed = {each: self.scope.shapes.axis(each.span) for each in unlisted}
        counted = {each: axis.symbol for each, axis in summed.items()}
        total = S.Zero
        for outcomes in product(*(each.outcomes for each in listed)):
            state = {**fixed, **counted, **dict(zip(listed, outcomes, strict=True))}
            if (value := function(state)) != 0:
                total += value * prod(self._chance(each, state) for each in order)
        limits = [axis.limits for axis in reversed(summed.values())]
        return Sum(total, *limits) if limits and total != 0 else total

    def width(self, variable: Variable | None) -> Expr:
        """What turns the chance of an outcome into a density, which may exceed 1."""
        if variable is None or not variable.has_values or variable.name in self.counted:
            return S.One
        width = Symbol(f"width of {variable.name}", real=True)
        self.scope.granted.helpers.append(declare(width, POSITIVE))
        if variable.name not in self.continuous:
            self.scope.caveats.undefined[width] = (
                f"nothing says whether {variable.name} is discrete, and a density may exceed 1"
            )
        return width

    def _parents(self, variable: Variable) -> list[Variable]:
        order = list(self.variables.values())
        return [each for each in order[: order.index(variable)] if each not in variable.unrelated]

    def _ancestors(self, used: set[Variable]) -> list[Variable]:
        for each in reversed(self.variables.values()):
            used = used | set(self._parents(each)) if each in used else used
        return [each for each in self.variables.values() if each in used]

    def _chance(self, variable: Variable, state: State) -> Expr:
        """The probability of a variable's outcome, given those before it."""
        cases = (each for each in variable.unrelated_where if not each[0] <= variable.unrelated)
        idle = {each for others, happens in cases if happens(state) for each in others}
        parents = [each for each in self._parents(variable) if each not in idle]
        given = [each.outcomes[state[each]] if each.outcomes else each.name for each in parents]
        places = [state[each] for each in parents if not each.outcomes]
        if not variable.outcomes:
            return self._weighted(variable, given, [*places, state[variable]])
        left, passed = S.One, list[str]()
        for outcome, name in list(variable.outcomes.items())[:-1]:
            share = self._share(_label(name, [*given, *passed]), places)
            if outcome == state[variable]:
                return left * share
            left, passed = left * (1 - share), [*passed, f"not {name}"]
        return left

    def _share(self, label: str, places: Sequence[Expr]) -> Expr:
        domain = Domain(S.Zero, S.One, not self.is_closed, not self.is_closed)
        if not places:
            self.scope.granted.helpers.append(declare(Symbol(label, real=True), domain))
            return Symbol(label, real=True)
        table = IndexedBase(label, real=True)
        self.scope.granted.helpers.append(declare(table[dummies(len(places))], domain))
        return table[tuple(places)]

    def _weighted(self, variable: Variable, given: Sequence[str], places: Sequence[Expr]) -> Expr:
        label = _label(variable.name, given)
        table, weights = IndexedBase(label, real=True), IndexedBase(f"_{label}", real=True)
        *before, own, other = dummies(len(places) + 1)
        total = Sum(weights[(*before, other)], (other, *variable.span))
        self.scope.granted.helpers += [
            declare(weights[(*before, own)], Domain(S.Zero) if self.is_closed else POSITIVE),
            define(table[(*before, own)], weights[(*before, own)] / total),
        ]
        return table[tuple(places)]


def dummies(count: int) -> tuple[Symbol, ...]:
    return sympy.symbols(f"_p:{count}", integer=True)


def _label(outcome: str, given: Sequence[str]) -> str:
    return f"P({outcome} | {', '.join(given)})" if given else f"P({outcome})"
