"""Sums, integrals, extremes and derivatives.

An integral over an unknown space is a weighted sum over three points. That is linear, which is all that most steps
use, so a step inside it is judged although the integral is never worked out. A literal world works it out.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache

import numpy

from derive.proofreading.terms.term import Term
from derive.proofreading.worlds import arithmetic, letters
from derive.proofreading.worlds.points import Key, Point, Undefined, Value, collapsed
from derive.proofreading.worlds.setting import plain

PLACES, WEIGHT = (0.2311, 0.4673, 0.7919), 0.7313
STEP = 1e-3
LONGEST_SERIES, LONGEST_SUM = 400, 5000
Domain = list[tuple[float, float]]  # places and weights


def domain(point: Point, binder: Term) -> Domain:
    setting, name, limits = point.world.setting, binder.parts[0].text, binder.parts[2:]
    is_counter = name in setting.counters and binder.kind != "integral"
    if is_counter and len(limits) == 2:
        return _range(point, limits)
    whole = [(place, WEIGHT) for place in PLACES]
    if is_counter:
        own: list[tuple[Term, ...]] = [each for each in setting.domains[name] if len(each) == 2]
        usual = own or [each.parts[2:] for each in setting.ranged]
        count = 3 + (point.world.seed == 1 and not point.world.style.shapes)  # so that it is no a₁ + a₂ + a₃
        whole = _range(point, usual[0]) if usual else [(place + 1.0, 1.0) for place in range(count)]
    if limits and limits[0].text == "except":
        return [each for each in whole if each[0] != point.value(limits[0])]
    if not limits or _is_only_domain(point, binder):
        return whole
    ends = [math.atan(point.number(each)) for each in limits]
    return [(place, weight * point.world.smooth("set", [place, *ends])) for place, weight in whole]


def _is_only_domain(point: Point, binder: Term) -> bool:
    """Authors write the limits once and then leave them out."""
    setting, name = point.world.setting, binder.parts[0].text
    if any(each.parts[0].text == name for each, _ in setting.supports.values()):
        return binder.kind != "integral" or not any(each.letters for each in binder.parts[2:])
    distinct = {each for known in setting.domains.values() for each in known if each}
    return len(distinct) == 1 and (
        len(binder.parts) == 3 or not any(each.letters for each in binder.parts[2:])
    )


def _range(point: Point, limits: tuple[Term, ...]) -> Domain:
    low, high = map(point.number, limits)
    low, high = -3.0 if low == -math.inf else low, 5.0 if high == math.inf else high
    if not (low.is_integer() and high.is_integer()) or high - low > LONGEST_SUM or high < low - 1:
        raise Undefined
    return [(float(each), 1.0) for each in range(int(low), int(high) + 1)]


def _body(point: Point, binder: Term, place: float) -> Value:
    return point.binding(binder.parts[0].text, place).value(binder.parts[1])


def summed(point: Point, term: Term) -> Value:
    if point.world.style.is_literal and len(term.parts) == 4:
        low, high = map(point.number, term.parts[2:])
        if term.kind == "integral":
            return _quadrature(point, term, low, high)
        if high == math.inf:
            return _series(point, term, low)
    return arithmetic.total(weight * _body(point, term, place) for place, weight in domain(point, term))


def multiplied(point: Point, term: Term) -> Value:
    if point.world.style.is_literal and any(point.value(each) == math.inf for each in term.parts[3:]):
        raise Undefined
    factors = ((_body(point, term, place), weight) for place, weight in domain(point, term))
    return arithmetic.product(value if weight == 1 else math.pow(value, weight) for value, weight in factors)


def _series(point: Point, term: Term, low: float) -> float:
    total, small = 0.0, 0
    for place in range(LONGEST_SERIES):
        total += (value := float(_body(point, term, low + place)))
        small = small + 1 if abs(value) < 1e-13 * abs(total) else 0
        if small == 8:
            return total
    raise Undefined


@cache
def _nodes() -> list[tuple[float, float]]:
    """Of the double-exponential rule, with the derivative of the map."""
    return [
        (math.pi / 2 * math.sinh(each / 16), math.pi / 32 * math.cosh(each / 16)) for each in range(-72, 73)
    ]


def _mapped(low: float, high: float) -> Iterator[tuple[float, float]]:
    for node, slope in _nodes():
        if low == -math.inf and high == math.inf:
            yield math.sinh(node / 2), slope * math.cosh(node / 2) / 2
        elif math.inf in (-low, high):
            yield low + math.exp(node) if high == math.inf else high - math.exp(node), slope * math.exp(node)
        else:
            yield (
                low + (high - low) / (1 + math.exp(-2 * node)),
                (high - low) * slope / (2 * math.cosh(node) ** 2),
            )


def _quadrature(point: Point, term: Term, low: float, high: float) -> float:
    """Unless half of the nodes give the same, and the ends add nothing, there is no value."""
    if low == math.inf or high == -math.inf:
        raise Undefined
    values = []
    for place, weight in _mapped(low, high):
        try:
            values.append(weight * float(_body(point, term, place)) if low != place != high else None)
        except (OverflowError, ZeroDivisionError, ValueError):
            values.append(None)
    known = [(place, each) for place, each in enumerate(values) if each is not None and math.isfinite(each)]
    if len(known) < 60 or known[-1][0] - known[0][0] >= len(known):
        raise Undefined
    whole, half = (
        math.fsum(each for _, each in known),
        2 * math.fsum(each for place, each in known if place % 2),
    )
    scale = math.fsum(abs(each) for _, each in known)
    if max(abs(whole - half) / 100, abs(known[0][1]), abs(known[-1][1])) >= 1e-7 * scale:
        raise Undefined
    return whole if abs(whole) > 1e-9 * scale else 0.0


def extreme(point: Point, term: Term) -> Value:
    """A stand-in that has the invariances of the real thing: those of shifting, scaling and changing sign."""
    body, where = term.parts[1], [math.atan(point.number(each)) for each in term.parts[2:]]
    if term.text == "lim":
        return _body(point, term, point.world.smooth("limit", where))
    is_counter = term.parts[0].text in point.world.setting.counters
    shift = 0 if _is_only_domain(point, term) or not where else point.world.smooth("set", where) / 10
    values = [float(_body(point, term, each)) for each in ((1.0, 2.0, 3.0) if is_counter else PLACES)]
    sign = 1 if term.text.endswith(("max", "sup")) else -1
    if not term.text.startswith("arg"):
        return float(numpy.mean(values) + (sign + sign * shift) * numpy.std(values))
    texts = {each.text for each in body.walk()}
    if (
        "log" not in texts
        and ("exp" in texts or body.kinds & {"product", "probability"})
        and body.kind not in ("add", "sum")
    ):
        values = [math.log(each) for each in values]
    if numpy.std(values) < 1e-9 * max(map(abs, values)):
        raise Undefined
    return point.world.smooth(
        "place", [shift + 0.0, *(sign * (numpy.array(values) - values[0]) / numpy.std(values)).tolist()]
    )


def derivative(point: Point, term: Term) -> Value:
    variable, body, at = term.parts
    if variable.kind not in ("symbol", "index") or not variable.name:
        return point.world.smooth("derivative", [point.value(body), point.value(variable)])
    shape, keys = keys_of(point, variable, body)
    if at is not variable:
        point = _placed(point, variable, at, keys)
    slopes = [_slope(point, body, key) for key in keys]
    if len(slopes) == 1:
        return slopes[0]
    if isinstance(slopes[0], float):
        found = numpy.array(slopes).reshape(shape)
    elif 1 in shape and 1 in slopes[0].shape:
        found = numpy.array([each.ravel() for each in slopes])
    else:
        raise Undefined
    return collapsed(found.T if "rows" in point.world.style.supposed else found)


def keys_of(point: Point, variable: Term, body: Term) -> tuple[tuple[int, int], list[Key]]:
    """Those of each entry. A vector may be known only by its entries x₁ and x₂."""
    is_whole = body is variable or any(
        variable in each.parts[each.kind == "index" :] for each in body.walk() if each.kind != "derivative"
    )
    own = (each for each in body.walk() if each.kind == "index" and plain(each.name) == plain(variable.name))
    parts = sorted(
        {int(each.parts[1].text) for each in own if len(each.parts) == 2 and each.parts[1].text.isdigit()}
    )
    if variable.kind == "symbol" and parts and not is_whole:
        return (len(parts), 1), [letters.key_of(variable.name, (float(each),)) for each in parts]
    below = letters.subscripts_of(point, variable)
    shape, places = letters.entries(point, variable)
    if len(set(places)) < len(places):
        raise Undefined  # the entries of a symmetric matrix do not move alone
    return shape, [letters.key_of(variable.name, (*below, *each)) for each in places]


def _placed(point: Point, variable: Term, at: Term, keys: list[Key]) -> Point:
    if variable.kind != "symbol" or (len(keys) > 1) == isinstance(value := point.value(at), float):
        raise Undefined
    return point.world.point(
        {**point.bound, variable.text: value},
        {key: each for key, each in point.shifts.items() if key not in keys},
        point.outcome,
    )


def _slope(point: Point, body: Term, key: Key) -> Value:
    near, far = (
        point.shifted(key, size * STEP).value(body) - point.shifted(key, -size * STEP).value(body)
        for size in (1, 2)
    )
    slope = (8 * near - far) / (12 * STEP)
    if numpy.abs(far - 2 * near).max() > 1e-2 * numpy.abs(near).max() + 1e-7:
        raise Undefined  # a kink or a pole is too near
    return slope
