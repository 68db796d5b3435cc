"""Letters that are out of place, whatever they mean."""

from __future__ import annotations

from collections.abc import Iterator

from derive.proofreading.context import Task
from derive.proofreading.judge.meanings import Meanings
from derive.proofreading.judge.outcomes import Outcome
from derive.proofreading.judge.writing import Pen
from derive.proofreading.terms import Term
from derive.proofreading.terms.term import BINDERS, symbol
from derive.proofreading.worlds import plain

Pair = tuple[Term, Term]  # what is ignored, and what is used in its place
_COUNTERS = tuple("ijklmnt")  # another letter below a name is likelier to be a label
_IDLE = "the sum or product is over {}, which it does not use, while {} is left free"
_IGNORED = "the definition ignores its argument {}, and uses {} instead"


def faults(meanings: Meanings) -> Iterator[tuple[int, Outcome]]:
    """Each with the place of its link."""
    task = meanings.task
    if any(not each.node for each in task.sides) or "denies" in task.cues:
        return
    terms, readings = zip(*map(meanings.read, task.sides), strict=True)
    pen = Pen(task.sides, readings)

    def alarm(reason: str, pair: Pair) -> Outcome:
        return Outcome("refuted", reason, [pen.written(each) for each in pair], slip="index")

    for place, term in enumerate(terms):
        elsewhere = frozenset().union(*(each.letters for each in terms if each is not term))
        if pair := next(_idle_counters(term, elsewhere, terms[0].kind in ("call", "probability")), None):
            yield max(place - 1, 0), alarm(_IDLE, pair)
    before = [each.left for each in meanings.rules() if "previous" in each.fact.marks]
    for place, link in enumerate(task.links):
        if link.sign in ("=", ":=") and (pair := _ignored_argument(terms[place], terms[place + 1], before)):
            yield place, alarm(_IGNORED, pair)
    if (rule := _copied_row(task, meanings, terms[0], terms[-1])) is not None:
        yield (
            0,
            Outcome(
                "refuted", "the row before gives {} another value", [task.sides[0].text], [rule], slip="swap"
            ),
        )


def _idle_counters(term: Term, accounted: frozenset[str], has_arguments: bool) -> Iterator[Pair]:
    """`accounted` are the letters that are bound, or that another side has too."""
    if term.kind in ("sum", "product") and "opaque" not in term.parts[1].kinds:
        variable, body, *limits = term.parts
        is_idle = not any(
            plain(each).lower().startswith(plain(variable.text).lower()[:1])
            for each in body.letters
            if len(plain(each)) == 1 or each == variable.text
        )
        holders = ("index",) if len(limits) == 2 or not has_arguments else ("index", "call", "takes")
        held = [
            part
            for each in body.walk()
            if each.kind in holders
            for part in each.parts[each.kind != "takes" :]
        ]
        bare = {part for each in term.walk() if each.kind not in (*holders, "add") for part in each.parts}
        free = [
            each
            for each in held
            if each.text in body.letters - accounted and each not in bare and each.text in _COUNTERS
        ]
        if is_idle and free and variable.text.islower() and len(variable.text) == 1:
            yield variable, free[0]
    inner = accounted | {term.parts[0].text} if term.kind in BINDERS else accounted
    for part in term.parts if term.kinds & {"sum", "product"} else ():
        yield from _idle_counters(part, inner, has_arguments)


def _ignored_argument(left: Term, right: Term, before: list[Term]) -> Pair | None:
    if left.kind == "probability":
        return _wrong_variable(left, right)
    if left.kind != "call" or right.kinds & {"call", "opaque", "probability", "moment"} or right.size < 3:
        return None
    bare = [
        part for each in right.walk() for part in each.parts[each.kind == "index" :] if part.kind == "symbol"
    ]
    arguments = left.parts[1:]
    # The arguments that a function of the same letter had in the formula just before.
    earlier = [
        part
        for each in before
        if each.kind == "call" and each.name[:1] == left.name[:1]
        for part in each.parts[1:]
    ]
    for argument in (each for each in arguments if each.name and each not in right.walk()):
        has_sibling = any(each.name == argument.name and each in right.walk() for each in arguments)
        is_lone = len(arguments) == 1 and argument.name not in right.letters and left.name.endswith("^{-1}")
        for twin in [symbol(argument.name)] if has_sibling else earlier if is_lone else ():
            if twin in bare and twin not in arguments and twin.text in right.letters:
                return argument, twin
    return None


def _wrong_variable(left: Term, right: Term) -> Pair | None:
    """As in p(x | z) = N(z; …), which is a density of what is given."""
    event, condition = left.parts
    if right.kind != "call" or not right.text.startswith((";", "|")) or event.kind != "takes":
        return None
    is_given = any(
        each.kind == "takes" and each.parts[0] is right.parts[1] for each in condition.items("all")
    )
    names = {plain(each).lower() for each in right.letters}
    return (
        (event.parts[0], right.parts[1])
        if is_given and event.text not in names and "opaque" not in right.kinds
        else None
    )


def _copied_row(task: Task, meanings: Meanings, left: Term, right: Term) -> int | None:
    """A row that was copied from the one above and only half changed, so that it defines the same name."""
    if left.kind != "index" or len(task.links) > 1 or "row" not in task.cues or "restricted" in task.cues:
        return None
    for rule in meanings.rules():
        changes = list(_changes(rule.right, right))
        is_parallel = changes and all(old.name and new.name and old.name != new.name for old, new in changes)
        is_defined = any(
            each.left in pair for each in meanings.rules() for pair in changes if each.right in pair
        )
        if (
            rule.left is left
            and rule.fact.marks >= {"previous", "display"}
            and is_parallel
            and right.size > 4
            and not is_defined
        ):
            return rule.place if "restricted" not in rule.fact.marks else None
    return None


def _changes(first: Term, second: Term) -> Iterator[Pair]:
    if (
        first.parts
        and not first.name
        and (first.kind, first.text, len(first.parts)) == (second.kind, second.text, len(second.parts))
    ):
        yield from (each for pair in zip(first.parts, second.parts, strict=True) for each in _changes(*pair))
    elif first is not second:
        yield first, second
