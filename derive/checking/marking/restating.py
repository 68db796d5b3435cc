"""Telling an answer from the question in disguise, which is equal to it too."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise

from derive.checking.slips.likeness import outline
from derive.reading.symbols.facts import EXPECTATIONS, PROBABILITIES, WITH_DENSITY, calls, pieces
from derive.reading.symbols.names import LABELS, letters, stem, superscript_label
from derive.reading.syntax import Node

Definition = tuple[Node, Node]
_OPERATIONS = {
    **dict.fromkeys((r"\nabla", r"\partial"), "a derivative"),
    **dict.fromkeys(("argmax", "argmin"), "an optimum"),
    "lim": "a limit",
    r"\int": "an integral",
}
_PRIME = Node("mark", "'")
_COUNTS = frozenset("ijklrsnd")
_SERIES = {r"\sum", r"\prod", r"\int"}


def restated(answer: Node, question: Node, result: Node, definitions: Sequence[Definition]) -> str | None:
    """How an answer only restates the question, if it does. It may use whatever the known result rests on."""
    bodies = [(next(iter(_mentions(name)), None), body) for name, body in definitions]
    defined = {name for name, _ in bodies}
    grounds = _unfolded([result], bodies)
    allowed = {name for each in grounds for name in _mentions(each)}
    asked = {name for name in _mentions(question) if name in defined or _is_lone(question)} - allowed
    for name, body in bodies:  # after J := −ln L, to say −ln L is to say J
        inner = (_mentions(body).keys() & defined) - allowed
        if name in asked and len(inner) == 1 and not (letters(body) & _SERIES or _operations(body)):
            asked = asked | {each for each in inner if _mentions(body)[each].word != "sigma"}
    used = {name: node for name, node in _mentions(answer).items() if not _is_count(node)}
    posed_by = {name for each in _unfolded([question], bodies) for name in _mentions(each)}
    if asked and used and used.keys() <= defined - allowed - posed_by:  # such as Σ ℓᵢ for J
        asked = asked | used.keys()
    for name, node in _mentions(answer).items():
        through = _unfolded([body for own, body in bodies if own == name and name not in allowed], bodies)
        if name in asked or any(asked & _mentions(each).keys() for each in through):
            return f"it is written in terms of {node.spelling}, which is what is asked"
    is_given_back = [outline(question) in map(outline, each.walk()) for each in (answer, result)]
    if is_given_back == [True, False] and (not stem(question) or outline(answer) == outline(question)):
        return "it holds the question itself"
    posed = {kind for each in _unfolded([question], bodies) for kind in _operations(each)}
    posed |= {"an expectation"} if "a probability" in posed else set()
    undone = {kind for each in _unfolded([answer], bodies) for kind in _operations(each)}
    left = (undone & posed).difference(*map(_operations, grounds))
    if left:
        return f"it leaves {min(left)} to be worked out"
    return None


def _is_count(node: Node) -> bool:
    return node.kind == "name" and node.text in _COUNTS


def _is_lone(question: Node) -> bool:
    """One name, or one call: J, or P(H | E)."""
    first, *others = question.items("term")
    is_call = not others or [bracket for _, bracket in calls(question)][:1] == others
    return bool(stem(first)) and not first.script("^") and is_call


def _unfolded(nodes: Iterable[Node], bodies: Sequence[tuple[Hashable, Node]]) -> list[Node]:
    """With the definitions that they use, at any depth."""
    found = list(nodes)
    for node in found:
        mentioned = _mentions(node)
        found += [body for name, body in bodies if name in mentioned and body not in found]
    return found


def _mentions(node: Node) -> dict[Hashable, Node]:
    """The names in a formula, whatever their indices. A probability is one name with that of the opposite event."""
    found: dict[Hashable, Node] = {}
    hidden = set()
    for head, bracket in _calls(node):
        asked, *given = _sides(bracket.base.parts[0])
        call = Node("term", "", (head, bracket))
        if head.word in WITH_DENSITY:
            given += [below] if (below := head.script("_")) else []
            found["P", _variables(asked, "_bar"), frozenset().union(*map(_variables, given))] = call
        elif head.word in EXPECTATIONS:
            found[head.word.split()[-1][0].upper(), outline(bracket.base.parts[0])] = call
        elif given:
            found[head.word, "|"] = call
        else:
            continue
        hidden |= {id(each) for each in call.walk()}
    for piece in pieces(node):
        if id(piece) not in hidden and (name := stem(piece)):
            below, above = piece.script("_"), piece.script("^")
            label = below.spelling if below and (below.spelling in LABELS or below.kind == "number") else ""
            found.setdefault((name.plain, label, above and superscript_label(above)), piece)
    return found


def _calls(node: Node) -> Iterator[tuple[Node, Node]]:
    """Pₖ(δ − Pᵣ) and p(1 − p) are products."""
    for head, bracket in calls(node):
        if head.word not in ("P", "p") or bracket.base.parts[0].kind != "sum":
            yield head, bracket


def _sides(content: Node) -> list[Node]:
    """Of a bar, or of the slash in P(A / B)."""
    slash = next((place for place, part in enumerate(content.items("term")) if part.text == "/"), None)
    if slash is None:
        return content.operands("condition")
    return [Node("term", "", content.parts[:slash]), Node("term", "", content.parts[slash + 1 :])]


def _variables(node: Node, ignored: str = "") -> frozenset[Hashable]:
    names = (stem(piece) for piece in pieces(node) if not _is_count(piece) and piece.word != "c")
    return frozenset(name.without(ignored) for name in names if name)


def _operations(node: Node) -> set[str]:
    found = {_OPERATIONS[word] for word in letters(node) & _OPERATIONS.keys()}
    found |= {"a derivative" for each in node.walk() if each.kind == "fraction" and all(_differentials(each))}
    found |= {"a derivative" for each in node.walk() if each.base.kind == "brackets" and _PRIME in each.parts}
    found |= {"a probability" for head, _ in _calls(node) if head.word in PROBABILITIES}
    return found | {"an expectation" for head, _ in calls(node) if head.word in EXPECTATIONS}


def _differentials(fraction: Node) -> Iterator[bool]:
    above, below = (part.items("term") for part in fraction.parts)
    yield above[0].word == "d"
    yield any(first.word == "d" and stem(second) for first, second in pairwise(below))
