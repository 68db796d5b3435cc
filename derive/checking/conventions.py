"""Settling a family's convention from a density or a moment among the givens."""

from __future__ import annotations

from functools import lru_cache

from derive.algebra.operators import Unsupported
from derive.probability.families import NAMES
from derive.reading.claims import Source, Statement, Step
from derive.reading.errors import ShapeMismatch, Unreadable
from derive.reading.expressions.chance import distributions
from derive.reading.symbols.choices import Choices
from derive.reading.symbols.facts import EXPECTATIONS, WITH_DENSITY, Facts, calls
from derive.reading.syntax import Node
from derive.verify import cross_check

_TELLING = (*EXPECTATIONS, *WITH_DENSITY, "f", "F", "pi")


@lru_cache(maxsize=1000)
def settled(sources: tuple[Source, ...]) -> dict[object, int]:
    """For each family, the one convention under which such a given holds for all values of its letters."""
    facts = Facts.of(given for _, given in sources)
    written = (distributions.written(right) for _, right in facts.distributions)
    names = {each.names[0] for each in written if each and len(each.names[0].conventions) > 1}
    found: dict[object, int] = {}
    for source in sources if names else ():
        step, others = _as_claim(source[1]), [each for each in sources if each is not source]
        for name in (each for each in NAMES if each in names and step):
            assert step is not None
            possible = range(len(name.conventions))
            ways = [way for way in possible if _holds(Statement(step, others), {**found, name.title: way})]
            if 0 < len(ways) < len(name.conventions):
                found.setdefault(name.title, ways[0])
    return found


def _as_claim(given: Node) -> Step | None:
    chain = given.bare.items("list")[0]
    if chain.kind != "relation" or chain.parts[1].text not in ("=", ":=", "approx", "propto"):
        return None
    left, sign, right = chain.parts[:3]
    heads = [head for side in (left, right) for head, _ in calls(side)]
    if not any(head.word in _TELLING or distributions.is_family(head) for head in heads):
        return None
    return Step(left, Node("mark", "=") if sign.text == ":=" else sign, right, left)


def _holds(statement: Statement, ways: dict[object, int]) -> bool:
    try:
        goal = statement.read(Choices(settled=ways))
    except (Unreadable, ShapeMismatch, Unsupported):
        return False
    trials = cross_check(goal.relation, goal.givens)
    return bool(trials.passed and not trials.counterexample)
