"""Picking out the statements with ∼, whose bars and commas bind more tightly than the grammar has them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from derive.probability.families import NAMES
from derive.reading.symbols.names import is_small_latin, stem
from derive.reading.syntax import Node, joined

ANY_INDEX = Node("name", "#")  # an index that no author writes
_IDLE = ("iid", "independent", "independently")


def split_laws(node: Node) -> tuple[list[Node], Node | None]:
    """Each law as `subject | conditions ∼ family`, and whatever else is said beside them."""
    laws, others, subjects = list[Node](), list[Node](), list[Node]()
    bar: list[Node] | None = None
    for item in flattened(node.bare):
        place = next(
            (place for place, each in enumerate(item.items("relation")) if each == Node("mark", "sim")), 0
        )
        if item == Node("mark", "|"):
            bar = []
        elif place:
            (subjects if bar is None else bar).append(joined("relation", item.parts[:place]))
            laws += _laws(subjects, bar, item.parts[place:])
            subjects, bar = [], None
        elif bar is not None:
            bar.append(item)
        elif item.kind == "relation" or (
            item.kind == "mark" and (not subjects or item.text not in (",", "and"))
        ):
            others, subjects = [*others, *subjects, item], []
        else:
            subjects.append(item)
    if not laws or bar is not None:
        return [], node
    others += subjects
    is_empty = all(each.kind == "mark" and each.text in (",", ";", "and", "gap") for each in others)
    return laws, None if is_empty else Node("list", "", tuple(others), others[0].start, others[-1].end)


def flattened(node: Node) -> Iterator[Node]:
    for side in node.items("condition"):
        yield from side.items("list")


def _laws(subjects: Sequence[Node], bar: Sequence[Node] | None, links: Sequence[Node]) -> Iterator[Node]:
    """In θ ∼ Beta(1 + 7, 1 + 3) = Beta(8, 4), the subject has both."""
    for subject in _members([each for each in subjects if each.kind != "mark"]):
        left = subject.bare if subject.bare.kind == "condition" else subject
        if bar:
            left = joined("condition", [left, Node("mark", "|"), joined("list", bar)])
        for sign, right in zip(links[::2], links[1::2], strict=True):
            family = joined(
                "term", [each for each in right.items("term") if each.word not in _IDLE] or [right]
            )
            yield joined("relation", [left, links[0] if sign.text == "=" else sign, family])


def _members(subjects: Sequence[Node]) -> Sequence[Node]:
    """X₁, …, Xₙ stands for the whole family."""
    shown = [each for each in subjects if not each.is_dots]
    counts = [int(below.text) for each in shown[:-1] if (below := each.script("_")) and below.text.isdigit()]
    if len(shown) == len(subjects) or not shown or any(b - a != 1 for a, b in pairwise(counts)):
        return subjects
    pairs = zip(shown[0].walk(), shown[-1].walk(), strict=False)
    index = next((own for own, other in pairs if not own.parts and own != other), shown[0].script("_"))
    is_one_letter = len({each.base for each in shown}) == 1
    return [shown[0].with_part(index, ANY_INDEX)] if index and is_one_letter else subjects


def unmixed(law: Node) -> list[Node]:
    """X ∼ w N(0, 1) + (1 − w) N(5, 1) as the law of a hidden component, and that of X given each."""
    left, sign, right = law.parts
    terms = [each.items("term") for each in right.items("sum")[::2]]
    subject, *bar = left.items("condition")
    is_sum = {each.text for each in right.items("sum")[1::2]} == {"+"}
    if not is_sum or not stem(subject) or any(len(each) < 3 or each[-1].kind != "brackets" for each in terms):
        return [law]
    hidden = subject.with_part(subject.base, Node("name", f"component{subject.word}"))
    weights = [joined("term", each[: -2 - (each[-3].kind == "mark")]) for each in terms]
    counted = Node("piece", "", (Node("name", "Cat"), Node("script", "_", (Node("number", "1"),))))
    chances = Node("term", "", (counted, Node("brackets", "((", (_listed(weights),))))
    found = [Node("relation", "", (joined("condition", [hidden, *bar]), sign, chances))]
    for number, term in enumerate(terms, 1):
        case = Node("relation", "", (hidden, Node("mark", "="), Node("number", str(number))))
        given = _listed([case, *(each for side in bar[1:] for each in side.operands("list"))])
        own = Node("condition", "", (subject, Node("mark", "|"), given))
        found.append(Node("relation", "", (own, sign, joined("term", term[-2:]))))
    return found


def _listed(items: Sequence[Node]) -> Node:
    return joined("list", [part for each in items for part in (Node("mark", ","), each)][1:])


def variables(left: Node, right: Node) -> list[Node]:
    """The letters that a law shows to be no constants: its subject, what is given, and a lone chance."""
    named = [each for side in left.operands("condition") for each in side.operands("list")]
    head, *bracket = right.items("term")
    is_chance = bracket and _is_called(head, "Bernoulli", "Bin", "Geom", "NB", "Cat")
    return named + (
        bracket[0].base.parts[0].operands("list")[-1:] if is_chance and bracket[0].base.parts else []
    )


def processes(laws: Sequence[tuple[Node, Node]]) -> Iterator[tuple[str, str, bool]]:
    """For a law of Xₜ, or one that has Xₙ₊₁ or Xₙ₋₁: the X, its index, and whether X₀ has a law too."""
    subjects = [left.operands("condition")[0] for left, _ in laws]
    for subject, law in zip(subjects, laws, strict=True):
        kin = [each for side in law for each in side.walk() if each.word == subject.word]
        for below in filter(None, (each.script("_") for each in kin)):
            index = below.items("sum")[0]
            if is_small_latin(index) and (below.kind == "sum" or index.word == "t"):
                starts = (each.script("_") for each in subjects if each.word == subject.word)
                yield subject.word, index.word, Node("number", "0") in starts


def vectors(laws: Iterable[tuple[Node, Node]], calls: Iterable[tuple[Node, Node]]) -> Iterator[Node]:
    """What only a vector can be: the one parameter of Cat or Dir, and a value of Dir."""
    for left, right in laws:
        if _is_called(right.items("term")[0], "Dir"):
            yield left.operands("condition")[0]
    for head, bracket in calls:
        *values, parameter = bracket.base.parts[0].operands("condition")
        if _is_called(head, "Cat", "Dir"):
            yield from (parameter, *(values if _is_called(head, "Dir") else ()))


def has_ambiguous_mean(law: Node) -> bool:
    """Whether its mean depends on what its parameter is taken for, as that of Exp(θ) does."""
    head = law.parts[2].items("term")[0]
    titles = (each.title for each in NAMES if each.conventions[1:] and each.title != "Normal")
    return head.word in ("E", "cal E", "G", "cal G") or _is_called(head, *titles)


def _is_called(head: Node, *titles: str) -> bool:
    spellings = (each.spellings.split() for each in NAMES if each.title in titles)
    return len(head.word) > 1 and any(head.word.lower() in each for each in spellings)
