"""One integral over many variables as small ones, nested and multiplied. It uses the model's graph, and no moment."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import comb, factorial

import sympy
from sympy import Abs, Add, Basic, Expr, Mul, S, Tuple, exp

from derive.verify.evaluation.arithmetic import Inconclusive
from derive.verify.evaluation.joint import roots
from derive.verify.evaluation.joint.parts import (
    Delta,
    Holds,
    Over,
    Total,
    Variable,
    Weight,
    holds,
    put,
    variables_in,
)

Weights = dict[Variable, Weight]  # parents first
FEWEST_IN_A_TOTAL, MOST_ENUMERATED, MOST_KINKS = 3, 6, 3
MOST_LISTED, MOST_TERMS, HIGHEST_POWER = 12, 3000, 12


def nested(body: Expr, weights: Weights) -> Expr:
    """The sum or integral of the body against all the weights."""
    if body == 0:
        return S.Zero
    factors = [each for factor in Mul.make_args(body) for each in _split(factor)]
    weights = _ancestors(weights, variables_in(body))
    fixed = [_settled(each) for each in factors if weights.keys().isdisjoint(variables_in(each))]
    return Mul(*fixed, *(_connected(*group) for group in _groups(factors, weights)))


def _split(factor: Expr) -> list[Expr]:
    if isinstance(factor, exp) and len(variables_in(factor)) > 1:
        return [exp(term) for term in Add.make_args(sympy.expand_mul(factor.exp, deep=False))]
    return [factor.base] if factor.is_Pow and isinstance(factor.base, Delta) else [factor]


def _settled(factor: Expr) -> Expr:
    return holds(factor.args[0], "==") if isinstance(factor, Delta) else factor


def _ancestors(weights: Weights, used: frozenset[Variable]) -> Weights:
    """The weight of any other variable adds up to 1."""
    needed, waiting = set[Variable](), set(used)
    while waiting := (waiting & weights.keys()) - needed:
        needed |= waiting
        waiting = set().union(*(variables_in(weights[each]) for each in waiting))
    return {variable: each for variable, each in weights.items() if variable in needed}


def _groups(factors: list[Expr], weights: Weights) -> Iterator[tuple[Expr, Weights]]:
    """The parts that share no variable."""
    groups = {variable: {variable} for variable in weights}
    for part in (*factors, *weights.values()):
        linked = {id(group := groups[each]): group for each in variables_in(part) if each in groups}
        if len(linked) > 1:
            whole = max(linked.values(), key=len)
            for other in (group for group in linked.values() if group is not whole):
                whole |= other
                groups |= dict.fromkeys(other, whole)
    owned = defaultdict(list)
    for factor in factors:
        owned[next((id(groups[each]) for each in variables_in(factor) if each in groups), None)].append(
            factor
        )
    for key, group in {id(group): group for group in groups.values()}.items():
        yield Mul(*owned[key]), {each: weights[each] for each in sorted(group, key=_age)}


def _age(variable: Variable) -> str:
    return variable.name


def _connected(body: Expr, weights: Weights) -> Expr:
    for move in (_by_observations, _by_totals, _by_extremes, _by_equations, _by_terms, _by_moments):
        if (found := move(body, weights)) is not None:
            return found
    sources = [each for each, own in weights.items() if weights.keys() & variables_in(own) == {each}]
    joining = (weights.keys() & variables_in(part) for part in (*Mul.make_args(body), *weights.values()))
    links = Counter(each for linked in joining if len(linked) > 1 for each in linked)
    outer = max(sources, key=lambda each: (links[each], weights[each].is_discrete))
    is_mixed = len(weights) > 1 and not all(each.is_discrete for each in weights.values())
    if is_mixed and _values(weights[outer]):
        return _written_out(body, weights, outer)
    return over(nested(body, {each: own for each, own in weights.items() if each != outer}), weights[outer])


def over(body: Expr, weight: Weight) -> Expr:
    moving, fixed = sympy.sift(
        Mul.make_args(body), lambda each: weight.value in variables_in(each), binary=True
    )
    return Mul(*fixed, _bound(Mul(*moving), weight)) if moving else body


def _bound(body: Expr, weight: Weight) -> Over:
    """Its variable is named by how deep it nests, so that equal integrals look equal."""
    height = max((len(each.variable.name) for each in Tuple(body, weight).atoms(Over)), default=0)
    own = Variable("_" * (height + 1), real=True)
    body, weight = (put(each, {weight.value: own}) for each in (body, weight))
    edges, peaks, is_complete = roots.chart(body, own)
    return Over(body, weight, Tuple(*edges), Tuple(*peaks), S(is_complete))


def _values(weight: Weight) -> range:
    """All of them, if they are few."""
    first, last = weight.support.lower, weight.support.upper
    is_short = weight.is_discrete and first.is_Integer and last.is_Integer and last - first < MOST_LISTED
    return range(int(first), int(last) + 1) if is_short else range(0)


def _fixed(body: Expr, weights: Weights, variable: Variable, value: Expr) -> Expr:
    """The rest of the integral, at one value of a variable."""
    others = {each: put(own, {variable: value}) for each, own in weights.items() if each != variable}
    return nested(put(body * weights[variable], {variable: value}), others)


def _written_out(body: Expr, weights: Weights, variable: Variable) -> Expr:
    return Add(*(_fixed(body, weights, variable, S(value)) for value in _values(weights[variable])))


# Equations


def _continuous(gap: Expr, weights: Weights) -> list[Variable]:
    """The variables that move a quantity smoothly."""
    steps = dict.fromkeys(gap.atoms(Holds, sympy.sign, sympy.floor, sympy.ceiling), sympy.Dummy())
    moving = variables_in(put(gap, steps))
    return [each for each, own in weights.items() if each in moving and not own.is_discrete]


def _by_observations(body: Expr, weights: Weights) -> Expr | None:
    """Variables that are set to values are fixed all at once, since a sample may be long."""
    values: dict[Basic, Basic] = {}
    rest = []
    for factor in Mul.make_args(body):
        own = [each for each in variables_in(factor) if each in weights] if isinstance(factor, Delta) else []
        if len(own) == 1 and own[0] not in values and own[0] not in variables_in(own[0] - factor.args[0]):
            values[own[0]] = own[0] - factor.args[0]
        else:
            rest.append(factor)
    if len(values) < 2:
        return None
    others = {each: put(own, values) for each, own in weights.items() if each not in values}
    return nested(put(Mul(*rest, *(weights[each] for each in weights if each in values)), values), others)


def _by_equations(body: Expr, weights: Weights) -> Expr | None:
    """An equation fixes one variable. A continuous one is weighed by the slope there."""
    factors = Mul.make_args(body)
    equations = [each for each in factors if isinstance(each, Delta)]
    equations.sort(key=lambda each: len(variables_in(each)))
    equations += [each for each in factors if isinstance(each, Holds) and each.operator == "=="]
    for equation in equations:
        is_delta = isinstance(equation, Delta)
        gap, rest = equation.args[0] if is_delta else equation.gap, Mul(*(set(factors) - {equation}))
        if smooth := _continuous(gap, weights):
            listed = next(
                (each for each in weights if each in variables_in(gap) and _values(weights[each])), None
            )
            if listed is not None:
                return _written_out(body, weights, listed)
            if is_delta:
                return _on_curve(gap, rest, weights, smooth)
            if (found := _where_flat(gap, rest, weights, smooth)) is not None:
                return found
            continue
        for variable in reversed(weights):
            slope = gap.coeff(variable)
            left = gap - slope * variable
            if slope.is_Rational and slope and _is_free_to_fix(variable, left, weights):
                return _fixed(rest, weights, variable, -left / slope)
        if is_delta:
            return nested(rest * holds(gap, "=="), weights)
    return None


def _where_flat(gap: Expr, rest: Expr, weights: Weights, smooth: list[Variable]) -> Expr | None:
    """An equation has a chance only where its continuous variables do not move it, as N X = 0 has at N = 0."""
    if kinks := _kinks(gap):
        if len(kinks) > MOST_KINKS:
            return None
        branches = (
            put(rest * holds(gap, "=="), {kinks[0]: own}) * guard for own, guard in roots.cases(kinks[0])
        )
        return Add(*(nested(each, weights) for each in branches))
    slope, numerator = gap.diff(smooth[-1]), gap.as_numer_denom()[0]
    if slope.is_number and slope.is_nonzero:
        return S.Zero
    if numerator.is_polynomial(smooth[-1]):
        coefficients = sympy.Poly(numerator, smooth[-1]).coeffs()
        return nested(Mul(rest, *(holds(each, "==") for each in coefficients)), weights)
    if sympy.expand(slope.as_numer_denom()[0]) == 0:
        raise Inconclusive("an equation in an event may hold for all values of its variables")
    return S.Zero if variables_in(slope) <= {*smooth} else None


def _kinks(gap: Expr) -> list[Expr]:
    found = sympy.ordered(gap.atoms(*roots.KINKED))
    return [each for each in found if variables_in(each) and variables_in(each) <= variables_in(gap)]


def atoms(equations: Expr, weights: Weights) -> Expr:
    """The total chance of those that seem to be of continuous quantities. It is 0 if they truly are."""
    every = (each.args[0] for each in sympy.ordered(equations.atoms(Delta)))
    curved = (gap for gap in every if not all(map(_is_linear, Add.make_args(gap))))
    gaps = [gap for gap in curved if _continuous(gap, weights) and len(_kinks(gap)) <= MOST_KINKS]
    return Add(*(nested(holds(gap, "=="), weights) for gap in gaps))


def _is_linear(term: Expr) -> bool:
    moving = [each for each in Mul.make_args(term) if variables_in(each)]
    return len(moving) < 2 and all(isinstance(each, Variable) for each in moving)


def _is_free_to_fix(variable: Variable, value: Expr, weights: Weights) -> bool:
    """It must not come to depend on a variable whose own law depends on it."""
    return variable not in _ancestors(weights, variables_in(value))


def _on_curve(gap: Expr, rest: Expr, weights: Weights, smooth: list[Variable]) -> Expr:
    for variable in reversed(smooth):
        try:
            zeros = roots.zeros(gap, variable)
        except roots.Unsolved:
            continue
        if all(_is_free_to_fix(variable, each.place, weights) for each in zeros):
            slopes = (Abs(each.gap.diff(variable), evaluate=False) for each in zeros)
            pairs = zip(zeros, slopes, strict=True)
            masses = (
                (rest * each.exists / put(slope, {variable: each.place}), each.place) for each, slope in pairs
            )
            return Add(*(_fixed(mass, weights, variable, place) for mass, place in masses))
    raise Inconclusive("an equation in a condition or a density cannot be solved for a variable")


def _by_extremes(body: Expr, weights: Weights) -> Expr | None:
    """Once it is known which of several is the largest, the others are independent."""
    pinned = Tuple(*body.atoms(Delta), *(each for each in body.atoms(Holds) if each.operator == "=="))
    for extreme in sympy.ordered(body.atoms(sympy.Max, sympy.Min)):
        count = len(weights.keys() & variables_in(extreme))
        if (count > 2 or (count and pinned.has(extreme))) and variables_in(extreme) <= variables_in(body):
            kinds = {bool(_continuous(each, weights)) for each in extreme.args}
            if len(kinds) > 1 and any(each.has(extreme) for each in body.atoms(Delta)):
                raise Inconclusive("a quantity that is partly discrete and partly continuous has no density")
            return Add(
                *(nested(put(body, {extreme: own}) * guard, weights) for own, guard in roots.cases(extreme))
            )
    return None


# Sums


def _by_terms(body: Expr, weights: Weights) -> Expr | None:
    """The integral of a sum is the sum of the integrals."""
    totals = {each for each, own in weights.items() if isinstance(own, Total)}
    factors = Mul.make_args(body)
    for factor in factors:
        base, exponent = factor.as_base_exp()
        own = weights.keys() & variables_in(factor)
        is_power = base.is_Add and exponent.is_Integer and 0 < exponent <= HIGHEST_POWER
        is_short = is_power and comb(len(base.args) + exponent - 1, exponent) <= MOST_TERMS
        if is_short and (len(own) > 1 or own & totals):
            rest = Mul(*(each for each in factors if each is not factor))
            terms = Add.make_args(sympy.expand_multinomial(factor, deep=False))
            return Add(*(nested(rest * term, weights) for term in terms))
    return None


def _by_totals(body: Expr, weights: Weights) -> Expr | None:
    """Variables that occur only through one sum are replaced by that sum."""
    parents = {each for variable, own in weights.items() for each in variables_in(own) if each != variable}
    leaves = {each for each, own in weights.items() if each not in parents and not isinstance(own, Total)}
    if len(leaves) < FEWEST_IN_A_TOTAL:
        return None
    uses: dict[Variable, dict[Add | None, Expr]] = defaultdict(dict)
    _find_uses(body, leaves, uses)
    groups = defaultdict(list)
    for variable in sorted(leaves, key=_age):
        if (own := uses[variable]) and None not in own:
            term = next(iter(own.values()))
            shares = tuple((total, each / term) for total, each in own.items())
            if not any(leaves & variables_in(share) for _, share in shares):
                common, moving = term.as_independent(variable, as_Add=False)
                number, common = common.as_coeff_Mul(rational=True)
                is_discrete = not _continuous(moving, weights)
                # Whole numbers are added on their own lattice, which a symbolic factor would leave.
                key = (shares, is_discrete, common if is_discrete else S.One)
                groups[key].append((variable, number, moving if is_discrete else common * moving))
    for (shares, is_discrete, common), members in groups.items():
        is_plain = not is_discrete or all(_is_whole(moving) for _, _, moving in members)
        if len(members) >= FEWEST_IN_A_TOTAL and (is_plain or len(members) > MOST_ENUMERATED):
            unit = sympy.gcd_list([number for _, number, _ in members])
            parts = Counter(_bound(number / unit * moving, weights[each]) for each, number, moving in members)
            total, gone = members[-1][0], {each for each, _, _ in members}
            shorter = {
                whole: whole - Add(*(uses[each][whole] for each in gone)) + share * common * unit * total
                for whole, share in shares
            }
            kept = {each: own for each, own in weights.items() if each not in gone}
            kept[total] = Total(total, S(is_discrete), *(Tuple(count, part) for part, count in parts.items()))
            return nested(_shortened(body, shorter), kept)
    return None


def _shortened(part: Basic, shorter: dict[Add, Expr]) -> Basic:
    """One of the sums may stand inside another."""
    others = {old: {each: other for each, other in shorter.items() if each != old} for old in shorter}
    return put(part, {old: put(new, others[old]) for old, new in shorter.items()})


def _find_uses(part: Basic, leaves: set[Variable], uses: dict[Variable, dict[Add | None, Expr]]) -> None:
    """For each variable, the sums of several in which it has terms of its own; None stands for any other use."""
    own = leaves & variables_in(part)
    if len(own) == 1 or (own and isinstance(part, Over)):
        for each in own:
            uses[each][None] = part
        return
    for each in part.args if own else ():
        inner = leaves & variables_in(each)
        if part.is_Add and len(inner) == 1:
            found = uses[next(iter(inner))]
            terms = (term for term in part.args if leaves & variables_in(term) == inner)
            found[part] = Add(*terms) if part in found else each
        else:
            _find_uses(each, leaves, uses)


def _is_whole(term: Expr) -> bool:
    if term.is_Add or term.is_Mul or (term.is_Pow and term.exp.is_positive):
        return all(map(_is_whole, term.args))
    return term.is_Integer or isinstance(term, Variable | Holds)


def _by_moments(body: Expr, weights: Weights) -> Expr | None:
    """A power of a sum of independent terms, multiplied out and with like products counted."""
    variable, total = next(iter(weights.items()))
    base, order = body.as_base_exp()
    if len(weights) > 1 or not isinstance(total, Total) or base != variable:
        return None
    if not (order.is_Integer and 0 < order <= HIGHEST_POWER):
        return None
    series = [S.One] + [S.Zero] * order  # the means of the powers so far, each over its factorial
    for count, part in total.parts:
        term, weight = (put(each, {part.variable: variable}) for each in (part.body, part.weight))
        own = [S.Zero, *(over(term**power, weight) / factorial(power) for power in range(1, order + 1))]
        powers = [series]
        for _ in range(min(count, order)):
            powers.append([Add(*(powers[-1][k] * own[n - k] for k in range(n))) for n in range(order + 1)])
        series = [Add(*(comb(count, k) * each[n] for k, each in enumerate(powers))) for n in range(order + 1)]
    return series[order] * factorial(order)
