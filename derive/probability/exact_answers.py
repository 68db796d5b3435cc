"""Exact answers to questions, by linearity and by the kernels that the algebra knows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import count
from math import prod

import sympy
from sympy import Add, Basic, Expr, KroneckerDelta, Mul, S, Sum, Symbol

from derive.algebra.binding import substitute
from derive.algebra.givens import Givens, free_names
from derive.algebra.normal import normal_form
from derive.algebra.operators import (
    BINDERS,
    Every,
    InertIntegral,
    InertSum,
    Unsupported,
    rebuild,
    split_binder,
)
from derive.algebra.rewriting.rewrites import within
from derive.probability import families
from derive.probability.families import Distribution
from derive.probability.questions import Covariance, Density, Mean, Question, Random, variables

HIGHEST_POWER = 4  # of a sum of random variables that is multiplied out
MOST_OUTCOMES = 200  # that are written out, of all variables together


def answered(expression: Basic) -> Basic:
    """With sums and integrals in place of its questions; `Unsupported` if one has no such form."""
    if not expression.has(Question):
        return expression
    if isinstance(expression, Question):
        return _answer(expression)
    return rebuild(expression, [answered(part) for part in expression.args])


def closed(expression: Basic, givens: Givens) -> Basic:
    """With a closed form in place of each question that has one."""
    if isinstance(expression, Question):
        with suppress(Unsupported, RecursionError):
            found = normal_form(_answer(expression), givens)
            is_open = found.has(sympy.Integral) or any(each.has(S.Infinity) for each in found.atoms(Sum))
            return expression if is_open else found
        return expression
    return within(expression, givens, closed) if expression.has(Question) else expression


@lru_cache(maxsize=2000)
def _answer(question: Question) -> Expr:
    if isinstance(question, Covariance):
        first, second = question.subjects
        joint, *means = (_answer(question.asking(Mean, each)) for each in (first * second, first, second))
        return joint - prod(means)
    model, (subject,) = _Model(question), question.subjects
    subject = answered(subject)
    known = list(sympy.And.make_args(answered(question.condition)))
    if isinstance(question, Density):
        part = model.weighted(S.One, [*sympy.And.make_args(subject), *known])
    else:
        part = model.weighted(subject if isinstance(question, Mean) else model.indicator(subject), known)
    return part / model.weighted(S.One, known)


class _Model:
    def __init__(self, question: Question) -> None:
        self.question = question
        self._numbers = count()
        supports = (law.distribution.support for law in question.laws)
        sizes = [each.upper - each.lower + 1 for each in supports if each.integer]
        if prod(each for each in sizes if each.is_Integer) > MOST_OUTCOMES:
            raise Unsupported("there are too many outcomes to write out")

    def own(self, part: Basic, name: str | None = None) -> list[Random]:
        return [each for each in variables(part, self.question.level) if name in (None, each.name)]

    def fresh(self, is_integer: bool) -> Symbol:
        kind = {"integer": True} if is_integer else {"real": True}
        return Symbol(f"_r{self.question.level}.{next(self._numbers)}", **kind)

    def law(self, variable: Random, is_alone: bool = False) -> Distribution:
        """Of members with laws of their own, only one that is named by a number is surely not another."""
        kin = [each for each in self.question.laws if each.variable.name == variable.name]
        single = (variable, *(law.variable for law in kin if not law.is_general))
        indices = [index for each in single for index in each.indices]
        if len(kin) > 1 and not all(index.is_Integer for index in indices):
            raise Unsupported(f"the law of {variable.name} depends on its index")
        found = self.question.law_of(variable)
        if found.support.lower.has(S.NaN) or found.support.upper.has(S.NaN):
            raise Unsupported("a support that is given by cases has no rule")
        if found.family is families.DIRICHLET and is_alone:
            (counts,) = found.parameters  # one entry, against all the others together
            own = families.entry(counts, variable.indices[-1])
            found = Distribution(families.BETA, (own, Sum(*counts.args) - own))
        elif found.family is families.DIRICHLET:
            raise Unsupported("the entries of a Dirichlet vector are not independent")
        return Distribution(found.family, tuple(answered(each) for each in found.parameters))

    def indicator(self, event: Basic) -> Expr:
        if isinstance(event, sympy.And):
            return Mul(*map(self.indicator, event.args))
        if isinstance(event, sympy.Eq):
            return KroneckerDelta(*event.args)
        if event.has(Every):
            raise Unsupported("an event about a whole family has no indicator")
        return sympy.Piecewise((1, event), (0, True))

    def weighted(self, body: Expr, conditions: Sequence[Basic]) -> Expr:
        """The mean of the body times the weight of the conditions. An observed variable gives its density."""
        seen: dict[Random, Expr] = {}
        whole: set[str] = set()  # the families that are observed throughout
        for condition in conditions:
            equation, *limits = split_binder(condition) if isinstance(condition, Every) else (condition,)
            if not isinstance(equation, sympy.Eq):
                body *= self.indicator(condition)
                continue
            variable, value = equation.args
            if self.own(variable) != [variable] or self.own(value):
                if limits or not all(self.law(each).family.is_discrete for each in self.own(equation)):
                    raise Unsupported("a condition on a function of continuous variables has no rule")
                body *= self.indicator(equation)
            elif limits and variable.indices == (limits[0],) and variable.name not in whole:
                whole.add(variable.name)
                body *= sympy.Product(self.law(variable).density(value), tuple(limits))
            elif not limits and variable not in seen and all(each.is_Integer for each in variable.indices):
                seen[variable] = value
                body *= self.law(variable).density(value)
            else:
                raise Unsupported("two observations may be of the same variable")
        return self._averaged(body, seen, whole)

    def _averaged(self, body: Expr, seen: dict[Random, Expr], whole: set[str]) -> Expr:
        """Children first, since their means depend on their parents."""
        parents: dict[str, set[str]] = {law.variable.name: set() for law in self.question.laws}
        for law in self.question.laws:
            parents[law.variable.name] |= {each.name for each in self.own(sympy.Tuple(*law.args[2:]))}
        while parents:
            name = next(
                (each for each in parents if not any(each in others for others in parents.values())), None
            )
            if name is None:
                raise Unsupported("a family depends on itself")
            del parents[name]
            left = self.own(body := body.xreplace(seen), name)
            is_seen = any(each.name == name for each in seen)
            if (name in whole and (left or is_seen)) or (
                is_seen and not all(index.is_Integer for each in left for index in each.indices)
            ):
                raise Unsupported(f"a member of {name} may be among those observed")
            body = self._under(body, name)
        return body.xreplace(seen)

    def _under(self, body: Expr, name: str) -> Expr:
        """The mean over one variable, or over a family of independent ones, by linearity."""
        if not self.own(body, name):
            return body
        if body.is_Add:
            return Add(*(self._under(term, name) for term in body.args))
        groups: dict[Random, Expr] = defaultdict(lambda: S.One)
        fixed, factors = S.One, Mul.make_args(body)
        for place, factor in enumerate(factors):
            own, (base, exponent) = self.own(factor, name), factor.as_base_exp()
            if not own:
                fixed *= factor
            elif len(own) == 1 and _is_one_variable(own[0], factor):
                groups[own[0]] *= factor
            elif isinstance(base, Sum | Add) and exponent.is_Integer and 0 < exponent <= HIGHEST_POWER:
                others = Mul(*factors[:place], *factors[place + 1 :], base ** (exponent - 1))
                if base.is_Add:
                    return Add(*(self._under(term * others, name) for term in base.args))
                term, index, *ends = split_binder(base)
                if any(end.is_infinite or end.has(Random) for end in ends):
                    raise Unsupported("a mean is taken term by term only of a finite sum")
                fresh = self.fresh(True)
                return Sum(self._under(substitute(term, {index: fresh}) * others, name), (fresh, *ends))
            else:
                raise Unsupported(f"the mean of a function of several {name} has no rule")
        return fixed * self._of_product(list(groups.items()))

    def _of_product(self, groups: list[tuple[Random, Expr]]) -> Expr:
        """The mean of a product of functions, each of one member of a family. Two indices may be the same."""
        if not groups:
            return S.One
        (variable, function), *others = groups
        self.law(variable, is_alone=not others)
        apart, total = S.One, S.Zero
        for place, (other, factor) in enumerate(others):
            same = Mul(*map(KroneckerDelta, variable.indices, other.indices))
            if same != 0:
                merged = (other, factor * function.xreplace({variable: other}))
                total += apart * same * self._of_product([*others[:place], merged, *others[place + 1 :]])
            apart *= 1 - same
        return total + apart * self._of_one(variable, function) * self._of_product(others)

    def _of_one(self, variable: Random, function: Expr) -> Expr:
        law = self.law(variable, is_alone=True)
        value, ends = self.fresh(law.family.is_discrete), [law.support.lower, law.support.upper]
        function = function.xreplace({variable: value})
        if law.family.is_discrete:
            return InertSum(function * law.formula(value), (value, *ends))
        function, *ends = _narrowed(function, value, *ends)
        return InertIntegral(function * law.formula(value), (value, *ends))


def _is_one_variable(variable: Random, factor: Expr) -> bool:
    """Under a sum over its index, it is many."""
    bound = {limits[0] for each in factor.atoms(*BINDERS) for limits in each.limits}
    return bound.isdisjoint(free_names(variable)) and not any(index.has(Random) for index in variable.indices)


def _narrowed(function: Expr, value: Symbol, lower: Expr, upper: Expr) -> tuple[Expr, Expr, Expr]:
    """The indicator of a half-line narrows an integral."""
    kept = []
    for factor in Mul.make_args(function):
        is_step = isinstance(factor, sympy.Piecewise) and [each.expr for each in factor.args] == [1, 0]
        edge = factor.args[0].cond if is_step else S.true
        is_bound = getattr(edge, "rel_op", "") in ("<", "<=", ">", ">=") and value in edge.args
        if not is_bound or all(each.has(value) for each in edge.args):
            kept.append(factor)
        elif edge.lts == value:
            upper = edge.gts if upper.is_infinite else sympy.Min(upper, edge.gts, evaluate=False)
        else:
            lower = edge.lts if lower.is_infinite else sympy.Max(lower, edge.lts, evaluate=False)
    is_open_ended = lower.is_infinite or upper.is_infinite
    is_ordered = is_open_ended or len(kept) == len(Mul.make_args(function))
    return Mul(*kept), lower, upper if is_ordered else sympy.Max(lower, upper, evaluate=False)
