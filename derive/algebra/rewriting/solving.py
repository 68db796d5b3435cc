"""Solving for a name or an atom, and rewriting an expression in terms of a defined name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import sympy
from sympy import Add, Basic, Expr, Indexed, S, Sum, Symbol, exp, log

from derive.algebra import signs
from derive.algebra.binding import substitute
from derive.algebra.definitions import expose, value_of
from derive.algebra.givens import NAME_TYPES, Givens, arguments, free_names, head
from derive.algebra.normal import normal_form
from derive.algebra.operators import Unsupported, rebuild, split_binder
from derive.algebra.polynomials import factorise, monomial, powers, without_content
from derive.algebra.rewriting.arrange import arrange, simplify, size
from derive.algebra.rewriting.rewrites import name_indices

# How much longer a line may be, for keeping the shape of the line before it.
FAMILIARITY = 3


def solve(expression: Expr, unknown: Symbol | Indexed, givens: Givens) -> Expr:
    """The one value of the unknown at which an expression can vanish.

    It is a root wherever it is defined and lies in the unknown's domain. If there may be several, or the
    unknown cannot be isolated, this raises `Unsupported`.
    """
    polynomial = normal_form(expose(expression, head(unknown), givens), givens)
    present = (each for each, power in factorise(polynomial)[1] if power > 0 and _mentions(each, unknown))
    factors = [each for each in present if 0 in signs.signs(each, givens)]
    if len(factors) != 1:
        raise Unsupported(
            f"{expression} = 0 has {'several solutions' if factors else 'no solution'} in {unknown}"
        )
    atoms = {atom for atom in _atoms(factors[0]) if _mentions(atom, unknown)}
    isolated = _isolate(factors[0], atom := atoms.pop(), givens, surely=False) if len(atoms) == 1 else None
    if isolated is not None and atom == unknown:
        return simplify(isolated, givens)
    if isolated is not None and isinstance(atom, exp | log):
        return solve(atom.args[0] - (log if isinstance(atom, exp) else exp)(isolated), unknown, givens)
    raise Unsupported(f"cannot isolate {unknown} in {expression} = 0")


def _mentions(expression: Expr, unknown: Expr) -> bool:
    return head(unknown) in map(head, free_names(expression))


def _atoms(polynomial: Expr) -> set[Expr]:
    return {atom for term in Add.make_args(polynomial) for atom in powers(term)[1]}


def _isolate(polynomial: Expr, atom: Expr, givens: Givens, surely: bool = True) -> Expr | None:
    """The atom's value, if a polynomial has just one power of it and that power can be undone."""
    coefficients: dict[Expr, Expr] = defaultdict(lambda: S.Zero)
    for term in Add.make_args(polynomial):
        number, exponents = powers(term)
        degree = exponents.pop(atom, S.Zero)
        coefficients[degree] += number * monomial(exponents)
    constant = coefficients.pop(S.Zero, S.Zero)
    if len(coefficients) != 1:
        return None
    ((degree, coefficient),) = coefficients.items()
    if degree != 1 and not signs.is_not_negative(atom, givens):
        return None
    if surely and 0 in signs.signs(coefficient, givens):
        return None
    return (-constant / coefficient) ** (1 / degree)


def in_terms_of(expression: Expr, name: Expr, givens: Givens) -> Expr:
    """Bring in a defined name: solve its definition for one atom, and replace that atom wherever it stands."""
    declaration = givens.declaration(name)
    if declaration is None or declaration.value is None:
        raise Unsupported(f"{name} has no definition")
    name, polynomial = declaration.name, normal_form(expression, givens)
    forms = []
    for atom, value in _pivots(name, givens):
        replacement = _Replacement(atom, value, arguments(name), givens)
        if (replaced := replacement.of(polynomial)) != polynomial:
            shortest, as_written = arrange(normal_form(replaced, givens), givens), replacement.of(expression)
            familiar = as_written != expression and size(as_written) < size(shortest) + FAMILIARITY
            forms.append(as_written if familiar and isinstance(atom, NAME_TYPES) else shortest)
    return name_indices(min(forms, key=size, default=expression), givens, like=expression)


def _pivots(name: Expr, givens: Givens) -> Iterator[tuple[Expr, Expr]]:
    """The atoms of a definition that fix all of its indices, with their values."""
    definition = normal_form(value_of(name, givens), givens)
    for atom, value in isolated_atoms(definition - name, givens):
        if atom != name and free_names(atom).issuperset(arguments(name)):
            yield atom, value


def isolated_atoms(vanishing: Expr, givens: Givens) -> Iterator[tuple[Expr, Expr]]:
    """Each atom that a normal form equal to 0 can be solved for, without dividing by what may be 0."""
    content, polynomial = without_content(vanishing)
    if any(exponent > 0 and 0 in signs.signs(atom, givens) for atom, exponent in content.items()):
        return
    for atom in sorted(_atoms(polynomial), key=sympy.default_sort_key):
        value = _isolate(polynomial, atom, givens) if free_names(atom) else None
        if value is not None:
            yield atom, value


class _Replacement:
    """Replaces an atom at all values of its parameters, except inside the atoms of its own replacement."""

    def __init__(self, atom: Expr, value: Expr, parameters: tuple[Expr, ...], givens: Givens) -> None:
        normal = normal_form(value, givens)
        self.atom, self.value, self.parameters = atom, arrange(normal, givens), parameters
        self.kept = [part for part in normal.atoms(Sum, sympy.Integral) if part != atom]

    def of(self, expression: Basic) -> Basic:
        if isinstance(expression, exp):
            count, unit = expression.exp.as_coeff_Mul(rational=True)
            if (found := self._match(self.atom, exp(unit))) is not None:
                return substitute(self.value, found) ** count
        if (found := self._match(self.atom, expression)) is not None:
            return substitute(self.value, found)
        if isinstance(expression, NAME_TYPES) or any(
            self._match(part, expression) is not None for part in self.kept
        ):
            return expression
        if hasattr(expression, "limits"):
            body, *limits = split_binder(expression)
            return expression.func(self.of(body), tuple(limits))
        return rebuild(expression, [self.of(part) for part in expression.args])

    def _match(self, pattern: Expr, expression: Basic) -> dict[Expr, Expr] | None:
        if expression.func != pattern.func:
            return None
        wild = [parameter for parameter in self.parameters if parameter in free_names(pattern)]
        options = {each for name in free_names(expression) for each in arguments(name)}
        for values in product(sorted(options, key=sympy.default_sort_key), repeat=len(wild)):
            if pattern.xreplace(found := dict(zip(wild, values, strict=True))) == expression:
                return found
        return None
