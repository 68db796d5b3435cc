"""What a side of a formula says, as a tree. Equal trees are one object, so comparing and hashing cost nothing.

| kind | text | parts |
|---|---|---|
| number, symbol | its digits, its name | |
| constant | e, pi, infinity, identity, ones, or ± | |
| index | "above", if it is written there | a base and its subscripts |
| add, multiply | | terms, factors in their order |
| negate, transpose, divide, power | | the operands |
| apply | a known function | its arguments |
| call | | an unknown function and its arguments |
| opaque | how it is written | the letters in it |
| matrix | its number of columns | the entries, by row |
| sum, product, integral | | a variable, a body, then nothing, a set or two limits |
| extreme | max, argmin, lim… | a variable, a body, and perhaps a set or a point |
| derivative | | a variable, a body, and the point |
| probability | the letter of its law | an event and a condition |
| moment | mean or covariance | a condition, a measure and the operands |
| all, any, not | | events |
| takes | a variable's name | the value that it takes, and its subscripts |
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from weakref import WeakValueDictionary

BINDERS = frozenset(("sum", "product", "integral", "extreme"))
_TERMS: WeakValueDictionary[tuple[str, str, tuple[Term, ...]], Term] = WeakValueDictionary()


class Term:
    kind: str
    text: str
    parts: tuple[Term, ...]

    def __new__(cls, kind: str, text: str = "", parts: Iterable[Term] = ()) -> Term:
        key = kind, text, tuple(parts)
        if (term := _TERMS.get(key)) is None:
            term = _TERMS[key] = super().__new__(cls)
            term.kind, term.text, term.parts = key
        return term

    def __repr__(self) -> str:
        return self.text if not self.parts and self.text else f"{self.kind}{self.text}{list(self.parts)}"

    def with_parts(self, parts: Iterable[Term]) -> Term:
        return Term(self.kind, self.text, parts)

    def with_part(self, place: int, part: Term) -> Term:
        return self.with_parts((*self.parts[:place], part, *self.parts[place + 1 :]))

    @cached_property
    def inner(self) -> tuple[Term, ...]:
        """Each distinct term inside this one, in the order of reading."""
        return tuple(dict.fromkeys(each for part in self.parts for each in (part, *part.inner)))

    def walk(self) -> Iterator[Term]:
        yield self
        yield from self.inner

    @cached_property
    def kinds(self) -> frozenset[str]:
        return frozenset((self.kind,)).union(*(part.kinds for part in self.parts))

    @cached_property
    def size(self) -> int:
        return 1 + sum(part.size for part in self.parts)

    @cached_property
    def letters(self) -> frozenset[str]:
        """The names that are not bound here."""
        if self.kind == "symbol":
            return frozenset((self.text,))
        found = [part.letters for part in self.parts]
        if self.kind in BINDERS and self.parts[0].kind == "symbol":
            found[:2] = [found[1] - found[0]]
        return frozenset().union(*found)

    @property
    def name(self) -> str:
        """The letter under any subscripts and arguments."""
        if self.kind in ("index", "call"):
            return self.parts[0].name
        return self.text if self.kind == "symbol" else ""

    def items(self, kind: str) -> tuple[Term, ...]:
        return self.parts if self.kind == kind else (self,)

    @cached_property
    def spelling(self) -> str:
        """The same for two terms that differ only in the order of their terms and factors."""
        inner = [part.spelling for part in self.parts]
        return f"{self.kind}{self.text}({','.join(sorted(inner) if self.kind in _UNORDERED else inner)})"


_UNORDERED = ("add", "multiply", "all", "any")


def number(value: object) -> Term:
    return negate(number(str(value)[1:])) if str(value)[0] == "-" else Term("number", str(value))


def symbol(name: str) -> Term:
    return Term("symbol", name)


ZERO, ONE, TWO = map(number, range(3))
INFINITY, IDENTITY, EITHER_SIGN = (Term("constant", each) for each in ("infinity", "identity", "±"))


def add(terms: Sequence[Term]) -> Term:
    return terms[0] if len(terms) == 1 else Term("add", "", terms) if terms else ZERO


def multiply(factors: Sequence[Term]) -> Term:
    return factors[0] if len(factors) == 1 else Term("multiply", "", factors) if factors else ONE


def negate(term: Term) -> Term:
    return term.parts[0] if term.kind == "negate" else Term("negate", "", (term,))


def divide(above: Term, below: Term) -> Term:
    return Term("divide", "", (above, below))


def power(base: Term, exponent: Term) -> Term:
    return Term("power", "", (base, exponent))


def apply(function: str, *arguments: Term) -> Term:
    return Term("apply", function, arguments)


def indexed(base: Term, subscripts: Sequence[Term]) -> Term:
    return Term("index", "", (*base.items("index"), *subscripts)) if subscripts else base


def substituted(term: Term, values: Mapping[Term, Term], indices: frozenset[Term] = frozenset()) -> Term:
    """Only the letters in `indices` are replaced in subscripts, since the x of σ_x is a label."""
    if term in values:
        return values[term]
    if not any(each.letters <= term.letters for each in values):
        return term
    parts = list(term.parts)
    if term.kind == "index":
        within = {old: new for old, new in values.items() if old in indices}
        base = parts[0] if parts[0] in indices else substituted(parts[0], values, indices)
        is_label = not any(each.letters for each in parts[1:]) and base.kind != "symbol"
        subscripts = [substituted(each, within, indices) for each in parts[1:]]
        return Term("index", term.text, indexed(parts[0] if is_label else base, subscripts).parts)
    if term.kind in (*BINDERS, "derivative") and parts[0].kind == "symbol":
        variable, body = parts[:2]
        within = {old: new for old, new in values.items() if variable.text not in old.letters}
        if term.kind != "derivative" and any(variable.text in new.letters for new in within.values()):
            fresh = symbol(variable.text + "'")
            variable, body = fresh, substituted(body, {variable: fresh}, frozenset((variable,)))
        outer = [substituted(each, values, indices) for each in parts[2:]]
        return term.with_parts((variable, substituted(body, within, indices), *outer))
    return term.with_parts(substituted(each, values, indices) for each in parts)
