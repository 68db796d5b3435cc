"""What part each letter plays in a step, as its formulas show: a size, an index, a random variable."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from derive.proofreading.terms.term import BINDERS, Term

ADDING = ("sum", "product", "integral")


class Range(NamedTuple):
    low: float = float("-inf")
    high: float = float("inf")
    values: tuple[float, ...] = ()


@dataclass(frozen=True)
class Declared:
    ranges: Mapping[str, Range] = field(default_factory=dict)
    shapes: Mapping[Term, tuple[str, ...]] = field(default_factory=dict)  # the names of the sizes, or "any"

    def shape_of(self, term: Term) -> tuple[str, ...]:
        """What is said of xᵢ is likely true of xⱼ."""
        if (
            term.text == "above"
            and len(term.parts) == 2
            and term not in self.shapes
            and is_capital(term.name)
        ):
            return self.shapes.get(term.parts[0], ())  # an iterate
        is_member = term.kind == "index" and len(term.parts) == 2
        alike = {
            sizes for each, sizes in self.shapes.items() if is_member and each.parts[:-1] == term.parts[:-1]
        }
        return self.shapes.get(term) or (alike.pop() if len(alike) == 1 else ())


def plain(name: str) -> str:
    return name.replace("bold ", "")


@lru_cache(maxsize=1000)
def is_capital(name: str) -> bool:
    letter = name.split("_")[0].split("^")[0].split(" ")[-1].rstrip("'")
    return letter[:1].isupper() and (len(letter) == 1 or letter in _GREEK_CAPITALS)


_GREEK_CAPITALS = frozenset("Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega".split())


class Setting:
    def __init__(self, sides: Sequence[Term], declared: Declared) -> None:
        self.sides, self.declared = sides, declared
        self._keys: dict[Term, str] = {}
        self.terms = list(dict.fromkeys(each for side in sides for each in side.walk()))
        self.kinds = frozenset().union(*(side.kinds for side in sides))
        self.letters = frozenset().union(*(side.letters for side in sides))
        self.binders = [each for each in self.terms if each.kind in BINDERS]
        self.ranged = [each for each in self.binders if each.kind in ADDING[:2] and len(each.parts) == 4]
        self.counters = {each.parts[0].text for each in self.binders if _counts(each)}
        self.sizes = sorted(
            {name for each in self.ranged for name in _names(each.parts[3]) if name not in self.counters}
        )
        self.indices = sorted(set(self._indices()) & self.letters - {*self.sizes})
        self.dependent = {
            name for each in self.terms if each.kind == "derivative" for name in _dependent(each)
        }
        if "matrix" in self.kinds:  # the variables of a Jacobian move alone
            self.dependent -= {each.parts[0].name for each in self.terms if each.kind == "derivative"}
        self.domains: dict[str, list[tuple[Term, ...]]] = defaultdict(list)
        for each in self.binders:
            if each.parts[2:] not in self.domains[each.parts[0].text]:
                self.domains[each.parts[0].text].append(each.parts[2:])
        self.supports, self.literals = self._supports()
        self.moments = [each for each in self.terms if each.kind == "moment"]
        bare = (item for each in self.moments for item in each.parts[0].items("all") if item.kind == "takes")
        self.conditioned = list(dict.fromkeys(item.text for item in bare))[:3]

    def _indices(self) -> Iterator[str]:
        indexed = [each for each in self.terms if each.kind == "index"]
        summed = {
            each.name for each in indexed if any(part.letters & self.counters for part in each.parts[1:])
        }
        variables = {
            each.parts[0].name for each in self.terms if each.kind == "derivative" and each.parts[0].parts
        }
        for each in indexed:
            is_entry = each.name in summed or not each.name or each.name in variables or each.name == "delta"
            for part in each.parts[1:]:
                yield from part.letters if is_entry or part.kind == "add" else ()
        for each in self.ranged:
            yield from each.parts[2].letters

    def _supports(self) -> tuple[dict[str, tuple[Term, Term]], dict[str, list[Term]]]:
        """Over what a variable's probabilities add up to 1: a sum in the step, or the values that it takes there."""
        supports: dict[str, tuple[Term, Term]] = {}
        literals: dict[str, list[Term]] = defaultdict(list)
        for binder in self.binders:
            name = binder.parts[0].text
            for item in binder.parts[1].walk() if binder.kind in ("sum", "integral") else ():
                is_whole = len([each for each in self.domains[name] if each]) <= 1
                if (
                    item.kind == "takes"
                    and item.text.isalpha()
                    and name in item.parts[0].letters
                    and is_whole
                ):
                    supports.setdefault(item.text, (binder, item.parts[0]))
        for item in self.terms:
            if (
                item.kind == "takes"
                and not item.parts[0].letters
                and item.parts[0] not in literals[item.text]
            ):
                literals[item.text].append(item.parts[0])
        return supports, {name: values for name, values in literals.items() if len(values) > 1}

    @cached_property
    def reach(self) -> float:
        """The largest constant."""
        return min(max([1.0, *(float(each.text) for each in self.terms if each.kind == "number")]), 1e9)

    def shape_key(self, term: Term) -> str:
        """The xᵢ have one shape. Matrices with different labels need not."""
        if term not in self._keys:
            self._keys[term] = self._shape_key(term)
        return self._keys[term]

    def _shape_key(self, term: Term) -> str:
        if term.kind == "call":
            return self.shape_key(term.parts[0]) + "()"
        is_labelled = is_capital(term.name) or term in self.declared.shapes
        labels = (
            each.text * (is_labelled and each.text not in (*self.counters, *self.indices))
            for each in term.parts[1:]
        )
        return term.name + "".join(f"{each}_" for each in labels)

    @cached_property
    def has_ratio_of_chances(self) -> bool:
        return any(each.kind == "divide" and "probability" in each.parts[1].kinds for each in self.terms)

    @cached_property
    def has_decimals(self) -> bool:
        return any(
            (each.kind == "number" and not each.text.isdigit()) or each.text == "percent"
            for each in self.terms
        )

    def has(self, *functions: str) -> bool:
        return any(
            each.text in functions and each.kind in ("apply", "constant", "extreme") for each in self.terms
        )

    @cached_property
    def has_matrices(self) -> bool:
        is_inverted = any(
            each.kind == "power" and each.parts[1].kind == "negate" and _holds_capital(each.parts[0])
            for each in self.terms
        )
        is_declared = any(
            "bold " in each.text or (each.name and self.declared.shape_of(each)) for each in self.terms
        )
        is_operated = self.has("det", "tr", "norm", "inner", "identity", "ones")
        return "transpose" in self.kinds or is_inverted or is_declared or is_operated

    @cached_property
    def needs_matrices(self) -> bool:
        """Whether the step can be true although it fails for matrices of one entry."""
        if not self.has_matrices:
            return False
        whole = {plain(each.text).lower() for each in self._bare()}
        entries = (each for each in self.terms if each.kind == "index" and not self._is_label(each))
        is_linked = any(not each.name or plain(each.name).lower() in whole for each in entries)
        return is_linked or "matrix" in self.kinds or self.has("tr", "ones")

    def _is_label(self, term: Term) -> bool:
        if term.name and "matrix" not in self.kinds:
            return all(part.letters.isdisjoint((*self.counters, *self.indices)) for part in term.parts[1:])
        return False

    def _bare(self) -> Iterator[Term]:
        yield from (each for each in self.sides if each.kind == "symbol")
        for term in self.terms:
            yield from (
                each for each in term.parts[term.kind in ("index", "call") :] if each.kind == "symbol"
            )

    def random_sets(self) -> list[frozenset[str]]:
        """The likely answers to which letters are random. Each leaves something random in every moment."""
        bodies = [frozenset().union(*(part.letters for part in each.parts[2:])) for each in self.moments]
        inside = frozenset().union(*bodies) - {*self.sizes, *self.indices, *self.counters}
        outside = frozenset().union(*map(_outside, self.sides))
        shared = inside.intersection(*(side.letters for side in self.sides if "moment" in side.kinds))
        sure = frozenset(
            each
            for each in inside
            if each.lower() in self.conditioned or (is_capital(each) and not self.has_matrices)
        )
        marked = frozenset(each for each in inside if each.startswith("hat ") or is_capital(each))
        alone = frozenset(name for body in bodies if len(body & inside) == 1 for name in body & inside)
        found = [inside - outside | sure, marked | sure | alone - outside, shared - outside | sure, inside]
        return list(
            dict.fromkeys(
                each
                for each in found
                if all(body & each or not body & inside for body in bodies[:1]) and each
            )
        ) or [inside]


def _counts(binder: Term) -> bool:
    """Whether its variable is a whole number."""
    variable = binder.parts[0]
    if binder.kind in ADDING[:2] and len(binder.parts) == 4:
        return True
    subscripts = (part for each in binder.parts[1].walk() if each.kind == "index" for part in each.parts[1:])
    return binder.kind != "integral" and any(variable.text in each.letters for each in subscripts)


def _names(limit: Term) -> Iterator[str]:
    if limit.name:
        yield limit.name
    else:
        yield from (name for part in limit.parts for name in _names(part))


def _dependent(derivative: Term) -> frozenset[str]:
    """The y of dy/dx, which depends on x although nothing shows it."""
    variable, body, _ = derivative.parts
    if body.name:
        return frozenset([body.name] * (variable not in body.walk() and variable.name != body.name))
    return (
        frozenset()
        if plain(variable.name).lower() in {plain(each).lower() for each in body.letters}
        else body.letters
    )


def _holds_capital(term: Term) -> bool:
    return any(map(is_capital, term.letters))


def _outside(term: Term) -> frozenset[str]:
    if "moment" not in term.kinds:
        return term.letters
    return frozenset() if term.kind == "moment" else frozenset().union(*map(_outside, term.parts))
