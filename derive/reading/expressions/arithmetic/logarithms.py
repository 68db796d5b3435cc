r"""The base of \log, which is one for a claim and its givens."""

from __future__ import annotations

from sympy import Expr, S

from derive.reading.symbols.facts import links
from derive.reading.symbols.scope import Scope
from derive.reading.syntax import Node

CONVENTION = "logarithm"
_BASES = (S.Exp1, S(2), S(10))
_LOG = Node("name", "log")


def base(head: Node, scope: Scope) -> Expr:
    if written := head.script("_") or _declared(scope):
        return scope.scalar(written)
    ways = (
        rf"it holds only if \log has base {each}: write \log_{{{each}}}, or give \log := \log_{{{each}}}"
        for each in _BASES
    )
    return _BASES[scope.choose.convention(CONVENTION, *ways)]


def _declared(scope: Scope) -> Node | None:
    r"""From a given such as \log := \log_2, \log x = \ln x or \log 2 = 1."""
    chains = (
        each for given in scope.survey.facts.nodes for each in given.items("list") if each.kind == "relation"
    )
    for left, sign, right in (link for chain in chains for link in links(chain)):
        (head, *argument), (other, *same) = (
            [each.bare for each in side.items("term")] for side in (left, right)
        )
        if head != _LOG or sign not in ("=", ":="):
            continue
        if argument == same and other == Node("name", "ln"):
            return Node("name", "e")
        if argument == same and other.base == _LOG and len(other.scripts) == 1:
            return other.script("_")
        is_constant = len(argument) == 1 and (argument[0].kind == "number" or argument[0].text == "e")
        if is_constant and right == Node("number", "1"):
            return argument[0]
    return None
