"""The sizes and indices that all derivations share."""

from __future__ import annotations

from collections.abc import Container, Sequence
from itertools import count

import sympy
from sympy import IndexedBase, Symbol

from derive.algebra.domains import SIZES, Domain, integers
from derive.algebra.givens import Givens, declare, head


def real(name: str) -> Symbol:
    return Symbol(name, real=True)


def array(name: str) -> IndexedBase:
    return IndexedBase(name, real=True)


def function(name: str) -> type[sympy.Function]:
    return sympy.Function(name, real=True)


n, d, K, i, j, l, k, r, s = sympy.symbols("n d K i j l k r s", integer=True)
rows, features, classes = (i, 1, n), (j, 0, d), (k, 1, K)

ROWS = Givens(declare(n, SIZES, meaning="the number of observations"), declare(i, integers(1, n)))
FEATURES = Givens(
    declare(d, SIZES, meaning="the number of features"), *(declare(each, integers(0, d)) for each in (j, l))
)
CLASSES = Givens(
    declare(K, SIZES, meaning="the number of classes, or of models"),
    *(declare(each, integers(1, K)) for each in (k, r, s)),
)


def unused(givens: Givens, *options: str) -> str:
    """The first of some names that the givens leave free, with primes if none is."""
    return first_free(options, {str(head(each.name)) for each in givens})


def first_free(options: Sequence[str], taken: Container[str]) -> str:
    return next(name for primes in count() for each in options if (name := each + "'" * primes) not in taken)


def symbol_in(label: str, domain: Domain) -> Symbol:
    return Symbol(label, integer=True) if domain.integer else real(label)


def other_index(index: Symbol, givens: Givens, *taken: Symbol) -> Symbol:
    """Another declared letter with the same range."""
    kin = (
        each.name for each in givens if isinstance(each.name, Symbol) and each.domain == givens.domain(index)
    )
    return next(each for each in kin if each not in (index, *taken))
