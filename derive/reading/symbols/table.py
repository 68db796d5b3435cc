"""What kind of thing each SymPy name is. A name's text only keeps it apart from others, and says nothing more."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from itertools import count

from sympy import Basic, Function, Indexed, IndexedBase, Symbol
from sympy.core.function import AppliedUndef, UndefinedFunction

from derive.algebra.givens import APART, as_written


class Kind(Enum):
    NUMBER = auto()
    # The variable of a sum or an integral, the index along an axis, or the end of an unknown range.
    BOUND = auto()
    ARRAY = auto()
    FUNCTION = auto()


@dataclass(frozen=True)
class Entry:
    kind: Kind
    label: str  # as the author wrote it
    places: int = 0  # how many indices or arguments it takes


class Table:
    def __init__(self) -> None:
        self._entries: dict[object, Entry] = {}
        self._numbers = count(1)

    def bound(self, label: str, integer: bool) -> Symbol:
        symbol = Symbol(f"{label}{APART}{next(self._numbers)}", **{"integer" if integer else "real": True})
        self._entries[symbol] = Entry(Kind.BOUND, label)
        return symbol

    def array(self, label: str, rank: int, variant: str = "") -> IndexedBase:
        array = IndexedBase(f"{label}{APART}{rank}{variant}", real=True)
        self._entries[array] = self._entries[array.label] = Entry(Kind.ARRAY, label, rank)
        return array

    def function(self, label: str, arity: int, variant: str = "") -> UndefinedFunction:
        function = Function(APART.join(filter(None, [label, variant, str(arity)])), real=True)
        self._entries[function] = Entry(Kind.FUNCTION, label, arity)
        return function

    def __getitem__(self, name: Basic) -> Entry:
        """That of a name, or of the array or the function that it is a value of."""
        key = (
            name.base if isinstance(name, Indexed) else name.func if isinstance(name, AppliedUndef) else name
        )
        return self._entries.get(key) or Entry(Kind.NUMBER, label(key))

    def is_bound(self, name: Basic) -> bool:
        return name in self._entries and self._entries[name].kind is Kind.BOUND

    def has_bound(self, *expressions: Basic) -> bool:
        return any(self.is_bound(name) for each in expressions for name in each.atoms(Symbol))


def label(name: Basic) -> str:
    """A name as the author wrote it, for those who have no table at hand."""
    return as_written(name.base if isinstance(name, Indexed) else name)
