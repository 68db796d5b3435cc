"""Exact arguments, valid at every size. Failing to find one says nothing about the claim."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, product

import sympy
from sympy import Add, Basic, Expr, Indexed, KroneckerDelta, Mul, Product, S, Sum, Symbol

from derive.algebra import signs
from derive.algebra.binding import depends_on, put_in, substitute
from derive.algebra.calculus import differentiate
from derive.algebra.definitions import enter, expose, is_built, unfold, value_of
from derive.algebra.domains import POSITIVE
from derive.algebra.givens import Givens, declare, free_names, head
from derive.algebra.matrices import is_symmetric
from derive.algebra.normal import normal_form
from derive.algebra.operators import (
    BINDERS,
    ArgMin,
    Every,
    Iff,
    InverseEntry,
    Minimiser,
    Near,
    Unsupported,
    equation,
    split_binder,
)
from derive.algebra.polynomials import cancels, without_content
from derive.algebra.primitives import Normalised, without_primitives
from derive.algebra.rewriting import solving, systems
from derive.algebra.rewriting.rewrites import canonical, contract, logarithm, peel, within
from derive.algebra.rules.integrals import without_densities
from derive.algebra.rules.sums import length
from derive.probability.exact_answers import answered, closed
from derive.probability.questions import Question
from derive.verify.optima import as_minimum

DEPTH = 5  # how many tactics may be stacked
MOST_ELIMINATIONS = 30
Case = tuple[dict[Basic, Basic], Basic]  # what may be replaced in a case, and its condition


def prove(claim: Basic, givens: Givens, depth: int = DEPTH) -> bool:
    try:
        if any(each.has(Question) for each in givens.constraints):
            givens = givens.unconstrained().assuming(*_answerable(givens))
        asked = unfold(claim, givens, lambda name: givens.reaches(name, Question))
        return _prove(answered(asked), givens, depth)
    except (Unsupported, RecursionError):
        return False


def _answerable(givens: Givens) -> Iterator[Basic]:
    """A proof may do without a given."""
    answered = (closed(each, givens.unconstrained()) for each in givens.constraints)
    return (each for each in answered if not each.has(Question))


def _prove(claim: Basic, givens: Givens, depth: int) -> bool:
    if isinstance(claim, sympy.And):
        return all(prove(part, givens, depth) for part in claim.args)
    if isinstance(claim, Iff):
        left, right = claim.args
        return _implies(left, right, givens, depth) and _implies(right, left, givens, depth)
    if isinstance(claim, sympy.Implies):
        return _implies(claim.args[0], claim.args[1], givens, depth)
    if isinstance(claim, Near):
        return prove(claim.bound, givens, depth)
    if minimum := as_minimum(claim, givens):
        place, candidate = minimum
        if isinstance(place, Minimiser):
            return _is_least(place, candidate, givens, depth)
        return _is_minimum(place, candidate, givens, depth)
    if isinstance(claim, Every):
        inside = enter(claim, givens)
        return prove(inside.body, inside.givens, depth) or signs.decide(claim, givens) is True
    if isinstance(claim, sympy.Eq):
        return _are_equal(claim, givens, depth)
    if claim.is_Relational:
        return _has_sign(claim.lhs - claim.rhs, signs.ALLOWED[claim.rel_op], givens, depth)
    return signs.decide(claim, givens) is True


def _are_equal(claim: sympy.Eq, givens: Givens, depth: int) -> bool:
    left, right = claim.args
    if givens.is_defined(left):
        if canonical(meant := value_of(left, givens), givens) == canonical(right, givens):
            return True
        if meant.has(sympy.Integral) and _with_brackets_held(meant, right, givens, depth):
            return True
    if givens.reaches(claim, Normalised) and _by_logarithms(claim, givens):
        return True
    if _has_sign(left - right, signs.ZERO, givens, depth):
        return True
    if givens.is_defined(left) and givens.reaches(left, sympy.Integral):
        claim = equation(normal_form(value_of(left, givens), givens), right)
    return givens.reaches(claim, sympy.exp) and _by_logarithms(claim, givens)


def _with_brackets_held(left: Expr, right: Expr, givens: Givens, depth: int) -> bool:
    """Multiplied out, b + (x − μ)² would not be seen to be positive. So show it of any positive number."""
    bases = {each.base for each in right.atoms(sympy.Pow) if each.base.is_Add and each.base.has(sympy.Pow)}
    bound = {limits[0] for each in (left - right).atoms(*BINDERS) for limits in each.limits}
    own = [
        each
        for each in bases
        if left.has(each) and not givens.dependencies(each) & bound and signs.is_positive(each, givens)
    ]
    letters = {each: Symbol(f"_bracket{place}", real=True) for place, each in enumerate(sorted(own, key=str))}
    known = givens.plus(*(declare(each, POSITIVE) for each in letters.values()))
    return bool(own) and _has_sign(left.xreplace(letters) - right.xreplace(letters), signs.ZERO, known, depth)


def _by_logarithms(claim: sympy.Eq, givens: Givens) -> bool:
    """Two products are equal if their logarithms are. Fractions in exponents then meet, and cancel."""

    def is_large(name: Expr) -> bool:
        return any(givens.reaches(name, kind) for kind in (Normalised, sympy.exp, Product, sympy.Integral))

    with suppress(Unsupported):
        sides = [
            without_primitives(without_densities(unfold(each, givens, is_large), givens))
            for each in claim.args
        ]
        are_products = all(isinstance(each, Mul | sympy.Pow | sympy.exp | Product) for each in sides)
        if are_products and all(signs.is_not_negative(each, givens) for each in sides):
            left, right = (logarithm(each, givens) for each in sides)
            return any(map(cancels, _forms(left - right, givens)))
    return False


def _implies(hypothesis: Basic, conclusion: Basic, givens: Givens, depth: int) -> bool:
    are_ranged = isinstance(hypothesis, Every) and isinstance(conclusion, Every)
    if are_ranged and hypothesis.limits[0][1:] == conclusion.limits[0][1:]:
        inside = enter(conclusion, givens, apart_from=hypothesis)
        own = substitute(hypothesis.function, {hypothesis.limits[0][0]: inside.variable})
        if _implies(own, inside.body, inside.givens, depth):
            return True
    if isinstance(hypothesis, sympy.Or):
        return all(_implies(part, conclusion, givens, depth) for part in hypothesis.args)
    return prove(conclusion, givens.assuming(*sympy.And.make_args(hypothesis)), depth)


def _has_sign(expression: Expr, allowed: signs.Signs, givens: Givens, depth: int) -> bool:
    if allowed != signs.ZERO and signs.signs(expression, givens) <= allowed:
        return True
    if allowed != signs.ZERO and (plain := _without_inverses(expression, givens)) != expression:
        return _has_sign(plain, allowed, givens, depth)
    polynomial = S.Zero
    for polynomial in _forms(expression, givens):
        if without_content(polynomial)[1] == 0:
            return 0 in allowed
        if (givens.constraints or allowed != signs.ZERO) and signs.signs(polynomial, givens) <= allowed:
            return True
    if allowed == signs.ZERO:
        polynomial = _numerator(polynomial)
    return depth > 0 and any(
        tactic(polynomial, allowed, givens, depth - 1)
        for tactic in (_by_aligning, _by_equations, _by_cases, _term_by_term)
    )


def _without_inverses(expression: Expr, givens: Givens) -> Expr:
    """What holds of every definite matrix holds of its inverse, which is one of them."""
    for entry in expression.atoms(InverseEntry):
        base = entry.args[0].base
        own = {each: each.args[0] for each in expression.atoms(InverseEntry) if each.args[0].base == base}
        rest = sympy.Tuple(expression.xreplace(dict.fromkeys(own, sympy.Dummy())), *givens.constraints)
        if (
            is_built(entry.args[0], givens)
            and is_symmetric(entry.args[0])
            and base not in givens.dependencies(rest)
        ):
            return expression.xreplace(own)
    return expression


def _forms(expression: Expr, givens: Givens) -> Iterator[Expr]:
    """The normal form with names as they are, which is cheap, and then with their definitions."""
    yield (polynomial := normal_form(expression, givens))
    inverted = {head(entry.args[0]) for entry in unfold(polynomial, givens).atoms(InverseEntry)}
    unfolded = unfold(polynomial, givens, lambda name: head(name) not in inverted)
    if (
        inverted
        and (apart := unfold(polynomial, givens, lambda name: not givens.reaches(name, InverseEntry)))
        != unfolded
    ):
        yield normal_form(apart, givens)
    if unfolded != polynomial:
        yield normal_form(unfolded, givens)


def _numerator(polynomial: Expr) -> Expr:
    content, rest = without_content(polynomial)
    # A common factor may be the very thing that vanishes, so only denominators are dropped.
    return sympy.expand_mul(
        rest * Mul(*(atom for atom, exponent in content.items() if exponent > 0)), deep=False
    )


def _by_aligning(polynomial: Expr, allowed: signs.Signs, givens: Givens, depth: int) -> bool:
    """Where two ranges differ by a few terms, write those terms apart."""
    ranges = {limits[1:] for binder in polynomial.atoms(Sum, Product) for limits in binder.limits}

    def align(expression: Basic, known: Givens) -> Basic:
        if isinstance(expression, Sum | Product):
            lower, upper = split_binder(expression)[2:]
            for (start, end), last in product(ranges, (True, False)):
                excess = upper - end if last else start - lower
                related = (upper - end).is_Integer and (start - lower).is_Integer
                if related and 0 < excess <= 3 and (peeled := peel(expression, known, last)) is not None:
                    return within(peeled, known, align)
        return within(expression, known, align) if expression.has(Sum, Product) else expression

    if len(ranges) < 2:
        return False
    aligned = normal_form(align(polynomial, givens), givens)
    return aligned != polynomial and _has_sign(aligned, allowed, givens, depth)


def _by_equations(polynomial: Expr, allowed: signs.Signs, givens: Givens, depth: int) -> bool:
    """Solve an equation among the givens for one atom, and replace that atom."""
    free = givens.unconstrained()
    gaps = (each.lhs - each.rhs for each in givens.constraints if isinstance(each, sympy.Eq))
    known = [normal_form(unfold(normal_form(each, free), givens), free) for each in gaps]
    if len(known) > 1 and 0 in allowed and depth == DEPTH - 1:
        reduced = islice(_eliminated(polynomial, known, givens), MOST_ELIMINATIONS)
        if any(normal_form(each, free) == 0 for each in reduced):
            return True
    for atom, value in (each for one in known for each in solving.isolated_atoms(one, givens)):
        if polynomial.has(atom) and not value.has(atom):
            return _has_sign(_put(polynomial, {atom: value}), allowed, givens, depth)
    return False


def _eliminated(polynomial: Expr, known: list[Expr], givens: Givens) -> Iterator[Expr]:
    """With one atom replaced for each equation in turn, in the later equations too."""
    if not known:
        yield polynomial
        return
    for atom, value in solving.isolated_atoms(known[0], givens):
        if not value.has(atom):
            later = [normal_form(_put(each, {atom: value}), givens.unconstrained()) for each in known[1:]]
            yield from _eliminated(_put(polynomial, {atom: value}), later, givens)
    yield from _eliminated(polynomial, known[1:], givens)


def _put(expression: Expr, values: dict[Basic, Basic]) -> Expr:
    """Replace literal occurrences of closed terms. A derivative's variable is not an occurrence."""
    held = {part: part for part in expression.atoms(sympy.Derivative, InverseEntry)}
    held |= {entry.base: entry.base for entry in expression.atoms(Indexed)}
    return expression.xreplace(held | values)


def _by_cases(polynomial: Expr, allowed: signs.Signs, givens: Givens, depth: int) -> bool:
    cases = next(_splits(polynomial, givens), None)
    if cases is None:
        return False
    for values, condition in cases:
        known = givens.assuming(*sympy.And.make_args(condition))
        if not signs.is_contradictory(known) and not _has_sign(
            _put(polynomial, values), allowed, known, depth
        ):
            return False
    return True


def _splits(polynomial: Expr, givens: Givens) -> Iterator[list[Case]]:
    """Ways to cover every point by cases, in each of which something simplifies."""

    def closed(*kinds: type) -> list[Expr]:
        parts = [part for part in polynomial.atoms(*kinds) if free_names(part) <= names]
        return sorted((part for part in parts if not _is_bound(part)), key=sympy.default_sort_key)

    names = free_names(polynomial)
    for name in closed(Symbol, Indexed):
        if not givens.is_defined(name) and 0 < len(values := givens.domain(name).values) <= 8:
            yield [({name: value}, sympy.Eq(name, value, evaluate=False)) for value in values]
    conditions = [cases.args[0].cond for cases in polynomial.atoms(sympy.Piecewise)]
    relations = [
        each for condition in conditions for each in condition.atoms(sympy.Rel) if not _is_bound(each)
    ]
    relations += [sympy.Eq(*delta.args, evaluate=False) for delta in closed(KroneckerDelta)]
    for relation in sorted(relations, key=sympy.default_sort_key):
        if signs.decide(relation, givens) is None:
            yield [_case(relation), _case(relation.negated)]
    for part in closed(sympy.Abs, sympy.sign):
        yield [_case(sympy.Rel(part.args[0], 0, operator, evaluate=False)) for operator in (">", "<", "==")]


def _is_bound(expression: Basic) -> bool:
    return any(isinstance(name, Symbol) and name.name.startswith("_h") for name in free_names(expression))


def _case(relation: Basic) -> Case:
    if isinstance(relation, sympy.Eq):
        for name, value in (relation.args, relation.args[::-1]):
            if isinstance(name, Symbol | Indexed) and not value.has(name):
                return {name: value}, relation
    return {}, relation


def _term_by_term(polynomial: Expr, allowed: signs.Signs, givens: Givens, depth: int) -> bool:
    """Put everything under one sum, and show that each of its terms has the sign."""
    terms = Add.make_args(polynomial)
    totals = {factor for term in terms for factor in Mul.make_args(term) if isinstance(factor, Sum)}
    for ends in sorted({split_binder(total)[2:] for total in totals}, key=str):
        first = min(
            (total for total in totals if split_binder(total)[2:] == ends), key=sympy.default_sort_key
        )
        inside = enter(first, givens, apart_from=polynomial)
        count = length(*ends, givens)
        if count is None or not signs.is_positive(count, givens):
            continue
        body = S.Zero
        for term in terms:
            total = next(
                (each for each in Mul.make_args(term) if each in totals and split_binder(each)[2:] == ends),
                None,
            )
            if total is None:
                body += term / count
            else:
                summand, index, _, _ = split_binder(total)
                body += term / total * substitute(summand, {index: inside.variable})
        if allowed != signs.ALLOWED["!="] and _has_sign(body, allowed, inside.givens, depth):
            return True
    return False


def _is_minimum(minimum: ArgMin, candidate: Expr, givens: Givens, depth: int) -> bool:
    """A continuous function that falls up to a point and rises after it is least there, and only there."""
    if isinstance(candidate, sympy.Piecewise):
        earlier: list[Basic] = []
        for value, condition in candidate.args:
            if not _is_minimum(
                minimum, value, givens.assuming(*earlier, *sympy.And.make_args(condition)), depth
            ):
                return False
            if condition is sympy.true or not condition.is_Relational:
                return condition is sympy.true
            earlier.append(condition.negated)
        return False
    inside = enter(minimum, givens, apart_from=candidate)
    gaps = [gap for gap in (candidate - inside.lower, inside.upper - candidate) if not gap.has(S.Infinity)]
    if not all(_has_sign(gap, signs.POSITIVE, givens, depth) for gap in gaps):
        return False
    if not _is_continuous(
        without_primitives(unfold(inside.body, inside.givens)), inside.variable, inside.givens
    ):
        return False
    slope = differentiate(inside.body, inside.variable, inside.givens)
    return all(
        _has_sign(side * slope, signs.POSITIVE, inside.givens.assuming(beyond), depth)
        for side in (1, -1)
        for beyond in [sympy.Gt(side * (inside.variable - candidate), 0, evaluate=False)]
    )


def _is_least(minimum: Minimiser, candidate: Expr, givens: Givens, depth: int) -> bool:
    """A convex function is least where its gradient vanishes, or is square to the plane of a linear condition."""
    function, unknown, condition = minimum.args
    if not isinstance(unknown, Indexed):
        return _is_least_at_end(minimum, candidate, givens, depth)
    function = expose(function, unknown.base, givens)
    if unknown.rank > 1 or givens.reaches(function, sympy.Abs):
        return False
    (index,), domain = unknown.indices, givens.domain(unknown)
    other = systems.across(unknown, givens, sympy.Tuple(function, candidate))

    def there(expression: Expr) -> Expr:
        return put_in(expression, {unknown: candidate})

    gradient = contract(differentiate(function, unknown, givens), givens)
    direction = sympy.IndexedBase("_direction", real=True)
    is_convex = _has_sign(
        systems.curvature(gradient, unknown, direction, givens), signs.NOT_NEGATIVE, givens, depth
    )
    slope = there(systems.with_inverted(gradient, unknown, candidate, givens))
    gaps = [gap for gap in (candidate - domain.lower, domain.upper - candidate) if not gap.has(S.Infinity)]
    vanishing = [slope]
    if condition is not S.true:
        normal = normal_form(differentiate(condition.lhs - condition.rhs, unknown, givens), givens)
        if not isinstance(condition, sympy.Eq) or unknown.base in givens.dependencies(normal):
            return False
        twin = partial(substitute, replacements={index: other.variable})
        vanishing = [there(condition.lhs - condition.rhs), slope * twin(normal) - twin(slope) * normal]
        # Entries that are positive and add up to 1 are below it.
        is_simplex = normal == 1 and domain.lower == 0 and condition.rhs == domain.upper
        gaps = gaps[:1] if is_simplex and isinstance(condition.lhs, Sum) else gaps
    return (
        is_convex
        and all(_has_sign(each, signs.POSITIVE, givens, depth) for each in gaps)
        and all(_has_sign(each, signs.ZERO, other.givens, depth) for each in vanishing)
    )


def _is_least_at_end(minimum: Minimiser, candidate: Expr, givens: Givens, depth: int) -> bool:
    """A function that rises away from a closed end is least there."""
    function, unknown, _ = minimum.args
    domain, function = givens.domain(unknown), without_primitives(unfold(function, givens))
    sides = [side for side, end in ((1, domain.lower), (-1, domain.upper)) if end == candidate]
    return _is_continuous(function, unknown, givens) and any(
        _has_sign(side * differentiate(function, unknown, givens), signs.POSITIVE, givens, depth)
        for side in sides
    )


def _is_continuous(expression: Basic, variable: Symbol, givens: Givens) -> bool:
    if not depends_on(expression, variable) or expression == variable:
        return True
    if isinstance(expression, BINDERS):
        inside = enter(expression, givens)
        finite = isinstance(expression, Sum | Product) and inside.is_finite
        return finite and _is_continuous(inside.body, variable, inside.givens)
    if expression.is_Pow and not (expression.exp.is_Integer and expression.exp >= 0):
        found = signs.signs(expression.base, givens)
        safe = 0 not in found if expression.exp.is_Integer else found <= signs.POSITIVE
    elif isinstance(expression, sympy.log | sympy.gamma | sympy.loggamma | sympy.beta):
        safe = all(signs.is_positive(part, givens) for part in expression.args)
    else:
        safe = isinstance(expression, Add | Mul | sympy.Pow | sympy.exp | sympy.Abs | sympy.erf)
    return safe and all(_is_continuous(part, variable, givens) for part in expression.args)
