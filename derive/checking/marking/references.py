"""What an answer is compared with: a result of a `Formula`, or a formula in LaTeX."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import sympy
from sympy import Indexed, Symbol

from derive import notation
from derive.algebra.givens import Givens, free_names
from derive.blackboard.formula import Formula, Step
from derive.checking import sympy_claims
from derive.checking.slips.edits import Written
from derive.notation.names import letter
from derive.reading.symbols.names import Name
from derive.reading.syntax import Node


@dataclass(frozen=True)
class Sides:
    """A formula as the question, a sign and the result. A bare expression is only a result."""

    question: str
    sign: str
    result: str
    kind: str = "="  # the sign, as the reader spells it


@dataclass(frozen=True)
class Reference:
    sides: Sides
    givens: Sequence[str] = ()
    line: Step | None = None
    # The givens that an answer calls up by writing a name, such as the matrix X or the mean x̄.
    extras: Mapping[Name, Sequence[str]] = field(default_factory=dict)


def sides_of(written: Written, is_condition: bool = False) -> Sides:
    """The first side and the last. A condition, such as z > 0, is one side."""
    node = written.parse(written.text)
    is_listed = node.kind in ("list", "join") and node.parts[0].kind == "relation"
    if is_listed and any(part.text == "or" for part in node.parts):
        return Sides("", r"\iff", written.text, "iff")
    last = node.parts[-1] if node.kind == "condition" else node  # θ | x ∼ Beta(a, b)
    if last.kind != "logic" and (is_condition or last.kind != "relation"):
        return Sides("", "=", written.text)
    first, sign = last.parts[1], last.parts[-2]
    question, result = written.text[: first.start], written.text[sign.end :]
    return Sides(question.strip(" &"), written.of(sign), result.strip(), sign.text)


def of_formula(stated: Formula) -> list[Reference]:
    found = []
    for line in (line for line in stated.results if line not in stated.remarks):
        question, sign, result = (" ".join(each.split()) for each in notation.sides(line.claim, line.givens))
        sides = Sides(question, sign, result, "=" if line.claim.is_Relational else "iff")
        givens = sympy_claims.written(line.givens, line.claim)
        found.append(Reference(sides, givens, line, dict(_extras(line.givens))))
    return found


def free_indices(line: Step) -> list[Symbol]:
    """Those of the left side. The result is an array along them."""
    names = (name for name in sympy.preorder_traversal(line.claim.lhs) if name in free_names(line.claim))
    return [name for name in dict.fromkeys(names) if is_index(name, line.givens)]


def is_index(name: sympy.Basic, givens: Givens) -> bool:
    if not isinstance(name, Symbol):
        return False
    domain = givens.domain(name)
    return domain.integer and not domain.upper.is_number


def matrices(indices: Sequence[Symbol], givens: Givens) -> str:
    """The set of the arrays along some indices."""
    sizes = (notation.latex(each.upper - each.lower + 1, givens) for each in map(givens.domain, indices))
    return r"\mathbb{R}^{" + r" \times ".join(f"({size})" for size in sizes) + "}"


def _extras(givens: Givens) -> Iterator[tuple[Name, list[str]]]:
    """The matrix form of a formula that is written by entries."""
    for each in givens:
        entry = each.name
        if not isinstance(entry, Indexed) or not all(is_index(index, givens) for index in entry.indices):
            continue
        name, (row, *others) = str(entry.base), entry.indices
        capital, own = name[0].upper() + name[1:], letter(name)
        if others:
            shape = matrices(entry.indices, givens)
            yield Name(capital), [rf"{letter(capital)} \in {shape}"]
            if name == "phi":
                yield Name("X"), [rf"X \in {shape}", rf"X_{{{row}{others[0]}}} := {own}_{{{row}{others[0]}}}"]
            continue
        first, last = (
            notation.latex(end, givens) for end in (givens.domain(row).lower, givens.domain(row).upper)
        )
        if first == "1":
            mean = rf"\frac{{1}}{{{last}}} \sum_{{{row}=1}}^{{{last}}} {own}_{row}"
            yield Name(name, marks=("_bar",)), [rf"\bar{{{own}}} := {mean}"]
        classes = [
            index.name for index in givens if index.domain == each.domain and is_index(index.name, givens)
        ]
        if classes and each.value is None:
            place = f"{row}{classes[0]}"
            one_hot = rf"{letter(capital)}_{{{place}}} := \mathbf{{1}}[{own}_{row} = {classes[0]}]"
            yield Name(capital), [rf"{letter(capital)} \in {matrices([row, classes[0]], givens)}", one_hot]


def argument(question: Node) -> Node | None:
    """The θ of p(θ | x), or of θ | x."""
    head, *rest = question.items("term")
    if len(rest) == 1 and rest[0].kind == "brackets" and head.word:
        question = rest[0].parts[0]
    elif question.kind != "condition":
        return None
    return question.items("condition")[0].items("relation")[-1]
