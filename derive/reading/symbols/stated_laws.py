"""Picking out the statements with ∼, whose bars and commas bind more tightly than the grammar has them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from derive.reading.syntax import Node, joined

_ANY = Node("name", "#")  # an index that no author writes
_IDLE = ("iid", "independent", "independently")


def split_laws(node: Node) -> tuple[list[Node], Node | None]:
    """Each law as `subject | conditions ∼ family`, and whatever else is said beside them."""
    laws, others, subjects = list[Node](), list[Node](), list[Node]()
    bar: list[Node] | None = None
    for item in _flattened(node.bare):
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


def _flattened(node: Node) -> Iterator[Node]:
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
    if len(shown) == len(subjects) or not shown:
        return subjects
    pairs = zip(shown[0].walk(), shown[-1].walk(), strict=False)
    index = next((own for own, other in pairs if not own.parts and own != other), shown[0].script("_"))
    return (
        [shown[0].with_part(index, _ANY)] if index and len({each.base for each in shown}) == 1 else subjects
    )
