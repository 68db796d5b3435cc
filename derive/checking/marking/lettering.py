"""Setting the letters of an answer beside those of its reference."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from derive.checking.marking.references import Reference
from derive.checking.slips.edits import Change, Written
from derive.reading.symbols.facts import EXPECTATIONS, WITH_DENSITY, Facts, calls, pieces
from derive.reading.symbols.names import Name, Slot, stem
from derive.reading.symbols.operators import is_prefix
from derive.reading.symbols.survey import Survey, bound_by
from derive.reading.syntax import Node

_CONSTANTS = ("e", "pi", "I", "0", "1", "bb 1", "bb I")
_BUILT_IN = (*WITH_DENSITY, *EXPECTATIONS, "B", "Gamma", "cal N")
_SIGMOID = r"\sigma(z) := \frac{1}{1 + e^{-z}}"


@dataclass
class Fitted:
    """An answer in the notation of its reference."""

    text: str
    givens: list[str] = field(default_factory=list)  # for the matrices and means that it names
    unknown: list[str] = field(default_factory=list)
    guessed: list[str] = field(default_factory=list)  # the plain letters that were taken for vectors


def fitted(answer: Written, reference: Reference, givens: Sequence[str]) -> Fitted:
    root, facts = answer.parse(answer.text), Facts.of(map(answer.parse, givens))
    stated = [answer.parse(each) for each in (reference.sides.question, reference.sides.result) if each]
    before = Survey(Node("list", "", tuple(stated)), facts)
    survey = Survey(Node("list", "", (*stated, root)), facts)
    slots = {_slot(piece, survey) for piece in before.pieces}
    ranks = {(name.plain, count + before.rank(name) * (name.bold or not count)) for name, count in slots}
    arrays = {name for name, rank in ranks if rank}  # then p(1 − p) is a product, and no density
    called = {
        id(head)
        for head, bracket in calls(root)
        if stem(head) not in arrays or bracket.base.parts[0].kind != "sum"
    }
    found, changes = Fitted(answer.text), list[Change]()
    for piece in free_pieces(root):
        name, count = _slot(piece, survey)
        matrix = name.plain if name.is_capital else name.plain.other_case
        rank = count + (1 + name.is_capital * (not count)) * name.bold
        is_matrix = rank == 2 or (name.is_capital and not rank)
        extra = reference.extras.get(name.plain) if name.marks else is_matrix and reference.extras.get(matrix)
        if (name, count) in slots or (id(piece) in called and (name.is_word or name.letter in _BUILT_IN)):
            continue
        if id(piece) in called and name.without("'") == Name("sigma") and not before.names & {Name("sigma")}:
            found.givens.append(_SIGMOID)
        elif extra and (matrix not in before.declared | before.defined or (matrix, 2) in ranks or name.marks):
            found.givens += extra
            if name.bold and name.is_capital:
                changes.append((piece.start, piece.base.end, _plain(name)))
        elif (name.plain, rank) in ranks or (is_matrix and {(matrix, 2), (matrix.other_case, 2)} & ranks):
            if (name.plain, count) in slots and name.bold and name.is_capital:
                changes.append((piece.start, piece.base.end, _plain(name)))
        elif not name.bold and ((name, count + 1) in ranks or (count == 1 and matrix in reference.extras)):
            changes.append((piece.start, piece.base.end, rf"\boldsymbol{{{answer.of(piece.base)}}}"))
            found.givens += reference.extras.get(matrix, ()) if count else ()
            found.guessed.append(name.letter)
        elif name.letter not in _CONSTANTS and not (name.letter == "delta" and count == 2):
            is_opposite = name.is_capital and (Name(name.letter), count) in slots  # the reader knows Ā and Aᶜ
            found.unknown += (
                [] if is_opposite or name.without("'") in before.defined else [answer.of(_named(piece))]
            )
    return replace(found, text=answer.edited(changes), givens=list(dict.fromkeys(found.givens)))


def _slot(piece: Node, survey: Survey) -> Slot:
    found = survey.reference(piece)
    return (found.name, len(found.indices)) if found else (stem(piece) or Name(""), 0)


def _plain(name: Name) -> str:
    return "\\" * (len(name.letter) > 1) + name.letter


def _named(piece: Node) -> Node:
    """With its subscript, and without its power."""
    below = [each for each in piece.scripts[:1] if each.text == "_"]
    return replace(piece, end=(below or [piece.base])[0].end)


def free_pieces(root: Node) -> Iterator[Node]:
    """The names that stand for a value and that no sum or integral binds."""
    nodes = list(root.walk())
    operators = (node for node in nodes if node.scripts and is_prefix(node))
    bound = {each.base for node in operators for each in bound_by(node)}
    pairs = [pair for node in nodes if node.kind == "term" for pair in pairwise(node.parts)]
    if any(node.word == r"\int" for node in nodes):
        bound |= {each.base for pair in pairs if pair[0].word == "d" for each in pair}
    scripts = ((node.text, node.parts[0]) for node in nodes if node.kind == "script")
    marks = {
        id(part)
        for sign, part in scripts
        if sign + part.spelling in ("^T", "^c", "_F") or (stem(part) or Name("x")).is_word
    }
    for piece in pieces(root):
        if piece.base not in bound and id(piece) not in marks and not is_prefix(piece):
            yield piece
