"""The sizes and indices that all derivations share."""

from __future__ import annotations

import sympy
from sympy import IndexedBase, Symbol

from derive.algebra.domains import SIZES, integers
from derive.algebra.givens import Givens, declare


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
