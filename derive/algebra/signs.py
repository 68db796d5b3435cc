"""Which signs an expression can take under the givens. An answer may be too wide, never too narrow."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache, reduce
from itertools import product

import sympy
from sympy import Basic, Expr, KroneckerDelta, Mul, Product, S, Sum, exp, log
from sympy.logic.boolalg import Boolean

from derive.algebra import normal
from derive.algebra.definitions import enter, unfold, value_of
from derive.algebra.givens import NAME_TYPES, Givens
from derive.algebra.linear import Row, may_hold, row
from derive.algebra.operators import Every, Maximum
from derive.algebra.polynomials import factorise, multiply, raised
from derive.algebra.primitives import Primitive, normal_cdf, normal_excess

Signs = frozenset[int]
ANY, NOT_NEGATIVE, ZERO = Signs({-1, 0, 1}), Signs({0, 1}), Signs({0})
POSITIVE, NEGATIVE = Signs({1}), Signs({-1})
ALLOWED = {
    "==": ZERO,
    "!=": ANY - ZERO,
    ">": POSITIVE,
    ">=": NOT_NEGATIVE,
    "<": NEGATIVE,
    "<=": ANY - POSITIVE,
}
_KEEP_SIGN = (
    sympy.sign,
    sympy.erf,
    sympy.erfinv,
    sympy.tanh,
    sympy.atan,
    sympy.asin,
    sympy.asinh,
    sympy.atanh,
)
# Facts about an expression lead to questions about others; this bounds how often.
EFFORT = 2


def is_positive(expression: Expr, givens: Givens) -> bool:
    return signs(expression, givens) <= POSITIVE


def is_not_negative(expression: Expr, givens: Givens) -> bool:
    return signs(expression, givens) <= NOT_NEGATIVE


def is_integer(expression: Expr, givens: Givens) -> bool:
    if givens.is_defined(expression):
        return is_integer(value_of(expression, givens), givens)
    if isinstance(expression, NAME_TYPES):
        return givens.domain(expression).integer
    if expression.is_Add or expression.is_Mul:
        return all(is_integer(part, givens) for part in expression.args)
    return bool(expression.is_Integer) or isinstance(expression, KroneckerDelta)


def as_comparison(relation: Basic) -> tuple[Expr, str] | None:
    """A relation as `expression <operator> 0`."""
    if isinstance(relation, Every) and getattr(relation.function, "rel_op", "") in ("<", "<=", ">", ">="):
        inequality = relation.function
        return Maximum(inequality.lts - inequality.gts, *relation.limits), inequality.rel_op.replace(">", "<")
    return (relation.lhs - relation.rhs, relation.rel_op) if relation.is_Relational else None


def decide(condition: Boolean, givens: Givens) -> bool | None:
    """Whether a condition holds at every point that meets the givens, at none, or neither is known."""
    if condition in (sympy.true, sympy.false):
        return bool(condition)
    if isinstance(condition, sympy.And | sympy.Or):
        answers = {decide(part, givens) for part in condition.args}
        decisive = isinstance(condition, sympy.Or)
        return decisive if decisive in answers else None if None in answers else not decisive
    if not (comparison := as_comparison(condition)):
        return None
    found, allowed = signs(comparison[0], givens), ALLOWED[comparison[1]]
    return True if found <= allowed else None if found & allowed else False


def is_contradictory(givens: Givens) -> bool:
    return not _linear_signs(S.Zero, givens, EFFORT)


@lru_cache(maxsize=100_000)
def signs(expression: Expr, givens: Givens, effort: int = EFFORT) -> Signs:
    """The possible signs, wherever the expression is defined."""
    found = _from_structure(expression, givens, effort)
    if len(found) == 1 or effort == 0 or not (expression.is_Add or givens.constraints):
        return found
    if expression.is_Add and found == NOT_NEGATIVE:  # no term is negative, but can all be 0 at once?
        cores = (sign_core(normal.normal_form(term, givens), givens, effort - 1) for term in expression.args)
        found &= _linear_signs(sympy.Add(*(multiply([core]) for core in cores)), givens, effort - 1)
    for form in dict.fromkeys([expression, unfold(expression, givens)]) if len(found) > 1 else ():
        polynomial = normal.normal_form(form, givens)
        found &= _linear_signs(polynomial, givens, effort - 1)
        if len(found) > 1:
            core = sign_core(polynomial, givens, effort - 1)
            found &= signs(core, givens, effort - 1) & _linear_signs(multiply([core]), givens, effort - 1)
        if len(found) <= 1:
            break
    return found


def sign_core(polynomial: Expr, givens: Givens, effort: int = EFFORT) -> Expr:
    """A simpler expression of the same sign: factors of known sign are dropped, and eᵘ − eᵛ becomes u − v."""
    coefficient, factors = factorise(polynomial)
    core = [sympy.sign(coefficient)]
    for factor, exponent in factors:
        found = signs(raised(factor, exponent), givens, effort)
        if len(found) == 1:
            core.append(S(min(found)))
        elif exponent.is_odd:
            core.append(_without_exponentials(factor, givens, effort))
        else:
            core.append(raised(factor, exponent))
    return Mul(*core)


def _without_exponentials(factor: Expr, givens: Givens, effort: int) -> Expr:
    if factor.is_Add and len(factor.args) == 2 and factor.has(exp):
        terms = {signs(term, givens, effort): term for term in factor.args}
        if terms.keys() == {POSITIVE, NEGATIVE}:
            return normal.normal_form(log(terms[POSITIVE]) - log(-terms[NEGATIVE]), givens)
    return factor


def _from_structure(expression: Expr, givens: Givens, effort: int) -> Signs:
    def of(part: Expr) -> Signs:
        return signs(part, givens, effort)

    if expression.is_Number or expression.is_NumberSymbol:
        return ANY if expression is S.NaN else Signs({int(sympy.sign(expression))})
    if givens.is_defined(expression):
        return of(value_of(expression, givens))
    if isinstance(expression, NAME_TYPES):
        return _of_name(expression, givens, effort)
    if expression.is_Add:
        return reduce(_added, map(of, expression.args))
    if expression.is_Mul:
        return reduce(_multiplied, map(of, expression.args))
    if isinstance(expression, exp | normal_cdf | normal_excess):
        return POSITIVE
    if expression.is_Pow:
        return _of_power(of(expression.base), expression.exp)
    if isinstance(expression, Sum | Product | sympy.Integral | Maximum):
        return _of_binder(expression, givens, effort)
    if isinstance(expression, sympy.Piecewise):
        return Signs().union(*(of(value) for value, _ in expression.args))
    if isinstance(expression, sympy.Max | sympy.Min):
        extreme = max if isinstance(expression, sympy.Max) else min
        return Signs(map(extreme, product(*map(of, expression.args))))
    if isinstance(expression, Primitive):
        return of(expression.definition())
    if isinstance(expression, log):
        return of(expression.args[0] - 1)
    if isinstance(expression, sympy.Abs):
        return Signs(map(abs, of(expression.args[0])))
    if isinstance(expression, _KEEP_SIGN):
        return of(expression.args[0])
    if isinstance(expression, sympy.acos | sympy.acosh):
        return NOT_NEGATIVE
    if isinstance(expression, sympy.gamma | sympy.beta):
        return POSITIVE if all(of(part) <= POSITIVE for part in expression.args) else ANY
    if isinstance(expression, sympy.binomial):
        total, chosen = expression.args
        return POSITIVE if all(of(part + 1) <= POSITIVE for part in (total, chosen, total - chosen)) else ANY
    if isinstance(expression, sympy.factorial):
        return of(sympy.gamma(expression.args[0] + 1))
    return NOT_NEGATIVE if isinstance(expression, KroneckerDelta) else ANY


def _added(first: Signs, second: Signs) -> Signs:
    pairs = [(a, b) for a in first for b in second]
    return ANY if any(a * b < 0 for a, b in pairs) else Signs(a or b for a, b in pairs)


def _multiplied(first: Signs, second: Signs) -> Signs:
    return Signs(a * b for a in first for b in second)


def _of_name(name: Expr, givens: Givens, effort: int) -> Signs:
    domain = givens.domain(name)
    if domain.values:
        return Signs(int(sympy.sign(value)) for value in domain.values)
    found = ANY
    for end, is_open, inward in ((domain.lower, domain.lower_open, 1), (domain.upper, domain.upper_open, -1)):
        found &= _added(signs(end, givens, effort), Signs({inward} if is_open else {inward, 0}))
    return found


def _of_power(base: Signs, exponent: Expr) -> Signs:
    if exponent.is_Integer:
        return Signs(sign ** abs(int(exponent)) for sign in base if sign or exponent > 0) or ANY
    if base <= POSITIVE or (exponent.is_Rational and exponent < 0 and base <= NOT_NEGATIVE):
        return POSITIVE
    return NOT_NEGATIVE if base <= NOT_NEGATIVE or exponent.is_Rational else ANY


def _of_binder(binder: Expr, givens: Givens, effort: int) -> Signs:
    inside = enter(binder, givens)
    body = signs(inside.body, inside.givens, effort)
    span = signs(inside.upper - inside.lower, givens, effort)
    if isinstance(binder, Maximum):
        return body
    if isinstance(binder, Product):
        return ANY if -1 in body else NOT_NEGATIVE if 0 in body or not inside.is_finite else POSITIVE
    total = _added(body, body)
    if isinstance(binder, sympy.Integral):
        return _multiplied(total, span)
    return total if span <= NOT_NEGATIVE else total | ZERO


@lru_cache(maxsize=20_000)
def _linear_signs(polynomial: Expr, givens: Givens, effort: int) -> Signs:
    """The signs that survive all linear consequences of the givens."""
    known, unequal = _constraint_rows(givens.around_constraints)
    rows = [*known, *_rows_about(polynomial, givens, effort)]

    def possible(sign: int) -> bool:
        trial = rows + _rows_for(polynomial, Signs({sign}), givens)
        return may_hold(trial) and all(
            any(may_hold([*trial, row(side * each, strict=True)]) for side in (1, -1)) for each in unequal
        )

    return Signs(filter(possible, ANY))


def _rows_about(polynomial: Expr, givens: Givens, effort: int) -> list[Row]:
    """The bounds of a polynomial's monomials, and of the monomials in those bounds."""
    rows, seen, waiting = [], {S.One}, list(row(polynomial).coefficients)
    while waiting:
        if (unit := waiting.pop()) not in seen:
            seen.add(unit)
            rows += (found := _monomial_rows(unit, givens, effort))
            waiting += [other for each in found for other in each.coefficients]
    return rows


def _rows_for(polynomial: Expr, allowed: Signs, givens: Givens) -> list[Row]:
    rows = []
    for side in (1, -1):
        if -side not in allowed:
            strict = 0 not in allowed
            whole = strict and is_integer(polynomial, givens)  # a positive integer is at least 1
            rows.append(_row_of(polynomial, side, whole, strict))
    return rows


@lru_cache(maxsize=20_000)
def _row_of(polynomial: Expr, side: int, whole: bool, strict: bool) -> Row:
    return row(side * polynomial - 1) if whole else row(side * polynomial, strict)


@lru_cache(maxsize=10_000)
def _constraint_rows(givens: Givens) -> tuple[tuple[Row, ...], tuple[Expr, ...]]:
    """The constraints as rows, and the expressions that are said to differ from 0."""
    if not givens.constraints:
        return (), ()
    # Each constraint is read in the light of those before it.
    earlier = givens.unconstrained(keeping=len(givens.constraints) - 1)
    rows, unequal = map(list, _constraint_rows(earlier))
    if comparison := as_comparison(givens.constraints[-1]):
        expression, operator = comparison
        written = [normal.normal_form(expression, earlier)]
        written.append(normal.normal_form(unfold(written[0], earlier), earlier))
        for form in dict.fromkeys([*written, *(multiply([sign_core(each, earlier)]) for each in written)]):
            rows += _rows_for(form, ALLOWED[operator], earlier) + _rows_about(form, earlier, EFFORT - 1)
            unequal += [form] if operator == "!=" else []
    return tuple(rows), tuple(unequal)


@lru_cache(maxsize=100_000)
def _monomial_rows(unit: Expr, givens: Givens, effort: int) -> list[Row]:
    plain = givens.unconstrained() if givens.constraints else givens
    rows = _rows_for(unit, _from_structure(unit, givens, effort), givens)
    for bound, allowed in _bounds(unit, plain):
        if not bound.is_infinite:
            rows += _rows_for(normal.normal_form(unit - bound, plain), allowed, givens)
    return rows


def _bounds(atom: Expr, givens: Givens) -> Iterator[tuple[Expr, Signs]]:
    """Pairs of a bound and the signs that `atom − bound` may take."""
    if givens.is_defined(atom):
        yield value_of(atom, givens), ZERO
    elif isinstance(atom, NAME_TYPES):
        domain = givens.domain(atom)
        yield domain.lower, ALLOWED[">" if domain.lower_open else ">="]
        yield domain.upper, ALLOWED["<" if domain.upper_open else "<="]
    elif isinstance(atom, KroneckerDelta | sympy.sign):
        yield from ((S.NegativeOne, ALLOWED[">="]), (S.One, ALLOWED["<="]))
    elif isinstance(atom, normal_cdf):
        yield from ((S.Zero, POSITIVE), (S.One, NEGATIVE))
    elif isinstance(atom, sympy.Abs):
        yield from ((atom.args[0], NOT_NEGATIVE), (-atom.args[0], NOT_NEGATIVE))
    elif isinstance(atom, Sum) and (inside := enter(atom, givens)).is_finite:
        filled = is_not_negative(inside.upper - inside.lower, givens)
        for bound, allowed in _bounds(inside.body, inside.givens):
            if not bound.is_infinite and not bound.has(inside.variable):
                yield Sum(bound, inside.limits), allowed if filled else allowed | ZERO
    elif atom.is_Mul and (known := [part for part in atom.args if isinstance(part, NAME_TYPES)]):
        # n·q is below n if q is below 1 and n is positive.
        for part in known:
            scale = signs(atom / part, givens, 0)
            for bound, allowed in _bounds(part, givens):
                if len(scale - ZERO) == 1 and bound.is_Rational and bound != 0:
                    yield bound * atom / part, _multiplied(allowed, scale)
