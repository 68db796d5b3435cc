"""Which names are vectors and matrices, and of what sizes. What is not declared is inferred from how it is used."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from derive.proofreading.terms.term import ONE, Term
from derive.proofreading.worlds.setting import Setting, is_capital, plain

_NAMES = ("symbol", "index", "call")
_LINEAR = {
    "negate": 0,
    "divide": 0,
    "sum": 1,
    "integral": 1,
    "product": 1,
    "moment": 2,
}  # where the operand is
_REDUCING = ("det", "tr", "norm", "sum of sizes", "inner", "abs")


class Mismatch(Exception):
    def __init__(self, shapes: Sequence[tuple[Size, Size]], *sizes: Size) -> None:
        self.shapes = [f"{rows} × {columns}" for rows, columns in shapes]
        self.sizes = {each.root.name for each in sizes}  # the two that differ
        self.are_unlike = len({sum(each.root.is_many for each in shape) for shape in shapes}) > 1
        self.terms: Sequence[Term] = ()  # if they are added, or equal


@dataclass(eq=False)
class Size:
    name: str = ""  # if it is declared
    is_many: bool = False
    same: Size | None = None

    @property
    def root(self) -> Size:
        return self.same.root if self.same else self

    def __str__(self) -> str:
        return self.root.name or "?"


Shape = tuple[Size, Size] | None  # None for a number


class Shapes:
    def __init__(self, setting: Setting, has_row_gradients: bool = False, is_guessing: bool = True) -> None:
        self.setting, self.has_row_gradients = setting, has_row_gradients
        self.key = setting.shape_key
        self.one, self.named = Size("1"), dict[str, Size]()
        self.of: dict[str, tuple[Size, Size]] = {}
        self.counted: list[tuple[Size, str]] = []
        self.numbers = {*setting.sizes, *setting.indices, *setting.counters}
        for term in setting.terms:
            self._declare(term, is_guessing)
        for _ in range(3 if is_guessing else 0):
            for term in [
                *setting.terms,
                *(Term("add", "", each) for each in (setting.sides[:2], setting.sides[2:]) if each),
            ]:
                self._infer(term)

    # Which names are no numbers

    def _declare(self, term: Term, is_guessing: bool) -> None:
        below = {"divide": term.parts[1:], "power": term.parts[1:]}.get(term.kind, ())
        self.numbers |= {self.key(each) for part in below for each in part.items("multiply") if each.name}
        if term.kind not in _NAMES or not term.name or (key := self.key(term)) in self.of:
            return
        if sizes := self.setting.declared.shape_of(term):
            rows, *columns = (self._size(each) for each in sizes[:2])
            self.of[key] = rows, (columns or [self.one])[0]
        elif (
            (is_guessing or not is_capital(term.name))
            and "bold " in term.name
            and (len(term.parts) < 3 or is_capital(term.name) or term.kind == "call")
        ):
            self._promote(term)

    def _size(self, name: str) -> Size:
        if name == "any":
            return Size(is_many=True)
        return self.one if name == "1" else self.named.setdefault(name, Size(name, True))

    def _promote(self, term: Term) -> None:
        """Make it a vector or a matrix, if it is not one yet."""
        if term.kind == "add":
            for each in term.parts:
                self._promote(each)
        elif term.kind in _NAMES and term.name:
            if (key := self.key(term)) not in self.numbers:
                self.of.setdefault(
                    key, (Size(), Size()) if is_capital(term.name) else (Size(is_many=True), self.one)
                )
        elif term.kind == "multiply":
            carriers = [each for each in term.parts if self._may_be_many(each)]
            if carriers and not any(map(self._is_many, term.parts)):
                self._promote(next((each for each in carriers if is_capital(each.name or "x")), carriers[-1]))
        elif term.kind in (*_LINEAR, "transpose") or (term.kind == "power" and self._may_be_many(term)):
            self._promote(term.parts[_LINEAR.get(term.kind, 0)])

    def _may_be_many(self, term: Term) -> bool:
        if term.kind == "power":
            return any(map(is_capital, term.parts[0].letters))
        return (
            self.key(term) not in self.numbers
            if term.name
            else term.kind in ("add", "multiply", "transpose", "sum", "moment")
        )

    def _form(self, term: Term) -> tuple[bool, bool]:
        """Whether it has many rows, and many columns."""
        if term.name:
            shape = self.of.get(self.key(term))
            return (shape[0] is not self.one, shape[1] is not self.one) if shape else (False, False)
        if term.kind == "transpose":
            return self._form(term.parts[0])[::-1]
        if term.kind == "constant":
            return term.text in ("identity", "ones"), term.text == "identity"
        if term.kind == "derivative":
            return max(self._form(term.parts[0]), self._form(term.parts[1]))
        if term.kind == "multiply":
            form = False, False
            for each in filter(any, map(self._form, term.parts)):
                form = (
                    (False, False)
                    if form == each == (True, False)
                    else (form[0] if any(form) else each[0], each[1])
                )
            return form
        if term.kind == "add":
            return max(map(self._form, term.parts))
        return (
            self._form(term.parts[_LINEAR.get(term.kind, 0)])
            if term.kind in (*_LINEAR, "power")
            else (False, False)
        )

    def _is_many(self, term: Term) -> bool:
        return any(self._form(term))

    def _infer(self, term: Term) -> None:
        is_inverse = term.kind == "power" and term.parts[1].kind == "negate" and self._may_be_many(term)
        if term.kind == "transpose" or is_inverse:
            self._promote(term.parts[0])
        elif term.kind == "apply" and term.text in _REDUCING[:-1]:
            self._promote(Term("add", "", term.parts))
        elif term.kind == "add" and self._is_many(term):
            self._promote(term)
        elif term.kind == "multiply" and any(map(self._is_many, term.parts)):
            for each in term.parts:
                if each.kind != "call" and is_capital(each.name or "x"):
                    self._promote(each)
            last = term.parts[-1]
            if self._form(term)[1] and not self._is_many(last) and self._may_be_many(last):
                self._promote(last)

    # Their sizes

    def unified(self, apart: bool = False) -> Shapes:
        """The sides come in pairs that have one shape, unless they are taken `apart`."""
        sides = self.setting.sides
        shapes = [self._shape(each) for each in sides]
        for start in range(0, 0 if apart else len(sides), 2):
            self._equal(shapes[start : start + 2], sides[start : start + 2])
        return self

    def _join(self, first: Size, second: Size, shapes: Sequence[tuple[Size, Size]]) -> None:
        first, second = sorted((first.root, second.root), key=lambda each: not each.name)
        if first is second:
            return
        if second.name or (first is self.one and second.is_many):
            raise Mismatch(shapes, first, second)
        second.same, first.is_many = first, first.is_many or second.is_many

    def _equal(self, shapes: list[Shape], terms: Sequence[Term]) -> Shape:
        known = [each for each in shapes if each]
        for other in known[1:]:
            try:
                for pair in zip(known[0], other, strict=True):
                    self._join(*pair, (known[0], other))
            except Mismatch as mismatch:
                mismatch.terms = terms
                raise
        if known and any(
            shape is None and "identity" in {part.text for part in each.walk()}
            for shape, each in zip(shapes, terms, strict=True)
        ):
            self._join(*known[0], known[:1] * 2)
        return self._reduced(known[0]) if known else None

    def _reduced(self, shape: Shape) -> Shape:
        return None if shape and shape[0].root is shape[1].root is self.one else shape

    def _shape(self, term: Term) -> Shape:
        if term.kind in ("index", "symbol", "call") and term.name:
            self._count(term)
            for each in term.parts[1:] if term.kind == "call" else ():
                self._shape(each)
            return self._reduced(self.of.get(self.key(term)))
        if term.kind == "constant":
            return self.of.setdefault("ones", (Size(is_many=True), self.one)) if term.text == "ones" else None
        inner = [self._shape(each) for each in term.parts]
        if term.kind == "add":
            return self._equal(inner, term.parts)
        if term.kind == "multiply":
            return self._product([each for each in inner if each])
        if term.kind == "transpose":
            return inner[0] and inner[0][::-1]
        if term.kind == "moment" and term.text == "covariance":
            return inner[2] and inner[3] and (inner[2][0], inner[3][0])
        if term.kind == "derivative":
            found = (inner[0][0], inner[1][0]) if inner[0] and inner[1] else inner[0]
            return (found[::-1] if self.has_row_gradients else found) if found else inner[1]
        return self._of_function(term, inner)

    def _of_function(self, term: Term, inner: list[Shape]) -> Shape:
        operand = inner[_LINEAR.get(term.kind, 0)] if inner else None
        is_squared = term.kind == "power" or (term.kind == "apply" and term.text in ("det", "tr", "abs"))
        if operand and is_squared and operand[1].root is not self.one:
            self._join(*operand, [operand] * 2)
        if term.kind == "apply" and term.text in ("inner", "entrywise"):
            self._equal(inner, term.parts)
        return operand if term.kind in (*_LINEAR, "power", "apply") and term.text not in _REDUCING else None

    def _product(self, factors: list[tuple[Size, Size]]) -> Shape:
        waiting: list[tuple[Size, Size]] = []
        for factor in factors:
            shape: Shape = factor
            while shape and waiting:
                last, is_row = waiting[-1], shape[0].root is self.one
                if is_row and last[1].root is not self.one and factor is not factors[-1]:
                    break
                is_dot = last[1].root is shape[1].root is self.one
                self._join(last[0] if is_dot else last[1], shape[0], (last, shape))
                shape = None if is_dot else self._reduced((last[0], shape[1]))
                waiting.pop()
            waiting += [shape] if shape else []
        return waiting[0] if waiting else None

    def _count(self, term: Term) -> None:
        """In a sum of xᵢ up to n, the vector x has n entries, and the matrix X has n rows."""
        limits = {each.parts[0]: each.parts[3] for each in self.setting.ranged if each.parts[2] is ONE}
        for key, shape in self.of.items() if term.kind == "index" else ():
            is_whole = plain(key) == plain(term.name) or (
                plain(key).lower() == plain(term.name) and (len(term.parts) == 3 or self.key(term) in self.of)
            )
            for size, below in zip(shape, term.parts[1:], strict=False) if is_whole else ():
                if below in limits and limits[below].kind == "symbol":
                    self.counted.append((size, limits[below].text))

    def sized(self, seed: int) -> tuple[dict[str, tuple[int, int]], dict[str, int]]:
        """The shape of each name, and the value of each size. A matrix is tall, so that XᵀX has an inverse."""
        for size, name in self.counted:
            known = self.named.setdefault(name, size)
            if known.root is not size.root and not size.root.name:
                size.root.same = known.root
        values = {each.root: 2 + seed % 2 for shape in self.of.values() for each in shape} | {self.one: 1}
        for _ in range(2):
            for rows, columns in ((each[0].root, each[1].root) for each in self.of.values()):
                if rows is not columns and self.one not in (rows, columns):
                    values[rows] = min(max(values[rows], values[columns] + 1), 5)
        values |= {each.root: int(name) for name, each in self.named.items() if name in tuple("23456")}
        shapes = {key: (values[rows.root], values[columns.root]) for key, (rows, columns) in self.of.items()}
        return shapes, {name: values[each.root] for name, each in self.named.items() if each.root in values}
