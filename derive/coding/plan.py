"""What a generated function takes, which names it computes on the way, and what it returns."""

from __future__ import annotations

import inspect
import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import sympy
from sympy import Basic, Expr, Indexed, Symbol
from sympy.core.function import AppliedUndef

from derive import notation
from derive.algebra import signs
from derive.algebra.calculus import carry_out
from derive.algebra.definitions import is_built, spelled, value_of
from derive.algebra.domains import UNIT
from derive.algebra.givens import Givens, arguments, as_written, define, free_names, head
from derive.algebra.operators import BINDERS, Every, Iff, Proportional, Vector
from derive.algebra.primitives import Primitive
from derive.notation.vectors import in_order
from derive.probability.densities import Pdf

RESERVED = frozenset("np special integrate len float int value map".split())
_SPELT = {"lambda": "lam", "|": "_given_", "'": "_prime", "*": "_star", "cal_": ""}
_OVERFLOWING = (sympy.exp, sympy.gamma, sympy.Product, sympy.Integral, sympy.Derivative, Primitive)


def identifier(label: object) -> str:
    text = re.sub("|".join(map(re.escape, _SPELT)), lambda found: _SPELT[found[0]], as_written(label))
    text = re.sub(r"\W+", "_", text, flags=re.ASCII).strip("_") or "argument"
    return text + "_" if keyword.iskeyword(text) or text in RESERVED else "_" * text[0].isdigit() + text


@dataclass(frozen=True)
class Output:
    value: Basic
    axes: tuple[Symbol, ...]
    name: Expr | None  # on the left of its line


@dataclass(frozen=True)
class Plan:
    outputs: list[Output]
    givens: Givens
    conditions: list[Basic]  # without which the formula does not hold

    @classmethod
    def of(cls, results: Sequence[notation.Line]) -> Plan:
        givens = Givens(*(each.givens for each in results))
        givens = givens.plus(
            *(replace(each, value=None, domain=UNIT) for each in givens if each.notation.is_input)
        )
        for line in results:  # a later result may use an earlier one
            if (
                isinstance(line.claim, sympy.Eq)
                and givens.is_defined(name := line.claim.lhs)
                and name.is_Atom
            ):
                own = givens.declaration(name)
                if own and own.name == name and head(name) not in givens.dependencies(line.claim.rhs):
                    givens = givens.plus(replace(own, value=line.claim.rhs))
        outputs = []
        for claim in (each.claim for each in results):
            has_sides = isinstance(claim, sympy.Eq | Iff | Proportional)
            value, givens = _with_parameters(claim.args[1] if has_sides else claim, givens)
            axes = tuple(each for each in in_order(claim) if _is_axis(each, givens))
            name = claim.args[0] if has_sides and givens.is_defined(claim.args[0]) else None
            outputs.append(Output(value, axes, name))
        indices = {index for each in outputs for index in each.axes}
        relaxed = (
            _relaxed(each, givens) for each in givens.constraints if not indices & givens.dependencies(each)
        )
        plan = cls(outputs, givens, [])
        plan = replace(plan, outputs=[replace(each, value=plan.opened(each.value)) for each in outputs])
        known = plan.needed | indices
        return replace(
            plan,
            conditions=[
                plan.opened(each)
                for each in relaxed
                if each is not None and givens.dependencies(each) <= known
            ],
        )

    def opened(self, expression: Basic) -> Basic:
        """With the names written out that floating point must see through, and with no derivative left."""
        bound = {limits[0] for each in expression.atoms(*BINDERS) for limits in each.limits}
        bound |= {index for each in self.outputs for index in each.axes}
        expression = spelled(expression, self.givens, lambda name: not self._is_kept(name, bound))
        if expression.has(sympy.Derivative):
            expression = carry_out(spelled(expression, self.givens), self.givens).replace(
                lambda part: isinstance(part, sympy.Derivative),
                lambda part: sympy.Function(f"d{part.expr.func}_d{part.variables[0]}", real=True)(
                    *part.expr.args
                ),
            )
        return expression.replace(lambda part: isinstance(part, Pdf), _guarded)

    def _is_kept(self, name: Expr, bound: set[Symbol]) -> bool:
        givens = self.givens
        own = givens.declaration(name)
        assert own is not None
        is_array = isinstance(name, Indexed) and all(_is_axis(each, givens) for each in own.name.indices)
        return is_built(name, givens) or (
            (is_array or isinstance(name, Symbol))
            and not own.notation.is_inline
            and not own.value.is_Atom  # type: ignore[union-attr]
            and not any(givens.reaches(name, kind) for kind in _OVERFLOWING)
            and not givens.hidden_dependencies(name) & bound
        )

    @cached_property
    def named(self) -> dict[Expr, Basic]:
        """The names that get a line of their own, each after those that it needs."""
        found: dict[Expr, Basic] = {}

        def visit(expression: Basic) -> None:
            for name in self._declared(expression):
                if self.givens.is_defined(name) and not is_built(name, self.givens) and name not in found:
                    visit(value := self.opened(value_of(name, self.givens)))
                    found[name] = value

        visit(values := sympy.Tuple(*(each.value for each in self.outputs), *self.conditions))
        visit(
            sympy.Tuple(*(axis.upper for each in values.atoms(Indexed) for axis in self.givens.shape(each)))
        )
        return found

    def _declared(self, expression: Basic) -> list[Expr]:
        """Each name in it once, as it is declared, in the order of the givens."""
        places = {head(each.name): place for place, each in enumerate(self.givens)}
        names = {
            head(each): (own.name if (own := self.givens.declaration(each)) else each)
            for each in sorted(free_names(expression), key=str)
        }
        return sorted(names.values(), key=lambda name: (places.get(head(name), len(places)), str(name)))

    @cached_property
    def _leaves(self) -> list[Expr]:
        parts = sympy.Tuple(*(each.value for each in self.outputs), *self.conditions, *self.named.values())
        indices = {index for each in self.outputs for index in each.axes}
        indices |= {index for each in self.named for index in arguments(each)}
        ends = [self.givens.domain(index).upper for index in indices]
        ends += [axis.upper for each in parts.atoms(Indexed) for axis in self.givens.shape(each)]
        found = self._declared(sympy.Tuple(parts, *ends))
        return [each for each in found if each not in self.named and each not in indices]

    @property
    def needed(self) -> frozenset[Basic]:
        return self.givens.dependencies(sympy.Tuple(*self._leaves, *self.named))

    @cached_property
    def sizes(self) -> dict[Symbol, tuple[Indexed, int]]:
        """Each size that an array shows, with that array and its axis."""
        found: dict[Symbol, tuple[Indexed, int]] = {}
        for array in sorted(
            (each for each in self._leaves if isinstance(each, Indexed)), key=lambda each: -each.rank
        ):
            for place, axis in enumerate(self.givens.shape(array)):
                if (
                    isinstance(axis.upper, Symbol)
                    and axis.lower.is_Integer
                    and not self.givens.is_defined(axis.upper)
                ):
                    found.setdefault(axis.upper, (array, place))
        return found

    @cached_property
    def inputs(self) -> list[Expr]:
        """Functions, then matrices, vectors and numbers."""
        own = (each for each in self._leaves if each not in self.sizes)
        return sorted(own, key=lambda each: -3 if isinstance(each, AppliedUndef) else -len(arguments(each)))

    @cached_property
    def bounds(self) -> list[Basic]:
        """The ends of the inputs' domains. A density needs none for its own variable, since it is 0 beyond them."""
        known, found = {head(each) for each in (*self.inputs, *self.sizes)}, []
        guards = (
            each.args[0].cond for output in self.outputs for each in output.value.atoms(sympy.Piecewise)
        )
        guarded = {side for each in guards for relation in each.atoms(sympy.Rel) for side in relation.args}
        for name in (
            each for each in self.inputs if not isinstance(each, AppliedUndef) and each not in guarded
        ):
            domain = self.givens.domain(name)
            for relation, end in ((sympy.Ge, domain.lower), (sympy.Le, domain.upper)):
                is_plain = end.is_Atom and (end.is_number or head(end) in known) and not end.is_infinite
                if is_plain and all(_is_axis(index, self.givens) for index in arguments(name)):
                    found.append(relation(name, end, evaluate=False))
        return found

    @cached_property
    def shown_indices(self) -> list[Symbol]:
        """Those that the author wrote in the goal. A caller may ask for one entry."""
        (first, *others), declaration = self.outputs, self.givens.declaration
        return [
            each for each in first.axes if not others and (own := declaration(each)) and own.notation.latex
        ]

    @cached_property
    def identifiers(self) -> dict[Basic, str]:
        found: dict[Basic, str] = {}
        results = [each.name for each in self.outputs if each.name is not None]
        for name in (*self.inputs, *self.shown_indices, *self.sizes, *self.named, *results):
            label = identifier(head(name))
            label = (
                label[0].upper() + label[1:]
                if getattr(name, "rank", 0) == 2 and name in self.inputs
                else label
            )
            while head(name) not in found and label in found.values():
                label += "_"
            found.setdefault(head(name), label)
        return found


def _is_axis(index: Expr, givens: Givens) -> bool:
    domain = givens.domain(index)
    return domain.integer and not (domain.lower.is_infinite or domain.upper.is_infinite)


def _with_parameters(value: Basic, givens: Givens) -> tuple[Basic, Givens]:
    """The parameters of a density get the names that its family has for them."""
    for density in sorted(value.atoms(Pdf), key=str):
        labels = list(inspect.signature(density.distribution.family.density).parameters)[1:]
        own = list(density.distribution.parameters)
        for place, (label, each) in enumerate(zip(labels, own, strict=True)):
            if not (isinstance(each, Vector) or each.is_Atom):
                is_taken = any(identifier(head(other.name)) == label for other in givens)
                own[place] = Symbol(label + "_post" * is_taken, real=True)
                givens = givens.plus(define(own[place], each))
        value = value.xreplace({density: Pdf(*density.args[:2], *own)})
    return value, givens


def _guarded(density: Pdf) -> Expr:
    """It is 0 outside its support."""
    law = density.distribution
    is_vector = isinstance(density.value, Vector) or law.family.takes_vector
    inside = sympy.true if is_vector else law.covers(density.value)
    if not is_vector and density.definition().has(1 / density.value):
        inside = sympy.Gt(density.value, 0)  # its formula has no value at 0
    return sympy.Piecewise((density.definition(), inside), (0, True), evaluate=inside is sympy.true)


def _relaxed(constraint: Basic, givens: Givens) -> Basic | None:
    """A formula holds up to the edge of its conditions. None if nothing is left to check."""
    if isinstance(constraint, Every):
        inner = _relaxed(constraint.function, givens)
        return None if inner is None else Every(inner, *constraint.limits)
    if getattr(constraint, "rel_op", "!=") == "!=":
        return None
    closed = sympy.Rel(
        *constraint.args, {"<": "<=", ">": ">="}.get(constraint.rel_op, constraint.rel_op), evaluate=False
    )
    return None if signs.decide(closed, givens.unconstrained()) else closed
