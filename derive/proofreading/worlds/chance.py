"""Probabilities and moments under some law, of which nothing is known.

The law is a mixture of two in which all variables are independent. So the product rule, Bayes' rule, complements and
marginals all hold, and no independence does. A moment is a weighted mean over a few outcomes.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from itertools import product

from derive.proofreading.terms.term import Term
from derive.proofreading.worlds import arithmetic, calculus, letters
from derive.proofreading.worlds.points import Point, Undefined, Value, frozen

MOST_EVENTS = 8


def probability(point: Point, term: Term) -> Value:
    event, condition = term.parts
    events = event.items("all") if "independent" in point.world.style.supposed else (event,)
    below = _chance(point, term.text, condition)
    return math.prod(_chance(point, term.text, Term("all", "", (each, condition))) / below for each in events)


def _chance(point: Point, law: str, event: Term) -> float:
    items = {each: _identity(point, each) for each in _items(event)}
    distinct = {key: each for each, key in items.items()}
    is_plain = event.kinds.isdisjoint(("any", "not"))
    if not is_plain and len(distinct) > MOST_EVENTS:
        raise Undefined
    total = 0.0
    # Were all variables independent, Bayes' rule would hold with any slip in it.
    is_mixed = "independent" not in point.world.style.supposed or point.world.setting.has_ratio_of_chances
    for part, share in enumerate((0.37, 0.63) if is_mixed else (1.0,)):
        weights = {key: _weight(point, (law, part), each) for key, each in distinct.items()}
        for truths in product((True,) if is_plain else (True, False), repeat=len(weights)):
            known = dict(zip(weights, truths, strict=True))
            if is_plain or _holds(event, {each: known[key] for each, key in items.items()}):
                total += share * math.prod(weights[key] if known[key] else 1 - weights[key] for key in known)
    return total


def _items(event: Term) -> Iterator[Term]:
    if event.kind == "takes":
        yield event
    else:
        yield from (each for part in event.parts for each in _items(part))


def _holds(event: Term, truths: dict[Term, bool]) -> bool:
    if event.kind == "takes":
        return truths[event]
    inner = [_holds(each, truths) for each in event.parts]
    return all(inner) if event.kind == "all" else any(inner) if event.kind == "any" else not inner[0]


def _identity(point: Point, item: Term) -> Hashable:
    return item.text, *(frozen(point.value(each)) for each in item.parts)


def _weight(point: Point, law: Hashable, item: Term) -> float:
    world, others = point.world, [point.value(each) for each in item.parts[1:]]
    others = [] if "identical" in world.style.supposed and item.text.isalpha() else others

    def raw(at: Point, value: Term) -> float:
        return world.smooth((law, item.text), [at.value(value), *others])

    key = law, item.text, *map(frozen, others)
    if key not in world.kept:
        if support := world.setting.supports.get(item.text):
            binder, value = support
            places = calculus.domain(world.origin, binder)
            world.kept[key] = sum(
                weight * raw(world.origin.binding(binder.parts[0].text, place), value)
                for place, weight in places
            )
        else:
            world.kept[key] = (
                sum(raw(world.origin, each) for each in world.setting.literals.get(item.text, ())) or 1.0
            )
    return raw(point, item.parts[0]) / world.kept[key]


def moment(point: Point, term: Term) -> Value:
    weighted = _outcomes(point, *term.parts[:2])

    def mean(values: list[Value]) -> Value:
        return arithmetic.total(weight * each for (_, weight), each in zip(weighted, values, strict=True))

    first, second = ([at.value(each) for at, _ in weighted] for each in (term.parts[2], term.parts[-1]))
    if term.text == "mean":
        return mean(first)
    centres = mean(first), mean(second)
    gaps = ((one - centres[0], other - centres[1]) for one, other in zip(first, second, strict=True))
    return mean([one * (other if isinstance(other, float) else other.T) for one, other in gaps])


def _outcomes(point: Point, condition: Term, measure: Term) -> list[tuple[Point, float]]:
    """Each variable that is conditioned on has a coordinate of its own, which the condition holds still."""
    world, conditioned = point.world, point.world.setting.conditioned
    items = condition.items("all")
    if "independent" in world.style.supposed:
        return [(point.at(each), 1 / 16) for each in range(16)]
    held = [
        each
        for each in items
        if each.text in conditioned
        and each.parts[0].kind == "symbol"
        and each.parts[0].text not in point.bound
    ]
    others = [each for item in items if item not in held for each in _items(item)]
    name = "measure", tuple(each.text for each in others), "not" in condition.kinds
    fixed = point.at(None)
    values = [
        letters.opaque(fixed, Term("opaque", "", (measure,))),
        *(fixed.value(part) for each in others for part in each.parts),
    ]
    now = point.outcome if isinstance(point.outcome, tuple) else (0,) * (len(conditioned) + 1)
    choices = [
        (now[place],) if name in {each.text for each in held} else (0, 1)
        for place, name in enumerate(conditioned)
    ]
    weights = {
        each: world.smooth((name, each), values)
        for each in product(*choices, range(4 - len(conditioned[:2])))
    }
    whole = sum(weights.values())
    return [(point.at(each), weight / whole) for each, weight in weights.items()]
