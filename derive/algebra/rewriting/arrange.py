"""From the normal form back to what a person would write: the shortest of several groupings."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations_with_replacement, permutations

import sympy
from sympy import Add, Basic, Expr, Mul, Product, S, Sum, exp, gamma, log

from derive.algebra import signs
from derive.algebra.binding import substitute
from derive.algebra.definitions import enter
from derive.algebra.givens import NAME_TYPES, Givens
from derive.algebra.normal import normal_form
from derive.algebra.operators import BINDERS, Approach, Slope, split_binder
from derive.algebra.polynomials import factorise, multiply, powers, raised
from derive.algebra.rewriting.rewrites import contract, name_indices, split_logarithms, within
from derive.algebra.rules.sums import length, split

# Beyond this many terms only the most promising grouping is tried.
SMALL = 10


def simplify(expression: Expr, givens: Givens) -> Expr:
    """A short form of an expression, with derivatives, known integrals and limits carried out."""
    forms = [arrange(normal_form(expression, givens), givens)]
    if not expression.has(sympy.Derivative, Slope, sympy.Integral, Approach):
        forms.insert(0, with_fewer_signs(split_logarithms(contract(expression, givens), givens)))
    return name_indices(min(forms, key=size), givens, like=expression)


def with_fewer_signs(expression: Expr) -> Expr:
    """Move the minus sign of a sum inside it, where that is shorter."""
    terms = [
        min(term, Sum(-(-term).function, *(-term).limits), key=size) if isinstance(-term, Sum) else term
        for term in Add.make_args(expression)
    ]
    return Add(*terms)


@sympy.cacheit
def size(expression: Basic) -> float:
    """Roughly how much ink an expression takes."""
    if expression.is_Rational:
        return 1 + (expression.p < 0) + (expression.q > 1)
    if expression.is_Atom or isinstance(expression, NAME_TYPES):
        return 2
    if isinstance(expression, BINDERS):
        return 3 + size(split_binder(expression)[0])
    if expression.is_Add:
        negated = [term.could_extract_minus_sign() for term in expression.args]
        return sum(map(size, expression.args)) + len(negated) - 0.9 * sum(negated) + 1.5 * all(negated)
    if expression.is_Mul:
        return sum(1 if factor == -1 else size(factor) for factor in expression.args)
    if expression.is_Pow:
        return size(expression.base) + (0.5 if expression.exp == -1 else 0.5 + size(expression.exp))
    return 2 + sum(map(size, expression.args))


@lru_cache(maxsize=20_000)
def arrange(polynomial: Expr, givens: Givens) -> Expr:
    """The shortest grouping of a normal form. Its bound variables still need names."""
    if polynomial.is_Atom:
        return polynomial
    if not polynomial.is_Add:
        return _monomial(polynomial, givens)
    return min(_groupings(polynomial, givens), key=size)


def _groupings(polynomial: Add, givens: Givens) -> Iterator[Expr]:
    yield from _merged_sums(polynomial, givens)
    yield Add(*(_monomial(term, givens) for term in polynomial.args))
    if [exponent for _, exponent in factorise(polynomial)[1]] != [1]:
        yield factored(polynomial, givens)
    yield from _merged_logarithms(polynomial, givens)
    counts = Counter(raised(*power) for term in polynomial.args for power in powers(term)[1].items())
    shared = sorted(
        (factor for factor, count in counts.items() if 1 < count < len(polynomial.args)),
        key=lambda factor: (-(counts[factor] - 1) * size(factor), sympy.default_sort_key(factor)),
    )
    for factor in shared[: 3 if len(polynomial.args) <= SMALL else 1]:
        yield _collected(polynomial, factor, givens)


def _collected(polynomial: Expr, factor: Expr, givens: Givens) -> Expr:
    """The terms that hold a factor, gathered in one bracket, plus the others."""
    holding, others = sympy.sift(
        Add.make_args(polynomial),
        lambda term: factor in [raised(*power) for power in powers(term)[1].items()],
        binary=True,
    )
    bracket = Add(*(term / factor for term in holding))
    forms = [Mul(side, arrange(side * bracket, givens), _monomial(factor, givens)) for side in (1, -1)]
    return min(forms, key=size) + arrange(Add(*others), givens)


def factored(polynomial: Expr, givens: Givens) -> Expr:
    """One product or fraction, with each bracket turned so that it is positive or saves a minus sign."""
    coefficient, factors = factorise(polynomial)
    plain = Mul(*(raised(factor, exponent) for factor, exponent in factors if not factor.is_Add))
    brackets: list[tuple[Expr, Expr]] = []
    free = []
    for factor, exponent in factors:
        if not factor.is_Add:
            continue
        found = signs.signs(factor, givens)
        if exponent.is_Integer and (found <= {-1, 0} or (-1 in found and _reads_better(-factor))):
            factor, coefficient = -factor, coefficient * (-1) ** exponent
        if exponent.is_odd and found >= {-1, 1}:
            free.append(len(brackets))
        brackets.append((factor, exponent))
    if coefficient < 0 and free:
        factor, exponent = brackets[free[0]]
        if not all(term.could_extract_minus_sign() for term in (-factor).args):
            brackets[free[0]], coefficient = (-factor, exponent), -coefficient
    return _with_powers(coefficient * plain, brackets, givens)


def with_numbers_outside(expression: Expr) -> Expr:
    def drawn_out(total: Sum) -> Expr:
        number, factors = total.function.as_coeff_mul()
        contents, parts = zip(*(each.primitive() for each in factors or [S.One]), strict=True)
        is_even = all(
            len({abs(term.as_coeff_Mul()[0]) for term in Add.make_args(each)}) == 1 for each in factors
        )
        number, rest = (number * Mul(*contents), Mul(*parts)) if is_even else (number, Mul(*factors))
        return number * Sum(rest, *total.limits) if rest != 1 else total

    return expression.replace(lambda part: isinstance(part, Sum), drawn_out)


def is_stacked(expression: Expr) -> bool:
    """Whether a denominator has a fraction in it."""
    below = (each.base for each in expression.atoms(sympy.Pow) if each.exp.is_negative)
    return any(inner.exp.is_negative for each in below for inner in each.atoms(sympy.Pow))


def with_merged_powers(expression: Basic) -> Basic:
    """q qᵃ as qᵃ⁺¹."""

    def merged(product: Mul) -> Expr:
        for first, second in permutations(product.args, 2):
            (base, count), (other, exponent) = first.as_base_exp(), second.as_base_exp()
            if base == other and count.is_Integer:
                return Mul(
                    *(each for each in product.args if each not in (first, second)),
                    base ** (count + exponent),
                )
        return product

    return expression.replace(lambda part: part.is_Mul, merged)


def with_factored_logarithms(expression: Basic, givens: Givens) -> Basic:
    """With one product or fraction under each logarithm that has a fraction under it."""
    if isinstance(expression, log) and any(each.exp.is_negative for each in expression.atoms(sympy.Pow)):
        return log(factored(normal_form(expression.args[0], givens), givens))
    return within(expression, givens, with_factored_logarithms) if expression.has(log) else expression


def _reads_better(bracket: Add) -> bool:
    """1 − p rather than p − 1, and otherwise the fewer minus signs."""
    balance = sum(-1 if term.could_extract_minus_sign() else 1 for term in bracket.args)
    return balance > 0 or (balance == 0 and bracket.as_coeff_Add()[0] > 0)


def _merged_sums(polynomial: Add, givens: Givens) -> Iterator[Expr]:
    groups = defaultdict(list)
    for term in polynomial.args:
        found = [factor for factor in Mul.make_args(term) if isinstance(factor, Sum)]
        if len(found) == 1:
            groups[split_binder(found[0])[2:]].append((term, found[0]))
    for group in groups.values():
        inside = enter(group[0][1], givens, apart_from=polynomial)
        if len(group) > 1 and inside.is_finite:
            bodies = [
                term / total * substitute(body, {index: inside.variable})
                for term, total in group
                for body, index, _, _ in [split_binder(total)]
            ]
            others = polynomial - Add(*(term for term, _ in group))
            count = length(inside.lower, inside.upper, givens)
            # n·c is a sum too, which may complete a square.
            counted = Add(*(term for term in Add.make_args(others) if count in Mul.make_args(term)))
            for taken in dict.fromkeys([S.Zero, counted]):
                body = normal_form(Add(*bodies, taken / (count or 1)), inside.givens)
                rest = arrange(others - taken, givens)
                for side in (1, -1):
                    fixed, moving = split(arrange(side * body, inside.givens), inside.variable)
                    yield Mul(side, fixed, Sum(moving, inside.limits)) + rest


def _merged_logarithms(polynomial: Add, givens: Givens) -> Iterator[Expr]:
    terms = [term.as_coeff_Mul(rational=True) for term in polynomial.args]
    if all(isinstance(unit, log) for _, unit in terms):
        for side in (1, -1):
            yield side * log(Mul(*(_inner(unit.args[0], givens) ** (side * count) for count, unit in terms)))


def _monomial(term: Expr, givens: Givens) -> Expr:
    return _with_powers(term, [], givens)


def _with_powers(term: Expr, brackets: list[tuple[Expr, Expr]], givens: Givens) -> Expr:
    """Gather the exponentials of a product, and write exp(u ln a) as a power of a."""
    coefficient, atoms = powers(term)
    exponents: dict[Expr, Expr] = defaultdict(lambda: S.Zero)
    for base, exponent in brackets:
        exponents[base] += exponent
    for atom, power in atoms.items():
        if isinstance(atom, exp):
            base, exponent = _as_power(atom.exp)
            exponents[base] += power * exponent
        else:
            exponents[atom] += power
    natural = exponents.pop(S.Exp1, S.Zero)
    _gather_beta_functions(exponents)
    parts = [
        (arrange(base, givens) if base.is_Add else _atom(base, givens)) ** arrange(exponent, givens)
        for base, exponent in exponents.items()
    ]
    return Mul(coefficient, *parts, _exponential(natural, givens))


def _as_power(exponent: Expr) -> tuple[Expr, Expr]:
    logarithms = [factor for factor in Mul.make_args(exponent) if isinstance(factor, log)]
    return (logarithms[0].args[0], exponent / logarithms[0]) if logarithms else (S.Exp1, exponent)


def _exponential(exponent: Expr, givens: Givens) -> Expr:
    """The exponential of a sum of logarithms is a product."""
    of_logarithms, others = sympy.sift(
        Add.make_args(exponent),
        lambda term: isinstance(unit := term.as_coeff_Mul()[1], Sum) and unit.function.has(log),
        binary=True,
    )
    parts = [exp(arrange(Add(*others), givens))]
    bodies: dict[tuple[Expr, ...], Expr] = defaultdict(lambda: S.Zero)
    insides = {}
    for term in of_logarithms:
        count, total = term.as_coeff_Mul()
        inside = enter(total, givens, apart_from=exponent)
        bodies[inside.limits] += count * inside.body
        insides[inside.limits] = inside
    for limits, body in bodies.items():
        parts.append(Product(_inner(exp(body), insides[limits].givens), limits))
    return Mul(*parts)


def _gather_beta_functions(exponents: dict[Expr, Expr]) -> None:
    """Γ(u)Γ(v)/Γ(u + v) is B(u, v)."""
    gammas = [atom for atom in exponents if isinstance(atom, gamma)]
    for first, second in combinations_with_replacement(gammas, 2):
        both = gamma(first.args[0] + second.args[0])
        for side in (1, -1):
            trial = Counter({first: side}) if first != second else Counter({first: 2 * side})
            trial.update({second: side * (first != second), both: -side})
            if all(exponents.get(atom, S.Zero) == count for atom, count in trial.items()):
                for atom in trial:
                    del exponents[atom]
                exponents[sympy.beta(first.args[0], second.args[0], evaluate=False)] = S(side)


def _atom(atom: Expr, givens: Givens) -> Expr:
    if isinstance(atom, sympy.Piecewise):
        return sympy.Piecewise(*((_inner(value, givens), condition) for value, condition in atom.args))
    return within(atom, givens, _inner)


def _inner(part: Expr, givens: Givens) -> Expr:
    return arrange(multiply([normal_form(part, givens)]), givens)
