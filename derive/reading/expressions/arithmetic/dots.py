"""What dots leave out. Several general terms are proposed, and the one that gives most of those shown is taken."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from itertools import product as pairs

import sympy
from sympy import Basic, Expr, Product, S, Sum

from derive.reading.errors import ShapeMismatch, Unreadable
from derive.reading.symbols import facts
from derive.reading.symbols.names import letters
from derive.reading.symbols.scope import Scope
from derive.reading.symbols.tensors import Axis, Factor, Span, Tensor
from derive.reading.syntax import Node, Parts, joined

Term = tuple[bool, Parts]  # whether it is subtracted, and its pieces
LONGEST_FACTOR = 5  # in pieces, of a factor that dots repeat
ENOUGH_TERMS = 3  # to be sure of a pattern that has no last term
UNCLEAR = "the pattern of the dots is not clear"
_PLACE, _ENDLESS = Node("name", "#"), Node("name", r"\infty")
_LARGEST = sympy.Symbol("n", real=True)  # by custom, so that n ⋯ k falls and k ⋯ n rises
_COUNTERS = frozenset("ijklmnrdNKMT")


@dataclass(frozen=True)
class Pattern:
    term: Node
    first: Node  # the value of its place at the term before the dots
    last: Node  # and at the term after them


@dataclass(frozen=True)
class Fit:
    series: Node  # its parts are the variable, its first and last value, and the general term
    before: int  # how many of the terms on each side it gives
    after: int
    is_guess: bool
    size: int = 1  # the pieces of each term


def summed(found: list[Term], scope: Scope) -> list[Term]:
    """The terms of a sum, with the dots and the terms that they continue as one."""
    place = next((place for place, (_, parts) in enumerate(found) if _are_dots(parts)), None)
    if place is None:
        return found
    negative, found = found[place - 1][0], _with_whole_end(found, place, scope)
    alternates = place > 1 and found[place - 2][0] != negative != found[place][0]
    if not alternates and found[place][0] != negative:
        raise Unreadable(UNCLEAR)
    earlier = takewhile(
        lambda each: each[1][0] == (negative ^ (alternates and each[0] % 2 == 1)),
        enumerate(reversed(found[:place])),
    )
    before = [joined("term", parts) for _, (_, parts) in earlier][::-1]
    after = [
        joined("term", parts) for _, parts in takewhile(lambda each: each[0] == negative, found[place + 1 :])
    ]
    if found[place + 1 :] and (alternates or not after):
        raise Unreadable(UNCLEAR)
    fit = _best(list(_fits(before, after, scope)), found[place][1][0], scope)
    if not after and fit.before < place:
        scope.caveats.doubt(UNCLEAR)
    variable, first, last, term = fit.series.parts
    if alternates:
        turns = _of("sum", variable, "-", first, "+", _number(fit.before - 1))
        term = _of("term", _raised(_number(-1), turns), ".", term)
    series = Node("series", "sum", (variable, first, last, term))
    return summed(
        [*found[: place - fit.before], (negative, [series]), *found[place + 1 + fit.after :]], scope
    )


def _with_whole_end(found: list[Term], place: int, scope: Scope) -> list[Term]:
    """In 1 + 3 + ⋯ + 2n − 1, the last term may be 2n − 1."""
    if len(found) < place + 3 or not _is_number(found[place - 1][1]) or not _is_number(found[place + 2][1]):
        return found
    (negative, parts), (subtracted, (number,)) = found[place + 1 : place + 3]
    ways = (
        f"the last term of the dots takes in the {number.text}",
        f"the {number.text} comes after the dots",
    )
    if negative or not letters(joined("term", parts)) or scope.choose(("end", number.start), *ways):
        return found
    last = _of("sum", joined("term", parts), "+-"[subtracted], number)
    return [*found[: place + 1], (False, [last]), *found[place + 3 :]]


def _is_number(parts: Parts) -> bool:
    return [part.kind for part in parts] == ["number"]


def _are_dots(parts: Parts) -> bool:
    return len(parts) == 1 and parts[0].is_dots


def multiplied(parts: Parts, scope: Scope) -> Parts:
    """The pieces of a product, with the dots and the factors that they continue as one."""
    if not any(part.is_dots for part in parts):
        return parts
    parts = list(parts)
    for place, (number, name) in reversed(list(enumerate(pairwise(parts)))):
        if number.kind == "number" and name.kind == "name" and name.text in _COUNTERS:  # the 2n of 2 · 4 ⋯ 2n
            parts[place : place + 2] = [_of("term", number, name)]
    kept = [part for part in parts if part.text not in (".", "*") or part.kind != "mark"]
    place = next(place for place, part in enumerate(kept) if part.is_dots)
    fits = []
    for size in range(1, min(LONGEST_FACTOR, place, len(kept) - place - 1) + 1):
        before, after = (
            [joined("term", kept[start : start + size]) for start in starts]
            for starts in (range(place % size, place, size), range(place + 1, len(kept) - size + 1, size))
        )
        fits += [replace(each, size=size) for each in _fits(before, after, scope)]
    fit = _best(fits, kept[place], scope)
    start, end = place - fit.before * fit.size, place + 1 + fit.after * fit.size
    return multiplied([*kept[:start], replace(fit.series, text="product"), *kept[end:]], scope)


def listed(items: Parts, scope: Scope) -> list[Node]:
    """A list, with each run such as x₁, x₂, …, xₙ as one item."""
    place = next((place for place, item in enumerate(items) if item.is_dots), None)
    if place is None:
        return list(items)
    after = items[place + 1 :]
    fit = _best(list(_fits(items[:place], after, scope)) if after else [], items[place], scope)
    return listed([*items[: place - fit.before], fit.series, *after[fit.after :]], scope)


# Choosing a pattern


def _best(fits: list[Fit], dots: Node, scope: Scope) -> Fit:
    if not fits:
        raise Unreadable(UNCLEAR)
    most = max((each.before + each.after) * each.size for each in fits)
    by_length: dict[object, Fit] = {}
    for each in (each for each in fits if (each.before + each.after) * each.size == most):
        _, first, last, term = each.series.parts
        length = term if last == _ENDLESS else sympy.expand(scope.scalar(last) - scope.scalar(first))
        by_length.setdefault(None if last == _ENDLESS and each.before >= ENOUGH_TERMS else length, each)
    options = list(by_length.values())
    ways = ["it holds only if the dots follow another pattern: show more terms"] * len(options)
    fit = options[scope.choose.convention(("dots", dots.start), *ways) if options[1:] else 0]
    scope.caveats.doubts += [UNCLEAR] * fit.is_guess
    return fit


def _fits(before: Parts, after: Parts, scope: Scope) -> Iterator[Fit]:
    if not before:
        return
    for pattern in _proposals(before, after[0] if after else None, scope):
        earlier = _count(pattern, pattern.first, -1, before[::-1], scope)
        later = _count(pattern, pattern.last, 1, after, scope)
        if not earlier or (after and not later) or earlier + later < 2:
            continue
        left_over = [*before[::-1][earlier : earlier + 1], *after[later : later + 1]]
        is_guess = any(_is_alike(each, before[-1]) for each in left_over)
        ends = _shifted(pattern.first, 1 - earlier), _shifted(pattern.last, max(later - 1, 0))
        series = Node("series", "", (_PLACE, *ends, pattern.term))
        yield Fit(series, earlier, later, is_guess or (not after and earlier < ENOUGH_TERMS))


def _is_alike(first: Node, second: Node) -> bool:
    """Whether two terms differ only in numbers, so that one pattern should give both."""
    return all(not letters(one) | letters(other) for one, other in _differences(first, second))


def _count(pattern: Pattern, start: Node, step: int, shown: Parts, scope: Scope) -> int:
    """How many of these terms the pattern gives, one after the other."""
    for count, each in enumerate(shown):
        with scope.valued(_PLACE, scope.scalar(start) + step * count):
            holes = _differences(pattern.term, each)
            is_filled = all(_PLACE in own.walk() for own, _ in holes) and all(
                _are_equal(*pair, scope) for pair in holes
            )
            if not is_filled and (
                holes == [(pattern.term, each)] or not _are_equal(pattern.term, each, scope)
            ):
                return count
    return len(shown)


def _are_equal(first: Node, second: Node, scope: Scope) -> bool:
    gap = _value(_of("sum", first, "-", second), scope)
    return gap is not None and sympy.expand(gap) == 0


def _value(node: Node, scope: Scope) -> Expr | None:
    """What is read only on trial must assume nothing."""
    kept = list(scope.granted.conditions), list(scope.caveats.doubts), dict(scope.granted.roles)
    try:
        return scope.scalar(node)
    except (Unreadable, ShapeMismatch):
        return None
    finally:
        scope.granted.conditions[:], scope.caveats.doubts[:], scope.granted.roles = kept


# Proposing patterns, the likeliest first


def _proposals(before: Parts, last: Node | None, scope: Scope) -> Iterator[Pattern]:
    near = before[-1]
    holes = set(_differences(near, last)) if last else set()
    if last is None:
        for number in dict.fromkeys(each for each in near.walk() if each.kind == "number" and near != each):
            if number.text.isdigit():
                yield Pattern(replaced(near, {number: _PLACE}), number, _ENDLESS)
    elif len(holes) == 1 and next(iter(holes))[1].kind == "name":
        yield from _by_ones(near, last, scope)
    if last is not None:
        names = dict.fromkeys(
            each for each in facts.pieces(last) if each.kind == "name" and len(each.text) == 1
        )
        for variable, start in pairs(names, range(6)):
            if variable.text in _COUNTERS or (len(before) > 1 and not near.script("_")):
                yield Pattern(replaced(last, {variable: _PLACE}), _number(start), variable)
    if len(before) > 1:
        yield from _by_steps(before[-2], near, last, scope)
    if last is not None:
        yield from _by_ones(near, last, scope)
    yield from _by_powers(near, last, last or before[max(len(before) - 2, 0)])


def _by_ones(near: Node, last: Node, scope: Scope) -> Iterator[Pattern]:
    """No step is shown, so whatever changes goes up or down by one."""
    holes = _differences(near, last)
    ends = [_value(each, scope) for each in holes[0]] if holes else [None]
    if None in ends or any(not each.is_polynomial() or each.has(sympy.Indexed) for each in ends if each):
        return
    first, final = holes[0]
    gap = sympy.expand(_value(_of("sum", final, "-", first), scope))
    if gap.is_number and not gap.is_Integer:
        return
    slopes = [gap] if gap.is_number else sympy.Add.make_args(gap.as_coeff_Add()[1])
    slopes = sorted(slopes, key=lambda each: not each.has(_LARGEST))
    for is_falling in dict.fromkeys(each.could_extract_minus_sign() for each in slopes):
        if is_falling:
            moved = [_of("sum", own, "-", _PLACE) for own, _ in holes]
            yield Pattern(_filled(near, last, iter(moved)), _number(0), _of("sum", first, "-", final))
        else:
            moved = [_PLACE if own == first else _of("sum", own, "+", _PLACE, "-", first) for own, _ in holes]
            yield Pattern(_filled(near, last, iter(moved)), first, final)


def _by_steps(far: Node, near: Node, last: Node | None, scope: Scope) -> Iterator[Pattern]:
    """Two terms show a step or a ratio: of the numbers in them, or of the whole."""
    holes = _differences(far, near)
    steps = [_value(_of("sum", new, "-", old), scope) for old, new in holes]
    if holes and all(step and step.is_Rational for step in steps):
        moved = [
            _of("sum", new, "+", _of("term", _number(step), ".", _PLACE))
            for (_, new), step in zip(holes, steps, strict=True)
        ]
        term = _filled(far, near, iter(moved))
        if last is None:
            yield Pattern(term, _number(0), _ENDLESS)
        for first, final in _differences(near, last)[:1] if last else ():
            count = _of("fraction", _of("sum", final, "-", first), _number(steps[0]))
            if _may_count(_value(count, scope)):
                yield Pattern(term, _number(0), count)
    ratio = _of("fraction", near, far)
    if (rate := _value(ratio, scope)) is None or rate in (0, 1) or rate.has(sympy.Indexed):
        return
    term = _of("term", near, ".", _raised(ratio, _PLACE))
    if last is None:
        yield Pattern(term, _number(0), _ENDLESS)
    elif rate.is_Rational and (whole := _value(_of("fraction", last, near), scope)) and whole.is_Rational:
        with suppress(TypeError):  # the ratio −1 has no logarithm to divide by
            power = round(sympy.log(abs(whole)).n() / sympy.log(abs(rate)).n())
            yield from [Pattern(term, _number(0), _number(power))] * _may_count(S(power))


def _by_powers(near: Node, last: Node | None, other: Node) -> Iterator[Pattern]:
    """The one number that differs from `other` is a square or a cube, or the last is a power of it."""
    holes = _differences(near, other)
    if len(holes) != 1 or not all(each.kind == "number" and each.text.isdigit() for each in holes[0]):
        return
    first, final = (int(each.text) for each in holes[0])
    for degree in (2, 3):
        (start, is_exact), (end, is_whole) = (sympy.integer_nthroot(each, degree) for each in (first, final))
        if is_exact and is_whole and (last is None or start < end):
            term = _filled(near, other, iter([_raised(_PLACE, _number(degree))]))
            yield Pattern(term, _number(start), _number(end) if last else _ENDLESS)
    if last and 1 < first < final and (power := sympy.integer_log(final, first))[1]:
        yield Pattern(
            _filled(near, other, iter([_raised(holes[0][0], _PLACE)])), _number(1), _number(power[0])
        )


def _may_count(count: Expr | None) -> bool:
    return count is not None and (not count.is_number or bool(count.is_Integer and count > 0))


# Building terms


def _of(kind: str, *parts: Node | str) -> Node:
    """A node that stays whole wherever it is put."""
    inside = (Node("mark", each) if isinstance(each, str) else _braced(each) for each in parts)
    return _braced(Node(kind, kind * (kind == "fraction"), tuple(inside)))


def _braced(node: Node) -> Node:
    return Node("brackets", "{", (node,)) if node.kind in ("sum", "term", "fraction") else node


def _number(value: object) -> Node:
    return Node("number", str(value))


def _raised(base: Node, exponent: Node) -> Node:
    return Node("piece", "", (Node("brackets", "((", (base,)), Node("script", "^", (exponent,))))


def _shifted(node: Node, shift: int) -> Node:
    if node.kind == "number" and node.text.isdigit():
        return _number(int(node.text) + shift)
    return _of("sum", node, "+", _number(shift)) if shift else node


def _differences(first: Node, second: Node) -> list[tuple[Node, Node]]:
    if first == second:
        return []
    if not first.parts or _outline(first) != _outline(second):
        return [(first, second)]
    return [pair for parts in zip(first.parts, second.parts, strict=True) for pair in _differences(*parts)]


def _outline(node: Node) -> tuple[object, ...]:
    return node.kind, node.text, [(part.kind == "mark") * part.text for part in node.parts]


def _filled(first: Node, second: Node, holes: Iterator[Node]) -> Node:
    """What two terms share, with the next of `holes` wherever they differ."""
    if _differences(first, second) == [(first, second)]:
        return next(holes)
    both = zip(first.parts, second.parts, strict=True)
    return replace(first, parts=tuple(_filled(*pair, holes) for pair in both))


def replaced(node: Node, new: dict[Node, Node]) -> Node:
    return new.get(node) or replace(node, parts=tuple(replaced(part, new) for part in node.parts))


# The value of a series


def run(node: Node, scope: Scope) -> Tensor:
    """The terms of a series, as a vector."""
    general, axis = _general(node, scope)
    if general.axes:
        raise Unreadable("a list of vectors is not known as a matrix")
    return Tensor(general.entry, axis)


def read(parts: Parts, scope: Scope) -> Factor | None:
    if (node := parts[0]).kind != "series":
        return None
    general, axis = _general(node, scope)
    if general.axes and node.text != "sum":
        raise Unreadable("a product of vectors or matrices over an index is not known")
    return general.map(lambda entry: (Sum if node.text == "sum" else Product)(entry, axis.limits)), parts[1:]


def _general(node: Node, scope: Scope) -> tuple[Tensor, Axis]:
    variable, first, last, term = node.parts
    axis = scope.shapes.axis((scope.whole(first, "size"), scope.whole(last, "size")))
    if (condition := runs_forwards(axis.span)) is not None:
        scope.granted.assume(condition)
    with scope.valued(variable, axis.symbol):
        general = scope.value(term)
    return general, axis


def runs_forwards(span: Span) -> Basic | None:
    """That a range such as m … n has no negative length, unless it has none for any sizes."""
    length = sympy.expand(span[1] - span[0] + 1)
    constant, varying = length.as_coeff_Add()
    slopes = [each.as_coeff_Mul()[0] for each in sympy.Add.make_args(varying)]
    is_sure = length.is_number or length.has(S.Infinity) or (min(slopes) > 0 and constant + sum(slopes) >= 0)
    return None if is_sure else sympy.Ge(length, 0, evaluate=False)
