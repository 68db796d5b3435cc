"""Dummy coding: how columns of numbers and of categories, and their products, become the features of a fit."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, reduce
from itertools import combinations, product

import numpy as np

from numeric.inputs.fingerprints import CHANGED, COPIED_ENTRIES, has_changed
from numeric.support.arrays import Array, Matrix, is_sparse
from numeric.support.spelling import label_key, tidy
from numeric.support.wording import shown, suggestion

INTERCEPT = "(intercept)"
_LARGEST_MATRIX = 1 << 28  # entries
_MOST_FACTORS = 8
_MOST_PRODUCTS = 100_000

Term = tuple[str, ...]  # the names of the variables that are multiplied
Product = tuple[tuple[int, int | None], ...]  # for each factor, its variable's place and its level's


@dataclass(frozen=True)
class Variable:
    """A column of numbers, or one of categories, whose first level is the reference and gets no feature."""

    name: str
    levels: tuple[str, ...] | None = None

    def feature(self, level: int | None) -> str:
        return self.name if level is None or self.levels is None else f"{self.name}={self.levels[level]}"

    def place(self, value: object) -> int:
        """The value's place among the levels, in any letter case unless that tells two apart; −1 if it is none."""
        exact, loose = self._lookups
        return exact.get(tidy(str(value)), loose.get(label_key(str(value)), -1))

    def unseen(self, value: object) -> str:
        advice = suggestion(str(value), self.levels or ())
        return f"{shown(value)} is not a level that the fit was made on: {advice}"

    @cached_property
    def _lookups(self) -> tuple[dict[str, int], dict[str, int]]:
        levels = self.levels or ()
        keys = list(map(label_key, levels))
        counts = Counter(keys)
        loose = {key: place for place, key in enumerate(keys) if counts[key] == 1}
        return {level: place for place, level in enumerate(levels)}, loose


@dataclass(frozen=True)
class Coding:
    variables: tuple[Variable, ...]
    terms: tuple[Term, ...] | None = None  # the shorter first; None if they are just the variables
    has_intercept: bool = True  # or else the first factor keeps all its levels, and there are `terms`

    def __post_init__(self) -> None:
        _refuse_repeats([each.name for each in self.variables])
        self._check_terms()
        _refuse_repeats(self.features)

    @classmethod
    def of(cls, variables: Iterable[Variable], terms: Iterable[Term], has_intercept: bool = True) -> Coding:
        """With the terms in R's order."""
        variables, terms = tuple(variables), tuple(sorted(terms, key=len))
        is_usual = has_intercept and terms == tuple((each.name,) for each in variables)
        return cls(variables, None if is_usual else terms, has_intercept)

    @cached_property
    def features(self) -> tuple[str, ...]:
        return tuple(
            ":".join(self.variables[place].feature(level) for place, level in factors)
            for factors in self.products
        )

    @cached_property
    def products(self) -> list[Product]:
        """What each feature is."""
        return [each for block in self._blocks for each in block]

    @property
    def all_terms(self) -> tuple[Term, ...]:
        return self.terms or tuple((each.name,) for each in self.variables)

    @property
    def is_plain(self) -> bool:
        """Whether the features are the columns as they come."""
        return self.terms is None and not any(each.levels for each in self.variables)

    def features_of(self, columns: Iterable[Array], count: int) -> Features:
        """From each variable's numbers, or from the places of its levels, in `count` rows."""
        width = len(self.features)
        if not self.is_plain and count * width > _LARGEST_MATRIX:
            raise ValueError(
                f"{count:,} rows of {width:,} features are more than the limit of {_LARGEST_MATRIX:,} numbers"
            )
        matrix, uses, start = np.ones((count, width)), defaultdict(list), 0
        for block in self._blocks:
            part, start = matrix[:, start : start + len(block)], start + len(block)
            for factor in zip(*block, strict=True):
                places, levels = zip(*factor, strict=True)
                uses[places[0]].append((part, levels))
        with np.errstate(all="ignore"):
            for place, values in enumerate(columns):  # one at a time, since they may still have to be read
                for part, levels in uses[place]:
                    part *= values[:, None] if levels[0] is None else values[:, None] == levels
        return Features(self._checked(matrix), self.features, None if self.is_plain else self)

    def matrix_of(self, X: Matrix) -> Matrix:
        """From a matrix that has a column for each variable, all of which are numbers."""
        if not is_sparse(X):
            return self.features_of(X.T, len(X)).matrix
        from scipy import sparse

        X, plain = X.tocsc(), [each[0][0] for each in self.products if len(each) == 1]
        others = (
            reduce(lambda a, b: a * b, (X[:, [at]] for at, _ in each)) for each in self.products[len(plain) :]
        )
        return self._checked(sparse.hstack([X[:, plain], *others], "csr"))

    def _checked(self, matrix: Matrix) -> Matrix:
        if self.terms and matrix.size and not np.isfinite([matrix.min(), matrix.max()]).all():
            raise ValueError("a product of columns is too large for floating point: rescale them")
        return matrix

    def _check_terms(self) -> None:
        kinds, seen = {each.name: each.levels for each in self.variables}, set()
        for term in self.terms or ():
            name = shown(":".join(term))
            if unknown := [each for each in term if each not in kinds]:
                raise ValueError(
                    f"there is no column {shown(unknown[0])}, for {name}: {suggestion(unknown[0], kinds)}"
                )
            if len(term) > _MOST_FACTORS:
                raise ValueError(f"{name} has {len(term)} factors, and the limit is {_MOST_FACTORS}")
            if twice := [each for each in term if kinds[each] and term.count(each) > 1]:
                raise ValueError(f"{name} multiplies the categories of {shown(twice[0])} by themselves")
            if (key := tuple(sorted(term))) in seen:
                raise ValueError(f"the term {name} is given twice")
            seen.add(key)
        sizes = (math.prod(len(kinds[name] or "1") for name in term) for term in self.terms or () if term[1:])
        if sum(sizes) > _MOST_PRODUCTS:
            raise ValueError(
                f"the interactions have more combinations of levels than the limit of {_MOST_PRODUCTS:,}"
            )

    @cached_property
    def _blocks(self) -> list[list[Product]]:
        """Runs of products of the same variables. A term adds just what the earlier ones leave unspanned.

        So a factor drops its reference level where the term without that factor is in the model, as in R.
        """
        places = {each.name: place for place, each in enumerate(self.variables)}
        spanned: set[tuple[int, ...]] = {()} if self.has_intercept else set()
        found = []
        for term in self.all_terms:
            factors = [places[name] for name in term]
            categories = [at for at in factors if self.variables[at].levels]
            numbers = [at for at in factors if at not in categories]
            blocks: list[dict[int, int]] = []  # the first level that each factor keeps
            for size in range(len(categories) + 1):
                for subset in combinations(categories, size):
                    if (key := tuple(sorted([*numbers, *subset]))) not in spanned:
                        spanned.add(key)
                        blocks.append(dict.fromkeys(subset, 1))
            found += [self._crossed(factors, block) for block in _merged(blocks, categories)]
        return found

    def _crossed(self, factors: Sequence[int], firsts: dict[int, int]) -> list[Product]:
        """Every choice of the levels that are kept. The first factor's changes fastest."""
        choices: list[list[tuple[int, int | None]]] = []
        for at in reversed(factors):
            if not (levels := self.variables[at].levels):
                choices.append([(at, None)])
            elif at in firsts:
                choices.append([(at, level) for level in range(firsts[at], len(levels))])
        return [each[::-1] for each in product(*choices)]


def _merged(blocks: list[dict[int, int]], categories: Sequence[int]) -> list[dict[int, int]]:
    """A block, and the same times all but the first of a factor's levels, are that block times all of them."""
    for factor in reversed(categories):
        for block in list(blocks):
            if factor not in block and (larger := block | {factor: 1}) in blocks:
                blocks[blocks.index(larger)][factor] = 0
                blocks.remove(block)
    return blocks


def _refuse_repeats(names: Sequence[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"two features would be called {shown(repeated[0])}")


@dataclass(frozen=True)
class Features:
    """A finite matrix, the names of its columns if it came with any, and its coding unless that is plain."""

    matrix: Matrix
    given_names: tuple[str, ...] | None = None
    coding: Coding | None = None
    fingerprint: Array | None = None  # of a matrix that may be the user's own, and so may change

    @property
    def names(self) -> tuple[str, ...]:
        return self.coding.features if self.coding else self.given_names or _numbered(self.matrix.shape[1])

    def owned(self) -> Features:
        """A fit looks at X again when it is asked for more. A small one is copied, so that it cannot change."""
        return self if self.matrix.size > COPIED_ENTRIES else replace(self, matrix=self.matrix.copy())

    def check_unchanged(self) -> None:
        if self.fingerprint is not None and has_changed(self.matrix, self.fingerprint):
            raise ValueError(CHANGED)

    def take(self, rows: Array) -> Features:
        return replace(self, matrix=self.matrix[rows], fingerprint=None)


@lru_cache(maxsize=1)
def _numbered(count: int) -> tuple[str, ...]:
    return tuple(f"x{column}" for column in range(count))
