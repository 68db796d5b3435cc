"""The values of letters and of unknown functions. A vector and its entries are drawn under the same keys."""

from __future__ import annotations

from collections.abc import Callable, Hashable

import numpy

from derive.proofreading.terms.term import Term
from derive.proofreading.worlds.points import Key, Point, Undefined, Value, collapsed, uniform
from derive.proofreading.worlds.setting import plain

Subscripts = tuple[Hashable, ...]


def subscripts_of(point: Point, term: Term) -> Subscripts:
    return tuple(_subscript(point, each) for each in term.items("index")[1:])


def _subscript(point: Point, term: Term) -> Hashable:
    if term.kind == "symbol" and term.text not in point.bound and point.world.whole(term.text, ()) is None:
        return term.text
    return round(point.number(term), 9)


def key_of(name: str, subscripts: Subscripts) -> Key:
    """The entries of X may be written with x."""
    if not subscripts:
        return name, ()
    return plain(name).lower() if len(subscripts) == 2 else plain(name), subscripts


def entries(point: Point, term: Term) -> tuple[tuple[int, int], list[Subscripts]]:
    """The shape of a name, and what each of its entries adds to its subscripts."""
    rows, columns = shape = point.world.style.shapes.get(point.world.setting.shape_key(term), (1, 1))
    if columns == 1:
        return shape, [()] if rows == 1 else [(row + 1.0,) for row in range(rows)]
    places = [(row + 1.0, column + 1.0) for row in range(rows) for column in range(columns)]
    is_symmetric = rows == columns and "symmetric" in point.world.style.supposed
    return shape, [tuple(sorted(each)) if is_symmetric else each for each in places]


def _filled(point: Point, term: Term, entry: Callable[[Subscripts], float]) -> Value:
    if not (shapes := point.world.style.shapes) or point.world.setting.shape_key(term) not in shapes:
        return entry(())
    shape, places = entries(point, term)
    point.world.budget.spend(len(places))
    return collapsed(numpy.array([entry(each) for each in places]).reshape(shape))


def letter(point: Point, term: Term) -> Value:
    base = term.items("index")[0]
    if base.kind != "symbol":
        return _entry(point.value(base), subscripts_of(point, term))
    name, below = base.text, subscripts_of(point, term)
    held = point.bound.get(name)
    if name == "delta" and len(below) == 2 and all(isinstance(each, float) for each in below):
        return float(below[0] == below[1])
    if held is None and (whole := point.world.whole(name, below)) is not None:
        point.world.drawn[name, below] = whole
        return whole + point.shifts.get((name, below), 0.0)
    if (
        below
        and isinstance(held, float)
        and all(each.letters.isdisjoint(point.bound) for each in term.parts[1:])
    ):
        held = None  # μ₀ does not move with μ
    return _filled(point, term, lambda place: _drawn(point, name, (*below, *place), held))


def _entry(matrix: Value, below: Subscripts) -> Value:
    if isinstance(matrix, float) or not all(isinstance(each, float) and each >= 1 for each in below):
        raise Undefined
    place = tuple(int(each) - 1 for each in below)  # type: ignore[call-overload]
    return float(matrix.flat[place[0]] if len(place) == 1 and 1 in matrix.shape else matrix[place])


def _drawn(point: Point, name: str, below: Subscripts, held: Value | None) -> float:
    world, key = point.world, key_of(name, below)
    if held is not None:
        is_number = isinstance(held, float)
        value = _entry(held, below) if not is_number else world.smooth(key, [held]) if below else held
    elif name in world.style.random:
        value = _random(point, name, key)
    else:
        value = world.real(name if name in world.setting.declared.ranges else key[0], key[1])
    if world.style.shapes and len(below) > 1 and below[-1] == below[-2] and held is None:
        value += 1.5  # so that a square matrix has an inverse
    if held is None and name not in world.style.random:
        world.drawn[key] = value
    return value + _moved(point, name, key) if point.shifts else value


def _random(point: Point, name: str, key: Key) -> float:
    world, outcome = point.world, point.outcome
    if "independent" in world.style.supposed:
        # Walsh's functions: any two are independent.
        columns = world.kept.setdefault("columns", {})
        if (column := columns.setdefault(key, len(columns) + 1)) > 15:
            raise Undefined
        law = key[0] if "identical" in world.style.supposed else key
        sign = (-1) ** (column & (outcome if isinstance(outcome, int) else 0)).bit_count()
        return 0.4 + 0.2 * uniform(world.seed, law) + sign * (0.1 + 0.2 * uniform(law, world.seed))
    conditioned = world.setting.conditioned
    known = outcome if isinstance(outcome, tuple) else (0,) * (len(conditioned) + 1)
    variable = plain(name).lower()
    return world.real(
        key[0], key[1], known[conditioned.index(variable)] if variable in conditioned else known
    )


def _moved(point: Point, name: str, key: Key) -> float:
    """A letter whose derivative is taken, as the y of dy/dx, moves with every variable."""
    world, moved = point.world, point.shifts.get(key, 0.0)
    supposed = world.style.supposed
    if name not in world.setting.dependent or "constants" in supposed:
        return moved
    for other, step in point.shifts.items():
        if other[0] != key[0] or (other != key and "chain rule" in supposed):
            is_chain = "chain rule" in supposed
            ratio = (0.5 + uniform(world.seed, key)) / (0.5 + uniform(world.seed, other))
            moved += step * (ratio if is_chain else 0.5 + uniform(world.seed, key, other))
            moved += 0.0 if is_chain else step * sum(point.shifts.values()) * uniform(key, other, world.seed)
    return moved


def call(point: Point, term: Term) -> Value:
    head, *arguments = term.parts
    if not head.name:
        raise Undefined
    inner = arguments[0]
    if (
        len(arguments) == 1
        and inner.kind == "call"
        and len(inner.parts) == 2
        and _are_inverse(head, inner.parts[0])
    ):
        return point.value(inner.parts[1])
    world, below, values = point.world, subscripts_of(point, head), [point.value(each) for each in arguments]
    outcome = (
        (point.outcome or 0) if head.name in world.style.random and head.name.startswith("hat ") else None
    )

    def entry(place: Subscripts) -> float:
        key = key_of(head.name, (*below, *place))
        value = world.smooth((key, term.text, outcome), values)
        is_diagonal = len(place) == 2 and place[0] == place[1]
        return (
            value
            + 1.5 * is_diagonal
            + (_moved(point, head.name, (key[0] + "()", key[1])) if point.shifts else 0)
        )

    return _filled(point, term, entry)


def _are_inverse(first: Term, second: Term) -> bool:
    names = sorted((first.name, second.name))
    return names[1] == names[0] + "^{-1}" and first.parts[1:] == second.parts[1:]


def opaque(point: Point, term: Term) -> Value:
    return point.world.smooth(term.text, [point.value(each) for each in term.parts])
