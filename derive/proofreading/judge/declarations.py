"""What the facts say of a letter's values and shape, and what goes without saying."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence

from derive.proofreading.context import Fact, Task
from derive.proofreading.judge import laws
from derive.proofreading.judge.rewriting import Rule
from derive.proofreading.terms import Side, Term, means_of
from derive.proofreading.terms.term import ONE, add, divide, indexed, multiply, negate, symbol
from derive.proofreading.worlds import Declared, Range, is_capital
from derive.reading.syntax import Node

_CONVENTION = Fact("definition", Side("", None), "=", Side("", None), "", frozenset(("near",)))
_WHOLE = (1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0)


def declared(task: Task, read: Callable[[Side], Term]) -> Declared:
    is_equality = "always" not in task.cues and all(each.sign == "=" for each in task.links)
    ranges: dict[str, Range] = {}
    shapes: dict[Term, tuple[str, ...]] = {}
    for fact in task.facts:
        node = fact.right.node
        if fact.kind not in ("shape", "range", "law") or node is None or fact.left.node is None:
            continue
        term = read(fact.left)
        if fact.kind == "shape" and (above := node.script("^")) and term.name:
            sizes = tuple(_size(each) for each in re.split(r"\*", above.spelling))
            if shapes.get(term, ("any",))[0] == "any":
                shapes[term] = sizes
        elif "near" not in fact.marks and fact.kind != "shape" and (fact.sign == "in" or not is_equality):
            continue
        elif fact.kind == "law":
            ranges |= {name: known for name, known in _of_law(term, node) if name not in ranges}
        elif term.name and term.kind != "power" and (known := _range(fact.sign, node)):
            earlier = ranges.get(term.name, Range())
            both = Range(
                max(earlier.low, known.low), min(earlier.high, known.high), earlier.values or known.values
            )
            ranges[term.name] = both if both.low < both.high else earlier
    if "matrices" in task.cues:
        shapes = (
            dict.fromkeys(_capitals([read(each) for each in task.sides if each.node]), ("any", "any"))
            | shapes
        )
    return Declared(ranges, shapes)


def _capitals(sides: Sequence[Term]) -> list[Term]:
    """Those that are multiplied together, or are blocks, in a sentence about matrices."""
    groups = (each.parts for side in sides for each in side.walk() if each.kind in ("multiply", "matrix"))
    capitals = (
        [each for each in parts if each.kind == "symbol" and is_capital(each.text)] for parts in groups
    )
    return [each for own in capitals if len(own) > 1 for each in own]


def _size(text: str) -> str:
    return text.strip("()")


def _value(node: Node) -> float | None:
    try:
        return float(node.spelling.replace(r"\infty", "inf"))
    except ValueError:
        return None


def _range(sign: str, node: Node) -> Range | None:
    if sign != "in":
        bound = _value(node)
        return None if bound is None else Range(low=bound) if ">" in sign else Range(high=bound)
    if node.word in ("bb N", "bb Z"):
        return Range(values=_WHOLE)
    if node.word == "bb R":
        return Range(low=0.0) if re.search(r"\+|>", node.spelling) else None
    ends = [_value(each) for each in node.parts[0].operands("list")] if node.kind == "brackets" else []
    values = [each for each in ends if each is not None]
    if len(values) != len(ends) or len(values) < 2:
        return None
    if node.text == "setset":
        return Range(values=tuple(values))
    return (
        Range(values[0], values[1])
        if len(values) == 2 and values[0] < values[1] and not all(map(math.isinf, values))
        else None
    )


def _of_law(variable: Term, law: Node) -> Iterator[tuple[str, Range]]:
    family = law.items("term")[0].word.lower()
    if family.startswith("bern") and variable.name:
        yield from ((each, Range(values=(0.0, 1.0))) for each in (variable.name, variable.name.lower()))
    for each in law.walk():
        if each.kind == "piece" and each.word and (each.script("^") or each).text == "2":  # the σ of σ²
            yield each.word, Range(low=0.0)


def conventions(left: Term, right: Term, rules: Sequence[Rule]) -> list[Rule]:
    """x̄ is the mean of the xᵢ that the step sums, and a named law has its usual density."""
    terms = [each for side in (left, right) for each in side.walk()]
    found = []
    if not any("bold " in each.text or each.kind == "transpose" for each in terms):
        spelt = dict.fromkeys([*laws.spelt_out(left, right), *laws.spelt_out(right, left)])
        found += [Rule(*each, _CONVENTION, -1) for each in spelt]
    found += [Rule(*each, _CONVENTION, -1) for each in _by_moments(terms, rules)]
    for mean in dict.fromkeys(each for each in terms if each.name.startswith("bar ") and len(each.parts) < 3):
        name = mean.name.removeprefix("bar ")
        sums = (
            each
            for each in terms
            if each.kind in ("sum", "product")
            and indexed(symbol(name), each.parts[:1]) in each.parts[1].walk()
        )
        if (
            (own := next(sums, None))
            and mean.parts[1:] in ((), own.parts[3:])
            and all(each.left is not mean for each in rules)
        ):
            limits = own.parts[2:] if len(own.parts) == 4 else (ONE, symbol("n"))
            total = Term("sum", "", (own.parts[0], indexed(symbol(name), own.parts[:1]), *limits))
            found.append(Rule(mean, divide(total, limits[1]), _CONVENTION, -1))
    return found


def _by_moments(terms: Sequence[Term], rules: Sequence[Rule]) -> Iterator[tuple[Term, Term]]:
    """A covariance in terms of means, where the document has given those."""
    known = {each.left for each in rules if "near" in each.fact.marks}
    for term in dict.fromkeys(terms):
        if term not in known and (means := means_of(term)) and {*means} <= known:
            yield term, add([means[0], negate(multiply(means[1:]))])
