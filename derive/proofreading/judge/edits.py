"""The small edits that may mend a side, and how much it means if one does.

A step that rests on a fact in the prose is seldom one keystroke from an identity. But the prose may well say that a
term is 0 or that two letters are equal, so an edit that says the same is weak, and counts only with other evidence.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from derive.proofreading.terms.term import (
    BINDERS,
    ONE,
    TWO,
    ZERO,
    Term,
    add,
    apply,
    divide,
    multiply,
    negate,
    number,
    power,
    substituted,
)
from derive.verdict import Slip

ENOUGH = 2
# Each kind of edit: its weight, and the slip that it mends.
KINDS: dict[str, tuple[int, Slip]] = {
    "sign": (3, "sign"),
    "number": (2, "factor"),
    "factor": (2, "factor"),
    "exponent": (2, "factor"),
    "inverse": (2, "swap"),
    "index": (2, "index"),
    "bracket": (2, "bracket"),
    "logarithm": (2, "term"),
    "cross term": (2, "term"),
    "letter kept elsewhere": (2, "swap"),
    "count": (2, "factor"),
    "order": (2, "swap"),
    "transpose": (1, "shape"),
    "letter": (1, "swap"),
    "letter factor": (1, "factor"),
    "term": (1, "term"),
}
_NAMES = ("symbol", "index")
Change = tuple[str, Term]


class Edit(NamedTuple):
    kind: str
    old: Term
    new: Term
    side: Term  # the whole, with the edit made

    @property
    def weight(self) -> int:
        return KINDS[self.kind][0]


class Stock(NamedTuple):
    """What the step has, to put in the place of a part."""

    numbers: Sequence[Term]
    names: Sequence[Term]
    counters: Sequence[Term]
    counts: Sequence[Term]  # how many terms its sums have
    is_plain: bool  # whether it is algebra of numbers, in which no cross term vanishes

    @classmethod
    def of(cls, *sides: Term) -> Stock:
        terms = list(dict.fromkeys(each for side in sides for each in side.walk()))
        below = {each for term in terms if term.kind == "index" for each in term.parts[1:]}
        labels = {
            Term("symbol", each.name.split()[-1]) for each in terms if each.kind == "index" and each.name
        }
        heads = {term.parts[0] for term in terms if term.kind in ("call", "index")}
        bare = {
            *sides,
            *(each for term in terms if term.kind != "index" for each in term.parts[term.kind == "call" :]),
        }
        return cls(
            [each for each in terms if each.kind == "number" and each.text != "0"][:6],
            [
                each
                for each in terms
                if each.kind in _NAMES and each.name and (each in bare or each not in below | heads)
            ][:10],
            [each for each in terms if each in below - labels and not each.parts][:5],
            list(
                {
                    each.parts[3]: None
                    for each in terms
                    if each.kind == "sum" and each.parts[2:3] == (ONE,) and len(each.parts) == 4
                }
            ),
            all(
                each.kind not in ("sum", "integral", "moment", "transpose") and each.text != "norm"
                for each in terms
            ),
        )


Maker = Callable[[Term, Term | None, Stock], Iterator[Change]]  # of a term, its parent and the stock


def edits(side: Term, stock: Stock, maker: Maker) -> Iterator[Edit]:
    def within(term: Term, parent: Term | None) -> Iterator[Edit]:
        for kind, new in maker(term, parent, stock):
            if new is not term:
                yield Edit(kind, term, new, new)
        for place in _open_places(term):
            for edit in within(term.parts[place], term):
                yield Edit(edit.kind, edit.old, edit.new, term.with_part(place, edit.side))

    return within(side, None)


def _open_places(term: Term) -> Sequence[int]:
    if term.kind in ("opaque", "index") or (term.kind == "takes" and term.parts[0].kind == "symbol"):
        return ()
    if term.kind in ("derivative", "extreme"):
        return (1,)
    return range({"call": 1, "moment": 2}.get(term.kind, term.kind in BINDERS), len(term.parts))


def signs(term: Term, parent: Term | None, stock: Stock) -> Iterator[Change]:
    above = parent.kind if parent else ""
    is_event = term.kind in ("all", "any", "not", "takes") or (above == "takes" and term.kind == "index")
    is_repeated = above in ("multiply", "negate", "divide", "transpose", "derivative", "sum", "integral")
    is_inverse = above == "power" and term is negate(ONE)
    if (term.kind == "negate" or not is_repeated) and not (is_event or is_inverse or term is ZERO):
        yield "sign", negate(term)


def strong(term: Term, parent: Term | None, stock: Stock) -> Iterator[Change]:
    is_term = parent is None or parent.kind == "add" or parent.text == "exp" or parent.kind == "matrix"
    if is_term and term.kind != "number":
        yield from (
            ("factor", multiply([each, *term.items("multiply")]))
            for each in (TWO, divide(ONE, TWO))
            if term.kind != "negate"
        )
        if term.kind == "negate":
            yield from (
                ("factor", negate(multiply([each, term.parts[0]]))) for each in (TWO, divide(ONE, TWO))
            )
    if parent and parent.kind == "add" and "sum" not in term.kinds and term.letters:
        inner = term.parts[0] if term.kind == "negate" else term
        counted = (multiply([each, *inner.items("multiply")]) for each in stock.counts)
        yield from (("count", each if inner is term else negate(each)) for each in counted)
    if term.kind in _STRONG:
        yield from _STRONG[term.kind](term, parent, stock)
    is_operand = parent is None or parent.kind not in ("power", "probability", "all", "takes")
    if is_operand and term.kind in (*_NAMES, "add", "call", "moment") and parent:
        yield "exponent", power(term, TWO)
    is_factor = parent is not None and parent.kind == "multiply"
    # Not a lone matrix: that its inverse is its transpose is just what the prose says of an orthogonal one.
    if is_factor and term.kind in ("multiply", "add") and "transpose" in term.kinds:
        yield "inverse", power(term, negate(ONE))
    if term.kind in ("call", "probability") and not (parent and parent.text == "log"):
        yield "logarithm", apply("log", term)


def _of_number(term: Term, parent: Term | None, stock: Stock) -> Iterator[Change]:
    is_limit = parent is not None and parent.kind in BINDERS
    kind = (
        "index"
        if is_limit
        else "exponent"
        if parent and parent.kind == "power" and parent.parts[1] is term
        else "number"
    )
    near = (
        [int(term.text) + each for each in (1, -1, int(term.text), -int(term.text) // 2)]
        if term.text.isdigit()
        else []
    )
    if term.text != "0" or is_limit:
        others = [number(each) for each in near if each > 0 or (is_limit and each == 0)]
        others = list(dict.fromkeys([*others, *stock.numbers]))
        yield from ((kind, each) for each in others if kind != "exponent" or each is not ONE)


def _of_power(term: Term, parent: Term | None, stock: Stock) -> Iterator[Change]:
    base, exponent = term.parts
    if not exponent.letters:
        yield "inverse" if exponent is negate(ONE) else "exponent", base
    else:
        yield from (
            ("exponent", power(base, add([*exponent.items("add"), each]))) for each in (ONE, negate(ONE))
        )
    if base.kind == "moment" and base.text == "mean":
        yield "bracket", base.with_part(2, power(base.parts[2], exponent))
    elif base.kind in ("sum", "integral"):
        yield "bracket", base.with_part(1, power(base.parts[1], exponent))


def _of_division(term: Term, parent: Term | None, stock: Stock) -> Iterator[Change]:
    above, below = term.parts
    yield "inverse", below if above is ONE else divide(below, above)
    if below.kind == "number":
        yield "factor", above


def _of_function(term: Term, parent: Term | None, stock: Stock) -> Iterator[Change]:
    if term.text in ("log", "sqrt"):
        yield "logarithm" if term.text == "log" else "exponent", term.parts[0]


def _of_product(term: Term, parent: Term | None, stock: Stock) -> Iterator[Change]:
    for place, each in enumerate(term.parts):
        others = [*term.parts[:place], *term.parts[place + 1 :]]
        if each.kind == "number":
            yield "factor", multiply(others)
        if each.kind == "add" and place == len(term.parts) - 1:
            yield "bracket", add([multiply([*others, each.parts[0]]), *each.parts[1:]])


def _of_sum(term: Term, parent: Term | None, stock: Stock) -> Iterator[Change]:
    parts = term.parts
    for place, each in enumerate(parts[:-1] if len(parts) < 12 else ()):
        inner, after = each.parts[0] if each.kind == "negate" else each, parts[place + 1]
        if each.kind == "negate":
            yield "bracket", add([*parts[:place], negate(add([inner, *parts[place + 1 :]]))])
        if inner.kind == "multiply":
            grouped = multiply([*inner.parts[:-1], add([inner.parts[-1], after])])
            yield (
                "bracket",
                add([*parts[:place], grouped if inner is each else negate(grouped), *parts[place + 2 :]]),
            )
    squares = [each.parts[0] for each in parts if each.kind == "power" and each.parts[1] is TWO]
    if stock.is_plain and len(squares) == 2:
        cross = multiply([TWO, *squares])
        yield from (("cross term", add([parts[0], each, *parts[1:]])) for each in (cross, negate(cross)))


def _of_index(term: Term, parent: Term | None, stock: Stock) -> Iterator[Change]:
    for place, below in enumerate(term.parts[1:], 1):
        if below.kind == "symbol":
            yield from (
                ("index", term.with_part(place, each)) for each in stock.counters if each.kind == "symbol"
            )
            yield from (("index", term.with_part(place, add([below, each]))) for each in (ONE, negate(ONE)))
        elif below.kind == "add":
            yield "index", term.with_part(place, below.parts[0])


def _of_range(term: Term, parent: Term | None, stock: Stock) -> Iterator[Change]:
    if len(term.parts) == 4 and term.parts[3].letters:
        top = term.parts[3]
        others = [top.parts[0]] if top.kind == "add" else [add([top, each]) for each in (ONE, negate(ONE))]
        yield from (("index", term.with_part(3, each)) for each in others)


def _of_moment(term: Term, parent: Term | None, stock: Stock) -> Iterator[Change]:
    if term.text == "mean" and term.parts[2].kind == "power":
        base, exponent = term.parts[2].parts
        yield "bracket", power(term.with_part(2, base), exponent)


def _of_call(term: Term, parent: Term | None, stock: Stock) -> Iterator[Change]:
    head = term.parts[0].items("index")[0]
    if head.text.endswith("^{-1}"):
        plain = Term("symbol", head.text.removesuffix("^{-1}"))
        yield (
            "inverse",
            term.with_part(0, term.parts[0].with_part(0, plain) if term.parts[0].parts else plain),
        )


def _of_probability(term: Term, parent: Term | None, stock: Stock) -> Iterator[Change]:
    if term.parts[1].parts:
        yield "order", term.with_parts(term.parts[::-1])


_STRONG: dict[str, Maker] = {
    "number": _of_number,
    "power": _of_power,
    "divide": _of_division,
    "apply": _of_function,
    "multiply": _of_product,
    "add": _of_sum,
    "index": _of_index,
    "sum": _of_range,
    "product": _of_range,
    "moment": _of_moment,
    "call": _of_call,
    "probability": _of_probability,
}


def weak(term: Term, parent: Term | None, stock: Stock) -> Iterator[Change]:
    if term.kind in (*_NAMES, "number") and parent and parent.kind not in (*BINDERS, "power"):
        yield from (("letter", each) for each in stock.names)
    if parent is None:
        bare = [each for each in stock.names if each.kind == "symbol"]
        yield from (
            ("letter", substituted(term, {old: new})) for old in bare for new in bare if old in term.inner
        )
    if term.kind in ("add", "multiply") and len(term.parts) < 12:
        for place in range(len(term.parts)):
            others = [*term.parts[:place], *term.parts[place + 1 :]]
            yield ("term", add(others)) if term.kind == "add" else ("letter factor", multiply(others))
    if term.kind == "divide":
        yield "letter factor", term.parts[0]
    if term.kind != "number" and (
        parent is None or parent.kind in ("add", "matrix", "sum") or parent.text == "exp"
    ):
        for name in stock.names[:6]:
            yield "letter factor", multiply([term, name] if term.kind == "transpose" else [name, term])
            yield "letter factor", divide(term, name)


def of_matrices(term: Term, parent: Term | None, stock: Stock) -> Iterator[Change]:
    if term.kind == "multiply":
        parts = term.parts
        for place in range(len(parts) - 1):
            yield "order", multiply([*parts[:place], parts[place + 1], parts[place], *parts[place + 2 :]])
    if term.kind == "transpose":
        yield "transpose", term.parts[0]
    elif term.kind in _NAMES and not (parent and parent.kind == "transpose"):
        yield "transpose", Term("transpose", "", (term,))
