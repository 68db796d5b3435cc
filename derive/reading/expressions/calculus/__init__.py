"""Derivatives, integrals, limits and extremes. Others use `read`, and each module for a whole side of a claim."""

from __future__ import annotations

from derive.reading.errors import Unreadable
from derive.reading.expressions import brackets
from derive.reading.expressions.calculus import derivatives, integrals, limits
from derive.reading.expressions.chance.scope import ModelScope
from derive.reading.symbols.operators import SEARCHES
from derive.reading.symbols.tensors import Factor
from derive.reading.syntax import Parts


def read(parts: Parts, scope: ModelScope) -> Factor | None:
    head, rest = parts[0], parts[1:]
    if bar := next((place for place, part in enumerate(parts) if part.word == r"\at"), 0):
        return brackets.evaluated(parts[:bar], parts[bar], scope), parts[bar + 1 :]
    if head.word in (r"\int", *SEARCHES) and head.script("_"):
        allowed = ("_", "^") if head.word in (r"\int", "max", "min") else ("_",)
        if any(each.text not in allowed for each in head.scripts):
            raise Unreadable(f"the scripts of {head.spelling} have no meaning there")
    if head.word == r"\int":
        return integrals.integral(head, rest, scope)
    if head.word in SEARCHES and head.script("_"):
        return (limits.limit if head.word == "lim" else limits.extreme)(head, rest, scope), []
    return derivatives.read(parts, scope)
