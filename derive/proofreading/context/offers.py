"""Each statement becomes a task, and is offered the facts that may bear on it."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from derive.proofreading.context import roles
from derive.proofreading.context.statements import Statement, tidy
from derive.proofreading.context.table import Entry, Mention, Table, shared
from derive.proofreading.context.tasks import Link, Task
from derive.proofreading.terms import (
    Habits,
    Term,
    is_quantity,
    key_of,
    keys_in,
    keys_of,
    objective,
    reading_of,
)
from derive.proofreading.terms.term import ZERO

FURTHEST_AHEAD = 6  # statements that may explain the one before them


@dataclass
class Offer:
    task: Task
    statement: Statement
    mentions: list[Mention]  # of each fact


@dataclass
class _Understood:
    statement: Statement
    terms: list[Term | None]
    entries: list[Entry]
    functions: frozenset[str]


def offers(statements: Sequence[Statement]) -> Iterator[Offer]:
    functions: set[str] = set()
    understood = [_understood(each, functions) for each in statements]
    table, previous, labelled = Table(), deque[_Understood](maxlen=2), dict[str, list[Entry]]()
    for place, each in enumerate(understood):
        statement = each.statement
        table.section, table.sentence, table.number = statement.section, statement.sentence, statement.number
        if not statement.cues & {"given", "prose"}:
            ahead = list(_ahead(each, understood[place + 1 : place + 1 + FURTHEST_AHEAD]))
            cited = [
                entry.marked("cited") for label in statement.cited for entry in labelled.get(label, [])[-4:]
            ]
            yield _offer(each, [*_before(each, previous), *cited], table, ahead)
        if not statement.cues & {"restricts", "denies"} or statement.chain.signs[0] != "=":
            for entry in each.entries:
                table.add(entry)
        for label in statement.labels:
            labelled.setdefault(label, []).extend(each.entries)
        if _equations(each) and "explains" not in statement.cues:
            previous.appendleft(each)


def _understood(statement: Statement, functions: set[str]) -> _Understood:
    chain = statement.chain
    nodes = [side.node for side in chain.sides if side.node]
    own = frozenset(node.text for root in nodes for node in root.walk() if node.text in functions)
    reading = reading_of(Habits.of(nodes, own, statement.said))
    try:
        terms = [reading.term(side.node) if side.node else None for side in chain.sides]
        entries = list(_entries(statement, terms))
        for fellow in chain.fellows if chain.signs[0] != "=" else ():
            if fellow.node:
                alone = replace(statement, chain=replace(chain, sides=(fellow, *chain.sides[1:])))
                entries += _entries(alone, [reading.term(fellow.node), *terms[1:]])
    except RecursionError:
        return _Understood(statement, [None] * len(chain.sides), [], own)
    if (first := terms[0]) and entries and chain.signs[0] in ("=", ":="):
        (functions.add if first.kind == "call" else functions.discard)(first.name)
    return _Understood(statement, terms, entries, own)


def _entries(statement: Statement, terms: list[Term | None]) -> Iterator[Entry]:
    cues = statement.cues
    marks = (
        cues & {"given", "theorem", "restricted", "display"}
        | ({"result"} if cues >= {"theorem", "concludes"} and "explains" not in cues else set())
        | ({"near", "recent"} if "given" in cues else set())
    )
    is_passing = bool(cues & {"supposes", "restricts"}) and not cues & {"given", "display"}
    for fact, first, second in roles.facts_of(statement.chain, terms):
        right, link = terms[second], statement.mentions[max(first, second) - 1]
        is_whole = abs(first - second) == 1
        mention = link if is_whole else Mention(tidy(f"{fact.left.text} = {fact.right.text}"), link.place)
        needs = tuple(keys_in(right)) if right and fact.kind != "shape" else ()
        left = objective(terms[first] or ZERO)
        keys = (
            keys_of(left)
            if left.name == fact.key or (fact.kind == "value" and left.kind == "probability")
            else [fact.key]
        )
        needs += tuple(keys[1:]) if left.kind == "probability" else ()
        keys += sorted(left.letters) if fact.kind == "equation" and "given" in cues else []
        yield Entry(
            replace(fact, marks=shared(frozenset(marks))),
            mention,
            needs,
            tuple(keys),
            statement.section,
            statement.number,
            statement.sentence,
            is_passing and fact.kind in ("value", "range"),
            fact.kind == "definition" and not first and ("lets" in cues or statement.chain.signs[0] == ":="),
        )


def _equations(each: _Understood) -> list[Entry]:
    kinds = (
        ("equation", "definition", "value")
        if "display" in each.statement.cues
        else ("equation", "definition")
    )
    found = [entry for entry in each.entries if entry.fact.kind in kinds]
    return found[-2:] or [entry for entry in each.entries if entry.fact.key.startswith("derivative")][-1:]


def _before(each: _Understood, previous: Sequence[_Understood]) -> Iterator[Entry]:
    for distance, other in enumerate(previous):
        if other.statement.section == each.statement.section:
            yield from (
                entry.marked("near", "earlier" if distance else "previous")
                for entry in reversed(_equations(other))
            )


def _ahead(each: _Understood, later: Sequence[_Understood]) -> Iterator[Entry]:
    own = each.terms[0] and key_of(each.terms[0])
    is_equation = len(each.terms) == 2 and not is_quantity(each.terms[0] or ZERO)
    is_unbroken = True
    for other in later:
        cues = other.statement.cues
        is_unbroken &= bool(cues & {"explains", "restricts"})
        if other.statement.section != each.statement.section:
            return
        for entry in other.entries if is_unbroken or not cues & {"display", "given"} else ():
            if "concludes" in cues and is_equation and not is_unbroken:
                continue  # it may be the solution
            if entry.fact.kind in ("shape", "range") or (
                entry.fact.key != own and (is_unbroken or entry.fact.kind == "definition")
            ):
                yield entry.marked("ahead", *["near", "recent", "sentence"] * is_unbroken)


def _offer(each: _Understood, nearby: list[Entry], table: Table, ahead: list[Entry]) -> Offer:
    statement, chain = each.statement, each.statement.chain
    links = tuple(
        Link(sign, roles.role_of(chain, each.terms, at, statement.cues), roles.is_opening(chain, at))
        for at, sign in enumerate(chain.signs)
    )
    keys = [key for term in each.terms if term for key in keys_in(term)]
    keys += [key.removeprefix("hat ").removesuffix("^*") for key in keys]
    theirs = [key for entry in nearby for key in entry.needs if " " not in key and "(" not in key]
    entries = [*table.about([*keys, *theirs], ahead), *nearby]
    facts = tuple(entry.fact for entry in entries)
    task = Task(chain.sides, links, facts, statement.cues, statement.said, each.functions)
    return Offer(task, statement, [entry.mention for entry in entries])
